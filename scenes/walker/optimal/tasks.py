"""The control problem: the steps that can be taken, and what they cost under each task and near an obstacle.

The tasks are to keep a heading, to follow a path, and to stand at a goal. Each has a value function of its own.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scenes.walker.commands import WALK_SPEED, PathCommand, StickCommand
from scenes.walker.course import BALL_RADIUS, BODY_RADIUS, ROUTE_CLEARANCE, Course, Route
from scenes.walker.optimal.basis import GridAxis, angle_axis, linear_axis
from scenes.walker.steps import EdgeStep, WalkerState, pause_step, steering_edges, step_track
from scenes.walker.trajectory import DECELERATION, DesiredTrajectory
from viewer.motion.graph.graph import STAND, MotionGraph

SEGMENTS = 8  # of a step, over which its cost is integrated
DISCOUNT_TIME = 5.0  # seconds over which the future's weight falls to 1/e
PAUSE = 0  # the first of the actions
MAX_PROMPT_DURATION = 0.8  # seconds; a longer walking step costs more, since new input must wait for it
COLLISION_COST = 20.0  # of a second spent touching an obstacle

HEADING_SPEEDS = (0.0, 0.6, 0.9, WALK_SPEED, 1.7, 2.4, 3.4)  # metres a second, each with its own value function
GOAL_RADIUS = 0.15  # metres from a goal within which standing is free
CHORD_LENGTH = 0.7  # metres of a path ahead that give its heading
FINAL_STRETCH = 1.6  # metres at the end of a path that are walked as if to a goal


@dataclass(frozen=True, eq=False)
class ActionTracks:
    """Some actions, as the root's motion in the world, sampled evenly in time."""

    actions: np.ndarray  # (count,)
    ground_positions: np.ndarray  # (count, SEGMENTS + 1)
    yaws: np.ndarray  # (count, SEGMENTS + 1)
    times: np.ndarray  # (count, SEGMENTS + 1) seconds since each began


class ActionSet:
    """The steps that the policy chooses from, as arrays: the pause, and then every edge that travels."""

    def __init__(self, graph: MotionGraph) -> None:
        travelling = steering_edges(graph).tolist()
        self.steps = [pause_step(graph), *(EdgeStep(graph, edge) for edge in travelling)]
        edges = np.array([step.edge for step in self.steps])
        self.sources, self.targets, self.kinds = graph.sources[edges], graph.targets[edges], graph.kinds[edges]
        self.hubs = np.unique(self.sources)
        durations = np.array([step.duration for step in self.steps])
        self._tracks = np.array([_resample(step_track(step)) for step in self.steps])
        self._turns = np.array([_resample(step.root_motion[:, 2]) for step in self.steps])
        self._times = durations[:, None] * np.linspace(0, 1, SEGMENTS + 1)
        self.discounts = np.exp(-durations / DISCOUNT_TIME)
        self.discounted_durations = -DISCOUNT_TIME * np.diff(np.exp(-self._times / DISCOUNT_TIME))  # of each segment

        delays = np.maximum(durations - MAX_PROMPT_DURATION, 0)
        self.cost_rates = 0.1 * graph.costs[edges] + 0.1 * delays * (self.kinds == "walk")  # a second, under any task
        self.cost_rates += 0.2 * np.isin(self.kinds, ("turn", "step"))
        self.cost_rates[PAUSE] = 0

        speeds, self.hub_speeds = np.abs(self._tracks[:, -1]) / durations, np.zeros(len(graph.hubs))
        for hub in self.hubs[self.hubs != STAND]:  # the median of the steps that leave it and go on
            goes_on = (self.sources == hub) & (self.targets != STAND)
            self.hub_speeds[hub] = np.median(speeds[goes_on if goes_on.any() else self.sources == hub])

    def tracks(self, actions: np.ndarray, starts: np.ndarray | complex, yaws: np.ndarray | float) -> ActionTracks:
        """These actions from one ground position and yaw, or from one for each."""
        starts, yaws = np.asarray(starts)[..., None], np.asarray(yaws)[..., None]
        ground_positions = starts + self._tracks[actions] * np.exp(1j * yaws)
        return ActionTracks(actions, ground_positions, yaws + self._turns[actions], self._times[actions])

    def hub_for_speed(self, speed: float) -> int:
        """The moving hub whose speed is nearest."""
        moving = self.hubs[self.hubs != STAND]
        return int(moving[np.abs(self.hub_speeds[moving] - speed).argmin()])


def _resample(frames: np.ndarray) -> np.ndarray:
    return np.interp(np.linspace(0, len(frames) - 1, SEGMENTS + 1), np.arange(len(frames)), frames)


class Task(ABC):
    """What the walker is charged for, obstacles aside. Its arguments called `points` are ground positions."""

    axes: ClassVar[tuple[GridAxis, ...]]  # of its value function, which has these tents for each hub
    speed = WALK_SPEED

    @property
    @abstractmethod
    def name(self) -> str:
        """The key of its value function."""

    @abstractmethod
    def desired_motion(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The velocity that is desired at each point, and the cost of a second spent there."""

    @abstractmethod
    def coordinates(self, points: np.ndarray, yaws: np.ndarray) -> tuple[np.ndarray, ...]:
        """The states of roots along its `axes`."""

    def remaining(self, points: np.ndarray) -> np.ndarray:
        """The metres that are still to go from each point."""
        return np.full(points.shape, np.inf if self.speed else 0.0)

    def updated_at(self, point: complex) -> "Task":
        """The task for a walker who has come to `point`."""
        return self

    def costs(self, actions: ActionSet, tracks: ActionTracks) -> np.ndarray:
        """The discounted cost of each action.

        Standing when the walker should move costs 1 a second. So does walking across, so a detour always pays.
        """
        points, scale = tracks.ground_positions, self.speed or WALK_SPEED
        desired, rates = self.desired_motion((points[:, 1:] + points[:, :-1]) / 2)
        velocities = np.diff(points) / np.diff(tracks.times)
        speeds, desired_speeds = np.abs(velocities) / scale, np.abs(desired) / scale
        heading_errors = speeds * desired_speeds - (velocities * desired.conj()).real / scale**2
        yaw_errors = np.abs(np.angle(desired * np.exp(-1j * tracks.yaws[:, 1:]))) * desired_speeds
        needless_motion = 0.3 * (1 - desired_speeds) * (actions.kinds[tracks.actions, None] != "idle")
        rates = rates + (speeds - desired_speeds) ** 2 + 0.8 * heading_errors + 0.2 * yaw_errors + needless_motion
        rates = rates + actions.cost_rates[tracks.actions, None]
        return (rates * actions.discounted_durations[tracks.actions]).sum(axis=1)


@dataclass(frozen=True)
class KeepHeading(Task):
    """Move along a heading at a speed, or with a speed of 0 come to rest."""

    speed: float = 0.0  # one of `HEADING_SPEEDS`
    yaw: float = 0.0
    boundary: float = np.inf  # metres from the origin; the walker stops where it would pass this

    axes = (angle_axis(4, 10, 20, 35, 55, 80, 110, 145),)

    @property
    def name(self) -> str:
        return f"heading {self.speed}"

    def desired_motion(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.full(points.shape, self.speed * np.exp(1j * self.yaw)), np.zeros(points.shape)

    def coordinates(self, points: np.ndarray, yaws: np.ndarray) -> tuple[np.ndarray, ...]:
        return (yaws - self.yaw,)

    def updated_at(self, point: complex) -> Task:
        heading = complex(np.exp(1j * self.yaw))
        outwards = (point / heading).real
        to_boundary = float(np.sqrt(outwards**2 + max(self.boundary**2 - abs(point) ** 2, 0))) - outwards
        return StandAt(point + to_boundary * heading) if to_boundary < 0.8 + self.speed else self


@dataclass(frozen=True)
class FollowLine(Task):
    """Follow the Z axis. This is the path that the value function is trained on."""

    name = "path"
    axes = (linear_axis(-2, -0.9, -0.4, -0.15, 0, 0.15, 0.4, 0.9, 2), angle_axis(10, 25, 50, 90, 135))

    def desired_motion(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offsets, path_yaws = self._path_frame(points)
        inwards = np.arctan(0.5 * offsets * np.abs(offsets))  # so that from afar it heads for the path
        return WALK_SPEED * np.exp(1j * (path_yaws - inwards)), np.tanh(np.abs(offsets) / 0.7)

    def coordinates(self, points: np.ndarray, yaws: np.ndarray) -> tuple[np.ndarray, ...]:
        offsets, path_yaws = self._path_frame(points)
        return offsets, yaws - path_yaws

    def _path_frame(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The metres that each point lies to the left of the path, and the path's yaw there."""
        return points.imag, np.zeros(points.shape)


@dataclass(frozen=True)
class FollowRoute(FollowLine):
    """Follow any route with the straight line's value function, as if the route ran on along its next chord."""

    route: Route
    arc_length: float  # metres that are behind, and are never gone back to

    def updated_at(self, point: complex) -> Task:
        arc_length = float(self._project(point))
        is_ending = self.route.length - arc_length < FINAL_STRETCH
        return StandAt(complex(self.route.points[-1])) if is_ending else FollowRoute(self.route, arc_length)

    def _path_frame(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        arc_lengths = np.minimum(self._project(points), self.route.length - 0.1)
        nearest = self.route.at(arc_lengths)
        path_yaws = np.angle(self.route.at(arc_lengths + CHORD_LENGTH) - nearest)
        return ((points - nearest) * np.exp(-1j * path_yaws)).imag, path_yaws

    def _project(self, points: np.ndarray | complex) -> np.ndarray:
        ahead = self.arc_length + np.arange(0, 3.2, 0.08)
        return ahead[np.abs(np.asarray(points)[..., None] - self.route.at(ahead)).argmin(axis=-1)]


@dataclass(frozen=True)
class StandAt(Task):
    """Walk to a ground position, and stand there."""

    goal: complex = 0j

    name = "goal"
    axes = (linear_axis(0, GOAL_RADIUS, 0.3, 0.5, 0.75, 1.05, 1.4, 1.9, 2.6, 3.6, 5), angle_axis(10, 25, 50, 90, 135))

    def desired_motion(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distances = np.maximum(self.remaining(points) - GOAL_RADIUS, 0)
        speeds = np.minimum(np.sqrt(DECELERATION * distances), WALK_SPEED)
        return speeds * np.exp(1j * np.angle(self.goal - points)), 0.5 * np.tanh(distances / 0.4)

    def coordinates(self, points: np.ndarray, yaws: np.ndarray) -> tuple[np.ndarray, ...]:
        return self.remaining(points), yaws - np.angle(self.goal - points)

    def remaining(self, points: np.ndarray) -> np.ndarray:
        return np.abs(self.goal - points)


def choose_task(desired: DesiredTrajectory, state: WalkerState, last: Task | None) -> Task:
    """The task for a command. Only a drawn path keeps its route's detours; otherwise the policy finds its own."""
    command, route, task = desired.command, desired.route, None if desired.is_new else last
    if isinstance(command, StickCommand):
        speed = min(HEADING_SPEEDS[1:], key=lambda speed: abs(speed - abs(command.velocity)))
        moving = KeepHeading(speed, float(np.angle(command.velocity)), desired.course.radius - ROUTE_CLEARANCE)
        task = moving if command.velocity else KeepHeading(0.0)
    elif task is None:
        task = FollowRoute(route, 0.0) if isinstance(command, PathCommand) else StandAt(complex(route.points[-1]))
    return task.updated_at(state.ground_position)


def clearances_at(course: Course, points: np.ndarray, times: np.ndarray) -> np.ndarray:
    """`Course.clearance` with the balls too, as they are at `times`."""
    to_balls = np.abs(points[..., None] - course.balls(times)[0]).min(axis=-1, initial=np.inf) - BALL_RADIUS
    return np.minimum(course.clearance(points), to_balls)


def proximity_costs(clearances: np.ndarray) -> np.ndarray:
    """The cost of a second at each clearance: 0 from `ROUTE_CLEARANCE` on, and `COLLISION_COST` as the body touches."""
    depths = np.maximum(ROUTE_CLEARANCE - clearances, 0) / (ROUTE_CLEARANCE - BODY_RADIUS)
    return COLLISION_COST * np.minimum(depths**2, 2 * depths - 1 + (depths < 1))
