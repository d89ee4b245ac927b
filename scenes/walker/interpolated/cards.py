"""The figures beside the picture, and the colours that they are a key to."""

from collections.abc import Sequence

import numpy as np

from scenes.walker.interpolated.mixes import Mix
from scenes.walker.interpolated.pairing import STAGES
from scenes.walker.interpolated.search import INFLATIONS, Answer
from scenes.walker.interpolated.steering import Level
from viewer.kit.diagrams import CORAL, CYAN, GOLD, MUTED, VIOLET, WHITE, Drawing, fade
from viewer.scene.frame import SRGBA

FRONTIER, CLOSED, EARLIER = CYAN, VIOLET, WHITE
PATHS: tuple[SRGBA, SRGBA] = ((0.4, 0.65, 1, 1), CORAL)


def planning(drawing: Drawing, answers: Sequence[Answer], closed: int, frontier: int) -> None:
    card, costs = drawing.card("Anytime A*: cost as ε falls"), [answer.cost for answer in answers]
    low, span = min(costs, default=0), max(float(np.ptp(costs or 0)), 1)
    chart = card.chart(92, (-0.7, len(INFLATIONS) - 0.3), (low - 0.6 * span, low + 1.2 * span))
    for stage in (0, 3, 5, 7, 9, 11):
        chart.label(f"{INFLATIONS[stage]:g}" if stage else f"ε {INFLATIONS[0]:g}", stage, -np.inf, MUTED, (0.5, 1))
    if answers:
        stages, best = [INFLATIONS.index(answer.inflation) for answer in answers], answers[-1]
        chart.line(np.repeat(stages, 2)[1:].tolist() + stages[-1:], np.repeat(costs, 2), fade(EARLIER, 0.6))
        chart.dots(stages[:-1], costs[:-1], EARLIER, 2.5)
        chart.dots(stages[-1], best.cost, GOLD, 5)
        card.legend(GOLD, f"Best, within {best.bound - 1:.0%} of optimal", f"{best.cost:.1f}")
        card.legend(EARLIER, "Earlier answers", f"from {costs[0]:.1f}" if costs[0] > best.cost else "")
    else:
        card.legend(GOLD, "No answer yet")
        card.legend(EARLIER, "Earlier answers")
    card.legend(CLOSED, "Closed states", f"{closed:,}")
    card.legend(FRONTIER, "Frontier", f"{frontier:,}")


def steering(drawing: Drawing, levels: Sequence[Level]) -> None:
    card = drawing.card("A short search at each step")
    card.legend(GOLD, "Best line, in moves", f"{len(levels)}")
    card.legend(CLOSED, "States kept", f"{sum(len(level.kept) for level in levels)}")
    card.legend(FRONTIER, "Blends tried", f"{sum(len(level.moves) for level in levels):,}")
    card.text("Click a goal to see anytime A*.", size=15)


def weights(drawing: Drawing, plan: Sequence[Mix], walked: int) -> None:
    """A column a step, as wide as it is long and split by its weight."""
    card, times = drawing.card("Weight along the plan"), np.append(0, np.cumsum([step.duration for step in plan]))
    chart, gap = card.chart(44, (0, times[-1] or 1), (0, 1)), times[-1] / 400
    for index, step in enumerate(plan):
        span, split = (times[index] + gap, times[index + 1] - gap), 1 - step.weights[0]
        bands = [((split, 1), PATHS[0]), ((0, split), PATHS[1])] if split else [((0, 1), fade(MUTED, 0.6))]
        for band, ink in bands:
            chart.box(span, band, fade(ink, 0.3 if index < walked else 0.9))
        if index == walked:
            chart.box(span, (0, 1), WHITE, 2)
    card.legend(PATHS[0], "Path 1")
    card.legend(PATHS[1], "Path 2; grey where they share")


def compression(drawing: Drawing, sizes: np.ndarray) -> None:
    card = drawing.card("Edges, as it is compressed")
    for stage, size in zip(STAGES, sizes.tolist(), strict=True):
        card.bar(stage, (size / sizes[0]) ** (1 / 3), f"{size:,}", VIOLET)
