"""Things that grow round the court. Each shape has a radius of 1, and a `detail` of 0 or 1."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import from_ground
from viewer.scene.daylight import STONE, TERRACOTTA, coloured
from viewer.scene.frame import Colour, Model
from viewer.scene.meshes import Mesh, joined, placed, smooth_mesh, sphere, tube

LEAVES = np.array([(0.07, 0.17, 0.035), (0.15, 0.25, 0.04), (0.04, 0.13, 0.05)])
BLOSSOM = np.array([(0.8, 0.3, 0.36), (0.85, 0.6, 0.12), (0.8, 0.76, 0.7), (0.4, 0.26, 0.7)])


def planted(shape: Callable[[int], Mesh], spots: np.ndarray, radii: np.ndarray) -> Model:
    """As instances, so that only those in view are drawn. Each is turned its own way."""
    turns = quat.about_axis(quat.Y, 37 * spots.real + 11 * spots.imag)
    transforms = placed(from_ground(spots, 0.0), turns, radii[:, None])[:, None]
    return Model(_with_stand_in(shape), transforms, np.ones((len(spots), 4)), "matt", scenery=True)


@cache
def _with_stand_in(shape: Callable[[int], Mesh]) -> Mesh:
    return replace(shape(1), distant=((240.0, shape(0)),))


def tree(detail: int) -> Mesh:
    trunk = _turned([(0, 0), (0, 0.13), (0.2, 0.09), (1.6, 0.06), (1.6, 0)], (0.13, 0.075, 0.04), 0)
    crown = [(0j, 2.2, 0.8), (0.5 + 0.2j, 1.7, 0.55), (-0.3 - 0.45j, 1.75, 0.55), (-0.25 + 0.4j, 1.8, 0.5)]
    return joined(f"tree {detail}", [trunk, *(_bush(*bush, 4 * index, detail) for index, bush in enumerate(crown))])


def bed(detail: int) -> Mesh:
    wall = _turned(
        [(0, 0), (0, 0.96), (0.27, 0.96), (0.31, 1), (0.39, 1), (0.39, 0.84), (0.33, 0.83), (0.33, 0)], STONE, detail
    )
    ring = 0.52 * np.exp(2j * np.pi * np.arange(7) / 7)
    bushes = [_bush(spot, 0.45, 0.3 + 0.03 * (index % 3), 2 * index + 1, detail) for index, spot in enumerate(ring)]
    return joined(f"bed {detail}", [wall, _bush(0j, 0.66, 0.42, 2, detail), *bushes])


def pot(detail: int) -> Mesh:
    pot = _turned(
        [(0, 0), (0, 0.72), (0.03, 0.75), (0.8, 0.92), (0.88, 1), (1.02, 1), (1.03, 0.88), (0.95, 0.86), (0.95, 0)],
        TERRACOTTA,
        detail,
    )
    return joined(f"pot {detail}", [pot, _bush(0j, 1.55, 0.85, 0, detail)])


def shrub(detail: int) -> Mesh:
    bushes = [(0j, 0.5, 0.75), (0.6 + 0.3j, 0.3, 0.55), (-0.3 - 0.6j, 0.25, 0.5)]
    return joined(f"shrub {detail}", [_bush(*bush, 2 * index, detail) for index, bush in enumerate(bushes)])


def _turned(profile: list[tuple[float, float]], colour: Colour, detail: int) -> Mesh:
    """From heights and radii. Each corner is given twice, a little apart, so that it stays crisp."""
    corners = np.array(profile)
    pairs = corners[:-1, None] + np.diff(corners, axis=0)[:, None] * np.array([0.02, 0.98])[:, None]
    heights, radii = np.concatenate([corners[:1], pairs.reshape(-1, 2)[1:-1], corners[-1:]]).T
    mesh = coloured(
        tube("", np.column_stack([0 * radii, heights, 0 * radii, radii, radii]), 1, 18 + 14 * detail), colour
    )
    mesh.vertices["colour"][:, 3] = np.minimum(0.6 + 1.5 * mesh.vertices["position"][:, 1], 1)
    return mesh


def _bush(spot: complex, height: float, radius: float, seed: int, detail: int) -> Mesh:
    """Faceted, with a shade of its own for each facet. An odd `seed` puts it in flower."""
    random, ball = np.random.default_rng(seed), sphere("", np.zeros(3), 1, 8 + 4 * detail)
    points = ball.vertices["position"] + random.normal(0, 0.055, (len(ball.vertices), 3))
    corners = points[ball.triangles].reshape(-1, 3)
    mesh = smooth_mesh(
        "", corners * radius + from_ground(np.array(spot), height), np.arange(len(corners)).reshape(-1, 3)
    )
    colours = LEAVES[seed % 3] * random.uniform(0.85, 1.15, (len(ball.triangles), 1))
    mesh.vertices["colour"] = np.column_stack([colours.repeat(3, axis=0), np.clip(0.8 + 0.4 * corners[:, 1], 0, 1)])
    blooms = points[(points[:, 1] > -0.1) & (random.random(len(points)) < 0.3 + 0.3 * (1 - detail))] if seed % 2 else []
    flowers = [sphere("", at * radius + from_ground(np.array(spot), height), 0.05, 4 + 2 * detail) for at in blooms]
    return joined("", [mesh, *(coloured(flower, BLOSSOM[seed // 2 % 4], 1) for flower in flowers)])
