"""2D poses: their joints, the `Detections` of a pose estimator, and the `PoseTrack` that is filtered from those.

A keypoint is a complex number, x + iy with y up, so a pan is a sum, and a zoom or a roll is a product.
A pose is an array (JOINTS,) of keypoints, which are `MISSING` where a joint is not seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from scenes.dancer.counting import LIMBS
from viewer.motion.humanoid import BONE, HUMANOID, LIMB_BONES, SIDES

JOINTS = ("head", *(side + bone for side in SIDES for bone in LIMB_BONES))
"""Named by the humanoid bone that starts there: `leftUpperArm` is the dancer's left shoulder, `leftHand` the wrist."""

JOINT_BONES = [BONE[joint] for joint in JOINTS]  # the humanoid's index of each joint
MISSING = complex(np.nan, np.nan)
REST_POSE = HUMANOID.rest_positions[JOINT_BONES] @ np.array([1, 1j, 0])  # metres, from the front

# Indices into JOINTS. Pairs are (left, right).
HEAD = JOINTS.index("head")
SHOULDERS, ELBOWS, WRISTS = ([JOINTS.index(side + bone) for side in SIDES] for bone in ("UpperArm", "LowerArm", "Hand"))
HIPS, KNEES, ANKLES = ([JOINTS.index(side + bone) for side in SIDES] for bone in ("UpperLeg", "LowerLeg", "Foot"))
ARM_JOINTS, LEG_JOINTS = np.array([SHOULDERS, ELBOWS, WRISTS]), np.array([HIPS, KNEES, ANKLES])
LIMB_STARTS, LIMB_ENDS = ([JOINTS.index(bone) for bone in bones] for bones in (LIMBS, LIMBS.values()))
OPPOSITE_JOINTS = np.array([HEAD, *np.roll(range(1, len(JOINTS)), len(LIMB_BONES))])  # swaps left and right


@dataclass(frozen=True, eq=False)
class Detections:
    """The poses of everyone in each frame, before tracking, and how the image changes between frames.

    Frame i shows the image nearest to i / fps seconds. A video's keypoints are in image heights from the top left.
    """

    fps: float
    times: np.ndarray  # (frames,) seconds of the images themselves, so a repeated image repeats its time
    poses: np.ndarray  # (frames, people, JOINTS); the order of people may change from frame to frame
    differences: np.ndarray  # (frames,) from the previous image, from 0 to 1
    camera_motion: np.ndarray  # (frames, 2) a and b, where the background moves from z to a z + b; or MISSING

    @classmethod
    def from_poses(cls, poses: np.ndarray, fps: float) -> Self:
        """Detections that come without images, as those of a keypoint file do."""
        frames = len(poses)
        return cls(fps, np.arange(frames) / fps, poses, np.zeros(frames), np.full((frames, 2), MISSING))


class FrameStatus(IntEnum):
    """Whether a frame of a track is kept, or why it is dropped."""

    KEPT = 0
    NOBODY = 1
    HIDDEN = 2  # too much of the body is occluded or out of frame
    CUT = 3  # at a cut, or in a shot too short to use
    NOT_DANCE = 4


@dataclass(frozen=True, eq=False)
class PoseTrack:
    """One dancer's stabilised 2D motion: the form in which videos, keypoint files and 3D clips are compared.

    Frame i is at i / fps seconds of the sound. The motion is continuous within each run of kept frames.
    """

    fps: float
    points: np.ndarray  # (frames, JOINTS, 2) rightwards and up, in metres on a body of the humanoid's size; all finite
    statuses: np.ndarray  # (frames,) of `FrameStatus`
    cuts: tuple[int, ...] = ()  # the first frame of each shot but the first

    @classmethod
    def project(cls, world_positions: np.ndarray, fps: float, yaw: ArrayLike = 0.0) -> Self:
        """An orthographic view of the humanoid's joints (frames, bones, 3).

        `yaw` is the camera's: one angle, or one for each frame. At 0, a figure at rest is seen from the front.
        """
        x, y, z = np.moveaxis(world_positions[:, JOINT_BONES], -1, 0)
        yaw = np.reshape(yaw, (-1, 1))
        return cls(fps, np.stack([x * np.cos(yaw) - z * np.sin(yaw), y], axis=-1), np.zeros(len(x), np.int8))

    @property
    def kept(self) -> np.ndarray:
        return self.statuses == FrameStatus.KEPT

    @property
    def duration(self) -> float:
        return len(self.points) / self.fps


def stack_poses(frames: Sequence[Sequence[np.ndarray] | np.ndarray], max_people: int) -> np.ndarray:
    """Stacks each frame's list of poses into (frames, max_people, JOINTS), padded with `MISSING`."""
    stacked = np.full((len(frames), max_people, len(JOINTS)), MISSING, np.complex64)
    for row, poses in zip(stacked, frames, strict=True):
        row[: len(poses)] = np.reshape(poses, (-1, len(JOINTS)))
    return stacked


def pose_scales(poses: np.ndarray) -> np.ndarray:
    """The length of a metre in the image for each pose (..., JOINTS), or NaN where too few bones are seen.

    Foreshortening only shortens a bone, so the longest give the scale. The very longest may be an outlier.
    """
    starts, ends = [*LIMB_STARTS, *HIPS], [*LIMB_ENDS, *SHOULDERS]
    ratios = np.abs(poses[..., ends] - poses[..., starts]) / np.abs(REST_POSE[ends] - REST_POSE[starts])
    longest = np.sort(np.nan_to_num(ratios))[..., -4:-1]
    return np.where(longest[..., 0] > 0, longest.mean(axis=-1), np.nan)


def pose_distances(poses: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean image distance between matching joints, or inf if no joint is in both. It forgives a left-right swap."""
    direct, swapped = (nan_mean(np.abs(poses - other)) for other in (others, others[..., OPPOSITE_JOINTS]))
    return np.nan_to_num(np.fmin(direct, swapped), nan=np.inf)


def nan_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """Like `np.nanmean`, but gives NaN without a warning where all values are NaN."""
    count = np.isfinite(values).sum(axis)
    return np.where(count > 0, np.nansum(values, axis) / np.maximum(count, 1), np.nan)
