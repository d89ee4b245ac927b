"""`VideoPlayer`, which gives the frame of a looping video for any time, in any order."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from viewer.media.video import CodedFrame, VideoInfo, decode_frames, probe_video
from viewer.progress import Progress

PATIENCE = 0.012  # seconds for which the window waits for a frame
MAX_SKIP = 1.5  # seconds that are decoded to reach a later frame; for one further on, seeking is quicker
TOLERANCE = 0.001  # seconds; Matroska rounds its timestamps to that
KEPT_FRAMES = 3


class _Shown(NamedTuple):
    """A frame's pixels, and the seconds of the video for which they show."""

    start: float
    end: float
    pixels: np.ndarray


class VideoPlayer:
    """A video that loops. A thread decodes it, one frame ahead of the last that was asked for. It can be pickled."""

    def __init__(self, path: Path, info: VideoInfo, duration: float, max_side: int, poster: np.ndarray) -> None:
        self.path, self.info, self.duration, self.max_side, self.poster = path, info, duration, max_side, poster
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._ready: tuple[_Shown, ...] = ()  # the latest last; only the thread replaces it
        self._frames: Iterator[CodedFrame] = iter(())
        self._position = np.inf  # the time of the next of `_frames`

    @classmethod
    def open(cls, path: Path, max_side: int, progress: Progress) -> "VideoPlayer":
        """Opens a video, and decodes its last frames to find where it ends: files misstate that, or leave it out."""
        info = probe_video(path)
        poster, duration = next(decode_frames(path, info, 0, max_side)).pixels(), 1 / info.fps
        for frame in decode_frames(path, info, info.duration - 1, max_side):
            progress(f"Reading {path.name}", min(frame.end / max(info.duration, 60), 1))
            duration = max(frame.end, duration)
        if abs((count := duration * info.fps) - round(count)) < 0.1:  # or rounded timestamps would add up in each loop
            duration = round(count) / info.fps
        return cls(path, info, duration, max_side, poster)

    def __reduce__(self) -> tuple[Any, ...]:
        return VideoPlayer, (self.path, self.info, self.duration, self.max_side, self.poster)

    def pixels_at(self, time: float, exact: bool = True) -> np.ndarray:
        """The RGB bytes (height, width, 3) that show at `time` seconds, and the same array for as long as they do.

        If they need not be `exact` and are not decoded within `PATIENCE`, it gives the latest that are.
        """
        time, deadline = (time + TOLERANCE) % self.duration, perf_counter() + PATIENCE
        while (shown := self._find(time)) is None:
            job = self._request(time)
            if not wait([job], None if exact else max(deadline - perf_counter(), 0)).done:
                return self._ready[-1].pixels if self._ready else self.poster
        if self._find(following := shown.end if shown.end < self.duration else 0.0) is None:
            self._request(following)
        return shown.pixels

    def _find(self, time: float) -> _Shown | None:
        return next((shown for shown in self._ready if shown.start <= time < shown.end), None)

    def _request(self, time: float) -> Future[None]:
        """The thread's job, which is to decode the frame at `time` unless it is busy. Raises the last job's error."""
        if self._job and self._job.done():
            finished, self._job = self._job, None
            finished.result()
        self._job = self._job or self._thread.submit(self._decode, time)
        return self._job

    def _decode(self, time: float) -> None:
        """Runs on the thread. The first frame also shows before its own time, and the last until the loop ends."""
        if self._find(time):
            return
        if not 0 <= time - self._position < MAX_SKIP:
            self._frames = decode_frames(self.path, self.info, time, self.max_side)
        self._position = np.inf
        for frame in self._frames:
            if frame.end > time or frame.is_last:
                end = np.inf if frame.is_last else frame.end
                self._ready = (*self._ready[1 - KEPT_FRAMES :], _Shown(min(frame.start, time), end, frame.pixels()))
                self._position = end
                return
