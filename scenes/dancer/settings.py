"""The dancer's settings, which hold the user's edits to the dance. `editing` makes those."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from scenes.dancer.assembly import DEFAULT_ACCENT
from scenes.dancer.edits import DanceStep, Edits, SectionEdit
from viewer.errors import UserError
from viewer.file_kinds import VIDEO_SUFFIXES
from viewer.motion.keyframes import built_in_moves
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.performance.settings import Figure, PerformanceSettings
from viewer.performance.stages.settings import StageName
from viewer.scene.live import SendingSettings
from viewer.scene.settings import FRAME_RATE_OPTION, LIBRARY_FOLDER, SONG_FILE, Auto, option
from viewer.storage.arrays import array_names

MAX_REROLLS, MAX_SECTIONS, MAX_STEPS = 500, 500, 10_000
MODEL_SUFFIX = ".npz"

_OF_LIBRARY: dict[str, Any] = {"rebuilds": True, "belongs_to": "library"}
_OF_SONG: dict[str, Any] = {"belongs_to": "music"}


@dataclass(frozen=True)
class DancerSettings(SendingSettings, PerformanceSettings):
    """What is danced, and the user's edits to it."""

    music: Path | None = option(None, "the song", **SONG_FILE, belongs_to="follow")
    library: Path | None = option(
        None,
        "a folder of mocap, dance, street, dance+street or built-in; by default those that are fetched",
        libraries=("dance", "street"),
        **LIBRARY_FOLDER,
    )
    style: str = option("", "a built-in style or a subfolder of the library; by default what suits", **_OF_LIBRARY)
    motion_fps: float | Auto = option(
        "auto", "the frame rate of the library's takes, if their files are wrong", **FRAME_RATE_OPTION, **_OF_LIBRARY
    )
    interpreter: Path | None = option(
        None,
        "a model from `beatstage learn`, in place of the rule that reads the music",
        suffixes=(MODEL_SUFFIX,),
        claims=lambda path: "format" in array_names(path),  # any other NPZ is taken for SMPL motion
        reader="scenes.dancer.learning.model:read_model",
        rebuilds=True,
    )
    follow: Path | None = option(
        None,
        "a video of a dancer, whose moves are matched",
        label="Follow video",
        suffixes=VIDEO_SUFFIXES,
        reader="viewer.media.video:probe_video",
        rebuilds=True,
    )
    pose_model: Path | None = option(
        None,
        "MediaPipe's pose landmarker, in place of the one that is fetched",
        suffixes=(".task",),
        reader="scenes.dancer.footage.vision_backend:check_model",
        rebuilds=True,
    )
    accent: float = option(DEFAULT_ACCENT, "how much the dance lingers on each beat", limits=(0, 1))
    rerolls: tuple[float, ...] = option(
        (), "song times whose phrases are danced another way", limits=(0, MAX_SONG_SECONDS), unit="s", **_OF_SONG
    )
    pins: tuple[str, ...] = option((), "segments that stay, as a setup lists them", **_OF_SONG)
    edits: tuple[str, ...] = option((), "the segments of edited phrases, as a setup lists them", **_OF_SONG)
    sections: tuple[str, ...] = option((), 'such as "at 32 energy 0.8 style house", for the section there', **_OF_SONG)
    split: bool = option(False, "show the dance unwarped, aligned and accented, side by side", label="Split view")
    stage_name: StageName = option("neon", "the built-in stage that shows when there is no file", label="Stage")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.rerolls) > MAX_REROLLS or len(self.sections) > MAX_SECTIONS:
            raise UserError(f"There may be {MAX_REROLLS} re-rolls, and {MAX_SECTIONS} edited sections. Clear some.")
        if max(len(self.pins), len(self.edits)) > MAX_STEPS:
            raise UserError(f"There may be {MAX_STEPS:,} pinned segments, and as many edited ones. Clear some.")
        self.dance_edits()  # refuses a line that cannot be read

    def default_figure(self) -> Figure:
        return "skeleton"

    @classmethod
    def picture_settings(cls) -> set[str]:
        return super().picture_settings() | {"split", "send"}

    @classmethod
    def edit_settings(cls) -> set[str]:
        return {"sections", "rerolls", "pins", "edits"}

    def build_inputs(self) -> tuple[Any, ...]:
        return *super().build_inputs(), self._video_rerolls()

    def own_build_inputs(self) -> tuple[Any, ...]:
        return *super().own_build_inputs(), self._video_rerolls()

    def with_default_library(self) -> Self:
        """Leaves the library alone if the user has chosen moves from it, or a style of the built-in ones."""
        word = self.style.strip().casefold()
        is_built_in_style = word and any(word in move.style for move in built_in_moves().values())
        return self if self.pins or self.edits or self.sections or is_built_in_style else super().with_default_library()

    def with_file(self, name: str, file: Path | None) -> Self:
        """A new video brings its own sound, so it clears all that was set for the song. Removing one keeps `music`."""
        if name != "follow" or file == self.follow:
            return super().with_file(name, file)
        if file is None and self.music:
            return replace(self, follow=None)
        of_song = (name for name, setting in self.describe().items() if setting.option.belongs_to == "music")
        return replace(self, follow=file, music=None, **{name: getattr(type(self), name) for name in of_song})

    def dance_edits(self) -> Edits:
        pins = tuple(DanceStep.parse(line, "pin") for line in self.pins)
        steps = tuple(DanceStep.parse(line, "edit") for line in self.edits)
        return Edits(tuple(map(SectionEdit.parse, self.sections)), self.rerolls, pins, steps)

    def with_another_dance(self) -> Self:
        """Takes the next seed. Edited and pinned phrases stay; a re-roll whose steps were not stored is forgotten."""
        return replace(self.with_next_seed(), rerolls=())

    def without_edits(self) -> Self:
        return replace(self, sections=(), rerolls=(), pins=(), edits=())

    def _video_rerolls(self) -> tuple[float, ...]:
        """The only edits that need a build, since each searches the library for the video's next best match."""
        return self.rerolls if self.follow else ()
