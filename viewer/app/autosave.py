"""Keeps on disk what is in the window: each document's unsaved work, the last setup, and a copy against a crash.

Each is an ordinary setup file, with a table `autosave` that says whose it is.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from viewer.app.document import Document
from viewer.app.setup import AUTOSAVE, FORMAT, SUFFIX, Setup, read_setup, setup_to_table
from viewer.errors import UserError
from viewer.scene.protocol import SceneType
from viewer.storage.documents import from_table, to_table
from viewer.storage.folders import user_folder
from viewer.storage.owners import abandoned_files, own_file, owner_of

MOST_KEPT = 20  # pieces of unsaved work for each scene; the oldest makes room


@dataclass(frozen=True)
class _Origin:
    key: str = ""
    file: Path | None = None
    digest: str = ""
    unsaved: bool = False
    overridden: bool = False


@dataclass(frozen=True)
class UnsavedWork:
    autosave: Path
    modified: float  # seconds since the epoch
    setup: Setup
    document: Document

    @property
    def label(self) -> str:
        """Its scene, and its file or else the files in it."""
        files = [self.document.file] if self.document.file else self.setup.files()
        return ": ".join(filter(None, [self.setup.scene.title, ", ".join(file.name for file in files[:3])]))

    @property
    def when(self) -> str:
        moment = datetime.fromtimestamp(self.modified)
        days = (datetime.now().date() - moment.date()).days
        return {0: f"today, {moment:%H:%M}", 1: f"yesterday, {moment:%H:%M}"}.get(days, f"{moment.day} {moment:%b %Y}")


def last_setup_file() -> Path:
    return user_folder("state") / "last-setup.toml"


def keep_last(setup: Setup, document: Document) -> None:
    """Makes it the last setup, and this window's copy, which only a clean exit removes."""
    for file in (_crash_copy(), last_setup_file()):
        _write(file, setup, document)


def salvage() -> bool:
    """Makes a crashed window's copy the last setup, if there is one. A setup that crashes is thus tried only once."""
    with suppress(OSError):
        for copy in abandoned_files(user_folder("state"), f"running.*{SUFFIX}"):
            copy.replace(last_setup_file())
            return True
    return False


def leave_cleanly() -> None:
    with suppress(OSError):
        _crash_copy().unlink()


def keep_unsaved(setup: Setup, document: Document) -> None:
    """Takes the place of the document's earlier autosave, though an earlier run wrote that."""
    scene = "".join(filter(str.isalnum, setup.scene.name))[:40]
    _write(own := own_file(_unsaved_folder(), f"{scene}-{document.key}", SUFFIX), setup, document)
    for file in {*_autosaves(f"*-{document.key}"), *_autosaves(f"{scene}-*")[MOST_KEPT:]} - {own}:
        with suppress(OSError):
            file.unlink()


def discard_unsaved(document: Document) -> None:
    for file in _autosaves(f"*-{document.key}"):
        with suppress(OSError):
            file.unlink()


def unsaved_work(scenes: Sequence[SceneType]) -> list[UnsavedWork]:
    """Newest first. That of other scenes, of a newer Beatstage or of another open window is left out, and alone."""
    found = []
    for file in _autosaves("*"):
        with suppress(UserError, OSError):
            found.append(UnsavedWork(file, file.stat().st_mtime, *read_autosave(file, scenes)))
    return found


def read_autosave(file: Path, scenes: Sequence[SceneType]) -> tuple[Setup, Document]:
    """Work that is open in another window comes as a copy, so that neither window's autosave replaces the other's."""
    setup, origin = read_setup(file, scenes), from_table(_Origin, FORMAT.read(file).get(AUTOSAVE, {}), file.parent)
    document = Document(origin.file, origin.digest, is_overridden=origin.overridden, is_resumed=origin.unsaved)
    if origin.unsaved and origin.key.isalnum() and not _is_open_elsewhere(origin.key):
        document.key = origin.key
    return setup, document


def _write(file: Path, setup: Setup, document: Document) -> None:
    with suppress(OSError):  # then writing fails too, and says why
        file.parent.mkdir(parents=True, exist_ok=True)
    unsaved = document.has_unsaved_work(setup)
    origin = _Origin(document.key, document.file, document.digest, unsaved, document.is_overridden)
    FORMAT.write(file, setup_to_table(setup, file.parent.resolve()) | {AUTOSAVE: to_table(origin)})


def _autosaves(stem: str) -> list[Path]:
    """Newest first, less those of other windows that are open."""
    found = []
    for file in _unsaved_folder().glob(f"{stem}.*{SUFFIX}"):
        with suppress(OSError):  # another window may have taken it over
            if not file.name.startswith(".") and not _is_another_windows(file):
                found.append((file.stat().st_mtime_ns, file))
    return [file for _, file in sorted(found, reverse=True)]


def _is_open_elsewhere(key: str) -> bool:
    return any(map(_is_another_windows, _unsaved_folder().glob(f"*-{key}.*{SUFFIX}")))


def _is_another_windows(file: Path) -> bool:
    return owner_of(file) not in (None, os.getpid())


def _unsaved_folder() -> Path:
    return user_folder("state") / "unsaved"


def _crash_copy() -> Path:
    return own_file(user_folder("state"), "running", SUFFIX)
