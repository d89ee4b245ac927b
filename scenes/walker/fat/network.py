"""The fat graph itself, and which of its edges make up a step.

A gear is a pair of hubs, left and right, at one speed. Between two gears the walker is in a blend of their hubs.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
import scipy

from scenes.walker.fat.edges import LEAST_WEIGHT, FatEdge, Shares, blend, fat_edges
from scenes.walker.fat.examples import Examples
from scenes.walker.fat.mixing import Mix, Weights
from viewer.errors import UserError
from viewer.motion.graph.graph import STAND

PACES = {"walk": (0.55, 1.3), "run": (0.75, 1.1)}  # of playing, for speeds that no two gears lie either side of
DELAY_PRICE, SPEED_PRICE, LENGTH_PRICE = 0.6, 0.5, 3.0  # radians of miss, for a second, a metre a second and a metre


def twin(hub: int) -> int:
    """The same pose on the other foot. A motion graph lists its moving hubs as left, right, left, right."""
    return hub + (1 if hub % 2 else -1)


class FatGraph:
    def __init__(self, examples: Examples) -> None:
        self.examples, edges = examples, fat_edges(examples)
        by_size = sorted(edges, key=lambda edge: len(edge.members))
        self.strides = {(edge.source, edge.target): edge for edge in by_size if edge.kind == "stride"}
        hubs = self._connected_hubs(edges)
        self.strides = {pair: edge for pair, edge in self.strides.items() if hubs.issuperset(pair)}
        self.edges = [edge for edge in edges if {STAND, *hubs} >= {edge.source, edge.target} and edge.kind != "stride"]
        self.edges += self.strides.values()

        straight = {hub: Mix(examples, blend([(self.steady(hub), 1)], 0)) for hub in hubs if hub % 2}
        speeds = {hub: mix.mean(examples.graph.displacements[:, 0]) / mix.duration for hub, mix in straight.items()}
        self.gears = sorted(speeds, key=speeds.__getitem__)  # their left hubs, slowest first
        self.speeds = speeds | {twin(hub): speed for hub, speed in speeds.items()}
        self._onward = self._next_hubs()

    def steady(self, hub: int) -> FatEdge:
        return self.strides[hub, twin(hub)]

    def gait(self, hub: int) -> str:
        return self.examples.graph.hubs[hub]

    def gears_of(self, gait: str) -> list[int]:
        return [hub for hub in self.gears if self.gait(hub) == gait]

    def leaving(self, hub: int, kind: str) -> list[FatEdge]:
        return [edge for edge in self.edges if (edge.source, edge.kind) == (hub, kind)]

    def hubs_for(self, speed: float, is_left: bool, turn: float = 0.0, gait: str = "") -> tuple[Weights, float]:
        """The blend of hubs that goes at `speed`, or slower if it must to `turn` so far, and its pace of playing.

        A walk and a run have different contacts, and so are never blended.
        """
        walks, runs = self.gears_of("walk"), self.gears_of("run")
        gait = gait or ("run" if runs and speed**2 > self.speeds[walks[-1]] * self.speeds[runs[0]] else "walk")
        gears = runs if gait == "run" else walks
        speeds, places = np.array([self.speeds[hub] for hub in gears]), np.arange(len(gears))
        sharpest = np.minimum.accumulate([np.abs(self.steady(hub).turns[[0, -1]]).min() for hub in gears])
        limits = np.minimum.accumulate(sharpest + 0.15 * places) - 0.15 * places  # at least so many radians apart
        cap = np.interp(-abs(turn), [*-limits, 0.3 - limits[-1]], [*speeds, PACES[gait][1] * speeds[-1]])
        speed = min(speed, float(cap))
        parts = np.maximum(1 - np.abs(places - np.interp(speed, speeds, places)), 0)
        hubs = {hub if is_left else twin(hub): float(part) for hub, part in zip(gears, parts, strict=True) if part}
        return hubs, float(np.clip(speed / (parts @ speeds), *PACES[gait]))

    def towards(self, hubs: Weights, wanted: Weights) -> Shares:
        """The strides that lead from one blend of hubs to another on the other foot, or one hub of the way."""
        hops = [(here, self._onward[here, there], part) for here, there, part in self._paired(hubs, wanted)]
        if len({self.gait(there) for _, there, _ in hops}) > 1:  # all change gait together, so the ready ones wait
            hops = [(a, b if self.gait(a) == self.gait(b) else twin(a), part) for a, b, part in hops]
        return [(self.strides[here, there], part) for here, there, part in hops]

    def start(self, turn: float, speed: float, is_left: bool | None = None) -> Shares:
        edges = [edge for edge in self.leaving(STAND, "start") if is_left in (None, edge.target % 2)]
        price = {edge: self._price([(edge, 1)], turn) for edge in edges}
        return [(min(edges, key=lambda edge: price[edge] + SPEED_PRICE * abs(self.speeds[edge.target] - speed)), 1)]

    def stop(self, hubs: Weights, turn: float, length: float) -> Shares | None:
        """None if these hubs have no stops with the same footfalls."""
        choices = product(*(self.leaving(hub, "stop") for hub in hubs))
        alike = [list(zip(it, hubs.values(), strict=True)) for it in choices if len({edge.order for edge in it}) == 1]
        return min(alike, key=lambda shares: self._price(shares, turn, length), default=None)

    def on_the_spot(self, kind: str, turn: float, length: float) -> Shares:
        return min(([(edge, 1.0)] for edge in self.leaving(STAND, kind)), key=lambda it: self._price(it, turn, length))

    def _price(self, shares: Shares, turn: float, length: float | None = None) -> float:
        price = 0.0
        for edge, part in shares:
            miss = max(edge.turns[0] - turn, turn - edge.turns[-1], 0)
            if length is not None:
                miss += LENGTH_PRICE * max(edge.lengths.min() - length, length - edge.lengths.max(), 0)
            price += part * (miss + DELAY_PRICE * self.examples.graph.durations[edge.members].mean())
        return price

    def _paired(self, hubs: Weights, wanted: Weights) -> Iterator[tuple[int, int, float]]:
        """The slowest of one with the slowest of the other, and so on, which moves the least weight."""
        sources, targets = (sorted(each, key=self.speeds.__getitem__) for each in (hubs, wanted))
        here, there = np.cumsum([0, *map(hubs.__getitem__, sources)]), np.cumsum([0, *map(wanted.__getitem__, targets)])
        overlaps = np.minimum(here[1:, None], there[1:]) - np.maximum(here[:-1, None], there[:-1])
        return ((sources[a], targets[b], float(overlaps[a, b])) for a, b in np.argwhere(overlaps > LEAST_WEIGHT))

    def _next_hubs(self) -> dict[tuple[int, int], int]:
        """For a hub and one to reach on the other foot: the hub to step to first."""
        costs = np.zeros((len(self.examples.graph.hubs),) * 2)
        for source, target in self.strides:
            costs[source, target] = 1 + 0.1 * (self.speeds[target] - self.speeds[source]) ** 2
        far = scipy.sparse.csgraph.shortest_path(costs)
        return {
            (here, there): min(
                (target for source, target in self.strides if source == here),
                key=lambda hub: costs[here, hub] + min(far[hub, there], far[hub, twin(there)]),
            )
            for here, there in product(self.speeds, repeat=2)
            if (here + there) % 2
        }

    def _connected_hubs(self, edges: list[FatEdge]) -> set[int]:
        """The most hubs that single strides join, and that can be started and stopped in."""
        steady = {
            source for source, target in self.strides if target == twin(source) and (target, source) in self.strides
        }
        links = np.zeros((len(self.examples.graph.hubs),) * 2)
        for pair in self.strides:
            links[pair] = steady.issuperset(pair)
        groups: dict[int, set[int]] = defaultdict(set)
        for hub, label in enumerate(scipy.sparse.csgraph.connected_components(links, connection="strong")[1]):
            groups[label] |= {hub} & steady

        def lacking(hubs: set[int]) -> list[str]:
            walks = {hub for hub in hubs if self.gait(hub) == "walk"}
            turns = [edge.turns for pair, edge in self.strides.items() if pair[0] in walks]
            has = {
                "walking steps from one foot to the other": walks,
                "walking steps that turn": not walks or np.ptp(np.concatenate(turns)) > 0.3,
                "starts": any(edge.kind == "start" and edge.target in (hubs or [edge.target]) for edge in edges),
                "stops": any(edge.kind == "stop" and edge.source in (hubs or [edge.source]) for edge in edges),
                "turns on the spot": any(edge.kind == "turn" for edge in edges),
                "small steps": any(edge.kind == "step" for edge in edges),
                "idles": len(self.examples.graph.edges_of_kind("idle")),
            }
            return [words for words, is_there in has.items() if not is_there]

        best = min(groups.values(), key=lambda hubs: (not hubs, len(lacking(hubs)), -len(hubs)))
        if missing := lacking(best):
            raise UserError(f"The library has too little to blend. It lacks {', '.join(missing)}. Add takes of them.")
        return best
