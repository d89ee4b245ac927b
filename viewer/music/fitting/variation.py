"""Makes clean examples sound like recordings: other tempos, tone, rooms, compression and voices over the top."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from viewer.music.fitting.example import Example
from viewer.music.network import features_of
from viewer.music.spectrum import BANDS, FRAME_RATE, PITCHES, Spectrum

FRAMES = 900
_PLACES = np.concatenate([np.linspace(0, 1, BANDS), np.geomspace(0.05, 0.55, PITCHES)])  # of each column, low to high
_VOICE = np.exp(-(((_PLACES - 0.42) / 0.25) ** 2)).astype(np.float32)


def varied(example: Example, other: Example, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Features (FRAMES, features) and targets (FRAMES, 2) for a stretch of `example`, with some of `other` over it."""
    frames, levels = _stretch(example.spectrum, random.uniform(-0.17, 0.2), random)
    if random.random() < 0.4:
        voice = _stretch(other.spectrum, random.uniform(-0.6, 0.3), random)[1] * _VOICE
        voice = gaussian_filter1d(voice, random.uniform(1, 4), axis=0)
        levels = np.hypot(levels, voice * (random.uniform(0.2, 1.3) * (levels * _VOICE).mean() / (voice.mean() + 1e-9)))
    levels *= np.exp(np.interp(_PLACES, np.linspace(0, 1, 8), random.normal(0, 0.55, 8)))
    if random.random() < 0.4:
        decay = random.uniform(0.75, 0.95)
        room = lfilter([random.uniform(0.2, 1.5) * (1 - decay)], [1, -decay], np.square(levels), axis=0)
        levels = np.sqrt(np.square(levels) + room * random.uniform(0.4, 1.6, levels.shape))
    loudness = gaussian_filter1d(levels.mean(axis=1, keepdims=True), random.uniform(0.5, 3), axis=0)
    levels /= (loudness / (loudness.mean() + 1e-9) + 0.1) ** random.uniform(0, 0.7)
    levels = np.hypot(levels, levels.mean() * random.uniform(0, 0.6) ** 3 * random.uniform(0.3, 1.7, levels.shape))
    levels = levels.astype(np.float32)

    beats = np.interp(example.beats.times * FRAME_RATE, frames, np.arange(FRAMES), left=-9, right=-9)
    nearness = np.clip(1.8 - np.abs(np.arange(FRAMES)[:, None] - beats[beats >= 0]), 0, 1)
    targets = np.column_stack([nearness.sum(axis=1), nearness @ (example.beats.positions[beats >= 0] == 1)])
    return features_of(Spectrum(levels[:, :BANDS], levels[:, BANDS:])), np.minimum(targets, 1).astype(np.float32)


def _stretch(spectrum: Spectrum, log_speed: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Places in the spectrum (FRAMES,), and its bands and pitches there side by side, a little transposed."""
    speed = np.exp(log_speed)
    frames = random.uniform(-50, max(len(spectrum) - FRAMES * speed + 50, 0)) + np.arange(FRAMES) * speed
    before = np.clip(frames.astype(int), 0, len(spectrum) - 2)
    amount = np.clip(frames - before, 0, 1)[:, None].astype(np.float32)
    parts = []
    for levels, most in ((spectrum.bands, 1), (spectrum.pitches, 3)):
        columns = np.clip(np.arange(levels.shape[1]) + random.integers(-most, most + 1), 0, levels.shape[1] - 1)
        parts.append((levels[before] * (1 - amount) + levels[before + 1] * amount)[:, columns])
    return frames, np.hstack(parts) * ((frames >= 0) & (frames < len(spectrum)))[:, None]
