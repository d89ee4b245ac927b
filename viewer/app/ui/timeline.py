"""The timeline: a ruler, the waveform with its beats, and the scene's lanes.

Drag to scrub, right-drag or Shift+drag to mark a loop, and scroll to zoom. A drag from a lane's handle moves that
instead, and a click on a lane opens its menu.
"""

import math
from collections.abc import Iterable

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.host import SceneHost
from viewer.app.ui import timeline_drawing as drawing
from viewer.app.ui.lane_editor import LaneEditor, LanePoint
from viewer.app.ui.layout import Area, ViewState
from viewer.app.ui.pointer import DRAG_THRESHOLD
from viewer.app.ui.theme import ACCENT, MUTED, TEXT, with_alpha
from viewer.app.ui.timeline_drawing import RULER_HEIGHT, TimeAxis
from viewer.app.ui.widgets import text, tooltip
from viewer.render.canvas import font_named, pack_colour
from viewer.scene.panel import Lane
from viewer.scene.protocol import Scene

GUTTER_WIDTH = 68  # for the lanes' labels
MAX_SHARE = 0.18  # of the window's height, past which the rows shrink
MIN_SPAN = 0.5  # seconds in view

_PackedRects = list[tuple[ImVec2, ImVec2, int]]  # as a draw list takes them


class Timeline:
    """The timeline's widget, which remembers its zoom and any drag in progress."""

    def __init__(self, host: SceneHost, view: ViewState) -> None:
        self._host, self._transport, self._view = host, host.transport, view
        self._editor = LaneEditor(host)
        self._start, self._span = 0.0, math.inf  # seconds in view
        self._loop_anchor: float | None = None  # the song time at which a drag that marks a loop began
        self._press: LanePoint | None = None  # where the left button went down, if on a lane
        self._has_dragged = False  # since the press
        self._resumes = False  # playing, once the scrub or the menu is over
        self._rects: _PackedRects = []  # a cache of those that change only with the layout or the scene
        self._rects_key: tuple[object, ...] = ()

    def height(self, scene: Scene) -> float:
        return RULER_HEIGHT + sum(self._row_heights(scene))

    def draw(self, area: Area, scene: Scene) -> None:
        gutter, area = area.split_left(GUTTER_WIDTH if scene.lanes else 0)
        if area.width < 10:
            return
        heights, draw_list = self._row_heights(scene), imgui.get_window_draw_list()
        rows = drawing.lane_rows(area, self._shown_lanes(scene), heights)
        if scene.lanes:
            self._draw_gutter(gutter, rows, heights[0])
        imgui.set_cursor_screen_pos(ImVec2(area.x, area.y))
        buttons = imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right
        imgui.invisible_button("timeline", ImVec2(area.width, area.height), buttons)
        axis = self._update_axis(area)
        if self._rects_key != (key := (axis, heights, scene)):
            self._rects_key, self._rects = key, _pack(drawing.song_rects(axis, scene.song, heights[0]))
            self._rects += _pack(rect for lane, row in rows for rect in drawing.lane_rects(axis, lane, row))
        for rect in self._rects:
            draw_list.add_rect_filled(*rect)
        drawing.draw_ruler(draw_list, axis)
        for lane, row in rows:
            drawing.draw_captions(draw_list, axis, lane, row)
        self._handle_pointer(axis, rows, scene)
        self._draw_loop_and_playhead(draw_list, axis)

    def _shown_lanes(self, scene: Scene) -> list[Lane]:
        return scene.lanes if self._view.show_lanes else []

    def _row_heights(self, scene: Scene) -> list[int]:
        return drawing.row_heights(self._shown_lanes(scene), MAX_SHARE * imgui.get_io().display_size.y)

    def _draw_gutter(self, gutter: Area, rows: list[tuple[Lane, Area]], waveform_height: float) -> None:
        """Draws a switch that folds the lanes away, beside the waveform, and the label of each lane."""
        corner = ImVec2(gutter.x, gutter.y + RULER_HEIGHT + waveform_height - 18)
        imgui.set_cursor_screen_pos(corner)
        if imgui.invisible_button("lanes", ImVec2(GUTTER_WIDTH - 8, 18), imgui.ButtonFlags_.enable_nav):
            self._view.show_lanes = not self._view.show_lanes
        tooltip("Shows or hides the lanes")
        chevron = icons.ICON_FA_ANGLE_DOWN if rows else icons.ICON_FA_ANGLE_RIGHT
        colour = pack_colour(TEXT if imgui.is_item_hovered() else with_alpha(MUTED, 0.7))
        imgui.get_window_draw_list().add_text(font_named("regular"), 12, corner, colour, f"{chevron} Lanes")
        for lane, row in rows:
            imgui.set_cursor_screen_pos(ImVec2(gutter.x, row.y + (row.height - 13) // 2))
            text(lane.label, TEXT if lane.is_editable else MUTED, size=12)
            tooltip(lane.help)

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

    def _handle_pointer(self, axis: TimeAxis, rows: list[tuple[Lane, Area]], scene: Scene) -> None:
        transport, io, editor = self._transport, imgui.get_io(), self._editor
        time = min(max(axis.time_at(io.mouse_pos.x), 0), transport.duration)
        point = LanePoint.under_pointer(axis, rows) if imgui.is_item_hovered() else None
        if imgui.is_item_activated():
            marks_loop = io.key_shift or imgui.is_mouse_down(1)
            self._loop_anchor, self._press = (time, None) if marks_loop else (None, point)
            self._has_dragged = False
        if imgui.is_item_active():
            self._has_dragged |= imgui.is_mouse_dragging(0, DRAG_THRESHOLD)
            if self._press and self._press.handle is not None:
                if self._has_dragged:
                    editor.drag_handle(axis, self._press, rows)
                else:
                    editor.draw_hover(axis, self._press)
            elif imgui.is_item_activated() or io.mouse_delta.x:
                self._scrub_or_loop(time)
        elif imgui.is_item_deactivated() and self._press and not self._has_dragged:
            self._scrub_or_loop(time)
            editor.open_menu(self._press, scene)
        elif point:
            editor.draw_hover(axis, point)
        if self._resumes and not (imgui.is_item_active() or editor.has_menu):
            self._resumes = False
            if transport.time < transport.duration:
                transport.play()
        editor.draw_menu(axis, scene)

    def _scrub_or_loop(self, time: float) -> None:
        if self._loop_anchor is not None:
            self._host.set_loop((self._loop_anchor, time), gesture="loop")
        elif self._transport.playing or time != self._transport.time:
            self._resumes |= self._transport.playing
            self._transport.scrub(time)

    def _draw_loop_and_playhead(self, draw_list: imgui.ImDrawList, axis: TimeAxis) -> None:
        area, top = axis.area, axis.area.y + RULER_HEIGHT
        draw_list.push_clip_rect(ImVec2(area.x - 5, area.y), ImVec2(area.right + 5, area.bottom + 2), True)
        if self._transport.loop:
            (left, right), tint = map(axis.x_at, self._transport.loop), with_alpha(ACCENT, 0.16)
            draw_list.add_rect_filled(ImVec2(left, top), ImVec2(right, area.bottom), pack_colour(tint))
            draw_list.add_rect_filled(ImVec2(left, top - 2), ImVec2(right, top), pack_colour(ACCENT))
        x = axis.x_at(self._transport.time)
        draw_list.add_rect_filled(ImVec2(x - 1, top - 3), ImVec2(x + 1, area.bottom + 2), pack_colour(TEXT))
        draw_list.add_circle_filled(ImVec2(x, top - 2), 4, pack_colour(TEXT))
        draw_list.pop_clip_rect()


def _pack(rects: Iterable[drawing.Rect]) -> _PackedRects:
    return [(ImVec2(left, top), ImVec2(right, bottom), pack_colour(ink)) for left, top, right, bottom, ink in rects]
