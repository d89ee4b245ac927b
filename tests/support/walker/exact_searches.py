"""Exact but slow answers, which the interpolated graph and its search are compared with."""

import heapq
import math

import numpy as np

from scenes.walker.course import OPEN_GROUND
from scenes.walker.interpolated.effort import ContactPhases, blend_efforts
from scenes.walker.interpolated.graph import TIME_COST, TRANSITION_COST, MoveTable
from scenes.walker.interpolated.heuristic import GOAL_TOLERANCE, GoalProblem, Heuristic
from scenes.walker.interpolated.method import InterpolatedMethod
from scenes.walker.interpolated.search import Answer, AnytimeSearch, AraStar
from scenes.walker.steps import WalkerState
from viewer.motion.graph.graph import STAND


def against_dijkstra(moves: MoveTable, goals: int, settled: int) -> list[tuple[float, list[Answer]]]:
    """Dijkstra's least cost and all of ARA*'s answers, for goals a few steps off, on a random part of the graph."""
    random, kinds = np.random.default_rng(0), 2 * moves.sources + (moves.targets == STAND)
    chosen = [random.permutation(np.flatnonzero(kinds == kind))[:6] for kind in np.unique(kinds)]
    small, trials = moves[np.sort(np.concatenate(chosen))].connected(), []
    heuristic, (costs, ends) = Heuristic.compute(small), dijkstra(small, settled)
    for goal in random.choice(ends[np.abs(ends) > 1], goals).tolist():
        search = AraStar(GoalProblem(small, heuristic, OPEN_GROUND, WalkerState(), goal), 20_000)
        while not search.is_finished:
            search.improve(math.inf)
        trials.append((costs[np.abs(ends - goal) <= GOAL_TOLERANCE].min(), search.answers))
    return trials


def dijkstra(moves: MoveTable, settled: int) -> tuple[np.ndarray, np.ndarray]:
    """The costs and ground positions of the standing states, among the first so many that Dijkstra's search settles.

    It has no heuristic, and takes no two states for one. A move is queued when its next cheaper sibling is settled.
    """
    moves = moves[np.lexsort((moves.costs, moves.sources))]
    move_costs, targets, firsts = moves.costs.tolist(), moves.targets.tolist(), moves.first_moves.tolist()
    shifts, turns, sources = moves.ends.tolist(), np.exp(1j * moves.turns).tolist(), moves.sources.tolist()
    queue, stands = [(move_costs[0], 0, 0, 0j, 1 + 0j)], []
    for count in range(1, settled + 1):
        cost, _, move, start, heading = heapq.heappop(queue)
        end, onward = start + heading * shifts[move], firsts[targets[move]]
        if targets[move] == STAND:
            stands.append((cost, end))
        heapq.heappush(queue, (cost + move_costs[onward], count, onward, end, heading * turns[move]))
        if move + 1 < firsts[sources[move] + 1]:
            heapq.heappush(queue, (cost - move_costs[move] + move_costs[move + 1], -count, move + 1, start, heading))
    costs, points = np.transpose(stands)
    return costs.real, points


def standing_points(moves: MoveTable, max_duration: float) -> np.ndarray:
    """The end of every walk from standing to standing that takes no longer than `max_duration`."""
    vertices, points, yaws, times, ends = np.zeros(1, int), np.zeros(1, complex), np.zeros(1), np.zeros(1), []
    quickest = moves.durations + moves.costs_to_stand(moves.durations)[moves.targets]
    while len(vertices):
        old, new = np.nonzero((vertices[:, None] == moves.sources) & (times[:, None] + quickest <= max_duration + 1e-9))
        points = points[old] + moves.ends[new] * np.exp(1j * yaws[old])
        vertices, yaws, times = moves.targets[new], yaws[old] + moves.turns[new], times[old] + moves.durations[new]
        ends.append(points[vertices == STAND])
    return np.concatenate(ends)


def goals_met_in_time(method: InterpolatedMethod, goals: int, max_duration: float = 3.5) -> np.ndarray:
    """Whether goals 1 to 1.5 m ahead are met in time, as (goals, 2): by the plain graph with its runs, and by ARA*."""
    random, moves, walking, met = np.random.default_rng(0), method.graph.moves, method.graph.walking_moves, []
    plain_ends = standing_points(moves[moves.is_plain], max_duration)
    for goal in (random.uniform(1, 1.5, goals) * np.exp(1j * random.uniform(-np.pi / 2, np.pi / 2, goals))).tolist():
        answers = AnytimeSearch(GoalProblem(walking, method.heuristic, OPEN_GROUND, WalkerState(), goal))[10].answers
        duration = min((walking.durations[list(answer.moves)].sum() for answer in answers), default=math.inf)
        met.append((np.abs(plain_ends - goal).min() <= GOAL_TOLERANCE, duration <= max_duration))
    return np.array(met)


def effort_errors(method: InterpolatedMethod, blends: int) -> np.ndarray:
    """The fractions by which the effort in a move's cost exceeds that of inverse dynamics on the step as played."""
    moves, errors, alone = method.graph.walking_moves, [], np.zeros(1, int)
    for move in np.random.default_rng(0).choice(np.flatnonzero(~moves.is_plain), blends).tolist():
        (step,) = method.graph.steps(moves, [move])
        transition_costs = method.graph.motion_graph.costs[list(step.edges)] @ step.weights
        real = blend_efforts([ContactPhases.from_clip(step.clip())], alone, alone, np.ones(1))[0]
        errors.append((moves.costs[move] - TIME_COST * step.duration - TRANSITION_COST * transition_costs) / real - 1)
    return np.array(errors)
