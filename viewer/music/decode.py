"""Decodes the sound of audio and video files, whatever its rate and channels, to the form in `viewer.music.sound`."""

import math
import shutil
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from viewer.errors import UserError, about, file_error
from viewer.music.sound import MAX_SECONDS, RATE
from viewer.music.timestamps import jumps
from viewer.progress import Progress
from viewer.storage.files import check_readable

# No playlists, which would have the decoder open other files and addresses.
_CONTAINERS = "wav,w64,aiff,caf,flac,ogg,mp3,aac,mov,matroska,avi,asf,flv,mpeg,mpegts"
_UNSTAMPED = ("wav", "w64", "aiff", "caf", "mp3", "aac")  # these store no timestamps, so the decoder makes them up
_BROADCAST = ("ogg", "mpeg", "mpegts")  # in these a recording may go on under a new clock
_LONGEST_DROPOUT = 10.0  # seconds; in a broadcast with no picture to keep in step with, more is a new clock
_FRAME_BYTES = 4  # of the samples as written
_LONGEST_OGG_PAGE, _OGG_END_OF_STREAM = 65_307, 4
_MOST_PLACED_CHANNELS = 8  # beyond 7.1, files seldom say where their channels are
_UNKNOWN_WAV_LENGTH = 0x7FFF_0000  # recorders that stream write this much or more
# PyAV 18, the last for Python 3.11, refuses a file whose tags are not UTF-8 unless told not to. Later ones never do.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def open_media(path: Path) -> InputContainer:
    return av.open(f"file:{path.absolute()}", options={"format_whitelist": _CONTAINERS}, **_ANY_TAGS)


def decode(path: Path, target: Path, progress: Progress) -> list[str]:
    """Writes the raw samples to `target`, from the first one on, and returns any warnings."""
    frames, damaged_at, timing = 0, list[float](), array("d")
    try:
        with open_media(path) as container, target.open("wb") as output:
            stream = _sound_in(container, path)
            stated = (container.duration or 0) / av.time_base
            # An MP3's length may be a poor guess, so a narrow excess is found only by decoding.
            if stated > MAX_SECONDS * (8 if container.format.name == "mp3" else 1):
                raise _too_long(path)
            for block in _stereo_blocks(_noting(_frames(container, stream, damaged_at), timing)):
                output.write(block.tobytes())
                frames += len(block)
                if frames > MAX_SECONDS * RATE:
                    raise _too_long(path)
                progress(f"Decoding {path.name}", min(1.0, frames / RATE / max(stated, 1)))
            found, kind, promised = _jumps_in(container, timing), container.format.name, _stated_length(stream)
    except av.FFmpegError:
        frames = 0
    if frames == 0:
        raise _no_sound(path)
    if found:
        if frames / RATE + sum(length for _, length in found) > MAX_SECONDS:
            raise _too_long(path)
        frames = _retime(target, found, frames)
    if _is_cut(path, kind, promised - frames / RATE):
        return [f"the sound is cut short at {frames / RATE:.1f} s. Copy the file again to get the rest."]
    if damaged_at and damaged_at[0] < frames / RATE - 0.1:  # what fails at the very end is usually a tag
        return [f"damaged sound at {damaged_at[0]:.1f} s is skipped. Copy the file again."]
    return []


def check_sound(path: Path) -> None:
    """Refuses a file that `decode` would find no sound in. It reads only the start, so a folder of songs is quick."""
    check_readable(path)
    with suppress(av.FFmpegError), open_media(path) as container:
        if any(_frames(container, _sound_in(container, path), [])):
            return
    raise _no_sound(path)


def _sound_in(container: InputContainer, path: Path) -> av.AudioStream:
    if container.streams.audio:
        return container.streams.audio[0]
    if container.streams.video:
        raise file_error(path, "this video has no sound. Choose a song, or a video with its music.")
    raise file_error(path, "this file holds no sound. Choose a song.")


def _no_sound(path: Path) -> UserError:
    problem = "no sound can be read from its start: it is cut short, or not WAV, FLAC, Ogg, Opus, MP3 or M4A"
    return file_error(path, f"{problem}. Export or download it again.")


def _too_long(path: Path) -> UserError:
    return UserError(about(path, f"the song is over the limit of {MAX_SECONDS // 3600} hours. Cut it shorter."))


def _frames(container: Any, stream: av.AudioStream, damaged_at: list[float]) -> Iterator[av.AudioFrame]:
    """All that can be decoded. Adds the time of each packet that cannot to `damaged_at`."""
    time = 0.0
    try:
        for packet in container.demux(stream):
            try:
                for frame in packet.decode():
                    time += frame.samples / frame.sample_rate
                    yield frame
            except av.FFmpegError:
                damaged_at.append(time)
    except av.FFmpegError:
        damaged_at.append(time)


def _noting(frames: Iterator[av.AudioFrame], timing: "array[float]") -> Iterator[av.AudioFrame]:
    """Passes the frames on, and adds each one's timestamp and duration to `timing`."""
    for frame in frames:
        timing.extend((math.nan if frame.time is None else frame.time, frame.samples / frame.sample_rate))
        yield frame


def _jumps_in(container: InputContainer, timing: "array[float]") -> list[tuple[float, float]]:
    if container.format.name in _UNSTAMPED:
        return []
    has_picture = any(not it.disposition & it.disposition.attached_pic for it in container.streams.video)
    longest = _LONGEST_DROPOUT if container.format.name in _BROADCAST and not has_picture else math.inf
    return jumps(np.array(timing[::2]), np.array(timing[1::2]), longest)


def _retime(target: Path, found: list[tuple[float, float]], frames: int) -> int:
    """Moves the samples to their timestamps: a gap is silence, and the later side of an overlap wins.

    Returns the new number of frames.
    """
    starts = [0, *(round(time * RATE) for time, _ in found)]
    shifts = np.cumsum([0, *(length for _, length in found)])
    with target.open("r+b") as output, tempfile.TemporaryFile(dir=target.parent) as spliced:
        shutil.copyfileobj(output, spliced)
        output.truncate(0)
        spliced.seek(0)
        for start, end, shift in zip(starts, [*starts[1:], frames], shifts, strict=True):
            output.seek(max(start + round(shift * RATE), 0) * _FRAME_BYTES)  # what is passed over reads as zeros
            for block in range(start, end, RATE):
                output.write(spliced.read(min(RATE, end - block) * _FRAME_BYTES))
        return output.truncate() // _FRAME_BYTES


def _stereo_blocks(frames: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
    """(frames, 2) int16. The rate or the channels may change within a file."""
    form, resampler = None, av.AudioResampler()
    for frame in frames:
        if frame.layout.nb_channels > _MOST_PLACED_CHANNELS:
            frame = _averaged(frame)
        if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            yield from map(_as_stereo, resampler.resample(None))
            layout = "mono" if frame.layout.nb_channels == 1 else "stereo"  # a mixdown would make mono quieter
            resampler = av.AudioResampler("s16", layout, RATE, frame_size=RATE // 2)
        frame.pts = None
        yield from map(_as_stereo, resampler.resample(frame))
    yield from map(_as_stereo, resampler.resample(None))


def _averaged(frame: av.AudioFrame) -> av.AudioFrame:
    (floats,) = av.AudioResampler("flt").resample(frame)
    wave = floats.to_ndarray().reshape(1, frame.samples, -1).mean(axis=2)
    mono = av.AudioFrame.from_ndarray(wave, "flt", "mono")
    mono.sample_rate = frame.sample_rate
    return mono


def _as_stereo(frame: av.AudioFrame) -> np.ndarray:
    return np.broadcast_to(frame.to_ndarray().reshape(frame.samples, -1), (frame.samples, 2))


def _stated_length(stream: av.AudioStream) -> float:
    """Seconds of the sound itself, which a picture may outlast. A fragmented MP4 counts a late start in as well."""
    return float(((stream.duration or 0) - max(stream.start_time or 0, 0)) * (stream.time_base or 0))


def _is_cut(path: Path, container: str, missing_seconds: float) -> bool:
    """Whether the file promised more than came."""
    with path.open("rb") as file:
        start = file.read(1 << 20)
        file.seek(max(0, path.stat().st_size - _LONGEST_OGG_PAGE))
        last_page = file.read().rpartition(b"OggS\0")[2]
    if container == "ogg":
        return not (last_page and last_page[0] & _OGG_END_OF_STREAM)
    if start.startswith(b"RIFF"):
        return path.stat().st_size + 1000 < int.from_bytes(start[4:8], "little") < _UNKNOWN_WAV_LENGTH
    has_header = container == "mp3" and (b"Xing" in start or b"Info\0" in start)
    return (has_header or container in ("flac", "mov,mp4,m4a,3gp,3g2,mj2")) and missing_seconds > 0.5
