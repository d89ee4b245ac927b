"""Long humanoid clips in under a third of the memory, for the cache and for crossing between processes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.retarget import humanoid_clip

_ONE = 32767


@dataclass(frozen=True, eq=False)
class PackedClip:
    fps: float
    rotations: np.ndarray  # (frames, bones, 4) int16, good to 0.004 degrees
    hips: np.ndarray  # (frames, 3)

    @classmethod
    def of(cls, clip: Clip) -> "PackedClip":
        return cls(clip.fps, (clip.rotations * _ONE).round().astype(np.int16), clip.translations[:, 0].copy())

    @classmethod
    def joined(cls, parts: list["PackedClip"]) -> "PackedClip":
        rotations, hips = zip(*((part.rotations, part.hips) for part in parts), strict=True)
        return cls(parts[0].fps, np.concatenate(rotations), np.concatenate(hips))

    def __len__(self) -> int:
        return len(self.hips)

    def at(self, times: ArrayLike, fps: float | None = None) -> Clip:
        """The poses at `times` (count,), as the frames of a clip. Outside the clip the pose holds."""
        frames = np.clip(np.asarray(times) * self.fps, 0, len(self) - 1)
        before = frames.astype(int)
        after, amount = np.minimum(before + 1, len(self) - 1), (frames - before).astype(np.float32)[:, None]
        start, end = (self.rotations[which].astype(np.float32) for which in (before, after))
        # Neighbouring frames are so close that a straight line is as good as an arc.
        rotations = quat.normalise(
            start * (1 - amount)[..., None] + end * np.copysign(amount, quat.dot(start, end))[..., None]
        )
        return humanoid_clip(fps or self.fps, rotations, self.hips[before] * (1 - amount) + self.hips[after] * amount)
