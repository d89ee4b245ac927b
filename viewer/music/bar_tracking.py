"""Downbeat tracking: a beat-synchronous network, then Viterbi decoding of each beat's position in the bar.

The bar network is a TCN whose steps are beats, so it hears a rhythm alike at any tempo, and over many bars. Its
evidence is joined with the beat network's downbeat activations. It also tells beats from offbeats, which gives the
beats a second opinion. `tools/beats/train.py` trains the weights.
"""

from typing import NamedTuple

import numpy as np
import scipy

from viewer.music.beat_tracking import (
    compress,
    decode_beats,
    harmonic_change,
    load_weights,
    means_either_side,
    run_network,
    spectral_flux,
)
from viewer.music.beats import Beats
from viewer.music.spectrogram import FRAME_RATE, Spectrogram
from viewer.storage.folders import ASSETS

WEIGHTS_FILE = ASSETS / "bar_network.npz"
DILATIONS = (1, 2, 4, 8, 1, 3, 6, 12)  # beats
LAGS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16)  # beats, at which repetition is measured

# A state is a metre, as the number of beats in a bar, and a position in that bar.
METRES = np.repeat([2, 3, 4, 5], [2, 3, 4, 5])
POSITIONS = np.concatenate([np.arange(metre) + 1 for metre in (2, 3, 4, 5)])
VERDICT_WEIGHT = 3.0  # the most that the bar network adds to a beat's log odds, or takes from them
BAR_NETWORK_WEIGHT = 0.6  # of its log probabilities, beside the beat network's
BAR_BREAK_COST = 9.0  # for a bar that is cut short, or a change of metre


class FrameFeatures(NamedTuple):
    """A spectrogram as the bar network hears it, before it is cut into beats. Each array has a row for each frame."""

    onsets: np.ndarray  # the spectral flux in 12 coarse bands and 5 octaves
    timbre: np.ndarray  # the level in those bands
    notes: np.ndarray  # the strength of each semitone


def track_beats(spectrogram: Spectrogram, activations: np.ndarray) -> np.ndarray:
    """Beat times by both networks. `activations` (frames, 2) are the beat network's.

    The bar network judges the beats decoded from those, and the same grid shifted by each quarter of a beat. Its
    verdicts are added to the activations, which are decoded again. That can mend an offbeat or a double tempo.
    """
    times = decode_beats(activations[:, 0])
    if len(times) < 3:
        return times
    quarters = np.interp(np.arange(4 * len(times) - 4) / 4, np.arange(len(times)), times)
    frames, grids = frame_features(spectrogram), [quarters[shift::4] for shift in range(4)]
    offbeat = np.column_stack([scipy.special.softmax(_logits(frames, grid), axis=1)[:, -1] for grid in grids])
    verdicts = np.interp(np.arange(len(activations)), quarters * FRAME_RATE, 1 - 2 * offbeat.ravel())
    return decode_beats(activations[:, 0] + VERDICT_WEIGHT * verdicts)


def track_bars(spectrogram: Spectrogram, times: np.ndarray, activations: np.ndarray) -> Beats:
    """Gives each beat its position in the bar. `activations` (frames, 2) are the beat network's."""
    if len(times) < 2:
        return Beats(times, np.ones(len(times), int))
    return Beats(times, decode_bars(bar_evidence(spectrogram, times, activations)))


def bar_evidence(spectrogram: Spectrogram, times: np.ndarray, activations: np.ndarray) -> np.ndarray:
    """Each state's log likelihood at each beat, (beats, states), by both networks."""
    frames, probabilities = np.arange(len(activations)), scipy.special.expit(activations)
    beat, downbeat = (np.interp(times * FRAME_RATE, frames, column) for column in probabilities.T)
    downbeat_given_beat = np.clip((downbeat + 0.01) / (beat + 0.04), 0.02, 0.98)[:, None]
    logits = _logits(frame_features(spectrogram), times)[:, :-1]
    by_bar_network = np.log(scipy.special.softmax(logits, axis=1) + 0.01)
    by_beat_network = np.log(np.where(POSITIONS == 1, downbeat_given_beat, 1 - downbeat_given_beat))
    return by_beat_network + BAR_NETWORK_WEIGHT * by_bar_network


def decode_bars(evidence: np.ndarray) -> np.ndarray:
    """Viterbi decoding of each beat's position in the bar, from log likelihoods (beats, states)."""
    is_next = (METRES[:, None] == METRES) & (POSITIONS[:, None] % METRES + 1 == POSITIONS)
    transitions = np.where(is_next, 0, np.where(POSITIONS == 1, -BAR_BREAK_COST, -np.inf))  # (from, to)
    scores, backpointers = evidence[0], []
    for likelihoods in evidence[1:]:
        candidates = scores[:, None] + transitions
        backpointers.append(candidates.argmax(axis=0))
        scores = candidates.max(axis=0) + likelihoods
    path = [scores.argmax()]
    for previous in backpointers[::-1]:
        path.append(previous[path[-1]])
    return POSITIONS[path[::-1]]


def _logits(frames: FrameFeatures, times: np.ndarray) -> np.ndarray:
    """The bar network's output at these times, (beats, states + 1). The last class is for a time that is no beat."""
    return run_network(load_weights(WEIGHTS_FILE), bar_features(frames, times), DILATIONS)


def frame_features(spectrogram: Spectrogram) -> FrameFeatures:
    """What `bar_features` averages over the parts of each beat."""
    bands, pitches = compress(spectrogram)
    coarse_bands, octaves = bands.reshape(len(bands), -1, 4), pitches.reshape(len(pitches), -1, 12)
    onsets = np.hstack([spectral_flux(coarse_bands).mean(axis=2), 2 * spectral_flux(octaves).mean(axis=2)])
    return FrameFeatures(onsets, coarse_bands.mean(axis=2), np.square(pitches))


def bar_features(frames: FrameFeatures, times: np.ndarray) -> np.ndarray:
    """The bar network's input, (beats, features): rhythm, harmony, change and repetition, alike in any key."""
    count, rhythm = len(times), _subdivision_means(frames.onsets, times, 4)
    rhythm = (rhythm / (_local_mean(rhythm, 64) + 0.01) - 1).reshape(count, -1)
    timbre = _subdivision_means(frames.timbre, times, 1)

    notes = _subdivision_means(frames.notes, times, 2).reshape(2 * count, -1, 12)  # by half beat and octave
    bass, treble = notes[:, 0] + 0.6 * notes[:, 1], notes[:, 2:].sum(axis=1)  # chroma
    changes = [3 * harmonic_change(chroma, width) for chroma in (bass, treble) for width in (1, 2, 4, 6, 8)]
    novelty = [np.linalg.norm(np.subtract(*means_either_side(timbre, width)), axis=1) for width in (1, 2, 4, 8)]
    bass, treble = (_unit(chroma[::2] + chroma[1::2]) for chroma in (bass, treble))
    intervals = [_cross_correlation(bass, other) for other in (_delay(bass, 1), treble, _local_mean(treble, 32))]

    harmony = np.hstack([bass, treble])
    patterns = [_unit(rhythm), _unit(harmony - _local_mean(harmony, 32))]
    repetition = [2 * (pattern * _delay(pattern, lag)).sum(axis=1) for pattern in patterns for lag in LAGS]
    columns = [rhythm, 2 * (timbre - _local_mean(timbre, 16)), np.stack(changes, axis=1).reshape(count, -1)]
    columns += [*novelty, *intervals, *repetition, 2 * np.log(2 * np.gradient(times))]
    return np.column_stack(columns).astype(np.float32)


def _subdivision_means(values: np.ndarray, times: np.ndarray, per_beat: int) -> np.ndarray:
    """The means of (frames, columns) over equal parts of each beat. They start early, to take in the whole attack."""
    beats = np.pad(times, 1, mode="reflect", reflect_type="odd") * FRAME_RATE
    edges = np.interp(np.arange(per_beat * len(times) + 1) / per_beat + 7 / 8, np.arange(len(beats)), beats)
    edges = np.clip(edges + 1, 0, len(values) - 1).round().astype(int)
    sums = np.add.reduceat(values, edges)[:-1]
    return sums / np.maximum(np.diff(edges), 1)[:, None]


def _local_mean(rows: np.ndarray, width: int) -> np.ndarray:
    return scipy.ndimage.uniform_filter1d(rows, width, axis=0)


def _delay(rows: np.ndarray, lag: int) -> np.ndarray:
    """Each row's `lag`th predecessor, or zeros."""
    return np.concatenate([np.zeros((lag, rows.shape[1])), rows])[: len(rows)]


def _unit(rows: np.ndarray) -> np.ndarray:
    """Rows scaled to a length of 1, or less if they are near silence."""
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 0.05)


def _cross_correlation(chroma: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How much of each interval, in semitones from 0 to 11, lies between the notes of two chromas."""
    centred = [rows - rows.mean(axis=1, keepdims=True) for rows in (chroma, other)]
    return 4 * scipy.fft.irfft(scipy.fft.rfft(centred[0]) * scipy.fft.rfft(centred[1]).conj(), 12)
