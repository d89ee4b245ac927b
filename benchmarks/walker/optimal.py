"""Near-optimal control against the greedy policy, from the same starts."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.walker.course import BODY_RADIUS, garden
from scenes.walker.optimal.method import OptimalMethod
from scenes.walker.optimal.policy import StepPolicy
from scenes.walker.optimal.tasks import clearances_at
from scenes.walker.simulation import WalkerSimulation
from tests.support.walker.policy_trials import TRIALS, run_trials
from tests.support.walker.simulations import prepare_method

STARTS, TOURS = 40, 2


def measure(report: Report, library: Path | None) -> None:
    greedy, method = (prepare_method("optimal", library, greedy_policy=is_greedy) for is_greedy in (True, False))
    report.add("Inequalities written", method.inequalities[-1], "")
    for name in TRIALS:
        theirs, ours = (run_trials(policy, name, STARTS) for policy in (StepPolicy(method.actions), method.policy))
        report.add(f"{name.capitalize()}: greedy cost", theirs.cost, "")
        report.add("  Near-optimal cost", ours.cost, "", most=round(theirs.cost, 2))
        if theirs.collisions or ours.collisions:
            report.add(f"  Greedy collisions, of {STARTS}", theirs.collisions, "")
            report.add("  Near-optimal collisions", ours.collisions, "", most=theirs.collisions - 1)
    report.add(f"Collisions in {TOURS} tours of the garden: greedy", collisions := _collisions_on_tour(greedy), "")
    report.add("  Near-optimal", _collisions_on_tour(method), "", most=collisions - 1)


def _collisions_on_tour(method: OptimalMethod) -> int:
    times = np.arange(0, TOURS * method.tour_duration, 1 / 30)
    points, _ = WalkerSimulation(method, garden(), (), method.tour(), method.tour_duration).root_trajectory(times)
    return int((np.diff((clearances_at(garden(), points, times) < BODY_RADIUS).astype(int)) > 0).sum())
