"""Paths as people draw them, and how well a method of the walker's follows one."""

import numpy as np
import shapely

from scenes.walker.commands import PathCommand
from scenes.walker.course import cumulative_lengths, resample_line
from tests.support.walker.simulations import simulate


def drawn_paths(scribbles):
    """Five shapes, and so many shaky scribbles. Each starts at the walker, in any direction."""
    random, phases = np.random.default_rng(0), np.linspace(0, 1, 120)
    paths = [
        np.array([0, 3, 3 + 3j, 3j, 0.8j]),
        np.array([0, 2 + 1.5j, 4 - 0.5j, 6 + 1.5j, 8 - 0.5j]),
        np.array([0, -4, -4 + 0.8j, 1 + 0.8j]),
        (0.8 + 2 * phases) * np.exp(12j * phases) - 0.8,
        3 * np.sin(6 * phases) + 1.5j * np.sin(12 * phases),
    ]
    for _ in range(scribbles):
        yaws = random.uniform(0, 7) + np.cumsum(np.repeat(random.normal(0, 0.1, 12), 10))
        paths.append(np.r_[0, np.cumsum(0.1 * np.exp(1j * yaws)) + random.normal(0, 0.015, (120, 2)) @ (1, 1j)])
    return paths


def follow_path(method, path):
    """The mean metres from track to path, or from path to track if that is more; and the metres short of its end."""
    simulation, seconds = simulate(method, PathCommand(0, tuple(path.tolist()))), 8 + 1.5 * cumulative_lengths(path)[-1]
    arrival = max(
        decision.end.time for decision in simulation.decisions(0, seconds) if decision.choice.memory is not None
    )
    track = simulation.root_trajectory(np.arange(0, arrival, 1 / 30))[0]
    error = max(_distances_to(track, path).mean(), _distances_to(resample_line(path), track).mean())
    return error, abs(track[-1] - path[-1])


def _distances_to(points, line):
    return shapely.distance(shapely.points(points.real, points.imag), shapely.linestrings(line.real, line.imag))
