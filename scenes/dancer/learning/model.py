"""The learned model: a mixture density network (Bishop 1994) from audio features to motion features, and its file.

The forward pass takes its array library as `xp`: NumPy for inference, and JAX's for training. The file is a versioned
NPZ of plain arrays, so the names of the layers are part of its format.
"""

import math
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from scenes.dancer.learning.audio_features import BEAT_FEATURES, FRAMES_PER_COUNT, MELS, PITCHES
from scenes.dancer.learning.motion_features import FEATURE_COUNT
from viewer.errors import UserError, file_error
from viewer.storage.atomic import atomic_write
from viewer.storage.files import MEGABYTE, check_readable

Architecture = Literal["conv", "lstm"]
Weights = Mapping[str, Any]  # by layer, a matrix whose last row is the bias

COMPONENTS = 3  # Gaussians in the mixture
AUDIO_CHANNELS, CHANNELS = 24, 64  # for each frame of the spectra, and for each count
DILATIONS = (1, 2, 4)  # counts; with the audio layers, the receptive field is half a phase each way
MIN_STD = 0.08  # of a feature in one component
MIN_USEFUL_GAIN = 0.05  # below which a model counts as having learned nothing

FORMAT, VERSION = "beatstage-interpreter", 1
MAX_BYTES = 20 * MEGABYTE  # packed or unpacked
MAX_WEIGHT = 1000


class Prediction(NamedTuple):
    """A mixture of diagonal Gaussians over each count's motion features, and a classification of each phase."""

    log_weights: Any  # (phases, counts, COMPONENTS)
    means: Any  # (phases, counts, COMPONENTS, FEATURE_COUNT)
    stds: Any  # standard deviations, shaped like `means`
    type_logits: Any  # (phases, dance types)

    def mean(self, xp: Any = np) -> Any:
        """The mixture's mean (phases, counts, FEATURE_COUNT)."""
        return (xp.exp(self.log_weights)[..., None] * self.means).sum(axis=-2)

    def nll(self, targets: Any, xp: Any = np) -> Any:
        """The negative log likelihood (phases, counts) of `targets`, divided by the number of features."""
        exponents = xp.square((targets[:, :, None] - self.means) / self.stds) / 2
        log_densities = -(exponents + xp.log(self.stds * math.sqrt(2 * math.pi))).sum(axis=-1)
        return -_logsumexp(self.log_weights + log_densities, xp) / FEATURE_COUNT


@dataclass(frozen=True, eq=False)
class LearnedModel:
    """A trained network, with what is known of its training."""

    architecture: Architecture
    weights: Weights
    dance_types: tuple[str, ...]  # none if the pairs had no labels
    pair_count: int
    gain: float  # the fraction of the mean predictor's squared error that it saved, on held-out songs

    def save(self, path: Path) -> None:
        metadata: dict[str, Any] = {"format": FORMAT, "version": VERSION, "kind": self.architecture}
        metadata |= {"types": np.array(self.dance_types, str), "pairs": self.pair_count, "gain": self.gain}
        with atomic_write(path) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **metadata, **self.weights)


def weight_shapes(architecture: Architecture, type_count: int) -> dict[str, tuple[int, ...]]:
    """The shape of each layer's matrix.

    `ear0` and `ear1` convolve the spectra, `count` embeds each count, and `conv*` or the two LSTMs add its context.
    The output heads are `shares` for the mixture's weights, `means`, `spreads` for its deviations, and `type`.
    """
    layers = {"ear0": (3 * (MELS + PITCHES), AUDIO_CHANNELS), "ear1": (3 * AUDIO_CHANNELS, AUDIO_CHANNELS)}
    layers["count"] = (FRAMES_PER_COUNT * AUDIO_CHANNELS + BEAT_FEATURES, CHANNELS)
    if architecture == "conv":
        layers |= {f"conv{dilation}": (3 * CHANNELS, CHANNELS) for dilation in DILATIONS}
    else:
        layers |= dict.fromkeys(("forwards", "backwards"), (CHANNELS + CHANNELS // 2, 4 * CHANNELS // 2))
    layers |= {"shares": (CHANNELS, COMPONENTS), "type": (CHANNELS, type_count)}
    layers |= dict.fromkeys(("means", "spreads"), (CHANNELS, COMPONENTS * FEATURE_COUNT))
    return {name: (inputs + 1, outputs) for name, (inputs, outputs) in layers.items()}


def predict(weights: Weights, spectra: Any, beat_features: Any, xp: Any = np, dropout: Any = 1) -> Prediction:
    """The forward pass, on the arrays of `AudioFeatures`. In training, `dropout` scales each count's embedding."""
    phases, counts = beat_features.shape[:2]
    audio = spectra.reshape(phases, counts * FRAMES_PER_COUNT, -1)
    for layer in ("ear0", "ear1"):
        audio = _conv_relu(audio, weights[layer], 1, xp)
    hidden = xp.concatenate([audio.reshape(phases, counts, -1), beat_features], axis=-1)
    hidden = xp.maximum(_dense(hidden, weights["count"]), 0) * dropout
    if "forwards" in weights:
        forwards = _lstm(hidden, weights["forwards"], xp)
        backwards = _lstm(hidden[:, ::-1], weights["backwards"], xp)[:, ::-1]
        hidden = hidden + 2 * xp.concatenate([forwards, backwards], axis=-1)
    else:
        for dilation in DILATIONS:
            hidden = hidden + 0.5 * _conv_relu(hidden, weights[f"conv{dilation}"], dilation, xp)

    logits, shape = _dense(hidden, weights["shares"]), (phases, counts, COMPONENTS, -1)
    means, raw_stds = (_dense(hidden, weights[head]).reshape(shape) for head in ("means", "spreads"))
    log_weights, stds = logits - _logsumexp(logits, xp)[..., None], MIN_STD + _sigmoid(raw_stds, xp)
    return Prediction(log_weights, means, stds, _dense(hidden.mean(axis=1), weights["type"]))


def _dense(inputs: Any, layer: Any) -> Any:
    return inputs @ layer[:-1] + layer[-1]


def _conv_relu(inputs: Any, layer: Any, dilation: int, xp: Any) -> Any:
    """A zero-padded convolution with three taps along the second axis, and then a ReLU."""
    padded = xp.pad(inputs, [(0, 0), (dilation, dilation), (0, 0)])
    taps = [padded[:, tap * dilation :][:, : inputs.shape[1]] for tap in range(3)]
    return xp.maximum(_dense(xp.concatenate(taps, axis=-1), layer), 0)


def _lstm(inputs: Any, layer: Any, xp: Any) -> Any:
    """An LSTM along the second axis."""
    output = cell = 0 * inputs[:, 0, : CHANNELS // 2]
    outputs = []
    for count in range(inputs.shape[1]):
        gates = _dense(xp.concatenate([inputs[:, count], output], axis=-1), layer)
        forget_gate, input_gate, output_gate, candidate = xp.split(gates, 4, axis=-1)
        cell = _sigmoid(forget_gate + 1, xp) * cell + _sigmoid(input_gate, xp) * xp.tanh(candidate)
        outputs.append(output := _sigmoid(output_gate, xp) * xp.tanh(cell))
    return xp.stack(outputs, axis=1)


def _logsumexp(logs: Any, xp: Any) -> Any:
    largest = logs.max(axis=-1)
    return largest + xp.log(xp.exp(logs - largest[..., None]).sum(axis=-1))


def _sigmoid(inputs: Any, xp: Any) -> Any:
    return 0.5 + 0.5 * xp.tanh(inputs / 2)  # a form that cannot overflow


def read_model(path: Path) -> LearnedModel:
    """Reads a model's file, with no unpickling. Refuses one that is damaged, too large or from a newer release."""
    check_readable(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("too large")
        with np.load(path, allow_pickle=False) as stored:
            return _parse_model(dict(stored), path)
    except UserError:
        raise
    except Exception:  # damage can raise any error, depending on where it is
        problem = "this model is damaged, or was not made by `beatstage learn`"
        raise file_error(path, f"{problem}. Copy it again, or learn it again.") from None


def _parse_model(stored: dict[str, np.ndarray], path: Path) -> LearnedModel:
    if stored["format"].item() != FORMAT:
        raise ValueError("another format")
    if stored["version"].item() > VERSION:
        raise file_error(path, "this model is from a newer Beatstage. Update Beatstage to use it.")
    architecture, dance_types = stored["kind"].item(), tuple(map(str, stored["types"]))
    shapes = weight_shapes(architecture, len(dance_types))
    fits = all(stored[name].shape == shapes[name] and (abs(stored[name]) < MAX_WEIGHT).all() for name in shapes)
    if not (fits and architecture in get_args(Architecture)):
        raise ValueError("other weights")
    weights = {name: stored[name].astype(np.float32) for name in shapes}
    return LearnedModel(architecture, weights, dance_types, int(stored["pairs"]), float(stored["gain"]))
