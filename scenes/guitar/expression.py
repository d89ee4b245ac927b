"""Bends, slides and vibrato as curves in time, so that the sound, the string and the finger agree."""

import numpy as np

from scenes.guitar.neck import MM, STRINGS
from scenes.guitar.piece import Note
from viewer.math.filters import smoothstep

VIBRATO_RATE = 5.5  # a second
VIBRATO_DEPTH = 0.35  # semitones
PUSH = 10.5 * MM  # sideways, that raises a string by a semitone. The rise grows with the square of the push.
CURVE_RATE = 120  # points a second
LET_GO = 0.07  # seconds in which a string is pushed before its note, or comes back after it


def slide_seconds(note: Note) -> float:
    """A slide takes the end of its note."""
    return min(0.08 + 0.025 * abs(note.slide), 0.5 * note.duration)


def semitones(note: Note, times: np.ndarray) -> np.ndarray:
    """Above the note's own pitch, at song `times`. A slide goes by frets."""
    slid = note.slide * smoothstep(1 + (times - note.end) / slide_seconds(note)) if note.slide else 0
    return _bend(note, times) + VIBRATO_DEPTH * _shake(note, times) + np.round(slid)


def pushes(note: Note) -> tuple[np.ndarray, np.ndarray]:
    """Song times, and how far towards the bass side the finger has pushed the string. It starts and ends at 0."""
    times = np.linspace(note.time - LET_GO, note.end + LET_GO, int((note.duration + 2 * LET_GO) * CURVE_RATE))
    held = smoothstep(np.minimum(times - times[0], times[-1] - times) / LET_GO)
    way = 1 if note.string <= STRINGS // 2 else -1  # where there is fretboard to push it onto
    return times, way * held * (PUSH * np.sqrt(np.maximum(_bend(note, times), 0)) + 2.2 * MM * _shake(note, times))


def _bend(note: Note, times: np.ndarray) -> np.ndarray:
    if not note.bend:
        return np.zeros(len(times))
    shares, amounts = np.transpose(note.bend)
    place = np.interp((times - note.time) / note.duration, shares, np.arange(len(shares)))
    return np.interp(place // 1 + smoothstep(place % 1), np.arange(len(shares)), amounts)


def _shake(note: Note, times: np.ndarray) -> np.ndarray:
    """From 0 to 1. A finger can only raise a string's pitch."""
    age = times - note.time
    return note.vibrato * smoothstep(age / 0.25) * np.sin(np.pi * VIBRATO_RATE * age) ** 2
