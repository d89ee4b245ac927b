"""Fits the weights of the fingering costs to guitarists' own choices.

    python -m scenes.guitar.fingering.fit FOLDER

FOLDER holds chords.tsv and mutopia/notes.tsv. The method is an averaged structured perceptron with a ramp loss, so that
a mark which no sensible hand would follow, as where its string was inferred wrongly, teaches nothing.
"""

import argparse
import textwrap
from pathlib import Path

import numpy as np

from scenes.guitar.fingering.beam import cheapest_hands
from scenes.guitar.fingering.costs import player_of, step_costs
from scenes.guitar.fingering.examples import Example, chord_examples, drill_examples, piece_examples
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.moves import HAND
from scenes.guitar.fingering.weights import FITTED, TERMS, WEIGHTS, flattened

EPOCHS = 10
RATE = 0.012
PULL = 0.02  # of the way back to the first guess, in each epoch
HOPE, FEAR = 2.5, 0.5  # the cost that is spent to follow a mark, and the margin by which it should win
CHORD_REPEATS = 2  # in each epoch

CREDIT = """\
# The weights of the fingering costs, written by `python -m scenes.guitar.fingering.fit`. See docs/fingering.md.
# Fingers run from the index, strings from the high E, and pairs of fingers as 1-2, 1-3, 1-4, 2-3, 2-4, 3-4.
#
# Fitted on chords-db (github.com/tombatossals/chords-db; MIT licence; Copyright (c) 2016 David Rubert) and on finger
# marks in editions from the Mutopia Project (mutopiaproject.org; public domain, or Creative Commons
# Attribution-ShareAlike 2.5, 3.0 or 4.0), typeset by Glen Larsen, Jeffrey Olson, Dennis Burns, Fabrice De Volder and
# Stewart Holmes. This file is shared under creativecommons.org/licenses/by-sa/4.0.
"""

AVERAGE = Guitarist()
FIRST_GUESS = flattened({name: term.first_guess for name, term in TERMS.items()})
LEAST = flattened(
    {
        name: np.multiply(term.first_guess, term.least_share)
        if term.least_share
        else np.full(WEIGHTS[name].shape, -np.inf)
        for name, term in TERMS.items()
    }
)


def fit(chords: list[Example], passages: list[Example], epochs: int = EPOCHS) -> np.ndarray:
    examples, random = chords * CHORD_REPEATS + passages + list(drill_examples()), np.random.default_rng(0)
    weights, history = FIRST_GUESS, []
    for _ in range(epochs):
        for index in random.permutation(len(examples)):
            weights = weights - RATE * _gradient(examples[index], weights)
            weights = np.maximum(weights + PULL / len(examples) * (FIRST_GUESS - weights), LEAST)
            history.append(weights)
    return np.mean(history[len(history) // 4 :], axis=0)


def _gradient(example: Example, weights: np.ndarray) -> np.ndarray:
    """Of the cost of a cheap fingering that follows the marks, less that of a cheap one that breaks them."""
    feared, _ = cheapest_hands(example.onsets, AVERAGE, weights, -FEAR)
    gradient = np.zeros(len(weights))
    if tuple(feared["grip"][0]) in example.also_right:
        return gradient
    hoped, _ = cheapest_hands(example.onsets, AVERAGE, weights, HOPE)
    # The costs are piecewise linear, so a nudge to each weight in turn finds their slopes.
    nudged = (weights + 1e-4 * np.eye(len(weights) + 1, len(weights), -1)).view(WEIGHTS).ravel()
    player, start, differs = player_of(AVERAGE), np.zeros(1, HAND), hoped != feared
    for index in np.flatnonzero(differs | np.roll(differs, 1)):
        for sign, hands in ((1, hoped), (-1, feared)):
            costs = step_costs(
                hands[index - 1] if index else start[0], hands[index], example.onsets[index], nudged, player
            )
            gradient += sign * (costs[1:] - costs[0]) / 1e-4
    return gradient


def agreement(examples: list[Example], weights: np.ndarray) -> tuple[int, int]:
    """How many whole chords or single marks are matched, and how many there are."""
    matches: list[bool] = []
    for example in examples:
        grips, pins = cheapest_hands(example.onsets, AVERAGE, weights, 0.0)[0]["grip"], example.onsets["pin"]
        matches += [tuple(grips[0]) in example.also_right] if example.also_right else list((grips == pins)[pins > 0])
    return sum(matches), len(matches)


def cross_validate(chords: list[Example], passages: list[Example], folds: int) -> np.ndarray:
    """The shares of chords and of marks that are matched when their shape or piece is left out of the fit."""
    sources = dict.fromkeys(example.source for example in chords + passages)
    fold_of = {source: index % folds for index, source in enumerate(sources)}
    counts = np.zeros((2, 2))
    for fold in range(folds):
        weights = fit(
            [one for one in chords if fold_of[one.source] != fold],
            [one for one in passages if fold_of[one.source] != fold],
        )
        counts += [
            agreement([one for one in kind if fold_of[one.source] == fold], weights) for kind in (chords, passages)
        ]
    return counts[:, 0] / counts[:, 1]


def as_toml(weights: np.ndarray) -> str:
    record, text = (weights.round(2) + 0.0).view(WEIGHTS)[0], CREDIT
    for name, term in TERMS.items():
        rows = record[name].tolist()
        value = "[\n" + "".join(f"    {row},\n" for row in rows) + "]" if record[name].ndim == 2 else rows
        text += f"\n{textwrap.fill(term.meaning, 120, initial_indent='# ', subsequent_indent='# ')}\n{name} = {value}\n"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=FITTED)
    parser.add_argument("--folds", type=int, help="cross-validate in this many folds, and write nothing")
    arguments = parser.parse_args()
    chords, passages = list(chord_examples(arguments.folder)), list(piece_examples(arguments.folder))
    if arguments.folds:
        print("Held out: {:.1%} of chords, {:.1%} of marks".format(*cross_validate(chords, passages, arguments.folds)))
    else:
        arguments.out.write_text(as_toml(fit(chords, passages)), encoding="utf-8")


if __name__ == "__main__":
    main()
