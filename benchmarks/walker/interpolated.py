"""The interpolated graph: how soon it answers, how it improves, and how it compares with exact searches."""

import heapq
import math
import time
from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.walker.course import OPEN_GROUND, garden
from scenes.walker.interpolated.building import Built, built
from scenes.walker.interpolated.deliberation import Deliberation
from scenes.walker.interpolated.heuristic import TOLERANCE, Heuristic
from scenes.walker.interpolated.moves import Moves
from scenes.walker.interpolated.pairing import HASTE, STAGES, TRANSITION, connected
from scenes.walker.interpolated.phases import Phases, efforts
from scenes.walker.interpolated.problem import Problem
from scenes.walker.interpolated.search import Answer, Search
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress


def measure(report: Report, library: Path | None) -> None:
    parts = built(load_motion_graph(library), WalkerSettings().blend_weights, no_progress)
    for stage, size in zip(STAGES, parts.sizes.tolist(), strict=True):
        report.add(f"Compression: {stage.lower()}", size, "edges")
    _far_goals(report, parts)

    trials = against_dijkstra(parts.walking, goals=30, settled=500_000)
    ratios = np.array([(it.cost / least, it.bound) for least, answers in trials for it in answers])
    report.add("Small graph: answers", len(ratios), "")
    report.add(
        "Small graph: answers past their bound of Dijkstra's", (ratios[:, 0] > ratios[:, 1] + 1e-5).sum(), "", most=0
    )
    report.add("Small graph: worst first answer over Dijkstra's", ratios[:, 0].max(), "x")
    report.add(
        "Small graph: worst last answer over it", max(it[-1].cost / least for least, it in trials), "x", most=1.001
    )

    plain, blended = 100 * np.mean(goals_met_in_time(parts, goals=60), axis=0)
    report.add("Goals met to 2 cm in 3.5 s: plain graph, exhaustively", plain, "%")
    report.add("Goals met to 2 cm in 3.5 s: interpolated graph", blended, "%", least=plain + 1)
    errors = 100 * np.abs(effort_errors(parts, blends=200))
    report.add("Effort of a blend against its own dynamics: median error", np.median(errors), "%")
    report.add("Effort of a blend against its own dynamics: 95th centile", np.percentile(errors, 95), "%")


def _far_goals(report: Report, parts: Built) -> None:
    """From standing, facing any way, to 10 m off with a planter in between."""
    random, course, rows = np.random.default_rng(0), garden(), []
    Search(Problem(parts.walking, parts.heuristic, course, Stance(), 1 + 0j), 1)  # loads the kernel
    while len(rows) < 40:
        start = complex(*random.uniform(-9, 9, 2))
        goal = start + 10 * np.exp(2j * np.pi * random.random())
        if course.clearance([start, goal]).min() < 0.5 or course.clearance(np.linspace(start, goal, 100)).min() > 0:
            continue
        began, index = time.process_time(), 0
        thinking = Deliberation(
            Problem(parts.walking, parts.heuristic, course, Stance(0, start, 7 * random.random()), goal)
        )
        while not (thinking[index].answers or thinking[index].has_failed):
            index += 1
        seconds, answers = time.process_time() - began, thinking[40].answers
        rows.append((seconds, 1 - answers[-1].cost / answers[0].cost) if answers else (math.inf, 0))
    waits, savings = np.transpose(rows)
    report.add("10 m goal round a planter: median first answer", 1000 * np.median(waits), "ms")
    report.add("10 m goal round a planter: slowest first answer", 1000 * waits.max(), "ms", most=1000)
    report.add("10 m goal: mean cost saved on the first answer", 100 * savings.mean(), "%")


def against_dijkstra(moves: Moves, goals: int, settled: int) -> list[tuple[float, list[Answer]]]:
    """The least cost and all the answers, for goals a few steps off, on a random part of the graph."""
    random, kinds = np.random.default_rng(0), 2 * moves.sources + (moves.targets == STAND)
    chosen = [random.permutation(np.flatnonzero(kinds == kind))[:6] for kind in np.unique(kinds)]
    small, trials = connected(moves[np.sort(np.concatenate(chosen))]), []
    heuristic, (costs, ends) = Heuristic.of(small), dijkstra(small, settled)
    for goal in random.choice(ends[np.abs(ends) > 1], goals).tolist():
        search = Search(Problem(small, heuristic, OPEN_GROUND, Stance(), goal), 20_000)
        while not search.is_over:
            search.improve(math.inf)
        trials.append((costs[np.abs(ends - goal) <= TOLERANCE].min(), search.answers))
    return trials


def dijkstra(moves: Moves, settled: int) -> tuple[np.ndarray, np.ndarray]:
    """The costs and spots of those that stand, among the first so many states that are settled.

    It has no heuristic, and takes no two states for one. A move is queued when its next cheaper sibling is settled.
    """
    moves = moves[np.lexsort((moves.costs, moves.sources))]
    prices, targets, firsts = moves.costs.tolist(), moves.targets.tolist(), moves.firsts.tolist()
    shifts, turns, sources = moves.shifts.tolist(), np.exp(1j * moves.turns).tolist(), moves.sources.tolist()
    queue, stands = [(prices[0], 0, 0, 0j, 1 + 0j)], []
    for count in range(1, settled + 1):
        cost, _, move, start, way = heapq.heappop(queue)
        spot, onward = start + way * shifts[move], firsts[targets[move]]
        if targets[move] == STAND:
            stands.append((cost, spot))
        heapq.heappush(queue, (cost + prices[onward], count, onward, spot, way * turns[move]))
        if move + 1 < firsts[sources[move] + 1]:
            heapq.heappush(queue, (cost - prices[move] + prices[move + 1], -count, move + 1, start, way))
    costs, spots = np.transpose(stands)
    return costs.real, spots


def standing_places(moves: Moves, seconds: float) -> np.ndarray:
    """The end of every walk from standing to standing that takes no longer than `seconds`."""
    walks, places = (np.zeros(1, int), np.zeros(1, complex), np.zeros(1), np.zeros(1)), []
    quickest = moves.durations + moves.least_to_stand(moves.durations)[moves.targets]
    while len(walks[0]):
        states, spots, headings, times = walks
        old, new = np.nonzero((states[:, None] == moves.sources) & (times[:, None] + quickest <= seconds + 1e-9))
        spots = spots[old] + moves.shifts[new] * np.exp(1j * headings[old])
        walks = (moves.targets[new], spots, headings[old] + moves.turns[new], times[old] + moves.durations[new])
        places.append(spots[walks[0] == STAND])
    return np.concatenate(places)


def goals_met_in_time(parts: Built, goals: int, seconds: float = 3.5) -> np.ndarray:
    """(goals, 2) by the plain graph, runs and all, and by the interpolated one. They are 1 to 1.5 m ahead."""
    random, places, met = np.random.default_rng(0), standing_places(parts.moves[parts.moves.is_plain], seconds), []
    for goal in (random.uniform(1, 1.5, goals) * np.exp(1j * random.uniform(-np.pi / 2, np.pi / 2, goals))).tolist():
        answers = Deliberation(Problem(parts.walking, parts.heuristic, OPEN_GROUND, Stance(), goal))[10].answers
        durations = [parts.walking.durations[list(answer.moves)].sum() for answer in answers]
        met.append((np.abs(places - goal).min() <= TOLERANCE, min(durations, default=math.inf) <= seconds))
    return np.array(met)


def effort_errors(parts: Built, blends: int) -> np.ndarray:
    """Shares by which the effort in a move's cost exceeds that of inverse dynamics on the step that is played."""
    moves, errors, alone = parts.walking, [], np.zeros(1, int)
    for move in np.random.default_rng(0).choice(np.flatnonzero(~moves.is_plain), blends).tolist():
        (step,) = parts.steps(moves, [move])
        seams = parts.graph.costs[list(step.edges)] @ step.weights
        real = efforts([Phases.of(step.clip())], alone, alone, np.ones(1))[0]
        errors.append((moves.costs[move] - HASTE * step.duration - TRANSITION * seams) / real - 1)
    return np.array(errors)
