"""Reads a glTF file's node hierarchy as a skeleton, and finds the humanoids in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.gltf.document import GltfDocument
from viewer.motion import hierarchy
from viewer.motion.clip import Clip
from viewer.motion.formats.motion_file import MAX_DEPTH, MAX_JOINTS
from viewer.motion.formats.node_animation import unique_names
from viewer.motion.humanoid import BONE, REQUIRED_BONES, BoneMap
from viewer.motion.retarget.bone_map import map_bones, rigify_bones
from viewer.motion.skeleton import NO_PARENT, Skeleton

BONE_TAG = "humanBone"  # the key in a node's `extras` under which our exports name its bone

_DEFAULT_TRS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


@dataclass(frozen=True, eq=False)
class NodeTree:
    """The nodes of a file's scene, each as one joint of a skeleton.

    A `node` is an index into the file's list, and a `joint` is one into the skeleton, which is in depth-first order.
    The skeleton's rest pose is the file's default pose, but with no joint rotated: the matrices keep the nodes' axes.
    """

    skeleton: Skeleton
    nodes: np.ndarray  # (joints,) each joint's node
    joints: dict[int, int]  # each node's joint
    local_matrices: np.ndarray  # (joints, 4, 4) in the default pose
    world_matrices: np.ndarray


def read_node_tree(document: GltfDocument, max_nodes: int = MAX_JOINTS) -> NodeTree:
    """Reads the default scene's nodes, and those of every skin. A file with no scene gives all its nodes."""
    nodes, parents = _depth_first_order(document, max_nodes)
    local_matrices = np.array([_local_matrix(document, node) for node in nodes])
    world_matrices = hierarchy.local_to_world(parents, local_matrices)
    if not (np.abs(world_matrices) < 1e12).all():
        raise document.error("its nodes are scaled beyond all measure.")
    names = unique_names([str(document.item("nodes", node).get("name", "")) or f"node {node}" for node in nodes])
    skeleton = hierarchy.skeleton_from_positions(names, parents, world_matrices[:, :3, 3])
    joints = {node: joint for joint, node in enumerate(nodes)}
    return NodeTree(skeleton, np.array(nodes), joints, local_matrices, world_matrices)


def node_joint(document: GltfDocument, tree: NodeTree, node: Any) -> int:
    """The joint for a node index from the file, which is checked."""
    document.item("nodes", node)
    if node not in tree.joints:
        raise document.error(f"it uses node {node}, which is not in its scene.")
    return tree.joints[node]


def node_trs(document: GltfDocument, node: int) -> dict[str, np.ndarray]:
    """A node's "translation", "rotation" and "scale" in the default pose. Any `matrix` is ignored."""
    properties = document.item("nodes", node)
    return {name: document.numbers(properties.get(name), default) for name, default in _DEFAULT_TRS.items()}


def morph_target_names(document: GltfDocument, node: int) -> list[str]:
    """The names of the morph targets of a node's mesh, or "MESH.TARGET" in numbers for those that have none."""
    mesh_index = document.item("nodes", node)["mesh"]
    mesh = document.item("meshes", mesh_index)
    primitives = mesh.get("primitives", [])
    # glTF has no property for the names, so exporters use `extras`.
    extras = (owner["extras"] for owner in (mesh, *primitives) if isinstance(owner.get("extras"), dict))
    names: list[str] = next((each["targetNames"] for each in extras if "targetNames" in each), [])
    count = max((len(primitive.get("targets", [])) for primitive in primitives), default=0)
    return [str(names[index]) if index < len(names) else f"{mesh_index}.{index}" for index in range(count)]


def default_morph_weights(document: GltfDocument, node: int) -> np.ndarray:
    """The weights (targets,) of a node's mesh in the default pose: the node's, or else the mesh's, or else 0."""
    properties, count = document.item("nodes", node), len(morph_target_names(document, node))
    weights = properties.get("weights") or document.item("meshes", properties["mesh"]).get("weights", [])
    return document.numbers([*weights, *[0] * count][:count], (0,) * count)


def skin_joints(document: GltfDocument, tree: NodeTree) -> list[int]:
    """The joints that any skin uses, in order. A file with no skin animates its nodes directly, so it gives all."""
    nodes = (node for skin in document.items("skins") for node in skin.get("joints", []))
    return sorted({node_joint(document, tree, node) for node in nodes}) or list(range(len(tree.skeleton)))


def find_humanoids(
    document: GltfDocument, tree: NodeTree, poses: Callable[[hierarchy.Hierarchy], Clip] | None = None
) -> list[BoneMap]:
    """A bone map for each humanoid: the declared one if it is complete, or else each skeleton's tagged or found one.

    Skeletons are judged in their default pose, unless `poses` gives a sample of how some of the tree's joints move.
    """
    if (declared := declared_bones(document, tree)).keys() >= set(REQUIRED_BONES):
        return [declared]
    kept = hierarchy.pruned_hierarchy(tree.skeleton, skin_joints(document, tree))
    joints, skeleton = list(kept), hierarchy.extract_skeleton(tree.skeleton, kept)
    sample, humanoids = poses(kept) if poses else hierarchy.rest_clip(skeleton), []
    for root, actor in zip(skeleton.roots, sample.actors(), strict=True):
        members = joints[root : root + len(actor.skeleton)]
        bones = _tagged_bones(document, tree.nodes[members].tolist()) or map_bones(actor) or {}
        humanoids.append({bone: members[joint] for bone, joint in bones.items()})
    return [bones for bones in humanoids if bones]


def declared_bones(document: GltfDocument, tree: NodeTree) -> BoneMap:
    """The bones that VRM's table or Rigify's names declare, if any. Their nodes need not be parented like a body's."""
    bones = vrm_bones(document, tree) or rigify_bones(tree.skeleton)
    if top := next((name for name in ("upperChest", "chest", "spine") if name in bones), None):
        bones["upperChest"] = bones.pop(top)  # the top one carries the arms, as the humanoid's upper chest does
    return bones


def vrm_bones(document: GltfDocument, tree: NodeTree) -> BoneMap:
    """The `humanBones` of VRM or VRMA, under VRM 1.0's names. Empty for any other file."""
    humanoid = (document.extension("VRMC_vrm") or document.extension("VRMC_vrm_animation")).get("humanoid", {})
    nodes = {name: entry["node"] for name, entry in humanoid.get("humanBones", {}).items()}
    for entry in document.extension("VRM").get("humanoid", {}).get("humanBones", []):
        name = entry["bone"].replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
        nodes[name] = entry.get("node", -1)
    return {name: node_joint(document, tree, node) for name, node in nodes.items() if name in BONE and node != -1}


def _tagged_bones(document: GltfDocument, nodes: list[int]) -> BoneMap:
    """The bones that have a `BONE_TAG`, as indices into `nodes`. Empty unless they make a whole body."""
    extras = (document.item("nodes", node).get("extras") for node in nodes)
    tags = {str(each.get(BONE_TAG)): index for index, each in enumerate(extras) if isinstance(each, dict)}
    return {bone: tags[bone] for bone in BONE if bone in tags} if tags.keys() >= set(REQUIRED_BONES) else {}


def _local_matrix(document: GltfDocument, node: int) -> np.ndarray:
    if matrix := document.item("nodes", node).get("matrix"):
        return document.numbers(matrix, (0,) * 16).reshape(4, 4).T  # glTF's are column-major
    return hierarchy.trs_matrix(**node_trs(document, node))


def _depth_first_order(document: GltfDocument, max_nodes: int) -> tuple[list[int], np.ndarray]:
    """The node of each joint, and each joint's parent. Refuses a hierarchy that is not a set of trees."""
    children = [node.get("children", []) for node in document.items("nodes")]
    if not 0 < len(children) <= max_nodes:
        raise document.error(f"it has {len(children):,} nodes.", f"Export from 1 to {max_nodes:,} of them.")
    parents: dict[int, int] = {}
    for node in range(len(children)):
        for child in children[node]:
            document.item("nodes", child)
            if child in parents:
                raise document.error(f"its hierarchy has a cycle, or is no tree: node {child} has two parents.")
            parents[child] = node
    roots = [_find_root(document, node, parents) for node in range(len(children))]
    scene = document.item("scenes", document.json.get("scene", 0)) if document.items("scenes") else {}
    skinned = [node for skin in document.items("skins") for node in skin.get("joints", [])]
    used = [*scene["nodes"], *skinned] if scene.get("nodes") else range(len(children))
    order: list[int] = []
    stack = [*dict.fromkeys(document.lookup(roots, node, "nodes") for node in used)][::-1]
    while stack:
        order.append(stack.pop())
        stack += children[order[-1]][::-1]
    joints = {node: joint for joint, node in enumerate(order)}
    return order, np.array([joints[parents[node]] if node in parents else NO_PARENT for node in order])


def _find_root(document: GltfDocument, node: int, parents: dict[int, int]) -> int:
    path = [node]
    while (parent := parents.get(path[-1])) is not None:
        if parent in path:
            raise document.error(f"its hierarchy has a cycle: node {parent} is its own ancestor.")
        if len(path) > MAX_DEPTH:
            raise document.error(f"its nodes nest more than {MAX_DEPTH} deep.", "Export a simpler skeleton.")
        path.append(parent)
    return path[-1]
