"""Decodes the audio of sound and video files through PyAV, to the PCM of `viewer.music.sound`.

Any rate and channel count is converted. Damaged packets are skipped, and audio after a gap or an overlap in the
timestamps is moved to its stated time, so that it stays in step with a video's picture.
"""

import math
import shutil
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.lib.stride_tricks import sliding_window_view

from viewer.errors import UserError, file_error
from viewer.music.sound import MAX_SONG_SECONDS, SAMPLE_RATE
from viewer.progress import Progress
from viewer.storage.files import check_readable

# The allowed containers. Playlists are not among them, since they make FFmpeg open other files and addresses.
_CONTAINERS = "wav,w64,aiff,caf,flac,ogg,mp3,aac,mov,matroska,avi,asf,flv,mpeg,mpegts"
_UNTIMED_CONTAINERS = ("wav", "w64", "aiff", "caf", "mp3", "aac")  # these store no timestamps, so FFmpeg makes them up
_BROADCAST_CONTAINERS = ("ogg", "mpeg", "mpegts")  # in these the clock may be reset in the middle of a recording
# PyAV 18, the last for Python 3.11, refuses a file whose tags are not UTF-8 unless told not to. Later ones never do.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_MAX_LAYOUT_CHANNELS = 8  # beyond 7.1, files seldom say where their channels are
_FRAME_BYTES = 4  # of 16-bit stereo
_MAX_OGG_PAGE_BYTES, _OGG_END_OF_STREAM = 65_307, 4
_UNKNOWN_WAV_LENGTH = 0x7FFF_0000  # recorders that stream write this length or more

MIN_JUMP = 0.015  # seconds; under one lost packet of AAC, MP3 or Opus, and over any container's rounding
MAX_OVERLAP = 1.0  # seconds; a longer step back is a clock reset, as in recordings joined end to end
MAX_DROPOUT = 10.0  # seconds; in a broadcast with no picture to keep in step with, a longer gap is a clock reset
JUMP_WINDOW = 48  # codec frames either side of a jump that must all agree with it, about a second's worth
EDGE_FRAMES = 3  # codec frames at either end of the sound, where one odd timestamp proves nothing

Jump = tuple[float, float]  # a time in the frames laid end to end, and seconds of gap or, if negative, of overlap


def decode(path: Path, target: Path, progress: Progress) -> list[str]:
    """Decodes the first audio stream of `path` to raw samples in `target`, from its first sample. Returns warnings."""
    frames, error_times, timing = 0, list[float](), array("d")
    try:
        with open_media(path) as container, target.open("wb") as output:
            stream = _audio_stream(container, path)
            duration = (container.duration or 0) / av.time_base
            # An MP3's length may be a poor estimate, so a narrow excess is found only by decoding.
            if duration > MAX_SONG_SECONDS * (8 if container.format.name == "mp3" else 1):
                raise _too_long_error(path)
            for block in _resample(_record_timing(_decode_packets(container, stream, error_times), timing)):
                output.write(block.tobytes())
                frames += len(block)
                if frames > MAX_SONG_SECONDS * SAMPLE_RATE:
                    raise _too_long_error(path)
                progress(f"Decoding {path.name}", min(1.0, frames / SAMPLE_RATE / max(duration, 1)))
            jumps, format_name = _container_jumps(container, timing), container.format.name
            stated_duration = _stated_duration(stream)
    except av.FFmpegError:
        frames = 0
    if frames == 0:
        raise _no_sound_error(path)
    if jumps:
        if frames / SAMPLE_RATE + sum(length for _, length in jumps) > MAX_SONG_SECONDS:
            raise _too_long_error(path)
        frames = _apply_jumps(target, jumps, frames)
    end = frames / SAMPLE_RATE
    if _is_truncated(path, format_name, stated_duration - end):
        return [f"the sound is cut short at {end:.1f} s. Copy the file again to get the rest."]
    if error_times and error_times[0] < end - 0.1:  # what fails at the very end is usually a tag
        return [f"damaged sound at {error_times[0]:.1f} s is skipped. Copy the file again."]
    return []


def check_sound(path: Path) -> None:
    """Refuses a file in which `decode` would find no sound. It reads only the start, so a folder of songs is quick."""
    check_readable(path)
    with suppress(av.FFmpegError), open_media(path) as container:
        if any(_decode_packets(container, _audio_stream(container, path), [])):
            return
    raise _no_sound_error(path)


def open_media(path: Path) -> InputContainer:
    """Opens a local audio or video file. Its name is never taken for a URL."""
    return av.open(f"file:{path.absolute()}", options={"format_whitelist": _CONTAINERS}, **_LENIENT_TAGS)


def _audio_stream(container: InputContainer, path: Path) -> av.AudioStream:
    if container.streams.audio:
        return container.streams.audio[0]
    if container.streams.video:
        raise file_error(path, "this video has no sound. Choose a song, or a video with its music.")
    raise file_error(path, "this file holds no sound. Choose a song.")


def _no_sound_error(path: Path) -> UserError:
    problem = "no sound can be read from its start: it is cut short, or not WAV, FLAC, Ogg, Opus, MP3 or M4A"
    return file_error(path, f"{problem}. Export or download it again.")


def _too_long_error(path: Path) -> UserError:
    return file_error(path, f"the song is over the limit of {MAX_SONG_SECONDS // 3600} hours. Cut it shorter.")


def _decode_packets(container: Any, stream: av.AudioStream, error_times: list[float]) -> Iterator[av.AudioFrame]:
    """Yields every codec frame that can be decoded. Appends the time of each packet that cannot to `error_times`."""
    time = 0.0
    try:
        for packet in container.demux(stream):
            try:
                for frame in packet.decode():
                    time += frame.samples / frame.sample_rate
                    yield frame
            except av.FFmpegError:
                error_times.append(time)
    except av.FFmpegError:
        error_times.append(time)


def _record_timing(frames: Iterator[av.AudioFrame], timing: "array[float]") -> Iterator[av.AudioFrame]:
    """Passes the codec frames on, and appends each one's timestamp and duration to `timing`."""
    for frame in frames:
        timing.extend((math.nan if frame.time is None else frame.time, frame.samples / frame.sample_rate))
        yield frame


def _resample(frames: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
    """Converts codec frames to blocks of int16 stereo at `SAMPLE_RATE`. The input's format may change on the way."""
    input_format, resampler = None, av.AudioResampler()
    for frame in frames:
        if frame.layout.nb_channels > _MAX_LAYOUT_CHANNELS:
            frame = _average_channels(frame)
        if input_format != (input_format := (frame.format.name, frame.layout.name, frame.sample_rate)):
            yield from map(_to_stereo, resampler.resample(None))
            layout = "mono" if frame.layout.nb_channels == 1 else "stereo"  # FFmpeg's upmix would make mono quieter
            resampler = av.AudioResampler("s16", layout, SAMPLE_RATE, frame_size=SAMPLE_RATE // 2)
        frame.pts = None
        yield from map(_to_stereo, resampler.resample(frame))
    yield from map(_to_stereo, resampler.resample(None))


def _average_channels(frame: av.AudioFrame) -> av.AudioFrame:
    (floats,) = av.AudioResampler("flt").resample(frame)
    wave = floats.to_ndarray().reshape(1, frame.samples, -1).mean(axis=2)
    mono = av.AudioFrame.from_ndarray(wave, "flt", "mono")
    mono.sample_rate = frame.sample_rate
    return mono


def _to_stereo(frame: av.AudioFrame) -> np.ndarray:
    return np.broadcast_to(frame.to_ndarray().reshape(frame.samples, -1), (frame.samples, 2))


def _container_jumps(container: InputContainer, timing: "array[float]") -> list[Jump]:
    """`find_timestamp_jumps`, with the rules that suit this kind of container."""
    if container.format.name in _UNTIMED_CONTAINERS:
        return []
    has_picture = any(not video.disposition & video.disposition.attached_pic for video in container.streams.video)
    max_gap = MAX_DROPOUT if container.format.name in _BROADCAST_CONTAINERS and not has_picture else math.inf
    return find_timestamp_jumps(np.array(timing[::2]), np.array(timing[1::2]), max_gap)


def find_timestamp_jumps(timestamps: np.ndarray, durations: np.ndarray, max_gap: float = np.inf) -> list[Jump]:
    """Finds the gaps and overlaps in a stream's timestamps, ignoring jitter, drift and clock resets.

    The arrays have seconds for each codec frame, and NaN for a missing timestamp. A gap over `max_gap` is a reset.
    """
    has_timestamp = np.isfinite(timestamps)
    times, timestamps = (np.cumsum(durations) - durations)[has_timestamp], timestamps[has_timestamp]
    if len(times) < 2 * EDGE_FRAMES:
        return []
    offsets = timestamps - times
    windows = sliding_window_view(np.pad(offsets, JUMP_WINDOW, "edge"), JUMP_WINDOW)  # window i ends before frame i
    lows, highs = windows.min(axis=1), windows.max(axis=1)
    steps = np.maximum(lows[JUMP_WINDOW:] - highs[:-JUMP_WINDOW], lows[:-JUMP_WINDOW] - highs[JUMP_WINDOW:])
    frames = EDGE_FRAMES + np.flatnonzero(steps[EDGE_FRAMES : len(times) - EDGE_FRAMES + 1] > MIN_JUMP)
    jumps = []
    for (previous, frame), (_, following) in pairwise(pairwise([0, *frames.tolist(), len(times)])):
        before, after = offsets[previous:frame][-JUMP_WINDOW:], offsets[frame:following][:JUMP_WINDOW]
        length = float(np.median(after) - np.median(before))
        is_restart = length < 0 and timestamps[frame] <= np.median(timestamps[:EDGE_FRAMES])
        if -MAX_OVERLAP <= length <= max_gap and not is_restart:
            jumps.append((float(times[frame]), length))
    return jumps


def _apply_jumps(target: Path, jumps: list[Jump], frames: int) -> int:
    """Rewrites the samples with gaps as silence. In an overlap the later side wins. Returns the new frame count."""
    starts = [0, *(round(time * SAMPLE_RATE) for time, _ in jumps)]
    shifts = np.cumsum([0, *(length for _, length in jumps)])
    with target.open("r+b") as output, tempfile.TemporaryFile(dir=target.parent) as original:
        shutil.copyfileobj(output, original)
        output.truncate(0)
        original.seek(0)
        for start, end, shift in zip(starts, [*starts[1:], frames], shifts, strict=True):
            output.seek(max(start + round(shift * SAMPLE_RATE), 0) * _FRAME_BYTES)  # skipped bytes read as zeros
            for block in range(start, end, SAMPLE_RATE):
                output.write(original.read(min(SAMPLE_RATE, end - block) * _FRAME_BYTES))
        return output.truncate() // _FRAME_BYTES


def _stated_duration(stream: av.AudioStream) -> float:
    """The audio stream's own seconds, which a picture may outlast. A fragmented MP4 includes a late start in them."""
    return float(((stream.duration or 0) - max(stream.start_time or 0, 0)) * (stream.time_base or 0))


def _is_truncated(path: Path, format_name: str, missing_seconds: float) -> bool:
    """Whether a file ends before its container says that it should."""
    with path.open("rb") as file:
        start = file.read(1 << 20)
        file.seek(max(0, path.stat().st_size - _MAX_OGG_PAGE_BYTES))
        last_page = file.read().rpartition(b"OggS\0")[2]
    if format_name == "ogg":
        return not (last_page and last_page[0] & _OGG_END_OF_STREAM)
    if start.startswith(b"RIFF"):
        return path.stat().st_size + 1000 < int.from_bytes(start[4:8], "little") < _UNKNOWN_WAV_LENGTH
    has_length_header = format_name == "mp3" and (b"Xing" in start or b"Info\0" in start)
    return (has_length_header or format_name in ("flac", "mov,mp4,m4a,3gp,3g2,mj2")) and missing_seconds > 0.5
