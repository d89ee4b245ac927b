"""Card time: estimated in the audio callback, and read from another process without a lock."""

import math
from collections.abc import MutableSequence
from dataclasses import dataclass

from viewer.music.sound import RATE

BANDWIDTH = 0.2  # hertz; slow enough to hide callback jitter, quick enough for any crystal's drift
BREAK = 0.08  # seconds; a larger error means that the sound really stopped
PLAUSIBLE_DELAYS = (0.002, 2.0)  # seconds


@dataclass(frozen=True)
class CardClock:
    """Two numbers in shared memory, each valid alone, so a frozen reader can never hold up the writer."""

    shared: MutableSequence[float]  # the perf_counter time at which card time 0 was heard; frames written

    @property
    def frames_written(self) -> int:
        return int(self.shared[1])

    @property
    def written(self) -> float:
        """The card time up to which the sound is already handed over."""
        return self.shared[1] / RATE

    def heard(self, now: float) -> float:
        """The card time at the speaker at the perf_counter time `now`. It stops when the card does."""
        written = self.written  # read first: the writer moves the origin first
        return min(now - self.shared[0], written)


class ClockFollower:
    """A delay-locked loop that keeps a `CardClock` on one stream's callbacks."""

    def __init__(self, clock: CardClock, nominal_latency: float = 0.0) -> None:
        self.clock, self.nominal_latency = clock, nominal_latency
        self._blocks = 0  # since the last break

    def on_block(self, now: float, frames: int, dac_time: float, stream_time: float, underflow: bool) -> None:
        """Counts a block of sound. The two times are PortAudio's, and only their difference means anything."""
        delay = dac_time - stream_time
        if not (stream_time and PLAUSIBLE_DELAYS[0] < delay < PLAUSIBLE_DELAYS[1]):
            delay = self.nominal_latency  # some hosts give zeros, or leave the latency out
        shared = self.clock.shared
        error = now + delay - self.clock.written - shared[0]
        self._blocks = 1 if underflow or abs(error) > BREAK else self._blocks + 1
        # A plain average at first, which settles quickly.
        shared[0] += error * max(1 / self._blocks, min(1, math.tau * BANDWIDTH * frames / RATE))
        shared[1] += frames
