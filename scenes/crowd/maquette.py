"""The architect's model of a site: a board on a table, and all that stands on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from scenes.crowd import structures
from scenes.crowd.bodies import in_world
from scenes.crowd.scenario import Scenario
from scenes.crowd.sites import INLAID, Site
from scenes.crowd.solids import edges_of, faces, prism, triangles_of, upright, welded, whole
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh

FLOOR, BOARD, BOARD_EDGE, TABLE = (0.43, 0.39, 0.33), (0.42, 0.27, 0.13), (0.4, 0.24, 0.11), (0.085, 0.115, 0.145)
OBSTACLE, OBSTACLE_HEIGHT = (0.1, 0.13, 0.16), 0.7
INLAYS: dict[str, Colour] = {"paving": (0.68, 0.63, 0.54), "carpet": (0.17, 0.2, 0.24)}
SHADE = ((0.0, 0.2, 0.8), (0.55, 0.8, 1.0))  # metres from a wall, and how much of the sky the floor sees there


@dataclass(frozen=True, eq=False)
class Maquette:
    origin: np.ndarray  # (2,) the point of the plan that is the origin of the picture's world
    radius: float  # about there
    standing: Mesh
    trim: Mesh  # casts no shadow
    ground: Mesh
    table: Mesh


def maquette_of(scenario: Scenario, site: Site) -> Maquette:
    outline = shapely.union_all([scenario.floor, *(feature.shape for feature in site.features)]).oriented_envelope
    origin, margin = np.array(outline.centroid.coords[0]), 0.35 + outline.length / 300

    def local(shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, lambda points: points - origin)

    features = [replace(feature, shape=local(feature.shape)) for feature in site.features]
    solids, obstacles = [it for it in features if it.kind not in INLAID], [*map(local, scenario.obstacles)]
    board, floor = local(outline).buffer(margin, join_style="mitre"), local(scenario.floor)
    random = np.random.default_rng(0)
    standing = [mesh for feature in solids for mesh in structures.meshes_of(feature, random)]
    standing += [prism(obstacle, 0, OBSTACLE_HEIGHT, OBSTACLE) for obstacle in obstacles]

    regions = [(board.difference(floor), BOARD)]
    for inlay in (feature for feature in features if feature.kind in INLAID):
        regions.append((floor.intersection(inlay.shape), INLAYS[inlay.kind]))
        floor = floor.difference(inlay.shape)
    walls = shapely.union_all([feature.shape for feature in solids] + obstacles)
    ground = [*_shaded([*regions, (floor, FLOOR)], walls, np.array(SHADE), 0)]
    trim = [mesh for mesh in standing if mesh.key == structures.TRIM]
    standing = [mesh for mesh in standing if mesh.key != structures.TRIM]
    trim.append(faces(upright(edges_of(board), -margin, 0), BOARD_EDGE, np.array([0.5, 0.5, 1, 1])))

    radius = float(shapely.minimum_bounding_radius(board))
    shade = np.array([(0, 0.5 * margin, 1.6 * margin, 4 * margin), (0.3, 0.62, 0.88, 1)])
    table = _shaded([(shapely.Point(0, 0).buffer(200 * radius, 2), TABLE)], board, shade, -margin)
    parts = {"standing": standing, "trim": trim, "ground": ground, "table": [*table]}
    return Maquette(origin, radius, **{name: welded(whole(name, meshes)) for name, meshes in parts.items()})


def _shaded(
    regions: list[tuple[shapely.Geometry, Colour]], walls: shapely.Geometry, shade: np.ndarray, height: float
) -> Iterator[Mesh]:
    """Cut into bands along the walls, so that their vertices can carry the shade."""
    reaches = [walls, *(walls.buffer(distance, 2) for distance in shade[0, 1:])]
    tree = shapely.STRtree(shapely.linestrings(edges_of(walls)))
    for region, colour in regions:
        bands = [region.intersection(outer).difference(inner) for inner, outer in pairwise(reaches)]
        corners = np.concatenate([triangles_of(band) for band in [*bands, region.difference(reaches[-1])]])
        points = shapely.points(corners.reshape(-1, 2))
        distances = tree.query_nearest(points, return_distance=True, all_matches=False)[1]
        yield faces(in_world(corners, height=height), colour, np.interp(distances * 1.09, *shade).reshape(-1, 3))
