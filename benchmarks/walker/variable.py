"""Variable resolution against uniform grids, at equal return.

Both have the same solver, controller and starts. Return does not rise steadily with size, and every doubt goes to the
uniform grids: each size is tried and its luckiest counts, while a refinement counts only from the round after which it
never does worse.
"""

import math
from pathlib import Path
from typing import get_args

from benchmarks.report import Report
from scenes.walker.settings import WalkerSettings
from scenes.walker.variable.car import Car
from scenes.walker.variable.options import Criterion
from scenes.walker.variable.problem import Problem
from scenes.walker.variable.refinement import Refinement, sides_within, uniform_curve
from scenes.walker.variable.repertoire import Repertoire
from scenes.walker.variable.steering import Steering
from scenes.walker.variable.study import CAR_STATES, POSE_STATES
from viewer.motion.graph.builder import load_motion_graph

REACHES = (0.5, 1, 3)  # times the refinement's budget of states, within which the best uniform grid sets a return


def measure(report: Report, library: Path | None) -> None:
    steering = Steering(Repertoire.of(load_motion_graph(library)))
    _compare(report, "Steering", steering, POSE_STATES * steering.mode_count)
    if not library:
        _compare(report, "Car on the hill", Car(), CAR_STATES)


def _compare(report: Report, name: str, problem: Problem, budget: int) -> None:
    uniform = uniform_curve(problem, sides_within(problem, REACHES[-1] * budget))
    curves = {it: Refinement.of(problem, it, budget).curve.assured() for it in get_args(Criterion)}
    for reach in REACHES:
        level = uniform.returns[uniform.states <= reach * budget].max()
        theirs = uniform.fewest_for(level) or math.inf
        ours = curves[WalkerSettings().split_by].fewest_for(level) or math.inf
        report.add(f"{name}, a return of {level:.3f}: uniform", theirs, "states")
        report.add("  Refined", ours, "states", most=theirs // 3 if reach == REACHES[-1] else math.inf)
    for criterion, curve in curves.items():
        report.add(f"  By {criterion}: that return from", curve.fewest_for(level) or math.inf, "states")
        report.add(f"    Its last return, at {curve.states[-1]:,} states", 1000 * curve.returns[-1], "/ 1000")
