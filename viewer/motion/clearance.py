"""Keeps the humanoid's hands and forearms out of its body."""

from dataclasses import replace

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BONE, HUMANOID, SIDES
from viewer.motion.signals import cushioned, smoothed

# Ellipsoids that fill the mannequin: the bone that carries each, its centre from that bone, and its radii.
_PARTS = (
    ("hips", (0, 0, -0.01), (0.155, 0.14, 0.11)),
    ("spine", (0, 0.05, 0), (0.115, 0.16, 0.085)),
    ("upperChest", (0, 0.02, 0.008), (0.16, 0.19, 0.12)),
    ("head", (0, 0.08, 0.01), (0.08, 0.12, 0.105)),
    *((f"{side}UpperLeg", (0, -0.15, 0.005), (0.085, 0.27, 0.09)) for side in SIDES),
)
_CARRIERS = [BONE[bone] for bone, _, _ in _PARTS]
_CENTRES, _RADII = (np.array([part[column] for part in _PARTS], np.float32) for column in (1, 2))
MARGIN = 0.025  # metres; about half the thickness of a hand


def with_clear_hands(clip: Clip) -> Clip:
    """Swings an arm out from its shoulder, for as long as it would be inside the body."""
    rotations = clip.rotations.copy()
    clip = replace(clip, rotations=rotations)
    pose = clip.world_pose()
    for side in SIDES:
        arm = BONE[f"{side}UpperArm"]
        shoulder = pose.positions[:, arm]
        points, swing = _arm_points(pose, side) - shoulder[:, None], quat.IDENTITY
        for _ in range(3):
            swung = quat.rotate(swing[..., None, :], points)
            depths, ways_out = _intrusions(pose, swung + shoulder[:, None])
            turns = np.cross(swung, ways_out) * (depths / quat.dot(swung, swung))[..., None]
            turn = turns[np.arange(len(turns)), depths.argmax(axis=1)]
            held = quat.normalise(smoothed(turn, clip.fps / 12)) * cushioned(quat.length(turn), clip.fps / 20)[:, None]
            turn = smoothed(held, clip.fps / 24)  # since the way out may change sides
            swing = quat.multiply(quat.about_axis(quat.normalise(turn), quat.length(turn)), swing)
        above = pose.rotations[:, HUMANOID.parents[arm]]
        rotations[:, arm] = quat.multiply(quat.inverse(above), swing, pose.rotations[:, arm])
    return clip


def hand_depths(pose: WorldPose) -> np.ndarray:
    """(frames,) metres by which the middle of a hand or a forearm is inside the body; negative if all are outside."""
    return np.max([_intrusions(pose, _arm_points(pose, side), 0, -np.inf)[0].max(axis=1) for side in SIDES], axis=0)


def _arm_points(pose: WorldPose, side: str) -> np.ndarray:
    elbow, *hand = (
        pose.positions[:, BONE[side + bone]] for bone in ("LowerArm", "Hand", "MiddleProximal", "MiddleDistal")
    )
    return np.stack([(elbow + hand[0]) / 2, *hand], axis=1)


def _intrusions(
    pose: WorldPose, points: np.ndarray, margin: float = MARGIN, least: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """For `points` (frames, count, 3): how deep each is in the part that it is deepest in, and the way out."""
    axes, radii = quat.to_matrix(pose.rotations[:, _CARRIERS]), _RADII[:, None] + np.float32(margin)
    inside = (points[:, None] - pose.positions[:, _CARRIERS, None]) @ axes - _CENTRES[
        :, None
    ]  # (frames, parts, count, 3)
    levels, normals = quat.length(inside / radii), inside / radii**2
    depths = (1 - levels) * np.maximum(levels, 0.2) / np.maximum(quat.length(normals), 0.2 / radii.min(axis=-1))
    ways_out = quat.normalise(normals) @ axes.swapaxes(-1, -2)
    deepest = depths.argmax(axis=1)[:, None, :, None]
    return np.maximum(depths.max(axis=1), least), np.take_along_axis(ways_out, deepest, axis=1)[:, 0]
