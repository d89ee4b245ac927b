"""Jellyfish that follow live performers. They keep the wall clock's time, so they swim on while the song is paused."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from scenes.jellyfish.hearing import Hearing
from scenes.jellyfish.swimming import Pulses, Swimmer, swim
from scenes.jellyfish.tracks import BODY_ENDS
from scenes.jellyfish.water import HALF, MIDDLE, RATE
from viewer.math.filters import gaussian_smooth
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE
from viewer.playback.replay import Moment
from viewer.scene.protocol import Present

KEPT = 5 * RATE  # ticks; longer than a wake
RADII = (0.7, 0.55, 0.55, 0.48, 0.48)  # metres, for `BODY_ENDS`
HEIGHTS, SCALE = 1.0, np.array([5.0, 2.9, 2.2])  # the height in the room that is the water's middle; water over room
STANCE = 0.8  # metres of water by which the feet are set apart, since they hardly are
LAG = 2 / RATE  # seconds, in which the newest tick settles
RESTING_PULSE = 2.3  # seconds
MOST_STEPS = 4  # of the bubbles in one frame


class Following:
    def __init__(self, hearing: Hearing, bubbles: int, seed: int) -> None:
        from scenes.jellyfish.bubbles import Bubbles  # numba is slow to import

        self.count = bubbles
        self._hearing, self._pulses = hearing, dict[int, Pulses]()
        self._bubbles = Bubbles(bubbles, np.zeros((1, 0, 8), np.float32))
        self._before = self._after = self._bubbles.initial(seed)
        self._path: deque[np.ndarray] = deque(maxlen=KEPT)
        self._tick, self._last = 0, (-math.inf, np.zeros((0, 3)))
        self._school: list[Swimmer] = []

    def advance(self, time: float, present: Present) -> tuple[list[Swimmer], float, Moment]:
        """The school, the time at which to show it, and the bubbles."""
        assert present.bodies is not None
        clock, here = present.clock, _in_water(present.bodies)
        (then, there), tick = self._last, int(clock * RATE)
        if here.shape != there.shape or clock > then + 1:
            self._path.extend([here] * KEPT)
            self._school, self._tick, then, there = [], tick - 1, clock - 1, here
        fresh = range(self._tick + 1, tick + 1)
        self._path.extend(there + (here - there) * (each / RATE - then) / (clock - then) for each in fresh)
        self._tick, self._last = tick, (clock, here)
        if fresh:
            paths = gaussian_smooth(np.array(self._path), 0.04 * RATE).swapaxes(0, 1)
            self._school = [self._swimmer(index, path) for index, path in enumerate(paths)]
            self._blow(min(len(fresh), MOST_STEPS))
        shown = clock - LAG
        school = [
            replace(each, pulses=self._timed(index, each.radius, shown, time if present.playing else None))
            for index, each in enumerate(self._school)
        ]
        return school, shown, Moment(self._before, self._after, clock * RATE % 1)

    def _swimmer(self, index: int, path: np.ndarray) -> Swimmer:
        """Its tentacles take up their phase from the one that it replaces."""
        radius = RADII[index % len(RADII)] / (len(self._path[0]) / len(RADII)) ** 0.35
        swimmer = swim(BODY_ENDS[index % len(RADII)], radius, _NO_PULSES, path, (self._tick - KEPT + 1) / RATE)
        if self._school:
            settled = np.array((self._tick - 4) / RATE)
            turns = self._school[index].sample(settled)[7] - swimmer.sample(settled)[7]
            swimmer.ticks[:, 7] += turns % 1
        return swimmer

    def _timed(self, index: int, radius: float, clock: float, time: float | None) -> Pulses:
        """Its pulses near now, by the clock: on the song's beats if it is at `time`, and otherwise slow."""
        if time is None:
            turns = math.floor(clock / RESTING_PULSE) + np.arange(-3, 2) + 0.38 * index % 1
            return Pulses(turns * RESTING_PULSE, np.full(len(turns), 0.5))
        pulses = self._pulses.get(index) or self._pulses.setdefault(index, Pulses.of(self._hearing, index, radius))
        first = max(int(np.searchsorted(pulses.times, time)) - 8, 0)
        return Pulses(pulses.times[first : first + 10] + (clock - time), pulses.strengths[first : first + 10])

    def _blow(self, steps: int) -> None:
        rows = [(*it.ticks[-1, :3], *(it.ticks[-1, :3] - it.ticks[-2, :3]) * RATE, it.radius, 1) for it in self._school]
        self._bubbles.leaders = np.array([rows], np.float32)
        for _ in range(steps):
            self._before, self._after = self._after, self._bubbles.step(self._after, 0)


_NO_PULSES = Pulses(np.zeros(1), np.zeros(1))


def _in_water(bodies: Clip) -> np.ndarray:
    """(performers * BODY_ENDS, 3). Each has a share of the water's width, and nobody can leave it."""
    ends = bodies.world_positions()[:, [BONE[bone] for bone in BODY_ENDS]]
    places = (ends - (0, HEIGHTS, 0)) * SCALE + np.outer([0, 0, 0, STANCE, -STANCE], (1, 0, 0))
    places = 1.25 * HALF * np.tanh(places / (1.25 * HALF))
    lanes = (2 * np.arange(len(bodies)) + 1) / len(bodies) - 1
    places[..., 0] = places[..., 0] / len(bodies) ** 0.7 + HALF[0] * lanes[:, None]
    return MIDDLE + places.reshape(-1, 3)
