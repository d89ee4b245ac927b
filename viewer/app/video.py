"""Writes MP4: H.264 with AAC."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from viewer.app.filming import Shoot
from viewer.errors import file_error
from viewer.music.sound import RATE, Sound
from viewer.progress import Progress
from viewer.storage.files import written_whole

_BT709 = 1  # FFmpeg's number for the colours of HD video; untagged, players guess by the picture's size


def write_video(
    path: Path, shoot: Shoot, times: np.ndarray, fps: float, sound: Sound | None, progress: Progress
) -> None:
    """Pictures and sound are both counted from `times[0]`, so neither can drift."""
    with written_whole(path) as draft:
        try:
            with av.open(f"file:{draft.absolute()}", "w", "mp4", {"movflags": "faststart"}) as container:
                encoder = _Encoder(container, shoot(times[0]).shape, fps, sound is not None)
                samples = sound.samples()[round(times[0] * RATE) :] if sound else None
                for index, time in enumerate(times):
                    progress(f"Rendering {path.name}", index / len(times))
                    encoder.add_picture(shoot(time), index)
                    if samples is not None:
                        encoder.add_sound(samples, round(index / fps * RATE), round((index + 1) / fps * RATE))
                encoder.flush()
        except av.FFmpegError as error:
            raise file_error(path, f"the video cannot be written ({error.strerror}). Check the disk.") from None


class _Encoder:
    def __init__(self, container: OutputContainer, shape: tuple[int, ...], fps: float, has_sound: bool) -> None:
        self._container = container
        rate = Fraction(fps).limit_denominator(1001)
        self._video = container.add_stream("libx264", rate, {"crf": "18", "preset": "fast"})
        self._video.height, self._video.width, self._video.pix_fmt = shape[0], shape[1], "yuv420p"
        codec = self._video.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        self._audio = container.add_stream("aac", RATE, bit_rate=256_000, layout="stereo") if has_sound else None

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
        piece.sample_rate, piece.pts = RATE, first
        self._container.mux(self._audio.encode(piece))

    def flush(self) -> None:
        self._container.mux(self._video.encode())
        if self._audio is not None:
            self._container.mux(self._audio.encode())
