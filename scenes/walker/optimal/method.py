"""Near-optimal control as one of the walker's methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from scenes.walker.method import Choice, Method, Moment, Stride
from scenes.walker.optimal import overlay
from scenes.walker.optimal.insight import Insight
from scenes.walker.optimal.policy import Policy
from scenes.walker.optimal.repertoire import PAUSE, Repertoire
from scenes.walker.optimal.tasks import StandAt, Task, task_for
from scenes.walker.optimal.tour import TOUR_SECONDS, tour
from scenes.walker.optimal.training import trained
from scenes.walker.optimal.values import Values
from scenes.walker.orders import Order
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance
from scenes.walker.wishes import ARRIVED, Wish
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.scene.panel import Control, PanelItem
from viewer.storage.cache import cache_key, cached_arrays


@dataclass(frozen=True, eq=False)
class NearOptimal(Method):
    """Its memory is the task."""

    repertoire: Repertoire
    rounds: list[Values]  # after each round of the linear programs
    inequalities: list[int]  # written by then
    is_greedy: bool

    view = 3.0
    dodges = True
    tour_seconds = TOUR_SECONDS

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        repertoire = Repertoire(graph)
        key = cache_key(__name__, "optimal", graph.digest, [step.edges for step in repertoire.steps])
        return cls.of(repertoire, cached_arrays(key, lambda: trained(repertoire, progress)), settings.greedy_policy)

    @classmethod
    def of(cls, repertoire: Repertoire, tables: dict[str, np.ndarray], is_greedy: bool = False) -> Self:
        """`tables` are as `trained` gives them."""
        counts = tables.pop("inequalities").tolist()
        rounds = [Values(repertoire, {name: it[done] for name, it in tables.items()}) for done in range(len(counts))]
        return cls(repertoire, rounds, counts, is_greedy)

    @property
    def policy(self) -> Policy:
        return Policy(self.repertoire, None if self.is_greedy else self.rounds[-1])

    def decide(self, stance: Stance, wish: Wish, memory: Task | None) -> Choice:
        task = task_for(wish, stance, memory)
        candidates = self.policy.weigh(stance, task, wish.course)
        step = int(candidates.strides.steps[candidates.best])
        is_short = isinstance(task, StandAt) and abs(task.goal - stance.spot) > ARRIVED
        return Choice(self.repertoire.steps[step], task, step == PAUSE and is_short and not candidates.is_waiting)

    def explain(self, moment: Moment) -> Drawing:
        """Stepping goes through the rounds of the linear programs, and then the candidates, from worst to best."""
        drawing, step, last = Drawing(), moment.search_step or 0, len(self.rounds) - 1
        insight = _insight(self, moment.stride, min(step - 1, last) if step else last)
        overlay.washes(drawing, moment, insight, _insight(self, moment.strides[-2:][0], last))
        drawing.add(overlay.decision(insight, tuple(self.inequalities), step))
        return drawing

    def search_length(self, stride: Stride) -> int:
        return len(self.rounds) + int((self.repertoire.sources == stride.start.hub).sum())

    def tour(self) -> Sequence[Order]:
        return tour()

    def panel(self, moment: Moment) -> list[PanelItem]:
        return [Control("greedy_policy")]


@lru_cache(8)
def _insight(method: NearOptimal, stride: Stride, done: int) -> Insight:
    return Insight(stride, method.rounds[done], method.is_greedy)


METHOD = NearOptimal
