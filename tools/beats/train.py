"""Trains the beat network or the bar network, on the corpus that `tools.beats.corpus` renders."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

from tools.beats.augmentation import random_excerpts
from tools.beats.examples import UNKNOWN_POSITION, BeatExample, load_examples
from viewer.music import bar_tracking, beat_tracking
from viewer.music.spectrogram import FRAME_RATE

BEAT_CHANNELS, BEAT_BATCH_SIZE, BEAT_EXCERPT_FRAMES = 56, 6, 20 * FRAME_RATE
BAR_CHANNELS, BAR_BATCH_SIZE, BAR_EXCERPT_FRAMES, BAR_EXCERPT_BEATS = 32, 24, 36 * FRAME_RATE, 72
BAR_EXCERPT_COUNT = 4000  # made once and drawn again and again, since making one costs more than a step on it

Weights = dict[str, np.ndarray]
Sample = tuple[np.ndarray, np.ndarray, np.ndarray]  # at each step: features, targets, and how much each target counts


def main() -> None:
    """Trains one network, and saves its weights as float16 as it goes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=("beat", "bar"))
    parser.add_argument("folder", type=Path, help="the one given to tools.beats.corpus")
    parser.add_argument("--steps", type=int, default=2500)
    parser.add_argument("--rate", type=float, default=2.5e-3, help="the highest learning rate")
    parser.add_argument("--start", type=Path, help="weights to go on from")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    random, examples = np.random.default_rng(arguments.steps), load_examples(arguments.folder)
    if arguments.network == "beat":
        batches, loss = _beat_batches(examples, random), optax.sigmoid_binary_cross_entropy
        dilations, channels = list(beat_tracking.DILATIONS), BEAT_CHANNELS
    else:
        batches, loss = _bar_batches(examples, random), _softmax_cross_entropy
        dilations, channels = list(bar_tracking.DILATIONS), BAR_CHANNELS
    features, targets, _ = next(batches)
    if arguments.start:
        weights = beat_tracking.load_weights(arguments.start)
    else:
        weights = _initial_weights(features.shape[-1], channels, len(dilations), targets.shape[-1], random)
    for trained in train(weights, dilations, loss, batches, arguments.steps, arguments.rate):
        arrays: Any = {name: np.asarray(values, np.float16) for name, values in trained.items()}
        np.savez_compressed(arguments.out, **arrays)


def train(
    weights: Weights, dilations: Sequence[int], loss: Callable, batches: Iterator[Sample], steps: int, rate: float
) -> Iterator[Weights]:
    """Minimises `loss(logits, targets)` with the Muon optimiser. Yields the weights every 250 steps, and at the end."""
    schedule = optax.join_schedules(
        [optax.linear_schedule(0, rate, 50), optax.linear_schedule(rate, 0, steps - 50)], [50]
    )
    matrices = {  # a convolution's taps are one matrix; the rest of the weights are left to AdamW
        name: optax.contrib.MuonDimensionNumbers(tuple(range(values.ndim - 1)), -1)
        if values.ndim > 1 and name != "leave"
        else None
        for name, values in weights.items()
    }
    optimiser = optax.contrib.muon(
        schedule, weight_decay=0.05, muon_weight_dimension_numbers=matrices, consistent_rms=0.2
    )

    def sample_loss(weights: Any, features: Any, targets: Any, importance: Any) -> Any:
        return (importance * loss(beat_tracking.run_network(weights, features, dilations, jax.numpy), targets)).mean()

    @jax.jit
    def update(weights: Any, state: Any, batch: Any) -> Any:
        # One sample at a time stays in the processor's cache, which is quicker than the batch at once.
        results = jax.lax.map(lambda sample: jax.value_and_grad(sample_loss)(weights, *sample), batch)
        value, gradient = jax.tree.map(lambda each: each.mean(axis=0), results)
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state, value

    state, losses = optimiser.init(weights), []
    for step, batch in enumerate(islice(batches, steps), 1):
        weights, state, value = update(weights, state, batch)
        losses.append(float(value))
        if step % 250 == 0 or step == steps:
            print(f"step {step}: loss {np.mean(losses[-250:]):.4f}", flush=True)
            yield weights


def _initial_weights(inputs: int, channels: int, layers: int, outputs: int, random: np.random.Generator) -> Weights:
    def matrix(rows: int, columns: int, gain: float) -> np.ndarray:
        return random.normal(0, gain / rows**0.5, (rows, columns))

    weights = {"enter": matrix(inputs, 96, 1.4), "enter_bias": np.zeros(96), "narrow": matrix(96, channels, 1.4)}
    weights |= {"leave": matrix(channels, outputs, 0.1), "leave_bias": np.full(outputs, -3)}
    for layer in range(layers):
        weights[f"taps{layer}"] = matrix(3 * channels, channels, 1.4).reshape(3, channels, channels)
        weights[f"bias{layer}"] = np.zeros(channels)
        weights[f"mix{layer}"] = matrix(channels, channels, 0.3)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _stack(samples: Sequence[Sample]) -> Sample:
    features, targets, importance = (np.array(arrays, np.float32) for arrays in zip(*samples, strict=True))
    return features, targets, importance


def _beat_batches(examples: dict[str, list[BeatExample]], random: np.random.Generator) -> Iterator[Sample]:
    excerpts = random_excerpts(examples, BEAT_EXCERPT_FRAMES, random)
    while True:
        yield _stack([_beat_sample(excerpt) for excerpt in islice(excerpts, BEAT_BATCH_SIZE)])


def _beat_sample(excerpt: BeatExample) -> Sample:
    """The targets are each frame's nearness to a beat, and to a downbeat if the bars are known."""
    beats = excerpt.beats
    nearness = np.clip(1.8 - np.abs(np.arange(len(excerpt.spectrogram))[:, None] - beats.times * FRAME_RATE), 0, 1)
    targets = np.column_stack([nearness.sum(axis=1), nearness @ (beats.positions == 1)])
    importance = np.array([[1, UNKNOWN_POSITION not in beats.positions]])
    return beat_tracking.input_features(excerpt.spectrogram), np.minimum(targets, 1), importance


def _bar_batches(examples: dict[str, list[BeatExample]], random: np.random.Generator) -> Iterator[Sample]:
    excerpts = random_excerpts(examples, BAR_EXCERPT_FRAMES, random)
    usable = (each for each in excerpts if len(each.beats) > 12 and UNKNOWN_POSITION not in each.beats.positions)
    samples = [sample for excerpt in islice(usable, BAR_EXCERPT_COUNT) for sample in _bar_samples(excerpt, random)]
    while True:
        features, targets, importance = _stack(
            [samples[index] for index in random.choice(len(samples), BAR_BATCH_SIZE)]
        )
        is_kept = random.random((BAR_BATCH_SIZE, 1, features.shape[-1]), np.float32) > 0.15  # dropout
        yield features * is_kept / 0.85, targets, importance


def _bar_samples(excerpt: BeatExample, random: np.random.Generator) -> Iterator[Sample]:
    """An excerpt on its true beats, and on a grid that is shifted or twice as quick. The targets are one-hot."""
    beats, count, frames = excerpt.beats, len(excerpt.beats), bar_tracking.frame_features(excerpt.spectrogram)
    states = (beats.positions[:, None] == bar_tracking.POSITIONS) & (beats.positions.max() == bar_tracking.METRES)
    if beats.period > 0.5 and random.random() < 0.5:
        wrong = np.arange(0, count - 1, 0.5)
    else:
        wrong = np.arange(count - 1) + random.choice([1 / 2, 1 / 2, 1 / 2, 1 / 2, 1 / 4, 3 / 4, 3 / 4, 2 / 3])
    for grid in (np.arange(count), wrong):  # in beats
        times = np.interp(grid, np.arange(count), beats.times) + random.normal(0, 0.008, len(grid))
        is_offbeat = grid % 1 > 0
        targets = np.column_stack([states[grid.astype(int)] & ~is_offbeat[:, None], is_offbeat])
        features, targets, importance = (
            np.pad(rows, [(0, BAR_EXCERPT_BEATS), (0, 0)])[:BAR_EXCERPT_BEATS].copy()
            for rows in (bar_tracking.bar_features(frames, times), targets, np.ones((len(grid), 1)))
        )
        yield features, targets, importance


def _softmax_cross_entropy(logits: Any, targets: Any) -> Any:
    return optax.softmax_cross_entropy(logits, optax.smooth_labels(targets, 0.05))[..., None]


if __name__ == "__main__":
    main()
