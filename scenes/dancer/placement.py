"""Places segments in the song and on the stage: on which counts, with what timing, where, and facing which way.

The planned segments follow on from each other. An edit must move nothing else, so each of its segments is placed by
itself, to start and end where the planned dance is on those counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from scenes.dancer.database import IndexedTake, MotionDatabase
from scenes.dancer.edits import DanceStep
from scenes.dancer.matching import MAX_STEERING, NO_MARK, Segment, place_segments, start_counts
from scenes.dancer.phrases import MAX_PERIOD, PERIOD_TOLERANCE
from viewer.math import quaternions as quat
from viewer.math.ground import to_ground, wrap_angle
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, PackedClip, mirror_clip
from viewer.motion.ik import world_ball_positions
from viewer.motion.root_motion import transform_root

MAX_FORCED_STEERING = np.radians(30)  # a count, towards a following segment whose yaw is fixed
MAX_DRIFT_SPEED = 0.45  # metres for each second of its take, by which an edit is carried along the planned path
MAX_MARK_ERROR = 0.25  # seconds, at both ends together, by which marks may miss a step and still give its timing
STANCE_DURATION = 0.2  # seconds on each side of a join, over which a foot that keeps still may stay where it is
OFFSET_COST = 1.5  # for each squared metre from the matched place, against each metre that such a foot moves
SAME_TEMPO_RATIO = 1.25  # within which corrected beats leave a step its number of counts
MAX_PIN_SPACING = 2.25  # times its length, beyond which the next pin is taken to be in another phrase
MAX_PIN_SPEED = 1.05  # times that of their takes, beyond which pins with gaps between were made on longer counts
FRONT_SIGMA = 3.0  # seconds over which mocap's heading is averaged, to find where its audience is


@dataclass(frozen=True, eq=False)
class TakeCounts:
    """How a take is counted through one step, and as far before and after it as the counting runs."""

    times: np.ndarray  # (counts + 1,) in the take
    offbeats: np.ndarray  # (counts + 1,) the time in the take that falls half-way through each count, or NaN
    first: int  # the count on which the step starts
    mark: int  # the index of that count in the database, or `NO_MARK`

    @classmethod
    def of(cls, step: DanceStep, take: IndexedTake, database: MotionDatabase) -> "TakeCounts":
        """The marks that fit the step best, moved to meet its ends exactly. If none fit, the counts are even."""
        is_danceable = np.array([each is take for each in database.takes])[database.marks["take"]]
        indices = np.append(np.flatnonzero(is_danceable), np.full(len(take.marks), NO_MARK))
        marks = np.concatenate([database.marks[is_danceable], take.marks])
        indices, marks = (values[marks["mirrored"] == step.mirrored] for values in (indices, marks))

        times, runs = marks["time"], np.cumsum(np.append(0, marks["room"][:-1] == 0))
        firsts = np.flatnonzero(runs[: -step.counts] == runs[step.counts :])
        errors = np.abs(np.maximum(times[firsts], 0) - step.start) + np.abs(times[firsts + step.counts] - step.end)
        if errors.min(initial=np.inf) > MAX_MARK_ERROR:
            return cls._even(step, times.min(), times.max())

        first = int(firsts[errors.argmin()])
        run, ends = np.flatnonzero(runs == runs[first]), [first, first + step.counts]
        shifts = np.interp(run, ends, (step.start, step.end) - times[ends])
        return cls(times[run] + shifts, marks["offbeat"][run] + shifts, first - run[0], int(indices[first]))

    @classmethod
    def around(cls, mark: int, marks: np.ndarray) -> "TakeCounts":
        """The counts of the run of the database's `marks` that holds one `mark`."""
        lasts = np.append(-1, np.flatnonzero(marks["room"] == 0))
        run = lasts.searchsorted(mark)
        start, stop = lasts[run - 1] + 1, lasts[run] + 1
        return cls(marks["time"][start:stop].copy(), marks["offbeat"][start:stop].copy(), mark - int(start), mark)

    def cut(self, step: DanceStep, first: int, counts: range, song_times: np.ndarray) -> DanceStep:
        """A step of the same take, from its count `first`, on some `counts` of a song."""
        start, end = np.maximum(self.times[[first, first + len(counts)]], 0)
        time, until = song_times[[counts.start, counts.start + len(counts)]]
        return replace(step, time=time, until=until, counts=len(counts), start=start, end=end)

    @classmethod
    def _even(cls, step: DanceStep, earliest: float, latest: float) -> "TakeCounts":
        period = (step.end - step.start) / step.counts
        before, after = (int(max(room, 0) / max(period, 0.1)) for room in (step.start - earliest, latest - step.end))
        times = step.start + period * np.arange(-before, step.counts + after + 1)
        return cls(times, np.full(len(times), np.nan), before, NO_MARK)


@dataclass(frozen=True, eq=False)
class PlacedSegment:
    """A segment with all that assembly needs to know of it. Its steering and drift grow with the time in its take."""

    step: DanceStep
    take: IndexedTake
    counts: range  # of the song
    take_counts: TakeCounts
    anchor: complex  # the ground position between the feet at its start, in the take
    ground_position: complex  # of that anchor on the stage
    yaw: float  # from the take to the stage, at its start
    steering: float  # the turn that is added over its length
    drift: complex  # the ground offset that is added over its length

    @property
    def take_times(self) -> np.ndarray:
        """The time in the take (counts + 1,) on each of its counts, and at its end."""
        return self.take_counts.times[self.take_counts.first :][: len(self.counts) + 1]

    @property
    def offbeats(self) -> np.ndarray:
        """The time in the take (counts,) half-way through each count that is danced in double time, and else NaN."""
        return self.take_counts.offbeats[self.take_counts.first :][: len(self.counts)]

    def poses_at(self, take_times: np.ndarray) -> Clip:
        """The poses at some times in its take, with its anchor at the origin, and in a mirror if it is."""
        clip = _load(self.take).at(take_times)
        return transform_root(mirror_clip(clip) if self.step.mirrored else clip, 0.0, -self.anchor)

    def to_stage(self, take_times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The yaws and the ground offsets that take poses at `take_times` from about `anchor` onto the stage."""
        fractions = (take_times - self.step.start) / max(self.step.end - self.step.start, 1e-3)
        return self.yaw + self.steering * fractions, self.ground_position + self.drift * fractions

    def step_on(self, counts: range, times: np.ndarray) -> DanceStep:
        """Its step, cut or extended to other `counts` of the song, which start at `times`."""
        return self.take_counts.cut(self.step, self.take_counts.first + counts.start - self.counts.start, counts, times)


def step_of(database: MotionDatabase, segment: Segment, count: int, times: np.ndarray) -> DanceStep:
    """The step of a `segment` that starts on that `count` of the song, whose counts start at `times`."""
    first, last = database.marks[[segment.first, segment.first + segment.length]]
    start, end = (max(mark["time"], 0) for mark in (first, last))  # a video's first count may be earlier
    when, name = (times[count], times[count + segment.length]), database.takes[first["take"]].name
    return DanceStep(*when, segment.length, start, end, bool(first["mirrored"]), name)


def fit_to_counts(step: DanceStep, times: np.ndarray) -> tuple[DanceStep, range]:
    """The step on the nearest of the counts that start at `times`, and those counts. There are none if it is too late.

    It keeps its number of counts unless the beats have since been corrected to quite another tempo.
    """
    first, last = (nearest_count(times, time) for time in (step.time, step.until))
    is_same_tempo = step.until == step.time or abs(last - first - step.counts) <= step.counts * (SAME_TEMPO_RATIO - 1)
    length = step.counts if is_same_tempo else max(last - first, 1)
    counts = range(first, min(first + length, len(times) - 1))
    end = step.start + (step.end - step.start) * len(counts) / length
    return replace(step, time=times[first], until=times[counts.stop], counts=len(counts), end=end), counts


def with_ends(pins: Sequence[DanceStep], times: np.ndarray) -> list[DanceStep]:
    """Gives an end to each pin that states none, as those of release 1b02961 do. The song's counts start at `times`.

    The song may have been counted at another tempo then. The pins of a phrase followed on from each other, so now they
    would overlap, or else leave gaps and be hurried. Their spacing then gives their length.
    """
    endless = sorted({pin for pin in pins if pin.until == pin.time}, key=lambda pin: pin.time)
    firsts = np.interp([pin.time for pin in endless], times, range(len(times)))
    spacings = np.diff(firsts) / [pin.counts for pin in endless[:-1]]  # counts now, for each count then
    if not len(spacings := spacings[(spacings > 0) & (spacings < MAX_PIN_SPACING)]):
        return list(pins)

    scale, period = float(np.median(spacings)), float(np.median(np.diff(times)))
    speed = np.median([(pin.end - pin.start) / pin.counts for pin in endless]) / period
    were_quicker = scale < 1 / SAME_TEMPO_RATIO
    were_slower = SAME_TEMPO_RATIO < scale < MAX_PERIOD * PERIOD_TOLERANCE / period and speed > MAX_PIN_SPEED
    if not (were_quicker or were_slower):
        return list(pins)
    lasts = firsts + [scale * pin.counts for pin in endless]
    ends = dict(zip(endless, np.interp(lasts, range(len(times)), times), strict=True))
    return [replace(pin, until=max(ends.get(pin, pin.until), pin.time)) for pin in pins]


def nearest_count(times: np.ndarray, time: float) -> int:
    """The index of the count that starts nearest to `time`. The counts start at `times`."""
    return int(np.abs(times - time).argmin())


def place_plan(database: MotionDatabase, segments: Sequence[Segment], times: np.ndarray) -> list[PlacedSegment]:
    """Places each segment where the last one ended. If its yaw is fixed, the one before steers to meet it."""
    marks, firsts = database.marks, np.array([segment.first for segment in segments])
    fixed_yaws = np.append(database.fixed_yaws_at(firsts) + marks["yaw"][firsts], np.nan)
    position, yaw, placed = np.array(0j), np.array(0.0), []
    for segment, count, yaws in zip(segments, start_counts(segments), pairwise(fixed_yaws), strict=True):
        target_yaw, max_steering = (0.0, MAX_STEERING) if np.isnan(yaws[1]) else (float(yaws[1]), MAX_FORCED_STEERING)
        if not np.isnan(yaws[0]):
            yaw, max_steering = np.array(yaws[0]), 0
        first, length = np.array(segment.first), np.array(segment.length)
        placement = place_segments(position, yaw, marks, first, length, target_yaw, max_steering)

        step, take = step_of(database, segment, count, times), database.takes[marks["take"][first]]
        counts, anchor = range(count, count + segment.length), complex(marks["anchor"][first])
        on_stage = complex(position), float(placement.yaw), float(placement.steering), complex(placement.drift)
        placed.append(PlacedSegment(step, take, counts, TakeCounts.around(segment.first, marks), anchor, *on_stage))
        position, yaw = placement.end_position, placement.end_yaw
    return _on_standing_feet(placed)


def _on_standing_feet(segments: Sequence[PlacedSegment]) -> list[PlacedSegment]:
    """Shifts each segment so that one foot stays where the last left it, and the join needs only the other to step."""
    offset, shifted = 0j, [segments[0]]
    for before, after in pairwise(segments):
        old, new = _feet_until(before, before.take_times[-1]), _feet_until(after, after.take_times[0])
        unrest = sum(quat.length(feet[1] - feet[0]) + 2 * (feet[1, :, 1] - BALL_HEIGHT) for feet in (old, new))
        offsets = offset + to_ground(old[1] - new[1])
        offset = complex(offsets[np.argmin(unrest + OFFSET_COST * np.abs(offsets) ** 2)])
        shifted.append(replace(after, ground_position=after.ground_position + offset))
    return shifted


def _feet_until(segment: PlacedSegment, take_time: float) -> np.ndarray:
    """The balls of the feet (2, feet, 3) on the stage, `STANCE_DURATION` before a time in the take and at that time."""
    poses = segment.poses_at(np.array([take_time - STANCE_DURATION, take_time]))
    poses = transform_root(poses, *segment.to_stage(np.array(take_time)))
    return world_ball_positions(poses.rotations, poses.translations[:, 0])


def planned_path(segments: Sequence[PlacedSegment], marks: np.ndarray) -> np.ndarray:
    """The ground position (counts + 1,) between the feet on each count of a plan, and at its end."""
    path = np.zeros(segments[-1].counts.stop + 1, complex)
    for segment in segments:
        own = marks[segment.take_counts.mark :][: len(segment.counts) + 1]
        turns, shifts = segment.to_stage(own["time"])
        path[segment.counts.start :][: len(own)] = (own["anchor"] - segment.anchor) * np.exp(1j * turns) + shifts
    return path


def place_edit(
    step: DanceStep, counts: range, take: IndexedTake, database: MotionDatabase, path: np.ndarray
) -> PlacedSegment:
    """Places a step on `counts`, facing the audience, and carries it from the `path` at its start to that at its end.

    What would be too far to carry it is shared between the joins at its two ends.
    """
    take_counts, marks = TakeCounts.of(step, take, database), take.marks[take.marks["mirrored"] == step.mirrored]
    offsets = marks["time"] - np.array([[step.start], [step.end]])
    anchors = marks["anchor"][np.abs(offsets).argmin(axis=1)].astype(complex)

    fixed_yaw = np.nan if take_counts.mark == NO_MARK else database.fixed_yaws_at(np.array([take_counts.mark]))[0]
    if np.isfinite(fixed_yaw) or take.is_keyframed:
        yaw, steering = float(np.nan_to_num(fixed_yaw)), 0.0
    else:  # mocap has no audience, so it is turned by its mean heading around each end
        fronts = np.angle(np.exp(1j * marks["yaw"] - np.square(offsets / FRONT_SIGMA) / 2).sum(axis=1))
        turn, max_steering = wrap_angle(fronts[0] - fronts[1]), MAX_STEERING * len(counts)
        steering = float(np.clip(turn, -max_steering, max_steering))
        yaw = float((turn - steering) / 2 - fronts[0])

    start, end = path[[counts.start, counts.stop]]
    shortfall = end - start - (anchors[1] - anchors[0]) * np.exp(1j * (yaw + steering))
    drift = shortfall * min(MAX_DRIFT_SPEED * (step.end - step.start) / (abs(shortfall) + 1e-9), 1)
    position = start + (shortfall - drift) / 2
    return PlacedSegment(step, take, counts, take_counts, anchors[0], position, yaw, steering, drift)


@lru_cache(8)
def _load(take: IndexedTake) -> PackedClip:
    return take.load()
