"""Brings songs to one loudness, by ITU-R BS.1770."""

import math
from pathlib import Path

import numpy as np

from viewer.music.sound import FULL_SCALE, RATE, Sound
from viewer.storage.cache import cache_key, cached

TARGET = -20.0  # LUFS; low enough that a quiet recording can reach it without clipping
MOST_GAIN = 20.0  # decibels
EXCERPT, MOST_EXCERPTS = 3 * RATE, 40  # frames, spread through a long song


def levelling_gain(sound: Sound) -> float:
    """The factor that brings it to `TARGET`, or as near as its peak allows."""

    def write(target: Path) -> None:
        import pyloudnorm

        samples = sound.samples()
        if len(samples) > EXCERPT * MOST_EXCERPTS:
            starts = np.linspace(0, len(samples) - EXCERPT, MOST_EXCERPTS).astype(int)
            samples = np.concatenate([samples[start : start + EXCERPT] for start in starts])
        padded = np.pad(samples, [(0, max(RATE - len(samples), 0)), (0, 0)]) / FULL_SCALE
        target.write_text(str(pyloudnorm.Meter(RATE).integrated_loudness(padded)))

    loudness = cached(cache_key(__name__, "loudness", sound.file.name), write, lambda entry: float(entry.read_text()))
    if not math.isfinite(loudness):
        return 1.0
    return min(10 ** (min(TARGET - loudness, MOST_GAIN) / 20), 1 / float(sound.outline[:, 0].max()))
