"""The two shared stages, each as scenery and lighting: a dark studio, and a court in daylight.

Their looks are in shaders/studio and shaders/court.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from viewer.scene.camera import Vector
from viewer.scene.frame import Colour, Light, Lighting, Model
from viewer.scene.meshes import Mesh, compose_trs, smooth_mesh, sphere

PERSON_HEIGHT = 1.75  # metres
FLOOR_RADIUS = 7  # of the studio, in radii of its pool of light
WALL_RADIUS = 500  # in the same unit; the camera never gets outside
HORIZON = 150.0  # metres from the court's centre to the edge of the ground
MIN_SHADOW_OPACITY = 0.04  # a fainter contact shadow cannot be seen, and would be the largest to draw
STONE: Colour = (0.62, 0.56, 0.47)
TERRACOTTA: Colour = (0.5, 0.16, 0.075)
BALL_TINTS = np.array([(0.85, 0.14, 0.08, 1), (0.9, 0.5, 0.04, 1), (0.02, 0.4, 0.5, 1)])


def studio_scenery(centre: Vector, spread: float, size: float = PERSON_HEIGHT) -> list[Model]:
    """The studio's walls, and its floor, whose grid shows any foot sliding.

    The pool of light and the grid suit subjects `size` metres tall that stand up to `spread` metres from `centre`.
    """
    cell_size = 0.25 * 10.0 ** round(math.log10(size / PERSON_HEIGHT))
    pool_radius, origin = spread + 0.75 * size, np.array([[[centre[0], 0, centre[2]]]])
    return [
        _scenery(_disc(), origin, FLOOR_RADIUS * pool_radius, "studio_floor", cell_size=cell_size),
        _scenery(background_sphere(), origin, WALL_RADIUS * pool_radius, "studio_wall"),
    ]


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
    court = {"court_radius": min(radius, 1e6), "court_half_width": min(half_width, 1e6)}
    return [
        _scenery(_ground_quad(), origin, HORIZON, "court", **court),
        _scenery(background_sphere(), origin, 6 * HORIZON, "sky"),
    ]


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


def _scenery(mesh: Mesh, origin: np.ndarray, scale: float, shader: str, **uniforms: float) -> Model:
    transforms = compose_trs(origin, scales=scale)
    return Model(mesh, transforms, np.ones((1, 4)), shader, uniforms, casts_shadow=False, scenery=True)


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
    return sphere("ball", np.zeros(3), 1, 24)
