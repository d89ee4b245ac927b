"""Sound cards in simulated time, with the faults that real ones have."""

from dataclasses import dataclass, field

import numpy as np

from viewer.music.sound import RATE
from viewer.playback.clock import CardClock, ClockFollower
from viewer.playback.transport import Transport
from viewer.playback.voice import NO_SAMPLES, Voice

BLOCK = 512


@dataclass
class Rig:
    """A card, a voice and a transport, joined as the audio process joins them."""

    samples: np.ndarray = field(default_factory=lambda: NO_SAMPLES)
    duration: float = 600
    latency: float = 0.06
    jitter: float = 0.0  # seconds by which a callback may be late
    burst: int = 1  # callbacks that come together
    drift: float = 0.0  # of the card's crystal
    stamps: str = "good"  # or "zero", "no latency", "no origin"

    def __post_init__(self):
        self.now = self._started = 1000.0
        self._blocks, self._dry, self._late = 0, False, 0.0
        self._random = np.random.default_rng(1)
        self.clock, self.voice, self._played = CardClock([0.0, 0.0]), Voice(), []
        self._follower = ClockFollower(self.clock, self.latency)
        self.transport = Transport(self.clock, lambda _, course: self.voice.cue(self.samples, course))
        self.transport.load(None, self.duration)

    @property
    def true_card_time(self):
        return (self.now - self._started - self.latency) * (1 + self.drift)

    @property
    def sound(self):
        """The left channel, by card frame."""
        return np.concatenate(self._played)[:, 0]

    def run(self, seconds, stalled=False):
        """Rows of true card time and picture time, 100 a second."""
        rows = []
        for _ in range(round(seconds * 100)):
            self.now += 0.01
            if stalled:
                self._started, self._dry = self._started + 0.01, True
            while (
                not stalled and (called := self._due(self._blocks - self._blocks % self.burst) + self._late) <= self.now
            ):
                self._call_back(called)
            rows.append((self.true_card_time, self.transport.tick(self.now)))
        return np.array(rows)

    def _due(self, block):
        return self._started + block * BLOCK / RATE / (1 + self.drift)

    def _call_back(self, now):
        heard, origin = self._due(self._blocks) + self.latency, self._random.uniform(-500, 500)
        stamps = {
            "good": (heard, now),
            "zero": (0, 0),
            "no latency": (now, now),
            "no origin": (heard + origin, now + origin),
        }
        first = self.clock.frames_written
        self._follower.on_block(now, BLOCK, *stamps[self.stamps], self._dry)
        self._played.append(self.voice.render(first, BLOCK))
        self._blocks, self._dry = self._blocks + 1, False
        if self._blocks % self.burst == 0:
            self._late = self._random.uniform(0, self.jitter)


def as_samples(wave):
    return np.repeat((wave * 32767).astype(np.int16)[:, None], 2, axis=1)
