"""Turns the placed segments into one clip.

Each is time-warped so that its motion beats fall on the song's counts, carried onto the stage with its feet planted,
cleared of pops and of hands inside the body, and joined to the next. The frames of a count depend only on its own
segment and on that of the next count, so an edit is assembled by itself, and the result is the same in any order.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
import scipy

from scenes.dancer.joins import APPROACH, join, keep_ends
from scenes.dancer.phrases import Phrase, count_times
from scenes.dancer.placement import PlacedSegment
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import to_ground, wrap_angle, yaw_of
from viewer.motion.acceleration_limit import SOFT_LEG_IK, limit_accelerations
from viewer.motion.cleaning import (
    FPS,
    HAND_RADIUS,
    MAX_TOUCH_DEPTH,
    hand_penetration,
    push_hands_out,
    swing_hands_round,
)
from viewer.motion.clip import Clip
from viewer.motion.humanoid import PackedClip, body_positions
from viewer.motion.ik import FootPoses, solve_leg_ik
from viewer.motion.root_motion import transform_root
from viewer.motion.stepping import step_along
from viewer.progress import Progress, no_progress

DEFAULT_ACCENT = 0.5
MAX_ACCENT_DEPTH = 0.6  # the fraction of its speed that the dance loses on a strong beat, at an accent of 1
ACCENT_FADE_IN = 0.5  # seconds, so that the accent never reaches back before the start of the song
MAX_ACCELERATION = 165.0  # metres a second squared of any joint; a sharp hit stays under it, and more is a pop
TOUCH_RADIUS = 0.005  # metres from the body to the middle of a keyed hand, which may be meant to rest on it
MIN_CARRY = 0.01  # metres of drift and radians of steering, under which the feet need no planting
FOLLOW_SIGMA = 0.12  # seconds over which the body follows its feet, when they are carried along a step at a time
_LEAD_IN_FRAMES = round(APPROACH * FPS) + 1

Timeline = Sequence[PlacedSegment]
"""The segment that is danced on each count of a song. Others may cover some of a segment's own counts."""


@dataclass(frozen=True, eq=False)
class Assembly:
    """The finished motion of a timeline."""

    timeline: Timeline
    motion: PackedClip  # with no accent; frame i is at song time i / FPS
    accent_limits: np.ndarray  # (counts,) the depth beyond which the accent would hurry a quick movement into a pop
    performed: dict[PlacedSegment, PackedClip]  # each whole segment before it was joined, for an edit beside it


@dataclass(frozen=True, eq=False)
class TimeWarp:
    """The map from song time to source time, which is the seconds that the segments last in their takes, end to end."""

    times: np.ndarray  # (counts + 1,) song time of each count, and of the end
    source_times: np.ndarray  # (counts + 1,) of the motion that belongs there
    strengths: np.ndarray  # (counts + 1,) of the music's beats, from 0 to 1
    motion_beats: np.ndarray  # (counts,) how many each count has: 2 in double time, and else 1
    accent_limits: np.ndarray  # (counts,) see `Assembly`

    @classmethod
    def of(cls, assembly: Assembly, phrases: Sequence[Phrase]) -> "TimeWarp":
        runs = runs_of(assembly.timeline)
        seconds = [np.diff(segment.take_times)[np.subtract(counts, segment.counts.start)] for segment, counts in runs]
        source_times = np.append(0, np.concatenate(seconds).cumsum())
        strengths = np.concatenate([*(phrase.strengths for phrase in phrases), [1]])
        motion_beats = np.concatenate([_motion_beats(*run) for run in runs])
        return cls(count_times(phrases), source_times, strengths, motion_beats, assembly.accent_limits)

    def source_time_at(self, times: np.ndarray) -> np.ndarray:
        """The source times at song `times`, on a monotone cubic through every count. It comes to rest at the end."""
        knots = [*self.times, self.times[-1] + 1]
        curve = scipy.interpolate.PchipInterpolator(knots, [*self.source_times, self.source_times[-1]])
        return curve(np.minimum(times, self.times[-1]))

    def apply_accent(self, times: np.ndarray, accent: float) -> np.ndarray:
        """Shifts song `times` so that motion slows on each motion beat and hurries between. The beats stay."""
        count = np.clip(np.searchsorted(self.times, times) - 1, 0, len(self.times) - 2)
        period, angle = self.times[count + 1] - self.times[count], 2 * np.pi * self.motion_beats[count]
        phase = np.clip((times - self.times[count]) / period, 0, 1)
        strength = self.strengths[count] + (self.strengths[count + 1] - self.strengths[count]) * smoothstep(phase)
        depth = accent * MAX_ACCENT_DEPTH * (0.8 + 0.2 * strength) * smoothstep(times / ACCENT_FADE_IN)
        return times - np.minimum(depth, self.accent_limits[count]) * period * np.sin(angle * phase) / angle


def runs_of(timeline: Timeline, counts: range | None = None) -> list[tuple[PlacedSegment, range]]:
    """Each segment in turn, of a whole timeline or of some of its `counts`, with the counts on which it is danced."""
    groups = groupby(range(len(timeline)) if counts is None else counts, timeline.__getitem__)
    runs = [(segment, list(own)) for segment, own in groups]
    return [(segment, range(own[0], own[-1] + 1)) for segment, own in runs]


def assemble(
    timeline: Timeline, times: np.ndarray, earlier: Sequence[Assembly] = (), progress: Progress = no_progress
) -> Assembly:
    """Assembles a whole dance whose counts start at `times`. It copies what it can from `earlier` versions of it."""
    known, performed = ChainMap(*(each.performed for each in earlier)), {}
    for segment in dict.fromkeys(timeline):
        progress("Planting the feet", segment.counts.start / len(timeline))
        performed[segment] = known.get(segment) or PackedClip.of(_perform(segment, times))

    count_frames, runs = _count_frames(times), []
    for segment, counts in runs_of(timeline):
        progress("Joining the steps", counts.start / len(timeline))
        inputs = slice(counts.start, counts.stop + 1)
        if same := next((each for each in earlier if each.timeline[inputs] == timeline[inputs]), None):
            frames = slice(*np.maximum(count_frames[[counts.start, counts.stop]], 0))
            motion, limits = same.motion, same.accent_limits[counts]
            runs.append((PackedClip(FPS, motion.rotations[frames], motion.hips[frames]), limits))
        else:
            clip = _joined_run(timeline, counts, performed, count_frames)
            own_frames = count_frames[counts.start : counts.stop + 1]
            limits = _accent_limits(clip, own_frames - own_frames[0], _motion_beats(segment, counts))
            runs.append((PackedClip.of(clip.frames(slice(max(-own_frames[0], 0), None))), limits))
    motions, accent_limits = zip(*runs, strict=True)
    return Assembly(timeline, PackedClip.concatenate(list(motions)), np.concatenate(accent_limits), performed)


def _joined_run(
    timeline: Timeline, counts: range, performed: Mapping[PlacedSegment, PackedClip], count_frames: np.ndarray
) -> Clip:
    """The frames of some counts on which one segment is danced, the last of which joins it to the next."""

    def frames_of(segment: PlacedSegment, start: int, stop: int) -> Clip:
        first = count_frames[segment.counts.start] - _LEAD_IN_FRAMES
        return performed[segment].at((np.arange(start, stop) - first) / FPS)

    start, last, stop = count_frames[[counts.start, counts.stop - 1, counts.stop]]
    clip = frames_of(timeline[counts.start], start, stop + 1)
    if counts.stop < len(timeline) and stop > last + 1:
        incoming = frames_of(timeline[counts.stop], stop - _LEAD_IN_FRAMES, stop + 1)
        joined = join(clip.frames(slice(last - start, None)), incoming)
        joined = keep_ends(joined, _clean_up(joined, hand_penetration(joined.world_pose()).max(), TOUCH_RADIUS))
        changed = slice(1 - len(joined), None)  # the count's own first frame stays, to the last bit
        clip.rotations[changed], clip.translations[changed] = joined.rotations[1:], joined.translations[1:]
    return clip.frames(slice(-1))


def _motion_beats(segment: PlacedSegment, counts: range) -> np.ndarray:
    """How many motion beats a segment has in each of some `counts` of the song: 2 in double time, and else 1."""
    return 1 + np.isfinite(segment.offbeats[np.subtract(counts, segment.counts.start)])


def _count_frames(times: np.ndarray) -> np.ndarray:
    """The first frame of each count that starts at `times`, and then the number of frames. They begin by frame 0."""
    frames = np.append(np.ceil(times[:-1] * FPS), max(np.floor(times[-1] * FPS), 0) + 2).astype(int)
    frames[0] = min(frames[0], 0)
    return frames


def _perform(segment: PlacedSegment, times: np.ndarray) -> Clip:
    """A whole segment on the stage, from `_LEAD_IN_FRAMES` before its first frame to the frame after its last."""
    count_frames = _count_frames(times)[segment.counts.start : segment.counts.stop + 1]
    song_times = np.arange(count_frames[0] - _LEAD_IN_FRAMES, count_frames[-1] + 1) / FPS
    take_times = _warp(segment, times, song_times)

    clip, (turns, shifts) = segment.poses_at(take_times), segment.to_stage(take_times)
    if abs(segment.steering) + abs(segment.drift) < MIN_CARRY:
        clip = transform_root(clip, turns, shifts)
    else:
        clip = _carry(clip, turns, shifts, count_frames - count_frames[0] + _LEAD_IN_FRAMES)
    marks = segment.take.marks
    is_danced = (marks["time"] + marks["seconds"] > take_times[0]) & (marks["time"] < take_times[-1])
    hand_depth = marks["hand_depth"][is_danced].max(initial=-np.inf)
    return _clean_up(clip, hand_depth, TOUCH_RADIUS if segment.take.is_keyframed else HAND_RADIUS)


def _warp(segment: PlacedSegment, times: np.ndarray, song_times: np.ndarray) -> np.ndarray:
    """The times in a segment's take at `song_times`, on a monotone cubic through its motion beats.

    It runs straight on past them, but comes to rest with the song.
    """
    counts = times[segment.counts.start : segment.counts.stop + 1]
    knots, values = np.append(counts, (counts[:-1] + counts[1:]) / 2), np.append(segment.take_times, segment.offbeats)
    order = np.argsort(np.where(np.isnan(values), np.inf, knots))[: np.isfinite(values).sum()]
    knots, values = (np.pad(each[order], 1, "reflect", reflect_type="odd") for each in (knots, values))
    if segment.counts.stop == len(times) - 1:
        values[-1] = values[-2]
    return scipy.interpolate.PchipInterpolator(knots, values)(np.clip(song_times, knots[0], knots[-1]))


def _carry(clip: Clip, turns: np.ndarray, shifts: np.ndarray, count_frames: np.ndarray) -> Clip:
    """Turns and shifts a clip by amounts (frames,) that vary, with each foot moved only while it is off the floor.

    The body goes with the feet rather than at an even pace, so that it stays over them.
    """
    own = FootPoses.of(clip)
    feet = step_along(own, turns, shifts, FPS, count_frames)
    foot_turns = yaw_of(quat.multiply(feet.rotations[:, :, 0], quat.inverse(own.rotations[:, :, 0])))
    turns = turns + gaussian_smooth(wrap_angle(foot_turns - turns[:, None]).mean(axis=1), FOLLOW_SIGMA * FPS)
    foot_shifts = to_ground(feet.ball_positions) - to_ground(own.ball_positions) * np.exp(1j * turns)[:, None]
    shifts = shifts + gaussian_smooth(foot_shifts.mean(axis=1) - shifts, FOLLOW_SIGMA * FPS)
    return solve_leg_ik(transform_root(clip, turns, shifts), feet, SOFT_LEG_IK)


def _clean_up(clip: Clip, hand_depth: float, hand_radius: float) -> Clip:
    """Moves hands out of the body, if their greatest `hand_depth` in it calls for that, and smooths pops."""
    if hand_depth > MAX_TOUCH_DEPTH:
        clip = swing_hands_round(clip)
    if hand_depth + hand_radius > TOUCH_RADIUS:
        clip = push_hands_out(clip, hand_radius)
    return limit_accelerations(clip, MAX_ACCELERATION)


def _accent_limits(clip: Clip, count_frames: np.ndarray, motion_beats: np.ndarray) -> np.ndarray:
    """The greatest depth of accent (counts,) that keeps every joint under `MAX_ACCELERATION`.

    `clip` has the counts that start on `count_frames`, from its own frame 0, and have so many `motion_beats` each.
    """
    velocities = np.diff(body_positions(clip), axis=0) * FPS
    speeds, accelerations = (quat.length(each).max(axis=1) for each in (velocities, np.diff(velocities, axis=0) * FPS))
    depths, limits = np.linspace(0, MAX_ACCENT_DEPTH, 13)[:, None], []
    for (start, stop), beats in zip(pairwise(count_frames), motion_beats, strict=True):
        inner = np.arange(start + 1, stop - 1)  # the frames whose accelerations depend on this count alone
        rate = 2 * np.pi * beats / max(stop - start, 1)
        angles = rate * (inner - start)
        peaks = accelerations[inner - 1] * np.square(1 - depths * np.cos(angles))
        peaks += speeds[inner] * depths * np.abs(np.sin(angles)) * rate * FPS
        limits.append(depths[(peaks <= MAX_ACCELERATION).all(axis=1)].max(initial=0))
    return np.array(limits)
