"""A shot in a director's terms, and the line of text that stores one.

    12.5 to 16.25: medium low left dolly-in on 2
    16.25 to 20: key 17 target 0 1.2 0 half-size 0.9 0.6 yaw 20 pitch 5 roll 0 lens 30; key 19 target ...

Times are seconds of the song, lengths are metres and angles are degrees. Performers count from 1.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from viewer.errors import UserError, check_range, error_prefix, quote
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.scene.camera import Camera

SIZES = WIDE, FULL, MEDIUM, CLOSE = "wide", "full", "medium", "close"
WHOLE_BODY_SIZES = (WIDE, FULL)
ANGLES = ("level", "low", "high", "dutch")
SIDES = {"front": 0, "left": -30, "right": 30, "far-left": -60, "far-right": 60}
"""Where the camera stands, as the audience sees it, and its yaw there in degrees."""
MOVES = ("static", "dolly-in", "dolly-out", "orbit-left", "orbit-right", "crane-up", "crane-down")
TERMS = {"size": SIZES, "angle": ANGLES, "side": tuple(SIDES), "move": MOVES}
"""The words for each of a shot's fields."""

MIN_SHOT = 0.9  # seconds; anything shorter is a flash

_NUMBER = r"-?\d+(?:\.\d+)?"
_LINE = re.compile(rf"({_NUMBER}) ?s? to ({_NUMBER}) ?s? ?: ?(.+)")
_KEY = re.compile("key # target # # # half-size # # yaw # pitch # roll # lens #".replace("#", f"({_NUMBER})"))
_SPACED_TERM = re.compile(r"\b(far|dolly|orbit|crane) ")  # as the lane's captions write them
_SUBJECT = re.compile(r"\bon ([1-9]\d?)\b")


class CameraKey(NamedTuple):
    """A view that the user has set at a song time."""

    time: float
    camera: Camera


@dataclass(frozen=True)
class Shot:
    """What the camera does from one cut to the next. With `keys` it follows those, and its other terms are unused."""

    start: float  # seconds of the song
    end: float
    size: str = FULL
    angle: str = "level"
    side: str = "front"
    move: str = "static"  # besides following the subject
    subject: int | None = None  # a performer's index, or None for everyone
    keys: tuple[CameraKey, ...] = ()  # which `parse_shot` puts in order of time, one at each

    def with_term(self, field: str, word: str) -> "Shot":
        """This shot with another of `TERMS`."""
        change: dict[str, Any] = {field: word}
        return replace(self, **change)

    def __str__(self) -> str:
        subject = "" if self.subject is None else f" on {self.subject + 1}"
        text = "; ".join(map(_format_key, self.keys)) or f"{self.size} {self.angle} {self.side} {self.move}{subject}"
        return f"{_format(self.start)} to {_format(self.end)}: {text}"


@lru_cache(4096)  # every edit makes new settings, which check all their lines
def parse_shot(line: str) -> Shot:
    """Reads a shot's line. Its terms may come in any order, and any may be left out."""
    with error_prefix(f"the shot {quote(line)}"):
        if not (match := _LINE.fullmatch(" ".join(line.lower().split()))):
            raise UserError("it cannot be read. Write it like '12.5 to 16: medium low left dolly-in'.")
        start, end, text = round(float(match[1]), 3), round(float(match[2]), 3), match[3]
        if not 0 <= start < end <= 2 * MAX_SONG_SECONDS:
            raise UserError("it must start at 0 s or later, and end after that, within the song.")
        if text.startswith("key"):
            keys = {key.time: key for key in (_parse_key(part.strip()) for part in text.split(";") if part.strip())}
            return Shot(start, end, keys=tuple(keys[time] for time in sorted(keys)))
        return _parse_terms(Shot(start, end), _SPACED_TERM.sub(r"\1-", text.replace(",", " ")))


def _parse_terms(shot: Shot, text: str) -> Shot:
    if subject := _SUBJECT.search(text):
        shot, text = replace(shot, subject=int(subject[1]) - 1), _SUBJECT.sub("", text, 1)
    given: dict[str, str] = {}
    for word in text.split():
        if not (field := next((field for field, words in TERMS.items() if word in words), None)):
            known = ", ".join(word for words in TERMS.values() for word in words)
            raise UserError(f"{quote(word)} is not a term. Choose from {known}, and 'on 2' for a performer.")
        if given.setdefault(field, word) != word:
            raise UserError(f"it is both {given[field]} and {word}. Give one {field}.")
        shot = shot.with_term(field, word)
    return shot


def _parse_key(text: str) -> CameraKey:
    if not (match := _KEY.fullmatch(text)):
        raise UserError("write a key like 'key 17 target 0 1.2 0 half-size 0.9 0.6 yaw 20 pitch 5 roll 0 lens 30'.")
    time, x, y, z, width, height, yaw, pitch, roll, lens = numbers = [float(each) for each in match.groups()]
    check_range("a key's number", max(numbers, key=abs), -1e6, 1e6)
    check_range("half-size", min(width, height), 0.001, 1e6)
    check_range("lens", lens, 1, 170)
    yaw, pitch, roll, lens = map(math.radians, (yaw, pitch, roll, lens))
    return CameraKey(time, Camera((x, y, z), (width, height), yaw, pitch, lens, roll=roll))


def _format_key(key: CameraKey) -> str:
    camera = key.camera
    angles = {"yaw": camera.yaw, "pitch": camera.pitch, "roll": camera.roll, "lens": camera.field_of_view}
    words = ["key", _format(key.time), "target", *map(_format, camera.target)]
    words += ["half-size", *map(_format, camera.half_size)]
    words += [f"{name} {_format(math.degrees(angle), 2)}" for name, angle in angles.items()]
    return " ".join(words)


def _format(number: float, digits: int = 3) -> str:
    return f"{number:z.{digits}f}".rstrip("0").rstrip(".")
