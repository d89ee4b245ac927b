"""Plans each goal by anytime search, and follows anything else by a short search at every step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from scenes.walker.course import BODY_RADIUS, OPEN_GROUND
from scenes.walker.interpolated import overlay
from scenes.walker.interpolated.building import Built, built
from scenes.walker.interpolated.deliberation import Thought
from scenes.walker.interpolated.heuristic import TOLERANCE
from scenes.walker.interpolated.memory import Memory
from scenes.walker.interpolated.moves import Moves
from scenes.walker.interpolated.problem import Problem
from scenes.walker.interpolated.search import Search
from scenes.walker.interpolated.steering import best_line, look_ahead, stopping_move
from scenes.walker.method import Choice, Method, Moment, Stride
from scenes.walker.orders import Goal, Order, Strike
from scenes.walker.steps import Stance, pause
from scenes.walker.wishes import Wish
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Control, PanelItem

if TYPE_CHECKING:
    from scenes.walker.settings import WalkerSettings

FARTHEST = 25.0  # metres. It steers towards a farther goal until it is as near as this.
_TOUR = (-6.2 + 0.3j, 1.5 + 0.2j, -1.5 - 6.3j, 2.9 - 2.4j, 0j)
_LEG_SECONDS = 12.0


class Interpolated(Method):
    view = 3.5
    tour_seconds = _LEG_SECONDS * len(_TOUR)

    def __init__(self, parts: Built) -> None:
        self.built = parts
        self._warm_up()

    def __setstate__(self, state: dict) -> None:
        """The process that unpickles it has to load the kernel too."""
        vars(self).update(state)
        self._warm_up()

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: "WalkerSettings", progress: Progress) -> Self:
        return cls(built(graph, settings.blend_weights, progress))

    def decide(self, stance: Stance, wish: Wish, memory: Memory | None) -> Choice:
        memory = memory or Memory()
        thought = self._thought(stance, wish, memory)
        if thought and thought.slice.move is not None:
            return self._taking(self.built.walking, thought.slice.move, replace(memory, thought=thought))
        has_failed = thought is not None and thought.slice.has_failed
        # With no plan it steers along the route, and tries again from nearer. A barred route leads no nearer.
        goes_on = bool(wish.velocity) and not (has_failed and _is_barred(wish))
        if stance.hub == STAND and (not goes_on or (thought and not has_failed) or _is_there(stance, wish)):
            return Choice(pause(self.built.graph), Memory(STAND, thought), has_failed)
        if goes_on:
            move = best_line(look_ahead(self.built.moves, stance, wish))[0]
        else:
            move = stopping_move(self.built.moves, self.built.to_stand, stance, wish)
        return self._taking(self.built.moves, move, replace(memory, thought=None))

    def explain(self, moment: Moment) -> Drawing:
        return overlay.explained(self.built, moment)

    def search_length(self, stride: Stride) -> int:
        return overlay.search_length(stride)

    def tour(self) -> Sequence[Order]:
        return [Goal(_LEG_SECONDS * leg, spot) for leg, spot in enumerate(_TOUR)]

    def panel(self, moment: Moment) -> list[PanelItem]:
        return [Control("blend_weights")]

    def _thought(self, stance: Stance, wish: Wish, memory: Memory) -> Thought | None:
        """The next slice of the search for this goal, if it is one that can be planned for from here."""
        if (goal := _goal_of(wish)) is None:
            return None
        if (last := memory.thought) and not wish.is_new:
            has_ended = last.slice.has_failed or (last.slice.walked and last.slice.move is None)
            return last if has_ended else replace(last, index=last.index + 1)
        if (
            _is_there(stance, wish)
            or abs(goal - stance.spot) > FARTHEST
            or stance.hub not in self.built.walking.sources
        ):
            return None
        return Thought(Problem(self.built.walking, self.built.heuristic, wish.course, stance, goal))

    def _taking(self, moves: Moves, move: int, memory: Memory) -> Choice:
        (step,) = self.built.steps(moves, [move], memory.first_hub)
        return Choice(step, replace(memory, first_hub=step.first_hub))

    def _warm_up(self) -> None:
        Search(Problem(self.built.walking, self.built.heuristic, OPEN_GROUND, Stance(), 1 + 0j), 1)


def _goal_of(wish: Wish) -> complex | None:
    if isinstance(wish.order, Goal) and not wish.is_unreachable:
        return wish.order.spot
    return complex(wish.route.spots[-1]) if isinstance(wish.order, Goal | Strike) else None


def _is_barred(wish: Wish) -> bool:
    return bool(wish.course.clearance(wish.route.spots).min() < BODY_RADIUS / 2)


def _is_there(stance: Stance, wish: Wish) -> bool:
    goal = _goal_of(wish)
    return goal is not None and stance.hub == STAND and bool(np.abs(goal - stance.spot) <= TOLERANCE)


METHOD = Interpolated
