"""The dancer's settings, and the edits that its keys and buttons make to them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from scenes.dancer.choreography import DanceStep
from scenes.dancer.dance import DEFAULT_ACCENT, Dance
from scenes.dancer.phrases import phrase_at
from viewer.errors import UserError
from viewer.file_kinds import VIDEO_SUFFIXES
from viewer.motion.keyframes import built_in_moves
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.performance.settings import Figure, PerformanceSettings
from viewer.performance.stages.settings import StageName
from viewer.scene.live import SendingSettings
from viewer.scene.settings import FRAME_RATE_OPTION, LIBRARY_FOLDER, SONG_FILE, Auto, option
from viewer.storage.arrays import array_names

MAX_REROLLS, MAX_PINS = 500, 10_000
MODEL_SUFFIX = ".npz"

_OF_LIBRARY: dict[str, Any] = {"rebuilds": True, "belongs_to": "library"}
_OF_SONG: dict[str, Any] = {"rebuilds": True, "belongs_to": "music"}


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
    style: str = option("", "disco, lyrical or street, or a subfolder of the library; by default all", **_OF_LIBRARY)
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
    split: bool = option(False, "show the dance unwarped, aligned and accented, side by side", label="Split view")
    stage_name: StageName = option("neon", "the built-in stage that shows when there is no file", label="Stage")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.rerolls) > MAX_REROLLS or len(self.pins) > MAX_PINS:
            raise UserError(f"There may be {MAX_REROLLS} re-rolls and {MAX_PINS:,} pins. Clear some.")
        self.pinned_steps()  # refuses a pin that cannot be read

    def default_figure(self) -> Figure:
        return "skeleton"

    @classmethod
    def picture_settings(cls) -> set[str]:
        return super().picture_settings() | {"split", "send"}

    def with_default_library(self) -> Self:
        """Leaves the library alone if the user has chosen moves from it, or a style of the built-in ones."""
        word = self.style.strip().casefold()
        is_built_in_style = word and any(word in move.style for move in built_in_moves().values())
        return self if self.pins or is_built_in_style else super().with_default_library()

    def with_file(self, name: str, file: Path | None) -> Self:
        """A new video brings its own sound, so it clears all that was set for the song. Removing one keeps `music`."""
        if name != "follow" or file == self.follow:
            return super().with_file(name, file)
        if file is None and self.music:
            return replace(self, follow=None)
        of_song = (name for name, setting in self.describe().items() if setting.option.belongs_to == "music")
        return replace(self, follow=file, music=None, **{name: getattr(type(self), name) for name in of_song})

    def pinned_steps(self) -> list[DanceStep]:
        return [DanceStep.parse(line) for line in self.pins]

    def pinned_phrases(self, dance: Dance) -> list[int]:
        """The index of each pin's phrase."""
        return [phrase_at(dance.phrases, step.time + 0.05) for step in self.pinned_steps()]

    def with_pin_toggled(self, dance: Dance, phrase: int) -> Self:
        """Pins every step of that phrase or, if it has pins, removes them."""
        if phrase in self.pinned_phrases(dance):
            return self._without_pins(dance, phrase)
        return replace(self, pins=(*self.pins, *map(str, dance.steps[phrase])))

    def with_reroll(self, dance: Dance, phrase: int) -> Self:
        """Has that phrase danced another way, even if it was pinned."""
        middle = round(max(float(dance.phrases[phrase].times[[0, -1]].mean()), 0), 2)
        return replace(self._without_pins(dance, phrase), rerolls=(*self.rerolls, middle))

    def with_another_dance(self) -> Self:
        """Takes the next seed and forgets the re-rolls. Pins stay."""
        return replace(self.with_next_seed(), rerolls=())

    def _without_pins(self, dance: Dance, phrase: int) -> Self:
        pins = zip(self.pins, self.pinned_phrases(dance), strict=True)
        return replace(self, pins=tuple(line for line, index in pins if index != phrase))
