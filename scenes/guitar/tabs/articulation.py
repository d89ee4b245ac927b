"""Turns written notes into played ones: joins ties, expands ornaments, and applies slurs, slides and let ring."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice, pairwise

import numpy as np

from scenes.guitar.neck import FRETS
from scenes.guitar.piece import Note
from scenes.guitar.tabs.limits import MAX_NOTES, check_count
from scenes.guitar.tabs.notation import BendCurve
from scenes.guitar.tabs.score import TabNote

MAX_LINK_GAP = 4  # the silence that a slur or slide may cross, in quarter notes
MAX_TIE_GAP = 0.5  # the same for a tie, as after a grace note
MAX_BEND = 6  # semitones


def articulate(notes: list[TabNote], capo: int, bar_length_at: Callable[[float], float]) -> list[TabNote]:
    """The notes that sound, with their final lengths. Changes `notes`, which are timed from the start of the piece."""
    onsets = sorted({note.start for note in notes})
    rest_starts = _rest_starts(notes)
    for note in notes:
        if note.lasts_to_next and (following := bisect_right(onsets, note.start)) < len(onsets):
            note.length = onsets[following] - note.start
        if note.is_staccato and not note.ring:
            note.length /= 2
    notes = [note for string in _group_by_string(notes) for note in merge_unisons(_join_ties(string))]
    check_count(sum(map(_stroke_count, notes)), MAX_NOTES, "notes, with its trills and tremolos")
    notes = [stroke for note in notes for stroke in _expand_ornament(note)]
    played = []
    for string in map(merge_unisons, _group_by_string(notes)):
        for note in string:
            if note.ring and note.touch not in ("dead", "muted"):
                rests = rest_starts[note.voice]
                next_rest = rests[min(bisect_right(rests, note.start), len(rests) - 1)]
                max_length = next_rest - note.start if note.ring == "let ring" else math.inf
                note.length = max(note.length, min(bar_length_at(note.start), max_length))
        for note, next_note in pairwise(string):
            if note.string and note.link and next_note.start - note.end <= MAX_LINK_GAP:
                _apply_link(note, next_note)
            if note.string or note.ring:
                note.length = min(note.length, next_note.start - note.start)
        for note in string:  # keep slides on the neck
            max_fret = max(FRETS - capo, note.fret + note.slide if note.link else note.fret)
            note.slide = min(max(note.fret + note.slide, 1), max_fret) - note.fret if note.fret else 0
        played += string
    return played


def _rest_starts(notes: list[TabNote]) -> dict[int, list[float]]:
    """For each voice, the rising offsets at which it falls silent."""
    by_voice: dict[int, list[float]] = {}
    for note in sorted(notes, key=lambda note: note.start):
        rests = by_voice.setdefault(note.voice, [])
        if rests and note.start <= rests[-1] + 1e-6:
            rests[-1] = max(rests[-1], note.end)
        else:
            rests.append(note.end)
    return by_voice


def _group_by_string(notes: list[TabNote]) -> list[list[TabNote]]:
    """The notes of each string in order of time. Notes with no string are grouped by pitch."""
    groups: dict[tuple[int, int], list[TabNote]] = {}
    for note in sorted(notes, key=lambda note: note.start):
        groups.setdefault((note.string, 0 if note.string else note.pitch), []).append(note)
    return list(groups.values())


def _join_ties(notes: list[TabNote]) -> list[TabNote]:
    """One string's notes, with each tied note merged into the one before, unless it starts a trill or tremolo."""
    joined = notes[:1]
    for note in notes[1:]:
        held = joined[-1]
        is_tied = note.is_tied and held.fret == note.fret and note.start - held.end <= MAX_TIE_GAP
        if not is_tied or (note.stroke_length and not held.stroke_length):
            joined.append(note)
            continue
        length = max(held.length, note.end - held.start)
        if held.bend or note.bend:
            split = (note.start - held.start) / length
            before = tuple((fraction * split, semitones) for fraction, semitones in held.bend or ((0, 0), (1, 0)))
            held.bend = before + tuple((split + fraction * (1 - split), semitones) for fraction, semitones in note.bend)
        held.length, held.link, held.slide = length, note.link, note.slide
        held.vibrato |= note.vibrato and not held.stroke_length
        held.ring = held.ring or note.ring
    return joined


def merge_unisons(notes: list[TabNote]) -> list[TabNote]:
    """One string's notes, keeping the first of any that start together, as where two voices share a note."""
    merged: list[TabNote] = []
    for note in notes:
        if merged and (first := merged[-1]).start == note.start:
            first.length = max(first.length, note.length)
            first.finger = first.finger or (note.finger if note.fret == first.fret else 0)
        else:
            merged.append(note)
    return merged


def _stroke_count(note: TabNote) -> int:
    """How many notes a written note is played as."""
    return max(math.ceil(note.length / note.stroke_length - 0.25), 1) if note.stroke_length else len(note.ornament) + 1


def _expand_ornament(note: TabNote) -> Iterator[TabNote]:
    """The notes of a trill, tremolo, mordent or turn. Pitch changes are slurred, and the last note fills the time."""
    if note.stroke_length:
        step, intervals = note.stroke_length, list(islice(cycle(note.ornament or (0,)), _stroke_count(note)))
    elif note.ornament:
        step, intervals = min(note.length, 1) / (8 if len(note.ornament) == 2 else 12), [*note.ornament, 0]
    else:
        yield note
        return
    if note.string:  # no note lies below the open string
        intervals = [max(interval, -note.fret) for interval in intervals]
    for index, interval in enumerate(intervals):
        start, is_last = round(note.start + index * step, 9), index == len(intervals) - 1
        length = note.end - start if is_last else step
        stroke = replace(note, start=start, length=min(length, step / 2) if note.alternates else length)
        stroke.pitch += interval
        stroke.fret += interval if note.string else 0
        stroke.finger = 0 if interval else note.finger
        if index and interval != intervals[index - 1]:
            stroke.attack = "hammer" if interval > intervals[index - 1] else "pull"
        elif index and note.attack in ("hammer", "pull", "slid"):
            stroke.attack = "pluck"
        if note.bend:
            fractions = [index * step / note.length, (index * step + length) / note.length]
            first, last = np.interp(fractions, *np.transpose(note.bend)).tolist()
            stroke.bend = (0, first), (1, last)
        if not is_last:
            stroke.link, stroke.slide, stroke.ring = "", 0, ""
        yield stroke


def _apply_link(note: TabNote, next_note: TabNote) -> None:
    """Plays a slur or slide between two notes. A legato slide to or from an open string is slurred."""
    frets = next_note.fret - note.fret
    if not frets or {note.touch, next_note.touch} & {"dead", "harmonic"}:
        return
    note.length = next_note.start - note.start
    if note.link != "slur":
        note.slide = frets
    if note.link == "legato slide" and note.fret and next_note.fret:
        next_note.attack = "slid"
    elif note.link != "shift slide":
        next_note.attack = "hammer" if frets > 0 else "pull"


def to_played_note(note: TabNote, time: float, duration: float, tuning: tuple[int, ...], capo: int) -> Note:
    """The `Note` for a written one, with `time` and `duration` in seconds. `capo` is the capo's fret on its string."""
    is_dead = note.touch == "dead"
    fret = (capo if is_dead else capo + note.fret) if note.string else 0
    is_open = is_dead or bool(note.string and not note.fret)
    return Note(
        time=time,
        duration=duration,
        pitch=tuning[note.string - 1] + fret + note.harmonic_shift if note.string else note.pitch,
        string=note.string,
        fret=fret,
        finger=note.finger if 1 <= note.finger <= 4 and not is_open else 0,
        attack=note.attack,
        touch=note.touch,
        bend=() if is_dead else _normalise_bend(note.bend),
        slide=0 if is_dead else note.slide,
        vibrato=note.vibrato,
        strength=min(max(note.strength, 0.1), 1.0),
    )


def sort_notes(notes: Iterable[Note]) -> tuple[Note, ...]:
    """The notes in a piece's order: by time, then by pitch. Unisons go from the thickest string."""
    return tuple(sorted(notes, key=lambda note: (note.time, note.pitch, -note.string)))


def _normalise_bend(points: BendCurve) -> BendCurve:
    """The curve with fractions that rise from 0 to 1, and 0 to `MAX_BEND` semitones. Empty if it never bends."""
    curve: list[tuple[float, float]] = []
    for fraction, semitones in points:
        if 0 <= fraction <= 1 and (not curve or fraction > curve[-1][0]):
            curve.append((float(fraction), float(min(semitones, MAX_BEND) if semitones > 0 else 0)))
    if not any(semitones for _, semitones in curve):
        return ()
    return ((0.0, curve[0][1]), *(point for point in curve if 0 < point[0] < 1), (1.0, curve[-1][1]))
