"""The plain motion graph as a control method."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from scenes.walker.graph.overlay import distance_matrix_card, draw_search, hub_card
from scenes.walker.graph.search import StepTable, choose_step, search_tree_of
from scenes.walker.method import Decision, FrameContext, Method, StepChoice
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Step, WalkerState, pause_step, steering_edges
from scenes.walker.trajectory import DesiredTrajectory
from viewer.kit.diagrams import Card, Drawing
from viewer.motion.graph.graph import HubKind, MotionGraph
from viewer.progress import Progress


@dataclass(frozen=True, eq=False)
class GraphMethod(Method):
    """Plays whole edges of the motion graph, chosen by branch and bound."""

    view_half_height: ClassVar = 2.5

    table: StepTable
    pause: Step
    hub_kinds: tuple[HubKind, ...]
    matrix_card: Card | None = None

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        progress("Preparing the search", 0)
        method = cls(StepTable.from_edges(graph, steering_edges(graph)), pause_step(graph), graph.hubs)
        return replace(method, matrix_card=distance_matrix_card(method))  # which also compiles the search

    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: int | None) -> StepChoice:
        return choose_step(self.table, self.pause, state, desired, memory)

    def search_length(self, decision: Decision) -> int:
        return len(search_tree_of(self.table, decision) or ())

    def explain(self, context: FrameContext) -> Drawing:
        drawing, decision = Drawing(), context.decision
        drawing.add(draw_search(self.table, decision, context.search_step))
        hubs = hub_card(self.table, self.hub_kinds, decision.start.hub, decision.end.hub)
        drawing.cards += filter(None, [self.matrix_card, hubs])
        return drawing


METHOD = GraphMethod
