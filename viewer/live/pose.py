"""One pose of the humanoid, as it travels."""

from dataclasses import dataclass

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.humanoid import HUMANOID, MIRROR_BONES, relaxed_pose

FARTHEST = 1000.0  # metres


class MalformedError(ValueError):
    """A packet, or a message in one, that is dropped."""


@dataclass(frozen=True, eq=False)
class Pose:
    rotations: np.ndarray  # (bones, 4) local
    hips: np.ndarray  # (3,)

    def towards(self, other: "Pose", share: float) -> "Pose":
        """A `share` over 1 goes on past it."""
        rotations = quat.slerp(self.rotations, other.rotations, np.float32(share))
        return Pose(quat.normalise(rotations), self.hips + (other.hips - self.hips) * share)

    def mirrored(self) -> "Pose":
        return Pose(self.rotations[MIRROR_BONES] * (1, -1, -1, 1), self.hips * (-1, 1, 1))


@dataclass(frozen=True, eq=False)
class Arrival:
    pose: Pose
    time: float  # by perf_counter, which all processes share
    number: int | None = None  # the sender's count of frames, if it gives one
    lost: tuple[int, ...] = ()  # bones whose packet went missing, so that they are as they were


AT_EASE = Pose(relaxed_pose(), HUMANOID.offsets[0].astype(float))


def check_transforms(positions: np.ndarray, rotations: np.ndarray) -> None:
    """Refuses NaN, and numbers that no tracker means."""
    is_plausible = (np.abs(positions) < FARTHEST).all() and (np.abs(rotations) < 2).all()
    if not (is_plausible and (np.abs(rotations).max(axis=-1) > 0.1).all()):
        raise MalformedError
