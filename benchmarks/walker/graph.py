"""How closely branch and bound follows drawn paths."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.walker.method import Method
from tests.support.walker.drawn_paths import drawn_paths, follow_path
from tests.support.walker.simulations import prepare_method


def measure(report: Report, library: Path | None) -> None:
    report_path_errors(report, prepare_method("graph", library))


def report_path_errors(report: Report, method: Method) -> None:
    errors, misses = 100 * np.array([follow_path(method, path) for path in drawn_paths(20)]).T
    report.add(f"Mean path error over {len(errors)} drawn paths", errors.mean(), "cm", most=25)
    report.add("  On the worst of them", errors.max(), "cm", most=25)
    report.add("  The farthest that it stands from a path's end", misses.max(), "cm", most=55)
