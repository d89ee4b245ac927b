"""The keys and buttons that open, save and export files."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from viewer.app.commands.output import frame_times, output_kind
from viewer.app.download import fetch_library
from viewer.app.faults import shown_as_notice
from viewer.app.history import History
from viewer.app.kiosk.show import add_to_show
from viewer.app.opening import openable_suffixes, with_files
from viewer.app.session import Session
from viewer.app.setup import SUFFIX, Setup
from viewer.app.ui.exporter import Exporter
from viewer.app.ui.file_dialog import FileDialog
from viewer.app.ui.view import View
from viewer.errors import UserError, file_error
from viewer.motion.formats.sensor_log import write_sensor_log
from viewer.scene.panel import Fetch, SaveAs
from viewer.scene.settings import Setting
from viewer.storage.files import written_whole

MARKER_FPS = 30


class FileActions:
    def __init__(self, session: Session, view: View) -> None:
        self._session, self._stage, self._view = session, session.stage, view
        self._show: Path | None = None  # the one last added to
        self.exporter = Exporter(session)

    def open(self) -> None:
        suffixes = openable_suffixes(self._session.scenes)
        title, recent = "Open takes, a song, an avatar or a setup", self._session.preferences.recent
        self._view.dialog = FileDialog(title, self._folder(), suffixes, self._session.open_files, recent=recent)

    def choose_files(self, setting: Setting) -> None:
        """Adds to a setting that holds several files, or replaces one that holds one."""

        def chosen(files: list[Path]) -> None:
            if setup := self._stage.setup:
                kept = getattr(setup.settings, setting.name) if setting.many else ()
                self.set_files(setting, [*kept, *files])
                self._session.preferences = self._session.preferences.with_recent(files)

        folder = self._folder(setting.option.suffixes)
        self._ask(f"Choose {setting.name}", folder, setting.option.suffixes, chosen)

    def fetch(self, request: Fetch) -> None:
        self._stage.run(fetch_library, request.library, None, then=lambda _: self._stage.edit(request.result))

    def set_files(self, setting: Setting, files: list[Path]) -> None:
        if setup := self._stage.setup:
            self._stage.edit(with_files(setup, setting, files).settings)

    def save(self) -> None:
        if (file := self._stage.document.file) is None:
            self.save_as()
        else:
            self._session.save_setup(file, self.save_as)

    def save_as(self) -> None:
        if setup := self._stage.setup:
            file, name = self._stage.document.file, _name_for(setup)
            name += " setup" * any(each.name == name + SUFFIX for each in setup.files())
            file = file or self._folder() / (name + SUFFIX)
            save = partial(self._session.save_setup, save_as=self.save_as)
            self._ask("Save the setup", file.parent, (SUFFIX,), lambda files: save(files[0]), file.name)

    def export(self) -> None:
        if setup := self._stage.setup:
            with shown_as_notice():
                self.exporter.check_idle()
                name = _name_for(setup)
                name += f" {setup.scene.name}" * (name != setup.scene.name)
                self.exporter.dialog.open(self._folder(), name, self._session.preferences.recent)
                self._view.dialog = self.exporter.dialog

    def save_scene_file(self, request: SaveAs) -> None:
        def save(files: list[Path]) -> None:
            if self._stage.job:
                raise UserError("The scene is still loading. Save it when that is done.")
            is_own = (setup := self._stage.setup) and setup.reads(files[0])  # saving over that is what it is for
            if not is_own:
                self._stage.check_not_read(files[0])
            settings = request.write(files[0])
            if is_own and setup and settings != setup.settings:
                self._stage.history = History()  # its edits were made to what the file held before
            self._stage.edit(settings)
            self._session.preferences = self._session.preferences.with_recent(files)
            self._session.notices.tell(f"Saved {files[0].name}")

        suffixes = (Path(request.name).suffix,)
        self._ask(request.label.rstrip("."), self._folder(), suffixes, save, request.name)

    def add_to_show(self) -> None:
        def add(files: list[Path]) -> None:
            if setup := self._stage.setup:
                count, self._show = add_to_show(files[0], setup, self._session.scenes), files[0]
                self._session.notices.tell(f"Added to {files[0].name} as item {count}", seconds=4)

        show = self._show or self._folder() / "show.toml"
        self._ask("Add to show", show.parent, (SUFFIX,), add, show.name, adds=True)

    def save_recording(self) -> None:
        takes = self._session.live.recorder.latest

        def save(files: list[Path]) -> None:
            for number, take in enumerate(takes, 1):
                target = files[0].with_stem(files[0].stem + f" {number}" * (number > 1))
                if number > 1 and target.exists():
                    raise file_error(target, "this file exists. Choose another name.")
                self._stage.check_not_read(target)
                with written_whole(target) as draft:
                    shutil.copyfile(take, draft)
            self._session.notices.tell(f"Saved {files[0].name}")

        self._ask("Save the take", self._folder((".bvh",)), (".bvh",), save, takes[0].name)

    def save_markers(self) -> None:
        def save(files: list[Path]) -> None:
            if (scene := self._stage.scene) and (setup := self._stage.setup):
                output_kind(files[0], (".csv",), setup)
                self._stage.check_not_read(files[0])
                markers = scene.markers(frame_times(0, scene.duration, MARKER_FPS), MARKER_FPS)
                self._stage.run(write_sensor_log, files[0], markers, then=lambda _: saved(files))

        def saved(files: list[Path]) -> None:
            self._session.preferences = self._session.preferences.with_recent(files)
            self._session.notices.tell(f"Saved {files[0].name}")

        self._ask("Save the take", self._folder((".csv",)), (".csv",), save, "take.csv")

    def _ask(
        self,
        title: str,
        folder: Path,
        suffixes: tuple[str, ...],
        then: Callable[[list[Path]], None],
        save_as: str = "",
        adds: bool = False,
    ) -> None:
        """Opens a `FileDialog` about the document on stage. A drop or a slow load may change that behind it."""
        document = self._stage.document

        def chosen(files: list[Path]) -> None:
            if self._stage.document is not document:
                raise UserError(f"{title}: nothing was done, since something else has come on stage. Try again.")
            then(files)

        recent = self._session.preferences.recent
        self._view.dialog = FileDialog(title, folder, suffixes, chosen, save_as, adds, recent)

    def _folder(self, suffixes: tuple[str, ...] = ()) -> Path:
        """Where the latest file of that kind was, or else the latest of any kind."""
        files = sorted(map(Path, self._session.preferences.recent), key=lambda file: file.suffix not in suffixes)
        return next((file.parent for file in files if os.access(file.parent, os.R_OK)), Path.cwd())


def _name_for(setup: Setup) -> str:
    return next((file.stem for file in setup.files()[::-1] if file.stem.isprintable()), setup.scene.name)
