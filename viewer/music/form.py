"""Musical form: which section is a verse or a chorus, where the band stops for a moment, and which hit is the last.

All of it is judged from loudness, attacks and which sections sound alike. Words and melody play no part.
"""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from viewer.math.filters import true_runs

SectionLabel = Literal["intro", "verse", "build", "chorus", "break", "outro"]

LOUD_PERCENTILE = 85  # of the beats, whose energy is that of the song's loud parts
CHORUS_MARGIN = 0.07  # of energy, by which a chorus may fall short of those
REPEAT_MARGIN = 0.15  # by which one that sounds like such a chorus may
OUTRO_MARGIN = 0.2  # by which an outro must
MAX_BREAK_ENERGY = 0.5  # as a fraction of theirs
MAX_INTRO_BEATS, MAX_BUILD_BEATS, MAX_OUTRO_BEATS = 40, 32, 48
MAX_OUTRO_SHARE = 0.2  # of the song's beats

STOP_DEPTH = 8.0  # decibels below all but one of the eight beats before it
MAX_STOP_BEATS = 8
AUDIBLE_RANGE = 25.0  # decibels below the song's usual peaks, at which a fade-out is over
RING_OUT_DEPTH = 10.0  # decibels below those of the last four bars, at which a beat is only their dying away
MIN_ATTACK = 3.0  # decibels
MAX_RING_OUT_BEATS = 12


def label_sections(energies: np.ndarray, lengths: np.ndarray, kinds: np.ndarray) -> list[SectionLabel]:
    """Names each section, from the `energies` (sections,), the `lengths` in beats and the `kinds` that repeats share.

    A chorus is as loud as the song gets, or is a somewhat quieter repeat of one that is. A build is a short section
    that leads up to a chorus, and a break is a lull.
    """
    loud = np.percentile(np.repeat(energies, lengths), LOUD_PERCENTILE)
    is_chorus = np.isin(kinds, kinds[energies >= loud - CHORUS_MARGIN]) & (energies >= loud - REPEAT_MARGIN)
    labels: list[SectionLabel] = ["chorus" if each else "verse" for each in is_chorus]
    if is_chorus[1:].any():
        labels[0] = "intro" if lengths[0] <= MAX_INTRO_BEATS else "verse"
    end, longest_outro = len(labels), min(MAX_OUTRO_BEATS, MAX_OUTRO_SHARE * lengths.sum())
    while end > 1 and energies[end - 1] < loud - OUTRO_MARGIN and lengths[end - 1 :].sum() <= longest_outro:
        end -= 1
        labels[end] = "outro"
    for index in range(1, end):
        is_rising = energies[index] > energies[index - 1] - CHORUS_MARGIN and lengths[index] <= MAX_BUILD_BEATS
        if energies[index] < MAX_BREAK_ENERGY * loud and energies[:index].max() > loud - OUTRO_MARGIN:
            labels[index] = "break"
        elif labels[index : index + 2] == ["verse", "chorus"] and is_rising and labels[index - 1] != "intro":
            labels[index] = "build"
    return labels


def find_stops(levels: np.ndarray) -> list[range]:
    """The beats of each stop, from the last one that is struck until the band comes back in.

    `levels` (beats,) are the peaks in decibels. Gaps that come in every bar are the rhythm, and no stop.
    """
    around = sliding_window_view(np.pad(levels, 8, "reflect"), 17)
    floors = np.minimum(np.sort(around[:, :8])[:, 1], np.median(around, axis=1))
    stops: list[range] = []
    for first, _ in true_runs(levels < floors - STOP_DEPTH).tolist():
        returns = np.flatnonzero(levels[first : first + MAX_STOP_BEATS + 1] > floors[first] - STOP_DEPTH / 2)
        if first >= 4 and len(returns) and not (stops and first <= stops[-1].stop):
            stops.append(range(first - 1, first + int(returns[0])))
    return stops


def find_last_hit(positions: np.ndarray, levels: np.ndarray, attacks: np.ndarray) -> int:
    """The beat on which the music ends, after which it only rings out. All arrays are (beats,).

    `attacks` are the decibels by which the level rises on each beat. A song that is cut off, or that goes on long after
    its last attack, ends on its last downbeat that can be heard.
    """
    is_audible = levels > np.percentile(levels, 75) - AUDIBLE_RANGE
    recent = np.percentile(sliding_window_view(np.pad(levels, (15, 0), "edge"), 16), 90, axis=1)
    is_full = is_audible & (levels > recent - RING_OUT_DEPTH)
    last = int(np.flatnonzero(is_full & (attacks > MIN_ATTACK)).max(initial=0))
    if last >= len(levels) - 2 or is_full[last:].sum() > MAX_RING_OUT_BEATS:
        return int(np.flatnonzero((is_audible & (positions == 1))[:-1]).max(initial=0))
    return last
