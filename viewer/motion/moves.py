"""Reads Beatstage's own keyframed moves. assets/moves/rig.toml describes their format."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from viewer.motion.humanoid import SIDES
from viewer.storage.folders import ASSETS

RIG_FILE = ASSETS / "moves" / "rig.toml"
STYLE_FILES = sorted(set(RIG_FILE.parent.glob("*.toml")) - {RIG_FILE})

Key = tuple[float, list[float]]  # a beat, and a control's values there

_SIGNS_IN_A_MIRROR = {"hips": [-1, 1, 1], "turn": [-1]} | {part: [1, -1, -1] for part in ("pelvis", "chest", "head")}
_TOES_OUT, _PUSH_OFF = 12, 28  # degrees


@dataclass(frozen=True, eq=False)
class Move:
    name: str
    style: str
    beats: int
    tempo: float  # beats a minute
    drive: float  # of the music that its style suits, from 0 for legato to 1 for loud drums
    role: str  # "opening", "ending" or none
    repeats: bool  # a second one starts on the same side
    keys: dict[str, list[Key]]  # for every control, in order of time

    @property
    def travel(self) -> np.ndarray:
        """Centimetres to the left, up and forward."""
        return np.subtract(self.keys["left_foot"][-1][1], self.keys["left_foot"][0][1])

    def mirrored(self) -> "Move":
        keys = {}
        for control, track in self.keys.items():
            side, _, part = control.partition("_")
            twin = f"{'right' if side == 'left' else 'left'}_{part}" if side in SIDES else control
            signs = _SIGNS_IN_A_MIRROR.get(control, [1])
            keys[twin] = [(beat, np.multiply(values, signs).tolist()) for beat, values in track]
        return replace(self, keys=keys)


@cache
def own_moves() -> dict[str, Move]:
    rig, moves = tomllib.loads(RIG_FILE.read_text(encoding="utf-8")), {}
    for file in STYLE_FILES:
        style = tomllib.loads(file.read_text(encoding="utf-8"))
        usual_tempo, drive = style.pop("tempo"), style.pop("drive")
        for name, table in style.items():
            beats, tempo, role = table.pop("beats"), table.pop("tempo", usual_tempo), table.pop("role", "")
            repeats = table.pop("repeats", False)
            keys = {
                control: sorted(_parse(text, beats, rig["arms"])) for control, text in (rig["rest"] | table).items()
            }
            for side in SIDES:
                if f"{side}_ankle" not in table and f"{side}_foot" in table:
                    keys[f"{side}_ankle"] = _rolling(keys[f"{side}_foot"])
            moves[name] = Move(name, file.stem, beats, tempo, drive, role, repeats, keys)
    return moves


def _parse(written: str, beats: float, poses: dict[str, list[float]]) -> Iterator[Key]:
    """From "0: 1 2 | 1.5: 3 4". Keys that end in "| every 2" repeat to fill the move."""
    parts = [part.strip() for part in written.split("|")]
    period = float(parts.pop().split()[1]) if parts[-1].startswith("every") else beats
    for offset in np.arange(0, beats, period):
        for part in parts:
            times, _, value = part.partition(":")
            values = poses.get(value.strip()) or [float(word) for word in value.split()]
            yield from ((offset + float(time), values) for time in times.split())


def _rolling(foot: list[Key]) -> list[Key]:
    """An ankle whose heel peels up before each step, and comes down after the ball."""
    on_floor = [(index, beat, place) for index, (beat, place) in enumerate(foot) if place[1] == 0]
    heels = {0.0: 0.0}
    for (before, leaves, here), (after, lands, there) in pairwise(on_floor):
        if here != there or after > before + 1:
            if leaves - 0.5 > max(heels):
                heels[leaves - 0.5] = 0
            heels |= {leaves + 0.1: _PUSH_OFF, lands: 4}
    return [(beat, [_TOES_OUT, heel]) for beat, heel in sorted(heels.items())]
