"""Puts a performer in the middle of the stage, facing the viewer, with their feet on the floor."""

from dataclasses import dataclass

import numpy as np

from viewer.live.pose import Pose
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BALL_HEIGHT
from viewer.motion.ik import world_ball_positions

SCALES = (0.55, 1.9)  # beyond these the sender's floor is wrong, rather than its figure another size


@dataclass(frozen=True)
class Calibration:
    origin: tuple[float, float, float] = (0, 0, 0)  # the sender's point of the floor under the performer
    yaw: float = 0.0  # that they faced
    scale: float = 1.0

    @classmethod
    def of(cls, standing: Pose) -> "Calibration":
        x, y, z = standing.hips.tolist()
        height = BALL_HEIGHT - float(world_ball_positions(standing.rotations[None], np.zeros((1, 3)))[0, :, 1].min())
        scale = height / y if SCALES[0] * y < height < SCALES[1] * y else 1.0
        left = quat.rotate(standing.rotations[0], quat.X)
        return cls((x, y - height / scale, z), float(np.arctan2(-left[2], left[0])), scale)

    def applied(self, pose: Pose) -> Pose:
        turn, rotations = quat.about_axis(quat.Y, -self.yaw), pose.rotations.copy()
        rotations[0] = quat.multiply(turn, rotations[0])
        return Pose(rotations, quat.rotate(turn, pose.hips - self.origin) * self.scale)
