"""A piece of guitar music as it is played: in seconds, with its repeats played out and its ties joined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from viewer.music.beats import Beats

LEFT_OUT = "unplayable"  # the technique of a note that no hand can play, which has no duration
TOGETHER = 0.03  # seconds within which notes are one chord

Attack = Literal["pluck", "down", "up", "hammer", "pull", "slid"]
"""How a note starts. Down and up are strums that the score asks for, and the last three are not picked at all."""

Touch = Literal["plain", "muted", "dead", "harmonic"]


@dataclass(frozen=True)
class Note:
    time: float  # the notes of a chord have exactly the same
    duration: float
    pitch: int  # MIDI, as it sounds before any bend
    string: int = 0  # 1 is the high E, and 0 is not chosen yet
    fret: int = 0  # from the nut, so an open string has the capo's
    finger: int = 0  # 1 is the index. Before fingering 0 leaves the choice open, and afterwards it is no finger.
    attack: Attack = "pluck"
    touch: Touch = "plain"
    bend: tuple[tuple[float, float], ...] = ()  # rising shares of its duration from 0 to 1, each with semitones
    slide: int = 0  # frets that the finger travels as the note ends
    vibrato: bool = False
    strength: float = 0.8  # 0 to 1

    @property
    def end(self) -> float:
        return self.time + self.duration

    @property
    def is_picked(self) -> bool:
        return self.attack in ("pluck", "down", "up")

    @property
    def technique(self) -> str:
        """One word for a TSV: the one that matters most to the fretting hand."""
        words = {
            LEFT_OUT: not self.duration,
            "bend": bool(self.bend),
            "slide": bool(self.slide),
            self.touch: self.touch in ("dead", "harmonic"),
            self.attack: not self.is_picked,
            "vibrato": self.vibrato,
            "muted": self.touch == "muted",
        }
        return next((word for word, applies in words.items() if applies), "")


@dataclass(frozen=True, eq=False)
class Piece:
    title: str
    notes: tuple[Note, ...]  # by time, then from the lowest pitch
    beats: Beats  # as a metronome counts them, from 0 s to the last note's end or later; at least two
    bar_times: np.ndarray  # (bars,) when each starts, from 0
    bar_numbers: np.ndarray  # (bars,) as written, so a repeat shows its numbers again
    tempo: float  # quarter notes a minute at the start
    tuning: tuple[int, ...] = STANDARD_TUNING  # from string 1, with no capo
    capo: int = 0
    tracks: tuple[str, ...] = ()  # the names of all in the file
    track: int = 1  # which of them this is, from 1
    is_rhythm_guessed: bool = False
    partial_capo: tuple[int, ...] = ()  # frets above the capo, for each string from 1

    @property
    def open_frets(self) -> tuple[int, ...]:
        """Where each string, from 1, is stopped with no finger on it: at a capo, or at 0 for the nut."""
        return tuple(self.capo + fret for fret in self.partial_capo or (0,) * STRINGS)

    @property
    def duration(self) -> float:
        return max(note.end for note in self.notes)

    @property
    def tuning_name(self) -> str:
        """From the thickest string, as players say it."""
        return " ".join(map(pitch_name, reversed(self.tuning)))

    def bar_index(self, time: float) -> int:
        return max(int(np.searchsorted(self.bar_times, time + 1e-6)) - 1, 0)

    def bar_number(self, time: float) -> int:
        return int(self.bar_numbers[self.bar_index(time)])


def pitch_name(pitch: int) -> str:
    return ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")[pitch % 12]


def chords_of(notes: Sequence[Note]) -> Iterator[list[Note]]:
    chord: list[Note] = []
    for note in notes:
        if chord and note.time > chord[0].time + TOGETHER:
            yield chord
            chord = []
        chord.append(note)
    if chord:
        yield chord
