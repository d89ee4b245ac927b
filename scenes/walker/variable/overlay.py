"""Variable resolution's overlay: the value function and its cells on the floor round the walker, and cards.

The cards are a legend, a plot of return against states, and car on the hill.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scenes.walker.method import Decision, FrameContext
from scenes.walker.steps import WalkerState
from scenes.walker.variable.car import MIN_HOLD, VALLEY, CarOnTheHill, hill_height
from scenes.walker.variable.kdtree import LEAF, ROOT_SIZE, KdTree
from scenes.walker.variable.refinement import GridComparison
from scenes.walker.variable.solver import ValueFunction, run_episodes
from scenes.walker.variable.steering import HALF_EXTENT, SteeringProblem, marks_to_points, points_to_marks
from viewer.kit import diagrams
from viewer.kit.diagrams import CYAN, GOLD, LIME, MUTED, VIOLET, WHITE, Card, Chart, Drawing, fade
from viewer.math.ground import from_ground

VALUE_RANGE = (0.25, 0.8)  # at the ends of the colour ramp
FADE_DURATION = 0.2  # seconds in which one mode's map gives way to the next
CELL_CHART_HEIGHT, CAR_CHART_HEIGHT = 104, 136  # points
CAR_PLAYBACK_RATE, CAR_PAUSE = 0.5, 0.4  # the pause is in the car's own seconds, at the end of its run
_SAMPLES = np.linspace(-HALF_EXTENT, HALF_EXTENT, 49)
_GRID = _SAMPLES[:, None] + 1j * _SAMPLES
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
_COLOUR_SCALE = diagrams.to_pixels(diagrams.colour_map(np.linspace(0, 1, 128)[None]))


class _MarkCell(NamedTuple):
    """The cell that the mark will be in as a step ends, which is what the decision looked up."""

    low: np.ndarray  # (2,) its lowest corner, in metres ahead and to the left
    size: np.ndarray  # (2,)
    corners: np.ndarray  # (3, 2) of the mark's simplex, as fractions of the cell
    weights: np.ndarray  # (3,)


def draw_overlay(
    problem: SteeringProblem, steering: GridComparison, car: GridComparison | None, context: FrameContext
) -> Drawing:
    """The whole overlay, for the last round of splitting or the one that the user has stepped to."""
    decision, stage = context.decision, context.search_step
    old_mode, mode = problem.mode_of(decision.start.hub), problem.mode_of(decision.end.hub)
    still, cell = _draw_decision(steering, decision, mode, stage, context.settings.split_by, car is not None)
    drawing = _draw_value_map(context, steering.refinement.rounds[: steering.round_at(stage) + 1], old_mode, mode, cell)
    drawing.add(still)
    if car:
        drawing.cards.append(_car_card(car, car.round_at(stage), context.time))
    return drawing


@lru_cache(4)
def _draw_decision(
    steering: GridComparison, decision: Decision, mode: int, stage: int | None, criterion: str, is_compact: bool
) -> tuple[Drawing, _MarkCell | None]:
    """What stays the same throughout a step: a pin on the mark, and two cards. Also returns the mark's cell."""
    drawing, round_index, cell = Drawing(), steering.round_at(stage), None
    if memory := decision.choice.memory:
        tree, mark = steering.refinement.rounds[round_index].tree, decision.end.to_local(np.array([memory.mark]))
        (leaf,), (states,), (weights,) = tree.locate(np.array([mode]), marks_to_points(mark))
        low, size = tree.from_lattice(tree.lows[leaf]), tree.sizes[leaf] * tree.unit
        cell = _MarkCell(low, size, (tree.states[1][states] - low) / size, weights)
        foot, head, tag = from_ground(memory.mark, (diagrams.FLOOR_OFFSET, 0.55, 0.58))
        drawing.strokes(foot, head, WHITE, 0.022)
        drawing.dots(head, WHITE, 0.06)
        drawing.label("Mark", tag, size=18)
    _draw_legend(drawing.card("Value, by where the mark is"), cell, bool(stage), is_compact)
    _draw_returns(drawing.card("Return against states"), steering, round_index, criterion, is_compact)
    return drawing, cell


def _draw_value_map(
    context: FrameContext, rounds: Sequence[ValueFunction], old_mode: int, mode: int, cell: _MarkCell | None
) -> Drawing:
    """Draws the last of `rounds` on the floor in root space, for the `mode` that this step ends in."""
    drawing, decision, function = Drawing(), context.decision, rounds[-1]
    to_world = WalkerState(ground_position=context.ground_position, yaw=context.yaw).to_world
    fraction = 1.0 if old_mode == mode else min(max(context.time - decision.start.time, 0) / FADE_DURATION, 1)
    colours = _value_colours(function, mode)
    if fraction < 1:
        colours = fraction * colours + (1 - fraction) * _value_colours(function, old_mode)
    drawing.gradient(to_world(_GRID), colours)
    for shown_mode, opacity in ((old_mode, 1 - fraction), (mode, fraction)):
        if opacity:
            ends, widths, _ = _cell_borders(function.tree, shown_mode)
            drawing.strokes(to_world(ends[0]), to_world(ends[1]), fade(WHITE, 0.5 * opacity), widths)
    if context.search_step and len(rounds) > 1:
        ends, widths, nodes = _cell_borders(function.tree, mode)
        is_new = nodes >= len(rounds[-2].tree.modes)
        drawing.strokes(to_world(ends[0, is_new]), to_world(ends[1, is_new]), CYAN, 1.4 * widths[is_new])
    if cell:
        outline = to_world(points_to_marks(cell.low + cell.size * _UNIT_SQUARE))
        corners = to_world(points_to_marks(cell.low + cell.size * cell.corners))
        scale = min(abs(outline[2] - outline[0]) / 0.5, 1) ** 0.5
        drawing.gradient(corners[[[0, 1], [2, 2]]], np.full((2, 2, 4), fade(LIME, 0.6)))
        drawing.line(outline, WHITE, 0.05 * scale)
        drawing.line(corners[[0, 1, 2, 0]], LIME, 0.03 * scale)
        drawing.dots(corners, LIME, (0.025 + 0.07 * np.sqrt(cell.weights)) * scale)
    return drawing


@lru_cache(64)
def _value_colours(function: ValueFunction, mode: int) -> np.ndarray:
    values = function.at(np.full(_GRID.size, mode), marks_to_points(_GRID.ravel())).reshape(_GRID.shape)
    return diagrams.colour_map(np.interp(values, VALUE_RANGE, (0, 1)), 0.78).astype(np.float32)


@lru_cache(64)
def _cell_borders(tree: KdTree, mode: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lines between one mode's cells: their ends (2, lines), their widths, and the node that each one made."""
    lower = tree.children[(tree.modes == mode) & (tree.children != LEAF)]
    splits = points_to_marks(tree.from_lattice(np.array([tree.lows[lower + 1], tree.lows[lower] + tree.sizes[lower]])))
    grid = np.linspace(-HALF_EXTENT, HALF_EXTENT, tree.resolution + 1) + np.array([[-1j], [1j]]) * HALF_EXTENT
    sizes = np.append(np.full(2 * grid.shape[1], ROOT_SIZE), tree.sizes[lower].min(axis=1))
    nodes = np.append(np.zeros(2 * grid.shape[1], int), lower)
    return np.hstack([grid, 1j * grid, splits]), 0.016 * np.sqrt(sizes / ROOT_SIZE) + 0.007, nodes


def _draw_legend(card: Card, cell: _MarkCell | None, is_stepping: bool, is_compact: bool) -> None:
    card.chart(10, (0, 1), (0, 1)).image(_COLOUR_SCALE)
    card.text("Slow to stand on", "Quick", size=15)
    if is_compact:
        card.legend(LIME, "Simplex", "  ".join(f"{weight:.0%}" for weight in cell.weights) if cell else "")
        return
    _draw_magnified_cell(card, cell)
    size = "{:.0f} \N{MULTIPLICATION SIGN} {:.0f} cm".format(*100 * cell.size[::-1]) if cell else ""
    card.legend(WHITE, "The mark's next cell", size)
    card.legend(LIME, "Its simplex, and the chances")
    if is_stepping:
        card.legend(CYAN, "Split in this round")


def _draw_magnified_cell(card: Card, cell: _MarkCell | None) -> None:
    """Draws the mark's cell as a square, with the walker's forward at the top."""
    half_width = 0.62 * diagrams.CHART_WIDTH / CELL_CHART_HEIGHT
    chart = card.chart(CELL_CHART_HEIGHT, (0.5 + half_width, 0.5 - half_width), (-0.12, 1.12))
    if not cell:
        chart.label("No mark to aim at", 0.5, 0.5, MUTED)
        return
    ys, xs = cell.corners.T
    mark_x, mark_y = xs @ cell.weights, ys @ cell.weights
    chart.box((0, 1), (0, 1), WHITE, 2)
    chart.line(xs[[0, 1, 2, 0]], ys[[0, 1, 2, 0]], LIME, 2.5)
    for x, y, weight in zip(xs, ys, cell.weights, strict=True):
        chart.line([mark_x, x], [mark_y, y], fade(LIME, 0.5), 1)
        chart.dots(x, y, LIME, 2.5 + 5 * weight**0.5)
        chart.label(f"{weight:.0%}", 1.3 * x - 0.15, y, LIME, (round(x), 0.5))
    chart.dots(mark_x, mark_y, WHITE, 4.5)


def _draw_returns(card: Card, comparison: GridComparison, round_index: int, criterion: str, is_compact: bool) -> None:
    """Plots return against the logarithm of the number of states, for the refinement and the uniform grids."""
    refined, uniform = comparison.refinement.curve, comparison.uniform
    states, returns = np.log10(np.append(refined.states, uniform.states)), np.append(refined.returns, uniform.returns)
    xs, ys = (states.min() - 0.06, states.max() + 0.06), tuple(returns.min() + np.ptp(returns) * np.array([-0.1, 1.1]))
    chart = card.chart(64 if is_compact else 150, xs, ys)
    for count in (1000, 3000, 10_000, 30_000):
        if xs[0] + 0.1 < (x := np.log10(count)) < xs[1]:
            chart.line([x, x], ys, fade(WHITE, 0.12), 1)
            chart.label(f"{count // 1000}k", x - 0.02, ys[0], MUTED, (1, 1))
    level, so_far = refined.returns[round_index], [0, *range(round_index + 1)]  # a line needs two points
    chart.line(xs, [level, level], fade(GOLD, 0.4), 1)
    chart.line(np.log10(uniform.states), uniform.returns, VIOLET, 2.5)
    chart.line(np.log10(refined.states), refined.returns, fade(GOLD, 0.3))
    chart.line(np.log10(refined.states[so_far]), refined.returns[so_far], GOLD, 3)
    chart.dots(np.log10(refined.states[round_index]), level, GOLD, 5)
    if not is_compact:
        card.text(f"Round {round_index + 1} of {len(refined.states)}", f"Return {level:.3f}")
    card.legend(GOLD, f"By {criterion}", f"{refined.states[round_index]:,}")
    card.legend(VIOLET, "Uniform needs", _format_uniform_states(comparison, round_index))


def _format_uniform_states(comparison: GridComparison, round_index: int) -> str:
    """The states that a uniform grid needs for a round's return. Only a few grids are tried, so it is a range."""
    tried = comparison.uniform.states
    enough = comparison.uniform.min_states_for(comparison.refinement.curve.returns[round_index])
    if enough is None:
        return f"over {tried[-1]:,}"
    return f"{enough:,}" if enough == tried[0] else f"{tried[tried < enough][-1]:,} to {enough:,}"


def _car_card(comparison: GridComparison, round_index: int, time: float) -> Card:
    """The card of car on the hill, with the car driving out of the valley again and again."""
    background, hill, state_space, track = _car_background(comparison, round_index)
    tick = int(CAR_PLAYBACK_RATE * time % (len(track) * MIN_HOLD + CAR_PAUSE) / MIN_HOLD)
    (x, velocity), card = track[min(tick, len(track) - 1)], copy(background)
    card.shapes = [*background.shapes]
    replace(hill, shapes=card.shapes).dots(x, hill_height(x) + 0.12, WHITE, 4.5)
    replace(state_space, shapes=card.shapes).dots(x, velocity, WHITE, 4.5)
    return card


@lru_cache(32)
def _car_background(comparison: GridComparison, round_index: int) -> tuple[Card, Chart, Chart, np.ndarray]:
    """The card without the car, its charts of the hill and of the state space, and the car's states (ticks, 2)."""
    function, card = comparison.refinement.rounds[round_index], Card("Car on the hill: speed by place")
    episode = run_episodes(CarOnTheHill(), function, np.zeros(1, int), VALLEY[None])
    track = np.vstack([VALLEY, *(points for points, _ in episode)])
    hill, xs = card.chart(34, (-1, 1), (-0.36, 0.62)), np.linspace(-1, 1, 33)
    hill.line(xs, hill_height(xs), MUTED)
    state_space = card.chart(CAR_CHART_HEIGHT, tuple(CarOnTheHill.box[:, 0]), tuple(CarOnTheHill.box[:, 1]))
    state_space.image(_car_value_pixels(function))
    drawn = np.append(np.arange(0, len(track), 4), -1)
    state_space.line(track[drawn, 0], track[drawn, 1], CYAN, 2.5)
    card.legend(GOLD, "States", f"{len(function.values):,}")
    card.legend(VIOLET, "Uniform needs", _format_uniform_states(comparison, round_index))
    return card, hill, state_space, track


def _car_value_pixels(function: ValueFunction) -> np.ndarray:
    """A picture of the car's value function, with the borders of the cells drawn over it."""
    shape = (2 * CAR_CHART_HEIGHT, 2 * diagrams.CHART_WIDTH)
    xs, velocities = np.meshgrid(*map(np.linspace, *CarOnTheHill.box, shape[::-1]))
    cells, states, weights = function.tree.locate(np.zeros(xs.size, int), np.c_[xs.ravel(), velocities.ravel()])
    values, cells = (function.values[states] * weights).sum(axis=1).reshape(shape), cells.reshape(shape)
    colours = diagrams.colour_map(np.interp(values, (-1, 1), (0, 1)))
    is_border = (np.diff(cells, axis=0, prepend=cells[:1]) != 0) | (np.diff(cells, prepend=cells[:, :1]) != 0)
    return diagrams.to_pixels(colours + 0.55 * is_border[..., None] * (1 - colours))
