"""Where Beatstage keeps things. BEATSTAGE_HOME puts all of them under one folder."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs


def user_folder(kind: Literal["config", "state", "cache", "data"]) -> Path:
    if home := os.environ.get("BEATSTAGE_HOME"):
        return Path(home).absolute() / kind
    return Path(getattr(PlatformDirs("beatstage", appauthor=False), f"user_{kind}_dir"))
