"""The three quality levels. Preferences and shows name them, so this module must not import OpenGL."""

from dataclasses import dataclass
from typing import Literal

QualityName = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Quality:
    """What the renderer spends on a picture."""

    hdr: bool  # a floating-point target with bloom and floor reflections, and the finer meshes
    samples: int  # of multisampling; with none, FXAA smooths the edges of the subject
    shadow_size: int  # texels along a side of the shadow map
    shadow_taps: int  # samples of it for each pixel; more than one gives soft shadows (PCSS)
    lamps: int  # the most point and spot lights that light surfaces
    lod_scale: float = 1.0  # levels of detail are chosen as if each mesh were this many times as large


QUALITIES: dict[str, Quality] = {
    "low": Quality(hdr=False, samples=0, shadow_size=768, shadow_taps=1, lamps=2),
    "medium": Quality(hdr=True, samples=4, shadow_size=1024, shadow_taps=12, lamps=8, lod_scale=2),
    "high": Quality(hdr=True, samples=8, shadow_size=2048, shadow_taps=40, lamps=16, lod_scale=4),
}
