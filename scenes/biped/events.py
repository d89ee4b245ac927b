"""What the user does to the biped, stamped with song time. A setup stores each as a line, such as "12.5 push 300 0"."""

from dataclasses import astuple, dataclass, fields
from functools import lru_cache
from typing import Any, get_args

from viewer.errors import UserError, check_range, quote
from viewer.music.sound import MAX_SONG_SECONDS

MAX_FORCE, MAX_SLOPE, MAX_DROP = 3000.0, 20.0, 0.6  # newtons, degrees and metres


@dataclass(frozen=True)
class Push:
    """A horizontal force on the chest, in newtons."""

    time: float
    x: float
    z: float
    seconds: float = 0.2


@dataclass(frozen=True)
class Ball:
    """A ball thrown at the chest, from `bearing` degrees left of straight ahead."""

    time: float
    bearing: float


@dataclass(frozen=True)
class Slope:
    """A hill laid in the body's way."""

    time: float
    degrees: float


@dataclass(frozen=True)
class Steps:
    """A ramp laid in the body's way, and then two steps down of `drop` metres each."""

    time: float
    drop: float


@dataclass(frozen=True)
class Stick:
    """A commanded velocity, in metres a second. Zero ends the steering."""

    time: float
    x: float
    z: float


@dataclass(frozen=True)
class Switch:
    """A change to another of the controller's behaviours."""

    time: float
    behaviour: str


@dataclass(frozen=True)
class Tune:
    """A change to a parameter of the present behaviour. It holds whenever that behaviour is in use."""

    time: float
    parameter: str
    value: float


BipedEvent = Push | Ball | Slope | Steps | Stick | Switch | Tune
_KINDS = {kind.__name__.lower(): kind for kind in get_args(BipedEvent)}
_LIMITS = {"time": (0, MAX_SONG_SECONDS), "seconds": (0.01, 5), "degrees": (0, MAX_SLOPE), "drop": (0, MAX_DROP)}
_FORMS = "push X Z [SECONDS], ball DEGREES, slope DEGREES, steps METRES, stick X Z, switch NAME or tune NAME VALUE"


def format_event(event: BipedEvent) -> str:
    """An event's line, with its time to two decimals and its other numbers to three."""
    time, *values = astuple(event)
    words = (value if isinstance(value, str) else f"{round(value, 3) + 0:g}" for value in values)  # + 0 mends -0
    return " ".join([f"{time:.2f}", type(event).__name__.lower(), *words])


@lru_cache(50_000)  # each new event makes new settings, which parse all the lines again
def parse_event(line: str) -> BipedEvent:
    """The event on a line. Raises `UserError` if it is malformed, or if a number is out of range."""
    try:
        time, kind, *values = line.replace(", ", " ").split()
        types: list[Any] = [field.type for field in fields(_KINDS[kind.lower()])][: len(values) + 1]
        event = _KINDS[kind.lower()](*(read(word) for read, word in zip(types, [time, *values], strict=True)))
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{quote(line)} is no event. Write a song time and then {_FORMS}.") from None
    limit = 1e6 if isinstance(event, Tune) else 10 if isinstance(event, Stick) else MAX_FORCE
    for name, value in vars(event).items():
        if not isinstance(value, str):
            check_range(f"{name} in {quote(line)}", value, *_LIMITS.get(name, (-limit, limit)))
    return event
