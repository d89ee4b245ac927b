"""A scene's settings are one frozen dataclass. Its flags, its panel and its setup keys all come from that."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from viewer.errors import UserError, check_range, quote
from viewer.file_kinds import AUDIO_SUFFIXES, BEATS_SUFFIXES, FOLDER
from viewer.motion.catalogue import fetched_library, portable_name
from viewer.motion.formats.motion_file import FPS_RANGE

SEEDS = 1_000_000_000  # how many there are

FRAME_RATE_OPTION: dict[str, Any] = {"label": "Frame rate", "limits": FPS_RANGE, "unit": "fps", "step": 0.25}
"""The details of an option that overrides the rate of takes."""

SONG_FILE: dict[str, Any] = {"suffixes": AUDIO_SUFFIXES, "reader": "viewer.music.decode:check_sound", "rebuilds": True}
TAKE_FILE: dict[str, Any] = {"reader": "viewer.motion.take:load_take", "rebuilds": True}
LIBRARY_FOLDER: dict[str, Any] = TAKE_FILE | {"suffixes": (FOLDER,), "reader": "viewer.motion.library:check_library"}
"""The details of options that name a song, a take, or a folder of takes."""

Auto = Literal["auto"]
"""`float | Auto` is a number that the scene works out unless it is given."""


@dataclass(frozen=True)
class Option:
    """How a setting is described, limited and given. `option` attaches one to a field."""

    help: str
    label: str = ""  # in the panel, if the field's name will not do
    limits: tuple[float, float] | None = None
    unit: str = ""
    metavar: str = "NAME"  # for words, in the command's help
    step: float = 0.01  # for each pixel of a drag
    suffixes: tuple[str, ...] = ()  # of the files that belong here when they are opened or dropped
    rebuilds: bool = False  # `Scene.build` reads it
    belongs_to: str = ""  # a file setting; another file there resets this one
    per: str = ""  # a tuple with a value for each item of that other setting, or one value for them all
    fallback: Any = None  # for an item that a `per` tuple has no value for
    count: int = 0  # of the values in a tuple that always has so many
    claims: Callable[[Path], bool] | None = None  # by its content, a file whose suffix other settings take too
    reader: str = ""  # "module:function", which reads such a file or raises `UserError`; for checks that build nothing
    or_name_in: str = ""  # a setting whose value, such as one of its choices, may be given in place of this file
    libraries: tuple[str, ...] = ()  # for the setting `library`: the public ones that are its default, once fetched


def option(default: Any, help: str, **details: Any) -> Any:
    """A field of a settings class. `details` are those of `Option`."""
    return field(default=default, metadata={"option": Option(help, **details)})


@dataclass(frozen=True)
class Setting:
    """One field of a settings class, with its type taken apart for the host."""

    name: str
    option: Option
    kind: type  # of one value: bool, int, float, str or Path
    choices: tuple[str, ...]  # words that it may be: all of them for a str, and "auto" for some numbers
    many: bool  # a tuple

    @property
    def label(self) -> str:
        return self.option.label or self.name.replace("_", " ").capitalize()

    @property
    def has_control(self) -> bool:
        """Whether the panel can edit it. A plain list of numbers or words is only for a scene's events to change."""
        return not self.many or self.kind is Path or bool(self.option.per or self.option.count)

    def claims_file(self, path: Path) -> bool:
        """Whether the setting recognises a file by its content."""
        return path.suffix.lower() in self.option.suffixes and bool(self.option.claims and self.option.claims(path))

    def check(self, value: Any) -> None:
        """Refuses one value that is outside the limits."""
        if self.option.limits and not isinstance(value, str):
            check_range(self.name, value, *self.option.limits)


@dataclass(frozen=True)
class Settings:
    """The settings that every scene has, and the base class of each scene's own."""

    music: Path | None = option(None, "the song", **SONG_FILE)
    beats: Path | None = option(
        None,
        "the song's beats: seconds, and position in the bar",
        suffixes=BEATS_SUFFIXES,
        reader="viewer.music.beats:read_beats",
        rebuilds=True,
        belongs_to="music",
    )
    seed: int = option(0, "picks a variation, in a scene that has any", limits=(0, SEEDS - 1), rebuilds=True)

    def __post_init__(self) -> None:
        for name, setting in self.describe().items():
            values = getattr(self, name) if setting.many else (getattr(self, name),)
            for value in values:
                setting.check(value)
            if setting.option.count not in (0, len(values)):
                raise UserError(f"{name} has {len(values)} values. Give {setting.option.count}.")
            if (per := setting.option.per) and len(values) not in (0, 1, len(getattr(self, per))):
                raise UserError(f"{name} has {len(values)} values. Give one, or one for each {per} file.")

    @classmethod
    def describe(cls) -> dict[str, Setting]:
        """A `Setting` for each field, by name."""
        settings_type: Any = cls  # mypy takes a frozen dataclass's type to be unhashable
        return describe(settings_type)

    @classmethod
    def built_in_name(cls, name: str, value: object, folder: Path = Path()) -> str | None:
        """The name that `value` is, if it is given for a setting with `or_name_in` and is no file. Otherwise None.

        A word that is neither one of the choices nor a file in `folder` is refused as a mistyped name.
        """
        other = cls.describe().get(cls.describe()[name].option.or_name_in)
        if other is None or not isinstance(value, str | Path) or looks_like_path(word := str(value).strip()):
            return None
        if word.lower() in other.choices:
            return word.lower()
        if os.path.isfile(folder / word):  # noqa: PTH113, since Path's may raise
            return None
        if other.choices:
            likely = get_close_matches(word.lower(), other.choices, n=1) or other.choices
            raise UserError(f"there is no {name} {quote(word)}. Use {', '.join(likely)}, or a file.")
        return word

    def item(self, name: str, index: int) -> Any:
        """The value that a `per` or `count` setting has for one item."""
        values = getattr(self, name) or (self.describe()[name].option.fallback,)
        return values[index if len(values) > 1 else 0]

    def with_next_seed(self) -> Self:
        return replace(self, seed=(self.seed + 1) % SEEDS)

    @classmethod
    def suitable_libraries(cls) -> tuple[str, ...]:
        """The names of the public libraries that the scene can draw on."""
        return setting.option.libraries if (setting := cls.describe().get("library")) else ()

    @property
    def chosen_library(self) -> Path | None:
        """The setting `library`, in a scene that public libraries suit."""
        return getattr(self, "library", None) if self.suitable_libraries() else None

    def with_default_library(self) -> Self:
        """A copy that draws on every suitable library that has been fetched, unless it has a folder of the user's.

        This is for new work alone. Whatever was saved with no library keeps the built-in moves.
        """
        chosen, fetched = self.chosen_library, fetched_library(self.suitable_libraries())
        changes: dict[str, Any] = {"library": fetched} if fetched and (not chosen or portable_name(chosen)) else {}
        return replace(self, **changes)

    def with_item(self, name: str, index: int, value: Any) -> Self:
        """A copy in which a `per` or `count` setting has another value for one item."""
        details = self.describe()[name].option
        count = details.count or max(1, len(getattr(self, details.per)))
        values: Any = tuple(value if other == index else self.item(name, other) for other in range(count))
        return replace(self, **{name: values})

    def with_file(self, name: str, file: Path | None) -> Self:
        """A copy with another file in a setting. The settings that belonged to the old file are reset."""
        resets = self._dependants_at_default(name) if file != getattr(self, name) else {}
        changes: dict[str, Any] = {name: file, **resets}
        return replace(self, **changes)

    def with_files(self, name: str, files: tuple[Path, ...]) -> Self:
        """A copy with another list of files. Those that stay keep their `per` values, and new ones get the fallback.

        A setting that belongs to the list is about its first file, and so is reset when that changes.
        """
        old = getattr(self, name)
        resets = self._dependants_at_default(name) if files[:1] != old[:1] else {}
        changes: dict[str, Any] = {name: files, **resets}
        for other, setting in self.describe().items():
            if setting.option.per == name and getattr(self, other):
                fallback = setting.option.fallback
                changes[other] = tuple(self.item(other, old.index(file)) if file in old else fallback for file in files)
        return replace(self, **changes)

    def build_inputs(self) -> tuple[Any, ...]:
        """The values that `Scene.build` depends on. Two settings with equal ones can share a build."""
        return type(self), *(getattr(self, name) for name, it in self.describe().items() if it.option.rebuilds)

    @classmethod
    def _dependants_at_default(cls, name: str) -> dict[str, Any]:
        """The default value of each setting that belongs to the named file setting."""
        return {other: getattr(cls, other) for other, it in cls.describe().items() if it.option.belongs_to == name}


def looks_like_path(text: str) -> bool:
    """Whether text has a folder or a suffix, as no name of a built-in thing or of a colour has."""
    return bool(re.search(r"[/\\]|\.\w+$", text))


def changed_values(settings: Settings, since: Settings | None = None) -> dict[str, Any]:
    """The values, by name, that differ from those of `since`, or else from their defaults."""
    other = type(settings) if since is None else since
    return {name: value for name in settings.describe() if (value := getattr(settings, name)) != getattr(other, name)}


@cache
def describe(settings_type: Any) -> dict[str, Setting]:
    """A `Setting` for each field, by name, of any dataclass of `option` fields."""
    hints = get_type_hints(settings_type)
    described = {}
    for entry in fields(settings_type):
        many = get_origin(hints[entry.name]) is tuple
        hint = get_args(hints[entry.name])[0] if many else hints[entry.name]
        parts = (hint,) if get_origin(hint) in (None, Literal) else get_args(hint)
        choices = tuple(word for part in parts if get_origin(part) is Literal for word in get_args(part))
        kind = parts[0] if isinstance(parts[0], type) else str
        described[entry.name] = Setting(entry.name, entry.metadata["option"], kind, choices, many)
    return described
