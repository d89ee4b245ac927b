"""Variable resolution against uniform grids, at equal return.

Both have the same solver, controller and starts. Return does not rise steadily with size, and every doubt goes to the
uniform grids: each size is tried and its luckiest counts, while a refinement counts only from the round after which it
never does worse.
"""

import math
from pathlib import Path
from typing import get_args

from benchmarks.report import Report
from scenes.walker.settings import SplitCriterion, WalkerSettings
from scenes.walker.variable.car import CAR_STATES, CarOnTheHill
from scenes.walker.variable.refinement import Refinement, resolutions_within, uniform_curve
from scenes.walker.variable.solver import ControlProblem
from scenes.walker.variable.steering import STATES_PER_MODE, SteeringProblem
from viewer.motion.graph.builder import load_motion_graph

SIZE_RATIOS = (0.5, 1, 3)  # times the refinement's budget of states, within which the best uniform grid sets a return


def measure(report: Report, library: Path | None) -> None:
    steering = SteeringProblem(load_motion_graph(library))
    _compare(report, "Steering", steering, STATES_PER_MODE * steering.mode_count)
    if not library:
        _compare(report, "Car on the hill", CarOnTheHill(), CAR_STATES)


def _compare(report: Report, name: str, problem: ControlProblem, budget: int) -> None:
    uniform = uniform_curve(problem, resolutions_within(problem, SIZE_RATIOS[-1] * budget))
    curves = {it: Refinement.compute(problem, it, budget).curve.lower_envelope() for it in get_args(SplitCriterion)}
    for ratio in SIZE_RATIOS:
        level = uniform.returns[uniform.states <= ratio * budget].max()
        theirs = uniform.min_states_for(level) or math.inf
        ours = curves[WalkerSettings().split_by].min_states_for(level) or math.inf
        report.add(f"{name}, a return of {level:.3f}: uniform", theirs, "states")
        report.add("  Refined", ours, "states", most=theirs // 3 if ratio == SIZE_RATIOS[-1] else math.inf)
    for criterion, curve in curves.items():
        report.add(f"  By {criterion}: that return from", curve.min_states_for(level) or math.inf, "states")
        report.add(f"    Its last return, at {curve.states[-1]:,} states", 1000 * curve.returns[-1], "/ 1000")
