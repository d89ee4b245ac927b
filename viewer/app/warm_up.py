"""Warms up a new kind of scene before it is shown, so that the current picture does not freeze.

Its first frame imports libraries, loads kernels and makes meshes, which a thread can do. Only the window can compile
its shaders, so that is spread over several frames.
"""

import gc
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from viewer.app.building import BuildResult, build
from viewer.app.setup import Setup
from viewer.app.worker import WorkerJob
from viewer.scene.events import LiveInput
from viewer.scene.frame import Frame
from viewer.scene.protocol import Scene

SWITCH_INTERVAL = 0.0003  # seconds that the thread may hold the GIL; the window asks for it many times in a frame
_THREAD = ThreadPoolExecutor(1)


class WarmUpJob(WorkerJob):
    """A build that is done only when its scene is warm. After each `poll`, draw `partial_frame` and then cover it."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(build, setup)
        self.partial_frame: Frame | None = None
        self.scene: Scene | None = None  # made from the result
        self._setup, self._is_built = setup, False
        self._partial_frames: list[Frame] | None = None  # those still to draw
        self._polling: Future[bool] | None = None

    def poll(self) -> bool:
        if self._polling and self._polling.done():
            self._is_built, self._polling = self._polling.result(), None
        if not (self._polling or self._is_built):
            self._polling = _THREAD.submit(super().poll)
        self.partial_frame = self._partial_frames.pop() if self._partial_frames else None
        return self._is_built and self.partial_frame is None

    def cancel(self) -> None:
        self._process.terminate()
        _THREAD.submit(super().cancel)  # the thread may be reading the pipe

    def _receive(self) -> tuple[str, Any]:
        """Runs on the thread. Unpickles a message, and warms up the result or the first preview."""
        usual_interval = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_INTERVAL)
        gc.disable()  # imports make so many objects that it would go through them all, several times
        try:
            kind, value = super()._receive()
            if kind == "result" or (kind == "preview" and self._partial_frames is None):
                self._warm_up(value)
            return kind, value
        finally:
            gc.enable()
            sys.setswitchinterval(usual_interval)

    def _warm_up(self, result: BuildResult) -> None:
        self.scene, start = None, self._setup.playback.start
        with suppress(Exception):  # it will be raised again when the scene is shown, and reported then
            scene = result.make_scene(self._setup)
            frame = scene.interactive_frame(min(start + 0.1, scene.duration), LiveInput())  # so that a simulation steps
            self.scene, self._partial_frames = scene, _split_frame(frame)


def _split_frame(frame: Frame) -> list[Frame]:
    """A frame for each distinct thing that `frame` draws, so that each compiles about one shader."""
    empty = replace(frame, models=(), ribbons=(), grids=(), overlay=())
    models = {(model.shader, model.mesh.key): model for model in frame.models if len(model.transforms)}
    return [
        *(replace(empty, models=[model]) for model in models.values()),
        *(replace(empty, grids=[grid]) for grid in frame.grids),
        replace(empty, ribbons=frame.ribbons),
    ]
