"""Reads a performance's stage, background and camera track, and analyses its song. This runs in the worker."""

from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from viewer.motion.face import FaceTrack
from viewer.music.song import Song
from viewer.music.structure import SongStructure
from viewer.performance.background import BackgroundFile, load_background
from viewer.performance.camera.director import Director
from viewer.performance.camera.settings import load_camera_track
from viewer.performance.cast import Cast
from viewer.performance.face import load_voice
from viewer.performance.live_placement import LivePlacement
from viewer.performance.settings import PerformanceSettings
from viewer.performance.stages.imported import ImportedStage, read_stage
from viewer.progress import Progress
from viewer.scene.camera_track import CameraTrack


@dataclass(frozen=True, eq=False)
class Production:
    """A cast and its director. They are costly to plan, so scenes with equal `inputs` share them."""

    inputs: tuple[Any, ...]
    cast: Cast
    director: Director
    live_placement: LivePlacement = field(default_factory=LivePlacement)


@dataclass(eq=False)
class Media:
    """What a performance has from its files, apart from its avatars and its motion. Any of it may be absent."""

    structure: SongStructure | None = None
    voice: FaceTrack | None = None
    stage: ImportedStage | None = None
    background: BackgroundFile | None = None
    camera_track: CameraTrack | None = None
    production: Production | None = None  # the latest that a scene made with these, kept for the next scene
    edited_production: Production | None = None  # likewise, with the user's edits to the motion


@runtime_checkable
class TakesMedia(Protocol):
    """A scene to which the host gives its media, just after its avatars."""

    def set_media(self, media: Media) -> None: ...


def load_media(settings: PerformanceSettings, song: Song, progress: Progress) -> Media:
    """Reads the files first, so that a bad one is refused before the song is analysed."""
    stage, structure, voice = None, None, None
    if settings.stage:
        progress(f"Reading {settings.stage.name}", 0)
        stage = read_stage(settings.stage)
    background, camera_track = load_background(settings, progress), load_camera_track(settings)
    if settings.follows_music():
        from viewer.music.listening import song_structure

        structure = song_structure(song.sound, song.beats, progress) if song.sound else None
        voice = load_voice(settings, song, progress)
    return Media(structure, voice, stage, background, camera_track)
