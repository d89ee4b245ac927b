"""The folders of Beatstage's own data and of the user's."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs

_PACKAGE = Path(__file__).parents[1]
_DATA = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent  # in `viewer` when installed, else beside it
ASSETS, SHADERS = _DATA / "assets", _DATA / "shaders"


def user_folder(kind: Literal["config", "state", "cache", "data"]) -> Path:
    """The platform's usual folder of that kind, or one under BEATSTAGE_HOME if that is set. It may not exist yet."""
    if home := os.environ.get("BEATSTAGE_HOME"):
        return Path(home).absolute() / kind
    return Path(getattr(PlatformDirs("beatstage", appauthor=False), f"user_{kind}_dir"))
