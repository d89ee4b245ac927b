"""Guesses the rhythm of an ASCII tab from its spacing: bars last equally long, and time runs evenly across each."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from scenes.guitar.tabs.ascii_tab.staves import AsciiChord, AsciiMeasure
from scenes.guitar.tabs.score import Meter, meter_length

MAX_LONE_BAR_WIDTH = 32  # columns; a wider staff with no bar lines holds several bars
_DEFAULT_GRIDS = (1, 2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 32, 48)  # slots in a bar whose meter is unknown


class _Spacing(NamedTuple):
    """One way to map a measure's columns to time."""

    columns: list[int]  # of its chords, counted from the downbeat
    width: int  # of the whole bar

    @property
    def slots(self) -> int:
        """The fewest equal slots into which the bar divides with every chord at the start of one."""
        return self.width // math.gcd(self.width, *self.columns)

    @property
    def shows_grid(self) -> bool:
        """Whether the slots are wider than one column, which any spacing would fit."""
        return self.slots < self.width

    @property
    def is_valid(self) -> bool:
        return self.columns[0] >= 0 and self.columns[-1] < self.width

    @property
    def fractions(self) -> list[float]:
        return [column / self.width for column in self.columns]


class _SpacingStyle(NamedTuple):
    """How one tab's author spaces notes."""

    is_strict: bool  # one dash after the bar line, and then equal slots
    padding: int  # the usual number of dashes between a bar line and its downbeat
    max_padding: int  # more dashes than this are a rest


def assign_rhythm(measures: list[AsciiMeasure], meters: list[Meter | None], lets_ring: bool) -> None:
    """Times a part's notes, and gives its bars their meters, lengths and numbers, and the first a tempo if it has none.

    `meters` has the time signature that is stated for each measure, if any.
    """
    style = _infer_style(measures)
    unmetered = [measure for measure, meter in zip(measures, meters, strict=True) if not meter]
    guessed_meter = _guess_meter([_onset_fractions(measure, style, None) for measure in unmetered])
    for measure, meter in zip(measures, meters, strict=True):
        measure.bar.meter = meter or guessed_meter
        measure.bar.length = meter_length(measure.bar.meter)
    _shorten_anacruses(measures, style.padding)
    first_bar = measures[0].bar
    for number, measure in enumerate(measures, 0 if first_bar.length < meter_length(first_bar.meter) else 1):
        measure.bar.number = number
    onsets = _time_notes(measures, style, lets_ring)
    first_bar.tempos = first_bar.tempos or [(0, _playable_tempo(onsets))]


def _infer_style(measures: list[AsciiMeasure]) -> _SpacingStyle:
    """The style of a part. Its padding is the least that a fifth of its bars have."""
    filled = [measure for measure in measures if measure.chords]
    paddings = Counter(measure.chords[0].column - measure.bar.opens_repeat for measure in filled)
    padding = max_padding = next((padding for padding in range(4) if paddings[padding] * 5 >= len(filled) > 0), 1)
    while max_padding < 4 and paddings[max_padding + 1] * 20 >= len(filled):
        max_padding += 1
    strict_count = sum(any(spacing.shows_grid for spacing in _strict_spacings(measure)) for measure in filled)
    return _SpacingStyle(strict_count >= 0.8 * len(filled), padding, max(max_padding, padding + 1))


def _onset_fractions(measure: AsciiMeasure, style: _SpacingStyle, meter: Meter | None) -> list[float]:
    """How far through its bar each chord starts: on a grid that fits exactly, or else nearly, or else on none."""
    if not measure.chords:
        return []
    grids = [slots for slots in range(1, 49) if meter[0] * 24 % slots == 0] if meter else _DEFAULT_GRIDS
    strict = [spacing for spacing in _strict_spacings(measure) if style.is_strict or not spacing.columns[0]]
    loose = [spacing for spacing in _loose_spacings(measure, style) if spacing.is_valid]
    for exact in (
        [spacing for spacing in strict if spacing.shows_grid and spacing.slots in grids],
        [spacing for spacing in loose if spacing.shows_grid and spacing.slots in grids],
        [spacing for spacing in strict if spacing.shows_grid or (spacing.slots in grids and not spacing.columns[0])],
    ):
        if exact:
            return min(exact, key=lambda spacing: spacing.slots).fractions
    return _quantise(loose, [grid for grid in grids if grid >= len(measure.chords)]) or loose[0].fractions


def _strict_spacings(measure: AsciiMeasure) -> Iterator[_Spacing]:
    """Readings as one dash and then the bar. A repeat's dots may have columns of their own, or replace dashes."""
    for opening in (1, 0) if measure.bar.opens_repeat else (0,):
        for closing in (1, 0) if measure.bar.play_count else (0,):
            columns = [chord.column - 1 - opening for chord in measure.chords]
            if (spacing := _Spacing(columns, measure.width - 1 - opening - closing)).is_valid:
                yield spacing


def _loose_spacings(measure: AsciiMeasure, style: _SpacingStyle) -> Iterator[_Spacing]:
    """Other readings. Some authors count the padding as the bar's end, and some give a second digit its own column."""
    typed = [chord.column for chord in measure.chords]
    narrowed, extra = [], 0
    for chord in measure.chords:
        narrowed.append(chord.column - extra)
        extra += chord.end - chord.column - 1
    dots = measure.bar.opens_repeat
    downbeat = typed[0] if typed[0] <= style.max_padding + dots else style.padding + dots
    for columns, width in [(typed, measure.width), *([(narrowed, measure.width - extra)] if extra else [])]:
        from_downbeat = [column - downbeat for column in columns]
        for bar_width in (width - downbeat, width - downbeat + 1, width, width - downbeat - 1):
            yield _Spacing(from_downbeat, bar_width)


def _quantise(spacings: list[_Spacing], grids: list[int]) -> list[float]:
    """Onset fractions on the coarsest grid that moves no chord by much over a column. Empty if no grid does."""
    for grid in grids:
        for spacing in spacings:
            slot_width = spacing.width / grid
            slots = [round(column / slot_width) for column in spacing.columns]
            error = max(abs(column - slot * slot_width) for column, slot in zip(spacing.columns, slots, strict=True))
            are_distinct = len({*slots, grid}) > len(slots)  # from each other and from the next downbeat
            if slot_width >= 1.5 and error <= min(1.2, slot_width / 3) and are_distinct:
                return [slot / grid for slot in slots]
    return []


def _guess_meter(fractions_by_bar: list[list[float]]) -> Meter:
    """3/4 if most bars with several onsets divide in three, or else 4/4."""
    busy = [fractions for fractions in fractions_by_bar if len(fractions) > 2]
    in_three = sum(all(abs(fraction * 18 - round(fraction * 18)) < 1e-6 for fraction in bar) for bar in busy)
    return (3, 4) if in_three * 2 > len(busy) else (4, 4)


def _shorten_anacruses(measures: list[AsciiMeasure], padding: int) -> None:
    """If bars are about equally wide but the first is narrow, shortens it and the narrow ones beside repeat signs."""
    usual = median(measure.width for measure in measures)
    is_regular = sum(abs(measure.width / usual - 1) <= 0.3 for measure in measures) >= 0.7 * len(measures)
    if len(measures) < 4 or not is_regular or measures[0].width >= 0.6 * usual or usual <= padding:
        return
    for index, measure in enumerate(measures):
        bar = measure.bar
        is_at_repeat = bar.play_count or bar.opens_repeat or measures[index - 1].bar.play_count
        if not index or (is_at_repeat and measure.width < 0.8 * usual):
            bar.length = max(round(2 * meter_length(bar.meter) * (measure.width - padding) / (usual - padding)), 1) / 2


def _time_notes(measures: list[AsciiMeasure], style: _SpacingStyle, lets_ring: bool) -> list[float]:
    """Sets each note's start and length. Returns the offset of every chord from the start of the part."""
    onsets: list[float] = []
    note_onsets: dict[int, float] = {}  # by the note's id
    bar_starts = accumulate((measure.bar.length for measure in measures), initial=0.0)
    for measure, bar_start in zip(measures, bar_starts, strict=False):
        length, fractions = measure.bar.length, _onset_fractions(measure, style, measure.bar.meter)
        for chord, fraction in zip(measure.chords, fractions, strict=True):
            onsets.append(bar_start + fraction * length)
            for note in chord.notes:
                note.start, note.length = fraction * length, (1 - fraction) * length
                note.lasts_to_next = not lets_ring or note.touch in ("dead", "muted") or bool(note.stroke_length)
                note_onsets[id(note)] = onsets[-1]
        for note, column in measure.holds:
            held = bar_start + _hold_end_fraction(column, measure, fractions) * length - note_onsets[id(note)]
            if held > 0:
                note.length, note.lasts_to_next = held, False
    return onsets


def _hold_end_fraction(column: int, measure: AsciiMeasure, fractions: list[float]) -> float:
    """How far through its bar a hold ends. One that stops a dash short of a chord or the bar line reaches it."""
    columns = [*(chord.column for chord in measure.chords), measure.width]
    column += column + 1 in columns
    return float(np.interp(column, [min(1, columns[0] - 1), *columns], [0, *fractions, 1]))


def _playable_tempo(onsets: list[float]) -> float:
    """A tempo from 20 to 100 at which the median gap between onsets is at least 0.28 s, and the short gaps 0.15 s."""
    gaps = np.diff(onsets) if len(onsets) > 1 else [1.0]
    short, usual = np.percentile(gaps, [10, 50])
    return float(np.clip(4 * (min(usual / 0.28, short / 0.15) * 60 // 4), 20, 100))


def add_bar_lines(measures: list[AsciiMeasure]) -> list[AsciiMeasure]:
    """A staff's measures, with a lone one that is too long for a bar, and not spaced as one, cut into several.

    Each new bar has eight slots as wide as the usual gap. The dashes that only fill out the line are dropped.
    """
    whole = measures[0]
    if len(measures) > 1 or whole.width <= MAX_LONE_BAR_WIDTH or len(whole.chords) < 2:
        return measures
    if any(spacing.slots in (2, 3, 4, 6, 8, 12, 16) for spacing in _strict_spacings(whole)):
        return measures
    columns = [chord.column for chord in whole.chords]
    width = 8 * max(round(median(right - left for left, right in pairwise(columns))), 1)
    starts = range(columns[0] - 1, columns[-1], width)  # each bar has one dash before its first slot
    parts = [AsciiMeasure(["-" * (width + 1)], whole.column + start) for start in starts]
    for chord in whole.chords:
        index = (chord.column - columns[0]) // width
        parts[index].chords.append(AsciiChord(chord.column - starts[index], chord.end - starts[index], chord.notes))
    for note, end in whole.holds:
        index = min(max(end - 1 - columns[0], 0) // width, len(parts) - 1)
        parts[index].holds.append((note, end - starts[index]))
    parts[0].bar.opens_repeat, parts[-1].bar.play_count = whole.bar.opens_repeat, whole.bar.play_count
    return parts
