"""Beatstage's own keyframed dance moves, and the reader of their files. assets/moves/rig.toml describes the format."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from viewer.errors import UserError, quote
from viewer.motion.hands import HAND_SHAPES
from viewer.storage.folders import ASSETS

RIG_FILE = ASSETS / "moves" / "rig.toml"
STYLE_FILES = sorted(set(RIG_FILE.parent.glob("*.toml")) - {RIG_FILE})

ACCENTS = ("hit", "soft", "through")
ROLES = ("", "opening", "ending", "hit", "freeze")
SPACES = ("chest", "head", "hips", "knee", "stage", "aim")
DIRECTIONS = {"out": (1, 0, 0), "in": (-1, 0, 0), "up": (0, 1, 0), "down": (0, -1, 0)}
DIRECTIONS |= {"forward": (0, 0, 1), "back": (0, 0, -1)}

_STEP_CONTROLS = {"L": (0,), "R": (1,), "LR": (0, 1)}
_ARM_CONTROLS = ("left_arm", "right_arm")
_MIRROR_SIGNS = {"turn": (-1,), "wave": (-1, 1), "wave_up": (-1, 1), "ribs": (-1, 1)}
_MIRROR_SIGNS |= dict.fromkeys(("hips", "shift"), (-1, 1, 1)) | dict.fromkeys(("pelvis", "chest", "head"), (1, -1, -1))

Vector = tuple[float, ...]
Poses = dict[str, str | list[float]]


@dataclass(frozen=True)
class HandTarget:
    """Where a wrist is keyed to be. Vectors are outward, up and forward, so they serve either arm."""

    space: str  # one of `SPACES`
    position: Vector  # centimetres; for "aim" a direction, and perhaps a percentage of the arm's length
    palm: Vector | None = None  # the way that it faces
    fingers: Vector | None = None
    elbow: Vector | None = None
    is_line: bool = False  # whether the hand comes in a straight line, and not on an arc


@dataclass(frozen=True)
class Key:
    """A control's values on a beat."""

    beat: float
    values: Vector  # empty if an arm has a `target`
    accent: str = ""  # how they arrive: one of `ACCENTS`, or empty to ease
    hold: float = 0  # beats for which they stay
    target: HandTarget | None = None
    shape: str = ""  # of an arm's hand, from `HAND_SHAPES`

    def mirror(self, control: str) -> "Key":
        return replace(self, values=tuple(np.multiply(self.values, _MIRROR_SIGNS.get(control, 1)).tolist()))


@dataclass(frozen=True)
class Step:
    """A foot's arrival, or both feet's. The fields after `place` are the words of the format."""

    beat: float
    feet: tuple[int, ...]  # 0 is the left
    place: Vector  # centimetres outward, up and forward from the other foot; empty for where it last stood
    accent: str = ""
    hold: float = 0
    by: bool = False
    stay: bool = False
    jump: bool = False
    slide: bool = False
    on_heel: bool = False
    long: bool = False
    out: float | None = None
    heel: float | None = None
    weight: float | None = None
    takes: float | None = None
    lift: float | None = None
    left: float = 0
    forward: float = 0

    def mirror(self, control: str) -> "Step":
        if len(self.feet) == 1:
            return replace(self, feet=(1 - self.feet[0],))
        place = (*self.place[:2], -self.place[2]) if self.place else ()
        return replace(self, place=place, left=-self.left, weight=None if self.weight is None else 100 - self.weight)


Tracks = dict[str, list[Key]]  # each control's keys, in order of time
_Sheet = dict[tuple[str, float], Key | Step]  # by control and beat, in the order written


@dataclass(frozen=True, eq=False)
class Style:
    """What the moves of one file share."""

    name: str
    title: str
    summary: str
    tempo: float  # beats a minute
    drive: float  # of the music that it suits, from 0 for legato to 1 for loud drums


@dataclass(frozen=True, eq=False)
class KeyframedMove:
    """A dance move of a whole number of beats, as keys on the control rig."""

    name: str
    style: str
    beats: int
    tempo: float  # beats a minute
    drive: float  # its style's
    keys: Tracks  # for every control
    steps: list[Step]  # in order of time; if there are none, the feet and hips are keyed by position
    role: str = ""  # one of `ROLES`
    energy: float = 0.5  # from 0 for a quiet verse to 1 for the last chorus
    signature: bool = False  # whether it could be a chorus's hook
    quick: bool = False  # whether it can be danced on every beat at 160 to 200 a minute
    repeats: bool = False  # whether a second one starts on the same side

    @property
    def basic(self) -> bool:
        """Whether it is one step from the rest stance and back, rather than a combination."""
        return not self.steps

    def mirror(self) -> "KeyframedMove":
        keys = {_opposite(name): [key.mirror(name) for key in track] for name, track in self.keys.items()}
        return replace(self, keys=keys, steps=[step.mirror("") for step in self.steps])


@cache
def built_in_moves() -> dict[str, KeyframedMove]:
    """The moves of every style in assets/moves, by name."""
    return read_moves(STYLE_FILES)


@cache
def built_in_styles() -> dict[str, Style]:
    """The styles in assets/moves, by name."""
    return {file.stem: _style(file) for file in STYLE_FILES}


def read_moves(style_files: Sequence[Path]) -> dict[str, KeyframedMove]:
    """The moves in some of the project's own files, by name."""
    moves = {}
    for file in style_files:
        style, tables = _style(file), _read_toml(file)
        reader = _MoveReader(tables.get("poses", {}))
        for name, table in tables.items():
            if name != "poses" and isinstance(table, dict):
                try:
                    if name in moves:
                        raise ValueError("another style has a move of this name")
                    moves[name] = reader.read(name, style, table)
                except ValueError as error:
                    raise UserError(f"{file.name}, [{name}]: {error}.") from error
    return moves


@cache
def _read_toml(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))


def _style(file: Path) -> Style:
    top = _read_toml(file)
    return Style(file.stem, top.get("title", file.stem.title()), top.get("summary", ""), top["tempo"], top["drive"])


def _opposite(control: str) -> str:
    """The control that this one becomes in a mirror."""
    swapped = {"left": "right", "right": "left", "L": "R", "R": "L"}
    return "_".join(swapped.get(part, part) for part in control.split("_"))


class _MoveReader:
    """Reads the moves of a style that names `poses` of its own. A mistake is a ValueError that quotes its place."""

    def __init__(self, poses: Poses) -> None:
        rig = _read_toml(RIG_FILE)
        self._rest: dict[str, list[float]] = rig["rest"]
        self._poses = poses
        self._arm_poses: Poses = rig["arms"] | rig["hands"] | poses
        self._step_poses: Poses = rig["steps"] | poses

    def read(self, name: str, style: Style, table: dict[str, Any]) -> KeyframedMove:
        table = dict(table)
        beats, tempo = table.pop("beats", 0), table.pop("tempo", style.tempo)
        traits = {key: table.pop(key) for key in ("role", "energy", "signature", "quick", "repeats") if key in table}
        if not isinstance(beats, int) or beats < 1 or traits.get("role", "") not in ROLES:
            raise ValueError(f"it needs a whole number of beats, and its role may be {', '.join(ROLES[1:])}")
        if strays := [key for key, value in table.items() if not isinstance(value, str)]:
            raise ValueError(f"{quote(strays[0])} is no property of a move, and a control's keys go in quotes")
        sheet: _Sheet = {}
        for row in table.pop("counts", "").replace(";\n", ";").splitlines():
            if row := row.partition("#")[0].strip():
                self._add_row(sheet, row)
        tracked = {(it, key.beat): key for it, text in table.items() for key in self._track(it, text, beats)}

        keys: Tracks = {control: [] for control in self._rest}
        steps = []
        for (control, _), key in sorted((tracked | sheet).items(), key=lambda item: item[1].beat):
            if isinstance(key, Step):
                steps.append(key)
            else:
                keys[control].append(key)
        if steps and (placed := [it for it in keys if keys[it] and it.endswith(("hips", "_foot", "_ankle"))]):
            raise ValueError(f"its steps place the feet and hips, so it cannot key {placed[0]}; shift moves the hips")
        for control, track in keys.items():
            if not track and not control.endswith("_ankle"):
                track.append(Key(0, tuple(self._rest[control])))
        return KeyframedMove(name, style.name, beats, tempo, style.drive, keys, steps, **traits)

    def _track(self, control: str, text: str, beats: float) -> Iterator[Key | Step]:
        """Reads keys written as "0: 1 2 | 1.5: 3 4". Those that end in "| every 2" repeat to fill the move."""
        parts = [part.strip() for part in text.split("|")]
        period = float(parts.pop().split()[1]) if parts[-1].startswith("every") else beats
        for part in parts:
            times, _, words = part.partition(":")
            key = self._key(control, words.split())
            for offset in np.arange(0, beats, period).tolist():
                yield from (replace(key, beat=offset + float(time)) for time in times.split())

    def _add_row(self, sheet: _Sheet, row: str) -> None:
        """Adds a row of a count sheet, such as "1: L side; chest 5 0 0; hit" or "4: repeat 0 4 mirrored"."""
        times, _, entries = row.partition(":")
        if (words := entries.split())[:1] == ["repeat"] and len(words) > 2:
            first, last = float(words[1]), float(words[2])
            keys = [(it, replace(key, beat=at - first)) for (it, at), key in sheet.items() if first <= at < last]
            keys = _mirror_keys(keys) if "mirrored" in words else keys
        else:
            keys = self._entries(entries)
        for time in times.split():
            for control, key in keys:
                sheet[control, key.beat + float(time)] = replace(key, beat=key.beat + float(time))

    def _entries(self, text: str) -> list[tuple[str, Key | Step]]:
        """The controls and keys of entries between semicolons. One may name a whole pose, or time all the others."""
        keys: list[tuple[str, Key | Step]] = []
        timing = Key(0, ())
        for head, *words in filter(None, map(str.split, text.split(";"))):
            if head in ACCENTS or head.startswith("hold="):
                timing = Key(0, (), **_take_timing([head, *words]))
            elif head == "arms":
                keys += [(control, self._key(control, words)) for control in _ARM_CONTROLS]
            elif head in self._rest or head in _STEP_CONTROLS:
                keys.append((head, self._key(head, words)))
            elif isinstance(pose := self._poses.get(head), str):
                inner = self._entries(f"{pose};{' '.join(word for word in words if word != 'mirrored')}")
                keys += _mirror_keys(inner) if "mirrored" in words else inner
            else:
                raise ValueError(f"{quote(head)} is no control or pose")
        return [
            (it, replace(key, accent=key.accent or timing.accent, hold=key.hold or timing.hold)) for it, key in keys
        ]

    def _key(self, control: str, written: list[str]) -> Key | Step:
        """A key on beat 0, from the words after its colon."""
        if control not in self._rest and control not in _STEP_CONTROLS:
            raise ValueError(f"{quote(control)} is no control")
        is_step, is_arm = control in _STEP_CONTROLS, control in _ARM_CONTROLS
        words = _expand(written, self._step_poses if is_step else self._arm_poses if is_arm else self._poses)
        try:
            timing = _take_timing(words)
            numbers = tuple(float(word) for word in words if not word[0].isalpha())
            options = dict(word.partition("=")[::2] for word in words if word[0].isalpha())
            if is_step:
                return _step(_STEP_CONTROLS[control], numbers, options, timing)
            shape = options.pop("hand", "") if is_arm else ""
            if shape and shape not in HAND_SHAPES:
                raise ValueError(f"the hand shapes are {', '.join(HAND_SHAPES)}")
            if is_arm and options.keys() & SPACES:
                return Key(0, (), target=_hand_target(numbers, options), shape=shape, **timing)
            _check_words(options, (), numbers, (len(self._rest[control]),))
            return Key(0, numbers, shape=shape, **timing)
        except ValueError as error:
            raise ValueError(f'in "{control} {" ".join(written)}", {error}') from error


def _mirror_keys(keys: list[tuple[str, Key | Step]]) -> list[tuple[str, Key | Step]]:
    return [(_opposite(control), key.mirror(control)) for control, key in keys]


def _expand(words: list[str], poses: Poses) -> list[str]:
    """`words`, with each name of a pose replaced by the words or numbers that it stands for."""
    expanded = []
    for word in words:
        if isinstance(pose := poses.get(word), str):
            expanded += _expand(pose.split(), {name: other for name, other in poses.items() if name != word})
        else:
            expanded += [word] if pose is None else map(str, pose)
    return expanded


def _take_timing(words: list[str]) -> dict[str, Any]:
    """Removes the accent and the hold from `words`, and returns them as fields of a key."""
    timing: dict[str, Any] = {}
    for word in list(words):
        if word in ACCENTS or word.startswith("hold="):
            timing |= {"accent": word} if word in ACCENTS else {"hold": float(word.removeprefix("hold="))}
            words.remove(word)
    return timing


def _step(feet: tuple[int, ...], place: Vector, options: dict[str, str], timing: dict[str, Any]) -> Step:
    flags = ("by", "stay", "jump", "slide", "on_heel", "long")
    amounts = ("out", "heel", "weight", "takes", "lift", "left", "forward")
    _check_words(options, flags + amounts, place, (0, 3))
    fields: dict[str, Any] = {word: word in flags or float(value) for word, value in options.items()}
    return Step(0, feet, place, **timing, **fields)


def _hand_target(position: Vector, options: dict[str, str]) -> HandTarget:
    space, parts = next(word for word in options if word in SPACES), ("palm", "fingers", "elbow")
    _check_words(options, (space, "line", *parts), position, (3, 4) if space == "aim" else (3,))
    palm, fingers, elbow = (_direction(options[part]) if part in options else None for part in parts)
    return HandTarget(space, position, palm, fingers, elbow, "line" in options)


def _direction(text: str) -> Vector:
    """The sum of directions written as "out+up"."""
    if unknown := set(text.split("+")) - DIRECTIONS.keys():
        raise ValueError(f"{quote(min(unknown))} is no direction: join {', '.join(DIRECTIONS)} with +")
    return tuple(map(sum, zip(*(DIRECTIONS[word] for word in text.split("+")), strict=True)))


def _check_words(options: dict[str, str], known: Sequence[str], numbers: Vector, counts: Sequence[int]) -> None:
    if unknown := options.keys() - set(known):
        raise ValueError(f"{quote(min(unknown))} means nothing")
    if len(numbers) not in counts:
        raise ValueError(f"there are {len(numbers)} numbers, not {max(counts)}")
