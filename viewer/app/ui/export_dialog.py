"""Asks what to export, and where to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.export_plan import MOTIONS, PICTURES, ExportPlan, ExportTask, Format, Span
from viewer.app.flags import MAX_SIDE, MIN_SIDE
from viewer.app.rendering import GIF, STILL, Size
from viewer.app.setup import Setup
from viewer.app.stage import Stage
from viewer.app.ui.file_dialog import FileDialog
from viewer.app.ui.theme import ACCENT
from viewer.app.ui.widgets import card, clock_text, literal, menu, note, row, segments, text
from viewer.errors import UserError
from viewer.render.fonts import writable
from viewer.render.quality import QUALITIES
from viewer.scene.protocol import Scene
from viewer.scene.settings import FOLDER

WIDTH, HEIGHT = 520, 432  # points; it keeps its place as rows come and go
SIZES = {
    (1280, 720): "HD",
    (1920, 1080): "Full HD",
    (3840, 2160): "4K",
    (1080, 1080): "Square",
    (720, 1280): "Upright HD",
    (1080, 1920): "Upright full HD",
}
GIF_SIZES = {
    (480, 270): "Small",
    (640, 360): "Medium",
    (960, 540): "Large",
    (480, 480): "Square",
    (360, 640): "Upright",
}
RATES, GIF_RATES, MOTION_RATES = (24, 25, 30, 50, 60), (10, 12.5, 20, 25, 50), (None, 24, 30, 60, 120)


class ExportDialog:
    """One lasts as long as the window, so it opens as it was left."""

    def __init__(self, stage: Stage, start: Callable[[ExportTask], None]) -> None:
        self._stage, self._start = stage, start
        self._plans = {each: ExportPlan.usual(each) for each in (*PICTURES, *MOTIONS)}
        self._format = PICTURES[1]
        self._folder: Path | None = None
        self._recent: Sequence[str] = ()  # files
        self._name = self._suggested = self._problem = ""
        self._here = 0.0  # song time
        self._asked: ExportTask | None = None  # whether it may replace what is there
        self._chooser: FileDialog | None = None
        self._needs_focus = self.is_open = False

    def open(self, folder: Path, name: str, recent: Sequence[str] = ()) -> None:
        """The folder and the name are suggestions, which give way to the user's own."""
        self._folder, self._recent = self._folder or folder, recent
        if name != self._suggested:
            self._name = self._suggested = name
        self._here, self._asked, self._chooser, self._problem = self._stage.transport.time, None, None, ""
        self._needs_focus = self.is_open = True

    def draw(self) -> None:
        setup, scene, window = self._stage.setup, self._stage.scene, imgui.get_io().display_size
        if self._chooser and self._chooser.is_open:
            self._chooser.draw()
        elif setup and scene:
            if not self._stage.transport.playing:  # while it plays, "here" is where the dialog was opened
                self._here = self._stage.transport.time
            before = self._plan, self._name
            with card("export dialog", (window.x / 2, window.y / 2), (WIDTH, HEIGHT)):
                text("Export", font="bold", size=19)
                self._draw_formats(scene)
                is_entered = self._draw_place()
                self._draw_options(setup, scene)
                if before != (self._plan, self._name):
                    self._asked, self._problem = None, ""
                span = self._plan.span(setup, scene, self._here)
                if self._draw_footer(span) or is_entered:
                    self._accept(setup, span)

    @property
    def _plan(self) -> ExportPlan:
        return self._plans[self._format]

    def _set(self, **changes: Any) -> None:
        self._plans[self._format] = replace(self._plan, **changes)

    def _draw_formats(self, scene: Scene) -> None:
        lacking = {each: f"The {scene.name} scene has none." for each in MOTIONS if not each.suits(scene)}
        self._format = PICTURES[1] if self._format in lacking else self._format
        for title, formats in (("Picture", PICTURES), ("Motion", MOTIONS)):
            row(title)
            labels: Mapping[Format, str] = {each: each.label for each in formats}
            self._format = segments(self._format, labels, lacking, columns=len(PICTURES))
        imgui.dummy(ImVec2(0, 4))

    def _draw_place(self) -> bool:
        """Whether Enter was pressed."""
        assert self._folder is not None
        row("Folder")
        shown = str(self._folder) if len(str(self._folder)) <= 44 else "..." + str(self._folder)[-41:]
        imgui.push_style_var(imgui.StyleVar_.button_text_align, ImVec2(0, 0.5))
        if imgui.button(f"{icons.ICON_FA_FOLDER_OPEN}  {literal(shown)}###folder", ImVec2(-1, 0)):
            self._chooser = FileDialog("Export to", self._folder, (FOLDER,), self._move_to, recent=self._recent)
        imgui.pop_style_var()
        row("Name", "Or a whole path")
        if self._needs_focus:
            imgui.set_keyboard_focus_here()
            self._needs_focus = False
        self._name = imgui.input_text("##name", writable(self._name), imgui.InputTextFlags_.auto_select_all)[1]
        is_elsewhere = imgui.get_io().nav_visible and not imgui.is_item_focused()  # Enter then presses that control
        imgui.dummy(ImVec2(0, 4))
        enters = (imgui.Key.enter, imgui.Key.keypad_enter)
        return not is_elsewhere and any(imgui.is_key_pressed(key, repeat=False) for key in enters)

    def _move_to(self, folders: list[Path]) -> None:
        self._folder, self._asked, self._problem = folders[0], None, ""

    def _draw_options(self, setup: Setup, scene: Scene) -> None:
        kind = self._format.kind
        if kind and kind is not STILL:
            row("Range")
            lacking = {} if setup.playback.loop else {"Loop": "Mark one with A and B, or right-drag on the timeline."}
            part = "Whole" if self._plan.part in lacking else self._plan.part
            self._set(part=segments(part, {it: it for it in ("Whole", "Loop", "From here")}, lacking))
        if kind is not STILL:
            row("Rate")
            rates = GIF_RATES if kind is GIF else RATES if kind else MOTION_RATES
            labels = {it: f"{it:g} fps" if it else f"Its own, {scene.fps:.5g} fps" for it in rates}
            self._set(fps=menu("rate", self._plan.fps, labels)[1])
        if kind:
            self._set(size=_size_row(self._plan.size, GIF_SIZES if kind is GIF else SIZES))
            row("Quality")
            self._set(quality=segments(self._plan.quality, {name: name.capitalize() for name in QUALITIES}))
        if self._format.suffix == STILL.suffix:
            row("Transparent", "To lay over other footage")
            self._set(alpha=imgui.checkbox("No floor, walls or water", self._plan.alpha)[1])

    def _draw_footer(self, span: Span) -> bool:
        """Whether to go ahead."""
        imgui.set_cursor_pos_y(HEIGHT - 82)
        if self._problem:
            text(self._problem, ACCENT, size=13.5, wrap=0)
        else:
            start, end = map(clock_text, span)
            when = f"At {start}" if self._format.kind is STILL else f"{start} to {end}"
            note(f"{self._format.about} {when}{', with the camera as you have it' * bool(self._format.kind)}.")
        imgui.set_cursor_pos(ImVec2(WIDTH - 184, max(HEIGHT - 40, imgui.get_cursor_pos_y())))
        is_accepted = imgui.button("Replace###go" if self._asked else "Export###go", ImVec2(80, 0))
        imgui.same_line()
        self.is_open = not imgui.button("Cancel", ImVec2(80, 0))
        return is_accepted

    def _accept(self, setup: Setup, span: Span) -> None:
        assert self._folder is not None
        self._needs_focus = True
        try:
            task = self._plan.task(setup, self._plan.target(self._folder, self._name), span)
            self._stage.check_not_read(task.place)
        except UserError as error:
            self._problem = str(error)
        except OSError as error:
            self._problem = f"{error.strerror}. Choose another name or folder."
        else:
            if task.replaces and not self._asked:
                there = "exists. Replace it?" if task.place.is_file() else "holds an earlier sequence. Replace it?"
                self._asked, self._problem = task, f"{task.place.name} {there}"
            else:
                self.is_open = False
                self._start(task)


def _size_row(size: Size, presets: Mapping[Size, str]) -> Size:
    row("Size", "Choose one, or type the width and the height")
    imgui.set_next_item_width(imgui.get_content_region_avail().x - 132)
    labels = {each: f"{name}, {each[0]} x {each[1]}" for each, name in presets.items()}
    size = menu("size", size, labels, presets.get(size, "Custom"))[1]
    imgui.same_line(0, 4)
    imgui.set_next_item_width(-1)
    width, height = (min(max(side, MIN_SIDE), MAX_SIDE) for side in imgui.input_int2("##pixels", list(size))[1])
    return width, height
