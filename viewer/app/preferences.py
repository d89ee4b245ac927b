"""Preferences: the choices that belong to this user and this computer, whatever the scene."""

import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from viewer.errors import UserError
from viewer.render.quality import QualityName
from viewer.storage.documents import DocumentFormat, ManagedDocument, NewerVersionError, from_table, to_table
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

FORMAT = DocumentFormat("preferences", 1)
OFFSET_RANGE = (-0.5, 1.0)  # of the picture offset, in seconds
MAX_RECENT_FILES = 8


@dataclass(frozen=True)
class Preferences:
    volume: float = 1.0  # from 0 to 1, as its slider shows it
    device: str = ""  # the sound device's name; empty for the system's default
    picture_offset: float = 0.0  # seconds by which the picture is held back
    quality: QualityName | Literal["auto"] = "auto"
    recent: tuple[str, ...] = ()  # paths, newest first
    reduced_flashing: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.volume <= 1 and OFFSET_RANGE[0] <= self.picture_offset <= OFFSET_RANGE[1]):
            raise UserError("the volume or the picture offset is out of range.")

    @property
    def gain(self) -> float:
        """The amplitude for `volume`. Its square is nearer to how loudness is heard."""
        return self.volume**2

    def with_recent(self, files: list[Path]) -> "Preferences":
        names = [name for file in files if (name := str(file.absolute())).isprintable()]
        return replace(self, recent=tuple(dict.fromkeys([*names, *self.recent]))[:MAX_RECENT_FILES])

    def with_changes(self, before: "Preferences", after: "Preferences") -> "Preferences":
        """A three-way merge: applies only what differs from `before` to `after`, so another window's changes stay."""
        changes = {name: value for name, value in asdict(after).items() if value != getattr(before, name)}
        recent = changes.pop("recent", ())
        merged = replace(self, **changes)
        newly_opened = [Path(name) for name in recent if name == recent[0] or name not in before.recent]
        return merged.with_recent(newly_opened) if recent else merged


def preferences_file() -> Path:
    return user_folder("config") / "preferences.toml"


def load_preferences() -> Preferences:
    """The stored preferences, or the defaults with a warning if their file cannot be used."""
    try:
        return _stored_preferences().read() or Preferences()
    except UserError as error:
        log.warning(f"{error} Using the default preferences for now.")
        return Preferences()


def save_changes(before: Preferences, after: Preferences) -> None:
    """Saves what one window has changed. A file from a newer release is left alone; loading it gave the warning."""
    with suppress(NewerVersionError):
        stored = _stored_preferences().read_or_set_aside() or Preferences()
        _stored_preferences().write(to_table(stored.with_changes(before, after)))


def _stored_preferences() -> ManagedDocument[Preferences]:
    return ManagedDocument(FORMAT, preferences_file(), lambda table: from_table(Preferences, table, Path()))
