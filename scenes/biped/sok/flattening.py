"""Lays a humanoid's clip into the plane."""

import numpy as np
import scipy

from scenes.biped.body import hinges
from scenes.biped.sok.plane import HINGES, sole_heights
from scenes.biped.sok.servoing import FRAGMENT
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import to_ground, yaw_of
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE, SHIN_LENGTH, SIDES, THIGH_LENGTH

HEADING_BLUR = 0.25  # seconds, which takes out the hips' own swing
LONGEST_LEG = 0.997 * (THIGH_LENGTH + SHIN_LENGTH)  # a knee that is quite straight snaps


def flattened(clip: Clip) -> np.ndarray:
    """(frames, POSE), as seen from its own side at each moment, so that a curved path is rolled out straight."""
    pose = clip.world_pose()
    way = np.exp(-1j * gaussian_smooth(np.unwrap(yaw_of(pose.rotations[:, 0].astype(float))), HEADING_BLUR * clip.fps))

    def seen(vectors: np.ndarray) -> np.ndarray:
        return (to_ground(vectors) * way).real + 1j * vectors[:, 1]

    def at(bone: str) -> np.ndarray:
        return pose.positions[:, BONE[bone]].astype(float)

    root = (at("leftUpperLeg") + at("rightUpperLeg")) / 2
    trunk = np.angle(seen(at("neck") - root) / 1j)
    arms, legs = [], []
    for side in SIDES:
        upper, lower = (
            np.angle(1j * seen(at(side + end) - at(side + start)) + 0.02)  # an arm held out sideways hangs
            for start, end in (("UpperArm", "LowerArm"), ("LowerArm", "Hand"))
        )
        foot = np.unwrap(np.angle(seen(quat.rotate(pose.rotations[:, BONE[side + "Foot"]], quat.Z))))
        sunk = np.minimum(sole_heights(at(side + "Foot")[:, 1], foot).min(axis=1), 0)  # our foot has no toes to bend
        reach = 1j * (seen(at(side + "Foot") - root) - 1j * sunk)
        bend = np.arccos(
            np.minimum(np.abs(reach), LONGEST_LEG) / (THIGH_LENGTH + SHIN_LENGTH)
        )  # the two are equally long
        arms += [upper - trunk, lower - upper]
        legs += [np.angle(reach) + bend - trunk, -2 * bend, foot - np.angle(reach) + bend]
    travel = np.cumsum(seen(np.diff(root, axis=0, prepend=root[:1])).real)
    poses = np.column_stack([root[:, 1], travel, trunk, *arms, *legs])
    poses[:, HINGES] = np.clip(poses[:, HINGES], *np.transpose([joint.range for joint in hinges(planar=True)]))
    return poses


def in_fragments(poses: np.ndarray, fps: float) -> np.ndarray:
    """Resampled, and stretched a little to a whole number of them."""
    times = np.arange(len(poses)) / fps
    return scipy.interpolate.CubicSpline(times, poses)(np.linspace(0, times[-1], round(times[-1] / FRAGMENT) + 1))
