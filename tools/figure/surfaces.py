"""`Part`, one painted and skinned piece of a figure, and the curves and grids from which parts are made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.ndimage import map_coordinates

from tools.figure.painting import Canvas
from viewer.math import quaternions as quat
from viewer.scene.meshes import smooth_mesh

MaterialName = Literal["face", "features", "skin", "hair", "cloth"]
Weights = Mapping[str, ArrayLike]
"""Skin weights by joint, each one number or one for each vertex."""

MIRROR = np.array([-1.0, 1, 1])
SHADOW_DENSITY = 2  # pixels to the millimetre, in the mask of a drop shadow


@dataclass(frozen=True, eq=False)
class Part:
    """A triangle mesh with one material and one canvas."""

    material: MaterialName
    positions: np.ndarray  # (vertices, 3)
    normals: np.ndarray
    triangles: np.ndarray
    canvas: Canvas
    uvs: np.ndarray  # (vertices, 2) on the canvas
    weights: Weights
    morphs: Mapping[str, np.ndarray] = field(default_factory=dict)  # the positions in each expression

    def mirrored(self) -> "Part":
        """The same on the other side of the body, with the same canvas."""
        weights = {other_side(joint): weight for joint, weight in self.weights.items()}
        flipped = replace(self, normals=self.normals * MIRROR, triangles=self.triangles[:, ::-1], weights=weights)
        return flipped.warped(lambda points: points * MIRROR)

    def warped(self, warp: Callable[[np.ndarray], np.ndarray]) -> "Part":
        """With its points moved by a function that hardly turns them, since the normals stay as they are."""
        morphs = {name: warp(positions) for name, positions in self.morphs.items()}
        return replace(self, positions=warp(self.positions), morphs=morphs)


def other_side(joint: str) -> str:
    """The name of a joint's mirror image."""
    return joint.replace("left", "right") if joint.startswith("left") else joint.replace("right", "left")


def pair(*parts: Part) -> list[Part]:
    """The parts, and then their mirror images."""
    return [*parts, *(part.mirrored() for part in parts)]


def sheet(
    material: MaterialName, points: np.ndarray, canvas: Canvas, weights: Weights, normals: np.ndarray | None = None
) -> Part:
    """A part from a grid of `points` (rows, columns, 3). Seen from outside, its rows run down and its columns right.

    Points that coincide, as on a tube's seam or at its pole, share one normal.
    """
    positions, triangles = points.reshape(-1, 3), grid_triangles(*points.shape[:2])
    distinct, welded = np.unique(positions.round(3), axis=0, return_inverse=True)
    triangles = triangles[(welded[triangles] != welded[np.roll(triangles, 1, axis=1)]).all(axis=1)]
    if normals is None:
        normals = smooth_mesh("", distinct, welded[triangles]).vertices["normal"][welded]
    uvs = np.stack(np.meshgrid(canvas.column_u, canvas.row_v), axis=2).reshape(-1, 2)
    flat = {joint: np.broadcast_to(weight, points.shape[:2]).ravel() for joint, weight in weights.items()}
    return Part(material, positions, quat.normalise(normals.reshape(-1, 3)), triangles, canvas, uvs, flat)


def drop_shadow(casters: Sequence[Part], canvas: Canvas, drop: float, min_z: float, side: int = 1) -> np.ndarray:
    """A field on a canvas that is negative in the shadow of `casters`, which falls `drop` below them.

    The light comes from the front, or with a `side` of -1 from behind. Only what is beyond `min_z` on that side counts.
    """
    origin = np.array([canvas.x.min(), canvas.y.min()]) - 4
    size = np.array([canvas.x.max(), canvas.y.max()]) + 4 - origin
    mask = Image.new("L", tuple((SHADOW_DENSITY * size).astype(int)))
    pen = ImageDraw.Draw(mask)
    for corners in (part.positions[part.triangles] for part in casters):
        for triangle in corners[(side * corners[..., 2]).min(axis=1) > min_z, :, :2]:
            pen.polygon((SHADOW_DENSITY * (triangle - origin - (0, drop))).ravel().tolist(), fill=255)
    places = SHADOW_DENSITY * np.array([canvas.y - origin[1], canvas.x - origin[0]])
    covered = map_coordinates(np.asarray(mask.filter(ImageFilter.GaussianBlur(2)), float), places, order=1)
    return 128 - covered * (side * canvas.z > min_z)


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """Two triangles for each cell of a grid, with the diagonals of its right half mirroring those of its left."""
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1, None]
    is_left = (np.arange(columns - 1) < (columns - 1) / 2)[:, None]
    below = columns
    cells = np.where(is_left, [0, below, below + 1, 0, below + 1, 1], [0, below, 1, 1, below, below + 1])
    return (corners + cells).reshape(-1, 3)


def tube(
    centres: np.ndarray, radii: ArrayLike, sides: int, front: ArrayLike = quat.Z, squareness: float = 2.0
) -> np.ndarray:
    """The grid (rings, sides + 1, 3) of a tube through `centres`, with its seam at the back.

    `radii` (rings, 2) are across the tube and towards `front`. Rings are superellipses of exponent `squareness`.
    """
    tangents = quat.normalise(np.gradient(centres, axis=0))
    fronts = quat.normalise(quat.project_on_plane(np.asarray(front, float), tangents))
    across, forward = superellipse(np.linspace(-180, 180, sides + 1), squareness)
    widths, depths = np.broadcast_to(radii, (len(centres), 2)).T[..., None, None]
    sideways = np.cross(fronts, tangents)
    return centres[:, None] + widths * across[:, None] * sideways[:, None] + depths * forward[:, None] * fronts[:, None]


def superellipse(azimuths: ArrayLike, exponent: float) -> tuple[np.ndarray, np.ndarray]:
    """The x and z of a unit superellipse. An exponent of 2 makes a circle, and more a rounded square."""
    sine, cosine = np.sin(np.radians(azimuths)), np.cos(np.radians(azimuths))
    radius = (np.abs(sine) ** exponent + np.abs(cosine) ** exponent) ** (-1 / exponent)
    return sine * radius, cosine * radius


def lookup(table: ArrayLike, keys: ArrayLike) -> np.ndarray:
    """Interpolates a table's other columns by its first, smoothly and with no overshoot. The ends are held.

    The result is (columns, *keys.shape), so that it unpacks into a name for each column.
    """
    rows = np.asarray(table, float)
    curve = _pchip(rows.tobytes(), rows.shape[1])
    return np.moveaxis(curve(np.clip(keys, curve.x[0], curve.x[-1])), -1, 0)


@cache
def _pchip(table: bytes, columns: int) -> PchipInterpolator:
    rows = np.frombuffer(table).reshape(-1, columns)
    rows = rows[rows[:, 0].argsort()]
    return PchipInterpolator(rows[:, 0], rows[:, 1:])


def profile(values: ArrayLike, fractions: ArrayLike) -> np.ndarray:
    """Interpolates like `lookup` between `values` that are spread evenly from 0 to 1. One value is a constant."""
    knots = np.resize(values, max(np.size(values), 2))
    return lookup(np.column_stack([np.linspace(0, 1, len(knots)), knots]), fractions)[0]


def spline(points: ArrayLike, fractions: ArrayLike) -> np.ndarray:
    """Samples the cubic spline through `points`, which it passes at even steps from 0 to 1."""
    knots = np.asarray(points, float)
    return CubicSpline(np.linspace(0, 1, len(knots)), knots)(fractions)


def stack(*coordinates: ArrayLike) -> np.ndarray:
    """Points (..., coordinates) from arrays of their coordinates, which are broadcast together."""
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1).astype(float)
