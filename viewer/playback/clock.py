"""The audio clock, which gives device time, and the mapping from device time to song time."""

import math
from collections.abc import MutableSequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewer.music.sound import SAMPLE_RATE

LOOP_BANDWIDTH = 0.2  # hertz; slow enough to hide callback jitter, quick enough for any crystal's drift
MAX_CLOCK_ERROR = 0.08  # seconds; a larger error means that the audio really stopped
MIN_LATENCY, MAX_LATENCY = 0.002, 2.0  # seconds; a host that reports a latency outside these is not believed

Loop = tuple[float, float]  # the start and end of a repeated span, in song time


@dataclass(frozen=True)
class AudioClock:
    """Device time, written by the audio callback and read from another process."""

    # These two numbers in shared memory are each valid alone, so there is no lock for a frozen reader to hold.
    shared: MutableSequence[float]  # the origin, as the perf_counter time of device time 0; and the frames written

    @property
    def frames_written(self) -> int:
        return int(self.shared[1])

    @property
    def written_time(self) -> float:
        """The device time up to which audio has been handed to the device."""
        return self.shared[1] / SAMPLE_RATE

    def time_at(self, now: float) -> float:
        """The device time that is heard at the perf_counter time `now`. It stops when the device does."""
        written_time = self.written_time  # read first, since the writer updates the origin first
        return min(now - self.shared[0], written_time)


class DelayLockedLoop:
    """A first-order delay-locked loop that keeps an `AudioClock` in step with one stream's callbacks."""

    def __init__(self, clock: AudioClock, nominal_latency: float = 0.0) -> None:
        self.clock, self.nominal_latency = clock, nominal_latency
        self._blocks = 0  # since the loop was last reset

    def on_block(self, now: float, frames: int, dac_time: float, stream_time: float, underflow: bool) -> None:
        """Advances the clock by one block, in a callback at the perf_counter time `now`."""
        latency = dac_time - stream_time  # PortAudio's two times have no known origin
        if not (stream_time and MIN_LATENCY < latency < MAX_LATENCY):
            latency = self.nominal_latency  # some hosts give zeros, or leave the latency out
        shared = self.clock.shared
        error = now + latency - self.clock.written_time - shared[0]
        self._blocks = 1 if underflow or abs(error) > MAX_CLOCK_ERROR else self._blocks + 1
        # After a reset the gain is that of a running mean, which settles quickly.
        shared[0] += error * max(1 / self._blocks, min(1, math.tau * LOOP_BANDWIDTH * frames / SAMPLE_RATE))
        shared[1] += frames


@dataclass(frozen=True)
class TimeMapping:
    """Song time as a function of device time, from one transport command until the next."""

    device_start: float
    song_start: float  # the song time at `device_start`, and before it
    speed: float = 0.0  # 0 is paused
    song_end: float = np.inf  # where playback stops, unless it loops
    loop: Loop | None = None  # must end after `song_start`

    def song_time(self, device_time: float) -> float:
        time = self.song_start + max(device_time - self.device_start, 0) * self.speed
        return float(wrap_to_loop(time, *self.loop)) if self.loop else min(time, self.song_end)


def wrap_to_loop(time: ArrayLike, start: float, end: float) -> np.ndarray:
    """Wraps times at or past `end` back into the loop. Times before `start` are unchanged."""
    time = np.asarray(time)
    return np.where(time < end, time, start + (time - start) % (end - start))
