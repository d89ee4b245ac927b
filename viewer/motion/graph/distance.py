"""The point-cloud distance between two moments of motion (Kovar, Gleicher and Pighin 2002).

A moment's cloud is the positions of some joints over a short window of frames, so it captures velocity as well as pose.
"""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from viewer.math.ground import to_ground
from viewer.motion.humanoid import BONE, SIDES

HALF_WINDOW = 3  # frames on either side of a moment that its cloud holds

_LIMB_WEIGHTS = {"LowerArm": 0.4, "Hand": 0.3, "LowerLeg": 1.0, "Foot": 1.0, "Toes": 0.7}
_WEIGHTS = {"hips": 2.0, "upperChest": 1.0, "head": 0.7} | {
    side + bone: weight for side in SIDES for bone, weight in _LIMB_WEIGHTS.items()
}
CLOUD_JOINTS = [BONE[name] for name in _WEIGHTS]
CLOUD_WEIGHTS = np.array([*_WEIGHTS.values()])


def point_clouds(positions: np.ndarray) -> np.ndarray:
    """The clouds (moments, window, joints, 3) in `positions` (frames, joints, 3). The first is at `HALF_WINDOW`."""
    return np.moveaxis(sliding_window_view(positions, 2 * HALF_WINDOW + 1, axis=0), -1, 1)


def distance_matrix(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray = CLOUD_WEIGHTS) -> np.ndarray:
    """The weighted root-mean-square metres between every two clouds, with each pair best aligned on the ground."""
    (row_ground, row_heights), (column_ground, column_heights) = _centre(rows, weights), _centre(columns, weights)
    row_sizes = (np.abs(row_ground) ** 2 + row_heights**2).sum(axis=1)
    column_sizes = (np.abs(column_ground) ** 2 + column_heights**2).sum(axis=1)
    # The best turn makes the sum of products real, so only its length is left.
    overlap = np.abs(row_ground @ column_ground.conj().T) + row_heights @ column_heights.T
    return np.sqrt(np.maximum(row_sizes[:, None] + column_sizes - 2 * overlap, 0))


def align_clouds(fixed: np.ndarray, moving: np.ndarray, weights: np.ndarray = CLOUD_WEIGHTS) -> tuple[float, complex]:
    """The turn about the origin, and then the shift over the ground, that lay the cloud `moving` best over `fixed`."""
    target, source, weights = to_ground(fixed).ravel(), to_ground(moving).ravel(), _point_weights(weights, len(fixed))
    turn = float(np.angle(weights @ ((target - weights @ target) * (source - weights @ source).conj())))
    return turn, complex(weights @ target - weights @ source * np.exp(1j * turn))


def local_minima(matrix: np.ndarray, threshold: float, radius: int | tuple[int, int] = 1) -> np.ndarray:
    """The row and column (count, 2) of each entry under `threshold` that has none lower within `radius`."""
    lowest = scipy.ndimage.minimum_filter(matrix, 2 * np.broadcast_to(radius, 2) + 1, mode="nearest")
    return np.argwhere((matrix == lowest) & (matrix < threshold))


def _point_weights(joint_weights: np.ndarray, window: int) -> np.ndarray:
    return np.tile(joint_weights / joint_weights.sum() / window, window)


def _centre(clouds: np.ndarray, joint_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ground positions about their weighted mean, and heights, scaled so that sums of products are weighted means."""
    weights = _point_weights(joint_weights, clouds.shape[1])
    points = clouds.reshape(len(clouds), len(weights), 3).astype(float)
    ground = to_ground(points)
    return (ground - (ground @ weights)[:, None]) * np.sqrt(weights), points[..., 1] * np.sqrt(weights)
