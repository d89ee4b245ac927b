"""Lighting that makes performers belong in front of a picture: its colours and its level, but never too little.

A `swatch` is a tiny copy (height, width, 3) of the picture, in linear light.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from viewer.media.pictures import LUMINANCE
from viewer.performance.stages.context import as_vector
from viewer.scene.camera import Vector
from viewer.scene.frame import Environment, Light, Lighting

DIM, BRIGHT = 0.015, 0.35  # mean luminances of a night scene and of a sunny one
WARM = np.array([1.06, 1.0, 0.9])  # of the key light, which a blue sky would otherwise make cold
KEY_YAW_RANGE = (math.radians(25), math.radians(60))  # from the audience; less is flat, and more leaves faces dark
KEY_PITCH_RANGE = (math.radians(30), math.radians(60))
MAX_ENVIRONMENT_CONTRAST = 12.0  # times the mean; the key light stands for a sun brighter than that


def swatch_lighting(swatch: np.ndarray, saturation: float = 1.0) -> Lighting:
    """A key and a rim in the colour of a picture's highlights, and ambient light in those of its two halves."""
    luminance = swatch @ LUMINANCE
    level = float(np.interp(math.log(float(luminance.mean()) + 1e-6), np.log([DIM, BRIGHT]), [0, 1]))
    warmth = 1 - swatch[..., 2] / (swatch.max(axis=2) + 1e-6)  # a blue sky or a clipped white is not the sun's colour
    weights = np.minimum(luminance, 0.7) ** 2 * (0.05 + warmth) + 1e-9
    highlights = np.tensordot(weights / weights.sum(), swatch.clip(0, 2), 2)
    upper, lower = swatch[: (len(swatch) + 1) // 2].mean(axis=(0, 1)), swatch[len(swatch) // 2 :].mean(axis=(0, 1))
    ambient = 0.13 + 0.3 * level
    return Lighting(
        key=Light((-0.5, 0.9, 0.8), as_vector((0.7 + 0.55 * level) * WARM * _tint(highlights, 0.4 * saturation))),
        fill=Light((0.7, 0.1, 0.7), as_vector(0.16 * _tint(upper + lower, 0.5 * saturation))),
        rim=Light((0.75, 0.35, -0.7), as_vector((1.3 - 0.6 * level) * _tint(highlights, 0.9 * saturation))),
        sky=as_vector(ambient * _tint(upper, 0.65 * saturation)),
        ground=as_vector(0.6 * ambient * _tint(lower, 0.65 * saturation)),
        shadow_centre=(0, 1, 0),
        shadow_radius=2,
    )


def panorama_lighting(lighting: Lighting, environment: Environment, yaw: float) -> Lighting:
    """The `swatch_lighting` of a panorama turned by `yaw`, with light from all round and a key on its sun's side."""
    x, y, z = _brightest_direction(environment)
    sun_yaw, sun_pitch = math.atan2(x, z) + yaw, math.atan2(y, math.hypot(x, z))
    side = math.sin(sun_yaw)  # a sun behind the performers comes round to their front
    key_yaw = math.copysign(np.interp(abs(side), (0, 1), KEY_YAW_RANGE), side)
    key_pitch = min(max(sun_pitch, KEY_PITCH_RANGE[0]), KEY_PITCH_RANGE[1])
    key = Light((math.sin(key_yaw), math.tan(key_pitch), math.cos(key_yaw)), lighting.key.colour)
    ambient = float(np.add(lighting.sky, lighting.ground) @ LUMINANCE) / 2
    return replace(lighting, key=key, environment=environment, environment_tint=(ambient,) * 3, environment_yaw=yaw)


def panorama_environment(swatch: np.ndarray) -> Environment:
    """A panorama's light at a mean luminance of about 1, with its sun dimmed and its darkest parts lifted."""
    areas = _directions(*swatch.shape[:2])[1]
    for _ in range(3):
        swatch = (swatch + 1e-5) / np.average((swatch + 1e-5) @ LUMINANCE, weights=areas)
        swatch = swatch / np.maximum(swatch @ LUMINANCE / MAX_ENVIRONMENT_CONTRAST, 1)[..., None]
    return Environment((0.25 + 0.75 * swatch.clip(0, 2 * MAX_ENVIRONMENT_CONTRAST)).astype("f4"))


@lru_cache(1)
def _brightest_direction(environment: Environment) -> Vector:
    directions, areas = _directions(*environment.pixels.shape[:2])
    weights = (environment.pixels @ LUMINANCE) ** 4 * areas * (directions[..., 1] > 0)
    return as_vector(np.tensordot(weights, directions, 2))


def _directions(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The direction (height, width, 3) of each pixel of a panorama, and its relative area on the sphere."""
    yaw, pitch = np.meshgrid(((np.arange(width) + 0.5) / width - 0.5) * 2, 0.5 - (np.arange(height) + 0.5) / height)
    radii = np.cos(np.pi * pitch)
    return np.dstack([radii * np.sin(np.pi * yaw), np.sin(np.pi * pitch), -radii * np.cos(np.pi * yaw)]), radii


def _tint(colour: np.ndarray, saturation: float) -> np.ndarray:
    """White moved towards a colour's hue, at a luminance near 1. Near black, hue is noise and gives white."""
    tint = 1 + saturation * ((colour + DIM) / (colour.max() + DIM) - 1)
    return tint / math.sqrt(tint @ LUMINANCE)
