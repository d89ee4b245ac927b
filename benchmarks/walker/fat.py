"""How continuously the fat graph answers the stick."""

from pathlib import Path

import numpy as np

from benchmarks.report import Report
from tests.support.walker.simulations import hold_stick, prepare_method


def measure(report: Report, library: Path | None) -> None:
    method = prepare_method("fat", library)
    for gait, speed, max_degrees in (("walking", 1.25, 60), ("running", 3.0, 28)):
        rates = np.array(
            [hold_stick(method, speed, degrees)[1] for degrees in np.arange(-max_degrees, max_degrees + 0.1, 0.5)]
        )
        report.add(f"Turn rate, {gait}: fastest", rates.max(), "°/s")
        report.add(f"Turn rate, {gait}: largest rise for 0.5° of stick", np.diff(rates).max(), "°/s", most=3)
        report.add(f"Turn rate, {gait}: largest fall", max(-np.diff(rates).min(), 0), "°/s", most=0)
    for gait, min_speed, max_speed in (("walking", 0.55, 1.65), ("running", 2.1, 3.4)):
        requested = np.arange(min_speed, max_speed, 0.01)
        speeds = np.array([hold_stick(method, speed, 0)[0] for speed in requested])
        report.add(f"Speed, {gait}: largest rise for 1 cm/s of stick", 100 * np.diff(speeds).max(), "cm/s", most=3)
        report.add(f"Speed, {gait}: least rise", 100 * np.diff(speeds).min(), "cm/s", least=0)
        report.add(f"Speed, {gait}: largest miss", 100 * np.abs(speeds - requested).max(), "cm/s")
