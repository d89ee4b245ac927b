"""Watches a video for people, cuts and camera movement. The result is cached in chunks, so a stopped run resumes."""

import logging
from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path

import numpy as np

from scenes.dancer.footage.landmarks import MOST_FOUND, PoseFinder, check_installed
from scenes.dancer.footage.pose_model import SHA256, check_model, kept_model
from scenes.dancer.footage.sightings import UNSEEN, Sightings, stacked
from scenes.dancer.footage.video import describe, pictures
from viewer.errors import about, file_error
from viewer.progress import Progress, unwatched
from viewer.storage.cache import cache_key, cached_arrays

log = logging.getLogger(__name__)

CHUNK = 150  # frames
MAX_FPS = 32
SIDE = 960  # pixels on a picture's longer side; the model sees a person at 256
_FIELDS = ("times", "people", "changes", "camera")

_Frame = tuple[float, np.ndarray, float, tuple[complex, complex]]  # a row of each of `_FIELDS`


def watch(video: Path, pose_model: Path | None = None, progress: Progress = unwatched) -> Sightings:
    """Without `pose_model`, Google's must have been fetched. It and MediaPipe are needed only for uncached parts."""
    footage = describe(video)
    fps = footage.fps / ceil(footage.fps / MAX_FPS)
    if pose_model:
        check_model(pose_model)
    progress(f"Reading {video.name}", 0)
    key = cache_key(__name__, "sightings", video, pose_model or SHA256)
    chunks: list[list[np.ndarray]] = []
    with closing(_Watcher(video, pose_model, fps, footage.duration, progress)) as watcher:
        while not chunks or len(chunks[-1][0]) == CHUNK:
            first = len(chunks) * CHUNK
            chunk = cached_arrays(f"{key}-{first}", partial(watcher.chunk, first))
            chunks.append([chunk[field] for field in _FIELDS])
    sightings = Sightings(fps, *map(np.concatenate, zip(*chunks, strict=True)))
    if not len(sightings.times):
        raise file_error(video, "the picture ends before the sound begins. Export it again.")
    if (end := len(sightings.times) / fps) < footage.duration - 2:
        problem = f"the picture ends at {end:.0f} s of {footage.duration:.0f} s"
        log.warning(about(video, f"{problem}. If there should be more, copy the file again."))
    return sightings


class _Watcher:
    """Starts at the first chunk that it is asked for, and runs on for as long as they follow each other."""

    def __init__(self, video: Path, model: Path | None, fps: float, duration: float, progress: Progress) -> None:
        self._video, self._model, self._fps, self._duration, self._progress = video, model, fps, duration, progress
        self._frames: Generator[_Frame, None, None] | None = None
        self._next = 0

    def chunk(self, first: int) -> dict[str, object]:
        if self._frames is None or first != self._next:
            self.close()
            self._frames = self._watched(max(0, first - 1))
            if first:  # the frame before is watched only to be compared with
                next(self._frames, None)
        self._next = first + CHUNK
        times, found, changes, camera = list(zip(*islice(self._frames, CHUNK), strict=True)) or [()] * 4
        people = stacked(found, MOST_FOUND)
        return {"times": times, "people": people, "changes": changes, "camera": np.reshape(camera, (-1, 2))}

    def close(self) -> None:
        if self._frames is not None:
            self._frames.close()

    def _watched(self, first: int) -> Generator[_Frame, None, None]:
        check_installed()
        with closing(PoseFinder(self._model or kept_model())) as finder:
            from scenes.dancer.footage import background  # the finder has shown that OpenCV loads

            last_time, last_grey, people = None, None, np.zeros(0)
            for index, (time, pixels) in enumerate(pictures(self._video, first / self._fps, SIDE, self._fps), first):
                self._progress(f"Watching {self._video.name}", min(1.0, index / self._fps / max(self._duration, 1)))
                if time == last_time:
                    yield time, people, 0.0, (1, 0)
                    continue
                finder.show(time, pixels)
                grey, change, move = background.shrunk(pixels), 0.0, (UNSEEN, UNSEEN)
                if last_grey is not None:
                    change, move = background.change(last_grey, grey), background.camera_move(last_grey, grey, people)
                last_time, last_grey, people = time, grey, finder.people()
                yield time, people, change, move
