"""A whole walk: the decisions that one method makes under the user's orders, worked out as far as they are needed.

A decision comes once a step and depends only on what came before, so the list of them is the whole state. Any time
can be looked up in it, and new input discards only what follows.
"""

import math
import time as clock
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from scenes.walker.course import Course
from scenes.walker.method import Method, Stride
from scenes.walker.orders import AT_EASE, Order
from scenes.walker.steps import Stance
from scenes.walker.wishes import wish_for
from viewer.motion.clip import Clip
from viewer.motion.humanoid import HUMANOID, humanoid_clip
from viewer.motion.root_motion import transform_root


class Run:
    def __init__(
        self,
        method: Method,
        course: Course,
        orders: Sequence[Order],
        tour: Sequence[Order] = (),
        tour_seconds: float = math.inf,
    ) -> None:
        """`tour` is obeyed, again and again, until the first of `orders`. Both are in order of time."""
        self.method, self.course, self.orders = method, course, orders
        self._tour, self._tour_seconds = tour, tour_seconds
        self._strides: list[Stride] = []
        self._starts: list[float] = []

    def continued_with(self, orders: Sequence[Order]) -> "Run":
        """Shares the strides that began before the orders differ."""
        pairs = zip([*self.orders, None], [*orders, None], strict=False)
        changed = next(([old, new] for old, new in pairs if old is not new and old != new), [])
        kept = bisect_left(self._starts, min((order.time for order in changed if order), default=math.inf))
        run = Run(self.method, self.course, orders, self._tour, self._tour_seconds)
        run._strides, run._starts = self._strides[:kept], self._starts[:kept]
        return run

    def order_at(self, time: float) -> Order:
        if index := bisect_right(self.orders, time, key=lambda order: order.time):
            return self.orders[index - 1]
        into = time % self._tour_seconds
        if index := bisect_right(self._tour, into, key=lambda order: order.time):
            return replace(self._tour[index - 1], time=round(self._tour[index - 1].time + time - into, 6))
        return AT_EASE

    def reach(self, time: float, seconds: float = math.inf) -> float:
        """Works the walk out up to `time`, or for about so many `seconds`. Returns the time that it has reached."""
        deadline = clock.perf_counter() + seconds
        while not self._strides or self._strides[-1].end.time <= time:
            if self._strides and clock.perf_counter() > deadline:
                return self._strides[-1].end.time - 1e-6
            last = self._strides[-1] if self._strides else None
            stance, memory = (last.end, last.choice.memory) if last else (Stance(), None)
            wish = wish_for(self.order_at(stance.time), stance, self.course, last.wish if last else None)
            choice = self.method.decide(stance, wish, memory)
            self._strides.append(Stride(stance, wish, memory, choice, stance.after(choice.step)))
            self._starts.append(stance.time)
        return time

    def strides(self, start: float, end: float) -> list[Stride]:
        """Those that are under way between two times."""
        self.reach(end)
        return self._strides[max(bisect_right(self._starts, start) - 1, 0) : max(bisect_right(self._starts, end), 1)]

    def roots(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Spots and headings at rising `times`."""
        tracks = [timed_track(stride) for stride in self.strides(times[0], times[-1])]
        when, spots, headings = map(np.concatenate, zip(*tracks, strict=True))
        return np.interp(times, when, spots), np.interp(times, when, headings)

    def clip(self, times: np.ndarray, fps: float = 60.0) -> Clip:
        """The poses at `times` (count,), as the frames of a clip."""
        self.reach(float(times.max()))
        first = max(bisect_right(self._starts, times.min()) - 1, 0)
        owners = first + np.searchsorted(
            self._starts[first + 1 : bisect_right(self._starts, times.max())], times, "right"
        )
        rotations, hips = np.empty((len(times), len(HUMANOID), 4), np.float32), np.empty((len(times), 3), np.float32)
        for owner in np.unique(owners):
            stride, own = self._strides[owner], owners == owner
            rotations[own], translations = placed_clip(stride).sample(times[own] - stride.start.time)
            hips[own] = translations[:, 0]
        return humanoid_clip(fps, rotations, hips)


def timed_track(stride: Stride) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each frame's song time, spot and heading."""
    if "track" not in stride.notes:
        start, (forward, left, turns) = stride.start, stride.step.root_motion.T
        times = np.linspace(start.time, stride.end.time, len(turns))
        stride.notes["track"] = times, start.placed(forward + 1j * left), start.heading + turns
    return stride.notes["track"]


@lru_cache(128)
def placed_clip(stride: Stride) -> Clip:
    return transform_root(stride.step.clip(), stride.start.heading, stride.start.spot)
