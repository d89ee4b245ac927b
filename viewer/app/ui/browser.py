"""Draws a `Browser`: a search field, a menu of groups, and a grid of tiles with moving previews.

Only the tiles in view are drawn or loaded, so the number of entries costs nothing.
"""

import math
import re
from collections.abc import Sequence

from imgui_bundle import ImVec2, imgui

from viewer.app.notices import errors_as_notices
from viewer.app.ui import widgets
from viewer.app.ui.layout import ViewState
from viewer.app.ui.pointer import is_dragged
from viewer.app.ui.span_actions import SpanActions
from viewer.app.ui.theme import ACCENT, MUTED, TEXT, with_alpha
from viewer.playback.transport import Transport
from viewer.render.canvas import Canvas, pack_colour
from viewer.render.previews import PreviewRenderer
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Browser, BrowserEntry

MIN_TILE_WIDTH, TILE_HEIGHT, TITLE_HEIGHT, GAP = 84, 104, 20, 5  # points
ROW_HEIGHT = TILE_HEIGHT + TITLE_HEIGHT + GAP
DRAGGED_SCALE = 0.7  # of the copy of a tile that follows the pointer
GROUP_MENU_WIDTH = 112
DETAILS_WIDTH = 260
DRAG_DISTANCE = 12  # that the pointer may slip in a click on a tile
MIN_HEIGHT = 80  # of the grid; in a panel too short for this, the page scrolls too
MAX_FPS, MAX_SOFTWARE_FPS = 30, 15  # of the previews
BACKGROUND_SHADE = 0.75  # of an entry's colour


def matching_entries(entries: Sequence[BrowserEntry], group: str, search: str) -> list[BrowserEntry]:
    """The entries of a group, or for "" of any, that have every word of `search`. Case and punctuation do not count."""
    words = re.findall(r"[^\W_]+", search.casefold())

    def matches(entry: BrowserEntry) -> bool:
        letters = re.sub(r"[\W_]+", "", f"{entry.title} {entry.group} {entry.detail}".casefold())
        return all(word in letters for word in words)

    return [entry for entry in entries if group in ("", entry.group) and matches(entry)]


class BrowserDrawer:
    """Draws the browser, and remembers its search. Previews keep time with the song, and run on while it is paused."""

    def __init__(self, transport: Transport, canvas: Canvas, view: ViewState, spans: SpanActions) -> None:
        self._transport, self._view, self._spans = transport, view, spans
        self._sheet = _PreviewSheet(canvas)
        self._search = self._group = ""
        self._searched: Sequence[BrowserEntry] = ()
        self._found: list[BrowserEntry] = []  # among those
        self._paused_for = 0.0  # seconds

    def draw(self, browser: Browser) -> None:
        self._paused_for = 0 if self._transport.playing else self._paused_for + imgui.get_io().delta_time
        is_new_search = self._draw_filters(browser)
        if is_new_search or browser.entries is not self._searched:
            self._searched, self._found = browser.entries, matching_entries(browser.entries, self._group, self._search)
        height = max(imgui.get_content_region_avail().y, MIN_HEIGHT)
        imgui.begin_child("tiles", ImVec2(0, height), imgui.ChildFlags_.nav_flattened)
        try:
            if is_new_search:
                imgui.set_scroll_y(0)
            if self._found:
                self._draw_grid(browser, self._found)
            else:
                widgets.note("Nothing has all those words.")
        finally:
            imgui.end_child()

    def close(self) -> None:
        self._sheet.release()

    def _draw_filters(self, browser: Browser) -> bool:
        """Returns whether the search or the group has changed."""
        groups = {"": browser.any_group} | {entry.group: entry.group for entry in browser.entries if entry.group}
        self._group = self._group if self._group in groups else ""
        imgui.set_next_item_width(-GROUP_MENU_WIDTH - GAP)
        is_typed, self._search = imgui.input_text_with_hint("##search", "Search", self._search)
        imgui.same_line(0, GAP)
        imgui.set_next_item_width(-1)
        is_chosen, self._group = widgets.combo("group", self._group, groups)
        return is_typed or is_chosen

    def _draw_grid(self, browser: Browser, entries: list[BrowserEntry]) -> None:
        """Draws the rows in view. Those beside them get their buttons, for the keyboard's focus to move onto."""
        width, height = imgui.get_window_width() - imgui.get_style().scrollbar_size, imgui.get_window_height()
        columns = max(int(width // (MIN_TILE_WIDTH + GAP)), 1)
        rows = math.ceil(height / ROW_HEIGHT) + 1  # the most that can be in view
        size, origin = ImVec2(max(width // columns - GAP, 1), TILE_HEIGHT), imgui.get_cursor_screen_pos()
        first = int(imgui.get_scroll_y() // ROW_HEIGHT) * columns
        last = math.ceil((imgui.get_scroll_y() + height) / ROW_HEIGHT) * columns
        step = browser.clock(self._transport.time + self._paused_for * self._transport.speed)
        self._sheet.update(browser, entries[first:last], step, size, columns, rows)
        imgui.push_font(None, 12.5)
        for index in range(max(first - columns, 0), min(last + columns, len(entries))):
            corner = origin + ImVec2(index % columns * (size.x + GAP), index // columns * ROW_HEIGHT)
            if first <= index < last:
                self._sheet.draw_cell(index - first, corner, size)
            self._draw_tile(browser, entries[index], corner, size)
        imgui.pop_font()
        imgui.set_cursor_screen_pos(origin)
        imgui.dummy(ImVec2(0, math.ceil(len(entries) / columns) * ROW_HEIGHT - GAP))
        if entry := self._view.dragged:
            self._draw_dragged(entry, entries[first:last], size)

    def _draw_tile(self, browser: Browser, entry: BrowserEntry, corner: ImVec2, size: ImVec2) -> None:
        """Draws a tile's words and outline, and acts on a click or the start of a drag."""
        view, draw_list = self._view, imgui.get_window_draw_list()
        imgui.set_cursor_screen_pos(corner)
        is_clicked = imgui.invisible_button(entry.name, size + ImVec2(0, TITLE_HEIGHT), imgui.ButtonFlags_.enable_nav)
        if imgui.is_item_active() and imgui.is_key_pressed(imgui.Key.escape):
            imgui.internal.clear_active_id()
            view.dragged = None
        elif (imgui.is_item_active() or imgui.is_item_deactivated()) and is_dragged(0, DRAG_DISTANCE):
            view.dragged = entry
        elif is_clicked and not view.dragged:
            with errors_as_notices():
                self._spans.replace_current(entry.name, browser.lane)
        is_hovered = imgui.is_item_hovered() and not view.dragged
        if is_hovered or entry.title == browser.current:
            outline = pack_colour(ACCENT if is_hovered else TEXT)
            draw_list.add_rect(corner + ImVec2(1, 1), corner + size - ImVec2(1, 1), outline, 5, thickness=2)
        if is_hovered:
            _draw_details(entry, corner.y)
        title = widgets.elide_label(entry.title, size.x)
        draw_list.add_text(corner + ImVec2(1, size.y + 3), pack_colour(ACCENT if is_hovered else TEXT), title)
        length, group, faint = str(entry.length), widgets.escape_label(entry.group), pack_colour(with_alpha(TEXT, 0.5))
        if imgui.calc_text_size(f"{group} {length}").x < size.x - 10:
            draw_list.add_text(corner + ImVec2(5, 3), faint, group)
        draw_list.add_text(corner + ImVec2(size.x - 5 - imgui.calc_text_size(length).x, 3), faint, length)

    def _draw_dragged(self, entry: BrowserEntry, shown: list[BrowserEntry], size: ImVec2) -> None:
        """Draws a small copy of the dragged tile, clear above the pointer so that it hides nothing of its lane."""
        imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
        if entry in shown:
            size = size * DRAGGED_SCALE
            corner = imgui.get_mouse_pos() - size - ImVec2(8, 24)
            self._sheet.draw_cell(shown.index(entry), corner, size, imgui.get_foreground_draw_list())


class _PreviewSheet:
    """A texture with a cell for each preview in view. One new entry is loaded in each frame, and the others wait."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._renderer = canvas, PreviewRenderer(canvas.context)
        self._max_fps = MAX_SOFTWARE_FPS if self._renderer.is_software else MAX_FPS
        self._image: imgui.ImTextureRef | None = None
        self._layout = (0, 0), 1, 1  # a cell's size in pixels, the columns and the rows
        self._names: list[str] = []  # of the cells' entries
        self._loaded: set[str] = set()  # those of them that have been previewed
        self._drawn_at = -math.inf  # in ImGui's time

    def update(
        self, browser: Browser, entries: list[BrowserEntry], step: float, size: ImVec2, columns: int, rows: int
    ) -> None:
        """Draws the previews at a step of the browser's clock, unless the last ones are recent enough."""
        pixels, names = size * imgui.get_io().display_framebuffer_scale.x, [entry.name for entry in entries]
        is_complete = names == self._names and len(self._loaded) == len(names)
        is_due = imgui.get_time() >= self._drawn_at + 0.9 / self._max_fps  # early, or it would wait a frame too many
        if (layout := ((round(pixels.x), round(pixels.y)), columns, rows)) != self._layout:
            if self._image is not None:
                self._canvas.remove_image(self._image)
            self._layout, self._image = layout, self._canvas.add_texture(self._renderer.new_sheet(*layout))
        elif is_complete and not is_due:
            return
        self._names, self._drawn_at = names, imgui.get_time()
        self._loaded &= set(names)
        self._loaded.update([name for name in names if name not in self._loaded][:1])
        cells = [(entry.preview(step) if entry.name in self._loaded else [], _background(entry)) for entry in entries]
        self._renderer.draw(cells, browser.camera)

    def draw_cell(self, index: int, corner: ImVec2, size: ImVec2, draw_list: imgui.ImDrawList | None = None) -> None:
        assert self._image is not None
        _, columns, rows = self._layout
        row, column = divmod(index, columns)
        top_left, bottom_right = ImVec2(column / columns, (row + 1) / rows), ImVec2((column + 1) / columns, row / rows)
        draw_list = draw_list or imgui.get_window_draw_list()
        draw_list.add_image_rounded(self._image, corner, corner + size, top_left, bottom_right, 0xFFFFFFFF, 5)

    def release(self) -> None:
        self._renderer.release()


def _draw_details(entry: BrowserEntry, top: float) -> None:
    """A tooltip about an entry. If there is room it is beside the grid, where it covers no preview."""
    if (left := imgui.get_window_pos().x) > DETAILS_WIDTH + 48:
        imgui.set_next_window_pos(ImVec2(left - 24, top), 0, ImVec2(1, 0))
    if imgui.begin_tooltip():
        widgets.text(entry.title, font="bold", wrap=DETAILS_WIDTH)
        widgets.text(", ".join(filter(None, (entry.group, entry.detail))), MUTED, size=13.5, wrap=DETAILS_WIDTH)
        imgui.end_tooltip()


def _background(entry: BrowserEntry) -> SRGBA:
    red, green, blue = (BACKGROUND_SHADE * part for part in entry.colour[:3])
    return red, green, blue, 1
