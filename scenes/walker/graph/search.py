"""Follows a route by branch and bound over the graph's steps (Kovar et al. 2002).

The walker searches a few steps ahead, takes the first, and searches again. The search goes depth first, likeliest child
first, and prunes any walk that cannot beat the best so far.

A walk's error is its squared distance from the point of the route at the same arc length, integrated along the walk.
Its transitions, a wrong speed and nearness to an obstacle add to that. All errors are in cubic metres, and all points
are in the root space in which the search starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scenes.walker.commands import GoalCommand
from scenes.walker.course import BODY_RADIUS
from scenes.walker.method import Decision, StepChoice
from scenes.walker.steps import EdgeStep, Step, WalkerState, step_track
from scenes.walker.trajectory import ARRIVAL_RADIUS, DECELERATION, DesiredTrajectory
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.storage.kernels import inner_kernel, kernel

HORIZON_DURATION, MIN_HORIZON = 2.2, 1.5  # seconds at the desired speed, and metres
MAX_NODES, MAX_DEPTH = 2000, 10
CHILD_BUDGET = 0.25  # the fraction of a node's visits for each child; else a hard turn spends all on one first step
AIM_DISTANCE = 0.8  # metres beyond a step at which its aim is judged
MIN_SPEED = 0.6  # metres a second; any slower, and the walker would shuffle from one stand to the next
MIN_CLEARANCE = BODY_RADIUS + 0.12  # metres from the root that are kept clear

TRANSITION_WEIGHT = 0.015  # the error of a transition whose cost is 1
SPEED_WEIGHT = 0.06  # of a second spent 1 m/s too fast or too slow
MISS_WEIGHT = 1.0  # of standing a metre from the route's end
COLLISION_WEIGHT = 300.0  # of walking a metre while a metre inside an obstacle

TRACK_SAMPLES = 6  # segments of each step's track
EXPLORED, PRUNED, COMPLETE = range(3)  # the outcomes of visiting a node
ROOT = -1
_ROUTE_SPACING = 0.05  # metres between the points of a query's route
_INFINITY = 1e30  # the kernels are compiled on the promise that no number is really infinite


@dataclass(frozen=True, eq=False)
class StepTable:
    """The steps that a search may take, as the arrays that it reads, sorted by source hub."""

    steps: list[Step]
    sources: np.ndarray  # (steps,) hubs
    targets: np.ndarray
    tracks: np.ndarray  # (steps, TRACK_SAMPLES + 1) from the start of each, evenly spaced in time
    arc_lengths: np.ndarray  # (steps, TRACK_SAMPLES + 1) metres along each track
    turns: np.ndarray  # (steps,) as unit complex numbers
    durations: np.ndarray
    costs: np.ndarray  # of their transitions: 0 for none, and about 1 at the worst

    @classmethod
    def from_steps(cls, steps: Sequence[Step], sources: np.ndarray, costs: np.ndarray) -> "StepTable":
        order, phases = np.argsort(sources, kind="stable"), np.linspace(0, 1, TRACK_SAMPLES + 1)
        steps = [steps[index] for index in order]
        tracks = np.array([np.interp(phases, np.linspace(0, 1, len(track)), track) for track in map(step_track, steps)])
        return cls(
            steps,
            sources[order].astype(np.int64),
            np.array([step.target for step in steps], np.int64),
            tracks,
            np.abs(np.diff(tracks, prepend=0)).cumsum(axis=1),
            np.exp(1j * np.array([step.root_motion[-1, 2] for step in steps], float)),
            np.array([step.duration for step in steps]),
            costs[order].astype(float),
        )

    @classmethod
    def from_edges(cls, graph: MotionGraph, edges: np.ndarray) -> "StepTable":
        steps = [EdgeStep(graph, edge) for edge in edges.tolist()]
        return cls.from_steps(steps, graph.sources[edges], graph.costs[edges])

    @property
    def speeds(self) -> np.ndarray:
        return self.arc_lengths[:, -1] / self.durations


class SearchQuery(NamedTuple):
    """A desired trajectory and its course, in root space and in a form that the kernels can read."""

    route: np.ndarray  # `_ROUTE_SPACING` apart
    remaining: float  # metres to the route's end
    horizon: float  # metres after which a walk is complete. So is one that stands at the route's end.
    speed: float
    must_stop: bool
    stepped_in_place: bool  # the last step led from standing to standing
    centres: np.ndarray  # of the obstacles within reach
    radii: np.ndarray
    course_centre: complex
    course_radius: float


@dataclass(frozen=True, eq=False)
class SearchTree:
    """The nodes that a search visited, in order, (nodes,) each. A node is a step that follows its parent's."""

    parents: np.ndarray  # `ROOT` for a first step
    steps: np.ndarray  # rows of the `StepTable`
    outcomes: np.ndarray  # a pruned node stands for its costlier siblings too, and a complete one is the best so far
    bounds: np.ndarray  # the least error that a complete walk through each could have
    starts: np.ndarray  # where each step begins
    headings: np.ndarray  # at those starts, as unit complex numbers

    def __len__(self) -> int:
        return len(self.steps)

    def path_to(self, node: int) -> list[int]:
        """The nodes from a first step down to `node`."""
        return [] if node == ROOT else [*self.path_to(int(self.parents[node])), node]

    def best_path(self, visits: int | None = None) -> list[int]:
        """The nodes of the best complete walk after so many `visits`; empty if there is none."""
        complete = np.flatnonzero(self.outcomes[:visits] == COMPLETE)
        return self.path_to(int(complete[-1])) if len(complete) else []

    def tracks(self, table: StepTable, nodes: np.ndarray | list[int]) -> np.ndarray:
        """The tracks (nodes, samples) of these nodes' steps."""
        return self.starts[nodes, None] + self.headings[nodes, None] * table.tracks[self.steps[nodes]]


def choose_step(
    table: StepTable, pause: Step, state: WalkerState, desired: DesiredTrajectory, last_step: int | None
) -> StepChoice:
    """The first step of the best walk. Its memory is that step's row of the table, or None for a pause."""
    if (tree := _search_from(table, state, desired, last_step)) is None:
        goal = desired.command.ground_position if isinstance(desired.command, GoalCommand) else state.ground_position
        return StepChoice(pause, is_stuck=abs(goal - state.ground_position) > 2 * ARRIVAL_RADIUS)
    step = int(tree.steps[(tree.best_path() or [0])[0]])  # with no complete walk, the likeliest step
    return StepChoice(table.steps[step], step)


def search_tree_of(table: StepTable, decision: Decision) -> SearchTree | None:
    """The tree behind a decision, or None for a pause. Trees are large, so all but the latest are searched again."""
    return _search_from(table, decision.start, decision.desired, decision.memory)


@lru_cache(4)
def _search_from(
    table: StepTable, state: WalkerState, desired: DesiredTrajectory, last_step: int | None
) -> SearchTree | None:
    if state.hub == STAND and not desired.velocity:
        return None
    in_place = last_step is not None and not desired.is_new and table.sources[last_step] == state.hub == STAND
    return search(table, state.hub, build_query(table, state, desired, bool(in_place)))


def build_query(
    table: StepTable, state: WalkerState, desired: DesiredTrajectory, stepped_in_place: bool = False
) -> SearchQuery:
    """The query for one decision. If the walker must stop, the horizon is so far that only a stop completes a walk."""
    speed, course = min(max(desired.speed, MIN_SPEED), float(table.speeds.max())), desired.course
    if desired.velocity:
        horizon, remaining = max(HORIZON_DURATION * speed, MIN_HORIZON), min(desired.remaining, _INFINITY)
    else:
        horizon, remaining = MAX_DEPTH * float(table.arc_lengths.max()), 0.0
    route = desired.route.at(desired.arc_length + np.arange(0, horizon + 2 * _ROUTE_SPACING, _ROUTE_SPACING))
    is_near = np.abs(course.centres - state.ground_position) - course.radii < horizon + MIN_CLEARANCE
    return SearchQuery(
        route=state.to_local(route),
        remaining=remaining,
        horizon=horizon,
        speed=speed,
        must_stop=not desired.velocity,
        stepped_in_place=stepped_in_place,
        centres=state.to_local(course.centres[is_near]),
        radii=course.radii[is_near],
        course_centre=complex(state.to_local(0j)),
        course_radius=min(course.radius, _INFINITY),
    )


def search(
    table: StepTable, hub: int, query: SearchQuery, prunes: bool = True, max_nodes: int = MAX_NODES
) -> SearchTree:
    """Searches the walks that leave `hub`. Unless it `prunes`, it visits every one."""
    first_steps = np.searchsorted(table.sources, np.arange(table.sources[-1] + 2))
    costs = TRANSITION_WEIGHT * table.costs
    arrays = (table.targets, table.tracks, table.arc_lengths, table.turns, table.durations, costs)
    min_rate = float((costs / (table.arc_lengths[:, -1] + 1e-9)).min())
    return SearchTree(*_branch_and_bound(first_steps, arrays, min_rate, hub, query, prunes, max_nodes))


@kernel
def _branch_and_bound(
    first_steps: np.ndarray, arrays: tuple, min_rate: float, hub: int, query: SearchQuery, prunes: bool, max_nodes: int
) -> tuple:
    """Searches the walks that leave `hub` by depth-first branch and bound, and returns the fields of a `SearchTree`.

    No step costs under `min_rate` a metre, which bounds the error to come.
    """
    targets, tracks, arcs, turns, _, _ = arrays
    parents, steps, outcomes = np.empty((3, max_nodes), np.int64)
    (bounds, end_arcs), (starts, headings) = np.empty((2, max_nodes)), np.empty((2, max_nodes), np.complex128)
    # The stack: a row for the children of each node on the way down. A child that is done has a rank of `_INFINITY`.
    child_errors, child_bounds, ranks = np.empty((3, MAX_DEPTH, len(targets)))
    completes = np.empty((MAX_DEPTH, len(targets)), np.bool_)
    deadlines = np.full(MAX_DEPTH, max_nodes)  # the count of visits at which each of those nodes is given up
    best, count, node, depth, is_new, error = _INFINITY, 0, ROOT, 0, True, 0.0
    while depth >= 0 and count < max_nodes:
        here, start, heading, arc, stepped_in_place = hub, 0j, 1 + 0j, 0.0, query.stepped_in_place
        if node != ROOT:
            step = steps[node]
            here, heading, arc = targets[step], headings[node] * turns[step], end_arcs[node]
            start = starts[node] + headings[node] * tracks[step, TRACK_SAMPLES]
            stepped_in_place = here == STAND and step < first_steps[STAND + 1]

        # On first reaching a node, bound and rank all its children.
        for step in range(first_steps[here], first_steps[here + 1] if is_new else 0):
            step_error, is_complete = _step_error(arrays, step, query, start, heading, arc)
            child_errors[depth, step] = child_bounds[depth, step] = ranks[depth, step] = error + step_error
            completes[depth, step], end_arc = is_complete, arc + arcs[step, TRACK_SAMPLES]
            if not is_complete:
                to_go = max(min(query.horizon, query.remaining - ARRIVAL_RADIUS) - end_arc, 0)
                child_bounds[depth, step] += min_rate * to_go
                end = start + heading * tracks[step, TRACK_SAMPLES]
                ranks[depth, step] = child_bounds[depth, step] + _aim_error(query, end, heading * turns[step], end_arc)
                # Turns on the spot cost little and get nowhere, so runs of them would swamp the search, or never end.
                if depth == MAX_DEPTH - 1 or (stepped_in_place and targets[step] == STAND):
                    ranks[depth, step] = _INFINITY

        # Visit its next child, or backtrack if none is left that could be the best.
        child, outcome = _next_child(
            first_steps[here], first_steps[here + 1], ranks[depth], child_bounds[depth], best if prunes else _INFINITY
        )
        if prunes and best < _INFINITY and count >= deadlines[depth]:
            child, outcome = ROOT, PRUNED
        is_new, backtracks = False, outcome == PRUNED
        if child != ROOT:
            ranks[depth, child], bound = _INFINITY, child_bounds[depth, child]
            if not backtracks and completes[depth, child]:
                outcome, best = COMPLETE if bound < best else PRUNED, min(bound, best)
            parents[count], steps[count], bounds[count], outcomes[count] = node, child, bound, outcome
            starts[count], headings[count], end_arcs[count] = start, heading, arc + arcs[child, TRACK_SAMPLES]
            if outcome == EXPLORED:
                deadlines[depth + 1] = count + max(int(CHILD_BUDGET * (deadlines[depth] - count)), MAX_DEPTH - depth)
                node, depth, is_new, error = count, depth + 1, True, child_errors[depth, child]
            count += 1
        if backtracks:
            node, depth = parents[max(node, 0)], depth - 1
    return parents[:count], steps[:count], outcomes[:count], bounds[:count], starts[:count], headings[:count]


@inner_kernel
def _next_child(first: int, end: int, ranks: np.ndarray, bounds: np.ndarray, best: float) -> tuple[int, int]:
    """The best-ranked child that could beat `best`. Failing that, the nearest miss, to be pruned with all the rest."""
    child, rank, nearest_miss, min_bound = ROOT, _INFINITY, ROOT, _INFINITY
    for step in range(first, end):
        if bounds[step] < best and ranks[step] < rank:
            child, rank = step, ranks[step]
        if ranks[step] < _INFINITY and bounds[step] < min_bound:
            nearest_miss, min_bound = step, bounds[step]
    return (nearest_miss, PRUNED) if child == ROOT else (child, EXPLORED)


@inner_kernel
def _step_error(
    arrays: tuple, step: int, query: SearchQuery, start: complex, heading: complex, arc: float
) -> tuple[float, bool]:
    """The error of a step that starts `arc` metres into a walk, up to the horizon; and whether the walk is complete."""
    targets, tracks, arcs, _, durations, costs = arrays
    error, length = 0.0, arcs[step, TRACK_SAMPLES]
    for sample in range(1, TRACK_SAMPLES + 1):
        before, after = arc + arcs[step, sample - 1], min(arc + arcs[step, sample], query.horizon)
        if after <= before:
            continue
        fraction = (after - before) / (arcs[step, sample] - arcs[step, sample - 1])
        point = start + heading * (tracks[step, sample - 1] * (1 - fraction) + tracks[step, sample] * fraction)
        index, weight = int(after / _ROUTE_SPACING), after / _ROUTE_SPACING % 1
        offset = point - query.route[index] * (1 - weight) - query.route[index + 1] * weight
        depth = _length(point - query.course_centre) - query.course_radius
        for obstacle in range(len(query.radii)):
            depth = max(depth, query.radii[obstacle] - _length(point - query.centres[obstacle]))
        error += (after - before) * (_length(offset) ** 2 + COLLISION_WEIGHT * max(depth + MIN_CLEARANCE, 0) ** 2)
    speed = min(query.speed, np.sqrt(2 * DECELERATION * max(query.remaining - arc - length / 2, 0)))
    speed_error = SPEED_WEIGHT * (length / durations[step] - speed) ** 2 * durations[step]
    error += (speed_error + costs[step]) * min((query.horizon - arc) / (length + 1e-9), 1)
    is_ending = query.must_stop or query.remaining < min(arc + length + ARRIVAL_RADIUS, query.horizon)
    if targets[step] == STAND and is_ending:
        miss = _length(start + heading * tracks[step, TRACK_SAMPLES] - query.route[-1])
        if query.must_stop or miss < ARRIVAL_RADIUS:
            return error + MISS_WEIGHT * miss**2, True
    return error, arc + length >= query.horizon


@inner_kernel
def _aim_error(query: SearchQuery, end: complex, heading: complex, arc: float) -> float:
    """An estimate of the error of going straight on after a step. It orders children, and never prunes them."""
    ahead = min(AIM_DISTANCE, max(query.horizon - arc, 0))
    on_route = query.route[int(min(arc + ahead, query.horizon) / _ROUTE_SPACING)]
    return _length(end + heading * ahead - on_route) ** 2 * ahead


@inner_kernel
def _length(point: complex) -> float:
    return np.sqrt(point.real**2 + point.imag**2)
