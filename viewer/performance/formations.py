"""Formations: where each member of a group stands, and the paths on which they change from one to another.

Places are ground positions from the lead's, which is the first. Every formation but the ring leaves each performer a
window: a gap between those in front, through which the middle of the audience sees them.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
import scipy

Formation = Literal["wedge", "line", "rows", "ring", "arc", "diagonal", "zigzag"]
FORMATIONS: tuple[Formation, ...] = get_args(Formation)

SPACING = 1.9  # metres between performers, which the humanoid's outstretched arms do not bridge
WINDOW = 0.33  # the least gap from side to side between any two, as a fraction of the spacing
ROW_DEPTH = 0.85  # from one row to the next, likewise
MAX_ROW_LENGTH = 9  # performers
PATH_POINTS = 25

# How far upstage each shape is, from -1 at one end of a row to 1 at the other; the depth that each pair of performers
# adds, and the greatest depth, in spacings.
_SHAPES: dict[Formation, tuple[Callable[[np.ndarray], np.ndarray], float, float]] = {
    "wedge": (np.abs, 0.7, 1.8),
    "line": (np.zeros_like, 0, 0),
    "rows": (np.zeros_like, 0, 0),
    "arc": (lambda across: -np.square(across), 0.45, 1.0),
    "diagonal": (np.negative, 0.5, 1.3),
    "zigzag": (lambda across: 1 - np.abs(1 - np.abs(across) * 3 % 2), 0.7, 1.3),
}


@lru_cache(64)
def formation_places(formation: Formation, count: int) -> np.ndarray:
    """The places (count,) of a formation, at least 1 apart, from the middle outwards. Multiply them by a spacing."""
    if formation == "ring":
        return _ring(count)
    shape, depth_per_pair, max_depth = _SHAPES[formation]
    across = np.arange(count) - (count - 1) / 2
    across = across[np.argsort(np.abs(across), kind="stable")]
    pairs, half_width = np.abs(across).astype(int), max((count - 1) / 2, 1)
    rows = -(-count // MAX_ROW_LENGTH)
    rows = {"line": 1, "rows": max(rows, 2)}.get(formation, rows)
    depths = ROW_DEPTH * (pairs % rows) + shape(across / half_width) * min(depth_per_pair * half_width, max_depth)
    depths -= depths[0]

    # Each pair goes out along lines of sight from the audience, until it has a window and room for its arms.
    widening = 1 + depths / audience_distance(count)
    places, sight_line = np.zeros(count, complex), -WINDOW * (1 if count % 2 else 0.5)
    for pair in range(pairs[-1] + 1):
        own, candidates = pairs == pair, sight_line + WINDOW + np.linspace(0, 1.5, 151)
        trials = np.tile(places[pairs <= pair], (len(candidates), 1))
        trials[:, -own.sum() :] = -depths[own] + 1j * np.outer(candidates, np.sign(across[own]) * widening[own])
        first_clear = (_gaps(trials)[:, -2:].min(axis=(1, 2)) > 1 - 1e-9).argmax()
        places[pairs <= pair], sight_line = trials[first_clear], candidates[first_clear]
    return places - places[0]


def audience_distance(count: int) -> float:
    """The spacings from the lead to the eye for which windows are left: about where a camera holds the whole group."""
    return 4 + 0.3 * count


def assign_places(current: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`places` in the order of the performers who go to them from `current`. The lead keeps the first.

    The sum of squared distances is least, so straight paths taken in step never cross (Turpin, Michael and Kumar 2014).
    """
    order = scipy.optimize.linear_sum_assignment(np.abs(current[1:, None] - places[1:]) ** 2)[1]
    return np.append(places[0], places[1:][order])


def detours(start: np.ndarray, end: np.ndarray, spacing: float) -> np.ndarray:
    """What to add (PATH_POINTS, count) to the straight paths between two sets of places, to keep all `spacing` apart.

    Pairs that are too close are pushed apart and the paths are smoothed, in turn. The lead and both ends stay put.
    """
    straight = np.linspace(start, end, PATH_POINTS)
    spacing = min(spacing, _gaps(straight[[0, -1]]).min())
    offsets = np.zeros_like(straight)
    for iteration in range(40):
        places = (straight + offsets)[1:-1]
        if (gaps := _gaps(places)).min() > 0.99 * spacing:
            break
        pushes = (places[:, :, None] - places[:, None]) * np.maximum(spacing / np.maximum(gaps, 1e-6) - 1, 0)
        offsets[1:-1, 1:] += 0.6 * pushes.sum(axis=2)[:, 1:]
        offsets[1:-1] += (0.25 if iteration < 25 else 0.1) * np.diff(offsets, 2, axis=0)
    return offsets


def _ring(count: int) -> np.ndarray:
    """A circle round the lead, with a gap in front."""
    slots = max(count - 1 + count % 2, 2)
    radius = max(0.5 / np.sin(np.pi / slots), 1.3)
    angles = 2 * np.pi * (np.arange(count - 1) + (1 if count % 2 else 0.5)) / slots
    return np.append(0, radius * np.exp(1j * angles))


def _gaps(places: np.ndarray) -> np.ndarray:
    """The distances (..., count, count) between `places` (..., count). Each is infinitely far from itself."""
    return np.abs(places[..., None] - places[..., None, :]) + np.diag(np.full(places.shape[-1], np.inf))
