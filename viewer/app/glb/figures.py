"""Gives one of our own figures its nodes and its skin, once for each actor."""

import numpy as np
import pygltflib as gl

from viewer.app.glb.packing import Package, appended
from viewer.app.glb.surfaces import Wardrobe
from viewer.app.glb.tracks import Rig, Tracks
from viewer.math import quaternions as quat
from viewer.motion.clip import to_local
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.scene.characters import Character, Part


class Figure:
    def __init__(self, package: Package, character: Character) -> None:
        skeleton = character.skeleton
        self._gltf, self._rig = package.gltf, _aimed(skeleton)
        self._is_prop = len(skeleton) == 1 and not (skeleton.offsets.any() or len(skeleton.tip_parents))
        self._wardrobe = Wardrobe(package, character, is_skinned=not self._is_prop)
        self._unbind = None if self._is_prop else package.accessor(_inverse_bind_matrices(self._rig))

    def add(self, part: Part, tracks: Tracks) -> None:
        gltf, rig, mesh = self._gltf, self._rig, self._wardrobe.mesh(part.tint)
        first, skeleton = len(gltf.nodes), rig.skeleton
        joints = list(range(first, first + len(skeleton)))
        defaults = zip(
            skeleton.names, skeleton.children, rig.translations.tolist(), rig.rotations.tolist(), strict=True
        )
        gltf.nodes += [
            gl.Node(name=name, children=[first + child for child in children], translation=place, rotation=turn)
            for name, children, place, turn in defaults
        ]
        roots = gltf.scenes[gltf.scene].nodes
        roots.append(holder(gltf, part, [first + root for root in skeleton.roots]))
        if self._is_prop:
            gltf.nodes[first].mesh = mesh
        else:
            skin = gl.Skin(name=part.name, joints=joints, inverseBindMatrices=self._unbind)
            # A skinned mesh follows its joints alone, so glTF wants it to have no parent.
            body = gl.Node(name=f"{part.name} mesh", mesh=mesh, skin=appended(gltf.skins, skin))
            roots.append(appended(gltf.nodes, body))
        tracks.add_body(rig, part, dict(enumerate(joints)))


def holder(gltf: gl.GLTF2, part: Part, children: list[int]) -> int:
    """The node by which an actor is picked up and placed. Blender makes it the armature."""
    scale = None if part.scale == 1 else [float(part.scale)] * 3
    return appended(gltf.nodes, gl.Node(name=part.name, children=children, scale=scale))


def _aimed(skeleton: Skeleton) -> Rig:
    """With each joint's +Y along its bone, which is how Blender and the engines draw bones."""
    ways = np.zeros((len(skeleton), 3))
    for joint, (parent, children) in enumerate(zip(skeleton.parents, skeleton.children, strict=True)):
        before = quat.Y if parent == NO_PARENT else ways[parent]
        ends = np.vstack([skeleton.offsets[children], skeleton.tip_offsets[skeleton.tip_parents == joint]])
        ends = quat.normalise(ends[quat.length(ends) > 1e-5])
        ways[joint] = ends[(ends @ before).argmax()] if len(ends) else before  # the one that goes straightest on
    aims = quat.between(quat.Y, ways)
    axes, parents = quat.to_matrix(aims), skeleton.parents[:, None]
    translations = np.einsum("ja,jab->jb", skeleton.offsets, axes[skeleton.parents])
    translations = np.where(parents == NO_PARENT, skeleton.offsets, translations)
    return Rig(skeleton, axes, np.clip(to_local(skeleton, aims), -1, 1).round(8), translations.round(7))


def _inverse_bind_matrices(rig: Rig) -> np.ndarray:
    """(joints, 4, 4) by columns, as glTF has them."""
    matrices = np.tile(np.eye(4, dtype="<f4"), (len(rig.skeleton), 1, 1))
    matrices[:, :3, :3] = rig.axes
    matrices[:, 3, :3] = -np.einsum("ja,jab->jb", rig.skeleton.rest_positions, rig.axes)
    return matrices
