"""The disk cache for results of slow work. It has a size cap, and evicts the least recently used entries."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from viewer.storage.atomic import atomic_write
from viewer.storage.files import MEGABYTE, content_hash
from viewer.storage.folders import ASSETS, user_folder

MAX_CACHE_BYTES = 2000 * MEGABYTE
FORMAT_VERSION = 1
OUR_PACKAGES = ("viewer", "scenes")
# Matches imports inside functions too. Parsing with `ast` would take a third of a second at each start.
_IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
T = TypeVar("T")


def cache_key(module: str, *inputs: object) -> str:
    """A key for the result that the loaded `module` computes from `inputs`. A path stands for its file's content.

    It changes with the assets and with the source of that module and its imports, so no version number is needed.
    """
    digest = hashlib.sha256((source_digest(module) + folder_digest(ASSETS)).encode())
    for part in inputs:
        digest.update(repr(content_hash(part) if isinstance(part, Path) else part).encode() + b"\0")
    return digest.hexdigest()[:32]


def cached_file(name: str, write: Callable[[Path], object], read: Callable[[Path], T]) -> T:
    """Returns `read` of the cache entry `name`. If the entry is missing or damaged, `write` makes it first."""
    entry = cache_folder() / name
    with suppress(Exception):  # damage can raise any error at all, depending on where it is
        value = read(entry)
        mark_used(entry)
        return value
    with atomic_write(entry) as draft:
        write(draft)
    _evict_oldest(entry)
    return read(entry)


def cached_arrays(key: str, compute: Callable[[], Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Returns the named arrays that are cached under `key`. If there are none, `compute` makes them first."""

    def write(draft: Path) -> None:
        arrays = compute()
        with draft.open("wb") as file:
            np.savez(file, **arrays)

    def read(entry: Path) -> dict[str, np.ndarray]:
        with np.load(entry) as stored:
            return dict(stored)

    return cached_file(f"{key}.npz", write, read)


def cached_folder(name: str) -> Path:
    """A folder in the cache for a library to fill with its own files. It is counted and evicted as one entry."""
    entry = cache_folder() / name
    if entry.is_dir():
        mark_used(entry)
    else:
        with suppress(OSError):  # the library then finds another place
            entry.mkdir(exist_ok=True)
        _evict_oldest(entry)
    return entry


def mark_used(entry: Path) -> None:
    """Makes an entry the most recently used."""
    with suppress(OSError):
        os.utime(entry)


def cache_folder() -> Path:
    """The user's cache folder or, if that cannot be written, one among the temporary files."""
    folder = user_folder("cache") / f"v{FORMAT_VERSION}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        folder = Path(tempfile.gettempdir()) / f"beatstage-{zlib.crc32(bytes(folder)):08x}"
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def disk_usage(entry: Path) -> int:
    """The bytes in a file, or in all the files below a folder."""
    with suppress(OSError):  # another Beatstage may be writing or evicting it
        return sum(map(disk_usage, entry.iterdir())) if entry.is_dir() else entry.stat().st_size
    return 0


def _evict_oldest(newest: Path) -> None:
    """Deletes the least recently used entries until the cache is under its cap, but never `newest`."""
    with suppress(OSError):  # another Beatstage may be evicting too; the next write catches up
        entries = sorted((entry.stat().st_mtime, disk_usage(entry), entry) for entry in newest.parent.iterdir())
        excess = sum(size for _, size, _ in entries) - MAX_CACHE_BYTES
        for _, size, entry in entries:
            if excess > 0 and entry != newest:
                with suppress(PermissionError):  # Windows cannot delete a file that is open or mapped
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                    excess -= size


@cache
def folder_digest(folder: Path) -> str:
    """A digest of the names and contents of all the files below `folder`."""
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(file.relative_to(folder).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()[:32]


@cache
def source_digest(module: str) -> str:
    """A digest of a loaded module's source and of its transitive imports, within Beatstage and its own package."""
    packages = {*OUR_PACKAGES, module.partition(".")[0]}
    digests, pending = {}, [module]
    while pending:
        if (name := pending.pop()) not in digests and name.partition(".")[0] in packages:
            digests[name], imports = _scan_module(name)
            pending += imports
    return hashlib.sha256(b"".join(digest for _, digest in sorted(digests.items()))).hexdigest()[:32]


@cache
def _scan_module(name: str) -> tuple[bytes, tuple[str, ...]]:
    """Returns the SHA-256 of a module's file and the names that it imports. Both are empty if `name` is no module."""
    top_level, *parts = name.split(".")
    if not (top_file := getattr(sys.modules.get(top_level), "__file__", None)):
        return b"", ()
    stem = Path(top_file).parent.joinpath(*parts)
    for file in (Path(f"{stem}.py"), stem / "__init__.py") if parts else (Path(top_file),):
        if file.is_file():
            source = file.read_bytes()
            package = name if file.stem == "__init__" else name.rpartition(".")[0]
            return hashlib.sha256(source).digest(), tuple(_imported_names(source.decode(errors="replace"), package))
    return b"", ()


def _imported_names(source: str, package: str) -> Iterator[str]:
    """The absolute names that `source` imports. `from a import b` gives both a and a.b, since b may be a module."""
    for origin, names, plain in _IMPORT.findall(source):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = f"{package.rsplit('.', dots - 1)[0]}.{origin[dots:]}".rstrip(".")
        yield plain or origin
        yield from (f"{origin}.{word}" for word in re.findall(r"\w+", names))
