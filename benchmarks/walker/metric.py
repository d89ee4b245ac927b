"""Whether the fitted weights are the true ones, and rank unseen transitions better than uniform weights."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from benchmarks.walker.graph import report_path_errors
from scenes.walker.metric.cost import UNIFORM_WEIGHTS, concordance, fit_weights
from scenes.walker.metric.ratings import read_ratings
from scenes.walker.metric.transitions import TransitionFinder
from tests.support.walker.ratings import cross_validate, misplaced_weight, synthetic_ratings
from tests.support.walker.simulations import prepare_method
from viewer.motion.graph.builder import load_motion_graph


def measure(report: Report, library: Path | None) -> None:
    finder = TransitionFinder(load_motion_graph(library))
    training, unseen = (synthetic_ratings(finder, 500, seed) for seed in (2, 3))
    for count in (500, 100):
        weights = fit_weights(training[:count])
        report.add(f"Weight misplaced, from {count} synthetic ratings", 100 * misplaced_weight(weights), "%", most=15)
        _compare(
            report, "  Held-out pairs in order", concordance(unseen, weights), concordance(unseen, UNIFORM_WEIGHTS)
        )
    report.add("Weight misplaced by uniform weights", 100 * misplaced_weight(UNIFORM_WEIGHTS), "%")

    ratings = read_ratings((), with_examples=True)
    spread, middling = ratings[: len(ratings) // 2], ratings[len(ratings) // 2 :]
    _compare(report, "Example ratings, held-out pairs in order", *cross_validate(ratings).mean(axis=0))
    for name, own, other in (("mild to harsh", spread, middling), ("middling", middling, spread)):
        scores = (concordance(other, weights) for weights in (fit_weights(own), UNIFORM_WEIGHTS))
        _compare(report, f"  Fitted on the {name} half, judged on the other", *scores, must_win=False)

    method = prepare_method("metric", library)
    report.add("Steps made by a cut", len(method.transition_costs), "")
    report.add("  That uniform weights make otherwise", method.changed_steps, "")
    report_path_errors(report, method)


def _compare(report: Report, what: str, fitted: float, uniform: float, must_win: bool = True) -> None:
    report.add(what, 100 * fitted, "%", least=round(100 * uniform, 2) if must_win else -np.inf)
    report.add("    By uniform weights", 100 * uniform, "%")
