"""Fits the weights of the fingering costs to guitarists' own choices, and writes assets/guitar/fingering.toml.

    python -m tools.fit_fingering FOLDER

FOLDER holds chords.tsv and mutopia/notes.tsv. Only the shapes and pieces whose CRC-32 is even are read; the others are
kept for scoring. The method is an averaged structured perceptron with a ramp loss, so a finger mark that no sensible
hand would follow, as where its string was inferred wrongly, has no effect.
"""

import argparse
import csv
import textwrap
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenes.guitar.fingering.costs import HAND_STATE, WEIGHTS_FILE, Record, fingers_cost, guitarist_record, wrist_cost
from scenes.guitar.fingering.guitarist import AVERAGE_GUITARIST, SILENT, is_playable
from scenes.guitar.fingering.onsets import build_onsets, gather_chords
from scenes.guitar.fingering.search import search_hand_states
from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.piece import Chord, Note
from viewer.storage.kernels import kernel

EPOCHS = 10
LEARNING_RATE = 0.012
WEIGHT_DECAY = 0.02  # the fraction of the way back to the initial weights, in each epoch
HOPE_COST, FEAR_MARGIN = 2.5, 0.5  # the most that is paid to follow a mark, and the margin by which it should win
CHORD_REPEATS = 2  # in each epoch

NO_CAPO = (0,) * STRINGS
QUARTER_DURATION = 0.75  # seconds, at 80 beats a minute
PASSAGE_ONSETS = 32
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11), (0, 3, 5, 7, 10), range(12))  # semitones above the key
DRILL_POSITIONS = (1, 1, 1, 1, *range(1, 11))  # a learner spends the longest in the first
DRILL_DURATIONS = (0.125, 0.25, 0.5)  # of each note, in seconds

HEADER = """\
# The weights of the fingering costs, written by `python -m tools.fit_fingering`. See docs/fingering.md.
# Fingers run from the index, strings from the high E, and pairs of fingers as 1-2, 1-3, 1-4, 2-3, 2-4, 3-4.
#
# Fitted on chords-db (github.com/tombatossals/chords-db; MIT licence; Copyright (c) 2016 David Rubert) and on finger
# marks in editions from the Mutopia Project (mutopiaproject.org; public domain, or Creative Commons
# Attribution-ShareAlike 2.5, 3.0 or 4.0), typeset by Glen Larsen, Jeffrey Olson, Dennis Burns, Fabrice De Volder and
# Stewart Holmes. This file is shared under creativecommons.org/licenses/by-sa/4.0.
"""


class Term(NamedTuple):
    """One key of the weights' file."""

    comment: str
    initial: Any  # a number or a table, from which the fit starts and towards which it decays
    min_fraction: float = 0  # a lower bound on the fitted weights, as a fraction of `initial`; 0 for none


TERMS = {
    "effort": Term("Pressing a note, by finger", [0, 0.05, 0.15, 0.3]),
    "solo": Term("Pressing a note while nothing else sounds, by finger", np.zeros(4)),
    "by_string_low": Term("Pressing a note on the first three frets, by finger and string", np.zeros((4, 6))),
    "by_string_high": Term("Pressing a note above the third fret, by finger and string", np.zeros((4, 6))),
    "by_fret": Term("Pressing a note, by finger and by fret from the first to the fifth or above", np.zeros((4, 5))),
    "contraction": Term(
        "A finger one or two frets behind its own fret, by finger", [[1.5, 3], [0.8, 3], [0.5, 2], [0.4, 1.5]], 0.3
    ),
    "extension": Term("Each fret that a finger reaches ahead of its own fret, by finger", [1.5, 1.2, 1.2, 1], 0.5),
    "position": Term("Fretting in first position, in second, or in any higher", [0, 0.05, 0.1]),
    "chord_fingers": Term(
        "The set of fingers in a chord of four notes or more, by the sum of 1, 2, 4 and 8 for its fingers", np.zeros(16)
    ),
    "pair_frets": Term(
        "Two fingers down together, by pair and by 0 to 4 frets between them",
        [
            [0.2, 0, 1, 2, 3],
            [0.6, 0.2, 0, 1, 2],
            [1, 0.6, 0.2, 0, 0.5],
            [0.1, 0, 1.5, 3, 3],
            [0.6, 0.2, 0, 1, 2],
            [0.1, 0, 1.5, 3, 3],
        ],
    ),
    "pair_strings": Term(
        "Two fingers down together, by pair and by the higher finger's strings to the treble side: -3, -2, -1, 1, 2, 3",
        np.zeros((6, 6)),
    ),
    "pair_crossed": Term("Two fingers at one fret, the higher one on the bass side, by pair", [1.5] * 6, 0.5),
    "pair_span": Term("The square of two fingers' distance over their comfortable reach, by pair", [0.3] * 6, 0.5),
    "barre": Term(
        "A barre, by finger and by 2 to 6 strings",
        [[0.5, 0.5, 0.6, 0.7, 0.8], [2, 2.5, 8, 9, 10], [2, 2, 3, 9, 9], [2, 2, 9, 9, 9]],
    ),
    "arched_barre": Term("A barre that must leave a thinner string ringing", 1.5, 0.5),
    "barre_with_open": Term("An index barre while an open string sounds", 1.6, 0.8),
    "barre_with_fingers": Term("Each note of an index barre while other fingers are down", 0.0),
    "next_frets": Term(
        "A finger following another that has left another string, by pair and by -1 to 4 frets between them",
        np.zeros((6, 6)),
    ),
    "next_strings": Term(
        "A finger following another that has left another string, by whether their frets differ and by whether the "
        "higher finger is on the treble side",
        np.zeros((2, 2)),
    ),
    "next_on_string": Term(
        "A finger following another on one string, by pair and by -1 to 4 frets between them",
        np.outer([0, 0, 0, 1, 0.5, 1.5], [1, 0, 0, 0, 0, 0]),  # a shift leaves from the index or lands on it
    ),
    "repeat_note": Term("A finger returning to its last note", -0.3),
    "substitution": Term("A recent note played again with another finger", 0.5, 0.5),
    "hop": Term(
        "A finger hopping from its last note. Rows: along the string, across the fret, into a barre, diagonally. "
        "Columns: times the last note's recency, if the notes are legato, times the square of the urgency.",
        [[0.1, 0.2, 0.3], [0.2, 1, 1], [0.1, 0.3, 0.2], [0.2, 1, 1]],
        0.5,
    ),
    "shift": Term(
        "A change of position: always, times the last fretted note's recency, and times the urgency",
        [0.1, 0.6, 0.5],
        0.6,
    ),
    "shift_distance": Term("Each 10 cm of a shift, in the same three parts", [0.05, 0.3, 0.4], 0.5),
    "early_release": Term("A ringing note cut short: always, and for each second lost, up to one", [1.5, 3], 0.8),
}

# The fit keeps all weights in one flat vector, which it views as a record of this type for the search.
WEIGHTS = np.dtype([(name, np.float64, np.shape(term.initial)) for name, term in TERMS.items()])
INITIAL_WEIGHTS = np.concatenate([np.ravel(term.initial) for term in TERMS.values()])
_MIN_FRACTIONS = np.concatenate([np.full(np.size(term.initial), term.min_fraction) for term in TERMS.values()])
MIN_WEIGHTS = np.where(_MIN_FRACTIONS > 0, INITIAL_WEIGHTS * _MIN_FRACTIONS, -np.inf)


@dataclass(frozen=True, eq=False)
class FingeringExample:
    """A chord or a passage as a guitarist fingered it."""

    source: str  # a chord's shape, or a piece's name
    onsets: np.ndarray  # with the guitarist's fingers as pins
    listed_grips: frozenset[tuple[int, ...]] = frozenset()  # for a chord, every grip that counts as right


def main() -> None:
    """Fits and writes the weights, or cross-validates the fit."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    parser.add_argument("--folds", type=int, help="cross-validate in this many folds, and write nothing")
    arguments = parser.parse_args()
    chords, passages = list(read_chords(arguments.folder)), list(read_passages(arguments.folder))
    if arguments.folds:
        print("Held out: {:.1%} of chords, {:.1%} of marks".format(*cross_validate(chords, passages, arguments.folds)))
    else:
        arguments.out.write_text(format_toml(fit_weights(chords, passages)), encoding="utf-8")


def fit_weights(chords: list[FingeringExample], passages: list[FingeringExample], epochs: int = EPOCHS) -> np.ndarray:
    """The weight vector, averaged over the last three quarters of the updates."""
    examples, random = chords * CHORD_REPEATS + passages + list(generate_drills()), np.random.default_rng(0)
    weights, history = INITIAL_WEIGHTS, []
    for _ in range(epochs):
        for index in random.permutation(len(examples)):
            weights = weights - LEARNING_RATE * _loss_gradient(examples[index], weights)
            weights = np.maximum(weights + WEIGHT_DECAY / len(examples) * (INITIAL_WEIGHTS - weights), MIN_WEIGHTS)
            history.append(weights)
    return np.mean(history[len(history) // 4 :], axis=0)


def count_matches(examples: list[FingeringExample], weights: np.ndarray) -> tuple[int, int]:
    """How many whole chords or single marks the search matches with no pins, and how many there are."""
    matches: list[bool] = []
    for example in examples:
        grips, pins = _search(example, weights, 0.0)["grip"], example.onsets["pin"]
        if example.listed_grips:
            matches.append(tuple(grips[0]) in example.listed_grips)
        else:
            matches.extend((grips == pins)[pins > 0])
    return sum(matches), len(matches)


def cross_validate(chords: list[FingeringExample], passages: list[FingeringExample], folds: int) -> np.ndarray:
    """The fractions of chords and of marks that are matched when their shape or piece is left out of the fit."""
    sources = dict.fromkeys(example.source for example in chords + passages)
    fold_of = {source: index % folds for index, source in enumerate(sources)}
    counts = np.zeros((2, 2))
    for fold in range(folds):
        training = [[example for example in kind if fold_of[example.source] != fold] for kind in (chords, passages)]
        weights = fit_weights(training[0], training[1])
        for row, examples in enumerate((chords, passages)):
            counts[row] += count_matches([example for example in examples if fold_of[example.source] == fold], weights)
    return counts[:, 0] / counts[:, 1]


def format_toml(weights: np.ndarray) -> str:
    """The text of the weights' file, with two decimals."""
    record, text = (weights.round(2) + 0.0).view(WEIGHTS)[0], HEADER
    for name, term in TERMS.items():
        rows = record[name].tolist()
        value = "[\n" + "".join(f"    {row},\n" for row in rows) + "]" if record[name].ndim == 2 else rows
        text += f"\n{textwrap.fill(term.comment, 120, initial_indent='# ', subsequent_indent='# ')}\n{name} = {value}\n"
    return text


def read_chords(folder: Path) -> Iterator[FingeringExample]:
    """An example for each chord shape, at the fret where it first occurs, with its commonest fingering."""
    chords: dict[str, Chord] = {}
    grips: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for row in _read_rows(folder / "chords.tsv"):
        if row["check"] != "ok":
            continue
        frets = {STRINGS - index: int(fret) for index, fret in enumerate(row["frets"].split()) if fret != "x"}
        lowest = min((fret for fret in frets.values() if fret), default=0)
        shape = str(tuple((string, fret and fret - lowest + 1) for string, fret in frets.items()))
        if lowest and _is_for_training(shape):
            chords.setdefault(shape, [Note(0.0, 1.0, 0, string, fret) for string, fret in frets.items()])
            grips[shape][tuple(map(int, row["fingers"].split()[::-1]))] += 1
    for shape, chord in chords.items():
        if is_playable(chord, NO_CAPO, AVERAGE_GUITARIST):
            [(grip, _)] = grips[shape].most_common(1)
            pinned = [replace(note, finger=grip[note.string - 1]) for note in chord]
            yield FingeringExample(shape, build_onsets([pinned]), frozenset(grips[shape]))


def read_passages(folder: Path) -> Iterator[FingeringExample]:
    """Short passages with their editors' finger marks, less the chords whose inferred strings are unplayable."""
    pieces: dict[str, list[Note]] = defaultdict(list)
    for row in _read_rows(folder / "mutopia" / "notes.tsv"):
        if _is_for_training(row["piece"]) and row["fret"] and int(row["fret"]) >= 0:
            time, duration = (QUARTER_DURATION * float(row[name]) for name in ("onset_quarters", "duration_quarters"))
            finger = int(row["human_finger"]) if row["human_finger"] in ("1", "2", "3", "4") else 0
            string, fret = int(row["string_1_is_high_e"]), int(row["fret"])
            pieces[row["piece"]].append(Note(time, duration, int(row["midi"]), string, fret, finger))
    for name, notes in pieces.items():
        chords = [chord for chord in gather_chords(notes) if is_playable(chord, NO_CAPO, AVERAGE_GUITARIST)]
        for start in range(0, len(chords), PASSAGE_ONSETS):
            onsets = build_onsets(chords[start : start + PASSAGE_ONSETS])
            if onsets["pin"].any():
                yield FingeringExample(name, onsets)


def generate_drills() -> Iterator[FingeringExample]:
    """Scales fingered by the teacher's rule of one finger to a fret.

    Editors mark the fingers that a player would not expect, so their marks alone would make this rule look rare.
    """
    random = np.random.default_rng(0)
    for scale, position in product(SCALES, DRILL_POSITIONS):
        key, frets = random.integers(12), range(position if position > 1 else 0, position + 4)
        by_pitch = {_pitch(string, fret): (string, fret) for string in range(STRINGS, 0, -1) for fret in frets}
        run = [by_pitch[pitch] for pitch in sorted(by_pitch) if (pitch - key) % 12 in scale]
        fingered = [(string, fret, fret and fret - position + 1) for string, fret in run]
        yield _drill(fingered, random.choice(DRILL_DURATIONS))
    # Chromatic runs with a shift after every four notes, along one string and across all six.
    along = [[(string, position) for position in (1, 5, 9)] for string in (1, 3, 5)]
    across = [[(string, lowest + string - 1) for string in range(6, 0, -1)] for lowest in (1, 4)]
    for duration, groups in product(DRILL_DURATIONS, along + across):
        fingered = [(string, position + finger - 1, finger) for string, position in groups for finger in (1, 2, 3, 4)]
        yield _drill(fingered, duration)


def _search(example: FingeringExample, weights: np.ndarray, broken_pin_cost: float) -> np.ndarray:
    return search_hand_states(example.onsets, AVERAGE_GUITARIST, weights.view(WEIGHTS)[0], broken_pin_cost)[0]


def _loss_gradient(example: FingeringExample, weights: np.ndarray) -> np.ndarray:
    """The ramp loss's gradient: of the cost of a cheap path that follows the marks, less one that breaks them."""
    fear = _search(example, weights, -FEAR_MARGIN)
    gradient = np.zeros(len(weights))
    if tuple(fear["grip"][0]) in example.listed_grips:
        return gradient
    hope = _search(example, weights, HOPE_COST)
    # The costs are piecewise linear in the weights, so finite differences are exact. Row 0 is unperturbed.
    perturbed = (weights + 1e-4 * np.eye(len(weights) + 1, len(weights), -1)).view(WEIGHTS).ravel()
    guitarist, start, differs = guitarist_record(AVERAGE_GUITARIST), np.zeros(1, HAND_STATE)[0], hope != fear
    for index in np.flatnonzero(differs | np.roll(differs, 1)):
        for sign, states in ((1, hope), (-1, fear)):
            before = states[index - 1] if index else start
            costs = _move_costs(before, states[index], example.onsets[index], perturbed, guitarist)
            gradient += sign * (costs[1:] - costs[0]) / 1e-4
    return gradient


@kernel
def _move_costs(before: Record, after: Record, onset: Record, weights: np.ndarray, guitarist: Record) -> np.ndarray:
    """The cost of one move under each of several records of weights."""
    shape, costs = np.empty(STRINGS, np.int8), np.empty(len(weights))
    for string in range(STRINGS):
        fret = onset.shape[string] if onset.struck[string] else onset.last_shape[string]
        shape[string] = fret if after.ringing[string] else SILENT
    for row in range(len(weights)):
        costs[row] = fingers_cost(before, after, shape, onset, weights[row], guitarist)
        costs[row] += wrist_cost(before, after, onset, weights[row], guitarist)
    return costs


def _drill(run: list[tuple[int, int, int]], duration: float) -> FingeringExample:
    """An example that goes up and down a run of (string, fret, finger)."""
    chords = [
        [Note(index * duration, duration, _pitch(string, fret), string, fret, finger)]
        for index, (string, fret, finger) in enumerate(run + run[-2::-1])
    ]
    return FingeringExample("drill", build_onsets(chords))


def _pitch(string: int, fret: int) -> int:
    return STANDARD_TUNING[string - 1] + fret


def _read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))


def _is_for_training(source: str) -> bool:
    return zlib.crc32(source.encode()) % 2 == 0


if __name__ == "__main__":
    main()
