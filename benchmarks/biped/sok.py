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
from scenes.biped.lab import Trial
from scenes.biped.settings import BipedSettings
from scenes.biped.snapshot import Snapshot
from scenes.biped.sok import plane
from scenes.biped.sok.controller import SCRIPTED, Sok, prepare
from scenes.biped.sok.overlay import HINGES
from scenes.biped.sok.repertoire import GAITS, WALK
from scenes.biped.sok.servoing import FRAGMENT
from scenes.biped.sok.take import read_flat
from tests.support.biped import stays_up, survives_pushes, trial_of
from viewer.errors import UserError
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.motion.graph.footsteps import LEFT, extrapolate_key
from viewer.motion.graph.gait_synthesis import SupportKey, gait_controls
from viewer.storage.files import MEGABYTE

ENDURANCE, AFTERMATH = 120, 4  # seconds
MOMENTS, NOTCH = (0.5, 0.65, 0.8, 0.95), 50  # seconds at which it is pushed, and the newtons by which pushes grow
WAYS = {"ahead": 1, "back": -1}


def measure(report: Report) -> None:
    """On the built-in tour, and on 5 s of a walk that it has not met."""
    with TemporaryDirectory() as folder:
        beats = [extrapolate_key(SupportKey(0, 0, 0, 1.55, LEFT), step) for step in range(12)]
        walk = pose_humanoid(gait_controls(beats), 30).frames(slice(151))
        write_bvh(Path(folder) / "walk.bvh", walk.change_basis(np.eye(3), 100))
        measure_take(report, Path(folder) / "walk.bvh")
    raw, rectified, learned = (prepare(BipedSettings(stage=stage)) for stage in ("raw", "rectified", "learned"))
    report.add("The raw tour lasts", _lasts(trial_of(raw), SCRIPTED), "s", most=5)
    report.add("The rectified tour lasts", _lasts(trial_of(rectified), SCRIPTED), "s", least=SCRIPTED)
    report.add("The learned tour lasts", _lasts(trial_of(learned), ENDURANCE), "s", least=ENDURANCE)
    report.add("  its legs' RMS distance from the clip", _distance(learned, 25), "deg")
    unprepared = Sok(replace(rectified.pilot, script=None), "learned", "tour")
    for name, way in WAYS.items():
        print(f"Pushes of 0.2 s {name}")
        report.add("  rectified walk", blind := _most_survived(rectified, WALK, way), "N")
        report.add("  learned walk, before recoveries", _most_survived(unprepared, WALK, way), "N")
        for gait in GAITS:
            report.add(f"  learned {gait}", _most_survived(learned, gait, way), "N", least=blind + NOTCH)
    walking = Sok(learned.pilot, "learned", WALK)
    for newtons in (600, -500):
        report.add(f"The walk survives SIMBICON's ten of {newtons} N", survives_pushes(walking, complex(newtons)), "")
    for kind, size in ((Slope, 3), (Slope, 6), (Steps, 0.1), (Steps, 0.2)):
        crossed = sum(stays_up(trial_of(walking, kind(time, size)), 18) for time in MOMENTS)
        report.add(f"It crosses {kind.__name__.lower()} of {size}", crossed, f"of {len(MOMENTS)}")


def measure_take(report: Report, path: Path) -> None:
    """With an empty cache. The targets are for a take of up to 5 s."""
    seconds = round(FRAGMENT * (len(read_flat(path).poses) - 1), 1)
    print(f"{path.name}, {seconds} s")
    for stage in ("raw", "rectified", "learned"):
        with TemporaryDirectory() as home, patch.dict(os.environ, BEATSTAGE_HOME=home):
            start = process_time()
            controller = prepare(BipedSettings(motion=path, stage=stage))
            spent = process_time() - start
        lasted = _lasts(trial_of(controller), SCRIPTED)
        report.add(f"  {stage}, over and over, lasts", lasted, "s", least=seconds * (stage != "raw"))
        if stage != "raw":
            report.add("    CPU time", spent, "s", most=120 * max(seconds / 5, 1))
            report.add("    legs' RMS distance from the clip", _distance(controller, seconds), "deg")
            report.add("    pushes either way", min(_most_survived(controller, "take", it) for it in (1, -1)), "N")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / MEGABYTE
    report.add("  peak memory so far", peak, "MB", most=1000)


def _lasts(trial: Trial, most: float) -> float:
    return next((now.record["fell_at"] for time in np.arange(most) if (now := trial.at(time + 1)).is_down), most)


def _most_survived(controller: Sok, behaviour: str, way: int) -> float:
    """The hardest push that it survives at all `MOMENTS`, as it does every lighter one."""

    def survives(newtons: float) -> bool:
        trials = (trial_of(controller, Switch(0, behaviour), Push(time, 0, way * newtons)) for time in MOMENTS)
        return all(stays_up(trial, 1 + AFTERMATH) for trial in trials)

    return next(newtons for newtons in count(0, NOTCH) if not survives(newtons + NOTCH))


def _distance(controller: Sok, seconds: float) -> float:
    def errors(now: Snapshot) -> np.ndarray:
        return (now.angles[HINGES] - controller.pilot.clip_pose(now.memory, 0)[plane.HINGES])[-6:]

    trial = trial_of(controller)
    return float(np.degrees(np.sqrt(np.square([errors(trial.at(time)) for time in np.arange(0, seconds, 0.1)]).mean())))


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
