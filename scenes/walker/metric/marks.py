"""The weights on the walker's body, and its cuts on the floor."""

from functools import lru_cache

import numpy as np

from scenes.walker.graph.following import tree_behind
from scenes.walker.graph.moves import Moves
from scenes.walker.graph.tree import tracks_of
from scenes.walker.method import Stride
from scenes.walker.metric.joints import JOINTS
from scenes.walker.metric.splices import Splice
from scenes.walker.run import placed_clip
from scenes.walker.steps import track_of
from viewer.kit.diagrams import CARD_BACKGROUND, GOLD, VIOLET, Drawing, fade
from viewer.motion.humanoid import MIRROR_BONES
from viewer.scene.frame import Disc, Shape


def on_the_body(stride: Stride, time: float, weights: np.ndarray) -> list[Shape]:
    """A disc on each joint, with an area as its weight."""
    positions = _positions(stride)
    frame = (time - stride.start.time) / stride.step.duration * (len(positions) - 1)
    before = int(np.clip(frame, 0, len(positions) - 2))
    now = positions[before] + (positions[before + 1] - positions[before]) * (frame - before)
    return [
        Disc(now[bone], 1 + 6.5 * weight**0.5, ink, outline=outline)
        for (first, *_), weight in zip(JOINTS.values(), weights.tolist(), strict=True)
        for bone in {first, MIRROR_BONES[first]}
        for ink, outline in ((fade(GOLD, 0.85), 0), (CARD_BACKGROUND, 1))
    ]


@lru_cache(2)
def cuts_on_the_floor(moves: Moves, strides: tuple[Stride, ...]) -> Drawing:
    """The walk that the last of `strides` planned, and a bar across the way at each cut, ahead and behind."""
    drawing, steps, stance = Drawing(), [(stride.start, stride.step) for stride in strides], strides[-1].end
    if (tree := tree_behind(moves, strides[-1])) and (best := tree.best()):
        drawing.line(strides[-1].start.placed(tracks_of(moves, tree, best)), GOLD, 0.03)
        for move in tree.moves[best[1:]]:
            steps.append((stance, moves.steps[move]))
            stance = stance.after(moves.steps[move])
    for start, step in steps:
        if isinstance(step, Splice):
            spot, aside = track_of(step)[step.cut], 0.2j * np.exp(1j * step.root_motion[step.cut, 2])
            drawing.strokes(start.placed(spot - aside), start.placed(spot + aside), VIOLET, 0.06)
    return drawing


@lru_cache(2)
def _positions(stride: Stride) -> np.ndarray:
    return placed_clip(stride).world_positions()
