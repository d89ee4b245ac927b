"""The simulated body: the humanoid's proportions, 90 kg, and a motor in every joint but none on the root.

A pitch is positive as the papers have it: anticlockwise, for a body that walks to the right. So a thigh that swings
forward is positive, and a bent knee or a trunk that leans forward is negative. A roll to the left is positive.
"""

from dataclasses import dataclass

import numpy as np

from viewer.motion.humanoid import BONE, HUMANOID, SHIN_LENGTH, SIDES, THIGH_LENGTH

PITCH, ROLL, YAW = (-1, 0, 0), (0, 0, 1), (0, 1, 0)
HIP_HEIGHT = float(HUMANOID.rest_positions[BONE["leftUpperLeg"], 1])  # of the root, midway between the hip joints
ANKLE_HEIGHT = HIP_HEIGHT - THIGH_LENGTH - SHIN_LENGTH
HEEL, TOE, SOLE_RADIUS = -0.045, 0.17, 0.016  # metres ahead of the ankle, of the spheres that are the sole
ARM_DROP = 1.4  # radians from the T-pose

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Joint:
    name: str
    axis: Vector
    range: tuple[float, float]  # radians
    strength: float  # newton metres


@dataclass(frozen=True)
class Link:
    """A capsule from its joint to `end`."""

    name: str
    parent: str
    place: Vector  # in its parent
    end: Vector
    radius: float
    mass: float
    joints: tuple[Joint, ...] = ()


def _limbs(side: str, sign: int) -> list[Link]:
    hip = (
        Joint(f"{side} hip", PITCH, (-1.2, 2.5), 300),
        Joint(f"{side} hip roll", ROLL, (-1, 1), 300),
        Joint(f"{side} hip yaw", YAW, (-1, 1), 100),
    )
    knee = (Joint(f"{side} knee", PITCH, (-2.6, 0.02), 300),)
    ankle = (Joint(f"{side} ankle", PITCH, (-1, 0.8), 200), Joint(f"{side} ankle roll", ROLL, (-0.6, 0.6), 60))
    shoulder, elbow = (Joint(f"{side} shoulder", PITCH, (-1.5, 3), 60),), (Joint(f"{side} elbow", PITCH, (0, 2.5), 40),)
    out, down = sign * float(np.cos(ARM_DROP)), -float(np.sin(ARM_DROP))
    upper, lower = ((out * length, down * length, 0.0) for length in (0.285, 0.38))
    return [
        Link(f"{side} thigh", "pelvis", (0.09 * sign, 0, 0), (0, -THIGH_LENGTH, 0), 0.07, 7, hip),
        Link(f"{side} shin", f"{side} thigh", (0, -THIGH_LENGTH, 0), (0, 0.06 - SHIN_LENGTH, 0), 0.05, 4, knee),
        Link(f"{side} foot", f"{side} shin", (0, -SHIN_LENGTH, 0), (0, -0.035, 0.12), 0.025, 1, ankle),
        Link(f"{side} upper arm", "trunk", (0.18 * sign, 0.365, -0.01), upper, 0.045, 2.5, shoulder),
        Link(f"{side} forearm", f"{side} upper arm", upper, lower, 0.035, 1.5, elbow),
    ]


LINKS = (
    Link("pelvis", "world", (0, 0, 0), (0, 0.1, 0), 0.12, 20),
    Link("trunk", "pelvis", (0, 0.14, 0), (0, 0.28, 0), 0.125, 33, (Joint("waist", YAW, (-0.8, 0.8), 150),)),
    Link("head", "trunk", (0, 0.56, 0), (0, 0.06, 0), 0.09, 5),
    *(link for part in (slice(3, None), slice(3)) for side, sign in SIDES.items() for link in _limbs(side, sign)[part]),
)
"""Depth first, as MuJoCo numbers them."""

MASS = sum(link.mass for link in LINKS)

JOINTS = [*LINKS[1].joints, *(joint for side in SIDES.items() for link in _limbs(*side) for joint in link.joints)]
"""All of them. A planar body has only the pitches."""

WAIST = 0
HIP, HIP_ROLL, HIP_YAW, KNEE, ANKLE, ANKLE_ROLL, SHOULDER, ELBOW = range(1, 9)
"""The left side's places among `JOINTS`. The right's are `PER_SIDE` later."""

PER_SIDE = 8
STRENGTHS = np.array([joint.strength for joint in JOINTS], float)


def hinges(planar: bool) -> list[Joint]:
    """In MuJoCo's order."""
    return [joint for link in LINKS for joint in link.joints if joint.axis == PITCH or not planar]
