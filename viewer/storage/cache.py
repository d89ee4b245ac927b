"""The one disk cache: results of slow work, under a size cap. Anything in it can be made again."""

import hashlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from viewer.storage.files import MEGABYTE, content_hash, written_whole
from viewer.storage.folders import ASSETS, user_folder
from viewer.storage.sources import folder_digest, source_digest

CAP_BYTES = 2000 * MEGABYTE
FORMAT_VERSION = 1
T = TypeVar("T")


def cache_key(module: str, *inputs: object) -> str:
    """A name for what the loaded `module` makes from `inputs`, among which a path stands for its file's content.

    It changes with the source of that module and of all that it imports, and with Beatstage's assets.
    """
    digest = hashlib.sha256((source_digest(module) + folder_digest(ASSETS)).encode())
    for part in inputs:
        digest.update(repr(content_hash(part) if isinstance(part, Path) else part).encode() + b"\0")
    return digest.hexdigest()[:32]


def cached(name: str, write: Callable[[Path], object], read: Callable[[Path], T]) -> T:
    """`read` of the entry `name`, after `write` has made it if it is missing or damaged."""
    entry = cache_folder() / name
    with suppress(Exception):  # damage shows as any error at all, depending on where it fell
        value = read(entry)
        mark_used(entry)
        return value
    with written_whole(entry) as draft:
        write(draft)
    _evict_oldest(entry)
    return read(entry)


def cached_arrays(key: str, make: Callable[[], Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """What `make` returns, as arrays by name."""

    def write(draft: Path) -> None:
        arrays = make()
        with draft.open("wb") as file:
            np.savez(file, **arrays)

    def read(entry: Path) -> dict[str, np.ndarray]:
        with np.load(entry) as stored:
            return dict(stored)

    return cached(f"{key}.npz", write, read)


def cached_folder(name: str) -> Path:
    """An entry that a library fills with files of its own. It is counted and evicted as one."""
    entry = cache_folder() / name
    if entry.is_dir():
        mark_used(entry)
    else:
        with suppress(OSError):  # the library then finds another place
            entry.mkdir(exist_ok=True)
        _evict_oldest(entry)
    return entry


def mark_used(entry: Path) -> None:
    """Moves an entry to the back of the queue for eviction."""
    with suppress(OSError):
        os.utime(entry)


def cache_folder() -> Path:
    """The user's cache folder or, where that cannot be written, one among the temporary files."""
    folder = user_folder("cache") / f"v{FORMAT_VERSION}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        folder = Path(tempfile.gettempdir()) / f"beatstage-{zlib.crc32(bytes(folder)):08x}"
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def size_of(entry: Path) -> int:
    """Bytes in a file, or in all the files below a folder."""
    with suppress(OSError):  # another Beatstage may be writing or evicting it
        return sum(map(size_of, entry.iterdir())) if entry.is_dir() else entry.stat().st_size
    return 0


def _evict_oldest(newest: Path) -> None:
    with suppress(OSError):  # another Beatstage may be evicting too; the next write catches up
        entries = sorted((entry.stat().st_mtime, size_of(entry), entry) for entry in newest.parent.iterdir())
        excess = sum(size for _, size, _ in entries) - CAP_BYTES
        for _, size, entry in entries:
            if excess > 0 and entry != newest:
                with suppress(PermissionError):  # Windows keeps a file that is open or mapped
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                    excess -= size
