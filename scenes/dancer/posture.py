"""Measures of the humanoid's posture in each frame, by which the best passages of a take are told from the worst.

All take its `world_positions` (frames, bones, 3).
"""

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds
from viewer.math.ground import rotate_by_yaw, to_ground
from viewer.motion.humanoid import BALL_HEIGHT, BONE, FEET, SHINS, SIDES, THIGHS, TOES

# What counts as one unit of expression: the trunk's lean, its side bend, and the limbs' distance from `_AT_EASE`.
_EXPRESSION_UNITS = np.array([np.radians(8), np.radians(12), 0.28])
_UPRIGHT = np.radians(7)  # of lean, which anyone has
_MAX_EXPRESSION = np.array([2.5, 1.3, 2])  # of each, so that lying on the floor does not outdo all else
_AT_EASE = np.array([[0.22, 0.05, 0.15], [-0.22, 0.05, 0.15], [0.1, -0.87, 0], [-0.1, -0.87, 0]])  # wrists and ankles

_SLIDE_HEIGHT, _SLIDE_SPEED = 0.03, 0.15  # metres, and metres a second, of the ball of a foot
_BALANCE_SIGMA = 0.2  # seconds over which a step or a turn is a fall that the dancer catches
_UPPER_ARMS, _HANDS = ([BONE[side + bone] for side in SIDES] for bone in ("UpperArm", "Hand"))
_MASSES = [BONE[bone] for bone in ("hips", "spine", "chest", "upperChest", "head")] + THIGHS + SHINS  # about equal


def body_yaws(world_positions: np.ndarray, fps: float) -> np.ndarray:
    """The humanoid's smoothed, unwrapped yaw (frames,), from the lines across its hips and its shoulders."""
    left, right = (world_positions[:, THIGHS] + world_positions[:, _UPPER_ARMS] / 2).swapaxes(0, 1)
    return gaussian_smooth(np.unwrap(np.angle(to_ground(left - right) / 1j)), 0.15 * fps)


def expression_curve(world_positions: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """How much of its body the humanoid uses (frames,): 0 when it stands at ease, and about 1 in a bold dance."""
    hips = world_positions[:, 0]
    lean = np.arccos(quat.normalise(world_positions[:, BONE["head"]] - hips)[:, 1].clip(-1, 1))
    lines = (np.subtract(*world_positions[:, pair].swapaxes(0, 1)) for pair in (_UPPER_ARMS, THIGHS))
    side_bend = np.subtract(*(np.arcsin(quat.normalise(line)[:, 1].clip(-1, 1)) for line in lines))
    limbs = rotate_by_yaw(world_positions[:, [*_HANDS, *FEET]] - hips[:, None], -yaws[:, None])
    parts = np.column_stack(
        [np.maximum(lean - _UPRIGHT, 0), np.abs(side_bend), quat.length(limbs - _AT_EASE).mean(axis=1)]
    )
    return np.minimum(parts / _EXPRESSION_UNITS, _MAX_EXPRESSION).mean(axis=1)


def is_sliding(world_positions: np.ndarray, fps: float) -> np.ndarray:
    """Whether (frames,) a foot is on the floor, and none is still there."""
    is_down = world_positions[:, TOES, 1] < BALL_HEIGHT + _SLIDE_HEIGHT
    is_still = point_speeds(world_positions[:, TOES, ::2], fps) < _SLIDE_SPEED
    return is_down.any(axis=1) & ~(is_down & is_still).any(axis=1)


def imbalance(world_positions: np.ndarray, fps: float) -> np.ndarray:
    """The metres (frames,) by which the body's mass stays beside the line between its feet, unless a hand is down.

    It is large only where something holds the dancer up: in a couple's dip, say, whose other half is not in the take.
    """
    left, right = to_ground(world_positions[:, FEET] + world_positions[:, TOES]).T / 2
    mass, stance = to_ground(world_positions[:, _MASSES].mean(axis=1)), right - left
    along = np.clip(((mass - left) * stance.conj()).real / (np.abs(stance) ** 2 + 1e-6), 0, 1)
    offsets = (mass - left - along * stance) * (world_positions[:, _HANDS, 1].min(axis=1) > 0.2)
    return np.hypot(*gaussian_smooth(np.column_stack([offsets.real, offsets.imag]), _BALANCE_SIGMA * fps).T)


def pose_sizes(world_positions: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """How striking (frames,) the pose would be if it were held, from about 0 to 2: bold, wide and with a hand high."""
    hands = world_positions[:, _HANDS]
    reach = quat.length(hands - world_positions[:, _UPPER_ARMS]).max(axis=1) * hands[..., 1].max(axis=1)
    return np.minimum(expression_curve(world_positions, yaws), 1.3) + reach
