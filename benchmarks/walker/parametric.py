"""How near the parametric graph's hands come to their targets."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from tests.support.walker.simulations import STRIKE_HEIGHTS, prepare_method, strike_misses


def measure(report: Report, library: Path | None) -> None:
    method = prepare_method("parametric", library)
    report.add("Motion spaces", len(method.graph.connected), "")
    report.add("Edges", len(method.graph.edges), "")
    for kind in STRIKE_HEIGHTS:
        found = 100 * strike_misses(method, kind, 200)
        report.add(f"Miss of 200 targets to {kind}: median", np.median(found), "cm")
        report.add(f"Miss of 200 targets to {kind}: largest", found.max(), "cm", most=5)
