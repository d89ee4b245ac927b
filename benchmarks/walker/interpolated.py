"""The interpolated graph: how soon it answers, how it improves, and how it compares with exact searches."""

import math
import time
from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.walker.course import garden
from scenes.walker.interpolated.graph import COMPRESSION_STAGES
from scenes.walker.interpolated.heuristic import GoalProblem
from scenes.walker.interpolated.method import InterpolatedMethod
from scenes.walker.interpolated.search import AnytimeSearch
from scenes.walker.steps import WalkerState
from tests.support.walker.exact_searches import against_dijkstra, effort_errors, goals_met_in_time
from tests.support.walker.simulations import prepare_method


def measure(report: Report, library: Path | None) -> None:
    method = prepare_method("interpolated", library)
    for stage, size in zip(COMPRESSION_STAGES, method.graph.sizes.tolist(), strict=True):
        report.add(f"Compression: {stage.lower()}", size, "edges")
    _far_goals(report, method)

    trials = against_dijkstra(method.graph.walking_moves, goals=30, settled=500_000)
    ratios = np.array([(it.cost / least, it.bound) for least, answers in trials for it in answers])
    report.add("Small graph: answers", len(ratios), "")
    report.add(
        "Small graph: answers past their bound of Dijkstra's", (ratios[:, 0] > ratios[:, 1] + 1e-5).sum(), "", most=0
    )
    report.add("Small graph: worst first answer over Dijkstra's", ratios[:, 0].max(), "x")
    report.add(
        "Small graph: worst last answer over it", max(it[-1].cost / least for least, it in trials), "x", most=1.001
    )

    plain, blended = 100 * np.mean(goals_met_in_time(method, goals=60), axis=0)
    report.add("Goals met to 2 cm in 3.5 s: plain graph, exhaustively", plain, "%")
    report.add("Goals met to 2 cm in 3.5 s: interpolated graph", blended, "%", least=plain + 1)
    errors = 100 * np.abs(effort_errors(method, blends=200))
    report.add("Effort of a blend against its own dynamics: median error", np.median(errors), "%")
    report.add("Effort of a blend against its own dynamics: 95th centile", np.percentile(errors, 95), "%")


def _far_goals(report: Report, method: InterpolatedMethod) -> None:
    """Times the search from standing, at any yaw, to a goal 10 m off with a planter in between."""
    random, course, moves, rows = np.random.default_rng(0), garden(), method.graph.walking_moves, []
    while len(rows) < 40:
        start = complex(*random.uniform(-9, 9, 2))
        goal = start + 10 * np.exp(2j * np.pi * random.random())
        if course.clearance([start, goal]).min() < 0.5 or course.clearance(np.linspace(start, goal, 100)).min() > 0:
            continue
        state, began, index = WalkerState(0, start, 7 * random.random()), time.process_time(), 0
        search = AnytimeSearch(GoalProblem(moves, method.heuristic, course, state, goal))
        while not (search[index].answers or search[index].has_failed):
            index += 1
        seconds, answers = time.process_time() - began, search[40].answers
        rows.append((seconds, 1 - answers[-1].cost / answers[0].cost) if answers else (math.inf, 0))
    waits, savings = np.transpose(rows)
    report.add("10 m goal round a planter: median first answer", 1000 * np.median(waits), "ms")
    report.add("10 m goal round a planter: slowest first answer", 1000 * waits.max(), "ms", most=1000)
    report.add("10 m goal: mean cost saved on the first answer", 100 * savings.mean(), "%")
