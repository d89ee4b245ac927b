"""The interpolated graph as a control method: ARA* plans each goal, and a beam search follows anything else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenes.walker.commands import GoalCommand, StrikeCommand, UserCommand
from scenes.walker.course import BODY_RADIUS, OPEN_GROUND
from scenes.walker.interpolated.beam_search import beam_search, best_moves, stopping_move
from scenes.walker.interpolated.graph import InterpolatedGraph, MoveTable
from scenes.walker.interpolated.heuristic import GOAL_TOLERANCE, GoalProblem, Heuristic
from scenes.walker.interpolated.overlay import draw_overlay, stage_count
from scenes.walker.interpolated.search import AraStar, SearchCursor
from scenes.walker.method import Decision, FrameContext, Method, StepChoice
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import WalkerState, pause_step
from scenes.walker.trajectory import DesiredTrajectory
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Control, PanelItem

MAX_PLAN_DISTANCE = 25.0  # metres; the walker steers towards a farther goal until it is this near
TOUR_GOALS = (-6.2 + 0.3j, 1.5 + 0.2j, -1.5 - 6.3j, 2.9 - 2.4j, 0j)
TOUR_GOAL_DURATION = 12.0  # seconds


@dataclass(frozen=True, eq=False)
class InterpolatedMemory:
    """What one decision leaves for the next."""

    path1_hub: int = STAND
    cursor: SearchCursor | None = None  # the search behind the step, if it was planned for a goal


class InterpolatedMethod(Method):
    """Reaches goals exactly, by the blend of two paths that takes the least effort."""

    view_half_height = 3.5
    tour_duration = TOUR_GOAL_DURATION * len(TOUR_GOALS)

    def __init__(self, graph: InterpolatedGraph, heuristic: Heuristic) -> None:
        self.graph, self.heuristic = graph, heuristic
        self._load_kernel()

    def __setstate__(self, state: dict) -> None:
        """The process that unpickles it has to load the kernel too."""
        vars(self).update(state)
        self._load_kernel()

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        interpolated = InterpolatedGraph(graph, settings.blend_weights, progress)
        return cls(interpolated, Heuristic.load(interpolated, progress))

    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: InterpolatedMemory | None) -> StepChoice:
        graph, memory = self.graph, memory or InterpolatedMemory()
        cursor = self._continue_search(state, desired, memory.cursor)
        if cursor and cursor.progress.move is not None:
            return self._make_move(graph.walking_moves, cursor.progress.move, memory.path1_hub, cursor)
        has_failed = cursor is not None and cursor.progress.has_failed
        # With no plan it steers along the route, and tries again from nearer. A blocked route leads no nearer.
        goes_on = bool(desired.velocity) and not (has_failed and _is_blocked(desired))
        if state.hub == STAND and (not goes_on or (cursor and not has_failed) or _is_at_goal(state, desired)):
            return StepChoice(pause_step(graph.motion_graph), InterpolatedMemory(STAND, cursor), is_stuck=has_failed)
        if goes_on:
            move = best_moves(beam_search(graph.moves, state, desired))[0]
        else:
            move = stopping_move(graph, state, desired.course)
        return self._make_move(graph.moves, move, memory.path1_hub)

    def explain(self, context: FrameContext) -> Drawing:
        return draw_overlay(self.graph, context)

    def search_length(self, decision: Decision) -> int:
        return stage_count(decision)

    def tour(self) -> Sequence[UserCommand]:
        return [GoalCommand(TOUR_GOAL_DURATION * index, goal) for index, goal in enumerate(TOUR_GOALS)]

    def panel(self, context: FrameContext) -> list[PanelItem]:
        return [Control("blend_weights")]

    def _continue_search(
        self, state: WalkerState, desired: DesiredTrajectory, last: SearchCursor | None
    ) -> SearchCursor | None:
        """This decision's part of the search for the goal, or None if there is no goal that can be planned for."""
        if (goal := _goal_of(desired)) is None:
            return None
        if last and not desired.is_new:
            has_ended = last.progress.has_failed or (last.progress.moves_made and last.progress.move is None)
            return last if has_ended else replace(last, decision=last.decision + 1)
        moves, is_far = self.graph.walking_moves, abs(goal - state.ground_position) > MAX_PLAN_DISTANCE
        if is_far or _is_at_goal(state, desired) or state.hub not in moves.sources:
            return None
        return SearchCursor(GoalProblem(moves, self.heuristic, desired.course, state, goal))

    def _make_move(self, table: MoveTable, move: int, path1_hub: int, cursor: SearchCursor | None = None) -> StepChoice:
        (step,) = self.graph.steps(table, [move], path1_hub)
        return StepChoice(step, InterpolatedMemory(step.path1_target, cursor))

    def _load_kernel(self) -> None:
        """Makes one expansion now, so that no frame waits for the heuristic's kernel to load."""
        AraStar(GoalProblem(self.graph.walking_moves, self.heuristic, OPEN_GROUND, WalkerState(), 1 + 0j), 1)


def _goal_of(desired: DesiredTrajectory) -> complex | None:
    """The point to stand at, or None for a stick or a path."""
    if isinstance(desired.command, GoalCommand) and not desired.is_unreachable:
        return desired.command.ground_position
    return complex(desired.route.points[-1]) if isinstance(desired.command, GoalCommand | StrikeCommand) else None


def _is_blocked(desired: DesiredTrajectory) -> bool:
    return bool(desired.course.clearance(desired.route.points).min() < BODY_RADIUS / 2)


def _is_at_goal(state: WalkerState, desired: DesiredTrajectory) -> bool:
    goal = _goal_of(desired)
    return goal is not None and state.hub == STAND and bool(np.abs(goal - state.ground_position) <= GOAL_TOLERANCE)


METHOD = InterpolatedMethod
