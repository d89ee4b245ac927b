"""A motion that follows on from another. What differs between them at the transition dies away."""

from dataclasses import dataclass

import numpy as np

from scenes.walker.steps import Step, track_of
from viewer.motion.blending import inertialize
from viewer.motion.clip import Clip
from viewer.motion.root_motion import transform_root

SETTLING = 0.35  # seconds; less than any strike takes to land


@dataclass(frozen=True, eq=False)
class Joined:
    before: Step
    motion: Step

    @property
    def duration(self) -> float:
        return self.motion.duration

    @property
    def target(self) -> int:
        return self.motion.target

    @property
    def root_motion(self) -> np.ndarray:
        return self.motion.root_motion

    def clip(self) -> Clip:
        turn, end = self.before.root_motion[-1, 2], track_of(self.before)[-1]
        previous = transform_root(self.before.clip().frames(slice(-2, None)), -turn, -end * np.exp(-1j * turn))
        return inertialize(self.motion.clip(), previous, min(SETTLING, self.duration))
