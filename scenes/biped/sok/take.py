"""Reads a user's take as poses in the plane."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenes.biped.rig import LOWEST_HEAD, LOWEST_HIPS
from scenes.biped.sok.flattening import flattened, in_fragments
from viewer.errors import file_error
from viewer.math.ground import to_ground
from viewer.motion.catalogue import true_rate
from viewer.motion.cleaning import MIN_DURATION, clean_take
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BODY_BONES, BONE, FEET
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.storage.files import check_readable, content_hash

LONGEST = 45.0  # seconds


class FlatTake(NamedTuple):
    poses: np.ndarray  # (fragments + 1, POSE)
    start: float  # seconds into the file, after any T-pose or break
    goes_down: float | None = None  # seconds after that, at which it first takes a pose that counts as a fall


def read_flat(path: Path, fps: float | None = None) -> FlatTake:
    """Its first humanoid's longest unbroken stretch."""
    check_readable(path)
    take = load_take(path, fps=fps or true_rate(content_hash(path)))
    if take.clip.duration > LONGEST:
        raise file_error(
            path, f"it lasts {take.clip.duration:.0f} s, and at most {LONGEST:g} s can be rectified. Cut it."
        )
    if not (humanoids := take.humanoids()):
        raise file_error(path, "its skeleton is no humanoid's. Give a take of a person.")
    whole = retarget(*humanoids[0])
    if not (stretches := clean_take(whole)):
        raise file_error(
            path, f"it has no {MIN_DURATION:g} s of unbroken motion. Give a longer take, or set --motion-fps."
        )
    clip = max(stretches, key=len)
    down = np.flatnonzero(_is_down(clip)) / clip.fps
    return FlatTake(in_fragments(flattened(clip), clip.fps), _start_in(whole, clip), min(down, default=None))


def _start_in(whole: Clip, stretch: Clip) -> float:
    places, first = (to_ground(clip.world_positions()[:, BODY_BONES]) for clip in (whole, stretch.frames(slice(1))))
    latest = max(round((whole.duration - stretch.duration) * whole.fps), 0)
    return float(np.abs(places[: latest + 1] - first).sum(axis=1).argmin() / whole.fps)


def _is_down(clip: Clip) -> np.ndarray:
    """At each frame, whether a body in that pose would count as fallen."""
    heights = clip.world_positions()[..., 1]
    hips = heights[:, [BONE["leftUpperLeg"], BONE["rightUpperLeg"]]].mean(axis=1)
    return (hips - heights[:, FEET].min(axis=1) < LOWEST_HIPS) | (heights[:, BONE["head"]] - hips < LOWEST_HEAD / 2)
