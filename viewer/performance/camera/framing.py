"""Framing: the camera operator's work of turning a shot and its blocking into a smooth camera move.

The camera follows an anchor, which is the subject's position blurred over past and future. The picture's bounds about
that anchor are a smooth envelope of all that the shot must hold. So the camera sets off before the performer does,
loses nothing, and never shakes with the dance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep, upper_envelope
from viewer.performance.camera.blocking import CHEST, HANDS, HEAD, HIPS, KNEES, SHOULDERS, THIGHS, WHOLE_BODY, Blocking
from viewer.performance.camera.shots import CLOSE, FULL, MEDIUM, SIDES, WHOLE_BODY_SIZES, WIDE, CameraKey, Shot
from viewer.scene.camera import Camera, picture_aspect
from viewer.scene.frame import DepthOfField

SAMPLE_RATE = 10  # of the blocking, a second
MAX_SAMPLES = 20_000  # in a shot, times its performers; a very long one is sampled more sparsely
CONTEXT = 2.0  # seconds of motion on each side of a shot, into which the anchor's blur reaches
FULL_MOVE_DURATION = 3.5  # seconds; a shorter shot makes only a part of its move, at the same speed
ORBIT, CRANE, DUTCH_ROLL = 26, 15, 7  # degrees
PITCHES = {"level": 4, "low": -8, "high": 16, "dutch": -2}  # degrees
LOW_LENS_GAIN, UPRIGHT_LENS_GAIN, MAX_LENS, MAX_PITCH = 1.35, 1.3, 60, 40  # factors of the field of view; degrees
MIN_FORMATION_SPREAD = 1.0  # metres
SAFE_WIDTH = 0.92  # the fraction of the picture's width that the subject may fill
MIN_GROUP_BODY = (0.27, 0.22)  # picture heights, wide and upright; a full shot crops a group's sides to keep to this
MAX_UNCROPPED_GROUP = 3
LOW_FULL_ZOOM, LOW_FULL_ROOM_BELOW = 1.08, 0.05  # of a low full shot
WIDE_SURROUND = (0.33, 0.18)  # what a wide shot of one performer adds to the picture's height, wide and upright
CROUCH_HEADROOM = 0.72  # statures above the floor that a whole-body shot always holds
CLOSE_CROP, WAIST_CROP, THIGH_CROPS = 0.28, 0.43, (0.5, 0.68)  # statures below the top of the head
CLOSE_CROP_HEADS, WAIST_CROP_HEADS = 2.25, 3.1  # and at least so many of the head's radii
GROUP_ROOM_BELOW = 0.26  # a wide formation stands low in the picture, under the set
MAX_LEAD_ROOM = 0.26  # of the picture's half width
# The blur of the distance, against the number of picture heights that the subject's stature fills.
BLUR_SIZES, BLURS = (0.56, 0.8, 1.45, 2.7), (0, 0.002, 0.007, 0.015)

LEFT, RIGHT, BOTTOM, TOP = range(4)  # the columns of bounds, each in metres outwards from the anchor
_BUST = [HEAD, CHEST, *SHOULDERS]


class Composition(NamedTuple):
    """How a shot of some size is framed."""

    lens: float  # degrees of vertical field of view
    follow: float  # seconds over which the anchor is blurred
    hold: float  # and the bounds
    safe_area: float  # the fraction of the picture's height that the subject may fill
    room_below: float  # the fraction of any spare height that goes under the subject
    dolly: float  # the picture's size at the far end of a dolly, over that at the near end
    lowest_eye: float  # statures above the floor; a near camera stays at a skirt's hem, so as not to look up it
    spheres: list[int]  # that it holds
    core_spheres: list[int]  # that it holds if the hands may leave: across an upright picture, or live


COMPOSITIONS = {
    WIDE: Composition(40, 1.3, 1.5, 0.87, 0.33, 1.55, 0.22, WHOLE_BODY, WHOLE_BODY),
    FULL: Composition(32, 0.8, 1.2, 0.88, 0.45, 1.28, 0.4, WHOLE_BODY, WHOLE_BODY),
    MEDIUM: Composition(27, 0.6, 1.0, 0.89, 0.6, 1.06, 0.45, [*_BUST, *HANDS], _BUST),
    CLOSE: Composition(22, 0.45, 0.9, 0.89, 0.75, 1.22, 0.2, [HEAD], [HEAD]),
}


@dataclass(frozen=True, eq=False)
class CameraPath:
    """A camera's move, sampled densely enough to interpolate linearly. The ends are held."""

    times: np.ndarray  # (samples,) seconds of the song
    rows: np.ndarray  # (samples, 9): target, half size, yaw, pitch, field of view and roll

    def camera(self, time: float) -> Camera:
        sample = float(np.interp(time, self.times, np.arange(len(self.times))))
        before, after = self.rows[math.floor(sample)], self.rows[math.ceil(sample)]
        x, y, z, width, height, yaw, pitch, lens, roll = (before + (after - before) * (sample % 1)).tolist()
        return Camera((x, y, z), (width, height), yaw, pitch, lens, roll=roll)


class Framing:
    """The geometry of a shot at some samples: its angles and its move, and how it composes any bounds.

    `progress` (samples,) runs from 0 to 1 through the move. `spread` is the subject's `group_spread`, and `holds_all`
    forbids cropping a group's sides. The caller smooths what passes between the methods.
    """

    def __init__(self, shot: Shot, progress: np.ndarray, spread: float, upright: bool, holds_all: bool) -> None:
        self.size, self.composition, self.upright = shot.size, COMPOSITIONS[shot.size], upright
        self.aspect = picture_aspect(upright)
        self._safe_width = 1.0 if upright and shot.size in WHOLE_BODY_SIZES else SAFE_WIDTH
        self._min_body = MIN_GROUP_BODY[upright] if shot.size == FULL and not holds_all else 1e-6

        amount, zero = min((shot.end - shot.start) / FULL_MOVE_DURATION, 1), np.zeros(len(progress))
        sweep = amount * (progress - 0.5)
        orbit = {"orbit-right": sweep, "orbit-left": -sweep}.get(shot.move, zero)
        crane = {"crane-up": sweep, "crane-down": -sweep}.get(shot.move, zero)
        dolly = {"dolly-out": sweep, "dolly-in": -sweep}.get(shot.move, zero)
        # From 0 at the near end of a whole dolly to 1 at the far. Only a wide shot has room to start in the middle.
        pull_back = dolly + (0.5 if shot.size == WIDE else amount / 2 * shot.move.startswith("dolly"))
        self._zooms = self.composition.dolly ** (pull_back * (0.6 if spread > MIN_FORMATION_SPREAD else 1))
        if shot.angle == "low" and shot.size == FULL:  # it cannot go much lower, so it tilts up to what is overhead
            self.composition = self.composition._replace(room_below=LOW_FULL_ROOM_BELOW)
            self._zooms *= LOW_FULL_ZOOM
        # How far a medium shot is towards the waist from the thighs, which are the classic crop from low or level.
        self._tightness = 1 - pull_back if shot.move.startswith("dolly") else zero + (shot.angle in ("high", "dutch"))

        self._yaws, self._pitches, self._roll, self._lens = _angles(shot, orbit, crane, spread, upright)
        rotations = quat.from_euler(np.column_stack([self._yaws, -self._pitches, zero + self._roll]), "YXZ")
        self.axes = quat.to_matrix(rotations)  # (samples, 3, 3) with the columns right, up and back

    def bounds(self, blocking: Blocking, anchors: np.ndarray, holds_hands: bool = True) -> np.ndarray:
        """The bounds (samples, 4) that just hold the subject, in the plane of the `anchors` (samples, 3)."""
        composition, slope = self.composition, math.tan(self._lens / 2)
        offsets = blocking.centres - anchors[:, None, None]
        across, up, back = np.einsum("tpsi,tij->jtps", offsets, self.axes)
        # What is nearer than the anchor looks larger, so it needs more room.
        widths = blocking.radii + back * (slope * self.aspect * self._safe_width)
        heights = blocking.radii + back * (slope * composition.safe_area)
        above = composition.spheres if holds_hands else composition.core_spheres
        sides = composition.core_spheres if self.upright else above
        below = above if self.size in WHOLE_BODY_SIZES else [HEAD]
        edges = (widths - across, sides), (widths + across, sides), (heights - up, below), (heights + up, above)
        bounds = np.column_stack([reach[:, :, spheres].max(axis=(1, 2)) for reach, spheres in edges])
        if self.size in WHOLE_BODY_SIZES:  # a crouch leaves room to rise, and a jump keeps the floor in view
            bounds[:, TOP] = np.maximum(bounds[:, TOP], CROUCH_HEADROOM * blocking.statures.max() - anchors[:, 1])
            bounds[:, BOTTOM] = np.maximum(bounds[:, BOTTOM], anchors[:, 1] * np.cos(self._pitches))
        return bounds

    def crop_heights(self, blocking: Blocking) -> np.ndarray:
        """The heights (samples,) at which a medium or close shot cuts the body: thigh, waist or chest, and no joint.

        The top of the head sets limits, so that a figure that is mostly head still has sizes that differ.
        """
        heights, radii, statures = blocking.centres[..., 1], blocking.radii[:, HEAD], blocking.statures
        tops = heights[:, :, HEAD] + radii
        if self.size == CLOSE:
            return (tops - np.maximum(CLOSE_CROP * statures, CLOSE_CROP_HEADS * radii)).min(axis=1)
        thighs = 0.72 * heights[:, :, THIGHS].mean(axis=2) + 0.28 * heights[:, :, KNEES].mean(axis=2)
        thighs = np.clip(thighs, tops - THIGH_CROPS[1] * statures, tops - THIGH_CROPS[0] * statures)
        waists = np.maximum(tops - np.maximum(WAIST_CROP * statures, WAIST_CROP_HEADS * radii), thighs)
        return (thighs + (waists - thighs) * self._tightness[:, None]).min(axis=1)

    def compose(self, anchors: np.ndarray, bounds: np.ndarray, lead_room: float, statures: np.ndarray) -> np.ndarray:
        """The rows of a `CameraPath` that holds `bounds`. `lead_room` is in half widths, to the picture's right."""
        composition, (left, right, bottom, top) = self.composition, bounds.T
        needed_width = (left + right) / (2 * self._safe_width)
        if len(statures) > MAX_UNCROPPED_GROUP:
            needed_width = -_soft_maximum(-needed_width, -self.aspect * statures.max() / (2 * self._min_body))
        heights = _soft_maximum((bottom + top) / (2 * composition.safe_area), needed_width / self.aspect) * self._zooms
        if self.size == WIDE:  # it shows the stage round one performer; a group fills that by itself
            heights *= 1 + WIDE_SURROUND[self.upright] / len(statures)
        spare_height = 2 * composition.safe_area * heights - bottom - top
        spare_width = np.maximum(heights * self.aspect - needed_width, 1e-6)
        middle = (right - left) / 2
        across = middle + spare_width * np.tanh((lead_room * heights * self.aspect - middle) / spare_width)
        room_below = GROUP_ROOM_BELOW if len(statures) > 2 and not self.upright else composition.room_below
        up = (top - bottom) / 2 + spare_height * (0.5 - room_below)
        targets = anchors + self.axes[..., 0] * across[:, None] + self.axes[..., 1] * up[:, None]

        distances = heights / math.tan(self._lens / 2)
        lowest_eyes = composition.lowest_eye * statures.max() - targets[:, 1]  # above the targets
        lowest_pitches = np.arcsin(np.clip(lowest_eyes / distances, -1, 1))
        pitches = _soft_maximum(self._pitches + 1, lowest_pitches + 1) - 1  # away from 0, where it has a corner
        widths = np.minimum(needed_width + np.abs(across - middle), heights * self.aspect)
        lens, roll = np.full(len(heights), self._lens), np.full(len(heights), self._roll)
        return np.column_stack([targets, widths, heights, self._yaws, pitches, lens, roll])


def ease(fractions: np.ndarray) -> np.ndarray:
    """The progress of a move that is at half speed at both its cuts."""
    return (fractions + smoothstep(fractions)) / 2


def sample_times(shot: Shot, performers: int) -> np.ndarray:
    """The song times at which `frame_shot` needs the blocking. Two of them are the shot's start and end."""
    duration = shot.end - shot.start
    steps = int(np.clip(duration * SAMPLE_RATE, 2, MAX_SAMPLES / performers))
    margin = min(round(CONTEXT * steps / duration), round(CONTEXT * SAMPLE_RATE))
    return shot.start + np.arange(-margin, steps + margin + 1) * (duration / steps)


def frame_shot(shot: Shot, blocking: Blocking, upright: bool, film_end: float) -> CameraPath:
    """The camera's move through a shot, given its subject's blocking at `sample_times`.

    The move is under way at both cuts, as if it had been trimmed from a longer one, but the last comes to rest. A shot
    that is the whole film holds everyone, and is steadier.
    """
    is_last = shot.end >= film_end
    is_only = is_last and shot.start == 0
    is_inside = (blocking.times > shot.start - 1e-6) & (blocking.times < shot.end + 1e-6)
    inside, rate = blocking.at(blocking.times[is_inside]), blocking.rate
    fractions = np.linspace(0, 1, len(inside.times))
    progress = fractions + fractions**2 - fractions**3 if is_last else ease(fractions)
    framing = Framing(shot, progress, group_spread(inside), upright, holds_all=is_only)
    follow = framing.composition.follow * rate * (0.8 if upright else 1) * (1.4 if is_only else 1)
    hold = framing.composition.hold * rate * (3 if is_only else 1)

    anchors = gaussian_smooth(anchor_positions(shot.size, blocking), follow)[is_inside]
    anchors[:, 1] = _smooth_within(anchor_positions(shot.size, inside)[:, 1], follow)
    needed = framing.bounds(inside, anchors)
    bounds = upper_envelope(needed, hold)
    bounds += upper_envelope(np.maximum(needed - bounds, 0), hold)  # what the blur took off a lone peak
    if shot.size not in WHOLE_BODY_SIZES:
        crops = _smooth_within(framing.crop_heights(inside), follow)
        bounds[:, BOTTOM] = _soft_maximum(bounds[:, BOTTOM], anchors[:, 1] - crops)
    lead_room = 0.0 if is_only else _lead_room(framing, inside, anchors)
    rows = framing.compose(anchors, bounds, lead_room, inside.statures)

    lower_edge, knees = np.median(rows[:, 1] - rows[:, 4]), np.median(inside.centres[:, :, KNEES, 1])
    if shot.size == MEDIUM and lower_edge < 0.8 * knees:  # it has had to open so far that it would cut off the feet
        return frame_shot(replace(shot, size=FULL), blocking, upright, film_end)
    return CameraPath(inside.times, rows)


def keyed_path(keys: Sequence[CameraKey]) -> CameraPath:
    """A move through the user's keys, which starts and ends at rest and never overshoots one."""
    times = np.array([keys[0].time - 1, *(key.time for key in keys), keys[-1].time + 1])
    cameras = [key.camera for key in (keys[0], *keys, keys[-1])]
    rows = np.array([(*it.target, *it.half_size, it.yaw, it.pitch, it.field_of_view, it.roll) for it in cameras])
    samples = np.unique(np.linspace(times[:-1], times[1:], 100))
    return CameraPath(samples, scipy.interpolate.PchipInterpolator(times, rows)(samples))


def anchor_positions(size: str, blocking: Blocking) -> np.ndarray:
    """The point (samples, 3) that a shot of this size follows, before any smoothing."""
    positions = blocking.centres[:, :, [HEAD] if size == CLOSE else [HEAD, HIPS]].mean(axis=2)
    anchors = (positions.min(axis=1) + positions.max(axis=1)).astype(float) / 2
    if size in WHOLE_BODY_SIZES:
        anchors[:, 1] = blocking.statures.max() / 2
    return anchors


def group_spread(blocking: Blocking) -> float:
    """How far a group is spread, in metres: its average depth, and a part of its width."""
    return float(np.ptp(blocking.centres[:, :, HIPS], axis=1).mean(axis=0) @ (0.3, 0, 1))


def focus_on_faces(camera: Camera, blocking: Blocking, aspect: float) -> DepthOfField | None:
    """The depth of field for a blocking of one sample: the larger the subject is in the picture, the shallower.

    Among several performers the focus is on the near and central ones, and moves smoothly between them.
    """
    axes, eye, slope = camera.axes(), camera.eye(aspect), math.tan(camera.field_of_view / 2)
    across, _, back = axes @ (blocking.centres[0, :, HEAD] - eye).T
    depths = np.maximum(-back - 0.7 * blocking.radii[:, HEAD], 0.05)
    scores = -6 * np.log(depths) - (across / (0.7 * slope * depths)) ** 2
    weights = np.exp(scores - scores.max())
    depth, stature = np.stack([depths, blocking.statures]) @ (weights / weights.sum())
    blur = float(np.interp(stature / (2 * slope * depth), BLUR_SIZES, BLURS)) if back.min() < 0 else 0.0
    return DepthOfField(tuple((eye - depth * axes[2]).tolist()), blur) if blur else None


def _angles(
    shot: Shot, orbit: np.ndarray, crane: np.ndarray, spread: float, upright: bool
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The yaws and pitches (samples,), the roll and the field of view. `orbit` and `crane` are in whole moves."""
    side, lens = float(SIDES[shot.side]), COMPOSITIONS[shot.size].lens * (UPRIGHT_LENS_GAIN if upright else 1)
    lens *= LOW_LENS_GAIN if shot.angle in ("low", "dutch") else 1
    pitches = PITCHES[shot.angle] + CRANE * crane
    if shot.size == CLOSE:  # a face is unflattering from far above or below
        pitches *= 0.55
    elif shot.size == FULL:  # it aims at the hips, so it has little room to go lower
        pitches = np.maximum(pitches, pitches / 2)
    if spread > MIN_FORMATION_SPREAD:
        # It rises to see over the front row. In an upright picture it also looks along the rows, to fill the height.
        lift = min(4.5 * spread, 22) if upright else min(1.1 * spread, 9)
        pitches += max(lift, 2 - pitches.min())
        pitches -= max(pitches.max() - MAX_PITCH, 0)
        side, lens = (np.clip(1.6 * side, -60, 60), 1.4 * lens) if upright else (side, 1.15 * lens)
    roll = (DUTCH_ROLL if side < 0 else -DUTCH_ROLL) if shot.angle == "dutch" else 0
    return np.radians(side + ORBIT * orbit), np.radians(pitches), math.radians(roll), math.radians(min(lens, MAX_LENS))


def _lead_room(framing: Framing, blocking: Blocking, anchors: np.ndarray) -> float:
    """The room to leave on the side that one performer faces or travels to, in half widths of the picture."""
    if len(blocking.statures) > 1:
        return 0.0
    rights = framing.axes[..., 0]
    gaze = quat.dot(blocking.faces[:, 0], rights).mean() * (0.15 if framing.size in WHOLE_BODY_SIZES else 0.42)
    speed = quat.dot(np.diff(anchors, axis=0), rights[1:]).mean() * blocking.rate
    return float(np.clip(gaze + 0.2 * speed, -MAX_LEAD_ROOM, MAX_LEAD_ROOM)) * (0.4 if framing.upright else 1)


def _smooth_within(values: np.ndarray, sigma: float) -> np.ndarray:
    """A blur of `values` (samples,) that is reflected at the ends, so that a bounce on the cut does not tip it."""
    return scipy.ndimage.gaussian_filter1d(values, sigma, mode="reflect")


def _soft_maximum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The larger of two numbers, with no corner where they cross. It is at most 1% too large."""
    scale = 0.01 * (np.abs(first) + np.abs(second)) / 2 + 1e-9
    return scale * np.logaddexp(first / scale, second / scale)
