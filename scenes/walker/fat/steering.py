"""Steering with no search: turns a desired trajectory into the kind of the next step and its continuous parameters.

The fat graph and the parametric graph both steer this way.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenes.walker.commands import StickCommand, StrikeCommand
from scenes.walker.course import BODY_RADIUS, Course
from scenes.walker.method import StepChoice
from scenes.walker.steps import Step, WalkerState, step_track
from scenes.walker.trajectory import LOOK_AHEAD, DesiredTrajectory

GOAL_TOLERANCE = 0.15  # metres from the goal, within which the walker stays where it is
MIN_WALK_DISTANCE = 0.95  # metres; a nearer goal is reached by turns and small steps
STOP_DISTANCE = 0.72  # metres from the goal, within which a walk stops
FACING_TOLERANCE = 0.2  # radians
SHORT_CUT_CLEARANCE = 0.42  # metres that the straight line to the point aimed at keeps from an obstacle
BRAKING_DISTANCE, BRAKING_TIME = 0.12, 0.4  # a stop takes so many metres, plus so many seconds at the speed before it


@dataclass(frozen=True)
class StepRequest:
    """The kind of step to take next, and its parameters."""

    kind: Literal["stand", "turn", "step", "start", "stride", "stop"]
    turn: float = 0.0  # radians left
    speed: float = 0.0
    length: float = 0.0  # metres, of a small step or a stop


StepMaker = Callable[[StepRequest], tuple[StepChoice, float]]  # gives a request's step, and the speed that it ends at


def request_step(state: WalkerState, desired: DesiredTrajectory, is_standing: bool) -> StepRequest:
    """The step that best follows the desired trajectory, whether or not it leaves room to stop."""
    is_stick = isinstance(desired.command, StickCommand)
    end = complex(state.to_local(desired.route.points[-1]))
    remaining, bearing = max(desired.remaining, abs(end)), float(np.angle(end))
    if is_stick and not desired.velocity:
        return StepRequest("stand" if is_standing else "stop")
    if not is_stick and is_standing and remaining < MIN_WALK_DISTANCE:
        return _final_approach(state, desired, end)
    if not is_stick and not is_standing and remaining < STOP_DISTANCE * (1 if desired.velocity else 2):
        return StepRequest("stop", bearing * (remaining > 0.3 and abs(bearing) < 2), 0, max(end.real, 0))
    return StepRequest("start" if is_standing else "stride", *_pursue_route(state, desired))


def _final_approach(state: WalkerState, desired: DesiredTrajectory, end: complex) -> StepRequest:
    """Turns and small steps to `end`, which is in root space. Once there, a turn to face the target of a strike."""
    command = desired.command
    if abs(end) > GOAL_TOLERANCE * (2 if isinstance(command, StrikeCommand) else 1):
        if abs(end.imag) < 0.6 * GOAL_TOLERANCE and end.real > -2 * GOAL_TOLERANCE:
            return StepRequest("step", length=end.real)
        return StepRequest("turn", float(np.angle(end)))
    bearing = float(np.angle(state.to_local(command.ground_position))) if isinstance(command, StrikeCommand) else 0.0
    return StepRequest("turn", bearing) if abs(bearing) > FACING_TOLERANCE else StepRequest("stand")


def _pursue_route(state: WalkerState, desired: DesiredTrajectory) -> tuple[float, float]:
    """The bearing of a point ahead on the route, and a speed. Near an obstacle it aims nearer, and goes slower."""
    here, speed = state.ground_position, abs(desired.velocity) or desired.speed
    distances = LOOK_AHEAD * max(desired.speed, 0.8) * np.linspace(1, 0.3, 8)
    offsets = desired.route.at(desired.arc_length + distances) - here
    clearances = desired.course.clearance(here + offsets[:, None] * np.linspace(0, 1, 12))
    is_clear = clearances.min(axis=1) >= min(SHORT_CUT_CLEARANCE, clearances[0, 0])
    chosen = int(is_clear.argmax()) if is_clear.any() else -1
    max_speed = max(distances[chosen] / LOOK_AHEAD, 0.9) if chosen else math.inf
    return float(np.angle(state.to_local(here + offsets[chosen]))), float(min(speed, max_speed))


def choose_safe_step(request: StepRequest, state: WalkerState, course: Course, make_step: StepMaker) -> StepChoice:
    """The step for `request`, or for a more cautious one if it would leave no room to stop."""
    while True:
        choice, speed = make_step(request)
        if request.kind in ("stand", "turn") or _is_safe(state, choice.step, course, speed):
            return choice
        if request.kind == "stop":  # of the stops that are safe, take the one that turns most nearly as requested
            turns = sorted(np.linspace(-1.5, 1.5, 7).tolist(), key=lambda turn: abs(turn - request.turn))
            stops = (make_step(StepRequest("stop", turn))[0] for turn in turns)
            return next((stop for stop in stops if _is_safe(state, stop.step, course, speed)), choice)
        request = _fall_back(request)


def _is_safe(state: WalkerState, step: Step, course: Course, speed: float) -> bool:
    """Whether a step, and a stop after it from `speed`, stay clear of everything, or at least get no nearer."""
    track, braking = step_track(step), BRAKING_DISTANCE * (speed > 0) + BRAKING_TIME * speed * max(speed / 1.3, 1)
    beyond = track[-1] + np.exp(1j * step.root_motion[-1, 2]) * np.linspace(0, braking, 12)
    clearances = course.clearance(state.to_world(np.append(track, beyond)))
    return bool(clearances.min() >= min(BODY_RADIUS, clearances[0] - 0.03))


def _fall_back(request: StepRequest) -> StepRequest:
    """What to try in place of an unsafe step: first stop, then turn to face the route, then take small steps."""
    if request.kind == "stride":
        return StepRequest("stop", request.turn)
    if request.kind == "start" and abs(request.turn) > FACING_TOLERANCE:
        return StepRequest("turn", request.turn)
    return StepRequest("step", length=0.3) if request.kind == "start" else StepRequest("stand")
