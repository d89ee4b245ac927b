"""Turns a score into a piece: lays out its bars in playing order, applies swing, and converts offsets to seconds."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import accumulate

import numpy as np

from scenes.guitar.neck import FRETS, STANDARD_TUNING
from scenes.guitar.piece import Piece
from scenes.guitar.tabs.articulation import articulate, sort_notes, to_played_note
from scenes.guitar.tabs.limits import MAX_BARS, MAX_NOTES, BadTabError, check_count, check_duration, damage_error
from scenes.guitar.tabs.repeats import playing_order
from scenes.guitar.tabs.score import MAX_FRET, Bar, TabNote, TabScore, TabTrack, TempoRamp, choose_track, meter_length
from viewer.music.beats import MAX_BAR_LENGTH, Beats

MAX_BEATS = 100_000
MAX_TEMPO_CHANGES = 100_000
MIN_TEMPO, DEFAULT_TEMPO, MAX_TEMPO = 1, 120.0, 2000
MAX_RAMP_BARS = 4  # a rit. or accel. runs to the next tempo mark, or to the end, if that is within this many bars
DEFAULT_RAMP_BARS = 2  # how long it lasts otherwise
OFFSET_DECIMALS = 9  # offsets are rounded, so that voices in different tuplets meet exactly


def build_piece(score: TabScore, requested_track: int | None) -> Piece:
    """One track of a score as it is played. Tracks count from 1, and the default is the first guitar."""
    track_number = choose_track(score.tracks, requested_track)
    track = score.tracks[track_number - 1]
    _validate(score.bars, track)
    order = playing_order(score.bars)
    check_count(sum(len(track.notes[index]) for index in order), MAX_NOTES, "notes, with its repeats")
    written_bars = [_extend_overfull_bar(bar, notes) for bar, notes in zip(score.bars, track.notes, strict=True)]
    bars = [written_bars[index] for index in order]
    # An anacrusis that starts between beats gets a rest before it, so that the metronome starts at 0 s.
    rest = round(-bars[0].length % _beat_length(bars[0]), OFFSET_DECIMALS) if _is_anacrusis(bars, 0) else 0.0
    bar_starts = list(accumulate((bar.length for bar in bars), initial=rest))
    notes = list(_lay_out_notes([track.notes[index] for index in order], bars, bar_starts))

    def bar_length_at(offset: float) -> float:
        return meter_length(bars[min(max(bisect_right(bar_starts, offset) - 1, 0), len(bars) - 1)].meter)

    if not (notes := articulate(notes, track.capo, bar_length_at)):
        raise BadTabError("the score has no notes that are played. Check its repeats, or export it again.")

    tempo_map = TempoMap(written_bars, order, bar_starts)
    times = tempo_map.seconds([note.start for note in notes])
    end_times = tempo_map.seconds([note.end for note in notes])
    check_duration(end_times.max())
    tuning = track.tuning or STANDARD_TUNING
    # The capo's fret by string number, where 0 is a note with no string.
    capos = [track.capo, *(track.capo + fret for fret in track.partial_capo or [0] * len(tuning))]
    timed = zip(notes, times.tolist(), (end_times - times).tolist(), strict=True)
    played = (to_played_note(note, time, duration, tuning, capos[note.string]) for note, time, duration in timed)
    beat_offsets, beat_numbers = _metronome_beats(bars, bar_starts, max(note.end for note in notes))
    return Piece(
        title=score.title,
        notes=sort_notes(played),
        beats=Beats(tempo_map.seconds(beat_offsets), np.array(beat_numbers)),
        bar_times=tempo_map.seconds([0, *bar_starts[1:-1]]),
        bar_numbers=np.array([bar.number for bar in bars]),
        tempo=tempo_map.initial_tempo,
        tuning=tuning,
        capo=track.capo,
        partial_capo=track.partial_capo,
        tracks=tuple(other.name for other in score.tracks),
        track=track_number,
        is_rhythm_guessed=score.is_rhythm_guessed,
    )


def _validate(bars: list[Bar], track: TabTrack) -> None:
    """Refuses the values that only a damaged file holds, NaN among them."""
    check_count(len(bars), MAX_BARS, "bars")
    capos = [track.capo + fret for fret in (0, *track.partial_capo)]
    if not (0 <= track.capo <= min(capos) <= max(capos) < FRETS and all(0 <= pitch < 128 for pitch in track.tuning)):
        raise damage_error("no guitar has this tuning or capo")
    for bar, notes in zip(bars, track.notes, strict=True):
        if not (1 <= bar.meter[0] <= MAX_BAR_LENGTH and 1 <= bar.meter[1] <= 64 and 1e-4 < bar.length < 1e4):
            raise damage_error(f"bar {bar.number} has an impossible length")
        tempos = [*bar.tempos, *((ramp.offset, ramp.tempo or MIN_TEMPO) for ramp in bar.ramps)]
        if not all(MIN_TEMPO <= tempo <= MAX_TEMPO and math.isfinite(offset) for offset, tempo in tempos):
            raise damage_error(f"bar {bar.number} has an impossible tempo")
        for note in notes:
            is_valid = 0 <= note.string <= len(track.tuning) and 0 <= note.fret <= MAX_FRET and 0 <= note.pitch < 128
            is_valid &= all(abs(interval) <= FRETS for interval in note.ornament)
            is_valid &= not note.stroke_length or note.stroke_length > 1e-3
            if not (is_valid and abs(note.start) + abs(note.length) < 1e5 and math.isfinite(note.strength)):
                raise damage_error(f"bar {bar.number} has an impossible note")


def _extend_overfull_bar(bar: Bar, notes: list[TabNote]) -> Bar:
    """The bar, lengthened to hold any notes that start after its end, which Guitar Pro allows."""
    late_ends = [note.end for note in notes if note.start > bar.length - 1e-6]
    return replace(bar, length=max([bar.length, *late_ends])) if late_ends else bar


def _lay_out_notes(notes_by_bar: list[list[TabNote]], bars: list[Bar], bar_starts: list[float]) -> Iterator[TabNote]:
    """Swung copies of the notes of the played bars, timed from the start of the piece. Empty notes are dropped."""
    for index, (notes, bar) in enumerate(zip(notes_by_bar, bars, strict=True)):
        missing = meter_length(bar.meter) - bar.length if _is_anacrusis(bars, index) else 0
        for note, span in zip(map(copy, notes), _swung_spans(notes, bar, missing), strict=True):
            start, end = (max(round(bar_starts[index] + offset, OFFSET_DECIMALS), 0.0) for offset in span)
            note.start, note.length = start, end - start
            if note.length > 0:
                yield note


def _swung_spans(notes: list[TabNote], bar: Bar, missing: float) -> list[tuple[float, float]]:
    """Each note's start and end under the bar's swing. `missing` is the length that an anacrusis lacks.

    A pair stays straight in a voice that divides it otherwise, as into triplets or shorter notes.
    """
    if not bar.swing:
        return [(note.start, note.end) for note in notes]
    unit, fraction = bar.swing
    onsets = [(note.voice, round((note.start - note.delay + missing) / unit, 6)) for note in notes]
    straight_pairs = {(voice, units // 2) for voice, units in onsets if units % 1}

    def shift_at(voice: int, offset: float) -> float:
        pair, units = divmod(round((offset + missing) / unit, 6), 2)
        return (2 * fraction - 1) * unit if units == 1 and (voice, pair) not in straight_pairs else 0

    spans = []
    for note in notes:
        shift = shift_at(note.voice, note.start - note.delay)
        end = note.end + (shift if note.is_grace else shift_at(note.voice, note.end))
        spans.append((note.start + shift, max(end, note.start + shift + min(note.length, unit / 8))))
    return spans


def _beat_length(bar: Bar) -> float:
    """The length of the beat that is counted. In a compound meter such as 6/8, that is three of its units."""
    count, unit = bar.meter
    return bar.beat_length or 4 / unit * (3 if unit >= 8 and count > 3 and count % 3 == 0 else 1)


def _is_anacrusis(bars: list[Bar], index: int) -> bool:
    """Whether a bar is only the end of a full one: a short first bar, or the remainder of the short bar before it."""
    missing = meter_length(bars[index].meter) - bars[index].length
    return missing > 1e-6 and (math.isclose(missing, bars[index - 1].length) if index else len(bars) > 1)


def _metronome_beats(bars: list[Bar], bar_starts: list[float], end: float) -> tuple[list[float], list[int]]:
    """The offset of each beat, up to `end` or just past it, and its number in its bar, from 1."""
    check_count(int(max(end, bar_starts[-1]) / min(map(_beat_length, bars))), MAX_BEATS, "beats")
    offsets: list[float] = []
    numbers: list[int] = []
    for index, (bar, start) in enumerate(zip(bars, bar_starts, strict=False)):
        beat, full_length = _beat_length(bar), meter_length(bar.meter)
        downbeat = start + bar.length - full_length if _is_anacrusis(bars, index) else start
        first = math.ceil(((start if index else 0) - downbeat) / beat - 1e-6)
        stop = math.ceil((start + bar.length - downbeat) / beat - 1e-6)
        if index == len(bars) - 1:
            stop = max(stop, math.ceil((end - downbeat) / beat - 1e-6), first + 1) + 1
        offsets += [max(round(downbeat + count * beat, OFFSET_DECIMALS), 0) for count in range(first, stop)]
        numbers += [count % round(full_length / beat) + 1 for count in range(first, stop)]
    return offsets, numbers


class TempoMap:
    """Converts offsets from the start of the piece to seconds, through tempo marks, ramps and fermatas.

    The tempo is piecewise linear in the offset. `bars` are in written order, and `order` lists them as played, each
    starting at its entry of `bar_starts`. A bar that is played again has the tempo that it is written at.
    """

    def __init__(self, bars: list[Bar], order: list[int], bar_starts: list[float]) -> None:
        # Cut the written score into segments at every bar line, tempo knot and edge of a fermata.
        written_starts = np.array(list(accumulate((bar.length for bar in bars), initial=0.0)))
        knots, knot_tempos = np.array(_tempo_knots(bars, written_starts.tolist())).T
        fermatas = _fermata_spans(bars, written_starts.tolist())
        edges = np.unique(np.concatenate([written_starts, knots, np.ravel([span[:2] for span in fermatas])]))
        knot = np.searchsorted(knots, edges, side="right") - 1
        slopes = np.diff(knot_tempos, append=knot_tempos[-1])[knot] / np.diff(knots, append=np.inf)[knot]
        tempos = knot_tempos[knot] + slopes * (edges - knots[knot])
        stretches = np.ones(len(edges))
        for start, end, stretch in sorted(fermatas, key=lambda span: span[2]):
            stretches[slice(*np.searchsorted(edges, [start, end]))] = stretch

        # Put the segments in playing order.
        bar_edges = np.searchsorted(edges, written_starts)
        counts = np.diff(bar_edges)[order]
        check_count(int(counts.sum()) - len(order), MAX_TEMPO_CHANGES, "tempo marks")
        played = np.concatenate([np.arange(bar_edges[index], bar_edges[index + 1]) for index in order])
        offsets = edges[played] + np.repeat(np.array(bar_starts[: len(order)]) - written_starts[order], counts)
        self.initial_tempo = float(tempos[played[0]])
        tempos, slopes = tempos[played] / stretches[played], slopes[played] / stretches[played]

        # Add a segment for any rest before an anacrusis, and one for notes that ring on. Then merge equal segments.
        final_tempo = tempos[-1] + slopes[-1] * (bar_starts[-1] - offsets[-1])
        offsets = np.r_[0, offsets, bar_starts[-1]]
        tempos, slopes = np.r_[tempos[0], tempos, final_tempo], np.r_[0, slopes, 0]
        is_change = (np.diff(tempos, prepend=0) != 0) | (slopes != 0) | (np.diff(slopes, prepend=0) != 0)
        self._offsets, self._tempos, self._slopes = offsets[is_change], tempos[is_change], slopes[is_change]
        self._times = np.cumsum([0, *self._integrate(np.arange(len(self._offsets) - 1), np.diff(self._offsets))])

    def seconds(self, offsets: list[float]) -> np.ndarray:
        """The time of each offset."""
        segments = np.searchsorted(self._offsets, offsets, side="right") - 1
        return self._times[segments] + self._integrate(segments, offsets - self._offsets[segments])

    def _integrate(self, segments: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Seconds that the first `lengths` of these segments take: the integral of 60 / tempo."""
        tempos = self._tempos[segments]
        gains = self._slopes[segments] * lengths / tempos
        return lengths * 60 / tempos * np.divide(np.log1p(gains), gains, np.ones(len(gains)), where=gains != 0)


def _tempo_knots(bars: list[Bar], bar_starts: list[float]) -> list[tuple[float, float]]:
    """The (offset, tempo) corners of the written score's tempo curve. Two at one offset make a step."""
    marks: dict[float, float] = {}  # tempos by offset, with 0 for "a tempo"
    ramps: dict[float, tuple[TempoRamp, Bar]] = {}
    for bar, start in zip(bars, bar_starts, strict=False):
        for offset, mark in [*((offset, 0.0) for offset in bar.a_tempo), *bar.tempos]:
            marks[start + min(max(offset, 0), bar.length)] = mark
        ramps |= {start + min(max(ramp.offset, 0), bar.length): (ramp, bar) for ramp in bar.ramps}
    offsets = sorted({0.0, *marks, *ramps})
    knots: list[tuple[float, float]] = []
    tempo = marked_tempo = DEFAULT_TEMPO  # "a tempo" returns to the marked one
    for offset, next_offset in zip(offsets, [*offsets[1:], bar_starts[-1]], strict=True):
        knots.append((offset, tempo))
        if offset in marks:
            tempo = marked_tempo = marks[offset] or marked_tempo
            knots.append((offset, tempo))
        if offset not in ramps or next_offset <= offset:
            continue
        ramp, bar = ramps[offset]
        next_tempo = marks.get(next_offset, 0)
        end, keeps_target = min(offset + ramp.length, next_offset), True
        if ramp.factor == 1:
            target = marked_tempo = ramp.tempo or next_tempo or tempo
        else:
            if math.isinf(ramp.length) and next_offset - offset > MAX_RAMP_BARS * bar.length:
                end = offset - ramp.offset + DEFAULT_RAMP_BARS * bar.length
                keeps_target = ramp.factor > 1  # an accel. keeps its new tempo, and a rit. wears off
            meets_mark = next_tempo and (next_tempo - tempo) * (ramp.factor - 1) > 0 and next_offset - end < bar.length
            target = next_tempo if meets_mark else min(max(tempo * ramp.factor, MIN_TEMPO), MAX_TEMPO)
        tempo = target if keeps_target else tempo
        knots += [(end, target), (end, tempo)]
    return knots


def _fermata_spans(bars: list[Bar], bar_starts: list[float]) -> list[tuple[float, float, float]]:
    """Each fermata's start, end and stretch. Of several that end together, only the last to start is held."""
    spans: dict[float, tuple[float, float, float]] = {}
    for bar, start in zip(bars, bar_starts, strict=False):
        for offset, length, stretch in sorted(bar.fermatas):
            if 0 <= offset < (end := min(offset + length, bar.length)):
                spans[round(start + end, 6)] = (start + offset, start + end, stretch)
    return list(spans.values())
