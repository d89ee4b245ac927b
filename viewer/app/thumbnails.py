"""The scenes' thumbnails in the picker. Beatstage's own are shipped, and a worker renders and caches any others."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from viewer.app.building import build
from viewer.app.notices import errors_as_notices
from viewer.app.setup import Setup
from viewer.errors import error_prefix
from viewer.progress import PreviewProgress, Progress
from viewer.scene.protocol import SceneType
from viewer.storage.cache import cache_key, cached_file, folder_digest, source_digest
from viewer.storage.folders import ASSETS, SHADERS

if TYPE_CHECKING:
    from PIL import Image

WIDTH, HEIGHT = 416, 234  # pixels: twice the size at which the picker shows them
SUPERSAMPLING = 2
SHIPPED = ASSETS / "thumbnails"  # NAME.jpg, from `python -m tools.make_thumbnails`

Thumbnails = dict[str, np.ndarray]  # uint8 (HEIGHT, WIDTH, 3), by the scene's name


def shipped_thumbnails() -> Thumbnails:
    return {file.stem: read_picture(file) for file in SHIPPED.glob("*.jpg")}


def render_thumbnails(scenes: Sequence[SceneType], progress: Progress) -> Thumbnails:
    """A cached picture of each scene that can be drawn. A `PreviewProgress` is shown them as they come."""
    pictures = {}
    for scene in scenes:
        with errors_as_notices(), error_prefix(f"The picker's picture of {scene.name}"):
            report = progress.report if isinstance(progress, PreviewProgress) else progress
            pictures[scene.name] = _cached_thumbnail(scene, report)
        if isinstance(progress, PreviewProgress):
            progress.show(pictures)
    return pictures


def render_thumbnail(setup: Setup, progress: Progress, quality: str = "medium") -> "Image.Image":
    """The setup at its scene's `thumbnail_time`."""
    from PIL import Image

    from viewer.export.offscreen import offscreen_renderer

    scene, size = build(setup, progress).make_scene(setup), (WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING)
    with offscreen_renderer(scene, setup.camera, size, quality) as render_at:
        return Image.fromarray(render_at(scene.thumbnail_time)).reduce(SUPERSAMPLING)


def _cached_thumbnail(scene: SceneType, progress: Progress) -> np.ndarray:
    def write(target: Path) -> None:
        render_thumbnail(Setup.default(scene), progress).save(target, "PNG")

    key = cache_key(__name__, "thumbnail", scene.name, source_digest(scene.__module__), folder_digest(SHADERS))
    return cached_file(f"{key}.png", write, read_picture)


def read_picture(file: Path) -> np.ndarray:
    from PIL import Image

    with Image.open(file, formats=["PNG", "JPEG"]) as image:
        return np.asarray(image)
