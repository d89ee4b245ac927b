"""Whether the fitted weights are the true ones, and rank unseen transitions better than uniform weights."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from benchmarks.walker.graph import report_path_errors
from scenes.walker.metric.cuts import Survey
from scenes.walker.metric.fitting import UNIFORM, concordance, fitted_weights
from scenes.walker.metric.ratings import read_ratings
from tests.support.transitions import cross_validated, misplaced, synthetic_ratings
from tests.support.walker import prepared
from viewer.motion.graph.builder import load_motion_graph


def measure(report: Report, library: Path | None) -> None:
    survey = Survey.of(load_motion_graph(library))
    taught, unseen = (synthetic_ratings(survey, 500, seed) for seed in (2, 3))
    for count in (500, 100):
        weights = fitted_weights(taught[:count])
        report.add(f"Weight misplaced, from {count} synthetic ratings", 100 * misplaced(weights), "%", most=15)
        _compare(report, "  Held-out pairs in order", concordance(unseen, weights), concordance(unseen, UNIFORM))
    report.add("Weight misplaced by uniform weights", 100 * misplaced(UNIFORM), "%")

    ratings = read_ratings((), with_examples=True)
    spread, middling = ratings[: len(ratings) // 2], ratings[len(ratings) // 2 :]
    _compare(report, "Example ratings, held-out pairs in order", *cross_validated(ratings).mean(axis=0))
    for name, own, other in (("mild to harsh", spread, middling), ("middling", middling, spread)):
        scores = (concordance(other, weights) for weights in (fitted_weights(own), UNIFORM))
        _compare(report, f"  Fitted on the {name} half, judged on the other", *scores, must_win=False)

    method = prepared("metric", library)
    report.add("Steps made by a cut", len(method.cut_costs), "")
    report.add("  That uniform weights make otherwise", method.changed, "")
    report_path_errors(report, method)


def _compare(report: Report, what: str, fitted: float, uniform: float, must_win: bool = True) -> None:
    report.add(what, 100 * fitted, "%", least=round(100 * uniform, 2) if must_win else -np.inf)
    report.add("    By uniform weights", 100 * uniform, "%")
