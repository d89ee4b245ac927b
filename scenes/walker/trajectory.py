"""The desired trajectory: any command as both a route and a velocity, so that every method can follow every kind."""

from dataclasses import dataclass, replace

import numpy as np

from scenes.walker.commands import WALK_SPEED, GoalCommand, PathCommand, StickCommand, StrikeCommand, UserCommand
from scenes.walker.course import BODY_RADIUS, ROUTE_CLEARANCE, Course, Route
from scenes.walker.steps import WalkerState

LOOK_AHEAD = 0.95  # seconds along the route to the point that is steered for
STICK_ROUTE_DURATION = 4.0  # seconds of route that a stick gives
ARRIVAL_RADIUS = 0.55  # metres from the route's end, which is about what a stop takes
DECELERATION = 0.9  # metres a second squared, towards the route's end
STRIKE_DISTANCE = 0.6  # metres short of a target at which the route to it ends


@dataclass(frozen=True, eq=False)
class DesiredTrajectory:
    """Where the current command wants the walker to go, as it stands at one decision."""

    command: UserCommand
    course: Course
    route: Route  # clear of the fixed obstacles
    arc_length: float  # metres of the route that are behind
    speed: float  # metres a second, before any braking
    velocity: complex  # that keeps to the route, and falls to 0 at its end
    is_new: bool  # no step has yet been taken under this command
    is_unreachable: bool  # the goal is in an obstacle or off the course, and the route ends as near as it can

    @property
    def remaining(self) -> float:
        """The metres to the end of the route."""
        return self.route.length - self.arc_length


def desired_trajectory(
    command: UserCommand, state: WalkerState, course: Course, previous: DesiredTrajectory | None = None
) -> DesiredTrajectory:
    """The trajectory for the next step. The `previous` step's route is kept, unless the command is new or a stick."""
    here, is_stick = state.ground_position, isinstance(command, StickCommand)
    is_new = previous is None or previous.command != command
    speed = abs(command.velocity) if isinstance(command, StickCommand) else WALK_SPEED
    if previous is None or is_new or is_stick:
        route, arc_length, has_arrived = course.route(here, _waypoints(command, here, course)), 0.0, False
    else:
        route, has_arrived = previous.route, not previous.velocity
        arc_length = float(route.project(here, previous.arc_length))
    is_unreachable = isinstance(command, GoalCommand) and bool(course.clearance(command.ground_position) < BODY_RADIUS)
    at_rest = DesiredTrajectory(command, course, route, arc_length, speed, 0j, is_new, is_unreachable)
    offset = complex(route.at(arc_length + LOOK_AHEAD * max(speed, 0.8))) - here
    if has_arrived or not speed or (at_rest.remaining < ARRIVAL_RADIUS and abs(offset) < 2 * ARRIVAL_RADIUS):
        return at_rest
    braking_speed = float(np.sqrt(2 * DECELERATION * at_rest.remaining + 0.1))
    return replace(at_rest, velocity=offset / (abs(offset) + 1e-9) * min(speed, braking_speed))


def _waypoints(command: UserCommand, start: complex, course: Course) -> tuple[complex, ...]:
    """A drawn path's own points. Any other command gives the end of a straight line, cut short at the boundary."""
    match command:
        case PathCommand(_, points):
            return points
        case StickCommand(_, velocity):
            offset = velocity * STICK_ROUTE_DURATION * max(1, 0.5 / (abs(velocity) + 1e-9))
        case GoalCommand(_, goal):
            offset = goal - start
        case StrikeCommand(_, target):
            offset = (target - start) * max(1 - STRIKE_DISTANCE / abs(target - start + 1e-9), 0)
    line = start + offset * np.linspace(0, 1, 100)
    return (complex(line[np.abs(line) <= max(course.radius - ROUTE_CLEARANCE, abs(start) + 1e-9)][-1]),)
