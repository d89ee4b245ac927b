"""The timeline: a ruler, the waveform with its beats, and the scene's lanes.

Drag to scrub, right-drag or Shift+drag to mark a loop, and scroll to zoom.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.host import SceneHost
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, MUTED, SUNKEN, TEXT, with_alpha
from viewer.app.ui.widgets import format_time, text, tooltip
from viewer.errors import one_line
from viewer.music.beats import Beats
from viewer.music.sound import ENVELOPE_RATE, Sound
from viewer.render.canvas import ensure_glyphs, font_named, pack_colour
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Lane
from viewer.scene.protocol import Scene

RULER_HEIGHT, WAVEFORM_HEIGHT, LANE_HEIGHT, TALL_LANE_HEIGHT = 16, 40, 13, 20
GUTTER_WIDTH = 62  # for the lanes' labels
WAVEFORM_BAR_WIDTH = 3
MIN_BEAT_SPACING = 7  # points between the marks of beats
MIN_SPAN = 0.5  # seconds in view
PEAK_COLOUR: SRGBA = (0.17, 0.23, 0.32, 1)
LEVEL_COLOUR: SRGBA = (0.36, 0.48, 0.63, 1)
_TICK_INTERVALS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)  # of the ruler, in seconds

_Rect = tuple[float, float, float, float, SRGBA]  # left, top, right, bottom and colour


@dataclass(frozen=True)
class TimeAxis:
    """Maps the song times from `start` to `end` across `area`."""

    area: Area
    start: float
    end: float

    def x_at(self, time: float) -> float:
        return float(self.xs_at(np.asarray(time)))

    def xs_at(self, times: np.ndarray) -> np.ndarray:
        return self.area.x + (times - self.start) / (self.end - self.start) * self.area.width

    def time_at(self, x: float) -> float:
        return self.start + (x - self.area.x) / self.area.width * (self.end - self.start)


def timeline_height(lanes: list[Lane]) -> float:
    """The height of a timeline with these lanes, which is also the offset of a lane that follows them."""
    return RULER_HEIGHT + WAVEFORM_HEIGHT + 3 + sum(TALL_LANE_HEIGHT if lane.is_tall else LANE_HEIGHT for lane in lanes)


class Timeline:
    """The timeline's widget, which remembers its zoom and any drag in progress."""

    def __init__(self, host: SceneHost) -> None:
        self._host, self._transport = host, host.transport
        self._start, self._span = 0.0, math.inf  # seconds in view
        self._loop_anchor: float | None = None  # the song time at which a drag that marks a loop began
        self._plays_on_release = False
        self._rects: list[tuple[ImVec2, ImVec2, int]] = []  # a cache of `_background_rects`
        self._rects_key: tuple[TimeAxis, Scene] | None = None

    def draw(self, area: Area, scene: Scene) -> None:
        area = area.split_left(GUTTER_WIDTH if scene.lanes else 0)[1]
        if area.width < 10:
            return
        imgui.set_cursor_screen_pos(ImVec2(area.x, area.y))
        buttons = imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right
        imgui.invisible_button("timeline", ImVec2(area.width, area.height), buttons)
        axis = self._update_axis(area)
        self._handle_drag(axis)
        if self._rects_key != (axis, scene):
            self._rects_key, rects = (axis, scene), _background_rects(axis, scene)
            self._rects = [(ImVec2(x0, y0), ImVec2(x1, y1), pack_colour(colour)) for x0, y0, x1, y1, colour in rects]
        draw_list = imgui.get_window_draw_list()
        for rect in self._rects:
            draw_list.add_rect_filled(*rect)
        _draw_ruler(draw_list, axis)
        _draw_lane_labels(draw_list, axis, scene.lanes)
        self._draw_loop_and_playhead(draw_list, axis)

    def _update_axis(self, area: Area) -> TimeAxis:
        """Zooms about the pointer, or about the playhead while that moves, and pages to keep the playhead in view."""
        duration, time, is_playing = max(self._transport.duration, 1e-3), self._transport.time, self._transport.playing
        span, is_hovered = min(self._span, duration), imgui.is_item_hovered()
        if is_hovered and (wheel := imgui.get_io().mouse_wheel):
            anchor = (time - self._start) / span if is_playing else (imgui.get_mouse_pos().x - area.x) / area.width
            new_span = min(max(span * 0.75**wheel, MIN_SPAN), duration)
            self._start, span = self._start + anchor * (span - new_span), new_span
            self._span = span if span < duration else math.inf
        elif not 0 <= time - self._start <= span and (is_playing or not (is_hovered or imgui.is_item_active())):
            self._start = time - 0.1 * span
        self._start = min(max(self._start, 0), duration - span)
        return TimeAxis(area, self._start, self._start + span)

    def _handle_drag(self, axis: TimeAxis) -> None:
        transport, io = self._transport, imgui.get_io()
        time = min(max(axis.time_at(io.mouse_pos.x), 0), transport.duration)
        if imgui.is_item_activated():
            marks_loop = io.key_shift or imgui.is_mouse_down(1)
            self._loop_anchor = time if marks_loop else None
            self._plays_on_release = transport.playing and not marks_loop
        if imgui.is_item_active() and (imgui.is_item_activated() or io.mouse_delta.x):
            if self._loop_anchor is None:
                transport.scrub(time)
            else:
                self._host.set_loop((self._loop_anchor, time), gesture="loop")
        if imgui.is_item_deactivated() and self._plays_on_release and transport.time < transport.duration:
            transport.play()

    def _draw_loop_and_playhead(self, draw_list: imgui.ImDrawList, axis: TimeAxis) -> None:
        area, top = axis.area, axis.area.y + RULER_HEIGHT
        draw_list.push_clip_rect(ImVec2(area.x - 5, area.y), ImVec2(area.right + 5, area.bottom), True)
        if self._transport.loop:
            (left, right), tint = map(axis.x_at, self._transport.loop), with_alpha(ACCENT, 0.16)
            draw_list.add_rect_filled(ImVec2(left, top), ImVec2(right, area.bottom - 4), pack_colour(tint))
            draw_list.add_rect_filled(ImVec2(left, top - 2), ImVec2(right, top), pack_colour(ACCENT))
        x = axis.x_at(self._transport.time)
        draw_list.add_rect_filled(ImVec2(x - 1, top - 3), ImVec2(x + 1, area.bottom - 2), pack_colour(TEXT))
        draw_list.add_circle_filled(ImVec2(x, top - 2), 4, pack_colour(TEXT))
        draw_list.pop_clip_rect()


def _draw_ruler(draw_list: imgui.ImDrawList, axis: TimeAxis) -> None:
    area, font, colour = axis.area, font_named("regular"), pack_colour(MUTED)
    wide_enough = (interval for interval in _TICK_INTERVALS if interval / (axis.end - axis.start) * area.width > 64)
    interval = next(wide_enough, _TICK_INTERVALS[-1])
    for index in range(math.ceil(axis.start / interval), int(axis.time_at(area.right - 36) / interval) + 1):
        label = format_time(index * interval, 1 if interval < 1 else 0)
        draw_list.add_text(font, 12, ImVec2(round(axis.x_at(index * interval)), area.y), colour, label)


def _draw_lane_labels(draw_list: imgui.ImDrawList, axis: TimeAxis, lanes: list[Lane]) -> None:
    """Draws each lane's name in the gutter, and those of its captions that fit their spans."""
    font, points_per_second = font_named("regular"), axis.area.width / (axis.end - axis.start)
    for index, lane in enumerate(lanes):
        top = axis.area.y + timeline_height(lanes[:index])
        imgui.set_cursor_screen_pos(ImVec2(axis.area.x - GUTTER_WIDTH, top + (1 if lane.is_tall else -2)))
        text(lane.label, MUTED, size=12)
        tooltip(lane.help)
        for start, end, caption in lane.captions:
            start, end = max(start, axis.start), min(end, axis.end)
            if (end - start) * points_per_second > 6.2 * len(caption) + 6:
                position = ImVec2(round(axis.x_at(start)) + 4, top + 1)
                draw_list.add_text(font, 12, position, pack_colour(TEXT), ensure_glyphs(one_line(caption)))


def _background_rects(axis: TimeAxis, scene: Scene) -> Iterator[_Rect]:
    """The waveform, the beats and the lanes, which change only with the axis or the scene."""
    area, top, lanes = axis.area, axis.area.y + RULER_HEIGHT, scene.lanes
    yield area.x, top, area.right, top + WAVEFORM_HEIGHT, SUNKEN
    if scene.song.sound is not None:
        yield from _waveform_rects(axis, scene.song.sound, top + WAVEFORM_HEIGHT / 2)
    yield from _beat_rects(axis, scene.song.beats, top)
    for index, lane in enumerate(lanes):
        top, bottom = area.y + timeline_height(lanes[:index]), area.y + timeline_height(lanes[: index + 1]) - 4
        yield area.x, top, area.right, bottom, SUNKEN
        for spans, colour in lane.layers:
            yield from ((left, top, right, bottom, colour) for left, right in _merge_spans(axis, spans))
        if lane.curve is not None:
            yield from _curve_rects(axis, *lane.curve, (top + bottom) / 2, (bottom - top) / 2)


def _waveform_rects(axis: TimeAxis, sound: Sound, middle: float) -> Iterator[_Rect]:
    """A bar of the peak in each column, with a bar of the mean level over it, about the line y = `middle`."""
    xs = np.arange(axis.area.x, axis.area.right + 1, WAVEFORM_BAR_WIDTH)
    edges = [round(axis.time_at(x) * ENVELOPE_RATE) for x in xs]
    gain = (WAVEFORM_HEIGHT / 2 - 2) / max(float(sound.envelope[:, 0].max()), 0.05)
    for x, start, end in zip(xs.tolist(), edges, edges[1:], strict=False):
        if len(column := sound.envelope[start : max(end, start + 1)]):
            for level, colour in ((column[:, 0].max(), PEAK_COLOUR), (1.5 * column[:, 1].mean(), LEVEL_COLOUR)):
                half_height = min(max(float(level) * gain, 0.5), WAVEFORM_HEIGHT / 2)
                yield x, middle - half_height, x + WAVEFORM_BAR_WIDTH - 1, middle + half_height, colour


def _beat_rects(axis: TimeAxis, beats: Beats, top: float) -> Iterator[_Rect]:
    """A mark for every beat if there is room, or else for the downbeats, or else for every 2nd, 4th... downbeat."""
    visible = (beats.times >= axis.start) & (beats.times <= axis.end)
    downbeats = visible & (beats.positions == 1)
    max_marks = axis.area.width / MIN_BEAT_SPACING
    if visible.sum() <= max_marks:
        for x in axis.xs_at(beats.times[visible & ~downbeats]).round().tolist():
            yield x, top, x + 1, top + 5, with_alpha(MUTED, 0.9)
    stride = 2 ** int(np.ceil(np.log2(max(downbeats.sum() / max_marks, 1))))
    for x in axis.xs_at(beats.times[downbeats & ((beats.bars - 1) % stride == 0)]).round().tolist():
        yield x, top, x + 1, top + 7, with_alpha(ACCENT, 0.9)
        yield x, top + 7, x + 1, top + WAVEFORM_HEIGHT, with_alpha(ACCENT, 0.14)


def _curve_rects(axis: TimeAxis, times: np.ndarray, values: np.ndarray, middle: float, scale: float) -> Iterator[_Rect]:
    """A bar in each column, from y = `middle` out to its lowest and highest value. A value of 1 is `scale` points."""
    xs = np.arange(axis.area.x, axis.area.right + 1, 2)
    edges = np.minimum(np.searchsorted(times, [axis.time_at(x) for x in xs]), len(times) - 1)
    lows, highs = (np.clip(pick.reduceat(values, edges)[:-1], -1, 1).tolist() for pick in (np.minimum, np.maximum))
    for x, low, high in zip(xs.tolist(), lows, highs, strict=False):
        yield x, middle - scale * max(high, 0) - 0.5, x + 2, middle - scale * min(low, 0) + 0.5, LEVEL_COLOUR


def _merge_spans(axis: TimeAxis, spans: np.ndarray) -> list[list[float]]:
    """The left and right x of spans of song time (count, 2). Each is at least a point wide, and touching ones merge."""
    area = axis.area
    spans = spans[(spans[:, 1] > axis.start) & (spans[:, 0] < axis.end)]
    edges = np.clip(axis.xs_at(spans) - area.x, 0, area.width).round().astype(int)
    changes = np.zeros(int(area.width) + 4)  # in the number of spans that cover each point
    np.add.at(changes, edges[:, 0], 1)
    np.add.at(changes, np.maximum(edges[:, 1], edges[:, 0] + 1), -1)
    return (area.x + np.flatnonzero(np.diff(changes.cumsum() > 0, prepend=False)).reshape(-1, 2)).tolist()
