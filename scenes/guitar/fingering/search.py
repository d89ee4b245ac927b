"""Fingers a piece by a beam search over the states of the hand, and reports what cannot be played as written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from scenes.guitar.fingering import costs
from scenes.guitar.fingering.costs import BROKEN_PIN_COST, HAND_STATE, Record
from scenes.guitar.fingering.guitarist import Guitarist, find_grips
from scenes.guitar.fingering.onsets import build_onsets, gather_chords, sort_notes
from scenes.guitar.fingering.strings import assign_strings
from scenes.guitar.fingering.voicings import make_playable
from scenes.guitar.piece import FINGER_NAMES, Chord, Note, Piece

BEAM_WIDTH = 112  # distinct hand states that are kept at each onset
_STATE_BYTES = np.dtype((np.void, HAND_STATE.itemsize))  # a state as plain bytes, which are quick to copy and hash


@dataclass(frozen=True)
class Flaw:
    """A note that is not played as written. Its time and string identify it in the fingered piece."""

    time: float
    string: int
    bar: int  # as written
    problem: str  # for the user to read


@dataclass(frozen=True)
class Fingering:
    """A fingered piece and its flaws."""

    piece: Piece  # each note lasts as long as it really sounds, so one that is left out has no duration
    flaws: tuple[Flaw, ...]  # sorted by time


def finger_piece(piece: Piece, guitarist: Guitarist, transpose: int = 0) -> Fingering:
    """Transposes a piece by some semitones, and gives every note a string, a fret and, if it is fretted, a finger.

    A finger that a note already has is kept wherever possible. Onsets never change.
    """
    piece = assign_strings(piece, transpose)
    chords: list[Chord] = []
    notes: list[Note] = []
    problems: list[tuple[Note, str]] = []
    for chord in gather_chords(piece.notes):
        played, left_out, chord_problems = make_playable(chord, piece, guitarist)
        chords += [played] if played else []
        notes += left_out
        problems += chord_problems

    states, _ = search_hand_states(build_onsets(chords, piece.open_frets), guitarist, costs.fitted_weights())
    for written, note in _apply_states(chords, states):
        notes.append(note)
        if note.finger and written.finger not in (0, note.finger):
            reason = "is disabled" if written.finger in guitarist.disabled else "cannot take this note"
            problems.append((note, f"the {FINGER_NAMES[written.finger - 1]} finger {reason}"))

    flaws = [Flaw(note.time, note.string, piece.bar_number(note.time), problem) for note, problem in problems]
    return Fingering(replace(piece, notes=sort_notes(notes)), tuple(sorted(flaws, key=lambda flaw: flaw.time)))


def search_hand_states(
    onsets: np.ndarray, guitarist: Guitarist, weights: Record, broken_pin_cost: float = BROKEN_PIN_COST
) -> tuple[np.ndarray, float]:
    """The cheapest path that the beam finds: a `HAND_STATE` after each of `onsets`, and the total cost."""
    record = costs.guitarist_record(guitarist, broken_pin_cost)
    states, path_costs = np.zeros(1, _STATE_BYTES), np.zeros(1)
    beams: list[np.ndarray] = []  # the states kept at each onset, cheapest first
    parents: list[np.ndarray] = []  # for each of them, its parent's index in the beam before
    for onset, shape in zip(onsets, onsets["shape"].tolist(), strict=True):
        grips = find_grips(tuple(shape), guitarist)
        successors = np.empty((len(states), len(grips), len(costs.POSITION_OFFSETS)), _STATE_BYTES)
        before, after = states.view(HAND_STATE), successors.view(HAND_STATE)
        move_costs = costs.expand_states(before, grips, onset, weights, record, after)
        totals = (path_costs[:, None, None] + move_costs).ravel()
        kept = _cheapest_distinct(successors.ravel(), totals)
        parents.append(kept // move_costs[0].size)
        if guitarist.read_ahead is not None:
            survives = _shares_best_ancestor(parents, guitarist.read_ahead)
            kept, parents[-1] = kept[survives], parents[-1][survives]
        states, path_costs = successors.ravel()[kept], totals[kept]
        beams.append(states)

    path, best = np.empty(len(onsets), _STATE_BYTES), 0
    for index in reversed(range(len(onsets))):
        path[index], best = beams[index][best], parents[index][best]
    return path.view(HAND_STATE), float(path_costs[0])


def _cheapest_distinct(states: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The indices of the `BEAM_WIDTH` cheapest distinct states, cheapest first."""
    possible = np.flatnonzero(totals < np.inf)
    order = possible[np.argsort(totals[possible])]
    first_indices: dict[bytes, int] = {}
    for start in range(0, len(order), BEAM_WIDTH):  # in batches, since most states are never needed
        batch = order[start : start + BEAM_WIDTH]
        for index, state in zip(batch.tolist(), states[batch].tolist(), strict=True):
            first_indices.setdefault(state, index)
        if len(first_indices) >= BEAM_WIDTH:
            break
    return np.array(list(first_indices.values())[:BEAM_WIDTH])


def _shares_best_ancestor(parents: list[np.ndarray], read_ahead: int) -> np.ndarray:
    """Which of the newest states have the cheapest one's ancestor, `read_ahead` onsets back. That choice is final."""
    ancestors = np.arange(len(parents[-1]))
    for back in range(1, min(read_ahead, len(parents)) + 1):
        ancestors = parents[-back][ancestors]
        if back % 16 == 0 and not np.ptp(ancestors):  # all paths have merged
            break
    return ancestors == ancestors[0]


def _apply_states(chords: list[Chord], states: np.ndarray) -> Iterator[tuple[Note, Note]]:
    """Each note as written and as played, last first: with its finger, and ending when its string is next stopped."""
    stop_times: dict[int, float] = {}  # by string
    grips, ringing = states["grip"].tolist(), states["ringing"].tolist()
    for chord, grip, rings in zip(chords[::-1], grips[::-1], ringing[::-1], strict=True):
        for note in chord:
            stop = stop_times.get(note.string, np.inf)
            duration = note.duration if note.end <= stop + 1e-9 else stop - note.time
            yield note, replace(note, finger=grip[note.string - 1], duration=duration)
        released = [string for string, is_ringing in enumerate(rings, 1) if not is_ringing]
        stop_times |= dict.fromkeys([note.string for note in chord] + released, chord[0].time)
