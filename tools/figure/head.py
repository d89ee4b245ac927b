"""The head's shape, and its ears.

Head space has its origin under the middle of the head, level with the chin. The face and the hair are modelled in it.
"""

import numpy as np
from numpy.typing import ArrayLike

from tools.figure.painting import Canvas, Colour, ramp
from tools.figure.surfaces import Part, lookup, pair, sheet, stack
from viewer.math import quaternions as quat

ORIGIN, SCALE = np.array([0, 1463, -4]), 1.08  # of head space, on the body
EYE_HEIGHT, NOSE_HEIGHT, MOUTH_HEIGHT = 80, 51, 29.5

# Level slices: the height; the half-width, feminine and masculine; the z of the front, the widest place and the back;
# and the exponent of the front's curve, which is flat below 1 and pointed above it.
SLICES = np.array(
    [
        (0, 0.1, 0.1, 62, 61, 60, 1.0),
        (1.5, 8, 11, 68, 57, 48, 1.0),
        (6, 19, 20, 72, 50, 32, 1.0),
        (16, 39, 37, 76, 38, 6, 1.0),
        (30, 59, 58, 81, 24, -22, 0.95),
        (45, 71, 69, 85, 13, -46, 0.84),
        (60, 77.5, 74, 85, 6, -64, 0.7),
        (82, 81, 80, 82, 2, -81, 0.58),
        (110, 84, 84, 86, 0, -91, 0.66),
        (138, 86, 86, 87, -2, -94, 0.78),
        (170, 80, 80, 78, -4, -88, 0.9),
        (200, 60, 60, 55, -4, -66, 1.0),
        (220, 30, 30, 24, -4, -34, 1.0),
        (226, 0.1, 0.1, -3, -4, -5, 1.0),
    ]
)
NOSE = [(NOSE_HEIGHT - 10, 0), (NOSE_HEIGHT - 5, 2.8), (NOSE_HEIGHT, 8.5), (NOSE_HEIGHT + 11, 4), (NOSE_HEIGHT + 32, 0)]
NOSE_HALF_WIDTH = 12


def to_body(points: np.ndarray) -> np.ndarray:
    """From head space to the body's."""
    return ORIGIN + SCALE * points


class Head:
    """The surface of a head of some `build`, from feminine at 0 to masculine at 1."""

    def __init__(self, build: float) -> None:
        self._slices = np.column_stack([SLICES[:, 0], SLICES[:, 1:3] @ (1 - build, build), SLICES[:, 3:]])

    def point(self, azimuths: ArrayLike, heights: ArrayLike, has_nose: bool = True) -> np.ndarray:
        """Points (..., 3) on the skin."""
        width, front, middle, back, exponent = lookup(self._slices, heights)
        x, cosine = width * np.sin(np.radians(azimuths)), np.cos(np.radians(azimuths))
        nose = lookup(NOSE, heights)[0] * np.maximum(1 - np.abs(x) / NOSE_HALF_WIDTH, 0) ** 1.4 * has_nose
        z = np.where(cosine > 0, (front - middle) * np.abs(cosine) ** exponent + nose, (middle - back) * cosine)
        return stack(x, heights, middle + z)

    def azimuth(self, points: np.ndarray) -> np.ndarray:
        """The azimuth of the face behind `points` (..., 2 or more), as seen from the front."""
        return np.degrees(np.arcsin(np.clip(points[..., 0] / lookup(self._slices, points[..., 1])[0], -1, 1)))

    def project(self, points: np.ndarray) -> np.ndarray:
        """Lays a drawing onto the face. Each of its `points` (..., 3) has x, y, and how far it stands off the skin."""
        return self.point(self.azimuth(points), points[..., 1]) + points * quat.Z

    def normal(self, azimuths: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Normals for shading: those of the head without a nose, and on the face nearly those of an upright cylinder.

        So shade crosses the face in one clean line. The jaw's edge keeps its own, along which its outline is pushed.
        """
        down = self.point(azimuths, heights - 3, False) - self.point(azimuths, heights + 3, False)
        across = self.point(azimuths + 3, heights, False) - self.point(azimuths - 3, heights, False)
        true = quat.normalise(quat.normalise(np.cross(down, across)) + quat.Y * 1e-3 * (heights[..., None] - 100) / 100)
        cylinder = stack(0.8 * np.sin(np.radians(azimuths)), 0.15, np.cos(np.radians(azimuths)))
        amount = ramp(np.abs(azimuths), 95, 50) * ramp(heights, 0, 14)
        return quat.normalise(true + (cylinder - true) * 0.9 * amount[..., None])

    def ears(self, colour: Colour) -> list[Part]:
        """Two shallow dishes with a rolled rim."""
        angles = np.radians(np.linspace(0, 360, 11))
        sizes, lifts = np.array([(0, 0.6, 0.9, 1, 0.7), (0, 0.5, 3.5, 0.5, -7)])[..., None]
        up, back = 18 * sizes * np.cos(angles), sizes * (11 + 2.5 * np.cos(angles)) * -np.sin(angles)
        points = stack(80 + lifts + 0.5 * back + 0.16 * up, 72 + up, -6 - back - 0.15 * up + 0.4 * lifts)
        canvas = Canvas(points, colour, 1)
        canvas.fill(colour * (0.95, 0.78, 0.76), canvas.top - 9)
        return pair(sheet("skin", points, canvas, {"head": 1}))
