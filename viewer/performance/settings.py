"""The settings of a performance: who performs, on what stage, with what face, and before what camera."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

from viewer.avatar.settings import AvatarSettings
from viewer.errors import UserError
from viewer.performance.background import BackgroundSettings
from viewer.performance.camera.settings import CameraSettings
from viewer.performance.face import FaceSettings
from viewer.performance.group import MAX_DANCERS, GroupSettings
from viewer.scene.settings import Settings, option
from viewer.storage.folders import ASSETS

PlainFigure = Literal["skeleton", "mannequin"]
Person = Literal["mira", "kai", "yuna", "leo", "zuri"]  # each is an avatar in assets/figures
Figure = Literal[Person, PlainFigure]
PEOPLE: tuple[Person, ...] = get_args(Person)


@dataclass(frozen=True, kw_only=True)
class PerformanceSettings(BackgroundSettings, CameraSettings, FaceSettings, GroupSettings, AvatarSettings):
    """All that a performance is made of, but for its motion."""

    figure: tuple[Figure, ...] = option((), "built-in characters, who come after any avatars")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (count := self.performer_count()) > MAX_DANCERS:
            raise UserError(f"A cast of {count} is over the limit of {MAX_DANCERS}. Choose fewer avatars and figures.")

    def default_figure(self) -> Figure:
        """Who performs when the user has chosen nobody."""
        return "mannequin"

    def figures(self) -> tuple[Figure, ...]:
        """The built-in figures in the cast. The skeleton and the mannequin perform only where nobody has a face."""
        figures = self.figure or (() if self.avatar else (self.default_figure(),))
        people = tuple(name for name in figures if name in PEOPLE)
        return people if people or self.avatar else figures

    def avatar_files(self) -> tuple[Path, ...]:
        return *self.avatar, *(ASSETS / "figures" / f"{name}.vrm" for name in self.figures() if name in PEOPLE)

    def performer_count(self) -> int:
        """How many perform one motion: as many as were asked for, and enough for every character to appear."""
        return max(self.dancers, len(self.avatar) + len(self.figures()))

    def has_scenery(self) -> bool:
        """Whether there is any stage or background but the plain studio."""
        return self.has_background() or self.stage is not None or self.stage_name != "studio"

    def follows_music(self) -> bool:
        """Whether the song's structure and voice are needed. They take a moment to find."""
        return True

    def with_next_figure(self) -> Self:
        """A copy with the next built-in figure alone, unless the user has an avatar."""
        if self.avatar:
            return self
        names = get_args(Figure)
        following = (names.index(self.figures()[0]) + 1) % len(names)
        return replace(self, figure=(names[following],))

    def with_files(self, name: str, files: tuple[Path, ...]) -> Self:
        """The first avatar takes the place of the built-in figures."""
        settings = super().with_files(name, files)
        return replace(settings, figure=()) if settings.avatar and not self.avatar else settings

    def build_inputs(self) -> tuple[Any, ...]:
        return *super().build_inputs(), self.avatar_files(), self.follows_music()

    def own_build_inputs(self) -> tuple[Any, ...]:
        """The `build_inputs` of the song and of a subclass, without those of the avatars and the other media."""
        media = PerformanceSettings.describe().keys() - Settings.describe().keys()
        names = (name for name, setting in self.describe().items() if setting.option.rebuilds and name not in media)
        return *(getattr(self, name) for name in names), self.music or self.vocals

    def motion_inputs(self) -> tuple[Any, ...]:
        """The values on which the cast's motion may depend, before the user's edits to it."""
        ignored = self.picture_settings() | self.edit_settings()
        return *(getattr(self, name) for name in self.describe() if name not in ignored), self.performer_count()

    def edit_inputs(self) -> tuple[Any, ...]:
        """The values of the `edit_settings`."""
        return tuple(getattr(self, name) for name in sorted(self.edit_settings()))

    @classmethod
    def edit_settings(cls) -> set[str]:
        """The names of the settings that change the motion only within the scene's `edited_spans`."""
        return set()

    @classmethod
    def picture_settings(cls) -> set[str]:
        """The names of the settings that cannot move the cast: those of the stage, the camera and the face."""
        names = {*BackgroundSettings.describe(), *CameraSettings.describe(), *FaceSettings.describe(), "figure", "bone"}
        return names - Settings.describe().keys()
