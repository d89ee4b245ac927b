"""Which of a glTF file's nodes are bones, and which of those are a humanoid's."""

import re
from collections.abc import Iterable

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import Tree, joint_of
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, REQUIRED_BONES, SIDES, BoneMap, finger_bones
from viewer.motion.retarget.bone_map import map_bones
from viewer.motion.skeleton import NO_PARENT, Skeleton

Hierarchy = dict[int, int]
"""Some of a tree's joints, each with its parent among them or NO_PARENT, in depth-first order."""

_RIGIFY_TRUNK = {"hips": "", "spine": "001", "chest": "002", "upperChest": "003", "neck": "004", "head": "006"}
_RIGIFY_LIMBS = {"Shoulder": "shoulder", "UpperArm": "upperarm", "LowerArm": "forearm", "Hand": "hand", "Eye": "eye"}
_RIGIFY_LIMBS |= {"UpperLeg": "thigh", "LowerLeg": "shin", "Foot": "foot", "Toes": "toe"}
_RIGIFY_FINGERS = dict(zip(FINGERS, ("thumb", "findex", "fmiddle", "fring", "fpinky"), strict=True))


def vrm_bones(document: Document, tree: Tree) -> BoneMap:
    """Just as VRM's table has them, under VRM 1.0's names. It is empty for any other file."""
    table = (document.extension("VRMC_vrm") or document.extension("VRMC_vrm_animation")).get("humanoid", {})
    nodes = {name: entry["node"] for name, entry in table.get("humanBones", {}).items()}
    for entry in document.extension("VRM").get("humanoid", {}).get("humanBones", []):
        name = entry["bone"].replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
        nodes[name] = entry.get("node", -1)
    return {name: joint_of(document, tree, node) for name, node in nodes.items() if name in BONE and node != -1}


def stated_bones(document: Document, tree: Tree) -> BoneMap:
    """By VRM's table or Rigify's names, neither of which needs the hierarchy to be a body's. It may be empty."""
    bones = vrm_bones(document, tree) or _rigify_bones(tree.skeleton)
    if top := next((name for name in ("upperChest", "chest", "spine") if name in bones), None):
        bones["upperChest"] = bones.pop(top)  # whichever carries the arms turns as ours does
    return bones


def found_bones(document: Document, tree: Tree) -> list[BoneMap]:
    """For each humanoid in the file, in its default pose."""
    if (stated := stated_bones(document, tree)).keys() >= set(REQUIRED_BONES):
        return [stated]
    hierarchy = as_in_file(tree, rig_joints(document, tree))
    joints, skeleton = list(hierarchy), part_of(tree.skeleton, hierarchy)
    maps = zip(skeleton.roots, map(map_bones, at_rest(skeleton).actors()), strict=True)
    return [{bone: joints[root + joint] for bone, joint in bones.items()} for root, bones in maps if bones]


def rig_joints(document: Document, tree: Tree) -> list[int]:
    """Those of its skins. A file with no skin moves its nodes themselves."""
    skinned = {joint_of(document, tree, node) for skin in document.gltf.skins for node in skin.joints}
    return sorted(skinned) or list(range(len(tree.skeleton)))


def as_in_file(tree: Tree, joints: Iterable[int]) -> Hierarchy:
    kept = set(joints)
    above = {
        joint: [each for each in tree.skeleton.path_from_root(joint)[:-1] if each in kept] for joint in sorted(kept)
    }
    return {joint: lineage[-1] if lineage else NO_PARENT for joint, lineage in above.items()}


def as_a_body(bones: BoneMap) -> Hierarchy:
    """Each bone hangs from the nearest that is above it in the humanoid."""
    hierarchy: Hierarchy = {}
    for bone in (bone for bone in BONE if bone in bones):
        above = [name for index in HUMANOID.path_from_root(BONE[bone])[:-1] if (name := HUMANOID.names[index]) in bones]
        hierarchy.setdefault(bones[bone], bones[above[-1]] if above else NO_PARENT)
    return hierarchy


def part_of(whole: Skeleton, hierarchy: Hierarchy) -> Skeleton:
    joints = list(hierarchy)
    parents = np.array([NO_PARENT if above == NO_PARENT else joints.index(above) for above in hierarchy.values()])
    positions = whole.rest_positions[joints]
    offsets = positions - np.where(parents[:, None] == NO_PARENT, 0, positions[parents])
    return Skeleton(
        tuple(whole.names[joint] for joint in joints), parents, offsets, whole.tip_parents, whole.tip_offsets
    )


def at_rest(skeleton: Skeleton) -> Clip:
    return Clip(skeleton, 30.0, np.tile(quat.IDENTITY, (1, len(skeleton), 1)), skeleton.offsets[None])


def _rigify_bones(skeleton: Skeleton) -> BoneMap:
    """Exporters differ in what they make of the dots."""
    names = {bone: "spine" + number for bone, number in _RIGIFY_TRUNK.items()}
    for side in SIDES:
        names |= {side + bone: name + side[0] for bone, name in _RIGIFY_LIMBS.items()}
        for finger, name in _RIGIFY_FINGERS.items():
            names |= {bone: f"{name}0{number}{side[0]}" for number, bone in enumerate(finger_bones(side, finger), 1)}
    joints = {re.sub(r"[\W_]", "", name.lower()): joint for joint, name in enumerate(skeleton.names)}
    return {bone: joints["def" + name] for bone, name in names.items() if "def" + name in joints}
