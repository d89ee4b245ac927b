"""Lighting that makes performers belong in front of a picture: its colours and its level, but never too little.

A `swatch` is a tiny copy (height, width, 3) of the picture, in linear light.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from viewer.media.pictures import LUMINANCE, panorama_directions
from viewer.performance.stages.context import as_vector
from viewer.performance.stages.key_light import key_for_sun
from viewer.scene.camera import Vector
from viewer.scene.frame import Environment, Light, Lighting

DIM, BRIGHT = 0.015, 0.35  # mean luminances of a night scene and of a sunny one
WARM = np.array([1.06, 1.0, 0.9])  # of the key light, which a blue sky would otherwise make cold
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
    key = Light(key_for_sun(_brightest_direction(environment), yaw), lighting.key.colour)
    ambient = float(np.add(lighting.sky, lighting.ground) @ LUMINANCE) / 2
    return replace(lighting, key=key, environment=environment, environment_tint=(ambient,) * 3, environment_yaw=yaw)


def panorama_environment(swatch: np.ndarray) -> Environment:
    """A panorama's light at a mean luminance of about 1, with its sun dimmed and its darkest parts lifted."""
    areas = _pixel_areas(panorama_directions(*swatch.shape[:2]))
    for _ in range(3):  # since dimming the sun lowers the mean
        swatch = (swatch + 1e-5) / np.average((swatch + 1e-5) @ LUMINANCE, weights=areas)
        swatch = swatch / np.maximum(swatch @ LUMINANCE / MAX_ENVIRONMENT_CONTRAST, 1)[..., None]
    return Environment((0.25 + 0.75 * swatch.clip(0, 2 * MAX_ENVIRONMENT_CONTRAST)).astype("f4"))


@lru_cache(1)
def _brightest_direction(environment: Environment) -> Vector:
    """Towards the brightest part of the sky."""
    directions = panorama_directions(*environment.pixels.shape[:2])
    weights = (environment.pixels @ LUMINANCE) ** 4 * _pixel_areas(directions) * (directions[..., 1] > 0)
    return as_vector(np.tensordot(weights, directions, 2))


def _pixel_areas(directions: np.ndarray) -> np.ndarray:
    """The relative area on the sphere of each pixel of a panorama."""
    return np.hypot(directions[..., 0], directions[..., 2])


def _tint(colour: np.ndarray, saturation: float) -> np.ndarray:
    """White moved towards a colour's hue, at a luminance near 1. Near black, hue is noise and gives white."""
    tint = 1 + saturation * ((colour + DIM) / (colour.max() + DIM) - 1)
    return tint / math.sqrt(tint @ LUMINANCE)
