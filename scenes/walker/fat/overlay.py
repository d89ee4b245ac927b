"""The fat graph's overlay: a fan of examples on the floor, and cards of the parameters, the weights and the graph."""

from functools import lru_cache

import numpy as np

from scenes.walker.fat.blending import BlendedStep, ExampleClips, Weights
from scenes.walker.fat.graph import FatGraph, mirror_hub
from scenes.walker.method import Decision
from scenes.walker.steps import step_track
from viewer.kit.diagrams import CARD_BACKGROUND, CYAN, GOLD, MUTED, WHITE, Card, Drawing, fade
from viewer.motion.graph.graph import STAND
from viewer.motion.root_motion import transform_root

FAN_REPEATS = 3.5  # times that a stride is repeated in its line of the fan
WEIGHT_ROWS = 4  # on the card
UNUSED_COLOUR = (0.72, 0.8, 0.9, 1)


@lru_cache(4)
def draw_blend(graph: FatGraph, decision: Decision, search_step: int | None) -> Drawing:
    """The whole overlay. Stepping adds the weighted examples one at a time, heaviest first, and then their blend."""
    drawing, step = Drawing(), decision.step
    ranked = sorted(step.weights.items(), key=lambda item: -item[1]) if isinstance(step, BlendedStep) else []
    shown = ranked[: search_step - 1] if search_step else ranked
    shows_blend = bool(ranked) and (search_step is None or search_step > len(ranked) + 1)
    if isinstance(step, BlendedStep):
        _draw_fan(drawing, decision, step, dict(shown), shows_blend)
        if search_step and shown and not shows_blend:
            _draw_ghost(drawing, decision, step.examples, shown[-1][0])
    _draw_parameters(drawing.card("Speed against turn"), graph, decision, dict(shown), shows_blend)
    card = drawing.card("Blend weights")
    rows = shown[:WEIGHT_ROWS] if shows_blend else shown[-WEIGHT_ROWS:]
    for example, weight in rows:
        card.bar(describe_example(graph.examples, example), weight, f"{weight:.1%}", CYAN)
    for row in range(len(rows), WEIGHT_ROWS):
        card.text("" if row else "Which examples are nearest?" if ranked else "Standing: nothing to blend")
    _draw_hubs(drawing.card("Hubs and fat edges"), graph, decision)
    return drawing


def stride_arc(step: BlendedStep, repeats: float = FAN_REPEATS) -> np.ndarray:
    """The arc, in root space, that a stride would trace if it were repeated. A long or tight one is cut short."""
    turn, length = step.weighted_mean(step.examples.turns), step.weighted_mean(step.examples.lengths)
    strides = np.linspace(0, min(repeats, 2.4 / (abs(turn) + 1e-6), 3.2 / abs(length)), 20)
    return length * strides * np.sinc(turn * strides / (2 * np.pi)) * np.exp(0.5j * turn * strides)


def describe_example(examples: ExampleClips, example: int) -> str:
    """A label such as "Walk, 1.25 m/s, 10° left"."""
    graph, degrees = examples.graph, round(np.degrees(examples.turns[example]))
    turn = f"{abs(degrees)}° {'left' if degrees > 0 else 'right'}" if degrees else "straight"
    speed = abs(examples.lengths[example]) / graph.durations[example]
    return f"{str(graph.kinds[example]).capitalize()}, {speed:.2f} m/s, {turn}"


def _fan_line(decision: Decision, step: BlendedStep) -> np.ndarray:
    """Where a step would lead in place of the decision's own: a stride's arc, or another step's track and a ray."""
    if decision.choice.memory.edges[0][0].kind == "stride":
        return decision.start.to_world(stride_arc(step))
    track, heading = step_track(step), np.exp(1j * step.weighted_mean(step.examples.turns))
    return decision.start.to_world(np.append(track[::3], track[-1] + heading * np.array([0, 0.8])))


def _draw_fan(drawing: Drawing, decision: Decision, step: BlendedStep, weights: Weights, shows_blend: bool) -> None:
    edges = decision.choice.memory.edges
    members = {member for edge, weight in edges if weight > 0.15 for member in edge.members.tolist()} | set(weights)
    lines = {member: _fan_line(decision, BlendedStep(step.examples, {member: 1.0})) for member in members}
    for member in members - set(weights):
        drawing.line(lines[member], UNUSED_COLOUR, 0.024)
        drawing.dots(lines[member][-1], UNUSED_COLOUR, 0.045)
    for member, weight in weights.items():
        drawing.line(lines[member], CYAN, 0.02 + 0.13 * weight)
        drawing.dots(lines[member][-1], CYAN, 0.04 + 0.08 * weight)
        if weight >= 0.05:
            drawing.label(f"{weight:.0%}", lines[member][-1], WHITE, 19)
    if shows_blend:
        line = _fan_line(decision, step)
        drawing.line(line, (*CARD_BACKGROUND[:3], 1), 0.08)
        drawing.line(line, GOLD, 0.055)
        drawing.arrow(line[-1], line[-1] + 0.4 * np.exp(1j * np.angle(line[-1] - line[-2])), GOLD, 0.055)
    drawing.dots(np.array([decision.start.ground_position, decision.end.ground_position]), GOLD, 0.075)


def _draw_ghost(drawing: Drawing, decision: Decision, examples: ExampleClips, example: int) -> None:
    """Draws an example's own pose in mid step, at the end of its line."""
    clip, line = examples.clip(example), _fan_line(decision, BlendedStep(examples, {example: 1.0}))
    pose = clip.frames(slice(len(clip) // 2, len(clip) // 2 + 1))
    drawing.ghosts(transform_root(pose, np.angle(line[-1] - line[-2]), line[-1]).world_pose(), CYAN)


def _draw_parameters(card: Card, graph: FatGraph, decision: Decision, weights: Weights, shows_blend: bool) -> None:
    """Plots the examples, the request and the blend by speed and rate of turn."""
    examples, memory, step = graph.examples, decision.choice.memory, decision.step
    rates, speeds = (values / examples.graph.durations for values in (np.degrees(examples.turns), examples.lengths))
    is_running = any(graph.gait(hub) == "run" for edge, _ in memory.edges for hub in (edge.source, edge.target))
    hubs = graph.left_hubs if is_running else graph.left_hubs_of("walk")
    strides = [graph.steady_stride(mirror_hub(hub) if decision.end.hub % 2 else hub) for hub in hubs]
    max_rate = 1.08 * max(np.abs(rates[edge.members]).max() for edge in strides)
    max_speed = 1.25 * graph.speeds[hubs[-1]]

    chart = card.chart(160, (max_rate, -max_rate), (-0.07 * max_speed, max_speed))
    chart.line([0, 0], [-1, max_speed], fade(WHITE, 0.15), 1)
    for edge in dict.fromkeys([*strides, *(edge for edge, _ in memory.edges)]):
        chart.line(rates[edge.members], speeds[edge.members], fade(MUTED, 0.4), 1)
        chart.dots(rates[edge.members], speeds[edge.members], MUTED, 2)
    for text, x, align in (("left", max_rate, -0.15), ("right", -max_rate, 1.15)):
        chart.label(text, x, max_speed, MUTED, (align, 0))

    rate, speed = np.degrees(step.root_motion[-1, 2]) / step.duration, abs(step_track(step)[-1]) / step.duration
    for member, weight in weights.items():
        chart.line([rates[member], rate], [speeds[member], speed], fade(CYAN, 0.7 * shows_blend), 1.5)
        chart.dots(rates[member], speeds[member], CYAN, 3 + 4 * weight)
    request = memory.request
    requested = np.degrees(request.turn) / step.duration, request.speed or request.length / step.duration
    chart.dots(*requested, WHITE, 9, outline=2)
    if shows_blend:
        chart.dots(rate, speed, GOLD, 4.5)
    card.legend(WHITE, "Asked for", _format_parameters(*requested))
    card.legend(GOLD, "Blended step", _format_parameters(rate, speed) if shows_blend else "")
    card.legend(CYAN, "Examples with weight", f"{len(weights)}")


def _format_parameters(turn_rate: float, speed: float) -> str:
    return f"{speed:.2f} m/s, {round(turn_rate):+d}°/s"


def _draw_hubs(card: Card, graph: FatGraph, decision: Decision) -> None:
    """Draws the graph, with each fat edge as thick as it has examples, and those in use in gold."""
    layout, memory = {STAND: (0.0, 0.0)}, decision.choice.memory
    for column, hub in enumerate(graph.left_hubs, 1):
        layout |= {hub: (column, 1.0), mirror_hub(hub): (column, -1.0)}
    chart = card.chart(86, (-0.65, len(graph.left_hubs) + 0.45), (-2.3, 1.45))
    by_size = sorted(graph.edges, key=lambda edge: len(edge.members))
    largest = {frozenset((edge.source, edge.target)): edge for edge in by_size}.values()
    lines = [(edge, fade(MUTED, 0.35), 0.5 + len(edge.members) / 4) for edge in largest]
    for edge, colour, width in lines + [(edge, GOLD, 1.5 + 4 * weight) for edge, weight in memory.edges]:
        xs, ys = zip(layout[edge.source], layout[edge.target], strict=True)
        chart.line(xs, ys, colour, width)
    for point in layout.values():
        chart.dots(*point, WHITE, 4)
    for hub, weight in memory.hubs.items():
        chart.dots(*layout[hub], GOLD, 4 + 3.5 * weight)
    for hub in (STAND, *map(mirror_hub, graph.left_hubs)):
        chart.label(f"{graph.speeds[hub]:.2f}" if hub else "stand", layout[hub][0], -1.75, MUTED)
    card.text("Left foot above, right below; m/s", size=15)
