"""`stage_frame`, which draws whichever stage the settings name, and applies the user's changes to its light."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from viewer.music.structure import SongStructure
from viewer.performance.stages import studio
from viewer.performance.stages.concert import concert_frame
from viewer.performance.stages.context import StageArea, StageContext, as_vector
from viewer.performance.stages.cues import cue_at
from viewer.performance.stages.imported import ImportedStage, imported_stage_frame
from viewer.performance.stages.key_light import turn_key
from viewer.performance.stages.loft import loft_frame
from viewer.performance.stages.neon import neon_frame
from viewer.performance.stages.palettes import PALETTES
from viewer.performance.stages.pastel import pastel_frame
from viewer.performance.stages.rooftop import rooftop_frame
from viewer.performance.stages.settings import StageSettings
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Light, Lighting

STAGES: dict[str, tuple[Callable[[StageContext], Frame], str]] = {
    "studio": (studio.studio_frame, studio.OWN_PALETTE),
    "neon": (neon_frame, "neon"),
    "concert": (concert_frame, "electric"),
    "loft": (loft_frame, "forest"),
    "rooftop": (rooftop_frame, "sunset"),
    "pastel": (pastel_frame, "candy"),
}
"""What draws each built-in stage, and its own palette."""


def stage_frame(
    settings: StageSettings,
    structure: SongStructure,
    area: StageArea,
    time: float,
    positions: np.ndarray,
    camera: Camera,
    imported: ImportedStage | None = None,
) -> Frame:
    """The stage at song `time`, with no figures on it. `positions` (performers, 3) are their hips."""
    draw, own_palette = STAGES[settings.stage_name]
    if imported is not None:
        draw, own_palette = partial(imported_stage_frame, imported, settings), "ice"
    palette = own_palette if settings.palette == "auto" else settings.palette
    cue = cue_at(structure, time, PALETTES[palette], settings.pulse)
    frame = draw(StageContext(cue, palette, area, positions if len(positions) else area.centre[None]))
    lighting = frame.lighting and with_key_settings(frame.lighting, settings)
    return replace(frame, camera=camera, lighting=lighting, exposure=frame.exposure * settings.brightness, time=time)


def with_key_settings(lighting: Lighting, settings: StageSettings) -> Lighting:
    """The lighting with its key light turned, raised and strengthened as the user asks."""
    direction = turn_key(lighting.key.direction, math.radians(settings.key_yaw), math.radians(settings.key_pitch))
    return replace(lighting, key=Light(direction, as_vector(np.multiply(lighting.key.colour, settings.key_strength))))
