"""Walks, punches and reaches on a parametric motion graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from scenes.walker.fat.network import FatGraph
from scenes.walker.fat.steering import NEAR_GOAL, Intent, intent_for, safely
from scenes.walker.fat.widening import widened
from scenes.walker.method import Choice, Method, Moment, Stride
from scenes.walker.orders import Order, Strike
from scenes.walker.parametric import overlay, strikes, targets
from scenes.walker.parametric.aiming import Aim
from scenes.walker.parametric.joining import Joined
from scenes.walker.parametric.moves import Move, Plan, at_rest, final_speed, obeying
from scenes.walker.parametric.network import STANDING, ParametricGraph
from scenes.walker.parametric.spaces import footwork_spaces
from scenes.walker.parametric.striking import SHUFFLING, Striker
from scenes.walker.parametric.tour import SECONDS, target_tour
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance, pause
from scenes.walker.wishes import Wish
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.progress import Progress
from viewer.scene.camera import Ray
from viewer.scene.panel import Control, PanelItem
from viewer.storage.cache import cache_key

MOST_SHUFFLES = 7  # steps and turns before a target is given up


class ParametricMethod(Method):
    view = 1.75
    tour_seconds = SECONDS

    def __init__(self, network: ParametricGraph, striker: Striker) -> None:
        self.network, self.striker = network, striker

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        families = FatGraph(widened(graph, progress))
        examples, hands = strikes.with_strikes(families.examples)
        footwork = footwork_spaces(families, pause(graph).edges[0])
        key = cache_key(__name__, "parametric", examples.graph.digest, [space.members.tolist() for space in footwork])
        network = ParametricGraph(examples, [*footwork, *hands], key, progress)
        aims = {space: Aim.of(examples, hand) for space, hand in enumerate(hands, len(footwork))}
        return cls(network, Striker(network, aims))

    def decide(self, stance: Stance, wish: Wish, memory: Plan | None) -> Choice:
        last = memory or Plan(at_rest(self.network))
        last = Plan(last.move) if wish.is_new else last
        if isinstance(wish.order, Strike):
            return self._pursue(stance, wish, wish.order, last)
        return self._obey(intent_for(stance, wish, stance.hub == STAND), stance, wish, last)

    def explain(self, moment: Moment) -> Drawing:
        """While the walker stands, the last blend stays on show."""
        stride = next((it for it in reversed(moment.strides) if self.search_length(it)), moment.strides[0])
        return overlay.explained(self.striker, stride, moment.search_step, stride is not moment.stride)

    def search_length(self, stride: Stride) -> int:
        return overlay.search_length(stride.choice.memory.move)

    def tour(self) -> Sequence[Order]:
        return target_tour()

    def panel(self, moment: Moment) -> list[PanelItem]:
        return [Control("click_action"), Control("target_height")]

    def props(self, moment: Moment) -> Drawing:
        return targets.shown(self.striker, moment)

    def pointed(self, ray: Ray, moment: Moment) -> Order | None:
        return targets.clicked(ray, moment)

    def _pursue(self, stance: Stance, wish: Wish, order: Strike, last: Plan) -> Choice:
        striker, is_standing = self.striker, stance.hub == STAND
        if last.is_over:
            return self._obey(Intent("stand"), stance, wish, last)
        if wish.is_new:
            last = replace(last, refusal=striker.refusal(order))
        if is_standing and not last.refusal and (move := striker.strike(stance, wish, order, last.move)):
            return _choice(move, replace(last, is_over=True))
        approach = striker.approach(wish, order)
        has_arrived = abs(order.spot - stance.spot) < SHUFFLING or approach.left < NEAR_GOAL
        if not (is_standing and has_arrived):
            return self._obey(intent_for(stance, approach, is_standing), stance, wish, last)

        intent = striker.squaring_up(stance, order)
        if last.move.space in striker.aims:  # its box was too small, and standing's is larger
            intent = Intent("stand")
        elif last.shuffles >= MOST_SHUFFLES or (last.refusal and intent.move == "step"):
            intent, last = Intent("stand"), replace(last, is_over=True, refusal=last.refusal or "No room to get near")
        return self._obey(intent, stance, wish, replace(last, shuffles=last.shuffles + 1))

    def _obey(self, intent: Intent, stance: Stance, wish: Wish, last: Plan) -> Choice:
        def obey(intent: Intent) -> tuple[Choice, float]:
            move = obeying(self.network, last.move, intent)
            return _choice(move, last), final_speed(move.motion)

        return safely(intent, stance, wish.course, obey)


def _choice(move: Move, last: Plan) -> Choice:
    is_still = move.space == last.move.space == STANDING
    step = move.motion if is_still else Joined(last.move.motion, move.motion)
    return Choice(step, replace(last, move=move), bool(last.refusal))


METHOD = ParametricMethod
