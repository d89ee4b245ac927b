"""Runs pose estimation and camera motion estimation over a video. Results are cached in chunks, so a run can resume."""

import logging
from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path

import numpy as np

from scenes.dancer.footage import vision_backend as backend
from scenes.dancer.footage.poses import MISSING, Detections, stack_poses
from viewer.errors import file_error, file_message
from viewer.media.video import probe_video, read_frames
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays

log = logging.getLogger(__name__)

CHUNK_FRAMES = 150
MAX_FPS = 32  # above this, frames are skipped evenly
MAX_SIDE = 960  # pixels on an image's longer side; the model sees each person at 256
_FIELDS = ("times", "poses", "differences", "camera_motion")  # of `Detections`

_Rows = Generator[tuple[float, np.ndarray, float, tuple[complex, complex]], None, None]  # `_FIELDS`, frame by frame


def estimate_poses(video: Path, pose_model: Path | None = None, progress: Progress = no_progress) -> Detections:
    """Detects everyone in a video, with `pose_model` or else the default one. Cached chunks need no estimator."""
    info = probe_video(video)
    fps = info.fps / ceil(info.fps / MAX_FPS)
    if pose_model:
        backend.check_model(pose_model)
    progress(f"Reading {video.name}", 0)
    key = cache_key(__name__, "detections", video, pose_model or backend.MODEL_SHA256)
    chunks: list[dict[str, np.ndarray]] = []
    with closing(_ChunkEstimator(video, pose_model, fps, info.duration, progress)) as estimator:
        while not chunks or len(chunks[-1]["times"]) == CHUNK_FRAMES:
            first = len(chunks) * CHUNK_FRAMES
            chunks.append(cached_arrays(f"{key}-{first}", partial(estimator.estimate_chunk, first)))
    detections = Detections(fps, *(np.concatenate([chunk[field] for chunk in chunks]) for field in _FIELDS))
    if not len(detections.times):
        raise file_error(video, "the picture ends before the sound begins. Export it again.")
    if (end := len(detections.times) / fps) < info.duration - 2:
        problem = f"the picture ends at {end:.0f} s of {info.duration:.0f} s"
        log.warning(file_message(video, f"{problem}. If there should be more, copy the file again."))
    return detections


class _ChunkEstimator:
    """Estimates chunks on demand. The decoder and the pose estimator keep running while the chunks are consecutive."""

    def __init__(self, video: Path, model: Path | None, fps: float, duration: float, progress: Progress) -> None:
        self._video, self._model, self._fps, self._duration, self._progress = video, model, fps, duration, progress
        self._rows: _Rows | None = None
        self._next_frame = 0

    def estimate_chunk(self, first: int) -> dict[str, object]:
        """The `_FIELDS` of the chunk that starts at frame `first`. It is short, or empty, at the video's end."""
        if self._rows is None or first != self._next_frame:
            self.close()
            self._rows = self._estimate_from(max(0, first - 1))
            if first:  # the frame before the chunk is needed only for comparison
                next(self._rows, None)
        self._next_frame = first + CHUNK_FRAMES
        times, poses, differences, motion = list(zip(*islice(self._rows, CHUNK_FRAMES), strict=True)) or [()] * 4
        arrays = times, stack_poses(poses, backend.MAX_PEOPLE), differences, np.reshape(motion, (-1, 2))
        return dict(zip(_FIELDS, arrays, strict=True))

    def close(self) -> None:
        if self._rows is not None:
            self._rows.close()

    def _estimate_from(self, first: int) -> _Rows:
        with closing(backend.PoseEstimator(self._model)) as estimator:
            last_time, last_grey, poses = None, None, np.zeros(0)
            frames = read_frames(self._video, first / self._fps, MAX_SIDE, self._fps)
            for index, (time, pixels) in enumerate(frames, first):
                self._progress(f"Watching {self._video.name}", min(1.0, index / self._fps / max(self._duration, 1)))
                if time == last_time:  # a repeated image
                    yield time, poses, 0.0, (1, 0)
                    continue
                estimator.submit(time, pixels)
                grey, difference, motion = backend.to_small_grey(pixels), 0.0, (MISSING, MISSING)
                if last_grey is not None:
                    difference = backend.image_difference(last_grey, grey)
                    motion = backend.estimate_camera_motion(last_grey, grey, poses)
                last_time, last_grey, poses = time, grey, estimator.result()
                yield time, poses, difference, motion
