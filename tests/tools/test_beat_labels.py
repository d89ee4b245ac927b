"""The labels that the beat tracker's corpus gives to recordings and to augmented excerpts."""

import numpy as np
import pytest

from tests.support.music import steady_beats, write_babble, write_groove
from tools.beats.augmentation import augment, syncopate
from tools.beats.examples import BeatExample
from tools.beats.label import label, steady_grid
from viewer.music.beats import Beats
from viewer.music.listening import song_spectrogram
from viewer.music.song import load_song
from viewer.music.spectrogram import FRAME_RATE, Spectrogram


@pytest.mark.parametrize("seed", range(4))
def test_a_steady_grid_runs_through_a_passage_tracked_on_the_offbeat(seed):
    random = np.random.default_rng(seed)
    true = 0.2 + np.arange(200) * random.uniform(0.35, 0.8)
    tracked = true + random.normal(0, 0.005, 200)
    tracked[80:120] += (true[1] - true[0]) / 2
    np.testing.assert_allclose(steady_grid(tracked, 0.1, true[-1] + 0.1), true, atol=0.01)


def test_a_steady_recording_is_labelled_and_speech_is_not(tmp_path):
    true = steady_beats(112, 24)
    found = label(song_spectrogram(load_song(write_groove(tmp_path / "a.wav", true)).sound))
    np.testing.assert_allclose(found.times[:40], true.times[:40], atol=0.02)
    np.testing.assert_array_equal(found.positions[:40], true.positions[:40])
    assert label(song_spectrogram(load_song(write_babble(tmp_path / "b.wav", 24)).sound)) is None


@pytest.mark.parametrize("seed", range(6))
def test_augmented_beats_stay_on_their_clicks(seed):
    beats, clicks = steady_beats(100, 30), np.zeros((32 * FRAME_RATE, 1), np.float32)
    clicks[(beats.times * FRAME_RATE).round().astype(int)] = 1
    example = BeatExample(Spectrogram(clicks.repeat(48, axis=1), clicks.repeat(60, axis=1)), beats)
    silence = Spectrogram(0 * example.spectrogram.bands, 0 * example.spectrogram.pitches)
    excerpt = augment(example, silence, 1000, np.random.default_rng(seed))
    frames = (excerpt.beats.times[1:-1] * FRAME_RATE).round().astype(int)[:, None] + np.arange(-5, 6)
    assert np.abs(excerpt.spectrogram.bands.mean(axis=1)[frames].argmax(axis=1) - 5).max() <= 1


@pytest.mark.parametrize("seed", range(4))
def test_syncopation_plays_the_same_beats_of_every_bar_a_sixteenth_early(seed):
    sixteenth, bar = 8, 128  # frames
    beats, clicks = Beats.from_tempo(32, 60 * FRAME_RATE / 32, 4), np.zeros((8 * bar, 1), np.float32)
    clicks[:: 2 * sixteenth] = 1
    example = BeatExample(Spectrogram(clicks.repeat(48, axis=1), clicks.repeat(60, axis=1)), beats)
    syncopated = syncopate(example, np.random.default_rng(seed))
    bars = syncopated.spectrogram.bands[:, 0].reshape(8, bar)[:-1]
    advances = np.arange(0, bar, 2 * sixteenth) - np.flatnonzero(bars[0])
    assert (bars == bars[0]).all()
    assert advances[0] == 0 and set(advances) == {0, sixteenth}
    np.testing.assert_array_equal(syncopated.beats.times, beats.times)
