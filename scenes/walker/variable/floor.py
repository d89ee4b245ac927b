"""The value function and its cells, laid on the floor round the walker, in whose frame they live."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scenes.walker.method import Moment, Stride
from scenes.walker.steps import Stance
from scenes.walker.variable.pilot import Pilot
from scenes.walker.variable.solver import ValueFunction
from scenes.walker.variable.steering import REACH, as_marks, as_points
from scenes.walker.variable.tree import LEAF, ROOT, Tree
from viewer.kit.diagrams import CYAN, FLOOR_OFFSET, LIME, WHITE, Drawing, colour_map, fade
from viewer.math.ground import from_ground

VALUES = (0.25, 0.8)  # at the ends of the colour ramp
FADE = 0.2  # seconds in which one pose's map gives way to the next
_SAMPLES = np.linspace(-REACH, REACH, 49)
_GRID = _SAMPLES[:, None] + 1j * _SAMPLES
_OUTLINE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


class Place(NamedTuple):
    """Where the mark will be as a step ends, which is what the decision looked up. Metres are ahead and to the left."""

    low: np.ndarray  # (2,) the cell's lowest corner
    size: np.ndarray  # (2,)
    corners: np.ndarray  # (3, 2) of the simplex, as shares of the cell
    weights: np.ndarray  # (3,)

    @classmethod
    def of(cls, stride: Stride, pilot: Pilot, tree: Tree) -> "Place":
        mode, mark = pilot.mode_of(stride.end.hub), stride.end.seen(np.array([stride.choice.memory.mark]))
        (cell,), (states,), (weights,) = tree.locate(np.array([mode]), as_points(mark))
        low, size = tree.placed(tree.lows[cell]), tree.sizes[cell] * tree.unit
        return cls(low, size, (tree.states[1][states] - low) / size, weights)


def draw(drawing: Drawing, moment: Moment, pilot: Pilot, rounds: Sequence[ValueFunction], place: Place | None) -> None:
    """Shows the last of `rounds`, for the pose that this step ends in."""
    here, stride, function = Stance(spot=moment.spot, heading=moment.heading), moment.stride, rounds[-1]
    before, mode = pilot.mode_of(stride.start.hub), pilot.mode_of(stride.end.hub)
    share = 1.0 if before == mode else min(max(moment.time - stride.start.time, 0) / FADE, 1)
    inks = _inks(function, mode)
    drawing.gradient(here.placed(_GRID), inks if share == 1 else share * inks + (1 - share) * _inks(function, before))

    for each, opacity in ((before, 1 - share), (mode, share)):
        if opacity:
            ends, widths, _ = _cuts(function.tree, each)
            drawing.strokes(here.placed(ends[0]), here.placed(ends[1]), fade(WHITE, 0.5 * opacity), widths)
    if moment.search_step and len(rounds) > 1:
        ends, widths, births = _cuts(function.tree, mode)
        is_new = births >= len(rounds[-2].tree.modes)
        drawing.strokes(here.placed(ends[0, is_new]), here.placed(ends[1, is_new]), CYAN, 1.4 * widths[is_new])
    if place:
        _cell(drawing, here, place)


def pin(drawing: Drawing, mark: complex) -> None:
    foot, head, tag = from_ground(np.full(3, mark), 0.0) + np.outer((FLOOR_OFFSET, 0.55, 0.58), (0, 1, 0))
    drawing.strokes(foot, head, WHITE, 0.022)
    drawing.dots(head, WHITE, 0.06)
    drawing.label("Mark", tag, size=18)


def _cell(drawing: Drawing, here: Stance, place: Place) -> None:
    outline, corners = (here.placed(as_marks(place.low + place.size * it)) for it in (_OUTLINE, place.corners))
    scale = min(abs(outline[2] - outline[0]) / 0.5, 1) ** 0.5
    drawing.gradient(corners[[[0, 1], [2, 2]]], np.full((2, 2, 4), fade(LIME, 0.6)))
    drawing.line(outline, WHITE, 0.05 * scale)
    drawing.line(corners[[0, 1, 2, 0]], LIME, 0.03 * scale)
    drawing.dots(corners, LIME, (0.025 + 0.07 * np.sqrt(place.weights)) * scale)


@lru_cache(64)
def _inks(function: ValueFunction, mode: int) -> np.ndarray:
    values = function.at(np.full(_GRID.size, mode), as_points(_GRID.ravel())).reshape(_GRID.shape)
    return colour_map(np.interp(values, VALUES, (0, 1)), 0.78).astype(np.float32)


@lru_cache(64)
def _cuts(tree: Tree, mode: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lines between one pose's cells: their ends (2, lines), their widths, and the nodes born of them."""
    cells = np.flatnonzero((tree.modes == mode) & (tree.children != LEAF))
    lower = tree.children[cells]
    cuts = as_marks(tree.placed(np.array([tree.lows[lower + 1], tree.lows[lower] + tree.sizes[lower]])))
    rules = np.linspace(-REACH, REACH, tree.side + 1) + np.array([[-1j], [1j]]) * REACH
    ends = np.hstack([rules, 1j * rules, cuts])
    sizes = np.append(np.full(2 * rules.shape[1], ROOT), tree.sizes[lower].min(axis=1))
    return ends, 0.016 * np.sqrt(sizes / ROOT) + 0.007, np.append(np.zeros(2 * rules.shape[1], int), lower)
