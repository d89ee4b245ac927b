"""Turns the matched segments into one clip.

Each is time-warped so that its motion beats fall on the song's counts, placed on the stage, and blended into the next.
The feet are then locked, and pops and hands inside the body are mended.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import scipy

from scenes.dancer.database import MotionDatabase
from scenes.dancer.matching import MAX_ACCELERATION, MAX_STEERING, Placement, Segment, marks_of, place_segments
from scenes.dancer.phrases import Phrase, count_times
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smooth_rotations, smoothstep
from viewer.math.ground import from_ground, to_ground
from viewer.motion.blending import fade_to_pose
from viewer.motion.cleaning import FPS, push_hands_out, remove_pops
from viewer.motion.clip import BLOCK_FRAMES
from viewer.motion.foot_lock import lock_foot_paths, place_feet
from viewer.motion.humanoid import PackedClip, humanoid_clip, mirror_rotations
from viewer.motion.ik import world_ball_positions
from viewer.progress import Progress, no_progress

MAX_ACCENT_DEPTH = 0.6  # the fraction of its speed that the dance loses on a strong beat, at an accent of 1
ACCENT_FADE_IN = 0.5  # seconds, so that the accent never reaches back before the start of the song
TRANSITION_SIGMA = 2.5  # frames of blur that even out the velocities on the two sides of a transition
MAX_FORCED_STEERING = np.radians(30)  # a count, towards a following segment whose yaw is fixed
_BLOCK_OVERLAP = 90  # frames; further than anything done to a block reaches


@dataclass(frozen=True, eq=False)
class TimeWarp:
    """The map from song time to source time, which is the seconds that the segments last in their takes, end to end."""

    times: np.ndarray  # (counts + 1,) song time of each count, and of the end
    source_times: np.ndarray  # (counts + 1,) of the motion that belongs there
    strengths: np.ndarray  # (counts + 1,) of the music's beats, from 0 to 1

    @classmethod
    def of(cls, database: MotionDatabase, segments: Sequence[Segment], phrases: Sequence[Phrase]) -> "TimeWarp":
        """The warp that puts each mark of `segments` on its count of `phrases`."""
        take_times, danced = database.marks["time"], marks_of(segments)
        source_times = np.append(0, np.cumsum(take_times[danced + 1] - take_times[danced]))
        return cls(count_times(phrases), source_times, np.concatenate([*(phrase.strengths for phrase in phrases), [1]]))

    def source_time_at(self, times: np.ndarray) -> np.ndarray:
        """The source times at song `times`, on a monotone cubic through every count. It comes to rest at the end."""
        knots = [*self.times, self.times[-1] + 1]
        curve = scipy.interpolate.PchipInterpolator(knots, [*self.source_times, self.source_times[-1]])
        return curve(np.minimum(times, self.times[-1]))

    def apply_accent(self, times: np.ndarray, accent: float) -> np.ndarray:
        """Shifts song `times` so that motion slows on each count and hurries between. The counts themselves stay."""
        count = np.clip(np.searchsorted(self.times, times) - 1, 0, len(self.times) - 2)
        period = self.times[count + 1] - self.times[count]
        phase = np.clip((times - self.times[count]) / period, 0, 1)
        strength = self.strengths[count] + (self.strengths[count + 1] - self.strengths[count]) * smoothstep(phase)
        depth = accent * MAX_ACCENT_DEPTH * (0.8 + 0.2 * strength) * smoothstep(times / ACCENT_FADE_IN)
        return times - depth * period * np.sin(2 * np.pi * phase) / (2 * np.pi)


@dataclass(frozen=True, eq=False)
class _Poses:
    """Frames of one segment on the stage. The feet's paths are kept apart from the rotations, for foot locking."""

    local_rotations: np.ndarray  # (frames, bones, 4)
    world_positions: np.ndarray  # (frames, 3, 3) of the hips and the balls of the two feet


def assemble(
    database: MotionDatabase, segments: Sequence[Segment], warp: TimeWarp, progress: Progress = no_progress
) -> PackedClip:
    """The finished motion of a whole dance, with no accent. Frame i is at song time i / FPS."""
    times = np.arange(max(int(warp.times[-1] * FPS), 0) + 2) / FPS
    source_times, end_counts = warp.source_time_at(times), np.cumsum([segment.length for segment in segments])
    cuts = np.append(0, np.searchsorted(times, warp.times[end_counts]))
    cuts[-1] = len(times)
    placements, load_take = _place_all(database, segments), cache(lambda take: database.takes[take].load())

    def sample(index: int, offsets: np.ndarray) -> _Poses:
        marks = database.marks[[segments[index].first, segments[index].first + segments[index].length]]
        return _sample_segment(load_take(marks["take"][0]), marks, offsets, *placements[index])

    clips, positions = [], []
    for index, (segment, end) in enumerate(zip(segments, end_counts, strict=True)):
        progress("Joining the steps", index / len(segments))
        frames = slice(cuts[index], cuts[index + 1])
        # One more pose, at the segment's very end, measures the offset to the next segment. It is dropped again.
        offsets = np.append(source_times[frames], warp.source_times[end]) - warp.source_times[end - segment.length]
        poses = sample(index, offsets)
        if index + 1 < len(segments) and segments[index + 1].first != segment.first + segment.length:
            phase = np.interp(times[frames], warp.times[end - 1 : end + 1], (0, 1))
            poses = _blend_into(poses, sample(index + 1, np.zeros(1)), np.append(phase, 1))
        clips.append(PackedClip.of(humanoid_clip(FPS, poses.local_rotations[:-1], poses.world_positions[:-1, 0])))
        positions.append(poses.world_positions[:-1])
    return _clean_up(PackedClip.concatenate(clips), np.concatenate(positions), cuts[1:-1], progress)


def _place_all(database: MotionDatabase, segments: Sequence[Segment]) -> list[tuple[np.ndarray, Placement]]:
    """Each segment's first ground position and its placement. If its yaw is fixed, the one before steers to meet it."""
    ground_position, yaw, placements = np.array(0j), np.array(0.0), []
    firsts = np.array([segment.first for segment in segments])
    fixed_yaws = np.append(database.fixed_yaws_at(firsts) + database.marks["yaw"][firsts], np.nan)
    for segment, (fixed_yaw, next_yaw) in zip(segments, pairwise(fixed_yaws), strict=True):
        target_yaw, max_steering = (0.0, MAX_STEERING) if np.isnan(next_yaw) else (float(next_yaw), MAX_FORCED_STEERING)
        if not np.isnan(fixed_yaw):
            yaw, max_steering = np.array(fixed_yaw), 0
        first, length = np.array(segment.first), np.array(segment.length)
        placement = place_segments(ground_position, yaw, database.marks, first, length, target_yaw, max_steering)
        placements.append((ground_position, placement))
        ground_position, yaw = placement.end_position, placement.end_yaw
    return placements


def _sample_segment(
    take: PackedClip, marks: np.ndarray, offsets: np.ndarray, ground_position: np.ndarray, placement: Placement
) -> _Poses:
    """The poses of the segment between two `marks`, at `offsets` seconds of source time from the first."""
    start, end = marks
    clip = take.at(start["time"] + offsets)
    rotations, hips = clip.rotations, clip.translations[:, 0]
    if start["mirrored"]:
        rotations, hips = mirror_rotations(rotations), hips * (-1, 1, 1)
    fraction = offsets / (end["time"] - start["time"])
    yaws = placement.yaw + placement.steering * fraction
    travel = (to_ground(hips) - start["anchor"]) * np.exp(1j * yaws)
    hips = from_ground(ground_position + travel + placement.drift * fraction, hips[:, 1])
    rotations[:, 0] = quat.multiply(quat.about_axis(quat.Y, yaws), rotations[:, 0])
    return _Poses(rotations, np.concatenate([hips[:, None], world_ball_positions(rotations, hips)], axis=1))


def _blend_into(poses: _Poses, target: _Poses, phase: np.ndarray) -> _Poses:
    """A segment's `poses`, blended over its last count so as to end in `target`, the next segment's first pose.

    `phase` (frames,) rises from 0 to 1 across that count, and the timing is unchanged. Rotations cross-fade, which
    keeps the joints within their limits. The hips and the feet take an offset instead, which keeps the steps.
    """
    offsets = (target.world_positions - poses.world_positions[-1]) * smoothstep(phase)[:, None, None]
    rotations = fade_to_pose(poses.local_rotations, target.local_rotations, smoothstep(phase**1.25))
    return _Poses(rotations, poses.world_positions + offsets)


def _clean_up(rough: PackedClip, positions: np.ndarray, transitions: np.ndarray, progress: Progress) -> PackedClip:
    """Smooths around the frames `transitions`, locks the feet, and mends pops and hands, a block at a time.

    `positions` (frames, 3, 3) are those of the hips and the balls of the feet.
    """
    impulses = np.zeros(len(rough) + 1)
    impulses[transitions] = 1
    weights = np.minimum(gaussian_smooth(impulses[:-1], 2 * TRANSITION_SIGMA) * 7 * TRANSITION_SIGMA, 1)
    weights = weights.astype(np.float32)[:, None, None]
    positions = positions + (gaussian_smooth(positions, TRANSITION_SIGMA) - positions) * weights
    ball_positions, blocks = lock_foot_paths(positions[:, 1:], FPS), []
    for start in range(0, len(rough), BLOCK_FRAMES):
        progress("Planting the feet", start / len(rough))
        frames = np.arange(max(start - _BLOCK_OVERLAP, 0), min(start + BLOCK_FRAMES + _BLOCK_OVERLAP, len(rough)))
        rotations = quat.unroll(rough.at(frames / FPS).rotations)
        smoothed = smooth_rotations(rotations, TRANSITION_SIGMA)
        rotations = quat.normalise(rotations + (smoothed - rotations) * weights[frames])
        clip = remove_pops(humanoid_clip(FPS, rotations, positions[frames, 0]), MAX_ACCELERATION)
        clip = remove_pops(push_hands_out(place_feet(clip, ball_positions[frames])), 1.2 * MAX_ACCELERATION)
        blocks.append(PackedClip.of(clip.frames(slice(start - frames[0], start - frames[0] + BLOCK_FRAMES))))
    return PackedClip.concatenate(blocks)
