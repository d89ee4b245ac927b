"""The pictures of a video file, upright and on the clock of its sound. The decoder is imported only when used."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewer.errors import UserError, file_error
from viewer.storage.files import MEGABYTE, check_readable

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv"),
    *(".flv", ".ogv", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
)
MAX_SECONDS = 30 * 60
MAX_BYTES = 4000 * MEGABYTE
MAX_SIDE = 8192  # pixels


class Picture(NamedTuple):
    time: float  # seconds from the first sample of the sound, or from the first picture if there is none
    pixels: np.ndarray  # (height, width, 3) RGB bytes, top row first


@dataclass(frozen=True)
class Footage:
    """What a video states of itself."""

    duration: float  # 0 if it does not say
    fps: float  # on average
    has_sound: bool
    origin: float  # the file's own time stamp at time 0


def describe(path: Path) -> Footage:
    """Refuses, without decoding it, a file that is no video or is past a limit."""
    import av

    with _opened(path) as (container, stream):
        duration = (container.duration or 0) / av.time_base
        if duration > MAX_SECONDS:
            raise _too_long(path)
        if max(stream.codec_context.width, stream.codec_context.height) > MAX_SIDE:
            raise file_error(path, f"the picture is over the limit of {MAX_SIDE} pixels a side. Scale it down.")
        origin = float((stream.start_time or 0) * stream.time_base)
        if container.streams.audio and (first := next(_decoded(container, container.streams.audio[0]), None)):
            origin = origin if first.time is None else first.time
        rates = (float(rate) for rate in (stream.average_rate, stream.guessed_rate) if rate and 1 <= rate < 1000)
        return Footage(duration, next(rates, 30.0), bool(container.streams.audio), origin)


def pictures(path: Path, start: float = 0.0, side: int = MAX_SIDE, fps: float | None = None) -> Iterator[Picture]:
    """In order, from the one that shows at `start`, and shrunk to `side` pixels on their longer side.

    Given `fps`, there is one for each time `start + i / fps`: the nearest, which is repeated if need be.
    """
    footage = describe(path)
    with _opened(path) as (container, stream):
        aspect, tick = float(stream.sample_aspect_ratio or 1), 0
        matrix = None
        for time, frame, end in _spans(path, _frames_from(path, container, stream, footage, start), footage.fps):
            if fps is None:
                repeats = int(end > start)
            else:
                repeats = max(0, int(np.floor(((time + end) / 2 - start) * fps + 1e-6)) + 1 - tick)
            if repeats:
                tick += repeats
                matrix = _display_matrix(frame) if matrix is None else matrix
                yield from [Picture(time, _upright(frame, matrix, aspect, side))] * repeats


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its stream of pictures."""
    import av

    from viewer.music.decode import open_media

    check_readable(path, MAX_BYTES)
    try:
        with open_media(path) as container:
            streams = [it for it in container.streams.video if not it.disposition & it.disposition.attached_pic]
            if not streams:
                raise file_error(path, "this file holds no moving picture. Choose a video.")
            if streams[0].codec_context is None:
                raise _unreadable(path)
            streams[0].codec_context.thread_type = "AUTO"
            yield container, streams[0]
    except av.FFmpegError:
        raise _unreadable(path) from None


def _decoded(container: Any, stream: Any) -> Iterator[Any]:
    """All the frames that are not damaged."""
    import av

    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()


def _frames_from(
    path: Path, container: Any, stream: Any, footage: Footage, start: float
) -> Iterator[tuple[float, Any]]:
    """Timed frames, from `start` or before. In a file with no index a seek may land late, or nowhere."""
    import av

    if start <= 0:
        yield from _timed(container, stream, footage)
        return
    with suppress(av.FFmpegError):
        container.seek(int((start + footage.origin) / stream.time_base), stream=stream)
    frames = _timed(container, stream, footage)
    if (first := next(frames, None)) and first[0] <= start + 1e-6:
        yield from chain([first], frames)
    else:
        with _opened(path) as afresh:
            yield from _timed(*afresh, footage)


def _timed(container: Any, stream: Any, footage: Footage) -> Iterator[tuple[float, Any]]:
    time = None
    for frame in _decoded(container, stream):
        stamp = frame.dts if container.format.name == "avi" else frame.pts  # AVI stores no times of showing
        stated = -np.inf if stamp is None else float(stamp * stream.time_base) - footage.origin
        if time is None:
            time = 0.0 if stamp is None else stated
        else:
            time = stated if stated > time else time + 1 / footage.fps
        yield time, frame


def _spans(path: Path, frames: Iterator[tuple[float, Any]], fps: float) -> Iterator[tuple[float, Any, float]]:
    """Each frame between its time and the next one's."""
    if (shown := next(frames, None)) is None:
        raise _unreadable(path)
    for following in frames:
        if following[0] > MAX_SECONDS + 1:
            raise _too_long(path)
        yield *shown, following[0]
        shown = following
    yield *shown, shown[0] + 1 / fps


def _display_matrix(frame: Any) -> np.ndarray:
    """(2, 2) the part of ISO BMFF's matrix that turns and mirrors. A stored (x, y) times it is where that shows."""
    try:
        stated = frame.side_data.get("DISPLAYMATRIX")
    except ValueError:  # PyAV 18 lists none beside a kind that it has no name for, such as a spatial video's view
        cos, sin = np.cos(np.radians(frame.rotation)), np.sin(np.radians(frame.rotation))
        return np.array([[cos, -sin], [sin, cos]])
    return np.eye(2) if stated is None else np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2] / 0x10000


def _upright(frame: Any, matrix: np.ndarray, aspect: float, side: int) -> np.ndarray:
    """In the nearest of the eight orientations to the display `matrix`."""
    size = np.array([frame.width * aspect, frame.height])
    width, height = np.maximum(2, np.round(size * min(1, side / size.max()))).astype(int).tolist()
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    if np.abs(matrix[::-1]).trace() > np.abs(matrix).trace():
        pixels, matrix = pixels.swapaxes(0, 1), matrix[::-1]
    across, down = np.where(matrix.diagonal() < 0, -1, 1)
    return np.ascontiguousarray(pixels[::down, ::across])


def _unreadable(path: Path) -> UserError:
    return file_error(path, "no picture can be read: it is damaged, or not a video. Export it again as MP4.")


def _too_long(path: Path) -> UserError:
    return file_error(path, f"the video is over the limit of {MAX_SECONDS // 60} minutes. Cut it shorter.")
