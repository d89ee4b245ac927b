"""Near-optimal control against the greedy policy, from the same starts."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from benchmarks.walker.optimal_trials import TRIALS, outcome_of
from scenes.walker.course import BODY_RADIUS, garden
from scenes.walker.optimal.method import NearOptimal
from scenes.walker.optimal.obstacles import gaps_on
from scenes.walker.optimal.policy import Policy
from scenes.walker.run import Run
from scenes.walker.settings import WalkerSettings
from viewer.motion.graph.builder import load_motion_graph
from viewer.progress import no_progress

STARTS, TOURS = 40, 2


def measure(report: Report, library: Path | None) -> None:
    greedy, method = (
        NearOptimal.prepare(load_motion_graph(library), WalkerSettings(greedy_policy=it), no_progress)
        for it in (True, False)
    )
    report.add("Inequalities written", method.inequalities[-1], "")
    for name in TRIALS:
        theirs, ours = (outcome_of(policy, name, STARTS) for policy in (Policy(method.repertoire), method.policy))
        report.add(f"{name.capitalize()}: greedy cost", theirs.cost, "")
        report.add("  Near-optimal cost", ours.cost, "", most=round(theirs.cost, 2))
        if theirs.collisions or ours.collisions:
            report.add(f"  Greedy collisions, of {STARTS}", theirs.collisions, "")
            report.add("  Near-optimal collisions", ours.collisions, "", most=theirs.collisions - 1)
    report.add(f"Collisions in {TOURS} tours of the garden: greedy", bumps := _bumps_on_tour(greedy), "")
    report.add("  Near-optimal", _bumps_on_tour(method), "", most=bumps - 1)


def _bumps_on_tour(method: NearOptimal) -> int:
    times = np.arange(0, TOURS * method.tour_seconds, 1 / 30)
    spots, _ = Run(method, garden(), (), method.tour(), method.tour_seconds).roots(times)
    return int((np.diff((gaps_on(garden(), spots, times) < BODY_RADIUS).astype(int)) > 0).sum())
