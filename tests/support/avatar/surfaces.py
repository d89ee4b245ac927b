"""Surfaces as grids of points, and their skin weights."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator

from tests.support.avatar.rig import POSITION

X, Y, Z = np.eye(3)


@dataclass
class Surface:
    """A skinned triangle mesh with one material."""

    material: str
    points: np.ndarray  # (vertices, 3)
    normals: np.ndarray
    uvs: np.ndarray
    triangles: np.ndarray
    weights: dict = field(default_factory=lambda: {"head": 1.0})  # by bone: one weight, or one for each vertex
    morphs: dict = field(default_factory=dict)  # by name: (vertices, 3) displacements

    def bind_to(self, bone):
        return replace(self, weights={bone: 1.0})

    def bind_to_chain(self, bones, blend):
        """A copy skinned to a chain, passing from each bone to the next within `blend` metres of their joint."""
        weights, rest = {}, 1.0
        for bone, child in pairwise(bones):
            past = smoothstep(
                (self.points - POSITION[child]) @ normalise(POSITION[child] - POSITION[bone]), -blend, blend
            )
            weights[bone], rest = rest * (1 - past), rest * past
        return replace(self, weights=weights | {bones[-1]: rest})

    def blend_towards(self, bone, fraction):
        """A copy with `fraction` of each vertex's weight moved to `bone`."""
        weights = {name: weight * (1 - fraction) for name, weight in self.weights.items()}
        return replace(self, weights=weights | {bone: weights.get(bone, 0) + fraction})

    def mirrored(self):
        """The mirror image on the right of a surface on the left."""
        flip = (-1, 1, 1)
        weights = {bone.replace("left", "right"): weight for bone, weight in self.weights.items()}
        morphs = {name.replace("Left", "Right"): deltas * flip for name, deltas in self.morphs.items()}
        points, normals = self.points * flip, self.normals * flip
        return Surface(self.material, points, normals, self.uvs, self.triangles[:, ::-1], weights, morphs)


def normalise(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)


def smoothstep(value, low, high):
    fraction = np.clip((value - low) / (high - low), 0, 1)
    return fraction * fraction * (3 - 2 * fraction)


def both_sides(parts):
    return [*parts, *(part.mirrored() for part in parts)]


def grid_surface(material, grid):
    """A surface through `grid` (rows, columns, 3). From the front, rows run down and columns to the right."""
    rows, columns, _ = grid.shape
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    points = grid.reshape(-1, 3)
    corners = points[triangles]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    _, welded = np.unique(np.rint(points * 1e6).astype(int) @ (1, 1 << 21, 1 << 42), return_inverse=True)
    normals = np.zeros_like(points)
    np.add.at(normals, welded[triangles], areas[:, None])
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), -1).reshape(-1, 2)
    return Surface(material, points, normalise(normals[welded]), uvs, triangles[np.linalg.norm(areas, axis=1) > 1e-13])


def tube(material, sections, front=Z, steps=3, around=16):
    """A smooth loft. Each section is x, y, z, half the width, and half the depth towards `front`.

    A section of no size rounds an end off. `front` may differ from ring to ring.
    """
    sections = np.array(sections, float)
    sections[:, 3:] **= 2
    rings = PchipInterpolator(np.arange(len(sections)), sections)(
        np.linspace(0, len(sections) - 1, steps * (len(sections) - 1) + 1)
    )
    centres, radii = rings[:, :3], np.sqrt(np.abs(rings[:, 3:]).round(12))
    onward = normalise(np.gradient(centres, axis=0))
    sideways = normalise(np.cross(front(centres) if callable(front) else front, onward))
    forward = np.cross(onward, sideways)
    angles = np.linspace(-np.pi, np.pi, around + 1)[:, None]
    spokes = np.sin(angles) * (sideways * radii[:, :1])[:, None] + np.cos(angles) * (forward * radii[:, 1:])[:, None]
    return grid_surface(material, centres[:, None] + spokes)


def ellipsoid(material, centre, radii, rings=8):
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rings + 1), np.linspace(-np.pi, np.pi, 2 * rings + 1), indexing="ij"
    )
    return grid_surface(material, np.add(centre, on_sphere(around, down) * radii))


def on_sphere(around, down):
    """Points on the unit sphere. The angle `around` runs from the front to the left, and `down` from the top."""
    return np.stack(np.broadcast_arrays(np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)), -1)
