"""Turns quarter notes into seconds, through tempo marks, gradual changes and fermatas."""

import math
from itertools import accumulate

import numpy as np

from scenes.guitar.tabs.limits import check_count
from scenes.guitar.tabs.score import Bar, Ramp

DEFAULT_TEMPO = 120.0
MAX_CHANGES = 100_000
UNMARKED_BARS = 2  # that a rit. or accel. takes if nothing ends it
FARTHEST_END = 4  # bars after it in which a tempo mark or the last bar line still does
SLOWEST, FASTEST = 1, 2000


class Clock:
    """A bar that is played again has the tempo that it was written at.

    `starts` has the place of each bar in `order`, in quarter notes.
    """

    def __init__(self, bars: list[Bar], order: list[int], starts: list[float]) -> None:
        written = np.array(list(accumulate((bar.length for bar in bars), initial=0.0)))
        knots, tempos = np.array(_tempo_curve(bars, written.tolist())).T
        holds = _holds(bars, written.tolist())
        edges = np.unique(np.concatenate([written, knots, np.ravel([hold[:2] for hold in holds])]))
        latest = np.searchsorted(knots, edges, side="right") - 1
        widths = np.diff(knots, append=np.inf)[latest]
        slopes = np.diff(tempos, append=tempos[-1])[latest] / widths
        marked = tempos[latest] + slopes * (edges - knots[latest])
        stretches = np.ones(len(edges))
        for start, end, stretch in sorted(holds, key=lambda hold: hold[2]):
            stretches[slice(*np.searchsorted(edges, [start, end]))] = stretch

        firsts = np.searchsorted(edges, written)
        counts = np.diff(firsts)[order]
        check_count(int(counts.sum()) - len(order), MAX_CHANGES, "tempo marks")
        played = np.concatenate([np.arange(firsts[index], firsts[index + 1]) for index in order])
        places = edges[played] + np.repeat(np.array(starts[: len(order)]) - written[order], counts)
        self.opening_tempo = float(marked[played[0]])
        # Stretches of a steady or evenly changing tempo. The first is any rest before a pick-up, and the last is
        # for notes that ring on.
        rates, slopes = marked[played] / stretches[played], slopes[played] / stretches[played]
        final = rates[-1] + slopes[-1] * (starts[-1] - places[-1])
        places, rates, slopes = np.r_[0, places, starts[-1]], np.r_[rates[0], rates, final], np.r_[0, slopes, 0]
        is_change = (np.diff(rates, prepend=0) != 0) | (slopes != 0) | (np.diff(slopes, prepend=0) != 0)
        self._places, self._rates, self._slopes = places[is_change], rates[is_change], slopes[is_change]
        self._times = np.cumsum([0, *self._into(np.arange(len(self._places) - 1), np.diff(self._places))])

    def seconds(self, places: list[float]) -> np.ndarray:
        latest = np.searchsorted(self._places, places, side="right") - 1
        return self._times[latest] + self._into(latest, places - self._places[latest])

    def _into(self, stretches: np.ndarray, quarters: np.ndarray) -> np.ndarray:
        """Seconds from their starts: the integral of 60 / tempo."""
        rates = self._rates[stretches]
        gains = self._slopes[stretches] * quarters / rates
        return quarters * 60 / rates * np.divide(np.log1p(gains), gains, np.ones(len(gains)), where=gains != 0)


def _tempo_curve(bars: list[Bar], starts: list[float]) -> list[tuple[float, float]]:
    """Places as written, with their tempos, to be joined by straight lines. Two at one place are a step."""
    marks: dict[float, float] = {}  # with 0 for "a tempo"
    ramps: dict[float, tuple[Ramp, Bar]] = {}
    for bar, start in zip(bars, starts, strict=False):
        for place, mark in [*((place, 0.0) for place in bar.a_tempo), *bar.tempos]:
            marks[start + min(max(place, 0), bar.length)] = mark
        ramps |= {start + min(max(ramp.place, 0), bar.length): (ramp, bar) for ramp in bar.ramps}
    places = sorted({0.0, *marks, *ramps})
    curve: list[tuple[float, float]] = []
    tempo = stated = DEFAULT_TEMPO
    for place, until in zip(places, [*places[1:], starts[-1]], strict=True):
        curve.append((place, tempo))
        if place in marks:
            tempo = stated = marks[place] or stated
            curve.append((place, tempo))
        if place not in ramps or until <= place:
            continue
        ramp, bar = ramps[place]
        coming = marks.get(until, 0)
        end, is_kept = min(place + ramp.length, until), True
        if ramp.factor == 1:
            target = ramp.tempo or coming or tempo
            stated = target
        else:
            if math.isinf(ramp.length) and until - place > FARTHEST_END * bar.length:
                end, is_kept = place - ramp.place + UNMARKED_BARS * bar.length, ramp.factor > 1
            leads_there = coming and (coming - tempo) * (ramp.factor - 1) > 0 and until - end < bar.length
            target = coming if leads_there else min(max(tempo * ramp.factor, SLOWEST), FASTEST)
        curve.append((end, target))
        tempo = target if is_kept else tempo
        curve.append((end, tempo))
    return curve


def _holds(bars: list[Bar], starts: list[float]) -> list[tuple[float, float, float]]:
    """Each fermata's start, end and stretch. Of those that end together only the last note is held."""
    holds: dict[float, tuple[float, float, float]] = {}
    for bar, start in zip(bars, starts, strict=False):
        for place, length, stretch in sorted(bar.fermatas):
            if 0 <= place < (end := min(place + length, bar.length)):
                holds[round(start + end, 6)] = (start + place, start + end, stretch)
    return list(holds.values())
