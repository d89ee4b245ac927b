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
