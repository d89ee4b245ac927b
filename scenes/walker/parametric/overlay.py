"""The parametric graph's overlay: a transition's box and samples, the blend's weights, the graph, and the target."""

from functools import cache, lru_cache
from itertools import product

import numpy as np
import scipy

from scenes.walker.commands import StrikeCommand
from scenes.walker.fat.blending import BlendedStep
from scenes.walker.fat.overlay import WEIGHT_ROWS, describe_example, stride_arc
from scenes.walker.method import Decision, FrameContext
from scenes.walker.parametric.graph import RUNNING_KINDS, ParametricGraph, ParametricMotion, target_samples
from scenes.walker.parametric.spaces import MotionSpace
from scenes.walker.parametric.strikes import StrikeAimer, StrikePlanner, StrikeSpace
from scenes.walker.steps import WalkerState
from viewer.kit import diagrams
from viewer.kit.diagrams import CORAL, CYAN, GOLD, LIME, MUTED, WHITE, Card, Drawing, fade
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground, to_ground
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, compose_trs, sphere, with_colour

CHART_HEIGHT, CHART_MARGIN = 140, 0.07  # points, and how far the parameters are shown beyond 0 and 1
SLICE_DEPTH = 0.25  # of a third parameter, on either side of the chosen value, within which samples are drawn
RING_ORDER = ("walk", "speed up", "run", "slow down", "stop", "step", "reach", "punch", "stand", "turn", "start")
TARGET_RADIUS = 0.055  # metres
GROW_DURATION, RIPPLE_DURATION = 0.25, 0.45  # seconds: of the target as it appears, and of the ring as it is hit
SWING_AMPLITUDE, SWING_FREQUENCY, SWING_DAMPING = 0.3, 11.0, 3.2  # metres, radians a second, and per second
_CUBE_EDGES = np.array(  # (12, 7, 3) points along each edge of the unit cube
    [
        [np.insert(corner, axis, fraction) for fraction in np.linspace(0, 1, 7)]
        for axis in range(3)
        for corner in product((0.0, 1.0), repeat=2)
    ]
)


def stage_count(motion: ParametricMotion) -> int:
    """The stages of the overlay: the rated samples, each neighbour's box, their mean, and the blend."""
    return len(motion.transition.neighbour_boxes) + 3 if len(motion.params) else 0


@lru_cache(4)
def draw_transition(planner: StrikePlanner, decision: Decision, search_step: int | None, is_past: bool) -> Drawing:
    """The whole overlay for one decision. For one that `is_past`, only the cards are drawn."""
    drawing, graph, motion = Drawing(), planner.graph, decision.choice.memory.motion
    space, aimer = graph.spaces[motion.space], planner.aimers.get(motion.space)
    stage = search_step or stage_count(motion)
    shows_box, shows_blend = stage >= stage_count(motion) - 1, stage == stage_count(motion)
    if not is_past and aimer:
        _draw_hits(drawing, decision.start, aimer, motion, stage)
    elif not is_past and space.kind in ("walk", *RUNNING_KINDS) and shows_box:
        _draw_step_range(drawing, decision.start, graph, motion, stage)
    _draw_box_card(drawing.card("Transition box"), graph, motion, stage)

    card = drawing.card("Blend weights")
    weights = motion.step.weights if isinstance(motion.step, BlendedStep) and shows_blend else {}
    ranked = sorted(weights.items(), key=lambda item: -item[1])[:WEIGHT_ROWS]
    for example, weight in ranked:
        label = _describe_strike(aimer, example) if aimer else describe_example(graph.examples, example)
        card.bar(label, weight, f"{weight:.0%}", CYAN)
    for _ in range(len(ranked), WEIGHT_ROWS):
        card.text("")
    drawing.cards.append(_graph_card(graph, graph.spaces[motion.transition.source].kind, space.kind))
    return drawing


def _draw_hits(drawing: Drawing, start: WalkerState, aimer: StrikeAimer, motion: ParametricMotion, stage: int) -> None:
    """Draws where the hand can land: as samples, then as a cage round the box, then with the blend's examples."""

    def to_world(positions: np.ndarray) -> np.ndarray:
        return from_ground(start.to_world(to_ground(positions)), positions[..., 1])

    if stage >= stage_count(motion) - 1:
        low, high = motion.transition.box
        params = (low + _CUBE_EDGES * (high - low)).reshape(-1, 3)
        drawing.line(to_world(aimer.hit_positions(params)).reshape(_CUBE_EDGES.shape), GOLD, 0.007)
    else:
        drawing.dots(to_world(aimer.sample_hits), CYAN, 0.006)
    if stage == stage_count(motion):
        weights, hit = aimer.space.weight_table(motion.params[None])[0], aimer.hit_positions(motion.params[None])
        corners = to_world(aimer.example_hits[weights > 0])
        drawing.strokes(corners, to_world(hit), CYAN, 0.004 + 0.02 * weights[weights > 0])
        drawing.dots(corners, CYAN, 0.012 + 0.045 * weights[weights > 0])


def _draw_step_range(
    drawing: Drawing, start: WalkerState, graph: ParametricGraph, motion: ParametricMotion, stage: int
) -> None:
    """Draws the box as where its motions would lead in two steps, and at the last stage the blend's arc."""
    box, space, examples = motion.transition.box, graph.spaces[motion.space], graph.examples
    params = np.repeat(box[:, None], 15, axis=1)
    params[..., 0] = np.linspace(box[0, 0], box[1, 0], 15)
    weights = space.weight_table(np.concatenate(params)).reshape(2, 15, -1)
    turns, lengths = weights @ examples.turns[space.members], weights @ examples.lengths[space.members]
    ends = start.to_world(2 * lengths * np.sinc(turns / np.pi) * np.exp(1j * turns))
    drawing.gradient(ends, np.broadcast_to(fade(GOLD, 0.22), (*ends.shape, 4)))
    drawing.line(np.concatenate([ends[0], ends[1, ::-1], ends[0, :1]]), GOLD, 0.022)
    if stage == stage_count(motion) and isinstance(motion.step, BlendedStep):
        line = start.to_world(stride_arc(motion.step, repeats=2))
        drawing.line(line, CYAN, 0.045)
        drawing.arrow(line[-3], line[-1], CYAN, 0.045)


def _draw_box_card(card: Card, graph: ParametricGraph, motion: ParametricMotion, stage: int) -> None:
    """Plots the target space's first two parameters: its good and bad samples, the boxes, and the clamped request."""
    transition, space, boxes = motion.transition, graph.spaces[motion.space], motion.transition.neighbour_boxes
    card.text(f"{_space_name(graph.spaces[transition.source]).capitalize()} to {_space_name(space)}", ink=WHITE)
    span = (-CHART_MARGIN, 1 + CHART_MARGIN)
    caption = " against ".join(space.axes[1::-1]).capitalize() or "One motion, with no parameters"
    chart = card.chart(CHART_HEIGHT, span[::-1], span, caption)
    good, bad = graph.thresholds(transition.source, motion.space)
    distances = graph.distances(transition.source, motion.source_params[None], motion.space)[0]
    if space.axes:
        samples = target_samples(len(space.axes))
        in_slice = (np.abs(samples[:, 2:] - motion.params[2:]) < SLICE_DEPTH).all(axis=1)
        colours = np.select([distances[:, None] <= good, distances[:, None] > bad], [CYAN, CORAL], MUTED)
        chart.image(_scatter_pixels(*_chart_points(samples[in_slice], 0.5), colours[in_slice]))
        for box in boxes[: stage - 1]:
            chart.box(*_chart_points(box, (0.42, 0.58)), WHITE, 1)
        if stage >= stage_count(motion) - 1:
            chart.box(*_chart_points(transition.box, (0.4, 0.6)), GOLD, 3)
        if stage == stage_count(motion):
            xs, ys = _chart_points(np.array([motion.requested_params, motion.params]), 0.5)
            chart.line(xs, ys, WHITE, 2)
            chart.dots(xs[0], ys[0], WHITE, 8, outline=2)
            chart.dots(xs[1], ys[1], (*diagrams.CARD_BACKGROUND[:3], 1), 7)
            chart.dots(xs[1], ys[1], GOLD, 5)
    card.legend(CYAN, f"Good, under {100 * good:.1f} cm", f"{(distances <= good).sum():,}")
    card.legend(CORAL, f"Bad, over {100 * bad:.1f} cm", f"{(distances > bad).sum():,}")
    card.legend(GOLD, f"Box, from the {len(boxes)} nearest" if len(boxes) > 1 else "Box")


def _chart_points(params: np.ndarray, default_y: float | tuple[float, float]) -> tuple[list[float], list[float]]:
    """The first two parameters as x and y. `default_y` stands in if there is no second."""
    ys = params[:, 1] if params.shape[1] > 1 else np.broadcast_to(default_y, len(params))
    return params[:, 0].tolist(), ys.tolist()


def _scatter_pixels(xs: list[float], ys: list[float], colours: np.ndarray) -> np.ndarray:
    """The chart's picture of the samples. Its x rises to the left, as turns and bearings do."""
    pixels = np.zeros((CHART_HEIGHT, diagrams.CHART_WIDTH, 3), np.float32)
    across, up = np.add([xs, ys], CHART_MARGIN) / (1 + 2 * CHART_MARGIN)
    pixels[(up * CHART_HEIGHT).astype(int), ((1 - across) * diagrams.CHART_WIDTH).astype(int)] = colours[:, :3]
    return diagrams.to_pixels(np.maximum(0.72 * scipy.ndimage.maximum_filter(pixels, (3, 3, 1)), (0.1, 0.12, 0.16)))


@lru_cache(64)
def _graph_card(graph: ParametricGraph, source_kind: str, target_kind: str) -> Card:
    """The graph as a ring with a dot for each kind of space, and the current transition in gold."""
    card = Card(f"{len(graph.connected)} spaces, {len(graph.edges)} edges")
    chart, kinds = card.chart(118, (-1.75, 1.75), (-1.62, 1.62)), [space.kind for space in graph.spaces]
    ring = np.exp(-2j * np.pi * (np.arange(len(RING_ORDER)) - 1.5) / len(RING_ORDER))
    layout = dict(zip(RING_ORDER, ring, strict=True))
    links = sorted({tuple(sorted((kinds[source], kinds[target]))) for source, target in graph.edges})
    lines = [*((pair, fade(MUTED, 0.35), 1) for pair in links), ((source_kind, target_kind), GOLD, 3)]
    for pair, colour, width in lines:
        ends = np.array([layout[kind] for kind in pair])
        chart.line(ends.real, ends.imag, colour, width)
    for kind in filter(graph.has_kind, RING_ORDER):
        point, colour = layout[kind], GOLD if kind == target_kind else WHITE if kind == source_kind else MUTED
        chart.dots(point.real, point.imag, colour, 6 if kind == target_kind else 3)
        align = (0.5 - 0.55 * np.clip(2 * point.real, -1, 1), 0.5 + 0.7 * point.imag**3)
        chart.label(kind, 1.07 * point.real, 1.07 * point.imag, colour, align)
    return card


def _space_name(space: MotionSpace) -> str:
    return f"{space.side} {space.kind}" if isinstance(space, StrikeSpace) else space.kind


def _describe_strike(aimer: StrikeAimer, example: int) -> str:
    (hit,) = aimer.example_hits[aimer.space.members == example]
    degrees = round(np.degrees(np.angle(to_ground(hit))))
    return f"{hit[1]:.1f} m up, {abs(to_ground(hit)):.1f} out, {abs(degrees)}° {'left' if degrees > 0 else 'right'}"


def draw_target(planner: StrikePlanner, context: FrameContext) -> Drawing:
    """The target of a strike: a ball on a thin pole, which swings when punched and lights up when touched."""
    drawing, command = Drawing(), context.decision.desired.command
    if not isinstance(command, StrikeCommand):
        return drawing
    decisions = [decision for decision in context.decisions if decision.desired.command == command]
    strike = next(filter(planner.is_strike, decisions), None)
    since_hit = context.time - planner.hit_time(strike) if strike else -1.0
    target, refusal = from_ground(command.ground_position, command.height), context.decision.choice.memory.refusal

    swing = 0j
    if strike and since_hit >= 0:
        heading = np.exp(1j * np.angle(command.ground_position - strike.start.ground_position))
        amplitude = heading * SWING_AMPLITUDE * (command.kind == "punch")
        swing = amplitude * np.sin(SWING_FREQUENCY * since_hit) * np.exp(-SWING_DAMPING * since_hit)
        if since_hit < RIPPLE_DURATION:
            colour = fade(WHITE, 1 - since_hit / RIPPLE_DURATION)
            drawing.dots(target, colour, TARGET_RADIUS + 0.7 * since_hit, outline=0.015)
    fractions = np.linspace(0, 1, 9)
    pole = from_ground(command.ground_position + swing * fractions**2, max(command.height, 0) * fractions)
    drawing.line(pole, (0.16, 0.18, 0.22, 1), 0.016)
    radius = TARGET_RADIUS * float(smoothstep((context.time - decisions[0].start.time) / GROW_DURATION)) + 1e-3
    tint = np.power([CORAL if refusal else LIME if since_hit >= 0 else GOLD], 2.2)
    drawing.models.append(Model(_target_mesh(), compose_trs(pole[-1:], scales=radius)[:, None], tint))

    above = np.array([0, TARGET_RADIUS, 0])
    if refusal:
        drawing.label(refusal, pole[-1] + above, CORAL, 18)
    elif strike and since_hit >= 0 and context.settings.overlay:
        drawing.label(f"{100 * planner.miss_distance(strike):.1f} cm off", target + above, WHITE, 19)
    return drawing


@cache
def _target_mesh() -> Mesh:
    return with_colour(sphere("target", np.zeros(3), 1, 24), (1, 1, 1), 0.35)
