"""Markers: points that are tracked with no skeleton, whether optically or by sensors."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import interpolate_columns, true_runs
from viewer.motion.clip import Clip
from viewer.motion.conventions import TO_Y_UP
from viewer.motion.skeleton import NO_PARENT, Skeleton

MIN_BODY_MARKERS = 6  # from which the markers' spread says which way a body stands
OUTLIER_RATIO = 4  # an outlier is this many times as far from the middle as most markers
DROPOUT_RATIO = 4  # a jump to the origin is a dropout if it is this many times a marker's usual step
MAX_ROOM_COORDINATE = 20_000  # in any unit; beyond it, coordinates are a map's


@dataclass(frozen=True, eq=False)
class Markers:
    """The markers of one file, in its own units and axes."""

    names: tuple[str, ...]
    fps: float
    positions: np.ndarray  # (frames, markers, 3), NaN in a gap
    stated_unit: float | None = None  # metres, where the file says
    likely_up: str | None = None  # by the vendor's convention, or a hint in the file
    is_rate_stated: bool = True  # False if the file's rows are only numbered, so that `fps` is a guess

    @property
    def gaps(self) -> np.ndarray:
        """Whether each marker was lost in each frame, (frames, markers)."""
        return ~np.isfinite(self.positions).all(axis=-1)

    def to_clip(self) -> Clip:
        """A clip with a root for each marker. Gaps are interpolated, and a marker never seen rests at the median."""
        gaps, frames, count = self.gaps, np.arange(len(self.positions)), len(self.names)
        filled = np.empty(self.positions.shape, np.float32)
        filled[:] = np.median(self.positions[~gaps], axis=0)
        for marker in np.flatnonzero(~gaps.all(axis=0)):
            seen = ~gaps[:, marker]
            filled[:, marker] = interpolate_columns(frames, frames[seen], self.positions[seen, marker])
        offsets = np.zeros((count, 3), np.float32)
        skeleton = Skeleton(self.names, np.full(count, NO_PARENT), offsets, np.zeros(0, int), offsets[:0])
        return Clip(skeleton, self.fps, np.tile(quat.IDENTITY.astype(np.float32), (*gaps.shape, 1)), filled)

    def find_unit(self) -> float:
        """The metres in one of the file's units: as it states, or else those in which the capture would fit a room.

        The room includes the origin, so a few markers give the same answer as all of them. But a map's origin is far
        away, and so may a field's be, where heights alone show that they are in metres.
        """
        low, high = self._bounds()
        size, extents = float(max(high - low)), np.abs([low, high]).max(axis=0)
        extent = float(extents.max()) if extents.max() < MAX_ROOM_COORDINATE else 0
        is_in_metres = size < 25 and (extent < 25 or any(0.3 < height < 3 for height in extents[1:]))
        return self.stated_unit or (1.0 if is_in_metres else 0.01 if size < 400 and extent < 800 else 0.001)

    def find_up_axis(self) -> str:
        """The up axis: the likely one, by default Y, unless a body plainly stands on a floor at 0 along another."""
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
        for other in ("z", "y") if len(fullest) >= MIN_BODY_MARKERS else ():
            if other == likely or not is_above_floor(other, 0.02) or spread(other) <= 0:
                continue
            is_taller, is_likely_buried = spread(other) > 1.5 * spread(likely), not is_above_floor(likely)
            if self.likely_up is None:
                is_up = is_taller or is_likely_buried
            else:
                reaches_floor = heights[other][0] < 0.15 * heights[other][1]
                is_up = reaches_floor and (is_taller or (is_likely_buried and spread(other) > spread(likely)))
            if is_up:
                return other
        return likely

    def _bounds(self) -> np.ndarray:
        """The lowest and the highest corner (2, 3) of nearly all positions. Those at exactly 0,0,0 are ignored."""
        positions = self.positions[~self.gaps]
        return np.percentile(positions[positions.any(axis=1) | ~positions.any()], [1, 99], axis=0)


def mask_dropouts(positions: np.ndarray, masks_constant: bool = False) -> np.ndarray:
    """`positions` (frames, markers, 3) with NaN wherever a marker jumps to exactly 0,0,0, as trackers write a lost one.

    A marker that moves smoothly through the origin is kept. One that is always there is NaN if `masks_constant`.
    """
    positions, at_origin = positions.copy(), (positions == 0).all(axis=-1)
    for marker in np.flatnonzero(at_origin.any(axis=0)):
        track = positions[:, marker]
        track[at_origin[:, marker]] = np.nan
        distances, steps = quat.length(track), quat.length(np.diff(track, axis=0))
        usual_step = np.nanpercentile(steps, 90) if np.isfinite(steps).any() else None
        for first, end in true_runs(at_origin[:, marker]):
            neighbours = (*distances[max(first - 1, 0) : first], *distances[end : end + 1])
            jumps = [distance for distance in neighbours if distance > 0]
            if usual_step is not None and jumps:
                is_lost = min(jumps) > DROPOUT_RATIO * usual_step
            else:
                is_lost = masks_constant or len(jumps) == 2
            track[first:end] = np.nan if is_lost else 0
    return positions


def inlier_markers(positions: np.ndarray) -> np.ndarray:
    """The indices of the markers in `positions` (frames, markers, 3) that keep together, unlike stray reflections."""
    sample = positions[:: len(positions) // 200 + 1]
    distances = np.median(quat.length(sample - np.median(sample, axis=1, keepdims=True)), axis=0)
    is_near = distances <= OUTLIER_RATIO * np.percentile(distances, 75)
    return np.flatnonzero(is_near | (len(distances) < MIN_BODY_MARKERS))


def distinct_names(labels: Iterable[str]) -> tuple[str, ...]:
    """Makes labels unique: a blank one becomes its number, and a repeated one gets a count, as in "hand (2)"."""
    names, seen = [], Counter[str]()
    for number, label in enumerate(labels, 1):
        name = label.strip() or str(number)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(names)
