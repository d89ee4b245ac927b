"""Compares rendered pictures."""

import numpy as np
from PIL import Image

SIZE = (480, 270)


def difference(a, b):
    """The largest difference in any channel for each block of 3x3 pixels, since drivers differ in edges and noise."""
    a, b = (np.asarray(Image.fromarray(pixels).reduce(3), int) for pixels in (a, b))
    return np.abs(a - b).max(axis=2)
