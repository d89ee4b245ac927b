"""Poses the built-in takes: those that travel or idle, and those for the seat and the box."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import scipy

from viewer.graph.distance import REACH
from viewer.graph.feet import Feet, standing_on
from viewer.graph.graph import FPS
from viewer.graph.own.footsteps import onward, routes
from viewer.graph.own.stride import Beat, stride_controls, tables
from viewer.graph.props import ARMS, BOX_AHEAD, BOX_SIZE, HELD_BOX, arms_round_box
from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import SIDES
from viewer.motion.posing import CENTIMETRE, Controls, pose_humanoid
from viewer.motion.retarget import humanoid_clip

_CROUCH = np.array([0, 20, 0])  # centimetres


def travel_takes() -> Iterator[Clip]:
    """Each has just enough frames before its first hub pose and after its last to be compared there."""
    yield from _posed([_walked(route) for route in routes()])
    for clip in _posed([_keyed(keys, "standing") for keys in tables()["idles"].values()]):
        yield clip.resampled(np.arange(-REACH, len(clip) + REACH) / FPS, FPS)


def standing() -> Clip:
    """One frame."""
    return next(_posed([_keyed({"seconds": 1}, "standing")])).frames(slice(1))


def seated_idles() -> Iterator[Clip]:
    return _posed([_keyed(keys, "seated") for keys in tables()["seated_idles"].values()])


def sitting_down() -> Clip:
    return next(_posed([_keyed(tables()["sit"], "standing", "seated")]))


def rising() -> Clip:
    return next(_posed([_keyed(tables()["rise"], "seated", "standing")]))


def lifting() -> Clip:
    keys = tables()["lift"]
    clip = next(_posed([_keyed(keys, "standing")]))
    floor = np.array([0, BOX_SIZE[1] / 2, BOX_AHEAD])
    centres = floor + (HELD_BOX - floor) * _curve(keys["box"], keys["seconds"], np.zeros(3), np.ones(3))
    reaching, gaps = _curve(keys["hands"], keys["seconds"], np.array([0, 8]), np.array([1, 0])).T
    rotations = clip.rotations.copy()
    arms = arms_round_box(clip.world_pose(), centres, gaps * CENTIMETRE)
    rotations[:, ARMS] = quat.slerp(rotations[:, ARMS], arms, reaching[:, None])
    return humanoid_clip(FPS, rotations, clip.translations[:, 0])


def _walked(route: list[Beat]) -> Controls:
    lead_in, lead_out = (
        [onward(route[0], steps) for steps in (-2, -1, 0)],
        [onward(route[-1], steps) for steps in (1, 2)],
    )
    before, after = (2 * round(beats[0].seconds * FPS) - REACH for beats in (lead_in, lead_out))
    return {name: values[before:-after] for name, values in stride_controls(lead_in + route[1:] + lead_out).items()}


def _keyed(keys: dict, first: str, last: str | None = None) -> Controls:
    """From one of the named poses to another. Keys are added to the first, and a pair's serve both sides."""
    controls = {"turn": np.zeros((round(keys["seconds"] * FPS) + 1, 1))}
    for part, start in tables()[first].items():
        change = np.subtract(tables()[last or first][part], start)
        for name in [f"{side}_{part}" for side in SIDES] if part in ("arm", "foot", "ankle") else [part]:
            controls[name] = start + _curve(keys.get(name, keys.get(part, [])), keys["seconds"], 0 * change, change)
    return controls


def _curve(rows: list[list[float]], seconds: float, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Through rows of a time and values, at rest at both ends. Values left off the end of a row are 0."""
    times = [-1, 0, *(row[0] for row in rows), seconds, seconds + 1]
    values = [start, start, *(np.pad(row[1:], (0, len(start) + 1 - len(row))) for row in rows), end, end]
    return scipy.interpolate.PchipInterpolator(times, values)(np.arange(round(seconds * FPS) + 1) / FPS)


def _posed(takes: list[Controls]) -> Iterator[Clip]:
    """The rig is run once for all, crouched so that it reaches every footprint. Then each take stands up."""
    controls = {name: np.concatenate([take[name] for take in takes]) for name in takes[0]}
    crouched = pose_humanoid(controls | {"hips": controls["hips"] - _CROUCH}, FPS)
    hips = controls["hips"] * CENTIMETRE + crouched.skeleton.offsets[0]
    for first, after in pairwise(np.cumsum([0, *(len(take["hips"]) for take in takes)])):
        span = slice(first, after)
        yield standing_on(humanoid_clip(FPS, crouched.rotations[span], hips[span]), Feet.of(crouched.frames(span)))
