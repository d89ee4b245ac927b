"""The school at one moment, as the table that jelly.glsl reads, and as points for export."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from scenes.jellyfish.species import Species
from scenes.jellyfish.swimming import Swimmer
from viewer.math import quaternions as quat
from viewer.math.filters import interpolate_columns
from viewer.scene.frame import Sheets

NARROWING, STRETCHING = 0.34, 0.22  # shares of the bell's radius and height, in a full contraction
HEAD, NODES = 10, 40  # texels of a jellyfish's row: its own, then those of its wake
WAKE_SECONDS = 3.6  # in which the water carries a point from the bell to the tips of the longest tentacles
WAKE_RADII = 8.0  # the length of those
STIFFNESS = 1.1  # radii over which they turn from the line of the bell to that of the path
ARMS = 4
CROWDED = 16  # jellyfish, beyond which each gets a coarser mesh
POINT_NAMES = ("centre", "apex", "rimLeft", "rimRight", "rimFront", "rimBack")

_AGES = np.linspace(0, WAKE_SECONDS, NODES)
_LEADS = np.array([0.07, 0, -0.16])  # seconds: a contraction runs from the crown to the rim and on to the skirt
_UPRIGHT = np.linspace(0, 1, NODES - 1)[:, None] ** 0.5  # how far each link of a wake hangs straight down
_HELD = np.exp(-np.linspace(0, WAKE_RADII, NODES - 1) / STIFFNESS)[:, None]  # and how far it keeps to the bell's axis


def body_table(school: Sequence[Swimmer], kinds: Sequence[Species], time: float) -> np.ndarray:
    """(jellyfish, HEAD + NODES, 4)"""
    table = np.zeros((len(school), HEAD + NODES, 4), np.float32)
    times = time + np.concatenate([_LEADS, -_AGES])
    samples = np.array([swimmer.sample(times) for swimmer in school])
    squeezes = np.array([swimmer.contraction(times, own) for swimmer, own in zip(school, samples, strict=True)])
    past, radii = samples[:, len(_LEADS) :], np.array([swimmer.radius for swimmer in school])
    table[:, 0, :3], table[:, 0, 3] = past[:, 0, :3], radii
    table[:, 1, :3], table[:, 1, 3] = quat.normalise(past[:, 0, 3:6]), 2 * np.pi * (past[:, 0, 7] % 1)
    table[:, 2, :3], table[:, 2, 3] = squeezes[:, :3], [swimmer.presence(np.array(time)) for swimmer in school]
    table[:, 3:9] = [_species_rows(kind) for kind in kinds]
    table[:, 9, 0] = np.arange(len(school))
    table[:, HEAD:] = _wakes(past, squeezes[:, 3:], radii)
    return table


def body_sheets(table: np.ndarray, eye: np.ndarray, uniforms: Mapping[str, Any]) -> list[Sheets]:
    """Far ones first. Bells go over all tentacles and arms, which then show through them."""
    table = table[np.argsort(-quat.length(table[:, 0, :3] - eye))]
    table = table[table[:, 2, 3] > 0]
    uniforms = {**uniforms, "row_texels": (HEAD, NODES), "squeeze_shares": (NARROWING, STRETCHING), "wake": WAKE_RADII}
    fineness = min(CROWDED / max(len(table), 1), 1) ** 0.5
    counts = np.ceil(table[:, 3, 2] * fineness).astype(int)
    owners = np.repeat(np.arange(len(table)), counts)
    strands = np.zeros((len(owners), 4), np.float32)
    strands[:, 0], strands[:, 1] = (
        owners,
        (np.arange(len(owners)) - (counts.cumsum() - counts)[owners]) / counts[owners],
    )
    with_strands = np.concatenate([table.reshape(-1, 4), strands])
    first = {"first_strand": len(with_strands) - len(strands)}

    def cells(*sizes: int) -> tuple[tuple[int, int], tuple[int, int]]:
        across, along, coarse_across, coarse_along = (max(round(size * fineness), min(size, 2)) for size in sizes)
        return (across, along), (coarse_across, coarse_along)

    return [
        Sheets("halo", len(table), table=table, uniforms=uniforms),
        Sheets("tentacle", len(strands), *cells(1, 96, 1, 18), with_strands, uniforms | first),
        Sheets("oral_arm", ARMS * len(table), *cells(10, 300, 2, 36), table, uniforms),
        Sheets("bell", len(table), *cells(128, 56, 28, 8), table, uniforms),
    ]


def body_points(swimmer: Swimmer, kind: Species, times: np.ndarray) -> np.ndarray:
    """(times, POINT_NAMES, 3)"""
    values, squeeze = swimmer.sample(times), swimmer.contraction(times)[:, None, None]
    rim = np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]) * (1 - NARROWING * squeeze)
    own = np.hstack([0 * rim[:, :1], kind.height * (1 + STRETCHING * squeeze) * quat.Y, rim]) * swimmer.radius
    return values[:, None, :3] + quat.rotate(quat.between(quat.Y, values[:, None, 3:6]), own)


@cache
def _species_rows(kind: Species) -> np.ndarray:
    shape = [(kind.height, kind.lobes, kind.tentacles, kind.reach), (kind.arms, kind.frill, 0, 0)]
    colours = [(*colour, 0) for colour in (kind.skin, kind.marking, kind.glow)]
    return np.array([*shape, *colours, (kind.stripes, kind.clover, kind.spots, kind.canals)])


def _wakes(past: np.ndarray, squeezes: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """(jellyfish, NODES, 4): evenly along its recent path, the offset in radii and the contraction that it had there.

    The path sinks as it ages, so that tentacles hang when the body is still, and never rise through the bell.
    """
    sinking = WAKE_RADII / (NODES - 1)
    steps = np.diff(past[..., :3], axis=1) / radii[:, None, None]
    steps[..., 1] = np.minimum(steps[..., 1], 0.45 * sinking * np.tanh(steps[..., 1] / sinking))
    steps -= sinking * (past[:, 1:, 3:6] * (1 - _UPRIGHT) + quat.Y * _UPRIGHT)
    steps = np.concatenate([0 * steps[:, :1], steps], axis=1)
    nodes, lengths = np.dstack([steps.cumsum(axis=1), squeezes]), quat.length(steps).cumsum(axis=1)
    spacings = np.minimum(lengths[:, -1], WAKE_RADII) / (NODES - 1)
    wakes = np.array(
        [interpolate_columns(np.arange(NODES) * gap, *own) for gap, *own in zip(spacings, lengths, nodes, strict=True)]
    )
    steps = np.diff(wakes[..., :3], axis=1) * (1 - _HELD) - _HELD * past[:, :1, 3:6] * spacings[:, None, None]
    wakes[:, 1:, :3] = steps.cumsum(axis=1)
    return wakes
