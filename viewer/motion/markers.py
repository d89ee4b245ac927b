"""Points that are tracked with no skeleton: optical markers, or sensors."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import interpolate_columns, true_runs
from viewer.motion.clip import Clip
from viewer.motion.conventions import TO_Y_UP
from viewer.motion.skeleton import NO_PARENT, Skeleton

CROWD = 6  # markers, from which their spread says which way a body stands
STRAY = 4  # times as far from the middle as most markers
LEAP = 4  # times as far as a marker moves in most frames
FAR_ORIGIN = 20_000  # of any unit; beyond it, coordinates are a map's and not a room's


@dataclass(frozen=True, eq=False)
class Markers:
    names: tuple[str, ...]
    fps: float
    positions: np.ndarray  # (frames, markers, 3), NaN in a gap
    stated_unit: float | None = None  # metres, where the file says
    likely_up: str | None = None  # by its maker's habit, or a hint in it
    is_rate_stated: bool = True  # or else its rows are only numbered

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
            filled[:, marker] = interpolate_columns(frames, frames[seen], self.positions[seen, marker])
        offsets = np.zeros((count, 3), np.float32)
        skeleton = Skeleton(self.names, np.full(count, NO_PARENT), offsets, np.zeros(0, int), offsets[:0])
        return Clip(skeleton, self.fps, np.tile(quat.IDENTITY.astype(np.float32), (*gaps.shape, 1)), filled)

    def unit(self) -> float:
        """Metres in one of the file's units. Unless it says, those in which the capture would fit a room.

        The room includes the origin, so a few markers give the same answer as all of them. But a map's origin is far
        away, and so may a field's be, where heights alone show that they are in metres.
        """
        low, high = self._bounds()
        size, reaches = float(max(high - low)), np.abs([low, high]).max(axis=0)
        reach = float(reaches.max()) if reaches.max() < FAR_ORIGIN else 0
        is_in_metres = size < 25 and (reach < 25 or any(0.3 < height < 3 for height in reaches[1:]))
        return self.stated_unit or (1.0 if is_in_metres else 0.01 if size < 400 and reach < 800 else 0.001)

    def up_axis(self) -> str:
        """The likely one, by default Y, unless a body plainly stands on a floor at 0 along another."""
        low, high = self._bounds()
        seen = ~self.gaps & self.positions.any(axis=-1)
        fullest = self.positions[(frame := seen.sum(axis=1).argmax()), seen[frame]]
        heights = {axis: np.sort([low, high] @ TO_Y_UP[axis][1]) for axis in TO_Y_UP}

        def is_above_floor(axis: str, slack: float = 0.08) -> bool:
            lowest, highest = heights[axis]
            return bool(lowest > -slack * (highest - lowest))

        def spread(axis: str) -> float:
            return float(np.ptp(fullest @ TO_Y_UP[axis][1]))

        likely = self.likely_up or "y"
        if likely.startswith("-") and not is_above_floor(likely):
            likely = likely[1:]
        for rival in ("z", "y") if len(fullest) >= CROWD else ():
            if rival != likely and is_above_floor(rival, 0.02) and spread(rival) > 0:
                is_taller = spread(rival) > 1.5 * spread(likely)
                reaches_floor = heights[rival][0] < 0.15 * heights[rival][1]
                if self.likely_up is None:
                    is_up = is_taller or not is_above_floor(likely)
                else:
                    is_up = reaches_floor and (
                        is_taller or (not is_above_floor(likely) and spread(rival) > spread(likely))
                    )
                if is_up:
                    return rival
        return likely

    def _bounds(self) -> np.ndarray:
        """(2, 3) the lowest and the highest of nearly all positions. Those at exactly 0,0,0 say nothing."""
        positions = self.positions[~self.gaps]
        return np.percentile(positions[positions.any(axis=1) | ~positions.any()], [1, 99], axis=0)


def without_dropouts(positions: np.ndarray, drops_unmoved: bool = False) -> np.ndarray:
    """`positions` (frames, markers, 3) with NaN wherever one leaps to exactly 0,0,0, as trackers write for a lost one.

    One that moves through the origin keeps its place. If it `drops_unmoved`, one that is always there was never seen.
    """
    positions, at_origin = positions.copy(), (positions == 0).all(axis=-1)
    for marker in np.flatnonzero(at_origin.any(axis=0)):
        track = positions[:, marker]
        track[at_origin[:, marker]] = np.nan
        distances, steps = quat.length(track), quat.length(np.diff(track, axis=0))
        usual_step = np.nanpercentile(steps, 90) if np.isfinite(steps).any() else None
        for first, end in true_runs(at_origin[:, marker]):
            beside = [it for it in (*distances[max(first - 1, 0) : first], *distances[end : end + 1]) if it > 0]
            if usual_step is not None and beside:
                is_lost = min(beside) > LEAP * usual_step
            else:
                is_lost = drops_unmoved or len(beside) == 2
            track[first:end] = np.nan if is_lost else 0
    return positions


def without_strays(positions: np.ndarray) -> np.ndarray:
    """The indices of the markers (frames, markers, 3) that keep together, and are no reflections far from them."""
    sample = positions[:: len(positions) // 200 + 1]
    distances = np.median(quat.length(sample - np.median(sample, axis=1, keepdims=True)), axis=0)
    return np.flatnonzero((distances <= STRAY * np.percentile(distances, 75)) | (len(distances) < CROWD))


def distinct_names(labels: Iterable[str]) -> tuple[str, ...]:
    """A blank label gets its number, and a repeated one a count."""
    names, seen = [], Counter[str]()
    for number, label in enumerate(labels, 1):
        name = label.strip() or str(number)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(names)
