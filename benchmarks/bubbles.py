"""Times a step of the bubbles against plain boids on the same flock, and seeking in an hour of them.

python -m benchmarks.bubbles
"""

import time
from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from benchmarks.report import Report, best_seconds
from scenes.jellyfish.bubbles import Bubbles
from scenes.jellyfish.building import bubble_leaders
from scenes.jellyfish.scene import Jellyfish
from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.playback.replay import Replay
from viewer.progress import no_progress
from viewer.storage.files import MEGABYTE

SETTLE_TIME = 30  # seconds, by which the bubbles have formed their streams
HOUR = 3600


@numba.njit
def plain_step(positions: np.ndarray, velocities: np.ndarray, radius: float, time_step: float) -> np.ndarray:
    """The baseline: boids as usually written in numba, with one thread, doubles and a linked list in each cell.

    Returns the new velocities (count, 3) after separation, alignment and cohesion.
    """
    low = np.array([positions[:, axis].min() for axis in range(3)])
    cells = ((positions - low) / radius).astype(np.int64) + 1
    heads = np.full((cells[:, 0].max() + 2, cells[:, 1].max() + 2, cells[:, 2].max() + 2), -1)
    nexts = np.empty(len(positions), np.int64)
    for index, (x, y, z) in enumerate(cells):
        nexts[index], heads[x, y, z] = heads[x, y, z], index

    result, force = velocities.copy(), np.zeros(3)
    for index, (x, y, z) in enumerate(cells):
        force[:], count = 0, 0
        for dx, dy, dz in np.ndindex(3, 3, 3):
            other = heads[x + dx - 1, y + dy - 1, z + dz - 1]
            while other >= 0:
                squared = 0.0
                for axis in range(3):
                    squared += (positions[other, axis] - positions[index, axis]) ** 2
                if other != index and squared < radius**2:
                    count += 1
                    for axis in range(3):
                        offset = positions[other, axis] - positions[index, axis]
                        force[axis] += offset * squared / radius**2 + velocities[other, axis] - velocities[index, axis]
                other = nexts[other]
        for axis in range(3):
            result[index, axis] += force[axis] / max(count, 1) * time_step
    return result


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    report, setup = Report(), Setup.default(Jellyfish)
    scene = build(setup, no_progress).make_scene(setup)
    leaders = bubble_leaders(scene.school, scene.duration)
    for count, target in ((10_000, 3), (100_000, 30)):
        bubbles = Bubbles(count, leaders)
        state, tick = Replay(bubbles, 0).at(SETTLE_TIME).before, SETTLE_TIME * bubbles.rate
        threaded, single_thread = (
            partial(each.step, state, tick) for each in (bubbles, Bubbles(count, leaders, threads=1))
        )
        positions, velocities = (state[row : row + 3].T.astype(float, "C") for row in (0, 3))
        plain = partial(plain_step, positions, velocities, bubbles.radius, 0.03)
        report.add(f"A step of {count:,} bubbles", 1000 * best_seconds(threaded, 30), "ms", most=target)
        report.add("  On one thread", 1000 * best_seconds(single_thread, 30), "ms")
        report.add("  Plain boids", 1000 * best_seconds(plain), "ms")
        report.add("  Neighbours of each", float(bubbles.flockmate_sums(state)[:, 0].mean()), "")

    replay = Replay(Bubbles(scene.settings.bubbles, np.resize(leaders, (HOUR * Bubbles.rate, *leaders.shape[1:]))), 0)
    waits, lags = [], []
    while not lags or lags[-1]:
        waits.append(milliseconds(lambda: lags.append(replay.at(HOUR, interactive=True).lag)))
    report.add("Longest wait of a frame, in a seek over an hour", max(waits), "ms", most=100)
    report.add("Checkpoints after that hour", replay.checkpoint_bytes / MEGABYTE, "MB", most=256)
    seeks = [milliseconds(partial(replay.at, time)) for time in np.random.default_rng(0).uniform(HOUR - 60, HOUR, 200)]
    report.add("Slowest of 200 seeks within its last minute", max(seeks), "ms", most=100)
    report.finish()
