"""Decodes the frames of a video file, upright and timed by its sound. PyAV is slow to load, so it is imported late."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewer.errors import UserError, file_error
from viewer.storage.files import MEGABYTE, check_readable

MAX_SECONDS = 30 * 60
MAX_BYTES = 4000 * MEGABYTE
MAX_SIDE = 8192  # pixels

_TimedFrames = Iterator[tuple[float, Any]]  # PyAV's frames, each after its time in seconds


class VideoFrame(NamedTuple):
    time: float  # seconds from the first sample of the sound, or from the first frame if there is no sound
    pixels: np.ndarray  # (height, width, 3) RGB bytes, top row first


class CodedFrame(NamedTuple):
    """A frame that has been decoded but not yet converted, which is the greater cost if it is only to be skipped."""

    start: float  # seconds, as in `VideoFrame`
    end: float  # the next frame's start
    is_last: bool
    pixels: Callable[[], np.ndarray]


@dataclass(frozen=True)
class VideoInfo:
    duration: float  # seconds, or 0 if the file does not state it
    fps: float  # on average
    has_sound: bool
    origin: float  # the file's own timestamp at time 0, in seconds


def probe_video(path: Path) -> VideoInfo:
    """Reads a video's metadata without decoding its images. Refuses a file that is no video or is past a limit."""
    import av

    with _open_video(path) as (container, stream):
        duration = (container.duration or 0) / av.time_base
        if duration > MAX_SECONDS:
            raise _too_long_error(path)
        if max(stream.codec_context.width, stream.codec_context.height) > MAX_SIDE:
            raise file_error(path, f"the picture is over the limit of {MAX_SIDE} pixels a side. Scale it down.")
        origin = float((stream.start_time or 0) * stream.time_base)
        if container.streams.audio and (first := next(_decode(container, container.streams.audio[0]), None)):
            origin = origin if first.time is None else first.time
        rates = (float(rate) for rate in (stream.average_rate, stream.guessed_rate) if rate and 1 <= rate < 1000)
        return VideoInfo(duration, next(rates, 30.0), bool(container.streams.audio), origin)


def read_frames(
    path: Path, start: float = 0.0, max_side: int = MAX_SIDE, fps: float | None = None
) -> Iterator[VideoFrame]:
    """Yields the frames from the one that shows at `start` seconds, shrunk to `max_side` pixels on their longer side.

    Given `fps`, it yields the frame nearest to each time `start + i / fps`, and so repeats or skips frames.
    """
    yielded = 0
    for frame in decode_frames(path, probe_video(path), start, max_side):
        if fps is None:
            repeats = int(frame.end > start)
        else:
            repeats = max(0, int(np.floor(((frame.start + frame.end) / 2 - start) * fps + 1e-6)) + 1 - yielded)
        if repeats:
            yielded += repeats
            yield from [VideoFrame(frame.start, frame.pixels())] * repeats


def decode_frames(path: Path, info: VideoInfo, start: float, max_side: int) -> Iterator[CodedFrame]:
    """Yields every frame from a key frame at or before `start` seconds. There is always at least one."""
    with _open_video(path) as (container, stream):
        frames = _seek_frames(path, container, stream, info, start)
        if (first := next(frames, None)) is None:
            raise _unreadable_error(path)
        time, frame = first
        convert = partial(_upright_pixels, _display_matrix(frame), float(stream.sample_aspect_ratio or 1), max_side)
        for next_time, next_frame in frames:
            if next_time > MAX_SECONDS + 1:
                raise _too_long_error(path)
            yield CodedFrame(time, next_time, False, partial(convert, frame))
            time, frame = next_time, next_frame
        yield CodedFrame(time, time + 1 / info.fps, True, partial(convert, frame))


@contextmanager
def _open_video(path: Path) -> Iterator[tuple[Any, Any]]:
    """Gives the container and its first video stream that is not cover art."""
    import av

    from viewer.music.decode import open_media

    check_readable(path, MAX_BYTES)
    try:
        with open_media(path) as container:
            streams = [each for each in container.streams.video if not each.disposition & each.disposition.attached_pic]
            if not streams:
                raise file_error(path, "this file holds no moving picture. Choose a video.")
            if streams[0].codec_context is None:
                raise _unreadable_error(path)
            streams[0].codec_context.thread_type = "AUTO"
            yield container, streams[0]
    except av.FFmpegError:
        raise _unreadable_error(path) from None


def _decode(container: Any, stream: Any) -> Iterator[Any]:
    """Yields a stream's frames, and skips damaged packets."""
    import av

    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()


def _seek_frames(path: Path, container: Any, stream: Any, info: VideoInfo, start: float) -> _TimedFrames:
    """Yields frames from `start` or earlier. If the seek lands late or fails, as with no index, it reopens the file."""
    import av

    if start <= 0:
        yield from _timed_frames(container, stream, info)
        return
    with suppress(av.FFmpegError):
        container.seek(int((start + info.origin) / stream.time_base), stream=stream)
    frames = _timed_frames(container, stream, info)
    if (first := next(frames, None)) and first[0] <= start + 1e-6:
        yield from chain([first], frames)
    else:
        with _open_video(path) as reopened:
            yield from _timed_frames(*reopened, info)


def _timed_frames(container: Any, stream: Any, info: VideoInfo) -> _TimedFrames:
    """Yields frames with rising times. A missing or backward timestamp becomes one frame after the last."""
    time = None
    for frame in _decode(container, stream):
        timestamp = frame.dts if container.format.name == "avi" else frame.pts  # AVI stores no presentation times
        stated = -np.inf if timestamp is None else float(timestamp * stream.time_base) - info.origin
        if time is None:
            time = 0.0 if timestamp is None else stated
        else:
            time = stated if stated > time else time + 1 / info.fps
        yield time, frame


def _display_matrix(frame: Any) -> np.ndarray:
    """The (2, 2) part of ISO BMFF's display matrix that rotates and mirrors. A stored (x, y) times it is displayed."""
    try:
        stated = frame.side_data.get("DISPLAYMATRIX")
    except ValueError:  # PyAV 18 lists no side data if any is of a kind that it cannot name, as in spatial video
        cos, sin = np.cos(np.radians(frame.rotation)), np.sin(np.radians(frame.rotation))
        return np.array([[cos, -sin], [sin, cos]])
    return np.eye(2) if stated is None else np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2] / 0x10000


def _upright_pixels(matrix: np.ndarray, pixel_aspect: float, max_side: int, frame: Any) -> np.ndarray:
    """The frame with square pixels, in whichever of the eight orientations is nearest to the display `matrix`."""
    size = np.array([frame.width * pixel_aspect, frame.height])
    width, height = np.maximum(2, np.round(size * min(1, max_side / size.max()))).astype(int).tolist()
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    if np.abs(matrix[::-1]).trace() > np.abs(matrix).trace():
        pixels, matrix = pixels.swapaxes(0, 1), matrix[::-1]
    x_step, y_step = np.where(matrix.diagonal() < 0, -1, 1)
    return np.ascontiguousarray(pixels[::y_step, ::x_step])


def _unreadable_error(path: Path) -> UserError:
    return file_error(path, "no picture can be read: it is damaged, or not a video. Export it again as MP4.")


def _too_long_error(path: Path) -> UserError:
    return file_error(path, f"the video is over the limit of {MAX_SECONDS // 60} minutes. Cut it shorter.")
