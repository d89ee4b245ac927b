"""Files whose names hold the number of the process that keeps them, so that another Beatstage leaves them alone."""

import os
import platform
import re
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import psutil

_COMPUTER = f"{zlib.crc32(os.fsencode(platform.node())):08x}"  # outputs may go to a folder that several share
_OUR_DRAFT = re.compile(rf"\.draft-(\d+)@{_COMPUTER}-.+", re.DOTALL)


def own_file(folder: Path, stem: str, suffix: str) -> Path:
    return folder / f"{stem}.{os.getpid()}{suffix}"


def owner_of(file: Path) -> int | None:
    """The number of the process that named it by `own_file`, or None if that has ended."""
    number = file.stem.rpartition(".")[2]
    return int(number) if number.isdecimal() and _is_running(int(number), file) else None


def abandoned_files(folder: Path, pattern: str) -> list[Path]:
    """Those whose process has ended, in order of name."""
    return [file for file in sorted(folder.glob(pattern)) if owner_of(file) is None]


def own_draft(folder: Path, name: str) -> Path:
    """A hidden name for a file or a folder that is not whole yet."""
    return folder / f".draft-{os.getpid()}@{_COMPUTER}-{name[-50:]}"


def remove_abandoned_drafts(folder: Path) -> None:
    """Those of processes on this computer that were killed before they could remove their own."""
    with suppress(OSError):
        for draft in list(folder.glob(".draft-*")):
            if (name := _OUR_DRAFT.fullmatch(draft.name)) and not _is_running(int(name[1]), draft):
                with suppress(OSError):
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _is_running(number: int, file: Path) -> bool:
    if number == os.getpid():
        return True
    try:
        owner = psutil.Process(number)
        is_namesake = owner.create_time() > file.stat().st_mtime + 2  # numbers are used again
        return owner.status() != psutil.STATUS_ZOMBIE and not is_namesake
    except (OverflowError, OSError, psutil.Error):
        return False
