"""The emotion on the performers' faces: its keys over the song, the user's edits to them, and what an avatar can show.

An edit is the text `SECONDS=NAME`. It holds from that song time until the next, and `auto` follows the song again.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewer.avatar.avatar import Avatar
from viewer.errors import UserError, quote
from viewer.math.filters import smoothstep
from viewer.motion.face import expression_name
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.music.structure import SongStructure

AUTO = "auto"
EMOTIONS = ("neutral", "relaxed", "happy", "laugh", "sad", "angry", "surprised")  # VRM's presets, and `laugh`
FADE = 0.5  # seconds from one key's emotion to the next's
HAPPY_ENERGY = 0.7  # of a section, over which it is happy and not relaxed
LAUGH_DURATION, LAUGH_FADE, MIN_LAUGH_GAP = 1.0, 0.14, 20.0  # seconds
LAUGH_CHANCE = 0.7  # that a performer ends a happy section with one
MAX_AUTOMATIC_CLOSURE, MAX_AUTOMATIC_OPENING = 0.22, 0.12  # that an emotion may add: of a blink, and of the vowel aa
MAX_SUNG_OPENING = 0.3  # the same for one that the user chose, during singing
_STAND_INS = {"happy": "relaxed", "relaxed": "happy", "laugh": "happy"}  # for an avatar that lacks the first

Edits = dict[float, str]
"""An emotion or AUTO, by the song time from which it holds, in order."""


def parse_edits(texts: Sequence[str]) -> Edits:
    """Reads the `expressions` setting. Of two edits at one time, the later wins."""
    edits = {}
    for text in texts:
        seconds, _, name = text.partition("=")
        try:
            time = float(seconds)
        except ValueError:
            time = math.nan
        if not 0 <= time <= MAX_SONG_SECONDS:
            raise UserError(f"The expression {quote(text)} has no song time. Write it in seconds, as in 12.5=happy.")
        if (name := expression_name(name.strip())) not in (AUTO, *EMOTIONS):
            raise UserError(f"{quote(text)} names no expression. After the = give {', '.join(EMOTIONS)} or {AUTO}.")
        edits[time] = name
    return dict(sorted(edits.items()))


def format_edits(edits: Edits) -> tuple[str, ...]:
    """The `expressions` setting for these edits, without those that change nothing."""
    rows = sorted(edits.items())
    before = [AUTO, *(name for _, name in rows)]
    changes = (row for row, previous in zip(rows, before, strict=False) if row[1] != previous)
    return tuple(f"{round(time, 2):g}={name}" for time, name in changes)


def edit_at(edits: Edits, time: float) -> str:
    """The emotion that the user has chosen for a time, or AUTO."""
    return next((name for start, name in reversed(edits.items()) if start <= time), AUTO)


class EmotionKey(NamedTuple):
    """An emotion that holds from `start` until the next key."""

    start: float
    name: str
    is_chosen: bool  # by the user, and not by the song
    energy: float  # of the section


def emotion_keys(structure: SongStructure, edits: Edits) -> list[EmotionKey]:
    """A key for each section and each edit, from time 0."""
    starts = [0.0, *(round(structure.section_span(section)[0], 2) for section in structure.sections[1:])]
    keys = []
    for start in sorted({*starts, *edits}):
        energy = structure.sections[max(bisect_right(starts, start) - 1, 0)].energy
        name, automatic = edit_at(edits, start), "happy" if energy > HAPPY_ENERGY else "relaxed"
        keys.append(EmotionKey(start, automatic if name == AUTO else name, name != AUTO, energy))
    return keys


@dataclass(frozen=True)
class EmotionRange:
    """How one avatar shows one emotion. Many a `happy` shuts the eyes, opens the mouth, or blocks the vowels."""

    expression: str  # the avatar's, which may be a stand-in
    automatic: float = 1.0  # the largest weight that leaves the eyes open and free, and the mouth shut and free
    sung: float = 1.0  # the largest that leaves singing visible
    closure: float = 0.0  # how far it shuts the eyes at full weight, so that a blink need only do the rest


def emotion_ranges(avatar: Avatar | None) -> dict[str, EmotionRange]:
    """A range for each emotion that the avatar can show, measured from its morph targets and overrides."""
    if avatar is None:
        return {name: EmotionRange(name) for name in EMOTIONS if name not in ("neutral", "laugh")}
    expressions, ranges = avatar.expressions, {}
    closures, openings = (expressions.overlap(name, avatar.mesh).clip(0, 1) for name in ("blink", "aa"))
    for name in filter(expressions.rows.__contains__, EMOTIONS[1:]):
        row = expressions.rows[name]
        over_mouth, over_blink, over_gaze = expressions.overrides[row]
        mouth = max(openings[row], over_mouth, 1e-9)
        limits = MAX_AUTOMATIC_OPENING / mouth, MAX_AUTOMATIC_CLOSURE / max(closures[row], over_blink, over_gaze, 1e-9)
        automatic, sung = min(*limits, 1), min(MAX_SUNG_OPENING / mouth, 1)
        if expressions.is_binary[row] or expressions.material_binds[row]["uv_transform"].any():  # it is all or nothing
            automatic, sung = 0, sung == 1
        closure = 0 if over_blink else closures[row]  # an override weakens the blink already
        ranges[name] = EmotionRange(name, *(float(value * (value > 0.05)) for value in (automatic, sung, closure)))
    return {name: ranges[other] for name, other in _STAND_INS.items() if other in ranges} | ranges


class Emotions:
    """One performer's emotions over the song."""

    def __init__(self, keys: list[EmotionKey], avatar: Avatar | None, random: np.random.Generator) -> None:
        self._keys, self._starts, self._ranges = keys, [key.start for key in keys], emotion_ranges(avatar)
        self._warmth, self._delay = random.uniform(0.85, 1.1), random.uniform(0, 0.25)
        self._closures = {each.expression: each.closure for each in self._ranges.values()}
        self._laughs: list[float] = []  # when they start: at the end of a happy section, now and then
        if "laugh" in self._closures:
            for key, end in zip(keys, self._starts[1:], strict=False):
                start, is_happy = end - LAUGH_DURATION - self._delay, key.name == "happy" and not key.is_chosen
                if is_happy and start > max([key.start, *(laugh + MIN_LAUGH_GAP for laugh in self._laughs[-1:])]):
                    self._laughs += [start] * (random.random() < LAUGH_CHANCE)

    def at(self, time: float, effort: float, singing: float) -> dict[str, float]:
        """The expressions' weights. `effort` is the body's, and `singing` how near the voice is, each from 0 to 1."""
        weights = dict.fromkeys(self._closures, 0.0)
        share, index = 1.0, max(bisect_right(self._starts, time + FADE / 2) - 1, 0)
        while share > 0:  # each key fades in over those before it
            fade = float(smoothstep((time - self._starts[index]) / FADE + 0.5)) if index else 1.0
            for name, weight in self._key_weights(self._keys[index], effort, singing).items():
                weights[name] += share * fade * weight
            share, index = share * (1 - fade), index - 1
        index = bisect_right(self._laughs, time)
        if index and (elapsed := time - self._laughs[index - 1]) < LAUGH_DURATION:
            laugh = float(smoothstep(min(elapsed, LAUGH_DURATION - elapsed) / LAUGH_FADE))
            weights = {name: weight * (1 - laugh) for name, weight in weights.items()}
            weights["laugh"] = laugh * self._ranges["laugh"].sung
        return weights

    def closure(self, weights: dict[str, float]) -> float:
        """How far these weights shut the eyes, from 0 to 1."""
        return min(sum(weight * self._closures[name] for name, weight in weights.items()), 1)

    def _key_weights(self, key: EmotionKey, effort: float, singing: float) -> dict[str, float]:
        if key.is_chosen:
            if (chosen := self._ranges.get(key.name)) is None:
                return {}
            return {chosen.expression: 1 - singing * (1 - chosen.sung)}
        if "happy" not in self._ranges:
            return {}
        happy, relaxed = self._ranges["happy"], self._ranges["relaxed"]
        joy = min(self._warmth * (0.35 * (key.name == "happy") + 0.2 * key.energy + 0.35 * effort), 1)
        # Where the avatar's `happy` is too strong to use in full, its `relaxed` makes up the smile.
        calm = (0.45 * (1 - joy) + 0.8 * joy * (1 - happy.automatic)) * (relaxed is not happy)
        return {relaxed.expression: calm * relaxed.automatic} | {happy.expression: joy * happy.automatic}
