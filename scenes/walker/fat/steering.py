"""From a wish to the next move and its continuous parameters, with no search."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenes.walker.course import BODY_RADIUS, Course
from scenes.walker.method import Choice
from scenes.walker.orders import Stick, Strike
from scenes.walker.steps import Stance, Step, track_of
from scenes.walker.wishes import LOOK_AHEAD, Wish

AT_GOAL, NEAR_GOAL = 0.15, 0.95  # metres from it, within which the walker stays, and shuffles and does not start
LAST_STRIDE = 0.72  # metres from the goal, within which it stops
FACING = 0.2  # radians
ROOM = 0.42  # metres that a short cut keeps from an obstacle
BRAKING_ROOM, BRAKING_SECONDS = 0.12, 0.4  # a stop takes so many metres, and so long at the speed before it


@dataclass(frozen=True)
class Intent:
    move: Literal["stand", "turn", "step", "start", "stride", "stop"]
    turn: float = 0.0  # radians left
    speed: float = 0.0
    length: float = 0.0  # metres, of a small step or a stop


def intent_for(stance: Stance, wish: Wish, is_standing: bool) -> Intent:
    is_stick = isinstance(wish.order, Stick)
    end = complex(stance.seen(wish.route.spots[-1]))
    left, bearing = max(wish.left, abs(end)), float(np.angle(end))
    if is_stick and not wish.velocity:
        return Intent("stand" if is_standing else "stop")
    if not is_stick and is_standing and left < NEAR_GOAL:
        return _closing_in(stance, wish, end)
    if not is_stick and not is_standing and (left < LAST_STRIDE or (not wish.velocity and left < 2 * LAST_STRIDE)):
        return Intent("stop", bearing * (left > 0.3 and abs(bearing) < 2), 0, max(end.real, 0))
    return Intent("start" if is_standing else "stride", *_aim(stance, wish))


def safely(intent: Intent, stance: Stance, course: Course, obey: Callable[[Intent], tuple[Choice, float]]) -> Choice:
    """What `obey` makes of `intent`, or of a more cautious one. `obey` also gives the speed that its step ends at."""
    while True:
        choice, speed = obey(intent)
        if intent.move in ("stand", "turn") or is_safe(stance, choice.step, course, speed):
            return choice
        if intent.move == "stop":  # of those that are safe, the one that turns most as asked
            turns = sorted(np.linspace(-1.5, 1.5, 7).tolist(), key=lambda turn: abs(turn - intent.turn))
            stops = (obey(Intent("stop", turn))[0] for turn in turns)
            return next((stop for stop in stops if is_safe(stance, stop.step, course, speed)), choice)
        intent = _instead_of(intent)


def is_safe(stance: Stance, step: Step, course: Course, speed: float = 0.0) -> bool:
    """Whether `step`, and a stop after it from `speed`, stay clear of everything, or at least get no nearer."""
    track, braking = track_of(step), BRAKING_ROOM * (speed > 0) + BRAKING_SECONDS * speed * max(speed / 1.3, 1)
    beyond = track[-1] + np.exp(1j * step.root_motion[-1, 2]) * np.linspace(0, braking, 12)
    gaps = course.clearance(stance.placed(np.append(track, beyond)))
    return bool(gaps.min() >= min(BODY_RADIUS, gaps[0] - 0.03))


def _instead_of(intent: Intent) -> Intent:
    """Where a move is not safe: stop, face the way, and edge along it."""
    if intent.move == "stride":
        return Intent("stop", intent.turn)
    if intent.move == "start":
        return Intent("turn", intent.turn) if abs(intent.turn) > FACING else Intent("step", length=0.3)
    return Intent("stand")


def _closing_in(stance: Stance, wish: Wish, end: complex) -> Intent:
    if abs(end) > AT_GOAL * (2 if isinstance(wish.order, Strike) else 1):
        if abs(end.imag) < 0.6 * AT_GOAL and end.real > -2 * AT_GOAL:
            return Intent("step", length=end.real)
        return Intent("turn", float(np.angle(end)))
    bearing = float(np.angle(stance.seen(wish.order.spot))) if isinstance(wish.order, Strike) else 0.0
    return Intent("turn", bearing) if abs(bearing) > FACING else Intent("stand")


def _aim(stance: Stance, wish: Wish) -> tuple[float, float]:
    """The bearing of a point on the route, and a speed. Both are cut back where a straight line would graze."""
    speed = abs(wish.velocity) or wish.speed
    aheads = LOOK_AHEAD * max(wish.speed, 0.8) * np.linspace(1, 0.3, 8)
    gaps = wish.route.at(wish.along + aheads) - stance.spot
    clearances = wish.course.clearance(stance.spot + gaps[:, None] * np.linspace(0, 1, 12))
    is_clear = clearances.min(axis=1) >= min(ROOM, clearances[0, 0])
    chosen = int(is_clear.argmax()) if is_clear.any() else -1
    limit = max(aheads[chosen] / LOOK_AHEAD, 0.9) if chosen else math.inf
    return float(np.angle(stance.seen(stance.spot + gaps[chosen]))), float(min(speed, limit))
