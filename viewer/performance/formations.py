"""Formations: where each member of a group stands, and the paths on which they change from one to another.

Places are ground positions from the lead's, which is the first. A formation leaves each performer a window: a gap
between those in front, through which the middle of the audience sees them. A large ring's windows are narrow.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
import scipy

Formation = Literal["wedge", "line", "rows", "ring", "arc", "diagonal"]
FORMATIONS: tuple[Formation, ...] = get_args(Formation)

SPACING = 1.9  # metres between performers, which the humanoid's outstretched arms do not bridge
WINDOW = 0.3  # the least gap from side to side between any two, as a fraction of the spacing
ROW_DEPTH = 0.85  # from one row to the next, likewise
MAX_IN_ROWS = (6, 14)  # performers in one row, and in two; more have three
DETOUR_HARMONICS = 3

# How far upstage each shape is, from -1 at one end of a row to 1 at the other; the depth that each pair of performers
# adds, and the greatest depth, in spacings.
_SHAPES: dict[Formation, tuple[Callable[[np.ndarray], np.ndarray], float, float]] = {
    "wedge": (np.abs, 0.7, 1.4),
    "line": (np.zeros_like, 0, 0),
    "rows": (np.zeros_like, 0, 0),
    "arc": (lambda across: -np.square(across), 0.45, 1.0),
    "diagonal": (np.negative, 0.6, 1.3),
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
    rows = 1 + bisect_left(MAX_IN_ROWS, count)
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


def suitable_formations(count: int) -> list[Formation]:
    """The formations that read well for so many: all different, and none too wide for one picture."""
    suitable: list[Formation] = []
    max_width = max(4.2, 1.25 * np.ptp(formation_places("wedge", count).imag))
    for formation in _SHAPES:
        places = formation_places(formation, count)
        is_narrow = np.ptp(places.imag) <= max_width
        if is_narrow and all(np.abs(places - formation_places(other, count)).max() > 0.35 for other in suitable):
            suitable.append(formation)
    return suitable


def audience_distance(count: int) -> float:
    """The spacings from the lead to the eye for which windows are left: about where a camera holds the whole group."""
    return 4 + 0.3 * count


def assign_places(current: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`places` in the order of the performers who go to them from `current`. The lead keeps the first.

    The sum of squared distances is least, so straight paths taken in step never cross (Turpin, Michael and Kumar 2014).
    """
    order = scipy.optimize.linear_sum_assignment(np.abs(current[1:, None] - places[1:]) ** 2)[1]
    return np.append(places[0], places[1:][order])


def find_detours(start: np.ndarray, end: np.ndarray, spacing: float) -> np.ndarray:
    """Bends the straight paths between two sets of places, to keep all `spacing` apart. The lead stays put.

    A bend is a sum of sine waves that vanish at both ends, so it is smooth. Returns their amplitudes
    (harmonics, count), which are fitted to the pushes between pairs that are too close, over and over.
    """
    fractions = np.linspace(0, 1, 17)[1:-1]
    straight, waves = start + np.outer(fractions, end - start), detour_waves(fractions)
    spacing = min(spacing, _gaps(np.stack([start, end])).min())
    amplitudes = np.zeros((DETOUR_HARMONICS, len(start)), complex)
    damping = 1 / np.arange(1, DETOUR_HARMONICS + 1)[:, None] ** 2  # so that one wide bend is preferred to a wiggle
    for _ in range(60):
        places = straight + waves @ amplitudes
        if (gaps := _gaps(places)).min() > 0.98 * spacing:
            break
        pushes = (places[:, :, None] - places[:, None]) * np.maximum(spacing / np.maximum(gaps, 1e-6) - 1, 0)
        amplitudes[:, 1:] += 0.1 * damping * (waves.T @ pushes.sum(axis=2))[:, 1:]
    return amplitudes


def detour_waves(fractions: np.ndarray) -> np.ndarray:
    """The weights (fractions, harmonics) of a detour's amplitudes, at these fractions of the way."""
    return np.sin(np.pi * np.outer(fractions, np.arange(1, DETOUR_HARMONICS + 1)))


def _ring(count: int) -> np.ndarray:
    """A circle round the lead, turned so that the narrowest window is as wide as it can be."""
    slots = max(count - 1, 2)
    angles = 2 * np.pi * (np.arange(count - 1) + np.linspace(0, 1, 48, endpoint=False)[:, None]) / slots
    rings = np.pad(max(0.5 / np.sin(np.pi / slots), 1.2) * np.exp(1j * angles), [(0, 0), (1, 0)])
    sight_lines = rings.imag / (audience_distance(count) - rings.real)
    return rings[_gaps(sight_lines).min(axis=(1, 2)).argmax()]


def _gaps(places: np.ndarray) -> np.ndarray:
    """The distances (..., count, count) between `places` (..., count). Each is infinitely far from itself."""
    return np.abs(places[..., None] - places[..., None, :]) + np.diag(np.full(places.shape[-1], np.inf))
