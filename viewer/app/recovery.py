"""Keeps the latest setup on disk, with a mark that only a clean exit removes."""

from contextlib import suppress
from pathlib import Path

from viewer.app.setup import Setup, write_setup
from viewer.storage.folders import user_folder


def last_setup_file() -> Path:
    return user_folder("state") / "last-setup.toml"


def keep(setup: Setup) -> None:
    with suppress(OSError):  # then writing fails too, and says why
        user_folder("state").mkdir(parents=True, exist_ok=True)
        _mark().touch()
    write_setup(last_setup_file(), setup)


def clear_crash_mark() -> bool:
    """Whether there was one. Clearing it before reopening means that a setup which crashes is tried only once."""
    try:
        _mark().unlink()
    except OSError:
        return False
    return True


def _mark() -> Path:
    return user_folder("state") / "running"
