"""The space that the jellyfish swim in, and its clock."""

import numpy as np

RATE = 30  # ticks a second, of tracks and bubbles alike

LOW, HIGH = np.array([-5.4, 5.2, -3.0]), np.array([5.4, 10.4, 3.0])
"""Metres: the corners of the box that the bells keep to. It is far over y = 0, so no track from a room lies in it."""
MIDDLE, HALF = (LOW + HIGH) / 2, (HIGH - LOW) / 2


def ticks_in(seconds: float) -> int:
    """Enough to interpolate at any time up to `seconds`."""
    return int(seconds * RATE) + 2
