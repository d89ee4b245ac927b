"""Performs Beatstage's own keyframed moves, one after another. assets/moves.toml describes their format."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from viewer.motion.clip import Clip
from viewer.motion.humanoid import SIDES
from viewer.motion.posing import Controls, pose_humanoid

VERSION = 1  # of the result, for the cache

_SIGNS_IN_A_MIRROR = {"hips": (-1, 1, 1), "pelvis": (1, -1, -1), "chest": (1, -1, -1), "head": (1, -1, -1)}
_LAG = {"chest": 0.04, "head": 0.1}  # beats by which a part follows the hips
_ARM_LAG = (-0.04, -0.04, 0, 0.02, 0.06, 0.1, 0.06, 0.06)  # the shoulder leads and the hand trails
_STEP = ((0.2, 0.07, 4.5), (0.5, 0.5, 8), (0.8, 0.94, 4))  # shares of its time and of its way, and centimetres up

Key = tuple[float, list[float]]  # a beat, and a control's values there


def perform(moves_file: Path, routine: Sequence[str], tempo: float, fps: float) -> Clip:
    """`routine` names the moves in order; "NAME mirrored" swaps left and right. `tempo` is in beats a minute."""
    from scipy.interpolate import PchipInterpolator  # it never overshoots, so equal keys hold still

    keys, length = _lay_out(tomllib.loads(moves_file.read_text(encoding="utf-8")), routine)
    beats = np.arange(round(length * 60 / tempo * fps)) / fps * tempo / 60
    controls: Controls = {}
    for name, track in keys.items():
        times, values = zip(*(_with_steps(track) if name.endswith("_foot") else track), strict=True)
        lags = np.broadcast_to(_ARM_LAG if name.endswith("_arm") else _LAG.get(name, 0), len(values[0]))
        curves = [
            PchipInterpolator(times, column)(np.clip(beats - lag, times[0], times[-1]))
            for column, lag in zip(np.transpose(values), lags, strict=True)
        ]
        controls[name] = np.stack(curves, axis=-1)
    _add_bounce(controls, beats)
    return pose_humanoid(controls, fps)


def _lay_out(library: dict[str, Any], routine: Sequence[str]) -> tuple[dict[str, list[Key]], float]:
    """Every control's keys on one time line, and its length in beats."""
    tracks: dict[str, dict[float, list[float]]] = defaultdict(dict)
    start, turned = 0.0, 0.0
    for entry in routine:
        move_name, _, mirrored = entry.partition(" ")
        move = library["moves"][move_name]
        for name, written in (library["rest"] | move).items():
            if name == "beats":
                continue
            for beat, values in _parse_keys(written, move["beats"], library["arms"]):
                control, values = _mirror(name, values) if mirrored else (name, values)
                tracks[control][start + beat] = [values[0] + turned] if name == "turn" else values
        # A turn, and a foot, stay as the move leaves them until it ends.
        for name in ("turn", *(f"{side}_foot" for side in SIDES)):
            tracks[name][start + move["beats"]] = tracks[name][max(tracks[name])]
        start += move["beats"]
        turned = tracks["turn"][start][0]
    for track in tracks.values():
        track.setdefault(start, track[max(track)])
    return {name: sorted(track.items()) for name, track in tracks.items()}, start


def _parse_keys(written: str, beats: float, poses: dict[str, list[float]]) -> Iterator[Key]:
    """From "0: 1 2 | 1.5: 3 4". Keys that end in "| every 2" repeat to fill the move."""
    parts = [part.strip() for part in written.split("|")]
    period = float(parts.pop().split()[1]) if parts[-1].startswith("every") else beats
    for offset in np.arange(0, beats, period):
        for part in parts:
            times, _, value = part.partition(":")
            values = poses.get(value.strip()) or [float(word) for word in value.split()]
            yield from ((offset + float(time), values) for time in times.split())


def _mirror(name: str, values: list[float]) -> tuple[str, list[float]]:
    side, _, part = name.partition("_")
    if side in SIDES:
        return f"{'right' if side == 'left' else 'left'}_{part}", values
    return name, np.multiply(values, -1 if name == "turn" else _SIGNS_IN_A_MIRROR.get(name, 1)).tolist()


def _with_steps(track: list[Key]) -> list[Key]:
    """Lifts a foot between any two places on the floor, so that it steps and never slides."""
    lifted = [
        (start + (end - start) * when, np.add(here, np.subtract(there, here) * along + (0, height, 0)).tolist())
        for (start, here), (end, there) in pairwise(track)
        if here != there and here[1] == there[1] == 0
        for when, along, height in _STEP
    ]
    return sorted(track + lifted)


def _add_bounce(controls: Controls, beats: np.ndarray) -> None:
    """The knees give on each beat, and the dip travels up through the chest to the head."""
    depth = controls.pop("bounce")[:, 0]

    def dip(lag: float) -> np.ndarray:
        return depth * (1 + np.cos(2 * np.pi * (beats - lag))) / 2

    controls["hips"][:, 1] -= dip(0.04)
    controls["chest"][:, 0] += 0.8 * dip(0.1)
    controls["head"][:, 0] += 1.8 * dip(0.16) - 0.5 * depth
