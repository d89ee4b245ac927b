"""Jellyfish that follow live performers' heads, hands and feet.

They keep the wall clock's time and not the song's, so they swim on while the song is paused.
"""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from scenes.jellyfish.swimming import (
    BOX_CENTRE,
    BOX_HALF_SIZE,
    PHASE,
    POSITION,
    TICK_RATE,
    MusicCues,
    Pulses,
    Swimmer,
    swim,
)
from scenes.jellyfish.tracks import END_EFFECTORS
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE
from viewer.motion.signals import smoothed
from viewer.playback.replay import Moment
from viewer.scene.protocol import Present

HISTORY_TICKS = 5 * TICK_RATE  # longer than a wake
BELL_RADII = (0.7, 0.55, 0.55, 0.48, 0.48)  # metres, for each of `END_EFFECTORS`
CENTRE_HEIGHT = 1.0  # the height in the room, in metres, that maps to the centre of the box
ROOM_SCALE = np.array([5.0, 2.9, 2.2])  # metres in the box for each metre in the room
FOOT_OFFSET = 0.8  # metres in the box by which each foot is moved outwards, since feet are usually close together
DISPLAY_DELAY = 2 / TICK_RATE  # seconds, in which smoothing settles the newest tick
PAUSED_PULSE_PERIOD = 2.3  # seconds
MAX_BUBBLE_STEPS = 4  # in one frame
_NO_PULSES = Pulses(np.zeros(1), np.zeros(1))


class LiveSchool:
    """Keeps the performers' recent paths, from which it makes swimmers each tick, and steps the bubbles with them."""

    def __init__(self, cues: MusicCues, bubble_count: int, seed: int) -> None:
        from scenes.jellyfish.bubbles import Bubbles  # numba is slow to import

        self.bubble_count = bubble_count
        self._cues, self._song_pulses = cues, dict[int, Pulses]()
        self._bubbles = Bubbles(bubble_count, np.zeros((1, 0, 8), np.float32))
        self._bubbles_before = self._bubbles_after = self._bubbles.initial(seed)
        self._history: deque[np.ndarray] = deque(maxlen=HISTORY_TICKS)  # positions (jellyfish, 3) up to `_tick`
        self._tick, self._previous = 0, (-math.inf, np.zeros((0, 3)))  # the last frame's clock and positions
        self._school: list[Swimmer] = []

    def advance(self, song_time: float, present: Present) -> tuple[list[Swimmer], float, Moment]:
        """Takes in the newest poses. Returns the school, the clock time at which to draw it, and the bubbles."""
        assert present.bodies is not None
        clock, positions = present.clock, _to_box(present.bodies)
        (old_clock, old_positions), tick = self._previous, int(clock * TICK_RATE)
        if positions.shape != old_positions.shape or clock > old_clock + 1:  # start afresh
            self._history.extend([positions] * HISTORY_TICKS)
            self._school, self._tick, old_clock, old_positions = [], tick - 1, clock - 1, positions
        new_ticks, change = range(self._tick + 1, tick + 1), positions - old_positions
        for new_tick in new_ticks:
            self._history.append(old_positions + change * (new_tick / TICK_RATE - old_clock) / (clock - old_clock))
        self._tick, self._previous = tick, (clock, positions)
        if new_ticks:
            paths = smoothed(np.array(self._history), 0.04 * TICK_RATE).swapaxes(0, 1)
            self._school = [self._make_swimmer(index, path) for index, path in enumerate(paths)]
            self._step_bubbles(min(len(new_ticks), MAX_BUBBLE_STEPS))
        draw_time, playhead = clock - DISPLAY_DELAY, song_time if present.playing else None
        school = [
            replace(swimmer, pulses=self._pulses_near(index, swimmer.radius, draw_time, playhead))
            for index, swimmer in enumerate(self._school)
        ]
        return school, draw_time, Moment(self._bubbles_before, self._bubbles_after, clock * TICK_RATE % 1)

    def _make_swimmer(self, index: int, path: np.ndarray) -> Swimmer:
        """A swimmer for the recent path, whose tentacles carry on the phase of the one that it replaces."""
        performers, effector = len(self._history[0]) / len(END_EFFECTORS), index % len(END_EFFECTORS)
        radius, start_time = BELL_RADII[effector] / performers**0.35, (self._tick - HISTORY_TICKS + 1) / TICK_RATE
        swimmer = swim(END_EFFECTORS[effector], radius, _NO_PULSES, path, start_time)
        if self._school:
            settled_time = np.array((self._tick - 4) / TICK_RATE)
            phase_offset = self._school[index].sample(settled_time)[PHASE] - swimmer.sample(settled_time)[PHASE]
            swimmer.states[:, PHASE] += phase_offset % 1
        return swimmer

    def _pulses_near(self, index: int, radius: float, clock: float, song_time: float | None) -> Pulses:
        """A jellyfish's pulses round `clock`, in clock time: on the beats near `song_time`, or slow if that is None."""
        if song_time is None:
            cycles = math.floor(clock / PAUSED_PULSE_PERIOD) + np.arange(-3, 2) + 0.38 * index % 1
            return Pulses(cycles * PAUSED_PULSE_PERIOD, np.full(len(cycles), 0.5))
        if index not in self._song_pulses:
            self._song_pulses[index] = Pulses.from_cues(self._cues, index, radius)
        pulses = self._song_pulses[index]
        first = max(int(np.searchsorted(pulses.times, song_time)) - 8, 0)
        return Pulses(pulses.times[first : first + 10] + (clock - song_time), pulses.strengths[first : first + 10])

    def _step_bubbles(self, steps: int) -> None:
        leaders = []
        for swimmer in self._school:
            previous, position = swimmer.states[-2:, POSITION]
            leaders.append((*position, *(position - previous) * TICK_RATE, swimmer.radius, 1))
        self._bubbles.leaders = np.array([leaders], np.float32)
        for _ in range(steps):
            self._bubbles_before, self._bubbles_after = self._bubbles_after, self._bubbles.step(self._bubbles_after, 0)


def _to_box(bodies: Clip) -> np.ndarray:
    """Maps end effectors (performers * 5, 3) into the box, with soft limits. Each performer has a lane of its width."""
    positions = bodies.world_positions()[:, [BONE[bone] for bone in END_EFFECTORS]]
    foot_offsets = np.outer([0, 0, 0, FOOT_OFFSET, -FOOT_OFFSET], (1, 0, 0))
    positions = (positions - (0, CENTRE_HEIGHT, 0)) * ROOM_SCALE + foot_offsets
    positions = 1.25 * BOX_HALF_SIZE * np.tanh(positions / (1.25 * BOX_HALF_SIZE))
    lanes = (2 * np.arange(len(bodies)) + 1) / len(bodies) - 1
    positions[..., 0] = positions[..., 0] / len(bodies) ** 0.7 + BOX_HALF_SIZE[0] * lanes[:, None]
    return BOX_CENTRE + positions.reshape(-1, 3)
