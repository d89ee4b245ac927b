"""Animates a user's own glTF or VRM file. Further actors get copies of its nodes and skins, and share its meshes."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.app.glb.figures import holder
from viewer.app.glb.originals import copy_original
from viewer.app.glb.packing import Package, appended
from viewer.app.glb.tracks import Rig, Tracks
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.formats.gltf.animation import default_weights
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import own_parts, read_tree, turn_of
from viewer.motion.skeleton import Skeleton
from viewer.scene.characters import Origin, Part


class Avatar:
    def __init__(self, package: Package, skeleton: Skeleton, origin: Origin) -> None:
        if package.gltf.nodes:
            raise UserError("A GLB can hold only one avatar's file. Export each avatar alone.")
        document = Document(origin.path)
        self._gltf, self._origin, self._is_worn = package.gltf, origin, False
        with document.reading():
            tree = read_tree(document)
            if sorted(tree.joints) != sorted(origin.nodes.tolist()):
                raise document.error("it has changed since it was opened.", "Open it again.")
            for index, matrix in zip(tree.nodes, tree.local, strict=True):
                _take_apart(document.gltf.nodes[index], matrix)
            parts = [own_parts(document, document.gltf.nodes[index]) for index in origin.nodes]
            self._weights = {
                index: default_weights(document, document.gltf.nodes[index]) for index, _ in origin.targets
            }
            copy_original(document, package)
        rotations, translations = (np.array([own[name] for own in parts]) for name in ("rotation", "translation"))
        axes = tree.world[[tree.joints[index] for index in origin.nodes], :3, :3]
        self._rig = Rig(skeleton, axes, quat.normalise(rotations), translations)

    def add(self, part: Part, tracks: Tracks) -> None:
        gltf, is_copy = self._gltf, self._is_worn
        nodes = self._copies(part) if is_copy else {index: index for index in self._origin.nodes.tolist()}
        self._is_worn = True
        # A skinned mesh follows its joints alone, so its own node is neither moved nor given a parent.
        bare = {index for index in nodes.values() if gltf.nodes[index].skin is not None}
        bare -= {index for index in bare if gltf.nodes[index].children} | {j for it in gltf.skins for j in it.joints}
        moving = {joint: index for joint, index in enumerate(nodes.values()) if index not in bare}
        roots = [nodes[self._origin.nodes[joint]] for joint in self._rig.skeleton.roots]
        held = [root for root in roots if root not in bare] if is_copy or part.scale != 1 else []
        gltf.scenes[0].nodes += [root for root in roots if root not in held]
        gltf.scenes[0].nodes += [holder(gltf, part, held)] if held else []
        tracks.add_body(self._rig, part, moving)
        if part.morphs:
            self._add_morphs(part.morphs(tracks.times), nodes, tracks)

    def _copies(self, part: Part) -> dict[int, int]:
        """The number of each node's copy. VRM's tables and constraints know only the first actor."""
        gltf, skins = self._gltf, {}
        copies = {index: len(gltf.nodes) + joint for joint, index in enumerate(self._origin.nodes.tolist())}
        for node in [gltf.nodes[index] for index in copies]:
            if node.skin is not None and node.skin not in skins:
                skin = gltf.skins[node.skin]
                joints, top = [copies[joint] for joint in skin.joints], copies.get(skin.skeleton)
                skins[node.skin] = appended(gltf.skins, replace(skin, name=part.name, joints=joints, skeleton=top))
            children = [copies[child] for child in node.children]
            gltf.nodes.append(replace(node, children=children, skin=skins.get(node.skin), extensions={}))
        return copies

    def _add_morphs(self, morphs: np.ndarray, nodes: dict[int, int], tracks: Tracks) -> None:
        columns: dict[int, dict[int, int]] = defaultdict(dict)  # by node, and by place among its mesh's targets
        for column, (index, place) in enumerate(self._origin.targets):
            columns[index][place] = column
        for index, own in columns.items():
            default = self._weights[index]
            weights = np.tile(default, (len(morphs), 1))
            weights[:, [*own]] = morphs[:, [*own.values()]]
            tracks.add_weights(nodes[index], weights, default)


def _take_apart(node: Any, matrix: np.ndarray) -> None:
    """A node with a matrix cannot be animated."""
    if node.matrix:
        scale = quat.length(matrix[:3, :3].T) * (-1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
        rotation = np.clip(turn_of(matrix[:3, :3] * np.sign(scale)), -1, 1)
        node.translation, node.rotation, node.scale = matrix[:3, 3].tolist(), rotation.tolist(), scale.tolist()
        node.matrix = None
