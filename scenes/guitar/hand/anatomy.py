"""A left hand's skeleton, joint limits and pose vector, and its forward kinematics. The right hand is its mirror image.

Hand space has its origin at the middle finger's knuckle. +X runs to the little finger, +Y from the wrist to the
fingers, and +Z out of the palm. A bone lies along its own +Y, and flexes towards its +Z. From the knuckle outwards, a
finger's joints are the MCP (metacarpophalangeal), the PIP and the DIP (proximal and distal interphalangeal). The
thumb's CMC, MCP and IP joints take those three places.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenes.guitar.neck import MM
from viewer.storage.kernels import kernel

FINGERS, DIGITS = 4, 5
INDEX, MIDDLE, RING, LITTLE, THUMB = range(DIGITS)

# A digit is a chain of six points, and each bone goes by the point at which it starts.
# The pad is the centre of the digit's rounded end, and the tip is on the skin beyond it.
CARPAL, MCP, PIP, DIP, PAD, TIP = range(6)

# A pose is a vector: the palm's position, its Euler angles about Y, Z and X in that order, and five angles a digit.
PALM_POSITION, PALM_ANGLES = slice(0, 3), slice(3, 6)
MCP_FLEXION, ABDUCTION, TWIST, PIP_FLEXION, DIP_FLEXION = range(5)
PALM_DOFS, DIGIT_DOFS = 6, 5
POSE_DOFS = PALM_DOFS + DIGITS * DIGIT_DOFS
_PALM_AXES, _DIGIT_AXES = (1, 2, 0), (0, 2, 1, 0, 0)  # the local axis of each angle

POSTURE = (PALM_DOFS + DIGIT_DOFS * np.arange(FINGERS)[:, None] + (MCP_FLEXION, PIP_FLEXION, DIP_FLEXION)).ravel()
"""The indices in a pose of its posture: the twelve flexions in which the fingers are interdependent."""

# Positions in hand space, for an average hand:
WRIST = np.array([5, -90, 5]) * MM
CARPALS = np.array([(-9, -70, 4), (1, -70, 2), (11, -70, 3), (21, -70, 7), (-8, -76, 10)]) * MM
KNUCKLES = np.array([(-23, -1, 3), (0, 1, 0), (20.5, -4, 2.5), (39, -13, 8), (-20, -63, 15)]) * MM

LENGTHS = MM * np.array([(39.8, 22.4, 19.8), (44.6, 26.3, 21.4), (41.4, 25.7, 21.3), (32.7, 18.1, 20), (45, 32, 27)])
"""Each digit's phalanges (Buryanov and Kotiuk 2010), the last with 4 mm of pad. The thumb's first is its metacarpal."""

RADII = MM * np.array(
    [
        (12, 10.6, 9.3, 7.9, 6.7),
        (12, 10.6, 9.5, 8.1, 6.8),
        (12, 10.2, 8.9, 7.7, 6.5),
        (12, 9.3, 8.0, 7.0, 6.0),
        (14, 14.5, 11.2, 9.6, 8.2),
    ]
)
"""Each digit's thickness, as a radius at each of its points from `CARPAL` to `PAD`."""

DIP_PER_PIP = 0.62  # the ratio at which a tendon couples a finger's last two flexions

_INNER_RANGES = [(-20, 90), (-20, 20), (-18, 18), (0, 110), (0, 80)]  # degrees, for the middle and ring fingers
_OUTER_RANGES = [(-20, 90), (-30, 30), (-24, 24), (0, 110), (0, 80)]  # the index and little fingers have a free side
_THUMB_RANGES = [(-35, 45), (-40, 40), (-45, 45), (-10, 55), (-35, 70)]
_RANGES = np.radians([*_OUTER_RANGES, *_INNER_RANGES, *_INNER_RANGES, *_OUTER_RANGES, *_THUMB_RANGES])
POSE_LIMITS = np.concatenate([np.tile([-9.0, 9.0], (PALM_DOFS, 1)), _RANGES]).T.copy()
"""The lower and the upper limits of a pose: (2, POSE_DOFS). The palm is as good as free."""


def _bone_basis(direction: tuple[float, ...], flexes_towards: tuple[float, ...]) -> np.ndarray:
    y = np.divide(direction, np.linalg.norm(direction))
    x = np.cross(y, flexes_towards) / np.linalg.norm(np.cross(y, flexes_towards))
    return np.column_stack([x, y, np.cross(x, y)])


_REST_MATRICES = np.array([*[np.eye(3)] * FINGERS, _bone_basis((-0.5, 0.66, 0.56), (0.8, 0.45, 0.25))])
"""Each digit's rotation in hand space when its angles are 0: (digits, 3, 3)."""


class HandBones(NamedTuple):
    """A posed hand, in the space in which its pose puts the palm."""

    points: np.ndarray  # (digits, 6, 3) from `CARPAL` to `TIP`
    rotation_matrices: np.ndarray  # (digits, 4, 3, 3) of the bones from `CARPAL`, which is the palm, to `DIP`
    axes: np.ndarray  # (POSE_DOFS, 3) the axis about which each angle of the pose rotates

    @classmethod
    def empty(cls) -> "HandBones":
        return cls(np.zeros((DIGITS, 6, 3)), np.zeros((DIGITS, 4, 3, 3)), np.zeros((POSE_DOFS, 3)))

    @property
    def joints(self) -> np.ndarray:
        """The positions of each digit's three joints and its tip: (digits, 4, 3)."""
        return self.points[:, [MCP, PIP, DIP, TIP]]

    def wrist(self, size: float) -> np.ndarray:
        """The wrist's position, for the `size` with which the hand was posed."""
        return self.points[INDEX, CARPAL] + size * self.rotation_matrices[INDEX, CARPAL] @ (WRIST - CARPALS[INDEX])


def make_pose(position: np.ndarray, palm_degrees: Sequence[float], digit_degrees: Sequence[tuple]) -> np.ndarray:
    """A pose vector from the palm's position and three angles, and five angles for each digit."""
    return np.concatenate([position, np.radians(palm_degrees), np.radians(digit_degrees).ravel()])


def digit_angles(poses: np.ndarray) -> np.ndarray:
    """A writable view (..., digits, DIGIT_DOFS) of poses (..., POSE_DOFS)."""
    return poses[..., PALM_DOFS:].reshape(*poses.shape[:-1], DIGITS, DIGIT_DOFS)


def pose_bones(pose: np.ndarray, size: float = 1.0) -> HandBones:
    """The bones of a hand in a pose. `size` scales an average hand."""
    bones = HandBones.empty()
    forward_kinematics(pose, size, *bones)
    return bones


@kernel
def forward_kinematics(
    pose: np.ndarray, size: float, points: np.ndarray, rotation_matrices: np.ndarray, axes: np.ndarray
) -> None:
    """Fills the arrays of a `HandBones` in place."""
    palm, bone = np.zeros((3, 3)), np.empty((3, 3))
    palm[0, 0] = palm[1, 1] = palm[2, 2] = 1
    for angle in range(3):
        _rotate_local(palm, _PALM_AXES[angle], pose, 3 + angle, axes)
    for digit in range(DIGITS):
        for row in range(3):
            points[digit, CARPAL, row] = pose[row] + size * _dot(palm[row], CARPALS[digit])
            points[digit, MCP, row] = pose[row] + size * _dot(palm[row], KNUCKLES[digit])
            for column in range(3):
                rotation_matrices[digit, CARPAL, row, column] = palm[row, column]
                bone[row, column] = _dot(palm[row], _REST_MATRICES[digit, :, column])
        for angle in range(DIGIT_DOFS):
            _rotate_local(bone, _DIGIT_AXES[angle], pose, PALM_DOFS + digit * DIGIT_DOFS + angle, axes)
            if angle >= TWIST:  # the last angle of a joint, which completes a bone
                joint = angle - 1
                length = size * (LENGTHS[digit, joint - 1] - RADII[digit, PAD] * (joint == DIP))
                for row in range(3):
                    points[digit, joint + 1, row] = points[digit, joint, row] + length * bone[row, 1]
                    for column in range(3):
                        rotation_matrices[digit, joint, row, column] = bone[row, column]
        for row in range(3):
            points[digit, TIP, row] = points[digit, PAD, row] + size * RADII[digit, PAD] * bone[row, 1]


@kernel
def _rotate_local(matrix: np.ndarray, axis: int, pose: np.ndarray, dof: int, axes: np.ndarray) -> None:
    """Rotates `matrix` in place about one of its own axes by `pose[dof]`, and stores that axis in `axes[dof]`."""
    cosine, sine, first, second = np.cos(pose[dof]), np.sin(pose[dof]), (axis + 1) % 3, (axis + 2) % 3
    for row in range(3):
        a, b = matrix[row, first], matrix[row, second]
        matrix[row, first], matrix[row, second] = cosine * a + sine * b, cosine * b - sine * a
        axes[dof, row] = matrix[row, axis]


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
