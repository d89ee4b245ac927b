"""Each of the walker's methods: its own claim, and what they all must do.

python -m benchmarks.walker [METHOD...] [--library FOLDER] [--ruler FILE]

The ruler is a Python file with `Points` and `footwork`, which measures foot slide in an export from outside.
"""

import argparse
import os
import runpy
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.report import Report, run_command
from scenes.walker.catalogue import METHODS
from scenes.walker.course import OPEN_GROUND
from scenes.walker.scores import measure_scores
from scenes.walker.simulation import RACE_DURATION, WalkerSimulation, race_tour
from tests.support.scenes import walker
from viewer.motion.graph.builder import load_motion_graph

SECONDS = 60


def decision_times(simulation: WalkerSimulation) -> np.ndarray:
    """The seconds of real time that each decision takes."""
    spent, reached = [], 0.0
    while reached < SECONDS:
        start = time.perf_counter()
        reached = simulation.decision_at(reached).end.time
        spent.append(time.perf_counter() - start)
    return np.array(spent)


def measure(report: Report, name: str, library: Path | None, ruler: Path | None, out: Path) -> None:
    export = ("export", "walker", "--method", name, *(("--library", library) if library else ()), "--out", out)
    seconds, megabytes = run_command(*export, "--duration", 0.1)
    report.add("Start-up and precomputation", seconds, "s", most=60)
    report.add("  Peak memory", megabytes, "MB", most=2000)
    report.add("  Again, from the cache", run_command(*export, "--duration", 0.1)[0], "s")
    if ruler:
        run_command(*export, "--duration", SECONDS)
        rules = runpy.run_path(str(ruler))
        report.add(
            "Foot slide on its tour", rules["footwork"](rules["Points"].load(out))["foot_slide_percent"], "%", most=5
        )

    tour = walker(method=name, library=library).walkers[0].simulation
    race = WalkerSimulation(tour.method, OPEN_GROUND, (), race_tour(), RACE_DURATION)
    spent = np.concatenate([decision_times(tour), decision_times(race)])
    report.add("Deciding, for each frame at 60 fps", 1000 * spent.sum() / (2 * 60 * SECONDS), "ms", most=2)
    report.add("  The median decision", 1000 * np.median(spent), "ms")
    report.add("  The slowest", 1000 * spent.max(), "ms")
    scores = measure_scores(race.decisions(0, RACE_DURATION))
    report.add("Response in the race", scores.response, "s")
    report.add("Path error in the race", 100 * scores.path_error, "cm")
    import_module(f"benchmarks.walker.{name}").measure(report, library)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--library", type=Path)
    parser.add_argument("--ruler", type=Path)
    arguments, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as home:
        os.environ["BEATSTAGE_HOME"] = home  # with an empty cache, but for the graph and the song
        load_motion_graph(arguments.library)
        run_command("render", "dancer", "--size", "16x16", "--out", Path(home, "song.png"))
        for name in arguments.methods:
            print(f"\n{METHODS[name].title}")
            measure(report, name, arguments.library, arguments.ruler, Path(home, "walk.npz"))
    report.finish()
