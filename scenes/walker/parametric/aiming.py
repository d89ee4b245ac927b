"""Which blend of strikes lands on a point.

A blend of hands' places is not the place of the blended hand, so the map from knobs to places is sampled, and inverted.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from scenes.walker.fat.examples import Examples
from scenes.walker.parametric.boxes import TARGETS, knob_samples
from scenes.walker.parametric.strikes import Strikes
from viewer.math import quaternions as quat
from viewer.math.ground import to_ground
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS
from viewer.motion.humanoid import humanoid_clip

NEIGHBOURS = 12
TOLERANCE = 0.03  # metres of miss, beyond which a blend is not thrown


@dataclass(frozen=True, eq=False)
class Aim:
    """Points are as the walker sees them, from the floor under its hips."""

    strikes: Strikes
    hits: Clip  # each example's pose as it lands
    points: np.ndarray  # (samples, 3) where the hand lands for each of the space's samples

    @classmethod
    def of(cls, examples: Examples, strikes: Strikes) -> Self:
        hits = examples.graph.poses.at(examples.graph.first_frames[strikes.members] / FPS + strikes.hit)
        return cls(strikes, hits, _landings(strikes, hits, knob_samples(TARGETS, 3)))

    @cached_property
    def example_points(self) -> np.ndarray:
        return self.strikes.touch(self.hits.world_pose())

    def landings(self, knobs: np.ndarray) -> np.ndarray:
        return _landings(self.strikes, self.hits, knobs)

    def lands_on(self, point: np.ndarray, knobs: np.ndarray) -> bool:
        return bool(np.linalg.norm(self.landings(knobs[None]) - point) < TOLERANCE)

    def knobs_for(self, point: np.ndarray, box: np.ndarray) -> np.ndarray:
        """Those in `box` that land nearest to `point`, by a linear fit to the nearest samples."""
        distances = quat.length(self.points - point)
        near = np.argsort(distances)[:NEIGHBOURS]
        heed, knobs = 1 / (distances[near, None] + 0.01), knob_samples(TARGETS, 3)[near]
        fit = np.linalg.lstsq(heed * np.column_stack([knobs, np.ones(len(near))]), heed * (self.points[near] - point))[
            0
        ]
        return scipy.optimize.lsq_linear(fit[:3].T, -fit[3], (box[0], box[1] + 1e-9), "bvls").x.clip(*box)

    def best_point(self, height: float) -> np.ndarray:
        """The middle of those that it lands on at this height, or as near to it as it can."""
        level = self.points[np.argsort(np.abs(self.points[:, 1] - height))[:40]]
        flat = to_ground(level)
        spot = np.percentile(np.abs(flat), [5, 95]).mean() * np.exp(1j * np.angle(flat).mean())
        return np.array([spot.imag, height, spot.real])


def _landings(strikes: Strikes, hits: Clip, knobs: np.ndarray) -> np.ndarray:
    """(count, 3) by forward kinematics of each blend."""
    alike = hits.rotations * np.copysign(1, quat.dot(hits.rotations, hits.rotations[len(hits) // 2]))[..., None]
    weights = strikes.weight_table(knobs)
    blends = humanoid_clip(FPS, quat.normalise(np.tensordot(weights, alike, 1)), weights @ hits.translations[:, 0])
    return strikes.touch(blends.world_pose())
