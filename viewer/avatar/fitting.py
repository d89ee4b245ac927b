"""Poses an avatar as the humanoid is posed, whatever its rest pose and its proportions."""

import numpy as np

from viewer.avatar.avatar import Avatar
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.formats.gltf.rig import as_a_body, at_rest, part_of
from viewer.motion.humanoid import (
    BALL_HEIGHT,
    BONE,
    HEIGHT,
    HUMANOID,
    SHIN_LENGTH,
    SIDES,
    THIGH_LENGTH,
    THIGHS,
    TOES,
    BoneMap,
)
from viewer.motion.ik import split_foot_errors, two_bone_ik
from viewer.motion.retarget.alignment import align_bones
from viewer.motion.retarget.bone_map import leg_length, pair_axis, pair_midpoint
from viewer.motion.skeleton import NO_PARENT

ANKLE_HEIGHT = float(HUMANOID.rest_positions[BONE["leftFoot"], 1])
_LIMB_WORDS = ("Arm", "Hand", "Leg", "Proximal", "Intermediate", "Distal", "Metacarpal")


class Fitting:
    """Its legs are made as long as the humanoid's, so that it takes the same steps to the same places."""

    def __init__(self, avatar: Avatar, bones: BoneMap) -> None:
        names = [bone for bone in BONE if bone in bones]
        body = part_of(avatar.skeleton, as_a_body(bones))
        own, rest = {bone: index for index, bone in enumerate(names)}, body.rest_positions.astype(float)
        self.scale = (THIGH_LENGTH + SHIN_LENGTH) / leg_length(
            at_rest(body), own
        )  # from the file's units to the stage's
        self.upright = upright = _standing(rest, own)
        self.leaders = _leaders(avatar, [bones[bone] for bone in names], body.parents, rest)

        aligned = align_bones(at_rest(body), own)
        corrections = [aligned[bone] if any(word in bone for word in _LIMB_WORDS) else upright for bone in names]
        self._bones, self._corrections = [BONE[bone] for bone in names], quat.inverse(np.array(corrections))
        self._rest, self._parents = rest, np.maximum(body.parents, 0)
        self._offsets = rest - rest[self._parents]
        self._below = np.array(
            [np.isin(range(len(body)), body.path_from_root(bone)) for bone in range(len(body))], float
        )
        self._thighs, self._shins, self._feet = (
            [own[side + it] for side in SIDES] for it in ("UpperLeg", "LowerLeg", "Foot")
        )
        self._lengths = quat.length(self._offsets[[self._shins, self._feet]])[..., None]  # (thigh and shin, sides, 1)
        self._measure_feet(avatar, own, quat.to_matrix(upright).T)

    def transforms(self, pose: WorldPose) -> np.ndarray:
        """For each of the avatar's joints (figures, joints, 3, 4), from its rest to `pose`, in its own units."""
        rotations = quat.multiply(pose.rotations[:, self._bones], self._corrections)
        hips = self._stand(pose, rotations)
        transforms = np.empty((*rotations.shape[:2], 3, 4))
        transforms[..., :3] = matrices = quat.to_matrix(rotations)
        positions = hips + self._below @ _turned(matrices[:, self._parents], self._offsets)
        transforms[..., 3] = positions - _turned(matrices, self._rest)
        return transforms[:, self.leaders]

    def _measure_feet(self, avatar: Avatar, bones: BoneMap, axes: np.ndarray) -> None:
        """Its floor is under its soles, however thick they are. `axes` are the rows left, up and forward."""
        vertices, ankles, up = avatar.mesh.vertices, self._rest[self._feet], axes[1]
        heights, carriers = vertices["position"] @ up, self.leaders[vertices["bones"][:, 0].astype(int)]
        soles = heights[self._below[:, self._feet][carriers].any(axis=1)]
        floor = soles.min() if len(soles) else (ankles @ up).min() - ANKLE_HEIGHT / self.scale
        balls = ankles + HUMANOID.offsets[TOES] @ axes / self.scale  # for feet with no toes
        balls += up * (floor + BALL_HEIGHT / self.scale - balls @ up)[:, None]
        for index, toes in enumerate(side + "Toes" for side in SIDES):
            balls[index] = self._rest[bones[toes]] if toes in bones else balls[index]
        self._to_balls, self._ball_lift = (
            balls - ankles,
            quat.Y * (balls @ up - floor - BALL_HEIGHT / self.scale)[:, None],
        )
        self.stature = float(max(heights.max(), (self._rest @ up).max()) - floor) * self.scale / HEIGHT

    def _stand(self, pose: WorldPose, rotations: np.ndarray) -> np.ndarray:
        """Bends the legs in `rotations` so that the balls of the feet are on the humanoid's. Returns the hips."""
        matrices = quat.to_matrix(rotations[:, [0, 0, *self._thighs, *self._shins, *self._feet]])
        offsets = np.concatenate([self._offsets[[*self._thighs, *self._shins, *self._feet]], self._to_balls])
        pelvis, thighs, shins, feet = _turned(matrices, offsets).reshape(-1, 4, 2, 3).swapaxes(0, 1)
        hips = (pose.positions[:, THIGHS] / self.scale - pelvis).mean(axis=1, keepdims=True)
        ankles, balls = hips + pelvis + thighs + shins, pose.positions[:, TOES]
        shift, remainder = split_foot_errors(balls / self.scale + self._ball_lift - feet - ankles, balls)
        hips, ankles = hips + shift, ankles + shift + remainder
        for _ in range(2):  # the hips give way to a leg that is too short
            gaps = ankles - hips - pelvis
            short = np.maximum(1 - self._lengths.sum(axis=0) / np.maximum(quat.length(gaps)[..., None], 1e-9), 0)
            hips += (gaps * short).sum(axis=1, keepdims=True)
        was = np.concatenate([thighs, shins], axis=1)
        hinges = (
            quat.cross(thighs, shins) / self._lengths.prod(axis=0)
            + 0.4 * quat.to_matrix(pose.rotations[:, THIGHS])[..., 0]
        )
        bent = np.concatenate(two_bone_ik(hips + pelvis, ankles, hinges, *self._lengths), axis=1)
        legs = [*self._thighs, *self._shins]
        rotations[:, legs] = quat.multiply(quat.between(was, bent), rotations[:, legs])
        return hips


def _turned(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _standing(rest: np.ndarray, bones: BoneMap) -> np.ndarray:
    """The rotation from the stage's axes to the body's. It was modelled upright along one of its file's axes."""
    up = pair_midpoint(rest, bones, "UpperArm") - pair_midpoint(rest, bones, "Foot")
    up = np.where(np.abs(up) == np.abs(up).max(), np.sign(up), 0)
    raised = quat.between(quat.Y, up)
    left = pair_axis(rest, bones, "UpperLeg") + pair_axis(rest, bones, "UpperArm")
    return quat.multiply(quat.twist_between(quat.rotate(raised, quat.X), left, quat.normalise(up)), raised)


def _leaders(avatar: Avatar, joints: list[int], parents: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """For each of the avatar's joints, the bone that carries it, as a place in `joints`.

    That is the nearest one above it. Rigify hangs palms and faces from controls instead, and those go by distance.
    """
    skeleton = avatar.skeleton
    leaders, weighted = np.full(len(skeleton), NO_PARENT), set(avatar.mesh.bone_boxes[0].tolist())
    leaders[joints] = range(len(joints))
    for generation in skeleton.levels:
        loose = generation[leaders[generation] == NO_PARENT]
        leaders[loose] = leaders[skeleton.parents[loose]]
    starts, spans = np.vstack([rest, rest[parents[1:]]]), np.vstack([0 * rest, rest[1:] - rest[parents[1:]]])
    owners, feet = [*range(len(rest)), *parents[1:]], skeleton.rest_positions[skeleton.roots]
    for joint in np.flatnonzero(leaders == NO_PARENT):
        point = skeleton.rest_positions[joint]
        if joint in weighted and quat.length(feet - point).min() > 0:  # what sits at the origin goes with the hips
            along = np.clip(quat.dot(point - starts, spans) / np.maximum(quat.dot(spans, spans), 1e-12), 0, 1)
            leaders[joint] = owners[quat.length(starts + spans * along[:, None] - point).argmin()]
    return np.maximum(leaders, 0)
