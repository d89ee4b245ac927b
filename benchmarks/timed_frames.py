"""Times a scene's build and its frames, with our own part of a frame apart from the OpenGL driver's."""

import time
from collections.abc import Callable
from functools import wraps

import moderngl
import numpy as np

from scenes import SCENES
from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.progress import no_progress
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.protocol import Scene

FPS = 60
WARM_UP, DURATION = 1, 12  # seconds of song that are drawn first, and that are then timed
_DRIVER_CALLS = {
    moderngl.VertexArray: ("render", "release"),
    moderngl.Framebuffer: ("clear", "use"),
    moderngl.Context: ("finish", "copy_framebuffer", "buffer", "texture"),
    moderngl.Texture: ("write", "build_mipmaps"),
    moderngl.Buffer: ("write", "orphan", "release"),
}
"""A software renderer does much of its work within these, on our thread. Any other call counts as ours."""


class DriverClock:
    """Patches moderngl to add up the CPU time that this thread spends in `_DRIVER_CALLS`."""

    def __init__(self) -> None:
        self.seconds = 0.0
        for kind, names in _DRIVER_CALLS.items():
            for name in names:
                setattr(kind, name, self._timed(getattr(kind, name)))

    def _timed(self, call: Callable) -> Callable:
        @wraps(call)
        def timed(*arguments: object, **options: object) -> object:
            start = time.thread_time()
            result = call(*arguments, **options)
            self.seconds += time.thread_time() - start
            return result

        return timed


def default_scene(name: str) -> Scene:
    """Builds a scene with its default settings."""
    setup = Setup.default(next(scene for scene in SCENES if scene.name == name))
    return build(setup, no_progress).make_scene(setup)


def build_seconds(name: str) -> float:
    """The time that building a default scene takes."""
    start = time.perf_counter()
    default_scene(name)
    return time.perf_counter() - start


def frame_seconds(name: str, quality: str, size: tuple[int, int]) -> np.ndarray:
    """Seconds (frames, 2) for a default scene: each frame's whole time, and our CPU time outside the driver."""
    scene, context, driver, rows = default_scene(name), headless_context(), DriverClock(), []
    renderer, target = Renderer(context, QUALITIES[quality]), context.simple_framebuffer(size)
    for song_time in scene.thumbnail_time + np.arange(FPS * (WARM_UP + DURATION)) / FPS:
        start, cpu_start = time.perf_counter(), time.thread_time() - driver.seconds
        renderer.draw(scene.frame(float(song_time)), target, (0, 0, *size))
        context.finish()
        rows.append((time.perf_counter() - start, time.thread_time() - driver.seconds - cpu_start))
    return np.array(rows[FPS * WARM_UP :])
