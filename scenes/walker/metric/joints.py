"""Lee's measure of a transition: how each joint's rotation and velocity differ between two frames."""

from dataclasses import dataclass

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.humanoid import BONE, SIDES

LAG = 0.1  # seconds, for which a difference of velocity is counted


def _both(*bones: str) -> list[int]:
    return [BONE[side + bone] for bone in bones for side in SIDES]


# The bones that share one weight, which makes left equal right. The pelvis is measured without its heading.
JOINTS = {
    "pelvis": [BONE["hips"]],
    "back": [BONE["chest"], BONE["spine"], BONE["upperChest"]],
    "neck": [BONE["neck"], BONE["head"]],
    "shoulder": _both("UpperArm", "Shoulder"),
    "elbow": _both("LowerArm"),
    "wrist": _both("Hand"),
    "hip": _both("UpperLeg"),
    "knee": _both("LowerLeg"),
    "ankle": _both("Foot", "Toes"),
}
_BONES = [bone for bones in JOINTS.values() for bone in bones]
_FIRSTS = np.cumsum([0, *map(len, JOINTS.values())])[:-1]


@dataclass(frozen=True, eq=False)
class JointMotion:
    rotations: np.ndarray  # (frames, bones, 4)
    velocities: np.ndarray  # (frames, bones, 3) radians a second, which mean nothing at an edge's first and last frames

    @classmethod
    def of(cls, graph: MotionGraph) -> "JointMotion":
        rotations = quat.normalise(graph.poses.rotations[:, _BONES].astype(np.float32))
        turns = quat.multiply(quat.inverse(np.roll(rotations, 1, axis=0)), np.roll(rotations, -1, axis=0))
        return cls(
            rotations,
            quat.normalise(turns[..., :3]) * (_angles(turns) * np.copysign(FPS / 2, turns[..., 3]))[..., None],
        )

    def differences(self, leaving: np.ndarray, arriving: np.ndarray) -> np.ndarray:
        """(pairs, joints) square degrees between pairs of frames. Times the weights, they are the cost."""
        angles = _angles(quat.multiply(quat.inverse(self.rotations[leaving]), self.rotations[arriving]))
        drifts = LAG * quat.length(self.velocities[leaving] - self.velocities[arriving])
        return np.add.reduceat(np.degrees(angles) ** 2 + np.degrees(drifts) ** 2, _FIRSTS, axis=1)


def _angles(rotations: np.ndarray) -> np.ndarray:
    return 2 * np.arctan2(quat.length(rotations[..., :3]), np.abs(rotations[..., 3]))
