"""The sculpted figure that wears the humanoid skeleton. Its shape is in assets/mannequin.toml."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, finger_bones
from viewer.scene.figure import bind, twin_of
from viewer.scene.meshes import Mesh, joined, rounded, sphere, tube
from viewer.storage.folders import ASSETS

FINGER_RADII = np.array([0.0105, 0.0098, 0.0086, 0.0076])  # at the knuckle, the two joints and the tip
AFAR = {260: (8, 0), 170: (6, -1), 60: (4, -1)}  # below so many pixels: sides, and passes; -1 skips every other ring


@cache
def mannequin() -> Mesh:
    shape = tomllib.loads((ASSETS / "mannequin.toml").read_text(encoding="utf-8"))
    coarse = _sculpt("coarse mannequin", shape, sides=12, passes=1)
    afar = ((pixels, _sculpt(f"mannequin under {pixels}", shape, *detail)) for pixels, detail in AFAR.items())
    distant = ((420, coarse), *afar)
    return replace(_sculpt("mannequin", shape, sides=24, passes=2), coarse=coarse, distant=distant)


def _sculpt(key: str, shape: dict[str, Any], sides: int, passes: int) -> Mesh:
    parts = []
    for part, material, bone in _left_and_middle(shape, sides, passes):
        part.vertices["colour"] = shape["materials"][material]
        parts.append(part)
        if bone.startswith("left"):
            parts.append(twin_of(part))
    return joined(key, parts)


def _left_and_middle(shape: dict[str, Any], sides: int, passes: int) -> Iterator[tuple[Mesh, str, str]]:
    """Each part, its material and its first bone."""
    for name, part in shape["parts"].items():
        axis, bones = "xyz".index(part["axis"]), list(part["bones"])
        rings = np.array(part["rings"])
        rings = np.vstack([rings[:-2:2], rings[-1]]) if passes < 0 else rings
        mesh = tube(name, rounded(rings, passes), axis, sides, part.get("squareness", 2))
        bind(mesh, mesh.vertices["position"][:, axis], bones, list(part["bones"].values()))
        yield mesh, part.get("material", "shell"), bones[0]
    for bone, radius in shape["balls"].items():
        ball = sphere(bone, HUMANOID.rest_positions[BONE[bone]], radius, max(sides - 2, 4))
        ball.vertices["bones"] = BONE[bone]
        yield ball, "joint", bone
    for finger in FINGERS if passes > 0 else ():  # afar they are under a pixel thick
        bones = finger_bones("left", finger)
        yield _finger(bones, 1.2 if finger == "Thumb" else 1.0, sides // 2 - 1, passes - 1), "shell", bones[0]


def _finger(bones: list[str], thickness: float, sides: int, passes: int) -> Mesh:
    steps = [*HUMANOID.offsets[[BONE[bone] for bone in bones[1:]]], HUMANOID.tip_offset(BONE[bones[-1]])]
    joints = np.concatenate([[0], np.cumsum(quat.length(np.array(steps)))])
    stations = np.array([-0.012, 0, joints[1], joints[2], joints[3] - 0.008, joints[3]])
    radii = np.interp(stations, joints, FINGER_RADII * thickness) * (0.7, 1, 1, 1, 1, 0.6)
    mesh = tube(bones[0], rounded(np.column_stack([stations, 0 * radii, 0 * radii, radii, radii]), passes), 0, sides)
    bind(mesh, mesh.vertices["position"][:, 0], bones, (joints[:-1] + joints[1:]) / 2)
    heading = quat.between(quat.X, steps[0])
    for field in ("position", "normal"):
        mesh.vertices[field] = quat.rotate(heading, mesh.vertices[field])
    mesh.vertices["position"] += HUMANOID.rest_positions[BONE[bones[0]]]
    return mesh
