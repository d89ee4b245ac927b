"""Runs slow work in a process of its own, with progress and cancel. A thread would stall frames on the GIL."""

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

from viewer.app.faults import report_fault
from viewer.errors import CodeError, DownloadNeeded, UserError
from viewer.progress import Previewing

log = logging.getLogger(__name__)


class Job:
    def __init__(self, work: Callable[..., Any], *arguments: Any) -> None:
        """Starts `work(*arguments, progress)`. All of them, and its result, must be picklable."""
        self.step, self.done = "Starting", 0.0
        self.result: Any = None
        self.preview: Any = None  # the latest unfinished result
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe(duplex=False)
        order = pickle.dumps((work, arguments))  # opened where a failure is reported, since that may run a script
        self._process = context.Process(target=_run, args=(theirs, order), name="worker", daemon=True)
        self._process.start()
        theirs.close()

    @staticmethod
    def any_running() -> bool:
        return any(process.name == "worker" for process in multiprocessing.active_children())

    def poll(self) -> bool:
        """Whether `result` has come. Logs the work's warnings here, and raises a `UserError` if it failed."""
        while wait([self._connection], 0):  # on Windows, its own `poll` raises once the worker has died
            kind, value = self._receive()
            if kind == "progress":
                self.step, self.done = value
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


class Forward(logging.Handler):
    """Sends a process's log to its parent."""

    def __init__(self, connection: Connection, level: int = logging.WARNING) -> None:
        super().__init__(level)
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        self._connection.send(("log", (record.levelno, record.getMessage())))


def _unwind(_: int, frame: FrameType | None) -> None:
    """Removes half-written files on the way out. A parent that quits asks twice, which must not cut that short."""
    if _is_loading_extension(frame):  # some abort the process if their initialisation is interrupted
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
        return
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()


def _is_loading_extension(frame: FrameType | None) -> bool:
    loading = (ExtensionFileLoader.create_module.__code__, ExtensionFileLoader.exec_module.__code__)
    return frame is not None and any(caller.f_code in loading for caller, _ in traceback.walk_stack(frame))


def _run(connection: Connection, order: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _unwind)
    logging.getLogger().addHandler(Forward(connection))
    progress = Previewing(
        lambda *state: connection.send(("progress", state)), lambda it: connection.send(("preview", it))
    )
    with suppress(BrokenPipeError):  # nobody is waiting any more
        try:
            work, arguments = pickle.loads(order)
            connection.send(("result", work(*arguments, progress)))
        except UserError as error:
            connection.send(("error", error if isinstance(error, CodeError | DownloadNeeded) else str(error)))
        except Exception as error:
            connection.send(("error", report_fault(error)))
