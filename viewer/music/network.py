"""A small temporal convolutional network that says how likely each frame is to be a beat, and a downbeat."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import scipy

from viewer.music.spectrum import FRAME_RATE, Spectrum
from viewer.storage.folders import ASSETS

WEIGHTS_FILE = ASSETS / "beat_network.npz"
DILATIONS = (1, 2, 4, 8, 16, 32, 64, 128, 1, 3, 9, 27, 81)  # frames; it hears 7.5 s each way
QUIETEST = 1e-5  # a mean amplitude below which nothing is turned up any further
_BLOCK = 6000  # frames at a time, which bounds memory
_CONTEXT = sum(DILATIONS) + 4 * FRAME_RATE


def beat_odds(spectrum: Spectrum) -> np.ndarray:
    """(frames, 2): the log odds of a beat, and of a downbeat."""
    blocks = []
    for start in range(0, len(spectrum), _BLOCK):
        heard = slice(max(start - _CONTEXT, 0), start + _BLOCK + _CONTEXT)
        odds = run_network(_weights(), features_of(Spectrum(spectrum.bands[heard], spectrum.pitches[heard])))
        blocks.append(odds[start - heard.start :][:_BLOCK])
    return np.concatenate(blocks)


def features_of(spectrum: Spectrum) -> np.ndarray:
    """(frames, features): levels, onsets and changes of harmony. None depends on the volume or the key."""
    loudness = scipy.ndimage.uniform_filter1d(spectrum.bands.mean(axis=1), FRAME_RATE // 2)
    level = scipy.ndimage.uniform_filter1d(scipy.ndimage.maximum_filter1d(loudness, 4 * FRAME_RATE), 4 * FRAME_RATE)
    level = np.maximum(level, QUIETEST)[:, None]
    bands, pitches = np.log1p(spectrum.bands * (6 / level)), np.log1p(spectrum.pitches / level)
    half_octaves = np.stack([pitches, 8 * _rises(pitches)]).reshape(2, len(pitches), -1, 6).mean(axis=3)
    octaves = np.square(pitches).reshape(len(pitches), -1, 12)
    chromas = (octaves[:, :2].sum(axis=1), octaves[:, 2:].sum(axis=1))  # of the bass, and of the rest
    changes = [3 * _change(chroma, frames) for chroma in chromas for frames in (5, 12, 26, 60)]
    return np.column_stack([bands / 2 - 0.7, 3 * _rises(bands), *half_octaves, *changes])


def run_network(weights: Mapping[str, Any], features: Any, arrays: Any = np) -> Any:
    """From (frames, features) to (frames, 2). `arrays` is NumPy, or JAX's NumPy while fitting."""
    state = arrays.maximum(features @ weights["enter"] + weights["enter_bias"], 0) @ weights["narrow"]
    for layer, dilation in enumerate(DILATIONS):
        padded = arrays.pad(_scaled(state), [(dilation, dilation), (0, 0)])
        taps = (padded[tap * dilation :][: len(state)] @ weights[f"taps{layer}"][tap] for tap in range(3))
        state = state + arrays.maximum(sum(taps) + weights[f"bias{layer}"], 0) @ weights[f"mix{layer}"]
    return _scaled(state) @ weights["leave"] + weights["leave_bias"]


def _scaled(state: Any) -> Any:
    return state * ((state * state).mean(axis=-1, keepdims=True) + 1e-3) ** -0.5


def _rises(levels: np.ndarray) -> np.ndarray:
    return np.maximum(np.diff(levels, axis=0, prepend=levels[:1]), 0)


def _change(chroma: np.ndarray, frames: int) -> np.ndarray:
    """The cosine distance between the `frames` before each frame and the `frames` from it on."""
    means = scipy.ndimage.uniform_filter1d(np.pad(chroma, [(frames, frames), (0, 0)]), frames, axis=0) + 0.02
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    before, after = (means[start + frames // 2 :][: len(chroma)] for start in (0, frames))
    return np.sqrt(np.maximum(1 - np.einsum("fc,fc->f", before, after), 0))


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE) as file:
        return {name: values.astype(np.float32) for name, values in file.items()}
