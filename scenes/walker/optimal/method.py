"""Near-optimal control as a control method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import scipy

from scenes.walker.commands import RUN_SPEED, GoalCommand, PathCommand, StickCommand, UserCommand
from scenes.walker.method import Decision, FrameContext, Method, StepChoice
from scenes.walker.optimal.overlay import PolicyDebugView, draw_decision, draw_value_fields
from scenes.walker.optimal.policy import LearnedValues, StepPolicy, rate_actions
from scenes.walker.optimal.tasks import PAUSE, ActionSet, StandAt, Task, choose_task
from scenes.walker.optimal.training import train
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import WalkerState
from scenes.walker.trajectory import ARRIVAL_RADIUS, DesiredTrajectory
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Control, PanelItem
from viewer.storage.cache import cache_key, cached_arrays

_TOUR_PATH = (0, 1.1 + 0.1j, 1.7 + 1j, 1 + 1.9j, -0.4 + 2j, -1.8 + 2.4j, -2.8 + 3.55j, -3.9 + 5.4j, -5 + 7.2j)


@dataclass(frozen=True, eq=False)
class OptimalMethod(Method):
    """Chooses each step by a learned value function, with no search. Its memory is the task."""

    actions: ActionSet
    rounds: list[LearnedValues]  # after each round of training
    inequalities: list[int]  # written by the end of each round
    is_greedy: bool

    view_half_height = 3.0
    dodges_balls = True
    tour_duration = 71.0  # in which each ball makes about a whole number of trips, so that the same meetings recur

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        actions = ActionSet(graph)
        key = cache_key(__name__, "optimal", graph.digest, [step.edge for step in actions.steps])
        return cls.from_tables(actions, cached_arrays(key, lambda: train(actions, progress)), settings.greedy_policy)

    @classmethod
    def from_tables(cls, actions: ActionSet, tables: dict[str, np.ndarray], is_greedy: bool = False) -> Self:
        """The method for what `train` returns."""
        counts = tables.pop("inequalities").tolist()
        rounds = [{name: table[index] for name, table in tables.items()} for index in range(len(counts))]
        return cls(actions, [LearnedValues(actions, coefficients) for coefficients in rounds], counts, is_greedy)

    @property
    def policy(self) -> StepPolicy:
        return StepPolicy(self.actions, None if self.is_greedy else self.rounds[-1])

    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: Task | None) -> StepChoice:
        task = choose_task(desired, state, memory)
        rated = rate_actions(self.policy, state, task, desired.course)
        action = int(rated.tracks.actions[rated.best])
        is_short = isinstance(task, StandAt) and abs(task.goal - state.ground_position) > ARRIVAL_RADIUS
        is_stuck = action == PAUSE and is_short and not rated.is_waiting
        return StepChoice(self.actions.steps[action], task, is_stuck)

    def explain(self, context: FrameContext) -> Drawing:
        drawing, stage, last_round = Drawing(), context.search_step or 0, len(self.rounds) - 1
        view = _debug_view(self, context.decision, min(stage - 1, last_round) if stage else last_round)
        draw_value_fields(drawing, context, view, _debug_view(self, context.decisions[-2:][0], last_round))
        drawing.add(draw_decision(view, tuple(self.inequalities), stage))
        return drawing

    def search_length(self, decision: Decision) -> int:
        """One stage for each round of training, and then one for each candidate step, from worst to best."""
        return len(self.rounds) + int((self.actions.sources == decision.start.hub).sum())

    def tour(self) -> Sequence[UserCommand]:
        """Commands that lead straight at the garden's balls and planters."""
        curve = scipy.interpolate.CubicSpline(np.arange(len(_TOUR_PATH)), _TOUR_PATH)
        return [
            PathCommand(0.0, tuple(curve(np.linspace(0, len(_TOUR_PATH) - 1, 49)).tolist())),  # a ball comes down it
            GoalCommand(14.0, 4.4 + 1.9j),  # behind a planter
            GoalCommand(24.0, 8.6 + 1.15j),  # where a ball will roll
            StickCommand(35.5, RUN_SPEED * complex(np.exp(-2.06j))),  # across a third ball's track, to the boundary
            GoalCommand(44.5, -1.9 - 1.3j),
            GoalCommand(54.0, -5.8 + 2j),
            GoalCommand(61.0, 0j),
        ]

    def panel(self, context: FrameContext) -> list[PanelItem]:
        return [Control("greedy_policy")]


@lru_cache(8)
def _debug_view(method: OptimalMethod, decision: Decision, round_index: int) -> PolicyDebugView:
    return PolicyDebugView(decision, method.rounds[round_index], method.is_greedy)


METHOD = OptimalMethod
