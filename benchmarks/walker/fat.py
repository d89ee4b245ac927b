"""How continuously the fat graph answers the stick."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.walker.course import OPEN_GROUND
from scenes.walker.fat.method import FatMethod
from scenes.walker.method import Method
from scenes.walker.orders import Stick
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance, track_of
from scenes.walker.wishes import wish_for
from viewer.motion.graph.builder import load_motion_graph
from viewer.progress import no_progress


def held(method: Method, speed: float, degrees: float, strides: int = 8) -> tuple[float, float]:
    """Metres and degrees a second over the last two strides, with the stick kept at one angle to the walker."""
    stance, memory, steps = Stance(), None, []
    for _ in range(strides):
        stick = Stick(stance.time, speed * np.exp(1j * (stance.heading + np.radians(degrees))))
        choice = method.decide(stance, wish_for(stick, stance, OPEN_GROUND), memory)
        stance, memory = stance.after(choice.step), choice.memory
        steps.append((abs(track_of(choice.step)[-1]), np.degrees(choice.step.root_motion[-1, 2]), choice.step.duration))
    metres, turned, seconds = np.sum(steps[-2:], axis=0)
    return metres / seconds, turned / seconds


def measure(report: Report, library: Path | None) -> None:
    method = FatMethod.prepare(load_motion_graph(library), WalkerSettings(), no_progress)
    for gait, speed, widest in (("walking", 1.25, 60), ("running", 3.0, 28)):
        rates = np.array([held(method, speed, degrees)[1] for degrees in np.arange(-widest, widest + 0.1, 0.5)])
        report.add(f"Turn rate, {gait}: fastest", rates.max(), "°/s")
        report.add(f"Turn rate, {gait}: largest rise for 0.5° of stick", np.diff(rates).max(), "°/s", most=3)
        report.add(f"Turn rate, {gait}: largest fall", max(-np.diff(rates).min(), 0), "°/s", most=0)
    for gait, slowest, fastest in (("walking", 0.55, 1.65), ("running", 2.1, 3.4)):
        asked = np.arange(slowest, fastest, 0.01)
        speeds = np.array([held(method, speed, 0)[0] for speed in asked])
        report.add(f"Speed, {gait}: largest rise for 1 cm/s of stick", 100 * np.diff(speeds).max(), "cm/s", most=3)
        report.add(f"Speed, {gait}: least rise", 100 * np.diff(speeds).min(), "cm/s", least=0)
        report.add(f"Speed, {gait}: largest miss", 100 * np.abs(speeds - asked).max(), "cm/s")
