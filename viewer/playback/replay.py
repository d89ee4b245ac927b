"""Deterministic replay, which makes a simulation a function of song time: fixed ticks from a seed, and checkpoints."""

import math
from bisect import bisect_right, insort
from dataclasses import dataclass
from time import perf_counter
from typing import Protocol

import numpy as np

MAX_CHECKPOINT_BYTES = 192_000_000
CHECKPOINT_INTERVAL = 1.0  # seconds, until the memory cap thins them
DENSE_RADIUS = 60.0  # seconds from the playhead within which checkpoints are thinned last
MAX_BLOCKING_TIME = 0.09  # seconds of stepping for which an interactive seek waits, to show the exact state
CATCH_UP_BUDGET = 0.015  # seconds of stepping in each call, when the seek needs more than that


class FixedStepSimulation(Protocol):
    """A deterministic simulation whose whole state is one array."""

    @property
    def rate(self) -> float:
        """Ticks a second."""

    def initial(self, seed: int) -> np.ndarray:
        """The state at tick 0."""

    def step(self, state: np.ndarray, tick: int) -> np.ndarray:
        """A new state for `tick + 1`, from these two alone. The user's input is looked up by its tick."""


@dataclass(frozen=True, eq=False)
class ReplaySample:
    """The states at the two ticks either side of a time."""

    before: np.ndarray
    after: np.ndarray
    fraction: float  # from 0 at `before` to 1 at `after`
    lag: float = 0.0  # seconds by which the sample is behind the requested time

    @property
    def state(self) -> np.ndarray:
        """The linear interpolation of the two."""
        return self.before + (self.after - self.before) * self.fraction


class Replay:
    """Gives a simulation's state at any time. The state is the same, bit for bit, however that time is reached."""

    def __init__(self, simulation: FixedStepSimulation, seed: int, max_bytes: int = MAX_CHECKPOINT_BYTES) -> None:
        self._simulation, self._seed, self._max_bytes = simulation, seed, max_bytes
        self._interval_ticks = max(round(CHECKPOINT_INTERVAL * simulation.rate), 1)
        initial = simulation.initial(seed)
        self._checkpoints, self._checkpoint_ticks = {0: initial}, [0]  # the ticks are sorted
        self._max_checkpoints = max(max_bytes // max(initial.nbytes, 1), 3)
        self._tick, self._before, self._after = 0, initial, simulation.step(initial, 0)
        self._step_cost = 0.0  # a moving average of the real seconds that a step takes

    @property
    def checkpoint_bytes(self) -> int:
        return sum(state.nbytes for state in self._checkpoints.values())

    def at(self, time: float, interactive: bool = False) -> ReplaySample:
        """Steps to `time`, from the current tick or the last checkpoint before it.

        An `interactive` call has a time budget. After a far seek its sample lags, and catches up over later calls.
        """
        exact_tick = max(time, 0) * self._simulation.rate
        target = math.floor(exact_tick + 1e-9)
        checkpoint = self._checkpoint_ticks[bisect_right(self._checkpoint_ticks, target) - 1]
        if not checkpoint <= self._tick <= target:
            self._step_from(checkpoint, self._checkpoints[checkpoint], target)
        budget = MAX_BLOCKING_TIME if (target - self._tick) * self._step_cost < MAX_BLOCKING_TIME else CATCH_UP_BUDGET
        deadline = perf_counter() + budget if interactive else math.inf
        while self._tick < target and perf_counter() < deadline:
            self._step_from(self._tick + 1, self._after, target)
        if self._tick < target:
            return ReplaySample(self._before, self._after, 1.0, (exact_tick - self._tick - 1) / self._simulation.rate)
        return ReplaySample(self._before, self._after, max(exact_tick - target, 0))

    def branch(self, simulation: FixedStepSimulation, tick: int) -> "Replay":
        """A replay of a `simulation` whose input differs only from `tick` on. It reuses the checkpoints up to there."""
        other = Replay(simulation, self._seed, self._max_bytes)
        other._checkpoint_ticks = self._checkpoint_ticks[: bisect_right(self._checkpoint_ticks, max(tick, 0))]
        other._checkpoints = {kept: self._checkpoints[kept] for kept in other._checkpoint_ticks}
        return other

    def _step_from(self, tick: int, state: np.ndarray, playhead_tick: int) -> None:
        """Makes `tick` the current one, computes the state after it, and keeps a checkpoint if one is due."""
        started = perf_counter()
        self._tick, self._before, self._after = tick, state, self._simulation.step(state, tick)
        self._step_cost += 0.1 * (perf_counter() - started - self._step_cost)
        if tick % self._interval_ticks == 0 and tick not in self._checkpoints:
            self._checkpoints[tick] = state
            insort(self._checkpoint_ticks, tick)
            if len(self._checkpoint_ticks) > self._max_checkpoints:
                self._evict_checkpoint(playhead_tick)

    def _evict_checkpoint(self, playhead_tick: int) -> None:
        """Drops the checkpoint that leaves the smallest gap for its distance from the playhead, but neither end."""
        ticks = np.array(self._checkpoint_ticks)
        distances = np.maximum(np.abs(ticks[1:-1] - playhead_tick) / self._simulation.rate - DENSE_RADIUS, 0)
        index = 1 + int(((ticks[2:] - ticks[:-2]) / (DENSE_RADIUS + distances)).argmin())
        del self._checkpoints[self._checkpoint_ticks.pop(index)]
