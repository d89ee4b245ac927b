"""The timeline's layout, and the drawing of its ruler, waveform, beats and lanes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, MUTED, SUNKEN, TEXT, with_alpha
from viewer.app.ui.widgets import format_time
from viewer.errors import one_line
from viewer.music.beats import Beats
from viewer.music.song import Song
from viewer.music.sound import ENVELOPE_RATE, Sound
from viewer.render.canvas import ensure_glyphs, font_named, pack_colour
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Lane

RULER_HEIGHT = 16
# The least and the usual height of each kind of row, with the gap above it.
WAVEFORM_HEIGHTS, LANE_HEIGHTS, TALL_LANE_HEIGHTS, ARRANGED_LANE_HEIGHTS = (24, 40), (12, 13), (16, 20), (22, 28)
LANE_GAP = 2
WAVEFORM_BAR_WIDTH = 3
MIN_BEAT_SPACING = 7  # points between the marks of beats, or of the steps of a grid
MIN_CUT_CAPTION = 4  # letters
MIN_HANDLE_SPACING = 6  # on average, below which they are not marked
PEAK_COLOUR: SRGBA = (0.17, 0.23, 0.32, 1)
LEVEL_COLOUR: SRGBA = (0.36, 0.48, 0.63, 1)
_TICK_INTERVALS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)  # of the ruler, in seconds

Rect = tuple[float, float, float, float, SRGBA]  # left, top, right, bottom and colour


@dataclass(frozen=True)
class TimeAxis:
    """Maps the song times from `start` to `end` across `area`."""

    area: Area
    start: float
    end: float

    def x_at(self, time: float) -> float:
        return float(self.area.x + (time - self.start) / (self.end - self.start) * self.area.width)

    def xs_at(self, times: np.ndarray) -> np.ndarray:
        return self.area.x + (times - self.start) / (self.end - self.start) * self.area.width

    def time_at(self, x: float) -> float:
        return self.start + (x - self.area.x) / self.area.width * (self.end - self.start)

    def can_show(self, grid: np.ndarray) -> bool:
        """Whether these rising times are on average far enough apart to be marked, and pointed at."""
        return (self.x_at(grid[-1]) - self.x_at(grid[0])) / (len(grid) - 1) >= MIN_BEAT_SPACING


def row_heights(lanes: list[Lane], room: float) -> list[int]:
    """The heights of the waveform and of each lane. They shrink alike, as far as they can, to fit `room` points."""
    heights = [WAVEFORM_HEIGHTS, *map(_lane_heights, lanes)]
    least, usual = np.transpose(heights)
    fraction = np.clip((room - RULER_HEIGHT - least.sum()) / (usual - least).sum(), 0, 1)
    return (least + fraction * (usual - least)).astype(int).tolist()


def lane_rows(area: Area, lanes: list[Lane], heights: list[int]) -> list[tuple[Lane, Area]]:
    """Each lane with its rectangle, in a timeline that fills `area` and has these `row_heights`."""
    tops = area.y + RULER_HEIGHT + np.cumsum(heights) + LANE_GAP
    rows = zip(lanes, tops.tolist(), heights[1:], strict=False)
    return [(lane, Area(area.x, top, area.width, height - LANE_GAP)) for lane, top, height in rows]


def draw_ruler(draw_list: imgui.ImDrawList, axis: TimeAxis) -> None:
    area, font, colour = axis.area, font_named("regular"), pack_colour(MUTED)
    wide_enough = (interval for interval in _TICK_INTERVALS if interval / (axis.end - axis.start) * area.width > 64)
    interval = next(wide_enough, _TICK_INTERVALS[-1])
    for index in range(math.ceil(axis.start / interval), int(axis.time_at(area.right - 36) / interval) + 1):
        label = format_time(index * interval, 1 if interval < 1 else 0)
        draw_list.add_text(font, 12, ImVec2(round(axis.x_at(index * interval)), area.y), colour, label)


def draw_captions(draw_list: imgui.ImDrawList, axis: TimeAxis, lane: Lane, row: Area) -> None:
    """Draws each caption that fits its span, or else its part before a comma. An arranged lane cuts that short."""
    font, points_per_second = font_named("regular"), axis.area.width / (axis.end - axis.start)
    for start, end, caption in lane.captions:
        start, end = max(start, axis.start), min(end, axis.end)
        if (room := ((end - start) * points_per_second - 6) / 5.8) >= 1:  # in letters
            words = caption if len(caption) <= room else caption.partition(",")[0]
            if lane.arrangement and MIN_CUT_CAPTION <= room < len(words):
                words = words[: int(room) - 1].rstrip() + "…"
            if len(words) <= room:
                position = ImVec2(round(axis.x_at(start)) + 4, row.y + (row.height - 13) // 2)
                draw_list.add_text(font, 12, position, pack_colour(TEXT), ensure_glyphs(one_line(words)))


def draw_span(
    axis: TimeAxis, row: Area, span: tuple[float, float], fill: SRGBA, outline: SRGBA, thickness: float = 1
) -> None:
    """Fills and outlines as much of a span of song time as is in view."""
    if span[1] >= axis.start and span[0] <= axis.end:
        left, right = round(axis.x_at(max(span[0], axis.start))), round(axis.x_at(min(span[1], axis.end)))
        corners = ImVec2(left, row.y), ImVec2(max(right, left + 2), row.bottom)
        imgui.get_window_draw_list().add_rect_filled(*corners, pack_colour(fill))
        imgui.get_window_draw_list().add_rect(*corners, pack_colour(outline), thickness=thickness)


def song_rects(axis: TimeAxis, song: Song, height: float) -> Iterator[Rect]:
    """The waveform and the beats, in a row of that height under the ruler."""
    row = Area(axis.area.x, axis.area.y + RULER_HEIGHT, axis.area.width, height)
    yield row.x, row.y, row.right, row.bottom, SUNKEN
    if song.sound is not None:
        yield from _waveform_rects(axis, song.sound, row)
    yield from _beat_rects(axis, song.beats, row)


def lane_rects(axis: TimeAxis, lane: Lane, row: Area) -> Iterator[Rect]:
    """A lane's spans, its curve, its handles and its grid."""
    yield row.x, row.y, row.right, row.bottom, SUNKEN
    for spans, colour in lane.layers:
        yield from ((left, row.y, right, row.bottom, colour) for left, right in _merge_spans(axis, spans))
    if lane.curve is not None:
        yield from _curve_rects(axis, *lane.curve, row.y + row.height / 2, row.height / 2)
    handles = [round(axis.x_at(time)) for time in lane.handles if axis.start <= time <= axis.end]
    if len(handles) * MIN_HANDLE_SPACING <= row.width:
        yield from ((x, row.y, x + 1, row.bottom, with_alpha(TEXT, 0.55)) for x in handles)
    if lane.replace:
        starts = [round(axis.x_at(start)) for start, _, _ in lane.captions if axis.start < start < axis.end]
        yield from ((x - 1, row.y, x, row.bottom, SUNKEN) for x in starts)
    if lane.arrangement and axis.can_show(grid := lane.arrangement.grid):
        for x in axis.xs_at(grid[(grid > axis.start) & (grid < axis.end)]).round().tolist():
            yield x - 1, row.bottom - 3, x, row.bottom, with_alpha(SUNKEN, 0.7)


def _lane_heights(lane: Lane) -> tuple[int, int]:
    return ARRANGED_LANE_HEIGHTS if lane.arrangement else TALL_LANE_HEIGHTS if lane.is_tall else LANE_HEIGHTS


def _waveform_rects(axis: TimeAxis, sound: Sound, row: Area) -> Iterator[Rect]:
    """A bar of the peak in each column, with a bar of the mean level over it."""
    xs = np.arange(axis.area.x, axis.area.right + 1, WAVEFORM_BAR_WIDTH)
    edges = [round(axis.time_at(x) * ENVELOPE_RATE) for x in xs]
    middle, gain = row.y + row.height / 2, (row.height / 2 - 2) / max(float(sound.envelope[:, 0].max()), 0.05)
    for x, start, end in zip(xs.tolist(), edges, edges[1:], strict=False):
        if len(column := sound.envelope[start : max(end, start + 1)]):
            for level, colour in ((column[:, 0].max(), PEAK_COLOUR), (1.5 * column[:, 1].mean(), LEVEL_COLOUR)):
                half_height = min(max(float(level) * gain, 0.5), row.height / 2)
                yield x, middle - half_height, x + WAVEFORM_BAR_WIDTH - 1, middle + half_height, colour


def _beat_rects(axis: TimeAxis, beats: Beats, row: Area) -> Iterator[Rect]:
    """A mark for every beat if there is room, or else for the downbeats, or else for every 2nd, 4th... downbeat."""
    visible = (beats.times >= axis.start) & (beats.times <= axis.end)
    downbeats = visible & (beats.positions == 1)
    top, max_marks = row.y, row.width / MIN_BEAT_SPACING
    if visible.sum() <= max_marks:
        for x in axis.xs_at(beats.times[visible & ~downbeats]).round().tolist():
            yield x, top, x + 1, top + 5, with_alpha(MUTED, 0.9)
    stride = 2 ** int(np.ceil(np.log2(max(downbeats.sum() / max_marks, 1))))
    for x in axis.xs_at(beats.times[downbeats & ((beats.bars - 1) % stride == 0)]).round().tolist():
        yield x, top, x + 1, top + 7, with_alpha(ACCENT, 0.9)
        yield x, top + 7, x + 1, row.bottom, with_alpha(ACCENT, 0.14)


def _curve_rects(axis: TimeAxis, times: np.ndarray, values: np.ndarray, middle: float, scale: float) -> Iterator[Rect]:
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
