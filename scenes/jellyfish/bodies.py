"""The jellyfish's bodies: their species, the data from which shaders/jellyfish shapes them, and points for export.

Lengths are in radii of the bell. Tentacles and arms trail along the jellyfish's wake, which is its recent path.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from scenes.jellyfish.swimming import AXIS, PHASE, POSITION, TICK_RATE, Swimmer
from viewer.math import quaternions as quat
from viewer.math.filters import interpolate_columns
from viewer.motion.formats.npz import Points
from viewer.scene.actors import Actor
from viewer.scene.frame import Colour, ProceduralGrid

NARROWING, STRETCHING = 0.34, 0.22  # the fractions of its radius lost and its height gained, in a full contraction
BODY_TEXELS, WAKE_NODES = 10, 40  # the two parts of a jellyfish's row of data
WAKE_DURATION = 3.6  # seconds in which the water carries a point from the bell to the tips of the longest tentacles
WAKE_LENGTH = 8.0  # the length of those tentacles
STIFF_LENGTH = 1.1  # the length over which they bend from the bell's axis into the wake
ORAL_ARMS = 4
MAX_DETAILED = 16  # jellyfish; in a larger school each gets a coarser mesh
POINT_NAMES = ("centre", "apex", "rimLeft", "rimRight", "rimFront", "rimBack")

_WAKE_AGES = np.linspace(0, WAKE_DURATION, WAKE_NODES)
_CONTRACTION_LEADS = np.array([0.07, 0, -0.16])  # seconds: a contraction runs from the crown to the rim to the skirt
_HANGING_WEIGHTS = np.linspace(0, 1, WAKE_NODES - 1)[:, None] ** 0.5  # how far each link of a wake hangs straight down
_STIFF_WEIGHTS = np.exp(-np.linspace(0, WAKE_LENGTH, WAKE_NODES - 1) / STIFF_LENGTH)[:, None]  # or follows the axis


@dataclass(frozen=True)
class Species:
    """The proportions, colours and markings of one kind of jellyfish."""

    name: str
    height: float  # of the bell
    lobes: int  # round its margin, and as many stripes
    tentacles: int
    tentacle_length: float
    arm_length: float
    arm_width: float
    base_colour: Colour
    marking_colour: Colour
    glow_colour: Colour  # of the margin and the tentacles
    stripes: float = 0.0  # this and the next three are the strengths of the bell's markings, from 0 to 1
    clover: float = 0.0
    spots: float = 0.0
    canals: float = 0.0


NETTLE = Species(
    "sea nettle", 0.8, 16, 24, 7.0, 5.6, 0.26, (1.4, 0.42, 0.05), (1, 0.07, 0.015), (1.2, 0.55, 0.16), stripes=1
)
MOON = Species(
    "moon", 0.56, 8, 72, 1.5, 1.9, 0.2, (0.2, 0.42, 1.3), (1.5, 0.3, 0.9), (0.55, 0.75, 1), clover=1, canals=0.7
)
STINGER = Species(
    "mauve stinger", 0.95, 16, 8, 8.0, 3.8, 0.28, (1.1, 0.12, 0.8), (1.6, 0.7, 1), (1, 0.36, 0.7), spots=1, clover=0.4
)
CRYSTAL = Species("crystal", 0.72, 24, 36, 5.2, 1.0, 0.14, (0.05, 0.6, 0.8), (0.4, 0.9, 1), (0.2, 1, 0.7), canals=1)
MIXED_SCHOOL = (NETTLE, MOON, STINGER, NETTLE, CRYSTAL, MOON, NETTLE, STINGER, MOON, CRYSTAL)


def choose_species(count: int, name: str) -> list[Species]:
    """The species of each of `count` jellyfish: the one whose name ends with `name`, or else a mix."""
    pool = [kind for kind in MIXED_SCHOOL if kind.name.endswith(name)] or MIXED_SCHOOL
    return [pool[index % len(pool)] for index in range(count)]


def body_data(school: Sequence[Swimmer], species: Sequence[Species], time: float) -> np.ndarray:
    """A row of texels for each jellyfish at one time, (jellyfish, BODY_TEXELS + WAKE_NODES, 4), for jellyfish.glsl."""
    data = np.zeros((len(school), BODY_TEXELS + WAKE_NODES, 4), np.float32)
    times = time + np.concatenate([_CONTRACTION_LEADS, -_WAKE_AGES])
    states = np.array([swimmer.sample(times) for swimmer in school])
    contractions = np.array([swimmer.contraction(times, row) for swimmer, row in zip(school, states, strict=True)])
    history, radii = states[:, len(_CONTRACTION_LEADS) :], np.array([swimmer.radius for swimmer in school])
    now = history[:, 0]
    data[:, 0, :3], data[:, 0, 3] = now[:, POSITION], radii
    data[:, 1, :3], data[:, 1, 3] = quat.normalise(now[:, AXIS]), 2 * np.pi * (now[:, PHASE] % 1)
    data[:, 2, :3], data[:, 2, 3] = contractions[:, :3], [swimmer.opacity(np.array(time)) for swimmer in school]
    data[:, 3:9] = [_species_texels(kind) for kind in species]
    data[:, 9, 0] = np.arange(len(school))  # a seed that survives sorting
    data[:, BODY_TEXELS:] = _wakes(history, contractions[:, 3:], radii)
    return data


def body_grids(data: np.ndarray, eye: np.ndarray, uniforms: Mapping[str, Any]) -> list[ProceduralGrid]:
    """Halos, tentacles, oral arms and bells for `body_data`, each sorted back to front.

    Bells are drawn over all tentacles and arms, which then show through them.
    """
    data = data[np.argsort(-quat.length(data[:, 0, :3] - eye))]
    data = data[data[:, 2, 3] > 0]
    layout = {"row_texels": (BODY_TEXELS, WAKE_NODES), "wake_length": WAKE_LENGTH}
    uniforms = {**uniforms, **layout, "deformation": (NARROWING, STRETCHING)}
    detail = min(MAX_DETAILED / max(len(data), 1), 1) ** 0.5
    counts = np.ceil(data[:, 3, 2] * detail).astype(int)
    owners = np.repeat(np.arange(len(data)), counts)
    tentacles = np.zeros((len(owners), 4), np.float32)  # each one's jellyfish, and its fraction of the way round
    tentacles[:, 0] = owners
    tentacles[:, 1] = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners]) / counts[owners]
    tentacle_data = np.concatenate([data.reshape(-1, 4), tentacles])
    tentacle_uniforms = uniforms | {"first_tentacle": len(tentacle_data) - len(tentacles)}

    def cells(*sizes: int) -> tuple[tuple[int, int], tuple[int, int]]:
        across, along, coarse_across, coarse_along = (max(round(size * detail), min(size, 2)) for size in sizes)
        return (across, along), (coarse_across, coarse_along)

    return [
        ProceduralGrid("halo", len(data), data=data, uniforms=uniforms),
        ProceduralGrid("tentacle", len(tentacles), *cells(1, 96, 1, 18), tentacle_data, tentacle_uniforms),
        ProceduralGrid("oral_arm", ORAL_ARMS * len(data), *cells(10, 300, 2, 36), data, uniforms),
        ProceduralGrid("bell", len(data), *cells(128, 56, 28, 8), data, uniforms),
    ]


def body_points(swimmer: Swimmer, species: Species, times: np.ndarray) -> np.ndarray:
    """The world positions (times, 6, 3) of a jellyfish's `POINT_NAMES`."""
    states, contraction = swimmer.sample(times)[:, None], swimmer.contraction(times)[:, None, None]
    rim = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]) * (1 - NARROWING * contraction)
    apex = species.height * (1 + STRETCHING * contraction) * quat.Y
    local_positions = np.hstack([0 * rim[:, :1], apex, rim]) * swimmer.radius
    return states[..., POSITION] + quat.rotate(quat.between(quat.Y, states[..., AXIS]), local_positions)


@cache
def _species_texels(kind: Species) -> np.ndarray:
    shape = [(kind.height, kind.lobes, kind.tentacles, kind.tentacle_length), (kind.arm_length, kind.arm_width, 0, 0)]
    colours = [(*colour, 0) for colour in (kind.base_colour, kind.marking_colour, kind.glow_colour)]
    return np.array([*shape, *colours, (kind.stripes, kind.clover, kind.spots, kind.canals)])


def _wakes(history: np.ndarray, contractions: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Nodes (jellyfish, WAKE_NODES, 4) evenly spaced along each wake: the offset, and the bell's contraction there.

    `history` holds the states at `_WAKE_AGES`. The path sinks as it ages, so that tentacles hang when the body is
    still, and never rise through the bell.
    """
    sinking = WAKE_LENGTH / (WAKE_NODES - 1)
    links = np.diff(history[..., POSITION], axis=1) / radii[:, None, None]
    links[..., 1] = np.minimum(links[..., 1], 0.45 * sinking * np.tanh(links[..., 1] / sinking))
    links -= sinking * (history[:, 1:, AXIS] * (1 - _HANGING_WEIGHTS) + quat.Y * _HANGING_WEIGHTS)
    links = np.concatenate([0 * links[:, :1], links], axis=1)
    nodes, arc_lengths = np.dstack([links.cumsum(axis=1), contractions]), quat.length(links).cumsum(axis=1)
    spacings = np.minimum(arc_lengths[:, -1], WAKE_LENGTH) / (WAKE_NODES - 1)
    even_lengths = np.arange(WAKE_NODES) * spacings[:, None]
    wakes = np.array([interpolate_columns(*wake) for wake in zip(even_lengths, arc_lengths, nodes, strict=True)])
    stiff_links = _STIFF_WEIGHTS * history[:, :1, AXIS] * spacings[:, None, None]
    wakes[:, 1:, :3] = (np.diff(wakes[..., :3], axis=1) * (1 - _STIFF_WEIGHTS) - stiff_links).cumsum(axis=1)
    return wakes


def jellyfish_actor(swimmer: Swimmer, species: Species) -> Actor:
    """A jellyfish for export: the points of its body, and its path as a sensor's."""

    def points(times: np.ndarray) -> Points:
        return Points(POINT_NAMES, body_points(swimmer, species, times)[:, None].astype(np.float32))

    def sensor_path(times: np.ndarray) -> np.ndarray:
        has_appeared = times[:, None] > swimmer.start_time - 0.5 / TICK_RATE
        return np.where(has_appeared, swimmer.sample(times)[:, POSITION], np.nan)

    return Actor(swimmer.name, points=points, sensor_path=sensor_path)
