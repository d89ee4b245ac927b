"""What belongs to this user and this computer, whatever the scene."""

import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from viewer.errors import UserError
from viewer.render.quality import QualityName
from viewer.storage.documents import DocumentFormat, KeptDocument, NewerVersionError, from_table, to_table
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

FORMAT = DocumentFormat("preferences", 1)
OFFSET_RANGE = (-0.5, 1.0)  # seconds
RECENT_FILES = 8


@dataclass(frozen=True)
class Preferences:
    volume: float = 1.0
    device: str = ""  # the system's own
    picture_offset: float = 0.0  # seconds by which the picture is held back
    quality: QualityName | Literal["auto"] = "auto"
    recent: tuple[str, ...] = ()  # newest first
    reduced_flashing: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.volume <= 1 and OFFSET_RANGE[0] <= self.picture_offset <= OFFSET_RANGE[1]):
            raise UserError("the volume or the picture offset is out of range.")

    def with_recent(self, files: list[Path]) -> "Preferences":
        names = [name for file in files if (name := str(file.absolute())).isprintable()]
        return replace(self, recent=tuple(dict.fromkeys([*names, *self.recent]))[:RECENT_FILES])

    def changed_like(self, before: "Preferences", after: "Preferences") -> "Preferences":
        """With only what one window has changed, so that what another has saved meanwhile stays."""
        changes = {name: value for name, value in asdict(after).items() if value != getattr(before, name)}
        if recent := changes.pop("recent", ()):
            return replace(self, **changes).with_recent(
                [Path(name) for name in recent if name == recent[0] or name not in before.recent]
            )
        return replace(self, **changes)


def preferences_file() -> Path:
    return user_folder("config") / "preferences.toml"


def load_preferences() -> Preferences:
    """The defaults, with a warning, if the file cannot be used."""
    try:
        return _kept().read() or Preferences()
    except UserError as error:
        log.warning(f"{error} Using the default preferences for now.")
        return Preferences()


def save_changes(before: Preferences, after: Preferences) -> None:
    """Saves what one window has changed. Preferences from a newer release stay as they are, as it was told."""
    with suppress(NewerVersionError):
        stored = _kept().read_to_replace() or Preferences()
        _kept().write(to_table(stored.changed_like(before, after)))


def _kept() -> KeptDocument[Preferences]:
    return KeptDocument(FORMAT, preferences_file(), lambda table: from_table(Preferences, table, Path()))
