"""The ground plane as complex numbers, and angles on it.

A ground position is z + ix. A yaw is an angle about +Y, in radians from +Z towards +X, so a positive one turns a
character to its left. With this convention a yaw is a complex number's argument, and turning by it is multiplying by
exp(i * yaw). In a character's own space, the real part is metres ahead and the imaginary part metres to its left.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat

Angle = TypeVar("Angle", float, np.ndarray)


def to_ground(positions: np.ndarray) -> np.ndarray:
    """The ground positions (...) under `positions` (..., 3)."""
    return positions[..., 2] + 1j * positions[..., 0]


def from_ground(ground_positions: np.ndarray | complex, heights: ArrayLike = 0.0) -> np.ndarray:
    """The positions (..., 3) at `heights` over `ground_positions`. The two broadcast."""
    shape = np.broadcast(ground_positions, heights).shape
    positions = np.empty((*shape, 3), np.result_type(ground_positions.real, np.asarray(heights)))
    positions[..., 0], positions[..., 1], positions[..., 2] = ground_positions.imag, heights, ground_positions.real
    return positions


def rotate_by_yaw(positions: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """Rotates `positions` (..., 3) about the Y axis."""
    return from_ground(to_ground(positions) * np.exp(1j * yaws), positions[..., 1])


def yaw_of(rotations: np.ndarray) -> np.ndarray:
    """The yaws of `rotations` (..., 4). They are taken from the X axis, so that bending forwards changes nothing."""
    return np.angle(-1j * to_ground(quat.rotate(rotations, quat.X)))


def ground_steps(positions: np.ndarray) -> np.ndarray:
    """The distance over the ground from each frame to the next: (frames - 1, ...) from (frames, ..., 3)."""
    return np.abs(np.diff(to_ground(positions), axis=0))


def wrap_angle(angle: Angle) -> Angle:
    """The same angle, from -pi up to pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
