"""Converts the node hierarchies of model files, whose nodes have any axes and scales, to skeletons and clips."""

from collections.abc import Iterable

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BONE, HUMANOID, BoneMap
from viewer.motion.skeleton import NO_PARENT, Skeleton

Hierarchy = dict[int, int]
"""A selection of a skeleton's joints in depth-first order, each mapped to its parent among them or to NO_PARENT."""


def trs_matrix(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Matrices (..., 4, 4) that scale, then rotate, then translate. The arguments broadcast."""
    matrices = np.zeros((*np.broadcast_shapes(translation.shape[:-1], rotation.shape[:-1], scale.shape[:-1]), 4, 4))
    matrices[..., :3, :3] = quat.to_matrix(quat.normalise(rotation)) * scale[..., None, :]
    matrices[..., :3, 3], matrices[..., 3, 3] = translation, 1
    return matrices


def matrix_rotation(matrices: np.ndarray) -> np.ndarray:
    """The rotations (..., 4) of matrices (..., 3 or 4, 3 or 4) that may also scale and mirror.

    Only the X and Y axes count, so a mirror is taken to be in Z.
    """
    x, y = np.moveaxis(matrices[..., :3, :2], -1, 0)
    to_x = quat.between(quat.X, x)
    return quat.multiply(quat.twist_between(quat.rotate(to_x, quat.Y), y, quat.rotate(to_x, quat.X)), to_x)


def local_to_world(parents: np.ndarray, local_matrices: np.ndarray) -> np.ndarray:
    """World matrices (joints, ..., 4, 4) from those in their parents' spaces. Parents come before their children."""
    matrices = local_matrices.copy()
    for joint in np.flatnonzero(parents != NO_PARENT):
        matrices[joint] = matrices[parents[joint]] @ local_matrices[joint]
    return matrices


def local_translations(skeleton: Skeleton, pose: WorldPose) -> np.ndarray:
    """Each joint's position (frames, joints, 3) in its parent's space, as a clip stores it."""
    parents, positions = skeleton.parents, pose.positions
    translations = quat.rotate(quat.inverse(pose.rotations[:, parents]), positions - positions[:, parents])
    return np.where(parents[:, None] == NO_PARENT, positions, translations)


def skeleton_from_positions(names: Iterable[str], parents: np.ndarray, rest_positions: np.ndarray) -> Skeleton:
    """A skeleton with no tips, from its joints' world positions (joints, 3) at rest."""
    offsets = rest_positions - np.where(parents[:, None] == NO_PARENT, 0, rest_positions[parents])
    return Skeleton(tuple(names), parents, offsets.astype(np.float32), np.zeros(0, int), np.zeros((0, 3), np.float32))


def pruned_hierarchy(skeleton: Skeleton, joints: Iterable[int]) -> Hierarchy:
    """Selects `joints`, and parents each to its nearest ancestor among them."""
    kept = set(joints)
    ancestors = {joint: kept.intersection(skeleton.path_from_root(joint)[:-1]) for joint in sorted(kept)}
    return {joint: max(above, default=NO_PARENT) for joint, above in ancestors.items()}  # parents come first


def humanoid_hierarchy(bones: BoneMap) -> Hierarchy:
    """Selects the mapped joints, and parents them as the humanoid's bones are, whatever their own hierarchy."""
    hierarchy: Hierarchy = {}
    for bone in (bone for bone in BONE if bone in bones):
        ancestors = (HUMANOID.names[index] for index in reversed(HUMANOID.path_from_root(BONE[bone])[:-1]))
        hierarchy.setdefault(bones[bone], next((bones[name] for name in ancestors if name in bones), NO_PARENT))
    return hierarchy


def extract_skeleton(skeleton: Skeleton, hierarchy: Hierarchy) -> Skeleton:
    """A skeleton of the joints in `hierarchy` alone, in its order and with their rest positions unchanged."""
    joints = list(hierarchy)
    parents = np.array([NO_PARENT if parent == NO_PARENT else joints.index(parent) for parent in hierarchy.values()])
    names = (skeleton.names[joint] for joint in joints)
    return skeleton_from_positions(names, parents, skeleton.rest_positions[joints])


def rest_clip(skeleton: Skeleton) -> Clip:
    """A clip whose one frame is the rest pose."""
    return Clip(skeleton, 30.0, np.tile(quat.IDENTITY, (1, len(skeleton), 1)), skeleton.offsets[None])
