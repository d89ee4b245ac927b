"""Easing, smoothing and other operations on signals whose first axis is frames."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat


def smoothstep(fraction: ArrayLike) -> np.ndarray:
    """GLSL's ease from 0 to 1, which starts and ends at rest. `fraction` is clamped to that range."""
    fraction = np.minimum(np.maximum(fraction, 0), 1)  # on small arrays, a third of the time that `clip` takes
    return fraction * fraction * (3 - 2 * fraction)


def gaussian_smooth(values: np.ndarray, sigma: float) -> np.ndarray:
    """Blurs `values` over time, with a standard deviation of `sigma` frames. The ends are held."""
    return scipy.ndimage.gaussian_filter1d(values, sigma, axis=0, mode="nearest", truncate=3)


def smooth_rotations(rotations: np.ndarray, sigma: float) -> np.ndarray:
    """`gaussian_smooth` for quaternions, whatever their signs."""
    return quat.normalise(gaussian_smooth(quat.unroll(rotations), sigma))


def upper_envelope(values: np.ndarray, sigma: float) -> np.ndarray:
    """A smooth curve that is hardly ever below `values`: their running maximum, blurred over `sigma` frames."""
    return gaussian_smooth(scipy.ndimage.maximum_filter1d(values, 2 * round(1.5 * sigma) + 1, axis=0), sigma)


def point_speeds(points: np.ndarray, fps: float) -> np.ndarray:
    """The speeds (frames, ...) of `points` (frames, ..., axes), by central differences. A single frame is at rest."""
    return quat.length(np.gradient(points, axis=0)) * fps if len(points) > 1 else np.zeros(points.shape[:-1])


def true_runs(flags: np.ndarray) -> np.ndarray:
    """The runs of True in `flags`, as rows (count, 2) of the first frame and the frame after the last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def interpolate_columns(times: np.ndarray, known_times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` for each column of `values` (known, columns). The ends are held."""
    return np.stack([np.interp(times, known_times, column) for column in values.T], axis=-1)
