"""Atomic writes, and files that belong to one process.

Several Beatstages may run at once, and any may be killed. There are no file locks. A file that is still being written
has the writer's process id in its name, so the others leave it alone until that process has ended.
"""

import errno
import os
import platform
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from viewer.errors import file_error
from viewer.storage.files import check_not_input

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_HOST_ID = f"{zlib.crc32(os.fsencode(platform.node())):08x}"  # several computers may write to one shared folder
_LOCAL_DRAFT = re.compile(rf"\.draft-(\d+)@{_HOST_ID}-.+", re.DOTALL)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a draft file beside `path` to write to, and renames it to `path` only if the block succeeds."""
    remove_abandoned_drafts(path.parent)
    draft = draft_path(path.parent, path.name)
    try:
        draft.touch()
        yield draft
        check_not_input(path)
        draft.replace(path)
    except OSError as error:
        advice = "Free some space on that disk." if error.errno in _DISK_FULL else "Choose another place."
        raise file_error(path, f"cannot be written ({error.strerror}). {advice}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def draft_path(folder: Path, name: str) -> Path:
    """A hidden temporary path, for a file or a folder that this process will rename to `name` when it is complete."""
    return folder / f".draft-{os.getpid()}@{_HOST_ID}-{name[-50:]}"


def remove_abandoned_drafts(folder: Path) -> None:
    """Deletes the drafts that killed processes of this computer have left in `folder`."""
    with suppress(OSError):
        for draft in list(folder.glob(".draft-*")):
            if (match := _LOCAL_DRAFT.fullmatch(draft.name)) and not _is_owner_running(int(match[1]), draft):
                with suppress(OSError):
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def process_file(folder: Path, stem: str, suffix: str) -> Path:
    """The path STEM.PID.SUFFIX, for a file that this process keeps writing, such as an autosave."""
    return folder / f"{stem}.{os.getpid()}{suffix}"


def owner_pid(file: Path) -> int | None:
    """The id of the process that owns a `process_file`, or None if that process has ended."""
    pid = file.stem.rpartition(".")[2]
    return int(pid) if pid.isdecimal() and _is_owner_running(int(pid), file) else None


def abandoned_files(folder: Path, pattern: str) -> list[Path]:
    """The files that match a glob `pattern` and have no running owner, sorted by name."""
    return [file for file in sorted(folder.glob(pattern)) if owner_pid(file) is None]


def _is_owner_running(pid: int, file: Path) -> bool:
    if pid == os.getpid():
        return True
    try:
        process = psutil.Process(pid)
        is_pid_reused = process.create_time() > file.stat().st_mtime + 2
        return process.status() != psutil.STATUS_ZOMBIE and not is_pid_reused
    except (OverflowError, OSError, psutil.Error):
        return False
