"""Cards of the weights, and of the costs that they give to the rated transitions."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from scenes.walker.metric.fitting import UNIFORM, Metric, concordance, fitted_weights
from scenes.walker.metric.joints import JOINTS
from scenes.walker.metric.ratings import Ratings
from viewer.kit.diagrams import CHART_WIDTH, CORAL, CYAN, MUTED, ROW_HEIGHT, WHITE, Card, Chart, fade
from viewer.scene.frame import SRGBA

OCTAVES = 4.0  # of cost, either side of the limit
PLOT_HEIGHT, PLOT_DETAIL = 112, 2  # points, and pixels to a point


@lru_cache(8)
def fit_shown(ratings: Ratings, count: int) -> tuple[np.ndarray, list[Card]]:
    """The weights from the first `count` ratings, and their cards."""
    weights = fitted_weights(some := ratings[:count])
    return weights, [_weights_card(weights), _costs_card(some, weights, len(ratings))]


def _weights_card(weights: np.ndarray) -> Card:
    card, widest = Card("Joint weights"), max(1.25 * float(weights.max()), 3.0)
    top = card.height
    for name, weight in zip(JOINTS, weights.tolist(), strict=True):
        card.bar(name.capitalize(), weight / widest, f"{weight:.2f}")
    rule = Chart(card.shapes, top - 2, ROW_HEIGHT * (len(weights) + 0.6), (0, CHART_WIDTH), (0, 1))
    across = (CHART_WIDTH + 8) / widest - 4  # a bar overhangs the card's text by 4 points at each end
    rule.line([across] * 2, [0, 1], fade(WHITE, 0.7), 1.5)
    rule.label("uniform", across + 6, 0.02, MUTED, (0, 0.5))
    card.height += 0.75 * ROW_HEIGHT
    return card


def _costs_card(ratings: Ratings, weights: np.ndarray, total: int) -> Card:
    card = Card(f"{len(ratings)} ratings" if len(ratings) == total else f"Rating {len(ratings)} of {total}")
    chart = card.chart(PLOT_HEIGHT, (-OCTAVES, OCTAVES), (0, 2))
    image = Image.new("RGB", (PLOT_DETAIL * CHART_WIDTH, PLOT_DETAIL * PLOT_HEIGHT), (17, 24, 36))
    pen, lifts = ImageDraw.Draw(image), 0.1 + 0.5 * (np.arange(len(ratings)) * 0.618 % 1)
    newest = []
    for row, each in enumerate((weights, UNIFORM)):
        costs = Metric.weighing(each, ratings).costs(ratings.differences)
        octaves = np.clip(np.log2(costs + 1e-9), 0.15 - OCTAVES, OCTAVES - 0.15)
        places = np.c_[0.5 + octaves / (2 * OCTAVES), 1 - (row + lifts) / 2] * image.size
        for place, is_bad in zip(places.tolist(), ratings.is_bad, strict=True):
            pen.circle(place, 2.0 * PLOT_DETAIL, _colour(CORAL if is_bad else CYAN))
        newest.append((octaves[-1:], row + lifts[-1:]))
    chart.image(np.asarray(image))
    chart.line([0, 0], [0, 2], fade(WHITE, 0.5), 1)
    for row, (name, each) in enumerate((("Fitted", weights), ("Uniform", UNIFORM))):
        chart.label(name, 0.1 - OCTAVES, row + 0.83, WHITE, (0, 0.5))
        if ratings.has_both:
            chart.label(f"{concordance(ratings, each):.1%} in order", OCTAVES - 0.1, row + 0.83, WHITE, (1, 0.5))
        chart.dots(*newest[row], WHITE, 6.5, outline=1.5)
    legend = Chart(card.shapes, card.height, ROW_HEIGHT, (0, 1), (0, 1))
    legend.label("Low cost", 0, 0.6, MUTED, (0, 0.5))
    legend.label("High cost", 1, 0.6, MUTED, (1, 0.5))
    for across, ink, word in ((0.32, CYAN, "Good"), (0.54, CORAL, "Bad")):
        legend.dots(across, 0.6, ink, 4)
        legend.label(word, across + 0.03, 0.6, ink, (0, 0.5))
    card.height += ROW_HEIGHT - 2
    return card


def _colour(ink: SRGBA) -> tuple[int, ...]:
    return tuple(round(255 * channel) for channel in ink[:3])
