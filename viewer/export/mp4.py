"""Writes MP4: H.264 video with AAC sound. Scenes use this module too, so it must not import the renderer."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from viewer.errors import file_error
from viewer.storage.atomic import atomic_write

_BT709 = 1  # FFmpeg's number for the colour space of HD video; with no tag, players guess it from the picture's size


def write_mp4(path: Path, pictures: Iterator[np.ndarray], fps: float, samples: np.ndarray | None, rate: int) -> None:
    """Encodes uint8 RGB pictures of even width and height, with int16 stereo `samples` at `rate` Hz if there are any.

    Both streams are timestamped by counting from 0, so they cannot drift apart.
    """
    with open_container(path, "mp4", {"movflags": "faststart"}, "video") as container:
        first = next(pictures)
        video = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), {"crf": "18", "preset": "fast"})
        codec = video.codec_context
        codec.height, codec.width, codec.pix_fmt = first.shape[0], first.shape[1], "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        audio = None if samples is None else container.add_stream("aac", rate, bit_rate=256_000, layout="stereo")
        for index, pixels in enumerate(chain([first], pictures)):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format="yuv420p", dst_colorspace="itu709")
            frame.pts = index
            container.mux(video.encode(frame))
            if audio is not None and samples is not None:
                start, end = round(index / fps * rate), round((index + 1) / fps * rate)
                container.mux(audio.encode(_audio_frame(samples, start, end, rate)))
        container.mux(video.encode())  # with no frame, this flushes the encoder
        if audio is not None:
            container.mux(audio.encode())


@contextmanager
def open_container(path: Path, format: str, options: dict[str, str], noun: str) -> Iterator[OutputContainer]:
    """Opens an FFmpeg container that appears at `path` only when it is whole. `noun` names it in an error message."""
    with atomic_write(path) as draft:
        try:
            with av.open(f"file:{draft.absolute()}", "w", format, options) as container:
                yield container
        except av.FFmpegError as error:
            raise file_error(path, f"the {noun} cannot be written ({error.strerror}). Check the disk.") from None


def _audio_frame(samples: np.ndarray, start: int, end: int, rate: int) -> av.AudioFrame:
    """`samples[start:end]`, padded with silence if they run out."""
    block = np.zeros((end - start, 2), np.int16)
    block[: len(samples[start:end])] = samples[start:end]
    frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "s16", "stereo")
    frame.sample_rate, frame.pts = rate, start
    return frame
