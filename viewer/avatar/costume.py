"""An avatar with its bone map, ready to be drawn or exported in the humanoid's place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from viewer.avatar.avatar import Avatar
from viewer.avatar.corrections import what_is_lacking
from viewer.avatar.expressing import gazing, morphs_of, styles_of, weights_of
from viewer.avatar.fitting import Fitting
from viewer.avatar.sway import Followers, Sway
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.face import Face
from viewer.motion.formats.gltf.nodes import turn_of
from viewer.motion.humanoid import HEIGHT, BoneMap
from viewer.motion.skeleton import Skeleton
from viewer.scene.characters import Character, Origin, Part
from viewer.scene.frame import Model
from viewer.scene.meshes import placed

Poses = Callable[[np.ndarray], WorldPose]
"""From song times to (times, joints)."""


class Costume:
    """The humanoid moves it. If its bones will not do for that, it stands still where the humanoid is."""

    def __init__(self, avatar: Avatar, bones: BoneMap) -> None:
        self.avatar, self.bones, self.lacking = avatar, bones, what_is_lacking(avatar, bones)
        self._fitting = None if self.lacking else Fitting(avatar, bones)
        self.followers = Followers(avatar, list(bones.values()))
        self.scale = self._fitting.scale if self._fitting else 0.5 * HEIGHT / max(avatar.mesh.ball[1], 1e-9)
        self.stature = self._fitting.stature if self._fitting else 1.0  # its height over the mannequin's
        self.upright = self._fitting.upright if self._fitting else quat.IDENTITY  # from the stage's axes to its own

    def transforms(self, pose: WorldPose) -> np.ndarray:
        """(figures, joints, 3, 4) in its own units, with its springs at rest."""
        if self._fitting:
            return self.followers.constrained(self._fitting.transforms(pose))
        (x, _, z), lowest = self.avatar.mesh.ball[0], self.avatar.mesh.bone_boxes[1][..., 1].min()
        places = pose.positions[:, :1] * (1, 0, 1) / self.scale - (x, lowest, z)
        return placed(places.repeat(len(self.avatar.skeleton), axis=1)).astype(float)

    def sway(self, poses: Poses) -> Sway | None:
        return Sway(self.followers, lambda times: self.transforms(poses(times))) if self.followers.has_springs else None

    def model(
        self, pose: WorldPose, face: Face, springs: Callable[[np.ndarray], np.ndarray] | None, scale: float
    ) -> Model:
        """`springs` gives their state from the first figure's transforms. `scale` is about the world's origin."""
        if self._fitting:
            pose, face = gazing(self.avatar.expressions, pose, face)
        transforms = self.transforms(pose)
        if springs:
            self.followers.swing(transforms, springs(transforms[0]))
        transforms *= self.scale * scale
        model, expressions = Model(self.avatar.mesh, transforms, np.ones((len(transforms), 4))), self.avatar.expressions
        if not (face or expressions.resting.any()):
            return model
        assert model.mesh.dress is not None
        morphs = morphs_of(expressions, weights := weights_of(expressions, face))
        model = replace(model, styles=styles_of(expressions, weights, model.mesh.dress.styles))
        return replace(model, morphs=np.tile(morphs, (len(transforms), 1))) if morphs.any() else model

    def character(self, parts: Sequence[Part], faces: Sequence[Callable[[float], Face]]) -> Character:
        """At its own size, with its springs baked."""
        avatar, expressions = self.avatar, self.avatar.expressions

        def poses(part: Part, times: np.ndarray) -> WorldPose:
            transforms = self.transforms(part.poses(times))
            if sway := self.sway(part.poses):
                for frame, time in enumerate(times):
                    self.followers.swing(transforms[frame : frame + 1], sway.at(time))
            return WorldPose(turn_of(transforms), self.joint_places(transforms))

        def morphs(face: Callable[[float], Face], times: np.ndarray) -> np.ndarray:
            return np.array([morphs_of(expressions, weights_of(expressions, face(time))) for time in times])

        own = [
            Part(part.name, partial(poses, part), morphs=partial(morphs, face) if avatar.targets else None)
            for part, face in zip(parts, faces, strict=True)
        ]
        return Character(avatar.skeleton, avatar.mesh, own, Origin(avatar.path, avatar.nodes, avatar.targets))

    def joint_places(self, transforms: np.ndarray) -> np.ndarray:
        return (transforms[..., :3] @ self.avatar.skeleton.rest_positions[..., None])[..., 0] + transforms[..., 3]


class OwnCostume(Costume):
    """Moved joint for joint by a take that was made for it, such as an animal's own animation."""

    def __init__(self, avatar: Avatar, skeleton: Skeleton) -> None:
        super().__init__(avatar, {})
        self.scale, names = 1.0, avatar.skeleton.names
        lineages = (
            [each for each in avatar.skeleton.path_from_root(it) if names[each] in skeleton.names]
            for it in range(len(names))
        )
        first = next(joint for joint, name in enumerate(names) if name in skeleton.names)
        self._own = [lineage[-1] if lineage else first for lineage in lineages]
        reach = float(np.linalg.norm(np.ptp(skeleton.rest_positions, axis=0))) / 2  # which the camera frames
        self.stature = max(avatar.mesh.ball[1] / max(reach, 1e-9), 1)
        self._theirs = [skeleton.names.index(names[joint]) for joint in self._own]

    def transforms(self, pose: WorldPose) -> np.ndarray:
        transforms = placed(pose.positions[:, self._theirs], pose.rotations[:, self._theirs]).astype(float)
        transforms[..., 3] -= (transforms[..., :3] @ self.avatar.skeleton.rest_positions[self._own, :, None])[..., 0]
        return transforms
