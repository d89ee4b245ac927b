"""What the scene asks of a way to control the walker."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

from scenes.walker.course import Course, garden_loop
from scenes.walker.orders import Order, Path
from scenes.walker.steps import Stance, Step
from scenes.walker.wishes import Wish
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.scene.camera import Ray
from viewer.scene.panel import PanelItem

if TYPE_CHECKING:
    from scenes.walker.settings import WalkerSettings


@dataclass(frozen=True, eq=False)
class Choice:
    step: Step
    memory: Any = None  # handed to the next decision. It is kept for every step, so it is small, and never changes.
    is_stuck: bool = False  # the method has found that it cannot reach the goal


@dataclass(frozen=True, eq=False)
class Stride:
    """One decision: all that went into it, and what came of it."""

    start: Stance
    wish: Wish
    memory: Any  # of the decision before
    choice: Choice
    end: Stance
    notes: dict[str, Any] = field(default_factory=dict)  # whatever is worked out about it later, to be kept

    @property
    def step(self) -> Step:
        return self.choice.step


@dataclass(frozen=True, eq=False)
class Moment:
    """What an overlay is asked to explain."""

    time: float
    strides: Sequence[Stride]  # the last half minute's; the last one is under way
    spot: complex  # of the walker
    heading: float
    settings: "WalkerSettings"
    course: Course
    search_step: int | None  # from 1 to `Method.search_length`, while the user steps through the search

    @property
    def stride(self) -> Stride:
        return self.strides[-1]


class Method(ABC):
    """It is prepared in the worker process, and so is plain data."""

    view: ClassVar[float] = 2.3  # metres that the camera shows above and below the walker
    dodges: ClassVar[bool] = False  # rolling balls, which are then let loose
    tour_seconds: ClassVar[float] = math.inf  # after which `tour` starts again

    @classmethod
    @abstractmethod
    def prepare(cls, graph: MotionGraph, settings: "WalkerSettings", progress: Progress) -> Self:
        """The slow work, which it caches. A `UserError` says which motions the library lacks."""

    @abstractmethod
    def decide(self, stance: Stance, wish: Wish, memory: Any) -> Choice:
        """The next step, from these alone. At the start the walker stands, and `memory` is None."""

    @abstractmethod
    def explain(self, moment: Moment) -> Drawing:
        """Asked for on every frame."""

    def search_length(self, stride: Stride) -> int:
        """The steps in which the search behind this decision can be shown."""
        return 0

    def tour(self) -> Sequence[Order]:
        """What it is asked until the user asks something."""
        return [Path(0.0, garden_loop())]

    def panel(self, moment: Moment) -> list[PanelItem]:
        """Asked for once a stride, and after each edit."""
        return []

    def props(self, moment: Moment) -> Drawing:
        """What is seen even with the overlay off, such as a thing to hit."""
        return Drawing()

    def pointed(self, ray: Ray, moment: Moment) -> Order | None:
        """What a click asks for, if not a goal on the floor."""
        return None
