import weakref

import numpy as np
import pytest

from tests.support.cards import Rig, as_samples
from tests.support.files import clicks, onsets
from viewer.music.sound import RATE
from viewer.playback.course import Course
from viewer.playback.transport import GRAIN
from viewer.playback.voice import NO_SAMPLES, Voice

TONE = as_samples(0.5 * np.sin(np.arange(10 * RATE) * 2 * np.pi * 437 / RATE))
RAMP = as_samples(np.arange(10 * RATE) / (10 * RATE))  # each sample tells its own song time


def heard_song_time(rig, card_times):
    return rig.sound[np.round(card_times * RATE).astype(int)] * 10


def test_at_normal_speed_the_sound_is_the_songs_own_samples():
    samples = as_samples(np.random.default_rng(0).uniform(-1, 1, RATE))
    rig = Rig(samples, 1)
    rig.transport.play()
    rig.run(1.2)
    np.testing.assert_array_equal(rig.sound[1200:][200:40000], samples[200:40000, 0] / 32768)


@pytest.mark.parametrize("speed", [0.25, 0.5, 0.9, 1.5, 2])
def test_speed_leaves_pitch_and_loudness_alone(speed):
    rig = Rig(TONE, 10)
    rig.transport.set_speed(speed)
    rig.transport.play()
    rows = rig.run(3)
    wave = rig.sound[RATE : 2 * RATE]
    spectrum = np.abs(np.fft.rfft(wave * np.hanning(RATE))) ** 2
    assert spectrum[434:441].sum() > 0.99 * spectrum.sum()
    assert wave.reshape(20, -1).std(axis=1) == pytest.approx(0.354, abs=0.01)
    assert rows[-1, 1] - rows[-101, 1] == pytest.approx(speed, abs=1e-4)


@pytest.mark.parametrize("offset", [0, 0.25, -0.1])
@pytest.mark.parametrize("speed", [0.25, 1, 2])
def test_the_picture_offset_is_real_time_at_any_speed(speed, offset):
    rig = Rig(as_samples(clicks([1], 4, RATE)), 4)
    rig.transport.picture_offset = offset
    rig.transport.set_speed(speed)
    rig.transport.play()
    card_times, song_times = rig.run(1 / speed + 0.8).T
    energy = rig.sound**2
    heard = np.average(np.arange(len(energy)) / RATE, weights=energy)
    assert np.interp(1.005, song_times, card_times) - heard == pytest.approx(offset, abs=0.02)


@pytest.mark.parametrize("speed", [1, 0.5])
def test_a_loop_goes_round_with_no_gap_or_click(speed):
    rig = Rig(TONE, 10)
    rig.transport.set_speed(speed)
    rig.transport.set_loop((2, 2.3337))
    rig.transport.play()
    song_times = rig.run(3)[:, 1]
    wave = rig.sound[RATE // 10 : 2 * RATE + RATE // 10]
    assert (song_times.min(), song_times.max()) == pytest.approx((2, 2.3337), abs=0.01)
    assert np.abs(np.diff(wave)).max() < 1.3 * 0.5 * 2 * np.pi * 437 / RATE
    assert wave.reshape(-1, 480).std(axis=1).min() > 0.25


def test_a_loop_keeps_its_length_to_the_sample():
    rig = Rig(as_samples(clicks([1.1], 3, RATE)), 3)
    rig.transport.set_loop((1, 1.25))
    rig.transport.play()
    rig.run(10)
    np.testing.assert_allclose(np.diff(onsets(rig.sound, RATE)), 0.25, atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_after_any_commands_the_picture_shows_what_is_heard(seed):
    random, rig = np.random.default_rng(seed), Rig(RAMP, 10, jitter=0.01)
    transport = rig.transport
    commands = [
        transport.toggle,
        lambda: transport.seek(random.uniform(0, 5)),
        lambda: transport.scrub(random.uniform(0, 5)),
        lambda: transport.set_speed(random.choice([0.25, 1, 2])),
        lambda: transport.set_loop(tuple(random.uniform(0, 6, 2))),
        lambda: transport.set_loop(None),
    ]
    for index in random.integers(len(commands), size=40):
        commands[index]()
        rig.run(random.choice([0, 0.01, 0.05]))
    transport.play()
    card_times, song_times = rig.run(1)[30:].T
    assert np.median(np.abs(heard_song_time(rig, card_times) - song_times)) < 0.012


@pytest.mark.parametrize("offset", [0, 0.3, -0.3])
def test_changing_speed_or_offset_never_runs_backwards(offset):
    random, rig = np.random.default_rng(2), Rig()
    rig.transport.play()
    song_times = []
    for _ in range(100):
        rig.transport.picture_offset = offset * random.integers(2)
        rig.transport.set_speed(random.uniform(0.25, 2))
        song_times += rig.run(0.05)[:, 1].tolist()
    assert np.diff(song_times).min() >= 0
    assert song_times[-1] > 3


def test_pause_holds_the_picture_at_once_and_play_carries_on_from_it():
    rig = Rig(RAMP, 10)
    rig.transport.play()
    paused_at = rig.run(2)[-1, 1]
    rig.transport.pause()
    assert set(rig.run(1)[:, 1]) == {paused_at}
    assert not rig.sound[-RATE // 2 :].any()
    silent_until = len(rig.sound)
    rig.transport.play()
    rig.run(0.5)
    assert 10 * rig.sound[silent_until:][np.flatnonzero(rig.sound[silent_until:])[200]] == pytest.approx(
        paused_at, abs=0.006
    )


def test_scrubbing_sounds_a_grain_while_the_picture_stands():
    rig = Rig(RAMP, 10)
    rig.transport.scrub(4)
    assert set(rig.run(1)[:, 1]) == {4}
    grain = rig.sound[rig.sound > 0]
    assert len(grain) / RATE == pytest.approx(GRAIN, abs=0.002)
    assert 10 * np.median(grain) == pytest.approx(4 + GRAIN / 2, abs=0.01)


def test_it_stops_at_the_end_and_plays_again_from_the_top():
    rig = Rig(duration=1)
    rig.transport.play()
    assert (rig.run(2)[-1, 1], rig.transport.playing) == (1, False)
    rig.transport.play()
    assert 0 < rig.run(0.5)[-1, 1] < 0.5


def test_volume_changes_without_a_step():
    rig = Rig(as_samples(np.full(RATE, 0.5)), 1)
    rig.transport.play()
    rig.run(0.3)
    rig.voice.volume = 0.2
    rig.run(0.3)
    assert rig.sound[-1] == pytest.approx(0.1, abs=1e-3)
    assert np.abs(np.diff(rig.sound[RATE // 10 :])).max() < 0.001


def test_a_song_that_is_over_is_let_go_at_once():
    voice, samples = Voice(), as_samples(np.zeros(999))
    held = weakref.ref(samples)
    for index in range(3):
        voice.cue(samples, Course(0, 0, 0.5))
        voice.render(512 * index, 512)
        samples = NO_SAMPLES
    assert held() is None
