"""The libraries of real mocap that can be fetched. assets/downloads.tsv lists their files."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from viewer.storage.folders import ASSETS, user_folder

_CMU = (
    "The data used in this project was obtained from mocap.cs.cmu.edu. The database was created with funding from "
    "NSF EIA-0196217. It is free for all uses, and may not be resold as data."
)
_ABOUT = {
    "dance": ("Salsa, Indian and modern dance", f"{_CMU} BVH conversion by Bruce Hahne (cgspeed.com)."),
    "locomotion": (
        "Walking, running, turning and lifting",
        f"{_CMU} Also the Open Motion Project of ACCAD, The Ohio State University, under CC BY 3.0.",
    ),
}
_TRUE_RATES = {"cmu_60_61_salsa_daz": 60.0}  # by folder; these files say 120


@dataclass(frozen=True)
class Download:
    file: str  # with slashes, from the library's own name down
    size: int
    sha256: str
    url: str


@dataclass(frozen=True)
class Offer:
    name: str
    summary: str
    credit: str
    downloads: tuple[Download, ...]

    @property
    def folder(self) -> Path:
        return user_folder("data") / "libraries" / self.name

    @property
    def is_fetched(self) -> bool:
        """The folder appears only when it is complete."""
        return self.folder.is_dir()

    @property
    def size(self) -> int:
        return sum(download.size for download in self.downloads)


@cache
def offers() -> dict[str, Offer]:
    with (ASSETS / "downloads.tsv").open(encoding="utf-8") as file:
        rows = [
            Download(row["file"], int(row["bytes"]), row["sha256"], row["url"])
            for row in csv.DictReader(file, delimiter="\t")
        ]
    return {
        name: Offer(name, *about, tuple(row for row in rows if row.file.startswith(f"{name}/")))
        for name, about in _ABOUT.items()
    }


def true_rate(sha256: str) -> float | None:
    """The frame rate of a listed file whose header is known to be wrong, wherever the user's copy came from."""
    listed = (download for offer in offers().values() for download in offer.downloads if download.sha256 == sha256)
    return next((_TRUE_RATES.get(download.file.split("/")[1]) for download in listed), None)
