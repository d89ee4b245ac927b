"""Transport commands keep the picture and the audio together."""

import numpy as np
import pytest

from tests.support.files import clicks
from tests.support.simulated_audio import SimulatedAudio, as_samples
from viewer.music.sound import SAMPLE_RATE
from viewer.playback.transport import SCRUB_DURATION

RAMP = as_samples(np.arange(10 * SAMPLE_RATE) / (10 * SAMPLE_RATE))  # each sample tells its own song time


def heard_song_time(rig, device_times):
    return rig.sound[np.round(device_times * SAMPLE_RATE).astype(int)] * 10


@pytest.mark.parametrize("offset", [0, 0.25, -0.1])
@pytest.mark.parametrize("speed", [0.25, 1, 2])
def test_the_picture_offset_is_real_time_at_any_speed(speed, offset):
    rig = SimulatedAudio(as_samples(clicks([1], 4, SAMPLE_RATE)), 4)
    rig.transport.picture_offset = offset
    rig.transport.set_speed(speed)
    rig.transport.play()
    device_times, song_times = rig.run(1 / speed + 0.8).T
    energy = rig.sound**2
    heard = np.average(np.arange(len(energy)) / SAMPLE_RATE, weights=energy)
    assert np.interp(1.005, song_times, device_times) - heard == pytest.approx(offset, abs=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_after_any_commands_the_picture_shows_what_is_heard(seed):
    random, rig = np.random.default_rng(seed), SimulatedAudio(RAMP, 10, jitter=0.01)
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
    device_times, song_times = rig.run(1)[30:].T
    assert np.median(np.abs(heard_song_time(rig, device_times) - song_times)) < 0.012


@pytest.mark.parametrize("offset", [0, 0.3, -0.3])
def test_changing_speed_or_offset_never_runs_backwards(offset):
    random, rig = np.random.default_rng(2), SimulatedAudio()
    rig.transport.play()
    song_times = []
    for _ in range(100):
        rig.transport.picture_offset = offset * random.integers(2)
        rig.transport.set_speed(random.uniform(0.25, 2))
        song_times += rig.run(0.05)[:, 1].tolist()
    assert np.diff(song_times).min() >= 0
    assert song_times[-1] > 3


def test_pause_holds_the_picture_at_once_and_play_carries_on_from_it():
    rig = SimulatedAudio(RAMP, 10)
    rig.transport.play()
    paused_at = rig.run(2)[-1, 1]
    rig.transport.pause()
    assert set(rig.run(1)[:, 1]) == {paused_at}
    assert not rig.sound[-SAMPLE_RATE // 2 :].any()
    silent_until = len(rig.sound)
    rig.transport.play()
    rig.run(0.5)
    assert 10 * rig.sound[silent_until:][np.flatnonzero(rig.sound[silent_until:])[200]] == pytest.approx(
        paused_at, abs=0.006
    )


def test_scrubbing_plays_a_snippet_while_the_picture_stands():
    rig = SimulatedAudio(RAMP, 10)
    rig.transport.scrub(4)
    assert set(rig.run(1)[:, 1]) == {4}
    snippet = rig.sound[rig.sound > 0]
    assert len(snippet) / SAMPLE_RATE == pytest.approx(SCRUB_DURATION, abs=0.002)
    assert 10 * np.median(snippet) == pytest.approx(4 + SCRUB_DURATION / 2, abs=0.01)


def test_it_stops_at_the_end_and_plays_again_from_the_top():
    rig = SimulatedAudio(duration=1)
    rig.transport.play()
    assert (rig.run(2)[-1, 1], rig.transport.playing) == (1, False)
    rig.transport.play()
    assert 0 < rig.run(0.5)[-1, 1] < 0.5
