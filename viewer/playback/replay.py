"""Makes a simulation a function of song time: fixed ticks from a seed, and checkpoints to seek from."""

import math
import time as clock
from bisect import bisect_right, insort
from dataclasses import dataclass
from typing import Protocol

import numpy as np

CAP_BYTES = 192_000_000
SPACING = 1.0  # seconds between checkpoints, until the cap thins them
NEAR = 60.0  # seconds from the playhead within which they are thinned last
PATIENCE = 0.09  # seconds of work for which a window waits, to show the very state
SLICE = 0.015  # seconds of work in each frame, when there is more than that to do


class Simulation(Protocol):
    @property
    def rate(self) -> float:
        """Ticks a second."""

    def initial(self, seed: int) -> np.ndarray:
        """The state at tick 0."""

    def step(self, state: np.ndarray, tick: int) -> np.ndarray:
        """A new state for `tick + 1`, from these two alone. The user's input is looked up by its tick."""


@dataclass(frozen=True, eq=False)
class Moment:
    before: np.ndarray
    after: np.ndarray
    blend: float  # from 0 at `before` to 1 at `after`
    lag: float = 0.0  # seconds by which it is earlier than was asked for

    @property
    def state(self) -> np.ndarray:
        return self.before + (self.after - self.before) * self.blend


class Replay:
    """The state at a time is the same, bit for bit, however that time is reached."""

    def __init__(self, simulation: Simulation, seed: int, cap_bytes: int = CAP_BYTES) -> None:
        self._simulation, self._seed, self._cap_bytes = simulation, seed, cap_bytes
        self._spacing = max(round(SPACING * simulation.rate), 1)
        first = simulation.initial(seed)
        self._checkpoints, self._ticks = {0: first}, [0]
        self._most = max(cap_bytes // max(first.nbytes, 1), 3)
        self._tick, self._before, self._after = 0, first, simulation.step(first, 0)
        self._step_seconds = 0.0

    @property
    def held_bytes(self) -> int:
        return sum(state.nbytes for state in self._checkpoints.values())

    def at(self, time: float, promptly: bool = False) -> Moment:
        """If it must answer `promptly`, a far seek gives a moment that lags, and less so with each call."""
        place = max(time, 0) * self._simulation.rate
        target = math.floor(place + 1e-9)
        start = self._ticks[bisect_right(self._ticks, target) - 1]
        if not start <= self._tick <= target:
            self._enter(start, self._checkpoints[start], target)
        allowed = PATIENCE if (target - self._tick) * self._step_seconds < PATIENCE else SLICE
        deadline = clock.perf_counter() + allowed if promptly else math.inf
        while self._tick < target and clock.perf_counter() < deadline:
            self._enter(self._tick + 1, self._after, target)
        if self._tick < target:
            return Moment(self._before, self._after, 1.0, (place - self._tick - 1) / self._simulation.rate)
        return Moment(self._before, self._after, max(place - target, 0))

    def continued_as(self, simulation: Simulation, tick: int) -> "Replay":
        """For new input: `simulation` steps as this one does before `tick`, so only the future is discarded."""
        other = Replay(simulation, self._seed, self._cap_bytes)
        other._ticks = self._ticks[: bisect_right(self._ticks, max(tick, 0))]
        other._checkpoints = {kept: self._checkpoints[kept] for kept in other._ticks}
        return other

    def _enter(self, tick: int, state: np.ndarray, playhead: int) -> None:
        started = clock.perf_counter()
        self._tick, self._before, self._after = tick, state, self._simulation.step(state, tick)
        self._step_seconds += 0.1 * (clock.perf_counter() - started - self._step_seconds)
        if tick % self._spacing == 0 and tick not in self._checkpoints:
            self._checkpoints[tick] = state
            insort(self._ticks, tick)
            if len(self._ticks) > self._most:
                self._thin(playhead)

    def _thin(self, playhead: int) -> None:
        """Drops the checkpoint that leaves the smallest hole for its distance from the playhead."""
        ticks = np.array(self._ticks)
        distances = np.maximum(np.abs(ticks[1:-1] - playhead) / self._simulation.rate - NEAR, 0)
        del self._checkpoints[self._ticks.pop(1 + int(((ticks[2:] - ticks[:-2]) / (NEAR + distances)).argmin()))]
