"""A glTF file's nodes as a skeleton."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.source import MAX_DEPTH, MAX_JOINTS
from viewer.motion.skeleton import NO_PARENT, Skeleton


@dataclass(frozen=True, eq=False)
class Tree:
    """Every node of the file's scene, as a joint. No joint is turned at rest, whatever axes its node has."""

    skeleton: Skeleton
    nodes: np.ndarray  # (joints,) each one's index in the file
    joints: dict[int, int]  # and the reverse
    local: np.ndarray  # (joints, 4, 4) the nodes' own matrices, in the file's default pose
    world: np.ndarray


def read_tree(document: Document) -> Tree:
    nodes, parents = _depth_first(document)
    local = np.array([_matrix(document, document.item("nodes", node)) for node in nodes])
    world = in_world(parents, local)
    positions = world[:, :3, 3]
    if not (np.abs(world) < 1e12).all():
        raise document.error("its nodes are scaled beyond all measure.")
    offsets = positions - np.where(parents[:, None] == NO_PARENT, 0, positions[parents])
    names = _unique([str(document.gltf.nodes[node].name or f"node {node}") for node in nodes])
    skeleton = Skeleton(names, parents, offsets.astype(np.float32), np.zeros(0, int), np.zeros((0, 3), np.float32))
    return Tree(skeleton, np.array(nodes), {node: joint for joint, node in enumerate(nodes)}, local, world)


def joint_of(document: Document, tree: Tree, node: Any) -> int:
    document.item("nodes", node)
    if node not in tree.joints:
        raise document.error(f"it uses node {node}, which is not in its scene.")
    return tree.joints[node]


def in_world(parents: np.ndarray, local: np.ndarray) -> np.ndarray:
    """From matrices (joints, ..., 4, 4) in their parents' spaces."""
    world = local.copy()
    for joint in np.flatnonzero(parents != NO_PARENT):
        world[joint] = world[parents[joint]] @ local[joint]
    return world


def own_parts(document: Document, node: Any) -> dict[str, np.ndarray]:
    """A node's default values, by the names that animations use."""
    defaults = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
    return {name: document.numbers(getattr(node, name), default) for name, default in defaults.items()}


def composed(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(..., 4, 4)"""
    matrices = np.zeros((*np.broadcast_shapes(translation.shape[:-1], rotation.shape[:-1], scale.shape[:-1]), 4, 4))
    matrices[..., :3, :3] = quat.to_matrix(quat.normalise(rotation)) * scale[..., None, :]
    matrices[..., :3, 3], matrices[..., 3, 3] = translation, 1
    return matrices


def turn_of(matrices: np.ndarray) -> np.ndarray:
    """The rotations (..., 4) of matrices (..., 3 or 4, 3 or 4) that may also scale and mirror."""
    x, y = np.moveaxis(matrices[..., :3, :2], -1, 0)
    to_x = quat.between(quat.X, x)
    return quat.multiply(quat.twist_between(quat.rotate(to_x, quat.Y), y, quat.rotate(to_x, quat.X)), to_x)


def _matrix(document: Document, node: Any) -> np.ndarray:
    if node.matrix:
        return document.numbers(node.matrix, (0,) * 16).reshape(4, 4).T
    return composed(**own_parts(document, node))


def _depth_first(document: Document) -> tuple[list[int], np.ndarray]:
    gltf = document.gltf
    if not 0 < len(gltf.nodes) <= MAX_JOINTS:
        raise document.error(f"it has {len(gltf.nodes):,} nodes.", f"Export from 1 to {MAX_JOINTS:,} of them.")
    above: dict[int, int] = {}
    for index, node in enumerate(gltf.nodes):
        for child in node.children:
            document.item("nodes", child)
            if child in above:
                raise document.error(f"its hierarchy has a cycle, or is no tree: node {child} has two parents.")
            above[child] = index
    tops = [_top_of(document, node, above) for node in range(len(gltf.nodes))]
    shown = document.item("scenes", gltf.scene or 0).nodes if gltf.scenes else []
    used = [*shown, *(joint for skin in gltf.skins for joint in skin.joints)] if shown else range(len(tops))
    nodes: list[int] = []
    waiting = [*dict.fromkeys(document.pick(tops, node, "nodes") for node in used)][::-1]
    while waiting:
        nodes.append(waiting.pop())
        waiting += gltf.nodes[nodes[-1]].children[::-1]
    return nodes, np.array([nodes.index(above[node]) if node in above else NO_PARENT for node in nodes])


def _top_of(document: Document, node: int, above: dict[int, int]) -> int:
    lineage = [node]
    while lineage[-1] in above:
        if above[lineage[-1]] in lineage:
            raise document.error(f"its hierarchy has a cycle: node {above[lineage[-1]]} is its own ancestor.")
        if len(lineage) > MAX_DEPTH:
            raise document.error(f"its nodes nest more than {MAX_DEPTH} deep.", "Export a simpler skeleton.")
        lineage.append(above[lineage[-1]])
    return lineage[-1]


def _unique(names: list[str]) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for name in names:
        numbered = (f"{name} {number}" for number in range(2, len(names) + 2))
        found[next(each for each in numbered if each not in found) if name in found else name] = None
    return tuple(found)
