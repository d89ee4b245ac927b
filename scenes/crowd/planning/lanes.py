"""The line that a person tries to keep to."""

import numpy as np
import scipy

from scenes.crowd.planning.growth import SPACING
from scenes.crowd.planning.walls import Walls, narrowest

ROOMY = 0.6  # metres from a wall
DRIFT = 0.14  # metres sideways for each metre forwards
_SHARES = np.array([0.25, 0.5, 0.75, 1])


def lane_along(waypoints: np.ndarray, walls: Walls, offset: float) -> np.ndarray:
    """Points `SPACING` apart, up to `offset` to the right of the waypoints where there is room.

    Shortest ways hug the same corners in both directions. Keeping right lets opposite streams pass.
    """
    line = _evenly(waypoints)
    if len(line) < 40:
        return line
    ahead = np.gradient(scipy.ndimage.gaussian_filter1d(line, 4, axis=0, mode="nearest"), axis=0)
    right = ahead[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(ahead, axis=1, keepdims=True), 1e-9)
    starts = np.tile(line, (len(_SHARES), 1))
    ends = (line + offset * _SHARES[:, None, None] * right).reshape(-1, 2)
    is_clear = (narrowest(walls, ends, ends) >= ROOMY) & (narrowest(walls, starts, ends) > 0.25)
    room = offset * np.cumprod(is_clear.reshape(len(_SHARES), -1), axis=0).mean(axis=0)
    room[[0, -1]] = 0
    slope = DRIFT * SPACING * np.arange(len(line))
    room = np.minimum(np.minimum.accumulate(room - slope) + slope, np.minimum.accumulate((room + slope)[::-1])[::-1] - slope)
    return _evenly(line + room[:, None] * right)


def _evenly(points: np.ndarray) -> np.ndarray:
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    wanted = np.linspace(0, along[-1], round(along[-1] / SPACING) + 1)
    return np.column_stack([np.interp(wanted, along, axis) for axis in points.T])
