"""Reads one animation of a glTF, GLB or VRMA file as a take, by sampling its channels at a fixed rate."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from viewer.gltf import nodes
from viewer.gltf.document import GltfDocument, Json
from viewer.gltf.nodes import NodeTree
from viewer.math import quaternions as quat
from viewer.motion import hierarchy
from viewer.motion.clip import Clip
from viewer.motion.face import FaceTrack
from viewer.motion.formats.motion_file import MotionFile, check_length
from viewer.motion.formats.node_animation import (
    add_foot_tips,
    animation_names,
    channel_layout,
    choose_animation,
    estimate_fps,
    sample_clip,
)
from viewer.motion.hierarchy import Hierarchy
from viewer.motion.humanoid import BoneMap


@dataclass(frozen=True, eq=False)
class AnimationSampler:
    """The keyframes of one property of one node, and how to interpolate between them."""

    times: np.ndarray  # (keys,) seconds
    values: np.ndarray  # (keys, 1, width); for a cubic spline (keys, 3, width): in-tangent, value, out-tangent
    interpolation: str  # "STEP", "LINEAR" or "CUBICSPLINE"
    is_rotation: bool

    def sample(self, times: np.ndarray) -> np.ndarray:
        """The values (times, width). Before the first key and after the last, the value holds."""
        following = np.searchsorted(self.times, times + 1e-5, "right")  # key times have only single precision
        before, after = np.maximum(following - 1, 0), np.minimum(following, len(self.times) - 1)
        duration = (self.times[after] - self.times[before])[:, None]
        t = np.clip((times - self.times[before])[:, None] / np.maximum(duration, 1e-9), 0, 1)
        start, end = self.values[before], self.values[after]
        if self.interpolation == "STEP":
            return start[:, 0]
        if self.interpolation == "CUBICSPLINE":
            tangent_terms = duration * t * (1 - t) * ((1 - t) * start[:, 2] - t * end[:, 0])
            return start[:, 1] + (end[:, 1] - start[:, 1]) * t**2 * (3 - 2 * t) + tangent_terms
        if self.is_rotation:
            return quat.slerp(start[:, 0], end[:, 0], t[:, 0])
        return start[:, 0] + (end[:, 0] - start[:, 0]) * t


Channels = dict[tuple[int, str], AnimationSampler]
"""An animation's samplers by target: a node, and its "translation", "rotation", "scale" or "weights"."""


def read_animation(path: Path, name: str = "") -> MotionFile:
    """Reads the animation with this name, or this number from 1, or else the first. With none, one still frame."""
    document = GltfDocument(path)
    with document.reporting_damage():
        tree, animations = nodes.read_node_tree(document), document.items("animations")
        names = animation_names([str(animation.get("name", "")) for animation in animations])
        channels = read_channels(document, animations[choose_animation(path, names, name)]) if names else {}
        fps = estimate_fps([sampler.times for sampler in channels.values()])
        frames = round(max((sampler.times[-1] for sampler in channels.values()), default=0) * fps) + 1
        check_length(frames, len(tree.skeleton), path)
        times = np.arange(max(frames, 1)) / fps
        humanoids = nodes.find_humanoids(document, tree)
        if not humanoids and not document.items("skins"):  # its default pose may then be any frame, such as a crouch
            poses = partial(_sample_clip, document, tree, channels, times=times[:: len(times) // 30 + 1], fps=fps)
            humanoids = nodes.find_humanoids(document, tree, poses)
        kept = _take_hierarchy(document, tree, humanoids)
        clip = _sample_clip(document, tree, channels, kept, times, fps)
        faces = _sample_faces(document, channels, times, fps)
    joints, skeleton = list(kept), clip.skeleton
    bone_maps = [{bone: joints.index(joint) for bone, joint in bones.items()} for bones in humanoids]
    for bones in bone_maps:
        clip = add_foot_tips(clip, bones)
    kind = "VRMA" if document.extension("VRMC_vrm_animation") else "glTF"
    actor_maps = tuple({bone: joint - bones["hips"] for bone, joint in bones.items()} for bones in bone_maps)
    return MotionFile(kind, clip, channel_layout(clip), 1.0, actor_maps or (None,) * len(skeleton.roots), faces, names)


def read_channels(document: GltfDocument, animation: Json) -> Channels:
    """The channels of an animation that move nodes. An extension's targets, such as materials, are left out."""
    channels = {}
    for channel in animation.get("channels", []):
        if "node" in (target := channel["target"]):
            document.item("nodes", target["node"])
            channels[target["node"], target.get("path")] = read_sampler(document, animation, channel)
    return channels


def read_sampler(document: GltfDocument, animation: Json, channel: Json) -> AnimationSampler:
    """The keyframes of one of an animation's channels."""
    sampler = document.lookup(animation.get("samplers", []), channel["sampler"], "samplers")
    times, interpolation = document.read_accessor(sampler["input"])[:, 0], sampler.get("interpolation", "LINEAR")
    if not len(times) or (times[1:] < times[:-1]).any():
        raise document.error(f"the key times in accessor {sampler['input']} do not rise.")
    values = document.read_accessor(sampler["output"]).astype(float)
    values = values.reshape(len(times), 3 if interpolation == "CUBICSPLINE" else 1, -1)
    return AnimationSampler(times.astype(float), values, interpolation, channel["target"].get("path") == "rotation")


def _take_hierarchy(document: GltfDocument, tree: NodeTree, humanoids: list[BoneMap]) -> Hierarchy:
    """The joints that the take keeps. A humanoid starts at its hips, without a game rig's helpers above and beside."""
    joints = nodes.skin_joints(document, tree)
    if humanoids == [nodes.declared_bones(document, tree)]:
        return hierarchy.humanoid_hierarchy(humanoids[0])
    kept: Hierarchy = {}
    for bones in humanoids:
        # MMD hangs the spine beside the hips. Here it goes below them, so that the body has one root.
        for top in (bones["hips"], *sorted(bones.values())):
            if top not in kept:
                branch = hierarchy.pruned_hierarchy(tree.skeleton, set(joints).intersection(tree.skeleton.subtree(top)))
                kept |= branch | ({} if top == bones["hips"] else {top: bones["hips"]})
    return kept or hierarchy.pruned_hierarchy(tree.skeleton, joints)


def _sample_clip(
    document: GltfDocument, tree: NodeTree, channels: Channels, kept: Hierarchy, times: np.ndarray, fps: float
) -> Clip:
    """Samples the `kept` joints."""
    skeleton, joints = hierarchy.extract_skeleton(tree.skeleton, kept), list(kept)

    def world_matrices(block: np.ndarray) -> np.ndarray:
        return sample_world_matrices(document, tree, channels, block)[joints]

    clip = sample_clip(skeleton, tree.world_matrices[joints], world_matrices, times, fps)
    if not np.isfinite(clip.translations).all():
        raise document.error("its animation scales its nodes beyond all measure.")
    return clip


def sample_world_matrices(document: GltfDocument, tree: NodeTree, channels: Channels, times: np.ndarray) -> np.ndarray:
    """The world matrices (joints, times, 4, 4) of all the tree's nodes."""
    local_matrices = np.repeat(tree.local_matrices[:, None], len(times), axis=1)
    for node in {node for node, _ in channels} & tree.joints.keys():
        local_matrices[tree.joints[node]] = sample_local_matrices(document, tree, channels, node, times)
    return hierarchy.local_to_world(tree.skeleton.parents, local_matrices)


def sample_local_matrices(
    document: GltfDocument, tree: NodeTree, channels: Channels, node: int, times: np.ndarray
) -> np.ndarray:
    """The matrices (times, 4, 4) of one node, in its parent's space."""
    trs = nodes.node_trs(document, node)
    if animated := {path: channels[node, path].sample(times) for path in trs if (node, path) in channels}:
        return hierarchy.trs_matrix(**trs | animated)
    return np.broadcast_to(tree.local_matrices[tree.joints[node]], (len(times), 4, 4))


def _sample_faces(document: GltfDocument, channels: Channels, times: np.ndarray, fps: float) -> FaceTrack | None:
    """Samples morph weights, and VRMA's expressions and gaze. None if the animation has none of these."""
    curves: dict[str, np.ndarray] = {}
    for (node, path), sampler in channels.items():
        if path == "weights":
            curves |= dict(zip(nodes.morph_target_names(document, node), sampler.sample(times).T, strict=True))
    vrma = document.extension("VRMC_vrm_animation")
    for kind in ("preset", "custom"):
        for name, expression in vrma.get("expressions", {}).get(kind, {}).items():
            if weight := channels.get((expression["node"], "translation")):  # VRMA animates a weight as a node's x
                curves[name] = weight.sample(times)[:, 0]
    if gaze := channels.get((vrma.get("lookAt", {}).get("node"), "rotation")):
        x, y, z = quat.rotate(quat.normalise(gaze.sample(times)), quat.Z).T
        left, up = np.arctan2(x, z) * 2 / np.pi, np.arctan2(y, np.hypot(x, z)) * 2 / np.pi  # in right angles
        curves |= {"lookLeft": left, "lookRight": -left, "lookUp": up, "lookDown": -up}
    return FaceTrack.from_curves(curves, fps)
