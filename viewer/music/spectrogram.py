"""The filtered magnitude spectrogram that beat tracking and structure analysis start from."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from viewer.music.sound import FULL_SCALE, SAMPLE_RATE
from viewer.progress import Progress, no_progress

FRAME_RATE = 50  # spectrogram frames a second
BAND_COUNT = 48
PITCH_COUNT = 60  # semitones, from A1 to G#6
# Filter edges in hertz. The bands are spaced linearly below 250 Hz, and logarithmically above.
_BAND_EDGES = tuple(np.geomspace(30 + 250, 11_000 + 250, BAND_COUNT + 2) - 250)
_PITCH_EDGES = tuple(55 * 2 ** (np.arange(-1, PITCH_COUNT + 1) / 12))
_BLOCK_FRAMES = 1000  # computed at a time, which bounds memory
_MARGIN_FRAMES = 5  # either side of a block, to cover half of the longer window


@dataclass(frozen=True, eq=False)
class Spectrogram:
    """Magnitudes at two resolutions. A full-scale sine has about 1. Frame i is centred on i / FRAME_RATE seconds."""

    bands: np.ndarray  # (frames, BAND_COUNT) from 30 Hz to 11 kHz, through a 43 ms window: sharp in time
    pitches: np.ndarray  # (frames, PITCH_COUNT) through a 171 ms window: sharp in pitch

    def __len__(self) -> int:
        return len(self.bands)


def compute_spectrogram(samples: np.ndarray, progress: Progress = no_progress) -> Spectrogram:
    """Computes the spectrogram of int16 stereo samples at `SAMPLE_RATE`, mixed down to mono."""
    hop = SAMPLE_RATE // FRAME_RATE
    total = len(samples) // hop + 1
    bands, pitches = np.empty((total, BAND_COUNT), np.float32), np.empty((total, PITCH_COUNT), np.float32)
    for first in range(0, total, _BLOCK_FRAMES):
        progress("Listening", first / total)
        count = min(_BLOCK_FRAMES, total - first)
        start, stop = (first - _MARGIN_FRAMES) * hop, (first + count + _MARGIN_FRAMES) * hop
        stereo = samples[max(start, 0) : stop]
        mono = np.zeros(stop - start, np.float32)
        np.add(stereo[:, 0], stereo[:, 1], out=mono[max(-start, 0) :][: len(stereo)], dtype=np.float32)
        half_rate = (mono[::2] + mono[1::2]) / (4 * FULL_SCALE)
        quarter_rate = (half_rate[::2] + half_rate[1::2]) / 2
        bands[first : first + count] = _filtered_stft(half_rate, hop // 2, 1024, _BAND_EDGES)[:count]
        pitches[first : first + count] = _filtered_stft(quarter_rate, hop // 4, 2048, _PITCH_EDGES)[:count]
    return Spectrogram(bands, pitches)


def _filtered_stft(wave: np.ndarray, hop: int, window_size: int, edges: tuple[float, ...]) -> np.ndarray:
    """The STFT magnitudes through a filter bank, (frames, filters). The first frame is centred after the margin."""
    window, filters = filter_bank(hop * FRAME_RATE, window_size, edges)
    frames = sliding_window_view(wave, window_size)[_MARGIN_FRAMES * hop - window_size // 2 :: hop]
    return np.abs(scipy.fft.rfft(frames * window)[:, : len(filters)]) @ filters


@cache
def filter_bank(sample_rate: int, window_size: int, edges: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Returns a Hann window, and triangular filters (bins, filters) on the inner `edges`, at least one bin wide."""
    frequencies = scipy.fft.rfftfreq(window_size, 1 / sample_rate)
    centres = np.array(edges[1:-1])
    half_widths = np.maximum(np.subtract(edges[2:], edges[:-2]) / 2, frequencies[1])
    filters = np.maximum(1 - np.abs(frequencies[frequencies <= edges[-1], None] - centres) / half_widths, 0)
    filters /= np.sqrt(filters.sum(axis=0))
    return (np.hanning(window_size) * 4 / window_size).astype(np.float32), filters.astype(np.float32)
