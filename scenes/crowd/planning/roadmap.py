"""Rough planning: a probabilistic roadmap, the waypoints through it, and the route that a person follows along them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from scenes.crowd.floor import sample_triangles, triangulate
from scenes.crowd.planning.collision import SEARCH_WALL_CLEARANCE, WallGrid, build_wall_grid, segment_clearances
from viewer.math.filters import interpolate_columns

AREA_PER_NODE = 3.0  # square metres for each random node
MAX_RANDOM_NODES = 6000
NEIGHBOURS = 9  # the nearest nodes that each is linked to
FREE_CLEARANCE = 0.7  # metres from a wall, beyond which a link costs only its length
AVOID_RADIUS = 1.6  # metres round a point at which an earlier search was blocked

ROUTE_SPACING = 0.2  # metres between the points of a route
LANE_OFFSETS = np.array([0.1, 0.2, 0.27, 0.34, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2])  # metres to the right, to be tried
LANE_CLEARANCE = 0.6  # metres from a wall. Small offsets may go nearer, so that two people fit in a passage.
MAX_LANE_SLOPE = 0.14  # metres sideways for each metre forwards


@dataclass(frozen=True, eq=False)
class Roadmap:
    """Nodes on the free floor, linked wherever a person can walk straight from one to another."""

    walls: WallGrid
    nodes: KDTree
    costs: csr_array  # (nodes, nodes) of the links, symmetric

    @property
    def links(self) -> np.ndarray:
        """The two ends (count, 2, 2) of each link."""
        pairs = np.column_stack(self.costs.nonzero())
        return self.nodes.data[pairs[pairs[:, 0] < pairs[:, 1]]]

    def find_path(self, start: np.ndarray, goal: np.ndarray, avoid: Sequence[np.ndarray] = ()) -> np.ndarray | None:
        """The cheapest path (count, 2) from `start` to `goal`, or None. It goes round the points `avoid` if it can."""
        direct, *at_ends = segment_clearances(self.walls, np.array([start, start, goal]), np.array([goal, start, goal]))
        if not avoid and direct >= min(FREE_CLEARANCE, *at_ends) - 0.02:
            return np.array([start, goal])
        (entries, entry_costs), (exits, exit_costs) = self._visible_nodes(start), self._visible_nodes(goal)
        costs, source = self.costs, self.nodes.n  # the start becomes one more node, the last
        penalties = np.zeros(source)
        for point in avoid:
            penalties[self.nodes.query_ball_point(point, AVOID_RADIUS)] += 15
        data = np.append(costs.data + penalties[costs.indices], entry_costs + 1e-9)
        indices, row_starts = np.append(costs.indices, entries), np.append(costs.indptr, len(data))
        graph = csr_array((data, indices, row_starts), shape=(source + 1, source + 1))
        distances, predecessors = dijkstra(graph, indices=source, return_predecessors=True)
        if not np.isfinite(distances[exits]).any():
            return None
        path = [exits[np.argmin(distances[exits] + exit_costs)]]
        while predecessors[path[-1]] != source:
            path.append(predecessors[path[-1]])
        return self._shortcut(np.vstack([start, self.nodes.data[path[::-1]], goal]), avoid)

    def _visible_nodes(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Nearby nodes that can be reached from `point` in a straight line, and the cost of each."""
        for count in (2 * NEIGHBOURS, 40 * NEIGHBOURS):
            distances, nodes = self.nodes.query(point, np.arange(min(count, self.nodes.n)) + 1)
            clearances = segment_clearances(self.walls, np.tile(point, (len(nodes), 1)), self.nodes.data[nodes])
            if (is_free := clearances > SEARCH_WALL_CLEARANCE - 0.02).any():
                break
        return nodes[is_free], _link_costs(distances, clearances)[is_free]

    def _shortcut(self, path: np.ndarray, avoid: Sequence[np.ndarray]) -> np.ndarray:
        """Skips waypoints wherever the straight line goes no nearer to a wall than the path does."""
        clearances, kept = np.minimum(segment_clearances(self.walls, path[:-1], path[1:]), FREE_CLEARANCE), [0]
        while (here := kept[-1]) < len(path) - 1:
            ahead = path[here + 1 : here + 16]
            direct = segment_clearances(self.walls, np.tile(path[here], (len(ahead), 1)), ahead)
            is_free = direct >= np.minimum.accumulate(clearances[here : here + len(ahead)]) - 1e-3
            if avoid:
                lines = shapely.linestrings(np.stack(np.broadcast_arrays(path[here], ahead), axis=1))
                is_free &= ~shapely.dwithin(lines, shapely.multipoints(avoid), AVOID_RADIUS / 2)
            kept.append(here + 1 + int(np.flatnonzero(is_free).max(initial=0)))
        return path[kept]


def build_roadmap(floor: shapely.Geometry, random: np.random.Generator) -> Roadmap:
    """Builds the roadmap of a floor.

    Random nodes seldom fall in a doorway. So the free floor is also triangulated, with a node in the middle of each
    side that two triangles share, and links across each triangle.
    """
    walls, free = build_wall_grid(floor), floor.buffer(-SEARCH_WALL_CLEARANCE, quad_segs=2).simplify(0.01)
    triangles = triangulate(shapely.segmentize(free, max(2.5, free.length / 12_000)))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)
    midpoints = ((corners[:, :-1] + corners[:, 1:]) / 2).reshape(-1, 2)
    midpoints, sides, counts = np.unique(midpoints, axis=0, return_inverse=True, return_counts=True)
    sides, is_shared = sides.reshape(-1, 3), counts == 2
    across = np.concatenate([sides[:, pair] for pair in combinations(range(3), 2)])
    across = (np.cumsum(is_shared) - 1)[across[is_shared[across].all(axis=1)]]

    random_count = int(min(shapely.area(triangles).sum() / AREA_PER_NODE + 8, MAX_RANDOM_NODES))
    nodes = KDTree(np.vstack([midpoints[is_shared], sample_triangles(triangles, random_count, random)]))
    nearest = nodes.query(nodes.data, np.arange(1, min(NEIGHBOURS, nodes.n - 1) + 1) + 1)[1]
    pairs = np.vstack([across, np.column_stack([np.repeat(np.arange(nodes.n), nearest.shape[1]), nearest.ravel()])])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    starts, ends = nodes.data[pairs[:, 0]], nodes.data[pairs[:, 1]]
    clearances = segment_clearances(walls, starts, ends)
    is_free = clearances > SEARCH_WALL_CLEARANCE - 0.04
    costs, pairs = _link_costs(np.linalg.norm(ends - starts, axis=1), clearances)[is_free] + 1e-9, pairs[is_free]
    both_ways = np.vstack([pairs, pairs[:, ::-1]])
    return Roadmap(walls, nodes, csr_array((np.tile(costs, 2), tuple(both_ways.T)), (nodes.n, nodes.n)))


def build_route(waypoints: np.ndarray, walls: WallGrid, max_offset: float) -> np.ndarray:
    """Points `ROUTE_SPACING` apart, in a lane up to `max_offset` metres to the right of the waypoints.

    Shortest paths hug the same corners in both directions. Keeping right lets opposite streams pass.
    """
    line = _resample(waypoints)
    if len(line) < 40:
        return line
    tangents = np.gradient(gaussian_filter1d(line, 4, axis=0, mode="nearest"), axis=0)
    right = tangents[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-9)
    tried = LANE_OFFSETS[max_offset >= LANE_OFFSETS, None]
    points = (line + tried[..., None] * right).reshape(-1, 2)
    clearances = segment_clearances(walls, points, points).reshape(len(tried), -1)
    offsets = (tried * np.cumprod(clearances >= np.minimum(0.36 + tried / 6, LANE_CLEARANCE), axis=0)).max(axis=0)
    offsets[[0, -1]] = 0
    ramp = MAX_LANE_SLOPE * ROUTE_SPACING * np.arange(len(line))
    widening = np.minimum.accumulate(offsets - ramp) + ramp
    narrowing = np.minimum.accumulate((offsets + ramp)[::-1])[::-1] - ramp
    return _resample(line + np.minimum(widening, narrowing)[:, None] * right)


def path_length(points: np.ndarray) -> float:
    """The metres along a line through `points` (count, 2)."""
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _resample(points: np.ndarray) -> np.ndarray:
    distances = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    even = np.linspace(0, distances[-1], round(distances[-1] / ROUTE_SPACING) + 1)
    return interpolate_columns(even, distances, points)


def _link_costs(lengths: np.ndarray, clearances: np.ndarray) -> np.ndarray:
    """Lengths, with a penalty for running close to a wall and a steeper one for a narrow gap."""
    closeness = np.maximum(1 - clearances / FREE_CLEARANCE, 0)
    return lengths * (1 + 2 * closeness) + 6 * closeness**3
