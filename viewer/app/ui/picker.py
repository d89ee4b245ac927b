"""The scene picker, with unsaved work and recent files. The current scene plays on beside it."""

import logging
from pathlib import Path

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app import autosave, thumbnails
from viewer.app.notices import errors_as_notices
from viewer.app.session import Session
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, HOVERED, MUTED, SUNKEN
from viewer.app.ui.widgets import docked_panel, elide_label, escape_label, heading, note, text, tooltip
from viewer.app.worker import WorkerJob
from viewer.errors import UserError
from viewer.render.canvas import Canvas, pack_colour

log = logging.getLogger(__name__)

MAX_WIDTH, MIN_COLUMN_WIDTH, COLUMN_GAP, PADDING = 580, 220, 18, 30
TITLE_WIDTH, BUTTON_WIDTH, DATE_WIDTH, DISCARD_WIDTH = 170, 120, 130, 76
MAX_UNSAVED_ROWS = 3.5  # in view; the half shows that the list scrolls


class Picker:
    """The panel that lists the scenes. A worker renders their thumbnails when it is first drawn."""

    def __init__(self, session: Session, canvas: Canvas, actions: Actions) -> None:
        self._session, self._canvas, self._actions = session, canvas, actions
        self._job: WorkerJob | None = None  # that renders the thumbnails
        self._has_started_job = False
        self._thumbnails: list[imgui.ImTextureRef] = []
        self._confirming: Path | None = None  # the autosave whose Discard button has been pressed once
        self._has_last_setup = autosave.last_setup_file().is_file()

    def draw(self, area: Area) -> None:
        self._poll_thumbnails()
        with docked_panel("picker", area, padding=(PADDING, 24)):
            text("Beatstage", font="bold", size=34)
            self._draw_buttons(area)
            text("Animation that never drifts from its music.", MUTED, size=16, wrap=0)
            imgui.dummy(ImVec2(0, 8))
            self._draw_unsaved_work()
            heading("Scenes")
            columns = max(2, int(area.width // MIN_COLUMN_WIDTH))
            width = (imgui.get_content_region_avail().x + COLUMN_GAP) // columns - COLUMN_GAP
            for index in range(len(self._session.scenes)):
                if index % columns:
                    imgui.same_line(0, COLUMN_GAP)
                self._draw_scene_tile(index, max(width, 16))
            imgui.dummy(ImVec2(0, 8))
            self._draw_recent_files()

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()

    def _poll_thumbnails(self) -> None:
        """Uploads thumbnails as they come. Their job waits for the host's, or it would make the same song again."""
        if not self._has_started_job and self._session.host.job is None:
            self._job, self._has_started_job = WorkerJob(thumbnails.render_thumbnails, self._session.scenes), True
        if (job := self._job) is None:
            return
        try:
            self._job = None if job.poll() else job
            self._thumbnails += map(self._canvas.add_image, (job.preview or [])[len(self._thumbnails) :])
        except UserError as error:
            self._job = None
            log.warning(f"The picker's pictures could not be drawn. {error}")

    def _draw_scene_tile(self, index: int, width: float) -> None:
        scene, draw_list = self._session.scenes[index], imgui.get_window_draw_list()
        imgui.begin_group()
        start, size = imgui.get_cursor_screen_pos(), ImVec2(width, round(width * thumbnails.HEIGHT / thumbnails.WIDTH))
        end = start + size
        is_chosen = imgui.invisible_button(scene.name, size, imgui.ButtonFlags_.enable_nav)
        if index < len(self._thumbnails):
            draw_list.add_image_rounded(self._thumbnails[index], start, end, ImVec2(0, 0), ImVec2(1, 1), 0xFFFFFFFF, 8)
        else:
            draw_list.add_rect_filled(start, end, pack_colour(SUNKEN), 8)
            if self._job and index == len(self._thumbnails):
                draw_list.add_text(start + ImVec2(12, size.y - 28), pack_colour(MUTED), "Drawing its picture...")
        text(scene.title, font="bold", size=18)
        imgui.same_line()
        text(str(index + 1), MUTED, "mono", 18)
        text(scene.summary, MUTED, size=14, wrap=imgui.get_cursor_pos_x() + width)
        imgui.dummy(ImVec2(0, 2))
        imgui.end_group()
        is_hovered = imgui.is_item_hovered()
        border = ACCENT if is_hovered or type(self._session.host.scene) is scene else HOVERED
        draw_list.add_rect(start, end, pack_colour(border), 8, thickness=2 if is_hovered else 1)
        if is_chosen or (imgui.is_item_clicked() and imgui.get_mouse_pos().y > start.y + size.y):
            self._session.choose_scene(scene)

    def _draw_buttons(self, area: Area) -> None:
        """Draws Open and Last setup beside the title if there is room, since the scenes fill a small window."""
        count, size = 2 if self._has_last_setup else 1, ImVec2(BUTTON_WIDTH - 8, 34)
        if area.width >= 2 * PADDING + TITLE_WIDTH + 2 * BUTTON_WIDTH:
            imgui.same_line(imgui.get_content_region_avail().x + PADDING + 8 - count * BUTTON_WIDTH)
        if imgui.button(f"{icons.ICON_FA_FOLDER_OPEN}  Open...", size):
            self._actions.files.open()
        if self._has_last_setup:
            imgui.same_line()
            if imgui.button(f"{icons.ICON_FA_CLOCK_ROTATE_LEFT}  Last setup", size):
                with errors_as_notices():
                    self._session.reopen_last()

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
        heading("Your files")
        note("Drop a song, mocap (BVH, AMC, C3D, TRC, CSV) or its folder, an avatar, a tab, a scenario or a setup.")
        if recent := self._session.preferences.recent:
            heading("Recent")
        for index, file in enumerate(map(Path, recent)):
            if imgui.selectable(f"{escape_label(file.name)}##{index}", False)[0]:
                with errors_as_notices():
                    self._session.open_files([file])
            tooltip(str(file))
            imgui.same_line(0, 12)
            text(file.parent.name, MUTED)
