"""The dimensions of the neck, frets and strings, in metres and in guitar space.

Guitar space has its origin at the middle of the nut. +X runs to the bridge, +Y out of the fretboard, and +Z to the bass
side. Strings are numbered from 1, the high E, and arrays start with that string.
"""

import numpy as np

MM = 0.001
STRINGS = 6
FRETS = 24
STANDARD_TUNING = (64, 59, 55, 50, 45, 40)  # MIDI pitches

SCALE_LENGTH = 0.635  # from the nut to the bridge
NECK_DEPTH = 21 * MM  # from the fretboard to the back of the neck
FRET_HEIGHT = 1.1 * MM
FRET_X = SCALE_LENGTH * (1 - 2 ** (-np.arange(FRETS + 2) / 12))
"""The x of each fret wire, with the nut as fret 0. The last entry is the end of the fretboard."""

GAUGES = np.array([0.3, 0.4, 0.6, 0.8, 1.05, 1.3]) * MM  # string diameters
_ACROSS = np.linspace(-1, 1, STRINGS)[:, None]
_MARGIN = 3.8 * MM  # from an outer string to the edge of the fretboard

_NUT_ENDS = (0, 1.8 * MM, 0) + _ACROSS * (0, 0, 19.5 * MM)
_BRIDGE_ENDS = (SCALE_LENGTH, 5 * MM, 0) + _ACROSS * (0, 0, 28 * MM)
STRING_ENDS = np.stack([_NUT_ENDS, _BRIDGE_ENDS], axis=1)  # (strings, 2, 3) where each crosses the nut and the bridge


def string_point(string: int, x: float) -> np.ndarray:
    """The position of an open string at `x`."""
    nut, bridge = STRING_ENDS[string - 1]
    return nut + (bridge - nut) * (x / SCALE_LENGTH)


def half_width(x: float) -> float:
    """The distance from the fretboard's centre line to its edge at `x`."""
    return float(string_point(STRINGS, x)[2]) + _MARGIN
