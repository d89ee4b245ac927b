"""Decoded sound: 16-bit stereo at one rate, in a file that any process can map into memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

RATE = 48_000
OUTLINE_RATE = 100  # points a second
MAX_SECONDS = 2 * 3600
FULL_SCALE = 32768


@dataclass(frozen=True, eq=False)
class Sound:
    file: Path  # raw samples, left and right in turn
    frames: int
    outline: np.ndarray  # (points, 2) peak and RMS level from 0 to 1, at OUTLINE_RATE

    @property
    def duration(self) -> float:
        return self.frames / RATE

    def samples(self) -> np.ndarray:
        return map_samples(self.file)


def map_samples(file: Path) -> np.ndarray:
    """(frames, 2) int16, read from disk as they are used."""
    return np.memmap(file, "<i2", "r").view(np.ndarray).reshape(-1, 2)


def outline_of(samples: np.ndarray) -> np.ndarray:
    width, pieces = RATE // OUTLINE_RATE, []
    for start in range(0, len(samples), 10 * RATE):
        block = samples[start : start + 10 * RATE].astype(np.float32) / FULL_SCALE
        bins = np.pad(block, [(0, -len(block) % width), (0, 0)]).reshape(-1, 2 * width)
        pieces.append(np.stack([np.abs(bins).max(axis=1), np.sqrt((bins**2).mean(axis=1))], axis=1))
    return np.concatenate(pieces)
