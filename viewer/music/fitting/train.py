"""Fits the beat network to a folder of examples. One source in ten is kept back to tune the decoder on."""

import argparse
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

from viewer.music.fitting.example import Example
from viewer.music.fitting.variation import varied
from viewer.music.network import DILATIONS, WEIGHTS_FILE, run_network

CHANNELS = 56
BATCH = 8  # stretches, played one after another
SHARES = {"groove": 0.34, "midi": 0.24, "module": 0.27, "project": 0.09, "chart": 0.06}


def is_kept_back(path: Path) -> bool:
    kind, source, _ = path.stem.split("-")
    return kind != "chart" and zlib.crc32(source.encode()) % 10 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one given to viewer.music.fitting.corpus")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    batches = _batches([path for path in sorted(arguments.folder.glob("examples/*")) if not is_kept_back(path)], random)
    weights = _first_weights(next(batches)[0].shape[-1], random)
    rate = optax.warmup_cosine_decay_schedule(0, 4e-3, arguments.steps // 40, arguments.steps)
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adamw(rate, b2=0.98, weight_decay=0.05))

    def loss(weights: Any, features: Any, targets: Any) -> Any:
        return optax.sigmoid_binary_cross_entropy(run_network(weights, features, jax.numpy), targets).mean()

    @jax.jit
    def step(weights: Any, state: Any, features: Any, targets: Any) -> Any:
        value, gradient = jax.value_and_grad(loss)(weights, features, targets)
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state, value

    state, losses = optimiser.init(weights), []
    for count in range(1, arguments.steps + 1):
        weights, state, value = step(weights, state, *next(batches))
        losses.append(float(value))
        if count % 250 == 0 or count == arguments.steps:
            print(f"step {count}: loss {np.mean(losses[-250:]):.4f}", flush=True)
            halves: Any = {name: np.asarray(values, np.float16) for name, values in weights.items()}
            np.savez_compressed(arguments.out, **halves)


def _batches(paths: list[Path], random: np.random.Generator) -> Iterator[list[np.ndarray]]:
    examples, kinds = [Example.load(path) for path in paths], [path.stem.split("-")[0] for path in paths]
    counts = Counter(kinds)
    chances = np.array([SHARES[kind] / counts[kind] for kind in kinds])
    while True:
        pairs = random.choice(len(examples), (BATCH, 2), p=chances / chances.sum())
        yield [
            np.concatenate(part)
            for part in zip(*(varied(examples[a], examples[b], random) for a, b in pairs), strict=True)
        ]


def _first_weights(features: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    def matrix(rows: int, columns: int, gain: float) -> np.ndarray:
        return random.normal(0, gain / rows**0.5, (rows, columns))

    weights = {"enter": matrix(features, 96, 1.4), "enter_bias": np.zeros(96), "narrow": matrix(96, CHANNELS, 1.4)}
    weights |= {"leave": matrix(CHANNELS, 2, 0.1), "leave_bias": np.array([-2.2, -3.6])}
    for layer in range(len(DILATIONS)):
        weights[f"taps{layer}"] = matrix(3 * CHANNELS, CHANNELS, 1.4).reshape(3, CHANNELS, CHANNELS)
        weights[f"bias{layer}"] = np.zeros(CHANNELS)
        weights[f"mix{layer}"] = matrix(CHANNELS, CHANNELS, 0.3)
    return {name: values.astype(np.float32) for name, values in weights.items()}


if __name__ == "__main__":
    main()
