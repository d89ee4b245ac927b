"""Performs keyframed moves, one after another."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import scipy

from viewer.motion.clip import Clip
from viewer.motion.humanoid import SIDES
from viewer.motion.moves import Key, Move, own_moves
from viewer.motion.posing import Controls, pose_humanoid

_LAG = {"chest": 0.04, "head": 0.1}  # beats by which a part follows the hips
_ARM_LAG = (-0.04, -0.04, 0, 0.02, 0.06, 0.1, 0.06, 0.06)  # the shoulder leads and the hand trails
_STEP = ((0.2, 0.07, 4.5), (0.5, 0.5, 8), (0.8, 0.94, 4))  # shares of its time and of its way, and centimetres up


def perform(routine: Sequence[str], tempo: float, fps: float) -> Clip:
    """`routine` names the moves in order; "NAME mirrored" swaps left and right. `tempo` is in beats a minute."""
    return pose_humanoid(routine_controls(routine, tempo, fps), fps)


def routine_controls(routine: Sequence[str], tempo: float, fps: float) -> Controls:
    moves = [
        own_moves()[name].mirrored() if how else own_moves()[name]
        for name, _, how in (it.partition(" ") for it in routine)
    ]
    beats = np.arange(round(sum(move.beats for move in moves) * 60 / tempo * fps)) / fps * tempo / 60
    controls: Controls = {}
    spline = scipy.interpolate.PchipInterpolator  # it never overshoots, so equal keys hold still
    for name, track in _lay_out(moves).items():
        times, values = zip(*(_with_steps(track) if name.endswith("_foot") else track), strict=True)
        lags = np.broadcast_to(_ARM_LAG if name.endswith("_arm") else _LAG.get(name, 0), len(values[0]))
        curves = [
            spline(times, column)(np.clip(beats - lag, times[0], times[-1]))
            for column, lag in zip(np.transpose(values), lags, strict=True)
        ]
        controls[name] = np.stack(curves, axis=-1)
    _add_bounce(controls, beats)
    return controls


def _lay_out(moves: list[Move]) -> dict[str, list[Key]]:
    """Every control's keys on one time line, and on one floor."""
    tracks: dict[str, dict[float, list[float]]] = defaultdict(dict)
    start, turned, place = 0.0, 0.0, np.zeros(3)
    for move in moves:
        origins = {"turn": np.array(turned), "hips": place} | {
            f"{side}_foot": place * (sign, 1, 1) for side, sign in SIDES.items()
        }
        for name, keys in move.keys.items():
            tracks[name] |= {start + beat: np.add(values, origins.get(name, 0)).tolist() for beat, values in keys}
        start += move.beats
        for name in ("turn", *(f"{side}_foot" for side in SIDES)):  # these stay as the move leaves them until it ends
            tracks[name][start] = tracks[name][max(tracks[name])]
        turned, place = tracks["turn"][start][0], place + move.travel
    for track in tracks.values():
        track.setdefault(start, track[max(track)])
    return {name: sorted(track.items()) for name, track in tracks.items()}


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
