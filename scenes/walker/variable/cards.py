"""The overlay's cards: a key to the floor, return against states, and car on the hill."""

from copy import copy
from dataclasses import replace
from functools import lru_cache

import numpy as np

from scenes.walker.variable.car import TICK, VALLEY, Car, height
from scenes.walker.variable.floor import Place
from scenes.walker.variable.options import Criterion
from scenes.walker.variable.solver import ValueFunction, trials
from scenes.walker.variable.study import Study
from viewer.kit.diagrams import (
    CHART_WIDTH,
    CYAN,
    GOLD,
    LIME,
    MUTED,
    VIOLET,
    WHITE,
    Card,
    Chart,
    Drawing,
    colour_map,
    fade,
    to_pixels,
)

CELL_HEIGHT, CAR_HEIGHT = 104, 136  # points
CAR_PACE, CAR_REST = 0.5, 0.4  # of playing, and the car's own seconds for which it waits at the end
_SCALE = to_pixels(colour_map(np.linspace(0, 1, 128)[None]))


def legend(drawing: Drawing, place: Place | None, search_step: int | None, is_brief: bool) -> None:
    card = drawing.card("Value, by where the mark is")
    card.chart(10, (0, 1), (0, 1)).image(_SCALE)
    card.text("Slow to stand on", "Quick", size=15)
    if is_brief:
        card.legend(LIME, "Simplex", "  ".join(f"{weight:.0%}" for weight in place.weights) if place else "")
        return
    _magnified(card, place)
    card.legend(
        WHITE,
        "The mark's next cell",
        "{:.0f} \N{MULTIPLICATION SIGN} {:.0f} cm".format(*100 * place.size[::-1]) if place else "",
    )
    card.legend(LIME, "Its simplex, and the chances")
    if search_step:
        card.legend(CYAN, "Split in this round")


def comparison(drawing: Drawing, study: Study, shown: int, criterion: Criterion, is_brief: bool) -> None:
    own, uniform = study.refinement.curve, study.uniform
    card = drawing.card("Return against states")
    states, returns = np.log10(np.append(own.states, uniform.states)), np.append(own.returns, uniform.returns)
    xs, ys = (states.min() - 0.06, states.max() + 0.06), tuple(returns.min() + np.ptp(returns) * np.array([-0.1, 1.1]))
    chart = card.chart(64 if is_brief else 150, xs, ys)
    for count in (1000, 3000, 10_000, 30_000):
        if xs[0] + 0.1 < (x := np.log10(count)) < xs[1]:
            chart.line([x, x], ys, fade(WHITE, 0.12), 1)
            chart.label(f"{count // 1000}k", x - 0.02, ys[0], MUTED, (1, 1))
    level = own.returns[shown]
    chart.line(xs, [level, level], fade(GOLD, 0.4), 1)
    chart.line(np.log10(uniform.states), uniform.returns, VIOLET, 2.5)
    chart.line(np.log10(own.states), own.returns, fade(GOLD, 0.3))
    chart.line(np.log10(own.states[[0, *range(shown + 1)]]), own.returns[[0, *range(shown + 1)]], GOLD, 3)
    chart.dots(np.log10(own.states[shown]), level, GOLD, 5)
    if not is_brief:
        card.text(f"Round {shown + 1} of {len(own.states)}", f"Return {level:.3f}")
    card.legend(GOLD, f"By {criterion}", f"{own.states[shown]:,}")
    card.legend(VIOLET, "Uniform needs", _uniform_states(study, shown))


def car(study: Study, shown: int, time: float) -> Card:
    still, hill, chart = _car_card(study, shown)
    track, card = _car_track(study.refinement.rounds[shown]), copy(still)
    place, speed = track[min(int(CAR_PACE * time % (len(track) * TICK + CAR_REST) / TICK), len(track) - 1)]
    card.shapes = [*still.shapes]
    replace(hill, shapes=card.shapes).dots(place, height(place) + 0.12, WHITE, 4.5)
    replace(chart, shapes=card.shapes).dots(place, speed, WHITE, 4.5)
    return card


@lru_cache(32)
def _car_card(study: Study, shown: int) -> tuple[Card, Chart, Chart]:
    """Without the car itself, and with the charts of the hill and of the value function."""
    function, card = study.refinement.rounds[shown], Card("Car on the hill: speed by place")
    hill, places = card.chart(34, (-1, 1), (-0.36, 0.62)), np.linspace(-1, 1, 33)
    hill.line(places, height(places), MUTED)
    chart, track = card.chart(CAR_HEIGHT, tuple(Car.box[:, 0]), tuple(Car.box[:, 1])), _car_track(function)
    chart.image(_car_map(function))
    drawn = np.append(np.arange(0, len(track), 4), -1)
    chart.line(track[drawn, 0], track[drawn, 1], CYAN, 2.5)
    card.legend(GOLD, "States", f"{len(function.values):,}")
    card.legend(VIOLET, "Uniform needs", _uniform_states(study, shown))
    return card, hill, chart


def _magnified(card: Card, place: Place | None) -> None:
    """The mark's cell as a square, with the walker's forward at the top."""
    half_width = 0.62 * CHART_WIDTH / CELL_HEIGHT
    chart = card.chart(CELL_HEIGHT, (0.5 + half_width, 0.5 - half_width), (-0.12, 1.12))
    if not place:
        chart.label("No mark to aim at", 0.5, 0.5, MUTED)
        return
    aheads, lefts = place.corners.T
    ahead, left = aheads @ place.weights, lefts @ place.weights
    chart.box((0, 1), (0, 1), WHITE, 2)
    chart.line(lefts[[0, 1, 2, 0]], aheads[[0, 1, 2, 0]], LIME, 2.5)
    for x, y, weight in zip(lefts, aheads, place.weights, strict=True):
        chart.line([left, x], [ahead, y], fade(LIME, 0.5), 1)
        chart.dots(x, y, LIME, 2.5 + 5 * weight**0.5)
        chart.label(f"{weight:.0%}", 1.3 * x - 0.15, y, LIME, (round(x), 0.5))
    chart.dots(left, ahead, WHITE, 4.5)


def _uniform_states(study: Study, shown: int) -> str:
    """Only a few grids are tried, so it gives the last that falls short as well as the first that does not."""
    tried, fewest = study.uniform.states, study.uniform.fewest_for(study.refinement.curve.returns[shown])
    if fewest is None:
        return f"over {tried[-1]:,}"
    return f"{fewest:,}" if fewest == tried[0] else f"{tried[tried < fewest][-1]:,} to {fewest:,}"


def _car_map(function: ValueFunction) -> np.ndarray:
    """Its values, with the cells ruled over them."""
    shape = (2 * CAR_HEIGHT, 2 * CHART_WIDTH)
    places, speeds = np.meshgrid(*map(np.linspace, Car.box[0], Car.box[1], shape[::-1]))
    cells, states, weights = function.tree.locate(np.zeros(places.size, int), np.c_[places.ravel(), speeds.ravel()])
    inks = colour_map(np.interp((function.values[states] * weights).sum(axis=1), (-1, 1), (0, 1)).reshape(shape))
    cells = cells.reshape(shape)
    is_ruled = (np.diff(cells, axis=0, prepend=cells[:1]) != 0) | (np.diff(cells, prepend=cells[:, :1]) != 0)
    return to_pixels(inks + 0.55 * is_ruled[..., None] * (1 - inks))


@lru_cache(32)
def _car_track(function: ValueFunction) -> np.ndarray:
    """(ticks, 2) from rest at the bottom of the valley."""
    return np.vstack([VALLEY, *(points for points, _ in trials(Car(), function, np.zeros(1, int), VALLEY[None]))])
