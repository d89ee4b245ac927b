"""What was asked and what was walked, on the floor."""

import numpy as np

from scenes.walker.method import Moment
from scenes.walker.orders import Goal, Path, Stick, Strike
from scenes.walker.routes import evenly
from scenes.walker.run import timed_track
from viewer.kit.diagrams import CORAL, WHITE, Drawing, fade
from viewer.scene.frame import SRGBA

TRAIL = 7.0  # seconds
DASH = 0.16  # metres


def markings(moment: Moment, ink: SRGBA, lane: complex = 0j) -> Drawing:
    drawing, wish = Drawing(), moment.stride.wish
    match wish.order:
        case Stick(_, velocity) if velocity:
            way, here = velocity / abs(velocity), moment.spot + lane
            drawing.dots(here, fade(WHITE, 0.6), 0.5, outline=0.02)
            drawing.arrow(here + 0.5 * way, here + 0.55 * way + 0.5 * velocity, WHITE)
        case Path():
            dashes(drawing, wish.route.spots + lane, fade(WHITE, 0.85))
        case Goal(_, spot) | Strike(_, spot):
            is_refused = wish.is_unreachable or moment.stride.choice.is_stuck
            drawing.dots(np.full(2, spot + lane), CORAL if is_refused else WHITE, (0.3, 0.04), outline=0.04)
            if is_refused:
                arms = 0.18 * np.array([1 + 1j, 1 - 1j])
                drawing.strokes(spot + lane - arms, spot + lane + arms, CORAL, 0.06)
                drawing.label("Out of reach", spot + lane, CORAL, 18)

    tracks = [timed_track(stride)[:2] for stride in moment.strides if stride.end.time > moment.time - TRAIL]
    times, spots = map(np.concatenate, zip(*tracks, strict=True))
    marks = np.arange(np.ceil(8 * max(moment.time - TRAIL, 0)), 8 * moment.time) / 8
    drawing.dots(
        np.interp(marks, times, spots) + lane, ink, 0.04 * np.sqrt(np.maximum(1 - (moment.time - marks) / TRAIL, 0))
    )
    return drawing


def dashes(drawing: Drawing, spots: np.ndarray, ink: SRGBA) -> None:
    ends = evenly(spots, DASH)
    drawing.strokes(ends[:-1:2], ends[1::2], ink, 0.045)
