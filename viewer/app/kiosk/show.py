"""A show: what the kiosk plays and when, and the TOML file that holds it."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import tomli_w

from viewer.app.checking import FileChecker
from viewer.app.kiosk.hours import Hours
from viewer.app.opening import with_files
from viewer.app.setup import Setup, read_setup, setup_from_table, setup_to_table
from viewer.errors import UserError, check_range, file_error
from viewer.music.song import AUDIO_SUFFIXES
from viewer.render.quality import QualityName
from viewer.scene.live import without_streams
from viewer.scene.protocol import SceneType
from viewer.scene.settings import SONG_FILE
from viewer.storage.documents import MAX_BYTES, DocumentFormat, from_table, to_table
from viewer.storage.files import read_text, written_whole

FORMAT = DocumentFormat("show", 1)
MAX_ITEMS, MAX_CAPTION = 500, 200
DURATIONS = (1, 86_400)  # seconds


@dataclass(frozen=True)
class Item:
    scene: str = ""  # with the next three, as in a setup; a scene with none of them is as on the tour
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
            check_range("duration", self.duration, *DURATIONS)
        if len(self.caption) > MAX_CAPTION:
            raise UserError(f"caption is over {MAX_CAPTION} letters long. Shorten it.")

    def songs(self) -> list[Path]:
        """As they are on the disk now."""
        if self.music is None or not os.path.isdir(self.music):  # noqa: PTH112, since Path's may raise
            return [self.music] if self.music else []
        files = (Path(folder, name) for folder, _, names in os.walk(self.music) for name in names if name[0] != ".")
        if songs := sorted(file for file in files if file.suffix.lower() in AUDIO_SUFFIXES):
            return songs
        raise file_error(self.music, "this folder holds no songs. Add some, or choose another.")


@dataclass(frozen=True)
class Show:
    items: tuple[Item, ...] = ()
    shuffle: bool = False
    hours: tuple[str, ...] = ()  # always open, with none
    muted: bool = False
    crossfade: float = 2.0  # seconds
    limit_flashing: bool = True
    visitors: bool = False  # may pick a scene and move the camera
    idle: float = 45.0  # seconds, after which the show takes over from a visitor
    pin: str | int = ""
    monitor: int = 0
    quality: QualityName | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        for name, limits in {"crossfade": (0, 20), "idle": (2, 3600), "monitor": (0, 64)}.items():
            check_range(name, getattr(self, name), *limits)
        if self.pin != "" and not (str(self.pin).isascii() and str(self.pin).isdigit() and len(str(self.pin)) <= 12):
            raise UserError('pin must be up to 12 digits. Write pin = "1234".')
        with _about("hours"):
            self.is_open(datetime.now())

    def is_open(self, moment: datetime) -> bool:
        return not self.hours or any(span.include(moment) for span in self._spans)

    @cached_property
    def _spans(self) -> list[Hours]:
        return [Hours.parse(text) for text in self.hours]


@dataclass(frozen=True)
class Bill:
    """A show, with all that is needed to make sense of its items."""

    show: Show
    scenes: Sequence[SceneType]
    folder: Path = Path()  # from which its settings name files

    def setup_of(self, item: Item, seed: int, song: Path | None = None) -> Setup:
        """`seed` is for an item that has none of its own."""
        if item.setup:
            setup = read_setup(item.setup, self.scenes)
        else:
            table = {"scene": item.scene, "settings": {"seed": seed} | item.settings, "camera": item.camera}
            setup = setup_from_table(table | {"beats": item.beats}, self.folder, self.scenes)
            setup = replace(setup, settings=(not item.settings and setup.scene.on_tour(seed)) or setup.settings)
        if song:
            setup = with_files(setup, setup.settings.describe()["music"], [song])
        settings = without_streams(setup.settings)
        return replace(setup, settings=setup.scene.calmed(settings) if self.show.limit_flashing else settings)


def tour(scenes: Sequence[SceneType]) -> Bill:
    items = (Item(scene.name, caption=scene.title) for scene in scenes if scene.on_tour(0))
    return Bill(Show(tuple(items), visitors=True), scenes)


def read_show(path: Path, scenes: Sequence[SceneType]) -> Bill:
    """Checks all but the other files that it names, which may come and go while it runs."""
    table, folder = FORMAT.read(path), path.resolve().parent
    with _about(str(path)):
        tables = table.pop("items", [])
        if not (isinstance(tables, list) and len(tables) <= MAX_ITEMS and all(isinstance(it, dict) for it in tables)):
            raise UserError(f"items must be up to {MAX_ITEMS} tables, each under a line [[items]].")
        if isinstance(table.get("hours"), str):
            table["hours"] = [table["hours"]]
        bill, items = Bill(from_table(Show, table, folder), scenes, folder), []
        for number, own in enumerate(tables, 1):
            with _about(f"item {number}"):
                items.append(item := from_table(Item, own, folder))
                if item.scene:
                    bill.setup_of(item, 0)
    return replace(bill, show=replace(bill.show, items=tuple(items) or tour(scenes).show.items))


def unusable_files(bill: Bill, checker: FileChecker) -> Iterator[str]:
    """A message for each file that the show names and that is missing or cannot be read."""
    for number, item in enumerate(bill.show.items, 1):
        problems = []
        try:
            problems += [("music", checker.problem_with(song, SONG_FILE["reader"])) for song in item.songs()]
        except UserError as error:
            problems.append(("music", str(error)))
        try:
            found = checker.problems(bill.setup_of(item, 0), sparing=("music", "beats") if item.music else ())
            problems += [(f"{'setup' if item.setup else 'settings'}.{name}", problem) for name, problem in found]
        except UserError as error:
            problems.append(("setup", str(error)))
        yield from (f"item {number}, {key}: {problem}" for key, problem in problems if problem)


def add_to_show(path: Path, setup: Setup, scenes: Sequence[SceneType]) -> int:
    """Returns the new item's number. The rest of the file stays as it was written, comments and all."""
    if setup.scene not in scenes:
        raise file_error(path, "a show cannot hold a script, since no data file may run code. Render a video of it.")
    text = tomli_w.dumps({"format": f"beatstage-{FORMAT.name}", "version": FORMAT.version})
    if path.exists():
        read_show(path, scenes)
        text = read_text(path, MAX_BYTES)
    setup = replace(setup, settings=without_streams(setup.settings))
    item, usual = setup_to_table(setup, path.parent.resolve()), to_table(setup.scene.settings_type())
    del item["playback"]
    item["settings"] = {key: it for key, it in item["settings"].items() if it != usual.get(key) or key == "seed"}
    text = text.rstrip() + "\n\n" + tomli_w.dumps({"items": item}).replace("[items]", "[[items]]", 1)
    try:
        count = len(tomllib.loads(text)["items"])
        content = text.encode()
    except ValueError:
        raise file_error(path, "nothing can be added to it. Write each item under a line [[items]].") from None
    if len(content) > MAX_BYTES or count > MAX_ITEMS:
        raise file_error(path, "it is full. Start another show, or list saved setups in it.")
    with written_whole(path) as draft:
        draft.write_bytes(content)
    return count


@contextmanager
def _about(place: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None
