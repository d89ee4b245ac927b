"""Basis functions: tents on a grid. Each is 1 at its own peak, and falls to 0 at the peaks beside it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

from viewer.math.ground import wrap_angle


@dataclass(frozen=True, eq=False)
class Axis:
    knots: np.ndarray  # rising. What lies beyond them counts as the nearest.
    is_angle: bool = False  # then they start at -pi, and go round

    def places(self, values: ArrayLike) -> np.ndarray:
        """Knot numbers, with fractions between."""
        if self.is_angle:
            return np.interp(wrap_angle(np.asarray(values)), *self._ruler)
        return np.interp(np.asarray(values), *self._ruler)

    @cached_property
    def _ruler(self) -> tuple[np.ndarray, np.ndarray]:
        knots = np.append(self.knots, [np.pi] * self.is_angle)
        return knots, np.arange(len(knots), dtype=float)


def line(*knots: float) -> Axis:
    return Axis(np.array(knots, float))


def circle(*degrees: float) -> Axis:
    """Knots straight ahead, straight behind, and so far to either side."""
    return Axis(np.radians([-180, *(-angle for angle in degrees[::-1]), 0, *degrees]), is_angle=True)


class Tents:
    """A state is one array of values for each axis, and they broadcast together."""

    def __init__(self, *axes: Axis) -> None:
        self.axes, self.shape = axes, tuple(len(axis.knots) for axis in axes)

    def peaks(self) -> list[np.ndarray]:
        """The state at each tent's peak, (tents,) for each axis."""
        return [grid.ravel() for grid in np.meshgrid(*(axis.knots for axis in self.axes), indexing="ij")]

    def summed(self, coefficients: np.ndarray, *state: ArrayLike) -> np.ndarray:
        """The tents times their `coefficients`, which have this basis's `shape`."""
        places = np.array(self._places(state))
        flat = places.reshape(len(places), -1)
        return scipy.ndimage.map_coordinates(coefficients, flat, order=1, mode="grid-wrap").reshape(places.shape[1:])

    def heights(self, *state: ArrayLike) -> "scipy.sparse.csr_array":
        """(states, tents), for a flat list of states. Each row adds up to 1."""
        tents, heights = np.zeros((1, 1), int), np.ones((1, 1))
        for places, count in zip(self._places(state), self.shape, strict=True):
            below = places.astype(int)[:, None]
            shares = places[:, None] - below
            tents = np.hstack([tents * count + below % count, tents * count + (below + 1) % count])
            heights = np.hstack([heights * (1 - shares), heights * shares])
        starts, shape = np.arange(len(tents) + 1) * tents.shape[1], (len(tents), math.prod(self.shape))
        matrix = scipy.sparse.csr_array((np.where(heights < 1e-9, 0, heights).ravel(), tents.ravel(), starts), shape)
        matrix.eliminate_zeros()
        return matrix

    def _places(self, state: tuple[ArrayLike, ...]) -> tuple[np.ndarray, ...]:
        return np.broadcast_arrays(*(axis.places(values) for axis, values in zip(self.axes, state, strict=True)))
