"""A consistent heuristic: a least cost a metre, and a table of what turning and stopping on the spot must add.

The table is the exact cost to go in a coarser, more lenient problem. There the goal, as the walker sees it, is only
known to be in a cell of a polar grid, and each move carries it to whichever cell suits best of those it might.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from scenes.walker.interpolated.moves import Moves
from viewer.motion.graph.graph import STAND
from viewer.progress import Progress, no_progress
from viewer.storage.kernels import kernel

TOLERANCE = 0.02  # metres from a goal at which standing meets it
RINGS = np.concatenate([[0, TOLERANCE], np.arange(0.07, 1.5, 0.06), np.geomspace(1.55, 12, 10), [1e4]])  # their rims
NEVER = 1e6  # a cost; kernels do not honour infinity
SECTORS = 48
SECTOR = 2 * np.pi / SECTORS  # the first starts straight ahead


@dataclass(frozen=True, eq=False)
class Heuristic:
    rate: float  # cost a metre of the cheapest cycle of moves
    stopping: np.ndarray  # (states,) the least that is added to that, wherever the goal is
    table: np.ndarray  # (states, rings, sectors) the least, by where the goal is

    @classmethod
    def of(cls, moves: Moves, progress: Progress = no_progress) -> "Heuristic":
        rate, images = _cheapest_rate(moves), []
        for ring in range(len(RINGS) - 1):
            progress("Bounding the cost to go", ring / len(RINGS))
            images.append(_images(moves, ring, rate))
        table = np.full((moves.states, len(images), SECTORS), NEVER, np.float32)
        table[STAND, 0] = -rate * TOLERANCE
        is_falling = True
        while is_falling:
            before = table.copy()
            for ring, (prices, cells) in enumerate(images):
                _relax(table, ring, moves.sources, moves.targets, prices, cells)
            is_falling = bool((table < before).any())
        stopping = moves.least_to_stand(moves.costs - rate * np.abs(moves.shifts)) - rate * TOLERANCE
        return cls(rate, np.minimum(stopping, NEVER), table)


def _cheapest_rate(moves: Moves) -> float:
    """The most that each metre could be repaid with no cycle making a profit: a linear program over potentials."""
    states = scipy.sparse.eye_array(moves.states, format="csr")
    rows = scipy.sparse.hstack([np.abs(moves.shifts)[:, None], states[moves.sources] - states[moves.targets]])
    best = scipy.optimize.linprog(-np.eye(1 + moves.states)[0], rows, moves.costs, bounds=(None, None))
    return 0.999 * float(best.x[0])  # so that rounding makes no profit either


def _images(moves: Moves, ring: int, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """For each move and each sector of a ring: the least cost beyond the `rate`, and the cells that the goal may go to.

    The cells are (moves, sectors, 4): the first ring and the last, the first sector and how many.
    """
    inner, outer = RINGS[ring : ring + 2].tolist()
    length, way = np.abs(moves.shifts)[:, None], np.angle(moves.shifts)[:, None]
    rims = SECTOR * np.arange(SECTORS + 1)
    aside = np.abs(_wrapped(rims[:-1] + SECTOR / 2 - way))
    nearest, farthest = np.cos(np.maximum(aside - SECTOR / 2, 0)), np.cos(np.minimum(aside + SECTOR / 2, np.pi))

    def distance(radius: np.ndarray | float, cosine: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(radius**2 + length**2 - 2 * radius * length * cosine, 1e-18))

    least = distance(np.clip(length * nearest, inner, outer), nearest)
    most = np.maximum(distance(inner, farthest), distance(outer, farthest))
    prices = moves.costs[:, None] - rate * (outer - distance(outer, nearest))

    # Bearings are extreme at a cell's corners, but for the bulge of its arcs.
    corners = [np.angle((r * np.exp(1j * rims) - moves.shifts[:, None]).astype(np.complex64)) for r in (inner, outer)]
    first = corners[0][:, :-1]
    spread = _wrapped(np.array([side for arc in corners for side in (arc[:, :-1], arc[:, 1:])]) - first)
    bulge = 1e-5 + np.minimum(outer, 2 * length) * SECTOR**2 / 4 / least
    low, high = first + spread.min(axis=0) - bulge, first + spread.max(axis=0) + bulge
    start, end = (np.floor((bearing - moves.turns[:, None]) / SECTOR) for bearing in (low, high))
    count = np.where(high - low < 0.9 * np.pi, end - start + 1, SECTORS)
    rings = [np.searchsorted(RINGS[1:-1], reach) for reach in (least, most)]
    return prices.astype(np.float32), np.stack([*rings, start % SECTORS, count], -1, dtype=np.uint8, casting="unsafe")


def _wrapped(angles: np.ndarray) -> np.ndarray:
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))


@kernel
def _relax(
    table: np.ndarray, ring: int, sources: np.ndarray, targets: np.ndarray, prices: np.ndarray, cells: np.ndarray
) -> None:
    for move in range(len(sources)):
        source, target = sources[move], targets[move]
        for sector in range(SECTORS):
            start, least = np.int64(cells[move, sector, 2]), np.float32(2 * NEVER)
            for after in range(cells[move, sector, 0], cells[move, sector, 1] + 1):
                for around in range(start, start + cells[move, sector, 3]):
                    least = min(least, table[target, after, around - SECTORS if around >= SECTORS else around])
            if least < NEVER and least + prices[move, sector] < table[source, ring, sector] - 1e-5:
                table[source, ring, sector] = least + prices[move, sector]
