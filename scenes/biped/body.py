"""The simulated body's links and joints, and the conversion of its joint angles to a humanoid clip.

The body has the humanoid's proportions, a mass of 90 kg, and a motor in every joint but none on the root.

Pitch is signed as in the papers: anticlockwise is positive, for a body that walks to the right. So a thigh that swings
forward is positive, and a bent knee or a trunk that leans forward is negative. A roll to the left is positive. Wherever
a side is a number, 0 is the left and 1 the right.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion import humanoid
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, SHIN_LENGTH, SIDES, THIGH_LENGTH

PITCH_AXIS, ROLL_AXIS, YAW_AXIS = (-1, 0, 0), (0, 0, 1), (0, 1, 0)
HIP_HEIGHT = float(HUMANOID.rest_positions[BONE["leftUpperLeg"], 1])  # of the root, midway between the hip joints
ANKLE_HEIGHT = HIP_HEIGHT - THIGH_LENGTH - SHIN_LENGTH
HEEL_OFFSET, TOE_OFFSET = SOLE_OFFSETS = -0.045, 0.17  # of the spheres that form the sole, in metres ahead of the ankle
SOLE_RADIUS = 0.016  # of those spheres, in metres
CHEST_OFFSET = 0.2  # where pushes are drawn and balls aimed, in metres above the waist
ARM_DROP = 1.4  # of the hanging arms from the T-pose, in radians
FINGER_CURL = 0.35  # of each finger joint, in radians; fingers are not simulated

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Joint:
    """A hinge with a motor."""

    name: str
    axis: Vector
    range: tuple[float, float]  # radians
    max_torque: float  # N m


@dataclass(frozen=True)
class Link:
    """A rigid body: a capsule from its own origin, where its joints are, to `end`."""

    name: str
    parent: str
    offset: Vector  # of its origin, in its parent's space
    end: Vector
    radius: float
    mass: float
    joints: tuple[Joint, ...] = ()


def _leg(side: str, sign: int) -> list[Link]:
    hip = (
        Joint(f"{side} hip", PITCH_AXIS, (-1.2, 2.5), 300),
        Joint(f"{side} hip roll", ROLL_AXIS, (-1, 1), 300),
        Joint(f"{side} hip yaw", YAW_AXIS, (-1, 1), 100),
    )
    knee = (Joint(f"{side} knee", PITCH_AXIS, (-2.6, 0.02), 300),)
    ankle = Joint(f"{side} ankle", PITCH_AXIS, (-1, 0.8), 200), Joint(f"{side} ankle roll", ROLL_AXIS, (-0.6, 0.6), 60)
    return [
        Link(f"{side} thigh", "pelvis", (0.09 * sign, 0, 0), (0, -THIGH_LENGTH, 0), 0.07, 7, hip),
        Link(f"{side} shin", f"{side} thigh", (0, -THIGH_LENGTH, 0), (0, 0.06 - SHIN_LENGTH, 0), 0.05, 4, knee),
        Link(f"{side} foot", f"{side} shin", (0, -SHIN_LENGTH, 0), (0, -0.035, 0.12), 0.025, 1, ankle),
    ]


def _arm(side: str, sign: int) -> list[Link]:
    shoulder = (Joint(f"{side} shoulder", PITCH_AXIS, (-1.5, 3), 60),)
    elbow = (Joint(f"{side} elbow", PITCH_AXIS, (0, 2.5), 40),)
    x, y = sign * float(np.cos(ARM_DROP)), -float(np.sin(ARM_DROP))
    upper, lower = ((x * length, y * length, 0.0) for length in (0.285, 0.38))
    return [
        Link(f"{side} upper arm", "trunk", (0.18 * sign, 0.365, -0.01), upper, 0.045, 2.5, shoulder),
        Link(f"{side} forearm", f"{side} upper arm", upper, lower, 0.035, 1.5, elbow),
    ]


_WAIST = Joint("waist", YAW_AXIS, (-0.8, 0.8), 150)
LINKS = (  # depth first, as MuJoCo numbers them
    Link("pelvis", "world", (0, 0, 0), (0, 0.1, 0), 0.12, 20),
    Link("trunk", "pelvis", (0, 0.14, 0), (0, 0.28, 0), 0.125, 33, (_WAIST,)),
    Link("head", "trunk", (0, 0.56, 0), (0, 0.06, 0), 0.09, 5),
    *(link for limb in (_arm, _leg) for side in SIDES.items() for link in limb(*side)),
)
LINK_INDEX = {link.name: index for index, link in enumerate(LINKS, 1)}  # MuJoCo's body 0 is the world
PELVIS, TRUNK, HEAD = LINK_INDEX["pelvis"], LINK_INDEX["trunk"], LINK_INDEX["head"]
THIGH_LINKS, SHIN_LINKS, FOOT_LINKS = (
    tuple(LINK_INDEX[f"{side} {part}"] for side in SIDES) for part in ("thigh", "shin", "foot")
)
WEIGHT = 9.81 * sum(link.mass for link in LINKS)  # newtons

JOINTS = [_WAIST, *(joint for side in SIDES.items() for link in _leg(*side) + _arm(*side) for joint in link.joints)]
WAIST, HIP, HIP_ROLL, HIP_YAW, KNEE, ANKLE, ANKLE_ROLL, SHOULDER, ELBOW = range(9)  # in `JOINTS`, for the left side
JOINTS_PER_SIDE = 8  # added to a left joint's index, it gives the right one's
MAX_TORQUES = np.array([joint.max_torque for joint in JOINTS], float)

_ARM_DROPS = quat.about_axis(quat.Z, [-sign * ARM_DROP for sign in SIDES.values()])
_JOINT_PAIRS = np.add.outer(np.arange(ELBOW + 1), (0, JOINTS_PER_SIDE))  # each left joint, and the right one
_JOINT_AXES = np.array([[joint.axis] for joint in JOINTS[: ELBOW + 1]], quat.X.dtype)


def simulated_joints(planar: bool) -> list[int]:
    """The indices in `JOINTS` of those that a body has, in MuJoCo's order. A planar body has only the pitches."""
    return [JOINTS.index(joint) for link in LINKS for joint in link.joints if joint.axis == PITCH_AXIS or not planar]


def clip_from_angles(
    root_positions: np.ndarray, root_rotations: np.ndarray, angles: np.ndarray, fps: float = 60.0
) -> Clip:
    """The body's motion as a humanoid clip. The arrays are (frames, 3), (frames, 4) and (frames, JOINTS)."""
    local_rotations = np.repeat(_rest_rotations()[None], len(angles), axis=0)
    local_rotations[:, 0] = root_rotations
    local_rotations[:, BONE["spine"]] = quat.about_axis(quat.Y, angles[:, WAIST])
    hinges = quat.about_axis(_JOINT_AXES, angles[:, _JOINT_PAIRS]).swapaxes(0, 1)
    bones = {
        "UpperLeg": quat.multiply(*hinges[HIP : HIP_YAW + 1]),
        "LowerLeg": hinges[KNEE],
        "Foot": quat.multiply(hinges[ANKLE], hinges[ANKLE_ROLL]),
        "UpperArm": quat.multiply(hinges[SHOULDER], _ARM_DROPS),
        "LowerArm": quat.multiply(quat.inverse(_ARM_DROPS), hinges[ELBOW], _ARM_DROPS),
    }
    for bone, rotations in bones.items():
        local_rotations[:, [BONE[side + bone] for side in SIDES]] = rotations
    hips = root_positions + quat.rotate(root_rotations, HUMANOID.offsets[0] - (0, HIP_HEIGHT, 0))
    return humanoid.humanoid_clip(fps, local_rotations, hips.astype(np.float32))


@cache
def _rest_rotations() -> np.ndarray:
    """The humanoid's local rotations in a T-pose with relaxed fingers."""
    local_rotations = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    for side, sign in SIDES.items():
        fingers = [BONE[bone] for finger in FINGERS[1:] for bone in humanoid.finger_bones(side, finger)]
        local_rotations[fingers] = quat.about_axis(quat.Z, -sign * FINGER_CURL)
    return local_rotations
