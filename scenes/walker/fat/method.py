"""Steers on a fat graph: each step is the blend whose turn and speed are those asked for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scenes.walker.fat import overlay
from scenes.walker.fat.edges import Shares, blend
from scenes.walker.fat.mixing import Mix, Weights
from scenes.walker.fat.network import FatGraph
from scenes.walker.fat.steering import Intent, intent_for, safely
from scenes.walker.fat.tour import SECONDS, stick_tour
from scenes.walker.fat.widening import widened
from scenes.walker.method import Choice, Method, Moment, Stride
from scenes.walker.orders import Order
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance, pause
from scenes.walker.wishes import Wish
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.progress import Progress

BRISK = 1.3  # the pace of playing at rest, where a change of it is no jolt. It makes starts and stops prompt.


@dataclass(frozen=True, eq=False)
class Plan:
    intent: Intent
    shares: Shares
    hubs: Weights  # that the step ends in
    pace: float


AT_REST = Plan(Intent("stand"), (), {STAND: 1.0}, BRISK)


class FatMethod(Method):
    tour_seconds = SECONDS

    def __init__(self, network: FatGraph) -> None:
        self.network = network

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        return cls(FatGraph(widened(graph, progress)))

    def decide(self, stance: Stance, wish: Wish, memory: Plan | None) -> Choice:
        last = memory or AT_REST

        def obey(intent: Intent) -> tuple[Choice, float]:
            choice = self.obey(intent, last)
            return choice, self.network.speeds.get(choice.step.target, 0) * choice.memory.pace

        return safely(intent_for(stance, wish, STAND in last.hubs), stance, wish.course, obey)

    def obey(self, intent: Intent, last: Plan) -> Choice:
        """The blend nearest to `intent` that can follow the `last` one."""
        network, examples, length, pace = self.network, self.network.examples, None, BRISK
        if intent.move == "stand":
            return Choice(pause(examples.graph), AT_REST)
        if intent.move in ("turn", "step"):
            shares = network.on_the_spot(intent.move, intent.turn, intent.length)
            length = intent.length if intent.move == "step" else None
        elif intent.move == "start":
            shares, pace = network.start(intent.turn, intent.speed), 1.0
        elif intent.move == "stop" and (stop := network.stop(last.hubs, intent.turn, intent.length)):
            shares, length = stop, intent.length
        else:
            shares, pace = self._stride(intent, last)
        step, hubs = (
            Mix(examples, blend(shares, intent.turn, length), (last.pace, pace)),
            defaultdict[int, float](float),
        )
        for edge, weight in step.weights.items():
            hubs[int(examples.graph.targets[edge])] += weight
        return Choice(step, Plan(intent, shares, dict(hubs), pace))

    def explain(self, moment: Moment) -> Drawing:
        return overlay.explained(self.network, moment.stride, moment.search_step)

    def search_length(self, stride: Stride) -> int:
        """The fan, each example that has weight, and their blend."""
        return len(stride.step.weights) + 2 if isinstance(stride.step, Mix) else 0

    def tour(self) -> Sequence[Order]:
        return stick_tour()

    def _stride(self, intent: Intent, last: Plan) -> tuple[Shares, float]:
        network, lands_left = self.network, not next(iter(last.hubs)) % 2
        if intent.move == "stop":  # it cannot from here, so it makes for the fastest hub that can
            stops = [edge.source for edge in network.edges if edge.kind == "stop" and edge.source % 2 == lands_left]
            return network.towards(last.hubs, {max(stops, key=network.speeds.__getitem__): 1.0}), 1.0
        wanted, pace = network.hubs_for(intent.speed, lands_left, intent.turn)
        shares = network.towards(last.hubs, wanted)
        return shares, pace if all(edge.target in wanted for edge, _ in shares) else 1.0


METHOD = FatMethod
