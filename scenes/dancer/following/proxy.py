"""A cached, reduced copy of a video with instant access to any frame: a ZIP of JPEG images, named by frame number."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from viewer.media.video import probe_video, read_frames
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_file

MAX_SIDE, MAX_FPS = 960, 30.0  # pixels, and frames a second
MAX_FULL_SIZE_DURATION = 180.0  # seconds; a longer video is shrunk to the same total of pixels
JPEG_QUALITY = 80


@dataclass(frozen=True, eq=False)
class ProxyVideo:
    """A proxy in the cache. The file is opened on first use, so a new one can be pickled."""

    file: Path
    fps: float
    frame_count: int
    aspect: float  # width over height

    def at(self, time: float) -> np.ndarray:
        """The RGB bytes (height, width, 3) at `time` seconds. Past the end it gives the last frame."""
        return _cached_frame(self, min(max(round(time * self.fps), 0), self.frame_count - 1))

    @property
    def duration(self) -> float:
        return self.frame_count / self.fps

    @cached_property
    def archive(self) -> ZipFile:
        return ZipFile(self.file)


def load_proxy(video: Path, progress: Progress) -> ProxyVideo:
    """The video's proxy, which is made if the cache has none or a damaged one."""
    from PIL import Image

    info = probe_video(video)
    fps = info.fps / math.ceil(info.fps / MAX_FPS - 0.05)
    max_side = round(MAX_SIDE * math.sqrt(MAX_FULL_SIZE_DURATION / max(info.duration, MAX_FULL_SIZE_DURATION)))

    def write(target: Path) -> None:
        with ZipFile(target, "w") as archive:
            for number, (time, pixels) in enumerate(read_frames(video, max_side=max_side, fps=fps)):
                progress(f"Copying {video.name}", min(time / max(info.duration, 1), 1))
                Image.fromarray(pixels).save(encoded := BytesIO(), "JPEG", quality=JPEG_QUALITY)
                archive.writestr(str(number), encoded.getvalue())

    def read(entry: Path) -> ProxyVideo:
        with ZipFile(entry) as archive:
            if archive.testzip():
                raise ValueError("a cached picture is damaged")
            height, width, _ = _decode_frame(archive, 0).shape
            return ProxyVideo(entry, fps, len(archive.namelist()), width / height)

    return cached_file(cache_key(__name__, "proxy", video) + ".zip", write, read)


@lru_cache(2)  # the screen refreshes faster than the video
def _cached_frame(proxy: ProxyVideo, number: int) -> np.ndarray:
    return _decode_frame(proxy.archive, number)


def _decode_frame(archive: ZipFile, number: int) -> np.ndarray:
    from PIL import Image

    return np.asarray(Image.open(BytesIO(archive.read(str(number))), formats=["JPEG"]))
