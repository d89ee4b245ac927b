"""Turns a frame's lighting into shader uniforms, and aims the shadow map."""

from dataclasses import replace
from typing import Any

import numpy as np

from viewer.motion import quaternions as quat
from viewer.scene.camera import Camera
from viewer.scene.frame import Lighting

_CLIP_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])


def fitted_to_view(lighting: Lighting, camera: Camera, aspect: float) -> Lighting:
    """Spends the shadow map on the ground that is in the picture."""
    seen = camera.distance(aspect) * np.tan(camera.field_of_view / 2) * np.hypot(aspect, 1 / np.sin(camera.pitch))
    if 1.25 * seen >= lighting.shadow_radius:
        return lighting
    return replace(lighting, shadow_centre=camera.target, shadow_radius=1.25 * float(seen))


def shadow_view(lighting: Lighting, size: int) -> np.ndarray:
    """(4, 4) from the world to the key light's clip space."""
    back = quat.normalise(np.array(lighting.key.direction))
    right = quat.normalise(np.cross(quat.Y if abs(back[1]) < 0.99 else quat.Z, back))
    view = np.eye(4)
    view[:3, :3] = np.array([right, np.cross(back, right), -back]) / _held_radius(lighting)
    # Moving by whole texels keeps the edges of shadows from crawling as the subject travels.
    view[:3, 3] = -np.round(view[:3, :3] @ lighting.shadow_centre * size / 2) / (size / 2)
    return view


def light_uniforms(lighting: Lighting, camera: Camera, shadow_size: int) -> dict[str, Any]:
    uniforms: dict[str, Any] = {
        "sky_colour": lighting.sky,
        "ground_colour": lighting.ground,
        "to_shadow": _CLIP_TO_TEXTURE @ shadow_view(lighting, shadow_size),
        "shadow_texel": 2 * _held_radius(lighting) / shadow_size,
    }
    lights = {
        "key": (lighting.key, np.eye(3)),
        "fill": (lighting.fill, camera.axes()),
        "rim": (lighting.rim, camera.axes()),
    }
    for name, (light, axes) in lights.items():
        uniforms |= {f"{name}_direction": quat.normalise(light.direction @ axes), f"{name}_colour": light.colour}
    return uniforms


def _held_radius(lighting: Lighting) -> float:
    """Rounded up in steps, so that the texels keep their size from frame to frame."""
    return float(1.25 ** np.ceil(np.log(lighting.shadow_radius) / np.log(1.25)))
