"""The beat network and its Viterbi decoder."""

import numpy as np
import pytest

from tests.support.music import built_in_song, f_measure, steady_beats
from viewer.music import beat_tracking
from viewer.music.beat_tracking import decode_beats
from viewer.music.listening import song_spectrogram
from viewer.music.spectrogram import FRAME_RATE


def test_a_long_song_gives_the_same_activations_in_blocks_as_whole(monkeypatch):
    spectrogram = song_spectrogram(built_in_song().sound)
    in_blocks = beat_tracking.beat_activations(spectrogram)
    monkeypatch.setattr(beat_tracking, "_BLOCK_FRAMES", len(spectrogram))
    np.testing.assert_allclose(in_blocks, beat_tracking.beat_activations(spectrogram), atol=0.05)


def noisy_activations(times, random, peaks=3):
    """Log odds for 60 s that rise from -6 to `peaks` at these times, with a lull at 14 s."""
    frames = np.arange(60 * FRAME_RATE)
    nearness = np.clip(1.8 - np.abs(frames[:, None] - times * FRAME_RATE), 0, 1)
    activations = (nearness * (np.asarray(peaks) + 6)).max(axis=1) - 6
    return np.where(np.abs(frames - 700) < 70, -2.5, activations) + random.normal(0, 0.5, len(frames))


@pytest.mark.parametrize("seed", range(8))
def test_any_tempo_is_read_from_noisy_activations_with_a_lull(seed):
    random = np.random.default_rng(seed)
    true = steady_beats(random.uniform(70, 200), 60).times
    assert f_measure(true, decode_beats(noisy_activations(true, random))) > 0.95


@pytest.mark.parametrize(("pulse", "tapped"), [(220, 110), (124, 124)])
def test_when_every_other_pulse_is_in_doubt_the_likelier_tempo_is_tapped(pulse, tapped):
    times = steady_beats(pulse, 60).times
    activations = noisy_activations(times, np.random.default_rng(0), np.resize([3, -0.7], len(times)))
    assert 60 / np.median(np.diff(decode_beats(activations))) == pytest.approx(tapped, rel=0.02)


def test_a_bridge_in_half_time_is_followed():
    true = np.cumsum([60 / 150] * 64 + [60 / 75] * 16 + [60 / 150] * 52)
    assert f_measure(true, decode_beats(noisy_activations(true, np.random.default_rng(0)))) > 0.98
