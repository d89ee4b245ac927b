"""The boundary between the host and a scene."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from viewer.errors import UserError
from viewer.motion.clip import Clip
from viewer.motion.face import Face
from viewer.motion.formats.motion_file import MotionFile
from viewer.motion.formats.npz import Points
from viewer.motion.markers import Markers
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.camera import Ray
from viewer.scene.characters import Character
from viewer.scene.frame import Frame
from viewer.scene.panel import Control, Lane, Section
from viewer.scene.settings import Settings

SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class KeyPress:
    key: str  # one of `Scene.keys`


@dataclass(frozen=True)
class Click:
    ray: Ray
    place: tuple[float, float] = (0.5, 0.5)  # from 0 to 1 across and down the picture


@dataclass(frozen=True, eq=False)
class Stroke:
    """The pointer's rays while its button is held and the song plays."""

    times: np.ndarray  # (samples,) of the song, rising
    origins: np.ndarray  # (samples, 3)
    directions: np.ndarray


@dataclass(frozen=True, eq=False)
class Drag:
    """The pointer, from a press that the scene `grabs` until now, or until its release."""

    start: Ray
    end: Ray  # `start` itself until the pointer has moved
    time: float  # of the song, at the press

    @property
    def has_moved(self) -> bool:
        return self.end is not self.start


@dataclass(frozen=True)
class Recorded:
    """Takes of live mocap that have just been saved, one for each performer."""

    files: tuple[Path, ...]
    starts: tuple[float, ...]  # song times


@dataclass(frozen=True)
class Steer:
    """The steering keys or a gamepad's stick have changed, in a scene that `steers`."""

    push: tuple[float, float]  # x and z in the world, of length 1 at most; forward is away from the camera
    hurries: bool = False


Event = KeyPress | Click | Stroke | Drag | Steer | Recorded


@dataclass(frozen=True)
class Cue:
    """Where the playhead is, and what is looped."""

    time: float
    loop: tuple[float, float] | None
    pauses: bool = False


@dataclass(frozen=True)
class Command:
    """`beatstage NAME FILE`, which prints lines. Its file and its flags are settings of its scene."""

    summary: str
    file: str
    flags: tuple[str, ...]
    run: Callable[[Any], Iterable[str]]  # given the settings


@dataclass(frozen=True)
class Job:
    """`beatstage NAME FILE...`, which does slow work and prints lines. It has options of its own, and no setup."""

    summary: str
    options: type  # a frozen dataclass of `option` fields, whose first is the tuple of files
    run: Callable[[Any, Progress], Iterable[str]]  # given the options


@dataclass(frozen=True, eq=False)
class Present:
    """What is happening now, and so is no function of song time."""

    stroke: Stroke | None = None  # under way
    bodies: Clip | None = None  # of the live performers, one in each frame, on the humanoid skeleton
    clock: float = 0.0  # seconds, running on while the song is paused
    playing: bool = True
    drag: Drag | None = None  # under way
    faces: tuple[Face, ...] = ()  # one for each of `bodies`, or none at all
    upright: bool = False  # the picture is taller than it is wide


class Scene(ABC, Generic[SettingsT]):
    """A function from song time to a picture. Only the names, the settings and `frame` are required.

    A scene never changes. An edit makes new settings and the host makes a new scene from them, which is all that
    undo, setups and crash recovery need.
    """

    name: ClassVar[str]  # on the command line
    title: ClassVar[str]
    summary: ClassVar[str]
    settings_type: ClassVar[type[Settings]] = Settings
    keys: ClassVar[
        Mapping[str, str]
    ] = {}  # one key or several, such as "[ ]", and what they do, if the help lists them
    thumbnail_time: ClassVar[float] = 0.0
    best_for: ClassVar[tuple[str, ...]] = ()  # suffixes of files that open here, though other scenes take them too
    builds_on_beats: ClassVar[bool] = False  # so `build` runs again when the user corrects them
    steers: ClassVar[bool] = False  # WASD, a gamepad and, while it plays, the arrows then send `Steer`
    commands: ClassVar[Mapping[str, Command | Job]] = {}  # by name

    @classmethod
    def soundtrack(cls, settings: SettingsT, progress: Progress) -> Song:
        """What plays when the user gives no music. Runs in the worker process."""
        return Song()

    @classmethod
    def build(cls, settings: SettingsT, song: Song, progress: Progress) -> Any:
        """The slow work, as plain data. Runs in the worker process, and again when a `rebuilds` setting changes.

        If `progress` is `Previewing`, unfinished results can be given to its `show`.
        """
        return None

    @classmethod
    def needs_beats(cls, settings: SettingsT) -> bool:
        """For a scene that builds on beats with only some of its settings."""
        return cls.builds_on_beats

    @classmethod
    def heard(cls, song: Song, built: Any) -> Song:
        """What plays, for a scene whose `build` makes sound."""
        return song

    @classmethod
    def facts(cls, path: Path) -> dict[str, Any] | None:
        """For `beatstage info`, if the file is of a kind that only this scene reads."""
        return None

    @classmethod
    def on_tour(cls, seed: int) -> Settings | None:
        """For one round of the kiosk's own tour, or None to stay out of it."""
        return cls.settings_type(seed=seed)

    @classmethod
    def calmed(cls, settings: SettingsT) -> SettingsT:
        """With its flashing limited, for a public screen or a user who asks."""
        return settings

    def __init__(self, settings: SettingsT, song: Song, built: Any) -> None:
        """Runs after every edit, so it must be quick. A `UserError` refuses the edit."""
        self.settings, self.song = settings, song
        self.duration = song.duration  # seconds
        self.motion_ends: float | None = None  # where exports stop, if not at the end
        self.fps = 60.0  # of frame steps, and of exports that name no rate
        self.takes_strokes = False  # a drag on the picture is then a `Stroke`, and does not orbit
        self.is_clean = False  # for a stream: the window then shows nothing but the picture
        self.counts_in = False  # playing then starts after a bar of clicks

    @abstractmethod
    def frame(self, time: float) -> Frame: ...

    def prompt_frame(self, time: float, present: Present) -> Frame:
        """For the window: it may leave out what would keep it waiting, and shows what is live."""
        return self.upright_frame(time) if present.upright else self.frame(time)

    def upright_frame(self, time: float) -> Frame:
        """For a picture that is taller than it is wide, if that calls for another composition."""
        return self.frame(time)

    def stepped(self, time: float, frames: int) -> float:
        """The song time that many frames on."""
        return (round(time * self.fps) + frames) / self.fps

    def points(self, times: np.ndarray) -> Points:
        raise UserError(f"The {self.name} scene has no motion to export. Use `render` for its picture.")

    def point_blocks(self, times: np.ndarray) -> Iterable[Points]:
        """The same in runs of frames, for a scene whose points would not all fit in memory."""
        return [self.points(times)]

    def clip(self, times: np.ndarray, fps: float) -> MotionFile:
        """The motion at `times` for BVH, in the units and axes to write."""
        raise UserError(f"The {self.name} scene has no skeleton to export. Use `render` for its picture.")

    def characters(self) -> list[Character]:
        """The skinned figures, for GLB."""
        raise UserError(f"The {self.name} scene has no skeleton to export. Use `render` for its picture.")

    def body(self, time: float, present: Present) -> Clip | None:
        """One frame of the leading humanoid, to send as VMC."""
        return None

    def markers(self, times: np.ndarray, fps: float) -> Markers:
        """The motion at `times` for a CSV sensor log."""
        raise UserError(f"The {self.name} scene has no sensors to export as CSV. Export NPZ instead.")

    def grabs(self, ray: Ray, time: float) -> bool:
        """Whether a press there starts a `Drag`, and so does not orbit."""
        return False

    def on_event(self, event: Event, time: float) -> SettingsT:
        return self.settings

    def cue_for(self, event: Event, now: Cue) -> Cue | None:
        return None

    def panel(self, time: float) -> list[Section]:
        """The host asks on every frame. A panel that never changes is made once, in `sections`."""
        return self.sections

    @cached_property
    def sections(self) -> list[Section]:
        own = [name for name in self.settings_type.describe() if name not in Settings.describe()]
        return [Section(self.title, [Control(name) for name in own])] if own else []

    def lanes(self) -> list[Lane]:
        return self.timeline_lanes

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        return []


SceneType = type[Scene[Any]]
