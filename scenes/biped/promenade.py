"""Where the biped walks: a straight path with a border along its far side, and the slabs and balls on it."""

from functools import cache, lru_cache
from itertools import product

import numpy as np

from scenes.biped.props import BALL_RADIUS, SLAB
from scenes.biped.snapshot import Snapshot
from viewer.kit import stages
from viewer.kit.stages import beach_balls, contact_shadows, court_scenery
from viewer.math.ground import to_ground
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, compose_trs, smooth_mesh, with_colour

HALF_WIDTH, SEEN = 2.5, 45.0  # metres
CLEARING = (1.0, 2.5)  # the border is not solid, so it shrinks away between these distances from the body
TOP, SIDE = (0.42, 0.3, 0.17), (0.3, 0.13, 0.07)
_ROWS = (  # a shape, its metres from the middle, its spacing, its radius, and how irregular it is
    (stages.potted_bush, 3.3, 6.0, 0.32, 0.0),
    (stages.flower_bed, 4.4, 12.0, 0.85, 0.0),
    (stages.shrub, 7.0, 2.3, 0.7, 0.8),
    (stages.tree, 11.0, 5.7, 1.25, 1.6),
    (stages.tree, 22.0, 6.3, 1.7, 3.0),
)


def promenade(now: Snapshot, centre: np.ndarray) -> list[Model]:
    body = complex(to_ground(now.root))
    is_near_border = body.imag > _ROWS[0][1] - CLEARING[1]
    models = list(_border(round(4 * centre[2]) / 4, body if is_near_border else complex(np.inf)))
    if len(now.slabs):
        transforms = compose_trs(
            now.slabs[:, :3], now.slabs[:, 3:], SLAB * (1 + 0.002 * np.arange(len(now.slabs))[:, None] * (1, 0, 0))
        )
        models.append(Model(_slab(), transforms[:, None], np.ones((len(transforms), 4)), "deck", scenery=True))
    if len(now.balls):
        models.append(beach_balls(compose_trs(now.balls[:, :3], now.balls[:, 3:], BALL_RADIUS)))
    return [*models, *court_scenery((centre[0], 0, centre[2]), half_width=HALF_WIDTH)]


@lru_cache(1)
def _border(along: float, body: complex) -> tuple[Model, ...]:
    """Only its far ends depend on `along`, so coarse steps of that do not show, and most frames reuse it."""
    rows = []
    for row, (shape, aside, spacing, radius, irregular) in enumerate(_ROWS):
        numbers = np.arange((along - SEEN) // spacing, (along + SEEN) // spacing)
        scatter = irregular * np.sin(1.9 * numbers) * np.exp(2.4j * numbers)
        at = spacing * numbers + 3 * (row == 1) + 1j * aside + scatter
        room = np.interp(np.abs(at - body), CLEARING, (1e-3, 1))
        room *= np.interp(np.abs(at.real - along), (SEEN - 14, SEEN - 7), (1, 1e-3))
        rows.append(
            stages.place_plants(shape, at, radius * room * (1 + 0.2 * min(irregular, 1) * np.sin(4.1 * numbers)))
        )
    standing = np.concatenate([model.transforms[:, 0] for model in rows[2:]])
    return (*rows, contact_shadows(standing[..., 3], 1.6 * standing[:, 1, 1]))


@cache
def _slab() -> Mesh:
    """A cube of side 1."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    faces = [
        np.roll(np.column_stack([square[::sign], np.full(4, sign)]), axis, axis=1)
        for axis, sign in product(range(3), (1, -1))
    ]
    triangles = (4 * np.arange(6)[:, None, None] + [(0, 1, 2), (0, 2, 3)]).reshape(-1, 3)
    mesh = smooth_mesh("slab", np.concatenate(faces) / 2, triangles)
    return with_colour(mesh, np.where(mesh.vertices["normal"][:, 1:2] > 0.5, TOP, SIDE), 1)
