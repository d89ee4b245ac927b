"""Restarts the show's process when it crashes or hangs, and keeps the log. It draws nothing, so it rarely fails."""

import logging
import multiprocessing
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from multiprocessing.connection import Connection, wait

import psutil

from viewer.app.kiosk.show import Playlist
from viewer.errors import UserError
from viewer.storage.files import MEGABYTE
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

STARTUP_TIMEOUT, HANG_TIMEOUT = 60.0, 8.0  # seconds to wait for the first heartbeat, and for each later one
STABLE_SECONDS = 60.0  # of running, after which earlier crashes no longer count
STOP_INTERVAL = 0.2  # seconds at most before a call of `stop` is noticed
MAX_RESTART_DELAY = 60.0  # seconds
MAX_LOG_BYTES, MAX_OLD_LOGS = MEGABYTE, 3


class Supervisor:
    """Runs a playlist in a child process, in a window of `size` or else fullscreen.

    A show that `is_attended` was started from the app's own window, and Esc ends it too.
    """

    def __init__(self, playlist: Playlist, size: tuple[int, int] | None, is_attended: bool = False) -> None:
        self._playlist, self._size, self._is_attended = playlist, size, is_attended
        self._position = 0  # from which the next process starts
        self._has_run = False
        self._stopping = threading.Event()

    def run(self) -> None:
        """Runs until the operator quits or a signal comes. Raises `UserError` if the show cannot open at all."""
        with _log_to_file(), _keep_screen_awake(), suppress(KeyboardInterrupt):
            crashes, started = 0, time.monotonic()
            while not self._stopping.is_set() and (failure := self._run_process()):
                crashes = crashes + 1 if time.monotonic() < started + STABLE_SECONDS else 1
                log.warning(f"{failure} Restarting at the next item in {restart_delay(crashes):.0f} s.")
                self._stopping.wait(restart_delay(crashes))
                started = time.monotonic()

    def stop(self) -> None:
        """Has `run` end the show and return. Call this from another thread."""
        self._stopping.set()

    def _run_process(self) -> str:
        """Runs one process to its end, and returns what went wrong, or "" if it was quit or stopped."""
        context = multiprocessing.get_context("spawn")
        connection, sender = context.Pipe(duplex=False)
        arguments = sender, self._playlist, self._position, self._size, self._is_attended
        process = context.Process(target=_screen_main, args=arguments)
        self._position += 1  # even if it dies before it can say where it is
        process.start()
        sender.close()
        try:
            return self._read_messages(connection)
        finally:
            connection.close()
            _kill_process_tree(process.pid)
            process.join()

    def _read_messages(self, connection: Connection) -> str:
        deadline = time.monotonic() + STARTUP_TIMEOUT
        while not self._stopping.is_set():
            if not wait([connection], STOP_INTERVAL):  # on Windows, `poll` would raise at a crash
                if time.monotonic() > deadline:
                    return "The show hung."
                continue
            try:
                kind, value = connection.recv()
            except (EOFError, OSError):
                return "The show crashed."
            if kind == "alive":
                self._has_run, self._position = True, max(self._position, value + 1)
                deadline = time.monotonic() + HANG_TIMEOUT
            elif kind == "log":
                log.log(*value)
            elif kind == "error" and not self._has_run:
                raise UserError(value)
            else:
                return value or ""
        return ""


def restart_delay(crashes: int) -> float:
    """Seconds to wait after that many crashes in a row: none after the first, and then exponential back-off."""
    return min(2.0 ** min(crashes - 2, 10), MAX_RESTART_DELAY) if crashes > 1 else 0.0


def _screen_main(
    connection: Connection, playlist: Playlist, position: int, size: tuple[int, int] | None, is_attended: bool
) -> None:
    from viewer.app.kiosk.screen import run_screen  # only the child process loads OpenGL

    run_screen(connection, playlist, position, size, is_attended)


def _kill_process_tree(pid: int | None) -> None:
    """Kills a process and its descendants. Those get SIGTERM first, so that workers remove half-written files."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        children = process.children(recursive=True)
        process.kill()
        for stop in (psutil.Process.terminate, psutil.Process.kill):
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    stop(child)
            children = psutil.wait_procs(children, timeout=0.5)[1]


@contextmanager
def _log_to_file() -> Iterator[None]:
    file = user_folder("state") / "kiosk.log"
    handler: logging.Handler = logging.NullHandler()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(file, "a", MAX_LOG_BYTES, MAX_OLD_LOGS, "utf-8", errors="backslashreplace")
    except OSError as error:
        log.warning(f"{file} cannot be written ({error.strerror}), so no log is kept.")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.info("The kiosk starts.")
    try:
        yield
    finally:
        log.info("The kiosk stops.")
        log.removeHandler(handler)
        handler.close()


@contextmanager
def _keep_screen_awake() -> Iterator[None]:
    from wakepy import keep

    logging.getLogger("wakepy").propagate = False
    with warnings.catch_warnings(action="ignore"), keep.presenting(on_fail="pass") as mode:
        if not mode.active:
            log.warning("This desktop does not let Beatstage keep the screen awake. Turn its screen saver off.")
        yield
