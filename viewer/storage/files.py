"""Reading users' files within limits, and writing files that appear whole or not at all."""

import errno
import hashlib
import math
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from viewer.errors import file_error
from viewer.storage.owners import own_draft, remove_abandoned_drafts
from viewer.storage.shares import trust_share

MEGABYTE = 1_000_000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
# An encoding is guessed from the words that have a katakana or two different bytes beyond ASCII in a row, unless both
# are dashes, dots or the like. Pages of numbers would drown those, and a lone accent looks like a word of any script.
_TELLING = re.compile(rb"\x83[@-~]|(?![\x95-\x97\xa0\xa6\xaf\xb7\xbc-\xbe\xd7]{2})([\x80-\xff])(?!\1)[\x80-\xff]")
_protected: list[set[Path]] = []  # for each `protecting_inputs` block that is open, what has been read in it


@contextmanager
def protecting_inputs() -> Iterator[set[Path]]:
    """Collects the user's files that are read in the block, however indirectly. None of them can be written in it."""
    _protected.append(inputs := set[Path]())
    try:
        yield inputs
    finally:
        _protected.pop()


def check_not_input(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses an output that is one of `inputs` or of the protected files, by any spelling or link."""
    if os.path.exists(path):  # noqa: PTH110, since Path's may raise
        name = path.resolve().name.casefold()
        for file in chain(map(Path.resolve, inputs), *_protected):
            if file.name.casefold() == name and file.exists() and path.samefile(file):
                raise file_error(path, "this is one of the files being read, and would be lost. Choose another name.")


def check_readable(path: Path, max_bytes: float = math.inf) -> None:
    """Refuses a file that is missing, unreadable, empty or too large, without reading it."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise file_error(path, "this is a folder or a device, not a file. Choose a file.")
        _note_input(path)
        path.open("rb").close()
    except OSError as error:
        raise file_error(path, f"{error.strerror}. Check the path and its permissions.") from None
    if status.st_size == 0:
        raise file_error(path, "the file is empty. Export or download it again.")
    if status.st_size > max_bytes:
        size, limit = status.st_size / MEGABYTE, max_bytes / MEGABYTE
        raise file_error(path, f"{size:,.0f} MB is over the limit of {limit:,.0f} MB. Split it into parts.")


def check_writable(path: Path) -> None:
    """Before slow work, whose result would otherwise be lost."""
    if path.is_dir() or not path.parent.is_dir():
        raise file_error(path, "this is a folder, or lies in one that is not there. Name a file in a folder that is.")
    check_not_input(path)


def decode_text(content: bytes) -> str:
    """Text in whatever encoding it was saved in. A wrong guess garbles some letters, and never fails."""
    if content.isascii():
        return content.decode()
    import chardet

    lines = (line for line in content.splitlines() if not line.isascii())
    words = b" ".join(filter(_TELLING.search, (word for line in lines for word in re.findall(rb"[@-\xff]+", line))))
    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(words, encoding_era=era, prefer_superset=True, empty_input_encoding="cp1252")
    return content.decode(guess["encoding"] or "utf-8", errors="replace")


def read_text(path: Path, max_bytes: int) -> str:
    check_readable(path, max_bytes)
    if "\0" in (text := decode_text(path.read_bytes())):
        raise file_error(path, "this is not a text file. Check its type, or save it again as UTF-8.")
    return text


def files_below(folder: Path, most: int) -> Iterator[Path]:
    """All but hidden ones, through links that do not lead back up. Refuses more than `most` files and folders."""
    seen = 0
    for place, subfolders, files in os.walk(folder, followlinks=True):
        here = Path(place).resolve()
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and not here.is_relative_to((here / name).resolve())
        ]
        if (seen := seen + len(files) + 1) > most:
            raise file_error(folder, f"over the limit of {most:,} files. Choose a subfolder.")
        yield from (Path(place, name) for name in files if name[0] != ".")


def start_of(path: Path) -> bytes:
    """Enough of a file to tell its type by."""
    with path.open("rb") as file:
        return file.read(64)


def content_hash(path: Path) -> str:
    """Its SHA-256, in hexadecimal."""
    _note_input(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a draft beside `path` to write to, which replaces `path` only if the block succeeds."""
    remove_abandoned_drafts(path.parent)
    draft = own_draft(path.parent, path.name)
    try:
        draft.touch()
        yield draft
        check_not_input(path)
        draft.replace(path)
    except OSError as error:
        advice = "Free some space on that disk." if error.errno in _NO_ROOM else "Choose another place."
        raise file_error(path, f"cannot be written ({error.strerror}). {advice}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _note_input(path: Path) -> None:
    trust_share(path.absolute())
    for inputs in _protected:
        inputs.add(path.resolve())
