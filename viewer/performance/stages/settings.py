"""The settings that choose a stage and change its light, and their controls."""

from dataclasses import dataclass
from typing import Literal

from viewer.performance.stages.imported import ImportedStage, ImportedStageSettings, imported_stage_items
from viewer.performance.stages.palettes import PaletteName
from viewer.scene.panel import Control, PanelItem
from viewer.scene.settings import option

MAX_REDUCED_PULSE = 0.2  # of the lights, when flashing is reduced

StageName = Literal["studio", "neon", "concert", "loft", "rooftop", "pastel"]


@dataclass(frozen=True, kw_only=True)
class StageSettings(ImportedStageSettings):
    """Which stage it is, and how it is lit."""

    stage_name: StageName = option("studio", "the built-in stage that shows when there is no file", label="Stage")
    palette: PaletteName = option("auto", "the colours of the stage's lights and paint; auto is the stage's own")
    brightness: float = option(1.0, "the exposure of the stage and the performers", limits=(0.25, 2.5))
    key_yaw: float = option(
        0.0, "turns the key light to the audience's right", label="Key direction", limits=(-180, 180), unit="°", step=1
    )
    key_pitch: float = option(0.0, "raises the key light", label="Key height", limits=(-45, 45), unit="°", step=1)
    key_strength: float = option(1.0, "multiplies the key light", limits=(0, 3))
    pulse: float = option(0.7, "how much the lights pulse with the beat", label="Light pulse", limits=(0, 1))


def stage_items(settings: StageSettings, imported: ImportedStage | None = None) -> list[PanelItem]:
    """The controls that place a file's scenery, and those of the light. The studio's is steady, so it has no pulse."""
    names = ["palette", "brightness", "pulse", "key_yaw", "key_pitch", "key_strength"]
    if settings.stage is None and settings.stage_name == "studio":
        names.remove("pulse")
    return [*imported_stage_items(settings, imported), *map(Control, names)]
