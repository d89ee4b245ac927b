"""The pointer on a lane of the timeline: it drags the lane's handles, and opens its menu."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from imgui_bundle import ImVec2, imgui

from viewer.app.host import SceneHost
from viewer.app.notices import errors_as_notices
from viewer.app.ui import widgets
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, TEXT, with_alpha
from viewer.app.ui.timeline_drawing import TimeAxis, draw_span
from viewer.render.canvas import pack_colour
from viewer.scene.panel import Choice, Lane, menu_result
from viewer.scene.protocol import Scene
from viewer.scene.settings import Settings

GRAB_DISTANCE = 5  # points from a handle, within which the pointer takes it
_POPUP = "lane menu"


@dataclass(frozen=True)
class LanePoint:
    """Where the pointer is on a lane."""

    lane: Lane
    row: Area
    time: float
    handle: int | None  # the index of one within reach

    @classmethod
    def under_pointer(cls, axis: TimeAxis, rows: list[tuple[Lane, Area]]) -> "LanePoint | None":
        x, y = imgui.get_mouse_pos()
        for lane, row in rows:
            if row.y - 1 <= y <= row.bottom + 1:
                distances = np.abs(axis.xs_at(np.asarray(lane.handles if lane.move else (), float)) - x)
                handle = int(distances.argmin()) if (distances <= GRAB_DISTANCE).any() else None
                return cls(lane, row, axis.time_at(x), handle)
        return None

    @property
    def caption(self) -> tuple[float, float, str] | None:
        return self.lane.caption_at(self.time)


@dataclass
class _OpenMenu:
    point: LanePoint
    scene: Scene  # whose settings the entries were made from
    results: dict[str, Settings]
    choices: Sequence[Choice]
    hovered: str | None = None  # the label of the entry on trial


class LaneEditor:
    """Shows what the pointer would edit, and makes the edits. The picture previews the menu's entry under it."""

    def __init__(self, host: SceneHost) -> None:
        self._host = host
        self._menu: _OpenMenu | None = None

    @property
    def has_menu(self) -> bool:
        return self._menu is not None

    def draw_hover(self, axis: TimeAxis, point: LanePoint) -> None:
        """Highlights the handle or the span under the pointer, and names the span in a tooltip."""
        if point.handle is not None:
            _draw_held_handle(axis, point.row, point.lane.handles[point.handle])
            return
        if point.lane.has_menu:
            imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
            _draw_chosen_span(axis, point)
        if point.caption:
            widgets.tooltip(point.caption[2])

    def drag_handle(self, axis: TimeAxis, press: LanePoint, rows: list[tuple[Lane, Area]]) -> None:
        """Moves the handle that was under `press` by as much as the pointer has moved since."""
        assert press.lane.move and press.handle is not None
        time = press.lane.handles[press.handle] + axis.time_at(imgui.get_mouse_pos().x) - press.time
        if imgui.get_io().mouse_delta.x:
            with errors_as_notices():
                settings = press.lane.move(press.handle, min(max(time, 0), self._host.transport.duration))
                self._host.edit(settings, gesture="handle")
        lane, row = next((each for each in rows if each[0].label == press.lane.label), (press.lane, press.row))
        _draw_held_handle(axis, row, min(lane.handles, key=lambda handle: abs(handle - time), default=time))

    def open_menu(self, point: LanePoint, scene: Scene) -> None:
        with errors_as_notices():
            menu = point.lane.menu(point.time) if point.lane.menu else {}
            choices = point.lane.choices(point.time) if point.lane.choices else ()
            if menu or choices:
                self._menu = _OpenMenu(point, scene, {label: menu_result(menu, label) for label in menu}, choices)
                imgui.open_popup(_POPUP)

    def draw_menu(self, axis: TimeAxis, scene: Scene) -> None:
        """Draws the open menu above its lane. Any other edit closes it, since its entries would undo that one."""
        if (menu := self._menu) is None:
            return
        _draw_chosen_span(axis, menu.point)
        imgui.set_next_window_pos(ImVec2(axis.x_at(menu.point.time), menu.point.row.y - 4), 0, ImVec2(0, 1))
        hovered = None
        if imgui.begin_popup(_POPUP):
            for index, (label, result) in enumerate(menu.results.items()):
                if imgui.menu_item(f"{widgets.escape_label(label)}##{index}", "", result == scene.settings)[0]:
                    with errors_as_notices():
                        self._host.edit(result)
                elif imgui.is_item_hovered():
                    hovered = label
            self._draw_choices(menu.choices)
            if scene is not menu.scene:
                imgui.close_current_popup()
            imgui.end_popup()
        else:
            self._menu = None
        if hovered != menu.hovered:
            menu.hovered = hovered
            with errors_as_notices():
                self._host.try_edit(None if hovered is None else menu.results[hovered])

    def _draw_choices(self, choices: Sequence[Choice]) -> None:
        """Draws a column of entries for each choice, under its label."""
        if not (choices and imgui.begin_table("choices", len(choices), imgui.TableFlags_.pad_outer_x)):
            return
        for column, choice in enumerate(choices):
            imgui.table_next_column()
            widgets.text(choice.label.upper(), ACCENT, "bold", 12)
            for index, label in enumerate(choice.results):
                if imgui.selectable(f"{widgets.escape_label(label)}   ##{column} {index}", label == choice.shown)[0]:
                    with errors_as_notices():
                        self._host.edit(menu_result(choice.results, label))
        imgui.end_table()


def _draw_held_handle(axis: TimeAxis, row: Area, time: float) -> None:
    """Draws a handle large, with a line up through the waveform, against whose beats it is placed."""
    x, draw_list = round(axis.x_at(time)), imgui.get_window_draw_list()
    imgui.set_mouse_cursor(imgui.MouseCursor_.resize_ew)
    draw_list.add_rect_filled(ImVec2(x, axis.area.y + 14), ImVec2(x + 1, row.y), pack_colour(with_alpha(ACCENT, 0.7)))
    draw_list.add_rect_filled(ImVec2(x - 2, row.y - 1), ImVec2(x + 3, row.bottom + 1), pack_colour(ACCENT), 2)


def _draw_chosen_span(axis: TimeAxis, point: LanePoint) -> None:
    """Lightens and outlines the captioned span at a point, or marks the point itself if it has none."""
    span = point.caption[:2] if point.caption else (point.time, point.time)
    draw_span(axis, point.row, span, with_alpha(TEXT, 0.14), with_alpha(TEXT, 0.8))
