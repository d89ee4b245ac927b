"""The synthesiser's voices. Each takes a pitch in hertz and a length in seconds, and gives one note from its
first sample: mono (frames,) or stereo (frames, 2), peaking near 1."""

from collections.abc import Callable

import numpy as np
from scipy.signal import butter, sosfilt

from viewer.music.sound import RATE

TAU = 2 * np.pi
HIGHEST_PARTIAL = 12_000  # hertz


def _clock(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def _gate(time: np.ndarray, attack: float, length: float, release: float) -> np.ndarray:
    """Opens over `attack`, and closes over `release` after `length`."""
    return np.minimum(time / attack, 1) * np.clip(1 - (time - length) / release, 0, 1) ** 2


def filtered(wave: np.ndarray, low: float, high: float) -> np.ndarray:
    return sosfilt(butter(2, (low, high), "bandpass", fs=RATE, output="sos"), wave, axis=0)


def _noise(frames: int, low: float, high: float, seed: int = 0) -> np.ndarray:
    wave = filtered(np.random.default_rng(seed).standard_normal(frames), low, high)
    return wave / (3 * wave.std())


def _saw(phase: np.ndarray, pitch: float, brightness: np.ndarray | float) -> np.ndarray:
    """A sawtooth with no aliasing, whose partials fall away above `brightness` hertz."""
    wave, phase = np.zeros(len(phase), np.float32), (phase % TAU).astype(np.float32)
    for number in range(1, int(min(HIGHEST_PARTIAL, 3 * np.max(brightness)) / pitch) + 2):
        wave += np.sin(number * phase) / number / np.sqrt(1 + np.float32(number * pitch / brightness) ** 4)
    return wave * 0.62


def kick(pitch: float, length: float) -> np.ndarray:
    time = _clock(0.34)
    sweep = TAU * np.cumsum(48 + 130 * np.exp(-time / 0.022)) / RATE
    body = np.tanh(1.7 * np.sin(sweep) * np.exp(-time / 0.11))
    return (body + 0.25 * _noise(len(time), 1500, 6000) * np.exp(-time / 0.004)) * _gate(time, 3e-4, 0.24, 0.1)


def snare(pitch: float, length: float) -> np.ndarray:
    time = _clock(0.3)
    shell = (np.sin(TAU * 185 * time) + 0.5 * np.sin(TAU * 330 * time)) * np.exp(-time / 0.035)
    return 0.45 * shell + _noise(len(time), 1400, 9000, 1) * np.exp(-time / 0.055)


def clap(pitch: float, length: float) -> np.ndarray:
    time = _clock(0.35)
    hands = [(0, 0.004), (0.009, 0.004), (0.019, 0.055)]  # when each lands, and how long it rings
    burst = sum(np.exp(-np.abs(time - start) / ring) * (time >= start) for start, ring in hands)
    return np.stack([_noise(len(time), 850, 3800, seed) * burst for seed in (2, 3)], axis=1)


def _cymbal(decay: float, low: float) -> Callable[[float, float], np.ndarray]:
    def strike(pitch: float, length: float) -> np.ndarray:
        time = _clock(6 * decay)
        metal = sum(np.sign(np.sin(TAU * hertz * time)) for hertz in (317, 461, 577, 733, 893, 1187))
        wave = 0.4 * filtered(np.asarray(metal), low, 14_000) + 0.8 * _noise(len(time), low, 15_000, 4)
        return wave * np.exp(-time / decay)

    return strike


def swell(pitch: float, length: float) -> np.ndarray:
    time = _clock(length)
    rise = (time / length) ** 3 * _gate(time, 0.01, length - 0.02, 0.02)
    return np.stack([_noise(len(time), 2500, 11_000, seed) * rise for seed in (5, 6)], axis=1)


def bass(pitch: float, length: float) -> np.ndarray:
    time = _clock(length + 0.02)
    phase = TAU * pitch * time
    wave = 0.75 * _saw(phase, pitch, 330 + 1300 * np.exp(-time / 0.07)) + 0.4 * np.sin(phase)
    return wave * (0.55 + 0.45 * np.exp(-time / 0.25)) * _gate(time, 0.004, length - 0.04, 0.05)


def keys(pitch: float, length: float) -> np.ndarray:
    """An electric piano, by frequency modulation, with a slow stereo tremolo."""
    time = _clock(length + 0.15)
    phase = TAU * pitch * time
    tone = np.sin(phase + (0.5 + 1.5 * np.exp(-time / 0.25)) * np.sin(phase))
    tine = 0.1 * np.sin(7 * phase) * np.exp(-time / 0.04)
    wave = (tone + tine) * np.exp(-time / 1.3) * _gate(time, 0.003, length - 0.02, 0.15)
    return 0.6 * wave[:, None] * (1 + 0.2 * np.sin(TAU * 3.9 * time[:, None] + np.array([0, np.pi])))


def pad(pitch: float, length: float) -> np.ndarray:
    time = _clock(length + 0.6)
    sides = [
        sum(_saw(TAU * pitch * 2 ** (cents / 1200) * time + cents, pitch, 1900) for cents in detunes)
        for detunes in ((-11, 4), (-4, 10))
    ]
    return 0.5 * np.stack(sides, axis=1) * _gate(time, 0.3, length, 0.6)[:, None]


def pluck(pitch: float, length: float) -> np.ndarray:
    time = _clock(length + 0.25)
    wave = _saw(TAU * pitch * time, pitch, 1.3 * pitch + 4200 * np.exp(-time / 0.06))
    return wave * np.exp(-time / 0.35) * _gate(time, 0.002, length, 0.25)


def lead(pitch: float, length: float) -> np.ndarray:
    time = _clock(length + 0.08)
    vibrato = 1 + 0.006 * np.clip((time - 0.18) / 0.25, 0, 1) * np.sin(TAU * 5.4 * time)
    phase = TAU * pitch * np.cumsum(vibrato) / RATE
    brightness = 2600 + 2200 * np.exp(-time / 0.12)
    centre = 0.6 * _saw(phase, pitch, brightness) + 0.25 * np.sin(phase / 2)
    wave = np.stack([centre + 0.3 * _saw(phase * ratio + 1, pitch, brightness) for ratio in (0.996, 1.004)], 1)
    return wave * _gate(time, 0.008, length - 0.03, 0.1)[:, None]


def bell(pitch: float, length: float) -> np.ndarray:
    time = _clock(length + 0.9)
    partials = [(1, 0.8, 0.6), (2, 0.22, 0.3), (4.01, 0.14, 0.1), (6.8, 0.05, 0.03)]  # ratio, level, decay
    wave = sum(level * np.sin(TAU * pitch * ratio * time) * np.exp(-time / decay) for ratio, level, decay in partials)
    return wave * _gate(time, 0.002, length, 0.9)


def harp(pitch: float, length: float) -> np.ndarray:
    """Plucked near the middle, and left to ring. High partials die first."""
    time = _clock(2.4)
    ring = 0.9 * (220 / pitch) ** 0.35
    wave = sum(
        np.sin(0.38 * np.pi * number)
        / number**1.7
        * np.sin(TAU * number * pitch * time)
        * np.exp(-time * number**0.8 / ring)
        for number in range(1, 8)
    )
    return 0.8 * wave * _gate(time, 0.003, 1.9, 0.5)


def flute(pitch: float, length: float) -> np.ndarray:
    time = _clock(length + 0.2)
    vibrato = np.clip((time - 0.25) / 0.5, 0, 1) * np.sin(TAU * 4.9 * time)
    phase = TAU * pitch * np.cumsum(1 + 0.004 * vibrato) / RATE
    tone = np.sin(phase) + 0.25 * np.sin(2 * phase) + 0.09 * np.sin(3 * phase)
    breath = _noise(len(time), 1.5 * pitch, 5000, 7) * (0.025 + 0.12 * np.exp(-time / 0.05))
    return 0.75 * (tone * (1 + 0.08 * vibrato) + breath) * _gate(time, 0.05, length - 0.06, 0.25)


def click(pitch: float, length: float) -> np.ndarray:
    time = _clock(0.04)
    return np.sin(TAU * pitch * time) * np.exp(-time / 0.006)


INSTRUMENTS: dict[str, Callable[[float, float], np.ndarray]] = {
    **{
        voice.__name__: voice
        for voice in (kick, snare, clap, swell, bass, keys, pad, pluck, lead, bell, harp, flute, click)
    },
    "hat": _cymbal(0.018, 7000),
    "open_hat": _cymbal(0.075, 6000),
    "crash": _cymbal(0.55, 3800),
}
