"""Variable resolution as a control method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scenes.walker.commands import GoalCommand, PathCommand, UserCommand
from scenes.walker.course import OPEN_GROUND, garden_loop
from scenes.walker.method import Decision, FrameContext, Method, StepChoice
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import WalkerState
from scenes.walker.trajectory import DesiredTrajectory, desired_trajectory
from scenes.walker.variable.car import CAR_STATES, CarOnTheHill
from scenes.walker.variable.overlay import draw_overlay
from scenes.walker.variable.refinement import GridComparison
from scenes.walker.variable.steering import STATES_PER_MODE, SteeringController, SteeringMemory, SteeringProblem
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Control, Note, PanelItem

TOUR_MARKS = (1.5 - 2.0j, 0.6 + 2.3j, -1.9 - 1.2j, -1.2 - 0.5j, 2.2 + 0.9j, -0.9 + 0j)
TOUR_MARK_DURATION = 6.5  # seconds


@dataclass(frozen=True, eq=False)
class VariableMethod(Method):
    """Steers by a value function on a refined kd-tree, and can show car on the hill beside it."""

    controller: SteeringController
    steering: GridComparison
    car: GridComparison | None

    view_half_height = 2.8
    tour_duration = 84.0

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        problem, criterion, car = SteeringProblem(graph), settings.split_by, None
        steering = GridComparison.compute(problem, criterion, STATES_PER_MODE * problem.mode_count, progress)
        if settings.car_on_the_hill:
            car = GridComparison.compute(CarOnTheHill(), criterion, CAR_STATES, progress)
        method = cls(SteeringController(problem, steering.refinement.rounds[-1]), steering, car)
        # A first decision fills the tables that are made on demand, so that no frame waits for them.
        method.decide(WalkerState(), desired_trajectory(GoalCommand(0.0, 1j), WalkerState(), OPEN_GROUND), None)
        return method

    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: SteeringMemory | None) -> StepChoice:
        return self.controller.decide(state, desired, memory)

    def explain(self, context: FrameContext) -> Drawing:
        return draw_overlay(self.controller.problem, self.steering, self.car, context)

    def search_length(self, decision: Decision) -> int:
        """One stage for each round of splitting."""
        return max(len(comparison.refinement.rounds) for comparison in (self.steering, self.car) if comparison)

    def tour(self) -> Sequence[UserCommand]:
        """Marks to stand on, which is what the fine cells are for, and then the garden's loop."""
        goals = [GoalCommand(TOUR_MARK_DURATION * index, mark) for index, mark in enumerate(TOUR_MARKS)]
        return [*goals, PathCommand(TOUR_MARK_DURATION * len(goals), garden_loop())]

    def panel(self, context: FrameContext) -> list[PanelItem]:
        note = Note("Stepping shows the rounds of splitting. The walker always steers by the last.")
        return [Control("split_by"), Control("car_on_the_hill"), note]


METHOD = VariableMethod
