"""The person of the crowd at six levels of detail, and what they wear. The shape is in assets/crowd/figure.toml."""

import math
import tomllib
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from scenes.crowd.bodies import DRAWN
from viewer.kit.figures import bind_to_bones, mirror_part
from viewer.scene.meshes import Mesh, merge_meshes, round_profile, tube
from viewer.storage.folders import ASSETS

MATERIALS = ("top", "trousers", "skin", "hair")  # crowd_person.frag finds their number where roughness would be
PALETTE = np.array(
    [
        (0.56, 0.085, 0.035),  # brick
        (0.24, 0.03, 0.05),  # wine
        (0.02, 0.06, 0.20),  # navy
        (0.015, 0.17, 0.19),  # teal
        (0.68, 0.30, 0.025),  # ochre
        (0.72, 0.20, 0.12),  # coral
        (0.10, 0.22, 0.42),  # cornflower
        (0.11, 0.20, 0.06),  # moss
    ]
)


def tints(count: int, colours: int) -> np.ndarray:
    """(count, 4) the colour of each one's top, and a number from 0 to 1 that picks all their other colours."""
    draws = np.random.default_rng(3).random((count, 3))
    tops = PALETTE[(draws[:, 0] * colours).astype(int)] * (0.85 + 0.3 * draws[:, 1:2])
    return np.column_stack([tops, draws[:, 2]]).astype(np.float32)


@cache
def figure() -> Mesh:
    parts = tomllib.loads((ASSETS / "crowd" / "figure.toml").read_text(encoding="utf-8"))
    distant = (
        (380, _sculpt(parts, "near", sides=8, passes=1)),
        (130, _sculpt(parts, "rough", sides=6)),
        (75, _sculpt(parts, "rough", sides=4)),
        (46, _sculpt(parts, "far", sides=3)),
        (20, _sculpt(parts, "speck", sides=3)),
    )
    return replace(_sculpt(parts, "close", sides=16, passes=2), lods=distant)


def _sculpt(parts: dict[str, Any], level: str, sides: int, passes: int = 0) -> Mesh:
    meshes = []
    for name, part in parts.items():
        if not passes and level not in part:
            continue
        axis, bones, rings = "xyz".index(part["axis"]), list(part["bones"]), np.array(part["rings"])
        is_limb = bones[0].startswith("left")
        own_sides = sides if is_limb or level == "speck" else max(sides, 4)
        rings = round_profile(rings, passes) if passes else rings[part[level]]
        rings[:, 3:] /= math.cos(math.pi / own_sides) ** 0.75  # few sides would make it look thin
        mesh = tube(name, rings, axis, own_sides, part.get("squareness", 2))
        bind_to_bones(mesh, mesh.vertices["position"][:, axis], bones, list(part["bones"].values()))
        if not passes:  # one bone a vertex is much the cheapest
            mesh.vertices["weights"] = (1, 0, 0, 0)
        mesh.vertices["colour"] = (1, 1, 1, MATERIALS.index(part["material"]))
        meshes += [mesh, mirror_part(mesh)] if is_limb else [mesh]
    whole = merge_meshes(f"person {level} {sides}", meshes)
    whole.vertices["bones"] = np.searchsorted(DRAWN, whole.vertices["bones"])
    return whole
