"""A piece of guitar music as it is played: timed in seconds, with repeats expanded and tied notes joined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from viewer.music.beats import Beats

UNPLAYABLE = "unplayable"  # the technique of a note that had to be left out, and so has no duration
CHORD_WINDOW = 0.03  # notes that start within this many seconds are one chord

FingerName = Literal["index", "middle", "ring", "little"]
FINGER_NAMES: tuple[FingerName, ...] = get_args(FingerName)

Attack = Literal["pluck", "down", "up", "hammer", "pull", "slid"]
"""How a note starts. "down" and "up" are strums marked in the score. Hammer-ons, pull-offs and slides are unpicked."""

Touch = Literal["plain", "muted", "dead", "harmonic"]
"""How the string is stopped or damped. "muted" is a palm mute, and a dead note is a click with no pitch."""


@dataclass(frozen=True)
class Note:
    """One note, with its string, fret and finger where they are known, and its techniques."""

    time: float  # notes written as one chord have exactly the same time
    duration: float
    pitch: int  # MIDI, as it sounds before any bend
    string: int = 0  # 1 is the high E; 0 means not chosen yet
    fret: int = 0  # counted from the nut, so an open string has the capo's fret
    finger: int = 0  # 1 is the index; 0 means not chosen before fingering, and no finger after it
    attack: Attack = "pluck"
    touch: Touch = "plain"
    bend: tuple[tuple[float, float], ...] = ()  # keys of (fraction of the duration, semitones), in order of time
    slide: int = 0  # frets that the finger travels as the note ends
    vibrato: bool = False
    strength: float = 0.8  # loudness, from 0 to 1

    @property
    def end(self) -> float:
        return self.time + self.duration

    @property
    def is_picked(self) -> bool:
        return self.attack in ("pluck", "down", "up")

    @property
    def technique(self) -> str:
        """The word for a TSV's technique column. Of several, it is the one that matters most to the fretting hand."""
        words = {
            UNPLAYABLE: not self.duration,
            "bend": bool(self.bend),
            "slide": bool(self.slide),
            self.touch: self.touch in ("dead", "harmonic"),
            self.attack: not self.is_picked,
            "vibrato": self.vibrato,
            "muted": self.touch == "muted",
        }
        return next((word for word, applies in words.items() if applies), "")


Chord = list[Note]  # one or more notes that start together


@dataclass(frozen=True, eq=False)
class Piece:
    """The notes of one guitar track, with its beats, bars, tuning and capo."""

    title: str
    notes: tuple[Note, ...]  # sorted by time, then by pitch
    beats: Beats  # as a metronome counts them, from 0 s to the last note's end or later; at least two
    bar_times: np.ndarray  # (bars,) when each starts; the first at 0
    bar_numbers: np.ndarray  # (bars,) as written, so a repeat has the same numbers again
    tempo: float  # quarter notes a minute at the start
    tuning: tuple[int, ...] = STANDARD_TUNING  # MIDI pitches from string 1, with no capo
    capo: int = 0
    tracks: tuple[str, ...] = ()  # the names of all the file's tracks
    track: int = 1  # which of them this is, from 1
    is_rhythm_guessed: bool = False
    partial_capo: tuple[int, ...] = ()  # frets above the capo, for each string from 1

    @property
    def open_frets(self) -> tuple[int, ...]:
        """The fret at which each string is open, from string 1: its capo's, or 0 for the nut."""
        return tuple(self.capo + fret for fret in self.partial_capo or (0,) * STRINGS)

    @property
    def duration(self) -> float:
        return max(note.end for note in self.notes)

    @property
    def bar_edges(self) -> list[float]:
        """The start of each bar, and then the end of the last."""
        return [*self.bar_times.tolist(), max(self.duration, self.beats.times[-1])]

    @property
    def tuning_name(self) -> str:
        """The tuning as players say it, from the thickest string: "E A D G B E"."""
        return " ".join(map(pitch_name, reversed(self.tuning)))

    def bar_index(self, time: float) -> int:
        """The index in `bar_times` of the bar that is playing at `time`."""
        return max(int(np.searchsorted(self.bar_times, time + 1e-6)) - 1, 0)

    def bar_number(self, time: float) -> int:
        """The written number of the bar that is playing at `time`."""
        return int(self.bar_numbers[self.bar_index(time)])

    def beats_at(self, times: ArrayLike) -> np.ndarray:
        """Converts seconds to fractional beats, counted from 0."""
        return np.interp(np.asarray(times), self.beats.times, np.arange(len(self.beats)))


def pitch_name(pitch: int) -> str:
    """The usual spelling of a MIDI pitch, with no octave."""
    return ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")[pitch % 12]


def group_by_onset(notes: Sequence[Note]) -> Iterator[Chord]:
    """Splits notes that are sorted by time into chords, each within `CHORD_WINDOW` of its first note."""
    chord: Chord = []
    for note in notes:
        if chord and note.time > chord[0].time + CHORD_WINDOW:
            yield chord
            chord = []
        chord.append(note)
    if chord:
        yield chord
