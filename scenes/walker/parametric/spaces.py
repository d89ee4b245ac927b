"""The graph's nodes. Each is a space of motions: any setting of its knobs gives a blend of its examples."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenes.walker.fat.edges import LEAST_WEIGHT, FatEdge
from scenes.walker.fat.mixing import Weights
from scenes.walker.fat.network import FatGraph
from viewer.motion.graph.graph import STAND


class Space(ABC):
    kind: str
    side: str  # the hand that strikes or the foot that lands first, if there is a choice

    @property
    @abstractmethod
    def members(self) -> np.ndarray:
        """Its examples."""

    @property
    @abstractmethod
    def axes(self) -> tuple[str, ...]:
        """What each knob changes."""

    @abstractmethod
    def weight_table(self, knobs: np.ndarray) -> np.ndarray:
        """(count, members) from (count, knobs)."""

    def weights(self, knobs: np.ndarray) -> Weights:
        parts = self.weight_table(knobs[None])[0].astype(float)
        used = parts > LEAST_WEIGHT
        return dict(zip(self.members[used].tolist(), (parts[used] / parts[used].sum()).tolist(), strict=True))


def tents(places: np.ndarray, count: int) -> np.ndarray:
    """(places, count) weights of things in a row, which interpolate between the two on either side of each place."""
    return np.maximum(1 - np.abs(places[:, None] - np.arange(count)), 0)


@dataclass(frozen=True, eq=False)
class Footwork(Space):
    """Clips with the same footfalls, in a row for each speed."""

    kind: str
    side: str
    rows: tuple[FatEdge, ...]
    speeds: tuple[float, ...]  # rising

    @cached_property
    def members(self) -> np.ndarray:
        return np.concatenate([row.members for row in self.rows])

    @cached_property
    def limits(self) -> dict[str, tuple[float, float]]:
        """Of each knob, in radians, metres a second or metres."""
        values = {"turn": np.concatenate([row.turns for row in self.rows]), "speed": np.array(self.speeds)}
        if self.kind in ("stop", "step"):
            values["length"] = np.concatenate([row.lengths for row in self.rows])
        return {name: (float(it.min()), float(it.max())) for name, it in values.items() if np.ptp(it) > 0.02}

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(self.limits)

    def knobs_for(self, **asked: float) -> np.ndarray:
        """Beyond 0 and 1 for what the space does not hold."""
        return np.array([(asked[name] - low) / (high - low) for name, (low, high) in self.limits.items()])

    def values(self, knobs: np.ndarray) -> dict[str, np.ndarray]:
        """(count,) each, from (count, knobs)."""
        pairs = zip(self.limits.items(), knobs.T, strict=True)
        fixed = {"turn": np.zeros(len(knobs)), "speed": np.full(len(knobs), self.speeds[0])}
        return fixed | {name: low + knob * (high - low) for (name, (low, high)), knob in pairs}

    def weight_table(self, knobs: np.ndarray) -> np.ndarray:
        values, tables = self.values(knobs), []
        shares = tents(np.interp(values["speed"], self.speeds, range(len(self.rows))), len(self.rows))
        for row, share in zip(self.rows, shares.T, strict=True):
            table = tents(np.interp(values["turn"], row.turns, range(len(row.turns))), len(row.turns))
            for index in np.flatnonzero(share) if "length" in values else ():
                table[index] = row.weights(values["turn"][index], values["length"][index])
            tables.append(share[:, None] * table)
        return np.hstack(tables).astype(np.float32)


def footwork_spaces(network: FatGraph, idle: int) -> list[Footwork]:
    """Standing, on the example `idle`, comes first."""
    families: dict[tuple, dict[float, FatEdge]] = defaultdict(dict)
    hubs, speeds = _gears_with_brakes(network), network.speeds | {STAND: 0.0}
    for edge in sorted(network.edges, key=lambda edge: len(edge.members)):
        if hubs >= {edge.source, edge.target} and (kind := _kind_of(network, edge)):
            way = np.sign({"turn": edge.turns, "step": edge.lengths}.get(kind, [0])[0])
            walking = edge.target if kind in ("start", "slow down") else edge.source
            feet = (edge.source and edge.source % 2, edge.target and edge.target % 2)
            families[kind, edge.order, way, feet][speeds[walking]] = edge
    still = FatEdge(STAND, STAND, "idle", "", np.array([idle]), np.zeros(1), np.zeros(1))
    spaces = [Footwork("stand", "", (still,), (0.0,))]
    for (kind, order, *_), rows in sorted(families.items()):
        side = "left" if order.startswith("L") else "right"
        spaces.append(Footwork(kind, side, tuple(rows[speed] for speed in sorted(rows)), tuple(sorted(rows))))
    return spaces


def _kind_of(network: FatGraph, edge: FatEdge) -> str | None:
    """None for a change of pace within a gait, since that is the transitions' work."""
    before, after = network.gait(edge.source), network.gait(edge.target)
    if edge.kind != "stride":
        return None if "run" in (before, after) else edge.kind
    if before != after:
        return "speed up" if after == "run" else "slow down"
    return before if edge is network.steady(edge.source) else None


def _gears_with_brakes(network: FatGraph) -> set[int]:
    """One motion with no way out would cost its whole space an edge, so gears that cannot slow down are left out."""
    stops = [edge for edge in network.edges if _kind_of(network, edge) == "stop"]
    usual = Counter(len(edge.order) for edge in stops)
    footfalls = max(sorted(usual), key=usual.__getitem__, default=0)
    walks = {edge.source for edge in stops if len(edge.order) == footfalls}
    runs = {edge.source for edge in network.edges if _kind_of(network, edge) == "slow down" and edge.target in walks}
    return {STAND, *walks, *runs}
