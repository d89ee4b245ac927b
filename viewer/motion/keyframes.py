"""Beatstage's own keyframed dance moves: reads them, and chains them into a routine on the control rig.

assets/moves/rig.toml describes their format.
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import scipy

from viewer.motion.clip import Clip
from viewer.motion.control_rig import RigControls, pose_humanoid
from viewer.motion.humanoid import SIDES
from viewer.storage.folders import ASSETS

RIG_FILE = ASSETS / "moves" / "rig.toml"
STYLE_FILES = sorted(set(RIG_FILE.parent.glob("*.toml")) - {RIG_FILE})

Key = tuple[float, list[float]]  # a beat, and a control's values there

_MIRROR_SIGNS = {"hips": [-1, 1, 1], "turn": [-1]} | {part: [1, -1, -1] for part in ("pelvis", "chest", "head")}
_TOES_OUT, _PUSH_OFF = 12, 28  # degrees
_LAG = {"chest": 0.04, "head": 0.1}  # overlapping action: beats by which a part follows the hips
_ARM_LAG = (-0.04, -0.04, 0, 0.02, 0.06, 0.1, 0.06, 0.06)  # the shoulder leads and the hand trails
_STEP_ARC = ((0.2, 0.07, 4.5), (0.5, 0.5, 8), (0.8, 0.94, 4))  # fractions of a step's time and way, and centimetres up


@dataclass(frozen=True, eq=False)
class KeyframedMove:
    """A dance move of a whole number of beats, as keys on the control rig."""

    name: str
    style: str
    beats: int
    tempo: float  # beats a minute
    drive: float  # of the music that its style suits, from 0 for legato to 1 for loud drums
    role: str  # "opening", "ending" or empty
    repeats: bool  # whether a second one starts on the same side
    keys: dict[str, list[Key]]  # for every control, in order of time

    @property
    def travel(self) -> np.ndarray:
        """How far the move takes the dancer, in centimetres to the left, up and forward."""
        return np.subtract(self.keys["left_foot"][-1][1], self.keys["left_foot"][0][1])

    def mirror(self) -> "KeyframedMove":
        keys = {}
        for control, track in self.keys.items():
            side, _, part = control.partition("_")
            opposite = f"{'right' if side == 'left' else 'left'}_{part}" if side in SIDES else control
            signs = _MIRROR_SIGNS.get(control, [1])
            keys[opposite] = [(beat, np.multiply(values, signs).tolist()) for beat, values in track]
        return replace(self, keys=keys)


@cache
def built_in_moves() -> dict[str, KeyframedMove]:
    """The moves of every style in assets/moves, by name."""
    return read_moves(STYLE_FILES)


def read_moves(style_files: Sequence[Path]) -> dict[str, KeyframedMove]:
    """The moves in some of the project's own files, by name."""
    rig, moves = tomllib.loads(RIG_FILE.read_text(encoding="utf-8")), {}
    for file in style_files:
        style = tomllib.loads(file.read_text(encoding="utf-8"))
        style_tempo, drive = style.pop("tempo"), style.pop("drive")
        for name, table in style.items():
            beats, tempo, role = table.pop("beats"), table.pop("tempo", style_tempo), table.pop("role", "")
            repeats = table.pop("repeats", False)
            written = rig["rest"] | table
            keys = {control: sorted(_parse_keys(text, beats, rig["arms"])) for control, text in written.items()}
            for side in SIDES:
                if f"{side}_ankle" not in table and f"{side}_foot" in table:
                    keys[f"{side}_ankle"] = _foot_roll_keys(keys[f"{side}_foot"])
            moves[name] = KeyframedMove(name, file.stem, beats, tempo, drive, role, repeats, keys)
    return moves


def _parse_keys(text: str, beats: float, named_poses: dict[str, list[float]]) -> Iterator[Key]:
    """Reads keys written as "0: 1 2 | 1.5: 3 4". Those that end in "| every 2" repeat to fill the move."""
    parts = [part.strip() for part in text.split("|")]
    period = float(parts.pop().split()[1]) if parts[-1].startswith("every") else beats
    for offset in np.arange(0, beats, period):
        for part in parts:
            times, _, value = part.partition(":")
            values = named_poses.get(value.strip()) or [float(word) for word in value.split()]
            yield from ((offset + float(time), values) for time in times.split())


def _foot_roll_keys(foot_keys: list[Key]) -> list[Key]:
    """Ankle keys in which the heel peels up before each step, and comes down after the ball."""
    on_floor = [(index, beat, position) for index, (beat, position) in enumerate(foot_keys) if position[1] == 0]
    heels = {0.0: 0.0}
    for (before, lift, start), (after, landing, end) in pairwise(on_floor):
        if start != end or after > before + 1:
            if lift - 0.5 > max(heels):
                heels[lift - 0.5] = 0
            heels |= {lift + 0.1: _PUSH_OFF, landing: 4}
    return [(beat, [_TOES_OUT, heel]) for beat, heel in sorted(heels.items())]


def perform_routine(routine: Sequence[str], tempo: float, fps: float) -> Clip:
    """A clip of the moves that `routine` names, at `tempo` beats a minute. "NAME mirrored" swaps left and right."""
    return pose_humanoid(routine_controls(routine, tempo, fps), fps)


def routine_controls(routine: Sequence[str], tempo: float, fps: float) -> RigControls:
    """The rig's controls in each frame of `perform_routine`."""
    entries, by_name = (entry.partition(" ") for entry in routine), built_in_moves()
    moves = [by_name[name].mirror() if mirrored else by_name[name] for name, _, mirrored in entries]
    return move_controls(moves, tempo, fps)


def move_controls(moves: list[KeyframedMove], tempo: float, fps: float) -> RigControls:
    """The rig's controls in each frame of `moves`, danced in turn."""
    beats = np.arange(round(sum(move.beats for move in moves) * 60 / tempo * fps)) / fps * tempo / 60
    controls: RigControls = {}
    spline = scipy.interpolate.PchipInterpolator  # it never overshoots, so equal keys hold still
    for name, track in _concatenate_keys(moves).items():
        times, values = zip(*(_add_step_arcs(track) if name.endswith("_foot") else track), strict=True)
        lags = np.broadcast_to(_ARM_LAG if name.endswith("_arm") else _LAG.get(name, 0), len(values[0]))
        curves = [
            spline(times, column)(np.clip(beats - lag, times[0], times[-1]))
            for column, lag in zip(np.transpose(values), lags, strict=True)
        ]
        controls[name] = np.stack(curves, axis=-1)
    _add_bounce(controls, beats)
    return controls


def _concatenate_keys(moves: list[KeyframedMove]) -> dict[str, list[Key]]:
    """Every control's keys for the moves in turn, each starting when and where the one before it ends."""
    tracks: dict[str, dict[float, list[float]]] = defaultdict(dict)
    start, yaw, position = 0.0, 0.0, np.zeros(3)
    for move in moves:
        feet = {f"{side}_foot": position * (sign, 1, 1) for side, sign in SIDES.items()}
        origins = {"turn": np.array(yaw), "hips": position} | feet
        for name, keys in move.keys.items():
            tracks[name] |= {start + beat: np.add(values, origins.get(name, 0)).tolist() for beat, values in keys}
        start += move.beats
        for name in ("turn", *feet):  # these stay as the move leaves them until it ends
            tracks[name][start] = tracks[name][max(tracks[name])]
        yaw, position = tracks["turn"][start][0], position + move.travel
    for track in tracks.values():
        track.setdefault(start, track[max(track)])
    return {name: sorted(track.items()) for name, track in tracks.items()}


def _add_step_arcs(foot_keys: list[Key]) -> list[Key]:
    """Adds keys that lift a foot between any two positions on the floor, so that it steps and never slides."""
    arcs = [
        (lift + (landing - lift) * time, np.add(start, np.subtract(end, start) * way + (0, height, 0)).tolist())
        for (lift, start), (landing, end) in pairwise(foot_keys)
        if start != end and start[1] == end[1] == 0
        for time, way, height in _STEP_ARC
    ]
    return sorted(foot_keys + arcs)


def _add_bounce(controls: RigControls, beats: np.ndarray) -> None:
    """Applies the `bounce` control: the knees give on each beat, and the dip travels up the chest to the head."""
    depth = controls.pop("bounce")[:, 0]

    def dip(lag: float) -> np.ndarray:
        return depth * (1 + np.cos(2 * np.pi * (beats - lag))) / 2

    controls["hips"][:, 1] -= dip(0.04)
    controls["chest"][:, 0] += 0.8 * dip(0.1)
    controls["head"][:, 0] += 1.8 * dip(0.16) - 0.5 * depth
