"""How a jellyfish swims along a path to music: its lean, the pulses of its bell, and the phase of its tentacles.

Paths come from a ballet, a take, the pointer or a live performer. All are sampled at `TICK_RATE` and lie in one box.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.music.beats import Beats, extend_beats
from viewer.music.listening import song_spectrogram
from viewer.music.song import Song
from viewer.music.structure import find_structure
from viewer.progress import Progress

TICK_RATE = 30  # hertz, of paths and of the bubbles' simulation alike

BOX_MIN, BOX_MAX = np.array([-5.4, 5.2, -3.0]), np.array([5.4, 10.4, 3.0])
"""The box that the bells keep to, in metres. It is far above y = 0, so no take recorded in a room lies inside it."""
BOX_CENTRE, BOX_HALF_SIZE = (BOX_MIN + BOX_MAX) / 2, (BOX_MAX - BOX_MIN) / 2

DEFAULT_TEMPO = 60  # beats a minute, for a sound that has no beats
ENERGY_AFTER_SONG = 0.25

CONTRACTION_TIME = 0.18  # seconds that the bell takes to contract
CONTRACTION_DELAY = 0.045  # seconds after its beat at which a contraction ends
MAX_RELEASE_TIME = 1.5  # seconds that the bell takes to open again
LOUD_PULSE_PERIOD, QUIET_PULSE_PERIOD = 1.0, 2.6  # seconds from one pulse to the next, before scaling by the radius
MIN_THRUST, FULL_THRUST = 1.5, 12.0  # m/s²: accelerations that start to contract the bell, and that do so most
MAX_LEAN = 0.75  # radians from upright
RESTING_FREQUENCY = 0.2  # hertz, of the tentacles' wave
FREQUENCY_GAIN = 0.6  # hertz more for each m/s of speed while rising
FULL_RISE_SPEED = 0.08  # m/s upwards, above which speed counts in full
FADE_IN_TIME = 0.5  # seconds

POSITION, AXIS, THRUST, PHASE = slice(0, 3), slice(3, 6), 6, 7
"""The columns of a swimmer's state: its position, its bell's unit axis, thrust from 0 to 1, and phase in cycles."""


@dataclass(frozen=True)
class SectionCue:
    """A section of the song, with its times in seconds."""

    start: float
    end: float
    energy: float  # from 0 to 1
    kind: int  # the same for sections that sound alike


@dataclass(frozen=True, eq=False)
class MusicCues:
    """What the jellyfish respond to in a song: its beats, its energy at each of them, and its sections."""

    beats: Beats  # from the start of the scene to its end
    energies: np.ndarray  # (beats,) from 0 to 1
    sections: list[SectionCue]

    @property
    def duration(self) -> float:
        return self.sections[-1].end

    def energy_at(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.beats.times, self.energies)


def find_cues(song: Song, duration: float, progress: Progress) -> MusicCues:
    """Analyses a song for a scene of `duration` seconds. If that outlasts the song, the beats go on quietly."""
    assert song.sound is not None
    beats = extend_beats(song.beats if len(song.beats) > 1 else Beats.from_tempo(2, DEFAULT_TEMPO, 4), duration)
    structure = find_structure(song_spectrogram(song.sound, progress), beats)
    starts = [0.0, *(structure.section_span(section)[0] for section in structure.sections[1:])]
    sections = [
        SectionCue(start, end, section.energy, section.kind)
        for start, end, section in zip(starts, [*starts[1:], duration], structure.sections, strict=True)
    ]
    return MusicCues(beats, np.where(beats.times < song.duration, structure.energies, ENERGY_AFTER_SONG), sections)


@dataclass(frozen=True, eq=False)
class Pulses:
    """The beats on which one bell contracts, and how strongly."""

    times: np.ndarray  # (pulses,) seconds
    strengths: np.ndarray  # (pulses,) from 0 to 1

    @classmethod
    def from_cues(cls, cues: MusicCues, index: int, radius: float) -> "Pulses":
        """Picks beats for the jellyfish of that index. A large bell skips more of them, as does any in quiet music.

        Each jellyfish starts on a different beat, so that between them they mark most beats.
        """
        beats, random = cues.beats.times, np.random.default_rng(index)
        periods = np.interp(cues.energies, (0.2, 0.9), (QUIET_PULSE_PERIOD, LOUD_PULSE_PERIOD)) * (0.62 + 0.6 * radius)
        next_beats = np.searchsorted(beats, beats + np.maximum(periods - cues.beats.period / 2, 0.6)).tolist()
        chosen = [index % min(next_beats[0], len(beats))]
        while next_beats[chosen[-1]] < len(beats):
            chosen.append(next_beats[chosen[-1]])
        strengths = 0.42 + 0.45 * cues.energies[chosen] + 0.08 * (cues.beats.positions[chosen] == 1)
        return cls(beats[chosen], strengths + random.uniform(-0.05, 0.05, len(chosen)))

    def contraction(self, times: np.ndarray) -> np.ndarray:
        """The bell's contraction, from 0 at rest to 1: a quick rise, then a slow release that ends before the next."""
        index = np.maximum(np.searchsorted(self.times, times + CONTRACTION_TIME - CONTRACTION_DELAY, "right") - 1, 0)
        since_peak = times - self.times[index] - CONTRACTION_DELAY
        rise = smoothstep(1 + since_peak / CONTRACTION_TIME)
        release = smoothstep(since_peak / self._release_times[index])
        return self.strengths[index] * (rise - release)

    def surge(self, ticks: int) -> np.ndarray:
        """Bell radii (ticks,) by which it is ahead of its path: each pulse drives it up, and then it sinks back."""
        climb = np.cumsum(self.contraction(np.arange(ticks) / TICK_RATE) ** 2) / TICK_RATE
        detrended = climb - np.linspace(0, climb[-1], ticks)
        fast, slow = (gaussian_smooth(detrended, sigma * TICK_RATE) for sigma in (0.07, 1.1))
        return 0.3 * np.tanh(5 * (fast - slow))

    @cached_property
    def _release_times(self) -> np.ndarray:
        return np.minimum(np.diff(self.times, append=np.inf) - CONTRACTION_TIME, MAX_RELEASE_TIME)


NO_PULSES = Pulses(np.zeros(1), np.zeros(1))


@dataclass(frozen=True, eq=False)
class Swimmer:
    """One jellyfish's motion through the song."""

    name: str
    radius: float  # of the bell at rest, in metres
    pulses: Pulses
    start_time: float  # the song time of its first state
    states: np.ndarray  # (ticks, 8): POSITION, AXIS, THRUST and PHASE

    def sample(self, times: np.ndarray) -> np.ndarray:
        """Its states (..., 8), interpolated. Past the last one it hovers, with its tentacles at their resting rate."""
        ticks = np.maximum((times - self.start_time) * TICK_RATE, 0)
        clamped = np.minimum(ticks, len(self.states) - 1)
        before = clamped.astype(int)
        start, end = self.states.take(before, axis=0), self.states.take(before + 1, axis=0, mode="clip")
        states = start + (end - start) * (clamped - before)[..., None]
        states[..., PHASE] += (ticks - clamped) * (RESTING_FREQUENCY / TICK_RATE)
        return states

    def contraction(self, times: np.ndarray, states: np.ndarray | None = None) -> np.ndarray:
        """The bell's contraction from 0 to 1, by its pulses and its thrust. Pass `sample(times)` if that is at hand."""
        thrust = (self.sample(times) if states is None else states)[..., THRUST]
        return 1 - (1 - self.pulses.contraction(times)) * (1 - thrust)

    def opacity(self, times: np.ndarray) -> np.ndarray:
        """From 0 to 1 as it fades in at `start_time`. One that starts with the song is always opaque."""
        return smoothstep((times - self.start_time) / FADE_IN_TIME if self.start_time else np.ones_like(times))


def swim(
    name: str, radius: float, pulses: Pulses, path: np.ndarray, start_time: float = 0, surges: bool = False
) -> Swimmer:
    """Makes a jellyfish follow `path` (ticks, 3), of two or more. If it `surges`, its pulses also push it about."""
    velocities = np.gradient(path, axis=0) * TICK_RATE
    axes = _bell_axes(velocities)
    forward = quat.normalise(quat.normalise(velocities) + axes)
    accelerations = quat.dot(np.gradient(velocities, axis=0) * TICK_RATE, forward)
    thrust = smoothstep((accelerations - MIN_THRUST) / (FULL_THRUST - MIN_THRUST))
    thrust = 0.7 * gaussian_smooth(thrust, 0.06 * TICK_RATE)
    if surges:
        path = path + axes * (radius * pulses.surge(len(path)))[:, None]
    phases = np.cumsum(_tentacle_frequency(np.gradient(path, axis=0) * TICK_RATE)) / TICK_RATE
    return Swimmer(name, radius, pulses, start_time, np.column_stack([path, axes, thrust, phases]).astype(np.float32))


def tick_count(duration: float) -> int:
    """The number of ticks needed to interpolate at any time up to `duration` seconds."""
    return int(duration * TICK_RATE) + 2


def _tentacle_frequency(velocities: np.ndarray) -> np.ndarray:
    """Hertz, following the speed while rising and at rest while sinking. The phase is its integral, so never jumps."""
    speeds = 2.5 * np.tanh(quat.length(velocities) / 2.5)
    return RESTING_FREQUENCY + FREQUENCY_GAIN * speeds * smoothstep(velocities[..., 1] / FULL_RISE_SPEED)


def _bell_axes(velocities: np.ndarray) -> np.ndarray:
    """Unit axes (ticks, 3) that lean the way the jellyfish goes, and less so on the way down."""
    smooth = gaussian_smooth(velocities, 0.3 * TICK_RATE)
    level, rise = smooth * (1, 0, 1), smooth[:, 1]
    leans = MAX_LEAN * np.tanh(quat.length(level) / (0.55 + 0.6 * np.abs(rise) - 0.3 * rise))[:, None]
    return quat.normalise(level) * np.sin(leans) + quat.Y * np.cos(leans)
