"""The fat graph as a control method: each step is the blend that has the requested turn and speed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scenes.walker.commands import PathCommand, StickCommand, UserCommand
from scenes.walker.course import garden_loop
from scenes.walker.fat.blending import BlendedStep, Weights
from scenes.walker.fat.graph import FatGraph, WeightedEdges, build_fat_graph, example_weights
from scenes.walker.fat.overlay import draw_blend
from scenes.walker.fat.steering import StepRequest, choose_safe_step, request_step
from scenes.walker.method import Decision, FrameContext, Method, StepChoice
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import WalkerState, pause_step
from scenes.walker.trajectory import DesiredTrajectory
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.progress import Progress

STANDING_PLAYBACK_RATE = 1.3  # makes starts and stops prompt; at rest a change of rate cannot be seen
TOUR_SPEEDS = {0: 0.7, 9: 1.4, 13: 1.55, 19: 0.5, 25: 1.1, 29: 1.7, 31: 2.5, 35: 3.0, 38: 1.2}  # by song time
TOUR_INTERVAL = 0.25  # seconds between the tour's readings of the stick


@dataclass(frozen=True, eq=False)
class FatMemory:
    """What a step was made from, and how it ends."""

    request: StepRequest
    edges: WeightedEdges
    hubs: Weights
    playback_rate: float


AT_REST = FatMemory(StepRequest("stand"), (), {STAND: 1.0}, STANDING_PLAYBACK_RATE)


class FatMethod(Method):
    """Steers continuously by blending the examples of fat edges."""

    tour_duration = 82.0

    def __init__(self, graph: FatGraph) -> None:
        self.graph = graph

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        return cls(build_fat_graph(graph, progress))

    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: FatMemory | None) -> StepChoice:
        last = memory or AT_REST

        def make_step(request: StepRequest) -> tuple[StepChoice, float]:
            choice = self._blend_step(request, last)
            return choice, self.graph.speeds.get(choice.step.target, 0) * choice.memory.playback_rate

        return choose_safe_step(request_step(state, desired, STAND in last.hubs), state, desired.course, make_step)

    def explain(self, context: FrameContext) -> Drawing:
        return draw_blend(self.graph, context.decision, context.search_step)

    def search_length(self, decision: Decision) -> int:
        """One stage for the fan of examples, one for each example that has weight, and one for their blend."""
        return len(decision.step.weights) + 2 if isinstance(decision.step, BlendedStep) else 0

    def tour(self) -> Sequence[UserCommand]:
        """A stick that is eased round, and in and out, to show continuous control; and then the garden's loop."""
        times = np.arange(0, max(TOUR_SPEEDS), TOUR_INTERVAL)
        speeds = np.interp(times, list(TOUR_SPEEDS), list(TOUR_SPEEDS.values()))
        yaws = 0.4 + 0.2 * TOUR_INTERVAL * speeds.cumsum() + 0.6 * np.sin(times / 1.6)
        sticks = map(StickCommand, times.tolist(), (speeds * np.exp(1j * yaws)).tolist())
        return [*sticks, PathCommand(float(max(TOUR_SPEEDS)), garden_loop())]

    def _blend_step(self, request: StepRequest, last: FatMemory) -> StepChoice:
        """The blend nearest to `request` that can follow the `last` one."""
        graph, examples, length, rate = self.graph, self.graph.examples, None, STANDING_PLAYBACK_RATE
        if request.kind == "stand":
            return StepChoice(pause_step(examples.graph), AT_REST)
        if request.kind in ("turn", "step"):
            edges = graph.best_in_place(request.kind, request.turn, request.length)
            length = request.length if request.kind == "step" else None
        elif request.kind == "start":
            edges, rate = graph.best_start(request.turn, request.speed), 1.0
        elif request.kind == "stop" and (stop := graph.best_stop(last.hubs, request.turn, request.length)):
            edges, length = stop, request.length
        else:
            edges, rate = self._choose_strides(request, last)
        step = BlendedStep(examples, example_weights(edges, request.turn, length), (last.playback_rate, rate))
        hubs: dict[int, float] = defaultdict(float)
        for example, weight in step.weights.items():
            hubs[int(examples.graph.targets[example])] += weight
        return StepChoice(step, FatMemory(request, edges, dict(hubs), rate))

    def _choose_strides(self, request: StepRequest, last: FatMemory) -> tuple[WeightedEdges, float]:
        """The strides towards the requested speed, and the playback rate at their end."""
        graph, lands_left = self.graph, not next(iter(last.hubs)) % 2
        if request.kind == "stop":  # there is no stop from here, so make for the fastest hub that has one
            stops = [edge.source for edge in graph.edges if edge.kind == "stop" and edge.source % 2 == lands_left]
            return graph.strides_towards(last.hubs, {max(stops, key=graph.speeds.__getitem__): 1.0}), 1.0
        goal, rate = graph.hubs_for_speed(request.speed, lands_left, request.turn)
        edges = graph.strides_towards(last.hubs, goal)
        return edges, rate if all(edge.target in goal for edge, _ in edges) else 1.0


METHOD = FatMethod
