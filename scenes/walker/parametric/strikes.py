"""The spaces of punches and reaches, whose examples are posed from keys."""

import tomllib
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import scipy

from scenes.walker.fat.examples import Examples, packed
from scenes.walker.fat.footfalls import Footfalls
from scenes.walker.parametric.spaces import Space, tents
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.control_rig import CENTIMETRE, RigControls, pose_humanoid
from viewer.motion.graph.graph import FPS, STAND
from viewer.motion.humanoid import BONE, SIDES, humanoid_clip, mirror_clip
from viewer.motion.ik import FootPoses, solve_leg_ik
from viewer.storage.cache import cache_key, cached_arrays
from viewer.storage.folders import ASSETS

FILE = ASSETS / "walker" / "strikes.toml"
KINDS = ("punch", "reach")
VARIATIONS = ("bearing", "height", "length")


@dataclass(frozen=True, eq=False)
class Strikes(Space):
    """One hand's examples of one kind. A knob runs along each side of their grid."""

    kind: str
    side: str
    grid: np.ndarray  # (bearings, heights, lengths) examples
    hit: float  # seconds from the start
    point: np.ndarray  # of the hand, in its own space

    @property
    def members(self) -> np.ndarray:
        return self.grid.ravel()

    @property
    def axes(self) -> tuple[str, ...]:
        return VARIATIONS

    def weight_table(self, knobs: np.ndarray) -> np.ndarray:
        sides = (tents(knob * (count - 1), count) for knob, count in zip(knobs.T, self.grid.shape, strict=True))
        return np.einsum("ni,nj,nk->nijk", *sides).reshape(len(knobs), -1).astype(np.float32)

    def touch(self, pose: WorldPose) -> np.ndarray:
        """(..., 3) where the front of the fist, or the hollow of the hand, is."""
        hand = BONE[self.side + "Hand"]
        return pose.positions[..., hand, :] + quat.rotate(pose.rotations[..., hand, :], self.point)


def with_strikes(examples: Examples) -> tuple[Examples, list[Strikes]]:
    graph, families = examples.graph, []
    standing = examples.clip(graph.edges_of_kind("idle")[0]).frames(slice(1))
    for kind in KINDS:
        table, first = _tables()[kind], len(examples.graph)
        key = cache_key(__name__, "strikes", kind, graph.digest)
        added = cached_arrays(key, partial(_both_hands, table, standing))
        count = len(added["counts"])
        added |= {"sources": np.full(count, STAND), "targets": np.full(count, STAND), "kinds": np.full(count, kind)}
        keys = np.sort([0, *table["swings"], table["hit"], table["seconds"]]) * FPS
        examples = examples.extended(added, [Footfalls("", keys)] * count)
        grids = first + np.arange(count).reshape(2, *(len(table[name]) for name in VARIATIONS))
        for (side, sign), grid in zip(SIDES.items(), grids, strict=True):
            point = CENTIMETRE * np.multiply(table["point"], (sign, 1, 1))
            families.append(Strikes(kind, side, grid, table["hit"], point))
    return examples, families


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(FILE.read_text(encoding="utf-8"))


def _both_hands(table: dict[str, Any], standing: Clip) -> dict[str, np.ndarray]:
    """Their root stays at the origin, however far the hips lunge."""
    times = np.arange(round(table["seconds"] * FPS) + 1) / FPS
    whole = _from_standing(_posed(table, times), standing, times, table["hit"])
    left = [whole.frames(slice(first, first + len(times))) for first in range(0, len(whole), len(times))]
    clips = [*left, *map(mirror_clip, left)]
    return packed(clips, [np.zeros((len(clip), 3), np.float32) for clip in clips])


def _from_standing(whole: Clip, standing: Clip, times: np.ndarray, hit: float) -> Clip:
    """Gives them the library's way of standing at either end. As they land they are left as they are."""
    count = len(whole) // len(times)
    shares = np.tile(1 - smoothstep(times / (0.7 * hit)) + smoothstep((times / times[-1] - 0.6) / 0.4), count)[:, None]
    first = whole.frames(slice(None, None, len(times)))
    usual = quat.normalise(quat.unroll(first.rotations).mean(axis=0))
    change = quat.slerp(quat.IDENTITY, quat.multiply(quat.inverse(usual), standing.rotations), shares)
    hips = whole.translations[:, 0] + shares * (standing.translations[0, 0] - first.translations[:, 0].mean(axis=0))
    return solve_leg_ik(humanoid_clip(FPS, quat.multiply(whole.rotations, change), hips), FootPoses.of(whole))


def _posed(table: dict[str, Any], times: np.ndarray) -> Clip:
    """The left hand's examples, end to end."""
    keyed, swell = ({name: _curve(rows, times) for name, rows in table[part].items()} for part in ("keys", "swell"))
    takes: list[RigControls] = []
    for variations in product(*(table[name] for name in VARIATIONS)):
        controls = keyed | {"turn": np.zeros((len(times), 1))}
        for name, change in (item for variation in variations for item in variation.items()):
            change = np.pad(change, (0, keyed[name].shape[1] - len(change)))
            controls[name] = controls[name] + swell.get(name, swell["body"]) * change
        takes.append(controls)
    return pose_humanoid({name: np.concatenate([take[name] for take in takes]) for name in takes[0]}, FPS)


def _curve(rows: list[list[float]], times: np.ndarray) -> np.ndarray:
    """(frames, values), at rest before the first row and after the last."""
    table = np.array([[-1, *rows[0][1:]], *rows, [times[-1] + 1, *rows[-1][1:]]])
    return scipy.interpolate.PchipInterpolator(table[:, 0], table[:, 1:])(times)
