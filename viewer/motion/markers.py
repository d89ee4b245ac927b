"""Points that are tracked with no skeleton: optical markers, or sensors."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.skeleton import NO_PARENT, Skeleton

CROWD = 6  # markers, from which their spread says which way a body stands
STRAY = 4  # times as far from the middle as most markers


@dataclass(frozen=True, eq=False)
class Markers:
    names: tuple[str, ...]
    fps: float
    positions: np.ndarray  # (frames, markers, 3), NaN in a gap
    stated_unit: float | None = None  # metres, where the file says
    stated_up: str | None = None

    @property
    def gaps(self) -> np.ndarray:
        """(frames, markers)"""
        return ~np.isfinite(self.positions).all(axis=-1)

    def as_clip(self) -> Clip:
        """Each marker is a root. It crosses its gaps in a straight line; one that is never seen joins the others."""
        gaps, frames, count = self.gaps, np.arange(len(self.positions)), len(self.names)
        filled = np.empty(self.positions.shape, np.float32)
        filled[:] = np.median(self.positions[~gaps], axis=0)
        for marker in np.flatnonzero(~gaps.all(axis=0)):
            seen = ~gaps[:, marker]
            filled[:, marker] = resampled(frames, frames[seen], self.positions[seen, marker])
        offsets = np.zeros((count, 3), np.float32)
        skeleton = Skeleton(self.names, np.full(count, NO_PARENT), offsets, np.zeros(0, int), offsets[:0])
        return Clip(skeleton, self.fps, np.tile(quat.IDENTITY.astype(np.float32), (*gaps.shape, 1)), filled)

    def unit(self) -> float:
        """Metres in one of the file's units. Unless it says, they are those in which the capture would fit a room."""
        size = float(np.ptp(np.percentile(self.positions[~self.gaps], [1, 99], axis=0), axis=0).max())
        return self.stated_unit or (1.0 if size < 25 else 0.01 if size < 400 else 0.001)

    def up_axis(self) -> str:
        """Unless the file says, Y. It is Z if only that stays above a floor at 0, or a body stands along it."""
        if self.stated_up:
            return self.stated_up
        low, high = np.percentile(self.positions[~self.gaps], [1, 99], axis=0)
        _, y_fits, z_fits = low > (0, -0.08, -0.02) * (high - low)
        if y_fits != z_fits or not z_fits:
            return "z" if z_fits and high[2] > low[2] and len(self.names) >= CROWD else "y"
        fullest = self.gaps.sum(axis=1).argmin()
        _, y_spread, z_spread = np.ptp(self.positions[fullest, ~self.gaps[fullest]], axis=0)
        return "z" if len(self.names) >= CROWD and z_spread > 1.5 * y_spread else "y"


def without_strays(positions: np.ndarray) -> np.ndarray:
    """The indices of the markers (frames, markers, 3) that keep together, and are no reflections far from them."""
    sample = positions[:: len(positions) // 200 + 1]
    distances = np.median(quat.length(sample - np.median(sample, axis=1, keepdims=True)), axis=0)
    return np.flatnonzero((distances <= STRAY * np.percentile(distances, 75)) | (len(distances) < CROWD))


def resampled(times: np.ndarray, known_times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` (known, axes) at `times`, joined by straight lines and held at both ends."""
    return np.stack([np.interp(times, known_times, axis) for axis in values.T], axis=-1)


def distinct_names(labels: Iterable[str]) -> tuple[str, ...]:
    """A blank label gets its number, and a repeated one a count."""
    names, seen = [], Counter[str]()
    for number, label in enumerate(labels, 1):
        name = label.strip() or str(number)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(names)
