"""`Scene`, the base class of built-in scenes and users' scripts alike, and the commands that a scene may add."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from viewer.motion.clip import Clip
from viewer.motion.formats.npz import Points
from viewer.music.song import Song, synthesise_song
from viewer.progress import Progress, no_progress
from viewer.scene.actors import PORCELAIN, Actor
from viewer.scene.camera import Camera, Ray
from viewer.scene.events import Cue, Event, LiveInput
from viewer.scene.frame import Frame
from viewer.scene.panel import Control, Lane, Section
from viewer.scene.settings import Settings
from viewer.storage.folders import ASSETS

SettingsT = TypeVar("SettingsT", bound=Settings)

DEFAULT_BEAT_PERIOD = 0.5  # seconds, for a song with no beats


@dataclass(frozen=True)
class SceneCommand:
    """A command `beatstage NAME FILE` that prints lines. Its file and its flags are settings of its scene."""

    summary: str
    file: str
    flags: tuple[str, ...]
    run: Callable[[Any], Iterable[str]]  # given the settings


@dataclass(frozen=True)
class BatchCommand:
    """A command `beatstage NAME FILE...` that does slow work and prints lines. It has its own options, and no setup."""

    summary: str
    options: type  # a frozen dataclass of `option` fields, whose first is the tuple of files
    run: Callable[[Any, Progress], Iterable[str]]  # given the options


def built_in_song(name: Literal["song", "ballet", "click"], progress: Progress = no_progress) -> Song:
    """One of Beatstage's own songs, with its beats. It is synthesised on first use, and then cached."""
    return synthesise_song(ASSETS / f"{name}.toml", progress)


class Scene(ABC, Generic[SettingsT]):
    """A function from song time to a picture. Only `frame` is required.

    A scene never changes. An edit makes new settings and the host makes a new scene from them, which is all that
    undo, setups and crash recovery need.
    """

    name: ClassVar[str]  # on the command line. A script or a package's scene may leave out this and the next two.
    title: ClassVar[str]
    summary: ClassVar[str]
    settings_type: ClassVar[type[Settings]] = Settings
    keys: ClassVar[Mapping[str, str]] = {}  # one key or several, such as "[ ]", and the help's words for them
    thumbnail_time: ClassVar[float] = 0.0
    best_for: ClassVar[tuple[str, ...]] = ()  # suffixes of files that open here, though other scenes take them too
    builds_on_beats: ClassVar[bool] = False  # `build` then runs again when the user corrects them
    steers: ClassVar[bool] = False  # WASD, a gamepad and, while it plays, the arrows then send `Steer`
    commands: ClassVar[Mapping[str, SceneCommand | BatchCommand]] = {}  # by name

    # Before there is a scene

    @classmethod
    def soundtrack(cls, settings: SettingsT, progress: Progress) -> Song:
        """The song that plays when the user gives no music. Runs in the worker process."""
        return built_in_song("song", progress)

    @classmethod
    def build(cls, settings: SettingsT, song: Song, progress: Progress) -> Any:
        """Does the slow work, and returns plain data. Runs in the worker, and again when a `rebuilds` setting changes.

        If `progress` is a `PreviewProgress`, unfinished results can be given to its `show`.
        """
        return None

    @classmethod
    def data_inputs(cls, settings: SettingsT) -> tuple[Any, ...]:
        """The values that `soundtrack` and `build` read. Leave out those that only the host does, such as avatars."""
        return settings.build_inputs()

    @classmethod
    def needs_beats(cls, settings: SettingsT) -> bool:
        """Whether `build` reads the beats, for a scene in which that depends on the settings."""
        return cls.builds_on_beats

    @classmethod
    def playback_song(cls, song: Song, built: Any) -> Song:
        """The song that is heard, for a scene whose `build` makes sound."""
        return song

    @classmethod
    def file_info(cls, path: Path) -> dict[str, Any] | None:
        """What `beatstage info` prints of a file that one of the scene's settings `claims`."""
        return None

    @classmethod
    def tour_settings(cls, seed: int) -> Settings | None:
        """The settings for one round of the kiosk's own tour, or None to stay out of it."""
        return cls.settings_type(seed=seed)

    @classmethod
    def with_reduced_flashing(cls, settings: SettingsT) -> SettingsT:
        """The settings with their flashing limited, for a public screen or a user who asks."""
        return settings

    def __init__(self, settings: SettingsT, song: Song, built: Any) -> None:
        """Runs after every edit, so it must be quick. A `UserError` refuses the edit."""
        self.settings, self.song, self.built = settings, song, built
        self.duration = song.duration  # seconds
        self.motion_duration: float | None = None  # where exports stop, if not at the end
        self.fps = 60.0  # of frame steps, and of exports that name no rate
        self.takes_strokes = False  # a drag on the picture is then a `Stroke`, and does not orbit
        self.hides_interface = False  # for a stream: the window then shows nothing but the picture
        self.counts_in = False  # playing then starts after a bar of clicks

    # The picture

    @abstractmethod
    def frame(self, time: float) -> Frame:
        """The picture at a song time. It may depend on nothing else but the settings, the song and what was built."""

    def upright_frame(self, time: float) -> Frame:
        """The frame for a picture that is taller than it is wide, if that calls for another composition."""
        return self.frame(time)

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        """The frame for the window, which shows live input, and may leave out what would keep it waiting."""
        return self.upright_frame(time) if live_input.upright else self.frame(time)

    def beat(self, time: ArrayLike) -> Any:
        """The beats since the first downbeat, running smoothly: 4.5 is midway between the fifth and the sixth."""
        beats, time = self.song.beats, np.asarray(time, float)
        if len(beats) < 2:
            return time / DEFAULT_BEAT_PERIOD
        counts = np.arange(len(beats)) - np.argmax(beats.positions == 1)
        beyond = time - np.clip(time, beats.times[0], beats.times[-1])
        return np.interp(time, beats.times, counts) + beyond / beats.period

    def step_frames(self, time: float, frames: int) -> float:
        """The song time that many frames on."""
        return (round(time * self.fps) + frames) / self.fps

    def available_time(self, time: float) -> float:
        """The latest song time up to `time` that needs no waiting for. A simulation falls behind after a far seek."""
        return time

    # The motion

    def actors(self) -> Sequence[Actor]:
        """Whatever moves, for export and for VMC. By default, one actor with the scene's `motion`, if it has any."""
        if type(self).motion is Scene.motion:
            return []
        actor = Actor(type(self).__name__, self.motion, PORCELAIN)

        def every_joint(times: np.ndarray) -> Points:
            clip = actor.clip(times)
            return Points(clip.skeleton.names, clip.world_positions()[:, None])

        return [replace(actor, points=every_joint)]

    def motion(self, times: np.ndarray) -> Clip:
        """A clip with a frame for each of `times`. A scene with one actor may give this in place of `actors`."""
        raise NotImplementedError

    def export_camera(self, time: float) -> Camera | None:
        """The camera of a wide picture, in the space of the exported motion, if NPZ and GLB should hold it."""
        return None

    # Input

    def on_event(self, event: Event, time: float) -> SettingsT:
        """The settings after an event at a song time. The change is an edit, so it can be undone and is saved."""
        return self.settings

    def cue_for(self, event: Event, now: Cue) -> Cue | None:
        """Where an event moves the playhead and the loop, if it does."""
        return None

    def grabs(self, ray: Ray, time: float) -> bool:
        """Whether a press along `ray` starts a `Drag`, and so does not orbit."""
        return False

    # The panel and the timeline

    def panel(self, time: float) -> list[Section]:
        """The settings panel, which the host asks for in every frame. One that never changes is made in `sections`."""
        return self.sections

    @cached_property
    def sections(self) -> list[Section]:
        """The panel, made once. By default it has a control for each of the scene's own settings that can have one."""
        return self._default_sections(Settings)

    def timeline_lanes(self) -> list[Lane]:
        """The scene's rows of the timeline."""
        return []

    @cached_property
    def lanes(self) -> list[Lane]:
        """The result of `timeline_lanes`, kept for the host."""
        return self.timeline_lanes()

    def _default_sections(self, base: type[Settings]) -> list[Section]:
        settings = self.settings_type.describe().values()
        controls = [Control(it.name) for it in settings if it.has_control and it.name not in base.describe()]
        return [Section(self.title, [*controls])] if controls else []


SceneType = type[Scene[Any]]
