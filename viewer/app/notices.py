"""Messages that the window shows for a while."""

import logging
import time
from dataclasses import dataclass

BRIEF = 1.6  # seconds
MOST_SHOWN = 4


@dataclass(frozen=True)
class Notice:
    text: str
    is_problem: bool
    expires: float  # perf_counter time


class Notices(logging.Handler):
    """Also a log handler, so that every warning reaches the window as well as the terminal."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._notices: list[Notice] = []

    def tell(self, text: str, seconds: float = BRIEF) -> None:
        """Feedback, which replaces any earlier feedback."""
        problems = [notice for notice in self._notices if notice.is_problem]
        self._notices = [*problems, Notice(text, False, time.perf_counter() + seconds)]

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        reading_time = 5 + len(text) / 25
        self.dismiss(text)
        self._notices.append(Notice(text, True, time.perf_counter() + reading_time))

    def dismiss(self, text: str) -> None:
        self._notices = [notice for notice in self._notices if notice.text != text]

    def current(self) -> list[Notice]:
        self._notices = [notice for notice in self._notices if notice.expires > time.perf_counter()][-MOST_SHOWN:]
        return self._notices
