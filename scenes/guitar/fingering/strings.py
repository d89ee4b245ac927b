"""Transposes a piece, and chooses a string and a fret for each note that has none.

A beam search follows the hand's position, which is the fret of its index finger, and what each string is sounding.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scenes.guitar.fingering.chords import Chord, chords_of, in_order
from scenes.guitar.fingering.grips import OPEN, SILENT, grips_for
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.voicings import Spot, Voicing, is_playable, string_nearest, voicings
from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.piece import Note, Piece

BEAM = 32
AVERAGE = Guitarist()

# Costs, for each note:
HEIGHT = 0.045  # for each fret above the nut
THICK_AND_HIGH = 0.3  # and for each past the twelfth, on a string other than the first two
FRETTED = 0.15
OPEN_FROM_AFAR = 0.05  # for each position above the first, where an open string interrupts the line
STRETCH = 1.2  # for each squared fret outside the four that the fingers lie over
OFF_THE_MARK = 1.5  # for each fret between a marked finger and its note
BROKEN_MARK = 8.0  # where that finger cannot take the note at all
NEEDS_A_FRET = 6.0  # an open string with a bend, a slide or vibrato
BROKEN_SLUR = 6.0  # a hammer-on, pull-off or slide onto another string
# For each chord:
SHIFT, SHIFT_FRET = 0.6, 0.15  # and for each fret of it; both twice as much at `QUICK`
QUICK = 0.15  # seconds between onsets
CUT_SHORT = 6.0  # for each second lost from a ringing note, up to `LONGEST_LOSS`
LONGEST_LOSS = 0.6

POSITIONS = np.arange(1, FRETS - 2)
_ABOVE_INDEX = np.arange(FRETS + 1)[:, None] - POSITIONS
_OUTSIDE = (
    np.maximum(-_ABOVE_INDEX, _ABOVE_INDEX - 3).clip(0) * (np.arange(FRETS + 1) > OPEN)[:, None]
)  # (frets, positions)
_TRAVEL = np.abs(POSITIONS[:, None] - POSITIONS)
_SHIFTS = SHIFT * (_TRAVEL > 0) + SHIFT_FRET * _TRAVEL


def with_strings(piece: Piece, transpose: int = 0) -> Piece:
    """Every note keeps its pitch. One that cannot be played gets the fret that it would need, even off the neck or on
    a string that is taken, for `finger_piece` to mend and mark as it would in a tab."""
    if transpose:
        piece = _transposed(piece, transpose)
    if all(note.string for note in piece.notes):
        return piece
    chords = chords_of(piece.notes)
    notes: list[Note] = []
    last_strings: set[int] = set()
    for chord, voicing in zip(chords, _cheapest_voicings(chords, piece), strict=True):
        notes += [_placed(note, spot, piece, last_strings) for note, spot in zip(chord, voicing.spots, strict=True)]
        last_strings = {note.string for note in notes[-len(chord) :]}
    return replace(piece, notes=in_order(notes))


def _transposed(piece: Piece, semitones: int) -> Piece:
    """Along the same strings if all of it can be played there, or else with the strings left to choose."""
    dead = [note for note in piece.notes if note.touch == "dead"]
    stopped = [note for note in piece.notes if note.touch not in ("dead", "harmonic") and note.string]
    along = [replace(note, pitch=note.pitch + semitones, fret=note.fret + semitones) for note in stopped]
    capos = piece.open_frets
    fits = all(
        capos[note.string - 1] <= note.fret + slide <= FRETS for note in along for slide in (0, note.slide)
    ) and all(
        is_playable(after, capos, AVERAGE) or not is_playable(before, capos, AVERAGE)
        for before, after in zip(chords_of(stopped), chords_of(along), strict=True)
    )
    if not fits:
        along = [replace(note, string=0, fret=0, finger=0) for note in along]
    elif any(note.fret == capos[note.string - 1] for note in stopped + along):  # an open string is lost or gained
        along = [replace(note, finger=0) for note in along]
    loose = [
        replace(
            note,
            pitch=note.pitch + semitones,
            string=0,
            fret=0,
            finger=0 if note.string or semitones % 12 else note.finger,  # scores are often written an octave high
            touch="plain" if note.touch == "harmonic" else note.touch,  # a string's nodes do not move
        )
        for note in piece.notes
        if note.touch == "harmonic" or not (note.string or note.touch == "dead")
    ]
    return replace(piece, notes=in_order(dead + along + loose))


def _placed(note: Note, spot: Spot | None, piece: Piece, last_strings: set[int]) -> Note:
    if note.string:
        return note
    string = spot.string if spot else string_nearest(note, piece)
    fret, capo = note.pitch - piece.tuning[string - 1], piece.open_frets[string - 1]
    return replace(
        note,
        string=string,
        fret=fret,
        attack=note.attack if note.is_picked or string in last_strings else "pluck",
        touch="plain" if note.touch == "harmonic" else note.touch,
        slide=note.slide if capo < fret and capo <= fret + note.slide <= FRETS else 0,
    )


class _Choices(NamedTuple):
    voicings: tuple[Voicing, ...]
    costs: np.ndarray  # (voicings, positions)
    notes: np.ndarray  # (voicings, strings) the index in the chord of each string's note, or -1
    frets: np.ndarray  # (voicings, strings) with 0 for no finger
    slurred: np.ndarray  # (voicings, strings)


def _cheapest_voicings(chords: list[Chord], piece: Piece) -> list[Voicing]:
    costs, positions = np.zeros(len(POSITIONS)), np.arange(len(POSITIONS))
    frets, ends, struck = (np.zeros((len(costs), STRINGS), kind) for kind in (int, float, bool))
    known: dict[tuple, _Choices] = {}
    steps, last_time = [], -np.inf
    for chord in chords:
        key = tuple((note.pitch, note.string, note.fret, note.finger, note.technique) for note in chord)
        choices = known.get(key) or known.setdefault(key, _choices(chord, piece))
        strikes, time = choices.notes >= 0, chord[0].time

        losses = CUT_SHORT * (ends - time).clip(0, LONGEST_LOSS)  # (beam, strings)
        by_voicing = costs[:, None] + losses @ strikes.T + BROKEN_SLUR * (~struck @ choices.slurred.T)
        by_position = _SHIFTS[positions] * (0.5 + 1.5 * min(QUICK / max(time - last_time, 1e-3), 2))
        by_position += np.einsum("bs,bsp->bp", losses, _OUTSIDE[frets] > 1)
        totals = (by_voicing[:, :, None] + by_position[:, None] + choices.costs).reshape(len(costs), -1)

        cheapest = totals.min(axis=0)
        kept = np.argsort(cheapest, kind="stable")[:BEAM]
        costs, parents = cheapest[kept], totals[:, kept].argmin(axis=0)
        chosen, positions = np.divmod(kept, len(POSITIONS))
        struck, last_time = strikes[chosen], time
        frets = np.where(struck, choices.frets[chosen], frets[parents])
        ends = np.where(struck, np.array([note.end for note in chord])[choices.notes[chosen]], ends[parents])
        steps.append((choices.voicings, chosen, parents))

    path, best = [], 0
    for options, chosen, parents in reversed(steps):
        path.append(options[chosen[best]])
        best = parents[best]
    return path[::-1]


def _choices(chord: Chord, piece: Piece) -> _Choices:
    options = voicings(chord, piece, AVERAGE)
    costs = np.tile(np.where(piece.capo < POSITIONS, 0.0, 1e3), (len(options), 1))
    notes, slurred = np.full((len(options), STRINGS), -1), np.zeros((len(options), STRINGS), bool)
    for row, voicing in enumerate(options):
        for index, (note, spot) in enumerate(zip(chord, voicing.spots, strict=True)):
            if spot:
                notes[row, spot.string - 1], slurred[row, spot.string - 1] = index, not note.is_picked
                if voicing.shape[spot.string - 1] != SILENT:
                    costs[row] += _note_costs(note, spot, piece.open_frets[spot.string - 1])
        marks = np.array([note.finger for note in chord] + [0])[notes[row]]
        if marks.any():
            costs[row] += BROKEN_MARK * ((grips_for(voicing.shape, AVERAGE) != marks) & (marks > 0)).sum(axis=1).min()
    return _Choices(options, costs, notes, np.maximum([voicing.shape for voicing in options], OPEN), slurred)


def _note_costs(note: Note, spot: Spot, capo: int) -> np.ndarray:
    """(positions,)"""
    if spot.fret == capo:
        needs_a_fret = bool(note.bend or note.slide or note.vibrato or note.attack in ("hammer", "slid"))
        return NEEDS_A_FRET * needs_a_fret + OPEN_FROM_AFAR * (POSITIONS - capo - 1).clip(0)
    costs = FRETTED + HEIGHT * (spot.fret - capo) + STRETCH * _OUTSIDE[spot.fret] ** 2.0
    costs += THICK_AND_HIGH * max(spot.fret - 12, 0) * (spot.string > 2)
    if note.finger:
        ahead = _ABOVE_INDEX[spot.fret] - (note.finger - 1)
        costs += OFF_THE_MARK * np.maximum(ahead, -ahead - 0.7 * (note.finger > 2))  # the last two often tuck in
    return costs
