"""Which digit of the picking hand sounds each note, and exactly when."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenes.guitar.piece import Note, Piece, chords_of

INDEX, MIDDLE, RING, THUMB = 0, 1, 2, 4
STRUM_STEP = 0.007  # seconds from one string to the next
QUICK = 0.3  # seconds, within which no finger plucks twice
UP, DOWN = 1, -1  # towards the bass side, or the floor


@dataclass(frozen=True)
class Stroke:
    digit: int
    way: int
    notes: tuple[Note, ...]  # in the order that they are struck
    times: tuple[float, ...]

    @property
    def is_strum(self) -> bool:
        return len(self.notes) > 1


def strokes_of(piece: Piece) -> list[Stroke]:
    return list(_strokes(piece))


def struck_at(piece: Piece) -> dict[Note, float]:
    """A strum spreads its notes about their written time."""
    struck = {note: time for stroke in _strokes(piece) for note, time in zip(stroke.notes, stroke.times, strict=True)}
    return {note: struck.get(note, note.time) for note in piece.notes}


def _strokes(piece: Piece) -> Iterator[Stroke]:
    latest = dict.fromkeys((INDEX, MIDDLE, RING, THUMB), -np.inf)
    for chord in chords_of([note for note in piece.notes if note.is_picked]):
        chord.sort(key=lambda note: -note.string)
        is_block = len(chord) == 4 and chord[0].string - chord[-1].string == 3
        if len(chord) > 4 or is_block or (len(chord) > 1 and chord[0].attack != "pluck"):
            strokes = [_strum(chord, piece)]
        else:
            digits = _digits(chord, latest)
            strokes = [
                Stroke(it, DOWN if it == THUMB else UP, (note,), (note.time,))
                for it, note in zip(digits, chord, strict=True)
            ]
        latest |= {stroke.digit: stroke.times[-1] for stroke in strokes}
        yield from strokes


def _strum(chord: list[Note], piece: Piece) -> Stroke:
    """Down on the beat and up between beats, unless the score says."""
    time = chord[0].time
    place = np.interp(time, piece.beats.times, np.arange(len(piece.beats))) % 1
    is_up = chord[0].attack == "up" or (chord[0].attack == "pluck" and 0.4 < place < 0.85)
    notes = chord[::-1] if is_up else chord
    delays = STRUM_STEP * np.abs([note.string - notes[0].string for note in notes])
    times = np.interp(delays, (0, delays[-1]), (max(time - delays[-1] / 2, 0), time + delays[-1] / 2))
    return Stroke(INDEX, UP if is_up else DOWN, tuple(notes), tuple(times.tolist()))


def _digits(chord: list[Note], latest: dict[int, float]) -> list[int]:
    """The thumb has the bass, and each finger a string of its own. In a run they take turns."""
    has_bass = chord[0].string > 3 or len(chord) == 4
    treble = chord[has_bass:]
    fingers = [INDEX, MIDDLE, RING][: len(treble)]
    if len(treble) == 1:
        fingers = [max(3 - treble[0].string, INDEX)]
        if treble[0].time - latest[fingers[0]] < QUICK:
            fingers = [INDEX if fingers[0] == MIDDLE else MIDDLE]
    elif len(treble) == 2 and treble[-1].string == 1:
        fingers = [MIDDLE if treble[0].string == 2 else INDEX, RING]
    return [THUMB] * has_bass + fingers
