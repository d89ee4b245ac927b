"""Renders each scene's thumbnail for the picker. It runs in a worker, and the pictures are cached."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.progress import PreviewProgress, Progress
from viewer.scene.camera import Orbit
from viewer.scene.protocol import SceneType
from viewer.storage.cache import cache_key, cached_file, folder_digest, source_digest
from viewer.storage.folders import SHADERS

WIDTH, HEIGHT = 512, 288  # pixels
SUPERSAMPLING = 2


def render_thumbnails(scenes: Sequence[SceneType], progress: Progress) -> list[np.ndarray]:
    """A uint8 picture (HEIGHT, WIDTH, 3) for each scene. A `PreviewProgress` is shown the list as it grows."""
    pictures = []
    for scene in scenes:
        pictures.append(_thumbnail(scene, progress.report if isinstance(progress, PreviewProgress) else progress))
        if isinstance(progress, PreviewProgress):
            progress.show(pictures)
    return pictures


def _thumbnail(scene: SceneType, progress: Progress) -> np.ndarray:
    from PIL import Image

    def write(target: Path) -> None:
        from viewer.export.offscreen import offscreen_renderer

        setup, size = Setup.default(scene), (WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING)
        with offscreen_renderer(build(setup, progress).make_scene(setup), Orbit(), size, "medium") as render_at:
            Image.fromarray(render_at(scene.thumbnail_time)).reduce(SUPERSAMPLING).save(target, "PNG")

    def read(entry: Path) -> np.ndarray:
        with Image.open(entry, formats=["PNG"]) as image:
            return np.asarray(image)

    key = cache_key(__name__, "thumbnail", scene.name, source_digest(scene.__module__), folder_digest(SHADERS))
    return cached_file(f"{key}.png", write, read)
