"""Root motion: separates a humanoid clip's travel over the ground from its poses, and puts the two together again.

The root is the point of the ground under the hips, with the hips' yaw. In root space it is at the origin and faces +Z.
An array of root motion is (frames, 3): metres ahead of the first frame's root, metres to its left, and radians turned
left, which run on through whole turns.
"""

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.math.ground import from_ground, to_ground, yaw_of
from viewer.motion.clip import Clip
from viewer.motion.humanoid import humanoid_clip


def root_trajectory(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """The root's ground position and unwrapped yaw in each frame."""
    return to_ground(clip.translations[:, 0].astype(float)), np.unwrap(yaw_of(clip.rotations[:, 0].astype(float)))


def transform_root(clip: Clip, turn: ArrayLike, shift: ArrayLike) -> Clip:
    """Turns a clip about the Y axis, then shifts it over the ground. Each may be one value, or one for each frame."""
    rotations, hips = clip.rotations.copy(), clip.translations[:, 0]
    rotations[:, 0] = quat.multiply(quat.about_axis(quat.Y, turn), rotations[:, 0])
    hips = from_ground(to_ground(hips) * np.exp(1j * np.asarray(turn)) + shift, hips[:, 1])
    return humanoid_clip(clip.fps, rotations, hips, clip.contacts)


def to_root_space(clip: Clip, frame: int | slice) -> Clip:
    """The clip in the root space of one frame. With `slice(None)` each frame is in its own, so it plays on the spot."""
    ground_position, yaw = (values[frame] for values in root_trajectory(clip))
    return transform_root(clip, -yaw, -ground_position * np.exp(-1j * yaw))


def extract_root_motion(clip: Clip) -> np.ndarray:
    ground_positions, yaws = root_trajectory(clip)
    travel = (ground_positions - ground_positions[0]) * np.exp(-1j * yaws[0])
    return np.stack([travel.real, travel.imag, yaws - yaws[0]], axis=-1)


def apply_root_motion(poses: Clip, root_motion: np.ndarray) -> Clip:
    """Carries `poses`, each in its own root space, along `root_motion` from the origin."""
    return transform_root(poses, root_motion[:, 2], root_track(root_motion))


def root_track(root_motion: np.ndarray) -> np.ndarray:
    """The ground positions (...) in `root_motion` (..., 3)."""
    return root_motion[..., 0] + 1j * root_motion[..., 1]
