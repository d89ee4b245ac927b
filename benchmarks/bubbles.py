"""A step of the bubbles beside plain boids on the same flock, and what seeking in an hour of them costs.

python -m benchmarks.bubbles
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.plain_boids import plain_step
from benchmarks.report import Report, best_seconds
from scenes.jellyfish.bubbles import Bubbles
from scenes.jellyfish.scene import Jellyfish
from scenes.jellyfish.tank import leaders_of
from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.playback.replay import Replay
from viewer.progress import unwatched
from viewer.storage.files import MEGABYTE

SETTLED = 30  # seconds, by which they have formed their streams
HOUR = 3600


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    report, setup = Report(), Setup.default(Jellyfish)
    scene = build(setup, unwatched).scene(setup)
    leaders = leaders_of(scene.school, scene.duration)
    for count, most in ((10_000, 3), (100_000, 30)):
        bubbles = Bubbles(count, leaders)
        state, tick = Replay(bubbles, 0).at(SETTLED).before, SETTLED * bubbles.rate
        ours, alone = (partial(each.step, state, tick) for each in (bubbles, Bubbles(count, leaders, threads=1)))
        plain = partial(
            plain_step, *(state[rows : rows + 3].T.astype(float, "C") for rows in (0, 3)), bubbles.radius, 0.03
        )
        report.add(f"A step of {count:,} bubbles", 1000 * best_seconds(ours, 30), "ms", most=most)
        report.add("  On one thread", 1000 * best_seconds(alone, 30), "ms")
        report.add("  Plain boids", 1000 * best_seconds(plain), "ms")
        report.add("  Neighbours of each", float(bubbles.neighbours(state)[:, 0].mean()), "")

    replay = Replay(Bubbles(scene.settings.bubbles, np.resize(leaders, (HOUR * Bubbles.rate, *leaders.shape[1:]))), 0)
    waits, lags = [], []
    while not lags or lags[-1]:
        waits.append(milliseconds(lambda: lags.append(replay.at(HOUR, promptly=True).lag)))
    report.add("Longest wait of a frame, in a seek over an hour", max(waits), "ms", most=100)
    report.add("Checkpoints after that hour", replay.held_bytes / MEGABYTE, "MB", most=256)
    seeks = [milliseconds(partial(replay.at, time)) for time in np.random.default_rng(0).uniform(HOUR - 60, HOUR, 200)]
    report.add("Slowest of 200 seeks within its last minute", max(seeks), "ms", most=100)
    report.finish()
