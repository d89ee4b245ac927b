"""When the feet should land: on every beat from 90 to 140 bpm, and in half or double time outside that."""

import math
from functools import lru_cache

import numpy as np

from viewer.music.beats import Beats

MIN_TEMPO, MAX_TEMPO = 89.5, 140.5  # the range in which there is one step to a beat, in beats a minute
PERIOD_TOLERANCE = 0.08  # a beat whose length is within this fraction of the song's usual one is divided as that is
MAX_CORRECTION = 0.14  # the fraction of a step's duration that may be gained or lost, to get back on the beat


@lru_cache(16)
def step_times(beats: Beats) -> np.ndarray:
    """The song times at which a foot should land. In half time they are counted from the downbeats."""
    if len(beats) < 2:
        return np.zeros(0)
    times: list[float] = []
    for start, period, position in zip(beats.times, np.diff(beats.times), beats.positions, strict=False):
        steps = _steps_per_beat(beats.period if abs(period / beats.period - 1) < PERIOD_TOLERANCE else period)
        if steps >= 1:
            times += [start + period * index / steps for index in range(int(steps))]
        elif start - times[-1] > period * (1 / steps - 0.5) if times else position % 2:
            times.append(start)
    return np.array(times)


def next_step(beats: Beats, time: float) -> tuple[float, float] | None:
    """When a foot that lifts at `time` should land, and the seconds between steps there; None if there are no beats.

    The beats are taken to continue before the first and after the last.
    """
    if len(times := step_times(beats)) < 2:
        return None
    index = min(max(int(np.searchsorted(times, time + 0.2)), 1), len(times) - 1)
    period = float(times[index] - times[index - 1])
    error = math.remainder(time + period - times[index], period)
    return time + period - min(max(error, -MAX_CORRECTION * period), MAX_CORRECTION * period), period


def timing_error(beats: Beats, time: float) -> float:
    """The seconds by which a footfall at `time` is later than the nearest of `step_times`."""
    times = step_times(beats)
    index = min(max(int(np.searchsorted(times, time)), 1), len(times) - 1)
    return math.remainder(time - times[index], times[index] - times[index - 1])


def _steps_per_beat(period: float) -> float:
    """The power of two that brings a beat of `period` seconds to a walking tempo."""
    tempo = 60 / period
    if tempo < MIN_TEMPO:
        return 2.0 ** math.ceil(math.log2(MIN_TEMPO / tempo))
    return 2.0 ** min(math.floor(math.log2(MAX_TEMPO / tempo)), 0)
