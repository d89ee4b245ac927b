"""Shows a blend: its fan of examples on the floor, where it lies among them, its weights, and its fat edges."""

from functools import lru_cache

import numpy as np

from scenes.walker.fat.examples import Examples
from scenes.walker.fat.mixing import Mix
from scenes.walker.fat.network import FatGraph, twin
from scenes.walker.method import Stride
from scenes.walker.steps import track_of
from viewer.kit.diagrams import CARD_BACKGROUND, CYAN, GOLD, MUTED, WHITE, Card, Drawing, fade
from viewer.motion.graph.graph import STAND
from viewer.motion.root_motion import transform_root

FAN_STRIDES = 3.5  # for which each example is drawn, as if it were repeated
SHOWN_WEIGHTS = 4
UNUSED = (0.72, 0.8, 0.9, 1)


@lru_cache(4)
def explained(network: FatGraph, stride: Stride, search_step: int | None) -> Drawing:
    drawing, step = Drawing(), stride.step
    ranked = sorted(step.weights.items(), key=lambda item: -item[1]) if isinstance(step, Mix) else []
    shown = ranked[: search_step - 1] if search_step else ranked
    is_blended = bool(ranked) and (search_step is None or search_step > len(ranked) + 1)
    if isinstance(step, Mix):
        _fan(drawing, stride, step, dict(shown), is_blended)
        if search_step and shown and not is_blended:
            _ghost(drawing, stride, step, shown[-1][0])
    _space(drawing.card("Speed against turn"), network, stride, dict(shown), is_blended)
    card = drawing.card("Blend weights")
    rows = shown[:SHOWN_WEIGHTS] if is_blended else shown[-SHOWN_WEIGHTS:]
    for edge, weight in rows:
        card.bar(described(network.examples, edge), weight, f"{weight:.1%}", CYAN)
    for row in range(len(rows), SHOWN_WEIGHTS):
        card.text("" if row else "Which examples are nearest?" if ranked else "Standing: nothing to blend")
    _hubs(drawing.card("Hubs and fat edges"), network, stride)
    return drawing


def fan_line(step: Mix, is_repeated: bool, strides: float = FAN_STRIDES) -> np.ndarray:
    """Where a step leads, as its start sees it: repeated, that is an arc. A turn on the spot is a ray."""
    turn, length = step.mean(step.examples.turns), step.mean(step.examples.lengths)
    if is_repeated:
        along = np.linspace(0, min(strides, 2.4 / (abs(turn) + 1e-6), 3.2 / abs(length)), 20)
        return length * along * np.sinc(turn * along / (2 * np.pi)) * np.exp(0.5j * turn * along)
    track = track_of(step)
    return np.append(track[::3], track[-1] + np.exp(1j * turn) * np.array([0, 0.8]))


def _fan(drawing: Drawing, stride: Stride, step: Mix, weights: dict[int, float], is_blended: bool) -> None:
    shares, placed = stride.choice.memory.shares, stride.start.placed
    is_repeated = shares[0][0].kind == "stride"
    members = {member for edge, part in shares if part > 0.15 for member in edge.members.tolist()} | set(weights)
    lines = {member: placed(fan_line(Mix(step.examples, {member: 1.0}), is_repeated)) for member in members}
    for member in members - set(weights):
        drawing.line(lines[member], UNUSED, 0.024)
        drawing.dots(lines[member][-1], UNUSED, 0.045)
    for member, weight in weights.items():
        drawing.line(lines[member], CYAN, 0.02 + 0.13 * weight)
        drawing.dots(lines[member][-1], CYAN, 0.04 + 0.08 * weight)
        if weight >= 0.05:
            drawing.label(f"{weight:.0%}", lines[member][-1], WHITE, 19)
    if is_blended:
        line = placed(fan_line(step, is_repeated))
        drawing.line(line, (*CARD_BACKGROUND[:3], 1), 0.08)
        drawing.line(line, GOLD, 0.055)
        drawing.arrow(line[-1], line[-1] + 0.4 * np.exp(1j * np.angle(line[-1] - line[-2])), GOLD, 0.055)
    drawing.dots(np.array([stride.start.spot, stride.end.spot]), GOLD, 0.075)


def _ghost(drawing: Drawing, stride: Stride, step: Mix, edge: int) -> None:
    """The example's own pose in mid step, at the end of its line."""
    clip, is_repeated = step.examples.clip(edge), stride.choice.memory.shares[0][0].kind == "stride"
    line = stride.start.placed(fan_line(Mix(step.examples, {edge: 1.0}), is_repeated))
    pose = clip.frames(slice(len(clip) // 2, len(clip) // 2 + 1))
    drawing.ghosts(transform_root(pose, np.angle(line[-1] - line[-2]), line[-1]).world_pose(), CYAN)


def _space(card: Card, network: FatGraph, stride: Stride, weights: dict[int, float], is_blended: bool) -> None:
    examples, plan, step = network.examples, stride.choice.memory, stride.step
    rates, speeds = (values / examples.graph.durations for values in (np.degrees(examples.turns), examples.lengths))
    is_running = any(network.gait(hub) == "run" for edge, _ in plan.shares for hub in (edge.source, edge.target))
    gears = network.gears if is_running else network.gears_of("walk")
    steady = [network.steady(twin(hub) if stride.end.hub % 2 else hub) for hub in gears]
    widest = 1.08 * max(np.abs(rates[edge.members]).max() for edge in steady)
    top = 1.25 * network.speeds[gears[-1]]
    chart = card.chart(160, (widest, -widest), (-0.07 * top, top))
    chart.line([0, 0], [-1, top], fade(WHITE, 0.15), 1)
    for edge in {*steady, *(edge for edge, _ in plan.shares)}:
        chart.line(rates[edge.members], speeds[edge.members], fade(MUTED, 0.4), 1)
        chart.dots(rates[edge.members], speeds[edge.members], MUTED, 2)
    for text, x, align in (("left", widest, -0.15), ("right", -widest, 1.15)):
        chart.label(text, x, top, MUTED, (align, 0))
    rate, speed = np.degrees(step.root_motion[-1, 2]) / step.duration, abs(track_of(step)[-1]) / step.duration
    for member, weight in weights.items():
        chart.line([rates[member], rate], [speeds[member], speed], fade(CYAN, 0.7 * is_blended), 1.5)
        chart.dots(rates[member], speeds[member], CYAN, 3 + 4 * weight)
    asked = np.degrees(plan.intent.turn) / step.duration, plan.intent.speed or plan.intent.length / step.duration
    chart.dots(*asked, WHITE, 9, outline=2)
    if is_blended:
        chart.dots(rate, speed, GOLD, 4.5)
    card.legend(WHITE, "Asked for", _figures(*asked))
    card.legend(GOLD, "Blended step", _figures(rate, speed) if is_blended else "")
    card.legend(CYAN, "Examples with weight", f"{len(weights)}")


def _hubs(card: Card, network: FatGraph, stride: Stride) -> None:
    places = {STAND: (0.0, 0.0)}
    for column, hub in enumerate(network.gears, 1):
        places |= {hub: (column, 1.0), twin(hub): (column, -1.0)}
    chart = card.chart(86, (-0.65, len(network.gears) + 0.45), (-2.3, 1.45))
    sizes = {tuple(sorted((it.source, it.target))): it for it in sorted(network.edges, key=lambda it: len(it.members))}
    used = [(edge, GOLD, 1.5 + 4 * part) for edge, part in stride.choice.memory.shares]
    for edge, ink, width in [*((it, fade(MUTED, 0.35), 0.5 + len(it.members) / 4) for it in sizes.values()), *used]:
        xs, ys = zip(places[edge.source], places[edge.target], strict=True)
        chart.line(xs, ys, ink, width)
    for place in places.values():
        chart.dots(*place, WHITE, 4)
    for hub, part in stride.choice.memory.hubs.items():
        chart.dots(*places[hub], GOLD, 4 + 3.5 * part)
    for hub in (STAND, *map(twin, network.gears)):
        chart.label(f"{network.speeds[hub]:.2f}" if hub else "stand", places[hub][0], -1.75, MUTED)
    card.text("Left foot above, right below; m/s", size=15)


def described(examples: Examples, edge: int) -> str:
    graph, degrees = examples.graph, round(np.degrees(examples.turns[edge]))
    way = f"{abs(degrees)}° {'left' if degrees > 0 else 'right'}" if degrees else "straight"
    speed = abs(examples.lengths[edge]) / graph.durations[edge]
    return f"{str(graph.kinds[edge]).capitalize()}, {speed:.2f} m/s, {way}"


def _figures(rate: float, speed: float) -> str:
    return f"{speed:.2f} m/s, {round(rate):+d}°/s"
