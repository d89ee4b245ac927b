"""Decoded audio: 16-bit stereo PCM at one sample rate, in a file that any process can map into memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

SAMPLE_RATE = 48_000
FULL_SCALE = 32768
MAX_SONG_SECONDS = 2 * 3600
ENVELOPE_RATE = 100  # points a second
_CLICK_TIME = np.arange(SAMPLE_RATE // 25) / SAMPLE_RATE


@dataclass(frozen=True, eq=False)
class Sound:
    """A handle on a file of decoded audio. It is cheap to pickle, since it does not hold the samples."""

    file: Path  # raw interleaved samples
    frames: int
    envelope: np.ndarray  # (points, 2) peak and RMS level from 0 to 1, at ENVELOPE_RATE

    @property
    def duration(self) -> float:
        return self.frames / SAMPLE_RATE

    def samples(self) -> np.ndarray:
        return map_samples(self.file)


def map_samples(file: Path) -> np.ndarray:
    """Maps a file of raw samples into memory, as read-only int16 (frames, 2). A frame has a sample for each channel."""
    return np.memmap(file, "<i2", "r").view(np.ndarray).reshape(-1, 2)


def compute_envelope(samples: np.ndarray) -> np.ndarray:
    """Computes `Sound.envelope`, ten seconds at a time to bound memory."""
    width, pieces = SAMPLE_RATE // ENVELOPE_RATE, []
    for start in range(0, len(samples), 10 * SAMPLE_RATE):
        block = samples[start : start + 10 * SAMPLE_RATE].astype(np.float32) / FULL_SCALE
        windows = np.pad(block, [(0, -len(block) % width), (0, 0)]).reshape(-1, 2 * width)
        pieces.append(np.stack([np.abs(windows).max(axis=1), np.sqrt((windows**2).mean(axis=1))], axis=1))
    return np.concatenate(pieces)


def add_click(samples: np.ndarray, time: float, is_high: bool, level: float = 0.5) -> None:
    """Mixes a metronome click into int16 stereo `samples` at `time` seconds, in place."""
    frequency = 1760 if is_high else 1175
    click = level * FULL_SCALE * np.sin(2 * np.pi * frequency * _CLICK_TIME) * np.exp(-_CLICK_TIME / 0.008)
    span = samples[round(time * SAMPLE_RATE) :][: len(click)]
    span[:] = np.clip(span + click[: len(span), None], -FULL_SCALE, FULL_SCALE - 1)
