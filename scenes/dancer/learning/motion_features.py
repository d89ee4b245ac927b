"""Motion features of eight joints in each count, measured in 2D so that videos and 3D clips can be compared.

A joint's motion is that of the bone that it swings or ends: upper arm, forearm, thigh or shank. A bone's vector is
divided by its full length, so a swing across the image is in radians. Its angle in the image would not do, since that
spins whenever the bone points at the camera. Time is in counts, so warping a clip leaves its features unchanged.
"""

import math

import numpy as np

from scenes.dancer.counting import LIMBS
from scenes.dancer.footage.poses import LIMB_ENDS, LIMB_STARTS, PoseTrack
from viewer.math.filters import gaussian_smooth, interpolate_columns
from viewer.math.ground import to_ground
from viewer.motion.humanoid import BONE, HUMANOID, THIGHS

SPEED_CURVE, DELTA_ANGLE, PEAK_SPEED, DURATION, MOTION_BEAT = slice(0, 4), 4, 5, 6, 7
"""Each joint's columns: its speed in each quarter of the count, the width of its swing, its top speed, the fraction of
the count in which it moves, and the depth of the dip in its speed at the start of the count."""

FEATURE_SHAPE = (len(LIMBS), 8)
FEATURE_COUNT = math.prod(FEATURE_SHAPE)
OPPOSITE_LIMBS = [2, 3, 0, 1, 6, 7, 4, 5]  # indices of `LIMBS` that swap left and right

SPEED_SCALE = 0.5  # radians a count, at which a joint counts as half moving
JITTER_SIGMA = 0.05  # seconds, to remove a pose estimator's jitter
YAW_SIGMA = 1.5  # seconds; the camera of `front_view` does not follow a quicker turn
_FPS = 60.0  # to which every track is resampled before it is blurred
_SAMPLES = 16  # in a count
_BLOCK = 2000  # counts at a time, to bound memory
_REST_LENGTHS = np.linalg.norm(HUMANOID.offsets[[BONE[bone] for bone in LIMBS.values()]], axis=1)


def extract_motion_features(track: PoseTrack, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(counts, *FEATURE_SHAPE) for the counts from `starts` to `ends` seconds. All are scaled to about 0 to 2."""
    bones, blocks = _bone_vectors(track), range(0, max(len(starts), 1), _BLOCK)
    return np.concatenate([_block_features(bones, starts[i : i + _BLOCK], ends[i : i + _BLOCK]) for i in blocks])


def valid_counts(track: PoseTrack, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(counts,) True if every frame that the count's features use is kept, from half a count before it."""
    first = np.floor(np.maximum(starts - (ends - starts) / 2, 0) * track.fps).astype(int)
    after = np.ceil(ends * track.fps).astype(int) + 1
    dropped_so_far = np.append(0, np.cumsum(~track.kept))
    is_inside = (starts >= 0) & (after < len(dropped_so_far))
    return is_inside & (dropped_so_far[np.where(is_inside, after, 0)] == dropped_so_far[np.where(is_inside, first, 0)])


def mean_speeds(features: np.ndarray) -> np.ndarray:
    """Each joint's mean speed (..., joints), in radians a count, from features (..., *FEATURE_SHAPE)."""
    return SPEED_SCALE * np.expm1(features[..., SPEED_CURVE]).mean(axis=-1)


def front_view(world_positions: np.ndarray, fps: float) -> PoseTrack:
    """Projects the humanoid's joints (frames, bones, 3) for a camera that slowly follows the yaw of the hips."""
    left, right = world_positions[:, THIGHS].swapaxes(0, 1)
    yaws = np.angle(gaussian_smooth(to_ground(left - right) / 1j, YAW_SIGMA * fps))
    return PoseTrack.project(world_positions, fps, yaws)


def _bone_vectors(track: PoseTrack) -> np.ndarray:
    """Complex vectors (frames, joints) at `_FPS`, smoothed and divided by each bone's full length."""
    bones = (track.points[:, LIMB_ENDS] - track.points[:, LIMB_STARTS]) @ np.array([1, 1j])
    full_lengths = np.percentile(np.abs(bones[track.kept | ~track.kept.any()]), 95, axis=0)
    bones /= np.clip(full_lengths, 0.7 * _REST_LENGTHS, 1.4 * _REST_LENGTHS)
    resampled = interpolate_columns(np.arange(0, len(bones), track.fps / _FPS), np.arange(len(bones)), bones)
    return gaussian_smooth(resampled, JITTER_SIGMA * _FPS)


def _block_features(bones: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    lead = _SAMPLES // 2  # samples before the count, to find a motion beat on its start
    times = starts[:, None] + (ends - starts)[:, None] * np.arange(-lead, _SAMPLES + 1) / _SAMPLES
    samples = interpolate_columns(times * _FPS, np.arange(len(bones)), bones).swapaxes(1, 2).astype(np.complex64)
    all_speeds = np.abs(np.diff(samples)) * _SAMPLES  # (counts, joints, samples)
    speeds, vectors = all_speeds[..., lead:], samples[..., lead::2]

    curve = speeds.reshape(len(starts), len(LIMBS), 4, _SAMPLES // 4).mean(axis=-1)
    delta_angle = np.abs(vectors[..., :, None] - vectors[..., None, :]).max(axis=(-1, -2))
    duration = (speeds**2 / (speeds**2 + SPEED_SCALE**2)).mean(axis=-1)
    lower_peak = np.minimum(all_speeds[..., :lead].max(axis=-1), speeds[..., :lead].max(axis=-1))
    dip = np.maximum(lower_peak - all_speeds[..., lead - 2 : lead + 2].min(axis=-1), 0) / (lower_peak + SPEED_SCALE)
    magnitudes = np.log1p(np.dstack([curve, delta_angle, speeds.max(axis=-1)]) / SPEED_SCALE)
    return np.dstack([magnitudes, 1.5 * duration, 1.5 * dip]).astype(np.float32)
