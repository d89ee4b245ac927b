"""How notes are played: the picking hand's strokes, and the curves of bends, slides and vibrato.

The sound, the strings and the hands all take their timing from here, so they agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenes.guitar.hand.anatomy import INDEX, MIDDLE, RING, THUMB
from scenes.guitar.neck import MM, STRINGS
from scenes.guitar.piece import Chord, Note, Piece, group_by_onset
from viewer.math.filters import smoothstep

PICKING_DIGITS = INDEX, MIDDLE, RING, THUMB
UP, DOWN = 1, -1  # a stroke's direction along Z: towards the bass side, or towards the floor
STRUM_DELAY = 0.007  # from one string of a strum to the next, in seconds
MIN_REPEAT_TIME = 0.3  # quicker notes on one string are plucked by alternate fingers; seconds

VIBRATO_RATE = 5.5  # Hz
VIBRATO_DEPTH = 0.35  # semitones
SEMITONE_PUSH = 10.5 * MM  # the sideways push that bends a string by a semitone; pitch rises with its square
PUSH_RAMP = 0.07  # the time to push a string before its note, and to let it back after; seconds
PUSH_SAMPLE_RATE = 120  # Hz

PushCurve = tuple[np.ndarray, np.ndarray]  # song times, and a string's push towards the bass side at each, in metres


@dataclass(frozen=True)
class PickingStroke:
    """One movement of a picking digit: a pluck of one string, or a strum of several."""

    digit: int
    direction: int  # UP or DOWN
    notes: tuple[Note, ...]  # in the order that they are struck
    times: tuple[float, ...]  # when each is struck

    @property
    def is_strum(self) -> bool:
        return len(self.notes) > 1


def plan_strokes(piece: Piece) -> Iterator[PickingStroke]:
    """The strokes that play a piece fingerstyle, in order.

    A chord is strummed if it has four neighbouring strings, or any five or six, or the score marks it as a stroke.
    """
    last_used = dict.fromkeys(PICKING_DIGITS, -np.inf)
    for chord in group_by_onset([note for note in piece.notes if note.is_picked]):
        chord.sort(key=lambda note: -note.string)
        is_four_adjacent = len(chord) == 4 and chord[0].string - chord[-1].string == 3
        if len(chord) > 4 or is_four_adjacent or (len(chord) > 1 and chord[0].attack != "pluck"):
            strokes = [_strum(chord, piece)]
        else:
            strokes = []
            for digit, note in zip(_plucking_digits(chord, last_used), chord, strict=True):
                strokes.append(PickingStroke(digit, DOWN if digit == THUMB else UP, (note,), (note.time,)))
        last_used |= {stroke.digit: stroke.times[-1] for stroke in strokes}
        yield from strokes


def strike_times(piece: Piece) -> dict[Note, float]:
    """When each note starts to sound: at its written time, or spread about that time in a strum."""
    picked = dict(strike for stroke in plan_strokes(piece) for strike in zip(stroke.notes, stroke.times, strict=True))
    return {note: picked.get(note, note.time) for note in piece.notes}


def slide_duration(note: Note) -> float:
    """The seconds that a slide takes from the end of its note."""
    return min(0.08 + 0.025 * abs(note.slide), 0.5 * note.duration)


def pitch_offsets(note: Note, times: np.ndarray) -> np.ndarray:
    """Semitones above a note's written pitch at song `times`, from its bend, vibrato and slide, which goes by frets."""
    slide = note.slide * smoothstep(1 + (times - note.end) / slide_duration(note)) if note.slide else 0
    return _bend_semitones(note, times) + VIBRATO_DEPTH * _vibrato(note, times) + np.round(slide)


def push_curve(note: Note) -> PushCurve:
    """How a finger pushes the string sideways for a note's bend and vibrato. The curve starts and ends at 0."""
    count = int((note.duration + 2 * PUSH_RAMP) * PUSH_SAMPLE_RATE)
    times = np.linspace(note.time - PUSH_RAMP, note.end + PUSH_RAMP, count)
    envelope = smoothstep(np.minimum(times - times[0], times[-1] - times) / PUSH_RAMP)
    direction = 1 if note.string <= STRINGS // 2 else -1  # towards the middle of the fretboard
    bend = SEMITONE_PUSH * np.sqrt(np.maximum(_bend_semitones(note, times), 0))
    return times, direction * envelope * (bend + 2.2 * MM * _vibrato(note, times))


def _strum(chord: Chord, piece: Piece) -> PickingStroke:
    """Strums a chord sorted from the bass: down on the beat and up between beats, unless the score says otherwise."""
    time = chord[0].time
    beat_phase = piece.beats_at(time) % 1
    is_up = chord[0].attack == "up" or (chord[0].attack == "pluck" and 0.4 < beat_phase < 0.85)
    notes = chord[::-1] if is_up else chord
    delays = STRUM_DELAY * np.abs([note.string - notes[0].string for note in notes])
    times = np.interp(delays, (0, delays[-1]), (max(time - delays[-1] / 2, 0), time + delays[-1] / 2))
    return PickingStroke(INDEX, UP if is_up else DOWN, tuple(notes), tuple(times.tolist()))


def _plucking_digits(chord: Chord, last_used: dict[int, float]) -> list[int]:
    """A digit for each note of a chord sorted from the bass: the thumb there, and a finger to each treble string."""
    has_bass = chord[0].string > 3 or len(chord) == 4
    treble = chord[1:] if has_bass else chord
    fingers = [INDEX, MIDDLE, RING][: len(treble)]
    if len(treble) == 1:
        fingers = [max(3 - treble[0].string, INDEX)]
        if treble[0].time - last_used[fingers[0]] < MIN_REPEAT_TIME:
            fingers = [INDEX if fingers[0] == MIDDLE else MIDDLE]
    elif len(treble) == 2 and treble[-1].string == 1:
        fingers = [MIDDLE if treble[0].string == 2 else INDEX, RING]
    return [THUMB, *fingers] if has_bass else fingers


def _bend_semitones(note: Note, times: np.ndarray) -> np.ndarray:
    """A note's bend at song `times`, easing from each key to the next."""
    if not note.bend:
        return np.zeros(len(times))
    fractions, semitones = np.transpose(note.bend)
    key = np.interp((times - note.time) / note.duration, fractions, np.arange(len(fractions)))
    return np.interp(key // 1 + smoothstep(key % 1), np.arange(len(fractions)), semitones)


def _vibrato(note: Note, times: np.ndarray) -> np.ndarray:
    """A note's vibrato wave, which fades in. It runs from 0 to 1, since a finger can only raise a string's pitch."""
    age = times - note.time
    return note.vibrato * smoothstep(age / 0.25) * np.sin(np.pi * VIBRATO_RATE * age) ** 2
