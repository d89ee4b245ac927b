"""The two networks that listen to a voice, and the mel spectrogram that they read. `tools/voice` trains them.

The voice network hears whether there is a voice in a mix, how loud it is, and which vowel it sings. Its convolutions
over time and frequency find gliding harmonics and formants, and a temporal convolutional network (TCN) weighs them over
a phrase. The vowel network is a perceptron that names the vowel in one frame of a lone voice, more surely.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from viewer.music.beat_tracking import rms_norm
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE
from viewer.music.spectrogram import FRAME_RATE, filter_bank
from viewer.progress import Progress, no_progress
from viewer.storage.folders import ASSETS

MEL_COUNT = 124
MEL_EDGES = tuple(np.geomspace(80 + 700, 7600 + 700, MEL_COUNT + 2) - 700)  # hertz
WINDOW_SECONDS = 0.048
CONVOLUTIONS = ((4, 1), (2, 1), (2, 2))  # each one's stride in frequency, and its dilation in time
DILATIONS = (1, 2, 4, 8, 16, 32)  # of the TCN, in frames; the receptive field is 1.3 s each way
PRESENCE, LEVEL, VOWELS = 0, 1, slice(2, 7)  # the columns of the voice network's output
MIN_MAGNITUDE = 1e-5  # the mean magnitude below which gain normalisation amplifies no further
_BLOCK_FRAMES = 500  # computed at a time, which keeps them in the processor's cache
_RUN_FRAMES, _CONTEXT_FRAMES = 3000, 4 * FRAME_RATE  # given to the network at a time, and either side of those


def mel_spectrogram(waves: np.ndarray, sample_rate: int) -> np.ndarray:
    """Magnitudes (..., frames, MEL_COUNT) of waves (..., samples). Frame i is centred on i / FRAME_RATE seconds."""
    size, hop = round(WINDOW_SECONDS * sample_rate), sample_rate // FRAME_RATE
    window, filters = filter_bank(sample_rate, size, MEL_EDGES)
    padded = np.pad(waves, [(0, 0)] * (waves.ndim - 1) + [(size // 2, size // 2 - 1)])
    frames = sliding_window_view(padded, size, axis=-1)[..., ::hop, :]
    return np.abs(scipy.fft.rfft(frames * window)[..., : len(filters)]) @ filters


def mid_side_spectrogram(samples: np.ndarray, progress: Progress = no_progress) -> np.ndarray:
    """The `mel_spectrogram` (2, frames, MEL_COUNT) of the sum and the difference of int16 stereo samples' channels."""
    hop, blocks = SAMPLE_RATE // FRAME_RATE, []
    mixing = np.array([[1, 1], [1, -1]], np.float32) / (2 * FULL_SCALE)
    for first in range(0, -(-len(samples) // hop), _BLOCK_FRAMES):
        progress("Listening for a voice", first * hop / len(samples))
        margin = min(first, 2)  # frames that cover half of the window
        stereo = samples[(first - margin) * hop : (first + _BLOCK_FRAMES + 2) * hop]
        blocks.append(mel_spectrogram(mixing @ stereo.T, SAMPLE_RATE)[:, margin : margin + _BLOCK_FRAMES])
    return np.concatenate(blocks, axis=1)


def vowel_band_level(magnitudes: np.ndarray) -> np.ndarray:
    """The RMS level (frames,) of a `mel_spectrogram` from about 280 Hz to 3 kHz: loud in vowels, not in m or s."""
    frequencies = np.array(MEL_EDGES[1:-1], np.float32)
    return np.sqrt(np.square(magnitudes) @ (1 / (1 + (280 / frequencies) ** 4 + (frequencies / 3000) ** 8)))


def typical_level(levels: np.ndarray) -> float:
    """The mean of levels, weighted by their power, so that silence does not lower it."""
    return float((levels**3).sum() / max((levels**2).sum(), MIN_MAGNITUDE**2))


def relative_level(levels: np.ndarray) -> np.ndarray:
    """A lone voice's `vowel_band_level` from 0 to 1, against the loudest nearby, as LEVEL estimates it from a mix."""
    nearby = scipy.ndimage.uniform_filter1d(scipy.ndimage.maximum_filter1d(levels, 2 * FRAME_RATE), 2 * FRAME_RATE)
    return np.minimum(levels / np.maximum(0.9 * nearby, max(0.6 * typical_level(levels), MIN_MAGNITUDE)), 1) ** 0.75


def voice_activations(spectrogram: np.ndarray) -> np.ndarray:
    """The voice network's log odds (frames, 7) for a whole `mid_side_spectrogram`: PRESENCE, LEVEL and VOWELS."""
    blocks = []
    for start in range(0, spectrogram.shape[1], _RUN_FRAMES):
        span = slice(max(start - _CONTEXT_FRAMES, 0), start + _RUN_FRAMES + _CONTEXT_FRAMES)
        features = voice_features(spectrogram[:, span])
        blocks.append(run_voice_network(_load_weights("voice"), features)[start - span.start :][:_RUN_FRAMES])
    return np.concatenate(blocks)


def voice_features(spectrogram: np.ndarray) -> np.ndarray:
    """The voice network's input (frames, MEL_COUNT, 3), alike at any volume.

    It has the log magnitude, how far that is above its band's running mean, and how far the sound is from the centre.
    """
    mid, side = spectrogram
    loudest = scipy.ndimage.maximum_filter1d(mid.mean(axis=1), 2 * FRAME_RATE)
    floor = 0.02 * np.maximum(scipy.ndimage.uniform_filter1d(loudest, 2 * FRAME_RATE), MIN_MAGNITUDE)[:, None]
    magnitudes = np.log1p(mid / floor)
    foreground = magnitudes - scipy.ndimage.uniform_filter1d(magnitudes, 2 * FRAME_RATE, axis=0)
    return np.stack([magnitudes * 0.7 - 1.6, foreground * 1.3, 3 * side / (mid + side + floor)], axis=-1)


def run_voice_network(weights: Mapping[str, Any], features: Any, xp: Any = np) -> Any:
    """The forward pass, from `voice_features` to log odds (frames, 7). `xp` is NumPy, or JAX's in training."""
    hidden, frames = features, len(features)
    for layer, (stride, dilation) in enumerate(CONVOLUTIONS):  # each kernel is 3 frames by twice the stride
        groups = hidden[:, : hidden.shape[1] // stride * stride].reshape(frames, -1, stride * hidden.shape[2])
        patches = xp.concatenate([groups[:, :-1], groups[:, 1:]], axis=2)
        hidden = _convolve(patches, weights[f"kernel{layer}"], dilation, xp) + weights[f"kernel_bias{layer}"]
        hidden = xp.maximum(hidden, 0)
    hidden = hidden.reshape(frames, -1) @ weights["enter"]
    for layer, dilation in enumerate(DILATIONS):  # residual blocks
        taps = _convolve(rms_norm(hidden), weights[f"taps{layer}"], dilation, xp)
        hidden = hidden + xp.maximum(taps + weights[f"bias{layer}"], 0) @ weights[f"mix{layer}"]
    return rms_norm(hidden) @ weights["leave"] + weights["leave_bias"]


def _convolve(hidden: Any, kernel: Any, dilation: int, xp: Any) -> Any:
    """A convolution of three taps in time, from (frames, ..., channels) by a kernel (3 * channels, outputs)."""
    padded = xp.pad(hidden, [(dilation, dilation)] + [(0, 0)] * (hidden.ndim - 1))
    channels = hidden.shape[-1]
    taps = (padded[tap * dilation :][: len(hidden)].reshape(-1, channels) for tap in range(3))
    before, now, after = (tap @ part for tap, part in zip(taps, xp.split(kernel, 3), strict=True))
    return (before + now + after).reshape(*hidden.shape[:-1], -1)


def vowel_activations(magnitudes: np.ndarray) -> np.ndarray:
    """The vowel network's log odds (frames, 5) of a, i, u, e and o, for a lone voice's `mel_spectrogram`."""
    return run_vowel_network(_load_weights("vowel"), vowel_features(magnitudes))


def vowel_features(magnitudes: np.ndarray) -> np.ndarray:
    """The vowel network's input (frames, MEL_COUNT): log magnitudes, against each frame's own level."""
    return 0.6 * np.log(magnitudes / (vowel_band_level(magnitudes)[:, None] + MIN_MAGNITUDE) + 0.001) + 2.4


def run_vowel_network(weights: Mapping[str, Any], features: Any, xp: Any = np) -> Any:
    """The forward pass, from `vowel_features` to log odds (frames, 5)."""
    hidden = features @ weights["dense0"] + weights["bias0"]
    for layer in (1, 2):
        hidden = xp.maximum(hidden, 0) @ weights[f"dense{layer}"] + weights[f"bias{layer}"]
    return hidden


@cache
def _load_weights(name: str) -> dict[str, np.ndarray]:
    with np.load(ASSETS / f"{name}_network.npz") as file:
        return {layer: values.astype(np.float32) for layer, values in file.items()}
