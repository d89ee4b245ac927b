"""What the keys and buttons that open, save and export files do."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from viewer.app.host import UndoHistory
from viewer.app.kiosk.show import add_to_show
from viewer.app.notices import errors_as_notices
from viewer.app.opening import LOOKS, openable_suffixes, with_files
from viewer.app.session import Session
from viewer.app.setup import Setup
from viewer.app.ui.export_dialog import Exporter
from viewer.app.ui.file_dialog import FileDialog, FileRequest
from viewer.app.ui.layout import ViewState
from viewer.errors import UserError, file_error
from viewer.export.motion import sensor_markers
from viewer.export.output import check_output_path, frame_times
from viewer.file_kinds import DOCUMENT_SUFFIX, SCRIPT_SUFFIX
from viewer.motion.formats.sensor_log import write_sensor_log
from viewer.scene.panel import SaveAsButton
from viewer.scene.settings import Setting
from viewer.storage.atomic import atomic_write

MARKER_FPS = 30


class FileActions:
    """Most methods open a dialog and return at once. Their work is done when the user accepts it."""

    def __init__(self, session: Session, view: ViewState) -> None:
        self._session, self._host, self._view = session, session.host, view
        self._last_show: Path | None = None  # that was added to
        self.exporter = Exporter(session)

    def open(self) -> None:
        title, suffixes = "Open takes, a song, an avatar, a picture or a setup", openable_suffixes(self._session.scenes)
        request = FileRequest(title, self._recent_folder(), suffixes, self._session.open_files)
        self._view.dialog = FileDialog(request, self._session.preferences.recent)

    def choose_files(self, setting: Setting, slot: slice = slice(None)) -> None:
        """Asks for files to put in place of the setting's own or, if it holds several, in place of a `slot` of them."""

        def on_accept(chosen: list[Path]) -> None:
            if setup := self._host.setup:
                files = list(setup.files_in(setting))
                files[slot] = chosen
                self.set_files(setting, files)
                self._session.add_recent_files(chosen)

        title, suffixes = f"Choose {setting.label.lower()}", setting.option.suffixes
        self._ask(FileRequest(title, self._recent_folder(suffixes), suffixes, on_accept))

    def set_files(self, setting: Setting, files: list[Path]) -> None:
        if setup := self._host.setup:
            self._host.edit(with_files(setup, setting, files).settings)

    def save(self) -> None:
        if file := self._host.document.file:
            self._session.save_setup(file, self.save_as)
        else:
            self.save_as()

    def save_as(self) -> None:
        def save(files: list[Path]) -> None:
            self._session.save_setup(files[0], self.save_as)

        if setup := self._host.setup:
            name = _suggested_name(setup)
            if any(file.name == name + DOCUMENT_SUFFIX for file in setup.files()):  # such as a scenario
                name += " setup"
            file = self._host.document.file or self._recent_folder() / (name + DOCUMENT_SUFFIX)
            self._ask(FileRequest("Save the setup", file.parent, (DOCUMENT_SUFFIX,), save, file.name))

    def export(self) -> None:
        if setup := self._host.setup:
            with errors_as_notices():
                self.exporter.check_idle()
                name, scene_name = _suggested_name(setup), _scene_stem(setup)
                name = name if name == scene_name else f"{name} {scene_name}"
                self.exporter.dialog.open(self._recent_folder(), name, self._session.preferences.recent)
                self._view.dialog = self.exporter.dialog

    def save_scene_file(self, button: SaveAsButton) -> None:
        """Saves a file that the scene writes itself, such as an edited scenario, and makes the edit that uses it."""

        def save(files: list[Path]) -> None:
            if self._host.job:
                raise UserError("The scene is still loading. Save it when that is done.")
            is_in_use = (setup := self._host.setup) and setup.uses_file(files[0])  # the button is for saving over it
            if not is_in_use:
                self._host.check_not_input(files[0])
            settings = button.write(files[0])
            if is_in_use and setup and settings != setup.settings:
                self._host.history = UndoHistory()  # its edits were made to what the file held before
            self._host.edit(settings)
            self._report_saved(files)

        suffixes = (Path(button.name).suffix,)
        self._ask(FileRequest(button.label.rstrip("."), self._recent_folder(), suffixes, save, button.name))

    def add_to_show(self) -> None:
        def add(files: list[Path]) -> None:
            if setup := self._host.setup:
                number, self._last_show = add_to_show(files[0], setup, self._session.scenes), files[0]
                self._session.notices.inform(f"Added to {files[0].name} as item {number}", seconds=4)

        show = self._last_show or self._recent_folder() / "show.toml"
        self._ask(FileRequest("Add to show", show.parent, (DOCUMENT_SUFFIX,), add, show.name, appends=True))

    def save_recording(self) -> None:
        """Saves a copy of the latest live recording. Each further performer's take gets a number after its name."""
        takes = self._session.live.recorder.latest

        def save(files: list[Path]) -> None:
            for number, take in enumerate(takes, 1):
                target = files[0].with_stem(f"{files[0].stem} {number}") if number > 1 else files[0]
                if number > 1 and target.exists():
                    raise file_error(target, "this file exists. Choose another name.")
                self._host.check_not_input(target)
                with atomic_write(target) as draft:
                    shutil.copyfile(take, draft)
            self._session.notices.inform(f"Saved {files[0].name}")

        self._ask(FileRequest("Save the take", self._recent_folder((".bvh",)), (".bvh",), save, takes[0].name))

    def save_markers(self) -> None:
        """Saves the scene's markers as a CSV sensor log."""

        def save(files: list[Path]) -> None:
            if (scene := self._host.scene) and (setup := self._host.setup):
                check_output_path(files[0], [".csv"], setup.files())
                self._host.check_not_input(files[0])
                markers = sensor_markers(scene, frame_times(0, scene.duration, MARKER_FPS), MARKER_FPS)
                self._host.run_job(write_sensor_log, files[0], markers, on_result=lambda _: self._report_saved(files))

        self._ask(FileRequest("Save the take", self._recent_folder((".csv",)), (".csv",), save, "take.csv"))

    def _ask(self, request: FileRequest) -> None:
        """Opens a dialog about the current document. It does nothing if a drop or a slow build replaces that first."""
        document = self._host.document

        def on_accept(files: list[Path]) -> None:
            if self._host.document is not document:
                raise UserError(f"{request.title}: nothing was done, since something else has been opened. Try again.")
            request.on_accept(files)

        self._view.dialog = FileDialog(replace(request, on_accept=on_accept), self._session.preferences.recent)

    def _report_saved(self, files: list[Path]) -> None:
        self._session.add_recent_files(files)
        self._session.notices.inform(f"Saved {files[0].name}")

    def _recent_folder(self, suffixes: tuple[str, ...] = ()) -> Path:
        """The folder of the latest file with one of those suffixes, or else of the latest of any kind."""
        files = sorted(map(Path, self._session.preferences.recent), key=lambda file: file.suffix not in suffixes)
        return next((file.parent for file in files if os.access(file.parent, os.R_OK)), Path.cwd())


def _suggested_name(setup: Setup) -> str:
    """The stem of the setup's last file that is not one of its `LOOKS`, or else of the scene."""
    settings = (setting for name, setting in setup.settings.describe().items() if name not in LOOKS)
    files = [file for setting in settings for file in setup.files_in(setting)]
    return next((file.stem for file in files[::-1] if file.stem.isprintable()), _scene_stem(setup))


def _scene_stem(setup: Setup) -> str:
    return setup.scene.name.removesuffix(SCRIPT_SUFFIX)
