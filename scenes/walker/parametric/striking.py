"""Walks up to a target, squares up to it, and picks the blend that lands on it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from scenes.walker.fat.steering import Intent
from scenes.walker.orders import Strike
from scenes.walker.parametric.aiming import Aim
from scenes.walker.parametric.boxes import whole_box
from scenes.walker.parametric.moves import Move, following
from scenes.walker.parametric.network import ParametricGraph
from scenes.walker.routes import Route
from scenes.walker.steps import Stance
from scenes.walker.wishes import Wish
from viewer.math.ground import from_ground, to_ground

SHUFFLING = 1.45  # metres from a target, within which the walker steps and turns, and does not start walking
SQUARE = 0.3  # radians
LUNGE, TOE_ROOM = 0.6, 0.1  # the share of the way to the target that a foot goes, and the metres that it needs there


@dataclass(frozen=True, eq=False)
class Striker:
    network: ParametricGraph
    aims: Mapping[int, Aim]  # by space

    def aims_for(self, order: Strike) -> dict[int, Aim]:
        return {space: aim for space, aim in self.aims.items() if aim.strikes.kind == order.kind}

    def best_distance(self, order: Strike) -> float:
        return float(abs(to_ground(self._any_aim(order).best_point(order.height))))

    def refusal(self, order: Strike) -> str:
        """Empty if its height can be hit from somewhere."""
        aim = self._any_aim(order)
        point = aim.best_point(order.height)
        if aim.lands_on(point, aim.knobs_for(point, whole_box(3))):
            return ""
        return f"Too {'high' if order.height > aim.points[:, 1].mean() else 'low'} to {order.kind}"

    def strike(self, stance: Stance, wish: Wish, order: Strike, last: Move) -> Move | None:
        """One that may follow `last` and lands on the target from here: with the hand on its side, if both do."""
        point = seen_from(stance, order)
        if (
            abs(to_ground(point)) > SHUFFLING
            or wish.course.clearance(stance.placed(LUNGE * to_ground(point))) < TOE_ROOM
        ):
            return None
        nearer = "left" if point[0] > 0 else "right"
        for space, aim in sorted(self.aims_for(order).items(), key=lambda item: item[1].strikes.side != nearer):
            if (last.space, space) in self.network.edges:
                knobs = aim.knobs_for(point, self.network.passage(last.space, last.knobs, space).box)
                if aim.lands_on(point, knobs):
                    return following(self.network, last, space, knobs)
        return None

    def squaring_up(self, stance: Stance, order: Strike) -> Intent:
        spot = complex(stance.seen(order.spot))
        if abs(np.angle(spot)) > SQUARE and abs(spot) > 0.3:
            return Intent("turn", float(np.angle(spot)))
        return Intent("step", length=spot.real - self.best_distance(order))

    def approach(self, wish: Wish, order: Strike) -> Wish:
        """Its route ends where the target is best hit from."""
        is_near = np.abs(wish.route.spots - order.spot) <= self.best_distance(order)
        return replace(wish, route=Route(wish.route.spots[: max(int(is_near.argmax()), 2)])) if is_near.any() else wish

    def _any_aim(self, order: Strike) -> Aim:
        return next(iter(self.aims_for(order).values()))


def seen_from(stance: Stance, order: Strike) -> np.ndarray:
    return from_ground(np.asarray(stance.seen(order.spot)), order.height)
