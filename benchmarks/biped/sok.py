"""Sok et al.: what each stage survives, and what it costs to rectify a take.

python -m benchmarks.biped.sok [TAKE...]
"""

import argparse
import os
import resource
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np

from benchmarks.report import Report
from scenes.biped.events import Push, Slope, Steps, Switch
from scenes.biped.settings import BipedSettings
from scenes.biped.simulation import Run
from scenes.biped.sok.controller import OPEN_LOOP_DURATION, SokController, prepare
from scenes.biped.sok.planar import ANGLES, FRAGMENT_DURATION, JOINT_INDICES
from scenes.biped.sok.policy import GAITS, WALK
from scenes.biped.sok.take import read_planar_take
from scenes.biped.state import Snapshot
from tests.support.biped import simulate, stays_up, survives_pushes
from viewer.errors import UserError
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.graph.footsteps import LEFT, extrapolate_key
from viewer.motion.graph.gait_synthesis import SupportKey, gait_controls
from viewer.storage.files import MEGABYTE

ENDURANCE, RECOVERY_DURATION = 120, 4  # seconds
PUSH_TIMES = (0.5, 0.65, 0.8, 0.95)  # seconds
FORCE_STEP = 50  # by which pushes grow, in newtons
DIRECTIONS = {"ahead": 1, "back": -1}


def measure(report: Report) -> None:
    """Measures the built-in tour, and 5 s of a walk that was not trained on."""
    with TemporaryDirectory() as folder:
        beats = [extrapolate_key(SupportKey(0, 0, 0, 1.55, LEFT), step) for step in range(12)]
        walk = pose_humanoid(gait_controls(beats), 30).frames(slice(151))
        write_bvh(Path(folder) / "walk.bvh", walk.change_basis(np.eye(3), 100))
        measure_take(report, Path(folder) / "walk.bvh")
    raw, rectified, learned = (prepare(BipedSettings(stage=stage)) for stage in ("raw", "rectified", "learned"))
    report.add("The raw tour lasts", _survival_time(simulate(raw), OPEN_LOOP_DURATION), "s", most=5)
    lasted = _survival_time(simulate(rectified), OPEN_LOOP_DURATION)
    report.add("The rectified tour lasts", lasted, "s", least=OPEN_LOOP_DURATION)
    report.add("The learned tour lasts", _survival_time(simulate(learned), ENDURANCE), "s", least=ENDURANCE)
    report.add("  its legs' RMS distance from the clip", _leg_error(learned, 25), "deg")
    without_recoveries = SokController(replace(rectified.policy, open_loop_actions=None), "learned", "tour")
    for name, direction in DIRECTIONS.items():
        print(f"Pushes of 0.2 s {name}")
        report.add("  rectified walk", open_loop := _max_push(rectified, WALK, direction), "N")
        report.add("  learned walk, before recoveries", _max_push(without_recoveries, WALK, direction), "N")
        for gait in GAITS:
            report.add(f"  learned {gait}", _max_push(learned, gait, direction), "N", least=open_loop + FORCE_STEP)
    walking = SokController(learned.policy, "learned", WALK)
    for newtons in (600, -500):
        report.add(f"The walk survives SIMBICON's ten of {newtons} N", survives_pushes(walking, complex(newtons)), "")
    for kind, size in ((Slope, 3), (Slope, 6), (Steps, 0.1), (Steps, 0.2)):
        crossed = sum(stays_up(simulate(walking, kind(time, size)), 18) for time in PUSH_TIMES)
        report.add(f"It crosses {kind.__name__.lower()} of {size}", crossed, f"of {len(PUSH_TIMES)}")


def measure_take(report: Report, path: Path) -> None:
    """Measures each stage of a take, with an empty cache. The targets are for a take of up to 5 s."""
    seconds = round(FRAGMENT_DURATION * (len(read_planar_take(path).poses) - 1), 1)
    print(f"{path.name}, {seconds} s")
    for stage in ("raw", "rectified", "learned"):
        with TemporaryDirectory() as home, patch.dict(os.environ, BEATSTAGE_HOME=home):
            start = process_time()
            controller = prepare(BipedSettings(motion=path, stage=stage))
            spent = process_time() - start
        lasted = _survival_time(simulate(controller), OPEN_LOOP_DURATION)
        report.add(f"  {stage}, over and over, lasts", lasted, "s", least=seconds * (stage != "raw"))
        if stage != "raw":
            report.add("    CPU time", spent, "s", most=120 * max(seconds / 5, 1))
            report.add("    legs' RMS distance from the clip", _leg_error(controller, seconds), "deg")
            report.add("    pushes either way", min(_max_push(controller, "take", it) for it in (1, -1)), "N")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / MEGABYTE
    report.add("  peak memory so far", peak, "MB", most=1000)


def _survival_time(run: Run, limit: float) -> float:
    return next((now.history["fall_time"] for time in np.arange(limit) if (now := run.at(time + 1)).has_fallen), limit)


def _max_push(controller: SokController, behaviour: str, direction: int) -> float:
    """The hardest push that it survives at all `PUSH_TIMES`, as it does every lighter one."""

    def survives(newtons: float) -> bool:
        runs = (simulate(controller, Switch(0, behaviour), Push(time, 0, direction * newtons)) for time in PUSH_TIMES)
        return all(stays_up(run, 1 + RECOVERY_DURATION) for run in runs)

    return next(newtons for newtons in count(0, FORCE_STEP) if not survives(newtons + FORCE_STEP))


def _leg_error(controller: SokController, seconds: float) -> float:
    def errors(now: Snapshot) -> np.ndarray:
        return (now.angles[JOINT_INDICES] - controller.policy.motion_pose(now.memory)[ANGLES])[-6:]

    run = simulate(controller)
    return float(np.degrees(np.sqrt(np.square([errors(run.at(time)) for time in np.arange(0, seconds, 0.1)]).mean())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("takes", nargs="*", type=Path)
    report, takes = Report(), parser.parse_args().takes
    for take in takes:
        try:
            measure_take(report, take)
        except UserError as error:
            print(f"  {error}")
    if not takes:
        measure(report)
    report.finish()
