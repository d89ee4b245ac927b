"""The learned value function, the policy that takes the step of least cost plus value, and roll-outs of it.

A value is a discounted cost to come, so lower is better. It is the task's value, plus what each obstacle adds.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from scenes.walker.commands import RUN_SPEED, WALK_SPEED
from scenes.walker.course import BALL_RADIUS, BODY_RADIUS, Course
from scenes.walker.optimal import tasks
from scenes.walker.optimal.basis import GridAxis, TentBasis, angle_axis, linear_axis
from scenes.walker.optimal.tasks import PAUSE, ActionSet, ActionTracks, Task
from scenes.walker.steps import WalkerState
from viewer.motion.graph.graph import STAND

LARGE_RADIUS, BALL_SPEED = 1.0, 0.9  # metres, and metres a second, of the obstacles that are trained on
VELOCITY_WINDOW = 1.5  # seconds ahead over which a ball's velocity is averaged
MIN_WAITING_VALUE = 0.05  # that balls must add, for them to be worth waiting for

# The axes of an obstacle's value. Every angle is from the desired heading. No step changes the first three, so each
# combination of their knots is trained as a linear program of its own.
SPEED_AXIS = linear_axis(0, WALK_SPEED, RUN_SPEED)  # that is desired
KIND_AXIS = linear_axis(-1, 0, 1)  # a large fixed obstacle, a fixed one the size of a ball, and a rolling ball
ROLL_AXIS = angle_axis(45, 90, 135)  # the heading in which it rolls
GAP_AXIS = linear_axis(0.2, 0.55, 0.95, 1.5, 2.3, 3.5, 5.5)  # metres to its surface; at the last it adds nothing
BEARING_AXIS = angle_axis(16, 35, 58, 88, 130)  # in which it lies
YAW_AXIS = angle_axis(30, 70, 120)  # of the walker


@dataclass(frozen=True, eq=False)
class Obstacles:
    """Round obstacles on the ground, (..., count) each."""

    centres: np.ndarray
    radii: np.ndarray
    velocities: np.ndarray

    @classmethod
    def at(cls, course: Course, times: ArrayLike) -> "Obstacles":
        """A course's fixed obstacles, and then its balls as they are at `times`."""
        balls = course.balls(times)[0]
        velocities = (course.balls(np.add(times, VELOCITY_WINDOW))[0] - balls) / VELOCITY_WINDOW
        fixed = np.broadcast_to(course.centres, (*balls.shape[:-1], len(course.centres)))
        radii = np.append(course.radii, [BALL_RADIUS] * len(course.ball_tracks))
        return cls(np.concatenate([fixed, balls], -1), radii, np.concatenate([0 * fixed, velocities], -1))


def task_basis(actions: ActionSet, task: Task) -> TentBasis:
    """Tents over the hub and the task's own coordinates."""
    return TentBasis(linear_axis(*actions.hubs), *task.axes)


def obstacle_basis(actions: ActionSet) -> TentBasis:
    """Tents over the walker's speed, the gap, the bearing and the yaw.

    The speed has knots at standing, the slowest walk, the usual walk and the run. Other hubs lie between them.
    """
    hubs = [actions.hub_for_speed(speed) for speed in (0, WALK_SPEED, RUN_SPEED)]
    return TentBasis(GridAxis(np.unique([0, *actions.hub_speeds[hubs]])), GAP_AXIS, BEARING_AXIS, YAW_AXIS)


@dataclass(frozen=True, eq=False)
class LearnedValues:
    """The value functions of every task and of obstacles."""

    actions: ActionSet
    coefficients: dict[str, np.ndarray]  # by `Task.name`, and "obstacles"

    def task_values(self, task: Task, hubs: ArrayLike, *coordinates: np.ndarray) -> np.ndarray:
        """The values of states under a task, with no obstacles. `coordinates` are as `Task.coordinates` gives them."""
        return task_basis(self.actions, task).evaluate(self.coefficients[task.name], hubs, *coordinates)

    def obstacle_values(
        self, task: Task, hubs: ArrayLike, ground_positions: np.ndarray, yaws: ArrayLike, obstacles: Obstacles
    ) -> np.ndarray:
        """What each obstacle adds to the value of states (...), as (..., obstacles).

        One that lies beyond a goal counts only as it would for a walker at rest.
        """
        offsets = obstacles.centres - ground_positions[..., None]
        remaining = task.remaining(ground_positions)[..., None]
        gaps, rolling = np.abs(offsets) - obstacles.radii, np.abs(obstacles.velocities) / BALL_SPEED
        kinds = rolling - (obstacles.radii - BALL_RADIUS) / (LARGE_RADIUS - BALL_RADIUS)
        moving_weights = np.clip((remaining - np.where(rolling > 0, 0.4, gaps)) / 0.8, 0, 1) * bool(task.speed)
        hub_speeds, yaws = self.actions.hub_speeds[np.asarray(hubs)][..., None], np.asarray(yaws)[..., None]
        rolls, values = np.angle(obstacles.velocities), np.zeros(np.broadcast(offsets, yaws).shape)
        for speed, weights in ((max(task.speed, WALK_SPEED), moving_weights), (0.0, 1 - moving_weights)):
            weights = np.broadcast_to(weights * (gaps < GAP_AXIS.knots[-1]), values.shape)
            if not (near := weights > 0).any():
                continue
            if speed:
                ahead = np.angle(task.desired_motion(ground_positions)[0])[..., None]
            else:  # at rest, angles are from where a ball comes from, or where a fixed obstacle lies
                ahead = np.angle(np.where(obstacles.velocities == 0, offsets, -obstacles.velocities))
            state = (speed, kinds, rolls - ahead, hub_speeds, gaps, np.angle(offsets) - ahead, yaws - ahead)
            near_state = (np.broadcast_to(coordinate, near.shape)[near] for coordinate in state)
            values[near] += weights[near] * self._obstacle_basis.evaluate(self.coefficients["obstacles"], *near_state)
        return values

    @cached_property
    def _obstacle_basis(self) -> TentBasis:
        return TentBasis(SPEED_AXIS, KIND_AXIS, ROLL_AXIS, *obstacle_basis(self.actions).axes)


@dataclass(frozen=True, eq=False)
class ActionValues:
    """Every action from one state, as a policy rates it."""

    tracks: ActionTracks
    clearances: np.ndarray  # (count, SEGMENTS + 1) metres
    costs: np.ndarray  # (count,)
    totals: np.ndarray  # (count,) plus the discounted value where each ends; for the greedy policy, the cost a second
    is_waiting: bool  # the walker stands, and there is a ball to wait for

    @property
    def best(self) -> int:
        return int(self.totals.argmin())


@dataclass(frozen=True)
class StepPolicy:
    """Takes the action of least cost plus value.

    With no `values` it is greedy. It then compares costs a second, or it would take the briefest step for ever.
    """

    actions: ActionSet
    values: LearnedValues | None = None


@lru_cache(64)  # the overlay's roll-out from one decision is nearly all of that from the next
def rate_actions(policy: StepPolicy, state: WalkerState, task: Task, course: Course) -> ActionValues:
    """Rates every action that leaves the state's hub."""
    actions, values = policy.actions, policy.values
    rows = np.flatnonzero(actions.sources == state.hub)
    tracks, durations = actions.tracks(rows, state.ground_position, state.yaw), actions.discounted_durations[rows]
    clearances = tasks.clearances_at(course, tracks.ground_positions, state.time + tracks.times)
    costs = task.costs(actions, tracks) + (tasks.proximity_costs(clearances[:, 1:]) * durations).sum(axis=1)
    if values is None:
        return ActionValues(tracks, clearances, costs, costs / durations.sum(axis=1), False)

    hubs, ends, yaws = actions.targets[rows], tracks.ground_positions[:, -1], tracks.yaws[:, -1]
    added = values.obstacle_values(task, hubs, ends, yaws, Obstacles.at(course, state.time + tracks.times[:, -1]))
    end_values = values.task_values(task, hubs, *task.coordinates(ends, yaws)) + added.sum(axis=1)
    totals = costs + actions.discounts[rows] * end_values
    is_waiting = state.hub == STAND and added[PAUSE, len(course.centres) :].sum() > MIN_WAITING_VALUE
    if state.hub == STAND and not is_waiting:
        # Nothing will change, so to pause is to pause for ever. Trusting a value a little too low would freeze it.
        totals[PAUSE] = costs[PAUSE] / (1 - actions.discounts[PAUSE])
    return ActionValues(tracks, clearances, costs, totals, bool(is_waiting))


@dataclass(frozen=True, eq=False)
class PolicyRollout:
    """Where a policy goes, and what that costs."""

    ground_positions: np.ndarray  # (samples,)
    clearances: np.ndarray  # (samples,) metres
    cost: float  # discounted, as in the value function

    @property
    def collisions(self) -> np.ndarray:
        """The samples at which a collision begins."""
        is_touching = self.clearances < BODY_RADIUS
        return np.flatnonzero(np.diff(is_touching, prepend=False) & is_touching)


def roll_out(policy: StepPolicy, state: WalkerState, task: Task, course: Course, duration: float) -> PolicyRollout:
    """Follows a policy for whole steps, until `duration` seconds have passed."""
    start_time, cost, tracks, clearances = state.time, 0.0, [], []
    while state.time < start_time + duration:
        rated = rate_actions(policy, state, task, course)
        best = rated.best
        cost += rated.costs[best] * np.exp((start_time - state.time) / tasks.DISCOUNT_TIME)
        tracks.append(rated.tracks.ground_positions[best])
        clearances.append(rated.clearances[best])
        state = state.after(policy.actions.steps[rated.tracks.actions[best]])
        task = task.updated_at(state.ground_position)
    return PolicyRollout(np.concatenate(tracks), np.concatenate(clearances), float(cost))
