"""A step that is a weighted blend of examples, aligned in time at their footfalls."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from scenes.walker.fat.examples import Examples
from viewer.motion.blending import align_times
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS

Weights = Mapping[int, float]  # by example, or by hub. They add up to 1.
LOCALITY = 1e-3  # how much nearness counts against a miss


@dataclass(frozen=True, eq=False)
class Mix:
    """It starts and ends in the same blend of its examples' hubs."""

    examples: Examples
    weights: Weights
    paces: tuple[float, float] = (1.0, 1.0)  # of playing, at its start and its end

    def mean(self, values: np.ndarray) -> float:
        """Of a value for each example."""
        return float(sum(weight * values[edge] for edge, weight in self.weights.items()))

    @cached_property
    def duration(self) -> float:
        return 2 * self.mean(self.examples.graph.durations) / sum(self.paces)

    @property
    def target(self) -> int:
        return int(self.examples.graph.targets[max(self.weights, key=self.weights.__getitem__)])

    @cached_property
    def root_motion(self) -> np.ndarray:
        return np.tensordot(list(self.weights.values()), self.examples.graph.root_motion_at(self.frames()), 1)

    def frames(self) -> np.ndarray:
        """(examples, frames): the places among the graph's frames that are blended at each moment."""
        edges, (first, last) = list(self.weights), self.paces
        keys = np.array([self.examples.footfalls[edge].keys for edge in edges])
        along = np.linspace(0, 1, max(round(self.duration * FPS), 6) + 1)
        phases = along * (2 * first + (last - first) * along) / (first + last)
        frames = align_times(keys, list(self.weights.values()), phases, is_smooth=True)
        return self.examples.graph.first_frames[edges, None] + frames

    def clip(self) -> Clip:
        return self.examples.graph.blend(self.frames(), list(self.weights.values()), self.duration)


def convex_weights(points: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Of the nearest `points` (count, axes) whose weighted mean is `asked`, or is as near to it as any can be.

    Least squares with a slight preference for near points gives the Delaunay simplex's barycentric weights, and needs
    no special case for points in a line or a request outside them.
    """
    gaps = points - asked
    rows = np.vstack([gaps.T, 1 + LOCALITY * (gaps**2).sum(axis=1), np.full(len(gaps), 100.0)])
    weights = scipy.optimize.nnls(rows, np.append(np.zeros(len(rows) - 1), 100.0), maxiter=30 * len(gaps))[0]
    return weights / weights.sum()
