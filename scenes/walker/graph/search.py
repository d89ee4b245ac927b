"""Branch and bound: depth first, likeliest child first, and never on from a walk that cannot beat the best so far.

A walk's error is its squared distance from the point of the route at the same arc length, summed along the walk.
Its transitions, a wrong pace and nearness to an obstacle are added to that. All are in cubic metres.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenes.walker.course import BODY_RADIUS
from scenes.walker.graph.moves import SAMPLES, Moves
from scenes.walker.steps import Stance
from scenes.walker.wishes import ARRIVED, BRAKING, Wish
from viewer.motion.graph.graph import STAND
from viewer.storage.kernels import inner_kernel, kernel

HORIZON, SHORTEST_HORIZON = 2.2, 1.5  # seconds at the wished speed, and metres
MOST_NODES, DEEPEST = 2000, 10
SHARE = 0.25  # of the visits left to a node, for each child. Or a hard turn spends them all under one first move.
GLANCE = 0.8  # metres
SLOWEST = 0.6  # metres a second; any slower, and it would shuffle from one stand to the next
TRANSITION = 0.015  # for one whose cost is 1
PACE = 0.06  # for a second at 1 m/s too fast or too slow
MISS = 1.0  # for standing a metre from the route's end
BUMP = 300.0  # for a metre walked a metre inside an obstacle
ROOM = BODY_RADIUS + 0.12  # metres from the root that are kept clear

EXPLORED, PRUNED, COMPLETE = range(3)
ROOT = -1
_GRAIN = 0.05  # metres between the route's points
_NEVER = 1e30  # the kernels are compiled on the promise that no number is infinite


class Errand(NamedTuple):
    """A wish as the walker sees it: from the origin, with the real axis ahead."""

    route: np.ndarray  # `_GRAIN` apart
    left: float  # metres of it
    reach: float  # metres, after which a walk is complete. So is one that stands at the route's end.
    speed: float
    must_stop: bool
    has_shuffled: bool  # its last move led from standing to standing
    centres: np.ndarray  # of obstacles
    radii: np.ndarray
    middle: complex  # of the course
    radius: float


@dataclass(frozen=True, eq=False)
class Tree:
    """Its nodes are in the order of their visits. Each is a move that follows its parent's."""

    parents: np.ndarray  # `ROOT` for a first move
    moves: np.ndarray
    fates: np.ndarray  # a pruned node stands for its dearer siblings too, and a complete one is the best so far
    errors: np.ndarray  # the least that a complete walk through each could have
    starts: np.ndarray  # where each move begins, as in `Errand`
    facings: np.ndarray  # unit complex numbers

    def __len__(self) -> int:
        return len(self.moves)

    def lineage(self, node: int) -> list[int]:
        """The nodes from a first move down to `node`."""
        return [] if node == ROOT else [*self.lineage(int(self.parents[node])), node]

    def best(self, visits: int | None = None) -> list[int]:
        """The nodes of the best complete walk after so many `visits`, if there is one."""
        complete = np.flatnonzero(self.fates[:visits] == COMPLETE)
        return self.lineage(int(complete[-1])) if len(complete) else []


def errand_for(moves: Moves, stance: Stance, wish: Wish, has_shuffled: bool = False) -> Errand:
    speed, course = min(max(wish.speed, SLOWEST), float(moves.speeds.max())), wish.course
    reach = max(HORIZON * speed, SHORTEST_HORIZON) if wish.velocity else DEEPEST * float(moves.arcs.max())
    route = wish.route.at(wish.along + np.arange(0, reach + 2 * _GRAIN, _GRAIN))
    near = np.abs(course.centres - stance.spot) - course.radii < reach + ROOM
    centres, middle = stance.seen(course.centres[near]), complex(stance.seen(0j))
    left, radius = min(wish.left, _NEVER) if wish.velocity else 0.0, min(course.radius, _NEVER)
    return Errand(
        stance.seen(route),
        left,
        reach,
        speed,
        not wish.velocity,
        has_shuffled,
        centres,
        course.radii[near],
        middle,
        radius,
    )


def search(moves: Moves, hub: int, errand: Errand, prunes: bool = True, most_nodes: int = MOST_NODES) -> Tree:
    """Unless it `prunes`, it visits every walk."""
    firsts = np.searchsorted(moves.sources, np.arange(moves.sources[-1] + 2))
    table = (moves.targets, moves.tracks, moves.arcs, moves.turns, moves.durations, TRANSITION * moves.costs)
    least_rate = float((TRANSITION * moves.costs / (moves.arcs[:, -1] + 1e-9)).min())
    return Tree(*_branch_and_bound(firsts, table, least_rate, hub, errand, prunes, most_nodes))


@inner_kernel
def _error(table: tuple, move: int, errand: Errand, start: complex, facing: complex, arc: float) -> tuple[float, bool]:
    """Of one move as far as the horizon, and whether the walk is then complete."""
    targets, tracks, arcs, _, durations, costs = table
    error, length = 0.0, arcs[move, SAMPLES]
    for sample in range(1, SAMPLES + 1):
        before, after = arc + arcs[move, sample - 1], min(arc + arcs[move, sample], errand.reach)
        if after <= before:
            continue
        share = (after - before) / (arcs[move, sample] - arcs[move, sample - 1])
        spot = start + facing * (tracks[move, sample - 1] * (1 - share) + tracks[move, sample] * share)
        index, part = int(after / _GRAIN), after / _GRAIN % 1
        gap = spot - errand.route[index] * (1 - part) - errand.route[index + 1] * part
        inside = _size(spot - errand.middle) - errand.radius
        for obstacle in range(len(errand.radii)):
            inside = max(inside, errand.radii[obstacle] - _size(spot - errand.centres[obstacle]))
        error += (after - before) * (_size(gap) ** 2 + BUMP * max(inside + ROOM, 0) ** 2)

    wanted = min(errand.speed, np.sqrt(2 * BRAKING * max(errand.left - arc - length / 2, 0)))
    pace = PACE * (length / durations[move] - wanted) ** 2 * durations[move]
    error += (pace + costs[move]) * min((errand.reach - arc) / (length + 1e-9), 1)
    if targets[move] == STAND and (errand.must_stop or errand.left < min(arc + length + ARRIVED, errand.reach)):
        miss = _size(start + facing * tracks[move, SAMPLES] - errand.route[-1])
        if errand.must_stop or miss < ARRIVED:
            return error + MISS * miss**2, True
    return error, arc + length >= errand.reach


@inner_kernel
def _misaim(errand: Errand, end: complex, facing: complex, arc: float) -> float:
    """A guess at the error of going straight on after a move. It orders children, and never prunes them."""
    ahead = min(GLANCE, max(errand.reach - arc, 0))
    return _size(end + facing * ahead - errand.route[int(min(arc + ahead, errand.reach) / _GRAIN)]) ** 2 * ahead


@inner_kernel
def _size(spot: complex) -> float:
    return np.sqrt(spot.real**2 + spot.imag**2)


@kernel
def _branch_and_bound(
    firsts: np.ndarray, table: tuple, least_rate: float, hub: int, errand: Errand, prunes: bool, most_nodes: int
) -> tuple:
    """No move's transitions cost less a metre than `least_rate`, which bounds what is still to come."""
    targets, tracks, arcs, turns, _, _ = table
    parents, moves, fates = np.empty((3, most_nodes), np.int64)
    (bounds, node_arcs), (starts, facings) = np.empty((2, most_nodes)), np.empty((2, most_nodes), np.complex128)
    # For the children of each node on the way down. A rank is `_NEVER` once the child has been dealt with.
    child_errors, child_bounds, ranks = np.empty((3, DEEPEST, len(targets)))
    completes = np.empty((DEEPEST, len(targets)), np.bool_)
    deadlines = np.full(DEEPEST, most_nodes)  # the count of visits at which each node on the way down is given up

    best, count, node, depth, is_new, error = _NEVER, 0, ROOT, 0, True, 0.0
    while depth >= 0 and count < most_nodes:
        here, start, facing, arc, has_shuffled = hub, 0j, 1 + 0j, 0.0, errand.has_shuffled
        if node != ROOT:
            move = moves[node]
            here, facing, arc = targets[move], facings[node] * turns[move], node_arcs[node]
            start = starts[node] + facings[node] * tracks[move, SAMPLES]
            has_shuffled = here == STAND and move < firsts[STAND + 1]

        for move in range(firsts[here], firsts[here + 1] if is_new else 0):
            own, is_complete = _error(table, move, errand, start, facing, arc)
            child_errors[depth, move] = child_bounds[depth, move] = ranks[depth, move] = error + own
            completes[depth, move], after = is_complete, arc + arcs[move, SAMPLES]
            if not is_complete:
                child_bounds[depth, move] += least_rate * max(min(errand.reach, errand.left - ARRIVED) - after, 0)
                misaim = _misaim(errand, start + facing * tracks[move, SAMPLES], facing * turns[move], after)
                ranks[depth, move] = child_bounds[depth, move] + misaim
                # Turns on the spot cost little and get nowhere, so rows of them would swamp the search, or never end.
                if depth == DEEPEST - 1 or (has_shuffled and targets[move] == STAND):
                    ranks[depth, move] = _NEVER

        child, fate = _next_child(
            firsts[here], firsts[here + 1], ranks[depth], child_bounds[depth], best if prunes else _NEVER
        )
        if prunes and best < _NEVER and count >= deadlines[depth]:
            child, fate = ROOT, PRUNED
        is_new, is_spent = False, fate == PRUNED
        if child != ROOT:
            ranks[depth, child], bound = _NEVER, child_bounds[depth, child]
            if not is_spent and completes[depth, child]:
                fate, best = COMPLETE if bound < best else PRUNED, min(bound, best)
            parents[count], moves[count], bounds[count], fates[count] = node, child, bound, fate
            starts[count], facings[count], node_arcs[count] = start, facing, arc + arcs[child, SAMPLES]
            if fate == EXPLORED:
                deadlines[depth + 1] = count + max(int(SHARE * (deadlines[depth] - count)), DEEPEST - depth)
                node, depth, is_new, error = count, depth + 1, True, child_errors[depth, child]
            count += 1
        if is_spent:
            node, depth = parents[max(node, 0)], depth - 1
    return parents[:count], moves[:count], fates[:count], bounds[:count], starts[:count], facings[:count]


@inner_kernel
def _next_child(first: int, after: int, ranks: np.ndarray, bounds: np.ndarray, best: float) -> tuple[int, int]:
    """The first in rank that could beat `best`. Failing that, the nearest miss, which is pruned with all the rest."""
    child, rank, miss, least = ROOT, _NEVER, ROOT, _NEVER
    for move in range(first, after):
        if bounds[move] < best and ranks[move] < rank:
            child, rank = move, ranks[move]
        if ranks[move] < _NEVER and bounds[move] < least:
            miss, least = move, bounds[move]
    return (miss, PRUNED) if child == ROOT else (child, EXPLORED)
