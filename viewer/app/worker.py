"""Runs slow work in a process of its own, with progress and cancel. A thread would stall frames on the GIL.

The worker sends pairs of a kind and a value down a pipe: any number of "progress", "preview" and "log", and then one
"result" or "error".
"""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ExtensionFileLoader
from multiprocessing.connection import Connection, wait
from types import FrameType
from typing import Any

from viewer.app.notices import report_fault
from viewer.errors import CodeError, DownloadNeeded, UserError
from viewer.progress import PreviewProgress

log = logging.getLogger(__name__)


class WorkerJob:
    """A call of `function(*arguments, progress)` in a new process. All of them, and the result, must be picklable."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.step, self.fraction = "Starting", 0.0  # the latest progress
        self.result: Any = None
        self.preview: Any = None  # the latest unfinished result
        context = multiprocessing.get_context("spawn")
        self._connection, sender = context.Pipe(duplex=False)
        call = pickle.dumps((function, arguments))  # unpickling may run a script, so `_run` does it and reports errors
        self._process = context.Process(target=_run, args=(sender, call), name="worker", daemon=True)
        self._process.start()
        sender.close()

    @staticmethod
    def any_running() -> bool:
        return any(process.name == "worker" for process in multiprocessing.active_children())

    def poll(self) -> bool:
        """Whether `result` has arrived. Logs the worker's warnings here, and raises `UserError` if it failed."""
        while wait([self._connection], 0):  # on Windows, the connection's own `poll` raises once the worker has died
            kind, value = self._receive()
            if kind == "progress":
                self.step, self.fraction = value
            elif kind == "preview":
                self.preview = value
            elif kind == "log":
                log.log(*value)
            else:
                self._connection.close()
                if kind == "error":
                    raise value if isinstance(value, UserError) else UserError(value)
                self.result = value
                return True
        return False

    def cancel(self) -> None:
        self._process.terminate()
        self._connection.close()

    def _receive(self) -> tuple[str, Any]:
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            return "error", f"{self.step} stopped unexpectedly. The computer may be out of memory."


class LogForwarder(logging.Handler):
    """Sends a child process's log records to its parent."""

    def __init__(self, connection: Connection, level: int = logging.WARNING) -> None:
        super().__init__(level)
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        self._connection.send(("log", (record.levelno, record.getMessage())))


def _run(connection: Connection, call: bytes) -> None:
    """The worker process's main function."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _on_terminate)
    logging.getLogger().addHandler(LogForwarder(connection))
    send = connection.send
    progress = PreviewProgress(lambda *state: send(("progress", state)), lambda preview: send(("preview", preview)))
    with suppress(BrokenPipeError):  # the parent no longer waits
        try:
            function, arguments = pickle.loads(call)
            send(("result", function(*arguments, progress)))
        except UserError as error:
            send(("error", error if isinstance(error, CodeError | DownloadNeeded) else str(error)))
        except Exception as error:
            send(("error", report_fault(error)))


def _on_terminate(_: int, frame: FrameType | None) -> None:
    """Exits by unwinding the stack, which removes half-written files."""
    if _is_loading_extension(frame):  # some abort the process if their initialisation is interrupted, so try later
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
        return
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a parent that quits signals twice
    sys.exit()


def _is_loading_extension(frame: FrameType | None) -> bool:
    loaders = (ExtensionFileLoader.create_module.__code__, ExtensionFileLoader.exec_module.__code__)
    return frame is not None and any(caller.f_code in loaders for caller, _ in traceback.walk_stack(frame))
