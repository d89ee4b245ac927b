"""Turns a score into a piece: its bars in playing order, then quarter notes into seconds."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from itertools import accumulate

import numpy as np

from scenes.guitar.neck import FRETS, STANDARD_TUNING
from scenes.guitar.piece import Note, Piece
from scenes.guitar.tabs.clock import FASTEST, SLOWEST, Clock
from scenes.guitar.tabs.limits import MAX_BARS, MAX_FRET, MAX_NOTES, TabError, check_count, check_seconds, damaged
from scenes.guitar.tabs.phrasing import phrased, sounded
from scenes.guitar.tabs.repeats import playing_order
from scenes.guitar.tabs.score import Bar, Score, Track, Written, choose_track, quarters
from viewer.music.beats import MAX_BAR_LENGTH, Beats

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
    rest = round(-bars[0].length % _beat(bars[0]), DIGITS) if _is_upbeat(bars, 0) else 0.0
    starts = list(accumulate((bar.length for bar in bars), initial=rest))
    written = [
        note
        for at, (index, start) in enumerate(zip(order, starts, strict=False))
        for note in _placed(track.notes[index], bars[at], start, _is_upbeat(bars, at))
        if note.length > 0
    ]

    def bar_length(place: float) -> float:
        return quarters(bars[min(max(bisect_right(starts, place) - 1, 0), len(bars) - 1)].meter)

    if not (struck := phrased(written, track.capo, bar_length)):
        raise TabError("the score has no notes that are played. Check its repeats, or export it again.")

    clock = Clock(fitted, order, starts)
    times, ends = clock.seconds([note.start for note in struck]), clock.seconds([note.end for note in struck])
    check_seconds(ends.max())
    tuning = track.tuning or STANDARD_TUNING
    capos = [track.capo, *(track.capo + fret for fret in track.partial_capo or [0] * len(tuning))]  # from no string
    spans = zip(struck, times.tolist(), (ends - times).tolist(), strict=True)
    places, positions = _count(bars, starts, max(note.end for note in struck))
    return Piece(
        title=score.title,
        notes=in_order(sounded(note, time, length, tuning, capos[note.string]) for note, time, length in spans),
        beats=Beats(clock.seconds(places), np.array(positions)),
        bar_times=clock.seconds([0, *starts[1:-1]]),
        bar_numbers=np.array([bar.number for bar in bars]),
        tempo=clock.opening_tempo,
        tuning=tuning,
        capo=track.capo,
        partial_capo=track.partial_capo,
        tracks=tuple(other.name for other in score.tracks),
        track=number,
        is_rhythm_guessed=score.is_rhythm_guessed,
    )


def in_order(notes: Iterable[Note]) -> tuple[Note, ...]:
    return tuple(sorted(notes, key=lambda note: (note.time, note.pitch, -note.string)))


def _check(bars: list[Bar], track: Track) -> None:
    check_count(len(bars), MAX_BARS, "bars")
    capos = [track.capo + fret for fret in (0, *track.partial_capo)]
    if not (0 <= track.capo <= min(capos) <= max(capos) < FRETS and all(0 <= pitch < 128 for pitch in track.tuning)):
        raise damaged("no guitar has this tuning or capo")
    for bar, notes in zip(bars, track.notes, strict=True):
        if not (1 <= bar.meter[0] <= MAX_BAR_LENGTH and 1 <= bar.meter[1] <= 64 and 1e-4 < bar.length < 1e4):
            raise damaged(f"bar {bar.number} has an impossible length")
        tempos = [*bar.tempos, *((ramp.place, ramp.tempo or SLOWEST) for ramp in bar.ramps)]
        if not all(SLOWEST <= tempo <= FASTEST and math.isfinite(place) for place, tempo in tempos):
            raise damaged(f"bar {bar.number} has an impossible tempo")
        for note in notes:
            is_placed = 0 <= note.string <= len(track.tuning) and 0 <= note.fret <= MAX_FRET and 0 <= note.pitch < 128
            is_placed &= all(abs(lift) <= FRETS for lift in note.ornament) and (not note.stroke or note.stroke > 1e-3)
            if not (is_placed and abs(note.start) + abs(note.length) < 1e5 and math.isfinite(note.strength)):
                raise damaged(f"bar {bar.number} has an impossible note")


def _fitted(bar: Bar, notes: list[Written]) -> Bar:
    """Guitar Pro lets a bar hold too many notes. It is made longer, so that they do not fall among the next bar's."""
    late = [note.end for note in notes if note.start > bar.length - 1e-6]
    return replace(bar, length=max([bar.length, *late])) if late else bar


def _placed(notes: list[Written], bar: Bar, bar_start: float, is_upbeat: bool) -> Iterator[Written]:
    """Copies that are timed from the start of the piece."""
    for note, span in zip(notes, _swung(notes, bar, quarters(bar.meter) - bar.length if is_upbeat else 0), strict=True):
        start, end = (max(round(bar_start + place, DIGITS), 0.0) for place in span)
        note = copy(note)
        note.start, note.length = start, end - start
        yield note


def _swung(notes: list[Written], bar: Bar, lead: float) -> list[tuple[float, float]]:
    """Their starts and ends. A pair that its voice divides otherwise, as in triplets, stays straight.

    `lead` is the part of the bar that a pick-up lacks.
    """
    if not bar.swing:
        return [(note.start, note.end) for note in notes]
    unit, share = bar.swing
    onsets = [(note.voice, round((note.start - note.delay + lead) / unit, 6)) for note in notes]
    straight = {(voice, units // 2) for voice, units in onsets if units % 1}

    def shift(voice: int, place: float) -> float:
        pair, units = divmod(round((place + lead) / unit, 6), 2)
        return (2 * share - 1) * unit if units == 1 and (voice, pair) not in straight else 0

    spans = []
    for note in notes:
        late = shift(note.voice, note.start - note.delay)
        end = note.end + (late if note.is_grace else shift(note.voice, note.end))
        spans.append((note.start + late, max(end, note.start + late + min(note.length, unit / 8))))
    return spans


def _beat(bar: Bar) -> float:
    """In quarter notes. 6/8 is counted in two."""
    count, unit = bar.meter
    return bar.beat or 4 / unit * (3 if unit >= 8 and count > 3 and count % 3 == 0 else 1)


def _is_upbeat(bars: list[Bar], index: int) -> bool:
    """Whether it is the last part of a bar: a pick-up, or the rest of the short bar before it."""
    missing = quarters(bars[index].meter) - bars[index].length
    return missing > 1e-6 and (math.isclose(missing, bars[index - 1].length) if index else len(bars) > 1)


def _count(bars: list[Bar], starts: list[float], end: float) -> tuple[list[float], list[int]]:
    """Where each beat falls, up to `end` or past it, and its position in the bar."""
    check_count(int(max(end, starts[-1]) / min(_beat(bar) for bar in bars)), MAX_BEATS, "beats")
    places: list[float] = []
    positions: list[int] = []
    for index, (bar, start) in enumerate(zip(bars, starts, strict=False)):
        beat, whole = _beat(bar), quarters(bar.meter)
        downbeat = start + bar.length - whole if _is_upbeat(bars, index) else start
        first = math.ceil(((start if index else 0) - downbeat) / beat - 1e-6)
        last = math.ceil((start + bar.length - downbeat) / beat - 1e-6)
        if index == len(bars) - 1:
            last = max(last, math.ceil((end - downbeat) / beat - 1e-6), first + 1) + 1
        places += [max(round(downbeat + count * beat, DIGITS), 0) for count in range(first, last)]
        positions += [count % round(whole / beat) + 1 for count in range(first, last)]
    return places, positions
