"""A kd-tree in any number of dimensions, with a Kuhn triangulation in each leaf."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

ROOT_SIZE = 1 << 10  # lattice units along a root cell. Corners are whole numbers, so neighbours share them exactly.
LEAF = -1


class Simplices(NamedTuple):
    """The simplex that each of some points is in."""

    cells: np.ndarray  # (points,) leaves of the tree
    states: np.ndarray  # (points, dimensions + 1) its corners
    weights: np.ndarray  # barycentric: none is negative, and they add up to 1


@dataclass(frozen=True, eq=False)
class KdTree:
    """For each of some discrete modes, a grid of root cells over one box. Any cell may be halved.

    A state is a corner of a leaf. Nodes are in the order in which they were made, so any prefix is an earlier tree.
    """

    box: np.ndarray  # (2, dimensions) its lowest and highest points
    resolution: int  # root cells along each axis
    modes: np.ndarray  # (nodes,)
    lows: np.ndarray  # (nodes, dimensions) each one's lowest corner, in lattice units
    sizes: np.ndarray  # (nodes, dimensions) in lattice units
    axes: np.ndarray  # (nodes,) that each is split across
    children: np.ndarray  # (nodes,) the lower half, which the upper follows; or `LEAF`

    @classmethod
    def uniform(cls, box: np.ndarray, mode_count: int, resolution: int) -> Self:
        """A uniform grid, with no cell split."""
        dimensions = box.shape[1]
        roots = np.indices((mode_count, *[resolution] * dimensions)).reshape(dimensions + 1, -1).T
        lows, count = roots[:, 1:] * ROOT_SIZE, len(roots)
        sizes = np.full_like(lows, ROOT_SIZE)
        return cls(box, resolution, roots[:, 0], lows, sizes, np.zeros(count, int), np.full(count, LEAF))

    def split(self, cells: np.ndarray, axes: np.ndarray) -> Self:
        """A new tree, in which each of these leaves is halved across its axis."""
        halves = self.sizes[cells] // 2 * (axes[:, None] == np.arange(self.box.shape[1]))
        lows = np.stack([self.lows[cells], self.lows[cells] + halves], axis=1).reshape(-1, self.box.shape[1])
        tree = replace(
            self,
            modes=np.append(self.modes, self.modes[cells].repeat(2)),
            lows=np.vstack([self.lows, lows]),
            sizes=np.vstack([self.sizes, (self.sizes[cells] - halves).repeat(2, axis=0)]),
            axes=np.append(self.axes, np.zeros(len(lows), int)),
            children=np.append(self.children, np.full(len(lows), LEAF)),
        )
        tree.axes[cells], tree.children[cells] = axes, len(self.modes) + 2 * np.arange(len(cells))
        return tree

    def truncate(self, node_count: int) -> Self:
        """The tree as it was when it had so many nodes."""
        kept = {name: getattr(self, name)[:node_count] for name in ("modes", "lows", "sizes", "axes")}
        return replace(self, **kept, children=np.where(self.children < node_count, self.children, LEAF)[:node_count])

    @cached_property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.children == LEAF)

    @cached_property
    def corners(self) -> np.ndarray:
        """The states (nodes, 2 ** dimensions) of each node. Bit k of a column is set for the upper side of axis k."""
        dimensions, keys, base = self.box.shape[1], self.modes[:, None], self.resolution * ROOT_SIZE + 1
        for axis in range(dimensions):
            is_upper = np.arange(1 << dimensions) >> axis & 1
            keys = keys * base + self.lows[:, axis, None] + self.sizes[:, axis, None] * is_upper
        return np.unique(keys, return_inverse=True)[1].reshape(keys.shape).astype(np.int32)

    @cached_property
    def states(self) -> tuple[np.ndarray, np.ndarray]:
        """Each state's mode (states,) and point (states, dimensions)."""
        cells, corners = np.divmod(np.unique(self.corners, return_index=True)[1], self.corners.shape[1])
        is_upper = corners[:, None] >> np.arange(self.box.shape[1]) & 1
        return self.modes[cells], self.from_lattice(self.lows[cells] + self.sizes[cells] * is_upper)

    @cached_property
    def unit(self) -> np.ndarray:
        """The size (dimensions,) of a lattice unit."""
        return (self.box[1] - self.box[0]) / (self.resolution * ROOT_SIZE)

    def from_lattice(self, lattice: np.ndarray) -> np.ndarray:
        return self.box[0] + lattice * self.unit

    def spacings(self) -> np.ndarray:
        """The shortest side along each axis (states, dimensions) of the leaves that each state is a corner of."""
        sizes = np.full(self.states[1].shape, ROOT_SIZE)
        np.minimum.at(sizes, self.corners[self.leaves], self.sizes[self.leaves, None])
        return sizes * self.unit

    def locate(self, modes: np.ndarray, points: np.ndarray) -> Simplices:
        """Finds the simplex round each point. One outside the box counts as the nearest in it."""
        lattice = np.clip((points - self.box[0]) / self.unit, 0, self.resolution * ROOT_SIZE)
        cells = np.array(modes)
        for coordinates in lattice.T:
            cells = cells * self.resolution + np.minimum(coordinates.astype(int) // ROOT_SIZE, self.resolution - 1)
        pending = np.flatnonzero(self.children[cells] != LEAF)
        while len(pending):
            nodes = cells[pending]
            cells[pending] = nodes = self.children[nodes] + (lattice[pending, self.axes[nodes]] >= self._middles[nodes])
            pending = pending[self.children[nodes] != LEAF]
        corners, weights = kuhn_simplex((lattice - self.lows[cells]) / self.sizes[cells])
        return Simplices(cells, self.corners[cells[:, None], corners], weights)

    @cached_property
    def _middles(self) -> np.ndarray:
        return (self.lows + self.sizes // 2)[np.arange(len(self.axes)), self.axes]


def kuhn_simplex(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners, as bits, of the simplex round each of `points` in the unit cube; and their barycentric weights.

    The simplex leads from the lowest corner to the highest, along the axes in descending order of the coordinates.
    """
    count, dimensions = points.shape
    order = np.argsort(-points, axis=1)
    corners, descending = np.zeros((count, dimensions + 1), int), np.zeros((count, dimensions + 2))
    corners[:, 1:] = np.cumsum(1 << order, axis=1)
    descending[:, 0], descending[:, 1:-1] = 1, np.take_along_axis(points, order, axis=1)
    return corners, descending[:, :-1] - descending[:, 1:]
