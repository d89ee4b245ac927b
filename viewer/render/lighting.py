"""Aims the key light's shadow map, and turns a frame's lighting into the uniforms of shaders/common/lighting.glsl."""

import math
import operator
from dataclasses import replace
from typing import Any

import numpy as np

from viewer.scene.camera import Camera
from viewer.scene.frame import Lighting

_CLIP_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])


def light_uniforms(lighting: Lighting, camera: Camera, shadow_size: int) -> dict[str, Any]:
    """The uniforms of lighting.glsl, with every direction a unit vector in world space."""
    uniforms: dict[str, Any] = {
        "sky_colour": lighting.sky,
        "ground_colour": lighting.ground,
        "world_to_shadow": _CLIP_TO_TEXTURE @ shadow_view_projection(lighting, shadow_size),
        "shadow_texel_size": 2 * _stable_radius(lighting) / shadow_size,
    }
    fill_and_rim = ([lighting.fill.direction, lighting.rim.direction] @ camera.axes()).tolist()
    for name, direction in zip(("key", "fill", "rim"), (lighting.key.direction, *fill_and_rim), strict=True):
        length = math.hypot(*direction) or 1
        uniforms[f"{name}_direction"] = tuple(value / length for value in direction)
        uniforms[f"{name}_colour"] = getattr(lighting, name).colour
    return uniforms


def shadow_view_projection(lighting: Lighting, shadow_size: int) -> np.ndarray:
    """The orthographic matrix (4, 4) from world space to the key light's clip space.

    It moves by whole texels, so that the edges of shadows do not crawl as the subject travels.
    """
    x, y, z = lighting.key.direction
    right, up, back = Camera(yaw=math.atan2(x, z), pitch=math.atan2(y, math.hypot(x, z))).axes().tolist()
    radius, rows = _stable_radius(lighting), []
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


def _stable_radius(lighting: Lighting) -> float:
    """The shadow's radius, rounded up to a power of 1.25 so that texels keep their size from frame to frame."""
    return 1.25 ** math.ceil(math.log(max(lighting.shadow_radius, 1e-6), 1.25))
