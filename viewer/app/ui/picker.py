"""The picker of scenes, with the kiosk, unsaved work and recent files. The current scene plays on beside it."""

import logging
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app import autosave, thumbnails
from viewer.app.notices import errors_as_notices
from viewer.app.session import Session
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, HOVERED, MUTED, SUNKEN
from viewer.app.ui.widgets import docked_panel, elide_label, escape_label, heading, text, tooltip
from viewer.app.worker import WorkerJob
from viewer.errors import UserError
from viewer.render.canvas import Canvas, pack_colour

log = logging.getLogger(__name__)

MAX_WIDTH, MIN_COLUMN_WIDTH, COLUMN_GAP, PADDING = 720, 220, 18, 30
TITLE_WIDTH, BUTTON_WIDTH, DATE_WIDTH, DISCARD_WIDTH = 170, 120, 130, 76
MAX_UNSAVED_ROWS = 2.5  # in view; the half shows that the list scrolls
KIOSK = "kiosk"  # the name of its tile and its thumbnail
_DROP_HINT = "Drop a song, mocap or its folder, an avatar, a picture, a tab, a scenario or a setup on the window."


class Picker:
    """The panel that lists the scenes and the kiosk. A worker renders the thumbnails that are not shipped."""

    def __init__(self, session: Session, canvas: Canvas, actions: Actions) -> None:
        self._session, self._canvas, self._actions = session, canvas, actions
        self._job: WorkerJob | None = None  # that renders thumbnails
        self._has_started_job = False
        self._confirming: Path | None = None  # the autosave whose Discard button has been pressed once
        self._has_last_setup = autosave.last_setup_file().is_file()

    def draw(self, area: Area) -> None:
        self._poll_thumbnails()
        with docked_panel("picker", area, padding=(PADDING, 20)):
            text("Beatstage", font="bold", size=34)
            self._draw_buttons(area)
            text(_DROP_HINT, MUTED, wrap=0)
            self._draw_unsaved_work()
            imgui.dummy(ImVec2(0, 4))
            self._draw_tiles(max(2, int(area.width // MIN_COLUMN_WIDTH)))

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()

    @cached_property
    def _thumbnails(self) -> dict[str, imgui.ImTextureRef]:
        """Those that have been uploaded, by the scene's name."""
        return {name: self._canvas.add_image(pixels) for name, pixels in thumbnails.shipped_thumbnails().items()}

    def _poll_thumbnails(self) -> None:
        """Uploads thumbnails as they come. Their job waits for the host's, or it would make the same song again."""
        if not self._has_started_job and self._session.host.job is None:
            missing = [scene for scene in self._session.scenes if scene.name not in self._thumbnails]
            self._job = WorkerJob(thumbnails.render_thumbnails, missing) if missing else None
            self._has_started_job = True
        if (job := self._job) is None:
            return
        try:
            self._job = None if job.poll() else job
        except UserError as error:
            self._job = None
            log.warning(f"The picker's pictures could not be drawn. {error}")
        for name in (job.preview or {}).keys() - self._thumbnails.keys():
            self._thumbnails[name] = self._canvas.add_image(job.preview[name])

    def _draw_tiles(self, columns: int) -> None:
        session = self._session
        width = max((imgui.get_content_region_avail().x + COLUMN_GAP) // columns - COLUMN_GAP, 16)
        for number, scene in enumerate(session.scenes, 1):
            key, is_current = str(number) if number < 10 else "", type(session.host.scene) is scene
            if self._draw_tile(scene.name, scene.title, key, scene.summary, width, is_current):
                session.choose_scene(scene)
            if number % columns:
                imgui.same_line(0, COLUMN_GAP)
        if self._draw_tile(KIOSK, "Kiosk", "", "A tour of the scenes that fills the screen. Esc ends it.", width):
            self._actions.start_kiosk()

    def _draw_tile(self, name: str, title: str, key: str, summary: str, width: float, is_current: bool = False) -> bool:
        """Draws a thumbnail over its title, key and summary. Returns whether any of them was clicked."""
        draw_list = imgui.get_window_draw_list()
        imgui.begin_group()
        start, size = imgui.get_cursor_screen_pos(), ImVec2(width, round(width * thumbnails.HEIGHT / thumbnails.WIDTH))
        end = start + size
        is_chosen = imgui.invisible_button(name, size, imgui.ButtonFlags_.enable_nav)
        if thumbnail := self._thumbnails.get(name):
            draw_list.add_image_rounded(thumbnail, start, end, ImVec2(0, 0), ImVec2(1, 1), 0xFFFFFFFF, 8)
        else:
            draw_list.add_rect_filled(start, end, pack_colour(SUNKEN), 8)
            if self._job:
                draw_list.add_text(start + ImVec2(12, size.y - 28), pack_colour(MUTED), "Drawing its picture...")
        imgui.push_style_var_y(imgui.StyleVar_.item_spacing, 2)
        text(title, font="bold", size=17)
        imgui.same_line()
        text(key, MUTED, "mono", 17)
        text(summary, MUTED, size=13.5, wrap=imgui.get_cursor_pos_x() + width)
        imgui.dummy(ImVec2(0, 4))
        imgui.pop_style_var()
        imgui.end_group()
        is_hovered = imgui.is_item_hovered()
        border = ACCENT if is_hovered or is_current else HOVERED
        draw_list.add_rect(start, end, pack_colour(border), 8, thickness=2 if is_hovered else 1)
        return is_chosen or (imgui.is_item_clicked() and imgui.get_mouse_pos().y > end.y)

    def _draw_buttons(self, area: Area) -> None:
        """Draws the buttons that open files, beside the title if there is room."""
        buttons: dict[str, Callable[[], object]] = {f"{icons.ICON_FA_FOLDER_OPEN}  Open...": self._actions.files.open}
        if self._session.preferences.recent:
            buttons[f"{icons.ICON_FA_LIST}  Recent"] = lambda: imgui.open_popup("recent")
        if self._has_last_setup:
            buttons[f"{icons.ICON_FA_CLOCK_ROTATE_LEFT}  Last setup"] = self._session.reopen_last
        buttons[f"{icons.ICON_FA_DOWNLOAD}  Libraries"] = self._actions.offer_libraries
        if area.width >= 2 * PADDING + TITLE_WIDTH + len(buttons) * BUTTON_WIDTH:
            imgui.same_line(imgui.get_content_region_avail().x + PADDING + 8 - len(buttons) * BUTTON_WIDTH)
        for index, (label, action) in enumerate(buttons.items()):
            if index % max((area.width - 2 * PADDING + 8) // BUTTON_WIDTH, 1):
                imgui.same_line()
            if imgui.button(label, ImVec2(BUTTON_WIDTH - 8, 34)):
                with errors_as_notices():
                    action()
        if imgui.begin_popup("recent"):
            self._draw_recent_files()
            imgui.end_popup()

    def _draw_unsaved_work(self) -> None:
        if not (unsaved := self._session.unsaved_work()):
            return
        heading("Unsaved work")
        height = min(len(unsaved), MAX_UNSAVED_ROWS) * imgui.get_frame_height_with_spacing()
        imgui.begin_child("unsaved", ImVec2(0, height), imgui.ChildFlags_.nav_flattened)
        for work in unsaved:
            imgui.push_id(work.path.name)
            width = imgui.get_content_region_avail().x - DATE_WIDTH - DISCARD_WIDTH
            imgui.align_text_to_frame_padding()
            is_resumed = imgui.selectable(elide_label(work.label, width), False, size=ImVec2(width, 0))[0]
            tooltip(f"Resume {work.label}")
            imgui.same_line(width + 12)
            text(work.date_label, MUTED, size=14)
            imgui.same_line(width + DATE_WIDTH)
            is_confirming = self._confirming == work.path
            label = "Sure?###discard" if is_confirming else "Discard###discard"
            is_discarded = imgui.button(label, ImVec2(DISCARD_WIDTH, 0))
            imgui.pop_id()
            with errors_as_notices():
                if is_resumed:
                    self._session.resume(work)
                elif is_discarded and is_confirming:
                    self._session.discard(work)
                elif is_discarded:
                    self._confirming = work.path
        imgui.end_child()

    def _draw_recent_files(self) -> None:
        for index, file in enumerate(map(Path, self._session.preferences.recent)):
            if imgui.selectable(f"{escape_label(file.name)}##{index}", False)[0]:
                with errors_as_notices():
                    self._session.open_files([file])
            tooltip(str(file))
            imgui.same_line(0, 12)
            text(file.parent.name, MUTED)
