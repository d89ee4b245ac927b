"""Prepares an `Environment` for image-based lighting, as shaders/common/environment.glsl reads it.

Specular light comes from mipmaps prefiltered with GGX (Karis 2013), and diffuse light from nine spherical harmonics
(Ramamoorthi and Hanrahan 2001). Images are equirectangular, (height, width, 3), with the top row first.
"""

import math

import moderngl
import numpy as np

from viewer.render.opengl import ShaderInputs, release
from viewer.scene.frame import Environment, Lighting

ENVIRONMENT_LEVELS = 6  # mipmaps, from a mirror's to the roughest surface's
HEIGHT = 256  # texels of the first
MAX_FILTERED_HEIGHT = 64  # a larger level's lobe is about as narrow as its texels, so averaging them is enough
MAX_ENVIRONMENTS = 4  # kept on the GPU, for a cross-fade or a stage that cuts between a few
MAX_RADIANCE = 60_000.0  # that a half float holds


class EnvironmentCache:
    """Keeps the environments used most recently on the GPU."""

    def __init__(self, context: moderngl.Context, unit: int) -> None:
        self._context, self._unit = context, unit
        self._prepared: dict[Environment, tuple[moderngl.Texture, bytes]] = {}  # the most recently used last

    def bind(self, lighting: Lighting) -> ShaderInputs:
        """Binds the lighting's environment, if it has one, and returns the uniforms that go with it."""
        if (environment := lighting.environment) is None:
            return ShaderInputs({})
        prepared = self._prepared.pop(environment, None) or self._prepare(environment)
        texture, harmonics = self._prepared[environment] = prepared
        if len(self._prepared) > MAX_ENVIRONMENTS:
            self._prepared.pop(next(iter(self._prepared)))[0].release()
        texture.use(self._unit)
        turn = math.cos(lighting.environment_yaw), math.sin(lighting.environment_yaw)
        uniforms = {"environment_harmonics": harmonics, "environment_tint": lighting.environment_tint}
        return ShaderInputs(uniforms | {"environment_turn": turn}, frozenset({"USE_ENVIRONMENT"}))

    def release(self) -> None:
        """Empties the cache, which can still be used afterwards."""
        release(*(texture for texture, _ in self._prepared.values()))
        self._prepared = {}

    def _prepare(self, environment: Environment) -> tuple[moderngl.Texture, bytes]:
        pixels = resized(np.nan_to_num(environment.pixels).clip(0, MAX_RADIANCE), HEIGHT)
        texture = self._context.texture((2 * HEIGHT, HEIGHT), 3, dtype="f2")
        texture.repeat_y = False
        texture.build_mipmaps(max_level=ENVIRONMENT_LEVELS - 1)
        for level, image in enumerate(prefiltered_levels(pixels)):
            texture.write(image.astype("f2").tobytes(), level=level)
        return texture, irradiance_harmonics(resized(pixels, MAX_FILTERED_HEIGHT)).astype("f4").tobytes()


def resized(pixels: np.ndarray, height: int) -> np.ndarray:
    """An image at another height and twice that width: averaged if it shrinks, and interpolated if it grows."""
    from PIL import Image

    method = Image.Resampling.BOX if len(pixels) >= height else Image.Resampling.BILINEAR
    bands = (Image.fromarray(np.ascontiguousarray(pixels[..., band], "f4")) for band in range(3))
    return np.dstack([np.asarray(band.resize((2 * height, height), method)) for band in bands])


def prefiltered_levels(pixels: np.ndarray) -> list[np.ndarray]:
    """The mipmaps. A roughness r reads them at r (1.7 - 0.7 r) of the way from the first to the last."""
    levels = [pixels]
    for level, fraction in enumerate(np.linspace(0, 1, ENVIRONMENT_LEVELS)[1:], 1):
        height = len(pixels) >> level
        roughness = (1.7 - math.sqrt(1.7**2 - 4 * 0.7 * fraction)) / (2 * 0.7)  # that quadratic's root
        if height <= MAX_FILTERED_HEIGHT:
            levels.append(resized(convolved_with_ggx(resized(pixels, max(height, 32)), roughness), height))
        else:
            levels.append(resized(pixels, height))
    return levels


def convolved_with_ggx(pixels: np.ndarray, roughness: float) -> np.ndarray:
    """What a white metal reflects along each texel's direction, seen along its normal.

    The lobe is the same at every longitude, so between two rows it is a circular convolution, done by FFT.
    """
    directions, solid_angles = _texels(*pixels.shape[:2])
    cosines = np.einsum("ai,bwi->abw", directions[:, 0], directions)
    squared = roughness**4
    lobes = cosines.clip(0) * solid_angles / ((1 + cosines) / 2 * (squared - 1) + 1) ** 2
    lobes /= lobes.sum(axis=(1, 2), keepdims=True)
    spectrum = np.einsum("abf,bfc->afc", np.fft.rfft(lobes), np.fft.rfft(pixels, axis=1))
    return np.fft.irfft(spectrum, axis=1).clip(0)


def irradiance_harmonics(pixels: np.ndarray) -> np.ndarray:
    """The coefficients (9, 3) of what a white matt surface shows, as a polynomial in its normal."""
    directions, solid_angles = _texels(*pixels.shape[:2])
    x, y, z = np.moveaxis(directions, -1, 0)
    basis = np.array([np.ones_like(x), x, y, z, x * y, y * z, z * x, x * x - z * z, 3 * y * y - 1])
    weighted = basis * solid_angles
    projection = np.einsum("khw,hwc->kc", weighted, pixels) / (weighted * basis).sum(axis=(1, 2))[:, None]
    return projection * np.repeat([1, 2 / 3, 1 / 4], [1, 3, 5])[:, None]  # each band's share of the cosine lobe


def _texels(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The direction (height, width, 3) of each texel, and the relative solid angle (height, 1) of those in each row."""
    polar = (np.arange(height)[:, None] + 0.5) * np.pi / height
    azimuth = ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi
    x, z = np.sin(polar) * np.sin(azimuth), -np.sin(polar) * np.cos(azimuth)
    return np.dstack([x, np.broadcast_to(np.cos(polar), x.shape), z]), np.sin(polar)
