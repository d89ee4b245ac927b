"""Reads users' files safely: size limits, text encodings, overwrite protection and Windows network shares."""

import hashlib
import math
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path, PurePath

from viewer.errors import UserError, file_error
from viewer.storage.folders import user_folder

MEGABYTE = 1_000_000
# Marks the words from which an encoding is guessed: those with a katakana or with two different non-ASCII bytes in a
# row, unless both are dashes, dots or the like. Pages of numbers would swamp them, and a lone accent fits any script.
_NON_LATIN = re.compile(rb"\x83[@-~]|(?![\x95-\x97\xa0\xa6\xaf\xb7\xbc-\xbe\xd7]{2})([\x80-\xff])(?!\1)[\x80-\xff]")
_SHARE = re.compile(r"\\\\(?!\?\\[a-z]:$)", re.IGNORECASE)  # \\?\C: is the long spelling of a local drive
_protected_inputs: list[set[Path]] = []  # the files read so far in each open `protect_inputs` block


def read_text(path: Path, max_bytes: int) -> str:
    """Reads a text file in any encoding. Refuses a binary file, and whatever `check_readable` refuses."""
    check_readable(path, max_bytes)
    if "\0" in (text := decode_text(path.read_bytes())):
        raise file_error(path, "this is not a text file. Check its type, or save it again as UTF-8.")
    return text


def decode_text(content: bytes) -> str:
    """Decodes text whose encoding is unknown. A wrong guess garbles some letters, and never fails."""
    if content.isascii():
        return content.decode()
    import chardet

    lines = (line for line in content.splitlines() if not line.isascii())
    words = b" ".join(filter(_NON_LATIN.search, (word for line in lines for word in re.findall(rb"[@-\xff]+", line))))
    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(words, encoding_era=era, prefer_superset=True, empty_input_encoding="cp1252")
    return content.decode(guess["encoding"] or "utf-8", errors="replace")


def check_readable(path: Path, max_bytes: float = math.inf) -> None:
    """Refuses a file that is missing, unreadable, empty or too large, without reading it."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise file_error(path, "this is a folder or a device, not a file. Choose a file.")
        _register_input(path)
        path.open("rb").close()
    except OSError as error:
        raise file_error(path, f"{error.strerror}. Check the path and its permissions.") from None
    if status.st_size == 0:
        raise file_error(path, "the file is empty. Export or download it again.")
    if status.st_size > max_bytes:
        size, limit = status.st_size / MEGABYTE, max_bytes / MEGABYTE
        raise file_error(path, f"{size:,.0f} MB is over the limit of {limit:,.0f} MB. Split it into parts.")


def read_file_start(path: Path) -> bytes:
    """Reads the first 64 bytes of a file, which are enough to tell its type."""
    with path.open("rb") as file:
        return file.read(64)


def content_hash(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    _register_input(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def walk_files(folder: Path, max_entries: int) -> Iterator[Path]:
    """Yields the visible files below `folder`, following links that do not lead back up. Refuses too large a tree."""
    count = 0
    for parent, subfolders, files in os.walk(folder, followlinks=True):
        here = Path(parent).resolve()
        visible = [name for name in subfolders if name[0] != "."]
        subfolders[:] = [name for name in visible if not here.is_relative_to((here / name).resolve())]
        if (count := count + len(files) + 1) > max_entries:
            raise file_error(folder, f"over the limit of {max_entries:,} files. Choose a subfolder.")
        yield from (Path(parent, name) for name in files if name[0] != ".")


@contextmanager
def protect_inputs() -> Iterator[set[Path]]:
    """Within the block, refuses to overwrite any file that has been read in it. Yields the set of those files."""
    _protected_inputs.append(inputs := set[Path]())
    try:
        yield inputs
    finally:
        _protected_inputs.pop()


def check_not_input(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses an output that is one of `inputs` or a protected input, by any spelling or link."""
    if os.path.exists(path):  # noqa: PTH110, since Path's may raise
        name = path.resolve().name.casefold()
        for file in chain(map(Path.resolve, inputs), *_protected_inputs):
            if file.name.casefold() == name and file.exists() and path.samefile(file):
                raise file_error(path, "this is one of the files being read, and would be lost. Choose another name.")


def check_writable(path: Path) -> None:
    """Refuses an unusable output path. Call it before slow work, whose result would otherwise be lost."""
    if path.is_dir() or not path.parent.is_dir():
        raise file_error(path, "this is a folder, or lies in one that is not there. Name a file in a folder that is.")
    check_not_input(path)


def check_share(path: PurePath, folder: PurePath) -> None:
    r"""Refuses a path on an untrusted Windows share, such as \\host\music, without connecting to it.

    Windows connects to the host, and offers it the user's login, as soon as such a path is looked at. So a document in
    `folder` may name only its own share and those from which the user has opened a file.
    """
    is_foreign = _SHARE.match(path.drive) and path.drive.casefold() != folder.drive.casefold()
    if is_foreign and not _trust_marker(path).exists():
        advice = "If you trust that share, open any file from it once, and then this one again."
        raise UserError(f"it names a file on another computer, in {path.drive}. {advice}")


def trust_share(path: PurePath) -> None:
    """Marks the Windows share that `path` is on as trusted, if it is on one."""
    if _SHARE.match(path.drive) and not (marker := _trust_marker(path)).exists():
        with suppress(OSError):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()


def _trust_marker(path: PurePath) -> Path:
    return user_folder("state") / "shares" / hashlib.sha256(ascii(path.drive.casefold()).encode()).hexdigest()[:32]


def _register_input(path: Path) -> None:
    trust_share(path.absolute())
    for inputs in _protected_inputs:
        inputs.add(path.resolve())
