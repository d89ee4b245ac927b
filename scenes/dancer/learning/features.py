"""What the eight major joints do in each count, as a camera sees it, so that video and 3D clips can be compared.

A joint's motion is that of the bone that it swings or ends: upper arm, forearm, thigh and shank. A bone is measured
in its own full lengths, which for a swing across the picture are radians. Its angle in the picture would not do: that
spins wildly whenever the bone points at the camera. Time is in counts, so warping a clip leaves its features alone.
"""

import numpy as np

from scenes.dancer.curves import LIMBS
from scenes.dancer.footage.track import LIMB_ENDS, LIMB_STARTS, Track
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import to_ground
from viewer.motion.humanoid import BONE, HUMANOID, THIGHS

CURVE, DELTA_ANGLE, PEAK_SPEED, DURATION, MOTION_BEAT = slice(0, 4), 4, 5, 6, 7
"""Of each joint's features. The curve has the speed in each quarter of the count."""

SHAPE = (len(LIMBS), 8)
MIRRORED = [2, 3, 0, 1, 6, 7, 4, 5]  # of `LIMBS`

BLUR = 0.05  # seconds, which hides a pose model's jitter
MOVING = 0.5  # radians a count, at which a joint is half taken to move
FACING_BLUR = 1.5  # seconds; a quicker turn is the dancer's own, and shows
_RATE = 60.0  # frames a second at which every track is blurred
_FINE = 16  # samples a count
_BLOCK = 2000  # counts at a time, which bounds memory
_FULL_LENGTHS = np.linalg.norm(HUMANOID.offsets[[BONE[bone] for bone in LIMBS.values()]], axis=1)


def from_the_front(positions: np.ndarray, fps: float) -> Track:
    """The humanoid's world positions (frames, bones, 3), for a camera that the dancer mostly faces."""
    left, right = positions[:, THIGHS].swapaxes(0, 1)
    return Track.filmed(positions, fps, np.angle(gaussian_smooth(to_ground(left - right) / 1j, FACING_BLUR * fps)))


def measure(track: Track, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(counts, *SHAPE) for the counts between those times. All are levels of about 0 to 2, alike in weight."""
    bones = _bones(track)
    blocks = range(0, max(len(starts), 1), _BLOCK)
    return np.concatenate([_features(bones, starts[at:][:_BLOCK], ends[at:][:_BLOCK]) for at in blocks])


def are_seen(track: Track, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(counts,) True if all the frames that `measure` draws on are kept."""
    first = np.floor(np.maximum(starts - (ends - starts) / 2, 0) * track.fps).astype(int)
    after = np.ceil(ends * track.fps).astype(int) + 1
    dropped = np.append(0, np.cumsum(~track.kept))
    is_inside = (starts >= 0) & (after < len(dropped))
    return is_inside & (dropped[np.where(is_inside, after, 0)] == dropped[np.where(is_inside, first, 0)])


def speeds_of(features: np.ndarray) -> np.ndarray:
    """(..., joints): radians a count."""
    return MOVING * np.expm1(features[..., CURVE]).mean(axis=-1)


def _bones(track: Track) -> np.ndarray:
    """(frames at `_RATE`, joints), complex."""
    bones = (track.points[:, LIMB_ENDS] - track.points[:, LIMB_STARTS]) @ np.array([1, 1j])
    longest = np.percentile(np.abs(bones[track.kept | ~track.kept.any()]), 95, axis=0)
    bones /= np.clip(longest, 0.7 * _FULL_LENGTHS, 1.4 * _FULL_LENGTHS)
    return gaussian_smooth(_at(bones, np.arange(0, len(bones), track.fps / _RATE)), BLUR * _RATE)


def _at(values: np.ndarray, frames: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(frames, np.arange(len(values)), column) for column in values.T], axis=-1)


def _features(bones: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    lead = _FINE // 2  # samples before the count, to find a motion beat on its start
    times = starts[:, None] + (ends - starts)[:, None] * np.arange(-lead, _FINE + 1) / _FINE
    fine = _at(bones, times * _RATE).swapaxes(1, 2).astype(np.complex64)  # (counts, joints, samples)
    around = np.abs(np.diff(fine)) * _FINE
    speeds, places = around[..., lead:], fine[..., lead::2]

    curve = speeds.reshape(len(starts), SHAPE[0], 4, _FINE // 4).mean(axis=-1)
    delta = np.abs(places[..., :, None] - places[..., None, :]).max(axis=(-1, -2))
    duration = (speeds**2 / (speeds**2 + MOVING**2)).mean(axis=-1)
    flanks = np.minimum(around[..., :lead].max(axis=-1), speeds[..., :lead].max(axis=-1))
    dip = np.maximum(flanks - around[..., lead - 2 : lead + 2].min(axis=-1), 0) / (flanks + MOVING)
    sizes = np.log1p(np.dstack([curve, delta, speeds.max(axis=-1)]) / MOVING)
    return np.dstack([sizes, 1.5 * duration, 1.5 * dip]).astype(np.float32)
