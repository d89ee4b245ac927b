"""The catalogue of public mocap libraries that can be fetched. assets/downloads.tsv lists their files.

Wherever a library is a path, None stands for the built-in moves, and `library_path` for one or more of these.
"""

import csv
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from viewer.storage.folders import ASSETS, user_folder

BUILT_IN = "built-in"  # the name by which the user asks for no library
FETCHED_PREFIX = "fetched:"  # before names, where they must never be taken for a folder of the user's

_CMU_TERMS = "Free for all uses, but it may not be resold as data."
_CMU_CREDIT = (
    "The data used in this project was obtained from mocap.cs.cmu.edu. The database was created with funding from "
    "NSF EIA-0196217."
)
_DESCRIPTIONS = {
    "dance": {
        "title": "Studio dance",
        "summary": "Salsa, Indian and modern dance, from CMU",
        "terms": _CMU_TERMS,
        "credit": f"{_CMU_CREDIT} BVH conversion by Bruce Hahne (cgspeed.com).",
    },
    "street": {
        "title": "Street dance",
        "summary": "Ten genres, from hip-hop and house to krump, from AIST++",
        "terms": "CC BY 4.0: free for all uses, with credit.",
        "credit": "AIST++ by Ruilong Li, Shan Yang, David A. Ross and Angjoo Kanazawa (Google LLC), "
        "made from the AIST Dance Video Database.",
    },
    "locomotion": {
        "title": "Real walkers",
        "summary": "Walking, running, turning and lifting, from CMU and ACCAD",
        "terms": f"{_CMU_TERMS} ACCAD's part is CC BY 3.0, which asks for credit.",
        "credit": f"{_CMU_CREDIT} Also the Open Motion Project of ACCAD, The Ohio State University.",
    },
}
_CORRECTED_FPS = {"cmu_60_61_salsa_daz": 60.0}  # by folder; these files say 120


@dataclass(frozen=True)
class Download:
    """One file of a public library."""

    file: str  # with slashes, from the library's own name down
    size: int  # bytes
    sha256: str  # empty for AIST++'s archive, for which none is known
    url: str


@dataclass(frozen=True)
class PublicLibrary:
    """A library that can be fetched, with its terms of use and the credit that they ask for."""

    name: str
    title: str
    summary: str
    terms: str
    credit: str
    downloads: tuple[Download, ...]

    @property
    def folder(self) -> Path:
        return library_path([self.name])

    @property
    def is_fetched(self) -> bool:
        """Whether it has been downloaded. Its folder appears only when it is complete."""
        return self.folder.is_dir()

    @property
    def size(self) -> int:
        """The bytes in all its files."""
        return sum(download.size for download in self.downloads)


@cache
def public_libraries() -> dict[str, PublicLibrary]:
    """Every public library, by name."""
    with (ASSETS / "downloads.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        downloads = [Download(row["file"], int(row["bytes"]), row["sha256"], row["url"]) for row in rows]
    files = {name: tuple(row for row in downloads if row.file.startswith(f"{name}/")) for name in _DESCRIPTIONS}
    return {name: PublicLibrary(name=name, downloads=files[name], **texts) for name, texts in _DESCRIPTIONS.items()}


def library_path(names: Iterable[str]) -> Path:
    """The path that stands for public libraries together, such as .../dance+street. For one, it is its folder."""
    return _libraries_folder() / "+".join(names)


def fetched_library(names: Iterable[str]) -> Path | None:
    """The path for those of the named libraries that have been fetched, or None if none has."""
    fetched = [name for name in names if public_libraries()[name].is_fetched]
    return library_path(fetched) if fetched else None


def libraries_at(path: Path | None) -> list[PublicLibrary]:
    """The public libraries that a path stands for, fetched or not. There are none for a folder of the user's.

    A path to nothing counts by its last part, since it may be a bare name, or their folder on another computer.
    """
    if path is None or (path.parent != _libraries_folder() and os.path.exists(path)):  # noqa: PTH110, as Path's may raise
        return []
    return _libraries_named(path.name)


def parse_library(text: str, folder: Path = Path()) -> str | None:
    """The path for a library as a flag or a setup gives it: a path from `folder`, names joined by +, or "built-in".

    It is None for "built-in". A folder of the user's comes before a name, unless that has `FETCHED_PREFIX`.
    """
    words = text.strip().removeprefix(FETCHED_PREFIX)
    libraries = _libraries_named(words)
    if not libraries and words.casefold() not in (BUILT_IN, "builtin"):
        return text  # without looking at it, since it may be on a share that the user has not allowed
    if FETCHED_PREFIX not in text and os.path.exists(folder / text):  # noqa: PTH110, as Path's may raise
        return text
    return str(library_path(library.name for library in libraries)) if libraries else None


def portable_name(path: Path | None) -> str:
    """What a setup stores for a `library_path`, which then opens on any computer. It is empty for any other path."""
    return FETCHED_PREFIX + path.name if path and path.parent == _libraries_folder() and libraries_at(path) else ""


def corrected_fps(sha256: str) -> float | None:
    """The true frame rate of a listed file whose header is wrong, wherever the user's copy came from."""
    listed = (download for library in public_libraries().values() for download in library.downloads)
    return next((_CORRECTED_FPS.get(each.file.split("/")[1]) for each in listed if each.sha256 == sha256), None)


def _libraries_named(words: str) -> list[PublicLibrary]:
    """The libraries in such words as "dance+street", in the catalogue's order. If any word is no name, none."""
    names = {word.strip() for word in re.split("[+,]", words.casefold())}
    libraries = [library for name, library in public_libraries().items() if name in names]
    return libraries if len(libraries) == len(names) else []


def _libraries_folder() -> Path:
    return Path(os.path.normpath(user_folder("data") / "libraries"))  # as are the paths in a setup
