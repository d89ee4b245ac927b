"""One pose of the humanoid skeleton, as live mocap receives and sends it."""

from dataclasses import dataclass

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.humanoid import HUMANOID, mirror_rotations, relaxed_pose

MAX_DISTANCE = 1000.0  # metres; a packet with a position beyond this is malformed


class MalformedPacketError(ValueError):
    """A packet, or a message in one, does not parse or holds impossible numbers."""


@dataclass(frozen=True, eq=False)
class Pose:
    """The humanoid's joint rotations and root position."""

    rotations: np.ndarray  # (bones, 4) local
    hips: np.ndarray  # (3,) world position

    def interpolate(self, other: "Pose", fraction: float) -> "Pose":
        """Blends towards `other`. A `fraction` over 1 extrapolates."""
        rotations = quat.slerp(self.rotations, other.rotations, np.float32(fraction))
        return Pose(quat.normalise(rotations), self.hips + (other.hips - self.hips) * fraction)

    def mirrored(self) -> "Pose":
        return Pose(mirror_rotations(self.rotations), self.hips * (-1, 1, 1))


@dataclass(frozen=True, eq=False)
class PoseSample:
    """A pose as it was received."""

    pose: Pose
    time: float  # of arrival, in `perf_counter` seconds, which all processes share
    number: int | None = None  # the sender's sequence number, if the protocol has one
    lost_bones: tuple[int, ...] = ()  # those whose packet was lost, and which keep their previous values


AT_EASE = Pose(relaxed_pose(), HUMANOID.offsets[0].astype(float))  # a relaxed stand, shown when nothing is received
