"""One voice of the mixer: a song's audio as a function of device time, with loops, fades and time stretching."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from viewer.music.sound import FULL_SCALE, SAMPLE_RATE
from viewer.playback.clock import TimeMapping, wrap_to_loop

NO_SAMPLES = np.zeros((0, 2), np.int16)
DECLICK_FRAMES = 144  # the 3 ms cross-fade at every cut; it hides the click without dulling a drum
HOP = 960  # frames between the time stretcher's grains, 20 ms; a grain is two hops long
MAX_SHIFT = 480  # frames either way by which a grain may move to match the waveform of the one before
_GRAIN_WINDOW = np.sin(np.arange(2 * HOP) * np.pi / (2 * HOP)).astype(np.float32)[:, None] ** 2
_FFT_SIZE = 4096


@dataclass(frozen=True)
class Fade:
    """An equal-power fade between two gains. The default is a constant gain of 1."""

    start: float = -1.0  # device time
    duration: float = 1.0
    start_gain: float = 1.0
    end_gain: float = 1.0

    def gain(self, device_time: float) -> float:
        fraction = min(max((device_time - self.start) / self.duration, 0), 1)
        return math.sqrt(self.start_gain**2 * (1 - fraction) + self.end_gain**2 * fraction)


class Voice:
    """Plays cued segments of audio in turn. One thread may use `cue`, `volume` and `fade` while another renders."""

    def __init__(self) -> None:
        self.volume = self._last_volume = 1.0
        self.fade = Fade()
        self._incoming: deque[_Segment] = deque()  # from the other thread
        self._scheduled: list[_Segment] = []
        self._current = self._previous = _Segment(NO_SAMPLES, TimeMapping(0, 0))
        self._cut_frame = -DECLICK_FRAMES  # at which the current segment took over

    def cue(self, samples: np.ndarray, mapping: TimeMapping) -> None:
        """Schedules `samples` to play along `mapping`. It replaces whatever is cued for its start or later."""
        self._incoming.append(_Segment(samples, mapping))

    def render(self, first: int, count: int) -> np.ndarray:
        """Renders float32 (count, 2) from the device frame `first`. A late cue joins in where it should be by now."""
        while self._incoming:
            new = self._incoming.popleft()
            self._scheduled = [*(old for old in self._scheduled if old.first_frame < new.first_frame), new]
        pieces, frame, end = [], first, first + count
        while frame < end:
            if self._scheduled and self._scheduled[0].first_frame <= frame:
                self._previous, self._cut_frame = self._current, frame
                while self._scheduled and self._scheduled[0].first_frame <= frame:
                    self._current = self._scheduled.pop(0)
            stop = min(end, self._scheduled[0].first_frame) if self._scheduled else end
            pieces.append(self._render_current(frame, stop - frame))
            frame = stop
        gains = np.linspace(self._last_volume, self.volume, count, dtype=np.float32)
        self._last_volume = float(gains[-1])
        first_gain, end_gain = self.fade.gain(first / SAMPLE_RATE), self.fade.gain(end / SAMPLE_RATE)
        gains *= np.linspace(first_gain, end_gain, count, dtype=np.float32)
        return np.concatenate(pieces) * gains[:, None]

    def _render_current(self, first: int, count: int) -> np.ndarray:
        audio = self._current.render(first, count)
        if first >= self._cut_frame + DECLICK_FRAMES:
            return audio
        weights = _declick_ramp(np.arange(count) + first - self._cut_frame)
        return audio * weights + self._previous.render(first, count) * (1 - weights)


class _Segment:
    """The audio along one time mapping. It is in no reference cycle, so its song's file closes once it is dropped."""

    def __init__(self, samples: np.ndarray, mapping: TimeMapping) -> None:
        self.first_frame = round(mapping.device_start * SAMPLE_RATE)
        self._speed, self._reader = mapping.speed if len(samples) else 0, _SampleReader(samples, mapping)
        self._stretcher = _TimeStretcher(self._reader)

    def render(self, first: int, count: int) -> np.ndarray:
        if self._speed == 0:
            return np.zeros((count, 2), np.float32)
        if self._speed == 1:
            return self._reader.read(self._reader.song_frame(first), count)
        return self._stretcher.render(first, count)


class _SampleReader:
    """Reads a song's samples as floats, with a time mapping's loop or end applied. Outside the song is silence."""

    def __init__(self, samples: np.ndarray, mapping: TimeMapping) -> None:
        self._samples, self._mapping = samples, mapping

    def song_frame(self, device_frame: int) -> int:
        """The frame of the song that plays at a device frame, before any wrapping by a loop."""
        elapsed = device_frame - round(self._mapping.device_start * SAMPLE_RATE)
        return round(self._mapping.song_start * SAMPLE_RATE + elapsed * self._mapping.speed)

    def read(self, first: int, count: int) -> np.ndarray:
        frames = np.arange(first, first + count)
        if self._mapping.loop is None:
            return self._gather(frames) * _declick_ramp(self._mapping.song_end * SAMPLE_RATE - frames)
        start, end = (round(time * SAMPLE_RATE) for time in self._mapping.loop)
        frames = wrap_to_loop(frames, start, end)
        # Just before the loop's end, cross-fade into what leads up to its start.
        weights = _declick_ramp(end - 1 - frames)
        return self._gather(frames) * weights + self._gather(frames - (end - start)) * (1 - weights)

    def _gather(self, frames: np.ndarray) -> np.ndarray:
        is_inside = (frames >= 0) & (frames < len(self._samples))
        return self._samples.take(frames, axis=0, mode="clip") * (is_inside[:, None] / np.float32(FULL_SCALE))


def _declick_ramp(frames: np.ndarray) -> np.ndarray:
    """Gains (count, 1) that rise from 0 at frame 0 to 1 at `DECLICK_FRAMES`."""
    return np.clip(frames / DECLICK_FRAMES, 0, 1).astype(np.float32)[:, None]


class _TimeStretcher:
    """Changes speed but not pitch, by waveform-similarity overlap-add (WSOLA; Verhelst and Roelands 1993)."""

    def __init__(self, reader: _SampleReader) -> None:
        self._reader = reader
        self._hop_index = -2  # which hop of the output `_hop` holds
        self._hop = np.zeros((HOP, 2), np.float32)
        self._grain_centre = 0  # the song frame in the middle of the latest grain

    def render(self, first: int, count: int) -> np.ndarray:
        hops = [self._render_hop(index) for index in range(first // HOP, (first + count - 1) // HOP + 1)]
        return np.concatenate(hops)[first % HOP :][:count]

    def _render_hop(self, index: int) -> np.ndarray:
        if index != self._hop_index:
            if index != self._hop_index + 1:
                self._grain_centre = self._reader.song_frame(index * HOP)
            continuation = self._reader.read(self._grain_centre, 2 * HOP)
            # Each grain is placed from the clock and never from the grain before, so the shifts cannot accumulate.
            first = self._reader.song_frame((index + 1) * HOP) - HOP - MAX_SHIFT
            region = self._reader.read(first, 2 * HOP + 2 * MAX_SHIFT)
            shift = _best_shift((continuation * _GRAIN_WINDOW).sum(axis=1), region.sum(axis=1))
            self._hop = continuation[:HOP] * _GRAIN_WINDOW[HOP:] + region[shift : shift + HOP] * _GRAIN_WINDOW[:HOP]
            self._hop_index, self._grain_centre = index, first + shift + HOP
        return self._hop


def _best_shift(template: np.ndarray, region: np.ndarray) -> int:
    """The offset in `region` with the highest normalised cross-correlation with `template`, or else the middle one."""
    spectrum = np.fft.rfft(region, _FFT_SIZE) * np.fft.rfft(template, _FFT_SIZE).conj()
    correlation = np.fft.irfft(spectrum)[: 2 * MAX_SHIFT + 1]
    energy = np.concatenate([[0], np.cumsum(region**2, dtype=float)])
    scores = correlation / np.sqrt(energy[len(template) :] - energy[: -len(template)] + 1e-6)
    return int(scores.argmax()) if scores.max() > 0 else MAX_SHIFT
