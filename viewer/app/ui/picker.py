"""The scene picker, with unsaved work and recent files. The scene on show plays on beside it."""

import logging
from pathlib import Path

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app import autosave
from viewer.app.faults import shown_as_notice
from viewer.app.session import Session
from viewer.app.thumbnails import SIZE, thumbnails
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import Area
from viewer.app.ui.theme import ACCENT, HOVERED, MUTED, WELL
from viewer.app.ui.widgets import docked, elided, heading, literal, note, text, tooltip
from viewer.app.worker import Job
from viewer.errors import UserError
from viewer.render.canvas import Canvas, packed

log = logging.getLogger(__name__)

GAP, PADDING, TITLE, BUTTON = 18, 30, 170, 120  # points
WIDEST, NARROWEST_COLUMN = 580, 220
UNSAVED_ROWS, WHEN_WIDTH, DISCARD_WIDTH = 3.5, 130, 76


class Picker:
    def __init__(self, session: Session, canvas: Canvas, actions: Actions) -> None:
        self._session, self._canvas, self._actions = session, canvas, actions
        self._job: Job | None = None
        self._images: list[imgui.ImTextureRef] = []
        self._has_asked = False
        self._discarding: Path | None = None  # the autosave whose button has been pressed once
        self._has_last_setup = autosave.last_setup_file().is_file()

    def draw(self, area: Area) -> None:
        self._fetch_thumbnails()
        with docked("picker", area, padding=(PADDING, 24)):
            text("Beatstage", font="bold", size=34)
            self._draw_buttons(area)
            text("Animation that never drifts from its music.", MUTED, size=16, wrap=0)
            imgui.dummy(ImVec2(0, 8))
            self._draw_unsaved_work()
            heading("Scenes")
            columns = max(2, int(area.width // NARROWEST_COLUMN))
            width = (imgui.get_content_region_avail().x + GAP) // columns - GAP
            for index in range(len(self._session.scenes)):
                if index % columns:
                    imgui.same_line(0, GAP)
                self._draw_card(index, max(width, 16))
            imgui.dummy(ImVec2(0, 8))
            self._draw_files()

    def close(self) -> None:
        if self._job is not None:
            self._job.cancel()

    def _fetch_thumbnails(self) -> None:
        """They wait for the scene that is loading, whose song they would otherwise make a second time."""
        if not self._has_asked and self._session.stage.job is None:
            self._job, self._has_asked = Job(thumbnails, self._session.scenes), True
        if (job := self._job) is None:
            return
        try:
            self._job = None if job.poll() else job
            self._images += map(self._canvas.add_image, (job.preview or [])[len(self._images) :])
        except UserError as error:
            self._job = None
            log.warning(f"The picker's pictures could not be drawn. {error}")

    def _draw_card(self, index: int, width: float) -> None:
        scene, canvas = self._session.scenes[index], imgui.get_window_draw_list()
        imgui.begin_group()
        start, size = imgui.get_cursor_screen_pos(), ImVec2(width, round(width * SIZE[1] / SIZE[0]))
        is_chosen = imgui.invisible_button(scene.name, size, imgui.ButtonFlags_.enable_nav)
        if index < len(self._images):
            canvas.add_image_rounded(
                self._images[index], start, start + size, ImVec2(0, 0), ImVec2(1, 1), 0xFFFFFFFF, 8
            )
        else:
            canvas.add_rect_filled(start, start + size, packed(WELL), 8)
            if self._job and index == len(self._images):
                canvas.add_text(start + ImVec2(12, size.y - 28), packed(MUTED), "Drawing its picture...")
        text(scene.title, font="bold", size=18)
        imgui.same_line()
        text(str(index + 1), MUTED, "mono", 18)
        text(scene.summary, MUTED, size=14, wrap=imgui.get_cursor_pos_x() + width)
        imgui.dummy(ImVec2(0, 2))
        imgui.end_group()
        lit = imgui.is_item_hovered() or type(self._session.stage.scene) is scene
        canvas.add_rect(
            start, start + size, packed(ACCENT if lit else HOVERED), 8, thickness=2 if imgui.is_item_hovered() else 1
        )
        if is_chosen or (imgui.is_item_clicked() and imgui.get_mouse_pos().y > start.y + size.y):
            self._session.choose_scene(scene)

    def _draw_buttons(self, area: Area) -> None:
        """Beside the title if there is room, since the scenes fill a small window."""
        if area.width >= 2 * PADDING + TITLE + 2 * BUTTON:
            imgui.same_line(imgui.get_content_region_avail().x + PADDING + 8 - (1 + self._has_last_setup) * BUTTON)
        if imgui.button(f"{icons.ICON_FA_FOLDER_OPEN}  Open...", ImVec2(BUTTON - 8, 34)):
            self._actions.files.open()
        if self._has_last_setup:
            imgui.same_line()
            if imgui.button(f"{icons.ICON_FA_CLOCK_ROTATE_LEFT}  Last setup", ImVec2(BUTTON - 8, 34)):
                with shown_as_notice():
                    self._session.reopen_last()

    def _draw_unsaved_work(self) -> None:
        """Above the scenes, where it is seen, in a list that scrolls."""
        if not (works := self._session.unsaved_work()):
            return
        heading("Unsaved work")
        height = min(len(works), UNSAVED_ROWS) * imgui.get_frame_height_with_spacing()
        imgui.begin_child("unsaved", ImVec2(0, height), imgui.ChildFlags_.nav_flattened)
        for work in works:
            imgui.push_id(work.autosave.name)
            width = imgui.get_content_region_avail().x - WHEN_WIDTH - DISCARD_WIDTH
            imgui.align_text_to_frame_padding()
            is_resumed = imgui.selectable(elided(work.label, width), False, size=ImVec2(width, 0))[0]
            tooltip(f"Resume {work.label}")
            imgui.same_line(width + 12)
            text(work.when, MUTED, size=14)
            imgui.same_line(width + WHEN_WIDTH)
            is_sure = self._discarding == work.autosave
            is_discarded = imgui.button("Sure?###discard" if is_sure else "Discard###discard", ImVec2(DISCARD_WIDTH, 0))
            imgui.pop_id()
            with shown_as_notice():
                if is_resumed:
                    self._session.resume(work)
                elif is_discarded and is_sure:
                    self._session.discard(work)
                elif is_discarded:
                    self._discarding = work.autosave
        imgui.end_child()

    def _draw_files(self) -> None:
        heading("Your files")
        note("Drop a song, mocap (BVH, AMC, C3D, TRC, CSV) or its folder, an avatar, a tab, a scenario or a setup.")
        if recent := self._session.preferences.recent:
            heading("Recent")
        for index, file in enumerate(map(Path, recent)):
            if imgui.selectable(f"{literal(file.name)}##{index}", False)[0]:
                with shown_as_notice():
                    self._session.open_files([file])
            tooltip(str(file))
            imgui.same_line(0, 12)
            text(file.parent.name, MUTED)
