"""A show says what the kiosk plays and when. This module has its TOML file, its playlist and its opening hours."""

import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tomli_w

from viewer.app.building import BuildResult, build
from viewer.app.opening import with_files
from viewer.app.setup import FileChecker, Setup, read_setup, setup_from_table, setup_to_table, upgrade_setup_table
from viewer.errors import UserError, check_range, error_prefix, file_error, quote
from viewer.file_kinds import AUDIO_SUFFIXES, SCRIPT_SUFFIX
from viewer.music.listening import normalisation_gain
from viewer.progress import Progress
from viewer.render.quality import QualityName
from viewer.scene.live import without_streams
from viewer.scene.protocol import SceneType
from viewer.scene.settings import SEEDS, SONG_FILE
from viewer.storage.atomic import atomic_write
from viewer.storage.documents import MAX_DOCUMENT_BYTES, DocumentFormat, from_table, to_table
from viewer.storage.files import read_text


def _upgrade_show_table(table: dict[str, Any], version: int) -> None:
    """Migrates each item as a setup. Items of the wrong type are left for `read_show` to refuse."""
    for item in table["items"] if isinstance(table.get("items"), list) else ():
        if isinstance(item, dict):
            upgrade_setup_table(item, version)


FORMAT = DocumentFormat("show", 2, upgrade=_upgrade_show_table)
MAX_ITEMS = 500
MAX_CAPTION_LENGTH = 200  # characters
DURATION_RANGE = (1, 86_400)  # of an item, in seconds

DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY, NOON = 24 * 60, 12 * 60  # minutes
_TO = r"\s*(?:[-\u2013\u2014]|\bto\b)\s*"
_TIME = r"(\d{1,2})(?:[:.](\d\d))?\s*(am|pm)?"
_HOURS = re.compile(rf"(\D*?)[\s:,]*{_TIME}{_TO}{_TIME}")  # the days, then hour, minute and am or pm of each time


@dataclass(frozen=True)
class ShowItem:
    """One `[[items]]` table: a scene with its settings, or a setup file."""

    scene: str = ""  # with the next three, as in a setup; a scene with no settings is as on the tour
    settings: dict[str, Any] = field(default_factory=dict)
    camera: dict[str, Any] = field(default_factory=dict)
    beats: dict[str, Any] = field(default_factory=dict)
    setup: Path | None = None
    music: Path | None = None  # a song, or a folder of them
    duration: float | None = None  # seconds; by default the scene's own
    caption: str = ""

    def __post_init__(self) -> None:
        if bool(self.scene) == bool(self.setup) or (self.setup and (self.settings or self.camera or self.beats)):
            raise UserError("give either scene, with its settings, or setup.")
        if self.duration is not None:
            check_range("duration", self.duration, *DURATION_RANGE)
        if len(self.caption) > MAX_CAPTION_LENGTH:
            raise UserError(f"caption is over {MAX_CAPTION_LENGTH} letters long. Shorten it.")

    def songs(self) -> list[Path]:
        """The item's song, or all those that are now in its folder."""
        if self.music is None or not os.path.isdir(self.music):  # noqa: PTH112, since Path's may raise
            return [self.music] if self.music else []
        files = (Path(folder, name) for folder, _, names in os.walk(self.music) for name in names if name[0] != ".")
        if songs := sorted(file for file in files if file.suffix.lower() in AUDIO_SUFFIXES):
            return songs
        raise file_error(self.music, "this folder holds no songs. Add some, or choose another.")


@dataclass(frozen=True)
class Show:
    """The keys of a show file."""

    items: tuple[ShowItem, ...] = ()
    shuffle: bool = False
    hours: tuple[str, ...] = ()  # with none, it is always open
    muted: bool = False
    crossfade: float = 2.0  # seconds
    limit_flashing: bool = True
    visitors: bool = False  # may pick a scene and move the camera
    idle: float = 45.0  # seconds after which the show takes over from a visitor
    pin: str | int = ""
    monitor: int = 0
    quality: QualityName | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        for name, limits in {"crossfade": (0, 20), "idle": (2, 3600), "monitor": (0, 64)}.items():
            check_range(name, getattr(self, name), *limits)
        if self.pin != "" and not (str(self.pin).isascii() and str(self.pin).isdigit() and len(str(self.pin)) <= 12):
            raise UserError('pin must be up to 12 digits. Write pin = "1234".')
        with error_prefix("hours"):
            self.is_open(datetime.now())  # parses them

    def is_open(self, moment: datetime) -> bool:
        return not self.hours or any(hours.includes(moment) for hours in self._opening_hours)

    @cached_property
    def _opening_hours(self) -> list["OpeningHours"]:
        return [OpeningHours.parse(text) for text in self.hours]


@dataclass(frozen=True)
class LoadedShow:
    """A show, with the scenes and the folder that its items refer to."""

    show: Show
    scenes: Sequence[SceneType]
    folder: Path = Path()  # from which relative paths in its settings start

    def lacks_script(self, item: ShowItem) -> bool:
        """Whether an item is of a script that the command line has not named."""
        return item.scene.lower().endswith(SCRIPT_SUFFIX) and all(scene.name != item.scene for scene in self.scenes)

    def setup_of(self, item: ShowItem, seed: int, song: Path | None = None) -> Setup:
        """An item's setup, with no live streams. `seed` is used if the item has none of its own."""
        if self.lacks_script(item):
            command = f"beatstage kiosk SHOW --script {shlex.quote(item.scene)}"
            raise UserError(f"a script is code, so it runs only when you name it: `{command}`.")
        if item.setup:
            setup = read_setup(item.setup, self.scenes)
        else:
            table = {"scene": item.scene, "settings": {"seed": seed} | item.settings, "camera": item.camera}
            setup = setup_from_table(table | {"beats": item.beats}, self.folder, self.scenes)
            if not item.settings:
                on_tour = setup.scene.tour_settings(seed) or setup.settings
                setup = replace(setup, settings=on_tour.with_default_library())
        if song:
            setup = with_files(setup, setup.settings.describe()["music"], [song])
        settings = without_streams(setup.settings)
        settings = setup.scene.with_reduced_flashing(settings) if self.show.limit_flashing else settings
        return replace(setup, settings=settings)


def make_tour(scenes: Sequence[SceneType]) -> LoadedShow:
    """The default show, with an item for each scene that takes part."""
    items = (ShowItem(scene.name, caption=scene.title) for scene in scenes if scene.tour_settings(0))
    return LoadedShow(Show(tuple(items), visitors=True), scenes)


def read_show(path: Path, scenes: Sequence[SceneType], needs_scripts: bool = True) -> LoadedShow:
    """Reads and checks a show, but not the files that it names, which may come and go. With no items, it tours."""
    table, folder = FORMAT.read(path), path.resolve().parent
    with error_prefix(path):
        entries = table.pop("items", [])
        is_table_list = isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)
        if not is_table_list or len(entries) > MAX_ITEMS:
            raise UserError(f"items must be up to {MAX_ITEMS} tables, each under a line [[items]].")
        if isinstance(table.get("hours"), str):
            table["hours"] = [table["hours"]]
        loaded, items = LoadedShow(from_table(Show, table, folder), scenes, folder), []
        for number, entry in enumerate(entries, 1):
            with error_prefix(f"item {number}"):
                items.append(item := from_table(ShowItem, entry, folder))
                if item.scene and (needs_scripts or not loaded.lacks_script(item)):
                    loaded.setup_of(item, 0)  # checks its settings
    return replace(loaded, show=replace(loaded.show, items=tuple(items) or make_tour(scenes).show.items))


def find_file_problems(loaded: LoadedShow, checker: FileChecker) -> Iterator[str]:
    """A message for each file that the show names and that is missing or cannot be read."""
    for number, item in enumerate(loaded.show.items, 1):
        problems = []
        try:
            problems += [("music", checker.file_problem(song, SONG_FILE["reader"])) for song in item.songs()]
        except UserError as error:
            problems.append(("music", str(error)))
        try:
            found = checker.problems(loaded.setup_of(item, 0), skip=("music", "beats") if item.music else ())
            problems += [(f"{'setup' if item.setup else 'settings'}.{name}", problem) for name, problem in found]
        except UserError as error:
            problems.append(("setup", str(error)))
        yield from (f"item {number}, {key}: {problem}" for key, problem in problems if problem)


def add_to_show(path: Path, setup: Setup, scenes: Sequence[SceneType]) -> int:
    """Appends a setup to a show, or starts one, and returns the item's number. Comments and layout are kept."""
    text = tomli_w.dumps({"format": f"beatstage-{FORMAT.name}", "version": FORMAT.version})
    if path.exists():
        read_show(path, scenes, needs_scripts=False)
        text = read_text(path, MAX_DOCUMENT_BYTES)
    setup = replace(setup, settings=without_streams(setup.settings))
    item, defaults = setup_to_table(setup, path.parent.resolve()), to_table(setup.scene.settings_type())
    del item["playback"]
    settings = item["settings"].items()
    item["settings"] = {key: value for key, value in settings if value != defaults.get(key) or key == "seed"}
    text = text.rstrip() + "\n\n" + tomli_w.dumps({"items": item}).replace("[items]", "[[items]]", 1)
    try:
        count = len(tomllib.loads(text)["items"])
        content = text.encode()
    except ValueError:
        raise file_error(path, "nothing can be added to it. Write each item under a line [[items]].") from None
    if len(content) > MAX_DOCUMENT_BYTES or count > MAX_ITEMS:
        raise file_error(path, "it is full. Start another show, or list saved setups in it.")
    with atomic_write(path) as draft:
        draft.write_bytes(content)
    return count


@dataclass(frozen=True, eq=False)
class PreparedItem:
    """An item that has been built, and is ready to play."""

    setup: Setup
    build_result: BuildResult
    gain: float  # that levels its song's loudness; 0 if the show is muted
    duration: float | None
    caption: str


@dataclass(frozen=True)
class Playlist:
    """The endless order in which a show's items play, in rounds that hold each item once.

    A position counts the items played since the start. The item, its seed and its song follow from the position and
    `seed` alone, so a restarted process carries on from any position.
    """

    loaded: LoadedShow
    seed: int

    def item_at(self, position: int) -> int:
        """The index of the item that plays at a position."""
        return self._choose(position, len(self.loaded.show.items), 0)

    def setup_at(self, position: int, index: int) -> Setup:
        """The setup of the item `index`, with the seed and the song that it has in that position's round."""
        item, round_number = self.loaded.show.items[index], position // len(self.loaded.show.items)
        songs = item.songs()
        song = songs[self._choose(round_number + index, len(songs), 1 + index)] if songs else None
        return self.loaded.setup_of(item, (self.seed + round_number) % SEEDS, song)

    def prepare(self, position: int, index: int, progress: Progress) -> PreparedItem:
        """Builds the item `index` for a position. Runs in a worker process."""
        item, setup = self.loaded.show.items[index], self.setup_at(position, index)
        result = build(setup, progress)
        gain = normalisation_gain(result.song.sound) if result.song.sound and not self.loaded.show.muted else 0.0
        return PreparedItem(setup, result, gain, item.duration, item.caption.replace("{song}", result.song.title))

    def _choose(self, position: int, count: int, salt: int) -> int:
        """Which of `count` things is at a position. Each comes once a round, and never twice running."""
        round_number, slot = divmod(position, count)
        if not self.loaded.show.shuffle or count < 3:
            return slot
        order = np.random.default_rng([self.seed, salt, round_number + 1]).permutation(count)
        previous_order = np.random.default_rng([self.seed, salt, round_number]).permutation(count)
        if order[0] == previous_order[-1]:
            order[:2] = order[1::-1]
        return int(order[slot])


@dataclass(frozen=True)
class OpeningHours:
    """A span of local time on some days of the week."""

    days: frozenset[int]  # on which it opens; Monday is 0
    opens: int  # minutes from midnight
    duration: int  # minutes, which may run past the next midnight

    @classmethod
    def parse(cls, text: str) -> "OpeningHours":
        """Reads such text as "Mon-Fri 09:00-17:30" or "tue, thu 9am to 5pm", and refuses an ambiguous "9-5"."""
        try:
            if not (match := _HOURS.fullmatch(text.strip().lower()[:200])):
                raise ValueError(text)
            days, opening, closing = match[1], match.groups()[1:4], match.groups()[4:]
            opens, closes = _parse_time(*opening), _parse_time(*closing)
            is_explicit = closing[2] or closing[0].startswith("0")  # by am or pm, or as a 24-hour time
            if 0 < closes <= opens <= NOON and not is_explicit:
                raise UserError(f"{quote(text)} could end that afternoon or that night. Add am or pm to both times.")
            return cls(_parse_days(days), opens, (closes - opens - 1) % DAY + 1)
        except ValueError:
            raise UserError(f'{quote(text)} are no opening hours. Write "Mon-Fri 09:00-17:30".') from None

    def includes(self, moment: datetime) -> bool:
        minute = moment.weekday() * DAY + moment.hour * 60 + moment.minute
        return any((minute - day * DAY - self.opens) % (7 * DAY) < self.duration for day in self.days)


def _parse_time(hour: str, minute: str | None, am_pm: str | None) -> int:
    """Minutes from midnight."""
    minutes = 60 * (int(hour) % 12 + 12 * (am_pm == "pm") if am_pm else int(hour)) + int(minute or 0)
    if minutes > DAY or int(minute or 0) > 59 or (am_pm and int(hour) > 12):
        raise ValueError(hour)
    return minutes


def _parse_days(text: str) -> frozenset[int]:
    """The weekdays in a list of days and ranges, such as "mon, fri-sun"."""
    days: set[int] = set()
    for part in re.split("[,&]", "mon-sun" if text in ("", "daily") else text):
        ends = [_parse_day(name.strip(" .")) for name in re.split(_TO, part, maxsplit=1)]
        days |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    return frozenset(days)


def _parse_day(name: str) -> int:
    """The weekday whose name starts with these two or more letters. Raises `ValueError` if there is none."""
    return [len(name) > 1 and day.startswith(name) for day in DAY_NAMES].index(True)
