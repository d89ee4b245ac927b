"""The weights of the fingering costs: what each is for, its value before fitting, and their file.

Fingers run from the index, strings from the high E, and pairs of fingers as 1-2, 1-3, 1-4, 2-3, 2-4, 3-4.
"""

import tomllib
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from viewer.storage.folders import ASSETS

FITTED = ASSETS / "guitar" / "fingering.toml"


class Term(NamedTuple):
    meaning: str
    first_guess: Any  # a number or a table, which the fit starts from and is drawn back to
    least_share: float | None = None  # of the first guess that the fit must leave


TERMS = {
    "effort": Term("A finger pressing a note: by finger", [0, 0.05, 0.15, 0.3]),
    "alone": Term("And more if nothing else sounds", np.zeros(4)),
    "on_string": Term("By finger and string, on the first three frets", np.zeros((4, 6))),
    "on_string_higher": Term("The same above them", np.zeros((4, 6))),
    "on_fret": Term("By finger and fret, from the first to the fifth and above", np.zeros((4, 5))),
    "cramp": Term(
        "A finger one or two frets behind its place in the hand: by finger",
        [[1.5, 3], [0.8, 3], [0.5, 2], [0.4, 1.5]],
        0.3,
    ),
    "stretch": Term("For each fret that it reaches ahead of its place: by finger", [1.5, 1.2, 1.2, 1], 0.5),
    "position": Term("A note in first position, second, or any higher", [0, 0.05, 0.1]),
    "chord_fingers": Term(
        "The fingers of a chord of four notes or more: by the sum of 1, 2, 4 and 8 for each", np.zeros(16)
    ),
    "along": Term(
        "Two fingers down together: by pair, and by 0 to 4 frets between them",
        [
            [0.2, 0, 1, 2, 3],
            [0.6, 0.2, 0, 1, 2],
            [1, 0.6, 0.2, 0, 0.5],
            [0.1, 0, 1.5, 3, 3],
            [0.6, 0.2, 0, 1, 2],
            [0.1, 0, 1.5, 3, 3],
        ],
    ),
    "across": Term(
        "By pair, and by the higher finger's strings to the treble side: -3, -2, -1, 1, 2, 3", np.zeros((6, 6))
    ),
    "twist": Term("At one fret, with the higher finger on the bass side: by pair", [1.5] * 6, 0.5),
    "span": Term("For the square of their distance, as a share of their usual reach: by pair", [0.3] * 6, 0.5),
    "barre": Term(
        "A finger flat on 2 to 6 strings: by finger",
        [[0.5, 0.5, 0.6, 0.7, 0.8], [2, 2.5, 8, 9, 10], [2, 2, 3, 9, 9], [2, 2, 9, 9, 9]],
    ),
    "arched_barre": Term("One that must leave a thinner string ringing", 1.5, 0.5),
    "barre_by_open": Term("An index barre while an open string sounds", 1.6, 0.8),
    "barre_behind": Term("For each note that the index barres while other fingers are down", 0.0),
    "after_along": Term(
        "A finger after another that has lifted from another string: by pair, and by -1 to 4 frets between them",
        np.zeros((6, 6)),
    ),
    "after_across": Term("At one fret or at two, and by the higher finger's side: bass or treble", np.zeros((2, 2))),
    "run": Term(
        "A finger after another on one string: by pair, and by -1 to 4 frets between them",
        np.outer([0, 0, 0, 1, 0.5, 1.5], [1, 0, 0, 0, 0, 0]),  # a shift leaves from the index or lands on it
    ),
    "again": Term("A finger returning to its last note", -0.3),
    "swap": Term("Another finger taking that note", 0.5, 0.5),
    "hop": Term(
        "Dexterity. A finger leaving its last note along the string, across the fret, into a barre, or for anywhere "
        "else: if it was there lately, if the notes touch, and for the square of the haste",
        [[0.1, 0.2, 0.3], [0.2, 1, 1], [0.1, 0.3, 0.2], [0.2, 1, 1]],
        0.5,
    ),
    "shift": Term(
        "The wrist changing position: at all, if a note is just ending, and for the haste", [0.1, 0.6, 0.5], 0.6
    ),
    "shift_distance": Term("The same for each 10 cm", [0.05, 0.3, 0.4], 0.5),
    "let_go": Term("A ringing note cut short: at all, and for each second lost, up to one", [1.5, 3], 0.8),
}

WEIGHTS = np.dtype([(name, np.float64, np.shape(term.first_guess)) for name, term in TERMS.items()])


def flattened(tables: dict[str, Any]) -> np.ndarray:
    """(weights,) numbers, which can be viewed as one record of `WEIGHTS`."""
    return np.concatenate([np.ravel(tables[name]) for name in TERMS]).astype(np.float64)


@cache
def fitted_weights() -> np.ndarray:
    return flattened(tomllib.loads(FITTED.read_text(encoding="utf-8")))
