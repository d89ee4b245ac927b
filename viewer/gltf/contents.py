"""Tells what a glTF file is for, so that a dropped one becomes a stage or a camera track, and not an avatar or a take.

A file that cannot be read is neither: the reader of avatars or of takes then says what is wrong with it.
"""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from viewer.errors import UserError
from viewer.file_kinds import gltf_has_meshes
from viewer.gltf.document import GltfDocument
from viewer.gltf.meshes import read_triangle_corners
from viewer.gltf.nodes import find_humanoids, read_node_tree
from viewer.gltf.scenery import INSTANCING
from viewer.motion.formats.motion_file import MAX_JOINTS

MIN_FLOOR_FRACTION = 0.35  # of its footprint, that scenery covers with level faces; a ball covers 0.1
MIN_LEVEL_NORMAL = 0.96  # the y of a level face's normal: about 16 degrees
MIN_WIDTH = 0.4  # of scenery's footprint the narrow way, in heights


def is_scenery_file(path: Path) -> bool:
    """Whether a file is a place: it has a floor or ground, and no skin, humanoid or animated morph targets."""
    return gltf_has_meshes(path) and _passes(_is_scenery, path)


def is_camera_file(path: Path) -> bool:
    """Whether a file has a camera, no mesh, and no animation but that of cameras and of what they hang from."""
    return not gltf_has_meshes(path) and _passes(_is_camera_track, path)


def _passes(test: Callable[[GltfDocument], bool], path: Path) -> bool:
    try:
        return _cached_test(test, path, path.stat().st_mtime_ns)
    except (OSError, UserError):
        return False


@lru_cache(16)  # one drop asks several times
def _cached_test(test: Callable[[GltfDocument], bool], path: Path, _modified: int) -> bool:
    document = GltfDocument(path, (INSTANCING,))
    with document.reporting_damage():
        return test(document)


def _is_scenery(document: GltfDocument) -> bool:
    is_vrm = bool(document.extension("VRM") or document.extension("VRMC_vrm"))
    if is_vrm or document.items("skins") or any(target.get("path") == "weights" for target in _targets(document)):
        return False
    if len(document.items("nodes")) > MAX_JOINTS or INSTANCING in document.items("extensionsUsed"):
        return True  # no avatar could be made of it
    tree = read_node_tree(document)
    return _has_floor(read_triangle_corners(document, tree)) and not find_humanoids(document, tree)


def _has_floor(corners: np.ndarray) -> bool:
    """Whether level faces cover much of a broad footprint. Sky domes are left out of that, as outliers."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).astype(float) / 2
    is_level = np.abs(normals[:, 1]) > MIN_LEVEL_NORMAL * np.linalg.norm(normals, axis=1)
    if not is_level.any():
        return False
    level_area = max(normals[is_level, 1].clip(0).sum(), -normals[is_level, 1].clip(None, 0).sum())
    width, height, depth = np.ptp(corners.reshape(-1, 3), axis=0)
    inner_width, _, inner_depth = np.ptp(np.percentile(corners.reshape(-1, 3), [10, 90], axis=0), axis=0)
    return bool(min(width, depth) > MIN_WIDTH * height and level_area > MIN_FLOOR_FRACTION * inner_width * inner_depth)


def _is_camera_track(document: GltfDocument) -> bool:
    tree = read_node_tree(document)
    cameras = [joint for node, joint in tree.joints.items() if "camera" in document.item("nodes", node)]
    rig = {joint for camera in cameras for joint in tree.skeleton.path_from_root(camera)}
    animated = {tree.joints.get(target["node"]) for target in _targets(document) if "node" in target}
    return bool(cameras) and not document.items("skins") and len(animated - rig) <= 1  # one may be its aim


def _targets(document: GltfDocument) -> list[dict]:
    return [channel["target"] for each in document.items("animations") for channel in each.get("channels", [])]
