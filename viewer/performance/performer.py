"""A performer: a humanoid's motion on the stage, with the body that it is drawn as."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewer.avatar.rig import AvatarRig
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, HUMANOID
from viewer.scene.actors import PoseFunction


class Head(NamedTuple):
    """A sphere that holds a head and its hair, in metres."""

    height: float  # of its centre above the head joint
    radius: float


HUMANOID_HEAD = Head(0.08, 0.12)


@dataclass(frozen=True, eq=False)
class Performer:
    """Someone for the camera to frame and a face to be animated on. The audience is towards +Z."""

    poses: PoseFunction  # of the humanoid, before `scale`
    scale: float = 1.0  # about the origin
    rig: AvatarRig | None = None  # with none, the body has the humanoid's proportions

    def joint_positions(self, times: np.ndarray) -> np.ndarray:
        return self.drawn_positions(self.poses(times))

    def drawn_positions(self, pose: WorldPose) -> np.ndarray:
        """Where the humanoid's bones (poses, bones, 3) are drawn. One that an avatar lacks is at its parent."""
        if (rig := self.rig) is None or rig.problem:
            return pose.positions * self.scale
        return rig.joint_positions(rig.transforms(pose))[:, self._avatar_joints] * (rig.scale * self.scale)

    @cached_property
    def head(self) -> Head:
        """The head as it is drawn. An avatar's is measured from the vertices above its head joint."""
        height, radius = HUMANOID_HEAD
        if (rig := self.rig) and not rig.problem:
            skeleton, vertices, joint = rig.avatar.skeleton, rig.avatar.mesh.vertices, self._avatar_joints[BONE["head"]]
            offsets = vertices["position"] - skeleton.rest_positions[joint]
            x, y, _ = rig.scale * quat.rotate(quat.inverse(rig.upright_rotation), offsets).T
            is_head = (vertices["bones"][:, 0] >= joint) & (vertices["bones"][:, 0] < skeleton.subtree(joint).stop)
            if (is_head := is_head & (y > 0)).any():
                top = float(np.percentile(y[is_head], 99))  # which leaves out a stray lock or an antenna
                height, radius = 0.45 * top, max(0.55 * top, float(np.percentile(np.abs(x[is_head]), 90)))
        return Head(height * self.scale, radius * self.scale)

    @cached_property
    def _avatar_joints(self) -> list[int]:
        """The avatar's joint for each humanoid bone, or else for the nearest bone above it that the avatar has."""
        assert self.rig is not None
        joints: list[int] = []
        for bone, parent in zip(HUMANOID.names, HUMANOID.parents, strict=True):
            joints.append(self.rig.bones[bone] if bone in self.rig.bones else joints[parent])
        return joints
