"""The neck's measurements, in the guitar's own space.

The origin is the middle of the nut. +X runs to the bridge, +Y out of the fretboard, and +Z to the bass side.
"""

import numpy as np

STRINGS = 6
FRETS = 24
SCALE_LENGTH = 0.635  # metres
STANDARD_TUNING = (64, 59, 55, 50, 45, 40)  # MIDI pitches, from string 1

FRET_X = SCALE_LENGTH * (1 - 2 ** (-np.arange(FRETS + 2) / 12))
"""Each wire, from the nut at 0. The fretboard ends at the last entry."""

MM = 0.001
FRET_HEIGHT = 1.1 * MM
DEPTH = 21 * MM  # from the fretboard to the back of the neck
GAUGES = np.array([0.3, 0.4, 0.6, 0.8, 1.05, 1.3]) * MM  # diameters, from string 1
_ACROSS = np.linspace(-1, 1, STRINGS)[:, None]
_MARGIN = 3.8 * MM  # of fretboard outside the outer strings

STRING_ENDS = np.stack(
    [(0, 1.8 * MM, 0) + _ACROSS * (0, 0, 19.5 * MM), (SCALE_LENGTH, 5 * MM, 0) + _ACROSS * (0, 0, 28 * MM)], axis=1
)
"""(strings, 2, 3) at the nut and at the bridge, from string 1."""


def on_string(string: int, x: float) -> np.ndarray:
    """The point of an open string that far from the nut."""
    nut, bridge = STRING_ENDS[string - 1]
    return nut + (bridge - nut) * (x / SCALE_LENGTH)


def half_width(x: float) -> float:
    return float(on_string(STRINGS, x)[2]) + _MARGIN
