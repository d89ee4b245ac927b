"""The built-in scores, and the sound that is synthesised from them."""

import numpy as np
import pytest

from tests.support.files import onsets
from tests.support.music import wave_of
from viewer.music.song import synthesise_song
from viewer.music.sound import SAMPLE_RATE
from viewer.music.synth import parse_pattern, read_score
from viewer.storage.folders import ASSETS


def test_the_built_in_song_is_long_has_contrast_and_does_not_clip():
    song = synthesise_song(ASSETS / "song.toml")
    wave = wave_of(song)
    bars = np.split(wave, (song.beats.times[4::4] * SAMPLE_RATE).astype(int))
    loudness = [20 * np.log10(bar.std()) for bar in bars]
    assert song.duration > 120
    assert 0.5 < np.abs(wave).max() < 0.95
    assert min(loudness[16:24]) > max(loudness[:2]) + 5  # the chorus and the intro


def test_the_click_track_sounds_on_its_beats():
    song = synthesise_song(ASSETS / "click.toml")
    np.testing.assert_allclose(onsets(wave_of(song)[:, 0], SAMPLE_RATE), song.beats.times, atol=0.001)


def test_patterns_give_steps_lengths_and_pitches():
    (bar,) = parse_pattern("A4:6 -:2 C4+Eb4:4 G#1", 16)
    assert [(note.step, note.length, note.pitch) for note in bar] == [(0, 6, 69), (8, 4, 60), (8, 4, 63), (12, 4, 32)]
    with pytest.raises(ValueError, match="15 sixteenths"):
        parse_pattern("X...x...X...x..", 16)
    assert {"kick", "bass", "keys", "lead"} <= {
        name for name, part in read_score(ASSETS / "song.toml").parts.items() if part.notes
    }
