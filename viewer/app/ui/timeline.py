"""The timeline: a ruler, the waveform with its beats, and the scene's lanes.

Drag to scrub, right-drag or Shift+drag to mark a loop, scroll to zoom, and Shift+scroll to move along. A drag from a
lane's handle or from an arranged span moves that instead. A click on a lane selects a span, or opens the lane's menu.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.host import SceneHost
from viewer.app.ui import span_editor
from viewer.app.ui import timeline_drawing as drawing
from viewer.app.ui.actions import Actions
from viewer.app.ui.lane_editor import LaneEditor, LanePoint
from viewer.app.ui.layout import Area, ViewState
from viewer.app.ui.pointer import is_dragged
from viewer.app.ui.theme import ACCENT, MUTED, TEXT, with_alpha
from viewer.app.ui.timeline_drawing import RULER_HEIGHT, TimeAxis
from viewer.app.ui.widgets import text, tooltip
from viewer.music.song import Song
from viewer.render.canvas import font_named, pack_colour
from viewer.scene.panel import BrowserEntry, Lane
from viewer.scene.protocol import Scene

GUTTER_WIDTH = 68  # for the lanes' labels
MAX_SHARE = 0.18  # of the window's height, past which the rows shrink
SCROLL_BAR_HEIGHT = 8
SCROLL_PER_NOTCH = 0.1  # of the view's width
DOUBLE_CLICK_MARGIN = 10.0  # seconds at least that stay in view on each side of a double-clicked span

_PackedRects = list[tuple[ImVec2, ImVec2, int]]  # as a draw list takes them


@dataclass
class _Press:
    """A press of a button on the timeline, which will be a click or a drag."""

    point: LanePoint | None  # if it is on a lane
    time: float
    axis: TimeAxis
    is_right: bool
    marks_loop: bool
    is_double: bool
    has_dragged: bool = False


class Timeline:
    """The timeline's widget, which remembers any drag in progress."""

    def __init__(self, host: SceneHost, view: ViewState, actions: Actions) -> None:
        self._host, self._transport, self._view, self._actions = host, host.transport, view, actions
        self._editor = LaneEditor(host)
        self._press: _Press | None = None  # the latest
        self._thumb_offset = 0.0  # seconds from the view's start to where the scroll bar is held
        self._resumes = False  # playing, once the scrub or the menu is over
        self._song_rects, self._lane_rects = lru_cache(1)(_song_rects), lru_cache(1)(_lane_rects)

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
            self._draw_zoom_buttons(gutter)
        self._draw_scroll_bar(area)
        imgui.set_cursor_screen_pos(ImVec2(area.x, area.y))
        buttons = imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right
        imgui.invisible_button("timeline", ImVec2(area.width, area.height), buttons)
        axis = self._update_axis(area)
        for rect in self._song_rects(axis, scene.song, heights[0]) + self._lane_rects(axis, *rows):
            draw_list.add_rect_filled(*rect)
        drawing.draw_ruler(draw_list, axis)
        for lane, row in rows:
            drawing.draw_captions(draw_list, axis, lane, row)
        span_editor.draw_selection(self._actions.spans, axis, rows)
        self._handle_pointer(axis, rows, scene)
        self._draw_loop_and_playhead(draw_list, axis)

    def _shown_lanes(self, scene: Scene) -> list[Lane]:
        return scene.lanes if self._view.show_lanes else []

    def _row_heights(self, scene: Scene) -> list[int]:
        return drawing.row_heights(self._shown_lanes(scene), MAX_SHARE * imgui.get_io().display_size.y)

    def _draw_gutter(self, gutter: Area, rows: list[tuple[Lane, Area]], waveform_height: float) -> None:
        """Draws a switch that folds the lanes away, beside the waveform, and the label of each lane."""
        switch = Area(gutter.x, gutter.y + RULER_HEIGHT + waveform_height - 18, GUTTER_WIDTH - 8, 18)
        chevron = icons.ICON_FA_ANGLE_DOWN if rows else icons.ICON_FA_ANGLE_RIGHT
        if _small_button("lanes", f"{chevron} Lanes", switch, "Shows or hides the lanes"):
            self._view.show_lanes = not self._view.show_lanes
        for lane, row in rows:
            imgui.set_cursor_screen_pos(ImVec2(gutter.x, row.y + (row.height - 13) // 2))
            text(lane.label, TEXT if lane.is_editable else MUTED, size=12)
            tooltip(lane.help)

    def _draw_zoom_buttons(self, gutter: Area) -> None:
        left, right = Area(gutter.x, gutter.y, 44, RULER_HEIGHT).split_left(22)
        if _small_button("zoom out", icons.ICON_FA_MAGNIFYING_GLASS_MINUS, left, "Zoom out (PgDn)"):
            self._actions.zoom_timeline(-1)
        if _small_button("zoom in", icons.ICON_FA_MAGNIFYING_GLASS_PLUS, right, "Zoom in (PgUp)"):
            self._actions.zoom_timeline(1)

    def _draw_scroll_bar(self, area: Area) -> None:
        """Draws a thumb for the part in view, under a timeline that is zoomed in. A drag scrolls."""
        zoom, whole = self._view.zoom, TimeAxis(area, 0, self._view.zoom.duration)
        if zoom.span == zoom.duration:
            return
        imgui.set_cursor_screen_pos(ImVec2(area.x, area.bottom + 2))
        imgui.invisible_button("scroll bar", ImVec2(area.width, SCROLL_BAR_HEIGHT))
        pointed = whole.time_at(imgui.get_mouse_pos().x)
        if imgui.is_item_activated():
            self._thumb_offset = pointed - zoom.start if zoom.start <= pointed <= zoom.end else zoom.span / 2
        if imgui.is_item_active():
            zoom.scroll_to(pointed - self._thumb_offset)
        colour = with_alpha(MUTED, 0.9 if imgui.is_item_hovered() or imgui.is_item_active() else 0.5)
        left, right = whole.x_at(zoom.start), whole.x_at(zoom.end)
        corners = ImVec2(left, area.bottom + 4), ImVec2(max(right, left + 6), area.bottom + SCROLL_BAR_HEIGHT)
        imgui.get_window_draw_list().add_rect_filled(*corners, pack_colour(colour), 2)

    def _update_axis(self, area: Area) -> TimeAxis:
        """Scrolls, or zooms about the pointer. While the view follows a moving playhead, it zooms about that."""
        zoom, transport, io = self._view.zoom, self._transport, imgui.get_io()
        is_pointed_at = imgui.is_item_hovered(imgui.HoveredFlags_.allow_when_blocked_by_active_item)
        is_aiming = is_pointed_at and (self._host.selection is not None or not transport.playing)
        zoom.update(transport.duration, transport.time, is_aiming or imgui.is_item_active() or bool(self._view.dragged))
        if is_pointed_at and (notches := io.mouse_wheel_h + io.mouse_wheel * io.key_shift):
            zoom.scroll_to(zoom.start - SCROLL_PER_NOTCH * notches * zoom.span)
        elif is_pointed_at and io.mouse_wheel:
            pointed = TimeAxis(area, zoom.start, zoom.end).time_at(io.mouse_pos.x)
            zoom.zoom_about(transport.time if zoom.is_following and not is_aiming else pointed, io.mouse_wheel)
        return TimeAxis(area, zoom.start, zoom.end)

    def _handle_pointer(self, axis: TimeAxis, rows: list[tuple[Lane, Area]], scene: Scene) -> None:
        transport, io = self._transport, imgui.get_io()
        point = LanePoint.under_pointer(axis, rows) if imgui.is_item_hovered() else None
        if imgui.is_item_activated():
            time, is_right = self._pointed_time(axis), imgui.is_mouse_down(1)
            self._press = _Press(point, time, axis, is_right, is_right or io.key_shift, io.mouse_clicked_count[0] == 2)
        if self._press and (imgui.is_item_active() or imgui.is_item_deactivated()):
            self._continue_press(self._press, axis, rows, scene)
        elif entry := self._view.dragged:
            self._offer_drop(axis, rows, entry)
        elif point and point.lane.replace:
            span_editor.draw_hover(axis, point)
        elif point:
            self._editor.draw_hover(axis, point)
        if self._resumes and not (imgui.is_item_active() or self._editor.has_menu):
            self._resumes = False
            if transport.time < transport.duration:
                transport.play()
        self._editor.draw_menu(axis, scene)

    def _continue_press(self, press: _Press, axis: TimeAxis, rows: list[tuple[Lane, Area]], scene: Scene) -> None:
        """Carries on a drag, or ends a click."""
        point, is_held, time = press.point, imgui.is_item_active(), self._pointed_time(axis)
        press.has_dragged |= is_dragged(int(press.is_right))
        if point and not (is_held or press.has_dragged) and (point.lane.has_menu or not press.marks_loop):
            self._click(press, point, scene)
        elif press.marks_loop:
            if press.has_dragged or not is_held:
                self._host.set_loop((press.time, time), gesture="loop")
        elif point and point.handle is not None:
            if press.has_dragged:
                self._editor.drag_handle(axis, point, rows)
            else:
                self._editor.draw_hover(axis, point)
        elif point and point.lane.arrangement and point.caption:
            if imgui.is_key_pressed(imgui.Key.escape) or point.lane not in scene.lanes:  # as after an undo
                self._press = None
            elif press.has_dragged:
                span_editor.drag_span(self._actions.spans, axis, point, press.axis)
            else:
                span_editor.draw_hover(axis, point)
        elif imgui.is_item_activated() or imgui.get_io().mouse_delta.x:
            self._host.selection = None
            self._scrub(time)

    def _click(self, press: _Press, point: LanePoint, scene: Scene) -> None:
        """Moves the playhead, and selects the span there or opens the lane's menu. A double click zooms in."""
        self._host.selection = None
        if point.lane.replace and (caption := point.caption):
            self._actions.spans.select(point.lane, caption[:2])
            if press.is_double:
                margin = max(caption[1] - caption[0], DOUBLE_CLICK_MARGIN)
                self._view.zoom.show(caption[0] - margin, caption[1] + margin)
        self._scrub(press.time)
        if press.is_right or not point.lane.replace:
            self._editor.open_menu(point, scene)

    def _offer_drop(self, axis: TimeAxis, rows: list[tuple[Lane, Area]], entry: BrowserEntry) -> None:
        """Lets a browser's entry land on the lane under the pointer or, if that takes none, on the arranged one."""
        if imgui.is_item_hovered(imgui.HoveredFlags_.allow_when_blocked_by_active_item):
            point, time = LanePoint.under_pointer(axis, rows), axis.time_at(imgui.get_mouse_pos().x)
            if not (point and point.lane.replace):
                point = next((LanePoint(lane, row, time, None) for lane, row in rows if lane.arrangement), None)
            if point:
                span_editor.drop_entry(self._actions.spans, axis, point, entry)

    def _pointed_time(self, axis: TimeAxis) -> float:
        return min(max(axis.time_at(imgui.get_mouse_pos().x), 0), self._transport.duration)

    def _scrub(self, time: float) -> None:
        if self._transport.playing or time != self._transport.time:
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


def _small_button(name: str, label: str, area: Area, hint: str) -> bool:
    """A button of the gutter, which is only its label."""
    imgui.set_cursor_screen_pos(corner := ImVec2(area.x, area.y))
    clicked = imgui.invisible_button(name, ImVec2(area.width, area.height), imgui.ButtonFlags_.enable_nav)
    tooltip(hint)
    colour = pack_colour(TEXT if imgui.is_item_hovered() else with_alpha(MUTED, 0.7))
    imgui.get_window_draw_list().add_text(font_named("regular"), 12, corner, colour, label)
    return clicked


def _song_rects(axis: TimeAxis, song: Song, height: float) -> _PackedRects:
    return _pack(drawing.song_rects(axis, song, height))


def _lane_rects(axis: TimeAxis, *rows: tuple[Lane, Area]) -> _PackedRects:
    return _pack(rect for lane, row in rows for rect in drawing.lane_rects(axis, lane, row))


def _pack(rects: Iterable[drawing.Rect]) -> _PackedRects:
    return [(ImVec2(left, top), ImVec2(right, bottom), pack_colour(ink)) for left, top, right, bottom, ink in rects]
