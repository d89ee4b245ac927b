"""Progress callbacks for slow work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Progress = Callable[[str, float], None]
"""A callback that takes the name of the current step and the fraction of that step that is done."""


def no_progress(step: str, done: float) -> None:
    """A `Progress` that reports nothing."""


@dataclass(frozen=True)
class PreviewProgress:
    """A `Progress` that can also `show` unfinished results."""

    report: Progress
    show: Callable[[Any], None]

    def __call__(self, step: str, done: float) -> None:
        self.report(step, done)
