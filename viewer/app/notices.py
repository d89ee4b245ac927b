"""Messages that the window shows for a while, and questions that it asks without stopping the show."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

BRIEF = 1.6  # seconds
MOST_SHOWN = 4


@dataclass(frozen=True)
class Notice:
    text: str
    is_problem: bool
    expires: float  # perf_counter time


@dataclass(frozen=True)
class Question:
    text: str
    answers: Mapping[str, Callable[[], object]]  # by the label of each button
    expires: float  # perf_counter time


class Notices(logging.Handler):
    """Also a log handler, so that every warning reaches the window as well as the terminal."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._notices: list[Notice] = []
        self._questions: dict[str, Question] = {}  # by topic

    def tell(self, text: str, seconds: float = BRIEF) -> None:
        """Feedback, which replaces any earlier feedback."""
        problems = [notice for notice in self._notices if notice.is_problem]
        self._notices = [*problems, Notice(text, False, time.perf_counter() + seconds)]

    def ask(
        self, topic: str, text: str, answers: Mapping[str, Callable[[], object]], seconds: float = math.inf
    ) -> None:
        """Replaces any earlier question on that topic, and keeps its turn."""
        self._questions[topic] = Question(text, answers, time.perf_counter() + seconds)

    def withdraw(self, topic: str) -> None:
        self._questions.pop(topic, None)

    def questions(self) -> dict[str, Question]:
        """Those that are open, by topic. The newest is first, since it follows from what the user has just done."""
        return {topic: it for topic, it in reversed(self._questions.items()) if it.expires > time.perf_counter()}

    def answer(self, topic: str, label: str) -> None:
        self._questions.pop(topic).answers[label]()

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
