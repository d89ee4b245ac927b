"""How song time follows card time from one transport command to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Loop = tuple[float, float]  # song times


@dataclass(frozen=True)
class Course:
    start: float  # card time
    position: float  # song time at `start`
    speed: float = 0.0  # 0 stands still
    end: float = np.inf  # song time at which it stops
    loop: Loop | None = None  # ends after `position`

    def unlooped(self, card_time: float) -> float:
        """Song time if there were no loop and no end."""
        return self.position + max(card_time - self.start, 0) * self.speed

    def song_time(self, card_time: float) -> float:
        time = self.unlooped(card_time)
        return float(wrapped(time, *self.loop)) if self.loop else min(time, self.end)


def wrapped(time: ArrayLike, start: float, end: float) -> np.ndarray:
    """`time`, brought back to `start` each time that it reaches `end`."""
    time = np.asarray(time)
    return np.where(time < end, time, start + (time - start) % (end - start))
