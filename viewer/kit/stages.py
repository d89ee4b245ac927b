"""The two shared stages, each as scenery and lighting: a dark studio, and a court in daylight with plants round it.

Their looks are in shaders/studio and shaders/court. A plant is a function of `detail`, 0 or 1, that builds a mesh of
about 1 in radius for matt.frag, in which the fourth number of a vertex's colour is ambient occlusion: 1 in the open.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import from_ground
from viewer.scene.camera import Vector
from viewer.scene.frame import Colour, Light, Lighting, Model
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes, smooth_mesh, sphere, tube, with_colour

PERSON_HEIGHT = 1.75  # metres
FLOOR_RADIUS = 7  # of the studio, in radii of its pool of light
WALL_RADIUS = 500  # in the same unit; the camera never gets outside
HORIZON = 150.0  # metres from the court's centre to the edge of the ground
MIN_SHADOW_OPACITY = 0.04  # a fainter contact shadow cannot be seen, and would be the largest to draw
STONE: Colour = (0.62, 0.56, 0.47)
TERRACOTTA: Colour = (0.5, 0.16, 0.075)
BALL_TINTS = np.array([(0.85, 0.14, 0.08, 1), (0.9, 0.5, 0.04, 1), (0.02, 0.4, 0.5, 1)])
LEAF_COLOURS = np.array([(0.07, 0.17, 0.035), (0.15, 0.25, 0.04), (0.04, 0.13, 0.05)])
FLOWER_COLOURS = np.array([(0.8, 0.3, 0.36), (0.85, 0.6, 0.12), (0.8, 0.76, 0.7), (0.4, 0.26, 0.7)])
PLANT_LOD_PIXELS = 240.0  # the size in the picture below which a plant is drawn with less detail


def studio_scenery(centre: Vector, spread: float, size: float = PERSON_HEIGHT, tint: Colour = (1, 1, 1)) -> list[Model]:
    """The studio's walls, and its floor, whose grid shows any foot sliding.

    The pool of light and the grid suit subjects `size` metres tall that stand up to `spread` metres from `centre`.
    """
    cell_size = 0.25 * 10.0 ** round(math.log10(size / PERSON_HEIGHT))
    pool_radius, origin = spread + 0.75 * size, np.array([[[centre[0], 0, centre[2]]]])
    floor = _scenery(_disc(), origin, FLOOR_RADIUS * pool_radius, "studio_floor", tint, cell_size=cell_size)
    return [floor, _scenery(background_sphere(), origin, WALL_RADIUS * pool_radius, "studio_wall", tint)]


def studio_lighting(front_yaw: float, centre: Vector, radius: float) -> Lighting:
    """A warm key and a blue rim for a subject usually seen from `front_yaw`. Shadows reach `radius` from `centre`."""
    azimuth = front_yaw - 1.0
    return Lighting(
        key=Light((math.sin(azimuth), 1.1, math.cos(azimuth)), (1.36, 1.14, 0.9)),
        fill=Light((0.8, 0.1, 0.5), (0.045, 0.065, 0.105)),
        rim=Light((0.75, 0.35, -0.7), (0.55, 0.95, 1.5)),
        sky=(0.07, 0.088, 0.125),
        ground=(0.045, 0.045, 0.055),
        shadow_centre=centre,
        shadow_radius=radius,
    )


def court_scenery(centre: Vector, radius: float = math.inf, half_width: float = math.inf) -> list[Model]:
    """The ground and sky round `centre`. Paving reaches `radius` from the origin and `half_width` from x = 0."""
    origin = np.array([[centre]], float)
    radius, half_width = min(radius, 1e6), min(half_width, 1e6)
    ground = _scenery(_ground_quad(), origin, HORIZON, "court", court_radius=radius, court_half_width=half_width)
    return [ground, _scenery(background_sphere(), origin, 6 * HORIZON, "sky")]


def court_lighting(front_yaw: float, centre: Vector, radius: float) -> Lighting:
    """Sun and blue sky for figures usually seen from `front_yaw`. Shadows reach `radius` from `centre`."""
    azimuth = front_yaw - 1.05
    return Lighting(
        key=Light((math.sin(azimuth), 1.05, math.cos(azimuth)), (1.5, 1.27, 0.95)),
        fill=Light((0.7, 0.1, 0.7), (0.07, 0.08, 0.1)),
        rim=Light((0.7, 0.4, -0.6), (0.3, 0.42, 0.6)),
        sky=(0.2, 0.27, 0.4),
        ground=(0.09, 0.13, 0.18),
        shadow_centre=centre,
        shadow_radius=radius,
    )


def beach_balls(transforms: np.ndarray) -> Model:
    """Balls with stripes that show them rolling. `transforms` (balls, 3, 4) each place a sphere of radius 1."""
    return Model(_ball(), transforms[:, None], np.resize(BALL_TINTS, (len(transforms), 4)), "beach_ball")


def contact_shadows(positions: np.ndarray, radii: np.ndarray) -> Model:
    """Blob shadows that stand for ambient occlusion under `positions` (count, 3): darker and smaller for lower ones."""
    heights = np.maximum(positions[:, 1], 0) / radii
    opacities = 0.66 / (1 + 1.5 * heights**2) - MIN_SHADOW_OPACITY
    positions, radii, heights, opacities = (values[opacities > 0] for values in (positions, radii, heights, opacities))
    tints = opacities[:, None] * (0, 0, 0, 1)
    on_floor = positions * (1, 0, 1) + radii[:, None] * (0, 0.01, 0)
    transforms = compose_trs(on_floor, scales=(radii * (1 + 0.4 * np.minimum(heights, 3)))[:, None])[:, None]
    patch = _disc(6, 0.86)  # further out, the shader would darken by only about 1%
    return Model(patch, transforms, tints, "contact_shadow", translucent=True, casts_shadow=False, scenery=True)


@cache
def background_sphere() -> Mesh:
    """The coarsest unit sphere, facing inwards, on which a shader paints a sky or distant walls."""
    outside = sphere("walls", np.zeros(3), 1, 4)
    return replace(outside, triangles=outside.triangles[:, ::-1])


def place_plants(plant: Callable[[int], Mesh], ground_positions: np.ndarray, radii: np.ndarray) -> Model:
    """Instances of one plant, each with a yaw that follows from its position. Those out of view are culled."""
    rotations = quat.about_axis(quat.Y, 37 * ground_positions.real + 11 * ground_positions.imag)
    transforms = compose_trs(from_ground(ground_positions, 0.0), rotations, radii[:, None])[:, None]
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


def _scenery(
    mesh: Mesh, origin: np.ndarray, scale: float, shader: str, tint: Colour = (1, 1, 1), **uniforms: float
) -> Model:
    transforms = compose_trs(origin, scales=scale)
    return Model(mesh, transforms, np.array([(*tint, 1.0)]), shader, uniforms, casts_shadow=False, scenery=True)


@cache
def _disc(sides: int = 12, radius: float = 1.0) -> Mesh:
    """A regular polygon that faces up and circumscribes a circle of that radius."""
    angles = np.arange(sides) * 2 * np.pi / sides
    corners = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)]) * radius / np.cos(np.pi / sides)
    fan = np.array([(0, index, index + 1) for index in range(1, sides - 1)])
    return smooth_mesh(f"disc {sides} {radius}", corners, fan)


@cache
def _ground_quad() -> Mesh:
    corners = np.array([(-1.0, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)])
    return smooth_mesh("ground", corners, np.array([(0, 1, 2), (0, 2, 3)]))


@cache
def _ball() -> Mesh:
    return sphere("beach ball", np.zeros(3), 1, 24)


@cache
def _with_lod(plant: Callable[[int], Mesh]) -> Mesh:
    return replace(plant(1), lods=((PLANT_LOD_PIXELS, plant(0)),))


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
    centre = from_ground(np.array(ground_position), height)
    points = ball.vertices["position"] + random.normal(0, 0.055, (len(ball.vertices), 3))
    corners = points[ball.triangles].reshape(-1, 3)
    mesh = smooth_mesh("", corners * radius + centre, np.arange(len(corners)).reshape(-1, 3))
    colours = LEAF_COLOURS[seed % 3] * random.uniform(0.85, 1.15, (len(ball.triangles), 1))
    mesh.vertices["colour"] = np.column_stack([colours.repeat(3, axis=0), np.clip(0.8 + 0.4 * corners[:, 1], 0, 1)])
    buds = points[(points[:, 1] > -0.1) & (random.random(len(points)) < 0.3 + 0.3 * (1 - detail))] if seed % 2 else []
    flowers = [sphere("", bud * radius + centre, 0.05, 4 + 2 * detail) for bud in buds]
    return merge_meshes("", [mesh, *(with_colour(flower, FLOWER_COLOURS[seed // 2 % 4], 1) for flower in flowers)])
