import numpy as np
import pytest

from tests.support.music import built_in_song, wave_of
from tests.support.voices import ATTACK, GAP, NOTE, note_middles, sing
from viewer.music import voice_network
from viewer.music.spectrogram import FRAME_RATE
from viewer.music.voice import vowel_weights

LYRIC = "   aiueo  oeuia    "
IS_SUNG = np.array([letter != " " for letter in LYRIC])
MIDDLES = (note_middles(LYRIC) * FRAME_RATE).round().astype(int)


def weights_of(wave, is_vocals=True):
    stereo = np.broadcast_to(wave.reshape(len(wave), -1), (len(wave), 2))
    return vowel_weights((stereo * 16_000).round().astype(np.int16), is_vocals)


@pytest.fixture(scope="module")
def voice():
    return sing(LYRIC)


@pytest.fixture
def band(voice):
    """As long as the voice, and as loud as its notes."""
    wave = wave_of(built_in_song())[20 * 48_000 :][: len(voice)].mean(axis=1)
    return 0.3 * wave / wave.std()


@pytest.mark.parametrize(
    ("pitch", "formant_scale", "vibrato"),
    [(95, 1, 0), (95, 1, 0.015), (140, 1, 0), (140, 1, 0.015), (220, 1.17, 0), (220, 1.17, 0.015), (320, 1.25, 0.015)],
)
def test_vocals_give_each_vowel_in_low_and_high_voices(pitch, formant_scale, vibrato):
    weights = weights_of(sing(LYRIC, pitch, formant_scale, vibrato))[MIDDLES]
    assert "".join("aiueo"[row.argmax()] if row.max() > 0.5 else " " for row in weights) == LYRIC


@pytest.mark.parametrize("pitch", [320, 440, 700])
def test_high_notes_without_vibrato_open_the_mouth_though_their_vowels_are_in_doubt(pitch):
    openings = weights_of(sing("aiueo oeuia", pitch, 1.25, vibrato=0)).sum(axis=1)[MIDDLES[:11]]
    assert np.delete(openings, 5).min() > 0.5 and openings[5] < 0.05


def test_the_mouth_leads_shuts_between_syllables_and_holds_a_note_still(voice):
    openings = weights_of(voice).sum(axis=1)
    starts = (note_middles(LYRIC)[IS_SUNG] - NOTE / 2) * FRAME_RATE
    half_loud = starts + ATTACK / 2 * FRAME_RATE
    half_open = np.flatnonzero((openings[1:] >= 0.4) & (openings[:-1] < 0.4)) + 0.5
    assert ((half_loud - half_open > 0) & (half_loud - half_open < 0.07 * FRAME_RATE)).all()
    assert openings[(starts + (NOTE + GAP / 2) * FRAME_RATE - 1).round().astype(int)].max() < 0.05
    assert np.ptp(openings[MIDDLES[IS_SUNG, None] + np.arange(-6, 5)], axis=1).max() < 0.1


@pytest.mark.parametrize("fault", ["quiet", "hiss", "bleed", "hum", "one channel", "out of phase"])
def test_faults_in_the_vocals_change_little(voice, band, fault):
    wave = {
        "quiet": 0.01 * voice,
        "hiss": voice + np.random.default_rng(0).normal(0, 0.03, len(voice)),
        "bleed": voice + 0.15 * band,
        "hum": voice + 0.1 * np.sin(2 * np.pi * 50 * np.arange(len(voice)) / 48_000) + 0.1,
        "one channel": np.outer(voice, (1, 0)),
        "out of phase": np.outer(voice, (1, -1)),
    }[fault]
    weights, clean = weights_of(wave), weights_of(voice)
    assert np.corrcoef(weights.sum(axis=1), clean.sum(axis=1))[0, 1] > 0.97
    assert weights[MIDDLES[~IS_SUNG]].max() < 0.05
    assert (weights[MIDDLES[IS_SUNG]].argmax(axis=1) == clean[MIDDLES[IS_SUNG]].argmax(axis=1)).all()


def test_a_voice_is_heard_in_a_band_that_is_as_loud(voice, band):
    heard, exact = weights_of(0.7 * (voice + band), is_vocals=False).sum(axis=1), weights_of(voice).sum(axis=1)
    assert np.corrcoef(heard, exact)[0, 1] > 0.6
    assert (heard[exact == 0] < 0.1).mean() > 0.9


@pytest.mark.parametrize("is_vocals", [False, True])
def test_a_band_hiss_and_silence_leave_the_mouth_shut(band, is_vocals):
    for wave in (band, np.random.default_rng(0).normal(0, 0.01, len(band)), np.zeros(len(band))):
        assert (weights_of(wave, is_vocals).sum(axis=1) < 0.1).mean() > 0.95


@pytest.mark.parametrize("length", [1, 959, 961, 5000])
def test_a_scrap_of_sound_has_weights(voice, length):
    assert np.isfinite(weights_of(voice[100_000:][:length])).all()


def test_working_in_blocks_leaves_no_seam(voice, band, monkeypatch):
    whole = weights_of(0.7 * (voice + band), is_vocals=False)
    monkeypatch.setattr(voice_network, "_BLOCK_FRAMES", 77)
    monkeypatch.setattr(voice_network, "_RUN_FRAMES", 130)
    assert np.allclose(weights_of(0.7 * (voice + band), is_vocals=False), whole, atol=1e-3)
