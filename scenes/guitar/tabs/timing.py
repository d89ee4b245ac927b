"""Turns a score into a piece: its bars in playing order, then quarter notes into seconds."""

import math
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import accumulate

import numpy as np

from scenes.guitar.neck import FRETS, STANDARD_TUNING
from scenes.guitar.piece import Note, Piece
from scenes.guitar.tabs.limits import MAX_BARS, MAX_FRET, MAX_NOTES, TabError, check_count, check_seconds, damaged
from scenes.guitar.tabs.phrasing import phrased, sounded
from scenes.guitar.tabs.repeats import playing_order
from scenes.guitar.tabs.score import Bar, Meter, Score, Track, Written, choose_track, quarters
from viewer.music.beats import MAX_BAR_LENGTH, Beats

DEFAULT_TEMPO = 120.0
MAX_BEATS = 100_000
DIGITS = 9  # of a quarter note, so that voices that count in different tuplets meet exactly


def perform(score: Score, wanted_track: int | None) -> Piece:
    number = choose_track(score.tracks, wanted_track)
    track = score.tracks[number - 1]
    _check(score.bars, track)
    order = playing_order(score.bars)
    check_count(sum(len(track.notes[index]) for index in order), MAX_NOTES, "notes, with its repeats")
    fitted = [_fitted(bar, notes) for bar, notes in zip(score.bars, track.notes, strict=True)]
    bars = [fitted[index] for index in order]
    # A pick-up that starts between beats gets a rest before it, so that the metronome starts at 0 s.
    rest = round(-bars[0].length % _beat(bars[0].meter), DIGITS) if _is_upbeat(bars, 0) else 0.0
    starts = list(accumulate((bar.length for bar in bars), initial=rest))
    written = [
        _placed(note, bar, start)
        for index, bar, start in zip(order, bars, starts, strict=False)
        for note in track.notes[index]
    ]
    if not (struck := phrased([note for note in written if note.length > 0], track.capo)):
        raise TabError("the score has no notes that are played. Check its repeats, or export it again.")

    clock = _Clock(score.bars, order, starts)
    times, ends = clock.seconds([note.start for note in struck]), clock.seconds([note.end for note in struck])
    check_seconds(ends.max())
    tuning = track.tuning or STANDARD_TUNING
    spans = zip(struck, times.tolist(), (ends - times).tolist(), strict=True)
    places, positions = _count(bars, starts, max(note.end for note in struck))
    return Piece(
        title=score.title,
        notes=in_order(sounded(note, time, duration, tuning, track.capo) for note, time, duration in spans),
        beats=Beats(clock.seconds(places), np.array(positions)),
        bar_times=clock.seconds([0, *starts[1:-1]]),
        bar_numbers=np.array([bar.number for bar in bars]),
        tempo=float(clock.tempos[0]),
        tuning=tuning,
        capo=track.capo,
        tracks=tuple(other.name for other in score.tracks),
        track=number,
        is_rhythm_guessed=score.is_rhythm_guessed,
    )


def in_order(notes: Iterable[Note]) -> tuple[Note, ...]:
    return tuple(sorted(notes, key=lambda note: (note.time, note.pitch, -note.string)))


def _check(bars: list[Bar], track: Track) -> None:
    check_count(len(bars), MAX_BARS, "bars")
    if not (0 <= track.capo < FRETS and all(0 <= pitch < 128 for pitch in track.tuning)):
        raise damaged("no guitar has this tuning or capo")
    for bar, notes in zip(bars, track.notes, strict=True):
        if not (1 <= bar.meter[0] <= MAX_BAR_LENGTH and 1 <= bar.meter[1] <= 64 and 1e-4 < bar.length < 1e4):
            raise damaged(f"bar {bar.number} has an impossible length")
        if not all(1 <= tempo <= 2000 and math.isfinite(place) for place, tempo in bar.tempos):
            raise damaged(f"bar {bar.number} has an impossible tempo")
        for note in notes:
            is_placed = 0 <= note.string <= len(track.tuning) and 0 <= note.fret <= MAX_FRET and 0 <= note.pitch < 128
            if not (is_placed and abs(note.start) + abs(note.length) < 1e5 and math.isfinite(note.strength)):
                raise damaged(f"bar {bar.number} has an impossible note")


def _fitted(bar: Bar, notes: list[Written]) -> Bar:
    """Guitar Pro lets a bar hold too many notes. It is made longer, so that they do not fall among the next bar's."""
    late = [note.end for note in notes if note.start > bar.length - 1e-6]
    return replace(bar, length=max([bar.length, *late])) if late else bar


def _placed(note: Written, bar: Bar, bar_start: float) -> Written:
    start, end = (max(round(bar_start + _swung(place, bar.swing), DIGITS), 0.0) for place in (note.start, note.end))
    note = copy(note)
    note.start, note.length = start, end - start
    return note


def _swung(place: float, swing: float) -> float:
    """The second of a pair comes two thirds of the way through it."""
    return place + swing / 3 if swing and math.isclose(place % (2 * swing), swing) else place


class _Clock:
    """A bar that is played again has the tempo that it was written at."""

    def __init__(self, bars: list[Bar], order: list[int], starts: list[float]) -> None:
        tempo, marks = DEFAULT_TEMPO, []
        for bar in bars:
            own = {0.0: tempo} | {min(max(place, 0), bar.length): mark for place, mark in bar.tempos}
            marks.append(sorted(own.items()))
            tempo = marks[-1][-1][1]
        check_count(sum(len(marks[index]) for index in order), MAX_BEATS, "tempo marks")
        played = [(start + at, mark) for index, start in zip(order, starts, strict=False) for at, mark in marks[index]]
        places, tempos = np.array(played).T
        places[0] = 0
        is_change = np.diff(tempos, prepend=0) != 0
        self._places, self.tempos = places[is_change], tempos[is_change]
        self._times = np.cumsum([0, *(np.diff(self._places) * 60 / self.tempos[:-1])])

    def seconds(self, places: list[float]) -> np.ndarray:
        latest = np.searchsorted(self._places, places, side="right") - 1
        return self._times[latest] + (places - self._places[latest]) * 60 / self.tempos[latest]


def _beat(meter: Meter) -> float:
    """In quarter notes. 6/8 is counted in two."""
    count, unit = meter
    return 4 / unit * (3 if unit >= 8 and count > 3 and count % 3 == 0 else 1)


def _is_upbeat(bars: list[Bar], index: int) -> bool:
    """Whether it is the last part of a bar: a pick-up, or the rest of the short bar before it."""
    missing = quarters(bars[index].meter) - bars[index].length
    return missing > 1e-6 and (math.isclose(missing, bars[index - 1].length) if index else len(bars) > 1)


def _count(bars: list[Bar], starts: list[float], end: float) -> tuple[list[float], list[int]]:
    """Where each beat falls, up to `end` or past it, and its position in the bar."""
    check_count(int(max(end, starts[-1]) / min(_beat(bar.meter) for bar in bars)), MAX_BEATS, "beats")
    places: list[float] = []
    positions: list[int] = []
    for index, (bar, start) in enumerate(zip(bars, starts, strict=False)):
        beat, whole = _beat(bar.meter), quarters(bar.meter)
        downbeat = start + bar.length - whole if _is_upbeat(bars, index) else start
        first = math.ceil(((start if index else 0) - downbeat) / beat - 1e-6)
        last = math.ceil((start + bar.length - downbeat) / beat - 1e-6)
        if index == len(bars) - 1:
            last = max(last, math.ceil((end - downbeat) / beat - 1e-6), first + 1) + 1
        places += [max(round(downbeat + count * beat, DIGITS), 0) for count in range(first, last)]
        positions += [count % round(whole / beat) + 1 for count in range(first, last)]
    return places, positions
