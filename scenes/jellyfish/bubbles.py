"""The bubbles as a simulation: they leave vents far below, flock about the jellyfish, and burst out of sight."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from scenes.jellyfish import boids
from scenes.jellyfish.water import RATE

LOW, HIGH = np.array([-8, 0, -5], np.float32), np.array([8, 14, 4], np.float32)  # metres
NEIGHBOURS = 0.9  # that a bubble would have if they were spread evenly; streams are some ten times as dense
VENTS = 11
BUBBLES_A_THREAD = 4000


class Bubbles:
    rate = RATE

    def __init__(self, count: int, leaders: np.ndarray, threads: int | None = None) -> None:
        """`leaders` is (ticks, jellyfish, 8), as `boids.steer` takes them; the last tick holds."""
        self.leaders = leaders
        self.radius = float(np.cbrt(NEIGHBOURS * np.prod(HIGH - LOW) / (max(count, 100) * 4 / 3 * np.pi)))
        self.shape = np.ceil((HIGH - LOW) / self.radius).astype(np.int32) + 2
        self._threads = threads or max(min(os.cpu_count() or 1, count // BUBBLES_A_THREAD), 1)
        random = np.random.default_rng(0)
        self.sizes = (0.6 + 0.45 * random.pareto(3.2, count).clip(0, 5)).astype(np.float32)
        self._lift = np.sqrt(self.sizes)
        self._vents = _vent_places(count, random)

    def initial(self, seed: int) -> np.ndarray:
        random, state = np.random.default_rng(seed), np.zeros((7, len(self.sizes)), np.float32)
        heights = random.uniform(LOW[1], HIGH[1], len(self.sizes))
        state[:3] = self._vents + random.normal(0, 0.04, self._vents.shape) * heights
        state[boids.Y], state[boids.VY], state[boids.LEADER] = heights, 0.4, -1
        return state

    def step(self, state: np.ndarray, tick: int) -> np.ndarray:
        leaders = self.leaders[min(tick, len(self.leaders) - 1)]
        after = boids.steer(state, self.neighbours(state), self._lift, leaders, self.radius, 1 / RATE)
        burst = np.flatnonzero(after[boids.Y] > HIGH[1])
        after[:3, burst] = self._vents[:, burst]
        return after

    def neighbours(self, state: np.ndarray) -> np.ndarray:
        """See `boids.gather_neighbours`."""
        count = state.shape[1]
        grid, sums = boids.sort_into_grid(state, LOW, self.shape, self.radius), np.empty((count, 10), np.float32)

        def gather(part: int) -> None:
            first, end = (count * edge // self._threads for edge in (part, part + 1))
            boids.gather_neighbours(grid, self.shape, self.radius, sums, first, end)

        others = [_pool().submit(gather, part) for part in range(1, self._threads)]
        gather(0)
        for other in others:
            other.result()
        return sums


@cache
def _pool() -> ThreadPoolExecutor:
    """Idle, these sleep. Numba's own threads would spin, and slow a software renderer."""
    return ThreadPoolExecutor(os.cpu_count())


def _vent_places(count: int, random: np.random.Generator) -> np.ndarray:
    """(3, count) where each bubble is born. The more there are, the wider each vent."""
    order = np.arange(VENTS)
    vents = np.array([0.8 * LOW[0] * np.cos(np.pi * (order + 0.5) / VENTS), 0 * order, 3 * np.sin(2.4 * order) - 0.8])
    spread = 0.16 * (count / 2000) ** 0.5 * np.array([[1], [0], [1]])
    return (vents[:, np.arange(count) % VENTS] + random.normal(size=(3, count)) * spread).astype(np.float32)
