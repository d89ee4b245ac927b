"""The bar network's features, and the Viterbi decoder of bars."""

import numpy as np
import pytest

from tests.support.music import built_in_song, f_measure
from viewer.music.bar_tracking import (
    METRES,
    POSITIONS,
    bar_features,
    decode_bars,
    frame_features,
    track_bars,
    track_beats,
)
from viewer.music.beat_tracking import decode_beats
from viewer.music.listening import song_spectrogram
from viewer.music.spectrogram import FRAME_RATE, Spectrogram


def noisy_evidence(bar_lengths, metre, random):
    """Positions in bars of these lengths, and log likelihoods that often favour a wrong state."""
    positions = np.concatenate([np.arange(length) + 1 for length in bar_lengths])
    is_true = (positions[:, None] == POSITIONS) & (metre == METRES)
    return positions, 3 * is_true + random.normal(0, 1, is_true.shape)


@pytest.mark.parametrize("seed", range(8))
def test_any_metre_is_read_from_noisy_evidence_from_any_first_beat(seed):
    metre = 2 + seed % 4
    positions, evidence = noisy_evidence([metre] * 20, metre, np.random.default_rng(seed))
    np.testing.assert_array_equal(decode_bars(evidence[seed:]), positions[seed:])


def test_a_short_bar_moves_the_downbeats_after_it():
    positions, evidence = noisy_evidence([4] * 12 + [2] + [4] * 12, 4, np.random.default_rng(0))
    assert np.mean(decode_bars(evidence) == positions) > 0.95


def test_features_are_alike_at_any_volume():
    spectrogram, times = song_spectrogram(built_in_song().sound), built_in_song().beats.times[:64]
    quiet = Spectrogram(spectrogram.bands / 10, spectrogram.pitches / 10)
    np.testing.assert_allclose(*(bar_features(frame_features(each), times) for each in (quiet, spectrogram)), atol=0.02)


def test_the_bar_network_finds_the_downbeats_by_itself():
    spectrogram, true = song_spectrogram(built_in_song().sound), built_in_song().beats
    undecided = np.tile([0, -1.1], (len(spectrogram), 1))
    assert np.mean(track_bars(spectrogram, true.times[3:], undecided).positions == true.positions[3:]) > 0.95


def test_the_bar_network_overrules_a_slight_preference_for_the_offbeat():
    spectrogram, true = song_spectrogram(built_in_song().sound), built_in_song().beats
    activations = np.full((len(spectrogram) + FRAME_RATE, 2), -6.0)
    for shift, peak in ((0, -1.2), (true.period / 2, -0.9)):
        activations[((true.times + shift) * FRAME_RATE).round().astype(int)[:, None] + [-1, 0, 1]] = peak
    activations = activations[: len(spectrogram)]
    assert f_measure(true.times, decode_beats(activations[:, 0])) < 0.1
    assert f_measure(true.times, track_beats(spectrogram, activations)) > 0.9


@pytest.mark.parametrize("times", [[], [0.1], [0, 0.3], [0.1, 0.5, 0.98]])
def test_a_moment_of_sound_gets_positions_for_the_few_beats_that_it_has(times):
    spectrogram = Spectrogram(np.ones((50, 48), np.float32), np.ones((50, 60), np.float32))
    positions = track_bars(spectrogram, np.array(times), np.zeros((50, 2))).positions
    assert len(positions) == len(times) and set(positions) <= set(POSITIONS)
