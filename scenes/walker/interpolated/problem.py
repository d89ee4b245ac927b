"""One goal to walk to: which moves are clear from a state, what they cost, and the least that remains after each."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scenes.walker.course import BODY_RADIUS, Course
from scenes.walker.interpolated.heuristic import NEVER, RINGS, SECTOR, SECTORS, TOLERANCE, Heuristic
from scenes.walker.interpolated.moves import Moves
from scenes.walker.steps import Stance
from viewer.motion.graph.graph import STAND
from viewer.storage.kernels import inner_kernel, kernel

MARGIN = BODY_RADIUS + 0.2  # metres kept from an obstacle
SWERVE = 0.5  # metres that a move goes farther from its start than it ends, at most
LEEWAY = 0.1  # metres by which it may come nearer than its start or its goal is


class State(NamedTuple):
    blend: int  # two hubs and a weight, as `Moves` numbers them
    spot: complex
    heading: float


@dataclass(frozen=True, eq=False)
class Problem:
    moves: Moves
    heuristic: Heuristic
    course: Course
    stance: Stance
    goal: complex

    @property
    def start(self) -> State:
        return State(self.stance.hub, self.stance.spot, self.stance.heading)

    def after(self, state: State, move: int) -> State:
        moves, way = self.moves, complex(math.cos(state.heading), math.sin(state.heading))
        spot = state.spot + moves.tracks.item(move, -1) * way
        return State(moves.targets.item(move), spot, state.heading + moves.turns.item(move))

    def estimate(self, state: State, remaining: np.ndarray) -> None:
        """Fills `remaining` for the moves that leave `state`: 0 where one meets the goal, `NEVER` if it is blocked."""
        first, last = self.moves.firsts[state.blend : state.blend + 2].tolist()
        _estimate(first, last, complex(state.spot), float(state.heading), remaining, *self._constants)

    @cached_property
    def _constants(self) -> tuple:
        course, moves, heuristic = self.course, self.moves, self.heuristic
        ends = np.array([self.stance.spot, self.goal], complex)
        radii = np.minimum(course.radii + MARGIN, np.abs(ends[:, None] - course.centres).min(axis=0) - LEEWAY)
        rim = min(max(course.radius - MARGIN, float(np.abs(ends).max()) + LEEWAY), NEVER)
        ground = (complex(self.goal), course.centres, radii, rim)
        return (moves.targets, moves.tracks, moves.turns, heuristic.rate, heuristic.stopping, heuristic.table, *ground)


@kernel
def _estimate(
    first: int,
    last: int,
    spot: complex,
    heading: float,
    remaining: np.ndarray,
    targets: np.ndarray,
    tracks: np.ndarray,
    turns: np.ndarray,
    rate: float,
    stopping: np.ndarray,
    table: np.ndarray,
    goal: complex,
    centres: np.ndarray,
    radii: np.ndarray,
    rim: float,
) -> None:
    """The greatest of several consistent bounds is consistent: the table's, and one for the way round each obstacle."""
    way = complex(math.cos(heading), math.sin(heading))
    reach = 0.0
    for move in range(first, last):
        end, target = spot + way * tracks[move, 3], targets[move]
        distance, ring = _length(goal - end), len(RINGS) - 2
        while RINGS[ring] >= distance and ring:
            ring -= 1
        bearing = math.atan2((goal - end).imag, (goal - end).real) - heading - turns[move]
        least = max(rate * distance + table[target, ring, math.floor(bearing / SECTOR) % SECTORS], 1e-6)
        is_met = target == STAND and distance <= TOLERANCE
        remaining[move - first] = NEVER if _square(end) > rim**2 or least > NEVER / 2 else 0 if is_met else least
        reach = max(reach, _length(tracks[move, 3]) + SWERVE)
    for obstacle in range(len(radii)):
        here, there, radius = spot - centres[obstacle], goal - centres[obstacle], radii[obstacle]
        if not _crosses(here, there, radius + reach):
            continue
        for move in range(first, last):
            end = here + way * tracks[move, 3]
            is_blocked = _crosses(here, end, radius)
            for quarter in range(3):
                is_blocked |= _square(here + way * tracks[move, quarter]) < radius**2
            if is_blocked:
                remaining[move - first] = NEVER
            elif _crosses(end, there, radius):
                least = min(rate * _way_round(end, there, radius) + stopping[targets[move]], NEVER)
                remaining[move - first] = max(remaining[move - first], least)


@inner_kernel
def _square(spot: complex) -> float:
    return spot.real**2 + spot.imag**2


@inner_kernel
def _length(spot: complex) -> float:
    return math.sqrt(_square(spot))


@inner_kernel
def _crosses(start: complex, end: complex, radius: float) -> bool:
    """Whether a straight line enters a disc about the origin."""
    along = -(start * (end - start).conjugate()).real / (_square(end - start) + 1e-18)
    return _square(start + (end - start) * min(max(along, 0.0), 1.0)) < radius**2


@inner_kernel
def _way_round(start: complex, end: complex, radius: float) -> float:
    """Two tangents to that disc, and the arc between them."""
    near, far = max(_length(start), radius), max(_length(end), radius)
    apart = math.acos(min(max((start * end.conjugate()).real / (near * far), -1.0), 1.0))
    arc = apart - math.acos(min(radius / near, 1.0)) - math.acos(min(radius / far, 1.0))
    return math.sqrt(max(near**2 - radius**2, 0.0)) + math.sqrt(max(far**2 - radius**2, 0.0)) + radius * arc
