"""A left hand's bones and joint limits, and the numbers that pose it. The right hand is its mirror image.

In the hand's own space the origin is the middle knuckle, +X runs to the little finger, +Y from the wrist to the
fingers, and +Z out of the palm. A bone lies along its +Y, and flexes towards its +Z.
"""

from collections.abc import Sequence

import numpy as np

from scenes.guitar.neck import MM

DIGITS = ("index", "middle", "ring", "little", "thumb")
FINGERS = 4
THUMB = 4

# A digit is a line through six points. The pad is the centre of its rounded end, and the tip is on the skin.
CARPAL, MCP, PIP, DIP, PAD, TIP = range(6)

# A pose is the palm's position, its turns about Y, Z and X in that order, and then five angles for each digit.
POSITION, TURNS = slice(0, 3), slice(3, 6)
PALM_SIZE = 6
FLEX, SPREAD, TWIST, MIDDLE_FLEX, END_FLEX = range(5)
DIGIT_SIZE = 5
POSE_SIZE = PALM_SIZE + len(DIGITS) * DIGIT_SIZE

POSTURE = (PALM_SIZE + DIGIT_SIZE * np.arange(FINGERS)[:, None] + (FLEX, MIDDLE_FLEX, END_FLEX)).ravel()
"""Where a pose holds the twelve flexions in which fingers depend on each other."""

WRIST = np.array([5, -90, 5]) * MM
CARPALS = np.array([(-9, -70, 4), (1, -70, 2), (11, -70, 3), (21, -70, 7), (-8, -76, 10)]) * MM
KNUCKLES = np.array([(-23, -1, 3), (0, 1, 0), (20.5, -4, 2.5), (39, -13, 8), (-20, -63, 15)]) * MM

LENGTHS = MM * np.array([(39.8, 22.4, 19.8), (44.6, 26.3, 21.4), (41.4, 25.7, 21.3), (32.7, 18.1, 20), (45, 32, 27)])
"""The phalanges after Buryanov and Kotiuk 2010, the last with 4 mm of pad. The thumb starts with its metacarpal."""

RADII = MM * np.array(
    [
        (12, 10.6, 9.3, 7.9, 6.7),
        (12, 10.6, 9.5, 8.1, 6.8),
        (12, 10.2, 8.9, 7.7, 6.5),
        (12, 9.3, 8.0, 7.0, 6.0),
        (14, 14.5, 11.2, 9.6, 8.2),
    ]
)

DIP_PER_PIP = 0.62  # a tendon ties the last two joints together

_FINGER_RANGE = [(-20, 90), (-20, 20), (-18, 18), (0, 110), (0, 80)]
_OUTER_RANGE = [(-20, 90), (-30, 30), (-24, 24), (0, 110), (0, 80)]  # index and little have a free side
_THUMB_RANGE = [(-35, 45), (-40, 40), (-45, 45), (-10, 55), (-35, 70)]
_RANGES = np.radians([*_OUTER_RANGE, *_FINGER_RANGE, *_FINGER_RANGE, *_OUTER_RANGE, *_THUMB_RANGE])
LIMITS = np.concatenate([np.tile([-9.0, 9.0], (PALM_SIZE, 1)), _RANGES]).T.copy()
"""(2, POSE_SIZE) the lowest and the highest."""

PRESSED_BACK = np.radians(-25)  # how far a flat finger's last joint gives


def _axes(along: tuple[float, ...], towards: tuple[float, ...]) -> np.ndarray:
    y = np.divide(along, np.linalg.norm(along))
    x = np.cross(y, towards) / np.linalg.norm(np.cross(y, towards))
    return np.column_stack([x, y, np.cross(x, y)])


BASES = np.array([*[np.eye(3)] * FINGERS, _axes((-0.5, 0.66, 0.56), (0.8, 0.45, 0.25))])
"""(digits, 3, 3) each digit's axes, as columns, when its angles are 0."""


def angles_of(poses: np.ndarray) -> np.ndarray:
    """A view (..., digits, 5) of poses (..., POSE_SIZE)."""
    return poses[..., PALM_SIZE:].reshape(*poses.shape[:-1], len(DIGITS), DIGIT_SIZE)


def pose_of(position: np.ndarray, turns: tuple[float, ...], digits: Sequence[tuple[float, ...]]) -> np.ndarray:
    """From angles in degrees."""
    return np.concatenate([position, np.radians(turns), np.radians(digits).ravel()])
