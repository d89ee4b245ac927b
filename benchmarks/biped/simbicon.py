"""SIMBICON's gaits: how long they last, what they survive beside the paper's, and how they keep the beat."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.report import Report
from scenes.biped.cadence import MAX_TEMPO, MIN_TEMPO, step_times
from scenes.biped.controller import Controller
from scenes.biped.events import Slope, Steps, Switch
from scenes.biped.simbicon.search import PAPER_DROP, PAPER_PUSHES, PAPER_SLOPE
from tests.support.biped import (
    beat_errors,
    footfall_times,
    mean_velocity,
    simbicon,
    simulate,
    stays_up,
    survives_pushes,
)
from viewer.music.beats import read_beats

BODIES = {True: "planar", False: "3D"}
WALKS = ("paper-walk", "walk", "sturdy-walk")
ENDURANCE = 120  # for which a gait must stay up, in seconds
BEAT_TOLERANCE = 0.07  # of a footfall that is on the beat, in seconds
COUNT_IN = 16  # beats before footfalls are counted


def gaits(report: Report) -> None:
    """How long each gait lasts, and how fast the simulation runs."""
    for planar, body in BODIES.items():
        for name in simbicon(planar=planar).behaviours:
            run, start = simulate(simbicon(name, planar)), process_time()
            lasted = next((time for time in range(ENDURANCE) if run.at(time + 1).history["reset_cause"]), ENDURANCE)
            if name == "beat" and not planar:
                report.add("3D simulation, against real time", lasted / (process_time() - start), "times", least=10)
            speed = mean_velocity(run, 0, max(lasted, 1)).real
            report.add(f"{body} {name}, at {speed:.1f} m/s, lasts", lasted, "s", least=ENDURANCE)


def switches(report: Report) -> None:
    """Switches from the walk to each gait and back, at eight phases."""
    for planar, body in BODIES.items():
        controller = simbicon("walk", planar)
        for name in controller.behaviours[1:]:
            runs = (simulate(controller, Switch(at, name), Switch(2 * at + 3, "walk")) for at in np.arange(8) / 7 + 2)
            report.add(f"{body} {name}: switches survived, of 8", sum(stays_up(it, 13) for it in runs), "", least=8)


def max_survived(survives: Callable[[float], bool]) -> float:
    """The largest survived fraction of the paper's figure, in tenths: up from 1 to the first fall, or else down."""
    if survives(1.0):
        return next(tenths - 1 for tenths in range(11, 100) if not survives(tenths / 10)) / 10
    return next((tenths for tenths in range(9, 0, -1) if survives(tenths / 10)), 0) / 10


def crosses(controller: Controller, kind: type[Slope | Steps], size: float) -> bool:
    """Whether the body gets to the terrain's far end within a minute, and stays up."""
    run = simulate(controller, kind(3, size))
    is_past = (
        time
        for time in range(4, 60)
        if (now := run.at(time)).root_position[2] > now.history["terrain_end"].real or now.has_fallen
    )
    return (time := next(is_past, None)) is not None and stays_up(run, time + 3)


def pushes(report: Report) -> None:
    """The paper's protocol of pushes, steps and slopes, on its walk and on ours."""
    for planar, body in BODIES.items():
        tests: dict[str, tuple[float, Callable[[Controller, float], bool]]] = {
            f"{body}, N, towards ({push.imag:g}, {push.real:g})": (abs(push), partial(_survives_push, push / abs(push)))
            for push in map(complex, PAPER_PUSHES[planar][1])
        }
        tests[f"{body}, steps down, cm"] = 100 * PAPER_DROP, lambda it, size: crosses(it, Steps, size / 100)
        tests[f"{body}, up and down slopes, degrees"] = PAPER_SLOPE, lambda it, size: crosses(it, Slope, size)
        for what, (paper, survives) in tests.items():
            print(f"{what}: the paper's is {paper:.0f}")
            for name in WALKS:
                fraction = max_survived(lambda fraction: survives(simbicon(name, planar), fraction * paper))  # noqa: B023
                report.add(f"  {name}", fraction * paper, "", **{"least": paper} if name == WALKS[-1] else {})


def beat(report: Report, music: Path) -> None:
    """Times the footfalls against the beats that come with each song."""
    for path in sorted(music.glob("*.beats")):
        beats = read_beats(path)
        tempo, run = 60 / beats.period, simulate(simbicon(), beats=beats)
        landings = footfall_times(run, beats.times[COUNT_IN], step_times(beats)[-1])
        is_one_step_a_beat = MIN_TEMPO <= tempo <= MAX_TEMPO
        percent = 100 * np.mean(
            beat_errors(landings, beats.times if tempo > MIN_TEMPO else step_times(beats)) <= BEAT_TOLERANCE
        )
        what = f"{path.stem}, {tempo:.0f} bpm" + ", falls" * (not stays_up(run, beats.times[-1]))
        report.add(what, percent, "%", **{"least": 90} if is_one_step_a_beat else {})


def _survives_push(direction: complex, controller: Controller, newtons: float) -> bool:
    return survives_pushes(controller, direction * newtons)
