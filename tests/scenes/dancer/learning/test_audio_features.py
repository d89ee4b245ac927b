"""Audio features cover each count once, ignore the volume and resolve pitch."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.learning.audio_features import MELS, extract_audio_features
from scenes.dancer.phrases import find_phrases
from tests.support.music import built_in_song
from viewer.music.sound import SAMPLE_RATE
from viewer.progress import no_progress


@pytest.fixture(scope="module")
def phrases():
    return find_phrases(built_in_song(), no_progress)[:3]


def test_phases_hold_every_count_once_and_sound_the_same_at_half_the_volume(phrases):
    samples = built_in_song().sound.samples()
    arrays = {name: values for name, values in vars(phrases[0]).items() if isinstance(values, np.ndarray)}
    short = replace(phrases[0], **{name: values[:-6] for name, values in arrays.items()})
    loud, quiet = (extract_audio_features(each, [short, *phrases[1:]]) for each in (samples, samples // 2))
    assert loud.mask.sum(axis=1).tolist() == [10, 16, 16]
    np.testing.assert_array_equal(loud.spectra[0, 10:], loud.spectra[1, :6])
    np.testing.assert_allclose(loud.spectra, quiet.spectra, atol=0.02)


@pytest.mark.parametrize("semitones", [0, 9, 33, 59])
def test_the_constant_q_transform_resolves_semitones_from_the_bass_up(phrases, semitones):
    wave = 9000 * np.sin(2 * np.pi * 65.406 * 2 ** (semitones / 12) * np.arange(10 * SAMPLE_RATE) / SAMPLE_RATE)
    spectra = extract_audio_features(np.column_stack([wave, wave]).astype(np.int16), phrases[:1]).spectra[0, 2:]
    amplitudes = np.expm1(spectra[..., MELS:] + 1.5).mean(axis=(0, 1))
    assert amplitudes.argmax() == semitones
    assert np.delete(amplitudes, semitones).max() < 0.6 * amplitudes.max()
