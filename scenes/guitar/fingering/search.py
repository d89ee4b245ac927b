"""Finds the cheapest fingering of a piece."""

from dataclasses import dataclass, replace
from itertools import combinations, groupby, product

from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.strings import with_strings
from scenes.guitar.neck import FRET_X, FRETS
from scenes.guitar.piece import Note, Piece

REACH = {(1, 2): 0.066, (2, 3): 0.045, (3, 4): 0.05, (1, 3): 0.097, (2, 4): 0.085, (1, 4): 0.135}


@dataclass(frozen=True)
class Flaw:
    time: float
    string: int
    bar: int
    problem: str


@dataclass(frozen=True)
class Fingering:
    piece: Piece
    flaws: tuple[Flaw, ...]


def finger_piece(piece: Piece, guitarist: Guitarist, transpose: int = 0) -> Fingering:
    piece = with_strings(piece, transpose)
    notes: list[Note] = []
    flaws, position = [], 1.0
    for time, group in groupby(piece.notes, lambda note: note.time):
        chord = list(group)
        held = [note for note in chord if piece.capo < note.fret <= FRETS and note.touch != "dead"]
        grips = [grip for grip in product(guitarist.fingers, repeat=len(held)) if _holds(held, grip, chord)]
        costs = [
            sum(
                abs(note.fret - finger + 1 - position) + 0.3 * finger + 9 * (note.finger not in (0, finger))
                for note, finger in zip(held, grip, strict=True)
            )
            - 2 * len(set(grip))
            for grip in grips
        ]
        fingers = dict(zip(held, grips[costs.index(min(costs))], strict=True)) if grips else {}
        position = min((note.fret - finger + 1 for note, finger in fingers.items()), default=position)
        chord = [replace(note, finger=fingers.get(note, 0)) for note in chord]
        flaws += [Flaw(time, note.string, piece.bar_number(time), "out of reach") for note in held if not grips]
        for index in range(max(len(notes) - 24, 0), len(notes)):
            old = notes[index]
            down = [note for note in (old, *chord) if note.finger]
            restruck = any(note.string == old.string for note in chord)
            if old.end > time and (restruck or not _holds(down, tuple(note.finger for note in down), [old, *chord])):
                notes[index] = replace(old, duration=time - old.time)
        notes += chord
    return Fingering(replace(piece, notes=tuple(notes)), tuple(flaws))


def _holds(held: list[Note], grip: tuple[int, ...], sounding: list[Note]) -> bool:
    for (low, a), (high, b) in combinations(sorted(zip(grip, held, strict=True), key=lambda pair: pair[0]), 2):
        if not 0 <= FRET_X[b.fret] - FRET_X[a.fret] <= REACH.get((low, high), 0):
            return False
        thinnest, thickest = 1 if low == 1 else min(a.string, b.string), max(a.string, b.string)
        if low == high and any(thinnest <= note.string <= thickest and note.fret < a.fret for note in sounding):
            return False
    return True
