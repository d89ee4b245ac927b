"""Beat tracking: a temporal convolutional network (TCN), then Viterbi decoding.

The network turns a spectrogram into activations: the log odds that each frame is a beat, and that it is a downbeat.
`decode_beats` finds the likeliest path through tempo and time, and `viewer.music.bar_tracking` the bars along it.
`tools/beats/train.py` trains the weights.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from viewer.music.spectrogram import FRAME_RATE, Spectrogram
from viewer.storage.folders import ASSETS

WEIGHTS_FILE = ASSETS / "beat_network.npz"
DILATIONS = (1, 2, 4, 8, 16, 32, 64, 128, 1, 3, 9, 27, 81)  # frames; the receptive field is 7.5 s each way
MIN_LEVEL = 1e-5  # the mean magnitude below which gain normalisation amplifies no further
_BLOCK_FRAMES = 6000  # run at a time, which bounds memory
_CONTEXT_FRAMES = sum(DILATIONS) + 4 * FRAME_RATE  # either side of a block

TICK_RATE = 2 * FRAME_RATE  # the decoder's time steps a second
PERIODS = np.arange(25, 116)  # candidate beat periods in ticks: 240 down to 52 bpm
TEMPO_CHANGE_COST = 28.0  # for each unit of change in the logarithm of the period
TEMPO_JUMP_COST = 12.0  # the most that one change costs, so that a section may be in half time
DEPARTURE_COST = 2.0  # for each second spent far from the song's main tempo
DEPARTURE_WIDTHS = (0.1, 0.35)  # how far that is, in log tempo: from a steady song to one with rubato
BEAT_BIAS = 0.9  # added to each beat's log odds, since the network spreads a beat over the frames near it
TAPPED_TEMPO, TAPPED_TEMPO_SPREAD = 114.0, 0.3  # bpm, and the deviation of its logarithm, at which people tap to songs
TEMPO_PRIOR_WEIGHT = 0.1  # how many times a second that log-normal prior is counted


def beat_activations(spectrogram: Spectrogram) -> np.ndarray:
    """Runs the network over a whole song. Returns (frames, 2): the log odds of a beat, and of a downbeat."""
    blocks = []
    for start in range(0, len(spectrogram), _BLOCK_FRAMES):
        span = slice(max(start - _CONTEXT_FRAMES, 0), start + _BLOCK_FRAMES + _CONTEXT_FRAMES)
        features = input_features(Spectrogram(spectrogram.bands[span], spectrogram.pitches[span]))
        activations = run_network(load_weights(WEIGHTS_FILE), features, DILATIONS)
        blocks.append(activations[start - span.start :][:_BLOCK_FRAMES])
    return np.concatenate(blocks)


def compress(spectrogram: Spectrogram) -> tuple[np.ndarray, np.ndarray]:
    """The bands and the pitches on a logarithmic scale, alike at any volume."""
    loudness = scipy.ndimage.uniform_filter1d(spectrogram.bands.mean(axis=1), FRAME_RATE // 2)
    level = scipy.ndimage.uniform_filter1d(scipy.ndimage.maximum_filter1d(loudness, 4 * FRAME_RATE), 4 * FRAME_RATE)
    level = np.maximum(level, MIN_LEVEL)[:, None]  # the loudest within a few seconds, for gain normalisation
    return np.log1p(spectrogram.bands * (6 / level)), np.log1p(spectrogram.pitches / level)


def input_features(spectrogram: Spectrogram) -> np.ndarray:
    """The network's input, (frames, features): magnitudes, flux and harmonic change, alike at any volume or key."""
    bands, pitches = compress(spectrogram)
    half_octaves = np.stack([pitches, 8 * spectral_flux(pitches)]).reshape(2, len(pitches), -1, 6).mean(axis=3)
    octaves = np.square(pitches).reshape(len(pitches), -1, 12)
    chromas = (octaves[:, :2].sum(axis=1), octaves[:, 2:].sum(axis=1))  # of the bass, and of the rest
    changes = [3 * harmonic_change(chroma, width) for chroma in chromas for width in (5, 12, 26, 60)]
    return np.column_stack([bands / 2 - 0.7, 3 * spectral_flux(bands), *half_octaves, *changes])


def spectral_flux(magnitudes: np.ndarray) -> np.ndarray:
    """Each column's half-wave rectified rise since the frame before."""
    return np.maximum(np.diff(magnitudes, axis=0, prepend=magnitudes[:1]), 0)


def harmonic_change(chroma: np.ndarray, width: int) -> np.ndarray:
    """The root of the cosine distance between the mean chroma of the `width` rows before and after each row."""
    before, after = (means + 0.02 for means in means_either_side(chroma, width))
    lengths = np.sqrt(np.vecdot(before, before) * np.vecdot(after, after))
    return np.sqrt(np.maximum(1 - np.vecdot(before, after) / lengths, 0))


def means_either_side(rows: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the `width` rows before each row, and of the `width` rows from it on. Beyond the ends is silence."""
    means = scipy.ndimage.uniform_filter1d(np.pad(rows, [(width, width), (0, 0)]), width, axis=0)
    return means[width // 2 :][: len(rows)], means[width + width // 2 :][: len(rows)]


def run_network(weights: Mapping[str, Any], features: Any, dilations: Sequence[int], xp: Any = np) -> Any:
    """A TCN's forward pass, from (steps, features) to logits (steps, outputs). `xp` is NumPy, or JAX's in training."""
    hidden = xp.maximum(features @ weights["enter"] + weights["enter_bias"], 0) @ weights["narrow"]
    for layer, dilation in enumerate(dilations):  # residual blocks, each a dilated convolution of three taps
        padded = xp.pad(rms_norm(hidden), [(dilation, dilation), (0, 0)])
        taps = (padded[tap * dilation :][: len(hidden)] @ weights[f"taps{layer}"][tap] for tap in range(3))
        hidden = hidden + xp.maximum(sum(taps) + weights[f"bias{layer}"], 0) @ weights[f"mix{layer}"]
    return rms_norm(hidden) @ weights["leave"] + weights["leave_bias"]


def rms_norm(hidden: Any) -> Any:
    """Scales each row of (frames, channels) to a root mean square of 1."""
    return hidden * ((hidden * hidden).mean(axis=-1, keepdims=True) + 1e-3) ** -0.5


@cache
def load_weights(path: Path) -> dict[str, np.ndarray]:
    """A network's weights by name, as float32."""
    with np.load(path) as file:
        return {name: values.astype(np.float32) for name, values in file.items()}


def decode_beats(activations: np.ndarray, period: float | None = None) -> np.ndarray:
    """Beat times from beat activations (frames,), within 10% of `period` seconds if that is given.

    Otherwise a first pass finds the song's main tempo, and a second leaves that tempo only on clear evidence. So a song
    that can be counted at two tempos keeps to one of them.
    """
    if period is not None:
        periods = np.arange(round(0.9 * period * TICK_RATE), round(1.1 * period * TICK_RATE) + 1)
        return _viterbi(activations, periods, np.zeros(len(periods)))
    tempos = 60 * TICK_RATE / PERIODS
    prior_costs = TEMPO_PRIOR_WEIGHT * (np.log(tempos / TAPPED_TEMPO) / TAPPED_TEMPO_SPREAD) ** 2 / 2
    times = _viterbi(activations, PERIODS, prior_costs)
    if len(times) < 3:
        return times
    intervals = np.diff(times)
    main_period = np.quantile(intervals, 0.5, weights=intervals, method="inverted_cdf")
    width = np.clip(8 * np.median(np.abs(np.log(intervals / main_period))), *DEPARTURE_WIDTHS)
    departures = np.minimum((np.log(PERIODS / TICK_RATE / main_period) / width) ** 2, 1)
    return _viterbi(activations, PERIODS, prior_costs + DEPARTURE_COST * departures)


def _viterbi(activations: np.ndarray, periods: np.ndarray, tempo_costs: np.ndarray) -> np.ndarray:
    """The times of the likeliest beats. Each second spent at one of `periods`, in ticks, has its `tempo_costs`."""
    min_period, max_period, columns = periods[0], periods[-1], np.arange(len(periods))
    ticks = np.arange(2 * len(activations) - 1)
    evidence = np.interp(ticks / 2, np.arange(len(activations)), activations) + BEAT_BIAS
    # Penalties are scaled by the period below, so the tempo carries on through a lull rather than slowing.
    penalties, rewards = np.minimum(evidence, 0), np.maximum(evidence, 0)
    beat_costs = tempo_costs * periods / TICK_RATE
    log_periods = TEMPO_CHANGE_COST * np.log(periods)  # a transition costs the difference between two of these

    # scores[max_period + t, p] is the best path whose latest beat is at tick t, a period p after the beat before.
    # exit_scores is the best path that leaves a beat at t with the period p, the cost of the change included.
    scores, exit_scores = np.zeros((2, max_period + len(ticks), len(periods)), np.float32)
    for start in range(0, len(ticks), min_period):  # no beat in a block can follow another in it
        block = ticks[start : start + min_period]
        best = exit_scores[max_period + block[:, None] - periods, columns]
        best = best + rewards[block, None] + penalties[block, None] * (periods / 50) - beat_costs
        faster = np.maximum.accumulate((best - log_periods)[:, ::-1], axis=1)[:, ::-1] + log_periods
        slower = np.maximum.accumulate(best + log_periods, axis=1) - log_periods
        jumped = best.max(axis=1, keepdims=True) - TEMPO_JUMP_COST
        scores[max_period + block] = best
        exit_scores[max_period + block] = np.maximum(np.maximum(faster, slower), jumped)

    # Backtrack from the best state whose next beat would be past the end.
    is_final = np.arange(max_period)[::-1, None] < periods
    row, column = np.unravel_index(np.where(is_final, scores[-max_period:], -np.inf).argmax(), is_final.shape)
    tick, path = len(ticks) - max_period + int(row), []
    while tick >= 0:
        path.append(tick)
        tick -= periods[column]
        change_costs = np.minimum(np.abs(log_periods - log_periods[column]), TEMPO_JUMP_COST)
        column = (scores[max(max_period + tick, 0)] - change_costs).argmax()
    return _smooth_quantisation(np.array(path[::-1]) / TICK_RATE)


def _smooth_quantisation(times: np.ndarray) -> np.ndarray:
    """Removes the jitter of whole ticks from beat times. No beat moves more than 10 ms, so rubato stays."""
    if len(times) < 3:
        return times
    padded = np.pad(times, 8, mode="reflect", reflect_type="odd")
    return np.maximum(times + np.clip(scipy.ndimage.gaussian_filter1d(padded, 2)[8:-8] - times, -0.01, 0.01), 0)
