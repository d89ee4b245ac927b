"""Finds the clips for one leg: two motions grow towards each other, and are mended at random until they meet."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scenes.crowd.plan import Search
from scenes.crowd.planning.growth import ALONG, SPACING, TIME, Edges, Others, Walker, grow
from scenes.crowd.planning.joining import closest_pair, joined
from scenes.crowd.planning.lanes import lane_along
from scenes.crowd.planning.legs import GETTING_GOING, Leg, length_of
from scenes.crowd.planning.walls import Walls
from viewer.graph.graph import STAND, MotionGraph

BACKWARD_REACH = 5.0  # metres
SHORT_OF_GOAL = 1.4  # metres at which the forward motion stops growing
LANES = (0.35, 2.2)  # metres to the right of the waypoints
REPLACEMENTS = 260
REPLACED_AMONG = 8  # clips at the end of a motion
SHORT_TRIP = 3.0  # metres; so few clips meet by luck that the first to do so may be a detour
FRESH_START = 40  # replacements that gain nothing, after which a worse pair of motions is taken on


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

        def grown(side: int, motion: np.ndarray, seed: int, budget: int) -> np.ndarray:
            arguments = self.edges[side], walkers[side], self.walls, others, seed, budget
            return np.vstack([motion[:-1], grow(motion[-1], fars[side], *arguments)])

        backward = grown(1, _standing(leg.end, times[1]), 0, 400)
        if walker.due:  # the backward motion knows how long the last metres take
            extra = times[1] - backward[-1, TIME] - backward[-1, ALONG] * SPACING / walker.speed
            walkers[0] = walkers[0]._replace(due=times[1] - min(extra, 2 * GETTING_GOING))
        forward = grown(0, _standing(leg.start, times[0]), 0, 3000 + 8 * last)
        if forward[-1, ALONG] < last - max(backward[-1, ALONG], last - fars[0]):
            raise Stuck(route[min(int(forward[-1, ALONG]) + 3, last)])

        motions, best, stale = [forward, backward], np.inf, 0
        found: list[tuple[float, int, np.ndarray, np.ndarray]] = []
        for replacement in range(REPLACEMENTS):
            trial = list(motions)
            if replacement:
                side = int(random.integers(2))
                kept = max(
                    len(trial[side]) - int(random.integers(REPLACED_AMONG)),
                    1 + int(random.integers(len(trial[side]))) % 3,
                )
                trial[side] = grown(side, trial[side][:kept], int(random.integers(1, 1 << 30)), 60)
            here, there, miss, score = closest_pair(trial[0], trial[1], self.epsilon)
            stale += 1
            if score < best or stale > FRESH_START:
                motions, best, stale = trial, score, 0
                if miss <= 0:
                    found.append((score, replacement, trial[0][: here + 1], trial[1][: there + 1]))
            if found and (replacement > 40 or length > SHORT_TRIP):
                for _, _, ours, theirs in sorted(found):
                    if (clips := joined(self.graph, ours, theirs, walker.size)) is not None:
                        yield clips, Search(waypoints, ours[:, :2].copy(), theirs[:, :2].copy())
                found, best = [], np.inf


def _standing(place: np.ndarray, time: float) -> np.ndarray:
    return np.array([[*place, time, STAND, 0, 0, 0, 1]], float)
