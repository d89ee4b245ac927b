"""What the user does to the biped, and when. A setup lists these as words, such as "12.5 push 300 0"."""

from dataclasses import astuple, dataclass, fields
from functools import lru_cache
from typing import Any, get_args

from viewer.errors import UserError, check_range, quote
from viewer.music.sound import MAX_SONG_SECONDS

MOST_FORCE, MOST_SLOPE, MOST_DROP = 3000.0, 20.0, 0.6


@dataclass(frozen=True)
class Push:
    time: float
    x: float  # newtons, at the chest
    z: float
    seconds: float = 0.2


@dataclass(frozen=True)
class Ball:
    """Thrown at the chest."""

    time: float
    bearing: float  # degrees left of straight ahead, that it comes from


@dataclass(frozen=True)
class Slope:
    time: float
    degrees: float


@dataclass(frozen=True)
class Steps:
    time: float
    drop: float  # metres


@dataclass(frozen=True)
class Stick:
    time: float
    x: float  # metres a second; with 0 and 0, it goes its own way again
    z: float


@dataclass(frozen=True)
class Switch:
    time: float
    behaviour: str


@dataclass(frozen=True)
class Tune:
    """It holds whenever the present behaviour is in use."""

    time: float
    parameter: str
    value: float


Event = Push | Ball | Slope | Steps | Stick | Switch | Tune
_KINDS = {kind.__name__.lower(): kind for kind in get_args(Event)}
_LIMITS = {"time": (0, MAX_SONG_SECONDS), "seconds": (0.01, 5), "degrees": (0, MOST_SLOPE), "drop": (0, MOST_DROP)}
_FORMS = "push X Z [SECONDS], ball DEGREES, slope DEGREES, steps METRES, stick X Z, switch NAME or tune NAME VALUE"


def written(event: Event) -> str:
    time, *values = astuple(event)
    words = (value if isinstance(value, str) else f"{round(value, 3) + 0:g}" for value in values)
    return " ".join([f"{time:.2f}", type(event).__name__.lower(), *words])


@lru_cache(50_000)  # every event makes new settings
def parse_event(line: str) -> Event:
    try:
        time, kind, *values = line.replace(", ", " ").split()
        types: list[Any] = [field.type for field in fields(_KINDS[kind.lower()])][: len(values) + 1]
        event = _KINDS[kind.lower()](*(read(word) for read, word in zip(types, [time, *values], strict=True)))
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{quote(line)} is no event. Write a song time and then {_FORMS}.") from None
    for name, value in vars(event).items():
        if not isinstance(value, str):
            most = 1e6 if isinstance(event, Tune) else 10 if isinstance(event, Stick) else MOST_FORCE
            check_range(f"{name} in {quote(line)}", value, *_LIMITS.get(name, (-most, most)))
    return event
