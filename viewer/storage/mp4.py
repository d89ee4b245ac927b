"""Writes MP4: H.264 with AAC."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from viewer.errors import file_error
from viewer.storage.files import written_whole

_BT709 = 1  # FFmpeg's number for the colours of HD video; untagged, players guess by the picture's size


def write_mp4(path: Path, pictures: Iterator[np.ndarray], fps: float, samples: np.ndarray | None, rate: int) -> None:
    """From RGB bytes of even width and height, and int16 stereo. Both are counted from 0, so neither can drift."""
    with written_whole(path) as draft:
        try:
            with av.open(f"file:{draft.absolute()}", "w", "mp4", {"movflags": "faststart"}) as container:
                first = next(pictures)
                encoder = _Encoder(container, first.shape, fps, None if samples is None else rate)
                for index, pixels in enumerate(chain([first], pictures)):
                    encoder.add_picture(pixels, index)
                    if samples is not None:
                        encoder.add_sound(samples, round(index / fps * rate), round((index + 1) / fps * rate))
                encoder.flush()
        except av.FFmpegError as error:
            raise file_error(path, f"the video cannot be written ({error.strerror}). Check the disk.") from None


class _Encoder:
    def __init__(self, container: OutputContainer, shape: tuple[int, ...], fps: float, sound_rate: int | None) -> None:
        self._container = container
        rate = Fraction(fps).limit_denominator(1001)
        self._video = container.add_stream("libx264", rate, {"crf": "18", "preset": "fast"})
        codec = self._video.codec_context
        codec.height, codec.width, codec.pix_fmt = shape[0], shape[1], "yuv420p"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        self._audio = container.add_stream("aac", sound_rate, bit_rate=256_000, layout="stereo") if sound_rate else None

    def add_picture(self, pixels: np.ndarray, index: int) -> None:
        picture = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format="yuv420p", dst_colorspace="itu709")
        picture.pts = index
        self._container.mux(self._video.encode(picture))

    def add_sound(self, samples: np.ndarray, first: int, end: int) -> None:
        """Past the end of `samples` there is silence."""
        assert self._audio is not None
        block = np.zeros((end - first, 2), np.int16)
        block[: len(samples[first:end])] = samples[first:end]
        piece = av.AudioFrame.from_ndarray(block.reshape(1, -1), "s16", "stereo")
        piece.sample_rate, piece.pts = self._audio.codec_context.sample_rate, first
        self._container.mux(self._audio.encode(piece))

    def flush(self) -> None:
        self._container.mux(self._video.encode())
        if self._audio is not None:
            self._container.mux(self._audio.encode())
