"""The pointer on a lane whose spans can be selected: it drags and trims them, and drops a browser's entries there.

A drag shows only an outline of its result, and makes its edit when it ends.
"""

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.notices import errors_as_notices
from viewer.app.ui import widgets
from viewer.app.ui.lane_editor import GRAB_DISTANCE, LanePoint
from viewer.app.ui.layout import Area
from viewer.app.ui.span_actions import Span, SpanActions, shifted
from viewer.app.ui.theme import ACCENT, CLEAR, MENU, TEXT, with_alpha
from viewer.app.ui.timeline_drawing import RULER_HEIGHT, TimeAxis, draw_span
from viewer.errors import one_line
from viewer.render.canvas import ensure_glyphs, pack_colour
from viewer.scene.frame import SRGBA
from viewer.scene.panel import BrowserEntry, Lane

MAX_EDGE_SHARE = 0.25  # of a span's width at each end that trims it, so that a narrow one can still be dragged


def draw_selection(spans: SpanActions, axis: TimeAxis, rows: list[tuple[Lane, Area]]) -> None:
    for lane, row in rows:
        if lane is spans.selected_lane and (span := spans.selected_span):
            draw_span(axis, row, span, with_alpha(TEXT, 0.1), TEXT, thickness=2)
            draw_span(axis, _above(axis, row), span, with_alpha(TEXT, 0.08), CLEAR)


def draw_hover(axis: TimeAxis, point: LanePoint) -> None:
    """Highlights the span under the pointer, or the edge of it that a drag would trim."""
    if (caption := point.caption) is None:
        return
    draw_span(axis, point.row, caption[:2], with_alpha(TEXT, 0.14), CLEAR)
    if all(edges := _grabbed_edges(axis, point)):
        imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
        widgets.tooltip(caption[2])
    else:
        imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
        left = round(axis.x_at(caption[0])) if edges[0] else round(axis.x_at(caption[1])) - 4
        corners = ImVec2(left, point.row.y), ImVec2(left + 4, point.row.bottom)
        imgui.get_window_draw_list().add_rect_filled(*corners, pack_colour(ACCENT))


def drag_span(spans: SpanActions, axis: TimeAxis, press: LanePoint, press_axis: TimeAxis) -> None:
    """Draws where the span or the edge under `press` has been dragged to, and on release moves it there.

    `press_axis` is the axis at the time of the press, since the user may zoom or scroll meanwhile.
    """
    lane, arrangement, caption = press.lane, press.lane.arrangement, press.caption
    assert arrangement and caption
    span, edges = caption[:2], _grabbed_edges(press_axis, press)
    edge = span[0] if edges[0] else span[1]
    pointed = edge + axis.time_at(imgui.get_mouse_pos().x) - press.time
    result = shifted(lane, span, arrangement.nearest_step(pointed) - arrangement.nearest_step(edge), edges)
    first, last = map(arrangement.nearest_step, result)
    if all(edges):
        steps = first - arrangement.nearest_step(span[0])
        words = f"{_plural(abs(steps), arrangement.step)} {'earlier' if steps < 0 else 'later'}"
    else:
        words = _plural(last - first, arrangement.step)
    imgui.set_mouse_cursor(imgui.MouseCursor_.hand if all(edges) else imgui.MouseCursor_.resize_ew)
    _draw_outcome(axis, press.row, result, with_alpha(ACCENT, 0.35), words)
    if imgui.is_mouse_released(0):
        with errors_as_notices():
            spans.retime(lane, span, result)


def drop_entry(spans: SpanActions, axis: TimeAxis, point: LanePoint, entry: BrowserEntry) -> None:
    """Draws where an entry would land, and on release puts it there.

    On an arranged lane that is the step under the pointer, or the span's start if the steps are too small to aim at.
    On any other, it replaces the span.
    """
    if (caption := point.caption) is None:
        return
    span, put = caption[:2], spans.replace
    if arrangement := point.lane.arrangement:
        grid, put = arrangement.grid, spans.insert
        first = int(np.searchsorted(grid, point.time, "right")) - 1
        first = first if axis.can_show(grid) else arrangement.nearest_step(span[0])
        span = float(grid[first]), float(grid[min(first + entry.length, len(grid) - 1)])
    _draw_outcome(axis, point.row, span, entry.colour, entry.title)
    if imgui.is_mouse_released(0):
        with errors_as_notices():
            put(point.lane, span, entry.name)


def _grabbed_edges(axis: TimeAxis, point: LanePoint) -> tuple[bool, bool]:
    """Whether a drag from a point moves the start and the end of its span. Near an edge it moves that one alone."""
    assert point.caption
    left, right, x = map(axis.x_at, (*point.caption[:2], point.time))
    reach = min(GRAB_DISTANCE + 1, MAX_EDGE_SHARE * (right - left)) if point.lane.arrangement else -1
    return right - x > reach, x - left > reach


def _draw_outcome(axis: TimeAxis, row: Area, span: Span, fill: SRGBA, words: str) -> None:
    """Draws the span that a drag would give, with a band up through the waveform and a label on that."""
    above, draw_list = _above(axis, row), imgui.get_foreground_draw_list()
    draw_span(axis, above, span, with_alpha(ACCENT, 0.16), CLEAR)
    draw_span(axis, row, span, fill, ACCENT, thickness=2)
    size, padding = imgui.calc_text_size(words := ensure_glyphs(one_line(words))), ImVec2(6, 3)
    left = max(axis.x_at(span[0]), above.x) + padding.x
    corner = ImVec2(round(min(left, above.right - size.x - padding.x)), above.y + 4)
    draw_list.add_rect_filled(corner - padding, corner + size + padding, pack_colour(MENU), 4)
    draw_list.add_text(corner, pack_colour(TEXT), words)


def _above(axis: TimeAxis, row: Area) -> Area:
    """The waveform and the lanes above a row."""
    top = axis.area.y + RULER_HEIGHT
    return Area(row.x, top, row.width, row.y - top)


def _plural(count: int, word: str) -> str:
    return f"{count} {word}{'s' * (count != 1)}"
