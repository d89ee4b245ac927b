"""From rounded solids to one smooth mesh, by signed distances and surface nets."""

from collections.abc import Callable, Sequence

import numpy as np

from viewer.math import quaternions as quat

Field = Callable[[np.ndarray], np.ndarray]
"""The distance of points (count, 3) from a surface, below 0 inside it."""

SOFTENING = 0.0036  # metres over which shading hides the seams between solids
_CORNERS = np.array([(1, -1, -1), (-1, -1, 1), (-1, 1, -1), (1, 1, 1)])  # of a tetrahedron


def cone(points: np.ndarray, ends: np.ndarray, radii: Sequence[float] | np.ndarray) -> np.ndarray:
    """The distance from a tapering rod with round ends."""
    line, offsets = ends[1] - ends[0], points - ends[0]
    share = np.clip(offsets @ line / (line @ line + 1e-12), 0, 1)
    return quat.length(offsets - share[:, None] * line) - radii[0] - share * (radii[1] - radii[0])


def melted(first: np.ndarray, second: np.ndarray, width: float) -> np.ndarray:
    """The union of two solids, with a fillet where they are within `width` of each other."""
    return np.minimum(first, second) - np.maximum(width - np.abs(first - second), 0) ** 2 / (4 * width)


def mesh_of(field: Field, low: np.ndarray, high: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions, normals and triangles of a surface that lies well within the box from `low` to `high`."""
    grid = np.stack(np.meshgrid(*map(np.arange, low, high, [cell] * 3), indexing="ij"), axis=-1)
    inside = (field(grid.reshape(-1, 3)) < 0).reshape(grid.shape[:3])
    quads = []  # each joins the four cells round an edge of the grid that the surface cuts
    for axis in range(3):
        edges = np.argwhere(np.diff(inside, axis=axis))
        u, v = np.eye(3, dtype=int)[[(axis + 1) % 3, (axis + 2) % 3]]
        cells = edges[:, None] - np.array([u + v, v, 0 * u, u])
        quads.append(np.where(inside[tuple(edges.T)][:, None, None], cells, cells[:, ::-1]))
    used, corners = np.unique(np.ravel_multi_index(tuple(np.vstack(quads).T), inside.shape).T, return_inverse=True)
    corners, positions = corners.reshape(-1, 4), grid.reshape(-1, 3)[used] + cell / 2
    for _ in range(3):  # even the spacing, and settle on the surface
        positions = (positions + _averaged(positions, corners)) / 2
        positions -= _normals(field, positions, cell) * field(positions)[:, None]
    normals = _normals(field, positions, cell)
    for _ in range(round((SOFTENING / cell) ** 2)):
        normals = quat.normalise(_averaged(normals, corners))
    corners = corners[np.argsort(corners.min(axis=1))]  # neighbours together, so that each vertex is shaded once
    return positions, normals, corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _averaged(values: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Each vertex's value with its neighbours'."""
    sums = np.zeros_like(values)
    np.add.at(sums, quads, values[quads].mean(axis=1, keepdims=True))
    return sums / np.bincount(quads.ravel())[:, None]


def _normals(field: Field, points: np.ndarray, cell: float) -> np.ndarray:
    return quat.normalise(np.column_stack([field(points + corner * cell / 6) for corner in _CORNERS]) @ _CORNERS)
