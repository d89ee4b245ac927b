"""The three quality levels. Preferences and shows name them, so this module must not import OpenGL."""

from dataclasses import dataclass
from typing import Literal

QualityName = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Quality:
    """What the renderer spends on a picture."""

    hdr: bool  # a floating-point target with bloom and floor reflections, and the finer meshes. It needs `samples`.
    samples: int  # of multisampling; with none, FXAA smooths the edges of the subject
    shadow_size: int  # texels along a side of the key light's shadow map
    shadow_taps: int  # samples of a shadow map for each pixel; more than one gives soft shadows (PCSS)
    lamps: int  # the most point and spot lights that light surfaces
    beams: int  # the most spot lights whose beams are drawn
    lamp_shadows: int = 0  # the most spot lights that cast shadows
    occlusion_taps: int = 1  # samples for each pixel of ambient occlusion, which needs `hdr`
    defocus_taps: int = 1  # the same for depth of field
    lod_scale: float = 1.0  # levels of detail are chosen as if each mesh were this many times as large


QUALITIES: dict[str, Quality] = {
    "low": Quality(hdr=False, samples=0, shadow_size=768, shadow_taps=1, lamps=2, beams=8),
    "medium": Quality(
        hdr=True,
        samples=4,
        shadow_size=1024,
        shadow_taps=12,
        lamps=8,
        beams=32,
        lamp_shadows=1,
        occlusion_taps=8,
        defocus_taps=24,
        lod_scale=2,
    ),
    "high": Quality(
        hdr=True,
        samples=8,
        shadow_size=2048,
        shadow_taps=40,
        lamps=16,
        beams=32,
        lamp_shadows=3,
        occlusion_taps=20,
        defocus_taps=64,
        lod_scale=4,
    ),
}
