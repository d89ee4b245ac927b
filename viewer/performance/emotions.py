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
JOY_WEIGHTS = (0.35, 0.2, 0.35)  # what `happy` gains from a happy section, from its energy and from the body's effort
CALM_WEIGHT = 0.45  # of `relaxed`, where there is no joy
WARMTH_RANGE = (0.8, 1.15)  # of the factor by which one performer smiles more than another
ACCENT_GAP_RANGE = (0.5, 3.5)  # seconds from one accent until the next may come
MAX_AUTOMATIC_CLOSURE, MAX_AUTOMATIC_OPENING = 0.22, 0.25  # that an emotion may add: of a blink, and of the vowel aa
MAX_SUNG_OPENING = 0.3  # the same for one that the user chose, during singing
_EYELIDS = ("blink", "blinkleft")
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
    automatic: float = 1.0  # the largest weight that leaves the eyes open and free, and the mouth nearly shut and free
    sung: float = 1.0  # the largest that leaves singing visible
    closure: float = 0.0  # how far it shuts the eyes at full weight, so that a blink need only do the rest


def emotion_ranges(avatar: Avatar | None) -> dict[str, EmotionRange]:
    """A range for each emotion that the avatar can show, measured from its morph targets and overrides."""
    if avatar is None:
        return {name: EmotionRange(name) for name in EMOTIONS if name not in ("neutral", "laugh")}
    ranges = {name: _measure_range(avatar, name) for name in EMOTIONS[1:] if name in avatar.expressions.rows}
    return {name: ranges[other] for name, other in _STAND_INS.items() if other in ranges} | ranges


def _measure_range(avatar: Avatar, name: str) -> EmotionRange:
    expressions, row = avatar.expressions, avatar.expressions.rows[name]
    closure, opening = (float(expressions.overlap(shape, avatar.mesh)[row].clip(0, 1)) for shape in ("blink", "aa"))
    over_mouth, over_blink, over_gaze = expressions.overrides[row].tolist()
    mouth, eyes = max(opening, over_mouth), max(closure, over_blink, over_gaze)
    automatic = min(_weight_limit(mouth, MAX_AUTOMATIC_OPENING), _weight_limit(eyes, MAX_AUTOMATIC_CLOSURE))
    sung = _weight_limit(mouth, MAX_SUNG_OPENING)
    if expressions.is_binary[row] or expressions.material_binds[row]["uv_transform"].any():  # it is all or nothing
        automatic, sung = 0, math.floor(sung)
    return EmotionRange(name, automatic, sung, 0 if over_blink else closure)  # an override weakens the blink already


def _weight_limit(effect: float, allowed: float) -> float:
    """The largest weight at which an effect is within what is allowed. One that blocks at any weight gets 0."""
    return 0 if effect > 1 else allowed / max(effect, allowed)


class _Accent(NamedTuple):
    """A passing expression, in place of a section's own."""

    duration: float  # seconds
    weights: dict[str, float]  # an emotion's is a fraction of its automatic range

    @property
    def fade(self) -> float:
        """Seconds in and out. Eyelids are quick, since half-shut eyes look drowsy."""
        return 0.12 if self.weights.keys() & {"laugh", *_EYELIDS} else 0.4


_ACCENTS = {
    "happy": [
        _Accent(1.0, {"laugh": 1}),
        _Accent(0.6, {"blinkleft": 1, "happy": 1}),  # a wink
        _Accent(0.8, {"blink": 1, "happy": 1}),
        _Accent(2.4, {"happy": 1, "surprised": 0.7}),  # delight
        _Accent(2.6, {"happy": 0.7, "angry": 0.5}),  # swagger
        _Accent(2.6, {"happy": 1}),
        _Accent(2.2, {"relaxed": 0.8}),
    ],
    "relaxed": [
        _Accent(1.3, {"blink": 1, "relaxed": 0.6}),  # lost in the music
        _Accent(3.0, {"sad": 0.45, "relaxed": 0.4}),  # wistful
        _Accent(2.6, {"happy": 0.9}),
        _Accent(2.0, {"surprised": 0.5, "relaxed": 0.3}),
        _Accent(2.4, {"angry": 0.3}),  # intent
    ],
}


class Emotions:
    """One performer's emotions over the song: each key's own, and accents on some downbeats."""

    def __init__(self, structure: SongStructure, edits: Edits, avatar: Avatar | None, seed: tuple[int, ...]) -> None:
        self._structure, self._seed, self._ranges = structure, seed, emotion_ranges(avatar)
        self._keys = emotion_keys(structure, edits)
        self._starts = [key.start for key in self._keys]
        self._warmth = np.random.default_rng(seed).uniform(*WARMTH_RANGE)
        self._closures = {each.expression: each.closure for each in self._ranges.values()}
        self._eyelids = [name for name in _EYELIDS if avatar is None or name in avatar.expressions.rows]
        self._accents: dict[int, list[tuple[float, _Accent]]] = {}  # with their starts, by the key's index

    def at(self, time: float, effort: float, singing: float, blink: float) -> dict[str, float]:
        """The weights of the emotions and the eyelids.

        `effort` is the body's, `singing` how near the voice is, and `blink` how far a blink has gone: all from 0 to 1.
        """
        weights = dict.fromkeys([*self._closures, *_EYELIDS], 0.0)
        accent_share, accent = self._accent_at(time)
        layers = [(accent_share, accent)]
        share, index = 1 - accent_share, self._key_index(time + FADE / 2)
        while share > 0:  # each key fades in over those before it
            fade = float(smoothstep((time - self._starts[index]) / FADE + 0.5)) if index else 1.0
            layers.append((share * fade, self._key_weights(self._keys[index], effort, singing)))
            share, index = share * (1 - fade), index - 1
        for share, layer in layers:
            for name, weight in layer.items():
                weights[name] += share * weight
        openness = max(1 - sum(weights[name] * closure for name, closure in self._closures.items()), 0)
        weights["blink"] = max(weights["blink"], blink * (1 - weights["blinkleft"]))
        return weights | {name: weights[name] * openness for name in _EYELIDS}

    def _key_index(self, time: float) -> int:
        return max(bisect_right(self._starts, time) - 1, 0)

    def _key_weights(self, key: EmotionKey, effort: float, singing: float) -> dict[str, float]:
        if key.is_chosen:
            chosen = self._ranges.get(key.name)
            return {chosen.expression: 1 - singing * (1 - chosen.sung)} if chosen else {}
        if "happy" not in self._ranges:
            return {}
        happy, relaxed = self._ranges["happy"], self._ranges["relaxed"]
        joy = min(self._warmth * float(np.dot(JOY_WEIGHTS, (key.name == "happy", key.energy, effort))), 1)
        calm = CALM_WEIGHT * (1 - joy) + joy * (1 - happy.automatic)  # it makes up for a `happy` that is kept slight
        return {relaxed.expression: calm * relaxed.automatic} | {happy.expression: joy * happy.automatic}

    def _accent_at(self, time: float) -> tuple[float, dict[str, float]]:
        """How far an accent has faded in, and its expressions' weights."""
        if (index := self._key_index(time)) not in self._accents:
            self._accents[index] = self._plan_accents(index)
        accents = self._accents[index]
        if not (count := bisect_right(accents, time, key=lambda each: each[0])):
            return 0.0, {}
        start, accent = accents[count - 1]
        if (inside := min(time - start, start + accent.duration - time)) <= 0:
            return 0.0, {}
        weights = {}
        for name, weight in accent.weights.items():
            limits = self._ranges.get(name, EmotionRange(name))
            weights[limits.expression] = weight * (limits.sung if name == "laugh" else limits.automatic)
        return float(smoothstep(inside / accent.fade)), weights

    def _plan_accents(self, index: int) -> list[tuple[float, _Accent]]:
        """A key's accents, in shuffled rounds. One that the user chose has none, and nor has silence."""
        key, structure = self._keys[index], self._structure
        if key.is_chosen:
            return []
        shown = {*self._closures, *self._eyelids, *self._ranges.keys() - {"laugh"}}
        choices = [accent for accent in _ACCENTS[key.name] if accent.weights.keys() <= shown]
        end = self._starts[index + 1] if index + 1 < len(self._starts) else structure.ends[-1]
        downbeats = structure.beats.times[(structure.beats.positions == 1) & (structure.strengths > 0)]
        random = np.random.default_rng((*self._seed, round(100 * key.start), 2))
        accents, order = list[tuple[float, _Accent]](), list[int]()
        free = key.start + random.uniform(0, ACCENT_GAP_RANGE[1])
        for start in downbeats[(downbeats > key.start) & (downbeats < end)].tolist() if choices else ():
            order = order or random.permutation(len(choices)).tolist()
            if free <= start <= end - choices[order[-1]].duration:
                accents.append((start, accent := choices[order.pop()]))
                free = start + accent.duration + random.uniform(*ACCENT_GAP_RANGE)
        return accents
