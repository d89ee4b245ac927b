"""From a pose to where the bones are."""

from typing import NamedTuple

import numpy as np

from scenes.guitar.hand.anatomy import (
    BASES,
    CARPAL,
    CARPALS,
    DIGIT_SIZE,
    DIGITS,
    DIP,
    KNUCKLES,
    LENGTHS,
    MCP,
    PAD,
    PALM_SIZE,
    PIP,
    POSE_SIZE,
    RADII,
    TIP,
    WRIST,
)
from viewer.storage.kernels import kernel

DIGIT_COUNT = len(DIGITS)
_TURN_AXES = (1, 2, 0)
_JOINT_AXES = (0, 2, 1, 0, 0)  # of flex, spread, twist, and the two outer joints


class Placed(NamedTuple):
    points: np.ndarray  # (digits, 6, 3) from carpal to tip
    rotations: np.ndarray  # (digits, 4, 3, 3) of the bone that starts at each point; the first is the palm's
    hinges: np.ndarray  # (POSE_SIZE, 3) the axis of each angle

    @classmethod
    def empty(cls) -> "Placed":
        return cls(np.zeros((DIGIT_COUNT, 6, 3)), np.zeros((DIGIT_COUNT, 4, 3, 3)), np.zeros((POSE_SIZE, 3)))

    @property
    def joints(self) -> np.ndarray:
        """(digits, 4, 3) the three joints, and the tip."""
        return self.points[:, [MCP, PIP, DIP, TIP]]

    def wrist(self, size: float) -> np.ndarray:
        return self.points[0, CARPAL] + size * self.rotations[0, CARPAL] @ (WRIST - CARPALS[0])


def placed(pose: np.ndarray, size: float = 1.0) -> Placed:
    bones = Placed.empty()
    place(pose, size, *bones)
    return bones


@kernel
def place(pose: np.ndarray, size: float, points: np.ndarray, rotations: np.ndarray, hinges: np.ndarray) -> None:
    """Fills the arrays of a `Placed`."""
    palm, bone = np.zeros((3, 3)), np.empty((3, 3))
    palm[0, 0] = palm[1, 1] = palm[2, 2] = 1
    for turn in range(3):
        _turn(palm, _TURN_AXES[turn], pose, 3 + turn, hinges)
    for digit in range(DIGIT_COUNT):
        for row in range(3):
            points[digit, CARPAL, row] = pose[row] + size * _dot(palm[row], CARPALS[digit])
            points[digit, MCP, row] = pose[row] + size * _dot(palm[row], KNUCKLES[digit])
            for column in range(3):
                rotations[digit, CARPAL, row, column] = palm[row, column]
                bone[row, column] = _dot(palm[row], BASES[digit, :, column])
        for angle in range(DIGIT_SIZE):
            _turn(bone, _JOINT_AXES[angle], pose, PALM_SIZE + digit * DIGIT_SIZE + angle, hinges)
            if angle >= 2:  # the knuckle's three are made
                start = angle - 1
                length = size * (LENGTHS[digit, start - 1] - RADII[digit, PAD] * (start == DIP))
                for row in range(3):
                    points[digit, start + 1, row] = points[digit, start, row] + length * bone[row, 1]
                    for column in range(3):
                        rotations[digit, start, row, column] = bone[row, column]
        for row in range(3):
            points[digit, TIP, row] = points[digit, PAD, row] + size * RADII[digit, PAD] * bone[row, 1]


@kernel
def _turn(rotation: np.ndarray, axis: int, pose: np.ndarray, angle: int, hinges: np.ndarray) -> None:
    """About one of its own axes."""
    cosine, sine, first, second = np.cos(pose[angle]), np.sin(pose[angle]), (axis + 1) % 3, (axis + 2) % 3
    for row in range(3):
        a, b = rotation[row, first], rotation[row, second]
        rotation[row, first], rotation[row, second] = cosine * a + sine * b, cosine * b - sine * a
        hinges[angle, row] = rotation[row, axis]


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
