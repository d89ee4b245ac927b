"""A card of the graph itself: hubs in order of speed, each left one over its right one."""

from functools import lru_cache

import numpy as np

from scenes.walker.graph.moves import Moves
from viewer.kit.diagrams import GOLD, MUTED, WHITE, Card, fade
from viewer.motion.graph.graph import STAND, HubKind


@lru_cache(64)
def hub_card(moves: Moves, names: tuple[HubKind, ...], source: int, target: int) -> Card:
    """The edge from `source` to `target` is lit."""
    places, card = _places(moves), Card(f"The graph: {len(moves.steps)} edges")
    chart = card.chart(84, (-0.55, places.real.max() + 0.45), (-2.9, 1.6))
    for pair in np.unique(np.sort([moves.sources, moves.targets], axis=0), axis=1).T:
        if pair[0] != pair[1]:
            chart.line(places[pair].real, places[pair].imag, fade(MUTED, 0.45), 1.2)
    hubs = np.unique(moves.sources)
    chart.dots(places[hubs].real, places[hubs].imag, MUTED, 4.5)
    for name in dict.fromkeys(names[hub] for hub in hubs):
        columns = [places[hub].real for hub in hubs if names[hub] == name]
        chart.label(name, float(np.mean(columns)), -2.15, MUTED)
    lit = places[[source, target]]
    chart.line(lit.real, lit.imag, GOLD, 3.5)
    chart.dots(lit[0].real, lit[0].imag, WHITE, 5)
    chart.dots(lit[1].real, lit[1].imag, GOLD, 7)
    return card


def _places(moves: Moves) -> np.ndarray:
    """For each hub, its column + i its row. Mirror images have one speed, so they come out side by side."""
    hubs = [hub for hub in np.unique(moves.sources) if hub != STAND]
    hubs.sort(key=lambda hub: round(float(np.median(moves.speeds[moves.sources == hub])), 2))
    places, ranks = np.zeros(moves.sources[-1] + 1, complex), np.arange(len(hubs))
    places[hubs] = 1 + ranks // 2 + 1j * (-1.0) ** ranks
    return places
