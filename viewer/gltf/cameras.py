"""Reads and writes a glTF camera's animation. Its lens is animated by KHR_animation_pointer, as Blender's is."""

from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np

from viewer.gltf.animation import Channels, read_sampler, sample_local_matrices
from viewer.gltf.document import GltfDocument
from viewer.gltf.nodes import NodeTree, read_node_tree
from viewer.gltf.writer import ANIMATION_POINTER, AnimationWriter, GlbWriter
from viewer.math import quaternions as quat
from viewer.motion.hierarchy import matrix_rotation
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.scene.camera import WIDE_ASPECT
from viewer.scene.camera_track import CameraTrack

MAX_KEY_GAP, BAKE_RATE = 0.11, 60  # keys that are more seconds apart get more between them, at this rate
SUBJECT, SUBJECT_DISTANCES = (0, 1, 0), (1, 6)  # glTF has no target, so this point stands in, within these metres
NEAR_PLANE, FAR_PLANE = 0.05, 1000  # metres
CUT_DURATION = 0.1  # of the time between two frames

_TRANSFORM_PATHS = ("translation", "rotation", "scale")
_LENS = "yfov"  # in `Channels`, the path of a camera node's field of view


def read_camera_track(path: Path) -> CameraTrack:
    """Reads the file's first animated perspective camera, or else its first still one."""
    document = GltfDocument(path)
    with document.reporting_damage():
        tree = read_node_tree(document)
        cameras = {node: _camera_channels(document, tree, node) for node in _perspective_nodes(document, tree)}
        node, channels = max(cameras.items(), key=lambda item: bool(item[1]))
        times = _bake_times(document, channels)
        local_matrices = (sample_local_matrices(document, tree, channels, it, times) for it in _lineage(tree, node))
        matrices = reduce(np.matmul, local_matrices)
        lens = document.item("cameras", document.item("nodes", node)["camera"])["perspective"]
        fields_of_view = np.full(len(times), float(lens[_LENS]))
        if (node, _LENS) in channels:
            fields_of_view = channels[node, _LENS].sample(times)[:, 0]
        eyes, rotations = matrices[:, :3, 3], quat.unroll(matrix_rotation(matrices))
    if not ((fields_of_view > 1e-3) & (fields_of_view < np.pi - 1e-3)).all():
        raise document.error("its camera's field of view is not between 0 and 180 degrees.")
    if not (np.abs(eyes) < 1e9).all():
        raise document.error("its animation moves the camera beyond all measure.")
    return CameraTrack(times, eyes, rotations, fields_of_view, quat.length(eyes - SUBJECT).clip(*SUBJECT_DISTANCES))


def add_camera(writer: GlbWriter, animation: AnimationWriter, track: CameraTrack) -> None:
    """Adds a camera that follows `track`.

    A glTF channel cannot step at some keys only. So each cut gets two more keys, close together and midway between its
    frames, where a player that rounds times will not land.
    """
    cuts = np.flatnonzero(track.is_cut)
    gaps = track.times[cuts] - track.times[cuts - 1]
    added_times = track.times[cuts, None] - np.outer(gaps, [0.5 + CUT_DURATION / 2, 0.5 - CUT_DURATION / 2])
    times = np.insert(track.times, cuts.repeat(2), added_times.ravel())
    keys = np.insert(np.arange(len(track.times)), cuts.repeat(2), np.column_stack([cuts - 1, cuts]).ravel())

    lens = {_LENS: float(np.median(track.fields_of_view)), "aspectRatio": WIDE_ASPECT}
    lens |= {"znear": NEAR_PLANE, "zfar": FAR_PLANE}
    camera = writer.add("cameras", {"name": "Camera", "type": "perspective", "perspective": lens})
    first_pose = {"translation": track.eyes[0].tolist(), "rotation": track.rotations[0].clip(-1, 1).tolist()}
    writer.scene_nodes.append(node := writer.add("nodes", {"name": "Camera", "camera": camera, **first_pose}))
    animation.add_channel(node, "translation", track.eyes[keys], times)
    animation.add_channel(node, "rotation", track.rotations[keys], times)
    if np.ptp(track.fields_of_view) > 1e-6:
        animation.add_pointer_channel(_lens_pointer(camera), track.fields_of_view[keys], times)


def _perspective_nodes(document: GltfDocument, tree: NodeTree) -> list[int]:
    """The scene's nodes that hold a perspective camera. There must be one."""
    cameras = {node: it["camera"] for node in tree.joints if "camera" in (it := document.item("nodes", node))}
    if not cameras:
        raise document.error("it has no camera.", "In Blender's glTF export, tick Include > Data > Cameras.")
    if nodes := [node for node, camera in cameras.items() if "perspective" in document.item("cameras", camera)]:
        return nodes
    raise document.error("its camera is orthographic.", "Make it a perspective camera.")


def _lineage(tree: NodeTree, node: int) -> list[int]:
    """The nodes from a root down to `node`."""
    return tree.nodes[tree.skeleton.path_from_root(tree.joints[node])].tolist()


def _camera_channels(document: GltfDocument, tree: NodeTree, node: int) -> Channels:
    """The channels of a camera's node, its parents and its lens. Blender writes an animation for each object."""
    targets = {f"/nodes/{it}/{path}": (it, path) for it in _lineage(tree, node) for path in _TRANSFORM_PATHS}
    targets[_lens_pointer(document.item("nodes", node)["camera"])] = node, _LENS
    channels: Channels = {}
    for animation in document.items("animations"):
        for channel in animation.get("channels", []):
            target = channel["target"]
            pointer = target.get("extensions", {}).get(ANIMATION_POINTER, {}).get("pointer")
            key = targets.get(pointer or f"/nodes/{target.get('node')}/{target.get('path')}")
            if key and key not in channels:
                channels[key] = replace(read_sampler(document, animation, channel), is_rotation=key[1] == "rotation")
    return channels


def _bake_times(document: GltfDocument, channels: Channels) -> np.ndarray:
    """The times of all the channels' keys, and more wherever those are too sparse to interpolate linearly."""
    times = np.unique(np.concatenate([[0.0], *(sampler.times for sampler in channels.values())]).clip(0))
    if times[-1] > MAX_SONG_SECONDS:
        raise document.error(f"its camera's animation is over the limit of {MAX_SONG_SECONDS:,} s.", "Shorten it.")
    gaps = np.diff(times)
    parts = np.where(gaps > MAX_KEY_GAP, np.ceil(gaps * BAKE_RATE), 1)
    return np.interp(np.arange(parts.sum() + 1), np.r_[0, parts.cumsum()], times)


def _lens_pointer(camera: int) -> str:
    return f"/cameras/{camera}/perspective/{_LENS}"
