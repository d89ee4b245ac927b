"""How near the parametric graph's hands come to their targets."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.walker.course import OPEN_GROUND
from scenes.walker.orders import Strike
from scenes.walker.parametric.method import ParametricMethod
from scenes.walker.parametric.targets import miss_of
from scenes.walker.run import Run
from scenes.walker.settings import WalkerSettings
from viewer.motion.graph.builder import load_motion_graph
from viewer.progress import no_progress

HEIGHTS = {"punch": (0.8, 1.65), "reach": (0.3, 1.8)}  # metres
PATIENCE = 20.0  # seconds for each target


def misses(method: ParametricMethod, kind: str, count: int, farthest: float = 4.0) -> np.ndarray:
    """Metres for each of so many targets at any bearing, from rest. One that is never struck is missed by infinity."""
    random, found = np.random.default_rng(0), []
    for distance, bearing, height in random.uniform((0, -np.pi, 0), (farthest, np.pi, 1), (count, 3)):
        height = np.interp(height, (0, 1), HEIGHTS[kind])
        run = Run(method, OPEN_GROUND, [Strike(0.0, distance * np.exp(1j * bearing), height, kind)])
        strides = (run.strides(time, time)[-1] for time in np.arange(0, PATIENCE, 0.5))
        blow = next((it for it in strides if it.choice.memory.move.space in method.striker.aims), None)
        found.append(miss_of(method.striker, blow) if blow else np.inf)
    return np.array(found)


def measure(report: Report, library: Path | None) -> None:
    method = ParametricMethod.prepare(load_motion_graph(library), WalkerSettings(), no_progress)
    report.add("Motion spaces", len(method.network.live), "")
    report.add("Edges", len(method.network.edges), "")
    for kind in HEIGHTS:
        found = 100 * misses(method, kind, 200)
        report.add(f"Miss of 200 targets to {kind}: median", np.median(found), "cm")
        report.add(f"Miss of 200 targets to {kind}: largest", found.max(), "cm", most=5)
