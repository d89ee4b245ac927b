"""Shows a transition: its box and the samples behind it, the blend's weights, and where in the graph it lies."""

from functools import lru_cache
from itertools import product

import numpy as np
import scipy

from scenes.walker.fat.mixing import Mix
from scenes.walker.fat.overlay import described, fan_line
from scenes.walker.method import Stride
from scenes.walker.parametric.aiming import Aim
from scenes.walker.parametric.boxes import TARGETS, knob_samples
from scenes.walker.parametric.moves import Move
from scenes.walker.parametric.network import RUNNING, ParametricGraph
from scenes.walker.parametric.spaces import Footwork, Space
from scenes.walker.parametric.striking import Striker
from scenes.walker.steps import Stance
from viewer.kit.diagrams import (
    CARD_BACKGROUND,
    CHART_WIDTH,
    CORAL,
    CYAN,
    GOLD,
    MUTED,
    WHITE,
    Card,
    Drawing,
    fade,
    to_pixels,
)
from viewer.math.ground import from_ground, to_ground

SHOWN_WEIGHTS = 4
CHART_HEIGHT, ROOM = 140, 0.07  # points, and knobs shown beyond 0 and 1
SLICE = 0.25  # of a third knob, either side of the chosen value, within which samples are drawn
RING = ("walk", "speed up", "run", "slow down", "stop", "step", "reach", "punch", "stand", "turn", "start")
_CUBE_EDGES = np.array(
    [
        [np.insert(corner, axis, along) for along in np.linspace(0, 1, 7)]
        for axis in range(3)
        for corner in product((0.0, 1.0), repeat=2)
    ]
)


def search_length(move: Move) -> int:
    """The rated samples, each neighbour's box, their mean, and the blend."""
    return len(move.passage.boxes) + 3 if len(move.knobs) else 0


@lru_cache(4)
def explained(striker: Striker, stride: Stride, search_step: int | None, is_past: bool) -> Drawing:
    """Of a stride that `is_past`, only the cards are left."""
    drawing, network, move = Drawing(), striker.network, stride.choice.memory.move
    stage, space = search_step or search_length(move), network.spaces[move.space]
    has_box, has_blend = stage >= search_length(move) - 1, stage == search_length(move)
    weights = move.motion.weights if isinstance(move.motion, Mix) and has_blend else {}
    ranked = sorted(weights.items(), key=lambda item: -item[1])[:SHOWN_WEIGHTS]
    if not is_past and move.space in striker.aims:
        _landings(drawing, stride.start, striker.aims[move.space], move, has_box, has_blend)
    elif not is_past and isinstance(space, Footwork) and space.kind in ("walk", *RUNNING) and has_box:
        _fan(drawing, stride.start, network, space, move, has_blend)

    _transition(drawing.card("Transition box"), network, move, stage)
    card = drawing.card("Blend weights")
    for example, weight in ranked:
        aim = striker.aims.get(move.space)
        card.bar(
            _strike_named(aim, example) if aim else described(network.examples, example), weight, f"{weight:.0%}", CYAN
        )
    for _ in range(len(ranked), SHOWN_WEIGHTS):
        card.text("")
    drawing.cards.append(_graph(network, network.spaces[move.passage.source].kind, space.kind))
    return drawing


def _landings(drawing: Drawing, start: Stance, aim: Aim, move: Move, has_box: bool, has_blend: bool) -> None:
    """The box as the hand sees it, and where the examples that have weight land."""

    def placed(points: np.ndarray) -> np.ndarray:
        return from_ground(start.placed(to_ground(points)), points[..., 1])

    if has_box:
        low, high = move.passage.box
        knobs = (low + _CUBE_EDGES * (high - low)).reshape(-1, 3)
        drawing.line(placed(aim.landings(knobs)).reshape(_CUBE_EDGES.shape), GOLD, 0.007)
    else:
        drawing.dots(placed(aim.points), CYAN, 0.006)
    if has_blend:
        weights, hit = aim.strikes.weight_table(move.knobs[None])[0], placed(aim.landings(move.knobs[None]))
        corners = placed(aim.example_points[weights > 0])
        drawing.strokes(corners, hit, CYAN, 0.004 + 0.02 * weights[weights > 0])
        drawing.dots(corners, CYAN, 0.012 + 0.045 * weights[weights > 0])


def _fan(
    drawing: Drawing, start: Stance, network: ParametricGraph, space: Footwork, move: Move, has_blend: bool
) -> None:
    """The box on the floor: where its motions lead, if they are kept up for two steps."""
    box, examples = move.passage.box, network.examples
    knobs = np.repeat(box[:, None], 15, axis=1)
    knobs[..., 0] = np.linspace(box[0, 0], box[1, 0], 15)
    weights = space.weight_table(np.concatenate(knobs)).reshape(2, 15, -1)
    turns, lengths = weights @ examples.turns[space.members], weights @ examples.lengths[space.members]
    ends = start.placed(2 * lengths * np.sinc(turns / np.pi) * np.exp(1j * turns))
    drawing.gradient(ends, np.broadcast_to(fade(GOLD, 0.22), (*ends.shape, 4)))
    drawing.line(np.concatenate([ends[0], ends[1, ::-1], ends[0, :1]]), GOLD, 0.022)
    if has_blend and isinstance(move.motion, Mix):
        line = start.placed(fan_line(move.motion, True, 2))
        drawing.line(line, CYAN, 0.045)
        drawing.arrow(line[-3], line[-1], CYAN, 0.045)


def _transition(card: Card, network: ParametricGraph, move: Move, stage: int) -> None:
    passage, space, axes = move.passage, network.spaces[move.space], network.spaces[move.space].axes
    card.text(f"{_named(network.spaces[passage.source]).capitalize()} to {_named(space)}", ink=WHITE)
    span = (-ROOM, 1 + ROOM)
    caption = " against ".join(axes[1::-1]).capitalize() or "One motion, with no parameters"
    chart = card.chart(CHART_HEIGHT, span[::-1], span, caption)
    good, bad = network.thresholds(passage.source, move.space)
    distances = network.distances(passage.source, move.came_from[None], move.space)[0]
    if axes:
        samples = knob_samples(TARGETS, len(axes))
        near = (np.abs(samples[:, 2:] - move.knobs[2:]) < SLICE).all(axis=1)
        inks = np.select([distances[:, None] <= good, distances[:, None] > bad], [CYAN, CORAL], MUTED)
        chart.image(_dotted(*_flat(samples[near], 0.5), inks[near]))
        for box in passage.boxes[: stage - 1]:
            chart.box(*_flat(box, (0.42, 0.58)), WHITE, 1)
        if stage >= search_length(move) - 1:
            chart.box(*_flat(passage.box, (0.4, 0.6)), GOLD, 3)
        if stage == search_length(move):
            xs, ys = _flat(np.array([move.asked, move.knobs]), 0.5)
            chart.line(xs, ys, WHITE, 2)
            chart.dots(xs[0], ys[0], WHITE, 8, outline=2)
            chart.dots(xs[1], ys[1], (*CARD_BACKGROUND[:3], 1), 7)
            chart.dots(xs[1], ys[1], GOLD, 5)
    card.legend(CYAN, f"Good, under {100 * good:.1f} cm", f"{(distances <= good).sum():,}")
    card.legend(CORAL, f"Bad, over {100 * bad:.1f} cm", f"{(distances > bad).sum():,}")
    card.legend(GOLD, f"Box, from the {len(passage.boxes)} nearest" if len(passage.boxes) > 1 else "Box")


def _flat(knobs: np.ndarray, up: float | tuple[float, float]) -> tuple[list[float], list[float]]:
    """The first two knobs, with `up` for a second that is not there."""
    return knobs[:, 0].tolist(), (knobs[:, 1] if knobs.shape[1] > 1 else np.broadcast_to(up, len(knobs))).tolist()


def _dotted(xs: list[float], ys: list[float], inks: np.ndarray) -> np.ndarray:
    """The chart's pixels. Its first knob rises to the left, as turns and bearings do."""
    cover = np.zeros((CHART_HEIGHT, CHART_WIDTH, 3), np.float32)
    across, up = np.add([xs, ys], ROOM) / (1 + 2 * ROOM)
    cover[(up * CHART_HEIGHT).astype(int), ((1 - across) * CHART_WIDTH).astype(int)] = inks[:, :3]
    dots = scipy.ndimage.maximum_filter(cover, (3, 3, 1))
    return to_pixels(np.maximum(0.72 * dots, (0.1, 0.12, 0.16)))


@lru_cache(64)
def _graph(network: ParametricGraph, before: str, now: str) -> Card:
    """Spaces of one kind share a dot."""
    card = Card(f"{len(network.live)} spaces, {len(network.edges)} edges")
    chart, kinds = card.chart(118, (-1.75, 1.75), (-1.62, 1.62)), [space.kind for space in network.spaces]
    places = dict(zip(RING, np.exp(-2j * np.pi * (np.arange(len(RING)) - 1.5) / len(RING)), strict=True))
    links = sorted({tuple(sorted((kinds[source], kinds[target]))) for source, target in network.edges})
    for pair, ink, width in [*((pair, fade(MUTED, 0.35), 1) for pair in links), ((before, now), GOLD, 3)]:
        ends = np.array([places[kind] for kind in pair])
        chart.line(ends.real, ends.imag, ink, width)
    for kind in filter(network.has, RING):
        place, ink = places[kind], GOLD if kind == now else WHITE if kind == before else MUTED
        chart.dots(place.real, place.imag, ink, 6 if kind == now else 3)
        align = (0.5 - 0.55 * np.clip(2 * place.real, -1, 1), 0.5 + 0.7 * place.imag**3)
        chart.label(kind, 1.07 * place.real, 1.07 * place.imag, ink, align)
    return card


def _named(space: Space) -> str:
    return f"{space.side} {space.kind}" if space.kind in ("punch", "reach") else space.kind


def _strike_named(aim: Aim, example: int) -> str:
    (point,) = aim.example_points[aim.strikes.members == example]
    degrees = round(np.degrees(np.angle(to_ground(point))))
    return f"{point[1]:.1f} m up, {abs(to_ground(point)):.1f} out, {abs(degrees)}° {'left' if degrees > 0 else 'right'}"
