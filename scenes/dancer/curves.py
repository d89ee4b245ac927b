"""Curve analysis: how much a body moves from moment to moment, and the motion beats at which it arrives."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds
from viewer.motion.humanoid import BODY_BONES, BONE, SIDES

BLUR = 1 / 12  # seconds; the eye takes no quicker change of speed for a beat
CLEAR_DIP = 0.12  # metres a second that the body's speed falls by in a motion beat of strength 0.63
LIMBS = {  # each limb's first joint, and its second
    side + first: side + second
    for chain in (("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot"))
    for side in SIDES
    for first, second in pairwise(chain)
}
ARMS, LEGS = slice(0, 4), slice(4, 8)  # of `LIMBS`


@dataclass(frozen=True, eq=False)
class Curves:
    fps: float
    displacement: np.ndarray  # (frames,) metres a second of the average joint: the global guide
    limbs: np.ndarray  # (frames, LIMBS) radians a second
    bounce: np.ndarray  # (frames,) metres a second of the hips, up or down

    @classmethod
    def of(cls, positions: np.ndarray, fps: float) -> "Curves":
        """From the humanoid's world positions (frames, bones, 3)."""
        starts, ends = (positions[:, [BONE[bone] for bone in bones]] for bones in (LIMBS, LIMBS.values()))
        rates = (
            point_speeds(positions[:, BODY_BONES], fps).mean(axis=1),
            point_speeds(quat.normalise(ends - starts), fps),
            point_speeds(positions[:, 0, 1:2], fps),
        )
        return cls(fps, *(gaussian_smooth(rate, BLUR * fps) for rate in rates))

    @property
    def upper_rhythm(self) -> np.ndarray:
        return self.limbs[:, ARMS].mean(axis=1)

    @property
    def lower_rhythm(self) -> np.ndarray:
        return self.limbs[:, LEGS].mean(axis=1)

    def motion_beats(self) -> tuple[np.ndarray, np.ndarray]:
        """The frames in which the whole body is slowest, and their strengths from 0 to 1."""
        frames, depths = self._dips(self.displacement)
        return frames, 1 - np.exp(-depths / CLEAR_DIP)

    def lesser_beats(self) -> np.ndarray:
        """The frames in which the upper or the lower body is slowest by itself."""
        return np.union1d(self._dips(self.upper_rhythm)[0], self._dips(self.lower_rhythm)[0])

    def _dips(self, curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each minimum, and how far it is below the lower of the peaks beside it."""
        falls = np.diff(curve) < 0
        frames = np.flatnonzero(falls[:-1] & ~falls[1:]) + 1
        peaks = np.maximum.reduceat(curve, np.append(0, frames))
        return frames, np.minimum(peaks[:-1], peaks[1:]) - curve[frames]
