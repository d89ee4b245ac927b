"""The settings that only this controller reads."""

from dataclasses import dataclass
from pathlib import Path

from viewer.scene.settings import option


@dataclass(frozen=True, kw_only=True)
class SimbiconOptions:
    gait: str = option(
        "beat", "the gait that it starts in, such as walk or run; `beat` steps to the song", rebuilds=True
    )
    gait_file: Path | None = option(
        None,
        "a gait that was saved, to start in instead",
        suffixes=(".gait",),
        reader="scenes.biped.simbicon.gait:read_gait",
        rebuilds=True,
    )
