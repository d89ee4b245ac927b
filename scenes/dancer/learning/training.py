"""Trains the network with JAX, on a GPU if JAX has one. Cross-validation over songs scores it and sets its steps."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from scenes.dancer.learning import model
from scenes.dancer.learning.audio_features import MELS
from scenes.dancer.learning.dataset import Examples, group_by_song
from scenes.dancer.learning.metrics import ValidationMetrics, rule_baseline
from scenes.dancer.learning.model import Architecture, LearnedModel, Weights, predict, weight_shapes
from viewer.errors import UserError
from viewer.progress import Progress, no_progress

MIN_SONGS, MIN_PHASES = 3, 8
FOLDS = 4
EPOCHS, MIN_STEPS, MAX_STEPS = 80, 500, 20_000  # these set the default number of steps
CHECKPOINTS = 16  # at which each fold is evaluated, closer together at the start
BATCH_SIZE, EVALUATION_BATCH_SIZE = 24, 32  # phases
DROPOUT = 0.15
MSE_WEIGHT = 4.0  # in the loss, since the likelihood alone would rather widen a Gaussian than move its mean
EMA_DECAY = 0.95  # of the moving average of the weights, which lets training stop at any step

_OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(2e-3, weight_decay=0.1))
_HEADS = ("shares", "means", "spreads", "type")
_TRAINING, _HELD_OUT = range(2)  # the splits that are evaluated
_MSE, _NLL, _CORRECT = range(3)  # the sums from `_evaluate`


class _Batch(NamedTuple):
    """Any number of phases, with arrays as in `Examples`."""

    spectra: np.ndarray
    beat_features: np.ndarray
    targets: np.ndarray
    is_valid: np.ndarray
    labels: np.ndarray  # (phases, dance types) one-hot, or all 0 for a phase with no label

    def select(self, phases: np.ndarray | slice) -> "_Batch":
        return _Batch(*(values[phases] for values in self))


def train(
    dataset: Sequence[Examples], architecture: Architecture = "conv", max_steps: int = 0, seed: int = 0,
    progress: Progress = no_progress,
) -> tuple[LearnedModel, ValidationMetrics]:  # fmt: skip
    """Cross-validates, and then trains on all the data for the best number of steps. `max_steps` 0 suits the data."""
    songs, sizes = group_by_song(dataset), [len(pair) for pair in dataset]
    if (song_count := songs.max() + 1) < MIN_SONGS or sum(sizes) < MIN_PHASES:
        found = f"{song_count} song{'s' * int(song_count > 1)} and {sum(sizes)} phases of 16 beats"
        raise UserError(f"There is too little to learn from: {found}. Give {MIN_SONGS} and {MIN_PHASES} at least.")
    dance_types = tuple(sorted({pair.label for pair in dataset} - {""}))
    dance_types = dance_types if len(dance_types) > 1 else ()
    data, rule_targets = _concatenate(dataset, dance_types), np.concatenate([pair.rule_targets for pair in dataset])
    folds = np.repeat(np.random.default_rng(seed).permutation(song_count)[songs] % FOLDS, sizes)
    max_steps = max_steps or int(np.clip(EPOCHS * sum(sizes) / BATCH_SIZE, MIN_STEPS, MAX_STEPS))
    checkpoints = np.unique(np.round(max_steps * np.linspace(0, 1, CHECKPOINTS) ** 2)).astype(int)

    fold_count = folds.max() + 1
    sums, rule_error = np.zeros((fold_count, len(checkpoints), 2, 3)), 0.0
    for fold in range(fold_count):
        training, held_out = data.select(folds != fold), data.select(folds == fold)
        sample = training.select(np.linspace(0, len(training.spectra) - 1, len(held_out.spectra)).astype(int))
        for index, weights in enumerate(_optimise(training, architecture, checkpoints, seed)):
            progress("Trying it on held-out songs", (fold + checkpoints[index] / max_steps) / (fold_count + 1))
            sums[fold, index] = _evaluate(weights, sample), _evaluate(weights, held_out)
            sums[fold, index, _TRAINING] *= held_out.is_valid.sum() / sample.is_valid.sum()
        known, new = rule_targets[folds != fold][training.is_valid], rule_targets[folds == fold][held_out.is_valid]
        baseline = rule_baseline(known, training.targets[training.is_valid], new)
        rule_error += np.square(baseline - held_out.targets[held_out.is_valid]).mean(axis=1).sum()

    metrics = _summarise(sums, rule_error, data, checkpoints)
    final_run = _optimise(data, architecture, checkpoints[checkpoints <= metrics.best_step], seed)
    for index, weights in enumerate(final_run):  # noqa: B007, the last weights are the result
        progress("Learning from every song", (fold_count + checkpoints[index] / max_steps) / (fold_count + 1))
    return LearnedModel(architecture, weights, dance_types, len(dataset), metrics.gain(metrics.model_mse)), metrics


def _concatenate(dataset: Sequence[Examples], dance_types: tuple[str, ...]) -> _Batch:
    labels = np.array([[pair.label == name for name in dance_types] for pair in dataset], np.float32)
    arrays = zip(*((pair.spectra, pair.beat_features, pair.targets, pair.is_valid) for pair in dataset), strict=True)
    spectra, beat_features, targets, is_valid = map(np.concatenate, arrays)
    return _Batch(spectra, beat_features, targets, is_valid, np.repeat(labels, [*map(len, dataset)], axis=0))


def _optimise(data: _Batch, architecture: Architecture, checkpoints: np.ndarray, seed: int) -> Iterator[Weights]:
    """Runs AdamW, and yields the averaged weights after each of the rising step counts `checkpoints`."""
    random = np.random.default_rng(seed)
    weights = average = _initial_weights(data, architecture, random)
    state = _OPTIMISER.init(weights)
    for steps in np.diff(checkpoints, prepend=0):
        for _ in range(steps):
            batch = data.select(random.integers(len(data.spectra), size=BATCH_SIZE))
            dropout = (random.random((BATCH_SIZE, 1, model.CHANNELS)) > DROPOUT) / np.float32(1 - DROPOUT)
            batch = batch._replace(spectra=_augment(batch.spectra, random))
            weights, average, state = _train_step(weights, average, state, batch, dropout)
        yield {name: np.asarray(values) for name, values in average.items()}


def _initial_weights(data: _Batch, architecture: Architecture, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Random hidden layers, and output heads that are only a bias, so that the untrained network predicts the mean."""
    weights = {}
    for name, shape in weight_shapes(architecture, data.labels.shape[1]).items():
        weights[name] = random.normal(0, (name not in _HEADS) / shape[0] ** 0.5, shape).astype(np.float32)
        weights[name][-1] = 0
    targets = data.targets[data.is_valid]
    offsets = 0.3 * targets[random.integers(len(targets), size=model.COMPONENTS)]  # or they would stay alike
    weights["means"][-1] = (targets.mean(axis=0) + offsets - offsets.mean(axis=0)).ravel()
    weights["spreads"][-1] = -0.7
    return weights


def _augment(spectra: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Transposes and equalises each phase at random, so that a song cannot be recognised by its key or its tone."""
    spectra = spectra.astype(np.float32)
    for phase, semitones in zip(spectra, random.integers(-5, 7, len(spectra)), strict=True):
        phase[..., MELS:] = np.roll(phase[..., MELS:], semitones, axis=-1)
    cosines = np.cos(np.pi * np.arange(4)[:, None] * np.linspace(0, 1, MELS))
    spectra[..., :MELS] += random.normal(0, 0.08, (len(spectra), 1, 1, 4)) @ cosines
    return spectra


@jax.jit
def _train_step(weights: Any, average: Any, state: Any, batch: _Batch, dropout: Any) -> Any:
    updates, state = _OPTIMISER.update(jax.grad(_loss)(weights, batch, dropout), state, weights)
    weights = optax.apply_updates(weights, updates)
    return weights, optax.incremental_update(weights, average, 1 - EMA_DECAY), state


def _loss(weights: Any, batch: _Batch, dropout: Any) -> Any:
    """The mixture's negative log likelihood and its mean's squared error, plus the dance type's cross-entropy."""
    prediction = predict(weights, batch.spectra, batch.beat_features, jnp, dropout)
    errors = jnp.square(prediction.mean(jnp) - batch.targets).mean(axis=-1)
    loss = ((prediction.nll(batch.targets, jnp) + MSE_WEIGHT * errors) * batch.is_valid).sum() / batch.is_valid.sum()
    if batch.labels.shape[1]:
        loss += 0.2 * optax.softmax_cross_entropy(prediction.type_logits, batch.labels).mean()
    return loss


def _evaluate(weights: Weights, data: _Batch) -> np.ndarray:
    """The totals of the squared error, the negative log likelihood, and the phases whose dance type is right."""
    sums = np.zeros(3)
    for start in range(0, len(data.spectra), EVALUATION_BATCH_SIZE):
        batch = data.select(slice(start, start + EVALUATION_BATCH_SIZE))
        prediction = predict(weights, batch.spectra.astype(np.float32), batch.beat_features)
        sums[_MSE] += np.square(prediction.mean() - batch.targets).mean(axis=-1)[batch.is_valid].sum()
        sums[_NLL] += prediction.nll(batch.targets)[batch.is_valid].sum()
        if batch.labels.size:
            sums[_CORRECT] += batch.labels[np.arange(len(batch.labels)), prediction.type_logits.argmax(axis=1)].sum()
    return sums


def _summarise(sums: np.ndarray, rule_error: float, data: _Batch, checkpoints: np.ndarray) -> ValidationMetrics:
    """Metrics from `sums` (folds, checkpoints, splits, 3). Each fold is scored at the best checkpoint of the others."""
    losses, counts, labelled = sums[:, :, _HELD_OUT] @ (MSE_WEIGHT, 1, 0), data.is_valid.sum(), data.labels.sum()
    unbiased = sums[np.arange(len(sums)), (losses.sum(axis=0) - losses).argmin(axis=1), _HELD_OUT].sum(axis=0)
    curves = sums.sum(axis=0) / counts
    return ValidationMetrics(
        model_mse=unbiased[_MSE] / counts,
        mean_mse=curves[0, _HELD_OUT, _MSE],
        rule_mse=rule_error / counts,
        type_accuracy=unbiased[_CORRECT] / labelled if labelled else np.nan,
        majority_accuracy=data.labels.sum(axis=0).max() / labelled if labelled else np.nan,
        checkpoints=checkpoints,
        mse_curves=curves[..., _MSE],
        nll_curves=curves[..., _NLL],
        best_step=int(checkpoints[losses.sum(axis=0).argmin()]),
    )
