"""Parametric motion spaces, which are the graph's nodes, and the spaces of locomotion that a fat graph gives.

Any setting of a space's parameters gives a blend of its examples. Each parameter runs from 0 to 1.
"""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenes.walker.fat.blending import Weights, linear_weights
from scenes.walker.fat.graph import MIN_WEIGHT, FatEdge, FatGraph
from scenes.walker.steps import pause_step
from viewer.motion.graph.graph import STAND


class MotionSpace(ABC):
    """A family of motions of one kind, such as every left punch."""

    kind: str

    @property
    @abstractmethod
    def members(self) -> np.ndarray:
        """Its examples."""

    @property
    @abstractmethod
    def axes(self) -> tuple[str, ...]:
        """The names of its parameters."""

    @abstractmethod
    def weight_table(self, params: np.ndarray) -> np.ndarray:
        """The members' weights (count, members) for `params` (count, axes)."""

    def weights(self, params: np.ndarray) -> Weights:
        """The weights, by example, for one setting of the parameters."""
        weights = self.weight_table(params[None])[0].astype(float)
        used = weights > MIN_WEIGHT
        return dict(zip(self.members[used].tolist(), (weights[used] / weights[used].sum()).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class LocomotionSpace(MotionSpace):
    """Steps with the same footfalls, as one fat edge for each speed."""

    kind: str
    edges: tuple[FatEdge, ...]
    speeds: tuple[float, ...]  # ascending

    @cached_property
    def members(self) -> np.ndarray:
        return np.concatenate([edge.members for edge in self.edges])

    @cached_property
    def limits(self) -> dict[str, tuple[float, float]]:
        """The range of each of turn, speed and length in which the examples vary, in radians, m/s and metres."""
        values = {"turn": np.concatenate([edge.turns for edge in self.edges]), "speed": np.array(self.speeds)}
        if self.kind in ("stop", "step"):
            values["length"] = np.concatenate([edge.lengths for edge in self.edges])
        return {name: (float(each.min()), float(each.max())) for name, each in values.items() if np.ptp(each) > 0.02}

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(self.limits)

    def params_for(self, **values: float) -> np.ndarray:
        """The parameters for a turn, speed and length. They lie beyond 0 or 1 for what the space does not hold."""
        return np.array([(values[name] - low) / (high - low) for name, (low, high) in self.limits.items()])

    def weight_table(self, params: np.ndarray) -> np.ndarray:
        values = {"turn": np.zeros(len(params)), "speed": np.full(len(params), self.speeds[0])}
        for (name, (low, high)), fractions in zip(self.limits.items(), params.T, strict=True):
            values[name] = low + fractions * (high - low)
        tables = []
        for edge, edge_weights in zip(self.edges, linear_weights(values["speed"], self.speeds).T, strict=True):
            table = linear_weights(values["turn"], edge.turns)
            for row in np.flatnonzero(edge_weights) if "length" in values else ():
                table[row] = edge.weights(values["turn"][row], values["length"][row])
            tables.append(edge_weights[:, None] * table)
        return np.hstack(tables).astype(np.float32)


def locomotion_spaces(graph: FatGraph) -> list[LocomotionSpace]:
    """Groups fat edges by kind, footfalls and direction, across speeds. The first space is standing still."""
    families: dict[tuple, dict[float, FatEdge]] = defaultdict(dict)
    hubs, speeds = _hubs_that_can_stop(graph), graph.speeds | {STAND: 0.0}
    for edge in sorted(graph.edges, key=lambda edge: len(edge.members)):
        if hubs >= {edge.source, edge.target} and (kind := _space_kind(graph, edge)):
            sign = np.sign({"turn": edge.turns, "step": edge.lengths}.get(kind, [0])[0])
            speed = speeds[edge.target if kind in ("start", "slow down") else edge.source]
            families[kind, edge.footfall_order, sign, (edge.source % 2, edge.target % 2)][speed] = edge
    idle = FatEdge(STAND, STAND, "idle", "", np.array([pause_step(graph.examples.graph).edge]), *np.zeros((2, 1)))
    spaces = [LocomotionSpace("stand", (idle,), (0.0,))]
    for (kind, *_), by_speed in sorted(families.items()):
        own_speeds = tuple(sorted(by_speed))
        spaces.append(LocomotionSpace(kind, tuple(by_speed[speed] for speed in own_speeds), own_speeds))
    return spaces


def _space_kind(graph: FatGraph, edge: FatEdge) -> str | None:
    """The kind of space for a fat edge. A change of speed within a gait has none, since transitions do that."""
    before, after = graph.gait(edge.source), graph.gait(edge.target)
    if edge.kind != "stride":
        return None if "run" in (before, after) else edge.kind
    if before != after:
        return "speed up" if after == "run" else "slow down"
    return before if edge is graph.steady_stride(edge.source) else None


def _hubs_that_can_stop(graph: FatGraph) -> set[int]:
    """Standing, the walking hubs that have the usual kind of stop, and the running hubs that can slow down to those.

    Other hubs are left out, since one motion with no way out would cost its whole space an edge.
    """
    stops = [edge for edge in graph.edges if _space_kind(graph, edge) == "stop"]
    swing_counts = Counter(len(edge.footfall_order) for edge in stops)
    usual = max(sorted(swing_counts), key=swing_counts.__getitem__, default=0)
    walks = {edge.source for edge in stops if len(edge.footfall_order) == usual}
    runs = {edge.source for edge in graph.edges if _space_kind(graph, edge) == "slow down" and edge.target in walks}
    return {STAND, *walks, *runs}
