"""Where Beatstage keeps things: its own data, and the user's. BEATSTAGE_HOME puts all the user's under one folder."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs

_PACKAGE = Path(__file__).parents[1]
_DATA = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent  # in `viewer` when installed, else beside it
ASSETS, SHADERS = _DATA / "assets", _DATA / "shaders"


def user_folder(kind: Literal["config", "state", "cache", "data"]) -> Path:
    if home := os.environ.get("BEATSTAGE_HOME"):
        return Path(home).absolute() / kind
    return Path(getattr(PlatformDirs("beatstage", appauthor=False), f"user_{kind}_dir"))
