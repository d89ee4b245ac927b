"""A setup: a scene with its files, settings, camera and edits, and the TOML file that holds it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from viewer.app.scripting import SCRIPT_SUFFIX, only_by_name
from viewer.errors import UserError, file_error, quoted
from viewer.music.beats import Beats
from viewer.music.kept_beats import StoredBeats
from viewer.music.sound import MAX_SECONDS
from viewer.playback.course import Loop
from viewer.playback.transport import SPEED_RANGE
from viewer.scene.camera import Orbit
from viewer.scene.protocol import SceneType
from viewer.scene.settings import FOLDER, Setting, Settings
from viewer.storage.documents import DocumentFormat, from_table, to_table

log = logging.getLogger(__name__)

FORMAT = DocumentFormat("setup", 1)
SUFFIX = ".toml"
AUTOSAVE = "autosave"  # a table that only the window's own copies have, and that means nothing anywhere else


@dataclass(frozen=True)
class Playback:
    """Where the window starts, and how it plays. Stills, videos and exports do not use it."""

    start: float = 0.0
    speed: float = 1.0
    loop: Loop | None = None

    def __post_init__(self) -> None:
        if not SPEED_RANGE[0] <= self.speed <= SPEED_RANGE[1]:
            raise UserError(f"speed cannot be {self.speed}. Give a value from {SPEED_RANGE[0]} to {SPEED_RANGE[1]}.")
        if not all(0 <= time <= 2 * MAX_SECONDS for time in (self.start, *(self.loop or ()))):
            raise UserError("start and loop must lie within the song. Give them in seconds.")


@dataclass(frozen=True)
class Setup:
    scene: SceneType
    settings: Settings
    camera: Orbit = Orbit()
    playback: Playback = Playback()
    beats: Beats | None = None  # the user's corrected ones: NO_BEATS for none, and None for those kept for the song

    @classmethod
    def default(cls, scene: SceneType) -> "Setup":
        return cls(scene, scene.settings_type())

    def with_settings(self, settings: Settings) -> "Setup":
        """Corrected beats belong to the song and the beats that they were made on."""
        sources = ["beats", *owners_of("beats", settings)]
        is_same = all(getattr(settings, name) == getattr(self.settings, name, None) for name in sources)
        return replace(self, settings=settings, beats=self.beats if is_same else None)

    def files(self, folders: bool = True) -> list[Path]:
        settings = [it for it in self.settings.describe().values() if folders or FOLDER not in it.option.suffixes]
        return [file for setting in settings for file in self.files_in(setting)]

    def files_in(self, setting: Setting) -> tuple[Path, ...]:
        """Empty for a setting that holds no files."""
        value = getattr(self.settings, setting.name) if setting.kind is Path else None
        return tuple(filter(None, value if isinstance(value, tuple) else [value]))

    def reads(self, path: Path) -> bool:
        return path.resolve() in [file.resolve() for file in self.files()]


def owners_of(name: str, settings: Settings) -> list[str]:
    """The file settings that reset this one when they change, however indirectly. They must be set before it."""
    owner = settings.describe()[name].option.belongs_to
    return [owner, *owners_of(owner, settings)] if owner else []


@dataclass(frozen=True)
class _Stored:
    scene: str
    settings: dict[str, Any] | None = None
    camera: dict[str, Any] | None = None
    playback: dict[str, Any] | None = None
    beats: dict[str, Any] | None = None


def read_setup(path: Path, scenes: Sequence[SceneType]) -> Setup:
    table = FORMAT.read(path)
    table.pop(AUTOSAVE, None)
    try:
        return setup_from_table(table, path.resolve().parent, scenes)
    except UserError as error:
        raise file_error(path, str(error)) from None


def setup_from_table(table: dict[str, Any], folder: Path, scenes: Sequence[SceneType]) -> Setup:
    stored = from_table(_Stored, table, folder)
    scene = next((scene for scene in scenes if scene.name == stored.scene), None)
    is_scripted = stored.scene.lower().endswith(SCRIPT_SUFFIX)
    if scene is None and is_scripted:
        raise UserError(f"this is a setup of {quoted(stored.scene)}. {only_by_name(stored.scene, '--setup', 'FILE')}")
    if scene is None:
        raise UserError(f"there is no scene {quoted(stored.scene)}. Use {', '.join(each.name for each in scenes)}.")
    values = dict(stored.settings or {})
    for name in sorted(values.keys() - scene.settings_type.describe().keys()) if is_scripted else ():
        log.warning(f"{scene.name} has no setting {quoted(name)} any more, so the setup's value is left out.")
        del values[name]
    for name, setting in scene.settings_type.describe().items():
        if setting.many and not isinstance(values.get(name, []), list):
            values[name] = [values[name]]
        if scene.settings_type.is_built_in_name(name, values.get(name)):
            values[setting.option.or_name_in] = values.pop(name)
    return Setup(
        scene,
        from_table(scene.settings_type, values, folder),
        from_table(Orbit, stored.camera or {}, folder),
        from_table(Playback, stored.playback or {}, folder),
        from_table(StoredBeats, stored.beats, folder).beats() if stored.beats else None,
    )


def write_setup(path: Path, setup: Setup) -> None:
    FORMAT.write(path, setup_to_table(setup, path.parent.resolve()))


def setup_to_table(setup: Setup, folder: Path) -> dict[str, Any]:
    """Files are named from `folder`, so that they can be moved together."""
    parts = {"settings": setup.settings, "camera": setup.camera, "playback": setup.playback}
    if setup.beats:
        parts["beats"] = StoredBeats.of(setup.beats)
    return {"scene": setup.scene.name} | {name: to_table(part, folder) for name, part in parts.items()}
