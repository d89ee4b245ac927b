"""Open and save dialogs. The system's own are missing on many Linux desktops, and would stop the picture."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import psutil
from imgui_bundle import ImVec2, imgui
from imgui_bundle import icons_fontawesome_6 as icons

from viewer.app.ui.theme import ACCENT
from viewer.app.ui.widgets import dialog_card, elide_label, escape_label, heading, icon_button, note, text, tooltip
from viewer.file_kinds import FOLDER
from viewer.render.canvas import ensure_glyphs

SIDEBAR_WIDTH = 150
MAX_RECENT_FOLDERS = 5
_MOUNT_ROOTS = ("/Volumes/", "/media/", "/mnt/", "/run/media/")  # where macOS and Linux put the user's drives
_USER_FOLDERS = ("desktop", "documents", "downloads", "music", "videos")


@dataclass(frozen=True)
class FileRequest:
    """What a file dialog asks for: any number of files to read or, if it has a `save_name`, one to write."""

    title: str
    folder: Path  # to start in
    suffixes: tuple[str, ...]  # of the files to list; `FOLDER` alone asks for a folder
    on_accept: Callable[[list[Path]], None]
    save_name: str = ""  # the name to suggest
    appends: bool = False  # to the file, so choosing one that exists needs no confirmation


class FileDialog:
    """A browser for one `FileRequest`, with a sidebar of folders and a field in which to type a name or a path."""

    def __init__(self, request: FileRequest, recent_files: Sequence[str]) -> None:
        self.request, self.is_open = request, True
        self._is_saving, self._wants_folder = bool(request.save_name), request.suffixes == (FOLDER,)
        self._typed, self._needs_focus = request.save_name, True
        self._confirming: Path | None = None  # the existing file that the user has been warned about
        self._sidebar = sidebar_folders(recent_files)
        self._enter_folder(request.folder)

    def draw(self) -> None:
        with dialog_card("file", self.request.title, (640 + SIDEBAR_WIDTH, 480)):
            if icon_button(icons.ICON_FA_ARROW_UP, "Parent folder"):
                self._enter_folder(self._folder.parent)
            imgui.same_line()
            text(str(self._folder)[-80:])
            if imgui.get_io().display_size.x >= 3 * SIDEBAR_WIDTH:
                self._draw_sidebar()
                imgui.same_line()
            imgui.begin_child("entries", ImVec2(0, -64), imgui.ChildFlags_.borders | imgui.ChildFlags_.nav_flattened)
            clicked = self._draw_entries()
            imgui.end_child()
            self._draw_footer()
        if clicked:
            self._on_click(*clicked)

    def cancel(self) -> None:
        self.is_open = False

    def _draw_sidebar(self) -> None:
        imgui.begin_child("sidebar", ImVec2(SIDEBAR_WIDTH - 8, -64), imgui.ChildFlags_.nav_flattened)
        for title, folders in self._sidebar.items():
            heading(title)
            for index, (name, folder) in enumerate(folders):
                label = elide_label(name, SIDEBAR_WIDTH - 24)
                if imgui.selectable(f"{label}##{title}{index}", folder == self._folder)[0]:
                    self._enter_folder(folder)
                tooltip(str(folder))
        imgui.end_child()

    def _draw_entries(self) -> tuple[Path, bool] | None:
        """Draws the folder's contents, and returns the path that was clicked and whether it is a folder."""
        entries, clipper, clicked = self._entries, imgui.ListClipper(), None
        clipper.begin(len(entries))
        while clipper.step():
            for index in range(clipper.display_start, clipper.display_end):
                path, is_folder = entries[index]
                icon = icons.ICON_FA_FOLDER if is_folder else icons.ICON_FA_FILE
                label = f"{icon}   {escape_label(path.name)}##{index}"
                if imgui.selectable(label, path in self._selected, imgui.SelectableFlags_.allow_double_click)[0]:
                    clicked = entries[index]
        if not entries and not self._is_saving:
            note("No folders in here." if self._wants_folder else "Nothing here that Beatstage can open.")
        return clicked

    def _draw_footer(self) -> None:
        if self._needs_focus:
            imgui.set_keyboard_focus_here()
            self._needs_focus = False
        imgui.set_next_item_width(-176)
        flags = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all
        hint = "Type a name or a path"
        is_entered, self._typed = imgui.input_text_with_hint("##name", hint, ensure_glyphs(self._typed), flags)
        imgui.same_line()
        label = "Add" if self.request.appends else "Save" if self._is_saving else "Open"
        if imgui.button(label, ImVec2(80, 0)) or is_entered:
            self._accept()
        imgui.same_line()
        if imgui.button("Cancel", ImVec2(80, 0)):
            self.is_open = False
        if self._problem:
            text(self._problem, ACCENT, size=13.5)
        elif self._wants_folder:
            note("Go into the folder, then press Open.")
        elif not self._is_saving:
            note("Ctrl+click chooses several files.")

    def _enter_folder(self, folder: Path) -> None:
        self._folder, self._selected, self._problem = folder.absolute(), list[Path](), ""
        try:
            with os.scandir(folder) as listing:
                found = [(Path(entry.path), entry.is_dir()) for entry in listing if not entry.name.startswith(".")]
        except OSError as error:
            found, self._problem = [], f"This folder cannot be read: {error.strerror}."
        suffixes = self.request.suffixes
        listed = [(path, is_folder) for path, is_folder in found if is_folder or path.suffix.lower() in suffixes]
        self._entries = sorted(listed, key=lambda entry: (not entry[1], entry[0].name.casefold()))  # folders first

    def _on_click(self, path: Path, is_folder: bool) -> None:
        was_selected = path in self._selected
        if is_folder:
            if not imgui.is_mouse_double_clicked(0):  # its first click has entered a folder already
                self._enter_folder(path)
        elif imgui.get_io().key_ctrl and not self._is_saving:
            self._selected.remove(path) if was_selected else self._selected.append(path)
        else:
            self._selected, self._typed = [path], path.name if self._is_saving and path.name.isprintable() else ""
            if was_selected and (imgui.is_mouse_double_clicked(0) or imgui.get_io().nav_visible):
                self._accept()

    def _accept(self) -> None:
        """Accepts the typed name, or else the selection. A typed folder is entered, and replacing needs a second go."""
        if not (typed := self._typed.strip().strip('"')):
            files = [self._folder] if self._wants_folder else self._selected
            if files and not self._is_saving:
                self._finish(files)
            return
        path = self._folder / os.path.expanduser(typed)  # noqa: PTH111, since Path's raises for an unknown user
        if os.path.isdir(path):  # noqa: PTH112, since Path's raises for a name that is too long
            self._enter_folder(path)
            self._typed, self._needs_focus = "", True
            return
        if self._is_saving and path.suffix.lower() not in self.request.suffixes:
            path = path.with_name(path.name + self.request.suffixes[0])
        replaces = self._is_saving and not self.request.appends and os.path.exists(path)  # noqa: PTH110, likewise
        if replaces and path != self._confirming:
            self._confirming, self._problem = path, f"{path.name} exists. Save again to replace it."
            self._needs_focus = True
        else:
            self._finish([path])

    def _finish(self, files: list[Path]) -> None:
        self.is_open = False
        self.request.on_accept(files)


def sidebar_folders(recent_files: Iterable[str]) -> dict[str, list[tuple[str, Path]]]:
    """The recent folders, the user's own and the drives, as labels and paths by heading. No heading is empty."""
    user_folders = _existing_folders(getattr(platformdirs, f"user_{name}_path")() for name in _USER_FOLDERS)
    recent = _existing_folders(Path(file).parent for file in recent_files)[:MAX_RECENT_FOLDERS]
    groups = {
        "Recent": [(folder.name or str(folder), folder) for folder in recent],
        "Places": [("Home", Path.home()), *((folder.name, folder) for folder in user_folders if folder != Path.home())],
        "Drives": _drives(),
    }
    return {title: folders for title, folders in groups.items() if folders}


def _existing_folders(folders: Iterable[Path]) -> list[Path]:
    return list(filter(os.path.isdir, dict.fromkeys(folders)))


def _drives() -> list[tuple[str, Path]]:
    """The label and path of each drive, network drives included."""
    mounts = sorted({partition.mountpoint for partition in psutil.disk_partitions(all=True)})
    if sys.platform == "win32":
        return [(mount.rstrip("\\"), Path(mount)) for mount in mounts]
    drives = [Path(mount) for mount in mounts if f"{mount}/".startswith(_MOUNT_ROOTS)]
    return [("Computer", Path("/")), *((drive.name, drive) for drive in drives)]
