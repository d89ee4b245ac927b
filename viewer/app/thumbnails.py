"""Renders each scene's picture for the picker, once, away from the window."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from viewer.app.building import build
from viewer.app.setup import Setup
from viewer.progress import Previewing, Progress
from viewer.scene.camera import Orbit
from viewer.scene.protocol import SceneType
from viewer.storage.cache import cache_key, cached
from viewer.storage.folders import SHADERS
from viewer.storage.sources import folder_digest, source_digest

SIZE = (512, 288)
OVERSAMPLING = 2


def thumbnails(scenes: Sequence[SceneType], progress: Progress) -> list[np.ndarray]:
    """Bytes (height, width, 3) for each scene. A caller that is `Previewing` is shown them as they come."""
    pictures = []
    for scene in scenes:
        pictures.append(_thumbnail(scene, progress.report if isinstance(progress, Previewing) else progress))
        if isinstance(progress, Previewing):
            progress.show(pictures)
    return pictures


def _thumbnail(scene: SceneType, progress: Progress) -> np.ndarray:
    from PIL import Image

    def write(target: Path) -> None:
        from viewer.app.filming import filming

        setup, (width, height) = Setup.default(scene), SIZE
        size = (width * OVERSAMPLING, height * OVERSAMPLING)
        with filming(build(setup, progress).scene(setup), Orbit(), size, "medium") as shoot:
            Image.fromarray(shoot(scene.thumbnail_time)).reduce(OVERSAMPLING).save(target, "PNG")

    def read(entry: Path) -> np.ndarray:
        with Image.open(entry, formats=["PNG"]) as image:
            return np.asarray(image)

    key = cache_key(__name__, "thumbnail", scene.name, source_digest(scene.__module__), folder_digest(SHADERS))
    return cached(f"{key}.png", write, read)
