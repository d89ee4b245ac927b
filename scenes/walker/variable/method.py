"""Variable resolution, as a way to control the walker."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from scenes.walker.course import OPEN_GROUND, garden_loop
from scenes.walker.method import Choice, Method, Moment, Stride
from scenes.walker.orders import Goal, Order, Path
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance
from scenes.walker.variable import cards, floor
from scenes.walker.variable.car import Car
from scenes.walker.variable.options import Criterion
from scenes.walker.variable.pilot import Aim, Pilot
from scenes.walker.variable.repertoire import Repertoire
from scenes.walker.variable.steering import Steering
from scenes.walker.variable.study import CAR_STATES, POSE_STATES, Study
from scenes.walker.wishes import Wish, wish_for
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Control, Note, PanelItem

_MARKS = (1.5 - 2.0j, 0.6 + 2.3j, -1.9 - 1.2j, -1.2 - 0.5j, 2.2 + 0.9j, -0.9 + 0j)
_MARK_SECONDS = 6.5


@dataclass(frozen=True, eq=False)
class VariableResolution(Method):
    pilot: Pilot
    study: Study
    car: Study | None

    view = 2.8
    tour_seconds = 84.0

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        steering = Steering(Repertoire.of(graph))
        study = Study.of(steering, settings.split_by, POSE_STATES * steering.mode_count, progress)
        car = Study.of(Car(), settings.split_by, CAR_STATES, progress) if settings.car_on_the_hill else None
        method = cls(Pilot(steering, study.refinement.rounds[-1]), study, car)
        # A first decision fills the tables that are made on demand, so that no frame waits for them.
        method.decide(Stance(), wish_for(Goal(0.0, 1j), Stance(), OPEN_GROUND), None)
        return method

    def decide(self, stance: Stance, wish: Wish, memory: Aim | None) -> Choice:
        return self.pilot.decide(stance, wish, memory)

    def explain(self, moment: Moment) -> Drawing:
        drawing, shown = Drawing(), self.study.round_at(moment.search_step)
        still, place = _of_stride(self, moment.stride, moment.search_step, moment.settings.split_by)
        floor.draw(drawing, moment, self.pilot, self.study.refinement.rounds[: shown + 1], place)
        drawing.add(still)
        if self.car:
            drawing.cards.append(cards.car(self.car, self.car.round_at(moment.search_step), moment.time))
        return drawing

    def search_length(self, stride: Stride) -> int:
        return max(len(study.refinement.rounds) for study in (self.study, self.car) if study)

    def tour(self) -> Sequence[Order]:
        """Marks to stand on, which is what the fine cells buy, and then the garden's loop."""
        goals = [Goal(_MARK_SECONDS * index, mark) for index, mark in enumerate(_MARKS)]
        return [*goals, Path(_MARK_SECONDS * len(goals), garden_loop())]

    def panel(self, moment: Moment) -> list[PanelItem]:
        note = Note("Stepping shows the rounds of splitting. The walker always steers by the last.")
        return [Control("split_by"), Control("car_on_the_hill"), note]


@lru_cache(4)
def _of_stride(
    method: VariableResolution, stride: Stride, step: int | None, criterion: Criterion
) -> tuple[Drawing, floor.Place | None]:
    """All that holds throughout a stride."""
    drawing, shown, place = Drawing(), method.study.round_at(step), None
    if aim := stride.choice.memory:
        place = floor.Place.of(stride, method.pilot, method.study.refinement.rounds[shown].tree)
        floor.pin(drawing, aim.mark)
    cards.legend(drawing, place, step, is_brief=method.car is not None)
    cards.comparison(drawing, method.study, shown, criterion, is_brief=method.car is not None)
    return drawing, place


METHOD = VariableResolution
