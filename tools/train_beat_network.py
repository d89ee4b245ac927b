"""Trains the beat network in assets/beat_network.npz, on the corpus that `tools.beat_corpus` renders."""

import argparse
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from tools.beat_corpus import BeatExample
from viewer.music.beat_tracking import DILATIONS, WEIGHTS_FILE, input_features, run_network
from viewer.music.spectrogram import BAND_COUNT, FRAME_RATE, PITCH_COUNT, Spectrogram

CHANNELS = 56
BATCH_SIZE = 8  # excerpts, joined end to end
EXCERPT_FRAMES = 900
KIND_WEIGHTS = {"groove": 0.34, "midi": 0.24, "module": 0.27, "project": 0.09, "chart": 0.06}  # fractions of a batch
# Where each band and then each pitch lies on the frequency axis, from 0 to 1; and a voice's spectral envelope on it.
_FREQUENCY_AXIS = np.concatenate([np.linspace(0, 1, BAND_COUNT), np.geomspace(0.05, 0.55, PITCH_COUNT)])
_VOICE_ENVELOPE = np.exp(-(((_FREQUENCY_AXIS - 0.42) / 0.25) ** 2)).astype(np.float32)


def main() -> None:
    """Trains with AdamW on binary cross-entropy, and saves the weights as float16 every 250 steps."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one given to tools.beat_corpus")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    batches = _batches([path for path in sorted(arguments.folder.glob("examples/*")) if not _is_held_out(path)], random)
    weights = _initial_weights(next(batches)[0].shape[-1], random)
    schedule = optax.warmup_cosine_decay_schedule(0, 4e-3, arguments.steps // 40, arguments.steps)
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adamw(schedule, b2=0.98, weight_decay=0.05))

    def batch_loss(weights: Any, features: Any, targets: Any) -> Any:
        return optax.sigmoid_binary_cross_entropy(run_network(weights, features, jax.numpy), targets).mean()

    @jax.jit
    def update(weights: Any, state: Any, features: Any, targets: Any) -> Any:
        loss, gradient = jax.value_and_grad(batch_loss)(weights, features, targets)
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state, loss

    state, losses = optimiser.init(weights), []
    for step in range(1, arguments.steps + 1):
        weights, state, loss = update(weights, state, *next(batches))
        losses.append(float(loss))
        if step % 250 == 0 or step == arguments.steps:
            print(f"step {step}: loss {np.mean(losses[-250:]):.4f}", flush=True)
            arrays: Any = {name: np.asarray(values, np.float16) for name, values in weights.items()}
            np.savez_compressed(arguments.out, **arrays)


def _is_held_out(path: Path) -> bool:
    """One source in ten is held out, to tune the decoder on."""
    kind, source, _ = path.stem.split("-")
    return kind != "chart" and zlib.crc32(source.encode()) % 10 == 0


def _initial_weights(feature_count: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    def matrix(rows: int, columns: int, gain: float) -> np.ndarray:
        return random.normal(0, gain / rows**0.5, (rows, columns))

    weights = {"enter": matrix(feature_count, 96, 1.4), "enter_bias": np.zeros(96), "narrow": matrix(96, CHANNELS, 1.4)}
    weights |= {"leave": matrix(CHANNELS, 2, 0.1), "leave_bias": np.array([-2.2, -3.6])}
    for layer in range(len(DILATIONS)):
        weights[f"taps{layer}"] = matrix(3 * CHANNELS, CHANNELS, 1.4).reshape(3, CHANNELS, CHANNELS)
        weights[f"bias{layer}"] = np.zeros(CHANNELS)
        weights[f"mix{layer}"] = matrix(CHANNELS, CHANNELS, 0.3)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _batches(paths: list[Path], random: np.random.Generator) -> Iterator[list[np.ndarray]]:
    """Yields the features and the targets of random batches, without end."""
    examples, kinds = [BeatExample.load(path) for path in paths], [path.stem.split("-")[0] for path in paths]
    counts = Counter(kinds)
    chances = np.array([KIND_WEIGHTS[kind] / counts[kind] for kind in kinds])
    while True:
        pairs = random.choice(len(examples), (BATCH_SIZE, 2), p=chances / chances.sum())
        excerpts = [augment(examples[first], examples[second], random) for first, second in pairs]
        yield [np.concatenate(arrays) for arrays in zip(*excerpts, strict=True)]


def augment(example: BeatExample, other: BeatExample, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Makes a random excerpt sound like a real recording. Returns its features, and targets (EXCERPT_FRAMES, 2)."""
    frames, levels = _random_excerpt(example.spectrogram, random.uniform(-0.17, 0.2), random)
    if random.random() < 0.4:  # a singer out of time, made from `other`
        voice = _random_excerpt(other.spectrogram, random.uniform(-0.6, 0.3), random)[1] * _VOICE_ENVELOPE
        voice = gaussian_filter1d(voice, random.uniform(1, 4), axis=0)
        gain = random.uniform(0.2, 1.3) * (levels * _VOICE_ENVELOPE).mean() / (voice.mean() + 1e-9)
        levels = np.hypot(levels, voice * gain)
    levels *= np.exp(np.interp(_FREQUENCY_AXIS, np.linspace(0, 1, 8), random.normal(0, 0.55, 8)))  # equalisation
    if random.random() < 0.4:
        decay = random.uniform(0.75, 0.95)
        reverb = lfilter([random.uniform(0.2, 1.5) * (1 - decay)], [1, -decay], np.square(levels), axis=0)
        levels = np.sqrt(np.square(levels) + reverb * random.uniform(0.4, 1.6, levels.shape))
    loudness = gaussian_filter1d(levels.mean(axis=1, keepdims=True), random.uniform(0.5, 3), axis=0)
    levels /= (loudness / (loudness.mean() + 1e-9) + 0.1) ** random.uniform(0, 0.7)  # compression
    noise = levels.mean() * random.uniform(0, 0.6) ** 3 * random.uniform(0.3, 1.7, levels.shape)
    levels = np.hypot(levels, noise).astype(np.float32)

    beats = np.interp(example.beats.times * FRAME_RATE, frames, np.arange(EXCERPT_FRAMES), left=-9, right=-9)
    nearness = np.clip(1.8 - np.abs(np.arange(EXCERPT_FRAMES)[:, None] - beats[beats >= 0]), 0, 1)
    targets = np.column_stack([nearness.sum(axis=1), nearness @ (example.beats.positions[beats >= 0] == 1)])
    features = input_features(Spectrogram(levels[:, :BAND_COUNT], levels[:, BAND_COUNT:]))
    return features, np.minimum(targets, 1).astype(np.float32)


def _random_excerpt(source: Spectrogram, log_speed: float, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A time-stretched, slightly transposed excerpt: its frames in `source`, and its bands and pitches side by side."""
    speed = np.exp(log_speed)
    start = random.uniform(-50, max(len(source) - EXCERPT_FRAMES * speed + 50, 0))
    frames = start + np.arange(EXCERPT_FRAMES) * speed
    before = np.clip(frames.astype(int), 0, len(source) - 2)
    fraction = np.clip(frames - before, 0, 1)[:, None].astype(np.float32)
    parts = []
    for levels, max_shift in ((source.bands, 1), (source.pitches, 3)):
        shift = random.integers(-max_shift, max_shift + 1)
        columns = np.clip(np.arange(levels.shape[1]) + shift, 0, levels.shape[1] - 1)
        parts.append((levels[before] * (1 - fraction) + levels[before + 1] * fraction)[:, columns])
    return frames, np.hstack(parts) * ((frames >= 0) & (frames < len(source)))[:, None]


if __name__ == "__main__":
    main()
