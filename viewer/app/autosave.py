"""Autosaves: each document's unsaved work, the last setup, and each window's copy for recovery from a crash.

Each is an ordinary setup file, with an extra table `autosave` that says which document it belongs to.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from viewer.app.document import Document
from viewer.app.setup import AUTOSAVE_TABLE, FORMAT, Setup, read_setup_and_autosave_table, setup_to_table
from viewer.errors import UserError
from viewer.file_kinds import DOCUMENT_SUFFIX
from viewer.scene.protocol import SceneType
from viewer.storage.atomic import abandoned_files, owner_pid, process_file
from viewer.storage.documents import from_table, to_table
from viewer.storage.folders import user_folder

MAX_UNSAVED = 20  # pieces of unsaved work for each scene; the oldest is deleted first


@dataclass(frozen=True)
class _AutosaveTable:
    """The stored form of a `Document`."""

    key: str = ""
    file: Path | None = None
    digest: str = ""
    unsaved: bool = False
    overridden: bool = False


@dataclass(frozen=True)
class UnsavedWork:
    """An autosave that the user may resume."""

    path: Path  # of the autosave
    modified: float  # seconds since the epoch
    setup: Setup
    document: Document

    @property
    def label(self) -> str:
        """The scene's title, with the document's file or else the first files in the setup."""
        files = [self.document.file] if self.document.file else self.setup.files()
        return ": ".join(filter(None, [self.setup.scene.title, ", ".join(file.name for file in files[:3])]))

    @property
    def date_label(self) -> str:
        moment = datetime.fromtimestamp(self.modified)
        days = (datetime.now().date() - moment.date()).days
        return {0: f"today, {moment:%H:%M}", 1: f"yesterday, {moment:%H:%M}"}.get(days, f"{moment.day} {moment:%b %Y}")


def last_setup_file() -> Path:
    return user_folder("state") / "last-setup.toml"


def save_last_setup(setup: Setup, document: Document) -> None:
    """Writes the last setup, and this window's crash copy, which only a clean exit removes."""
    for file in (_crash_copy(), last_setup_file()):
        _write_autosave(file, setup, document)


def recover_crash_copy() -> bool:
    """Moves a crashed window's copy over the last setup, if there is one. A setup that crashes is thus tried once."""
    with suppress(OSError):
        for copy in abandoned_files(user_folder("state"), f"running.*{DOCUMENT_SUFFIX}"):
            copy.replace(last_setup_file())
            return True
    return False


def remove_crash_copy() -> None:
    _remove([_crash_copy()])


def save_unsaved_work(setup: Setup, document: Document) -> None:
    """Writes the document's autosave in place of any earlier one, even one from an earlier run."""
    scene = "".join(filter(str.isalnum, setup.scene.name))[:40]
    file = process_file(_unsaved_folder(), f"{scene}-{document.key}", DOCUMENT_SUFFIX)
    _write_autosave(file, setup, document)
    _remove({*_find_autosaves(f"*-{document.key}"), *_find_autosaves(f"{scene}-*")[MAX_UNSAVED:]} - {file})


def discard_unsaved_work(document: Document) -> None:
    _remove(_find_autosaves(f"*-{document.key}"))


def list_unsaved_work(scenes: Sequence[SceneType]) -> list[UnsavedWork]:
    """The unsaved work, newest first. That of unknown scenes, a newer Beatstage or another open window is skipped."""
    found = []
    for file in _find_autosaves("*"):
        with suppress(UserError, OSError):
            found.append(UnsavedWork(file, file.stat().st_mtime, *read_autosave(file, scenes)))
    return found


def read_autosave(file: Path, scenes: Sequence[SceneType]) -> tuple[Setup, Document]:
    """Reads an autosave. Work that is open in another window gets a new key, so that neither replaces the other's."""
    setup, table = read_setup_and_autosave_table(file, scenes)
    stored = from_table(_AutosaveTable, table, file.parent)
    document = Document(stored.file, stored.digest, is_overridden=stored.overridden, is_resumed=stored.unsaved)
    if stored.unsaved and stored.key.isalnum():
        copies = _unsaved_folder().glob(f"*-{stored.key}.*{DOCUMENT_SUFFIX}")
        document.key = document.key if any(map(_belongs_to_other_window, copies)) else stored.key
    return setup, document


def _write_autosave(file: Path, setup: Setup, document: Document) -> None:
    with suppress(OSError):  # then writing fails too, and says why
        file.parent.mkdir(parents=True, exist_ok=True)
    is_unsaved = document.has_unsaved_work(setup)
    stored = _AutosaveTable(document.key, document.file, document.digest, is_unsaved, document.is_overridden)
    FORMAT.write(file, setup_to_table(setup, file.parent.resolve()) | {AUTOSAVE_TABLE: to_table(stored)})


def _find_autosaves(stem_pattern: str) -> list[Path]:
    """The files of unsaved work whose names match a glob pattern, newest first, except those of other open windows."""
    found = []
    for file in _unsaved_folder().glob(f"{stem_pattern}.*{DOCUMENT_SUFFIX}"):
        with suppress(OSError):  # another window may have taken it over
            if not file.name.startswith(".") and not _belongs_to_other_window(file):
                found.append((file.stat().st_mtime_ns, file))
    return [file for _, file in sorted(found, reverse=True)]


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()


def _belongs_to_other_window(file: Path) -> bool:
    return owner_pid(file) not in (None, os.getpid())


def _unsaved_folder() -> Path:
    return user_folder("state") / "unsaved"


def _crash_copy() -> Path:
    return process_file(user_folder("state"), "running", DOCUMENT_SUFFIX)
