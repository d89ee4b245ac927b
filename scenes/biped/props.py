"""Balls, and the slabs of which slopes and steps are made. A model has a fixed stock of each, used in turn."""

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import from_ground

BALLS, BALL_RADIUS, BALL_MASS = 3, 0.16, 3.0  # metres and kilograms
FLIGHT, THROWN_FROM = 0.5, 4.0  # seconds, and metres away

SLAB = np.array([3.0, 1.6, 4.0])  # metres wide, thick and long
PER_FEATURE, FEATURES = 4, 2
SLABS = PER_FEATURE * FEATURES
TREAD = 2.0  # metres


def hill(angle: float) -> np.ndarray:
    """Up, level and down. Each slab is the metres ahead and up of its top's near edge, and its pitch."""
    run, rise = SLAB[2] * np.cos(angle), SLAB[2] * np.sin(angle)
    return np.array([(0, 0, angle), (run, rise, 0), (run + SLAB[2], rise, -angle)])


def steps(drop: float) -> np.ndarray:
    """A gentle ramp up, and then two steps down. A tread is what shows of a slab that starts under the one before."""
    angle = float(np.arcsin(min(drop / SLAB[2], 1)))
    run = SLAB[2] * np.cos(angle)
    ramp = [(0, 0, angle), (run, drop, angle)]
    return np.array([*ramp, (2 * run, 2 * drop, 0), (2 * run + TREAD, drop, 0)])


def laid(profile: np.ndarray, start: complex, heading: float) -> tuple[np.ndarray, np.ndarray]:
    """The centres (slabs, 3) and rotations (slabs, 4) of a profile that starts at a spot on the floor."""
    ahead, up, pitch = profile.T
    rotations = quat.multiply(quat.about_axis(quat.Y, heading), quat.about_axis(-quat.X, pitch))
    edges = from_ground(start + ahead * np.exp(1j * heading), up)
    return edges + quat.rotate(rotations, SLAB * (0, -0.5, 0.5)), rotations
