"""From the pointer's rays to spots and paths on the floor."""

import numpy as np
import scipy

from scenes.walker.orders import FARTHEST, MOST_PATH_POINTS
from scenes.walker.routes import evenly, lengths_along
from viewer.math.ground import to_ground
from viewer.scene.protocol import Stroke

SHORTEST_PATH, LOOP_GAP, SHORTEST_LOOP = 0.6, 0.7, 5.0  # metres
SPACING = 0.25


def floor_spots(origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Of those rays (count, 3) that meet the floor."""
    falling = directions[:, 1] < -0.01
    met = to_ground(origins[falling] - directions[falling] * (origins[falling, 1] / directions[falling, 1])[:, None])
    return met[np.abs(met) < FARTHEST]


def drawn_path(stroke: Stroke) -> np.ndarray:
    """Smoothed, and closed if it ends near its start. A mere click gives one spot, and the sky none."""
    drawn = floor_spots(stroke.origins, stroke.directions)
    if not len(drawn) or (length := lengths_along(drawn)[-1]) < SHORTEST_PATH:
        return drawn[-1:]
    path = evenly(drawn, max(SPACING, length / (MOST_PATH_POINTS - 3)))
    if length > SHORTEST_LOOP and abs(path[-1] - path[0]) < LOOP_GAP:
        path = scipy.ndimage.gaussian_filter1d(path[:-1], 1, mode="wrap")
        return np.append(path, path[0])
    return scipy.ndimage.gaussian_filter1d(path, 1, mode="nearest")
