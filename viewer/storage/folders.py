"""Where Beatstage keeps things. BEATSTAGE_HOME puts all of them under one folder."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs


def user_folder(kind: Literal["config", "state", "cache"]) -> Path:
    if home := os.environ.get("BEATSTAGE_HOME"):
        return Path(home).absolute() / kind
    folders = PlatformDirs("beatstage", appauthor=False)
    return {"config": folders.user_config_path, "state": folders.user_state_path, "cache": folders.user_cache_path}[
        kind
    ]
