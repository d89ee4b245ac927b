"""Finds the clips for one leg: two motions grow towards each other, and are mended at random until they meet."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenes.crowd.plan import Search
from scenes.crowd.planning.growth import ALONG, SPACING, TIME, Edges, Others, Walker, grow
from scenes.crowd.planning.joining import SHARED_BY, closest_pair, joined
from scenes.crowd.planning.lanes import lane_along
from scenes.crowd.planning.legs import GETTING_GOING, Leg, length_of
from scenes.crowd.planning.walls import Walls
from viewer.motion.graph.graph import STAND, MotionGraph

BACKWARD_REACH = 5.0  # metres
SHORT_OF_GOAL = 1.4  # metres at which the forward motion stops growing
LANES = (0.35, 2.2)  # metres to the right of the waypoints
REPLACEMENTS = 160
REPLACED_AMONG = 6  # clips at the end of a motion
SHORT_TRIP = 3.0  # metres; so few clips meet by luck that the first to do so may be a detour
CHOOSY = 24  # replacements that such a trip has before the best is taken


class Stuck(Exception):
    def __init__(self, place: np.ndarray) -> None:
        self.place = place


@dataclass(frozen=True, eq=False)
class Walking:
    graph: MotionGraph
    edges: tuple[Edges, Edges]  # forwards and backwards
    walls: Walls
    epsilon: float

    def ways(
        self,
        leg: Leg,
        waypoints: np.ndarray,
        walker: Walker,
        times: tuple[float, float],
        others: Others,
        random: np.random.Generator,
    ) -> Iterator[tuple[np.ndarray, Search]]:
        """Clips that leave at the first of `times` and arrive near the second, for as long as more are asked for."""
        route = lane_along(waypoints, self.walls, random.uniform(*LANES))
        last, length = len(route) - 1, length_of(waypoints)
        fars = (
            last - min(round(SHORT_OF_GOAL / SPACING), last // 3),
            min(round(BACKWARD_REACH / SPACING), last * 2 // 3),
        )
        walkers = [walker._replace(route=route), walker._replace(route=route[::-1].copy())]

        def grown(side: int, start: np.ndarray, seed: int, budget: int) -> np.ndarray:
            return grow(start, fars[side], self.edges[side], walkers[side], self.walls, others, seed, budget)

        backward = grown(1, _standing(leg.end, times[1]), 0, 400)
        if walker.due:  # the backward motion knows how long the last metres take
            extra = times[1] - backward[-1, TIME] - backward[-1, ALONG] * SPACING / walker.speed
            walkers[0] = walkers[0]._replace(due=times[1] - min(extra, 2 * GETTING_GOING))
        forward = grown(0, _standing(leg.start, times[0]), 0, 3000 + 8 * last)
        if forward[-1, ALONG] < last - max(backward[-1, ALONG], last - fars[0]):
            raise Stuck(route[min(int(forward[-1, ALONG]) + 3, last)])

        trees = _Tree(forward), _Tree(backward)
        found: list[tuple[float, int, int]] = []
        fresh, tips, best = [trees[0].first, 0], [len(forward) - 1, len(backward) - 1], np.inf
        for replacement in range(REPLACEMENTS):
            ours, theirs = (tree.states[first:] for tree, first in zip(trees, fresh, strict=True))
            score, is_near, here, there = closest_pair(ours, theirs, times[1] - times[0], self.epsilon)
            if is_near:
                heapq.heappush(found, (score, fresh[0] + here, fresh[1] + there))
            if score < best:
                best, tips = score, [fresh[0] + here, fresh[1] + there]
            if found and (length > SHORT_TRIP or replacement > CHOOSY):
                ours, theirs = (
                    tree.states[tree.path(tip)] for tree, tip in zip(trees, heapq.heappop(found)[1:], strict=True)
                )
                if (clips := joined(self.graph, ours, theirs, walker.size)) is not None:
                    yield clips, Search(waypoints, ours[:, :2].copy(), theirs[:, :2].copy())
                best = np.inf

            side = int(random.integers(2))
            tree, fresh = trees[side], [trees[0].first, 0]
            tip = tips[side] if random.random() < 0.7 else random.integers(tree.first, len(tree.states))
            branch, fresh[side] = random.choice(tree.path(int(tip), REPLACED_AMONG)), len(tree.states)
            tree.add(branch, grown(side, tree.states[branch], int(random.integers(1, 1 << 30)), 40)[1:])


class _Tree:
    """A motion, and all the other endings that have been tried for it."""

    def __init__(self, motion: np.ndarray) -> None:
        self.states, self._parents = motion, list(range(-1, len(motion) - 1))
        self.first = max(len(motion) - SHARED_BY, 0)  # of the states that are near enough to its end to be joined

    def add(self, branch: int, states: np.ndarray) -> None:
        self._parents += [branch, *range(len(self.states), len(self.states) + len(states))][: len(states)]
        self.states = np.vstack([self.states, states])

    def path(self, tip: int, most: float = np.inf) -> list[int]:
        path = [tip]
        while path[-1] and len(path) < most:
            path.append(self._parents[path[-1]])
        return path[::-1]


def _standing(place: np.ndarray, time: float) -> np.ndarray:
    return np.array([*place, time, STAND, 0, 0, 0, 1], float)
