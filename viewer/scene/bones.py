"""Draws any skeleton as it is: a spindle for each bone and a ball for each joint."""

from dataclasses import replace
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.skeleton import Skeleton
from viewer.scene.meshes import Mesh, placed, rounded, sphere, tube

_SPINDLE = [(0.02, 0.35), (0.18, 1.2), (0.6, 0.62), (0.98, 0.32)]  # place along the bone, and radius


@cache
def spindle() -> Mesh:
    """From the origin to y = 1."""
    rings = np.array([(0, along, 0, radius, radius) for along, radius in _SPINDLE])
    coarse = tube("coarse spindle", rounded(rings, 1), 1, 8)
    return replace(tube("spindle", rounded(rings, 2), 1, 16), coarse=coarse)


@cache
def ball() -> Mesh:
    return replace(sphere("ball", np.zeros(3), 1, 18), coarse=sphere("coarse ball", np.zeros(3), 1, 8))


def bone_transforms(skeleton: Skeleton, pose: WorldPose, size: float) -> tuple[np.ndarray, np.ndarray]:
    """For the spindles and for the balls, each (..., count, 1, 3, 4). `size` is the figure's, in metres."""
    starts = pose.positions[..., np.concatenate([skeleton.parents[1:], skeleton.tip_parents]), :]
    ends = np.concatenate([pose.positions[..., 1:, :], pose.tip_positions(skeleton)], axis=-2)
    lengths = quat.length(ends - starts)
    radii = np.minimum(0.2 * lengths, 0.008 * size + 0.045 * lengths)
    spindles = placed(starts, quat.between(quat.Y, ends - starts), np.stack([radii, lengths, radii], axis=-1))

    reaches = np.zeros(len(skeleton))  # a joint is as stout as its longest bone
    rest_lengths = quat.length(np.concatenate([skeleton.offsets[1:], skeleton.tip_offsets]))
    np.maximum.at(reaches, np.concatenate([skeleton.parents[1:], skeleton.tip_parents]), rest_lengths)
    balls = placed(pose.positions, scales=np.clip(0.18 * reaches, 0.002 * size, 0.014 * size)[:, None])
    return spindles[..., None, :, :], balls[..., None, :, :]
