"""The beat network and its Viterbi decoders."""

import numpy as np
import pytest

from tests.support.music import built_in_song, downbeats, f_measure, steady_beats
from viewer.music import beat_tracking
from viewer.music.beat_tracking import decode_bars, decode_beats
from viewer.music.listening import song_spectrogram
from viewer.music.spectrogram import FRAME_RATE


def test_a_long_song_gives_the_same_activations_in_blocks_as_whole(monkeypatch):
    spectrogram = song_spectrogram(built_in_song().sound)
    in_blocks = beat_tracking.beat_activations(spectrogram)
    monkeypatch.setattr(beat_tracking, "_BLOCK_FRAMES", len(spectrogram))
    np.testing.assert_allclose(in_blocks, beat_tracking.beat_activations(spectrogram), atol=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_any_tempo_and_metre_are_read_from_noisy_activations_with_a_lull(seed):
    random = np.random.default_rng(seed)
    true = steady_beats(random.uniform(70, 200), 30, per_bar=2 + seed % 4)
    frames, activations = np.arange(30 * FRAME_RATE), []
    for times in (true.times, downbeats(true)):
        nearness = np.clip(1.8 - np.abs(frames[:, None] - times * FRAME_RATE).min(axis=1), 0, 1)
        activations.append(
            np.where(np.abs(frames - 700) < 70, -2.5, 9 * nearness - 6) + random.normal(0, 0.5, len(frames))
        )
    found = decode_bars(decode_beats(activations[0]), np.column_stack(activations))
    assert found.per_bar == true.per_bar
    assert min(f_measure(true.times, found.times), f_measure(downbeats(true), downbeats(found))) > 0.92
