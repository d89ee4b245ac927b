"""From a path and the music to how a jellyfish swims it: its lean, its pulses, and the phase of its tentacles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenes.jellyfish.hearing import Hearing
from scenes.jellyfish.water import RATE
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep

SQUEEZE, LATE = 0.18, 0.045  # seconds that a contraction takes, and by which it ends after its beat
SLOWEST_RELEASE = 1.5  # seconds
QUICK_PULSE, SLOW_PULSE = 1.0, 2.6  # seconds from one to the next, in loud and in quiet music
MOST_LEAN = 0.75  # radians from upright
RESTING_FREQUENCY = 0.2  # hertz, of the tentacles
FREQUENCY_GAIN = 0.6  # more, for each metre a second of rising speed
FULL_RISE = 0.08  # metres a second upwards, by which speed counts in full
GENTLE, STRONG = 1.5, 12.0  # metres a second, a second: thrusts that start to squeeze the bell, and that close it
APPEARING = 0.5  # seconds


@dataclass(frozen=True, eq=False)
class Pulses:
    times: np.ndarray  # (pulses,) each is one of the beats
    strengths: np.ndarray  # (pulses,) from 0 to 1

    @classmethod
    def of(cls, hearing: Hearing, index: int, radius: float) -> "Pulses":
        """A large bell is slower. Each starts on a beat of its own, so between them they mark most beats."""
        beats, random = hearing.beats.times, np.random.default_rng(index)
        waits = np.interp(hearing.energies, (0.2, 0.9), (SLOW_PULSE, QUICK_PULSE)) * (0.62 + 0.6 * radius)
        nexts = np.searchsorted(beats, beats + np.maximum(waits - hearing.beats.period / 2, 0.6)).tolist()
        chosen = [index % min(nexts[0], len(beats))]
        while nexts[chosen[-1]] < len(beats):
            chosen.append(nexts[chosen[-1]])
        strengths = 0.42 + 0.45 * hearing.energies[chosen] + 0.08 * (hearing.beats.positions[chosen] == 1)
        return cls(beats[chosen], strengths + random.uniform(-0.05, 0.05, len(chosen)))

    def at(self, times: np.ndarray) -> np.ndarray:
        """From 0 at rest to 1: a quick squeeze, and a slow release that is over before the next."""
        index = np.maximum(np.searchsorted(self.times, times + SQUEEZE - LATE, "right") - 1, 0)
        since = times - self.times[index] - LATE
        return self.strengths[index] * (smoothstep(1 + since / SQUEEZE) - smoothstep(since / self._releases[index]))

    def surge(self, ticks: int) -> np.ndarray:
        """(ticks,) radii ahead of its path: each pulse drives it up, and it sinks back."""
        climb = np.cumsum(self.at(np.arange(ticks) / RATE) ** 2) / RATE
        trend = np.linspace(0, climb[-1], ticks)
        return 0.3 * np.tanh(
            5 * (gaussian_smooth(climb - trend, 0.07 * RATE) - gaussian_smooth(climb - trend, 1.1 * RATE))
        )

    @cached_property
    def _releases(self) -> np.ndarray:
        return np.minimum(np.diff(self.times, append=np.inf) - SQUEEZE, SLOWEST_RELEASE)


@dataclass(frozen=True, eq=False)
class Swimmer:
    name: str
    radius: float  # metres, of the bell at rest
    pulses: Pulses
    appears: float  # the song time of its first tick. It is there from the start if that is 0.
    ticks: np.ndarray  # (ticks, 8): position, axis, thrust from 0 to 1, and turns of the tentacles' phase

    def sample(self, times: np.ndarray) -> np.ndarray:
        """(..., 8). Past the last tick it hovers, with its tentacles at rest."""
        place, last = (times - self.appears) * RATE, len(self.ticks) - 1
        held = np.minimum(place := np.maximum(place, 0), last)
        before = held.astype(int)
        start, end = self.ticks.take(before, axis=0), self.ticks.take(before + 1, axis=0, mode="clip")
        values = start + (end - start) * (held - before)[..., None]
        values[..., 7] += (place - held) * (RESTING_FREQUENCY / RATE)
        return values

    def contraction(self, times: np.ndarray, samples: np.ndarray | None = None) -> np.ndarray:
        """From 0 to 1, by the beat and by the thrust of the real motion. Give the `samples` if they are at hand."""
        return 1 - (1 - self.pulses.at(times)) * (1 - (self.sample(times) if samples is None else samples)[..., 6])

    def presence(self, times: np.ndarray) -> np.ndarray:
        return smoothstep((times - self.appears) / APPEARING if self.appears else np.ones_like(times))


def swim(
    name: str, radius: float, pulses: Pulses, path: np.ndarray, appears: float = 0, surges: bool = False
) -> Swimmer:
    """`path` is (ticks, 3), with two or more. One that `surges` is a plan, to which the pulses add their own motion."""
    velocity = np.gradient(path, axis=0) * RATE
    axes = _axes(velocity)
    push = quat.dot(np.gradient(velocity, axis=0) * RATE, quat.normalise(quat.normalise(velocity) + axes))
    thrust = 0.7 * gaussian_smooth(smoothstep((push - GENTLE) / (STRONG - GENTLE)), 0.06 * RATE)
    if surges:
        path = path + axes * (radius * pulses.surge(len(path)))[:, None]
    turns = np.cumsum(tentacle_frequency(np.gradient(path, axis=0) * RATE)) / RATE
    return Swimmer(name, radius, pulses, appears, np.column_stack([path, axes, thrust, turns]).astype(np.float32))


def tentacle_frequency(velocity: np.ndarray) -> np.ndarray:
    """Hertz. It follows the speed while rising, and rests while sinking. The phase is its sum, so it never jumps."""
    speed = 2.5 * np.tanh(quat.length(velocity) / 2.5)
    return RESTING_FREQUENCY + FREQUENCY_GAIN * speed * smoothstep(velocity[..., 1] / FULL_RISE)


def _axes(velocity: np.ndarray) -> np.ndarray:
    """It leans the way it goes, and less so on the way down."""
    steady = gaussian_smooth(velocity, 0.3 * RATE)
    level = steady * (1, 0, 1)
    lean = MOST_LEAN * np.tanh(quat.length(level) / (0.55 + 0.6 * np.abs(steady[:, 1]) - 0.3 * steady[:, 1]))[:, None]
    return quat.normalise(level) * np.sin(lean) + quat.Y * np.cos(lean)
