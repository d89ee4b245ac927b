"""Beat and downbeat tracking: a temporal convolutional network (TCN), then Viterbi decoding.

The network turns a spectrogram into activations: the log odds that each frame is a beat, and that it is a downbeat.
`decode_beats` finds the likeliest path through tempo and time, and `decode_bars` the likeliest bar positions along it.
`tools/train_beat_network.py` trains the weights.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import scipy

from viewer.music.beats import Beats
from viewer.music.spectrogram import FRAME_RATE, Spectrogram
from viewer.storage.folders import ASSETS

WEIGHTS_FILE = ASSETS / "beat_network.npz"
DILATIONS = (1, 2, 4, 8, 16, 32, 64, 128, 1, 3, 9, 27, 81)  # frames; the receptive field is 7.5 s each way
MIN_LEVEL = 1e-5  # the mean magnitude below which gain normalisation amplifies no further
_BLOCK_FRAMES = 6000  # run at a time, which bounds memory
_CONTEXT_FRAMES = sum(DILATIONS) + 4 * FRAME_RATE  # either side of a block

TICK_RATE = 2 * FRAME_RATE  # the decoder's time steps a second
PERIODS = np.arange(25, 116)  # candidate beat periods in ticks: 240 down to 52 bpm
TEMPO_CHANGE_COST = 22.0  # for each unit of change in the logarithm of the period
BEAT_BIAS = 1.4  # added to each beat's log odds, since dropping to half tempo is the worse mistake
METRE_COSTS = {2: 0.12, 3: 0.03, 4: 0.0, 5: 0.06}  # for each beat, by the number of beats in its bar
BAR_BREAK_COST = 9.0  # for a bar that is cut short, or a change of metre


def beat_activations(spectrogram: Spectrogram) -> np.ndarray:
    """Runs the network over a whole song. Returns (frames, 2): the log odds of a beat, and of a downbeat."""
    blocks = []
    for start in range(0, len(spectrogram), _BLOCK_FRAMES):
        span = slice(max(start - _CONTEXT_FRAMES, 0), start + _BLOCK_FRAMES + _CONTEXT_FRAMES)
        features = input_features(Spectrogram(spectrogram.bands[span], spectrogram.pitches[span]))
        blocks.append(run_network(_load_weights(), features)[start - span.start :][:_BLOCK_FRAMES])
    return np.concatenate(blocks)


def input_features(spectrogram: Spectrogram) -> np.ndarray:
    """The network's input, (frames, features): magnitudes, flux and harmonic change, alike at any volume or key."""
    loudness = scipy.ndimage.uniform_filter1d(spectrogram.bands.mean(axis=1), FRAME_RATE // 2)
    level = scipy.ndimage.uniform_filter1d(scipy.ndimage.maximum_filter1d(loudness, 4 * FRAME_RATE), 4 * FRAME_RATE)
    level = np.maximum(level, MIN_LEVEL)[:, None]  # the loudest within a few seconds, for gain normalisation
    bands, pitches = np.log1p(spectrogram.bands * (6 / level)), np.log1p(spectrogram.pitches / level)
    half_octaves = np.stack([pitches, 8 * _spectral_flux(pitches)]).reshape(2, len(pitches), -1, 6).mean(axis=3)
    octaves = np.square(pitches).reshape(len(pitches), -1, 12)
    chromas = (octaves[:, :2].sum(axis=1), octaves[:, 2:].sum(axis=1))  # of the bass, and of the rest
    changes = [3 * _harmonic_change(chroma, width) for chroma in chromas for width in (5, 12, 26, 60)]
    return np.column_stack([bands / 2 - 0.7, 3 * _spectral_flux(bands), *half_octaves, *changes])


def _spectral_flux(magnitudes: np.ndarray) -> np.ndarray:
    """Each column's half-wave rectified rise since the frame before."""
    return np.maximum(np.diff(magnitudes, axis=0, prepend=magnitudes[:1]), 0)


def _harmonic_change(chroma: np.ndarray, width: int) -> np.ndarray:
    """The root of the cosine distance between the mean chroma of the `width` frames before and after each frame."""
    means = scipy.ndimage.uniform_filter1d(np.pad(chroma, [(width, width), (0, 0)]), width, axis=0) + 0.02
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    before, after = (means[start + width // 2 :][: len(chroma)] for start in (0, width))
    return np.sqrt(np.maximum(1 - np.einsum("fc,fc->f", before, after), 0))


def run_network(weights: Mapping[str, Any], features: Any, xp: Any = np) -> Any:
    """The TCN's forward pass, from (frames, features) to log odds (frames, 2). `xp` is NumPy, or JAX's in training."""
    hidden = xp.maximum(features @ weights["enter"] + weights["enter_bias"], 0) @ weights["narrow"]
    for layer, dilation in enumerate(DILATIONS):  # residual blocks, each a dilated convolution of three taps
        padded = xp.pad(rms_norm(hidden), [(dilation, dilation), (0, 0)])
        taps = (padded[tap * dilation :][: len(hidden)] @ weights[f"taps{layer}"][tap] for tap in range(3))
        hidden = hidden + xp.maximum(sum(taps) + weights[f"bias{layer}"], 0) @ weights[f"mix{layer}"]
    return rms_norm(hidden) @ weights["leave"] + weights["leave_bias"]


def rms_norm(hidden: Any) -> Any:
    """Scales each row of (frames, channels) to a root mean square of 1."""
    return hidden * ((hidden * hidden).mean(axis=-1, keepdims=True) + 1e-3) ** -0.5


@cache
def _load_weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE) as file:
        return {name: values.astype(np.float32) for name, values in file.items()}


def decode_beats(activations: np.ndarray, period: float | None = None) -> np.ndarray:
    """Viterbi decoding of beat times from beat activations (frames,), within 10% of `period` seconds if given."""
    periods = PERIODS
    if period is not None:
        periods = np.arange(round(0.9 * period * TICK_RATE), round(1.1 * period * TICK_RATE) + 1)
    min_period, max_period, columns = periods[0], periods[-1], np.arange(len(periods))
    ticks = np.arange(2 * len(activations) - 1)
    evidence = np.interp(ticks / 2, np.arange(len(activations)), activations) + BEAT_BIAS
    # Penalties are scaled by the period below, so the tempo carries on through a lull rather than slowing.
    penalties, rewards = np.minimum(evidence, 0), np.maximum(evidence, 0)
    log_periods = TEMPO_CHANGE_COST * np.log(periods)  # a transition costs the difference between two of these

    # scores[max_period + t, p] is the best path whose latest beat is at tick t, a period p after the beat before.
    # exit_scores is the best path that leaves a beat at t with the period p, the cost of the change included.
    scores, exit_scores = np.zeros((2, max_period + len(ticks), len(periods)), np.float32)
    for start in range(0, len(ticks), min_period):  # no beat in a block can follow another in it
        block = ticks[start : start + min_period]
        best = exit_scores[max_period + block[:, None] - periods, columns]
        best = best + rewards[block, None] + penalties[block, None] * (periods / 50)
        faster = np.maximum.accumulate((best - log_periods)[:, ::-1], axis=1)[:, ::-1] + log_periods
        slower = np.maximum.accumulate(best + log_periods, axis=1) - log_periods
        scores[max_period + block], exit_scores[max_period + block] = best, np.maximum(faster, slower)

    # Backtrack from the best state whose next beat would be past the end.
    is_final = np.arange(max_period)[::-1, None] < periods
    row, column = np.unravel_index(np.where(is_final, scores[-max_period:], -np.inf).argmax(), is_final.shape)
    tick, path = len(ticks) - max_period + int(row), []
    while tick >= 0:
        path.append(tick)
        tick -= periods[column]
        column = (scores[max(max_period + tick, 0)] - np.abs(log_periods - log_periods[column])).argmax()
    return _smooth_quantisation(np.array(path[::-1]) / TICK_RATE)


def _smooth_quantisation(times: np.ndarray) -> np.ndarray:
    """Removes the jitter of whole ticks from beat times. No beat moves more than 10 ms, so rubato stays."""
    if len(times) < 3:
        return times
    padded = np.pad(times, 8, mode="reflect", reflect_type="odd")
    return np.maximum(times + np.clip(scipy.ndimage.gaussian_filter1d(padded, 2)[8:-8] - times, -0.01, 0.01), 0)


def decode_bars(times: np.ndarray, activations: np.ndarray) -> Beats:
    """Viterbi decoding of bar positions, from activations (frames, 2). A state is a metre and a position in it."""
    frames, probabilities = np.arange(len(activations)), scipy.special.expit(activations)
    beat, downbeat = (np.interp(times * FRAME_RATE, frames, column) for column in probabilities.T)
    downbeat_given_beat = np.clip((downbeat + 0.01) / (beat + 0.04), 0.02, 0.98)[:, None]
    positions = np.concatenate([np.arange(metre) + 1 for metre in METRE_COSTS])  # (states,)
    metres = np.repeat(list(METRE_COSTS), list(METRE_COSTS))
    is_next = (metres[:, None] == metres) & (positions[:, None] % metres + 1 == positions)
    transitions = np.where(is_next, 0, np.where(positions == 1, -BAR_BREAK_COST, -np.inf))  # (from, to)
    likelihoods = np.where(positions == 1, downbeat_given_beat, 1 - downbeat_given_beat)
    emissions = np.log(likelihoods) - [METRE_COSTS[metre] for metre in metres]

    scores, backpointers = np.zeros(len(positions)), []
    for emission in emissions:
        candidates = scores[:, None] + transitions
        backpointers.append(candidates.argmax(axis=0))
        scores = candidates.max(axis=0) + emission
    path = [scores.argmax()]
    for previous in backpointers[:0:-1]:
        path.append(previous[path[-1]])
    return Beats(times, positions[path[::-1]][: len(times)])
