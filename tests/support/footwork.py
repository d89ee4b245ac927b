"""Measures of sliding and popping, for motion sampled at 60 fps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from viewer.math import quaternions as quat
from viewer.math.ground import ground_steps

POP = 3.0  # metres a second by which a joint's velocity changes from one frame to the next


def jolt(positions):
    """The greatest change of velocity between frames of any of `positions` (frames, ..., 3), in metres a second."""
    return quat.length(np.diff(positions, 2, axis=0)).max() * 60


def sliding(balls):
    """The fraction of the time for which the balls (frames, ..., 3) of feet move while they are down.

    A ball is down within 1 cm of its usual lowest, less 0.07 s at each end, and moves if it does 0.15 m/s.
    """
    is_low = balls[..., 1] < np.percentile(balls[..., 1], 10, axis=0) + 0.01
    is_down = sliding_window_view(is_low, 10, axis=0).all(axis=-1)
    return (is_down & (ground_steps(balls)[4:-4] * 60 > 0.15)).mean()
