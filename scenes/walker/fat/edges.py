"""Fat edges: the examples that join the same two hubs with the same footfalls."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.walker.fat.examples import Examples
from scenes.walker.fat.mixing import Weights, convex_weights
from viewer.motion.graph.graph import STAND

LEAST_WEIGHT = 1e-3
TURN_PRICE = 0.5  # metres of length that are given up for a radian of turn


@dataclass(frozen=True, eq=False)
class FatEdge:
    source: int
    target: int
    kind: str  # "stride" from one foot to the other, "start", "stop", "turn" or "step"
    order: str  # of its footfalls
    members: np.ndarray  # examples, from the sharpest right turn to the sharpest left
    turns: np.ndarray
    lengths: np.ndarray

    def weights(self, turn: float, length: float | None = None) -> np.ndarray:
        """For each member. Without a `length`, the two that turn most alike share it."""
        if length is not None:
            points = np.column_stack([TURN_PRICE * self.turns, self.lengths])
            return convex_weights(points, np.clip([TURN_PRICE * turn, length], points.min(0), points.max(0)))
        places = np.arange(len(self.turns))
        return np.maximum(1 - np.abs(places - np.interp(turn, self.turns, places)), 0)


Shares = Sequence[tuple[FatEdge, float]]  # fat edges with the same footfalls, and the part that each has in a step


def fat_edges(examples: Examples) -> list[FatEdge]:
    """Walks and runs of several strides are left out, since they would keep new input waiting."""
    graph, groups = examples.graph, defaultdict(list)
    for edge in graph.edges_of_kind("turn", "step", "start", "stop", "walk", "run"):
        source, target, order = int(graph.sources[edge]), int(graph.targets[edge]), examples.footfalls[edge].order
        if STAND not in (source, target):
            kind = "stride" if len(order) == 2 and (source + target) % 2 else None
        elif source != target:
            kind = "start" if source == STAND else "stop"
        else:
            forward, left, _ = np.abs(graph.displacements[edge])
            kind = "turn" if graph.kinds[edge] == "turn" else "step" if forward > 2 * left else None
        if kind:
            # A mirror image can start on the same foot, but it is no relative.
            way = np.sign(examples.turns[edge] if kind == "turn" else examples.lengths[edge] * (kind == "step"))
            groups[source, target, kind, order, way].append(edge)
    ranked = {key: np.array(sorted(edges, key=examples.turns.__getitem__)) for key, edges in groups.items()}
    return [FatEdge(*key[:4], it, examples.turns[it], examples.lengths[it]) for key, it in ranked.items()]


def blend(shares: Shares, turn: float, length: float | None = None) -> Weights:
    """Where one fat edge cannot turn so far, the others turn further."""
    corners = np.unique(np.concatenate([edge.turns for edge, _ in shares]))
    turn = float(np.interp(turn, sum(part * corners.clip(*edge.turns[[0, -1]]) for edge, part in shares), corners))
    weights: dict[int, float] = defaultdict(float)
    for edge, part in shares:
        for member, weight in zip(edge.members.tolist(), (part * edge.weights(turn, length)).tolist(), strict=True):
            if weight > LEAST_WEIGHT:
                weights[member] += weight
    total = sum(weights.values())
    return {member: weight / total for member, weight in weights.items()}
