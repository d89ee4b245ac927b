"""The slow work that a scene needs before its first frame."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from viewer.app.setup import Setup
from viewer.avatar.avatar import Avatar
from viewer.avatar.scene import HumanoidScene
from viewer.avatar.settings import AvatarSettings
from viewer.music.beats import NO_BEATS, Beats, read_beats
from viewer.music.kept_beats import kept_beats
from viewer.music.song import Song, load_song
from viewer.progress import Previewing, Progress
from viewer.scene.protocol import Scene
from viewer.scene.settings import Settings
from viewer.storage.files import protecting_inputs


@dataclass(frozen=True, eq=False)
class Built:
    inputs: tuple[Any, ...]
    song: Song  # with its beats as they were found or given
    corrected: Beats  # the user's own at the time, or NO_BEATS
    data: Any
    avatar: Avatar | None = None
    files: frozenset[Path] = frozenset()  # all that were read, such as a library's takes and an avatar's textures

    def serves(self, setup: Setup) -> bool:
        if self.inputs != _inputs(setup):
            return False
        return not setup.scene.needs_beats(setup.settings) or setup.beats is None or setup.beats.equals(self.corrected)

    def handed_to(self, setup: Setup) -> "Built":
        """For a new version of a script that would only build the same again."""
        return replace(self, inputs=_inputs(setup))

    def scene(self, setup: Setup) -> Scene:
        song = _corrected(self.song, self.corrected if setup.beats is None else setup.beats)
        scene = setup.scene(setup.settings, song, self.data)
        if self.avatar and isinstance(scene, HumanoidScene):
            scene.wear(self.avatar)
        return scene


def build(setup: Setup, progress: Progress) -> Built:
    with protecting_inputs() as files:
        return replace(_build(setup, progress), files=frozenset(files))


def _build(setup: Setup, progress: Progress) -> Built:
    settings, corrected = setup.settings, setup.beats
    avatar = _avatar(settings, progress)
    given = read_beats(settings.beats) if settings.beats else None
    song = load_song(settings.music, progress) if settings.music else setup.scene.soundtrack(settings, progress)
    if song.identity and given is None and corrected is None:  # a scene's own soundtrack may be the user's file too
        corrected = kept_beats(song)
    if given is not None:
        song = replace(song, beats=given)
    elif settings.music:
        from viewer.music.listening import with_found_beats

        song = with_found_beats(song, progress, warn=not corrected)
    corrected = corrected or NO_BEATS

    def built(data: Any) -> Built:
        return Built(_inputs(setup), setup.scene.heard(song, data), corrected, data, avatar)

    if isinstance(watcher := progress, Previewing):
        progress = Previewing(watcher.report, lambda data: watcher.show(built(data)))
    return built(setup.scene.build(settings, _corrected(song, corrected), progress))


def _avatar(settings: Settings, progress: Progress) -> Avatar | None:
    if not (isinstance(settings, AvatarSettings) and settings.avatar):
        return None
    from viewer.avatar.reading.file import read_avatar

    progress(f"Reading {settings.avatar.name}", 0)
    return read_avatar(settings.avatar)


def _corrected(song: Song, beats: Beats) -> Song:
    return replace(song, beats=beats) if len(beats) else song


def _inputs(setup: Setup) -> tuple[Any, ...]:
    return setup.scene, setup.settings.build_inputs()
