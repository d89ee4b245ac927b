"""The thing to hit: a ball on a thin stand, which swings when punched and lights up when touched."""

from functools import cache

import numpy as np

from scenes.walker.method import Moment, Stride
from scenes.walker.orders import Strike
from scenes.walker.parametric.striking import Striker
from scenes.walker.pointing import floor_spots
from scenes.walker.run import placed_clip
from viewer.kit.diagrams import CORAL, GOLD, LIME, WHITE, Drawing, fade
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground
from viewer.scene.camera import Ray
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, compose_trs, sphere, with_colour

RADIUS, GROWING = 0.055, 0.25  # metres, and the seconds in which it appears
SWING, SWING_RATE, SWING_DECAY = 0.3, 11.0, 3.2  # metres, radians a second, and per second
RIPPLE = 0.45  # seconds


def clicked(ray: Ray, moment: Moment) -> Strike | None:
    spots, action = floor_spots(ray[0][None], ray[1][None]), moment.settings.click_action
    if action == "walk" or not len(spots):
        return None
    return Strike(moment.time, complex(spots[0]), moment.settings.target_height, action)


def shown(striker: Striker, moment: Moment) -> Drawing:
    drawing, order = Drawing(), moment.stride.wish.order
    if not isinstance(order, Strike):
        return drawing
    own = [stride for stride in moment.strides if stride.wish.order == order]
    blow = next((stride for stride in own if stride.choice.memory.move.space in striker.aims), None)
    since = moment.time - hit_time(striker, blow) if blow else -1.0
    point, refusal = from_ground(np.asarray(order.spot), order.height), moment.stride.choice.memory.refusal
    ink = CORAL if refusal else LIME if since >= 0 else GOLD
    swing = 0j
    if blow and since >= 0:
        way = np.exp(1j * np.angle(order.spot - blow.start.spot))
        swing = way * SWING * (order.kind == "punch") * np.sin(SWING_RATE * since) * np.exp(-SWING_DECAY * since)
        if since < RIPPLE:
            drawing.dots(point, fade(WHITE, 1 - since / RIPPLE), RADIUS + 0.7 * since, outline=0.015)
    along = np.linspace(0, 1, 9)
    stand = from_ground(order.spot + swing * along**2, max(order.height, 0) * along)
    drawing.line(stand, (0.16, 0.18, 0.22, 1), 0.016)
    size = RADIUS * float(smoothstep((moment.time - own[0].start.time) / GROWING)) + 1e-3
    tint = np.power([ink], 2.2)
    drawing.models.append(Model(_ball(), compose_trs(stand[-1:], scales=size)[:, None], tint))
    if refusal:
        drawing.label(refusal, stand[-1] + (0, RADIUS, 0), CORAL, 18)
    elif blow and since >= 0 and moment.settings.overlay:
        drawing.label(f"{100 * miss_of(striker, blow):.1f} cm off", point + np.array([0, RADIUS, 0]), WHITE, 19)
    return drawing


def hit_time(striker: Striker, blow: Stride) -> float:
    return blow.start.time + striker.aims[blow.choice.memory.move.space].strikes.hit


def miss_of(striker: Striker, blow: Stride) -> float:
    """Metres from the hand to the target, in the motion as it is played."""
    if "miss" not in blow.notes:
        strikes, order = striker.aims[blow.choice.memory.move.space].strikes, blow.wish.order
        assert isinstance(order, Strike)
        hand = strikes.touch(placed_clip(blow).pose_at(strikes.hit))
        blow.notes["miss"] = float(np.linalg.norm(hand - from_ground(np.asarray(order.spot), order.height)))
    return blow.notes["miss"]


@cache
def _ball() -> Mesh:
    return with_colour(sphere("target", np.zeros(3), 1, 24), (1, 1, 1), 0.35)
