"""The user's commands to the walker, each stamped with a song time, and how they come from text and the pointer.

A setup stores a command as a line of text, which the manual calls an order. In "12.5 goal 3 -4" come the song time,
the kind, and then numbers with x before z.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import scipy

from scenes.walker.course import cumulative_lengths, resample_line
from viewer.errors import UserError, quote
from viewer.math.ground import to_ground
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.scene.events import Stroke

WALK_SPEED, RUN_SPEED = 1.25, 3.4  # metres a second
MAX_COORDINATE = 1000.0  # metres
MAX_PATH_POINTS = 2000
MIN_PATH_LENGTH = 0.6  # metres; a shorter stroke counts as a click
MIN_LOOP_LENGTH, MAX_LOOP_GAP = 5.0, 0.7  # metres: a stroke so long, with its ends so near, is closed
PATH_SPACING = 0.25  # metres between the points that are kept of a stroke


@dataclass(frozen=True)
class StickCommand:
    """Move at a velocity, as a gamepad's stick or the keys ask."""

    time: float
    velocity: complex  # metres a second over the ground; 0 stops


@dataclass(frozen=True)
class GoalCommand:
    """Walk to a point, and stand there."""

    time: float
    ground_position: complex


@dataclass(frozen=True)
class PathCommand:
    """Walk to the start of a path, and along it. A path that ends where it starts is repeated."""

    time: float
    points: tuple[complex, ...]  # ground positions


@dataclass(frozen=True)
class StrikeCommand:
    """Punch or touch a point. A method that can do neither walks up to it."""

    time: float
    ground_position: complex
    height: float
    kind: Literal["punch", "reach"]


UserCommand = StickCommand | GoalCommand | PathCommand | StrikeCommand


def format_command(command: UserCommand) -> str:
    """The line that a setup stores, to the millisecond and the centimetre."""
    match command:
        case StickCommand(_, velocity):
            kind, numbers = "stick", [velocity.imag, velocity.real]
        case GoalCommand(_, point):
            kind, numbers = "goal", [point.imag, point.real]
        case PathCommand(_, points):
            kind, numbers = "path", [number for point in points for number in (point.imag, point.real)]
        case StrikeCommand(_, point, height, kind):
            numbers = [point.imag, height, point.real]
    return " ".join([f"{command.time:.3f}", kind, *(f"{round(number, 2) + 0:g}" for number in numbers)])


@lru_cache(50_000)  # every push of the stick makes new settings, which parse all their lines again
def parse_command(line: str) -> UserCommand:
    """The inverse of `format_command`. Raises `UserError` for a line that is no command."""
    try:
        first, kind, *rest = line.lower().replace(", ", " ").split()
        time, numbers = float(first), [float(word) for word in rest]
        if 0 <= time <= MAX_SONG_SECONDS and (np.abs(numbers) <= MAX_COORDINATE).all():
            match kind, numbers:
                case "stick", [x, z] if abs(complex(z, x)) <= 2 * RUN_SPEED:
                    return StickCommand(time, complex(z, x))
                case "goal", [x, z]:
                    return GoalCommand(time, complex(z, x))
                case "punch" | "reach", [x, y, z]:
                    return StrikeCommand(time, complex(z, x), y, "punch" if kind == "punch" else "reach")
                case "path", _ if len(numbers) % 2 == 0 and 2 <= len(numbers) // 2 <= MAX_PATH_POINTS:
                    return PathCommand(time, tuple(map(complex, numbers[1::2], numbers[::2])))
    except ValueError:
        pass
    forms = "stick X Z, goal X Z, path X Z X Z..., or punch or reach X Y Z"
    raise UserError(f"{quote(line)} is no order. Write a song time and then {forms}, within {MAX_COORDINATE:,.0f} m.")


def ground_hits(origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The ground positions at which rays (count, 3) meet the floor. A ray that misses it is left out."""
    is_falling = directions[:, 1] < -0.01
    origins, directions = origins[is_falling], directions[is_falling]
    hits = to_ground(origins - directions * (origins[:, 1] / directions[:, 1])[:, None])
    return hits[np.abs(hits) < MAX_COORDINATE]


def stroke_to_path(stroke: Stroke) -> np.ndarray:
    """The smoothed ground positions under a stroke of the pointer: one for a mere click, and none for the sky."""
    hits = ground_hits(stroke.origins, stroke.directions)
    if not len(hits) or (length := cumulative_lengths(hits)[-1]) < MIN_PATH_LENGTH:
        return hits[-1:]
    path = resample_line(hits, max(PATH_SPACING, length / (MAX_PATH_POINTS - 3)))
    if length > MIN_LOOP_LENGTH and abs(path[-1] - path[0]) < MAX_LOOP_GAP:
        path = scipy.ndimage.gaussian_filter1d(path[:-1], 1, mode="wrap")
        return np.append(path, path[0])
    return scipy.ndimage.gaussian_filter1d(path, 1, mode="nearest")
