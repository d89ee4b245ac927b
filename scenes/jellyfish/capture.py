"""The capture view: behind each sensor a trail of blocks at equal times, so that they spread out with speed."""

import colorsys
from collections.abc import Sequence
from functools import cache

import numpy as np

from scenes.jellyfish.swimming import Swimmer
from scenes.jellyfish.water import MIDDLE, RATE
from viewer.math import quaternions as quat
from viewer.scene.frame import Label, Light, Lighting, Model
from viewer.scene.meshes import Mesh, joined, placed, smooth_mesh

BLOCKS = 30
BLOCK_SIZE = 0.2  # radii of the bell, from a block's middle to its face
INTERVALS = (1 / 30, 0.5)  # seconds from one block to the next

LIGHTING = Lighting(
    key=Light((-0.4, 1, 0.6), (1.2, 1.25, 1.3)),
    fill=Light((0.7, -0.1, 0.7), (0.2, 0.26, 0.36)),
    rim=Light((0.6, 0.4, -0.7), (0.3, 0.7, 1.0)),
    sky=(0.12, 0.22, 0.32),
    ground=(0.03, 0.06, 0.14),
    shadow_centre=(0, float(MIDDLE[1]), 0),
    shadow_radius=8,
)


def block_interval(school: Sequence[Swimmer]) -> float:
    """One for all, at which the blocks just part at a speed that is brisk for this school."""
    paces = [np.percentile(quat.length(np.diff(each.ticks[:, :3], axis=0)), 75) * RATE / each.radius for each in school]
    return float(np.clip(3.4 * BLOCK_SIZE / max(np.mean(paces or [np.inf]), 1e-6), *INTERVALS))


def trail(swimmer: Swimmer, colour: np.ndarray, time: float, interval: float) -> Model:
    """The blocks stay where they were dropped, and dwindle."""
    times = np.append(time, (np.floor(time / interval) - np.arange(BLOCKS)) * interval)
    times = times[times >= swimmer.appears]
    freshness = 1 - (time - times) / (BLOCKS * interval)
    sizes = BLOCK_SIZE * swimmer.radius * np.sqrt(np.maximum(freshness, 1e-4))
    sizes[:1] *= 1.5
    values = swimmer.sample(times)
    transforms = placed(values[:, :3], quat.between(quat.Y, values[:, 3:6]), sizes[:, None])
    return Model(
        _cube(), transforms[:, None], np.column_stack([np.outer(0.3 + 0.7 * freshness, colour), sizes * 0 + 1])
    )


def trails(school: Sequence[Swimmer], time: float, interval: float) -> tuple[list[Model], list[Label]]:
    models, labels = [], []
    for index, swimmer in enumerate(school):
        if time >= swimmer.appears:
            colour = colorsys.hsv_to_rgb((0.07 + 0.382 * index) % 1, 0.6, 1)
            models.append(trail(swimmer, np.square(colour), time, interval))
            place = models[-1].transforms[0, 0, :, 3]
            labels.append(Label(swimmer.name, place, 15, (*colour, 1), (0.5, 1), (0, -22), yields=True))
    return models, labels


@cache
def _cube() -> Mesh:
    faces = []
    for normal in (*np.eye(3), *-np.eye(3)):
        across = np.roll(np.abs(normal), 1)
        corners = normal + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ (across, np.cross(normal, across))
        faces.append(smooth_mesh("face", corners, np.array([(0, 1, 2), (0, 2, 3)])))
    return joined("cube", faces)
