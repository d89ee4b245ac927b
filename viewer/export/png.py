"""Writes a PNG still, or a numbered sequence whose files appear all together or not at all."""

import itertools
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.storage.atomic import atomic_write, draft_path, remove_abandoned_drafts
from viewer.storage.files import check_not_input

DEFAULT_SEQUENCE_NAME = "frame_%05d.png"  # when only a folder is given
# "%04d" or "####". One "#" is left to names such as "C#.png", and "%d" before a letter to such as "100%done.png".
_PLACEHOLDER = re.compile(r"%(\d{0,2})d(?![a-zA-Z])|#{2,}")
# PNG text in each frame of a sequence, by which a later render knows that it may replace the file.
_TAG_KEY, _TAG_VALUE = "Software", "Beatstage sequence"


@dataclass(frozen=True)
class SequencePattern:
    """The names of a sequence's files: a prefix, the frame number padded to `digits`, and a suffix."""

    folder: Path
    prefix: str
    digits: int
    suffix: str

    @classmethod
    def parse(cls, path: Path) -> "SequencePattern | None":
        """The pattern in a name such as "shot_####.png" or "%04d.png", or None if the name has no placeholder."""
        if not (match := _PLACEHOLDER.search(path.name)):
            return None
        if _PLACEHOLDER.search(path.name, match.end()):
            raise file_error(path, "the name has two places for the frame's number. Keep one.")
        digits = len(match[0]) if match[1] is None else int(match[1] or 1)
        return cls(path.parent, path.name[: match.start()], digits, path.name[match.end() :])

    def frame_path(self, index: int) -> Path:
        return self.folder / f"{self.prefix}{index:0{self.digits}}{self.suffix}"

    def files_to_replace(self, count: int) -> list[Path]:
        """All the frames of the earlier render that `count` new ones replace. Refuses to replace any other file."""
        files = [file for file in map(self.frame_path, range(count)) if os.path.lexists(file)]
        if other := next((file for file in files if not _is_sequence_frame(file)), None):
            raise file_error(other, "this is no frame of an earlier render, and would be lost. Choose another name.")
        files += itertools.takewhile(_is_sequence_frame, map(self.frame_path, itertools.count(count)))
        for file in files:
            check_not_input(file)
        return files


def write_png(path: Path, pixels: np.ndarray) -> None:
    """Writes one picture from uint8 (height, width, 3 or 4)."""
    from PIL import Image

    with atomic_write(path) as draft:
        Image.fromarray(pixels).save(draft, "PNG")


def write_sequence(pattern: SequencePattern, pictures: Iterable[np.ndarray]) -> None:
    """Writes the pictures to a hidden draft folder, then moves them all into place. Makes their folder if need be."""
    from PIL import Image, PngImagePlugin

    folder, tag = pattern.folder, PngImagePlugin.PngInfo()
    tag.add_text(_TAG_KEY, _TAG_VALUE)
    draft = draft_path(folder if folder.is_dir() else folder.parent, "frames")
    remove_abandoned_drafts(folder)
    remove_abandoned_drafts(folder.parent)
    new, old, files = draft / "new", draft / "old", list[Path]()
    try:
        new.mkdir(parents=True)
        old.mkdir()
        for index, pixels in enumerate(pictures):
            files.append(pattern.frame_path(index))
            Image.fromarray(pixels).save(new / files[-1].name, "PNG", pnginfo=tag, compress_level=3)
        if folder.is_dir():
            removals = [(file, old / file.name) for file in pattern.files_to_replace(len(files))]
            _rename_all([*removals, *((new / file.name, file) for file in files)])
        else:
            new.rename(folder)
    except OSError as error:
        raise file_error(folder, f"cannot be written ({error.strerror}). Choose another place.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _rename_all(renames: list[tuple[Path, Path]]) -> None:
    """Renames each source to its target, and rolls them all back if one fails or is interrupted."""
    started = []
    try:
        for source, target in renames:
            started.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.rename(source)
        raise


def _is_sequence_frame(file: Path) -> bool:
    from PIL import Image

    try:
        with Image.open(file, formats=["PNG"]) as image:
            return image.info.get(_TAG_KEY) == _TAG_VALUE
    except (OSError, Image.DecompressionBombError):
        return False
