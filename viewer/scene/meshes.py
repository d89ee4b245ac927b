"""Triangle meshes, and ways to shape and place them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from viewer.math import quaternions as quat
from viewer.scene.dress import Dress

VERTEX = np.dtype(
    [("position", "f4", 3), ("normal", "f4", 3), ("colour", "f4", 4), ("bones", "f4", 4), ("weights", "f4", 4)]
)
"""Colour is linear, with roughness in its fourth place. Up to four bones move a vertex, the heaviest first."""


@dataclass(frozen=True, eq=False)
class Mesh:
    key: str  # meshes with one key are the same, and are uploaded once
    vertices: np.ndarray  # (count,) of VERTEX
    triangles: np.ndarray  # (count, 3), counter-clockwise from outside
    coarse: "Mesh | None" = None  # stands in at low quality
    distant: tuple[tuple[float, "Mesh"], ...] = ()  # each stands in below so many pixels across, in falling order
    dress: Dress | None = None

    @cached_property
    def levels(self) -> list["Mesh"]:
        """Itself and its distant stand-ins, each with those that come after it. The last stands in for itself."""
        after = [self.distant[index + 1 :] or self.distant[-1:] for index in range(len(self.distant))]
        return [self, *(replace(mesh, distant=rest) for (_, mesh), rest in zip(self.distant, after, strict=True))]

    @cached_property
    def ball(self) -> tuple[np.ndarray, float]:
        """The middle of its vertices, and how far they reach from there."""
        points = self.vertices["position"]
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        return centre, float(quat.length(points - centre).max())

    @cached_property
    def bone_boxes(self) -> tuple[np.ndarray, np.ndarray]:
        """The bones in use, and the corners (bones, 8, 4) of a box around the vertices that each one leads."""
        leaders = self.vertices["bones"][:, 0].astype(int)
        bones = np.unique(leaders)
        points = (self.vertices["position"][leaders == bone] for bone in bones)
        return bones, np.array([[*product(*zip(own.min(0), own.max(0), strict=True), [1])] for own in points])

    def mirrored(self) -> "Mesh":
        """Left for right."""
        vertices = self.vertices.copy()
        vertices["position"][:, 0] *= -1
        vertices["normal"][:, 0] *= -1
        return replace(self, vertices=vertices, triangles=self.triangles[:, ::-1])


def smooth_mesh(key: str, positions: np.ndarray, triangles: np.ndarray) -> Mesh:
    """White, moved by bone 0, and shaded smoothly wherever triangles share a vertex."""
    vertices = np.zeros(len(positions), VERTEX)
    a, b, c = positions[triangles.T]
    normals = np.zeros(positions.shape)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    vertices["position"], vertices["normal"] = positions, quat.normalise(normals)
    vertices["colour"], vertices["weights"] = (1, 1, 1, 0.45), (1, 0, 0, 0)
    return Mesh(key, vertices, triangles)


def joined(key: str, parts: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)])
    return Mesh(key, np.concatenate([part.vertices for part in parts]), triangles)


def tube(key: str, rings: np.ndarray, axis: int, sides: int, squareness: float = 2.0) -> Mesh:
    """A closed surface through `rings` (count, 5), which rise along `axis`. The first and last are its poles.

    A ring is its centre, then its radii along the other two axes in the order x, y, z. A `squareness` of 2
    makes ellipses, and more makes rounded boxes.
    """
    angles = np.arange(sides) * 2 * np.pi / sides
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    outline = circle / (np.abs(circle) ** squareness).sum(axis=1, keepdims=True) ** (1 / squareness)
    points = np.repeat(rings[1:-1, None, :3], sides, axis=1)
    points[..., np.delete([0, 1, 2], axis)] += outline * rings[1:-1, None, 3:]
    return _skinned_over(key, rings[[0, -1], :3], points[:, ::-1] if axis == 1 else points)


def rod(key: str, stations: np.ndarray, sides: int, flat: np.ndarray = quat.X) -> Mesh:
    """A closed tube that bends through `stations` (count, 5). The first and last are its poles.

    A station is its centre, its radius in the direction nearest to `flat`, and its radius across that.
    """
    along = quat.normalise(np.gradient(stations[1:-1, :3], axis=0))
    first = quat.normalise(quat.project_on_plane(flat, along))
    angles = (np.arange(sides) * 2 * np.pi / sides)[:, None, None]
    offsets = (
        np.cos(angles) * first * stations[1:-1, 3:4] + np.sin(angles) * np.cross(along, first) * stations[1:-1, 4:]
    )
    return _skinned_over(key, stations[[0, -1], :3], (stations[1:-1, :3] + offsets).swapaxes(0, 1))


def _skinned_over(key: str, poles: np.ndarray, points: np.ndarray) -> Mesh:
    """`points` (rings, sides, 3) run counter-clockwise, as seen from the second pole."""
    positions, sides = np.concatenate([poles[:1], points.reshape(-1, 3), poles[1:]]), points.shape[1]
    grid = np.pad(1 + np.arange(len(positions) - 2).reshape(-1, sides), [(1, 1), (0, 0)])
    grid[-1] = len(positions) - 1
    beside = np.roll(grid, -1, axis=1)
    lower = np.stack([grid[1:-1], beside[1:-1], beside[2:]], axis=-1)
    upper = np.stack([grid[:-2], beside[1:-1], grid[1:-1]], axis=-1)
    triangles = np.concatenate([lower, upper]).reshape(-1, 3)
    return smooth_mesh(key, positions, triangles[np.argsort(triangles.min(axis=1), kind="stable")])


def rounded(rings: np.ndarray, passes: int) -> np.ndarray:
    """Closes a `tube`'s rings with poles, and cuts the corners of their profile `passes` times."""
    flat = np.array([1, 1, 1, 0, 0])
    rings = np.concatenate([rings[:1] * flat, rings, rings[-1:] * flat])
    for _ in range(passes):
        cuts = np.stack([0.75 * rings[:-1] + 0.25 * rings[1:], 0.25 * rings[:-1] + 0.75 * rings[1:]], axis=1)
        rings = np.concatenate([rings[:1], cuts.reshape(-1, 5)[1:-1], rings[-1:]])
    return rings


def sphere(key: str, centre: np.ndarray, radius: float, sides: int) -> Mesh:
    angles = np.linspace(0, np.pi, sides // 2 + 1)[:, None]
    centres, radii = centre - radius * np.cos(angles) * quat.Y, radius * np.sin(angles)
    return tube(key, np.hstack([centres, radii, radii]), 1, sides)


def placed(
    positions: np.ndarray, rotations: np.ndarray = quat.IDENTITY, scales: np.ndarray | float = 1.0
) -> np.ndarray:
    """Transforms (..., 3, 4) that scale along each axis, turn and then move."""
    transforms = np.empty((*positions.shape, 4), np.float32)
    transforms[..., :3] = quat.to_matrix(rotations) * np.atleast_1d(scales)[..., None, :]
    transforms[..., 3] = positions
    return transforms
