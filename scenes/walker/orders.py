"""What the user asks of the walker, and when. A spot on the floor is z + ix, as in `viewer.math.ground`.

A setup lists orders as words, such as "12.5 goal 3 -4": a song time, a kind, and numbers with x before z.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from viewer.errors import UserError, quote
from viewer.music.sound import MAX_SONG_SECONDS

WALKING, RUNNING = 1.25, 3.4  # metres a second
FARTHEST = 1000.0  # metres
MOST_PATH_POINTS = 2000


@dataclass(frozen=True)
class Stick:
    time: float
    velocity: complex  # metres a second; 0 stops


@dataclass(frozen=True)
class Goal:
    time: float
    spot: complex


@dataclass(frozen=True)
class Path:
    time: float
    spots: tuple[complex, ...]  # one that ends where it starts is walked round and round


@dataclass(frozen=True)
class Strike:
    """A method that cannot reach or punch walks up to it."""

    time: float
    spot: complex
    height: float
    kind: Literal["punch", "reach"]


Order = Stick | Goal | Path | Strike
AT_EASE = Stick(0.0, 0j)


def written(order: Order) -> str:
    match order:
        case Stick(_, spot) | Goal(_, spot):
            kind, numbers = type(order).__name__.lower(), [spot.imag, spot.real]
        case Path(_, spots):
            kind, numbers = "path", [number for spot in spots for number in (spot.imag, spot.real)]
        case Strike(_, spot, height, kind):
            numbers = [spot.imag, height, spot.real]
    return " ".join([f"{order.time:.3f}", kind, *(f"{round(number, 2) + 0:g}" for number in numbers)])


@lru_cache(50_000)  # every push of the stick makes new settings
def parse_order(line: str) -> Order:
    try:
        first, kind, *rest = line.lower().replace(", ", " ").split()
        time, numbers = float(first), [float(word) for word in rest]
        if 0 <= time <= MAX_SONG_SECONDS and (np.abs(numbers) <= FARTHEST).all():
            match kind, numbers:
                case "stick", [x, z] if abs(complex(z, x)) <= 2 * RUNNING:
                    return Stick(time, complex(z, x))
                case "goal", [x, z]:
                    return Goal(time, complex(z, x))
                case "punch" | "reach", [x, y, z]:
                    return Strike(time, complex(z, x), y, "punch" if kind == "punch" else "reach")
                case "path", _ if len(numbers) % 2 == 0 and 2 <= len(numbers) // 2 <= MOST_PATH_POINTS:
                    return Path(time, tuple(map(complex, numbers[1::2], numbers[::2])))
    except ValueError:
        pass
    forms = "stick X Z, goal X Z, path X Z X Z..., or punch or reach X Y Z"
    raise UserError(f"{quote(line)} is no order. Write a song time and then {forms}, within {FARTHEST:,.0f} m.")
