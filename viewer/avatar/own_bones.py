"""An avatar's humanoid bones as another program has them once it has loaded the same file. VMC carries these."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from viewer.avatar.costume import Costume
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.formats.gltf.nodes import turn_of
from viewer.motion.formats.gltf.rig import at_rest
from viewer.motion.humanoid import BONE, HUMANOID
from viewer.motion.retarget.rest_pose import RestPose, nearest_parents, normalised_rest_pose
from viewer.motion.skeleton import NO_PARENT

_HALF_TURN = np.diag([-1.0, 1, -1, 1])


class OwnBones:
    """A VRM's are its nodes. Any other avatar is described as a normalised VRM of the mannequin's leg length."""

    def __init__(self, costume: Costume) -> None:
        avatar, self._costume = costume.avatar, costume
        is_vrm = "hips" in avatar.vrm_bones
        bones = avatar.vrm_bones if is_vrm else costume.bones
        has, self._joints = np.isin([*BONE], [*bones]), np.array([bones.get(it, bones["hips"]) for it in BONE])
        self._parents = nearest_parents(has)
        if is_vrm:
            facing = _HALF_TURN if avatar.is_vrm0 else np.eye(4)
            self._facing, above = turn_of(facing), avatar.skeleton.parents[self._joints]
            nodes = facing @ avatar.node_matrices @ facing
            own, parents = nodes[self._joints], np.where(above[:, None, None] == NO_PARENT, np.eye(4), nodes[above])
            offsets = (np.linalg.pinv(parents) @ own)[:, :3, 3]
            rest = RestPose(has, offsets, turn_of(own), turn_of(parents), parents[0, :3], costume.scale)
        else:
            self._facing = quat.inverse(costume.upright)
            places = costume.scale * quat.rotate(self._facing, avatar.skeleton.rest_positions[self._joints])
            rest = normalised_rest_pose(has, places - places[self._parents])
        standing = self._hips(costume.transforms(at_rest(HUMANOID).world_pose())[0])
        self.rest = replace(rest, hips_offset=tuple(standing - HUMANOID.offsets[0]))

    def posed(self, pose: WorldPose) -> tuple[np.ndarray, np.ndarray]:
        """Normalised local rotations (bones, 4) and hips, for `rest`, as it is fitted to the first figure in `pose`."""
        transforms = self._costume.transforms(pose)[0]
        world = quat.multiply(turn_of(transforms[self._joints]), quat.inverse(self._facing))
        above = np.where(self._parents[:, None] == NO_PARENT, quat.IDENTITY, world[self._parents])
        hips = self._hips(transforms) - quat.rotate(world[0], np.array(self.rest.hips_offset))
        return quat.multiply(quat.inverse(above), world), hips

    def _hips(self, transforms: np.ndarray) -> np.ndarray:
        return self._costume.joint_places(transforms)[self._joints[0]] * self._costume.scale


@lru_cache(1)
def own_bones(costume: Costume | None) -> OwnBones | None:
    """None for no avatar, or one that is no humanoid."""
    return OwnBones(costume) if costume and not costume.lacking else None
