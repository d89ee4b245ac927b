"""Works out the setup for files that are opened, dropped or named on the command line."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from viewer.app.scripting import SCRIPT_SUFFIX, only_by_name
from viewer.app.setup import SUFFIX, Playback, Setup, owners_of, read_setup
from viewer.errors import UserError, file_error
from viewer.motion.formats.sensor_log import is_sensor_log
from viewer.scene.protocol import SceneType
from viewer.scene.settings import FOLDER, Setting
from viewer.storage.files import check_readable

CLAIMED = "claimed"  # the kind of a file that a setting knows by its content


def openable_suffixes(scenes: Sequence[SceneType]) -> tuple[str, ...]:
    settings = (setting for scene in scenes for setting in scene.settings_type.describe().values())
    return (SUFFIX, *(suffix for setting in settings for suffix in setting.option.suffixes))


def by_suitability(scenes: Sequence[SceneType], files: Sequence[Path]) -> list[SceneType]:
    kinds = {_kind(file, scenes) for file in files}
    return sorted(scenes, key=lambda scene: kinds.isdisjoint(scene.best_for))


def setup_for(
    files: Sequence[Path], candidates: Sequence[Setup], shown: Setup | None = None, appends: bool = False
) -> Setup:
    """A setup file among `files`, or else one of `candidates` that has a place for them all, with them in place.

    That is the first candidate of those which can take over most of the files of the setup that is `shown`. If it
    `appends`, a setting that holds several files keeps its own too.
    """
    scenes = [candidate.scene for candidate in candidates]
    kinds = {file: _kind(file, scenes) for file in files}
    for file, kind in kinds.items():
        if kind not in (CLAIMED, *openable_suffixes(scenes)):
            check_readable(file)
            if kind == SCRIPT_SUFFIX:
                raise file_error(file, only_by_name(str(file)))
            raise file_error(
                file, "Beatstage cannot open this kind of file. Give it a take, song, video, avatar, tab or setup."
            )
    if saved := [file for file in files if kinds[file] == SUFFIX]:
        candidates, shown = [read_setup(saved[0], scenes)], None
    files = [file for file in files if file not in saved]
    if any(file.suffix.lower() == ".amc" for file in files):  # an AMC finds its own skeleton
        files = [file for file in files if file.suffix.lower() != ".asf"]
    for candidate in sorted(candidates, key=lambda it: -len(_shared_files(shown, it)) if shown else 0):
        places = [_place_for(file, kinds[file], candidate.scene) for file in files]
        if all(places):
            is_same_piece = all(  # so its loop and speed hold
                place and (place.name == "avatar" or (appends and place.many and candidate.files_in(place)))
                for place in places
            )
            if shown and shown.scene is not candidate.scene:
                candidate = _carried_over(shown, candidate)
            for setting in _owners_first(set(filter(None, places)), candidate):
                own = [file.absolute() for file, place in zip(files, places, strict=True) if place is setting]
                kept = candidate.files_in(setting) if appends and setting.many else ()
                candidate = with_files(candidate, setting, list(dict.fromkeys([*kept, *own])))
            return candidate if is_same_piece else replace(candidate, playback=Playback())
    raise UserError("No scene can use all of those files together. Open them one at a time.")


def setup_file_among(files: Sequence[Path], setup: Setup) -> Path | None:
    """The one that `setup` was read from. Another TOML file, such as a scenario, is one of its settings."""
    return next((file for file in files if file.suffix.lower() == SUFFIX and not setup.reads(file)), None)


def differs_only_in_avatar(setup: Setup, other: Setup) -> bool:
    avatar = getattr(setup.settings, "avatar", None)
    is_new = setup.scene is other.scene and avatar != getattr(other.settings, "avatar", None)
    return is_new and setup.settings == other.settings.with_file("avatar", avatar)


def with_files(setup: Setup, setting: Setting, files: Sequence[Path]) -> Setup:
    settings, files = setup.settings, tuple(file.absolute() for file in files)
    if setting.many:
        return replace(setup, settings=settings.with_files(setting.name, files))
    if len(files) > 1:
        raise file_error(files[1], f"only one {setting.name} file can be open. Choose this or {files[0].name}.")
    return setup.with_settings(settings.with_file(setting.name, files[0] if files else None))


def _owners_first(settings: Iterable[Setting], setup: Setup) -> list[Setting]:
    return sorted(settings, key=lambda setting: len(owners_of(setting.name, setup.settings)))


def _shared_files(shown: Setup, other: Setup) -> dict[Setting, tuple[Path, ...]]:
    """The files on show that fit the `other` setup's setting of the same name. A library suits only its own scene."""
    theirs, shared = other.settings.describe(), {}
    for name, setting in shown.settings.describe().items():
        if (files := shown.files_in(setting)) and (place := theirs.get(name)):
            fit = all(file.suffix.lower() in place.option.suffixes for file in files) or place.option is setting.option
            if fit and (place.many or len(files) == 1):
                shared[place] = files
    return shared


def _carried_over(shown: Setup, other: Setup) -> Setup:
    """The setup of another scene, with the song, the avatar and whatever else on show it has a place for."""
    shared = _shared_files(shown, other)
    for setting in _owners_first(shared, other):
        other = with_files(other, setting, shared[setting])
    names, own = {setting.name for setting in shared}, shown.settings.describe()
    dependants = {
        name: getattr(shown.settings, name)
        for name, setting in other.settings.describe().items()
        if setting.option.belongs_to in names and name in own and own[name].option is setting.option
    }
    beats = shown.beats if "music" in names else other.beats
    return replace(other, settings=replace(other.settings, **dependants), beats=beats)


def _place_for(file: Path, kind: str, scene: SceneType) -> Setting | None:
    settings = scene.settings_type.describe().values()
    if kind == CLAIMED:
        return next((setting for setting in settings if _claims(setting, file)), None)
    places = (setting for setting in settings if kind in setting.option.suffixes and not setting.option.claims)
    return next((setting for setting in places if not (kind == ".csv" and setting.name == "beats")), None)


def _claims(setting: Setting, file: Path) -> bool:
    return file.suffix.lower() in setting.option.suffixes and bool(
        setting.option.claims and setting.option.claims(file)
    )


def _kind(file: Path, scenes: Sequence[SceneType]) -> str:
    """Its suffix, but that of CSV for any table of markers or sensors, and that of beats for any other CSV."""
    if file.suffix.lower() != ".csv" and is_sensor_log(file):
        return ".csv"
    if any(_claims(setting, file) for scene in scenes for setting in scene.settings_type.describe().values()):
        return CLAIMED
    if file.suffix.lower() == ".csv" and not is_sensor_log(file):
        return ".beats"
    return FOLDER if os.path.isdir(file) else file.suffix.lower()  # noqa: PTH112, since Path's may raise
