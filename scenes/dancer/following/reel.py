"""A small copy of a video from which any picture can be had at once: JPEG files in a zip, named by their numbers."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from scenes.dancer.footage.video import describe, pictures
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached

LONGEST_SIDE, AT_FULL_SIZE = 960, 180.0  # pixels, and seconds; a longer video has as many pixels in all
MOST_FPS = 30.0
QUALITY = 80


@dataclass(frozen=True, eq=False)
class Reel:
    file: Path
    fps: float
    length: int  # pictures
    aspect: float  # width over height

    def at(self, time: float) -> np.ndarray:
        """(height, width, 3) bytes. The last picture stays."""
        return _picture(self, min(max(round(time * self.fps), 0), self.length - 1))

    @property
    def duration(self) -> float:
        return self.length / self.fps

    @cached_property
    def opened(self) -> ZipFile:
        return ZipFile(self.file)


def load_reel(video: Path, progress: Progress) -> Reel:
    from PIL import Image

    footage = describe(video)
    fps = footage.fps / math.ceil(footage.fps / MOST_FPS - 0.05)
    side = round(LONGEST_SIDE * math.sqrt(AT_FULL_SIZE / max(footage.duration, AT_FULL_SIZE)))

    def write(target: Path) -> None:
        with ZipFile(target, "w") as archive:
            for number, (time, pixels) in enumerate(pictures(video, side=side, fps=fps)):
                progress(f"Copying {video.name}", min(time / max(footage.duration, 1), 1))
                Image.fromarray(pixels).save(encoded := BytesIO(), "JPEG", quality=QUALITY)
                archive.writestr(str(number), encoded.getvalue())

    def read(entry: Path) -> Reel:
        with ZipFile(entry) as archive:
            if archive.testzip():
                raise ValueError("a cached picture is damaged")
            height, width, _ = _decoded(archive, 0).shape
            return Reel(entry, fps, len(archive.namelist()), width / height)

    return cached(cache_key(__name__, "reel", video) + ".zip", write, read)


@lru_cache(2)  # the screen is quicker than the video
def _picture(reel: Reel, number: int) -> np.ndarray:
    return _decoded(reel.opened, number)


def _decoded(archive: ZipFile, number: int) -> np.ndarray:
    from PIL import Image

    return np.asarray(Image.open(BytesIO(archive.read(str(number))), formats=["JPEG"]))
