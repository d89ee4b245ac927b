"""Live performers: each sender's buffers and calibration, and which of them are shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from viewer.live.face import FaceBuffer, FaceSample
from viewer.live.jitter import JitterBuffer, StreamHealth
from viewer.live.pose import Pose, PoseSample
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BALL_HEIGHT
from viewer.motion.ik import world_ball_positions

MIN_SCALE, MAX_SCALE = 0.55, 1.9  # beyond these the sender's floor is wrong, rather than its figure another size
LEAVE_TIMEOUT = 20.0  # seconds of silence, after which one of several performers leaves the stage


@dataclass(frozen=True)
class Calibration:
    """The transform that puts a performer at the origin, facing +Z, with their feet on the floor."""

    origin: tuple[float, float, float] = (0, 0, 0)  # the floor under the performer, in the sender's space
    yaw: float = 0.0  # the performer's, in the sender's space
    scale: float = 1.0

    @classmethod
    def from_standing_pose(cls, pose: Pose) -> "Calibration":
        """Calibrates on a pose in which the performer stands upright."""
        x, y, z = pose.hips.tolist()
        hips_height = BALL_HEIGHT - float(world_ball_positions(pose.rotations[None], np.zeros((1, 3)))[0, :, 1].min())
        scale = hips_height / y if MIN_SCALE * y < hips_height < MAX_SCALE * y else 1.0
        left = quat.rotate(pose.rotations[0], quat.X)
        return cls((x, y - hips_height / scale, z), float(np.arctan2(-left[2], left[0])), scale)

    def apply(self, pose: Pose) -> Pose:
        """Takes a pose from the sender's space to the stage's."""
        yaw_rotation, rotations = quat.about_axis(quat.Y, -self.yaw), pose.rotations.copy()
        rotations[0] = quat.multiply(yaw_rotation, rotations[0])
        return Pose(rotations, quat.rotate(yaw_rotation, pose.hips - self.origin) * self.scale)


@dataclass
class LivePerformer:
    """What has been received from one sender."""

    body: JitterBuffer = field(default_factory=JitterBuffer)
    face: FaceBuffer = field(default_factory=FaceBuffer)
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def has_body(self) -> bool:
        return self.body.last_arrival > -math.inf

    @property
    def has_face(self) -> bool:
        return self.face.last_arrival > -math.inf

    @property
    def last_arrival(self) -> float:
        return max(self.body.last_arrival, self.face.last_arrival)

    def add(self, sample: PoseSample | FaceSample) -> float | None:
        """Buffers a sample. Returns the best estimate of when a pose was sent, and None for a face or a duplicate."""
        if isinstance(sample, FaceSample):
            self.face.add(sample)
            return None
        self.face.keep_alive(sample.time)
        return self.body.add(sample)

    def health(self, now: float) -> StreamHealth:
        """The statistics of the poses or, if there are none, of the faces."""
        return (self.body if self.has_body else self.face).health(now)


def active_performers(senders: Sequence[LivePerformer]) -> list[LivePerformer]:
    """The performers to show. A face-only sender is joined to a body-only one, as when a phone is used with a suit."""
    latest = max((sender.last_arrival for sender in senders), default=0)
    active = [sender for sender in senders if sender.last_arrival > latest - LEAVE_TIMEOUT]
    bodies = [sender for sender in active if sender.has_body]
    faces = [sender for sender in active if not sender.has_body]
    joined = [replace(body, face=faces.pop(0).face) if faces and not body.has_face else body for body in bodies]
    return joined + faces
