"""The picking hand's motion: keyframed paths for the palm and the fingertips, which IK follows.

It is posed as a left hand, so its poses are in guitar space reflected by `MIRROR`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenes.guitar.articulation import PICKING_DIGITS, PickingStroke
from scenes.guitar.hand.anatomy import LITTLE, POSE_LIMITS, TIP, make_pose, pose_bones
from scenes.guitar.hand.ik import FREE, IkGoal, solve_hand_ik
from scenes.guitar.neck import MM, string_point
from viewer.math.filters import interpolate_columns

MIRROR = np.array([-1.0, 1, 1])
PICKING_ELBOW = np.array([0.86, 0.03, 0.24]) * MIRROR
PALM_X = 0.588  # in guitar space
REST_HEIGHT = 13 * MM  # of a fingertip between strokes
CONTACT_DURATION = 0.035  # from touching a string to sounding it, and again to clearing it, in seconds at most
_FILTER_OFFSETS = np.linspace(-0.005, 0.005, 3)  # a path is averaged over these times, to round its corners

_NEUTRAL_POSE = make_pose(
    np.array([-PALM_X, 0.07, 0.014]),
    (143, 4, 88),
    [(30, 2, 0, 62, 28), (34, 0, 0, 64, 30), (34, 0, 0, 58, 28), (24, -5, 0, 48, 28), (-4, 6, 0, 10, 8)],
)
_TOLERANCES = make_pose(np.full(3, 1.6 * MM), (2, 2, 2), [(12, 6, 4, 14, 14)] * 4 + [(16, 16, 6, 8, 10)])


class StrokePath(NamedTuple):
    """A piecewise linear path in the plane across the strings."""

    times: np.ndarray  # (keys,) in order
    points: np.ndarray  # (keys, 2) y and z

    @classmethod
    def from_keys(cls, keys: list[tuple[float, float, float]]) -> "StrokePath":
        """A path through keys of (time, y, z). A key that is earlier than the one before it is delayed."""
        table = np.array(keys)
        return cls(np.maximum.accumulate(table[:, 0]), table[:, 1:])

    def sample(self, time: float) -> np.ndarray:
        """The smoothed y and z at a song time."""
        times = time + _FILTER_OFFSETS
        nearby = slice(max(np.searchsorted(self.times, times[0]) - 1, 0), np.searchsorted(self.times, times[-1]) + 1)
        return np.array([np.interp(times, self.times[nearby], values).mean() for values in self.points[nearby].T])


@dataclass(frozen=True, eq=False)
class PickingMotion:
    """The picking hand's rest pose, and the paths of its palm and fingertips as offsets from that."""

    size: float
    rest_pose: np.ndarray
    rest_tips: np.ndarray  # (digits, 3) where the fingertips wait
    palm_path: StrokePath
    tip_paths: dict[int, StrokePath]  # by digit, added to the palm's path

    def pose(self, time: float) -> np.ndarray:
        """The pose at a song time."""
        palm_offset = self.palm_path.sample(time)
        preferred = self.rest_pose.copy()
        preferred[1:3] += palm_offset * (1, 0.65)
        preferred[3] += 4 * palm_offset[1]  # the wrist rotates to cover the rest of the way across
        goals = [IkGoal(LITTLE, TIP, (0, REST_HEIGHT, 0), (FREE, MM, FREE), (0, 1, 0))]  # it only keeps clear
        for digit, path in self.tip_paths.items():
            position = self.rest_tips[digit] + (0, *(palm_offset + path.sample(time)))
            goals.append(IkGoal(digit, TIP, position, (5 * MM, 0.3 * MM, 0.2 * MM)))
        return solve_hand_ik(preferred, _TOLERANCES, POSE_LIMITS, goals, [], self.size, steps=14).pose


def plan_picking(strokes: list[PickingStroke], size: float) -> PickingMotion:
    """Animates a hand of this size so that a fingertip crosses each string at the time of its stroke."""
    rest_pose = _NEUTRAL_POSE.copy()
    rest_pose[1:3] *= size
    rest_tips = pose_bones(rest_pose, size).points[:, TIP]
    rest_tips[:, 1] = REST_HEIGHT
    palm_path, tip_paths = _palm_path(strokes, rest_tips), {}
    for digit in PICKING_DIGITS:
        times, points = _tip_path([stroke for stroke in strokes if stroke.digit == digit], -rest_tips[digit, 0])
        palm_offsets = interpolate_columns(times, *palm_path)
        tip_paths[digit] = StrokePath(times, np.nan_to_num(points - rest_tips[digit, 1:] - palm_offsets))
    return PickingMotion(size, rest_pose, rest_tips, palm_path, tip_paths)


def _palm_path(strokes: list[PickingStroke], rest_tips: np.ndarray) -> StrokePath:
    """The palm's offset from rest. It drifts to where the digits reach their strings, and swings through a strum."""
    times = np.array([stroke.times[0] for stroke in strokes])
    first_zs, last_zs = (
        np.array([string_point(stroke.notes[end].string, PALM_X)[2] - rest_tips[stroke.digit, 2] for stroke in strokes])
        for end in (0, -1)
    )
    keys = [(-1.0, 0.0, 0.0)]
    for index, (stroke, before, after) in enumerate(_with_free_time(strokes, 0.22)):
        start, end = stroke.times[0], stroke.times[-1]
        if stroke.is_strum:
            first_z, last_z, swing = 0.8 * first_zs[index], 0.8 * last_zs[index], stroke.direction * 12 * MM
            keys += [(start - before, 6 * MM, first_z - 1.3 * swing), (start - before / 3, 3 * MM, first_z - swing)]
            keys += [(start, 2 * MM, first_z), (end, 2 * MM, last_z)]
            keys += [(end + after / 3, 3 * MM, last_z + swing), (end + after, 6 * MM, last_z + 1.3 * swing)]
        elif start > keys[-1][0]:
            nearby = slice(*np.searchsorted(times, start + np.array([-0.6, 0.6])))
            weights = np.exp(-(((times[nearby] - start) / 0.25) ** 2))
            keys.append((start, 0, 0.85 * np.average(first_zs[nearby], weights=weights)))
    return StrokePath.from_keys(keys)


def _tip_path(strokes: list[PickingStroke], x: float) -> StrokePath:
    """One fingertip's path in guitar space, with NaN where it is at rest.

    For each stroke it comes down behind the first string, passes through the strings, and lifts clear.
    """
    keys = [(-1.0, np.nan, np.nan)]
    for stroke, before, after in _with_free_time(strokes, 0.3):
        strikes = zip(stroke.notes, stroke.times, strict=True)
        crossings = [(time, *string_point(note.string, x)[1:]) for note, time in strikes]
        (start, y, first_z), (end, _, last_z) = crossings[0], crossings[-1]
        step = stroke.direction * (9 if stroke.is_strum else 3.5) * MM
        contact = min(CONTACT_DURATION, before / 3, after / 3)
        if before > 0.15 or stroke.is_strum:
            keys.append((start - before, np.nan, np.nan))
        keys.append((start - min(0.7 * before, 0.12), REST_HEIGHT, first_z - 1.5 * step))
        keys.append((start - contact, y - MM, first_z - step))
        keys += [(time, y - 0.5 * MM, z) for time, _, z in crossings]
        keys.append((end + contact, y + 2 * MM, last_z + step))
        keys.append((end + min(0.7 * after, 0.1), REST_HEIGHT + 2 * MM, last_z + 2 * step))
        if after > 0.15 or stroke.is_strum:
            keys.append((end + after, np.nan, np.nan))
    return StrokePath.from_keys(keys)


def _with_free_time(strokes: list[PickingStroke], max_time: float) -> Iterator[tuple[PickingStroke, float, float]]:
    """Each stroke with the seconds that it may use before and after it: nearly half of the gap to its neighbour."""
    starts, ends = (np.array([stroke.times[end] for stroke in strokes]) for end in (0, -1))
    free_times = np.clip(0.49 * (np.append(starts, np.inf) - np.append(-np.inf, ends)), 1e-4, max_time).tolist()
    return zip(strokes, free_times, free_times[1:], strict=False)
