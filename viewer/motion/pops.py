"""Finds the moments at which a joint jolts harder than a body can, and smooths the humanoid there alone."""

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BODY
from viewer.motion.retarget import humanoid_clip
from viewer.motion.signals import cushioned, smoothed, smoothed_rotations

BLURS = (0.04, 0.065)  # seconds, tried in turn


def jolts(positions: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) the greatest acceleration of any joint, in metres a second, a second."""
    return np.pad(quat.length(np.diff(positions[:, BODY], 2, axis=0)).max(axis=1), 1)[: len(positions)] * fps**2


def without_pops(clip: Clip, most_jolt: float) -> Clip:
    for frames in np.multiply(BLURS, clip.fps):
        if not (pops := jolts(clip.world_positions(), clip.fps) > most_jolt).any():
            break
        amount, hips = cushioned(pops.astype(np.float32), frames)[:, None], clip.translations[:, 0]
        rotations = quat.slerp(clip.rotations, smoothed_rotations(clip.rotations, frames), amount)
        clip = humanoid_clip(clip.fps, rotations, hips + (smoothed(hips, frames) - hips) * amount)
    return clip
