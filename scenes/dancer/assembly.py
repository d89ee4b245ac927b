"""Turns chosen segments into one dance: warps them, lays them on the floor, blends the joins and locks the feet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from scenes.dancer.floor import STEERING, Landing, land
from scenes.dancer.matching import MOST_JOLT, Segment
from scenes.dancer.repertoire import Repertoire
from scenes.dancer.warp import Warp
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

JOIN_BLUR = 2.5  # frames over which the speeds on the two sides of a join are evened out
HARD_STEERING = np.radians(30)  # a count
_OVERLAP = 90  # frames; further than anything done to a block reaches


@dataclass(frozen=True, eq=False)
class _Motion:
    rotations: np.ndarray  # (frames, bones, 4) local
    points: np.ndarray  # (frames, 3, 3) the hips and the balls of the feet, on the stage


def assemble(
    repertoire: Repertoire, segments: Sequence[Segment], warp: Warp, progress: Progress = no_progress
) -> PackedClip:
    """Frame i is at song time i / FPS."""
    times = np.arange(max(int(warp.times[-1] * FPS), 0) + 2) / FPS
    recorded, ends = warp.recorded_at(times), np.cumsum([segment.length for segment in segments])
    cuts = np.append(0, np.searchsorted(times, warp.times[ends]))
    cuts[-1] = len(times)
    load = cache(lambda take: repertoire.takes[take].load())

    def laid(index: int, seconds: np.ndarray) -> _Motion:
        first, length = segments[index].first, segments[index].length
        marks = repertoire.marks[[first, first + length]]
        return _laid(load(marks["take"][0]), marks, seconds, *landings[index])

    landings, parts, points = _landings(repertoire, segments), [], []
    for index, (segment, end) in enumerate(zip(segments, ends, strict=True)):
        progress("Joining the steps", index / len(segments))
        frames = slice(cuts[index], cuts[index + 1])
        motion = laid(index, np.append(recorded[frames], warp.recorded[end]) - warp.recorded[end - segment.length])
        if index + 1 < len(segments) and segments[index + 1].first != segment.first + segment.length:
            along = np.interp(times[frames], warp.times[end - 1 : end + 1], (0, 1))
            motion = _led_to(motion, laid(index + 1, np.zeros(1)), np.append(along, 1))
        parts.append(PackedClip.of(humanoid_clip(FPS, motion.rotations[:-1], motion.points[:-1, 0])))
        points.append(motion.points[:-1])
    return _finished(PackedClip.concatenate(parts), np.concatenate(points), cuts[1:-1], progress)


def _landings(repertoire: Repertoire, segments: Sequence[Segment]) -> list[tuple[np.ndarray, Landing]]:
    """Where each segment starts, and how it lies. One that must lie one way does, and the one before turns to it."""
    place, heading, landings = np.array(0j), np.array(0.0), []
    firsts = np.array([segment.first for segment in segments])
    fixed = np.append(repertoire.yaws_of(firsts) + repertoire.marks["heading"][firsts], np.nan)
    for segment, (own, following) in zip(segments, pairwise(fixed), strict=True):
        aim, most = (0.0, STEERING) if np.isnan(following) else (float(following), HARD_STEERING)
        if not np.isnan(own):
            heading, most = np.array(own), 0
        landing = land(place, heading, repertoire.marks, np.array(segment.first), np.array(segment.length), aim, most)
        landings.append((place, landing))
        place, heading = landing.place, landing.heading
    return landings


def _laid(take: PackedClip, marks: np.ndarray, seconds: np.ndarray, place: np.ndarray, landing: Landing) -> _Motion:
    """The segment between two `marks`, at `seconds` of recorded time from the first."""
    start, end = marks
    clip = take.at(start["time"] + seconds)
    rotations, hips = clip.rotations, clip.translations[:, 0]
    if start["mirrored"]:
        rotations, hips = mirror_rotations(rotations), hips * (-1, 1, 1)
    along = seconds / (end["time"] - start["time"])
    yaws = landing.yaw + landing.steering * along
    hips = from_ground(
        place + (to_ground(hips) - start["anchor"]) * np.exp(1j * yaws) + landing.drift * along, hips[:, 1]
    )
    rotations[:, 0] = quat.multiply(quat.about_axis(quat.Y, yaws), rotations[:, 0])
    return _Motion(rotations, np.concatenate([hips[:, None], world_ball_positions(rotations, hips)], axis=1))


def _led_to(motion: _Motion, following: _Motion, along: np.ndarray) -> _Motion:
    """Bends the last count, over which `along` rises to 1, so that it arrives in the pose that follows.

    Both motion beats stay where they are. Joints fade towards a held pose, which keeps them within their limits;
    the feet take an offset, which keeps their steps.
    """
    points = motion.points + (following.points - motion.points[-1]) * smoothstep(along)[:, None, None]
    return _Motion(fade_to_pose(motion.rotations, following.rotations, smoothstep(along**1.25)), points)


def _finished(rough: PackedClip, points: np.ndarray, joins: np.ndarray, progress: Progress) -> PackedClip:
    nearness = np.zeros(len(rough) + 1)
    nearness[joins] = 1
    nearness = np.minimum(gaussian_smooth(nearness[:-1], 2 * JOIN_BLUR) * 7 * JOIN_BLUR, 1).astype(np.float32)[
        :, None, None
    ]
    points = points + (gaussian_smooth(points, JOIN_BLUR) - points) * nearness
    balls, blocks = lock_foot_paths(points[:, 1:], FPS), []
    for start in range(0, len(rough), BLOCK_FRAMES):
        progress("Planting the feet", start / len(rough))
        frames = np.arange(max(start - _OVERLAP, 0), min(start + BLOCK_FRAMES + _OVERLAP, len(rough)))
        rotations = quat.unroll(rough.at(frames / FPS).rotations)
        rotations = quat.normalise(rotations + (smooth_rotations(rotations, JOIN_BLUR) - rotations) * nearness[frames])
        clip = remove_pops(humanoid_clip(FPS, rotations, points[frames, 0]), MOST_JOLT)
        clip = remove_pops(push_hands_out(place_feet(clip, balls[frames])), 1.2 * MOST_JOLT)
        blocks.append(PackedClip.of(clip.frames(slice(start - frames[0], start - frames[0] + BLOCK_FRAMES))))
    return PackedClip.concatenate(blocks)
