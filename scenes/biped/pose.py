"""The simulated body's pose on the humanoid."""

from functools import cache

import numpy as np

from scenes.biped.body import (
    ANKLE,
    ANKLE_ROLL,
    ARM_DROP,
    ELBOW,
    HIP,
    HIP_HEIGHT,
    HIP_ROLL,
    HIP_YAW,
    KNEE,
    PER_SIDE,
    SHOULDER,
    WAIST,
)
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, SIDES, finger_bones, humanoid_clip

CURL = 0.35  # radians in each joint of a finger, which is not simulated
_DROPS = quat.about_axis(quat.Z, [-sign * ARM_DROP for sign in SIDES.values()])
_TWINS = np.add.outer(np.arange(ELBOW + 1), (0, PER_SIDE))  # each left joint, and the right one
_AXES = np.array([[{HIP_ROLL: quat.Z, HIP_YAW: quat.Y, ANKLE_ROLL: quat.Z}.get(it, -quat.X)] for it in _TWINS[:, 0]])


def humanoid(roots: np.ndarray, turns: np.ndarray, angles: np.ndarray, fps: float = 60.0) -> Clip:
    """From (frames, 3) roots, (frames, 4) turns of the pelvis and (frames, JOINTS) angles."""
    local = np.repeat(_at_rest()[None], len(roots), axis=0)
    local[:, 0], local[:, BONE["spine"]] = turns, quat.about_axis(quat.Y, angles[:, WAIST])
    hinges = quat.about_axis(_AXES, angles[:, _TWINS]).swapaxes(0, 1)
    bones = {
        "UpperLeg": quat.multiply(*hinges[HIP : HIP_YAW + 1]),
        "LowerLeg": hinges[KNEE],
        "Foot": quat.multiply(hinges[ANKLE], hinges[ANKLE_ROLL]),
        "UpperArm": quat.multiply(hinges[SHOULDER], _DROPS),
        "LowerArm": quat.multiply(quat.inverse(_DROPS), hinges[ELBOW], _DROPS),
    }
    for bone, rotations in bones.items():
        local[:, [BONE[side + bone] for side in SIDES]] = rotations
    hips = roots + quat.rotate(turns, HUMANOID.offsets[0] - (0, HIP_HEIGHT, 0))
    return humanoid_clip(fps, local, hips.astype(np.float32))


@cache
def _at_rest() -> np.ndarray:
    local = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    for side, sign in SIDES.items():
        curled = [BONE[bone] for finger in FINGERS[1:] for bone in finger_bones(side, finger)]
        local[curled] = quat.about_axis(quat.Z, -sign * CURL)
    return local
