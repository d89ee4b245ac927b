"""Tells what kind a file is, without parsing it."""

import mmap
from contextlib import suppress
from pathlib import Path

GLTF_SUFFIXES = (".gltf", ".glb", ".vrm", ".vrma")


def has_json_key(key: str, path: Path) -> bool:
    """Whether `key` occurs in double quotes in a file's bytes. False if it cannot be read: its reader will say why."""
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(f'"{key}"'.encode()) >= 0
    return False
