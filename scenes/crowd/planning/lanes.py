"""The line that a person tries to keep to."""

import numpy as np
import scipy

from scenes.crowd.planning.growth import SPACING
from scenes.crowd.planning.walls import Walls, narrowest

ROOMY = 0.6  # metres from a wall. In a passage people go nearer, to leave room for one more.
DRIFT = 0.14  # metres sideways for each metre forwards
_OFFSETS = np.array([0.1, 0.2, 0.27, 0.34, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2])


def lane_along(waypoints: np.ndarray, walls: Walls, offset: float) -> np.ndarray:
    """Points `SPACING` apart, up to `offset` to the right of the waypoints where there is room.

    Shortest ways hug the same corners in both directions. Keeping right lets opposite streams pass.
    """
    line = _evenly(waypoints)
    if len(line) < 40:
        return line
    ahead = np.gradient(scipy.ndimage.gaussian_filter1d(line, 4, axis=0, mode="nearest"), axis=0)
    right = ahead[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(ahead, axis=1, keepdims=True), 1e-9)
    offsets = _OFFSETS[offset >= _OFFSETS, None]
    beside = (line + offsets[..., None] * right).reshape(-1, 2)
    is_clear = narrowest(walls, beside, beside).reshape(len(offsets), -1) >= np.minimum(0.36 + offsets / 6, ROOMY)
    room = (offsets * np.cumprod(is_clear, axis=0)).max(axis=0)
    room[[0, -1]] = 0
    slope = DRIFT * SPACING * np.arange(len(line))
    room = np.minimum(
        np.minimum.accumulate(room - slope) + slope, np.minimum.accumulate((room + slope)[::-1])[::-1] - slope
    )
    return _evenly(line + room[:, None] * right)


def _evenly(points: np.ndarray) -> np.ndarray:
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    wanted = np.linspace(0, along[-1], round(along[-1] / SPACING) + 1)
    return np.column_stack([np.interp(wanted, along, axis) for axis in points.T])
