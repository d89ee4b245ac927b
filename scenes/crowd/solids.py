"""Flat-shaded meshes, made by extruding shapes on the floor plan.

A vertex's alpha, which other meshes use for roughness, is baked ambient occlusion: the fraction of the sky it sees.
"""

import zlib
from collections.abc import Sequence

import numpy as np
import shapely

from scenes.crowd.floor import complex_to_points, line_segments, polygons_in, to_world, triangulate
from viewer.scene.frame import Colour, Model
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes, smooth_mesh

BASE_SKY_FRACTION = 0.62  # where a wall meets the floor, and on undersides


def flat_faces(corners: np.ndarray, colour: Colour | np.ndarray, sky_fraction: np.ndarray | float = 1.0) -> Mesh:
    """A mesh of triangles or quads (count, 3 or 4, 3), whose corners are counter-clockwise from outside."""
    count, sides = corners.shape[:2]
    triangles = np.arange(count)[:, None, None] * sides + np.array([(0, 1, 2), (0, 2, 3)][: sides - 2])
    mesh = smooth_mesh("faces", corners.reshape(-1, 3), triangles.reshape(-1, 3))
    mesh.vertices["colour"][:, :3] = np.broadcast_to(colour, corners.shape).reshape(-1, 3)
    mesh.vertices["colour"][:, 3] = np.broadcast_to(sky_fraction, (count, sides)).ravel()
    return mesh


def area_triangles(area: shapely.Geometry) -> np.ndarray:
    """Triangles (count, 3, 2) that cover `area`, counter-clockwise."""
    triangles = shapely.orient_polygons(triangulate(polygons_in(area) or shapely.Polygon()))
    return shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]


def boundary_edges(area: shapely.Geometry) -> np.ndarray:
    """The segments (count, 2, 2) round `area`, each with the area on its left."""
    return line_segments(shapely.get_rings(shapely.orient_polygons(np.array(polygons_in(area), object))))[0]


def wall_quads(edges: np.ndarray, bottom: float, top: float) -> np.ndarray:
    """Vertical quads (count, 4, 3) that face to the right of `edges` (count, 2, 2)."""
    return np.concatenate([to_world(edges, height=bottom), to_world(edges[:, ::-1], height=top)], axis=1)


def prism(area: shapely.Geometry, bottom: float, top: float, colour: Colour, top_colour: Colour | None = None) -> Mesh:
    """`area` extruded between two heights. It has an underside only if it is off the floor."""
    sky_fractions = np.array([BASE_SKY_FRACTION, BASE_SKY_FRACTION, 1, 1]) if bottom <= 0 else 1.0
    triangles = area_triangles(area)
    parts = [flat_faces(wall_quads(boundary_edges(area), bottom, top), colour, sky_fractions)]
    parts.append(flat_faces(to_world(triangles, height=top), top_colour or colour))
    if bottom > 0:  # shadows are cast by the faces that look away from the sun
        parts.append(flat_faces(to_world(triangles[:, ::-1], height=bottom), colour, BASE_SKY_FRACTION))
    return merge_meshes("prism", parts)


def cuboid(low: Sequence[float], high: Sequence[float], colour: Colour) -> Mesh:
    """The box between two positions in the world."""
    return prism(shapely.box(low[0], -high[2], high[0], -low[2]), low[1], high[1], colour)


def floor_lines(segments: np.ndarray, width: float, height: float, colour: Colour | np.ndarray) -> Mesh:
    """Level strips along `segments` (count, 2, 2)."""
    along = (segments[:, 1] - segments[:, 0]) @ (1, 1j)
    left = complex_to_points(0.5j * width * along / np.maximum(np.abs(along), 1e-9))[:, None]
    corners = np.concatenate([segments - left, segments[:, ::-1] + left], axis=1)
    return flat_faces(to_world(corners, height=height), colour)


def merge_hashed(name: str, parts: Sequence[Mesh]) -> Mesh:
    """One mesh whose key has a hash of its content, so that the renderer uploads it again after an edit."""
    mesh = merge_meshes(name, parts)
    return Mesh(f"{name} {len(mesh.vertices)} {zlib.crc32(mesh.vertices.tobytes())}", mesh.vertices, mesh.triangles)


def static_model(mesh: Mesh, shader: str, casts: bool = False, scenery: bool = True) -> Model:
    """One untinted instance of `mesh`, at the origin."""
    return Model(mesh, compose_trs(np.zeros((1, 1, 3))), np.ones((1, 4)), shader, casts_shadow=casts, scenery=scenery)
