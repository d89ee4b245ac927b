"""The network's input: a mel spectrogram, a constant-Q transform and beat features, in phases of 16 counts.

Both spectra are sampled at fixed fractions of each count, so a phase has the same shape at any tempo.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from scenes.dancer.counting import PHASE_COUNTS
from scenes.dancer.phrases import Phrase
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE
from viewer.music.spectrogram import filter_bank

FRAMES_PER_COUNT = 4  # of the spectra
MELS = 32  # bands from 30 Hz to 11 kHz
PITCHES = 60  # semitones from C2
BEAT_FEATURES, TEMPO_COLUMN = 9, 6  # the tempo is in octaves from 120 counts a minute
_MEL_WINDOW = 2048  # samples at half the rate: 85 ms, so that two windows a frame miss no drum hit
_CQT_WINDOW = 3200  # samples at a quarter of the rate, which hold 17 periods of C2
_MARGIN = 2 * _CQT_WINDOW + 8  # samples at the full rate


@dataclass(frozen=True, eq=False)
class AudioFeatures:
    """A song's features by phase. A phase starts with each phrase; a short one is padded with the counts after it."""

    spectra: np.ndarray  # (phases, PHASE_COUNTS, FRAMES_PER_COUNT, MELS + PITCHES) log amplitudes, level-normalised
    beat_features: np.ndarray  # (phases, PHASE_COUNTS, BEAT_FEATURES)
    mask: np.ndarray  # (phases, PHASE_COUNTS) False for padding, so it selects each count of the song once, in order

    def to_phases(self, values: np.ndarray) -> np.ndarray:
        """Arranges values (counts, ...) as (phases, PHASE_COUNTS, ...), with zeros for the padding."""
        padded = np.zeros((*self.mask.shape, *values.shape[1:]), values.dtype)
        padded[self.mask] = values
        return padded


def extract_audio_features(samples: np.ndarray, phrases: Sequence[Phrase]) -> AudioFeatures:
    """The features of the `phrases` of a song, whose `samples` are (frames, 2) int16 at `SAMPLE_RATE`."""
    spectra = np.concatenate([_spectra(samples, phrase.times) for phrase in phrases])
    level = max(float(np.percentile(spectra[..., :MELS].mean(axis=(1, 2)), 90)), 1e-5)
    spectra = np.log1p(spectra * np.repeat([12 / level, 6 / level], (MELS, PITCHES)).astype(np.float32)) - 1.5
    beat_features = np.column_stack([_loudness(samples, phrases), np.concatenate([*map(_phrase_features, phrases)])])

    edges = np.cumsum([0, *map(len, phrases)])
    firsts = np.concatenate([np.arange(start, end, PHASE_COUNTS) for start, end in pairwise(edges)])
    counts = firsts[:, None] + np.arange(PHASE_COUNTS)
    mask, counts = counts < np.append(firsts[1:], edges[-1])[:, None], np.minimum(counts, edges[-1] - 1)
    return AudioFeatures(spectra[counts], beat_features[counts], mask)


def _loudness(samples: np.ndarray, phrases: Sequence[Phrase]) -> np.ndarray:
    """(counts,) about 1 in loud parts, less 1 for each 3 dB. A small dataset cannot teach it from spectra."""
    spans = (span for phrase in phrases for span in pairwise(np.maximum(phrase.times * SAMPLE_RATE, 0).astype(int)))
    waves = (samples[start:end:4].ravel().astype(np.float32) for start, end in spans)
    decibels = 10 * np.log10([wave @ wave / max(len(wave), 1) + 1e-3 for wave in waves])
    return (3 * np.tanh((decibels - np.percentile(decibels, 90) + 3) / 9)).astype(np.float32)


def _phrase_features(phrase: Phrase) -> np.ndarray:
    """(counts, 8): the phrase's five levels from -1 to 1, its tempo, and the position in the phase, on a circle."""
    angle, log_tempo = 2 * np.pi * np.arange(len(phrase)) / PHASE_COUNTS, np.log2(0.5 / np.diff(phrase.times))
    levels = np.column_stack([phrase.weights, phrase.strengths, phrase.energies, phrase.bass, phrase.drive])
    return np.column_stack([2 * levels - 1, log_tempo, np.sin(angle), np.cos(angle)]).astype(np.float32)


def _spectra(samples: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Amplitudes (counts, FRAMES_PER_COUNT, MELS + PITCHES) for the counts between `times`."""
    counts, windows = len(times) - 1, 2 * FRAMES_PER_COUNT  # mel windows a count
    centres = (np.interp(np.arange(windows * counts) / windows, np.arange(counts + 1), times) * SAMPLE_RATE).astype(int)
    start, length = centres[0] - _MARGIN, (centres[-1] - centres[0] + 2 * _MARGIN) // 4 * 4
    stereo, mono = samples[max(start, 0) : max(start + length, 0)], np.zeros(length, np.float32)
    np.add(stereo[:, 0], stereo[:, 1], out=mono[max(-start, 0) :][: len(stereo)], dtype=np.float32)
    half_rate = mono[::2] + mono[1::2]
    quarter_rate = half_rate[::2] + half_rate[1::2]

    mel_edges = tuple(np.geomspace(30 + 700, 11_000 + 700, MELS + 2) - 700)
    window, filters = filter_bank(SAMPLE_RATE // 2, _MEL_WINDOW, mel_edges)
    frames = sliding_window_view(half_rate, _MEL_WINDOW)[(centres - start - _MEL_WINDOW) // 2]
    mels = np.abs(scipy.fft.rfft(frames * window)[:, : len(filters)]) @ filters
    frames = sliding_window_view(quarter_rate, _CQT_WINDOW)[(centres[1::2] - start - 2 * _CQT_WINDOW) // 4]
    cqt = np.abs((frames @ _cqt_kernels()).view(np.complex64))
    return np.hstack([mels[::2] + mels[1::2], cqt]).reshape(counts, FRAMES_PER_COUNT, -1) / np.float32(8 * FULL_SCALE)


@cache
def _cqt_kernels() -> np.ndarray:
    """(samples, 2 * PITCHES): the real and imaginary parts of each pitch's sinusoid, in a Hann window of Q periods."""
    hertz, q = 65.406 * 2 ** (np.arange(PITCHES) / 12), 1 / (2 ** (1 / 12) - 1)
    cycles = (np.arange(_CQT_WINDOW)[:, None] - _CQT_WINDOW / 2) * hertz / (SAMPLE_RATE / 4)
    windows = np.cos(np.pi * np.clip(cycles / q, -0.5, 0.5)) ** 2
    return (2 * windows / windows.sum(axis=0) * np.exp(2j * np.pi * cycles)).astype(np.complex64).view(np.float32)
