"""Skinned triangle meshes, the primitives that figures and props are modelled from, and their transforms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.scene.materials import Materials

VERTEX = np.dtype(
    [("position", "f4", 3), ("normal", "f4", 3), ("colour", "f4", 4), ("bones", "f4", 4), ("weights", "f4", 4)]
)
"""Colour is linear, and its fourth number is roughness. Up to four bones move a vertex, the heaviest first."""


@dataclass(frozen=True, eq=False)
class Mesh:
    """An indexed triangle mesh, with any simpler versions of it and any textured materials."""

    key: str  # meshes with the same key must be equal, since the renderer uploads only the first
    vertices: np.ndarray  # (count,) of VERTEX
    triangles: np.ndarray  # (count, 3), counter-clockwise from outside
    coarse: "Mesh | None" = None  # drawn instead at low quality
    lods: tuple[tuple[float, "Mesh"], ...] = ()  # levels of detail: each is drawn below so many pixels, largest first
    materials: Materials | None = None

    @cached_property
    def lod_meshes(self) -> list["Mesh"]:
        """This mesh and then its levels of detail. Each lists the coarser ones as its `lods`; the last lists itself."""
        coarser = [self.lods[index + 1 :] or self.lods[-1:] for index in range(len(self.lods))]
        return [self, *(replace(mesh, lods=lods) for (_, mesh), lods in zip(self.lods, coarser, strict=True))]

    @cached_property
    def bounding_sphere(self) -> tuple[np.ndarray, float]:
        """The centre and radius of a sphere that holds the vertices, centred on their bounding box."""
        positions = self.vertices["position"]
        centre = (positions.min(axis=0) + positions.max(axis=0)) / 2
        return centre, float(quat.length(positions - centre).max())

    @cached_property
    def bone_boxes(self) -> tuple[np.ndarray, np.ndarray]:
        """The bones that move some vertex most, and the homogeneous corners (bones, 8, 4) of those vertices' box."""
        heaviest = self.vertices["bones"][:, 0].astype(int)
        bones = np.unique(heaviest)
        groups = (self.vertices["position"][heaviest == bone] for bone in bones)
        return bones, np.array([[*product(*zip(group.min(0), group.max(0), strict=True), [1])] for group in groups])

    @cached_property
    def is_flat(self) -> bool:
        """Whether it lies in one horizontal plane, as a mark on the floor does."""
        return not np.ptp(self.vertices["position"][:, 1])

    @cached_property
    def anchors(self) -> dict[int | None, tuple[int, np.ndarray]]:
        """A bone and the homogeneous centre (4,) that it carries: of each blended primitive, and under None of all."""
        primitives = self.materials.primitives if self.materials else ()
        return {None: _anchor(self.vertices)} | {
            index: _anchor(self.vertices[np.unique(self.triangles[each.triangles])])
            for index, each in enumerate(primitives)
            if each.material.alpha_mode == "BLEND" and each.triangles
        }

    def mirror(self, signs: ArrayLike = (-1, 1, 1)) -> "Mesh":
        """A copy with each axis multiplied by its sign, still facing outwards. It has the same key and bones."""
        vertices = self.vertices.copy()
        vertices["position"] *= signs
        vertices["normal"] *= signs
        return replace(self, vertices=vertices, triangles=self.triangles[:, :: int(np.prod(np.asarray(signs)))])


def compose_trs(
    positions: np.ndarray, rotations: np.ndarray = quat.IDENTITY, scales: np.ndarray | float = 1.0
) -> np.ndarray:
    """Matrices (..., 3, 4) that scale along each axis, then rotate, then translate to `positions` (..., 3)."""
    transforms = np.empty((*positions.shape, 4), np.float32)
    transforms[..., :3] = quat.to_matrix(rotations) * np.atleast_1d(scales)[..., None, :]
    transforms[..., 3] = positions
    return transforms


def smooth_mesh(key: str, positions: np.ndarray, triangles: np.ndarray) -> Mesh:
    """A white mesh on bone 0, with area-weighted normals: smooth wherever triangles share a vertex."""
    vertices = np.zeros(len(positions), VERTEX)
    a, b, c = positions[triangles.T]
    normals = np.zeros(positions.shape)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    vertices["position"], vertices["normal"] = positions, quat.normalise(normals)
    vertices["colour"], vertices["weights"] = (1, 1, 1, 0.45), (1, 0, 0, 0)
    return Mesh(key, vertices, triangles)


def merge_meshes(key: str, parts: Sequence[Mesh]) -> Mesh:
    """One mesh with the vertices and triangles of all the parts."""
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)])
    return Mesh(key, np.concatenate([part.vertices for part in parts]), triangles)


def with_colour(mesh: Mesh, colour: Sequence[float] | np.ndarray, roughness: float = 0.7) -> Mesh:
    """A copy with the same key, and one linear colour for all its vertices or one for each."""
    vertices = mesh.vertices.copy()
    vertices["colour"][:, :3], vertices["colour"][:, 3] = colour, roughness
    return replace(mesh, vertices=vertices)


def sphere(key: str, centre: np.ndarray, radius: float, sides: int) -> Mesh:
    """A UV sphere with its poles on Y, and `sides` segments round its equator."""
    angles = np.linspace(0, np.pi, sides // 2 + 1)[:, None]
    centres, radii = centre - radius * np.cos(angles) * quat.Y, radius * np.sin(angles)
    return tube(key, np.hstack([centres, radii, radii]), 1, sides)


def subdivided_cube(cuts: Sequence[float]) -> Mesh:
    """A flat-shaded cube about the origin, each face of which is a grid with lines at `cuts`, from edge to edge."""
    row, face = len(cuts), np.array([(x, y, cuts[-1]) for y, x in product(cuts, cuts)])
    corners = np.arange(row * row).reshape(row, row)[:-1, :-1].reshape(-1, 1)
    cells = (corners + np.array([0, 1, row + 1, 0, row + 1, row])).reshape(-1, 3)
    faces = [np.roll(face * (side, 1, side), turn, axis=1) for side in (1, -1) for turn in range(3)]
    return merge_meshes(f"cube {cuts}", [smooth_mesh("face", points, cells) for points in faces])


def tube(key: str, rings: np.ndarray, axis: int, sides: int, squareness: float = 2.0) -> Mesh:
    """A closed surface lofted through `rings` (count, 5), which rise along `axis`. The first and last are its poles.

    A ring is its centre, then its radii along the other two axes in the order x, y, z. Rings are superellipses with
    the exponent `squareness`: 2 makes ellipses, and more makes rounded boxes.
    """
    angles = np.arange(sides) * 2 * np.pi / sides
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    outline = circle / (np.abs(circle) ** squareness).sum(axis=1, keepdims=True) ** (1 / squareness)
    points = np.repeat(rings[1:-1, None, :3], sides, axis=1)
    points[..., np.delete([0, 1, 2], axis)] += outline * rings[1:-1, None, 3:]
    return _loft(key, rings[[0, -1], :3], points[:, ::-1] if axis == 1 else points)


def swept_tube(key: str, rings: np.ndarray, sides: int, reference: np.ndarray = quat.X) -> Mesh:
    """A closed tube that bends through `rings` (count, 5), each across its path. The first and last are its poles.

    A ring is its centre, its radius in the direction nearest to `reference`, and its radius at right angles to that.
    """
    inner = rings[1:-1]
    tangents = quat.normalise(np.gradient(inner[:, :3], axis=0))
    normals = quat.normalise(quat.project_on_plane(reference, tangents))
    angles = (np.arange(sides) * 2 * np.pi / sides)[:, None, None]
    offsets = np.cos(angles) * normals * inner[:, 3:4] + np.sin(angles) * np.cross(tangents, normals) * inner[:, 4:]
    return _loft(key, rings[[0, -1], :3], (inner[:, :3] + offsets).swapaxes(0, 1))


def round_profile(rings: np.ndarray, passes: int) -> np.ndarray:
    """Closes a `tube`'s rings with poles, and smooths their profile by `passes` of Chaikin's corner cutting."""
    zero_radii = np.array([1, 1, 1, 0, 0])
    rings = np.concatenate([rings[:1] * zero_radii, rings, rings[-1:] * zero_radii])
    for _ in range(passes):
        cuts = np.stack([0.75 * rings[:-1] + 0.25 * rings[1:], 0.25 * rings[:-1] + 0.75 * rings[1:]], axis=1)
        rings = np.concatenate([rings[:1], cuts.reshape(-1, 5)[1:-1], rings[-1:]])
    return rings


def _anchor(vertices: np.ndarray) -> tuple[int, np.ndarray]:
    """The heaviest bone of the vertex nearest to the middle of their bounding box, and that middle."""
    positions = vertices["position"]
    centre = (positions.min(axis=0) + positions.max(axis=0)) / 2
    return int(vertices["bones"][quat.length(positions - centre).argmin(), 0]), np.append(centre, 1)


def _loft(key: str, poles: np.ndarray, points: np.ndarray) -> Mesh:
    """Joins rings of `points` (rings, sides, 3) and two poles. Rings run counter-clockwise, seen from the second."""
    positions, sides = np.concatenate([poles[:1], points.reshape(-1, 3), poles[1:]]), points.shape[1]
    grid = np.pad(1 + np.arange(len(positions) - 2).reshape(-1, sides), [(1, 1), (0, 0)])
    grid[-1] = len(positions) - 1
    beside = np.roll(grid, -1, axis=1)
    lower = np.stack([grid[1:-1], beside[1:-1], beside[2:]], axis=-1)
    upper = np.stack([grid[:-2], beside[1:-1], grid[1:-1]], axis=-1)
    triangles = np.concatenate([lower, upper]).reshape(-1, 3)
    return smooth_mesh(key, positions, triangles[np.argsort(triangles.min(axis=1), kind="stable")])
