"""Hat ("tent") basis functions on a grid. Each is 1 at its own knot, and falls linearly to 0 at the next knots."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from viewer.math.ground import wrap_angle


@dataclass(frozen=True, eq=False)
class GridAxis:
    """The knots along one coordinate of the state."""

    knots: np.ndarray  # ascending. A value beyond them counts as the nearest.
    is_angle: bool = False  # then they start at -pi, and wrap round

    def indices(self, values: ArrayLike) -> np.ndarray:
        """The fractional knot number of each value."""
        return np.interp(wrap_angle(np.asarray(values)) if self.is_angle else np.asarray(values), *self._lookup)

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, np.ndarray]:
        knots = np.append(self.knots, [np.pi] * self.is_angle)
        return knots, np.arange(len(knots), dtype=float)


def linear_axis(*knots: float) -> GridAxis:
    """An axis that does not wrap round."""
    return GridAxis(np.array(knots, float))


def angle_axis(*degrees: float) -> GridAxis:
    """An axis of radians, with knots straight ahead, straight behind, and at these `degrees` to either side."""
    return GridAxis(np.radians([-180, *(-angle for angle in degrees[::-1]), 0, *degrees]), is_angle=True)


class TentBasis:
    """The product of the tents along several axes. States are given as one array for each axis, which broadcast."""

    def __init__(self, *axes: GridAxis) -> None:
        self.axes, self.shape = axes, tuple(len(axis.knots) for axis in axes)

    def knot_states(self) -> list[np.ndarray]:
        """The state at each tent's peak, as (tents,) for each axis."""
        return [grid.ravel() for grid in np.meshgrid(*(axis.knots for axis in self.axes), indexing="ij")]

    def evaluate(self, coefficients: np.ndarray, *state: ArrayLike) -> np.ndarray:
        """The sum of the tents times their `coefficients`, which have this basis's `shape`."""
        indices = np.array(self._indices(state))
        flat = indices.reshape(len(indices), -1)
        return scipy.ndimage.map_coordinates(coefficients, flat, order=1, mode="grid-wrap").reshape(indices.shape[1:])

    def matrix(self, *state: ArrayLike) -> "scipy.sparse.csr_array":
        """The height of each tent at a flat list of states, (states, tents). Each row adds up to 1."""
        tents, heights = np.zeros((1, 1), int), np.ones((1, 1))
        for indices, count in zip(self._indices(state), self.shape, strict=True):
            below = indices.astype(int)[:, None]
            fractions = indices[:, None] - below
            tents = np.hstack([tents * count + below % count, tents * count + (below + 1) % count])
            heights = np.hstack([heights * (1 - fractions), heights * fractions])
        starts, shape = np.arange(len(tents) + 1) * tents.shape[1], (len(tents), math.prod(self.shape))
        matrix = scipy.sparse.csr_array((np.where(heights < 1e-9, 0, heights).ravel(), tents.ravel(), starts), shape)
        matrix.eliminate_zeros()
        return matrix

    def _indices(self, state: tuple[ArrayLike, ...]) -> tuple[np.ndarray, ...]:
        return np.broadcast_arrays(*(axis.indices(values) for axis, values in zip(self.axes, state, strict=True)))
