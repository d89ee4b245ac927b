"""Fine planning: the clips for one walk.

Two seed motions are grown, forwards from the start and backwards from the goal. Clips near their ends are replaced at
random until the two pass within epsilon of each other. They are then joined, and the error is spread over both.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from scenes.crowd.plan import PLANNED_CLIP, SearchTrace, advance
from scenes.crowd.planning import greedy_search
from scenes.crowd.planning.collision import MovingObstacles, WallGrid
from scenes.crowd.planning.constraints import START_STOP_TIME, Trip
from scenes.crowd.planning.greedy_search import COST, EDGE, HEADING, HUB, PROGRESS, RATE, TIME, Agent, X, Y
from scenes.crowd.planning.roadmap import ROUTE_SPACING, build_route, path_length
from viewer.math.ground import wrap_angle
from viewer.motion.graph.graph import STAND, MotionGraph

FORWARD, BACKWARD = 0, 1  # indices into a pair of motions
BACKWARD_LENGTH = 5.0  # metres that the backward motion is grown
FORWARD_MARGIN = 1.4  # metres short of the goal at which the forward motion stops
LANE_OFFSET_RANGE = (0.35, 2.2)  # metres to the right of the waypoints
MAX_REPLACEMENTS = 160
REPLACEABLE_CLIPS = 6  # at the end of a motion
SHORT_WALK = 3.0  # metres; in a shorter walk so few motions meet that the first to do so may be a detour
SHORT_WALK_REPLACEMENTS = 24  # that such a walk has before its best pair is joined

HEADING_WEIGHT = 0.6  # the metres of gap that a radian of heading counts for
FOOT_RADIUS = 0.35  # metres from the root to a planted foot
MAX_FOOT_SLIDE = 0.065  # metres a second at which an adjustment may move that foot
MAX_ADJUSTED_CLIPS = 14  # of the forward motion
MAX_TIME_STRETCH = 0.14  # as a fraction of a clip's own duration, with the search's change of rate included


class RouteBlocked(Exception):
    """The forward motion could not get past `point`."""

    def __init__(self, point: np.ndarray) -> None:
        self.point = point


class FinePlanner:
    """Searches one motion graph for walks on one floor. `epsilon` is the widest gap, in metres, that is joined."""

    def __init__(self, graph: MotionGraph, walls: WallGrid, epsilon: float) -> None:
        self._graph, self._walls, self._epsilon = graph, walls, epsilon
        self._search_graphs = [greedy_search.build_search_graph(graph, direction) for direction in (1, -1)]

    def find_walks(
        self, trip: Trip, agent: Agent, times: tuple[float, float], others: MovingObstacles, random: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, SearchTrace]]:
        """Yields candidate clips that leave at the first of `times` and arrive near the second.

        `agent.route` is the bare waypoints, beside which a lane is chosen. Raises `RouteBlocked` if there is no way.
        """
        (departure, arrival), waypoints = times, agent.route
        route = build_route(waypoints, self._walls, random.uniform(*LANE_OFFSET_RANGE))
        last, is_short = len(route) - 1, path_length(waypoints) <= SHORT_WALK
        forward_target = last - min(round(FORWARD_MARGIN / ROUTE_SPACING), last // 3)
        targets = forward_target, min(round(BACKWARD_LENGTH / ROUTE_SPACING), last * 2 // 3)
        agents = [agent._replace(route=route), agent._replace(route=route[::-1].copy())]

        def grow(side: int, start: np.ndarray, seed: int, expansions: int) -> np.ndarray:
            target, graph = targets[side], self._search_graphs[side]
            return greedy_search.grow_motion(start, target, graph, agents[side], self._walls, others, seed, expansions)

        backward = grow(BACKWARD, _standing_state(trip.end, arrival), 0, 400)
        if agent.deadline:  # the backward motion shows how much time stopping adds
            stopping = arrival - backward[-1, TIME] - backward[-1, PROGRESS] * ROUTE_SPACING / agent.speed
            agents[FORWARD] = agents[FORWARD]._replace(deadline=arrival - min(stopping, 2 * START_STOP_TIME))
        forward = grow(FORWARD, _standing_state(trip.start, departure), 0, 3000 + 8 * last)
        if forward[-1, PROGRESS] < min(last - backward[-1, PROGRESS], forward_target):
            raise RouteBlocked(route[min(int(forward[-1, PROGRESS]) + 3, last)])

        trees = _SearchTree(forward), _SearchTree(backward)
        candidates: list[tuple[float, list[int]]] = []  # a heap of scores, each with a state of either tree
        first_compared = [trees[FORWARD].first_joinable, 0]
        best_score, best_pair = np.inf, [len(forward) - 1, len(backward) - 1]
        for replacement in range(MAX_REPLACEMENTS):
            forward, backward = (tree.states[first:] for tree, first in zip(trees, first_compared, strict=True))
            score, is_close, here, there = _closest_pair(forward, backward, arrival - departure, self._epsilon)
            pair = [first_compared[FORWARD] + here, first_compared[BACKWARD] + there]
            if is_close:
                heapq.heappush(candidates, (score, pair))
            if score < best_score:
                best_score, best_pair = score, pair
            if candidates and (not is_short or replacement > SHORT_WALK_REPLACEMENTS):
                pair = heapq.heappop(candidates)[1]
                forward, backward = (tree.states[tree.path_to(tip)] for tree, tip in zip(trees, pair, strict=True))
                if (clips := join_motions(self._graph, forward, backward, agent.scale)) is not None:
                    yield clips, SearchTrace(waypoints, forward[:, :2].copy(), backward[:, :2].copy())
                best_score = np.inf

            # Replace a clip of either motion and regrow the rest. Only the new states then need comparing.
            side = int(random.integers(2))
            tree, first_compared = trees[side], [trees[FORWARD].first_joinable, 0]
            tip = best_pair[side] if random.random() < 0.7 else random.integers(tree.first_joinable, len(tree.states))
            parent, first_compared[side] = random.choice(tree.path_to(int(tip), REPLACEABLE_CLIPS)), len(tree.states)
            tree.add_branch(parent, grow(side, tree.states[parent], int(random.integers(1, 1 << 30)), 40)[1:])


class _SearchTree:
    """A seed motion, with all the other endings that have been grown for it."""

    def __init__(self, motion: np.ndarray) -> None:
        self.states, self._parents = motion, list(range(-1, len(motion) - 1))
        self.first_joinable = max(len(motion) - MAX_ADJUSTED_CLIPS, 0)  # earlier states are too far from the end

    def add_branch(self, parent: int, states: np.ndarray) -> None:
        self._parents += [parent, *range(len(self.states), len(self.states) + len(states))][: len(states)]
        self.states = np.vstack([self.states, states])

    def path_to(self, tip: int, max_length: float = np.inf) -> list[int]:
        """The indices of the states from the root to `tip`, or of the last `max_length` of them."""
        path = [tip]
        while path[-1] and len(path) < max_length:
            path.append(self._parents[path[-1]])
        return path[::-1]


def join_motions(graph: MotionGraph, forward: np.ndarray, backward: np.ndarray, scale: float) -> np.ndarray | None:
    """Clips from the start of `forward` exactly to the start of `backward`, or None if the feet would slide too much.

    The two motions end near each other. The Gauss-Newton method finds the least adjustments that close the gap.
    """
    states = np.vstack([forward[1:], backward[:0:-1]])
    clips = np.zeros(len(states), PLANNED_CLIP)
    clips["edge"] = states[:, EDGE]
    clips["duration"] = graph.durations[clips["edge"]] / states[:, RATE]
    clips["time"] = forward[0, TIME] + np.cumsum(clips["duration"]) - clips["duration"]
    first = max(len(forward) - 1 - MAX_ADJUSTED_CLIPS, 0)
    clips["placement"][:first] = forward[:first, :3]
    adjusted, displacements = clips[first:], graph.displacements[clips["edge"][first:]]
    adjustments = adjusted["adjustment"]
    weights = adjusted["duration"][:, None] * (graph.kinds[adjusted["edge"], None] != "idle") * (1, 1, FOOT_RADIUS**-2)
    for _ in range(6):
        placements = _chain_clips(forward[first, :3], displacements, scale, adjustments)
        error = backward[0, :3] - placements[-1]
        error[2] = wrap_angle(error[2])
        if np.abs(error).max() < 1e-4:
            adjusted["placement"] = placements[:-1]
            slides = np.hypot(*adjustments.T[:2]) + FOOT_RADIUS * np.abs(adjustments[:, 2])
            return clips if (slides <= MAX_FOOT_SLIDE * adjusted["duration"]).all() else None
        jacobians = _jacobians(placements)
        normal_matrix = np.einsum("nab,nb,ncb->ac", jacobians, weights, jacobians) + 1e-9 * np.eye(3)
        adjustments += weights * (np.linalg.solve(normal_matrix, error) @ jacobians)
    return None


def retime_clips(graph: MotionGraph, clips: np.ndarray, delay: float) -> np.ndarray:
    """A copy that ends up to `delay` seconds later, or earlier if that is negative, by stretching the last clips."""
    clips = clips.copy()
    last = clips[-2 * MAX_ADJUSTED_CLIPS :]
    slack = graph.durations[last["edge"]] * (1 + np.sign(delay) * MAX_TIME_STRETCH) - last["duration"]
    last["duration"] += slack * np.clip(delay / (slack.sum() or 1), 0, 1)
    clips["time"] = clips["time"][:1] + np.cumsum(clips["duration"]) - clips["duration"]
    return clips


def _standing_state(placement: np.ndarray, time: float) -> np.ndarray:
    return np.array([*placement, time, STAND, 0, 0, 0, 1], float)


def _closest_pair(
    forward: np.ndarray, backward: np.ndarray, duration: float, epsilon: float
) -> tuple[float, bool, int, int]:
    """The best two states at one hub: a score of their gap and costs, whether they may be joined, and their indices.

    The two motions start `duration` seconds apart. A short walk has little time to hide a gap in, so is allowed less.
    """
    here, there = np.nonzero(forward[:, None, HUB] == backward[:, HUB])
    if not len(here):
        return np.inf, False, 0, 0
    offsets = forward[here] - backward[there]
    gaps = np.hypot(offsets[:, X], offsets[:, Y]) + HEADING_WEIGHT * np.abs(wrap_angle(offsets[:, HEADING]))
    excess = np.maximum(gaps - np.minimum(epsilon, 0.8 * MAX_FOOT_SLIDE * (duration + offsets[:, TIME]) + 1e-3), 0)
    scores = 12 * excess + 4 * (excess > 0) + 4 * gaps + forward[here, COST] + backward[there, COST]
    best = scores.argmin()
    return float(scores[best]), not excess[best], int(here[best]), int(there[best])


def _chain_clips(start: np.ndarray, displacements: np.ndarray, scale: float, adjustments: np.ndarray) -> np.ndarray:
    """The placements (clips + 1, 3) before and after clips that are played one after another from `start`."""
    placements = np.zeros((len(displacements) + 1, 3))
    placements[:, 2] = start[2] + np.append(0, np.cumsum(displacements[:, 2] + adjustments[:, 2]))
    placements[1:, :2] = np.cumsum(advance(placements[:-1], displacements, scale, adjustments)[:, :2], axis=0)
    placements[:, :2] += start[:2]
    return placements


def _jacobians(placements: np.ndarray) -> np.ndarray:
    """The derivatives (clips, 3, 3) of the last placement by each clip's adjustment."""
    cosine, sine = np.cos(placements[:-1, 2]), np.sin(placements[:-1, 2])
    x, y = (placements[-1, :2] - (placements[:-1, :2] + placements[1:, :2]) / 2).T
    jacobians = np.zeros((len(placements) - 1, 3, 3))
    jacobians[:, 0], jacobians[:, 1] = np.column_stack([cosine, -sine, -y]), np.column_stack([sine, cosine, x])
    jacobians[:, 2, 2] = 1
    return jacobians
