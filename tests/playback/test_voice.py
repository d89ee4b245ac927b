"""The audio that a voice renders: exact samples, time stretching, loops and volume."""

import weakref

import numpy as np
import pytest

from tests.support.files import clicks, onsets
from tests.support.simulated_audio import SimulatedAudio, as_samples
from viewer.music.sound import SAMPLE_RATE
from viewer.playback.clock import TimeMapping
from viewer.playback.voice import NO_SAMPLES, Voice

TONE = as_samples(0.5 * np.sin(np.arange(10 * SAMPLE_RATE) * 2 * np.pi * 437 / SAMPLE_RATE))


def test_at_normal_speed_the_sound_is_the_songs_own_samples():
    samples = as_samples(np.random.default_rng(0).uniform(-1, 1, SAMPLE_RATE))
    rig = SimulatedAudio(samples, 1)
    rig.transport.play()
    rig.run(1.2)
    np.testing.assert_array_equal(rig.sound[1200:][200:40000], samples[200:40000, 0] / 32768)


@pytest.mark.parametrize("speed", [0.25, 0.5, 0.9, 1.5, 2])
def test_speed_leaves_pitch_and_loudness_alone(speed):
    rig = SimulatedAudio(TONE, 10)
    rig.transport.set_speed(speed)
    rig.transport.play()
    rows = rig.run(3)
    wave = rig.sound[SAMPLE_RATE : 2 * SAMPLE_RATE]
    spectrum = np.abs(np.fft.rfft(wave * np.hanning(SAMPLE_RATE))) ** 2
    assert spectrum[434:441].sum() > 0.99 * spectrum.sum()
    assert wave.reshape(20, -1).std(axis=1) == pytest.approx(0.354, abs=0.01)
    assert rows[-1, 1] - rows[-101, 1] == pytest.approx(speed, abs=1e-4)


@pytest.mark.parametrize("speed", [1, 0.5])
def test_a_loop_goes_round_with_no_gap_or_click(speed):
    rig = SimulatedAudio(TONE, 10)
    rig.transport.set_speed(speed)
    rig.transport.set_loop((2, 2.3337))
    rig.transport.play()
    song_times = rig.run(3)[:, 1]
    wave = rig.sound[SAMPLE_RATE // 10 : 2 * SAMPLE_RATE + SAMPLE_RATE // 10]
    assert (song_times.min(), song_times.max()) == pytest.approx((2, 2.3337), abs=0.01)
    assert np.abs(np.diff(wave)).max() < 1.3 * 0.5 * 2 * np.pi * 437 / SAMPLE_RATE
    assert wave.reshape(-1, 480).std(axis=1).min() > 0.25


def test_a_loop_keeps_its_length_to_the_sample():
    rig = SimulatedAudio(as_samples(clicks([1.1], 3, SAMPLE_RATE)), 3)
    rig.transport.set_loop((1, 1.25))
    rig.transport.play()
    rig.run(10)
    np.testing.assert_allclose(np.diff(onsets(rig.sound, SAMPLE_RATE)), 0.25, atol=1e-9)


def test_volume_changes_without_a_step():
    rig = SimulatedAudio(as_samples(np.full(SAMPLE_RATE, 0.5)), 1)
    rig.transport.play()
    rig.run(0.3)
    rig.voice.volume = 0.2
    rig.run(0.3)
    assert rig.sound[-1] == pytest.approx(0.1, abs=1e-3)
    assert np.abs(np.diff(rig.sound[SAMPLE_RATE // 10 :])).max() < 0.001


def test_a_song_that_is_over_is_let_go_at_once():
    voice, samples = Voice(), as_samples(np.zeros(999))
    held = weakref.ref(samples)
    for index in range(3):
        voice.cue(samples, TimeMapping(0, 0, 0.5))
        voice.render(512 * index, 512)
        samples = NO_SAMPLES
    assert held() is None
