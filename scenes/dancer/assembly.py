"""Turns the placed segments into one clip.

Each is time-warped so that its motion beats fall on the song's counts, carried onto the stage with its feet planted,
cleared of pops and of hands inside the body, and joined to the next. The frames of a count depend only on its own
segment and on that of the next count, so an edit is assembled by itself, and the result is the same in any order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np
import scipy

from scenes.dancer.database import IndexedTake
from scenes.dancer.joins import APPROACH, join, keep_ends
from scenes.dancer.phrases import Phrase, count_times
from scenes.dancer.placement import PlacedSegment
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import to_ground, wrap_angle, yaw_of
from viewer.motion.cleaning import FPS, HAND_RADIUS, push_hands_out, remove_pops
from viewer.motion.clip import Clip
from viewer.motion.humanoid import HUMANOID, PackedClip, mirror_clip
from viewer.motion.ik import FootPoses, LegIK, solve_leg_ik
from viewer.motion.root_motion import transform_root
from viewer.motion.stepping import step_along
from viewer.progress import Progress, no_progress

DEFAULT_ACCENT = 0.5
MAX_ACCENT_DEPTH = 0.6  # the fraction of its speed that the dance loses on a strong beat, at an accent of 1
ACCENT_FADE_IN = 0.5  # seconds, so that the accent never reaches back before the start of the song
POP_ACCELERATION = 150.0  # metres a second squared of any joint, with the default accent; a sharp hit stays under it
POP_SIGMAS = (0.015, 0.025, 0.04, 0.065)  # seconds of blur, tried in turn until a pop is gone
TOUCH_RADIUS = 0.005  # metres from the body to the middle of a keyed hand, which may be meant to rest on it
MIN_CARRY = 0.01  # metres of drift and radians of steering, under which the feet need no planting
FOLLOW_SIGMA = 0.12  # seconds over which the body follows its feet, when they are carried along a step at a time
_LEAD_IN_FRAMES = round(APPROACH * FPS) + 1
_LEG_IK = LegIK(keeps_ends=False)

Timeline = Sequence[PlacedSegment]
"""The segment that is danced on each count of a song. Only some of a segment's counts may be its own there."""


@dataclass(frozen=True, eq=False)
class TimeWarp:
    """The map from song time to source time, which is the seconds that the segments last in their takes, end to end."""

    times: np.ndarray  # (counts + 1,) song time of each count, and of the end
    source_times: np.ndarray  # (counts + 1,) of the motion that belongs there
    strengths: np.ndarray  # (counts + 1,) of the music's beats, from 0 to 1
    motion_beats: np.ndarray  # (counts,) how many each count has: 2 in double time, and else 1

    @classmethod
    def of(cls, timeline: Timeline, phrases: Sequence[Phrase]) -> "TimeWarp":
        runs = [(segment, np.subtract(counts, segment.counts.start)) for segment, counts in runs_of(timeline)]
        seconds = np.concatenate([np.diff(segment.take_times)[counts] for segment, counts in runs])
        offbeats = np.concatenate([segment.offbeats[counts] for segment, counts in runs])
        strengths = np.concatenate([*(phrase.strengths for phrase in phrases), [1]])
        return cls(count_times(phrases), np.append(0, np.cumsum(seconds)), strengths, 1 + np.isfinite(offbeats))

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
        return times - depth * period * np.sin(angle * phase) / angle


def runs_of(timeline: Timeline, counts: range | None = None) -> list[tuple[PlacedSegment, range]]:
    """Each segment in turn, of a whole timeline or of some of its `counts`, with the counts on which it is danced."""
    groups = groupby(range(len(timeline)) if counts is None else counts, timeline.__getitem__)
    runs = [(segment, list(own)) for segment, own in groups]
    return [(segment, range(own[0], own[-1] + 1)) for segment, own in runs]


def assemble(
    timeline: Timeline,
    times: np.ndarray,
    earlier: Sequence[tuple[Timeline, PackedClip]] = (),
    progress: Progress = no_progress,
) -> PackedClip:
    """The motion of a whole dance whose counts start at `times`, with no accent. Frame i is at song time i / FPS.

    It copies what it can from `earlier` versions of the dance, each of which is a timeline and its motion.
    """
    count_frames = _count_frames(times)
    length = max(count_frames[-1], 1)
    motion = PackedClip(FPS, np.zeros((length, len(HUMANOID), 4), np.int16), np.zeros((length, 3), np.float32))
    perform = lru_cache(2)(lambda segment: _perform(segment, times))

    def frames_of(segment: PlacedSegment, start: int, stop: int) -> Clip:
        offset = count_frames[segment.counts.start] - _LEAD_IN_FRAMES
        return perform(segment).frames(slice(start - offset, stop - offset))

    def write(start: int, clip: Clip) -> None:
        packed = PackedClip.of(clip.frames(slice(max(-start, 0), None)))
        frames = slice(max(start, 0), max(start, 0) + len(packed))
        motion.rotations[frames], motion.hips[frames] = packed.rotations, packed.hips

    for segment, counts in runs_of(timeline):
        progress("Joining the steps", counts.start / len(timeline))
        start, last, stop = count_frames[[counts.start, counts.stop - 1, counts.stop]]
        inputs, frames = slice(counts.start, counts.stop + 1), slice(max(start, 0), max(stop, 0))
        if known := next((clip for other, clip in earlier if other[inputs] == timeline[inputs]), None):
            motion.rotations[frames], motion.hips[frames] = known.rotations[frames], known.hips[frames]
            continue
        write(start, frames_of(segment, start, stop))
        if counts.stop < len(timeline) and stop > last + 1:
            outgoing = frames_of(segment, last, stop + 1)
            joined = join(outgoing, frames_of(timeline[counts.stop], stop - _LEAD_IN_FRAMES, stop + 1))
            phases = np.linspace(0, 1, len(joined)) * (
                1 + np.isfinite(segment.offbeats[counts[-1] - segment.counts[0]])
            )
            write(last, keep_ends(joined, _mend(joined, phases, TOUCH_RADIUS)).frames(slice(-1)))
    return motion


def sample_take(segment: PlacedSegment, take_times: np.ndarray) -> Clip:
    """The poses at some times in a segment's take, with its anchor at the origin, and in a mirror if it is."""
    clip = _load(segment.take).at(take_times, FPS)
    return transform_root(mirror_clip(clip) if segment.step.mirrored else clip, 0.0, -segment.anchor)


def _count_frames(times: np.ndarray) -> np.ndarray:
    """The first frame of each count that starts at `times`, and the number of frames. The first is 0 or earlier."""
    frames = np.append(np.ceil(times[:-1] * FPS), max(np.floor(times[-1] * FPS), 0) + 2).astype(int)
    frames[0] = min(frames[0], 0)
    return frames


def _perform(segment: PlacedSegment, times: np.ndarray) -> Clip:
    """A whole segment on the stage, from `_LEAD_IN_FRAMES` before its first frame to the frame after its last."""
    count_frames = _count_frames(times)[segment.counts.start : segment.counts.stop + 1]
    song_times = np.arange(count_frames[0] - _LEAD_IN_FRAMES, count_frames[-1] + 1) / FPS
    take_times, phases = _warp(segment, times, song_times)

    clip, (turns, shifts) = sample_take(segment, take_times), segment.to_stage(take_times)
    if abs(segment.steering) + abs(segment.drift) < MIN_CARRY:
        clip = transform_root(clip, turns, shifts)
    else:
        clip = _carry(clip, turns, shifts, count_frames - count_frames[0] + _LEAD_IN_FRAMES)
    return _mend(clip, phases, TOUCH_RADIUS if segment.take.is_keyframed else HAND_RADIUS)


@lru_cache(8)
def _load(take: IndexedTake) -> PackedClip:
    return take.load()


def _warp(segment: PlacedSegment, times: np.ndarray, song_times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times in a segment's take at `song_times`, and how many of its motion beats have passed by each.

    The curve is a monotone cubic through those beats. It runs straight on past them, but comes to rest with the song.
    """
    counts = times[segment.counts.start : segment.counts.stop + 1]
    knots, values = np.append(counts, (counts[:-1] + counts[1:]) / 2), np.append(segment.take_times, segment.offbeats)
    order = np.argsort(np.where(np.isnan(values), np.inf, knots))[: np.isfinite(values).sum()]
    knots, values = (np.pad(each[order], 1, "reflect", reflect_type="odd") for each in (knots, values))
    if segment.counts.stop == len(times) - 1:
        values[-1] = values[-2]
    song_times = np.clip(song_times, knots[0], knots[-1])
    return scipy.interpolate.PchipInterpolator(knots, values)(song_times), np.interp(
        song_times, knots, range(len(knots))
    )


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
    return solve_leg_ik(transform_root(clip, turns, shifts), feet, _LEG_IK)


def _mend(clip: Clip, phases: np.ndarray, hand_radius: float) -> Clip:
    """Moves hands out of the body, and smooths pops. `phases` (frames,) are whole numbers on the motion beats.

    The accent hurries the motion between its beats, so a joint may accelerate most on them, where the hits are.
    """
    accent_speeds = np.maximum(1 - DEFAULT_ACCENT * MAX_ACCENT_DEPTH * np.cos(2 * np.pi * phases), 1)
    return remove_pops(push_hands_out(clip, hand_radius), POP_ACCELERATION / accent_speeds**2, POP_SIGMAS)
