"""Pins: fingers that the user has chosen for particular notes, stored as text such as "3:2.5:4:7=3".

A pin finds its note by written bar and beat, so it holds at any tempo and in every repeat.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from scenes.guitar.piece import Note, Piece
from viewer.errors import UserError, quote

MAX_SNAP = 0.26  # how far a pin may move to meet its note, in beats
_PIN_PATTERN = re.compile(r"(\d{1,6}):(\d{1,3}(?:\.\d{1,9})?):([1-6]):(\d\d?)=([1-4])")


class NoteLocation(NamedTuple):
    """Where a note stands in the tab."""

    bar: int  # as written
    beat: float  # from 1, to two decimals
    string: int
    fret: int


class Pin(NamedTuple):
    """The finger that the note at one location must take; 1 is the index."""

    location: NoteLocation
    finger: int

    def __str__(self) -> str:
        return "{}:{:g}:{}:{}".format(*self.location) + f"={self.finger}"


@lru_cache(16384)  # every edit of the settings checks all their pins
def parse_pin(text: str) -> Pin:
    """Reads BAR:BEAT:STRING:FRET=FINGER."""
    if not (match := _PIN_PATTERN.fullmatch(text.replace(" ", ""))):
        raise UserError(f"{quote(text)} is no pin. Write BAR:BEAT:STRING:FRET=FINGER, such as 3:2.5:4:7=3.")
    return Pin(NoteLocation(int(match[1]), round(float(match[2]), 2), int(match[3]), int(match[4])), int(match[5]))


def locate_note(piece: Piece, note: Note) -> NoteLocation:
    """The location by which a pin would name this note."""
    bar = piece.bar_index(note.time)
    downbeat, beat = piece.beats_at([piece.bar_times[bar], note.time])
    beat_in_bar = round(float(beat - downbeat) + 1.000001, 2)
    return NoteLocation(int(piece.bar_numbers[bar]), beat_in_bar, note.string, note.fret)


@lru_cache(2)  # every edit of the settings makes a new scene from the same piece
def resolve_pins(texts: tuple[str, ...], piece: Piece) -> tuple[Pin, ...]:
    """Parses stored pins, and snaps each to the nearest note at its bar, string and fret, unless that has a pin.

    Swing and fermatas shift notes off their written beats. A pin with no note within `MAX_SNAP` stays as it is.
    """
    pins = [parse_pin(text) for text in texts]
    note_beats: dict[tuple[int, int, int], set[float]] = {}
    for bar, beat, string, fret in (locate_note(piece, note) for note in piece.notes) if pins else ():
        note_beats.setdefault((bar, string, fret), set()).add(beat)
    taken, resolved = {pin.location for pin in pins}, []
    for pin in pins:
        bar, beat, string, fret = pin.location
        candidates = ((abs(other - beat), other) for other in note_beats.get((bar, string, fret), ()))
        distance, nearest = min(candidates, default=(1, 0))
        location = NoteLocation(bar, nearest, string, fret)
        resolved.append(Pin(location, pin.finger) if distance <= MAX_SNAP and location not in taken else pin)
    return tuple(resolved)


def apply_pins(piece: Piece, texts: tuple[str, ...]) -> Piece:
    """Gives each pinned note its finger."""
    if not (fingers := {pin.location: pin.finger for pin in resolve_pins(texts, piece)}):
        return piece
    notes = (replace(note, finger=fingers.get(locate_note(piece, note), note.finger)) for note in piece.notes)
    return replace(piece, notes=tuple(notes))


def set_pin(pins: Sequence[Pin], location: NoteLocation, finger: int) -> tuple[str, ...]:
    """The pins as text for the settings, with the one at `location` replaced. Finger 0 removes it."""
    others = [pin for pin in pins if pin.location != location]
    return tuple(map(str, [*others, Pin(location, finger)] if finger else others))
