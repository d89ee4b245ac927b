"""Writes out the notes that a trill, a tremolo, a mordent or a turn stands for."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scenes.guitar.tabs.limits import MAX_NOTES, check_count
from scenes.guitar.tabs.score import Written

TRILL_STROKE = 0.125  # a thirty-second note, where the file gives no speed
UPPER_MORDENT, LOWER_MORDENT, TURN, INVERTED_TURN = (0, 1), (0, -1), (1, 0, -1), (-1, 0, 1)
"""Steps of the scale that come before the main note."""

_MAJOR = (0, 2, 4, 5, 7, 9, 11)


def neighbours(pitch: int, sharps: int) -> dict[int, int]:
    """Semitones to the note a step below, to itself and a step above, in the key. Flats are negative sharps."""
    below, above = (way * (1 if (pitch + way - 7 * sharps) % 12 in _MAJOR else 2) for way in (-1, 1))
    return {-1: below, 0: 0, 1: above}


def written_out(notes: list[Written]) -> list[Written]:
    check_count(sum(map(_count, notes)), MAX_NOTES, "notes, with its trills and tremolos")
    return [it for note in notes for it in (_strokes(note) if note.stroke or note.ornament else [note])]


def _count(note: Written) -> int:
    return max(math.ceil(note.length / note.stroke - 0.25), 1) if note.stroke else len(note.ornament) + 1


def _strokes(note: Written) -> Iterator[Written]:
    """Only the first is picked, unless they are of one pitch. The last takes what time is left."""
    count = _count(note)
    if note.stroke:
        step, lifts = note.stroke, [(note.ornament or (0,))[at % len(note.ornament or (0,))] for at in range(count)]
    else:
        step, lifts = min(note.length, 1) / (8 if len(note.ornament) == 2 else 12), [*note.ornament, 0]
    if note.string:  # there is nothing below an open string
        lifts = [max(lift, -note.fret) for lift in lifts]
    for index, lift in enumerate(lifts):
        start, is_last = round(note.start + index * step, 9), index == count - 1
        length = note.end - start if is_last else step
        own = replace(note, start=start, length=min(length, step / 2) if note.alternates else length)
        own.pitch, own.fret, own.finger = (
            note.pitch + lift,
            note.fret + lift * bool(note.string),
            note.finger * (not lift),
        )
        if index:
            rise = lift - lifts[index - 1]
            is_still_slurred = not rise and note.attack in ("hammer", "pull", "slid")
            own.attack = "hammer" if rise > 0 else "pull" if rise < 0 else "pluck" if is_still_slurred else note.attack
        if note.bend:
            own.bend = _part_of_bend(note, index * step / note.length, (index * step + length) / note.length)
        if not is_last:
            own.link, own.slide, own.ring = "", 0, ""
        yield own


def _part_of_bend(note: Written, start: float, end: float) -> tuple[tuple[float, float], ...]:
    shares, lifts = np.transpose(note.bend)
    first, last = np.interp([start, end], shares, lifts).tolist()
    return (0, first), (1, last)
