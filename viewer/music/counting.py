"""Beats for every moment of a song, also where none can be heard."""

from itertools import pairwise

import numpy as np

from viewer.music.beats import Beats

LONGEST_GAP = 2.5  # usual beats; a longer pause is counted through
SHORTEST_BEAT = 0.093  # seconds, of those that are added


def counted_through(beats: Beats, end: float) -> Beats:
    """Counts on at the usual tempo back to the start, through long pauses, and up to `end`. Drops beats after it."""
    period, per_bar = max(beats.period, SHORTEST_BEAT), beats.per_bar
    last = max(int(np.searchsorted(beats.times, end - period / 2)), 1)
    times, positions = list(beats.times[:last]), list(beats.positions[:last])
    lead = np.arange(-int(np.ceil(times[0] / period - 0.1)), 0)
    tail = np.arange(1, max(round((end - times[-1]) / period), 3 - last))
    times = [*(times[0] + period * lead), *times, *(times[-1] + period * tail)]
    positions = [*((positions[0] - 1 + lead) % per_bar + 1), *positions, *((positions[-1] - 1 + tail) % per_bar + 1)]
    filled = [(times[0], positions[0])]
    for (start, first), after in pairwise(zip(times, positions, strict=True)):
        parts = round((after[0] - start) / period) if after[0] - start > LONGEST_GAP * period else 1
        filled += [
            (start + (after[0] - start) * part / parts, (first + part - 1) % per_bar + 1) for part in range(1, parts)
        ]
        filled.append(after)
    return Beats(*map(np.array, zip(*filled, strict=True)))
