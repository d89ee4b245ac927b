"""The sculpted figure that wears the humanoid skeleton. Its shape is in assets/mannequin.toml."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from assets import ASSETS
from viewer.motion import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, finger_bones
from viewer.scene.meshes import Mesh, joined, placed, rounded, sphere, tube

FINGER_RADII = np.array([0.0105, 0.0098, 0.0086, 0.0076])  # at the knuckle, the two joints and the tip
_TWIN = np.array([BONE[name.replace("left", "right")] for name in HUMANOID.names])


@cache
def mannequin() -> Mesh:
    shape = tomllib.loads((ASSETS / "mannequin.toml").read_text(encoding="utf-8"))
    return replace(_sculpt("mannequin", shape, sides=24, passes=2), coarse=_sculpt("coarse mannequin", shape, 12, 1))


def skinning(pose: WorldPose, scale: float = 1.0) -> np.ndarray:
    """The mannequin's bone transforms (..., bones, 3, 4), with the pose scaled about the world's origin."""
    origins = pose.positions - quat.rotate(pose.rotations, HUMANOID.rest_positions)
    return placed(origins * scale, pose.rotations, scale)


def _sculpt(key: str, shape: dict[str, Any], sides: int, passes: int) -> Mesh:
    parts = []
    for part, material, bone in _left_and_middle(shape, sides, passes):
        part.vertices["colour"] = shape["materials"][material]
        parts.append(part)
        if bone.startswith("left"):
            parts.append(twin := part.mirrored())
            twin.vertices["bones"] = _TWIN[part.vertices["bones"].astype(int)]
    return joined(key, parts)


def _left_and_middle(shape: dict[str, Any], sides: int, passes: int) -> Iterator[tuple[Mesh, str, str]]:
    """Each part, its material and its first bone."""
    for name, part in shape["parts"].items():
        axis, bones = "xyz".index(part["axis"]), list(part["bones"])
        mesh = tube(name, rounded(np.array(part["rings"]), passes), axis, sides, part.get("squareness", 2))
        _bind(mesh, mesh.vertices["position"][:, axis], bones, list(part["bones"].values()))
        yield mesh, part.get("material", "shell"), bones[0]
    for bone, radius in shape["balls"].items():
        ball = sphere(bone, HUMANOID.rest_positions[BONE[bone]], radius, sides - 2)
        ball.vertices["bones"] = BONE[bone]
        yield ball, "joint", bone
    for finger in FINGERS:
        bones = finger_bones("left", finger)
        yield _finger(bones, 1.2 if finger == "Thumb" else 1.0, sides // 2 - 1, passes - 1), "shell", bones[0]


def _finger(bones: list[str], thickness: float, sides: int, passes: int) -> Mesh:
    steps = [*HUMANOID.offsets[[BONE[bone] for bone in bones[1:]]], HUMANOID.tip_offset(BONE[bones[-1]])]
    joints = np.concatenate([[0], np.cumsum(quat.length(np.array(steps)))])
    stations = np.array([-0.012, 0, joints[1], joints[2], joints[3] - 0.008, joints[3]])
    radii = np.interp(stations, joints, FINGER_RADII * thickness) * (0.7, 1, 1, 1, 1, 0.6)
    mesh = tube(bones[0], rounded(np.column_stack([stations, 0 * radii, 0 * radii, radii, radii]), passes), 0, sides)
    _bind(mesh, mesh.vertices["position"][:, 0], bones, (joints[:-1] + joints[1:]) / 2)
    heading = quat.between(quat.X, steps[0])
    for field in ("position", "normal"):
        mesh.vertices[field] = quat.rotate(heading, mesh.vertices[field])
    mesh.vertices["position"] += HUMANOID.rest_positions[BONE[bones[0]]]
    return mesh


def _bind(mesh: Mesh, along: np.ndarray, bones: list[str], centres: Sequence[float]) -> None:
    """Shares each vertex between the two bones whose `centres` it lies between."""
    weights = np.column_stack([np.interp(along, centres, own) for own in np.eye(len(bones))])
    heaviest_first = np.argsort(-weights, axis=1)
    mesh.vertices["bones"][:, : len(bones)] = np.array([BONE[bone] for bone in bones])[heaviest_first]
    mesh.vertices["weights"][:, : len(bones)] = np.take_along_axis(weights, heaviest_first, axis=1)
