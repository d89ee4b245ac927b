"""Retargets the humanoid's pose to an avatar with any rest pose and any proportions."""

import numpy as np

from viewer.avatar.avatar import Avatar
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.hierarchy import extract_skeleton, humanoid_hierarchy, rest_clip
from viewer.motion.humanoid import BALL_HEIGHT, BONE, HEIGHT, HUMANOID, LEG_LENGTH, SIDES, THIGHS, TOES, BoneMap
from viewer.motion.ik import split_foot_errors, two_bone_ik
from viewer.motion.retarget.alignment import align_bones
from viewer.motion.retarget.bone_map import leg_length, pair_axis, pair_midpoint
from viewer.motion.skeleton import NO_PARENT, Skeleton

ANKLE_HEIGHT = float(HUMANOID.rest_positions[BONE["leftFoot"], 1])
# Bones with one of these in their names are aligned with the humanoid's T-pose. The rest keep their modelled posture.
_ALIGNED_BONES = ("Arm", "Hand", "Leg", "Proximal", "Intermediate", "Distal", "Metacarpal")


class AvatarFit:
    """Poses an avatar like the humanoid: bones copy world rotations, and leg IK puts the feet on the humanoid's.

    The avatar is scaled so that its legs are as long as the humanoid's, and so takes the same steps. Private arrays
    have a row for each mapped bone, with the hips first, and are in the avatar's own units and axes.
    """

    def __init__(self, avatar: Avatar, bones: BoneMap) -> None:
        names = [bone for bone in BONE if bone in bones]
        rows = {bone: row for row, bone in enumerate(names)}
        body = extract_skeleton(avatar.skeleton, humanoid_hierarchy(bones))
        self._rest_positions = rest_positions = body.rest_positions.astype(float)
        self.scale = LEG_LENGTH / leg_length(rest_clip(body), rows)  # from the avatar's units to metres
        self.upright_rotation = upright = _upright_rotation(rest_positions, rows)  # from the stage's axes to its own
        self._joint_rows = _bind_joints(avatar, [bones[bone] for bone in names], body)

        aligned = align_bones(rest_clip(body), rows)
        rest_rotations = [aligned[bone] if any(part in bone for part in _ALIGNED_BONES) else upright for bone in names]
        self._inverse_rest_rotations = quat.inverse(np.array(rest_rotations))
        self._humanoid_bones, self._parents = [BONE[bone] for bone in names], np.maximum(body.parents, 0)
        self.joint_bones = np.array(self._humanoid_bones)[self._joint_rows]  # the bone that each joint moves with
        self._offsets = rest_positions - rest_positions[self._parents]
        # [i, j] is 1 if j is i or an ancestor of it, so that one product sums the offsets along every chain.
        paths = [body.path_from_root(row) for row in range(len(body))]
        self._ancestry = np.array([np.isin(range(len(body)), path) for path in paths], float)
        leg_rows = [[rows[side + part] for side in SIDES] for part in ("UpperLeg", "LowerLeg", "Foot")]
        self._thighs, self._shins, self._feet = leg_rows
        self._leg_lengths = quat.length(self._offsets[[self._shins, self._feet]])[..., None]  # (thigh/shin, sides, 1)
        self._measure_feet(avatar, rows)

    def transforms(self, pose: WorldPose) -> np.ndarray:
        """The transforms (figures, joints, 3, 4) of all the avatar's joints, from its rest pose to `pose`."""
        rotations = quat.multiply(pose.rotations[:, self._humanoid_bones], self._inverse_rest_rotations)
        hips = self._solve_legs(pose, rotations)
        transforms = np.empty((*rotations.shape[:2], 3, 4))
        transforms[..., :3] = matrices = quat.to_matrix(rotations)
        positions = hips + self._ancestry @ _rotate(matrices[:, self._parents], self._offsets)
        transforms[..., 3] = positions - _rotate(matrices, self._rest_positions)
        return transforms[:, self._joint_rows]

    def _measure_feet(self, avatar: Avatar, rows: BoneMap) -> None:
        """Finds the balls of the feet and the avatar's height. The floor is under its soles, however thick they are."""
        axes = quat.to_matrix(self.upright_rotation).T  # its left, up and forward, as rows
        vertices, ankles, up = avatar.mesh.vertices, self._rest_positions[self._feet], axes[1]
        heights, vertex_rows = vertices["position"] @ up, self._joint_rows[vertices["bones"][:, 0].astype(int)]
        foot_heights = heights[self._ancestry[:, self._feet][vertex_rows].any(axis=1)]
        floor = foot_heights.min() if len(foot_heights) else (ankles @ up).min() - ANKLE_HEIGHT / self.scale
        balls = ankles + HUMANOID.offsets[TOES] @ axes / self.scale  # for feet with no toes
        balls += up * (floor + BALL_HEIGHT / self.scale - balls @ up)[:, None]
        for index, toes in enumerate(side + "Toes" for side in SIDES):
            if toes in rows:
                balls[index] = self._rest_positions[rows[toes]]
        self._ball_offsets = balls - ankles
        self._ball_lift = quat.Y * (balls @ up - floor - BALL_HEIGHT / self.scale)[:, None]  # above the humanoid's
        top = max(heights.max(), (self._rest_positions @ up).max())
        self.relative_height = float(top - floor) * self.scale / HEIGHT  # once scaled, over the humanoid's

    def _solve_legs(self, pose: WorldPose, rotations: np.ndarray) -> np.ndarray:
        """Bends the legs in the world `rotations`, in place, to put the balls of the feet on the humanoid's.

        Returns the position (figures, 1, 3) of the hips. A raised foot keeps its leg's shape and not its position.
        """
        legs = [*self._thighs, *self._shins]
        matrices = quat.to_matrix(rotations[:, [0, 0, *legs, *self._feet]])
        offsets = np.concatenate([self._offsets[[*legs, *self._feet]], self._ball_offsets])
        # Each (figures, sides, 3) is the vector along one link, from the hips down to the ball of a foot.
        pelvis, thighs, shins, feet = _rotate(matrices, offsets).reshape(-1, 4, 2, 3).swapaxes(0, 1)
        hips = (pose.positions[:, THIGHS] / self.scale - pelvis).mean(axis=1, keepdims=True)
        ankles, balls = hips + pelvis + thighs + shins, pose.positions[:, TOES]
        shift, remainder = split_foot_errors(balls / self.scale + self._ball_lift - feet - ankles, balls)
        hips, ankles = hips + shift, ankles + shift + remainder
        for _ in range(2):  # pulls the hips towards any ankle that is out of reach
            reaches = ankles - hips - pelvis
            distances = np.maximum(quat.length(reaches)[..., None], 1e-9)
            hips += (reaches * np.maximum(1 - self._leg_lengths.sum(axis=0) / distances, 0)).sum(axis=1, keepdims=True)
        knee_axes = quat.cross(thighs, shins) / self._leg_lengths.prod(axis=0)
        knee_axes = knee_axes + 0.4 * quat.to_matrix(pose.rotations[:, THIGHS])[..., 0]  # a straight leg has no plane
        solved = np.concatenate(two_bone_ik(hips + pelvis, ankles, knee_axes, *self._leg_lengths), axis=1)
        corrections = quat.between(np.concatenate([thighs, shins], axis=1), solved)
        rotations[:, legs] = quat.multiply(corrections, rotations[:, legs])
        return hips


def _rotate(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _upright_rotation(rest_positions: np.ndarray, bones: BoneMap) -> np.ndarray:
    """The rotation from the stage's axes to a body's, which is taken to stand upright along one of its file's axes."""
    up = pair_midpoint(rest_positions, bones, "UpperArm") - pair_midpoint(rest_positions, bones, "Foot")
    up = np.where(np.abs(up) == np.abs(up).max(), np.sign(up), 0)
    swing = quat.between(quat.Y, up)
    left = pair_axis(rest_positions, bones, "UpperLeg") + pair_axis(rest_positions, bones, "UpperArm")
    return quat.multiply(quat.twist_between(quat.rotate(swing, quat.X), left, quat.normalise(up)), swing)


def _bind_joints(avatar: Avatar, body_joints: list[int], body: Skeleton) -> np.ndarray:
    """For each of the avatar's joints, the joint of `body` that it moves with. `body_joints` are the mapped ones.

    That is its nearest mapped ancestor. Rigify parents palms and faces to controls instead, so a joint with vertices
    but no such ancestor takes the nearest bone, unless it is at a root's position. Any other takes the hips.
    """
    skeleton, parents, positions = avatar.skeleton, body.parents[1:], body.rest_positions.astype(float)
    rows, has_vertices = np.full(len(skeleton), NO_PARENT), set(avatar.mesh.bone_boxes[0].tolist())
    rows[body_joints] = range(len(body_joints))
    for generation in skeleton.levels:
        unbound = generation[rows[generation] == NO_PARENT]
        rows[unbound] = rows[skeleton.parents[unbound]]
    # The segments to measure from: each joint as a point, and each bone, which belongs to its upper joint.
    starts = np.vstack([positions, positions[parents]])
    spans = np.vstack([0 * positions, positions[1:] - positions[parents]])
    segment_rows, root_positions = [*range(len(body)), *parents], skeleton.rest_positions[skeleton.roots]
    for joint in np.flatnonzero(rows == NO_PARENT):
        point = skeleton.rest_positions[joint]
        if joint in has_vertices and quat.length(root_positions - point).min() > 0:
            fractions = np.clip(quat.dot(point - starts, spans) / np.maximum(quat.dot(spans, spans), 1e-12), 0, 1)
            rows[joint] = segment_rows[quat.length(starts + spans * fractions[:, None] - point).argmin()]
    return np.maximum(rows, 0)
