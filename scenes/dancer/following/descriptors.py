"""Pose descriptors, by which a video is matched against the library: the directions and velocities of body vectors.

A descriptor is an array (2 * VECTORS, axes) of weighted directions and then velocities. A take's has three axes and a
video's two, so a take's is projected before they are compared.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from scenes.dancer.database import MotionDatabase
from scenes.dancer.footage.poses import HIPS, JOINT_BONES, JOINTS, LIMB_ENDS, LIMB_STARTS, SHOULDERS, PoseTrack
from scenes.dancer.posture import body_yaws
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, true_runs
from viewer.motion.cleaning import CUT_SPEED
from viewer.motion.clip import BLOCK_FRAMES
from viewer.motion.humanoid import BODY_BONES, HUMANOID, PackedClip, mirror_positions
from viewer.progress import Progress

JITTER_SIGMA = 0.05  # seconds, to remove a pose estimator's jitter
VELOCITY_WEIGHT = 0.16  # seconds of a vector's motion that count as much as its direction
FULL_LENGTH_PERCENTILE = 92  # of a vector's lengths in a video, taken as its length without foreshortening
MAX_RESCALING = 1.3  # the ratio by which that length may differ from the humanoid's
SWAP_PENALTY = 0.17  # the descriptor distance added, in squares, for exchanging a video's left and right

TABLE_FPS = 20
GAP = 3  # empty frames before each continuous run in the table; no step of the search crosses so many
NO_TAKE = -1  # the take of those frames
_TABLE_FRAME = np.dtype([("take", "i4"), ("mirrored", "?"), ("time", "f8"), ("yaw", "f4")])

# `_TO_VECTORS` (VECTORS, JOINTS) turns joints into the eight `LIMBS`, the shoulder and hip lines, and the trunk.
_ONE_HOT = np.eye(len(JOINTS), dtype=np.float32)
_ACROSS = [_ONE_HOT[left] - _ONE_HOT[right] for left, right in (SHOULDERS, HIPS)]
_TRUNK = (_ONE_HOT[SHOULDERS] - _ONE_HOT[HIPS]).mean(axis=0)
_TO_VECTORS = np.vstack([_ONE_HOT[LIMB_ENDS] - _ONE_HOT[LIMB_STARTS], *_ACROSS, _TRUNK])
VECTORS = len(_TO_VECTORS)
_REST_LENGTHS = np.linalg.norm(_TO_VECTORS @ HUMANOID.rest_positions[JOINT_BONES], axis=1, keepdims=True)
_WEIGHTS = np.array([1, 0.8, 1, 0.8, 1.4, 1.2, 1.4, 1.2, 0.7, 0.4, 1.6])[:, None]
_WEIGHTS /= np.linalg.norm(_WEIGHTS)
_SWAP_ORDER = np.array([2, 3, 0, 1, 6, 7, 4, 5, 8, 9, 10])
_SWAP_SIGNS = np.array([*[1] * 8, -1, -1, 1], np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class DescriptorTable:
    """The descriptor of every frame of the library at `TABLE_FPS`, as recorded and mirrored."""

    frames: np.ndarray  # of `_TABLE_FRAME`: the take's index, the seconds into it, and the body's unwrapped yaw
    descriptors: np.ndarray  # (frames, 2 * VECTORS, 3)

    def __len__(self) -> int:
        return len(self.frames)


def build_descriptor_table(database: MotionDatabase, progress: Progress) -> DescriptorTable:
    """Describes the takes in the chosen style, and also openings and bows, with which any video may start or end."""
    frames, descriptors = [], []
    for index, take in enumerate(database.takes):
        progress("Looking through the library", index / len(database.takes))
        is_wanted = database.in_style[index] or take.role in ("opening", "ending")
        for times, recorded in _continuous_runs(take.load()) if is_wanted else ():
            for mirrored, world_positions in ((False, recorded), (True, mirror_positions(recorded))):
                run = np.zeros(len(times), _TABLE_FRAME)
                run["take"], run["mirrored"], run["time"] = index, mirrored, times
                run["yaw"] = body_yaws(world_positions, TABLE_FPS)
                frames += [np.full(GAP, np.array((NO_TAKE, False, 0, 0), _TABLE_FRAME)), run]
                descriptors.append(np.pad(describe_take(world_positions, TABLE_FPS), [(GAP, 0), (0, 0), (0, 0)]))
    return DescriptorTable(np.concatenate(frames), np.concatenate(descriptors))


def describe_take(world_positions: np.ndarray, fps: float) -> np.ndarray:
    """3D descriptors (frames, 2 * VECTORS, 3) of the humanoid's joints (frames, bones, 3)."""
    return _describe(_TO_VECTORS @ world_positions[:, JOINT_BONES] / _REST_LENGTHS, fps)


def describe_track(track: PoseTrack, times: np.ndarray) -> np.ndarray:
    """2D descriptors (times, 2 * VECTORS, 2). Each vector is scaled by its own length, since people's builds differ."""
    vectors = _TO_VECTORS @ track.points / _REST_LENGTHS
    lengths = np.percentile(np.linalg.norm(vectors[track.kept], axis=2), FULL_LENGTH_PERCENTILE, axis=0)
    vectors /= np.clip(lengths, 1 / MAX_RESCALING, MAX_RESCALING)[:, None]
    nearest_kept = scipy.ndimage.distance_transform_edt(~track.kept, return_distances=False, return_indices=True)[0]
    descriptors, frames = _describe(vectors[nearest_kept], track.fps), np.clip(times * track.fps, 0, len(vectors) - 1)
    before, after, fraction = np.floor(frames).astype(int), np.ceil(frames).astype(int), (frames % 1)[:, None, None]
    return (descriptors[before] * (1 - fraction) + descriptors[after] * fraction).astype(np.float32)


def project_descriptors(descriptors: np.ndarray, yaws: np.ndarray | float) -> np.ndarray:
    """Projects 3D descriptors to 2D, as seen from the front of the stage once the take is turned by `yaws` (...)."""
    x, y, z = np.moveaxis(descriptors, -1, 0)
    yaws = np.asarray(yaws, np.float32)[..., None]
    return np.stack(np.broadcast_arrays(x * np.cos(yaws) + z * np.sin(yaws), y), axis=-1)


def descriptor_distances(descriptors: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Euclidean distances between 2D descriptors: roughly the radians by which a typical limb differs."""
    return np.sqrt(np.square(descriptors - others).sum(axis=(-2, -1)))


def match_costs(projected: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Distances from a take's descriptors to a video's, whose sides may be swapped for a `SWAP_PENALTY`."""
    if_swapped = np.hypot(descriptor_distances(projected, swap_sides(queries)), SWAP_PENALTY)
    return np.minimum(descriptor_distances(projected, queries), if_swapped)


def swap_sides(descriptors: np.ndarray) -> np.ndarray:
    """Exchanges the labels left and right, as a pose estimator does when it takes a back for a front."""
    return descriptors[..., [*_SWAP_ORDER, *(_SWAP_ORDER + VECTORS)], :] * np.tile(_SWAP_SIGNS, (2, 1))


def vector_directions(descriptors: np.ndarray) -> np.ndarray:
    """The unweighted directions (..., VECTORS, axes), which have length 1 unless they are foreshortened."""
    return descriptors[..., :VECTORS, :] / _WEIGHTS


def _describe(vectors: np.ndarray, fps: float) -> np.ndarray:
    vectors = gaussian_smooth(vectors * _WEIGHTS, JITTER_SIGMA * fps)
    velocities = np.gradient(vectors, axis=0) * fps * VELOCITY_WEIGHT if len(vectors) > 1 else 0 * vectors
    return np.concatenate([vectors, velocities], axis=1).astype(np.float32)


def _continuous_runs(clip: PackedClip) -> list[tuple[np.ndarray, np.ndarray]]:
    """Samples a clip at `TABLE_FPS` and splits it where the body jumps. Gives each run's times and world positions."""
    times = np.arange(0, (len(clip) - 1) / clip.fps, 1 / TABLE_FPS)
    blocks = np.split(times, range(BLOCK_FRAMES, len(times), BLOCK_FRAMES))
    positions = np.concatenate([clip.at(block).world_positions() for block in blocks])
    is_jump = quat.length(np.diff(positions[:, BODY_BONES], axis=0)).mean(axis=1) > CUT_SPEED / TABLE_FPS
    return [(times[first : last + 1], positions[first : last + 1]) for first, last in true_runs(~is_jump)]
