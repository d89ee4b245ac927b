"""Low-polygon plants for the court. Each function of `detail`, 0 or 1, builds a mesh of about 1 in radius.

They are drawn with matt.frag, so the fourth number of a vertex's colour is its ambient occlusion: 1 in the open.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from viewer.graph.placing import raised
from viewer.kit.stages import STONE, TERRACOTTA
from viewer.motion import quaternions as quat
from viewer.scene.frame import Colour, Model
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes, smooth_mesh, sphere, tube, with_colour

LEAF_COLOURS = np.array([(0.07, 0.17, 0.035), (0.15, 0.25, 0.04), (0.04, 0.13, 0.05)])
FLOWER_COLOURS = np.array([(0.8, 0.3, 0.36), (0.85, 0.6, 0.12), (0.8, 0.76, 0.7), (0.4, 0.26, 0.7)])
LOD_PIXELS = 240.0  # the size in the picture below which a plant is drawn with less detail


def place_plants(plant: Callable[[int], Mesh], ground_positions: np.ndarray, radii: np.ndarray) -> Model:
    """Instances of one plant, each with a yaw that follows from its position. Those out of view are culled."""
    rotations = quat.about_axis(quat.Y, 37 * ground_positions.real + 11 * ground_positions.imag)
    transforms = compose_trs(raised(ground_positions, 0.0), rotations, radii[:, None])[:, None]
    return Model(_with_lod(plant), transforms, np.ones((len(ground_positions), 4)), "matt", scenery=True)


def tree(detail: int) -> Mesh:
    """A trunk under a crown of four bushes."""
    trunk = _lathe([(0, 0), (0, 0.13), (0.2, 0.09), (1.6, 0.06), (1.6, 0)], (0.13, 0.075, 0.04), 0)
    crown = [(0j, 2.2, 0.8), (0.5 + 0.2j, 1.7, 0.55), (-0.3 - 0.45j, 1.75, 0.55), (-0.25 + 0.4j, 1.8, 0.5)]
    bushes = [_bush(*bush, 4 * index, detail) for index, bush in enumerate(crown)]
    return merge_meshes(f"tree {detail}", [trunk, *bushes])


def flower_bed(detail: int) -> Mesh:
    """A round stone wall that holds a ring of flowering bushes."""
    profile = [(0, 0), (0, 0.96), (0.27, 0.96), (0.31, 1), (0.39, 1), (0.39, 0.84), (0.33, 0.83), (0.33, 0)]
    ring = 0.52 * np.exp(2j * np.pi * np.arange(7) / 7)
    bushes = [_bush(centre, 0.45, 0.3 + 0.03 * (index % 3), 2 * index + 1, detail) for index, centre in enumerate(ring)]
    return merge_meshes(f"bed {detail}", [_lathe(profile, STONE, detail), _bush(0j, 0.66, 0.42, 2, detail), *bushes])


def potted_bush(detail: int) -> Mesh:
    """A round bush in a terracotta pot."""
    profile = [(0, 0), (0, 0.72), (0.03, 0.75), (0.8, 0.92), (0.88, 1), (1.02, 1), (1.03, 0.88), (0.95, 0.86)]
    pot = _lathe([*profile, (0.95, 0)], TERRACOTTA, detail)
    return merge_meshes(f"pot {detail}", [pot, _bush(0j, 1.55, 0.85, 0, detail)])


def shrub(detail: int) -> Mesh:
    """A low clump of three bushes."""
    bushes = [(0j, 0.5, 0.75), (0.6 + 0.3j, 0.3, 0.55), (-0.3 - 0.6j, 0.25, 0.5)]
    return merge_meshes(f"shrub {detail}", [_bush(*bush, 2 * index, detail) for index, bush in enumerate(bushes)])


@cache
def _with_lod(plant: Callable[[int], Mesh]) -> Mesh:
    return replace(plant(1), lods=((LOD_PIXELS, plant(0)),))


def _lathe(profile: list[tuple[float, float]], colour: Colour, detail: int) -> Mesh:
    """A surface of revolution from (height, radius) pairs. Each corner gets two close rings, so that it stays crisp."""
    corners = np.array(profile)
    pairs = corners[:-1, None] + np.diff(corners, axis=0)[:, None] * np.array([0.02, 0.98])[:, None]
    heights, radii = np.concatenate([corners[:1], pairs.reshape(-1, 2)[1:-1], corners[-1:]]).T
    rings = np.column_stack([0 * radii, heights, 0 * radii, radii, radii])
    mesh = with_colour(tube("", rings, 1, 18 + 14 * detail), colour)
    mesh.vertices["colour"][:, 3] = np.minimum(0.6 + 1.5 * mesh.vertices["position"][:, 1], 1)
    return mesh


def _bush(ground_position: complex, height: float, radius: float, seed: int, detail: int) -> Mesh:
    """A jittered, flat-shaded sphere whose facets vary in brightness. An odd `seed` adds flowers."""
    random, ball = np.random.default_rng(seed), sphere("", np.zeros(3), 1, 8 + 4 * detail)
    centre = raised(np.array(ground_position), height)
    points = ball.vertices["position"] + random.normal(0, 0.055, (len(ball.vertices), 3))
    corners = points[ball.triangles].reshape(-1, 3)
    mesh = smooth_mesh("", corners * radius + centre, np.arange(len(corners)).reshape(-1, 3))
    colours = LEAF_COLOURS[seed % 3] * random.uniform(0.85, 1.15, (len(ball.triangles), 1))
    mesh.vertices["colour"] = np.column_stack([colours.repeat(3, axis=0), np.clip(0.8 + 0.4 * corners[:, 1], 0, 1)])
    buds = points[(points[:, 1] > -0.1) & (random.random(len(points)) < 0.3 + 0.3 * (1 - detail))] if seed % 2 else []
    flowers = [sphere("", bud * radius + centre, 0.05, 4 + 2 * detail) for bud in buds]
    return merge_meshes("", [mesh, *(with_colour(flower, FLOWER_COLOURS[seed // 2 % 4], 1) for flower in flowers)])
