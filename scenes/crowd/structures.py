"""Walls, houses, racks, trees and the like, as a model maker would cut them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from scenes.crowd.bodies import in_world
from scenes.crowd.sites import PLANTER, Feature
from scenes.crowd.solids import block, edges_of, faces, prism, upright
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh, sphere

CARD, CUT, WOOD, WINDOW = (0.86, 0.84, 0.79), (0.95, 0.93, 0.88), (0.34, 0.18, 0.07), (0.2, 0.24, 0.29)
GRASS, WATER, CARTON = (0.19, 0.27, 0.11), (0.08, 0.26, 0.34), (0.5, 0.25, 0.075)
LEAVES = np.array([(0.16, 0.26, 0.1), (0.26, 0.33, 0.11), (0.12, 0.23, 0.12)])
ROOFS: tuple[Colour, ...] = (CUT, CUT, (0.56, 0.42, 0.28), (0.5, 0.25, 0.15))
TRIM = "trim"  # the key of parts that need cast no shadow
HOUSE_WIDTH, MOST_HOUSES, STOREY, SHELF = 5.5, 8, 2.2, 0.6


def meshes_of(feature: Feature, random: np.random.Generator) -> Iterator[Mesh]:
    shape, height = feature.shape, feature.height
    match feature.kind:
        case "building" if len(shape.exterior.coords) == 5 and shape.area > 0.99 * shape.oriented_envelope.area:
            yield from _terrace(shape, height, random)
        case "wall" | "building":
            yield prism(shape, 0, height, CARD, CUT)
        case "stage":
            yield prism(shape, 0, height, WOOD)
        case "rack":
            yield from _rack(shape, height, random)
        case "tree":
            yield from _tree(shape, random)
        case "lawn":
            yield prism(shape, 0, height, CARD, GRASS)
        case "water":
            pool = shape.buffer(-0.25)
            yield from (prism(shape.difference(pool), 0, 0.36, CARD, CUT), prism(pool, 0, 0.24, WATER))


def _terrace(plot: shapely.Polygon, height: float, random: np.random.Generator) -> Iterator[Mesh]:
    """Gabled houses side by side along a rectangle."""
    edges = edges_of(plot)
    longest = int(np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1).argmax())
    (corner, along), across = (
        (edges[longest, 0], np.diff(edges[longest], axis=0)[0]),
        np.diff(edges[longest - 1], axis=0)[0],
    )
    count = int(np.clip(round(float(np.linalg.norm(along)) / HOUSE_WIDTH), 1, MOST_HOUSES))
    for start, end in pairwise(corner + np.linspace(0, 1, count + 1)[:, None] * along):
        corners, eaves = np.array([start, end, end - across, start - across]), height * random.uniform(0.65, 1.05)
        house = shapely.Polygon(corners)
        a, b, c, d = in_world(corners, height=eaves)
        front, back = (np.array([a + b, c + d]) / 2) + (0, min(0.3 * np.linalg.norm(b - a), 2), 0)
        yield prism(house, 0, eaves, CARD)
        yield faces(np.array([(a, b, front), (c, d, back)]), CARD)
        yield faces(np.array([(b, c, back, front), (d, a, front, back)]), ROOFS[random.integers(len(ROOFS))])
        yield from _windows(house, eaves)


def _windows(house: shapely.Polygon, eaves: float) -> Iterator[Mesh]:
    for start, end in edges_of(house.buffer(0.02, join_style="mitre")):
        length = float(np.linalg.norm(end - start))
        count = int(np.clip(length / 1.7, 1, 12))
        shares = (np.arange(count)[:, None] + 0.5) / count + np.array([-0.3, 0.3]) / length
        for sill in np.arange(0.9, eaves - 1.2, STOREY):
            yield replace(faces(upright(start + shares[..., None] * (end - start), sill, sill + 1), WINDOW), key=TRIM)


def _rack(plot: shapely.Polygon, height: float, random: np.random.Generator) -> Iterator[Mesh]:
    """It runs along the plan's x."""
    left, near, right, far = plot.bounds
    shelves = np.arange(0.1, height + 0.01, SHELF)
    for x in np.linspace(left, right - 0.06, round((right - left) / 2) + 1):
        yield prism(shapely.box(x, near - 0.01, x + 0.06, far + 0.01), 0, shelves[-1] + 0.02, CUT)
    for shelf in shelves:
        yield prism(plot, shelf - 0.05 if shelf > shelves[0] else 0, shelf, CARD)
        for x in np.arange(left + 0.15, right - 0.5, 0.65):
            if random.random() < 0.7:
                width, tall, shade = random.uniform((0.34, 0.24, 0.85), (0.5, 0.42, 1.25))
                red, green, blue = np.multiply(CARTON, shade)
                yield block((x, shelf, 0.15 - far), (x + width, shelf + tall, -near - 0.15), (red, green, blue))


def _tree(planter: shapely.Polygon, random: np.random.Generator) -> Iterator[Mesh]:
    reach = float(shapely.minimum_bounding_radius(planter)) / PLANTER
    foot, trunk = in_world(np.array(planter.centroid.coords[0])), 1.2 + 0.3 * reach
    yield prism(planter, 0, 0.3, CARD, GRASS)
    yield prism(planter.centroid.buffer(0.03 + 0.045 * reach, 2), 0.3, trunk + reach, WOOD)
    crown = sphere("crown", np.zeros(3), reach, 8)
    points = crown.vertices["position"] * random.uniform(0.88, 1.08, (len(crown.vertices), 1))
    corners = points[crown.triangles]
    leaves = LEAVES[random.integers(len(LEAVES))]
    yield faces(corners + foot + (0, trunk + 0.9 * reach, 0), leaves, 0.85 + 0.25 * corners[..., 1] / reach)
