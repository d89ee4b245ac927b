"""The motion graph as a way to control the walker."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from scenes.walker.graph.following import next_choice, tree_behind
from scenes.walker.graph.hubs import hub_card
from scenes.walker.graph.matrix import Matrix
from scenes.walker.graph.moves import Moves
from scenes.walker.graph.tree import search_drawing
from scenes.walker.method import Choice, Method, Moment, Stride
from scenes.walker.steps import Stance, Step, pause, steering_edges
from scenes.walker.wishes import Wish
from viewer.kit.diagrams import Card, Drawing
from viewer.motion.graph.graph import HubKind, MotionGraph
from viewer.progress import Progress

if TYPE_CHECKING:
    from scenes.walker.settings import WalkerSettings


@dataclass(frozen=True, eq=False)
class GraphMethod(Method):
    view: ClassVar = 2.5

    moves: Moves
    pause: Step
    hubs: tuple[HubKind, ...]
    matrix_card: Card | None = None

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: "WalkerSettings", progress: Progress) -> Self:
        progress("Preparing the search", 0)
        method = cls(Moves.along(graph, steering_edges(graph)), pause(graph), graph.hubs)
        return replace(method, matrix_card=Matrix.walked_by(method).card())  # which also compiles the search

    def decide(self, stance: Stance, wish: Wish, memory: Any) -> Choice:
        return next_choice(self.moves, self.pause, stance, wish, memory)

    def search_length(self, stride: Stride) -> int:
        return len(tree_behind(self.moves, stride) or ())

    def explain(self, moment: Moment) -> Drawing:
        drawing, stride = Drawing(), moment.stride
        drawing.add(search_drawing(self.moves, stride, moment.search_step))
        drawing.cards += filter(
            None, [self.matrix_card, hub_card(self.moves, self.hubs, stride.start.hub, stride.end.hub)]
        )
        return drawing


METHOD = GraphMethod
