"""Guesses rhythm from spacing: bars are equal, and within one a note is as late as it is far to the right."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from scenes.guitar.tabs.score import Meter, quarters
from scenes.guitar.tabs.typed.measures import Measure, Onset

WIDEST_LONE_BAR = 32  # columns; a wider staff with no bar lines holds several bars
_ANY_GRID = (1, 2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 32, 48)


@dataclass(frozen=True)
class _Layout:
    """One way to read a measure's columns."""

    offsets: list[int]  # of its onsets from the downbeat
    span: int  # of the whole bar

    @property
    def slots(self) -> int:
        """The fewest equal ones that every onset starts one of."""
        return self.span // math.gcd(self.span, *self.offsets)

    @property
    def is_even(self) -> bool:
        """Any spacing fits slots of one column, so only wider ones show a grid."""
        return self.slots < self.span

    @property
    def is_possible(self) -> bool:
        return self.offsets[0] >= 0 and self.offsets[-1] < self.span

    @property
    def shares(self) -> list[float]:
        return [offset / self.span for offset in self.offsets]


@dataclass(frozen=True)
class Habits:
    """Of one typist."""

    is_strict: bool  # types one dash after the bar line, and then equal slots
    lead: int  # the usual dashes between a bar line and its downbeat
    longest_lead: int  # more than these are a rest


def habits_of(measures: list[Measure]) -> Habits:
    filled = [measure for measure in measures if measure.onsets]
    firsts = Counter(measure.onsets[0].column - measure.bar.opens_repeat for measure in filled)
    lead = longest = next((lead for lead in range(4) if firsts[lead] * 5 >= len(filled) > 0), 1)
    while longest < 4 and firsts[longest + 1] * 20 >= len(filled):
        longest += 1
    strict = sum(any(layout.is_even for layout in _strict_layouts(measure)) for measure in filled)
    return Habits(strict >= 0.8 * len(filled), lead, max(longest, lead + 1))


def shares_of_bar(measure: Measure, habits: Habits, meter: Meter | None) -> list[float]:
    """How far through the bar each onset is: on a grid that fits exactly, or else nearly, or else on none."""
    if not measure.onsets:
        return []
    grids = [count for count in range(1, 49) if meter[0] * 24 % count == 0] if meter else _ANY_GRID
    strict = [layout for layout in _strict_layouts(measure) if habits.is_strict or not layout.offsets[0]]
    loose = [layout for layout in _loose_layouts(measure, habits) if layout.is_possible]
    for exact in (
        [layout for layout in strict if layout.is_even and layout.slots in grids],
        [layout for layout in loose if layout.is_even and layout.slots in grids],
        [layout for layout in strict if layout.is_even or (layout.slots in grids and not layout.offsets[0])],
    ):
        if exact:
            return min(exact, key=lambda layout: layout.slots).shares
    return _snapped(loose, [grid for grid in grids if grid >= len(measure.onsets)]) or loose[0].shares


def _strict_layouts(measure: Measure) -> Iterator[_Layout]:
    """One dash and then equal slots. A repeat's dots may have columns of their own, or stand in for dashes."""
    for opening in range(measure.bar.opens_repeat + 1)[::-1]:
        for closing in range(bool(measure.bar.plays) + 1)[::-1]:
            offsets = [onset.column - 1 - opening for onset in measure.onsets]
            if (layout := _Layout(offsets, measure.width - 1 - opening - closing)).is_possible:
                yield layout


def _loose_layouts(measure: Measure, habits: Habits) -> Iterator[_Layout]:
    """Some typists count the leading dashes as the end of the bar, and some give a second digit its own column."""
    columns = [onset.column for onset in measure.onsets]
    narrowed, extra = [], 0
    for onset in measure.onsets:
        narrowed.append(onset.column - extra)
        extra += onset.end - onset.column - 1
    dots = measure.bar.opens_repeat
    origin = columns[0] if columns[0] <= habits.longest_lead + dots else habits.lead + dots
    for own, width in [(columns, measure.width), *([(narrowed, measure.width - extra)] if extra else [])]:
        offsets = [column - origin for column in own]
        for span in (width - origin, width - origin + 1, width, width - origin - 1):
            yield _Layout(offsets, span)


def _snapped(layouts: list[_Layout], grids: list[int]) -> list[float]:
    """On the coarsest grid that moves no onset by much over a column."""
    for grid in grids:
        for layout in layouts:
            slot = layout.span / grid
            nearest = [round(offset / slot) for offset in layout.offsets]
            error = max(abs(offset - at * slot) for offset, at in zip(layout.offsets, nearest, strict=True))
            if slot >= 1.5 and error <= min(1.2, slot / 3) and len({*nearest, grid}) > len(nearest):
                return [at / grid for at in nearest]
    return []


def likely_meter(bars: list[list[float]]) -> Meter:
    """From the shares of each bar: 3/4 if most bars with several notes divide in three."""
    busy = [shares for shares in bars if len(shares) > 2]
    in_three = sum(all(abs(share * 18 - round(share * 18)) < 1e-6 for share in shares) for shares in busy)
    return (3, 4) if in_three * 2 > len(busy) else (4, 4)


def shorten_pickups(measures: list[Measure], lead: int) -> None:
    """Where bars are typed about as wide as each other, a narrow first one is a pick-up, as are those at repeats."""
    usual = median(measure.width for measure in measures)
    is_regular = sum(abs(measure.width / usual - 1) <= 0.3 for measure in measures) >= 0.7 * len(measures)
    if len(measures) < 4 or not is_regular or measures[0].width >= 0.6 * usual or usual <= lead:
        return
    for index, measure in enumerate(measures):
        bar = measure.bar
        is_at_repeat = bar.plays or bar.opens_repeat or measures[index - 1].bar.plays
        if not index or (is_at_repeat and measure.width < 0.8 * usual):
            bar.length = max(round(2 * quarters(bar.meter) * (measure.width - lead) / (usual - lead)), 1) / 2


def is_unbarred(measures: list[Measure]) -> bool:
    """Whether the measures of a staff are one stretch that is too long for a bar, and not typed as one."""
    if len(measures) != 1 or measures[0].width <= WIDEST_LONE_BAR or len(measures[0].onsets) < 2:
        return False
    return not any(it.slots in (2, 3, 4, 6, 8, 12, 16) for it in _strict_layouts(measures[0]))


def barred(stretch: Measure) -> list[Measure]:
    """Cut into bars of eight slots, each as wide as the usual gap. The dashes that only fill the line are dropped."""
    columns = [onset.column for onset in stretch.onsets]
    width = 8 * max(round(median(after - before for before, after in pairwise(columns))), 1)
    origin = columns[0] - 1
    count = (columns[-1] - columns[0]) // width + 1
    measures = [Measure(["-" * (width + 1)], stretch.column + origin + at * width) for at in range(count)]
    for onset in stretch.onsets:
        at = (onset.column - columns[0]) // width
        shift = origin + at * width
        measures[at].onsets.append(Onset(onset.column - shift, onset.end - shift, onset.notes))
    for note, end in stretch.holds:
        at = min(max(end - 1 - columns[0], 0) // width, count - 1)
        measures[at].holds.append((note, end - origin - at * width))
    measures[0].bar.opens_repeat, measures[-1].bar.plays = stretch.bar.opens_repeat, stretch.bar.plays
    return measures


def share_at(column: int, measure: Measure, shares: list[float]) -> float:
    """Where a hold ends. One that stops a dash short of an onset or the bar line reaches it."""
    columns = [*(onset.column for onset in measure.onsets), measure.width]
    column += column + 1 in columns
    return float(np.interp(column, [min(1, columns[0] - 1), *columns], [0, *shares, 1]))


def comfortable_tempo(onsets: list[float]) -> float:
    """At which most notes come no quicker than 0.28 s apart, and the quick ones 0.15 s. Onsets are in quarter notes."""
    gaps = np.diff(onsets) if len(onsets) > 1 else [1.0]
    quick, usual = np.percentile(gaps, [10, 50])
    return float(np.clip(4 * (min(usual / 0.28, quick / 0.15) * 60 // 4), 20, 100))
