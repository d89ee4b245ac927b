"""What is compared: where the limbs point and how they move, in a video's two dimensions or a take's three."""

import numpy as np
import scipy

from scenes.dancer.footage.track import JOINTS, LIMB_ENDS, LIMB_STARTS, Track
from viewer.math.filters import gaussian_smooth
from viewer.motion.humanoid import BONE, HUMANOID

BLUR = 0.05  # seconds; it evens out the jitter of a pose model
LOOK_AHEAD = 0.16  # seconds of a line's motion that count as much as its direction
FULL_LENGTH, MOST_RESCALING = 92, 1.3  # the percentile at which a line is taken to be seen side on, within this ratio
MISLABELLED = 0.17  # on the scale of `distances`
BONES = [BONE[joint] for joint in JOINTS]

_UNIT = np.eye(len(JOINTS), dtype=np.float32)
_SHOULDERS, _HIPS = (
    _UNIT[[JOINTS.index(side + bone) for side in ("left", "right")]] for bone in ("UpperArm", "UpperLeg")
)
_LINES = np.vstack(  # (lines, JOINTS): the eight `LIMBS`, across the shoulders, across the hips, and up the trunk
    [
        _UNIT[LIMB_ENDS] - _UNIT[LIMB_STARTS],
        _SHOULDERS[0] - _SHOULDERS[1],
        _HIPS[0] - _HIPS[1],
        (_SHOULDERS - _HIPS).mean(axis=0),
    ]
)
_LENGTHS = np.linalg.norm(_LINES @ HUMANOID.rest_positions[BONES], axis=1, keepdims=True)
_WEIGHTS = np.array([1, 0.8, 1, 0.8, 1.4, 1.2, 1.4, 1.2, 0.7, 0.4, 1.6])[:, None]
_WEIGHTS /= np.linalg.norm(_WEIGHTS)
_TWINS = np.array([2, 3, 0, 1, 6, 7, 4, 5, 8, 9, 10])
_TWIN_SIGNS = np.array([*[1] * 8, -1, -1, 1], np.float32)[:, None]
LINES = len(_LINES)


def sketch_of_take(positions: np.ndarray, fps: float) -> np.ndarray:
    """(frames, 2 * LINES, 3) from the humanoid's world positions: each line's direction, then each one's motion."""
    return _with_motion(_LINES @ positions[:, BONES] / _LENGTHS, fps)


def sketch_of_track(track: Track, times: np.ndarray) -> np.ndarray:
    """(times, 2 * LINES, 2). People are built differently, so each line is measured against its own length."""
    lines = _LINES @ track.points / _LENGTHS
    lengths = np.percentile(np.linalg.norm(lines[track.kept], axis=2), FULL_LENGTH, axis=0)
    lines /= np.clip(lengths, 1 / MOST_RESCALING, MOST_RESCALING)[:, None]
    nearest_kept = scipy.ndimage.distance_transform_edt(~track.kept, return_distances=False, return_indices=True)[0]
    sketch, frames = _with_motion(lines[nearest_kept], track.fps), np.clip(times * track.fps, 0, len(lines) - 1)
    before, after, along = np.floor(frames).astype(int), np.ceil(frames).astype(int), (frames % 1)[:, None, None]
    return (sketch[before] * (1 - along) + sketch[after] * along).astype(np.float32)


def seen(sketch: np.ndarray, yaws: np.ndarray | float) -> np.ndarray:
    """(..., 2 * LINES, 2): a take's sketch from the front of the stage, once it is turned by `yaws` (...)."""
    x, y, z = np.moveaxis(sketch, -1, 0)
    yaws = np.asarray(yaws, np.float32)[..., None]
    return np.stack(np.broadcast_arrays(x * np.cos(yaws) + z * np.sin(yaws), y), axis=-1)


def distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between flat sketches. It is about the radians by which a typical limb is off."""
    return np.sqrt(np.square(one - other).sum(axis=(-2, -1)))


def relabelled(sketch: np.ndarray) -> np.ndarray:
    """With left and right exchanged, as by a pose model that takes a back for a front."""
    return sketch[..., [*_TWINS, *(_TWINS + LINES)], :] * np.tile(_TWIN_SIGNS, (2, 1))


def misfits(views: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Like `distances`, but the video's `samples` may be `relabelled`, at a price."""
    return np.minimum(distances(views, samples), np.hypot(distances(views, relabelled(samples)), MISLABELLED))


def directions(sketch: np.ndarray) -> np.ndarray:
    """(..., LINES, axes), of length 1 where a line is seen side on."""
    return sketch[..., :LINES, :] / _WEIGHTS


def _with_motion(lines: np.ndarray, fps: float) -> np.ndarray:
    lines = gaussian_smooth(lines * _WEIGHTS, BLUR * fps)
    motion = np.gradient(lines, axis=0) * fps * LOOK_AHEAD if len(lines) > 1 else 0 * lines
    return np.concatenate([lines, motion], axis=1).astype(np.float32)
