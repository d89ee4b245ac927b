"""Turns a frame's lights into the uniforms that shaders read."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from viewer.scene.frame import PunctualLight


def lamp_uniforms(lamps: Sequence[PunctualLight], slots: int) -> dict[str, Any]:
    """The uniforms of lamps.glsl for the first `slots` lamps."""
    rows = np.zeros((slots, 12), "f4")
    for row, lamp in zip(rows, lamps, strict=False):
        row[:] = pack_lamp(lamp)
    return {"lamp_data": rows.tobytes(), "lamp_count": min(len(lamps), slots)}


def pack_lamp(lamp: PunctualLight) -> list[float]:
    """A lamp as the three vec4 of lamps.glsl."""
    scale, offset, axis = 0.0, 1.0, [0.0, -1.0, 0.0]
    if lamp.direction is not None:
        scale = 1 / max(math.cos(lamp.inner_cone) - math.cos(lamp.outer_cone), 1e-5)
        offset, length = -math.cos(lamp.outer_cone) * scale, math.hypot(*lamp.direction) or 1
        axis = [value / length for value in lamp.direction]
    return [*lamp.position, max(lamp.range, 1e-6) ** -2, *axis, scale, *lamp.colour, offset]
