"""Transposes a piece, and chooses a string and a fret for each note that has none.

A beam search picks a voicing for each chord. Its state is the hand's position and the last note on each string.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from scenes.guitar.fingering.guitarist import AVERAGE_GUITARIST, OPEN, SILENT, find_grips, is_playable
from scenes.guitar.fingering.onsets import gather_chords, sort_notes
from scenes.guitar.fingering.voicings import NotePlacement, Voicing, find_voicings
from scenes.guitar.neck import FRETS, STRINGS
from scenes.guitar.piece import Attack, Chord, Note, Piece, Touch

BEAM_WIDTH = 32

# Costs for each note:
FRETTED_COST = 0.15
FRET_COST = 0.045  # for each fret above the nut or capo
HIGH_FRET_COST = 0.3  # for each fret past the twelfth, on strings 3 to 6
STRETCH_COST = 1.2  # times the square of the frets outside the four that the fingers lie over
OPEN_STRING_COST = 0.05  # for each position above the first, where an open string interrupts the line
OPEN_TECHNIQUE_COST = 6.0  # an open string for a note that needs a finger, such as a bend, a slide or vibrato
PIN_OFFSET_COST = 1.5  # for each fret between a pinned finger and its note
BROKEN_PIN_COST = 8.0  # a pinned finger that cannot take its note at all
BROKEN_LINK_COST = 6.0  # a hammer-on, pull-off or slide onto another string
# Costs for each chord:
SHIFT_COST, SHIFT_FRET_COST = 0.6, 0.15  # a shift, and each fret of it; both double when the time is QUICK_SHIFT
QUICK_SHIFT = 0.15  # seconds between onsets
CUT_SHORT_COST, MAX_LOST_TIME = 6.0, 0.6  # for each second that a ringing note loses, up to that many

POSITIONS = np.arange(1, FRETS - 2)
_FRETS_ABOVE_INDEX = np.arange(FRETS + 1)[:, None] - POSITIONS  # (frets, positions)
_STRETCHES = np.maximum(-_FRETS_ABOVE_INDEX, _FRETS_ABOVE_INDEX - 3).clip(0)  # frets outside the hand; likewise
_STRETCHES[OPEN] = 0
_SHIFT_FRETS = np.abs(POSITIONS[:, None] - POSITIONS)
_SHIFT_COSTS = SHIFT_COST * (_SHIFT_FRETS > 0) + SHIFT_FRET_COST * _SHIFT_FRETS  # (positions, positions)


class _VoicingTable(NamedTuple):
    """A chord's voicings as arrays, for the search."""

    voicings: tuple[Voicing, ...]
    costs: np.ndarray  # (voicings, positions)
    note_indices: np.ndarray  # (voicings, strings) which of the chord's notes is on each string, or -1
    frets: np.ndarray  # (voicings, strings) 0 where no finger is down
    is_linked: np.ndarray  # (voicings, strings) whether the note is reached by a slur or a slide


def assign_strings(piece: Piece, transpose: int = 0) -> Piece:
    """Transposes a piece by some semitones, and gives a string and a fret to each note that has none.

    Every note keeps its pitch. One that cannot be played gets the fret that it would need, even off the neck or on a
    string that is taken, so that `finger_piece` changes and reports it as it would in a tab.
    """
    if transpose:
        piece = _transpose(piece, transpose)
    if all(note.string for note in piece.notes):
        return piece
    chords = gather_chords(piece.notes)
    notes: list[Note] = []
    last_strings: set[int] = set()
    for chord, voicing in zip(chords, _choose_voicings(chords, piece), strict=True):
        for note, placement in zip(chord, voicing.placements, strict=True):
            notes.append(note if note.string else _place_note(note, placement, piece, last_strings))
        last_strings = {note.string for note in notes[-len(chord) :]}
    return replace(piece, notes=sort_notes(notes))


def _transpose(piece: Piece, semitones: int) -> Piece:
    """Moves the notes along their own strings if all still fit there, and otherwise clears their strings."""
    open_frets = piece.open_frets
    dead = [note for note in piece.notes if note.touch == "dead"]
    written = [note for note in piece.notes if note.touch not in ("dead", "harmonic") and note.string]
    moved = [replace(note, pitch=note.pitch + semitones, fret=note.fret + semitones) for note in written]
    frets = ((note.string, note.fret + slide) for note in moved for slide in (0, note.slide))
    is_on_neck = all(open_frets[string - 1] <= fret <= FRETS for string, fret in frets)
    can_play = partial(is_playable, open_frets=open_frets, guitarist=AVERAGE_GUITARIST)
    chord_pairs = zip(gather_chords(written), gather_chords(moved), strict=True)
    if not is_on_neck or any(not can_play(after) and can_play(before) for before, after in chord_pairs):
        moved = [replace(note, string=0, fret=0, finger=0) for note in moved]
    elif any(note.fret == open_frets[note.string - 1] for note in written + moved):  # an open string is lost or gained
        moved = [replace(note, finger=0) for note in moved]
    for note in piece.notes:
        if note.touch == "harmonic" or not (note.string or note.touch == "dead"):
            finger = 0 if note.string or semitones % 12 else note.finger  # scores are often written an octave high
            touch: Touch = "plain" if note.touch == "harmonic" else note.touch  # a string's nodes do not move
            moved.append(replace(note, pitch=note.pitch + semitones, string=0, fret=0, finger=finger, touch=touch))
    return replace(piece, notes=sort_notes(dead + moved))


def _place_note(note: Note, placement: NotePlacement | None, piece: Piece, last_strings: set[int]) -> Note:
    """The note at its own pitch on the chosen string, less the techniques that are impossible there.

    `last_strings` are those of the chord before, from which a slur or a slide could come.
    """
    string = placement.string if placement else _nearest_string(note, piece)
    fret, open_fret = note.pitch - piece.tuning[string - 1], piece.open_frets[string - 1]
    attack: Attack = note.attack if note.is_picked or string in last_strings else "pluck"
    touch: Touch = "plain" if note.touch == "harmonic" else note.touch
    slide = note.slide if open_fret < fret and open_fret <= fret + note.slide <= FRETS else 0
    return replace(note, string=string, fret=fret, attack=attack, touch=touch, slide=slide)


def _nearest_string(note: Note, piece: Piece) -> int:
    """The string on which the note has the lowest fret or, if it is below them all, the lowest string."""
    frets = [note.pitch - pitch - fret for pitch, fret in zip(piece.tuning, piece.open_frets, strict=True)]
    return 1 + min(range(STRINGS), key=lambda string: (frets[string] < 0, abs(frets[string])))


def _choose_voicings(chords: list[Chord], piece: Piece) -> list[Voicing]:
    """The cheapest sequence of voicings that the beam finds, one for each chord."""
    costs, positions = np.zeros(len(POSITIONS)), np.arange(len(POSITIONS))  # (beam,); the second indexes POSITIONS
    frets, ends, was_struck = (np.zeros((len(costs), STRINGS), dtype) for dtype in (int, float, bool))
    tables: dict[tuple, _VoicingTable] = {}
    steps, last_time = [], -np.inf
    for chord in chords:
        key = tuple((note.pitch, note.string, note.fret, note.finger, note.technique) for note in chord)
        table = tables.get(key) or tables.setdefault(key, _tabulate_voicings(chord, piece))
        strikes, time = table.note_indices >= 0, chord[0].time

        # A ringing note is cut short if its string is struck again, or if the hand moves out of its reach.
        cut_costs = CUT_SHORT_COST * (ends - time).clip(0, MAX_LOST_TIME)  # (beam, strings)
        by_voicing = costs[:, None] + cut_costs @ strikes.T + BROKEN_LINK_COST * (~was_struck @ table.is_linked.T)
        by_position = _SHIFT_COSTS[positions] * (0.5 + 1.5 * min(QUICK_SHIFT / max(time - last_time, 1e-3), 2))
        by_position += np.einsum("bs,bsp->bp", cut_costs, _STRETCHES[frets] > 1)
        totals = (by_voicing[:, :, None] + by_position[:, None] + table.costs).reshape(len(costs), -1)

        cheapest = totals.min(axis=0)
        kept = np.argsort(cheapest, kind="stable")[:BEAM_WIDTH]
        costs, parents = cheapest[kept], totals[:, kept].argmin(axis=0)
        chosen, positions = np.divmod(kept, len(POSITIONS))
        was_struck, last_time = strikes[chosen], time
        frets = np.where(was_struck, table.frets[chosen], frets[parents])
        ends = np.where(was_struck, np.array([note.end for note in chord])[table.note_indices[chosen]], ends[parents])
        steps.append((table.voicings, chosen, parents))

    path, best = [], 0
    for voicings, chosen, parents in reversed(steps):
        path.append(voicings[chosen[best]])
        best = parents[best]
    return path[::-1]


def _tabulate_voicings(chord: Chord, piece: Piece) -> _VoicingTable:
    voicings = find_voicings(chord, piece, AVERAGE_GUITARIST)
    costs = np.tile(np.where(piece.capo < POSITIONS, 0.0, 1e3), (len(voicings), 1))
    note_indices, is_linked = np.full((len(voicings), STRINGS), -1), np.zeros((len(voicings), STRINGS), bool)
    for row, voicing in enumerate(voicings):
        for index, (note, placement) in enumerate(zip(chord, voicing.placements, strict=True)):
            if placement:
                string = placement.string - 1
                note_indices[row, string], is_linked[row, string] = index, not note.is_picked
                if voicing.shape[string] != SILENT:
                    costs[row] += _note_costs(note, placement, piece.open_frets[string])
        pins = np.array([note.finger for note in chord] + [0])[note_indices[row]]
        if pins.any():
            is_broken = (find_grips(voicing.shape, AVERAGE_GUITARIST) != pins) & (pins > 0)
            costs[row] += BROKEN_PIN_COST * is_broken.sum(axis=1).min()
    frets = np.maximum([voicing.shape for voicing in voicings], OPEN)
    return _VoicingTable(voicings, costs, note_indices, frets, is_linked)


def _note_costs(note: Note, placement: NotePlacement, open_fret: int) -> np.ndarray:
    """The cost of one note's placement with the hand in each of `POSITIONS`."""
    if placement.fret == open_fret:
        needs_finger = bool(note.bend or note.slide or note.vibrato or note.attack in ("hammer", "slid"))
        return OPEN_TECHNIQUE_COST * needs_finger + OPEN_STRING_COST * (POSITIONS - open_fret - 1).clip(0)
    costs = FRETTED_COST + FRET_COST * (placement.fret - open_fret) + STRETCH_COST * _STRETCHES[placement.fret] ** 2.0
    costs += HIGH_FRET_COST * max(placement.fret - 12, 0) * (placement.string > 2)
    if note.finger:
        ahead = _FRETS_ABOVE_INDEX[placement.fret] - (note.finger - 1)
        costs += PIN_OFFSET_COST * np.maximum(ahead, -ahead - 0.7 * (note.finger > 2))  # ring and little often tuck in
    return costs
