"""Open and save dialogs. The system's own are missing on many Linux desktops, and would stop the picture."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.ui.places import places
from viewer.app.ui.theme import ACCENT
from viewer.app.ui.widgets import card, elided, heading, icon_button, literal, note, text, tooltip
from viewer.render.fonts import writable
from viewer.scene.settings import FOLDER

PLACES_WIDTH = 150  # points


class FileDialog:
    def __init__(
        self,
        title: str,
        folder: Path,
        suffixes: tuple[str, ...],
        then: Callable[[list[Path]], None],
        save_as: str = "",
        adds: bool = False,
        recent: Sequence[str] = (),
    ) -> None:
        """With a name to `save_as` it chooses one file to write, and otherwise any number to read.

        If it `adds` to a file, choosing one that exists is no cause to ask again. `recent` names files.
        """
        self._title, self._suffixes, self._then, self._saving = title, suffixes, then, bool(save_as)
        self._typed, self._needs_focus, self._adds = save_as, True, adds
        self._replacing: Path | None = None  # asked about once already
        self._wants_folder = suffixes == (FOLDER,)
        self._places = places(recent)
        self.is_open = True
        self._enter(folder)

    def draw(self) -> None:
        window = imgui.get_io().display_size
        with card("file dialog", (window.x / 2, window.y / 2), (640 + PLACES_WIDTH, 480)):
            text(self._title, font="bold", size=19)
            if icon_button(icons.ICON_FA_ARROW_UP, "Parent folder"):
                self._enter(self._folder.parent)
            imgui.same_line()
            text(str(self._folder)[-80:])
            if window.x >= 3 * PLACES_WIDTH:
                self._draw_places()
                imgui.same_line()
            imgui.begin_child("entries", ImVec2(0, -64), imgui.ChildFlags_.borders | imgui.ChildFlags_.nav_flattened)
            clicked = self._draw_entries()
            imgui.end_child()
            self._draw_footer()
        if clicked:
            self._click(*clicked)

    def _draw_places(self) -> None:
        imgui.begin_child("places", ImVec2(PLACES_WIDTH - 8, -64), imgui.ChildFlags_.nav_flattened)
        for title, folders in self._places.items():
            heading(title)
            for index, (label, folder) in enumerate(folders):
                if imgui.selectable(f"{elided(label, PLACES_WIDTH - 24)}##{title}{index}", folder == self._folder)[0]:
                    self._enter(folder)
                tooltip(str(folder))
        imgui.end_child()

    def _draw_entries(self) -> tuple[Path, bool] | None:
        """Returns the entry that was clicked."""
        entries, clipper, clicked = self._entries, imgui.ListClipper(), None
        clipper.begin(len(entries))
        while clipper.step():
            for index in range(clipper.display_start, clipper.display_end):
                path, is_folder = entries[index]
                label = f"{icons.ICON_FA_FOLDER if is_folder else icons.ICON_FA_FILE}   {literal(path.name)}##{index}"
                if imgui.selectable(label, path in self._selected, imgui.SelectableFlags_.allow_double_click)[0]:
                    clicked = entries[index]
        if not entries and not self._saving:
            note("No folders in here." if self._wants_folder else "Nothing here that Beatstage can open.")
        return clicked

    def _draw_footer(self) -> None:
        if self._needs_focus:
            imgui.set_keyboard_focus_here()
            self._needs_focus = False
        imgui.set_next_item_width(-176)
        flags = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all
        hint = "Type a name or a path"
        entered, self._typed = imgui.input_text_with_hint("##name", hint, writable(self._typed), flags)
        imgui.same_line()
        if imgui.button("Add" if self._adds else "Save" if self._saving else "Open", ImVec2(80, 0)) or entered:
            self._accept()
        imgui.same_line()
        if imgui.button("Cancel", ImVec2(80, 0)):
            self.is_open = False
        if self._problem:
            text(self._problem, ACCENT, size=13.5)
        elif self._wants_folder:
            note("Go into the folder, then press Open.")
        elif not self._saving:
            note("Ctrl+click chooses several files.")

    def _enter(self, folder: Path) -> None:
        self._folder, self._selected, self._problem = folder.absolute(), list[Path](), ""
        try:
            with os.scandir(folder) as listing:
                found = [(Path(entry.path), entry.is_dir()) for entry in listing if not entry.name.startswith(".")]
        except OSError as error:
            found, self._problem = [], f"This folder cannot be read: {error.strerror}."
        wanted = [(path, is_folder) for path, is_folder in found if is_folder or path.suffix.lower() in self._suffixes]
        self._entries = sorted(wanted, key=lambda entry: (not entry[1], entry[0].name.casefold()))

    def _click(self, path: Path, is_folder: bool) -> None:
        if is_folder:
            if not imgui.is_mouse_double_clicked(0):  # its first click has entered a folder already
                self._enter(path)
        elif imgui.get_io().key_ctrl and not self._saving:
            self._selected = (
                [each for each in self._selected if each != path] if path in self._selected else [*self._selected, path]
            )
        else:
            was_selected, self._selected = path in self._selected, [path]
            self._typed = path.name if self._saving and path.name.isprintable() else ""
            if was_selected and (imgui.is_mouse_double_clicked(0) or imgui.get_io().nav_visible):
                self._accept()

    def _accept(self) -> None:
        typed = self._typed.strip().strip('"')
        path = self._folder / os.path.expanduser(typed)  # noqa: PTH111, since Path's raises for an unknown user
        if typed and os.path.isdir(path):  # noqa: PTH112, since Path's raises for a name that is too long
            self._enter(path)
            self._typed, self._needs_focus = "", True
            return
        if self._wants_folder and not typed:
            self._selected = [self._folder]
        if self._saving and path.suffix.lower() not in self._suffixes and typed:
            path = path.with_name(path.name + self._suffixes[0])
        if self._saving and not self._adds and typed and os.path.exists(path) and path != self._replacing:  # noqa: PTH110
            self._replacing, self._problem = path, f"{path.name} exists. Save again to replace it."
            self._needs_focus = True
        elif files := [path] if typed else [] if self._saving else self._selected:
            self.is_open = False
            self._then(files)
