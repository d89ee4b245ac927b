"""The slow work that a scene needs before its first frame."""

from dataclasses import dataclass, replace
from typing import Any

from viewer.app.setup import Setup
from viewer.music.beats import read_beats
from viewer.music.song import Song, load_song
from viewer.progress import Progress
from viewer.scene.protocol import Scene


@dataclass(frozen=True, eq=False)
class Built:
    inputs: tuple[Any, ...]
    song: Song
    data: Any

    def serves(self, setup: Setup) -> bool:
        return self.inputs == _inputs(setup)

    def scene(self, setup: Setup) -> Scene:
        return setup.scene(setup.settings, self.song, self.data)


def build(setup: Setup, progress: Progress) -> Built:
    settings = setup.settings
    beats = read_beats(settings.beats) if settings.beats else None
    song = load_song(settings.music, progress) if settings.music else setup.scene.soundtrack(settings, progress)
    if beats is not None:
        song = replace(song, beats=beats)
    return Built(_inputs(setup), song, setup.scene.build(settings, song, progress))


def _inputs(setup: Setup) -> tuple[Any, ...]:
    return setup.scene, setup.settings.build_inputs()
