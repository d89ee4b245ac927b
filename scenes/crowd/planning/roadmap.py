"""A probabilistic roadmap, and waypoints through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from scenes.crowd.floors import random_points
from scenes.crowd.planning.room import TO_PASS
from scenes.crowd.planning.walls import Walls, narrowest

AREA_EACH = 3.0  # square metres for each random node
MOST_RANDOM = 6000
NEIGHBOURS = 9
ROOMY = 0.7  # metres from a wall that nobody minds
SHUNNED = 1.6  # metres about a place where a search was stuck


@dataclass(frozen=True, eq=False)
class Roadmap:
    walls: Walls
    tree: KDTree  # of the nodes
    costs: csr_array  # between nodes, both ways

    @property
    def links(self) -> np.ndarray:
        """(count, 2, 2)"""
        pairs = np.column_stack(self.costs.nonzero())
        return self.tree.data[pairs[pairs[:, 0] < pairs[:, 1]]]

    def waypoints(self, start: np.ndarray, goal: np.ndarray, shunned: Sequence[np.ndarray] = ()) -> np.ndarray | None:
        """(count, 2) from `start` to `goal`, or None if there is no way. It goes round `shunned` places if it can."""
        between, *at_ends = narrowest(self.walls, np.array([start, start, goal]), np.array([goal, start, goal]))
        if not shunned and between >= min(ROOMY, *at_ends) - 0.02:
            return np.array([start, goal])
        (entries, to_entries), (exits, from_exits) = self._in_sight(start), self._in_sight(goal)
        costs, count = self.costs, self.tree.n
        tolls = np.zeros(count)
        for place in shunned:
            tolls[self.tree.query_ball_point(place, SHUNNED)] += 15
        arrays = (costs.data + tolls[costs.indices], costs.indices, costs.indptr)
        more = (to_entries + 1e-9, entries, costs.nnz + len(entries))  # a row for the start
        extended = tuple(np.append(old, new) for old, new in zip(arrays, more, strict=True))
        joined = csr_array(extended, shape=(count + 1, count + 1))
        distances, before = dijkstra(joined, indices=count, return_predecessors=True)
        if not np.isfinite(distances[exits]).any():
            return None
        nodes = [exits[np.argmin(distances[exits] + from_exits)]]
        while before[nodes[-1]] != count:
            nodes.append(before[nodes[-1]])
        return self._straightened(np.vstack([start, self.tree.data[nodes[::-1]], goal]), shunned)

    def _in_sight(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Nodes that can be walked to in a straight line, and what that costs."""
        for count in (2 * NEIGHBOURS, 40 * NEIGHBOURS):
            distances, nodes = self.tree.query(point, np.arange(min(count, self.tree.n)) + 1)
            room = narrowest(self.walls, np.tile(point, (len(nodes), 1)), self.tree.data[nodes])
            if (is_open := room > TO_PASS - 0.02).any():
                break
        return nodes[is_open], _cost(distances, room)[is_open]

    def _straightened(self, points: np.ndarray, shunned: Sequence[np.ndarray]) -> np.ndarray:
        """Skips waypoints wherever that goes no nearer to a wall."""
        room, kept = np.minimum(narrowest(self.walls, points[:-1], points[1:]), ROOMY), [0]
        while (here := kept[-1]) < len(points) - 1:
            ahead = points[here + 1 : here + 16]
            fits = narrowest(self.walls, np.tile(points[here], (len(ahead), 1)), ahead)
            fits = fits >= np.minimum.accumulate(room[here : here + len(ahead)]) - 1e-3
            if shunned:
                lines = shapely.linestrings(np.stack(np.broadcast_arrays(points[here], ahead), axis=1))
                fits &= ~shapely.dwithin(lines, shapely.multipoints(shunned), SHUNNED / 2)
            kept.append(here + 1 + int(np.flatnonzero(fits).max(initial=0)))
        return points[kept]


def roadmap_of(floor: shapely.Geometry, walls: Walls, random: np.random.Generator) -> Roadmap:
    """Random nodes seldom fall in a doorway. So the floor is also cut into triangles, with a node on each cut."""
    free = floor.buffer(-TO_PASS, quad_segs=2).simplify(0.01)
    side = max(2.5, free.length / 12_000)
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shapely.segmentize(free, side)))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)
    middles = ((corners[:, :-1] + corners[:, 1:]) / 2).reshape(-1, 2)
    middles, sides, counts = np.unique(middles, axis=0, return_inverse=True, return_counts=True)
    sides = sides.reshape(-1, 3)
    sure = np.concatenate([sides[:, pair] for pair in combinations(range(3), 2)])
    sure = (np.cumsum(counts == 2) - 1)[sure[(counts[sure] == 2).all(axis=1)]]

    scattered = random_points(triangles, int(min(shapely.area(triangles).sum() / AREA_EACH + 8, MOST_RANDOM)), random)
    tree = KDTree(np.vstack([middles[counts == 2], scattered]))
    near = tree.query(tree.data, np.arange(1, min(NEIGHBOURS, tree.n - 1) + 1) + 1)[1]
    pairs = np.vstack([sure, np.column_stack([np.repeat(np.arange(tree.n), near.shape[1]), near.ravel()])])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    starts, ends = tree.data[pairs[:, 0]], tree.data[pairs[:, 1]]
    room = narrowest(walls, starts, ends)
    is_open = room > TO_PASS - 0.04
    costs, pairs = _cost(np.linalg.norm(ends - starts, axis=1), room)[is_open] + 1e-9, pairs[is_open]
    return Roadmap(
        walls, tree, csr_array((np.tile(costs, 2), tuple(np.vstack([pairs, pairs[:, ::-1]]).T)), (tree.n,) * 2)
    )


def _cost(lengths: np.ndarray, room: np.ndarray) -> np.ndarray:
    """People keep off walls, and shun a squeeze."""
    cramped = np.maximum(1 - room / ROOMY, 0)
    return lengths * (1 + 2 * cramped) + 6 * cramped**3
