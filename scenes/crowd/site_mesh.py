"""Builds a site as an architect's model: a board on a table, with walls, houses, racks and trees on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from scenes.crowd.floor import to_world
from scenes.crowd.scenario import Scenario
from scenes.crowd.sites import PLANTER_FRACTION, WALKABLE_KINDS, Site, SiteFeature
from scenes.crowd.solids import area_triangles, boundary_edges, cuboid, flat_faces, merge_hashed, prism, wall_quads
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh, sphere

# Colours, in linear light.
FLOOR, BOARD, BOARD_EDGE, TABLE = (0.43, 0.39, 0.33), (0.42, 0.27, 0.13), (0.4, 0.24, 0.11), (0.085, 0.115, 0.145)
WALL, WALL_TOP, WOOD, WINDOW = (0.86, 0.84, 0.79), (0.95, 0.93, 0.88), (0.34, 0.18, 0.07), (0.2, 0.24, 0.29)
GRASS, WATER, CARDBOARD, OBSTACLE = (0.19, 0.27, 0.11), (0.08, 0.26, 0.34), (0.5, 0.25, 0.075), (0.1, 0.13, 0.16)
LEAVES = np.array([(0.16, 0.26, 0.1), (0.26, 0.33, 0.11), (0.12, 0.23, 0.12)])
ROOFS: tuple[Colour, ...] = (WALL_TOP, WALL_TOP, (0.56, 0.42, 0.28), (0.5, 0.25, 0.15))
WALKABLE_COLOURS: dict[str, Colour] = {"paving": (0.68, 0.63, 0.54), "carpet": (0.17, 0.2, 0.24)}

OBSTACLE_HEIGHT, HOUSE_WIDTH, STOREY_HEIGHT, SHELF_SPACING = 0.7, 5.5, 2.2, 0.6  # metres
MAX_TERRACE_HOUSES = 8
WALL_OCCLUSION = np.array([(0.0, 0.2, 0.8), (0.55, 0.8, 1.0)])  # metres from a wall, and the sky that the floor sees
TRIM_KEY = "trim"  # of the meshes that need cast no shadow


@dataclass(frozen=True, eq=False)
class SiteMeshes:
    """The meshes of a site. They are about its own centre, since a floor plan may lie too far out for float32."""

    origin: np.ndarray  # (2,) the point of the floor plan that is drawn at the world's origin
    radius: float  # of a circle that holds the board
    structures: Mesh
    trim: Mesh  # windows and the board's edge, which cast no shadow
    ground: Mesh
    table: Mesh


def build_site_meshes(scenario: Scenario, site: Site) -> SiteMeshes:
    outline = shapely.union_all([scenario.floor, *(feature.footprint for feature in site.features)]).oriented_envelope
    origin, margin = np.array(outline.centroid.coords[0]), 0.35 + outline.length / 300  # also the board's thickness

    def centre(shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, lambda points: points - origin)

    features = [replace(feature, footprint=centre(feature.footprint)) for feature in site.features]
    solids = [feature for feature in features if feature.kind not in WALKABLE_KINDS]
    board, floor = centre(outline).buffer(margin, join_style="mitre"), centre(scenario.floor)
    obstacles, random = [centre(obstacle) for obstacle in scenario.obstacles], np.random.default_rng(0)
    meshes = [mesh for feature in solids for mesh in _feature_meshes(feature, random)]
    meshes += [prism(obstacle, 0, OBSTACLE_HEIGHT, OBSTACLE) for obstacle in obstacles]
    board_edge = flat_faces(wall_quads(boundary_edges(board), -margin, 0), BOARD_EDGE, np.array([0.5, 0.5, 1, 1]))

    regions = [(board.difference(floor), BOARD)]
    for inlay in (feature for feature in features if feature.kind in WALKABLE_KINDS):
        regions.append((floor.intersection(inlay.footprint), WALKABLE_COLOURS[inlay.kind]))
        floor = floor.difference(inlay.footprint)
    walls = shapely.union_all([feature.footprint for feature in solids] + obstacles)
    radius = float(shapely.minimum_bounding_radius(board))
    board_occlusion = np.array([(0, 0.5 * margin, 1.6 * margin, 4 * margin), (0.3, 0.62, 0.88, 1)])
    table = shapely.Point(0, 0).buffer(200 * radius, 2)
    parts = {
        "structures": [mesh for mesh in meshes if mesh.key != TRIM_KEY],
        "trim": [*(mesh for mesh in meshes if mesh.key == TRIM_KEY), board_edge],
        "ground": [*_occluded_floor([*regions, (floor, FLOOR)], walls, WALL_OCCLUSION, 0)],
        "table": [*_occluded_floor([(table, TABLE)], board, board_occlusion, -margin)],
    }
    return SiteMeshes(origin, radius, **{name: _weld(merge_hashed(name, parts[name])) for name in parts})


def _occluded_floor(
    regions: list[tuple[shapely.Geometry, Colour]], walls: shapely.Geometry, occlusion: np.ndarray, height: float
) -> Iterator[Mesh]:
    """Level meshes of `regions`, cut into bands along the walls so that their vertices can carry ambient occlusion.

    `occlusion` has a row of distances from a wall, and a row of the fractions of the sky that are seen there.
    """
    contours = [walls, *(walls.buffer(distance, 2) for distance in occlusion[0, 1:])]
    tree = shapely.STRtree(shapely.linestrings(boundary_edges(walls)))
    for region, colour in regions:
        bands = [region.intersection(outer).difference(inner) for inner, outer in pairwise(contours)]
        corners = np.concatenate([area_triangles(band) for band in [*bands, region.difference(contours[-1])]])
        points = shapely.points(corners.reshape(-1, 2))
        distances = tree.query_nearest(points, return_distance=True, all_matches=False)[1]
        sky_fractions = np.interp(distances * 1.09, *occlusion).reshape(-1, 3)
        yield flat_faces(to_world(corners, height=height), colour, sky_fractions)


def _weld(mesh: Mesh) -> Mesh:
    """The mesh without duplicate vertices, since software rendering pays for every one."""
    rows = mesh.vertices.view("f4").reshape(len(mesh.vertices), -1).round(4)
    _, kept, new_indices = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return Mesh(mesh.key, mesh.vertices[kept], new_indices.ravel()[mesh.triangles])


def _feature_meshes(feature: SiteFeature, random: np.random.Generator) -> Iterator[Mesh]:
    shape, height = feature.footprint, feature.height
    match feature.kind:
        case "building" if len(shape.exterior.coords) == 5 and shape.area > 0.99 * shape.oriented_envelope.area:
            yield from _terrace(shape, height, random)
        case "wall" | "building":
            yield prism(shape, 0, height, WALL, WALL_TOP)
        case "stage":
            yield prism(shape, 0, height, WOOD)
        case "rack":
            yield from _rack(shape, height, random)
        case "tree":
            yield from _tree(shape, random)
        case "lawn":
            yield prism(shape, 0, height, WALL, GRASS)
        case "water":
            pool = shape.buffer(-0.25)
            yield from (prism(shape.difference(pool), 0, 0.36, WALL, WALL_TOP), prism(pool, 0, 0.24, WATER))


def _terrace(rectangle: shapely.Polygon, height: float, random: np.random.Generator) -> Iterator[Mesh]:
    """Gabled houses side by side along a rectangle's longer side."""
    edges = boundary_edges(rectangle)
    sides = edges[:, 1] - edges[:, 0]
    longest = int(np.linalg.norm(sides, axis=1).argmax())
    along, across = sides[longest], sides[longest - 1]
    count = int(np.clip(round(float(np.linalg.norm(along)) / HOUSE_WIDTH), 1, MAX_TERRACE_HOUSES))
    for start, end in pairwise(edges[longest, 0] + np.linspace(0, 1, count + 1)[:, None] * along):
        corners, eaves = np.array([start, end, end - across, start - across]), height * random.uniform(0.65, 1.05)
        house = shapely.Polygon(corners)
        a, b, c, d = to_world(corners, height=eaves)
        front, back = np.array([a + b, c + d]) / 2 + (0, min(0.3 * np.linalg.norm(b - a), 2), 0)  # the ridge's ends
        yield prism(house, 0, eaves, WALL)
        yield flat_faces(np.array([(a, b, front), (c, d, back)]), WALL)
        yield flat_faces(np.array([(b, c, back, front), (d, a, front, back)]), ROOFS[random.integers(len(ROOFS))])
        yield from _windows(house, eaves)


def _windows(house: shapely.Polygon, eaves: float) -> Iterator[Mesh]:
    for start, end in boundary_edges(house.buffer(0.02, join_style="mitre")):
        length = float(np.linalg.norm(end - start))
        count = int(np.clip(length / 1.7, 1, 12))
        fractions = (np.arange(count)[:, None] + 0.5) / count + np.array([-0.3, 0.3]) / length
        edges = start + fractions[..., None] * (end - start)
        for sill in np.arange(0.9, eaves - 1.2, STOREY_HEIGHT):
            yield replace(flat_faces(wall_quads(edges, sill, sill + 1), WINDOW), key=TRIM_KEY)


def _rack(footprint: shapely.Polygon, height: float, random: np.random.Generator) -> Iterator[Mesh]:
    """Shelves with boxes on them, which run along the floor plan's x."""
    left, near, right, far = footprint.bounds
    shelves = np.arange(0.1, height + 0.01, SHELF_SPACING)
    for x in np.linspace(left, right - 0.06, round((right - left) / 2) + 1):
        yield prism(shapely.box(x, near - 0.01, x + 0.06, far + 0.01), 0, shelves[-1] + 0.02, WALL_TOP)
    for shelf in shelves:
        yield prism(footprint, shelf - 0.05 if shelf > shelves[0] else 0, shelf, WALL)
        for x in np.arange(left + 0.15, right - 0.5, 0.65):
            if random.random() < 0.7:
                width, box_height, brightness = random.uniform((0.34, 0.24, 0.85), (0.5, 0.42, 1.25))
                red, green, blue = np.multiply(CARDBOARD, brightness)
                yield cuboid((x, shelf, 0.15 - far), (x + width, shelf + box_height, -near - 0.15), (red, green, blue))


def _tree(planter: shapely.Polygon, random: np.random.Generator) -> Iterator[Mesh]:
    radius = float(shapely.minimum_bounding_radius(planter)) / PLANTER_FRACTION  # of the crown
    base, trunk_height = to_world(np.array(planter.centroid.coords[0])), 1.2 + 0.3 * radius
    yield prism(planter, 0, 0.3, WALL, GRASS)
    yield prism(planter.centroid.buffer(0.03 + 0.045 * radius, 2), 0.3, trunk_height + radius, WOOD)
    crown = sphere("crown", np.zeros(3), radius, 8)
    corners = (crown.vertices["position"] * random.uniform(0.88, 1.08, (len(crown.vertices), 1)))[crown.triangles]
    colour, sky_fractions = LEAVES[random.integers(len(LEAVES))], 0.85 + 0.25 * corners[..., 1] / radius
    yield flat_faces(corners + base + (0, trunk_height + 0.9 * radius, 0), colour, sky_fractions)
