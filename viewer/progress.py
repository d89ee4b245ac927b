"""How slow work tells its caller where it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Progress = Callable[[str, float], None]
"""Called with the name of the current step and the part of that step that is done, 0 to 1."""


def unwatched(step: str, done: float) -> None:
    """The `Progress` of a caller that shows none."""


@dataclass(frozen=True)
class Previewing:
    """The `Progress` of a caller that can also show unfinished results."""

    report: Progress
    show: Callable[[Any], None]

    def __call__(self, step: str, done: float) -> None:
        self.report(step, done)
