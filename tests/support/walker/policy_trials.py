"""Seeded starts for each task, on which the near-optimal policy is compared with the greedy one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scenes.walker.commands import RUN_SPEED, WALK_SPEED
from scenes.walker.course import OPEN_GROUND, Course, Route, resample_line
from scenes.walker.optimal.policy import StepPolicy, roll_out
from scenes.walker.optimal.tasks import ActionSet, FollowRoute, KeepHeading, StandAt, Task
from scenes.walker.steps import WalkerState

TRIAL_DURATION = 12.0  # seconds of each roll-out
Trial = tuple[WalkerState, Task, Course]


@dataclass(frozen=True)
class TrialResult:
    cost: float  # the mean over the starts
    collisions: int  # starts from which it touched something


def run_trials(policy: StepPolicy, name: str, starts: int, seed: int = 0) -> TrialResult:
    random = np.random.default_rng(seed)
    walks = [roll_out(policy, *TRIALS[name](policy.actions, random), TRIAL_DURATION) for _ in range(starts)]
    return TrialResult(float(np.mean([walk.cost for walk in walks])), sum(len(walk.collisions) > 0 for walk in walks))


def _random_state(actions: ActionSet, random: np.random.Generator) -> WalkerState:
    return WalkerState(yaw=random.uniform(-np.pi, np.pi), hub=int(random.choice(actions.hubs)))


def _heading(actions: ActionSet, random: np.random.Generator) -> Trial:
    return _random_state(actions, random), KeepHeading(WALK_SPEED), OPEN_GROUND


def _path(actions: ActionSet, random: np.random.Generator) -> Trial:
    """A winding path, from up to a metre beside it."""
    arc_lengths = np.linspace(0, 30, 200)
    route = Route(
        resample_line(arc_lengths + 1j * random.uniform(-1.2, 1.2) * np.sin(arc_lengths * random.uniform(0.4, 0.8)))
    )
    state = WalkerState(0.0, 1j * random.uniform(-1, 1), random.uniform(-1.5, 1.5), actions.hub_for_speed(WALK_SPEED))
    return state, FollowRoute(route, 0.0), OPEN_GROUND


def _goal(actions: ActionSet, random: np.random.Generator) -> Trial:
    return _random_state(actions, random), StandAt(complex(random.uniform(1, 6))), OPEN_GROUND


def _fixed_obstacle(speed: float) -> Callable[[ActionSet, np.random.Generator], Trial]:
    def trial(actions: ActionSet, random: np.random.Generator) -> Trial:
        radius = random.uniform(0.4, 1)
        centre = radius + speed * random.uniform(1.5, 3) + 1j * radius * random.uniform(-1, 1)
        state = WalkerState(yaw=random.uniform(-0.3, 0.3), hub=actions.hub_for_speed(speed))
        return state, KeepHeading(speed), Course(centres=np.array([centre]), radii=np.array([radius]))

    return trial


def _rolling_ball(speed: float) -> Callable[[ActionSet, np.random.Generator], Trial]:
    def trial(actions: ActionSet, random: np.random.Generator) -> Trial:
        """From any side, a ball comes to where the walker would be in 3 to 4 seconds."""
        hub, wait = actions.hub_for_speed(speed) if speed else 0, random.uniform(3, 4)
        meeting = actions.hub_speeds[hub] * wait + complex(*random.uniform(-0.3, 0.3, 2))
        reach = 6 * np.exp(1j * random.uniform(-np.pi, np.pi))
        course = Course(ball_tracks=meeting + np.array([[-reach, reach]]))
        return WalkerState(-wait, hub=hub), KeepHeading(speed), replace(course, ball_speed=random.uniform(0.6, 0.9))

    return trial


TRIALS = {
    "heading": _heading,
    "path": _path,
    "goal": _goal,
    "fixed obstacle": _fixed_obstacle(WALK_SPEED),
    "fixed obstacle, running": _fixed_obstacle(RUN_SPEED),
    "rolling ball": _rolling_ball(WALK_SPEED),
    "rolling ball, running": _rolling_ball(RUN_SPEED),
    "rolling ball, standing": _rolling_ball(0.0),
}
