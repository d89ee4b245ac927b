"""An audio device in simulated time, with the faults that real ones have."""

from dataclasses import dataclass, field

import numpy as np

from viewer.music.sound import SAMPLE_RATE
from viewer.playback.clock import AudioClock, DelayLockedLoop
from viewer.playback.transport import Transport
from viewer.playback.voice import NO_SAMPLES, Voice

BLOCK_FRAMES = 512


@dataclass
class SimulatedAudio:
    """A simulated device, a voice and a transport, connected as the audio process connects them."""

    samples: np.ndarray = field(default_factory=lambda: NO_SAMPLES)
    duration: float = 600
    latency: float = 0.06
    jitter: float = 0.0  # seconds by which a callback may be late
    burst: int = 1  # callbacks that come together
    drift: float = 0.0  # the fraction by which the device's clock runs fast
    stamps: str = "good"  # the timestamps that it reports: or "zero", "no latency", "no origin"

    def __post_init__(self):
        self.now = self._started = 1000.0
        self._blocks, self._underrun, self._callback_delay = 0, False, 0.0
        self._random = np.random.default_rng(1)
        self.clock, self.voice, self._played = AudioClock([0.0, 0.0]), Voice(), []
        self._follower = DelayLockedLoop(self.clock, self.latency)
        self.transport = Transport(self.clock, lambda _, course: self.voice.cue(self.samples, course))
        self.transport.load(None, self.duration)

    @property
    def true_card_time(self):
        return (self.now - self._started - self.latency) * (1 + self.drift)

    @property
    def sound(self):
        """The left channel of all that has been played."""
        return np.concatenate(self._played)[:, 0]

    def run(self, seconds, stalled=False):
        """Advances time. Returns rows of the true device time and the picture's song time, 100 a second."""
        rows = []
        for _ in range(round(seconds * 100)):
            self.now += 0.01
            if stalled:
                self._started, self._underrun = self._started + 0.01, True
            while (
                not stalled
                and (called := self._due_time(self._blocks - self._blocks % self.burst) + self._callback_delay)
                <= self.now
            ):
                self._call_back(called)
            rows.append((self.true_card_time, self.transport.tick(self.now)))
        return np.array(rows)

    def _due_time(self, block):
        """The time at which the device asks for a block, before any jitter."""
        return self._started + block * BLOCK_FRAMES / SAMPLE_RATE / (1 + self.drift)

    def _call_back(self, now):
        heard, origin = self._due_time(self._blocks) + self.latency, self._random.uniform(-500, 500)
        stamps = {
            "good": (heard, now),
            "zero": (0, 0),
            "no latency": (now, now),
            "no origin": (heard + origin, now + origin),
        }
        first = self.clock.frames_written
        self._follower.on_block(now, BLOCK_FRAMES, *stamps[self.stamps], self._underrun)
        self._played.append(self.voice.render(first, BLOCK_FRAMES))
        self._blocks, self._underrun = self._blocks + 1, False
        if self._blocks % self.burst == 0:
            self._callback_delay = self._random.uniform(0, self.jitter)


def as_samples(wave):
    """A mono wave from -1 to 1 as 16-bit stereo."""
    return np.repeat((wave * 32767).astype(np.int16)[:, None], 2, axis=1)
