"""A dark studio with a pool of light, and a floor whose grid shows any sliding."""

import math
from functools import cache

import numpy as np

from viewer.scene.camera import Vector
from viewer.scene.frame import Light, Lighting, Model
from viewer.scene.meshes import Mesh, placed, smooth_mesh

ROOM = 400  # half its width, in subject sizes: the camera never gets out
PERSON = 1.75  # metres


@cache
def _room() -> Mesh:
    """A pyramid seen from inside, whose base is the floor."""
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1), (0, 2, 0)], float)
    return smooth_mesh("room", corners, np.array([(0, 1, 2), (0, 2, 3), (1, 0, 4), (2, 1, 4), (3, 2, 4), (0, 3, 4)]))


@cache
def _patch() -> Mesh:
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)], float)
    return smooth_mesh("patch", corners, np.array([(0, 1, 2), (0, 2, 3)]))


def studio(centre: Vector, spread: float, size: float = PERSON) -> Model:
    """The room, lit for a subject `size` metres tall that reaches `spread` metres from `centre`."""
    cell = 0.25 * 10.0 ** round(math.log10(size / PERSON))
    transform = placed(np.array([[[centre[0], 0, centre[2]]]]), scales=ROOM * max(size, spread))
    uniforms = {"pool": (centre[0], centre[2], spread + 0.75 * size), "cell": cell}
    return Model(_room(), transform, np.ones((1, 4)), "studio", uniforms, casts=False)


def contact_shadows(points: np.ndarray, radii: np.ndarray) -> Model:
    """Darkens the floor under `points` (count, 3), the more the nearer they are, as they shut out the sky."""
    heights = np.maximum(points[:, 1], 0) / radii
    tints = np.zeros((len(points), 4))
    tints[:, 3] = 0.62 / (1 + 1.5 * heights**2)
    on_floor = points * (1, 0, 1) + radii[:, None] * (0, 0.01, 0)
    transforms = placed(on_floor, scales=(radii * (1 + 0.4 * np.minimum(heights, 3)))[:, None])
    return Model(_patch(), transforms[:, None], tints, "contact", translucent=True, casts=False)


def studio_lighting(front: float, centre: Vector, radius: float) -> Lighting:
    """`front` is the yaw from which the subject is usually seen."""
    azimuth = front - 1.0
    return Lighting(
        key=Light((math.sin(azimuth), 1.1, math.cos(azimuth)), (1.36, 1.14, 0.9)),
        fill=Light((0.8, 0.1, 0.5), (0.045, 0.065, 0.105)),
        rim=Light((0.75, 0.35, -0.7), (0.55, 0.95, 1.5)),
        sky=(0.07, 0.088, 0.125),
        ground=(0.045, 0.045, 0.055),
        shadow_centre=centre,
        shadow_radius=radius,
    )
