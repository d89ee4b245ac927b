"""The synthesiser of the built-in songs: their scores, a mixer with effects, and the instruments.

An instrument renders one note, from a frequency in hertz and a duration in seconds, which drums ignore. The result is
mono (frames,) or stereo (frames, 2), peaks near 1, and includes the release.
"""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy

from viewer.music.beats import Beats
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE
from viewer.progress import Progress, no_progress

TAU = 2 * np.pi
STEPS_PER_BEAT = 4  # a step is a sixteenth note
ECHO_STEPS = 3  # a dotted eighth
REVERB_DURATION = 1.8  # seconds to decay by 60 dB
CEILING = 0.93  # of the soft clipper, as a fraction of full scale
MAX_PARTIAL = 12_000  # hertz
_DRUM_VELOCITIES = {"X": 1.0, "x": 0.72, "o": 0.42}
_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


@dataclass(frozen=True)
class SynthNote:
    """A note or a drum hit, on the grid of steps."""

    step: int  # from the start
    length: int  # steps
    pitch: int  # MIDI number
    velocity: float = 1.0  # a linear gain


@dataclass(frozen=True)
class SynthPart:
    """One instrument's notes and mixer settings. The fields but `notes` are keys of the score's file."""

    instrument: str
    level: float  # decibels
    pan: float = 0.0  # from -1 at the left to 1 at the right
    reverb: float = 0.0  # send levels
    echo: float = 0.0
    duck: float = 0.0  # the depth of sidechain ducking at each kick drum
    notes: list[SynthNote] = field(default_factory=list)


@dataclass(frozen=True)
class SynthScore:
    """A song at a constant tempo, with its sections and patterns expanded into notes."""

    title: str
    tempo: float  # bpm
    beats: Beats
    parts: dict[str, SynthPart]

    @property
    def step_duration(self) -> float:
        return 60 / self.tempo / STEPS_PER_BEAT

    @property
    def duration(self) -> float:
        return len(self.beats) * 60 / self.tempo


def read_score(path: Path) -> SynthScore:
    """Reads a score in the format that assets/song.toml describes. Only our own are read, so it validates little."""
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    bar_steps = table["beats_per_bar"] * STEPS_PER_BEAT
    patterns = {name: part.pop("patterns") for name, part in table["parts"].items()}
    parts = {name: SynthPart(**part) for name, part in table["parts"].items()}
    start = 0
    for section_name in table["form"]:
        section = dict(table["sections"][section_name])
        bar_count = section.pop("bars")
        for name, pattern in section.items():
            bars = parse_pattern(patterns[name][pattern], bar_steps)
            for bar in range(bar_count):
                bar_start = start + bar * bar_steps
                parts[name].notes.extend(replace(note, step=bar_start + note.step) for note in bars[bar % len(bars)])
        start += bar_count * bar_steps
    beats = Beats.from_tempo(start // STEPS_PER_BEAT, table["tempo"], table["beats_per_bar"])
    return SynthScore(table["title"], table["tempo"], beats, parts)


def parse_pattern(pattern: str, bar_steps: int) -> list[list[SynthNote]]:
    """Parses a drum or pitched pattern into the notes of each bar, with steps counted from that bar's start."""
    bars, length = [], 1
    for text in map(str.strip, pattern.split("|")):
        notes, step = [], 0
        if re.fullmatch(r"[Xxo.]+", text):
            notes = [SynthNote(index, 1, 0, _DRUM_VELOCITIES[hit]) for index, hit in enumerate(text) if hit != "."]
            step = len(text)
        else:
            for word in text.split():
                chord, _, new_length = word.partition(":")
                length = int(new_length or length)
                notes += [SynthNote(step, length, _parse_pitch(name)) for name in chord.split("+") if name != "-"]
                step += length
        if step != bar_steps:
            raise ValueError(f"the bar {text!r} has {step} sixteenths, not {bar_steps}")
        bars.append(notes)
    return bars


def _parse_pitch(name: str) -> int:
    """The MIDI number of a name such as "Eb4"."""
    return 12 * (int(name[-1]) + 1) + _SEMITONES[name[0]] + name.count("#") - name.count("b")


def synthesise(score: SynthScore, progress: Progress = no_progress) -> np.ndarray:
    """Renders a score to int16 stereo samples, with echo, ducking, reverb, a fade-out and soft clipping."""
    mix = np.zeros((round(score.duration * SAMPLE_RATE), 2), np.float32)
    reverb_send = np.zeros(len(mix), np.float32)
    sidechain = _kick_envelope(score, len(mix))
    for index, part in enumerate(score.parts.values()):
        progress(f"Playing the score of {score.title}", index / (len(score.parts) + 2))
        track = _render_part(part, score.step_duration, len(mix))
        if part.echo:
            _add_echo(track, part.echo, round(ECHO_STEPS * score.step_duration * SAMPLE_RATE))
        if part.duck:
            track *= (1 - part.duck * sidechain)[:, None]
        if part.reverb:
            reverb_send += (track[:, 0] + track[:, 1]) * (part.reverb / 2)
        mix += track
    if reverb_send.any():
        for channel in (0, 1):
            mix[:, channel] += scipy.signal.oaconvolve(reverb_send, _impulse_response(seed=channel))[: len(mix)]
    mix[-SAMPLE_RATE // 2 :] *= np.linspace(1, 0, SAMPLE_RATE // 2, dtype=np.float32)[:, None]
    return (np.tanh(mix, out=mix) * np.float32(CEILING * FULL_SCALE)).astype("<i2")


def _render_part(part: SynthPart, step_duration: float, frames: int) -> np.ndarray:
    gains = 10 ** (part.level / 20) * np.sqrt([1 - part.pan, 1 + part.pan])

    @cache
    def render_note(pitch: int, length: int) -> np.ndarray:
        wave = INSTRUMENTS[part.instrument](440 * 2 ** ((pitch - 69) / 12), length * step_duration)
        return (wave.reshape(len(wave), -1) * gains).astype(np.float32)

    track = np.zeros((frames, 2), np.float32)
    for note in part.notes:
        start = round(note.step * step_duration * SAMPLE_RATE)
        wave = render_note(note.pitch, note.length)[: frames - start]
        track[start : start + len(wave)] += wave * note.velocity
    return track


def _kick_envelope(score: SynthScore, frames: int) -> np.ndarray:
    """The sidechain signal for ducking, (frames,). It rises at each kick drum, to 1 at most, and falls back."""
    envelope = np.zeros(frames, np.float32)
    shape = np.concatenate([np.linspace(0, 1, SAMPLE_RATE // 200), np.linspace(1, 0, SAMPLE_RATE // 5) ** 2])
    for note in score.parts["kick"].notes if "kick" in score.parts else []:
        span = envelope[round(note.step * score.step_duration * SAMPLE_RATE) :][: len(shape)]
        np.maximum(span, shape[: len(span)] * note.velocity, out=span)
    return envelope


def _add_echo(track: np.ndarray, level: float, delay_frames: int) -> None:
    """Adds a ping-pong delay of three repeats, in place."""
    mono = (track[:, 0] + track[:, 1]) / 2
    for repeat in (1, 2, 3):
        track[repeat * delay_frames :, repeat % 2] += mono[: -repeat * delay_frames] * (level * 0.5 ** (repeat - 1))


def _impulse_response(seed: int) -> np.ndarray:
    """A reverb's response: decaying noise, after a pre-delay of 20 ms."""
    time = _sample_times(REVERB_DURATION)
    noise = _bandpass(np.random.default_rng(seed).standard_normal(len(time)), 250, 5500)
    response = noise * 10 ** (-3 * time / REVERB_DURATION) * (time > 0.02)
    return (0.5 * response / np.linalg.norm(response)).astype(np.float32)


def _sample_times(duration: float) -> np.ndarray:
    return np.arange(round(duration * SAMPLE_RATE)) / SAMPLE_RATE


def _envelope(time: np.ndarray, attack: float, note_off: float, release: float) -> np.ndarray:
    """An amplitude envelope that rises over `attack` seconds, and falls over `release` from the time `note_off`."""
    return np.minimum(time / attack, 1) * np.clip(1 - (time - note_off) / release, 0, 1) ** 2


def _bandpass(wave: np.ndarray, low: float, high: float) -> np.ndarray:
    sections = scipy.signal.butter(2, (low, high), "bandpass", fs=SAMPLE_RATE, output="sos")
    return scipy.signal.sosfilt(sections, wave, axis=0)


def _noise(frames: int, low: float, high: float, seed: int = 0) -> np.ndarray:
    """Noise from `low` to `high` hertz, peaking near 1."""
    wave = _bandpass(np.random.default_rng(seed).standard_normal(frames), low, high)
    return wave / (3 * wave.std())


def _saw(phase: np.ndarray, frequency: float, cutoff: np.ndarray | float) -> np.ndarray:
    """A band-limited sawtooth by additive synthesis, low-passed at `cutoff` hertz."""
    wave, phase = np.zeros(len(phase), np.float32), (phase % TAU).astype(np.float32)
    for harmonic in range(1, int(min(MAX_PARTIAL, 3 * np.max(cutoff)) / frequency) + 2):
        wave += np.sin(harmonic * phase) / harmonic / np.sqrt(1 + np.float32(harmonic * frequency / cutoff) ** 4)
    return wave * 0.62


def _kick(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(0.34)
    sweep = TAU * np.cumsum(48 + 130 * np.exp(-time / 0.022)) / SAMPLE_RATE
    body = np.tanh(1.7 * np.sin(sweep) * np.exp(-time / 0.11))
    return (body + 0.25 * _noise(len(time), 1500, 6000) * np.exp(-time / 0.004)) * _envelope(time, 3e-4, 0.24, 0.1)


def _snare(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(0.3)
    shell = (np.sin(TAU * 185 * time) + 0.5 * np.sin(TAU * 330 * time)) * np.exp(-time / 0.035)
    return 0.45 * shell + _noise(len(time), 1400, 9000, 1) * np.exp(-time / 0.055)


def _clap(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(0.35)
    bursts = [(0, 0.004), (0.009, 0.004), (0.019, 0.055)]  # onset and decay, in seconds
    envelope = sum(np.exp(-np.abs(time - onset) / decay) * (time >= onset) for onset, decay in bursts)
    return np.stack([_noise(len(time), 850, 3800, seed) * envelope for seed in (2, 3)], axis=1)


def _cymbal(frequency: float, duration: float, decay: float, low: float) -> np.ndarray:
    """Six inharmonic square waves and noise, above `low` hertz."""
    time = _sample_times(6 * decay)
    squares = sum(np.sign(np.sin(TAU * hertz * time)) for hertz in (317, 461, 577, 733, 893, 1187))
    wave = 0.4 * _bandpass(np.asarray(squares), low, 14_000) + 0.8 * _noise(len(time), low, 15_000, 4)
    return wave * np.exp(-time / decay)


def _swell(frequency: float, duration: float) -> np.ndarray:
    """A noise riser."""
    time = _sample_times(duration)
    envelope = (time / duration) ** 3 * _envelope(time, 0.01, duration - 0.02, 0.02)
    return np.stack([_noise(len(time), 2500, 11_000, seed) * envelope for seed in (5, 6)], axis=1)


def _bass(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(duration + 0.02)
    phase = TAU * frequency * time
    wave = 0.75 * _saw(phase, frequency, 330 + 1300 * np.exp(-time / 0.07)) + 0.4 * np.sin(phase)
    return wave * (0.55 + 0.45 * np.exp(-time / 0.25)) * _envelope(time, 0.004, duration - 0.04, 0.05)


def _keys(frequency: float, duration: float) -> np.ndarray:
    """An electric piano by frequency modulation, with a slow stereo tremolo."""
    time = _sample_times(duration + 0.15)
    phase = TAU * frequency * time
    tone = np.sin(phase + (0.5 + 1.5 * np.exp(-time / 0.25)) * np.sin(phase))
    tine = 0.1 * np.sin(7 * phase) * np.exp(-time / 0.04)
    wave = (tone + tine) * np.exp(-time / 1.3) * _envelope(time, 0.003, duration - 0.02, 0.15)
    return 0.6 * wave[:, None] * (1 + 0.2 * np.sin(TAU * 3.9 * time[:, None] + np.array([0, np.pi])))


def _pad(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(duration + 0.6)
    channels = [
        sum(_saw(TAU * frequency * 2 ** (cents / 1200) * time + cents, frequency, 1900) for cents in detunes)
        for detunes in ((-11, 4), (-4, 10))
    ]
    return 0.5 * np.stack(channels, axis=1) * _envelope(time, 0.3, duration, 0.6)[:, None]


def _pluck(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(duration + 0.25)
    wave = _saw(TAU * frequency * time, frequency, 1.3 * frequency + 4200 * np.exp(-time / 0.06))
    return wave * np.exp(-time / 0.35) * _envelope(time, 0.002, duration, 0.25)


def _lead(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(duration + 0.08)
    vibrato = 1 + 0.006 * np.clip((time - 0.18) / 0.25, 0, 1) * np.sin(TAU * 5.4 * time)
    phase = TAU * frequency * np.cumsum(vibrato) / SAMPLE_RATE
    cutoff = 2600 + 2200 * np.exp(-time / 0.12)
    centre = 0.6 * _saw(phase, frequency, cutoff) + 0.25 * np.sin(phase / 2)
    wave = np.stack([centre + 0.3 * _saw(phase * ratio + 1, frequency, cutoff) for ratio in (0.996, 1.004)], 1)
    return wave * _envelope(time, 0.008, duration - 0.03, 0.1)[:, None]


def _bell(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(duration + 0.9)
    modes = [(1, 0.8, 0.6), (2, 0.22, 0.3), (4.01, 0.14, 0.1), (6.8, 0.05, 0.03)]
    wave = sum(level * np.sin(TAU * frequency * ratio * time) * np.exp(-time / decay) for ratio, level, decay in modes)
    return wave * _envelope(time, 0.002, duration, 0.9)


def _harp(frequency: float, duration: float) -> np.ndarray:
    """A string that is plucked near its middle and left to ring. High harmonics decay first."""
    time = _sample_times(2.4)
    decay = 0.9 * (220 / frequency) ** 0.35
    wave = sum(
        np.sin(0.38 * np.pi * n) / n**1.7 * np.sin(TAU * n * frequency * time) * np.exp(-time * n**0.8 / decay)
        for n in range(1, 8)
    )
    return 0.8 * wave * _envelope(time, 0.003, 1.9, 0.5)


def _flute(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(duration + 0.2)
    vibrato = np.clip((time - 0.25) / 0.5, 0, 1) * np.sin(TAU * 4.9 * time)
    phase = TAU * frequency * np.cumsum(1 + 0.004 * vibrato) / SAMPLE_RATE
    tone = np.sin(phase) + 0.25 * np.sin(2 * phase) + 0.09 * np.sin(3 * phase)
    breath = _noise(len(time), 1.5 * frequency, 5000, 7) * (0.025 + 0.12 * np.exp(-time / 0.05))
    return 0.75 * (tone * (1 + 0.08 * vibrato) + breath) * _envelope(time, 0.05, duration - 0.06, 0.25)


def _click(frequency: float, duration: float) -> np.ndarray:
    time = _sample_times(0.04)
    return np.sin(TAU * frequency * time) * np.exp(-time / 0.006)


INSTRUMENTS: dict[str, Callable[[float, float], np.ndarray]] = {  # by the name that a score gives
    instrument.__name__.removeprefix("_"): instrument
    for instrument in (_kick, _snare, _clap, _swell, _bass, _keys, _pad, _pluck, _lead, _bell, _harp, _flute, _click)
}
INSTRUMENTS["hat"] = partial(_cymbal, decay=0.018, low=7000)
INSTRUMENTS["open_hat"] = partial(_cymbal, decay=0.075, low=6000)
INSTRUMENTS["crash"] = partial(_cymbal, decay=0.55, low=3800)
