"""Chooses the scene, and the setting in it, for files that are opened, dropped or named on the command line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from viewer.app.setup import Playback, Setup, owners_first, read_setup, script_advice
from viewer.errors import UserError, file_error
from viewer.file_kinds import DOCUMENT_SUFFIX, FileKind, file_kind, standard_suffix, without_companions
from viewer.scene.protocol import SceneType
from viewer.scene.settings import Setting
from viewer.storage.files import check_readable


def setup_for_files(
    files: Sequence[Path], candidates: Sequence[Setup], current: Setup | None = None, append: bool = False
) -> Setup:
    """The setup that opens `files`: a setup file among them, or else a candidate with a setting for each of them.

    Candidates that can take over more of the `current` setup's files are tried first, and then in the order given.
    With `append`, a setting that holds several files also keeps those that it has.
    """
    scenes = [candidate.scene for candidate in candidates]
    kinds = {file: classify_file(file, scenes) for file in files}
    for file, kind in kinds.items():
        if kind != "claimed" and standard_suffix(file, kind) not in openable_suffixes(scenes):
            check_readable(file)
            problem = "Beatstage cannot open this kind of file. Give it a take, song, video, avatar, tab or setup."
            raise file_error(file, script_advice(str(file)) if kind == "script" else problem)
    if setup_files := [file for file in files if kinds[file] == "document"]:
        candidates, current = [read_setup(setup_files[0], scenes)], None
    files = without_companions([file for file in files if file not in setup_files])
    for candidate in sorted(candidates, key=lambda setup: -len(_transferable_files(current, setup)) if current else 0):
        targets = [_setting_for_file(file, kinds[file], candidate.scene) for file in files]
        if all(targets):
            keeps_playback = all(  # an avatar or a further take leaves the loop and the speed as they are
                target and (target.name == "avatar" or (append and target.many and candidate.files_in(target)))
                for target in targets
            )
            if current and current.scene is not candidate.scene:
                candidate = _transfer_files(current, candidate)
            for setting in owners_first(set(filter(None, targets)), candidate.settings):
                added = [file.absolute() for file, target in zip(files, targets, strict=True) if target is setting]
                kept = candidate.files_in(setting) if append and setting.many else ()
                candidate = with_files(candidate, setting, list(dict.fromkeys([*kept, *added])))
            return candidate if keeps_playback else replace(candidate, playback=Playback())
    raise UserError("No scene can use all of those files together. Open them one at a time.")


def classify_file(file: Path, scenes: Sequence[SceneType]) -> FileKind:
    """The `file_kind` of a file, among those that the scenes add too."""
    return file_kind(file, (setting.claims_file for setting in _all_settings(scenes)))


def openable_suffixes(scenes: Sequence[SceneType]) -> tuple[str, ...]:
    return (DOCUMENT_SUFFIX, *(suffix for setting in _all_settings(scenes) for suffix in setting.option.suffixes))


def rank_scenes(scenes: Sequence[SceneType], files: Sequence[Path]) -> list[SceneType]:
    """The scenes, with those that are `best_for` any of the files first."""
    suffixes = {standard_suffix(file, kind) for file in files if (kind := classify_file(file, scenes)) != "claimed"}
    return sorted(scenes, key=lambda scene: suffixes.isdisjoint(scene.best_for))


def setup_file_among(files: Sequence[Path], setup: Setup) -> Path | None:
    """The file that `setup` was read from. Any other TOML file, such as a scenario, is in one of its settings."""
    return next((file for file in files if file.suffix.lower() == DOCUMENT_SUFFIX and not setup.uses_file(file)), None)


def differs_only_in_avatar(setup: Setup, other: Setup) -> bool:
    avatar = getattr(setup.settings, "avatar", None)
    is_new_avatar = setup.scene is other.scene and avatar != getattr(other.settings, "avatar", None)
    return is_new_avatar and setup.settings == other.settings.with_file("avatar", avatar)


def with_files(setup: Setup, setting: Setting, files: Sequence[Path]) -> Setup:
    """The setup with `files` in one setting. Settings that belonged to the files replaced are reset."""
    settings, files = setup.settings, tuple(file.absolute() for file in files)
    if setting.many:
        return replace(setup, settings=settings.with_files(setting.name, files))
    if len(files) > 1:
        raise file_error(files[1], f"only one {setting.name} file can be open. Choose this or {files[0].name}.")
    return setup.with_settings(settings.with_file(setting.name, files[0] if files else None))


def _all_settings(scenes: Sequence[SceneType]) -> list[Setting]:
    return [setting for scene in scenes for setting in scene.settings_type.describe().values()]


def _transferable_files(source: Setup, target: Setup) -> dict[Setting, tuple[Path, ...]]:
    """The files of `source` that fit a setting of the same name in `target`. A library suits only its own scene."""
    target_settings, transferable = target.settings.describe(), {}
    for name, setting in source.settings.describe().items():
        if (files := source.files_in(setting)) and (other := target_settings.get(name)):
            fits = all(file.suffix.lower() in other.option.suffixes for file in files) or other.option is setting.option
            if fits and (other.many or len(files) == 1):
                transferable[other] = files
    return transferable


def _transfer_files(source: Setup, target: Setup) -> Setup:
    """`target` with each file of `source` that it can use, such as the song, and the settings that belong to them."""
    files = _transferable_files(source, target)
    for setting in owners_first(files, target.settings):
        target = with_files(target, setting, files[setting])
    names, in_source = {setting.name for setting in files}, source.settings.describe()
    dependants = {
        name: getattr(source.settings, name)
        for name, setting in target.settings.describe().items()
        if setting.option.belongs_to in names and name in in_source and in_source[name].option is setting.option
    }
    beats = source.beats if "music" in names else target.beats
    return replace(target, settings=replace(target.settings, **dependants), beats=beats)


def _setting_for_file(file: Path, kind: FileKind, scene: SceneType) -> Setting | None:
    settings = scene.settings_type.describe().values()
    if kind == "claimed":
        return next((setting for setting in settings if setting.claims_file(file)), None)
    matches = (it for it in settings if standard_suffix(file, kind) in it.option.suffixes and not it.option.claims)
    return next((setting for setting in matches if not (kind == "table" and setting.name == "beats")), None)
