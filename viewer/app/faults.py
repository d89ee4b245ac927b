"""Errors that nobody foresaw. Each gives the user one line, and its traceback goes to a log file."""

import logging
import os
import platform
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from viewer.errors import UserError
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

KEPT_LOGS = 20
LONGEST_CAUSE = 160  # letters of the error's own text that its line shows

_reported: dict[tuple[object, ...], str] = {}  # the line for each place that has failed


def log_folder() -> Path:
    return user_folder("state") / "logs"


def report_fault(error: Exception) -> str:
    """Writes a log of `error`, and returns the line to show. One that comes again from the same line has one log."""
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    place = (log_folder(), type(error), *frames[-1:])
    if place not in _reported:
        cause = f"{type(error).__name__}: {error}"[:LONGEST_CAUSE].removesuffix(": ")
        _reported[place] = f"That failed through a fault in Beatstage ({cause}). {_write_log(error)}"
    return _reported[place]


@contextmanager
def shown_as_notice() -> Iterator[None]:
    """In the window a mistake or a fault is a message, and playback goes on. The terminal hears of each fault once."""
    try:
        yield
    except UserError as error:
        log.warning(str(error))
    except Exception as error:
        count, line = len(_reported), report_fault(error)
        log.warning(line, extra={"is_repeat": len(_reported) == count})


def _write_log(error: Exception) -> str:
    """Returns a sentence on where it is."""
    file = log_folder() / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}_{os.getpid()}.log"
    heading = f"{sys.argv}\nPython {platform.python_version()}, {platform.platform()}\n\n"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(heading + "".join(traceback.format_exception(error)), "utf-8", "backslashreplace")
    except OSError as problem:
        return f"No log could be written in {file.parent} ({problem.strerror})."
    for old in sorted(file.parent.glob("*.log"))[:-KEPT_LOGS]:
        with suppress(OSError):
            old.unlink()
    return f"To report it, send {file}"
