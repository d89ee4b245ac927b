"""What shows behind a frame's models, as shaders/post/backdrop.glsl reads it: a colour, a picture or a panorama."""

import math
from typing import Any

import moderngl
import numpy as np

from viewer.render.opengl import ShaderInputs, Size, release
from viewer.scene.frame import Background, Frame

DOME_MARGIN = 1.5  # a panorama's dome grows to this many times the eye's distance from its centre


class BackgroundTexture:
    """Keeps the latest background on the GPU. A video's frames are written into one texture."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._texture: moderngl.Texture | None = None
        self._pixels: np.ndarray | None = None  # that it holds
        self._has_mipmaps = False

    def inputs(self, frame: Frame, size: Size, blur: float) -> ShaderInputs:
        """The backdrop in a viewport of this size. `blur` is a panorama's circle of confusion, in picture heights."""
        if (background := frame.background) is None:
            return ShaderInputs(
                {"backdrop": frame.backdrop}, frozenset({"USE_BACKDROP"} if frame.exact_backdrop else ())
            )
        height, features = len(background.pixels), {"USE_BACKDROP", "USE_BACKGROUND"}
        uniforms: dict[str, Any] = {"backdrop": (*[background.brightness ** (1 / 2.2)] * 3, 1.0)}
        if background.is_panorama:
            features.add("USE_PANORAMA")
            view_height = 2 * math.tan(frame.camera.field_of_view / 2)  # radians, at the scale of its middle
            texels = height / math.pi * view_height * max(1 / size[1], blur / 2)
            uniforms |= {"panorama_yaw": background.yaw, "panorama_blur": view_height * blur / 2}
            uniforms["panorama_dome"] = _dome(background, frame.camera.eye(size[0] / size[1]))
        else:
            uniforms["background_crop"] = crop = _crop(background, size)
            texels = height * -crop[1] / size[1]
        level = max(math.log2(texels) - 0.5, 0.0)  # for `texels` to a pixel, and a little sharper
        uniforms |= {"background": self._upload(background, level > 0), "background_level": level}
        return ShaderInputs(uniforms, frozenset(features))

    def release(self) -> None:
        """Frees the texture. Another is made if one is needed."""
        release(self._texture)
        self._texture = self._pixels = None

    def _upload(self, background: Background, needs_mipmaps: bool) -> moderngl.Texture:
        pixels = background.pixels
        if self._texture is None or self._texture.size != pixels.shape[1::-1]:
            self.release()
            self._texture = self._context.texture(pixels.shape[1::-1], 3)
            self._texture.repeat_y = False
        if pixels is not self._pixels:
            self._texture.write(np.ascontiguousarray(pixels))
            self._pixels, self._has_mipmaps = pixels, False
        if needs_mipmaps and not self._has_mipmaps:
            self._texture.build_mipmaps()
            self._has_mipmaps = True
        self._texture.filter = moderngl.LINEAR_MIPMAP_LINEAR if needs_mipmaps else moderngl.LINEAR, moderngl.LINEAR
        self._texture.repeat_x = background.is_panorama
        return self._texture


def _crop(background: Background, size: Size) -> tuple[float, float, float, float]:
    """The scale and offset from the viewport, with V upwards, to the part of a flat picture that covers it."""
    height, width = background.pixels.shape[:2]
    scale = max(size[0] / width, size[1] / height) * background.zoom
    across, down = size[0] / (scale * width), size[1] / (scale * height)
    right, up = background.pan
    return across, -down, (1 - across) * (1 + right) / 2, down + (1 - down) * (1 - up) / 2


def _dome(background: Background, eye: np.ndarray) -> tuple[float, ...]:
    """The eye's offset from a panorama's capture point and the radius of its dome, or zeros if it has none."""
    if background.capture_point is None:
        return 0.0, 0.0, 0.0, 0.0
    offset = (eye - background.capture_point).tolist()
    return *offset, max(background.radius, DOME_MARGIN * math.hypot(*offset))
