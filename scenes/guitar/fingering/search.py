"""Fingers a piece, and marks what could not be played as it is written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from scenes.guitar.fingering.beam import cheapest_hands
from scenes.guitar.fingering.chords import Chord, chords_of, in_order
from scenes.guitar.fingering.guitarist import FINGER_NAMES, Guitarist
from scenes.guitar.fingering.onsets import onsets_of
from scenes.guitar.fingering.rescue import rescued
from scenes.guitar.fingering.strings import with_strings
from scenes.guitar.fingering.weights import fitted_weights
from scenes.guitar.piece import Note, Piece


@dataclass(frozen=True)
class Flaw:
    time: float  # with the string, it names a note of the fingered piece
    string: int
    bar: int  # as written
    problem: str


@dataclass(frozen=True)
class Fingering:
    piece: Piece  # each note lasts as long as it really sounds, so one that is left out has no duration
    flaws: tuple[Flaw, ...]  # by time


def finger_piece(piece: Piece, guitarist: Guitarist, transpose: int = 0) -> Fingering:
    piece = with_strings(piece, transpose)
    chords: list[Chord] = []
    notes: list[Note] = []
    problems: list[tuple[Note, str]] = []
    for chord in chords_of(piece.notes):
        played, silent, found = rescued(chord, piece, guitarist)
        chords += [played] if played else []
        notes += silent
        problems += found

    hands, _ = cheapest_hands(onsets_of(chords, piece.open_frets), guitarist, fitted_weights())
    for written, note in _as_played(chords, hands):
        notes.append(note)
        if note.finger and written.finger not in (0, note.finger):
            reason = "is disabled" if written.finger in guitarist.disabled else "cannot take this note"
            problems.append((note, f"the {FINGER_NAMES[written.finger]} finger {reason}"))

    flaws = [Flaw(note.time, note.string, piece.bar_number(note.time), problem) for note, problem in problems]
    return Fingering(replace(piece, notes=in_order(notes)), tuple(sorted(flaws, key=lambda flaw: flaw.time)))


def _as_played(chords: list[Chord], hands: np.ndarray) -> Iterator[tuple[Note, Note]]:
    """Each note as it came, and with its finger and the time until its string is struck again or let go."""
    stops: dict[int, float] = {}  # by string
    for chord, grip, ringing in zip(
        chords[::-1], hands["grip"][::-1].tolist(), hands["ringing"][::-1].tolist(), strict=True
    ):
        for note in chord:
            stop = stops.get(note.string, np.inf)
            duration = note.duration if note.end <= stop + 1e-9 else stop - note.time
            yield note, replace(note, finger=grip[note.string - 1], duration=duration)
        stopped = [note.string for note in chord] + [string for string, rings in enumerate(ringing, 1) if not rings]
        stops |= dict.fromkeys(stopped, chord[0].time)
