"""Ratings of transitions, and the text that they are stored as.

A rating holds the differences that were judged, not frame numbers, so it outlives the graph that it was made on. It is
written as a verdict and each joint's difference in degrees, such as "bad hip=31.5 knee=40". A joint left out is 0.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from viewer.errors import UserError, quote
from viewer.storage.folders import ASSETS

JOINTS = ("pelvis", "back", "neck", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
EXAMPLES_FILE = ASSETS / "walker" / "ratings.toml"
MAX_RATINGS, MAX_DEGREES = 2000, 2000.0
CANDIDATE_COUNT = 200  # transitions that are offered for rating
USER_IMPORTANCE = 3.0  # a user's rating counts as so many of the examples


@dataclass(frozen=True, eq=False)
class Ratings:
    """Rated transitions, one to a row."""

    differences: np.ndarray  # (ratings, joints) square degrees
    is_bad: np.ndarray
    importances: np.ndarray  # how much each counts in the fit

    def __len__(self) -> int:
        return len(self.is_bad)

    def __getitem__(self, rows: slice | np.ndarray) -> "Ratings":
        return Ratings(self.differences[rows], self.is_bad[rows], self.importances[rows])

    @property
    def has_both_verdicts(self) -> bool:
        return 0 < self.is_bad.sum() < len(self)


@lru_cache(8)
def read_ratings(lines: tuple[str, ...], with_examples: bool) -> Ratings:
    """Parses the user's ratings, which follow the built-in examples. Raises `UserError` for a bad line."""
    if len(lines) > MAX_RATINGS:
        raise UserError(f"There may be {MAX_RATINGS:,} ratings. Take some out.")
    examples = [*chain(*tomllib.loads(EXAMPLES_FILE.read_text("utf-8")).values())] if with_examples else []
    table = np.array([_parse_rating(line) for line in (*examples, *lines)]).reshape(-1, 1 + len(JOINTS))
    return Ratings(table[:, 1:] ** 2, table[:, 0] > 0, np.repeat([1, USER_IMPORTANCE], [len(examples), len(lines)]))


def add_rating(lines: Sequence[str], differences: np.ndarray, is_bad: bool) -> tuple[str, ...]:
    """The lines with one more rating, which replaces any earlier one of the same transition."""
    degrees = " ".join(f"{name}={np.sqrt(value):.1f}" for name, value in zip(JOINTS, differences, strict=True))
    return (*(line for line in lines if not line.endswith(degrees)), f"{'bad' if is_bad else 'good'} {degrees}")


def _parse_rating(line: str) -> list[float]:
    """Whether it is bad, and then each joint's degrees."""
    try:
        verdict, *words = re.sub(r"[=:;°]|,(?!\d)", " ", line.lower()).split()
        degrees = {name: float(number) for name, number in zip(words[::2], words[1::2], strict=True)}
        is_valid = all(name in JOINTS and 0 <= value <= MAX_DEGREES for name, value in degrees.items())
        if verdict in ("good", "bad") and is_valid and 0 < 2 * len(degrees) == len(words):
            return [verdict == "bad", *(degrees.get(name, 0) for name in JOINTS)]
    except ValueError:
        pass
    form = f"JOINT=DEGREES, from 0 to {MAX_DEGREES:,.0f}, once for any of {', '.join(JOINTS)}"
    raise UserError(f"{quote(line)} is no rating. Write good or bad, and then {form}.")
