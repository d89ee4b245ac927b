"""Nails and a sleeve, bound to the same bones as the skin."""

from dataclasses import replace
from functools import cache

import numpy as np

from scenes.guitar.hand.anatomy import DIGITS, DIP, PAD, RADII, WRIST
from scenes.guitar.hand.skin import BARE_ARM, BOUND, FOREARM, bone_of
from scenes.guitar.neck import MM
from viewer.scene.meshes import Mesh, joined, rounded, smooth_mesh, tube

NAIL, NAIL_EDGE = (0.66, 0.36, 0.31, 100), (0.8, 0.62, 0.5, 100)  # see skin.frag
CLOTH = (0.022, 0.034, 0.045, 0.9)
SLEEVE_END = 0.33  # metres from the wrist


def with_nails(skin: Mesh) -> Mesh:
    hand = joined(f"{skin.key} and nails", [skin, *map(_nail, range(len(DIGITS)))])
    return replace(hand, coarse=skin.coarse and with_nails(skin.coarse))


def _nail(digit: int, rings: int = 3, sides: int = 14) -> Mesh:
    """A rounded square, wrapped over the back of the fingertip, with its rim sunk in the skin."""
    angles, out = np.arange(sides) * 2 * np.pi / sides, np.linspace(0.05, 1, rings)[:, None] ** 0.6
    outline = np.array([np.cos(angles), np.sin(angles)])
    across, along = (outline / (np.abs(outline) ** 3).sum(axis=0) ** (1 / 3))[:, None] * out
    radius = RADII[digit, PAD]
    turn, y = 0.82 * across, radius * (0.9 * along - 0.3)
    height = np.sqrt(radius**2 - np.maximum(y, 0) ** 2) - 0.09 * np.minimum(y, 0) + MM * (0.15 - 0.75 * out**8)
    local = np.stack([height * np.sin(turn), y, -height * np.cos(turn)], axis=-1).reshape(-1, 3)
    ring = np.arange(rings * sides).reshape(rings, sides)
    after = np.roll(ring, -1, axis=1)
    quads = np.stack([ring[:-1], after[:-1], after[1:], ring[1:]], axis=-1)[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    middle = [(0, side + 1, side) for side in range(1, sides - 1)]
    nail = smooth_mesh("", BOUND.points[digit, PAD] + local @ BOUND.rotations[digit, DIP].T, np.vstack([quads, middle]))
    nail.vertices["bones"][:, 0] = bone_of(digit, DIP)
    nail.vertices["colour"] = np.where(along.reshape(-1, 1) > 0.85, NAIL_EDGE, NAIL)
    return nail


@cache
def sleeve() -> Mesh:
    """A knitted cuff, and folds where the rest is pushed up."""
    cuff = BARE_ARM - 0.022
    lengths = np.array([cuff, cuff + 0.004, cuff + 0.03, cuff + 0.036, *np.linspace(cuff + 0.052, SLEEVE_END, 9)])
    radii = np.array([30, 32, 33, 31.5, 41, 38, 44, 41, 46, 44, 47, 46, 46]) * MM
    centres = WRIST + lengths[:, None] * (0, -1, 0) + (-1 * MM, 0, 0)
    mesh = tube("sleeve", rounded(np.column_stack([centres, radii + 7 * MM, radii - 2 * MM])[::-1], 1), 1, 14)
    mesh.vertices["bones"][:, 0], mesh.vertices["colour"] = FOREARM, CLOTH
    return mesh
