"""Audio that is placed by its timestamps, and videos whose audio is shorter than their picture."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.files import clicks, encode, onsets
from tests.support.footage import encode_video, remux
from viewer.errors import UserError
from viewer.music.decode import find_timestamp_jumps
from viewer.music.song import load_song
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE

CASES = Path(__file__).parents[1] / "data" / "cases"
TIMES = [0.5, 1.0, 4.5, 5.5]
CODECS = {".mkv": "flac", ".webm": "libopus", ".mp4": "aac", ".mov": "alac", ".ts": "mp2", ".flv": "aac"}
CODECS |= {".asf": "mp2", ".ogg": "libopus"}
BLACK = np.zeros((48, 64, 3), np.uint8)


def decoded_samples(path):
    return np.array(load_song(path).sound.samples())


def click_times(path):
    return onsets(decoded_samples(path)[:, 0] / FULL_SCALE, SAMPLE_RATE)


def write_song(folder, suffix):
    return encode(folder / f"whole{suffix}", CODECS[suffix], clicks(TIMES, 7, SAMPLE_RATE), SAMPLE_RATE)


def test_clicks_after_a_dropout_stay_on_whole_seconds(warnings):
    times = click_times(CASES / "audio_dropout.mkv")
    np.testing.assert_allclose(times, times.round(), atol=0.002)
    assert times[-1] > 3.9 and warnings() == []


def test_a_video_whose_sound_starts_late_is_whole(warnings):
    assert load_song(CASES / "sound_starts_late.mp4").duration == pytest.approx(2, abs=0.05)
    assert warnings() == []


@pytest.mark.parametrize("suffix", CODECS)
def test_lost_packets_are_silence_in_any_container(tmp_path, warnings, suffix):
    whole = write_song(tmp_path, suffix)
    kept = remux(whole, tmp_path / f"kept{suffix}", lambda time: time)
    gapped = remux(whole, tmp_path / f"a{suffix}", lambda time: None if 2 < time < 2.7 else time)
    np.testing.assert_allclose(click_times(gapped), click_times(kept), atol=0.002)
    assert warnings() == []


def test_single_lost_packets_do_not_add_up(tmp_path):
    whole = write_song(tmp_path, ".mp4")
    gapped = remux(whole, tmp_path / "a.mp4", lambda time: None if 2 < time < 4 and time % 0.2 < 0.02 else time)
    np.testing.assert_allclose(click_times(gapped), TIMES, atol=0.001)


def test_sound_that_overlaps_is_heard_once(tmp_path):
    path = remux(write_song(tmp_path, ".mkv"), tmp_path / "a.mkv", lambda time: max(min(time, 2), time - 0.3))
    np.testing.assert_allclose(click_times(path), [0.5, 1, 4.2, 5.2], atol=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_jitter_changes_no_sample(tmp_path, seed):
    whole, random = write_song(tmp_path, ".mkv"), np.random.default_rng(seed)
    path = remux(whole, tmp_path / "a.mkv", lambda time: time + random.uniform(0, 0.06))
    np.testing.assert_array_equal(decoded_samples(path), decoded_samples(whole))


@pytest.mark.parametrize("suffix", [".ts", ".ogg"])
def test_recordings_joined_end_to_end_play_one_after_the_other(tmp_path, suffix):
    parts = [
        encode(tmp_path / f"{n}{suffix}", CODECS[suffix], clicks([1], 3, SAMPLE_RATE), SAMPLE_RATE) for n in range(2)
    ]
    (path := tmp_path / f"a{suffix}").write_bytes(b"".join(part.read_bytes() for part in parts))
    np.testing.assert_allclose(click_times(path), [1, 4], atol=0.04)


@pytest.mark.parametrize(
    "retime", [lambda time: time + 2**33 / 90_000 - 3, lambda time: time + 600 * (time > 3)], ids=["wraps", "is reset"]
)
def test_a_broadcasts_clock_changes_no_sample(tmp_path, retime):
    whole = write_song(tmp_path, ".ts")
    np.testing.assert_array_equal(decoded_samples(remux(whole, tmp_path / "a.ts", retime)), decoded_samples(whole))


@pytest.mark.parametrize("options", [{}, {"live": "1"}], ids=["stated", "not stated"])
def test_a_jump_past_the_limit_is_refused(tmp_path, empty_cache, options):
    path = remux(write_song(tmp_path, ".mkv"), tmp_path / "a.mkv", lambda time: time + 1e6 * (time > 3), options)
    with pytest.raises(UserError, match="limit of 2 hours"):
        load_song(path)
    assert not list(empty_cache.iterdir())


@pytest.mark.parametrize("options", [{}, {"movflags": "frag_keyframe+delay_moov"}], ids=["plain", "fragmented"])
@pytest.mark.parametrize("sound_at", [0, 2])
def test_a_short_sound_is_whole_wherever_it_lies_in_the_picture(tmp_path, warnings, sound_at, options):
    video = encode_video(tmp_path / "a.mp4", [BLACK] * 50, 10, sound=clicks([0.5], 1, SAMPLE_RATE), sound_at=sound_at)
    assert load_song(remux(video, tmp_path / "b.mp4", lambda time: time, options)).duration < 1.1
    assert warnings() == []


def test_a_video_that_is_cut_short_still_says_so(tmp_path, warnings):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 5 * SAMPLE_RATE)
    video = encode_video(tmp_path / "a.mp4", [BLACK] * 80, 10, sound=noise)
    path = remux(video, tmp_path / "b.mp4", lambda time: time, {"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert load_song(path).duration < 3
    assert "cut short" in warnings()[0]


@pytest.mark.parametrize("seed", range(20))
def test_gaps_are_found_among_jitter_drift_and_stray_timestamps(seed):
    random, durations = np.random.default_rng(seed), np.full(3000, 0.02)
    stamps = 50 + np.arange(3000) * 0.02 * 1.0002 + random.normal(0, random.uniform(0, 0.01), 3000)
    stamps[[0, 200, 2999]] += random.uniform(-1000, 1000, 3)
    stamps[random.integers(300, 400, 20)] = np.nan
    assert find_timestamp_jumps(stamps, durations) == []
    frames, lengths = (
        random.integers(0, 400, 3) + np.array([500, 1500, 2500]),
        random.uniform(0.1, 0.9, 3) * (1, -1, 30),
    )
    for frame, length in zip(frames, lengths, strict=True):
        stamps[frame:] += length
    np.testing.assert_allclose(
        find_timestamp_jumps(stamps, durations), np.column_stack([0.02 * frames, lengths]), atol=0.008
    )
