"""The folders that a file dialog offers at its side: the user's own, the drives, and those used lately."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import platformdirs
import psutil

MOST_RECENT = 5
_MOUNTED_BELOW = ("/Volumes/", "/media/", "/mnt/", "/run/media/")  # where macOS and Linux put the user's drives
_USUAL = ("desktop", "documents", "downloads", "music", "videos")


def places(recent_files: Iterable[str]) -> dict[str, list[tuple[str, Path]]]:
    """By heading, each folder with its label. A heading that has none is left out."""
    usual = (getattr(platformdirs, f"user_{kind}_path")() for kind in _USUAL)
    own = [folder for folder in _existing(usual) if folder != Path.home()]
    recent = _existing(Path(file).parent for file in recent_files)[:MOST_RECENT]
    groups = {
        "Recent": [(folder.name or str(folder), folder) for folder in recent],
        "Places": [("Home", Path.home()), *((folder.name, folder) for folder in own)],
        "Drives": _drives(),
    }
    return {heading: folders for heading, folders in groups.items() if folders}


def _existing(folders: Iterable[Path]) -> list[Path]:
    return list(filter(os.path.isdir, dict.fromkeys(folders)))


def _drives() -> list[tuple[str, Path]]:
    """Those on the network too."""
    mounts = sorted({partition.mountpoint for partition in psutil.disk_partitions(all=True)})
    if sys.platform == "win32":
        return [(mount.rstrip("\\"), Path(mount)) for mount in mounts]
    drives = [Path(mount) for mount in mounts if f"{mount}/".startswith(_MOUNTED_BELOW)]
    return [("Computer", Path("/")), *((drive.name, drive) for drive in drives)]
