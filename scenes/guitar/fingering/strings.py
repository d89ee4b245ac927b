"""Chooses a string and a fret for each note that has none."""

from dataclasses import replace
from itertools import groupby, permutations

from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.piece import Note, Piece


def with_strings(piece: Piece, transpose: int = 0) -> Piece:
    notes: list[Note] = []
    for _, group in groupby(piece.notes, lambda note: note.time):
        chord = [replace(note, pitch=note.pitch + transpose, fret=note.fret + transpose) for note in group]
        if not all(note.string and note.fret >= piece.capo for note in chord):
            chord = chord[-STRINGS:]

            def cost(strings: tuple[int, ...], chord: list[Note] = chord) -> float:
                frets = [note.pitch - piece.tuning[string - 1] for note, string in zip(chord, strings, strict=True)]
                held = [fret for fret in frets if fret > piece.capo] or [0]
                return (
                    sum(fret + 999 * (not piece.capo <= fret <= FRETS) for fret in frets) + (max(held) - min(held)) ** 2
                )

            best = min(permutations(range(1, STRINGS + 1), len(chord)), key=cost)
            chord = [
                replace(note, string=string, fret=max(note.pitch - piece.tuning[string - 1], piece.capo))
                for note, string in zip(chord, best, strict=True)
            ]
        notes += chord
    return replace(piece, notes=tuple(notes))
