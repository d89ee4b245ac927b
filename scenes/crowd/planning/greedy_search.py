"""Greedy best-first search of the motion graph: grows a motion along a route, and backtracks from collisions.

Costs are in metres of walking. Turning, a wrong speed, leaving the route and passing close all add to them, which curbs
the wandering that Sung, Kovar and Gleicher report.
"""

import heapq
from typing import NamedTuple

import numpy as np

from scenes.crowd.planning import collision
from scenes.crowd.planning.collision import SEARCH_SEPARATION, TICK_RATE, MovingObstacles, WallGrid
from scenes.crowd.planning.roadmap import ROUTE_SPACING
from viewer.motion.graph.graph import FPS, LOCOMOTION_KINDS, MotionGraph
from viewer.storage.kernels import inner_kernel, kernel

# A motion is an array (clips + 1, STATE_SIZE) of states, and these are its columns. PROGRESS is the index of the
# nearest point of the route. EDGE is the graph's edge that led to the state, and RATE its playback rate.
STATE_SIZE = 9
X, Y, HEADING, TIME, HUB, PROGRESS, COST, EDGE, RATE = range(STATE_SIZE)

HEURISTIC_WEIGHT = 2.1  # the cost that a metre of progress is worth
MAX_RATE_CHANGE = 0.1  # as a fraction of a clip's own playback rate
MIN_RUNNING_SPEED = 1.8  # metres a second; nobody who wants less starts to run
LOOK_AHEAD = 7  # points of the route, to the one that a person should face
BLOCKED = 1e9  # the cost of a collision
MAX_VISITED_SLOTS, NEARBY_SLOTS = 1 << 18, 61  # the sizes of two hash tables


class SearchGraph(NamedTuple):
    """The locomotion edges of a motion graph, sorted by the hub that they leave in one direction of time."""

    direction: float  # 1 for forwards, or -1 for backwards
    first_edges: np.ndarray  # (hubs + 1,) where each hub's edges start
    is_running_hub: np.ndarray  # (hubs,)
    root_motion: np.ndarray  # the motion graph's, which always runs forwards
    ids: np.ndarray  # (edges,) in the motion graph. The arrays below also have an entry for each edge.
    targets: np.ndarray  # hubs
    first_frames: np.ndarray
    displacements: np.ndarray  # (edges, 3) metres ahead and to the left, and radians turned
    durations: np.ndarray
    lengths: np.ndarray  # metres
    costs: np.ndarray  # of its warping and turning, wherever it is played
    is_steady: np.ndarray  # whether it is a walk or a run, whose rate may change
    is_run: np.ndarray


class Agent(NamedTuple):
    """The person whom a search is for."""

    person: int
    scale: float
    speed: float  # preferred, in metres a second
    deadline: float  # when to be at the route's end, or 0 for any time
    route: np.ndarray  # (points, 2) `ROUTE_SPACING` apart


def build_search_graph(graph: MotionGraph, direction: int) -> SearchGraph:
    """Prepares `graph` for a search forwards (1) or backwards (-1) in time."""
    ids = graph.edges_of_kind(*LOCOMOTION_KINDS)
    ids = ids[(graph.kinds[ids] != "idle") | (graph.durations[ids] < 1.5)]  # a long wait is several short ones
    sources, targets = (graph.sources, graph.targets)[::direction]
    ids = ids[np.argsort(sources[ids], kind="stable")]
    displacements, is_steady = graph.displacements[ids].astype(float), np.isin(graph.kinds[ids], ("walk", "run"))
    lengths = np.hypot(*displacements.T[:2])
    yaws = [graph.root_motion[graph.first_frames[edge] : graph.first_frames[edge + 1], 2] for edge in ids]
    turns = np.array([np.abs(np.diff(np.append(yaw[:-1:8], yaw[-1]))).sum() for yaw in yaws])
    costs = 0.25 * graph.costs[ids] + np.where(is_steady, 0.45 * turns + 0.5 * turns**2, 0.35 * turns + 0.1)
    if direction < 0:
        offsets = -(displacements[:, 0] + 1j * displacements[:, 1]) * np.exp(-1j * displacements[:, 2])
        displacements = np.column_stack([offsets.real, offsets.imag, -displacements[:, 2]])
    return SearchGraph(
        direction=float(direction),
        first_edges=np.searchsorted(sources[ids], np.arange(len(graph.hubs) + 1)),
        is_running_hub=np.array(graph.hubs) == "run",
        root_motion=graph.root_motion.astype(float),
        ids=ids,
        targets=targets[ids].astype(int),
        first_frames=graph.first_frames[ids].astype(int),
        displacements=displacements,
        durations=graph.durations[ids],
        lengths=lengths,
        costs=costs.astype(float),
        is_steady=is_steady,
        is_run=graph.kinds[ids] == "run",
    )


@kernel
def grow_motion(
    start: np.ndarray,
    target: int,
    graph: SearchGraph,
    agent: Agent,
    walls: WallGrid,
    others: MovingObstacles,
    seed: int,
    max_expansions: int,
) -> np.ndarray:
    """A collision-free motion from the state `start` to point `target` of the route, or else the one that got furthest.

    With a `seed` above 0, the first clip is chosen at random. An edge is tested for collisions only when its state
    leaves the queue, since most never do.
    """
    np.random.seed(seed)  # noqa: NPY002, since numba keeps its own generator
    max_degree = max([graph.first_edges[hub + 1] - graph.first_edges[hub] for hub in range(len(graph.first_edges) - 1)])
    capacity = max_expansions * max_degree + 1
    states, parents = np.empty((capacity, STATE_SIZE)), np.empty(capacity, np.int64)  # the search tree
    is_visited = np.zeros(min(MAX_VISITED_SLOTS, 64 * max_expansions), np.bool_)
    nearby_cache = np.empty((NEARBY_SLOTS, len(others.reserved_until) + 2), np.int64)
    for slot in range(NEARBY_SLOTS):
        nearby_cache[slot, 0] = 0
    for column in range(STATE_SIZE):
        states[0, column] = start[column]
    queue, count, best, expansions = [(0.0, 0, 0)], 1, 0, 0
    while queue and expansions < max_expansions:
        _, index, edge = heapq.heappop(queue)
        state = states[index]
        if index:
            slot = _state_hash(state) % len(is_visited)
            if is_visited[slot]:
                continue
            cost = _collision_cost(states[parents[index]], state, edge, graph, agent, walls, others, nearby_cache)
            if cost >= BLOCKED:
                continue
            is_visited[slot], state[COST] = True, state[COST] + cost
            if best == 0 or state[PROGRESS] > states[best, PROGRESS]:
                best = index
            if state[PROGRESS] >= target:
                break
        expansions += 1
        speed, hub = _desired_speed(state, graph.direction, agent), int(state[HUB])
        for edge in range(graph.first_edges[hub], graph.first_edges[hub + 1]):
            if speed > MIN_RUNNING_SPEED or not graph.is_run[edge] or graph.is_running_hub[hub]:
                priority = _take_edge(state, edge, graph, agent, speed, states[count])
                if seed and not index:
                    priority += 5 * np.random.random()  # noqa: NPY002
                heapq.heappush(queue, (priority, count, edge))
                parents[count], count = index, count + 1

    length, index = 1, best
    while index:
        length, index = length + 1, parents[index]
    motion, index = np.empty((length, STATE_SIZE)), best
    for step in range(length - 1, -1, -1):
        for column in range(STATE_SIZE):
            motion[step, column] = states[index, column]
        index = parents[index] if index else 0
    return motion


@inner_kernel
def _state_hash(state: np.ndarray) -> int:
    """A hash of the quantised state, so that only one of several that are much alike is expanded."""
    key = int(state[HUB])
    for value in (state[X] / 0.22, state[Y] / 0.22, state[HEADING] % (2 * np.pi) / 0.3, state[TIME] / 0.7):
        key = (key * 1_000_003 + int(np.floor(value))) % 2_147_483_647
    return key


@inner_kernel
def _desired_speed(state: np.ndarray, direction: float, agent: Agent) -> float:
    """The agent's preferred speed, raised if they are late for their deadline and lowered if they are early."""
    if not agent.deadline or direction < 0:
        return agent.speed
    distance = (len(agent.route) - 1 - state[PROGRESS]) * ROUTE_SPACING
    padding = 2.5  # seconds of walking past the end, which keep the speed steady in the last steps
    needed = (distance + padding * agent.speed) / max(agent.deadline - state[TIME] + padding, 1.0)
    return min(max(agent.speed + 1.6 * (needed - agent.speed), 0.55), 3.6)


@inner_kernel
def _take_edge(state: np.ndarray, edge: int, graph: SearchGraph, agent: Agent, speed: float, out: np.ndarray) -> float:
    """Writes the state after `edge` to `out`, and returns its priority: its cost plus the heuristic."""
    duration, length, is_steady = graph.durations[edge], graph.lengths[edge] * agent.scale, graph.is_steady[edge]
    rate = min(max(speed * duration / length, 1 - MAX_RATE_CHANGE), 1 + MAX_RATE_CHANGE) if is_steady else 1.0
    cosine, sine = np.cos(state[HEADING]) * agent.scale, np.sin(state[HEADING]) * agent.scale
    x = state[X] + cosine * graph.displacements[edge, 0] - sine * graph.displacements[edge, 1]
    y = state[Y] + sine * graph.displacements[edge, 0] + cosine * graph.displacements[edge, 1]
    heading, desired_length = state[HEADING] + graph.displacements[edge, 2], speed * duration / rate
    travel_cost = max(length, desired_length) + abs(length - desired_length) if is_steady else length + 0.5 * duration
    cost = state[COST] + graph.costs[edge] + travel_cost

    route, progress, deviation = agent.route, 0, BLOCKED  # the deviation is the squared distance from the route
    end = min(int(state[PROGRESS] + 1.4 * length / ROUTE_SPACING) + 3, len(route))
    for point in range(max(int(state[PROGRESS]) - 3, 0), end):
        squared = (route[point, 0] - x) ** 2 + (route[point, 1] - y) ** 2
        if squared < deviation:
            progress, deviation = point, squared
    ahead = min(progress + LOOK_AHEAD, len(route) - 1)
    dx, dy = route[ahead, 0] - x, route[ahead, 1] - y
    alignment = graph.direction * (dx * np.cos(heading) + dy * np.sin(heading)) / np.sqrt(dx * dx + dy * dy + 1e-9)
    cost += 0.12 * deviation * duration

    out[X], out[Y], out[HEADING], out[TIME] = x, y, heading, state[TIME] + graph.direction * duration / rate
    out[HUB], out[EDGE], out[RATE] = graph.targets[edge], graph.ids[edge], rate
    out[PROGRESS], out[COST] = progress, cost
    heading_error = np.arccos(min(max(alignment, -1.0), 1.0))
    return cost - HEURISTIC_WEIGHT * progress * ROUTE_SPACING + 0.5 * deviation + 1.5 * heading_error


@inner_kernel
def _collision_cost(
    parent: np.ndarray,
    child: np.ndarray,
    edge: int,
    graph: SearchGraph,
    agent: Agent,
    walls: WallGrid,
    others: MovingObstacles,
    nearby_cache: np.ndarray,
) -> float:
    """The cost of passing close to walls and people on the edge between two states, or `BLOCKED` if it collides."""
    start, end = (parent, child) if graph.direction > 0 else (child, parent)
    duration, tracks = end[TIME] - start[TIME], others.tracks
    radius = graph.lengths[edge] + collision.MAX_SPEED / 2 * duration
    nearby = nearby_cache[_cache_nearby(start, radius, tracks, nearby_cache)]

    cosine, sine, cost = np.cos(start[HEADING]) * agent.scale, np.sin(start[HEADING]) * agent.scale, 0.0
    for tick in range(int(np.floor(start[TIME] * TICK_RATE)) + 1, int(np.floor(end[TIME] * TICK_RATE)) + 1):
        frame = int((tick / TICK_RATE - start[TIME]) / duration * graph.durations[edge] * FPS + 0.5)
        root = graph.root_motion[graph.first_frames[edge] + frame]
        x, y = start[X] + cosine * root[0] - sine * root[1], start[Y] + sine * root[0] + cosine * root[1]
        clearance = collision.wall_clearance(walls, x, y)
        if clearance < collision.SEARCH_WALL_CLEARANCE:
            return BLOCKED
        cost += 5 * max(0.48 - clearance, 0) / TICK_RATE
        points = tracks[min(max(tick, 0), len(tracks) - 1)]
        for other in nearby[2 : 2 + nearby[1]]:
            squared = (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2
            if squared > 0.81 or other == agent.person:
                continue
            distance = np.sqrt(squared)
            if distance < SEARCH_SEPARATION and tick < others.reserved_until[other]:
                return BLOCKED
            cost += (1.5 * (0.9 - distance) + others.overlap_cost * (distance < SEARCH_SEPARATION + 0.05)) / TICK_RATE
    return cost


@inner_kernel
def _cache_nearby(state: np.ndarray, radius: float, tracks: np.ndarray, cache: np.ndarray) -> int:
    """The index of a row of `cache` that holds a key, a count, and the people who may come within `radius` of `state`.

    States in the same square metre and second share a row.
    """
    column, row, second = np.floor(state[X]), np.floor(state[Y]), np.floor(state[TIME])
    key = int(((column * 4099 + row) * 4099 + second) * 32 + np.ceil(radius / 2))
    entry = cache[key % len(cache)]
    if entry[0] != key:
        points = tracks[min(max(int((second + 0.5) * TICK_RATE), 0), len(tracks) - 1)]
        entry[0] = key
        entry[1] = collision.list_nearby(points, column + 0.5, row + 0.5, 2.5 + 2 * np.ceil(radius / 2), entry[2:])
    return key % len(cache)
