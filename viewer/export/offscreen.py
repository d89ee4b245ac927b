"""Renders a scene to arrays of pixels in a headless OpenGL context, with the renderer that the window uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer, unpremultiply, with_multisampling, without_scenery
from viewer.scene.camera import Orbit
from viewer.scene.frame import is_upright
from viewer.scene.protocol import Scene

FrameRenderer = Callable[[float], np.ndarray]  # from song time to uint8 (height, width, 3), or 4 with alpha


@contextmanager
def offscreen_renderer(
    scene: Scene, camera: Orbit, size: tuple[int, int], quality: str, alpha: bool = False
) -> Iterator[FrameRenderer]:
    """Yields a function that renders the scene at any song time, at `size` (width, height) pixels.

    `camera` is the user's orbit about the scene's own camera. With `alpha` the scenery is left out, and the pixels are
    RGBA with straight alpha.
    """

    def render_at(time: float) -> np.ndarray:
        frame = scene.upright_frame(time) if is_upright(*size) else scene.frame(time)
        frame = replace(frame, camera=camera.apply(frame.camera))
        if alpha:
            return unpremultiply(renderer.render_pixels(without_scenery(frame), size, channels=4))
        return renderer.render_pixels(frame, size)

    context = headless_context()
    renderer = Renderer(context, with_multisampling(QUALITIES[quality]) if alpha else QUALITIES[quality])
    try:
        yield render_at
    finally:
        renderer.release()
        context.release()
