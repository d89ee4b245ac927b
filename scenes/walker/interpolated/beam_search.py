"""Follows a stick or a path by a short beam search over the interpolated graph, which is made again at every step."""

from dataclasses import dataclass

import numpy as np

from scenes.walker.commands import StickCommand
from scenes.walker.course import BODY_RADIUS, Course
from scenes.walker.interpolated.graph import InterpolatedGraph, MoveTable
from scenes.walker.steps import WalkerState
from scenes.walker.trajectory import DECELERATION, DesiredTrajectory
from viewer.math.ground import wrap_angle

BEAM_DEPTH, BEAM_WIDTH = 4, 6  # moves ahead, and how many of the best at each depth are followed further
HORIZON = 2.6  # seconds
AIM_AHEAD = 0.7  # seconds along the route to the point that the walker should be heading for
MIN_CLEARANCE = BODY_RADIUS + 0.15  # metres

VELOCITY_COST, FACING_COST, OFFSET_COST = 1.0, 4.0, 12.0  # of a second: 1 m/s wrong, facing across, and 1 m off route
EFFORT_COST = 0.01  # of a unit of the graph's own cost
DELAY_COST = 0.4  # of each second past 0.8 that one move takes
COLLISION_COST = 300.0  # of each metre by which a move comes within `MIN_CLEARANCE` of an obstacle


@dataclass(frozen=True, eq=False)
class BeamLevel:
    """All the moves that were tried at one depth, (tried,) each."""

    moves: np.ndarray
    parents: np.ndarray  # indices into the level before
    starts: np.ndarray  # ground positions
    ends: np.ndarray
    kept: np.ndarray  # the indices of those in the beam, best first


def beam_search(moves: MoveTable, state: WalkerState, desired: DesiredTrajectory) -> list[BeamLevel]:
    """Searches `BEAM_DEPTH` moves ahead for the least cost of tracking the route until the horizon."""
    tracking, levels = _TrackingCost(desired), []
    vertices, ends, yaws = np.array([state.hub]), np.array([state.ground_position], complex), np.array([state.yaw])
    times, costs, kept = np.zeros(1), np.zeros(1), np.zeros(1, int)
    rates = tracking.rates(ends, yaws, moves.end_speeds[moves.targets == state.hub][:1])
    for _ in range(BEAM_DEPTH):
        leaving = [moves.leaving(vertex) for vertex in vertices[kept].tolist()]
        tried, parents = np.concatenate(leaving), kept.repeat([*map(len, leaving)])
        starts, durations, vertices = ends[parents], moves.durations[tried], moves.targets[tried]
        tracks = starts[:, None] + moves.tracks[tried, 1::2] * np.exp(1j * yaws[parents, None])
        ends, yaws = tracks[:, 1], yaws[parents] + moves.turns[tried]
        start_rates, rates = rates[parents], tracking.rates(ends, yaws, moves.end_speeds[tried])
        move_costs = EFFORT_COST * moves.costs[tried] + DELAY_COST * np.maximum(durations - 0.8, 0)
        move_costs += _collision_costs(desired.course, tracks)
        within_horizon = np.clip(HORIZON - times[parents], 0, durations)
        costs = costs[parents] + within_horizon * (start_rates + rates) / 2 + move_costs * within_horizon / durations
        times = times[parents] + durations
        # Some time always remains, or a state that is wrong at the horizon would cost nothing.
        kept = _select_beam(vertices, costs + rates * np.maximum(HORIZON - times, 0.3))
        levels.append(BeamLevel(tried, parents, starts, ends, kept))
    return levels


def best_moves(levels: list[BeamLevel]) -> list[int]:
    """The moves that lead to the best state of the last level."""
    index, moves = int(levels[-1].kept[0]), []
    for level in reversed(levels):
        moves.append(int(level.moves[index]))
        index = int(level.parents[index])
    return moves[::-1]


def stopping_move(graph: InterpolatedGraph, state: WalkerState, course: Course) -> int:
    """The first move of the cheapest way to stand, with a penalty if it comes near an obstacle."""
    moves, tried = graph.moves, graph.moves.leaving(state.hub)
    collisions = _collision_costs(course, state.to_world(moves.tracks[tried]))
    return int(tried[(moves.costs[tried] + graph.stopping_costs[moves.targets[tried]] + collisions).argmin()])


def _collision_costs(course: Course, tracks: np.ndarray) -> np.ndarray:
    return COLLISION_COST * np.maximum(MIN_CLEARANCE - course.clearance(tracks), 0).max(axis=1)


def _select_beam(vertices: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The indices of the lowest scores, but no more than two at one vertex, so that the beam holds several speeds."""
    kept: list[int] = []
    for index in scores.argsort(kind="stable").tolist():
        if [vertices[other] for other in kept].count(vertices[index]) < 2:
            kept.append(index)
        if len(kept) == BEAM_WIDTH:
            break
    return np.array(kept)


class _TrackingCost:
    """Samples of the route ahead, with the heading and the speed that are desired beside each."""

    def __init__(self, desired: DesiredTrajectory) -> None:
        speed, route = max(desired.speed, 1.0), desired.route
        arcs = np.clip(desired.arc_length + np.linspace(-0.3, 1 + speed * HORIZON, 24), 0, route.length)
        self._is_stick = isinstance(desired.command, StickCommand)  # which asks for a heading, and not for a line
        self._points, self._aims = route.at(arcs), route.at(arcs + AIM_AHEAD * speed)
        ahead = self._aims if self._is_stick else route.at(arcs + 0.1)
        self._headings = np.exp(1j * np.angle(ahead - route.at(arcs - 0.1)))
        self._speeds = np.minimum(desired.speed, np.sqrt(2 * DECELERATION * (route.length - arcs) + 0.1))
        if self._is_stick and min(float(desired.course.clearance(route.points[-1])), desired.remaining) >= 1:
            self._speeds = np.full(len(arcs), desired.speed)  # nothing has cut the route short, so do not brake

    def rates(self, ground_positions: np.ndarray, yaws: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """The cost of a second in each of these states."""
        offsets = ground_positions[:, None] - self._points
        nearest = (offsets.real**2 + offsets.imag**2).argmin(axis=1)
        headings, desired_speeds = self._headings[nearest], self._speeds[nearest]
        desired_yaws = np.angle(headings if self._is_stick else self._aims[nearest] - ground_positions)
        yaw_errors = np.abs(wrap_angle(desired_yaws - yaws))
        velocity_errors = speeds**2 + desired_speeds**2 - 2 * speeds * desired_speeds * np.cos(yaw_errors)
        rates = VELOCITY_COST * velocity_errors + FACING_COST * (yaw_errors / (np.pi / 2)) ** 2
        sideways = ((ground_positions - self._points[nearest]) / headings).imag
        return rates if self._is_stick else rates + OFFSET_COST * np.minimum(sideways**2, np.abs(sideways))
