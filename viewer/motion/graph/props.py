"""The seat and the box that the graph's edges are made for, and the arms that hold the box.

Sizes are in metres, for the unscaled humanoid.
"""

from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import to_ground
from viewer.motion.clip import WorldPose
from viewer.motion.hierarchy import rest_clip
from viewer.motion.humanoid import BONE, HUMANOID, MIRROR_BONES, SIDES
from viewer.motion.ik import two_bone_ik

SEAT_HEIGHT = 0.45
BOX_SIZE = (0.38, 0.28, 0.28)  # width, height, depth
BOX_AHEAD = 0.5  # from the standing root to the centre of the box on the floor
GRIP_FRACTION = 0.45  # of a lift, at which the hands have the box. Setting down lets go at 1 minus this.
HELD_BOX = np.array([0, 1.04, 0.3])  # its centre, from the root of someone who stands upright

_GRIP_HEIGHT = 0.04  # of the palms over the box's centre
_PALM = np.array([0.075, -0.018, 0], np.float32)  # from the left wrist
_HANDS = [BONE[side + "Hand"] for side in SIDES]
_LEFT_ARM = list(HUMANOID.subtree(BONE["leftShoulder"]))
ARM_BONES = _LEFT_ARM + [MIRROR_BONES[bone] for bone in _LEFT_ARM]


def with_carrying_arms(rotations: np.ndarray) -> np.ndarray:
    """A copy of the local `rotations` (..., bones, 4), with the arms of someone who holds the box."""
    result = rotations.copy()
    result[..., ARM_BONES, :] = _holding_arms()
    return result


def box_in_hands(pose: WorldPose) -> tuple[np.ndarray, np.ndarray]:
    """The centres (..., 3) and rotations (..., 4) of a level box between the palms."""
    offsets = _PALM * np.array([[1, 1, 1], [-1, 1, 1]], np.float32)
    palms = pose.positions[..., _HANDS, :] + quat.rotate(pose.rotations[..., _HANDS, :], offsets)
    facing = np.angle(-1j * to_ground(palms[..., 0, :] - palms[..., 1, :]))
    return palms.mean(axis=-2) - _GRIP_HEIGHT * quat.Y, quat.about_axis(quat.Y, facing)


def arms_round_box(pose: WorldPose, centres: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Arm IK that puts the palms `gaps` metres from the sides of a box at `centres`.

    `pose` is symmetric and faces +Z. Returns local rotations (frames, `ARM_BONES`, 4).
    """
    chest_positions, chest = pose.positions[:, BONE["upperChest"]], pose.rotations[:, BONE["upperChest"]]
    collar, upper, lower, hand = _LEFT_ARM[:4]
    shoulders = chest_positions + quat.rotate(chest, HUMANOID.offsets[[collar, upper]].sum(0))
    palms = centres + _GRIP_HEIGHT * quat.Y + (BOX_SIZE[0] / 2 + gaps[:, None]) * quat.X
    fingers = quat.normalise((palms - shoulders) * (0, 1, 1)) + 0.45 * quat.Z
    hands = _arm_bone_rotation(quat.normalise(fingers), quat.X)
    wrists = palms - quat.rotate(hands, _PALM)
    hinge = quat.normalise(np.cross(wrists - shoulders, quat.rotate(chest, np.array([-0.35, 0.5, 1]))))
    bones = two_bone_ik(shoulders, wrists, hinge, *HUMANOID.offsets[[lower, hand], 0])
    outward = -quat.normalise(np.cross(*bones) + 1e-3 * hinge)
    world = np.stack([chest, *(_arm_bone_rotation(bone, outward) for bone in bones), hands], axis=1)
    left = np.tile(quat.IDENTITY, (len(centres), len(_LEFT_ARM), 1))
    left[:, 1:4] = quat.multiply(quat.inverse(world[:, :-1]), world[:, 1:])
    return np.concatenate([left, left * quat.MIRROR_X], axis=1)


def _arm_bone_rotation(along: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The world rotation of a left arm's bone that points `along`, with the back of the hand towards `back`."""
    swing = quat.between(quat.X, along)
    return quat.multiply(quat.twist_between(quat.rotate(swing, quat.Y), back, along), swing)


@cache
def _holding_arms() -> np.ndarray:
    return arms_round_box(rest_clip(HUMANOID).world_pose(), HELD_BOX[None], np.zeros(1))[0]
