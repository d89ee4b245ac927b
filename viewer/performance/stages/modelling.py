"""The shapes that sets are modelled from. Each function makes all its copies at once, so a set builds in a moment.

A `colour` is linear, and may be one for each copy. Azimuths are yaws: from +Z, the audience, towards +X.
"""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.math.ground import from_ground
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes, smooth_mesh, sphere, subdivided_cube, with_colour

WHITE = (1.0, 1.0, 1.0)


def on_circle(radius: ArrayLike, azimuths: ArrayLike, heights: ArrayLike = 0.0) -> np.ndarray:
    """Positions (..., 3) round the Y axis. The three broadcast."""
    return from_ground(np.multiply(radius, np.exp(1j * np.asarray(azimuths))), heights)


def points(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> np.ndarray:
    """Positions (..., 3) from coordinates that broadcast."""
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def copies(mesh: Mesh, transforms: np.ndarray, colour: ArrayLike = WHITE) -> Mesh:
    """One mesh with a copy for each of `transforms` (count, 3, 4)."""
    count, axes = len(transforms), transforms[..., :3]
    vertices = np.tile(mesh.vertices, (count, 1))
    vertices["position"] = mesh.vertices["position"] @ axes.swapaxes(1, 2) + transforms[:, None, :, 3]
    vertices["normal"] = quat.normalise(mesh.vertices["normal"] @ np.linalg.inv(axes))
    vertices["colour"][..., :3] *= np.reshape(colour, (-1, 1, 3))
    triangles = mesh.triangles + len(mesh.vertices) * np.arange(count)[:, None, None]
    return Mesh("", vertices.ravel(), triangles.reshape(-1, 3))


def rigged_copies(key: str, mesh: Mesh, count: int, colour: ArrayLike = WHITE) -> Mesh:
    """Copies with a bone each, for props that move. A software renderer draws those faster than instances."""
    rigged = copies(mesh, compose_trs(np.zeros((count, 3))), colour)
    rigged.vertices["bones"][:, 0] = np.arange(count).repeat(len(mesh.vertices))
    return replace(rigged, key=key)


def placed(
    mesh: Mesh, positions: ArrayLike, yaws: ArrayLike = 0.0, scales: ArrayLike = 1.0, colour: ArrayLike = WHITE
) -> Mesh:
    """Copies of a mesh at `positions` (..., 3), each scaled along its own axes and turned about Y."""
    transforms = compose_trs(np.reshape(positions, (-1, 3)), quat.about_axis(quat.Y, yaws), np.asarray(scales))
    return copies(mesh, transforms, colour)


def boxes(
    centres: ArrayLike, sizes: ArrayLike, colour: ArrayLike, yaws: ArrayLike = 0.0, roughness: float = 0.7
) -> Mesh:
    """Boxes of `sizes` (3,) or (count, 3)."""
    return placed(with_colour(_cube(), WHITE, roughness), centres, yaws, sizes, colour)


def balls(centres: ArrayLike, radii: ArrayLike, colour: ArrayLike, sides: int, roughness: float = 0.7) -> Mesh:
    ball = with_colour(sphere("", np.zeros(3), 1, sides), WHITE, roughness)
    return placed(ball, centres, 0.0, np.reshape(radii, (-1, 1)), colour)


def struts(
    starts: ArrayLike, ends: ArrayLike, radius: float, colour: ArrayLike, sides: int = 4, roughness: float = 0.4
) -> Mesh:
    """Open tubes from `starts` to `ends` (..., 3), which broadcast."""
    starts, ends = (each.reshape(-1, 3) for each in np.broadcast_arrays(starts, ends))
    tube = with_colour(revolve([(1, 0), (1, 1)], WHITE, sides), WHITE, roughness)
    scales = points(radius, quat.length(ends - starts), radius)
    return copies(tube, compose_trs(starts, quat.between(quat.Y, quat.normalise(ends - starts)), scales), colour)


def sheet(grid: ArrayLike, colour: ArrayLike = WHITE, roughness: float = 0.7) -> Mesh:
    """A smooth surface through a grid (rows, columns, 3). From its front, columns run to the right and rows upwards."""
    rows, columns, _ = np.shape(grid)
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    triangles = (corners + np.array([0, 1, columns, columns, 1, columns + 1])).reshape(-1, 3)
    return with_colour(smooth_mesh("", np.reshape(grid, (-1, 3)), triangles), np.asarray(colour), roughness)


def revolve(profile: ArrayLike, colour: ArrayLike, sides: int, span: tuple[float, float] = (0, 2 * np.pi)) -> Mesh:
    """A surface of revolution over a span of azimuths, with a crease at each (radius, height) of its profile.

    It faces outwards where the profile rises, and upwards where the profile runs inwards.
    """
    azimuths = np.linspace(*span, sides + 1)
    bands = []
    for (low_radius, low), (high_radius, high) in pairwise(np.asarray(profile)):
        band = sheet([on_circle(low_radius, azimuths, low), on_circle(high_radius, azimuths, high)], colour)
        normals = on_circle(high - low, azimuths, low_radius - high_radius)  # exact, so that no seam shows
        band.vertices["normal"] = np.tile(quat.normalise(normals), (2, 1))
        bands.append(band)
    return merge_meshes("", bands)


def floor_rectangle(half_width: float, back: float, front: float, height: float = 0.0) -> Mesh:
    """A level rectangle that faces up, between those values of z."""
    return sheet(points([-half_width, half_width], height, [[front], [back]]))


def upright_rectangle(left: tuple[float, float], right: tuple[float, float], bottom: float, top: float) -> Mesh:
    """A wall from one (x, z) to another, left and right as seen from its front."""
    return sheet(points([left[0], right[0]], [[bottom], [top]], [left[1], right[1]]))


def two_sided(mesh: Mesh) -> Mesh:
    """A thin surface with its back, which is lit as its front is."""
    return replace(mesh, triangles=np.concatenate([mesh.triangles, mesh.triangles[:, ::-1]]))


def potted_plant(pot_colour: ArrayLike, seed: int) -> Mesh:
    """A pot of long arching leaves, about 1.3 m tall."""
    random, along = np.random.default_rng(seed), np.linspace(0, 1, 6)[:, None]
    half_widths = 0.085 * np.array([0.06, 0.1, 0.85, 1, 0.7, 0.02])[:, None] * (-1, 1)
    leaves = []
    for index, lean in enumerate(np.linspace(0.1, 1, 15)):
        spine_y, spine_z = (1.15 - 0.3 * lean) * along - 0.45 * lean * along**3, 0.62 * lean * along**1.6
        green = np.array([0.06, 0.2, 0.045]) * random.uniform(0.6, 1.5)
        leaves.append(placed(sheet(points(-half_widths, spine_y, spine_z), green), (0, 0.3, 0), 2.4 * index + seed))
    pot = revolve([(0.15, 0), (0.21, 0.38), (0.18, 0.38), (0.18, 0.33), (0, 0.33)], pot_colour, 16)
    return merge_meshes("", [pot, two_sided(merge_meshes("", leaves))])


@cache
def _cube() -> Mesh:
    return subdivided_cube((-0.5, 0.5))
