"""Pictures of a scene with no window, from the renderer that the window uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.render.context import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Orbit
from viewer.scene.protocol import Scene
from viewer.storage.files import written_whole

Shoot = Callable[[float], np.ndarray]
"""From song time to bytes (height, width, 3)."""


@contextmanager
def filming(scene: Scene, camera: Orbit, size: tuple[int, int], quality: str) -> Iterator[Shoot]:
    def shoot(time: float) -> np.ndarray:
        frame = scene.frame(time)
        return renderer.picture(replace(frame, camera=camera.apply(frame.camera)), size)

    context = headless_context()
    renderer = Renderer(context, QUALITIES[quality])
    try:
        yield shoot
    finally:
        renderer.release()
        context.release()


def write_png(path: Path, pixels: np.ndarray) -> None:
    from PIL import Image

    with written_whole(path) as draft:
        Image.fromarray(pixels).save(draft, "PNG")
