"""The three quality levels."""

from dataclasses import dataclass
from typing import Literal

QualityName = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Quality:
    hdr: bool  # a floating-point picture with bloom and floor reflections, and the finer meshes
    samples: int  # of multisampling; with none, a cheaper filter smooths the edges of the subject
    shadow_size: int
    shadow_taps: int
    sharpness: float = 1.0  # a mesh with levels of detail is drawn as if it were this many times as large


QUALITIES: dict[str, Quality] = {
    "low": Quality(hdr=False, samples=0, shadow_size=768, shadow_taps=1),
    "medium": Quality(hdr=True, samples=4, shadow_size=1024, shadow_taps=12, sharpness=2),
    "high": Quality(hdr=True, samples=8, shadow_size=2048, shadow_taps=40, sharpness=4),
}
