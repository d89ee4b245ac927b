"""The tracking controller: what learning does for the torso, what it survives, and how many takes it follows.

python -m benchmarks.biped.tracking [--planar] [TAKE...]
"""

import argparse
import math
from itertools import count
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.biped.simbicon import BODIES, ENDURANCE
from benchmarks.report import Report
from scenes.biped.rollout import Disturbance
from scenes.biped.settings import BipedSettings
from scenes.biped.simulation import Run
from scenes.biped.tracking.controller import prepare
from scenes.biped.tracking.search import TrackingTrial, run_trial
from tests.support.biped import simulate, survives_pushes
from viewer.errors import UserError
from viewer.math import quaternions as quat

SETTLE_DURATION, STRIDES = 24, 5  # seconds, and the strides before then whose wobble is averaged
DIRECTIONS = {"ahead": 1, "back": -1, "to the left": 1j, "to the right": -1j}
PUSHES, FORCE_STEP = 4, 50  # in a row, and the newtons by which they grow


def measure(report: Report) -> None:
    """Measures both bodies on the built-in walk."""
    for planar, body in BODIES.items():
        controller = prepare(BipedSettings(controller="tracking", planar=planar))
        learning, servos, start = simulate(controller), simulate(controller, "0 switch servos-alone"), process_time()
        lasted = next((time for time in range(ENDURANCE) if learning.at(time + 1).history["reset_cause"]), ENDURANCE)
        report.add(f"{body} tracking lasts", lasted, "s", least=ENDURANCE)
        report.add("  against real time", lasted / (process_time() - start), "times", least=10)
        for what, metric in (("wobble", _wobble), ("whole sway", _sway)):
            report.add(f"  torso's {what}, servos alone", without := metric(servos), "deg")
            report.add(
                f"  torso's {what}, learning",
                metric(learning),
                "deg",
                **{"most": without / 2} if metric is _wobble else {},
            )
        for name, direction in list(DIRECTIONS.items())[: 2 if planar else 4]:
            forces = count(FORCE_STEP, FORCE_STEP)
            falls = next(
                force for force in forces if not survives_pushes(controller, complex(force * direction), PUSHES)
            )
            report.add(f"  survives pushes {name} of", falls - FORCE_STEP, "N")


def takes(report: Report, paths: list[Path], planar: bool) -> None:
    """Measures each take. One counts as followed if the body lasts a minute."""
    rows = []
    for path in paths:
        start = process_time()
        try:
            controller = prepare(BipedSettings(motion=path, planar=planar))
        except UserError as error:
            print(error, flush=True)
            continue
        seconds = process_time() - start
        fall_time, errors = run_trial(controller.policy, planar, TrackingTrial(Disturbance(delay=60)))
        if not errors:
            print(f"{path}: falls at {fall_time:.1f} s", flush=True)
            continue
        rows.append((seconds, errors.legs, errors.arms, 100 * errors.speed, 100 * errors.tempo))
        rows[-1] += (controller.servo_wobble, errors.wobble)
        print(f"{path.stem:40}", *(f"{value:6.2f}" for value in rows[-1]), flush=True)
    report.add(f"Followed, of {len(paths)}", len(rows), "takes")
    names = ("preparing, s", "legs off, deg", "arms off, deg", "speed off, %", "tempo off, %", "servos' wobble, deg")
    for name, values in zip((*names, "learned wobble, deg"), np.transpose(rows), strict=bool(rows)):
        report.add(f"  median {name} (most {np.nanmax(values):.2f})", np.nanmedian(values), "")
    report.add("  wobble at least halved", sum(row[-1] <= row[-2] / 2 for row in rows), "takes")
    report.add("  falls with servos alone", sum(math.isnan(row[-2]) for row in rows), "takes")


def _wobble(run: Run) -> float:
    return float(run.at(SETTLE_DURATION).memory["wobbles"][:STRIDES, 0].mean())


def _sway(run: Run) -> float:
    """RMS degrees of the torso about its mean tilt, which includes what the take itself does."""
    rotations = np.array([run.at(time).root_rotation for time in np.arange(SETTLE_DURATION - 5, SETTLE_DURATION, 0.02)])
    return math.degrees(np.linalg.norm(quat.rotate(rotations, quat.Y).std(axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("takes", nargs="*", type=Path)
    parser.add_argument("--planar", action="store_true")
    arguments, report = parser.parse_args(), Report()
    takes(report, arguments.takes, arguments.planar) if arguments.takes else measure(report)
    report.finish()
