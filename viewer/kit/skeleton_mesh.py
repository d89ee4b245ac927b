"""The mesh of the dancing skeleton: a skull, ribs, a pelvis and long bones, skinned to the humanoid.

assets/skeleton.toml has the shapes of the skull and the large bones, and the small ones are generated here. Lengths are
metres in the rest pose. Only the middle and the left side are modelled, and the right is a mirror image.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from viewer.kit.figures import bind_to_bones, mirror_part
from viewer.math import quaternions as quat
from viewer.math.filters import interpolate_columns, smoothstep
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, finger_bones
from viewer.scene.meshes import Mesh, merge_meshes, round_profile, smooth_mesh, swept_tube, tube
from viewer.storage.folders import ASSETS

IVORY = np.array([0.84, 0.79, 0.68, 0.4])  # linear colour, and roughness
_TRUNK_HEIGHTS = {"hips": 1.0, "spine": 1.12, "chest": 1.24, "upperChest": 1.4, "neck": 1.53, "head": 1.6}
_SPINE_CURVE = ([1.03, 1.12, 1.25, 1.37, 1.48, 1.6], [-0.046, -0.03, -0.06, -0.068, -0.036, -0.016])  # y and z
_RIB_WIDTHS = (0.066, 0.1, 0.122, 0.135, 0.142, 0.143, 0.138, 0.126)  # metres from the middle, top rib first


@dataclass(frozen=True)
class _LevelOfDetail:
    sides: int  # of a tube
    passes: int  # of rounding

    def bone_tube(self, bone: str, stations: Any, flat_axis: Any = quat.X, is_slim: bool = False) -> Mesh:
        """A tube through `stations`, each a position and two radii. With no `bone`, it is skinned to the trunk."""
        profile = round_profile(np.array(stations, float), self.passes - is_slim)
        mesh = swept_tube(bone, profile, self.sides * 2 // 3 if is_slim else self.sides, np.array(flat_axis, float))
        heights = {bone: 0.0} if bone else _TRUNK_HEIGHTS
        bind_to_bones(mesh, mesh.vertices["position"][:, 1], [*heights], [*heights.values()])
        mesh.vertices["colour"] = IVORY
        return mesh


@cache
def skeleton_mesh() -> Mesh:
    """The skeleton's mesh, with a coarse version of itself."""
    shape = tomllib.loads((ASSETS / "skeleton.toml").read_text(encoding="utf-8"))
    coarse = _build_mesh("coarse skeleton", shape, _LevelOfDetail(6, 1))
    return replace(_build_mesh("skeleton", shape, _LevelOfDetail(12, 2)), coarse=coarse)


def _build_mesh(key: str, shape: dict[str, Any], detail: _LevelOfDetail) -> Mesh:
    rods = (detail.bone_tube(part["bone"], part["stations"], part.get("flat", quat.X)) for part in shape["rods"])
    parts = [_skull(shape["skull"], detail), *rods]
    for build in (_vertebrae, _ribs, _teeth, _hand, _toes):
        parts += build(detail)
    right_side = [mirror_part(part) for part in parts if part.vertices["position"][:, 0].mean() > 0.002]
    return merge_meshes(key, parts + right_side)


def _skull(shape: dict[str, Any], detail: _LevelOfDetail) -> Mesh:
    """The skull. Its hollows are pressed in and darkened, since no light reaches into a real one."""
    rings = round_profile(np.array(shape["rings"]), 2)
    samples = np.interp(np.linspace(0, 1, 5 * detail.sides), [0, 0.75, 1], np.array([0, 0.66, 1]) * (len(rings) - 1))
    smooth = tube("skull", interpolate_columns(samples, np.arange(len(rings)), rings), 1, 6 * detail.sides, 2.25)
    positions, darkness = smooth.vertices["position"].copy(), np.zeros(len(smooth.vertices))
    for x, y, width, height, depth in shape["hollows"]:
        reach = np.hypot((np.abs(positions[:, 0]) - x) / width, (positions[:, 1] - y) / height)
        inside = smoothstep((1.15 - reach) / 0.45) * (positions[:, 2] > 0.02)
        positions[:, 2] -= depth * np.maximum(inside - darkness, 0)
        darkness = np.maximum(darkness, inside)
    skull = smooth_mesh("skull", positions, smooth.triangles)
    skull.vertices["colour"] = IVORY + smoothstep(1.3 * darkness)[:, None] * ((0.01, 0.008, 0.008, 1) - IVORY)
    skull.vertices["bones"] = BONE["head"]
    return skull


def _vertebrae(detail: _LevelOfDetail) -> Iterator[Mesh]:
    for height in 1.045 + 0.55 * np.linspace(0, 1, 18) ** 0.9:
        radius, half = np.interp(height, [1.05, 1.3, 1.55], [0.026, 0.018, 0.017]), 0.0125 - 0.006 * (height - 1.2)
        heights = height + half * np.array([-1, -0.6, 0.6, 1])
        body = [(0, y, np.interp(y, *_SPINE_CURVE), radius, 0.85 * radius) for y in heights]
        yield detail.bone_tube("", body, is_slim=detail.passes == 1)
        if height < 1.5 and detail.passes > 1:
            spinous_process = np.add([(0, 0, 0, 0.012, 0.01), (0, -0.01, -0.04, 0.004, 0.007)], (*body[1][:3], 0, 0))
            yield detail.bone_tube("", spinous_process, is_slim=True)


def _ribs(detail: _LevelOfDetail) -> Iterator[Mesh]:
    """The left ribs. Each drops from the spine round the side, and rises to the breastbone. The lowest stop short."""
    for index, width in enumerate(_RIB_WIDTHS):
        top = 1.468 - 0.033 * index
        angles = np.linspace(0.12, np.pi - 0.1 - 0.33 * max(index - 4, 0), 10)
        back, front = np.interp(top, *_SPINE_CURVE) - 0.022 - 0.012 * min(index, 2), min(0.058 + 0.02 * index, 0.116)
        drop = (0.034 + 0.005 * index) * (1 - np.cos(np.minimum(1.32 * angles, 4))) / 2 + 0.004 * angles
        depths = (back + front) / 2 - (front - back) / 2 * np.cos(angles) + 0.03 * np.exp(-((angles / 0.45) ** 2))
        radii = np.broadcast_to([0.009, 0.0055], (len(angles), 2))
        stations = np.column_stack([width * np.sin(angles), top - drop, depths, radii])
        yield detail.bone_tube("", stations, quat.Y, is_slim=True)


def _teeth(detail: _LevelOfDetail) -> Iterator[Mesh]:
    for angle in np.arange(0.14, 1.3, 0.27):
        for bone, bottom, top, reach in (("head", 1.568, 1.588, 0.091), ("jaw", 1.549, 1.565, 0.089)):
            x, z = 0.032 * np.sin(angle), reach - 0.036 * (1 - np.cos(angle))
            yield detail.bone_tube(bone, [(x, y, z, 0.0046, 0.0046) for y in (bottom, top)], is_slim=True)


def _hand(detail: _LevelOfDetail) -> Iterator[Mesh]:
    for finger in FINGERS:
        bones = finger_bones("left", finger)
        joints = [*HUMANOID.rest_positions[[BONE[bone] for bone in bones]]]
        joints.append(joints[-1] + HUMANOID.tip_offset(BONE[bones[-1]]))
        for bone, start, end, radius in zip(bones, joints, joints[1:], (0.0078, 0.007, 0.006), strict=False):
            yield _small_bone(detail, bone, start, end, radius)
        if finger != "Thumb":
            wrist = HUMANOID.rest_positions[BONE["leftHand"]]
            yield _small_bone(detail, "leftHand", wrist + (joints[0] - wrist) * (0.28, 0, 0.6), joints[0], 0.008)


def _toes(detail: _LevelOfDetail) -> Iterator[Mesh]:
    toes = ((-0.028, 0.062, 0.0125), (-0.006, 0.06, 0.009), (0.012, 0.052, 0.0085), (0.03, 0.04, 0.008))
    for across, length, radius in toes:
        ball = np.array([0.09 + across, 0.013, 0.07 + length])
        yield _small_bone(detail, "leftFoot", np.array([0.09 + 0.65 * across, 0.048, 0.05]), ball, radius)
        yield _small_bone(detail, "leftToes", ball, ball + np.array([0, -0.003, length]), 0.9 * radius)


def _small_bone(detail: _LevelOfDetail, bone: str, start: np.ndarray, end: np.ndarray, radius: float) -> Mesh:
    shape = ((0.03, 1), (0.3, 0.62), (0.7, 0.62), (0.97, 1)) if detail.passes > 1 else ((0.03, 0.95), (0.97, 0.8))
    stations = [(*(start + (end - start) * fraction), radius * scale, radius * scale) for fraction, scale in shape]
    return detail.bone_tube(bone, stations, quat.Y, is_slim=True)
