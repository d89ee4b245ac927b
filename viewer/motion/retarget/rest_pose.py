"""A model's rest pose, which converts between its bones' original rotations and normalised ones.

A normalised rotation is the identity in the T-pose, as the humanoid's and VRM 0.x's are. VRM 1.0 lets each bone keep
axes of its own, and its original rotation is then its node's.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, HUMANOID, SIDES, THIGHS
from viewer.motion.skeleton import NO_PARENT

MIN_ALIGNMENT = np.cos(np.radians(15))  # the cosine between a limb and the axis that it lies along
OFFSET_TOLERANCE = 0.002  # metres
_LIMBS = [[BONE[side + bone] for bone in ("LowerLeg", "Foot", "LowerArm", "Hand")] for side in SIDES]


@dataclass(frozen=True, eq=False)
class RestPose:
    """The rest pose of a model that faces +Z. Each array has a row for each of the humanoid's bones."""

    has_bone: np.ndarray  # whether the model has that bone
    offsets: np.ndarray  # (bones, 3) metres in its parent node's axes
    world_rotations: np.ndarray  # (bones, 4) its node's world rotation
    parent_world_rotations: np.ndarray  # (bones, 4) and that of the node above, which need not be a bone
    hips_parent_matrix: np.ndarray  # (3, 4) from the space of the hips' parent node to the world
    scale: float = 1.0  # from the model's size to the stage's
    hips_offset: tuple[float, ...] = (0, 0, 0)  # on the stage at rest, from the humanoid's hips to the model's

    def to_normalised(self, rotations: np.ndarray, hips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Converts original local `rotations` (bones, 4) and the translation of the `hips` to the humanoid's."""
        normalised = quat.multiply(self.parent_world_rotations, rotations, quat.inverse(self.world_rotations))
        world_hips = self.scale * self.hips_parent_matrix @ [*hips, 1]
        return normalised, world_hips - quat.rotate(normalised[0], np.array(self.hips_offset))

    def to_original(self, rotations: np.ndarray, hips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `to_normalised`."""
        world_hips = (hips + quat.rotate(rotations[0], np.array(self.hips_offset))) / self.scale
        local_hips = np.linalg.pinv(self.hips_parent_matrix[:, :3]) @ (world_hips - self.hips_parent_matrix[:, 3])
        return quat.multiply(quat.inverse(self.parent_world_rotations), rotations, self.world_rotations), local_hips

    def matches_limbs(self, has_bone: np.ndarray, offsets: np.ndarray) -> bool:
        """Whether a model with these bones and offsets has the same limbs as this one."""
        return bool(has_bone[_LIMBS].all() and np.abs(offsets - self.offsets)[_LIMBS].max() < OFFSET_TOLERANCE)


def normalised_rest_pose(has_bone: np.ndarray, offsets: np.ndarray) -> RestPose:
    """The rest pose of a model whose bones all have the world's axes."""
    axes = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    return RestPose(has_bone, offsets, axes, axes, np.eye(3, 4))


def nearest_parents(has_bone: np.ndarray) -> np.ndarray:
    """For each bone, the nearest bone above it that the model has."""
    ancestors = (HUMANOID.path_from_root(bone)[:-1] for bone in range(len(HUMANOID)))
    return np.array([max((above for above in path if has_bone[above]), default=NO_PARENT) for path in ancestors])


def estimate_rest_pose(has_bone: np.ndarray, offsets: np.ndarray, rotations: np.ndarray) -> RestPose | None:
    """Estimates an unknown model's rest pose from one pose. None if its rotations seem to be normalised already.

    A child's offset tells which way a bone points in its own axes. Its roll is the quarter turn that twists it least in
    this pose, and a bone with no child, but for the head, is taken to be at rest.
    """
    if not _has_own_axes(has_bone, offsets, rotations):
        return None
    cube_rotations, parents = scipy.spatial.transform.Rotation.create_group("O").as_quat(), nearest_parents(has_bone)
    axes = np.tile(quat.IDENTITY, (len(HUMANOID), 1))
    parent_axes, rest = axes.copy(), HUMANOID.rest_positions
    up = _nearest_axis(quat.rotate(rotations[0], offsets[BONE["spine"]] - offsets[THIGHS].mean(axis=0)))
    if abs(up[2]) and offsets[0] @ up > abs(offsets[0, 1]):  # the hips hang from a node that is Z up
        parent_axes[0] = quat.between(up, quat.Y)
    for bone in np.flatnonzero(has_bone):
        parent_axes[bone] = axes[parents[bone]] if bone else parent_axes[0]
        posed = quat.multiply(parent_axes[bone], rotations[bone])  # its axes, if it is at rest now
        children = np.flatnonzero(has_bone & (parents == bone) & offsets.any(axis=1))
        model_directions = quat.normalise(offsets[children])
        humanoid_directions = quat.normalise(rest[children] - rest[bone])
        if bone == BONE["head"] and len(children) < 2:
            axes[bone] = _nearest(cube_rotations, posed)
        elif len(children) > 1:
            fits = quat.dot(quat.rotate(cube_rotations[:, None], model_directions), humanoid_directions).sum(axis=1)
            axes[bone] = cube_rotations[fits.argmax()]
        elif len(children) == 1:
            model_axis, humanoid_axis = _nearest_axis(model_directions[0]), _nearest_axis(humanoid_directions[0])
            rolls = cube_rotations[quat.rotate(cube_rotations, model_axis) @ humanoid_axis > 0.9]
            to_axis = quat.between(model_directions[0], model_axis)
            from_axis = quat.between(humanoid_axis, humanoid_directions[0])
            axes[bone] = _nearest(quat.multiply(from_axis, rolls, to_axis), posed)
        else:
            axes[bone] = posed
    hips_parent_matrix = np.column_stack([quat.to_matrix(parent_axes[0]), np.zeros(3)])
    return RestPose(has_bone, offsets, axes, parent_axes, hips_parent_matrix)


def _has_own_axes(has_bone: np.ndarray, offsets: np.ndarray, rotations: np.ndarray) -> bool:
    """Whether a sender's bones have local axes of their own, and not normalised ones.

    Some senders' offsets are junk, so they must form a plausible skeleton that is not in a T-pose, and whose thighs,
    once rotated, do not point up the trunk.
    """
    lengths, directions = quat.length(offsets[_LIMBS]), quat.normalise(offsets[_LIMBS])
    is_skeleton = (
        has_bone[[0, BONE["spine"], *THIGHS, *np.ravel(_LIMBS)]].all()
        and lengths.max() < 4 * lengths.min()
        and np.allclose(lengths[0], lengths[1], rtol=0.1)
        and np.abs(directions).max(axis=-1).min() > MIN_ALIGNMENT
        and quat.length(np.subtract(*offsets[THIGHS])) > 0.1 * lengths.min()
    )
    is_t_pose = (directions[:, :2, 1] < -MIN_ALIGNMENT).all() and (np.abs(directions[:, 2:, 0]) > MIN_ALIGNMENT).all()
    thighs = quat.rotate(rotations[THIGHS], directions[:, 0])
    trunk = quat.normalise(offsets[BONE["spine"]] - offsets[THIGHS].mean(axis=0))
    return bool(is_skeleton and not is_t_pose and (thighs @ trunk).mean() < 0.5)


def _nearest_axis(direction: np.ndarray) -> np.ndarray:
    return np.sign(direction) * np.eye(3)[np.abs(direction).argmax()]


def _nearest(rotations: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    return rotations[np.abs(rotations @ rotation).argmax()]
