"""The fat graph: groups examples into fat edges, and picks the edges and weights that make up a step.

Moving hubs come in pairs, left and right, with one pair for each speed. At a speed between two pairs the walker is in a
blend of their hubs, and so steps along a blend of several fat edges.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy

from scenes.walker.fat.blending import BlendedStep, ExampleClips, Weights, convex_weights, linear_weights, pack_clips
from scenes.walker.steps import TRAVELLING_KINDS, refuse_if_missing
from viewer.motion.blending import warp_path
from viewer.motion.graph.gap_filling import MAX_WARP_ANGLE
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.motion.root_motion import extract_root_motion, to_root_space
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays

MIN_WEIGHT = 1e-3  # under which an example is left out of a blend
TURN_SCALE = 0.5  # metres of length that count as much as a radian of turn
MIN_WARP_ANGLE = np.radians(4)  # for a warped copy of an example to be worth making
PLAYBACK_LIMITS = {"walk": (0.55, 1.3), "run": (0.75, 1.1)}  # for speeds beyond those of a gait's hubs
DELAY_COST, SPEED_COST, LENGTH_COST = 0.6, 0.5, 3.0  # as radians of error in a turn: of 1 s, of 1 m/s and of 1 m


@dataclass(frozen=True, eq=False)
class FatEdge:
    """All the examples that join the same two hubs with the same footfalls."""

    source: int
    target: int
    kind: str  # "stride" from one foot to the other, "start", "stop", "turn" or "step"
    footfall_order: str
    members: np.ndarray  # examples, from the sharpest right turn to the sharpest left
    turns: np.ndarray  # of each member
    lengths: np.ndarray

    def weights(self, turn: float, length: float | None = None) -> np.ndarray:
        """The members' weights for a turn and a length. With no `length`, only the two nearest in turn have any."""
        if length is None:
            return linear_weights(turn, self.turns)
        points = np.column_stack([TURN_SCALE * self.turns, self.lengths])
        return convex_weights(points, np.clip([TURN_SCALE * turn, length], points.min(0), points.max(0)))


WeightedEdges = Sequence[tuple[FatEdge, float]]  # fat edges with the same footfalls, and each one's weight in a step


class FatGraph:
    """The fat edges among the largest set of hubs that the walker can start in, move between and stop from."""

    def __init__(self, examples: ExampleClips) -> None:
        """Raises `UserError` if there are too few kinds of example."""
        self.examples, edges = examples, group_fat_edges(examples)
        by_size = sorted(edges, key=lambda edge: len(edge.members))  # so that the largest between two hubs is kept
        self.strides = {(edge.source, edge.target): edge for edge in by_size if edge.kind == "stride"}
        hubs = self._usable_hubs(edges)
        self.strides = {pair: edge for pair, edge in self.strides.items() if hubs.issuperset(pair)}
        self.edges = [edge for edge in edges if {STAND, *hubs} >= {edge.source, edge.target} and edge.kind != "stride"]
        self.edges += self.strides.values()

        speeds = {hub: self._straight_speed(hub) for hub in hubs if hub % 2}
        self.left_hubs = sorted(speeds, key=speeds.__getitem__)  # slowest first
        self.speeds = speeds | {mirror_hub(hub): speed for hub, speed in speeds.items()}
        self._next_hubs = self._find_next_hubs()

    def steady_stride(self, hub: int) -> FatEdge:
        """The fat edge that leaves a moving hub and keeps its speed."""
        return self.strides[hub, mirror_hub(hub)]

    def gait(self, hub: int) -> str:
        return self.examples.graph.hubs[hub]

    def left_hubs_of(self, gait: str) -> list[int]:
        return [hub for hub in self.left_hubs if self.gait(hub) == gait]

    def hubs_for_speed(self, speed: float, is_left: bool, turn: float) -> tuple[Weights, float]:
        """The blend of hubs that goes at `speed`, or slower if it must to `turn` so far; and its playback rate.

        A walk and a run have different contacts, so they are never blended.
        """
        walks, runs = self.left_hubs_of("walk"), self.left_hubs_of("run")
        gait = "run" if runs and speed**2 > self.speeds[walks[-1]] * self.speeds[runs[0]] else "walk"
        hubs = runs if gait == "run" else walks
        speeds, margins = np.array([self.speeds[hub] for hub in hubs]), 0.15 * np.arange(len(hubs))
        max_turns = np.minimum.accumulate([np.abs(self.steady_stride(hub).turns[[0, -1]]).min() for hub in hubs])
        max_turns = np.minimum.accumulate(max_turns + margins) - margins  # each is 0.15 radians under the one before
        top_speed = PLAYBACK_LIMITS[gait][1] * speeds[-1]
        speed = min(speed, float(np.interp(-abs(turn), [*-max_turns, 0.3 - max_turns[-1]], [*speeds, top_speed])))
        weights = linear_weights(speed, speeds)
        pairs = zip(hubs if is_left else map(mirror_hub, hubs), weights.tolist(), strict=True)
        rate = float(np.clip(speed / (weights @ speeds), *PLAYBACK_LIMITS[gait]))
        return {hub: weight for hub, weight in pairs if weight}, rate

    def strides_towards(self, hubs: Weights, goal: Weights) -> WeightedEdges:
        """The strides that lead from one blend of hubs to another on the other foot, or one hub of the way there."""
        hops = [(here, self._next_hubs[here, there], weight) for here, there, weight in self._match_hubs(hubs, goal)]
        if len({self.gait(there) for _, there, _ in hops}) > 1:  # all must change gait at once, so the ready ones wait
            hops = [(a, b if self.gait(a) == self.gait(b) else mirror_hub(a), weight) for a, b, weight in hops]
        return [(self.strides[here, there], weight) for here, there, weight in hops]

    def best_start(self, turn: float, speed: float) -> WeightedEdges:
        """The start from standing that best fits a turn, and ends nearest to a speed."""

        def cost(edge: FatEdge) -> float:
            return self._cost([(edge, 1)], turn) + SPEED_COST * abs(self.speeds[edge.target] - speed)

        return [(min(self._leaving(STAND, "start"), key=cost), 1)]

    def best_stop(self, hubs: Weights, turn: float, length: float) -> WeightedEdges | None:
        """A stop from each of a blend of hubs, or None if they have none with the same footfalls."""
        options = [
            list(zip(stops, hubs.values(), strict=True))
            for stops in product(*(self._leaving(hub, "stop") for hub in hubs))
            if len({edge.footfall_order for edge in stops}) == 1
        ]
        return min(options, key=lambda edges: self._cost(edges, turn, length), default=None)

    def best_in_place(self, kind: str, turn: float, length: float) -> WeightedEdges:
        """The best "turn" or "step" from standing to standing."""
        options = ([(edge, 1.0)] for edge in self._leaving(STAND, kind))
        return min(options, key=lambda edges: self._cost(edges, turn, length))

    def _leaving(self, hub: int, kind: str) -> list[FatEdge]:
        return [edge for edge in self.edges if (edge.source, edge.kind) == (hub, kind)]

    def _cost(self, edges: WeightedEdges, turn: float, length: float | None = None) -> float:
        """How far a turn and a length lie outside what these edges can do, plus the time that they take."""
        cost = 0.0
        for edge, weight in edges:
            error = max(edge.turns[0] - turn, turn - edge.turns[-1], 0)
            if length is not None:
                error += LENGTH_COST * max(edge.lengths.min() - length, length - edge.lengths.max(), 0)
            cost += weight * (error + DELAY_COST * self.examples.graph.durations[edge.members].mean())
        return cost

    def _straight_speed(self, hub: int) -> float:
        step = BlendedStep(self.examples, example_weights([(self.steady_stride(hub), 1)], 0))
        return step.weighted_mean(self.examples.graph.displacements[:, 0]) / step.duration

    def _match_hubs(self, hubs: Weights, goal: Weights) -> Iterator[tuple[int, int, float]]:
        """Pairs the hubs of two blends in order of speed, which moves the least weight, and gives each pair's."""
        sources, targets = (sorted(each, key=self.speeds.__getitem__) for each in (hubs, goal))
        here, there = np.cumsum([0, *map(hubs.__getitem__, sources)]), np.cumsum([0, *map(goal.__getitem__, targets)])
        overlaps = np.minimum(here[1:, None], there[1:]) - np.maximum(here[:-1, None], there[:-1])
        return ((sources[a], targets[b], float(overlaps[a, b])) for a, b in np.argwhere(overlaps > MIN_WEIGHT))

    def _find_next_hubs(self) -> dict[tuple[int, int], int]:
        """For each hub, and each hub to reach on the other foot, the hub to step to first."""
        costs = np.zeros((len(self.examples.graph.hubs),) * 2)
        for source, target in self.strides:
            costs[source, target] = 1 + 0.1 * (self.speeds[target] - self.speeds[source]) ** 2
        distances = scipy.sparse.csgraph.shortest_path(costs)
        return {
            (here, there): min(
                (target for source, target in self.strides if source == here),
                key=lambda hub: costs[here, hub] + min(distances[hub, there], distances[hub, mirror_hub(there)]),
            )
            for here, there in product(self.speeds, repeat=2)
            if (here + there) % 2
        }

    def _usable_hubs(self, edges: list[FatEdge]) -> set[int]:
        """The largest set of hubs that strides connect strongly, that each keep a speed, and that lack no motion."""
        strides = self.strides
        steady = {source for source, target in strides if target == mirror_hub(source) and (target, source) in strides}
        links = np.zeros((len(self.examples.graph.hubs),) * 2)
        for pair in strides:
            links[pair] = steady.issuperset(pair)
        components: dict[int, set[int]] = defaultdict(set)
        for hub, label in enumerate(scipy.sparse.csgraph.connected_components(links, connection="strong")[1]):
            components[label] |= {hub} & steady

        def missing_motions(hubs: set[int]) -> list[str]:
            walks = {hub for hub in hubs if self.gait(hub) == "walk"}
            turns = [edge.turns for pair, edge in strides.items() if pair[0] in walks]
            has = {
                "walking steps from one foot to the other": walks,
                "walking steps that turn": not walks or np.ptp(np.concatenate(turns)) > 0.3,
                "starts": any(edge.kind == "start" and edge.target in (hubs or [edge.target]) for edge in edges),
                "stops": any(edge.kind == "stop" and edge.source in (hubs or [edge.source]) for edge in edges),
                "turns on the spot": any(edge.kind == "turn" for edge in edges),
                "small steps": any(edge.kind == "step" for edge in edges),
                "idles": len(self.examples.graph.edges_of_kind("idle")),
            }
            return [words for words, is_present in has.items() if not is_present]

        best = min(components.values(), key=lambda hubs: (not hubs, len(missing_motions(hubs)), -len(hubs)))
        refuse_if_missing("make a fat graph", missing_motions(best))
        return best


def build_fat_graph(graph: MotionGraph, progress: Progress) -> FatGraph:
    """The fat graph of a motion graph.

    Changes of speed have few examples, and so would hardly steer. Warped copies let them turn as steady strides do.
    """
    examples = ExampleClips.from_graph(graph)
    if not (warps := _needed_warps(examples)):
        return FatGraph(examples)

    def warp_examples() -> dict[str, np.ndarray]:
        clips = []
        for index, (example, angle) in enumerate(warps):
            progress("Fattening the edges", index / len(warps))
            clips.append(warp_path(examples.clip(example), angle))
        return pack_clips([to_root_space(clip, slice(None)) for clip in clips], list(map(extract_root_motion, clips)))

    originals = [example for example, _ in warps]
    added = cached_arrays(cache_key(__name__, "fat", graph.digest, warps), warp_examples)
    added |= {name: getattr(graph, name)[originals] for name in ("sources", "targets", "kinds")}
    return FatGraph(examples.with_clips(added, [examples.footfalls[example] for example in originals]))


def _needed_warps(examples: ExampleClips) -> list[tuple[int, float]]:
    """Each example to copy, and the radians to add to its turn."""
    strides, warps = [edge for edge in group_fat_edges(examples) if edge.kind == "stride"], []
    for edge in strides:
        neighbours = [other for other in strides if other.source == edge.source or other.target == edge.target]
        for end, sign in ((0, -1), (-1, 1)):
            shortfall = max(sign * (other.turns[end] - edge.turns[end]) for other in neighbours)
            if shortfall > MIN_WARP_ANGLE and edge.target != mirror_hub(edge.source):
                warps.append((int(edge.members[end]), float(sign * min(shortfall, MAX_WARP_ANGLE["walk"]))))
    return warps


def group_fat_edges(examples: ExampleClips) -> list[FatEdge]:
    """Groups examples by hubs and footfalls. Those of several strides are left out, as new input would have to wait."""
    graph, groups = examples.graph, defaultdict(list)
    for edge in graph.edges_of_kind(*TRAVELLING_KINDS):
        source, target, order = int(graph.sources[edge]), int(graph.targets[edge]), examples.footfalls[edge].order
        if STAND not in (source, target):
            kind = "stride" if len(order) == 2 and (source + target) % 2 else None
        elif source != target:
            kind = "start" if source == STAND else "stop"
        else:
            ahead, left, _ = np.abs(graph.displacements[edge])
            kind = "turn" if graph.kinds[edge] == "turn" else "step" if ahead > 2 * left else None
        if kind:
            # Opposite turns, or steps forward and back, can have the same footfalls, but must not be blended.
            sign = np.sign(examples.turns[edge] if kind == "turn" else examples.lengths[edge] * (kind == "step"))
            groups[source, target, kind, order, sign].append(edge)
    by_turn = {key: np.array(sorted(edges, key=examples.turns.__getitem__)) for key, edges in groups.items()}
    return [FatEdge(*key[:4], edges, examples.turns[edges], examples.lengths[edges]) for key, edges in by_turn.items()]


def example_weights(edges: WeightedEdges, turn: float, length: float | None = None) -> Weights:
    """The weights of the examples in a step. Where one fat edge cannot turn so far, the others turn further."""
    knots = np.unique(np.concatenate([edge.turns for edge, _ in edges]))
    achieved = sum(weight * knots.clip(*edge.turns[[0, -1]]) for edge, weight in edges)
    turn = float(np.interp(turn, achieved, knots))
    weights: dict[int, float] = defaultdict(float)
    for edge, edge_weight in edges:
        member_weights = edge_weight * edge.weights(turn, length)
        for member, weight in zip(edge.members.tolist(), member_weights.tolist(), strict=True):
            if weight > MIN_WEIGHT:
                weights[member] += weight
    total = sum(weights.values())
    return {member: weight / total for member, weight in weights.items()}


def mirror_hub(hub: int) -> int:
    """The same pose on the other foot. A motion graph lists its moving hubs in pairs, so the left ones are odd."""
    return hub + (1 if hub % 2 else -1)
