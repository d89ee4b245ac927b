"""A consistent heuristic for walking to a goal: a least cost a metre, plus a table of what turning and stopping add.

The table is the exact cost to go in a relaxed problem. There the goal, in root space, is only known to be in a cell of
a polar grid, and each move carries it to whichever cell suits best of those that it might reach. Obstacles give further
bounds, from the length of the way round each.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from scenes.walker.course import BODY_RADIUS, Course
from scenes.walker.interpolated.graph import InterpolatedGraph, MoveTable
from scenes.walker.steps import WalkerState
from viewer.motion.graph.graph import STAND
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays
from viewer.storage.kernels import inner_kernel, kernel

GOAL_TOLERANCE = 0.02  # metres from a goal at which standing meets it
UNREACHABLE = 1e6  # a cost; the kernels cannot handle infinity
RING_RADII = np.concatenate([[0, GOAL_TOLERANCE], np.arange(0.07, 1.5, 0.06), np.geomspace(1.55, 12, 10), [1e4]])
SECTORS = 48  # the first starts straight ahead
SECTOR_ANGLE = 2 * np.pi / SECTORS
MIN_CLEARANCE = BODY_RADIUS + 0.2  # metres from the root to an obstacle
MAX_SWERVE = 0.5  # metres by which a move may go farther from its start than it ends
CLEARANCE_SLACK = 0.1  # metres by which a walk may come nearer to an obstacle than its start or its goal is


@dataclass(frozen=True, eq=False)
class Heuristic:
    """Lower bounds on the cost to stand at a goal: `rate` times its distance, plus an entry of either array."""

    rate: float  # the cost a metre of the cheapest cycle of moves
    stopping: np.ndarray  # (vertices,) wherever the goal is
    table: np.ndarray  # (vertices, rings, sectors) by where the goal is

    @classmethod
    def load(cls, graph: InterpolatedGraph, progress: Progress) -> "Heuristic":
        """The heuristic for a graph's walking moves, by way of the cache."""
        key = cache_key(__name__, "heuristic", graph.key)
        arrays = cached_arrays(key, lambda: vars(cls.compute(graph.walking_moves, progress)))
        return cls(float(arrays["rate"]), arrays["stopping"], arrays["table"])

    @classmethod
    def compute(cls, moves: MoveTable, progress: Progress = no_progress) -> "Heuristic":
        """Solves the relaxed problem by value iteration."""
        rate, rings = _min_cost_rate(moves), []
        for ring in range(len(RING_RADII) - 1):
            progress("Bounding the cost to go", ring / len(RING_RADII))
            rings.append(_ring_transitions(moves, ring, rate))
        table = np.full((moves.vertex_count, len(rings), SECTORS), UNREACHABLE, np.float32)
        table[STAND, 0] = -rate * GOAL_TOLERANCE
        is_falling = True
        while is_falling:
            before = table.copy()
            for ring, (costs, cells) in enumerate(rings):
                _relax_ring(table, ring, moves.sources, moves.targets, costs, cells)
            is_falling = bool((table < before).any())
        stopping = moves.costs_to_stand(moves.costs - rate * np.abs(moves.ends)) - rate * GOAL_TOLERANCE
        return cls(rate, np.minimum(stopping, UNREACHABLE), table)


class SearchState(NamedTuple):
    """A vertex of the interpolated graph, with a root in the world."""

    vertex: int
    ground_position: complex
    yaw: float


@dataclass(frozen=True, eq=False)
class GoalProblem:
    """A goal to stand at, as the search sees it: the result of each move, and the heuristic after it."""

    moves: MoveTable
    heuristic: Heuristic
    course: Course
    start: WalkerState
    goal: complex

    def successor(self, state: SearchState, move: int) -> SearchState:
        """The state after a move."""
        moves, heading = self.moves, complex(math.cos(state.yaw), math.sin(state.yaw))
        end = state.ground_position + moves.tracks.item(move, -1) * heading
        return SearchState(moves.targets.item(move), end, state.yaw + moves.turns.item(move))

    def estimate_children(self, state: SearchState, out: np.ndarray) -> None:
        """Fills `out` with the heuristic after each move from `state`: 0 at the goal, `UNREACHABLE` if blocked."""
        first, end = self.moves.first_moves[state.vertex : state.vertex + 2].tolist()
        _estimate_children(first, end, complex(state.ground_position), float(state.yaw), out, *self._kernel_arguments)

    @cached_property
    def _kernel_arguments(self) -> tuple:
        course, moves, heuristic = self.course, self.moves, self.heuristic
        ends = np.array([self.start.ground_position, self.goal], complex)
        max_radii = np.abs(ends[:, None] - course.centres).min(axis=0) - CLEARANCE_SLACK
        radii = np.minimum(course.radii + MIN_CLEARANCE, max_radii)
        boundary = min(max(course.radius - MIN_CLEARANCE, float(np.abs(ends).max()) + CLEARANCE_SLACK), UNREACHABLE)
        ground = (complex(self.goal), course.centres, radii, boundary)
        return (moves.targets, moves.tracks, moves.turns, heuristic.rate, heuristic.stopping, heuristic.table, *ground)


def _min_cost_rate(moves: MoveTable) -> float:
    """The most that could be taken off for each metre with no cycle going negative, by an LP over potentials."""
    vertices = scipy.sparse.eye_array(moves.vertex_count, format="csr")
    rows = scipy.sparse.hstack([np.abs(moves.ends)[:, None], vertices[moves.sources] - vertices[moves.targets]])
    best = scipy.optimize.linprog(-np.eye(1 + moves.vertex_count)[0], rows, moves.costs, bounds=(None, None))
    return 0.999 * float(best.x[0])  # so that rounding makes no cycle negative either


def _ring_transitions(moves: MoveTable, ring: int, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """For each move and each sector of a ring, the least cost beyond the `rate`, and the cells that the goal may go to.

    The cells are (moves, sectors, 4): the first ring, the last ring, the first sector, and the number of sectors.
    """
    inner, outer = RING_RADII[ring : ring + 2].tolist()
    lengths, bearings = np.abs(moves.ends)[:, None], np.angle(moves.ends)[:, None]
    borders = SECTOR_ANGLE * np.arange(SECTORS + 1)
    off_centre = np.abs(_wrap_quickly(borders[:-1] + SECTOR_ANGLE / 2 - bearings))
    max_cosines = np.cos(np.maximum(off_centre - SECTOR_ANGLE / 2, 0))
    min_cosines = np.cos(np.minimum(off_centre + SECTOR_ANGLE / 2, np.pi))

    def distance_after(radius: np.ndarray | float, cosines: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(radius**2 + lengths**2 - 2 * radius * lengths * cosines, 1e-18))

    nearest = distance_after(np.clip(lengths * max_cosines, inner, outer), max_cosines)
    farthest = np.maximum(distance_after(inner, min_cosines), distance_after(outer, min_cosines))
    costs = moves.costs[:, None] - rate * (outer - distance_after(outer, max_cosines))

    # A cell's bearings from the move's end are extreme at its corners, but for the bulge of its arcs.
    corners = [np.angle((r * np.exp(1j * borders) - moves.ends[:, None]).astype(np.complex64)) for r in (inner, outer)]
    first = corners[0][:, :-1]
    spread = _wrap_quickly(np.array([side for arc in corners for side in (arc[:, :-1], arc[:, 1:])]) - first)
    bulge = 1e-5 + np.minimum(outer, 2 * lengths) * SECTOR_ANGLE**2 / 4 / nearest
    low, high = first + spread.min(axis=0) - bulge, first + spread.max(axis=0) + bulge
    start, end = (np.floor((bearing - moves.turns[:, None]) / SECTOR_ANGLE) for bearing in (low, high))
    count = np.where(high - low < 0.9 * np.pi, end - start + 1, SECTORS)
    rings = [np.searchsorted(RING_RADII[1:-1], distances) for distances in (nearest, farthest)]
    return costs.astype(np.float32), np.stack([*rings, start % SECTORS, count], -1, dtype=np.uint8, casting="unsafe")


def _wrap_quickly(angles: np.ndarray) -> np.ndarray:
    """`wrap_angle` without a remainder, which is slow on the millions of angles here."""
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))


@kernel
def _relax_ring(
    table: np.ndarray, ring: int, sources: np.ndarray, targets: np.ndarray, costs: np.ndarray, cells: np.ndarray
) -> None:
    """One Bellman update, in place, of one ring of the table."""
    for move in range(len(sources)):
        source, target = sources[move], targets[move]
        for sector in range(SECTORS):
            start, best = np.int64(cells[move, sector, 2]), np.float32(2 * UNREACHABLE)
            for next_ring in range(cells[move, sector, 0], cells[move, sector, 1] + 1):
                for index in range(start, start + cells[move, sector, 3]):
                    best = min(best, table[target, next_ring, index - SECTORS if index >= SECTORS else index])
            if best < UNREACHABLE and best + costs[move, sector] < table[source, ring, sector] - 1e-5:
                table[source, ring, sector] = best + costs[move, sector]


@kernel
def _estimate_children(
    first_move: int,
    end_move: int,
    start: complex,
    yaw: float,
    out: np.ndarray,
    targets: np.ndarray,
    tracks: np.ndarray,
    turns: np.ndarray,
    rate: float,
    stopping: np.ndarray,
    table: np.ndarray,
    goal: complex,
    centres: np.ndarray,
    radii: np.ndarray,
    boundary: float,
) -> None:
    """Takes the greatest of the table's bound and one for each obstacle, which is consistent because they all are."""
    heading, reach = complex(math.cos(yaw), math.sin(yaw)), 0.0
    for move in range(first_move, end_move):
        end, target = start + heading * tracks[move, 3], targets[move]
        distance, ring = _length(goal - end), len(RING_RADII) - 2
        while RING_RADII[ring] >= distance and ring:
            ring -= 1
        bearing = math.atan2((goal - end).imag, (goal - end).real) - yaw - turns[move]
        bound = max(rate * distance + table[target, ring, math.floor(bearing / SECTOR_ANGLE) % SECTORS], 1e-6)
        if _squared_length(end) > boundary**2 or bound > UNREACHABLE / 2:
            out[move - first_move] = UNREACHABLE
        else:
            out[move - first_move] = 0 if target == STAND and distance <= GOAL_TOLERANCE else bound
        reach = max(reach, _length(tracks[move, 3]) + MAX_SWERVE)
    for obstacle in range(len(radii)):
        here, there, radius = start - centres[obstacle], goal - centres[obstacle], radii[obstacle]
        if not _crosses_disc(here, there, radius + reach):
            continue
        for move in range(first_move, end_move):
            end = here + heading * tracks[move, 3]
            is_blocked = _crosses_disc(here, end, radius)
            for quarter in range(3):
                is_blocked |= _squared_length(here + heading * tracks[move, quarter]) < radius**2
            if is_blocked:
                out[move - first_move] = UNREACHABLE
            elif _crosses_disc(end, there, radius):
                bound = min(rate * _length_round_disc(end, there, radius) + stopping[targets[move]], UNREACHABLE)
                out[move - first_move] = max(out[move - first_move], bound)


@inner_kernel
def _squared_length(point: complex) -> float:
    return point.real**2 + point.imag**2


@inner_kernel
def _length(point: complex) -> float:
    return math.sqrt(_squared_length(point))


@inner_kernel
def _crosses_disc(start: complex, end: complex, radius: float) -> bool:
    """Whether a line segment enters a disc about the origin."""
    fraction = -(start * (end - start).conjugate()).real / (_squared_length(end - start) + 1e-18)
    return _squared_length(start + (end - start) * min(max(fraction, 0.0), 1.0)) < radius**2


@inner_kernel
def _length_round_disc(start: complex, end: complex, radius: float) -> float:
    """The length of the shortest way round a disc about the origin: two tangents, and the arc between them."""
    near, far = max(_length(start), radius), max(_length(end), radius)
    angle = math.acos(min(max((start * end.conjugate()).real / (near * far), -1.0), 1.0))
    arc = angle - math.acos(min(radius / near, 1.0)) - math.acos(min(radius / far, 1.0))
    return math.sqrt(max(near**2 - radius**2, 0.0)) + math.sqrt(max(far**2 - radius**2, 0.0)) + radius * arc
