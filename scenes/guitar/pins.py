"""Fingers that the user has chosen. A pin names its note as a player would, so it holds at any tempo and in repeats."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from scenes.guitar.piece import Note, Piece
from viewer.errors import UserError, quoted

Spot = tuple[int, float, int, int]  # bar, beat, string and fret

REACH = 0.26  # beats
_WRITTEN = re.compile(r"(\d{1,6}):(\d{1,3}(?:\.\d{1,9})?):([1-6]):(\d\d?)=([1-4])")


@dataclass(frozen=True)
class Pin:
    spot: Spot
    finger: int

    @staticmethod
    @lru_cache(16384)  # settings are checked at every edit
    def parse(text: str) -> "Pin":
        if not (match := _WRITTEN.fullmatch(text.replace(" ", ""))):
            raise UserError(f"{quoted(text)} is no pin. Write BAR:BEAT:STRING:FRET=FINGER, such as 3:2.5:4:7=3.")
        return Pin((int(match[1]), round(float(match[2]), 2), int(match[3]), int(match[4])), int(match[5]))

    def __str__(self) -> str:
        return "{}:{:g}:{}:{}".format(*self.spot) + f"={self.finger}"


def spot_of(piece: Piece, note: Note) -> Spot:
    bar = piece.bar_index(note.time)
    start, here = np.interp([piece.bar_times[bar], note.time], piece.beats.times, np.arange(len(piece.beats)))
    return int(piece.bar_numbers[bar]), round(float(here - start) + 1.000001, 2), note.string, note.fret


@lru_cache(2)  # the panel asks at every frame
def on_notes(pins: tuple[Pin, ...], piece: Piece) -> tuple[Pin, ...]:
    """One that just misses a note at its string and fret is moved to it, since swing and fermatas shift the beats."""
    beats: dict[tuple[int, int, int], set[float]] = {}
    for bar, beat, string, fret in (spot_of(piece, note) for note in piece.notes) if pins else ():
        beats.setdefault((bar, string, fret), set()).add(beat)
    taken, moved = {pin.spot for pin in pins}, []
    for pin in pins:
        bar, beat, string, fret = pin.spot
        off, nearest = min(((abs(it - beat), it) for it in beats.get((bar, string, fret), ())), default=(1, 0))
        spot = bar, nearest, string, fret
        moved.append(Pin(spot, pin.finger) if off <= REACH and spot not in taken else pin)
    return tuple(moved)


def with_pins(piece: Piece, pins: Sequence[Pin]) -> Piece:
    if not (fingers := {pin.spot: pin.finger for pin in on_notes(tuple(pins), piece)}):
        return piece
    notes = (replace(note, finger=fingers.get(spot_of(piece, note), note.finger)) for note in piece.notes)
    return replace(piece, notes=tuple(notes))


def repinned(pins: Sequence[Pin], spot: Spot, finger: int) -> tuple[str, ...]:
    """As settings hold them. Finger 0 frees the note."""
    return tuple(map(str, [*(pin for pin in pins if pin.spot != spot), *[Pin(spot, finger)] * (finger > 0)]))
