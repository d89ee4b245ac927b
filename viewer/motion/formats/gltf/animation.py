"""Reads one animation of a glTF, GLB or VRMA file as a take."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from viewer.errors import quoted
from viewer.math import quaternions as quat
from viewer.motion.clip import BLOCK_FRAMES, Clip, to_local
from viewer.motion.face import FaceTrack, expression_name
from viewer.motion.formats.gltf import rig
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import Tree, composed, in_world, own_parts, read_tree, turn_of
from viewer.motion.formats.gltf.tracks import Tracks, frame_rate, read_tracks
from viewer.motion.formats.source import Layout, Source, check_length
from viewer.motion.humanoid import SIDES, BoneMap
from viewer.motion.retarget.bone_map import leg_length, pair_axis
from viewer.motion.skeleton import NO_PARENT, Skeleton

SLIDING = 1e-5  # of the skeleton's size: a joint that moves so far from its offset gets position channels in a BVH


def animation_names(document: Document) -> tuple[str, ...]:
    names = [str(each.name or "") for each in document.gltf.animations]
    return tuple(name if name and names.count(name) == 1 else f"{name} {n}".strip() for n, name in enumerate(names, 1))


def target_names(document: Document, mesh_index: int) -> list[str]:
    """Of a mesh's morph targets. Exporters put them in either of two places, if anywhere."""
    mesh = document.item("meshes", mesh_index)
    extras = (each.extras for each in (mesh, *mesh.primitives) if isinstance(each.extras, dict))
    names: list[str] = next((each["targetNames"] for each in extras if "targetNames" in each), [])
    count = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
    return [str(names[index]) if index < len(names) else f"{mesh_index}.{index}" for index in range(count)]


def default_weights(document: Document, node: Any) -> np.ndarray:
    """(targets,) of a node's mesh: the node's own, or else the mesh's. Those left unstated are 0."""
    count = len(target_names(document, node.mesh))
    stated = node.weights or document.item("meshes", node.mesh).weights or []
    return document.numbers([*stated, *[0] * count][:count], (0,) * count)


def read_animation(path: Path, name: str = "") -> Source:
    """The one of that name or number, or else the first. A file with none is a still pose."""
    document = Document(path)
    with document.reading():
        tree, names = read_tree(document), animation_names(document)
        tracks = read_tracks(document, document.gltf.animations[_chosen(document, names, name)]) if names else {}
        fps = frame_rate(tracks)
        frames = round(max((track.times[-1] for track in tracks.values()), default=0) * fps) + 1
        check_length(frames, len(tree.skeleton), path)
        times = np.arange(max(frames, 1)) / fps
        bodies = rig.found_bones(document, tree)
        hierarchy = _hierarchy(document, tree, bodies)
        blocks = np.split(times, range(BLOCK_FRAMES, len(times), BLOCK_FRAMES))
        skeleton, joints = rig.part_of(tree.skeleton, hierarchy), list(hierarchy)
        poses = [_poses(document, tree, tracks, skeleton, joints, block) for block in blocks]
        clip = Clip(skeleton, fps, *(np.concatenate(part).astype(np.float32) for part in zip(*poses, strict=True)))
        if not np.isfinite(clip.translations).all():
            raise document.error("its animation scales its nodes beyond all measure.")
        faces = _faces(document, tracks, times, fps)
    bone_maps = [{bone: joints.index(joint) for bone, joint in bones.items()} for bones in bodies]
    for bones in bone_maps:
        clip = _with_balls(clip, bones)
    slides = np.abs(clip.translations - skeleton.offsets).max(axis=(0, 2))
    layout = Layout.plain(skeleton, np.flatnonzero(slides > SLIDING * np.ptp(skeleton.rest_positions)).tolist())
    kind = "VRMA" if document.extension("VRMC_vrm_animation") else "glTF"
    own_maps = tuple({bone: joint - bones["hips"] for bone, joint in bones.items()} for bones in bone_maps)
    return Source(kind, clip, layout, 1.0, own_maps or (None,) * len(skeleton.roots), faces, names)


def _chosen(document: Document, names: tuple[str, ...], name: str) -> int:
    choices = {str(index + 1): index for index in range(len(names))} | {"": 0}
    choices |= {key: index for index, each in enumerate(names) for key in (each.lower(), each)}
    if name not in choices and name.lower() not in choices:
        raise document.error(f"it has no animation {quoted(name)}.", f"Choose from {', '.join(names[:20])}.")
    return choices[name if name in choices else name.lower()]


def _hierarchy(document: Document, tree: Tree, bodies: list[BoneMap]) -> rig.Hierarchy:
    """Humanoids start at their hips: the helpers that game rigs put above and beside those are no part of a body."""
    joints = rig.rig_joints(document, tree)
    if bodies == [rig.stated_bones(document, tree)]:
        return rig.as_a_body(bodies[0])
    below = [joint for bones in bodies for joint in joints if joint in tree.skeleton.subtree(bones["hips"])]
    return rig.as_in_file(tree, below or joints)


def _poses(
    document: Document, tree: Tree, tracks: Tracks, skeleton: Skeleton, joints: list[int], times: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A clip's rotations and translations. Scale moves the joints below it, as it does in the file."""
    local = np.repeat(tree.local[:, None], len(times), axis=1)
    for node in {node for node, _ in tracks} & tree.joints.keys():
        parts = own_parts(document, document.gltf.nodes[node])
        if moving := {name: tracks[node, name].at(times) for name in parts if (node, name) in tracks}:
            local[tree.joints[node]] = composed(**parts | moving)
    world = in_world(tree.skeleton.parents, local)[joints].swapaxes(0, 1)
    rotations, positions = quat.multiply(turn_of(world), quat.inverse(turn_of(tree.world[joints]))), world[..., :3, 3]
    offsets = quat.rotate(quat.inverse(rotations[:, skeleton.parents]), positions - positions[:, skeleton.parents])
    return to_local(skeleton, rotations), np.where(skeleton.parents[:, None] == NO_PARENT, positions, offsets)


def _with_balls(clip: Clip, bones: BoneMap) -> Clip:
    """glTF's bones have no ends, so a foot with no toes is given one where the ball of ours is."""
    skeleton = clip.skeleton
    feet = [bones[side + "Foot"] for side in SIDES if side + "Toes" not in bones]
    forward = quat.normalise(np.cross(pair_axis(skeleton.rest_positions, bones, "UpperLeg"), quat.Y))
    tips = np.tile((0.155 * forward - 0.07 * quat.Y) * leg_length(clip, bones), (len(feet), 1))
    parents = np.array([*skeleton.tip_parents, *feet], int)
    return replace(
        clip, skeleton=replace(skeleton, tip_parents=parents, tip_offsets=np.vstack([skeleton.tip_offsets, tips]))
    )


def _faces(document: Document, tracks: Tracks, times: np.ndarray, fps: float) -> FaceTrack | None:
    curves: dict[str, np.ndarray] = {}
    for (node, path), track in tracks.items():
        if path == "weights":
            names = target_names(document, document.gltf.nodes[node].mesh)
            curves |= dict(zip(names, track.at(times).T, strict=True))
    vrma = document.extension("VRMC_vrm_animation")
    for name, entry in (
        item for kind in ("preset", "custom") for item in vrma.get("expressions", {}).get(kind, {}).items()
    ):
        if weight := tracks.get((entry["node"], "translation")):
            curves[name] = weight.at(times)[:, 0]
    if gaze := tracks.get((vrma.get("lookAt", {}).get("node"), "rotation")):
        x, y, z = quat.rotate(quat.normalise(gaze.at(times)), quat.Z).T
        left, up = np.arctan2(x, z) * 2 / np.pi, np.arctan2(y, np.hypot(x, z)) * 2 / np.pi  # in right angles
        curves |= {"lookLeft": left, "lookRight": -left, "lookUp": up, "lookDown": -up}
    if not curves:
        return None
    return FaceTrack(
        tuple(map(expression_name, curves)), fps, np.column_stack([*curves.values()]).clip(0, 1).astype("f4")
    )
