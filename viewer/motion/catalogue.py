"""The catalogue of public mocap libraries that can be fetched. assets/downloads.tsv lists their files."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from viewer.storage.folders import ASSETS, user_folder

_CMU_CREDIT = (
    "The data used in this project was obtained from mocap.cs.cmu.edu. The database was created with funding from "
    "NSF EIA-0196217. It is free for all uses, and may not be resold as data."
)
_SUMMARIES_AND_CREDITS = {
    "dance": ("Salsa, Indian and modern dance", f"{_CMU_CREDIT} BVH conversion by Bruce Hahne (cgspeed.com)."),
    "locomotion": (
        "Walking, running, turning and lifting",
        f"{_CMU_CREDIT} Also the Open Motion Project of ACCAD, The Ohio State University, under CC BY 3.0.",
    ),
}
_CORRECTED_FPS = {"cmu_60_61_salsa_daz": 60.0}  # by folder; these files say 120


@dataclass(frozen=True)
class Download:
    """One file of a public library."""

    file: str  # with slashes, from the library's own name down
    size: int  # bytes
    sha256: str
    url: str


@dataclass(frozen=True)
class PublicLibrary:
    """A library that can be fetched, with the credit that its licence asks for."""

    name: str
    summary: str
    credit: str
    downloads: tuple[Download, ...]

    @property
    def folder(self) -> Path:
        return user_folder("data") / "libraries" / self.name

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
    return {
        name: PublicLibrary(name, *texts, tuple(row for row in downloads if row.file.startswith(f"{name}/")))
        for name, texts in _SUMMARIES_AND_CREDITS.items()
    }


def corrected_fps(sha256: str) -> float | None:
    """The true frame rate of a listed file whose header is wrong, wherever the user's copy came from."""
    listed = (download for library in public_libraries().values() for download in library.downloads)
    return next((_CORRECTED_FPS.get(each.file.split("/")[1]) for each in listed if each.sha256 == sha256), None)
