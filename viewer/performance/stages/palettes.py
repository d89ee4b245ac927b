"""The colour palettes, any of which can light any stage."""

from typing import Literal

import numpy as np

PaletteName = Literal["auto", "neon", "electric", "sunset", "candy", "forest", "gold", "ice"]

_COLOUR_PAIRS = {
    "neon": [
        [(0.05, 0.16, 1.0), (0.1, 0.85, 1.0)],
        [(0.42, 0.04, 0.9), (1.0, 0.16, 0.42)],
        [(0.0, 0.36, 0.75), (1.0, 0.5, 0.12)],
        [(0.8, 0.03, 0.2), (1.0, 0.42, 0.1)],
        [(0.14, 0.07, 1.0), (0.9, 0.2, 0.9)],
    ],
    "electric": [
        [(0.03, 0.14, 1.0), (0.1, 0.8, 1.0)],
        [(0.3, 0.04, 1.0), (1.0, 0.08, 0.4)],
        [(0.42, 0.03, 0.6), (1.0, 0.42, 0.08)],
        [(0.22, 0.03, 1.0), (0.08, 0.7, 1.0)],
    ],
    "sunset": [
        [(0.1, 0.17, 0.9), (1.0, 0.36, 0.08)],
        [(0.7, 0.14, 0.55), (1.0, 0.6, 0.2)],
        [(0.9, 0.1, 0.1), (1.0, 0.3, 0.35)],
    ],
    "candy": [
        [(1.0, 0.16, 0.42), (0.1, 0.6, 1.0)],
        [(0.42, 0.2, 1.0), (1.0, 0.75, 0.15)],
        [(0.1, 0.85, 0.6), (1.0, 0.35, 0.2)],
    ],
    "forest": [
        [(0.12, 0.62, 0.5), (1.0, 0.62, 0.22)],
        [(0.03, 0.4, 0.7), (0.6, 1.0, 0.25)],
        [(0.15, 0.6, 0.1), (1.0, 0.85, 0.4)],
    ],
    "gold": [
        [(0.8, 0.22, 0.04), (1.0, 0.62, 0.2)],
        [(0.7, 0.04, 0.05), (1.0, 0.5, 0.12)],
        [(0.75, 0.4, 0.1), (1.0, 0.85, 0.6)],
    ],
    "ice": [
        [(0.25, 0.42, 0.8), (0.75, 0.9, 1.0)],
        [(0.35, 0.35, 0.85), (1.0, 0.92, 0.85)],
        [(0.15, 0.55, 0.7), (0.6, 0.8, 1.0)],
    ],
}

PALETTES = {name: np.array(pairs) for name, pairs in _COLOUR_PAIRS.items()}
"""Linear colours (pairs, 2, 3): a wash, and an accent to go with it. Each kind of section takes the next of three or
more pairs for its lights. Paint and sky, which cannot change, are mixed from the first pairs.
"""
