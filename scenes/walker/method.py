"""The interface between the scene and a control method, and the record of each decision that a method makes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from scenes.walker.catalogue import MethodName
from scenes.walker.commands import PathCommand, UserCommand
from scenes.walker.course import Course, garden_loop
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Step, WalkerState, step_track
from scenes.walker.trajectory import DesiredTrajectory
from viewer.kit.diagrams import Drawing
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import MotionGraph
from viewer.motion.root_motion import transform_root
from viewer.progress import Progress
from viewer.scene.camera import Ray
from viewer.scene.panel import PanelItem


@dataclass(frozen=True, eq=False)
class StepChoice:
    """What `Method.decide` returns."""

    step: Step
    memory: Any = None  # passed to the next decision. Every step's is kept, so it must be small and immutable.
    is_stuck: bool = False  # the method has found that it cannot reach the goal


class RootSamples(NamedTuple):
    """The root in the world at each frame of a step, (frames,) each."""

    times: np.ndarray
    ground_positions: np.ndarray
    yaws: np.ndarray


@dataclass(frozen=True, eq=False)
class Decision:
    """One call of `Method.decide`: its three arguments, its result, and the state at the end of the chosen step."""

    start: WalkerState
    desired: DesiredTrajectory
    memory: Any  # of the decision before
    choice: StepChoice
    end: WalkerState
    cache: dict[str, Any] = field(default_factory=dict)  # for figures that are computed from it later

    @property
    def step(self) -> Step:
        return self.choice.step

    @cached_property
    def root(self) -> RootSamples:
        turns = self.step.root_motion[:, 2]
        times = np.linspace(self.start.time, self.end.time, len(turns))
        return RootSamples(times, self.start.to_world(step_track(self.step)), self.start.yaw + turns)


@dataclass(frozen=True, eq=False)
class FrameContext:
    """All that a method's overlay and panel know about the frame that is being shown."""

    time: float
    decisions: Sequence[Decision]  # of the last half minute; the last one's step is under way
    ground_position: complex  # of the walker
    yaw: float
    settings: WalkerSettings
    course: Course
    search_step: int | None  # from 1 to `Method.search_length`, while the user steps through the search

    @property
    def decision(self) -> Decision:
        return self.decisions[-1]


class Method(ABC):
    """A way to control the walker. It is prepared in the worker process, so it must be picklable."""

    view_half_height: ClassVar[float] = 2.3  # metres that the camera shows above and below the walker
    dodges_balls: ClassVar[bool] = False  # the garden has rolling balls only if it does
    tour_duration: ClassVar[float] = math.inf  # seconds, after which `tour` repeats

    @classmethod
    @abstractmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        """Does the slow precomputation, and caches it. Raises `UserError` if the library lacks a needed motion."""

    @abstractmethod
    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: Any) -> StepChoice:
        """Chooses the next step from its arguments alone. At the start the walker stands, and `memory` is None."""

    @abstractmethod
    def explain(self, context: FrameContext) -> Drawing:
        """Draws the overlay that shows how the current step was chosen. Called on every frame."""

    def search_length(self, decision: Decision) -> int:
        """The number of stages in which the user can step through the search behind a decision."""
        return 0

    def tour(self) -> Sequence[UserCommand]:
        """The commands that are followed until the user gives one."""
        return [PathCommand(0.0, garden_loop())]

    def panel(self, context: FrameContext) -> list[PanelItem]:
        """The method's own controls. Called once a step, and after each edit."""
        return []

    def props(self, context: FrameContext) -> Drawing:
        """Draws what is shown even with the overlay off, such as a target to hit."""
        return Drawing()

    def click_command(self, ray: Ray, context: FrameContext) -> UserCommand | None:
        """The command that a click gives, or None for the usual goal on the floor."""
        return None


def load_method(name: MethodName) -> type[Method]:
    """Imports a method's class. Methods are slow to load, so each is imported only when it is chosen."""
    return import_module(f"scenes.walker.{name}.method").METHOD


@lru_cache(128)
def world_clip(decision: Decision) -> Clip:
    """The clip of a decision's step, in the world. Clips are large, so only the latest few are kept."""
    return transform_root(decision.step.clip(), decision.start.yaw, decision.start.ground_position)
