"""How alike two moments of motion are, by Kovar, Gleicher and Pighin's point clouds."""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from viewer.graph.placing import spots
from viewer.motion.humanoid import BONE, SIDES

REACH = 3  # frames either side of a moment that its cloud holds

_LIMB_WEIGHTS = {"LowerArm": 0.4, "Hand": 0.3, "LowerLeg": 1.0, "Foot": 1.0, "Toes": 0.7}
_WEIGHTS = {"hips": 2.0, "upperChest": 1.0, "head": 0.7} | {
    side + bone: weight for side in SIDES for bone, weight in _LIMB_WEIGHTS.items()
}
JOINTS = [BONE[name] for name in _WEIGHTS]
WEIGHTS = np.array([*_WEIGHTS.values()])


def clouds(positions: np.ndarray) -> np.ndarray:
    """(frames - 2 * REACH, window, joints, 3) from (frames, joints, 3). The first is about frame `REACH`."""
    return np.moveaxis(sliding_window_view(positions, 2 * REACH + 1, axis=0), -1, 1)


def distance_matrix(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray = WEIGHTS) -> np.ndarray:
    """Weighted root-mean-square metres between clouds, with each pair turned and slid on the floor to fit best."""
    (row_spots, row_heights), (column_spots, column_heights) = _centred(rows, weights), _centred(columns, weights)
    row_sizes = (np.abs(row_spots) ** 2 + row_heights**2).sum(axis=1)
    column_sizes = (np.abs(column_spots) ** 2 + column_heights**2).sum(axis=1)
    # The best turn makes the sum of products real, so only its length is left.
    overlap = np.abs(row_spots @ column_spots.conj().T) + row_heights @ column_heights.T
    return np.sqrt(np.maximum(row_sizes[:, None] + column_sizes - 2 * overlap, 0))


def alignment(fixed: np.ndarray, moving: np.ndarray, weights: np.ndarray = WEIGHTS) -> tuple[float, complex]:
    """The turn about the origin, and then the shift, that lay the cloud `moving` best over `fixed`."""
    here, there, shares = spots(fixed).ravel(), spots(moving).ravel(), _shares(weights, len(fixed))
    turn = float(np.angle(shares @ ((here - shares @ here) * (there - shares @ there).conj())))
    return turn, complex(shares @ here - shares @ there * np.exp(1j * turn))


def local_minima(matrix: np.ndarray, threshold: float, radius: int | tuple[int, int] = 1) -> np.ndarray:
    """(count, 2) the row and column of each entry under `threshold` that has none lower within `radius`."""
    lowest = scipy.ndimage.minimum_filter(matrix, 2 * np.broadcast_to(radius, 2) + 1, mode="nearest")
    return np.argwhere((matrix == lowest) & (matrix < threshold))


def _shares(weights: np.ndarray, window: int) -> np.ndarray:
    return np.tile(weights / weights.sum() / window, window)


def _centred(cloud: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spots about their weighted middle, and heights, scaled so that plain sums of products are weighted means."""
    shares = _shares(weights, cloud.shape[1])
    points = cloud.reshape(len(cloud), len(shares), 3).astype(float)
    flat = spots(points)
    return (flat - (flat @ shares)[:, None]) * np.sqrt(shares), points[..., 1] * np.sqrt(shares)
