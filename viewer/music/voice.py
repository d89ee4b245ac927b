"""Lip sync: the five vowels' weights over time, from a song or from its vocals alone."""

import numpy as np
import scipy

from viewer.math.filters import gaussian_smooth, smoothstep, true_runs
from viewer.music import voice_network as network
from viewer.music.sound import Sound
from viewer.music.spectrogram import FRAME_RATE
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays

PRESENCE_THRESHOLDS = (0.5, 0.94)  # probabilities: a phrase stays over the first, and somewhere passes the second
MIN_PHRASE_FRAMES = 4  # that it must spend over the second
SHUT_LEVEL, OPEN_LEVEL = 0.12, 0.92  # the relative levels at which the lips part, and are fully open
SYLLABLE_FRAMES = 13  # a dip in the level that is shorter than this lies between two syllables
MIN_DIP = 0.2  # a much shallower one is tremolo or noise
DIP_GAIN = 1.7  # by which the others are deepened
LEAD_FRAMES = 1  # by which the mouth moves before its sound


def lip_sync(sound: Sound, is_vocals: bool, progress: Progress = no_progress) -> np.ndarray:
    """`vowel_weights` for a whole sound, through the cache."""
    key = cache_key(__name__, "vowels", sound.file.name, is_vocals)
    return cached_arrays(key, lambda: {"weights": vowel_weights(sound.samples(), is_vocals, progress)})["weights"]


def vowel_weights(samples: np.ndarray, is_vocals: bool, progress: Progress = no_progress) -> np.ndarray:
    """The weights (frames, 5) of a, i, u, e and o at FRAME_RATE, for int16 stereo samples.

    They add up to the mouth's opening, from 0 to 1. With `is_vocals`, the samples are of a voice without its band, so
    its level is measured and not estimated.
    """
    spectrogram = network.mid_side_spectrogram(samples, progress)
    if is_vocals:  # wherever they are panned
        spectrogram = np.stack([np.hypot(*spectrogram), np.zeros_like(spectrogram[1])])
    activations = network.voice_activations(spectrogram)
    presence = scipy.special.expit(activations[:, network.PRESENCE])
    levels = scipy.special.expit(activations[:, network.LEVEL]) * _phrase_gate(presence)
    vowels = activations[:, network.VOWELS]
    if is_vocals:
        levels = _measured_levels(network.vowel_band_level(spectrogram[0]), presence, levels)
        vowels = (vowels + network.vowel_activations(spectrogram[0])) / 2
    weights = _opening(levels)[:, None] * _vowel_shares(vowels, levels)
    return weights[LEAD_FRAMES:].astype(np.float32)


def _phrase_gate(presence: np.ndarray) -> np.ndarray:
    """1 in the phrases in which the network is sure of a voice, and 0 elsewhere, by hysteresis."""
    low, high = PRESENCE_THRESHOLDS
    gate = np.zeros(len(presence))
    for start, stop in true_runs(scipy.ndimage.maximum_filter1d(presence, FRAME_RATE // 5) > low):
        gate[start:stop] = (presence[start:stop] > high).sum() >= MIN_PHRASE_FRAMES
    return gate


def _measured_levels(levels: np.ndarray, presence: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """The vocals' own relative level wherever it is clear of their hiss and bleed, and elsewhere the estimate."""
    voiceless = levels[presence < PRESENCE_THRESHOLDS[0]]
    # A voice that the network misses would pass for background, but for the quiet between its notes.
    background = min(np.median(voiceless), 4 * np.percentile(levels, 10)) if len(voiceless) else 0.0
    measured = network.relative_level(np.sqrt(np.maximum(levels**2 - background**2, 0)))
    threshold = max(3 * background, 0.1 * network.typical_level(levels), network.MIN_MAGNITUDE)
    trust = smoothstep(scipy.ndimage.maximum_filter1d(levels, 5) / threshold - 0.7)  # a half, just over the threshold
    return trust * measured + (1 - trust) * np.minimum(estimates, measured)


def _opening(levels: np.ndarray) -> np.ndarray:
    """The mouth's opening for a voice's relative levels. Dips between syllables are deepened, and ripples levelled."""
    openings = np.clip((levels - SHUT_LEVEL) / (OPEN_LEVEL - SHUT_LEVEL), 0, 1)
    envelope = scipy.ndimage.grey_closing(openings, SYLLABLE_FRAMES)
    dips = envelope - openings
    return gaussian_smooth(np.maximum(envelope - DIP_GAIN * dips * smoothstep(dips / MIN_DIP), 0), 1.1)


def _vowel_shares(log_odds: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Each vowel's share (frames, 5) of the opening. Loud frames count most, so a syllable keeps to one shape."""
    trust = levels[:, None] ** 2 + 1e-6
    shares = gaussian_smooth(scipy.special.softmax(log_odds, axis=1) * trust, 2.5) / gaussian_smooth(trust, 2.5)
    return gaussian_smooth(shares**3 / (shares**3).sum(axis=1, keepdims=True), 1.5)
