"""The follow camera. It is worked out ahead from the whole take, so it eases into a move before the move starts."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from viewer.motion.clip import Clip
from viewer.motion.markers import without_strays
from viewer.scene.camera import Camera

RATE = 20  # samples a second
MAX_SAMPLES = 20_000
TRAVEL_EASE = 0.55  # seconds
SIZE_EASE = 1.1
PITCH = 0.17  # radians
HEADROOM = 1.22


@dataclass(frozen=True, eq=False)
class Framing:
    """A smoothly moving box that holds one actor."""

    times: np.ndarray  # (samples,) seconds of the take
    boxes: np.ndarray  # (samples, 2, 3) lowest and highest corner
    size: float  # the actor's, in metres

    def box_at(self, take_time: float) -> np.ndarray:
        place = float(np.interp(take_time, self.times, np.arange(len(self.times))))
        before, after = self.boxes[math.floor(place)], self.boxes[math.ceil(place)]
        return before + (after - before) * (place % 1)


def frame_actor(clip: Clip, height: float | None = None, are_markers: bool = False) -> Framing:
    """`height` is a humanoid's when standing. Anything else is measured."""
    times = np.linspace(0, clip.duration, int(np.clip(clip.duration * RATE, 2, MAX_SAMPLES)))
    pose = clip.pose_at(times)
    points = np.concatenate([pose.positions, pose.tip_positions(clip.skeleton)], axis=1).astype(float)
    points = points[:, without_strays(points)] if are_markers else points
    size = height or max(float(np.median(np.linalg.norm(np.ptp(points, axis=1), axis=1))), 0.01)
    rate = min(1 / times[1], RATE)

    centres = _eased(points[:, 0, [0, 2]] if height else points[..., [0, 2]].mean(axis=1), TRAVEL_EASE * rate)
    reach = np.linalg.norm(points[..., [0, 2]] - centres[:, None], axis=-1).max(axis=1)
    bottom, top = points[..., 1].min(axis=1), points[..., 1].max(axis=1)
    top = np.maximum(top, bottom + (height if height else 0.3 * size))
    reach, top, depth = _eased(_held(np.column_stack([reach, top, -bottom]), SIZE_EASE * rate), SIZE_EASE * rate).T
    (x, z), reach = centres.T, np.maximum(reach, 0.3 * size)
    boxes = np.array([[x - reach, -depth, z - reach], [x + reach, top, z + reach]]).transpose(2, 0, 1)
    return Framing(times, boxes, size)


def shot_of(boxes: np.ndarray, yaw: float) -> Camera:
    """Frames `boxes` (count, 2, 3), each taken as the upright cylinder inside it."""
    right, back = np.array([math.cos(yaw), 0, -math.sin(yaw)]), np.array([math.sin(yaw), 0, math.cos(yaw)])
    centres, radii = boxes.mean(axis=1), (boxes[:, 1, 0] - boxes[:, 0, 0]) / 2
    left_edge, right_edge = (centres @ right - radii).min(), (centres @ right + radii).max()
    near, far = (centres @ back).max(), (centres @ back).min()
    bottom, top = boxes[:, 0, 1].min(), boxes[:, 1, 1].max()
    x, _, z = right * (left_edge + right_edge) / 2 + back * (near + far) / 2
    depth = (near - far) / 2  # those in front loom larger, and lower in the picture
    half_size = (
        float((right_edge - left_edge) / 2 * 1.1 + 0.4 * depth),
        float((top - bottom) / 2 * HEADROOM + 0.42 * depth),
    )
    return Camera((float(x), float(bottom + 0.47 * (top - bottom)), float(z)), half_size, yaw, PITCH)


def _windows(values: np.ndarray, radius: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, [(radius, radius), (0, 0)], "edge"), 2 * radius + 1, axis=0)


def _held(values: np.ndarray, samples: float) -> np.ndarray:
    """The greatest nearby value, so that easing does not cut off a peak."""
    return _windows(values, math.ceil(1.5 * samples)).max(axis=-1)


def _eased(values: np.ndarray, sigma: float) -> np.ndarray:
    radius = math.ceil(3 * sigma)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return _windows(values, radius) @ (weights / weights.sum())
