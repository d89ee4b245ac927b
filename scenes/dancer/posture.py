"""Measures of the humanoid's posture in each frame, by which the best passages of a take are told from the worst.

All take its `world_positions` (frames, bones, 3).
"""

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds
from viewer.math.ground import rotate_by_yaw, to_ground
from viewer.motion.humanoid import BALL_HEIGHT, BONE, FEET, SHINS, SIDES, THIGHS, TOES

# What each part adds to the expression, as points on a curve. A dancer who is doubled over shows less again.
_LEAN_CURVE = np.radians([10, 22, 32, 48]), (0, 1.35, 1.35, 0)
_SIDE_BEND_CURVE = np.radians([0, 10, 16, 30]), (0, 0.3, 0.3, 0)
_REACH_CURVE = (0, 0.48), (0, 0.6)  # by the limbs' mean distance in metres from `_AT_EASE`
_AT_EASE = np.array([[0.22, 0.05, 0.15], [-0.22, 0.05, 0.15], [0.1, -0.87, 0], [-0.1, -0.87, 0]])  # wrists and ankles

_MAX_HELD_BEND = np.radians(20)  # of lean or side bend, in a pose that looks easy to hold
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
    hips, (lean, side_bend) = world_positions[:, 0], _trunk_angles(world_positions)
    limbs = rotate_by_yaw(world_positions[:, [*_HANDS, *FEET]] - hips[:, None], -yaws[:, None])
    reach = quat.length(limbs - _AT_EASE).mean(axis=1)
    return np.interp(lean, *_LEAN_CURVE) + np.interp(side_bend, *_SIDE_BEND_CURVE) + np.interp(reach, *_REACH_CURVE)


def is_sliding(world_positions: np.ndarray, fps: float) -> np.ndarray:
    """Whether (frames,) a foot is on the floor, and none is still there."""
    is_down = world_positions[:, TOES, 1] < BALL_HEIGHT + _SLIDE_HEIGHT
    is_still = point_speeds(world_positions[:, TOES, ::2], fps) < _SLIDE_SPEED
    return np.any(is_down, axis=1) & ~np.any(is_down & is_still, axis=1)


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
    """How striking (frames,) the pose would be if it were held, from about 0 to 2: bold and easy, with a hand high."""
    hands = world_positions[:, _HANDS]
    reach = quat.length(hands - world_positions[:, _UPPER_ARMS]).max(axis=1) * hands[..., 1].max(axis=1)
    lean, side_bend = _trunk_angles(world_positions)
    strain = np.maximum(lean - _MAX_HELD_BEND, 0) + np.maximum(side_bend - _MAX_HELD_BEND, 0)
    return np.minimum(expression_curve(world_positions, yaws), 1.2) + reach - 4 * strain


def _trunk_angles(world_positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In radians (frames,): the trunk's lean from upright, and its bend to either side between hips and shoulders."""
    lean = np.arccos(quat.normalise(world_positions[:, BONE["head"]] - world_positions[:, 0])[:, 1].clip(-1, 1))
    lines = (np.subtract(*world_positions[:, pair].swapaxes(0, 1)) for pair in (_UPPER_ARMS, THIGHS))
    return lean, np.abs(np.subtract(*(np.arcsin(quat.normalise(line)[:, 1].clip(-1, 1)) for line in lines)))
