"""Greedy search: grows a motion along a route, clip by clip, and backs up where a wall or a person is in the way.

Costs are in metres of walking. Turning, dawdling, straying and brushing past all cost more, which curbs wandering.
"""

import heapq
from typing import NamedTuple

import numpy as np

from scenes.crowd.planning.room import TO_PASS, TO_PASS_PEOPLE
from scenes.crowd.planning.traffic import FASTEST, RATE, people_near
from scenes.crowd.planning.walls import Walls, clearance
from viewer.motion.graph.graph import FPS, LOCOMOTION_KINDS, MotionGraph
from viewer.storage.kernels import inner_kernel, kernel

# A motion is an array (steps + 1, 9) of states, each with the edge that led to it and how fast that was played.
X, Y, HEADING, TIME, HUB, ALONG, COST, EDGE, RATE_OF = range(9)

SPACING = 0.2  # metres between the points of a route
GREED = 2.1  # what a metre nearer the end is worth
MOST_STRETCH = 0.1  # of a clip's pace
RUNNING = 1.8  # metres a second, under which nobody runs
BLOCKED = 1e9

_LOOK_AHEAD = 7  # points of the route
_SEEN = 1 << 18


class Edges(NamedTuple):
    """The travelling edges of a graph, as they are followed forwards or backwards in time."""

    way: float  # 1 or -1
    firsts: np.ndarray  # (hubs + 1,) where the edges that leave each hub start
    ids: np.ndarray  # in the graph
    hubs: np.ndarray  # that each leads to
    moves: np.ndarray  # (edges, 3) forward, left and turn
    facts: np.ndarray  # (edges, 5) seconds, metres, a cost of its own, 1 if it keeps a pace, and 1 if it runs
    frames: np.ndarray  # (edges,) the first of each
    roots: np.ndarray
    is_running: np.ndarray  # (hubs,)


class Walker(NamedTuple):
    person: int
    size: float
    speed: float  # metres a second
    due: float  # when to be at the route's end, or 0 for whenever
    route: np.ndarray  # (points, 2) `SPACING` apart


class Others(NamedTuple):
    tracks: np.ndarray
    firm: np.ndarray
    soft_cost: float  # of a second spent in someone's way, where their track is not firm


def edges_of(graph: MotionGraph, way: int) -> Edges:
    ids = graph.edges_of_kind(*LOCOMOTION_KINDS)
    ids = ids[(graph.kinds[ids] != "idle") | (graph.durations[ids] < 1.5)]  # a long wait is several short ones
    leaves, reaches = (graph.sources, graph.targets)[::way]
    ids = ids[np.argsort(leaves[ids], kind="stable")]
    moves, kinds = graph.displacements[ids].astype(float), graph.kinds[ids]
    spans = [graph.root_motion[graph.first_frames[edge] : graph.first_frames[edge + 1]] for edge in ids]
    turned = np.array([np.abs(np.diff(np.append(span[:-1:8, 2], span[-1, 2]))).sum() for span in spans])
    steady = np.isin(kinds, ("walk", "run"))
    own = 0.25 * graph.costs[ids] + np.where(steady, 0.45 * turned + 0.5 * turned**2, 0.35 * turned + 0.1)
    facts = np.column_stack([graph.durations[ids], np.hypot(*moves.T[:2]), own, steady, kinds == "run"])
    if way < 0:
        back = -(moves[:, 0] + 1j * moves[:, 1]) * np.exp(-1j * moves[:, 2])
        moves = np.column_stack([back.real, back.imag, -moves[:, 2]])
    firsts = np.searchsorted(leaves[ids], np.arange(len(graph.hubs) + 1))
    frames, is_running = graph.first_frames[ids].astype(int), np.array(graph.hubs) == "run"
    return Edges(
        float(way),
        firsts,
        ids,
        reaches[ids].astype(int),
        moves,
        facts,
        frames,
        graph.root_motion.astype(float),
        is_running,
    )


@kernel
def grow(
    start: np.ndarray, far: int, edges: Edges, walker: Walker, walls: Walls, others: Others, seed: int, budget: int
) -> np.ndarray:
    """A motion from the state `start` to point `far` of the route, or else the one that got furthest.

    With a `seed` above 0, its first clip is a random one.
    """
    np.random.seed(seed)  # noqa: NPY002, since numba keeps its own
    widest = max([edges.firsts[hub + 1] - edges.firsts[hub] for hub in range(len(edges.firsts) - 1)])
    states, parents = np.empty((budget * widest + 1, 9)), np.empty(budget * widest + 1, np.int64)
    seen, lists = np.zeros(min(_SEEN, 64 * budget), np.bool_), np.empty((61, len(others.firm) + 2), np.int64)
    for row in range(len(lists)):
        lists[row, 0] = 0
    for column in range(9):
        states[0, column] = start[column]
    waiting, count, best, steps = [(0.0, 0, 0)], 1, 0, 0
    while waiting and steps < budget:
        _, index, edge = heapq.heappop(waiting)
        state = states[index]
        if index:
            key = _key(state) % len(seen)
            if seen[key]:
                continue
            strain = _strain(states[parents[index]], state, edge, edges, walker, walls, others, lists)
            if strain >= BLOCKED:
                continue
            seen[key], state[COST] = True, state[COST] + strain
            if best == 0 or state[ALONG] > states[best, ALONG]:
                best = index
            if state[ALONG] >= far:
                break
        steps += 1
        pace = _pace(state, edges.way, walker)
        for edge in range(edges.firsts[int(state[HUB])], edges.firsts[int(state[HUB]) + 1]):
            if pace > RUNNING or not edges.facts[edge, 4] or edges.is_running[int(state[HUB])]:
                promise = _follow(state, edge, edges, walker, pace, states[count])
                if seed and not index:
                    promise += 5 * np.random.random()  # noqa: NPY002
                heapq.heappush(waiting, (promise, count, edge))
                parents[count], count = index, count + 1

    length, index = 1, best
    while index:
        length, index = length + 1, parents[index]
    motion, index = np.empty((length, 9)), best
    for step in range(length - 1, -1, -1):
        for column in range(9):
            motion[step, column] = states[index, column]
        index = parents[index] if index else 0
    return motion


@inner_kernel
def _key(state: np.ndarray) -> int:
    """The same for states that are too alike for both to be worth following."""
    key = int(state[HUB])
    for value in (state[X] / 0.22, state[Y] / 0.22, state[HEADING] % (2 * np.pi) / 0.3, state[TIME] / 0.7):
        key = (key * 1_000_003 + int(np.floor(value))) % 2_147_483_647
    return key


@inner_kernel
def _pace(state: np.ndarray, way: float, walker: Walker) -> float:
    """Someone who is late hurries, and someone who is early slows down."""
    if not walker.due or way < 0:
        return walker.speed
    left, cushion = (len(walker.route) - 1 - state[ALONG]) * SPACING, 2.5  # seconds that keep the last steps calm
    pace = (left + cushion * walker.speed) / max(walker.due - state[TIME] + cushion, 1.0)
    return min(max(walker.speed + 1.6 * (pace - walker.speed), 0.55), 3.6)


@inner_kernel
def _follow(state: np.ndarray, edge: int, edges: Edges, walker: Walker, pace: float, after: np.ndarray) -> float:
    """Fills in the state `after` an edge. Returns its cost less what its progress is worth."""
    seconds, metres = edges.facts[edge, 0], edges.facts[edge, 1] * walker.size
    own, is_steady = edges.facts[edge, 2], edges.facts[edge, 3]
    rate = min(max(pace * seconds / metres, 1 - MOST_STRETCH), 1 + MOST_STRETCH) if is_steady else 1.0
    cosine, sine = np.cos(state[HEADING]) * walker.size, np.sin(state[HEADING]) * walker.size
    x = state[X] + cosine * edges.moves[edge, 0] - sine * edges.moves[edge, 1]
    y = state[Y] + sine * edges.moves[edge, 0] + cosine * edges.moves[edge, 1]
    heading, due = state[HEADING] + edges.moves[edge, 2], pace * seconds / rate
    cost = state[COST] + own + (max(metres, due) + abs(metres - due) if is_steady else metres + 0.5 * seconds)

    route, along, astray = walker.route, 0, BLOCKED
    for point in range(max(int(state[ALONG]) - 3, 0), min(int(state[ALONG] + 1.4 * metres / SPACING) + 3, len(route))):
        distance = (route[point, 0] - x) ** 2 + (route[point, 1] - y) ** 2
        if distance < astray:
            along, astray = point, distance
    ahead = min(along + _LOOK_AHEAD, len(route) - 1)
    dx, dy = route[ahead, 0] - x, route[ahead, 1] - y
    aim = edges.way * (dx * np.cos(heading) + dy * np.sin(heading)) / np.sqrt(dx * dx + dy * dy + 1e-9)
    cost += 0.12 * astray * seconds

    after[X], after[Y], after[HEADING], after[TIME] = x, y, heading, state[TIME] + edges.way * seconds / rate
    after[HUB], after[ALONG], after[COST], after[EDGE], after[RATE_OF] = (
        edges.hubs[edge],
        along,
        cost,
        edges.ids[edge],
        rate,
    )
    return cost - GREED * along * SPACING + 0.5 * astray + 1.5 * np.arccos(min(max(aim, -1.0), 1.0))


@inner_kernel
def _strain(
    before: np.ndarray,
    after: np.ndarray,
    edge: int,
    edges: Edges,
    walker: Walker,
    walls: Walls,
    others: Others,
    lists: np.ndarray,
) -> float:
    """What passing close to walls and people costs on the way between two states, or `BLOCKED`."""
    start, end = (before, after) if edges.way > 0 else (after, before)
    seconds, tracks = end[TIME] - start[TIME], others.tracks
    nearby = lists[_nearby(start, edges.facts[edge, 1] + FASTEST / 2 * seconds, tracks, lists)]

    cosine, sine, strain = np.cos(start[HEADING]) * walker.size, np.sin(start[HEADING]) * walker.size, 0.0
    for tick in range(int(np.floor(start[TIME] * RATE)) + 1, int(np.floor(end[TIME] * RATE)) + 1):
        root = edges.roots[
            edges.frames[edge] + int((tick / RATE - start[TIME]) / seconds * edges.facts[edge, 0] * FPS + 0.5)
        ]
        x, y = start[X] + cosine * root[0] - sine * root[1], start[Y] + sine * root[0] + cosine * root[1]
        room = clearance(walls, x, y)
        if room < TO_PASS:
            return BLOCKED
        strain += 5 * max(0.48 - room, 0) / RATE
        row = tracks[min(max(tick, 0), len(tracks) - 1)]
        for other in nearby[2 : 2 + nearby[1]]:
            room = (row[other, 0] - x) ** 2 + (row[other, 1] - y) ** 2
            if room > 0.81 or other == walker.person:
                continue
            room = np.sqrt(room)
            if room < TO_PASS_PEOPLE and tick < others.firm[other]:
                return BLOCKED
            strain += (1.5 * (0.9 - room) + others.soft_cost * (room < TO_PASS_PEOPLE + 0.05)) / RATE
    return strain


@inner_kernel
def _nearby(state: np.ndarray, reach: float, tracks: np.ndarray, lists: np.ndarray) -> int:
    """The row of `lists` that has those who may come within `reach`, after a key and a count. Like states share it."""
    column, row, second = np.floor(state[X]), np.floor(state[Y]), np.floor(state[TIME])
    key = int(((column * 4099 + row) * 4099 + second) * 32 + np.ceil(reach / 2))
    listed = lists[key % len(lists)]
    if listed[0] != key:
        places = tracks[min(max(int((second + 0.5) * RATE), 0), len(tracks) - 1)]
        listed[0], listed[1] = (
            key,
            people_near(places, column + 0.5, row + 0.5, 2.5 + 2 * np.ceil(reach / 2), listed[2:]),
        )
    return key % len(lists)
