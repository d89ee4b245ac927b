"""Holds finished motion on the humanoid under an acceleration, as when a move is danced faster than it was made.

Unlike `cleaning.remove_pops`, which is for raw mocap, it blurs as little as will do, and lets no planted foot slide.
"""

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smooth_rotations, upper_envelope
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BODY_BONES, BONE, FEET, HUMANOID, SIDES, THIGHS, body_positions, humanoid_clip
from viewer.motion.ik import FootPoses, LegIK, solve_leg_ik

LIMB_SIGMAS = (0.015, 0.025)  # seconds of blur, tried in turn on a limb by itself
BODY_SIGMAS = (0.03, 0.045, 0.06)  # and then on the whole body, for a spin or a jolt of the trunk
SOFT_LEG_IK = LegIK(slack=0.004, is_soft=True, keeps_ends=False)  # whose knees do not pop as they straighten


def _limb_bones() -> np.ndarray:
    """For each joint of the body, (joints, bones): the bones of the limb that carries it, if any does."""
    bones = np.zeros((len(HUMANOID), len(HUMANOID)), bool)
    for root in (BONE[side + bone] for side in SIDES for bone in ("UpperArm", "UpperLeg")):
        limb = HUMANOID.subtree(root)
        bones[limb[1:]] = np.isin(range(len(HUMANOID)), limb)
    return bones[BODY_BONES]


_LIMB_BONES = _limb_bones()


def limit_accelerations(clip: Clip, limit: float) -> Clip:
    """Smooths a clip where a joint exceeds `limit` metres a second squared, ever more widely until none does."""
    for seconds in (*LIMB_SIGMAS, *BODY_SIGMAS):
        accelerations = quat.length(np.diff(body_positions(clip), 2, axis=0)) * clip.fps**2
        if not (is_over := np.pad(accelerations > limit, [(1, 1), (0, 0)])).any():
            break
        in_limb, sigma = is_over @ _LIMB_BONES, seconds * clip.fps
        in_body = is_over.any(axis=1, keepdims=True) & (seconds in BODY_SIGMAS)
        smoothed = _smooth_bones(clip, in_limb | in_body, sigma)
        if not np.array_equal(smoothed.rotations[:, THIGHS], clip.rotations[:, THIGHS]):
            smoothed = solve_leg_ik(smoothed, _smooth_feet(FootPoses.of(clip), in_limb[:, FEET], sigma), SOFT_LEG_IK)
        clip = smoothed
    return clip


def _smooth_bones(clip: Clip, is_smoothed: np.ndarray, sigma: float) -> Clip:
    """Blurs the bones around the frames in which `is_smoothed` (frames, bones), and the hips' path with the hips."""
    weights, bones = upper_envelope(is_smoothed.astype(np.float32), sigma), is_smoothed.any(axis=0)
    rotations, hips = clip.rotations.copy(), clip.translations[:, 0]
    sharp = rotations[:, bones]
    rotations[:, bones] = quat.slerp(sharp, smooth_rotations(sharp, sigma), weights[:, bones])
    return humanoid_clip(clip.fps, rotations, hips + (gaussian_smooth(hips, sigma) - hips) * weights[:, :1])


def _smooth_feet(feet: FootPoses, is_smoothed: np.ndarray, sigma: float) -> FootPoses:
    """Blurs the feet around the frames in which `is_smoothed` (frames, 2). It is done in the world, so none slides."""
    weights, balls = upper_envelope(is_smoothed.astype(np.float32), sigma)[..., None], feet.ball_positions
    rotations = quat.slerp(feet.rotations, smooth_rotations(feet.rotations, sigma), weights)
    return FootPoses(balls + (gaussian_smooth(balls, sigma) - balls) * weights, rotations)
