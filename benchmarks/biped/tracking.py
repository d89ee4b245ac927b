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
from scenes.biped.lab import Trial
from scenes.biped.settings import BipedSettings
from scenes.biped.tracking.controller import prepare
from scenes.biped.tracking.memory import fields_of
from scenes.biped.tracking.trial import Ordeal, tried
from tests.support.biped import survives_pushes, trial_of
from viewer.errors import UserError
from viewer.math import quaternions as quat

SETTLED, STRIDES = 24, 5  # seconds, and the strides before then whose wobble is averaged
WAYS = {"ahead": 1, "back": -1, "to the left": 1j, "to the right": -1j}
PUSHES, NOTCH = 4, 50  # in a row, and the newtons by which they grow


def measure(report: Report) -> None:
    """On the built-in walk."""
    for planar, body in BODIES.items():
        controller = prepare(BipedSettings(controller="tracking", planar=planar))
        learning, plain, start = trial_of(controller), trial_of(controller, "0 switch servos-alone"), process_time()
        lasted = next((time for time in range(ENDURANCE) if learning.at(time + 1).record["cause"]), ENDURANCE)
        report.add(f"{body} tracking lasts", lasted, "s", least=ENDURANCE)
        report.add("  against real time", lasted / (process_time() - start), "times", least=10)
        for what, ruler in (("wobble", _wobble), ("whole sway", _sway)):
            report.add(f"  torso's {what}, servos alone", without := ruler(plain), "deg")
            report.add(
                f"  torso's {what}, learning",
                ruler(learning),
                "deg",
                **{"most": without / 2} if ruler is _wobble else {},
            )
        for name, way in list(WAYS.items())[: 2 if planar else 4]:
            forces = count(NOTCH, NOTCH)
            falls = next(force for force in forces if not survives_pushes(controller, complex(force * way), PUSHES))
            report.add(f"  survives pushes {name} of", falls - NOTCH, "N")


def takes(report: Report, paths: list[Path], planar: bool) -> None:
    """A take is followed if the body then lasts a minute."""
    rows = []
    for path in paths:
        start = process_time()
        try:
            controller = prepare(BipedSettings(motion=path, planar=planar))
        except UserError as error:
            print(error, flush=True)
            continue
        seconds, outcome = process_time() - start, tried(controller.tracker, planar, Ordeal(60))
        if not (seen := outcome.likeness):
            print(f"{path}: falls at {outcome.fell_at:.1f} s", flush=True)
            continue
        rows.append((seconds, seen.legs, seen.arms, 100 * abs(seen.speed - 1), 100 * abs(seen.tempo - 1)))
        rows[-1] += (controller.plain_wobble, seen.wobble)
        print(f"{path.stem:40}", *(f"{value:6.2f}" for value in rows[-1]), flush=True)
    report.add(f"Followed, of {len(paths)}", len(rows), "takes")
    names = ("preparing, s", "legs off, deg", "arms off, deg", "speed off, %", "tempo off, %", "servos' wobble, deg")
    for name, values in zip((*names, "learned wobble, deg"), np.transpose(rows), strict=bool(rows)):
        report.add(f"  median {name} (most {np.nanmax(values):.2f})", np.nanmedian(values), "")
    report.add("  wobble at least halved", sum(row[-1] <= row[-2] / 2 for row in rows), "takes")
    report.add("  falls with servos alone", sum(math.isnan(row[-2]) for row in rows), "takes")


def _wobble(trial: Trial) -> float:
    return float(fields_of(trial.at(SETTLED).memory)["wobbles"][:STRIDES, 0].mean())


def _sway(trial: Trial) -> float:
    """RMS degrees of the torso about its mean tilt, which includes what the take itself does."""
    turns = np.array([trial.at(time).turn for time in np.arange(SETTLED - 5, SETTLED, 0.02)])
    return math.degrees(np.linalg.norm(quat.rotate(turns, quat.Y).std(axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("takes", nargs="*", type=Path)
    parser.add_argument("--planar", action="store_true")
    arguments, report = parser.parse_args(), Report()
    takes(report, arguments.takes, arguments.planar) if arguments.takes else measure(report)
    report.finish()
