"""Trains the voice network or the vowel network in assets, on the stems from `tools.voice.corpus`."""

import argparse
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from scipy.ndimage import maximum_filter1d

from tools.voice.mixer import Mixer
from tools.voice.stems import NO_VOWEL
from viewer.music import voice_network as network
from viewer.music.voice_network import CONVOLUTIONS, DILATIONS, LEVEL, MEL_COUNT, PRESENCE, VOWELS

CONVOLUTION_CHANNELS, CHANNELS = (24, 32, 32), 64  # of the voice network
BATCH_SIZE = 8  # mixes
FRESH_MIXES, KEPT_MIXES = 3, 400  # mixing is as slow as training, so a batch is drawn from the latest few hundred
VOWEL_LAYERS = (MEL_COUNT, 128, 64, 5)
VOWEL_EXCERPTS, VOWEL_BATCH_FRAMES = 4000, 256

Weights = dict[str, np.ndarray]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["voice", "vowel"])
    parser.add_argument("folder", type=Path, help="the one given to tools.voice.corpus")
    parser.add_argument("--steps", type=int, default=6400)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    mixer = Mixer(arguments.folder, random := np.random.default_rng(0))
    if arguments.network == "voice":
        train(_voice_weights(random), _voice_loss, _voice_batches(mixer), arguments.steps, arguments.out)
    else:
        train(_vowel_weights(random), _vowel_loss, _vowel_batches(mixer), arguments.steps, arguments.out)


def train(
    weights: Weights, loss: Callable[..., Any], batches: Iterator[list[np.ndarray]], steps: int, out: Path
) -> None:
    """Trains with Muon (Jordan 2024), and saves the weights as float16 every 250 steps. `loss` is of one excerpt."""
    optimiser = optax.contrib.muon(0.008, beta=0.92, weight_decay=0.02)

    @jax.jit
    def update(weights: Any, state: Any, batch: Any, rate: float) -> Any:
        # An excerpt at a time stays in the processor's cache, which is faster than the whole batch at once.
        losses, gradients = jax.lax.map(lambda excerpt: jax.value_and_grad(loss)(weights, *excerpt), batch)
        updates, state = optimiser.update(jax.tree.map(lambda each: each.mean(axis=0), gradients), state, weights)
        return jax.tree.map(lambda weight, change: weight + rate * change, weights, updates), state, losses.mean()

    weights = {name: values.astype(np.float32) for name, values in weights.items()}
    state, losses = optimiser.init(weights), []
    for step in range(1, steps + 1):
        rate = min(step / 50, 1.0, 2 * (1.01 - step / steps))  # a warm-up, a plateau, and a linear decay
        weights, state, batch_loss = update(weights, state, next(batches), rate)
        losses.append(float(batch_loss))
        if step % 250 == 0 or step == steps:
            print(f"step {step}: loss {np.mean(losses[-250:]):.4f}", flush=True)
            arrays: Any = {name: np.asarray(values, np.float16) for name, values in weights.items()}
            np.savez_compressed(out, **arrays)


def _matrix(rows: int, columns: int, gain: float, random: np.random.Generator) -> np.ndarray:
    return random.normal(0, gain / rows**0.5, (rows, columns))


def _voice_weights(random: np.random.Generator) -> Weights:
    weights, bands, channels = {}, MEL_COUNT, 3
    for layer, ((stride, _), outputs) in enumerate(zip(CONVOLUTIONS, CONVOLUTION_CHANNELS, strict=True)):
        weights[f"kernel{layer}"] = _matrix(3 * 2 * stride * channels, outputs, 1.4, random)
        weights[f"kernel_bias{layer}"] = np.zeros(outputs)
        bands, channels = bands // stride - 1, outputs
    weights["enter"] = _matrix(bands * channels, CHANNELS, 1, random)
    weights |= {"leave": _matrix(CHANNELS, VOWELS.stop, 0.2, random), "leave_bias": np.zeros(VOWELS.stop)}
    for layer in range(len(DILATIONS)):
        weights[f"taps{layer}"] = _matrix(3 * CHANNELS, CHANNELS, 1.4, random)
        weights[f"bias{layer}"] = np.zeros(CHANNELS)
        weights[f"mix{layer}"] = _matrix(CHANNELS, CHANNELS, 0.3, random)
    return weights


def _voice_batches(mixer: Mixer) -> Iterator[list[np.ndarray]]:
    """Yields features, and the targets: presence, which bridges consonants; level; and vowels."""
    mixes = deque((mixer.song() for _ in range(KEPT_MIXES // 4)), KEPT_MIXES)
    while True:
        mixes.extend(mixer.song() for _ in range(FRESH_MIXES))
        chosen = [mixes[index] for index in mixer.random.choice(len(mixes), BATCH_SIZE, replace=False)]
        features, levels, vowels = map(np.stack, zip(*chosen, strict=True))
        yield [features, maximum_filter1d(np.clip(levels * 8 - 1.4, 0, 1), 5), levels, vowels.astype(np.int32)]


def _voice_loss(weights: Any, features: Any, presence: Any, levels: Any, vowels: Any) -> Any:
    outputs = network.run_voice_network(weights, features, jax.numpy)
    presence_losses = optax.sigmoid_binary_cross_entropy(outputs[:, PRESENCE], presence)
    level_losses = optax.sigmoid_binary_cross_entropy(outputs[:, LEVEL], levels)
    vowel_losses = optax.softmax_cross_entropy_with_integer_labels(outputs[:, VOWELS], vowels.clip(0))
    return (presence_losses + 2 * level_losses + vowel_losses * levels * (vowels != NO_VOWEL)).mean()


def _vowel_weights(random: np.random.Generator) -> Weights:
    weights: Weights = {}
    for layer, (inputs, outputs) in enumerate(pairwise(VOWEL_LAYERS)):
        weights |= {f"dense{layer}": _matrix(inputs, outputs, 1, random), f"bias{layer}": np.zeros(outputs)}
    return weights


def _vowel_batches(mixer: Mixer) -> Iterator[list[np.ndarray]]:
    """Yields features and vowels, as one excerpt whose frames come from many."""
    features, vowels = map(np.concatenate, zip(*(mixer.vocals() for _ in range(VOWEL_EXCERPTS)), strict=True))
    while True:
        frames = mixer.random.integers(len(vowels), size=(1, VOWEL_BATCH_FRAMES))
        yield [features[frames], vowels[frames].astype(np.int32)]


def _vowel_loss(weights: Any, features: Any, vowels: Any) -> Any:
    outputs = network.run_vowel_network(weights, features, jax.numpy)
    return optax.softmax_cross_entropy_with_integer_labels(outputs, vowels).mean()


if __name__ == "__main__":
    main()
