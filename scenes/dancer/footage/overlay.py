"""The overlay video, which shows what the footage filter saw and kept.

Each frame has the source image with its detected skeletons, a side panel with the frame's status and the stabilised
figure, and a timeline of statuses and cuts. Lengths are in pixels.
"""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scenes.dancer.footage.filtering import extract_dancer_and_keypoints
from scenes.dancer.footage.person_tracking import DUPLICATE_DISTANCE
from scenes.dancer.footage.poses import (
    ARM_JOINTS,
    HEAD,
    HIPS,
    LEG_JOINTS,
    SHOULDERS,
    Detections,
    FrameStatus,
    PoseTrack,
    pose_distances,
    pose_scales,
)
from viewer.errors import one_line
from viewer.export.mp4 import write_mp4
from viewer.media.video import probe_video, read_frames
from viewer.music.song import load_song
from viewer.music.sound import SAMPLE_RATE
from viewer.progress import Progress, no_progress

_RGB = tuple[int, int, int]

_MAX_WIDTH, _MAX_HEIGHT = 1024, 620  # of the source image
_MIN_BOX_WIDTH, _PANEL_WIDTH, _GAP, _FOOTER_HEIGHT = 440, 280, 16, 84
_INSET_SCALE = 118  # pixels a metre
_SUPERSAMPLING = 3
_BACKDROP, _BOX, _GRID = (19, 23, 32), (9, 11, 15), (38, 46, 61)
_TEXT, _MUTED, _FAINT = (227, 232, 242), (143, 158, 181), (80, 92, 112)
_DANCER_COLOURS, _BYSTANDER_COLOURS = ((255, 179, 77), (110, 214, 255), _TEXT), (_MUTED,) * 3  # left, right, trunk
STATUS_LEGEND: dict[FrameStatus, tuple[str, str, _RGB]] = {
    FrameStatus.KEPT: ("Kept", "One dancer, in plain sight", (88, 204, 150)),
    FrameStatus.NOT_DANCE: ("Not dance", "Standing, talking or walking", (226, 170, 82)),
    FrameStatus.HIDDEN: ("Hidden", "Too much of the body is out of sight", (164, 138, 232)),
    FrameStatus.NOBODY: ("Nobody", "The dancer is not in the picture", (112, 126, 150)),
    FrameStatus.CUT: ("Cut or short", "At a cut, or too short to use", (236, 104, 112)),
}


def write_overlay(video: Path, detections: Detections, out: Path, progress: Progress = no_progress) -> None:
    """Writes the overlay of `video` as an MP4, with the video's sound."""
    samples = sound.samples() if probe_video(video).has_sound and (sound := load_song(video, progress).sound) else None
    track, keypoints = extract_dancer_and_keypoints(detections)

    def draw_frames() -> Iterator[np.ndarray]:
        painter, frames = None, len(track.points)
        for frame, (_, pixels) in zip(range(frames), read_frames(video, 0, _MAX_WIDTH, track.fps), strict=False):
            progress(f"Drawing {out.name}", frame / frames)
            painter = painter or _OverlayPainter(video.name, track, pixels.shape[1] / pixels.shape[0])
            yield painter.draw_frame(frame, pixels, keypoints[frame], detections.poses[frame])

    write_mp4(out, draw_frames(), track.fps, samples, SAMPLE_RATE)


class _OverlayPainter:
    """Lays out the overlay of one track. What never changes is drawn once."""

    def __init__(self, title: str, track: PoseTrack, aspect: float) -> None:
        self._track = track
        width = min(_MAX_WIDTH, _MAX_HEIGHT * aspect)
        self._image_size = max(2, round(width)), max(2, round(width / aspect))
        box = 2 * round(max(_MIN_BOX_WIDTH, width) / 2), _MAX_HEIGHT if width / aspect > 576.5 else 576
        self._image_corner = _GAP + (box[0] - self._image_size[0]) // 2, _GAP + (box[1] - self._image_size[1]) // 2
        self._panel_x, self._footer_y = box[0] + 2 * _GAP, box[1] + _GAP
        self._base = Image.new("RGB", (self._panel_x + _PANEL_WIDTH + _GAP, self._footer_y + _FOOTER_HEIGHT), _BACKDROP)
        pen = ImageDraw.Draw(self._base)
        pen.rectangle((_GAP, _GAP, _GAP + box[0] - 1, self._footer_y - 1), _BOX)
        pen.text((self._panel_x, _GAP), _truncate(one_line(title), _font(15), _PANEL_WIDTH), _MUTED, _font(15))
        self._draw_totals(pen)
        self._draw_timeline(pen)

    def draw_frame(self, frame: int, pixels: np.ndarray, dancer: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """The overlay's RGB image. `dancer` and everyone's `poses` are in image heights, as in `Detections`."""
        status, image = FrameStatus(self._track.statuses[frame]), self._base.copy()
        name, reason, colour = STATUS_LEGEND[status]
        image.paste(self._draw_source(pixels, dancer, poses, status == FrameStatus.KEPT), self._image_corner)
        image.paste(inset := self._draw_inset(frame, status), (self._panel_x, self._footer_y - inset.height))
        pen, playhead_x = ImageDraw.Draw(image), self._timeline_x(frame + 0.5)
        pen.text((self._panel_x, _GAP + 28), name, colour, _font(34, "Bold"))
        pen.text((self._panel_x, _GAP + 72), reason, _TEXT, _font(15))
        pen.rectangle((playhead_x - 1, self._footer_y + 20, playhead_x + 1, self._footer_y + 52), _TEXT, _BACKDROP, 0)
        pen.text((_GAP, self._footer_y + 58), _format_time(frame / self._track.fps), _TEXT, _font(14))
        return np.asarray(image)

    def _draw_source(self, pixels: np.ndarray, dancer: np.ndarray, poses: np.ndarray, is_kept: bool) -> Image.Image:
        """The source image with its skeletons, dimmed if the frame is dropped."""
        image = Image.fromarray(pixels).resize(self._image_size, Image.Resampling.BICUBIC)
        if not is_kept:
            image = Image.blend(image, Image.new("RGB", image.size, _BACKDROP), 0.45)
        for pose, scale in zip(poses, pose_scales(poses), strict=True):
            if scale > 0 and pose_distances(pose, dancer) > DUPLICATE_DISTANCE * 2 * scale:
                _draw_skeleton(image, pose.conj() * image.height, scale * image.height, _BYSTANDER_COLOURS, 0.6)
        if (scale := pose_scales(dancer)) > 0:
            _draw_skeleton(image, dancer.conj() * image.height, float(scale * image.height), _DANCER_COLOURS)
        return image

    def _draw_inset(self, frame: int, status: FrameStatus) -> Image.Image:
        """The stabilised figure. The view follows its hips loosely, over a floor with a tick every half metre."""
        image, points = Image.new("RGB", (_PANEL_WIDTH, 310), _BOX), self._track.points[frame]
        pen, floor_y, hips_x = ImageDraw.Draw(image), image.height - 22, points[HIPS, 0].mean()
        centre_x = hips_x - 0.5 * np.tanh(hips_x / 0.5)
        for tick in np.arange(round(2 * centre_x) - 3, round(2 * centre_x) + 4) / 2:
            x = round(image.width / 2 + (tick - centre_x) * _INSET_SCALE)
            pen.line((x, floor_y, x, floor_y + 7), _GRID)
        for height in (0.5, 1, 1.5, 2):
            pen.line((0, floor_y - height * _INSET_SCALE, image.width, floor_y - height * _INSET_SCALE), (18, 22, 30))
        pen.line((0, floor_y, image.width, floor_y), _GRID, 2)
        for height in (1, 2):
            pen.text((8, floor_y - height * _INSET_SCALE + 3), f"{height} m", _FAINT, _font(11))
        pen.text((8, 7), "Without the camera", _MUTED, _font(13))
        if status not in (FrameStatus.NOBODY, FrameStatus.HIDDEN):
            joints = (points @ np.array([1, -1j]) - centre_x) * _INSET_SCALE + complex(image.width / 2, floor_y)
            _draw_skeleton(image, joints, _INSET_SCALE, _DANCER_COLOURS, 1 if status == FrameStatus.KEPT else 0.5)
        return image

    def _draw_totals(self, pen: ImageDraw.ImageDraw) -> None:
        for row, (status, (name, _, colour)) in enumerate(STATUS_LEGEND.items()):
            y, seconds = _GAP + 124 + 26 * row, np.sum(self._track.statuses == status) / self._track.fps
            text_colour = _TEXT if seconds else _FAINT
            pen.rectangle((self._panel_x, y + 3, self._panel_x + 10, y + 13), colour)
            pen.text((self._panel_x + 22, y), name, text_colour, _font(15))
            pen.text((self._panel_x + _PANEL_WIDTH, y), f"{seconds:.1f} s", text_colour, _font(15), anchor="ra")

    def _draw_timeline(self, pen: ImageDraw.ImageDraw) -> None:
        statuses, top = self._track.statuses, self._footer_y + 26
        for first, end in pairwise([*np.flatnonzero(np.diff(statuses, prepend=-1)).tolist(), len(statuses)]):
            colour = STATUS_LEGEND[FrameStatus(statuses[first])][2]
            pen.rectangle((self._timeline_x(first), top, self._timeline_x(end), top + 20), colour)
        for x in map(self._timeline_x, self._track.cuts):
            pen.polygon([(x - 5, top - 12), (x + 5, top - 12), (x, top - 4)], STATUS_LEGEND[FrameStatus.CUT][2])
        corner = self._timeline_x(len(statuses)), self._footer_y + 58
        pen.text(corner, _format_time(self._track.duration), _MUTED, _font(14), anchor="ra")

    def _timeline_x(self, frame: float) -> int:
        return round(_GAP + frame / len(self._track.statuses) * (self._base.width - 2 * _GAP - 1))


def _draw_skeleton(
    image: Image.Image, joints: np.ndarray, scale: float, colours: tuple[_RGB, ...], opacity: float = 1
) -> None:
    """Draws an anti-aliased skeleton. `joints` are complex pixels with y down, or NaN; `scale` is pixels a metre."""
    if not len(seen := joints[np.isfinite(joints)]):
        return
    scale = float(np.clip(scale, 40, 400))
    margin, stroke = 0.15 * scale, max(1.5, 0.02 * scale)
    left, top = max(0, int(seen.real.min() - margin)), max(0, int(seen.imag.min() - margin))
    right, bottom = min(image.width, int(seen.real.max() + margin)), min(image.height, int(seen.imag.max() + margin))
    if right <= left or bottom <= top:
        return
    layer = Image.new("RGBa", ((right - left) * _SUPERSAMPLING, (bottom - top) * _SUPERSAMPLING))
    pen, points = ImageDraw.Draw(layer), (joints - complex(left, top)) * _SUPERSAMPLING
    head, shoulders, hips = points[HEAD], points[SHOULDERS], points[HIPS]
    neck, head_radius = shoulders.mean(), 0.095 * scale * _SUPERSAMPLING
    chin = head + head_radius * np.exp(1j * np.angle(neck - head))
    trunk = [([*shoulders, *hips[::-1], shoulders[0]], 2), ([neck, chin], 2)]  # polylines, with their colours
    limbs = [(points[limb[:, side]], side) for limb in (LEG_JOINTS, ARM_JOINTS) for side in (1, 0)]
    shadows = [(0, 0, 0, round(110 * opacity))] * 3
    premultiplied = [tuple(round(level * opacity) for level in (*colour, 255)) for colour in colours]
    for palette, width in ((shadows, (stroke + 2.5) * _SUPERSAMPLING), (premultiplied, stroke * _SUPERSAMPLING)):
        _draw_circle(pen, head, head_radius + width / 2, palette[2], width)
        for polyline, colour in (*trunk, *limbs):
            for start, end in pairwise(polyline):
                if np.isfinite(start + end):
                    pen.line([start.real, start.imag, end.real, end.imag], palette[colour], round(width))
        for polyline, colour in limbs:
            for joint in polyline:
                _draw_circle(pen, joint, width / 2 + 0.55 * stroke * _SUPERSAMPLING, palette[colour])
    reduced = layer.reduce(_SUPERSAMPLING)
    image.paste(reduced, (left, top), reduced)


def _draw_circle(pen: ImageDraw.ImageDraw, centre: complex, radius: float, colour: tuple, width: float = 0) -> None:
    """Draws a ring of that `width`, or a disc if it is 0."""
    if np.isfinite(centre):
        pen.circle((centre.real, centre.imag), radius, None if width else colour, colour, round(width))


@cache
def _font(size: int, weight: str = "Regular") -> ImageFont.FreeTypeFont:
    """The window's font, found without importing the window's library."""
    package = find_spec("imgui_bundle")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / f"assets/fonts/Roboto/Roboto-{weight}.ttf", size)


def _truncate(text: str, font: ImageFont.FreeTypeFont, max_width: float) -> str:
    while len(text) > 1 and font.getlength(text) > max_width:
        text = text[:-2] + "…"
    return text


def _format_time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
