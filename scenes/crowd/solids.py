"""Flat-faced meshes from shapes on the plan. Where a vertex's roughness would be is how much of the sky it sees."""

import zlib
from collections.abc import Sequence

import numpy as np
import shapely

from scenes.crowd.bodies import in_world
from scenes.crowd.floors import polygons
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh, merge_meshes, smooth_mesh

FOOT_OPENNESS = 0.62  # of a wall, where it meets the floor


def faces(corners: np.ndarray, colour: Colour | np.ndarray, openness: np.ndarray | float = 1.0) -> Mesh:
    """From triangles or quads (count, 3 or 4, 3), counter-clockwise from outside."""
    count, sides = corners.shape[:2]
    triangles = np.arange(count)[:, None, None] * sides + np.array([(0, 1, 2), (0, 2, 3)][: sides - 2])
    mesh = smooth_mesh("faces", corners.reshape(-1, 3), triangles.reshape(-1, 3))
    mesh.vertices["colour"][:, :3] = np.broadcast_to(colour, corners.shape).reshape(-1, 3)
    mesh.vertices["colour"][:, 3] = np.broadcast_to(openness, (count, sides)).ravel()
    return mesh


def triangles_of(area: shapely.Geometry) -> np.ndarray:
    """(count, 3, 2), counter-clockwise."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(polygons(area) or shapely.Polygon()))
    return shapely.get_coordinates(shapely.orient_polygons(triangles)).reshape(-1, 4, 2)[:, :3]


def edges_of(area: shapely.Geometry) -> np.ndarray:
    """(count, 2, 2), with the area on their left."""
    rings = shapely.get_rings(shapely.orient_polygons(np.array(polygons(area), object)))
    points, owners = shapely.get_coordinates(rings, return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[owners[:-1] == owners[1:]]


def upright(edges: np.ndarray, bottom: float, top: float) -> np.ndarray:
    """Quads that face to the right of `edges`."""
    return np.concatenate([in_world(edges, height=bottom), in_world(edges[:, ::-1], height=top)], axis=1)


def prism(area: shapely.Geometry, bottom: float, top: float, colour: Colour, lid: Colour | None = None) -> Mesh:
    openness = np.array([FOOT_OPENNESS] * 2 + [1, 1]) if bottom <= 0 else 1.0
    triangles = triangles_of(area)
    parts = [faces(upright(edges_of(area), bottom, top), colour, openness)]
    parts.append(faces(in_world(triangles, height=top), lid or colour))
    if bottom > 0:  # shadows are cast by the sides that face away from the sun
        parts.append(faces(in_world(triangles[:, ::-1], height=bottom), colour, FOOT_OPENNESS))
    return merge_meshes("prism", parts)


def block(low: Sequence[float], high: Sequence[float], colour: Colour) -> Mesh:
    """Between two corners in the world."""
    return prism(shapely.box(low[0], -high[2], high[0], -low[2]), low[1], high[1], colour)


def strips(segments: np.ndarray, width: float, height: float, colour: Colour | np.ndarray) -> Mesh:
    """Lines on the floor, from `segments` (count, 2, 2)."""
    along = (segments[:, 1] - segments[:, 0]) @ (1, 1j)
    left = 0.5j * width * along / np.maximum(np.abs(along), 1e-9)
    aside = np.column_stack([left.real, left.imag])[:, None]
    return faces(in_world(np.concatenate([segments - aside, segments[:, ::-1] + aside], axis=1), height=height), colour)


def welded(mesh: Mesh) -> Mesh:
    """With each vertex once, since software rendering pays for every one."""
    rows = mesh.vertices.view("f4").reshape(len(mesh.vertices), -1).round(4)
    _, kept, places = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return Mesh(mesh.key, mesh.vertices[kept], places.ravel()[mesh.triangles])


def whole(name: str, parts: Sequence[Mesh]) -> Mesh:
    """Keyed by its content, so that the renderer sees when an edit has changed it."""
    mesh = merge_meshes(name, parts)
    return Mesh(f"{name} {len(mesh.vertices)} {zlib.crc32(mesh.vertices.tobytes())}", mesh.vertices, mesh.triangles)
