"""A setup is a scene with its files, settings, camera and edits. This module reads, writes and checks one."""

import logging
import os
import pkgutil
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from viewer.errors import UserError, error_prefix, file_error, file_message, quote
from viewer.file_kinds import FOLDER, SCRIPT_SUFFIX
from viewer.motion.catalogue import libraries_at, parse_library, portable_name
from viewer.motion.library import find_takes
from viewer.music.beats import Beats
from viewer.music.corrections import StoredBeats
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.playback.clock import Loop
from viewer.playback.transport import SPEED_RANGE
from viewer.scene.camera import Orbit
from viewer.scene.protocol import SceneType
from viewer.scene.settings import Setting, Settings, looks_like_path
from viewer.storage.documents import DocumentFormat, from_table, to_table
from viewer.storage.files import check_readable

log = logging.getLogger(__name__)


def upgrade_setup_table(table: dict[str, Any], _version: int) -> None:
    """Migrates a setup or a show's item from version 1, in which the player's `background` was for `clean` alone."""
    settings = table.get("settings")
    if table.get("scene") == "player" and isinstance(settings, dict):
        colour = settings.get("background")
        if isinstance(colour, str) and not looks_like_path(colour):
            settings["clean_colour"] = settings.pop("background")


FORMAT = DocumentFormat("setup", 2, upgrade=upgrade_setup_table)
AUTOSAVE_TABLE = "autosave"  # the key of an extra table that only autosaves have


@dataclass(frozen=True)
class Playback:
    """Where the window starts to play, at what speed, and what it loops. Stills, videos and exports ignore it."""

    start: float = 0.0  # song time
    speed: float = 1.0
    loop: Loop | None = None

    def __post_init__(self) -> None:
        if not SPEED_RANGE[0] <= self.speed <= SPEED_RANGE[1]:
            raise UserError(f"speed cannot be {self.speed}. Give a value from {SPEED_RANGE[0]} to {SPEED_RANGE[1]}.")
        if not all(0 <= time <= 2 * MAX_SONG_SECONDS for time in (self.start, *(self.loop or ()))):
            raise UserError("start and loop must lie within the song. Give them in seconds.")


@dataclass(frozen=True)
class Setup:
    """All that is needed to show a scene as the user had it. It never changes, so it is also a state for undo."""

    scene: SceneType
    settings: Settings
    camera: Orbit = Orbit()
    playback: Playback = Playback()
    beats: Beats | None = None  # the user's corrected ones: NO_BEATS for none, and None for those kept for the song

    @classmethod
    def default(cls, scene: SceneType) -> "Setup":
        """The scene with nothing chosen, which is the same on every computer."""
        return cls(scene, scene.settings_type())

    def with_default_library(self) -> "Setup":
        return replace(self, settings=self.settings.with_default_library())

    def with_settings(self, settings: Settings) -> "Setup":
        """A copy with other settings. It drops the corrected beats if the song or the beats file has changed."""
        sources = ["beats", *_owners_of("beats", settings)]
        is_same_song = all(getattr(settings, name) == getattr(self.settings, name, None) for name in sources)
        return replace(self, settings=settings, beats=self.beats if is_same_song else None)

    def files(self, folders: bool = True) -> list[Path]:
        """The user's paths in all the settings, or without `folders` only in those that never take a folder."""
        settings = self.settings.describe().values()
        chosen = [setting for setting in settings if folders or FOLDER not in setting.option.suffixes]
        return [file for setting in chosen for file in self.files_in(setting) if not portable_name(file)]

    def files_in(self, setting: Setting) -> tuple[Path, ...]:
        """The paths in one setting; empty for a setting of any other type."""
        value = getattr(self.settings, setting.name) if setting.kind is Path else None
        return tuple(filter(None, value if isinstance(value, tuple) else [value]))

    def uses_file(self, path: Path) -> bool:
        return path.resolve() in [file.resolve() for file in self.files()]


def owners_first(chosen: Iterable[Setting], settings: Settings) -> list[Setting]:
    """The chosen settings in the order in which to set them: a new song resets the beats file, so it comes first."""
    return sorted(chosen, key=lambda setting: len(_owners_of(setting.name, settings)))


def _owners_of(name: str, settings: Settings) -> list[str]:
    """The names of the file settings that reset this one when they change, however indirectly."""
    owner = settings.describe()[name].option.belongs_to
    return [owner, *_owners_of(owner, settings)] if owner else []


@dataclass(frozen=True)
class _SetupTable:
    """The top-level keys of a setup file."""

    scene: str
    settings: dict[str, Any] | None = None
    camera: dict[str, Any] | None = None
    playback: dict[str, Any] | None = None
    beats: dict[str, Any] | None = None


def read_setup(path: Path, scenes: Sequence[SceneType]) -> Setup:
    """Reads a setup file of one of `scenes`. It opens none of the files that the setup names."""
    return read_setup_and_autosave_table(path, scenes)[0]


def read_setup_and_autosave_table(path: Path, scenes: Sequence[SceneType]) -> tuple[Setup, dict[str, Any]]:
    """As `read_setup`, with the extra table of an autosave, which is empty for any other setup."""
    table = FORMAT.read(path)
    autosave_table = table.pop(AUTOSAVE_TABLE, {})
    with error_prefix(path):
        return setup_from_table(table, path.resolve().parent, scenes), autosave_table


def setup_from_table(table: dict[str, Any], folder: Path, scenes: Sequence[SceneType]) -> Setup:
    """The setup in a parsed TOML table, whose relative paths start from `folder`."""
    stored = from_table(_SetupTable, table, folder)
    scene = next((scene for scene in scenes if scene.name == stored.scene), None)
    is_scripted = stored.scene.lower().endswith(SCRIPT_SUFFIX)
    if scene is None and is_scripted:
        raise UserError(f"this is a setup of {quote(stored.scene)}. {script_advice(stored.scene, '--setup', 'FILE')}")
    if scene is None:
        raise UserError(f"there is no scene {quote(stored.scene)}. Use {', '.join(known.name for known in scenes)}.")
    values = dict(stored.settings or {})
    for name in sorted(values.keys() - scene.settings_type.describe().keys()) if is_scripted else ():
        log.warning(f"{scene.name} has no setting {quote(name)} any more, so the setup's value is left out.")
        del values[name]
    for name, setting in scene.settings_type.describe().items():
        if setting.many and not isinstance(values.get(name, []), list):
            values[name] = [values[name]]
        if (built_in := scene.settings_type.built_in_name(name, values.get(name), folder)) is not None:
            values[setting.option.or_name_in] = built_in
            del values[name]
        if setting.option.libraries and isinstance(values.get(name), str):
            values[name] = parse_library(values[name], folder)
    return Setup(
        scene,
        from_table(scene.settings_type, values, folder),
        from_table(Orbit, stored.camera or {}, folder),
        from_table(Playback, stored.playback or {}, folder),
        from_table(StoredBeats, stored.beats, folder).to_beats() if stored.beats else None,
    )


def write_setup(path: Path, setup: Setup) -> None:
    FORMAT.write(path, setup_to_table(setup, path.parent.resolve()))


def setup_to_table(setup: Setup, folder: Path) -> dict[str, Any]:
    """The setup as a TOML table. Paths are relative to `folder`, so that a setup can be moved with its files."""
    parts = {"settings": setup.settings, "camera": setup.camera, "playback": setup.playback}
    if setup.beats:
        parts["beats"] = StoredBeats.from_beats(setup.beats)
    tables = {name: to_table(part, folder) for name, part in parts.items()}
    if name := portable_name(setup.settings.chosen_library):
        tables["settings"]["library"] = name
    return {"scene": setup.scene.name} | tables


class FileChecker:
    """Checks the files that setups name, without building their scenes. Each file is checked only once."""

    def __init__(self, parse: bool = True) -> None:
        """Without `parse` it only checks that each file is there and readable, which is quick."""
        self.file_problem = cache(_file_problem if parse else lambda file, _: _file_problem(file, ""))

    def problems(self, setup: Setup, skip: Collection[str] = ()) -> Iterator[tuple[str, str]]:
        """The setting's name and a message, for each missing or unusable file outside the settings named in `skip`."""
        for name, setting in setup.settings.describe().items():
            for file in setup.files_in(setting) if name not in skip else ():
                if problem := self.file_problem(file, setting.option.reader):
                    yield name, problem


def _file_problem(file: Path, reader: str) -> str:
    """Why the function named `reader` refuses the file, or "". With no reader, any readable file or library passes."""
    try:
        if reader:
            pkgutil.resolve_name(reader)(file)
        elif libraries_at(file):
            find_takes(file)
        elif not os.path.isdir(file):  # noqa: PTH112, since Path's may raise
            check_readable(file)
    except UserError as error:
        return str(error)
    return ""


def report_problems(path: Path, problems: Sequence[str]) -> None:
    """Raises the last of the problems with the file at `path`, if there are any, after logging the others."""
    for problem in problems[:-1]:
        log.warning(file_message(path, problem))
    if problems:
        raise file_error(path, problems[-1])


def script_advice(*words: str) -> str:
    """The message for a script that was not named on the command line. `words` are those that would play it."""
    return f"A script is code, so it runs only when you name it: `beatstage play {shlex.join(words)}`."
