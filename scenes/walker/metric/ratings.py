"""A rating holds the differences that were judged, not frame numbers, so it outlives the graph that it was made on.

It is written as a verdict and each joint's difference in degrees, such as "bad hip=31.5 knee=40". One left out is 0.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from scenes.walker.metric.joints import JOINTS
from viewer.errors import UserError, quote
from viewer.storage.folders import ASSETS

EXAMPLES = ASSETS / "walker" / "ratings.toml"
MOST_RATINGS, MOST_DEGREES = 2000, 2000.0
OWN_SAY = 3.0  # a user's rating counts as so many examples


@dataclass(frozen=True, eq=False)
class Ratings:
    differences: np.ndarray  # (ratings, joints) square degrees
    is_bad: np.ndarray
    says: np.ndarray  # how much each counts

    def __len__(self) -> int:
        return len(self.is_bad)

    def __getitem__(self, which: slice | np.ndarray) -> "Ratings":
        return Ratings(self.differences[which], self.is_bad[which], self.says[which])

    @property
    def has_both(self) -> bool:
        return 0 < self.is_bad.sum() < len(self)


@lru_cache(8)
def read_ratings(own: tuple[str, ...], with_examples: bool) -> Ratings:
    """The examples come first."""
    if len(own) > MOST_RATINGS:
        raise UserError(f"There may be {MOST_RATINGS:,} ratings. Take some out.")
    examples = [*chain(*tomllib.loads(EXAMPLES.read_text("utf-8")).values())] if with_examples else []
    table = np.array([_parse(line) for line in (*examples, *own)]).reshape(-1, 1 + len(JOINTS))
    return Ratings(table[:, 1:] ** 2, table[:, 0] > 0, np.repeat([1, OWN_SAY], [len(examples), len(own)]))


def rated(own: Sequence[str], differences: np.ndarray, is_bad: bool) -> tuple[str, ...]:
    """With one more, which takes the place of any earlier rating of the same transition."""
    figures = " ".join(f"{name}={np.sqrt(value):.1f}" for name, value in zip(JOINTS, differences, strict=True))
    return (*(line for line in own if not line.endswith(figures)), f"{'bad' if is_bad else 'good'} {figures}")


def _parse(line: str) -> list[float]:
    try:
        verdict, *words = re.sub(r"[=:;°]|,(?!\d)", " ", line.lower()).split()
        degrees = {name: float(number) for name, number in zip(words[::2], words[1::2], strict=True)}
        is_sound = all(name in JOINTS and 0 <= value <= MOST_DEGREES for name, value in degrees.items())
        if verdict in ("good", "bad") and is_sound and 0 < 2 * len(degrees) == len(words):
            return [verdict == "bad", *(degrees.get(name, 0) for name in JOINTS)]
    except ValueError:
        pass
    raise UserError(
        f"{quote(line)} is no rating. Write good or bad, and then JOINT=DEGREES, from 0 to {MOST_DEGREES:,.0f}, "
        f"once for any of {', '.join(JOINTS)}."
    )
