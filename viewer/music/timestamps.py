"""Finds the gaps and overlaps in a sound's timestamps, and tells them from jitter, drift and a restarted clock."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LEAST_JUMP = 0.015  # seconds; under one lost packet of AAC, MP3 or Opus, and over any container's rounding
LONGEST_OVERLAP = 1.0  # seconds; a longer step back is a new clock, as in recordings joined end to end
WINDOW = 48  # frames either side of a jump that must all agree with it, about a second's worth
LEAST_FRAMES = 3  # at either end of the sound, where one odd timestamp proves nothing


def jumps(timestamps: np.ndarray, durations: np.ndarray, longest_gap: float = np.inf) -> list[tuple[float, float]]:
    """For each jump, its time in the frames laid end to end, and its length: a gap if positive, else an overlap.

    The arguments have seconds for each decoded frame, and NaN for no timestamp. A step forward past `longest_gap`
    is a new clock.
    """
    is_stamped = np.isfinite(timestamps)
    times, stamps = (np.cumsum(durations) - durations)[is_stamped], timestamps[is_stamped]
    if len(times) < 2 * LEAST_FRAMES:
        return []
    delays = stamps - times
    windows = sliding_window_view(np.pad(delays, WINDOW, "edge"), WINDOW)  # the one at i ends just before frame i
    lows, highs = windows.min(axis=1), windows.max(axis=1)
    steps = np.maximum(lows[WINDOW:] - highs[:-WINDOW], lows[:-WINDOW] - highs[WINDOW:])
    frames = LEAST_FRAMES + np.flatnonzero(steps[LEAST_FRAMES : len(times) - LEAST_FRAMES + 1] > LEAST_JUMP)
    found = []
    for (previous, frame), (_, following) in pairwise(pairwise([0, *frames.tolist(), len(times)])):
        length = float(np.median(delays[frame:following][:WINDOW]) - np.median(delays[previous:frame][-WINDOW:]))
        is_restart = length < 0 and stamps[frame] <= np.median(stamps[:LEAST_FRAMES])
        if -LONGEST_OVERLAP <= length <= longest_gap and not is_restart:
            found.append((float(times[frame]), length))
    return found
