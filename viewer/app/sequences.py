"""Numbered PNG files, which appear all together or not at all."""

import itertools
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.storage.files import check_not_input
from viewer.storage.owners import own_draft, remove_abandoned_drafts

# One "#" is left to names such as "C#.png", and "%d" before a letter to such as "100%done.png".
_NUMBER = re.compile(r"%(\d{0,2})d(?![a-zA-Z])|#{2,}")
_IN_FOLDER = "frame_%05d.png"
_MARK = ("Software", "Beatstage sequence")  # text in each file, by which a later render knows that it may replace it


@dataclass(frozen=True)
class Numbering:
    folder: Path
    before: str
    digits: int
    after: str

    @classmethod
    def of(cls, path: Path) -> "Numbering | None":
        """None if the name has no place for a number."""
        places = list(_NUMBER.finditer(path.name))
        if len(places) > 1:
            raise file_error(path, "the name has two places for the frame's number. Keep one.")
        if not places:
            return None
        place = places[0]
        digits = len(place[0]) if place[1] is None else int(place[1] or 1)
        return cls(path.parent, path.name[: place.start()], digits, path.name[place.end() :])

    def file(self, index: int) -> Path:
        return self.folder / f"{self.before}{index:0{self.digits}}{self.after}"

    def replaced(self, count: int) -> list[Path]:
        """The frames of an earlier render that `count` new ones displace. Refuses to displace any other file."""
        taken = [file for file in map(self.file, range(count)) if os.path.lexists(file)]
        if other := next((file for file in taken if not _is_frame(file)), None):
            raise file_error(other, "this is no frame of an earlier render, and would be lost. Choose another name.")
        taken += itertools.takewhile(_is_frame, map(self.file, itertools.count(count)))
        for file in taken:
            check_not_input(file)
        return taken


def frames_in(folder: Path) -> Path:
    """The name of a sequence for which only a folder is given."""
    return folder / _IN_FOLDER


def write_sequence(numbering: Numbering, pictures: Iterable[np.ndarray]) -> None:
    """Makes its folder if need be. Until the last picture is written, all lie in a hidden draft."""
    from PIL import Image, PngImagePlugin

    folder, text = numbering.folder, PngImagePlugin.PngInfo()
    text.add_text(*_MARK)
    draft = own_draft(folder if folder.is_dir() else folder.parent, "frames")
    for place in (folder, folder.parent):
        remove_abandoned_drafts(place)
    new, old, files = draft / "new", draft / "old", list[Path]()
    try:
        new.mkdir(parents=True)
        old.mkdir()
        for index, pixels in enumerate(pictures):
            files.append(numbering.file(index))
            Image.fromarray(pixels).save(new / files[-1].name, "PNG", pnginfo=text, compress_level=3)
        if folder.is_dir():
            leaving = [(file, old / file.name) for file in numbering.replaced(len(files))]
            _move_all([*leaving, *((new / file.name, file) for file in files)])
        else:
            new.rename(folder)
    except OSError as error:
        raise file_error(folder, f"cannot be written ({error.strerror}). Choose another place.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Takes them all back if one fails or is interrupted."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise


def _is_frame(file: Path) -> bool:
    from PIL import Image

    try:
        with Image.open(file, formats=["PNG"]) as image:
            return image.info.get(_MARK[0]) == _MARK[1]
    except (OSError, Image.DecompressionBombError):
        return False
