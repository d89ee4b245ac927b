"""A frame's lights as the shaders take them: uniforms, the matrices of shadow maps, and the cones of beams."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.render.opengl import ShaderInputs
from viewer.render.quality import Quality
from viewer.scene.camera import Camera, Vector
from viewer.scene.frame import Lighting, ProceduralGrid, PunctualLight

LAMP_SHADOW_SIZE = 1024  # texels along a side of each spot light's shadow map
LAMP_NEAR_PLANE = 0.3  # metres; nothing nearer to a spot light, such as its own housing, casts a shadow
MAX_CONE = 1.3  # radians from the axis that a shadow map or a beam covers
MAX_BEAM_LENGTH = 24.0  # metres
_CLIP_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])


def light_inputs(lighting: Lighting, camera: Camera, quality: Quality) -> ShaderInputs:
    """What lighting.glsl and lamps.glsl need, with every direction a unit vector in world space."""
    uniforms: dict[str, Any] = {
        "sky_colour": lighting.sky,
        "ground_colour": lighting.ground,
        "world_to_shadow": _CLIP_TO_TEXTURE @ shadow_view_projection(lighting, quality.shadow_size),
        "shadow_texel_size": 2 * _stable_radius(lighting) / quality.shadow_size,
    }
    fill_and_rim = ([lighting.fill.direction, lighting.rim.direction] @ camera.axes()).tolist()
    for name, direction in zip(("key", "fill", "rim"), (lighting.key.direction, *fill_and_rim), strict=True):
        uniforms[f"{name}_direction"] = _unit(direction)
        uniforms[f"{name}_colour"] = getattr(lighting, name).colour
    return ShaderInputs(uniforms) | _lamp_inputs(lighting.lamps, quality)


def shadowed_lamps(lamps: Sequence[PunctualLight], quality: Quality) -> list[PunctualLight]:
    """The spot lights that get a shadow map."""
    wanting = [lamp for lamp in lamps[: quality.lamps] if lamp.casts_shadow and lamp.direction is not None]
    return wanting[: quality.lamp_shadows]


def lamp_view_projection(lamp: PunctualLight) -> np.ndarray:
    """The perspective matrix (4, 4) from world space to a spot light's clip space. The far plane is at infinity."""
    assert lamp.direction is not None
    axes = _axes_towards(np.negative(lamp.direction).tolist())
    view = np.vstack([np.column_stack([axes, -axes @ lamp.position]), (0, 0, 0, 1)])
    focal = 0.95 / math.tan(min(max(lamp.outer_cone, 1e-3), MAX_CONE))  # with a margin for the filter
    return np.array([[focal, 0, 0, 0], [0, focal, 0, 0], [0, 0, -1, -2 * LAMP_NEAR_PLANE], [0, 0, -1, 0]]) @ view


def beam_grid(lamps: Sequence[PunctualLight], quality: Quality) -> ProceduralGrid | None:
    """The cones of the spot lights that have beams, or None if there are none."""
    rows: list[list[float]] = []
    for lamp in lamps:
        if lamp.beam > 0 and lamp.direction is not None and max(lamp.colour) > 0 and len(rows) < quality.beams:
            outer = min(max(lamp.outer_cone, 0.005), MAX_CONE)
            scale = _cone_scale(min(lamp.inner_cone, 0.8 * outer), outer)  # haze softens even a hard edge
            colour = (lamp.beam * value for value in lamp.colour)
            length = min(lamp.range, MAX_BEAM_LENGTH)
            rows.append([*lamp.position, length, *_unit(lamp.direction), scale, *colour, math.cos(outer)])
    return ProceduralGrid("beam", len(rows), (16, 2), (10, 2), np.array(rows)) if rows else None


def shadow_view_projection(lighting: Lighting, shadow_size: int) -> np.ndarray:
    """The orthographic matrix (4, 4) from world space to the key light's clip space."""
    right, up, back = _axes_towards(lighting.key.direction).tolist()
    radius, rows = _stable_radius(lighting), []
    # It moves by whole texels, so that the edges of shadows do not crawl as the subject travels.
    for axis, scale in ((right, 1 / radius), (up, 1 / radius), (back, -1 / radius)):
        centre = scale * sum(map(operator.mul, axis, lighting.shadow_centre))
        rows.append([*(scale * value for value in axis), math.remainder(centre, 2 / shadow_size) - centre])
    return np.array([*rows, [0, 0, 0, 1]])


def fit_shadow_to_view(lighting: Lighting, camera: Camera, aspect: float) -> Lighting:
    """Shrinks the shadow map's sphere to the ground in view of a camera that looks down, for sharper shadows."""
    half_height = camera.distance(aspect) * np.tan(camera.field_of_view / 2)
    radius = 1.25 * float(half_height * np.hypot(aspect, 1 / np.sin(camera.pitch)))
    if radius >= lighting.shadow_radius:
        return lighting
    return replace(lighting, shadow_centre=camera.target, shadow_radius=radius)


def _lamp_inputs(lamps: Sequence[PunctualLight], quality: Quality) -> ShaderInputs:
    if not lamps:
        return ShaderInputs({"lamp_count": 0, "shadowed_lamp_count": 0})
    shadowed = shadowed_lamps(lamps, quality)
    ordered = shadowed + [lamp for lamp in lamps[: quality.lamps] if not any(lamp is each for each in shadowed)]
    data, matrices = np.zeros((quality.lamps, 12), "f4"), np.zeros((quality.lamp_shadows, 4, 4), "f4")
    data[: len(ordered)] = [_pack_lamp(lamp) for lamp in ordered]
    for matrix, lamp in zip(matrices, shadowed, strict=False):
        matrix[:] = (_CLIP_TO_TEXTURE @ lamp_view_projection(lamp)).T
    uniforms = {"lamp_data": data.tobytes(), "lamp_count": len(ordered)}
    uniforms |= {"world_to_lamp": matrices.tobytes(), "shadowed_lamp_count": len(shadowed)}
    return ShaderInputs(uniforms, frozenset({"USE_LAMPS", "USE_LAMP_SHADOWS"} if shadowed else {"USE_LAMPS"}))


def _pack_lamp(lamp: PunctualLight) -> list[float]:
    """A lamp as the three vec4 of lamps.glsl. A point light's cone is 1 in every direction."""
    axis, scale, offset = (0.0, -1.0, 0.0), 0.0, 1.0
    if lamp.direction is not None:
        axis, scale = _unit(lamp.direction), _cone_scale(lamp.inner_cone, lamp.outer_cone)
        offset = -math.cos(lamp.outer_cone) * scale
    return [*lamp.position, max(lamp.range, 1e-3) ** -2, *axis, scale, *lamp.colour, offset]


def _cone_scale(inner: float, outer: float) -> float:
    """What takes the excess of an angle's cosine over the outer cone's to 1 at the inner cone."""
    return 1 / max(math.cos(inner) - math.cos(outer), 1e-5)


def _unit(vector: Sequence[float]) -> Vector:
    (x, y, z), length = vector, math.hypot(*vector) or 1
    return x / length, y / length, z / length


def _axes_towards(direction: Sequence[float]) -> np.ndarray:
    """The right, up and back axes, as rows, of a camera that lies in a direction from what it looks at."""
    x, y, z = direction
    return Camera(yaw=math.atan2(x, z), pitch=math.atan2(y, math.hypot(x, z))).axes()


def _stable_radius(lighting: Lighting) -> float:
    """The shadow's radius, rounded up to a power of 1.25 so that texels keep their size from frame to frame."""
    return 1.25 ** math.ceil(math.log(max(lighting.shadow_radius, 1e-6), 1.25))
