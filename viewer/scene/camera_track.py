"""A camera's baked animation, whatever file it came from or goes to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import rotate_by_yaw
from viewer.scene.camera import WIDE_ASPECT, Camera, Vector

# From one key to the next, a cut changes the view by this many radians, and by this many times the steps beside it.
MIN_CUT_STEP, MIN_CUT_RATIO = 0.03, 4


@dataclass(frozen=True, eq=False)
class CameraTrack:
    """Keys of a perspective camera, dense enough to interpolate linearly. The first and the last hold.

    Files mark no cuts, so a step that is far larger than its neighbours is taken for one, and is not interpolated.
    """

    times: np.ndarray  # (keys,) rising seconds of the song
    eyes: np.ndarray  # (keys, 3)
    rotations: np.ndarray  # (keys, 4) of a camera that looks down -Z, with +Y up
    fields_of_view: np.ndarray  # (keys,) vertical, in radians
    distances: np.ndarray  # (keys,) from the eye to the subject, about which the user orbits

    @classmethod
    def from_cameras(cls, times: np.ndarray, cameras: Sequence[Camera]) -> "CameraTrack":
        """The track of a wide picture, with a key for each of `cameras`."""
        rows = np.array([(it.yaw, -it.pitch, it.roll, it.field_of_view, it.distance(WIDE_ASPECT)) for it in cameras])
        eyes = np.array([camera.eye(WIDE_ASPECT) for camera in cameras])
        return cls(times, eyes, quat.unroll(quat.from_euler(rows[:, :3], "YXZ")), rows[:, 3], rows[:, 4])

    @cached_property
    def is_cut(self) -> np.ndarray:
        """Whether each key (keys,) starts a new shot. The first does not."""
        turns = 2 * np.arccos(np.abs(quat.dot(self.rotations[1:], self.rotations[:-1])).clip(0, 1))
        moves = quat.length(np.diff(self.eyes, axis=0)) / self.distances[1:]
        steps = np.pad(turns + moves + np.abs(np.diff(np.log(self.fields_of_view))), (2, 1))
        return steps[1:-1] > np.maximum(MIN_CUT_STEP, MIN_CUT_RATIO * np.maximum(steps[:-2], steps[2:]))

    def camera(self, time: float) -> Camera:
        """The camera at a song time."""
        following = int(np.searchsorted(self.times, time + 1e-4))  # a file's times have single precision
        before, after = max(following - 1, 0), min(following, len(self.times) - 1)
        fraction = 0.0
        if before != after and not self.is_cut[after]:
            fraction = (time - self.times[before]) / (self.times[after] - self.times[before])
        eye, field_of_view, distance = (
            keys[before] + fraction * (keys[after] - keys[before])
            for keys in (self.eyes, self.fields_of_view, self.distances)
        )
        axes = quat.to_matrix(quat.slerp(self.rotations[before], self.rotations[after], fraction)).T
        return Camera.from_eye(eye, axes, float(field_of_view), float(distance))

    def transformed(self, offset: Vector = (0.0, 0.0, 0.0), scale: float = 1.0, yaw: float = 0.0) -> "CameraTrack":
        """The same pictures of a world that is scaled, turned about +Y, and then moved by `offset`."""
        eyes = scale * rotate_by_yaw(self.eyes, np.array(yaw)) + offset
        rotations = quat.multiply(quat.about_axis(quat.Y, yaw), self.rotations)
        return replace(self, eyes=eyes, rotations=rotations, distances=scale * self.distances)
