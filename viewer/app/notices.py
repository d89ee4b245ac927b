"""What the app tells the user without stopping playback: notices, questions, and reports of faults.

A fault is any exception that is not a `UserError`. The user gets one line about it, and a log file gets its traceback.
"""

import logging
import math
import os
import platform
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from viewer.errors import UserError
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

MAX_NOTICES = 4  # shown at once
MAX_LOGS = 20  # of faults; older ones are deleted
MAX_CAUSE_LENGTH = 160  # characters of a fault's own text in its message
DECLINING_ANSWERS = {"Cancel", "Not now"}  # which change nothing, so that Esc may give them

Answers = Mapping[str, Callable[[], object]]  # what each button does, by its label
_messages: dict[tuple[object, ...], str] = {}  # of the faults reported so far, by type and source line


@dataclass(frozen=True)
class Notice:
    text: str
    is_problem: bool
    expires: float  # perf_counter time


@dataclass(frozen=True)
class Question:
    text: str
    answers: Answers
    expires: float  # perf_counter time


class Notices(logging.Handler):
    """The window's current notices and open questions. As a log handler, it turns every warning into a notice."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._notices: list[Notice] = []
        self._questions: dict[str, Question] = {}  # by topic

    def inform(self, text: str, seconds: float = 1.6) -> None:
        """Shows feedback on an action, in place of any earlier feedback. Problems stay."""
        problems = [notice for notice in self._notices if notice.is_problem]
        self._notices = [*problems, Notice(text, False, time.perf_counter() + seconds)]

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        reading_time = 5 + len(text) / 25
        self.dismiss(text)
        self._notices.append(Notice(text, True, time.perf_counter() + reading_time))

    def dismiss(self, text: str) -> None:
        self._notices = [notice for notice in self._notices if notice.text != text]

    def extend(self, seconds: float) -> None:
        """Keeps the notices for that much longer, after a time in which the window showed nothing new."""
        self._notices = [replace(notice, expires=notice.expires + seconds) for notice in self._notices]

    def current(self) -> list[Notice]:
        """The notices to show now, oldest first."""
        self._notices = [notice for notice in self._notices if notice.expires > time.perf_counter()][-MAX_NOTICES:]
        return self._notices

    def ask(self, topic: str, text: str, answers: Answers, seconds: float = math.inf) -> None:
        """Opens a question. It replaces any earlier one on that topic, at the same position in the queue."""
        self._questions[topic] = Question(text, answers, time.perf_counter() + seconds)

    def withdraw(self, topic: str) -> None:
        self._questions.pop(topic, None)

    def questions(self) -> dict[str, Question]:
        """The open questions by topic. The newest is first, since it follows from what the user has just done."""
        now = time.perf_counter()
        return {topic: question for topic, question in reversed(self._questions.items()) if question.expires > now}

    def answer(self, topic: str, label: str) -> None:
        self._questions.pop(topic).answers[label]()

    def decline(self) -> bool:
        """Answers the newest question that has one of `DECLINING_ANSWERS` with that. Returns whether there was one."""
        for topic, question in self.questions().items():
            for label in question.answers.keys() & DECLINING_ANSWERS:
                self.answer(topic, label)
                return True
        return False


def report_fault(error: Exception) -> str:
    """Writes a log of `error`, and returns the message to show. A repeat from the same line gets no second log."""
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    folder = user_folder("state") / "logs"
    key = (folder, type(error), *frames[-1:])
    if key not in _messages:
        cause = f"{type(error).__name__}: {error}"[:MAX_CAUSE_LENGTH].removesuffix(": ")
        _messages[key] = f"That failed through a fault in Beatstage ({cause}). {_write_log(error, folder)}"
    return _messages[key]


@contextmanager
def errors_as_notices() -> Iterator[None]:
    """Logs any exception in the block as a warning, which the window shows as a notice while playback goes on."""
    try:
        yield
    except UserError as error:
        log.warning(str(error))
    except Exception as error:
        count, message = len(_messages), report_fault(error)
        log.warning(message, extra={"is_repeat": len(_messages) == count})  # the terminal leaves repeats out


def _write_log(error: Exception, folder: Path) -> str:
    """Writes the traceback to a new file, and returns a sentence that says where it is."""
    file = folder / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}_{os.getpid()}.log"
    heading = f"{sys.argv}\nPython {platform.python_version()}, {platform.platform()}\n\n"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(heading + "".join(traceback.format_exception(error)), "utf-8", "backslashreplace")
    except OSError as problem:
        return f"No log could be written in {folder} ({problem.strerror})."
    for old in sorted(folder.glob("*.log"))[:-MAX_LOGS]:
        with suppress(OSError):
            old.unlink()
    return f"To report it, send {file}"
