"""Gathers the notes that the hand takes at one time."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from scenes.guitar.fingering.grips import OPEN, SILENT, Shape
from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Note

Chord = list[Note]  # of one note or more, by time
TOGETHER = 0.0301  # seconds from a chord's first note to its last


def chords_of(notes: Iterable[Note]) -> list[Chord]:
    chords: list[Chord] = []
    for time, group in groupby(in_order(notes), lambda note: note.time):
        new = list(group)
        is_close = chords and time - chords[-1][0].time <= TOGETHER
        if not is_close or any(note.string == other.string != 0 for note in new for other in chords[-1]):
            chords.append([])  # a string that is struck again so soon had a grace note
        for note in new:
            _add(note, chords[-1])
    return chords


def _add(note: Note, chord: Chord) -> None:
    """A note that two voices share becomes one, as long as the longer."""
    for index, twin in enumerate(chord):
        if (twin.pitch, twin.string, twin.touch) == (note.pitch, note.string, note.touch):
            duration = max(twin.duration, note.end - twin.time)
            chord[index] = replace(twin, duration=duration, finger=twin.finger or note.finger)
            return
    chord.append(note)


def in_order(notes: Iterable[Note]) -> tuple[Note, ...]:
    return tuple(sorted(notes, key=lambda note: (note.time, note.pitch)))


def shape_of(chord: Chord, open_frets: tuple[int, ...]) -> Shape:
    shape = [SILENT] * STRINGS
    for note in chord:
        if note.touch != "dead":
            shape[note.string - 1] = OPEN if note.fret == open_frets[note.string - 1] else note.fret
    return tuple(shape)
