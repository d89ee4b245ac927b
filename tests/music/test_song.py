"""Loading songs: formats, channels, damage, limits and the cache."""

import numpy as np
import pytest
import soundfile

from tests.support.files import PLAIN, clicks, encode, onsets
from tests.support.music import wave_of
from viewer.errors import UserError
from viewer.music.song import load_song
from viewer.music.sound import SAMPLE_RATE

TIMES = [0.25, 1.0, 2.6]


def assert_clicks_on_time(path, level=0.25):
    song = load_song(path)
    np.testing.assert_allclose(onsets(wave_of(song).mean(axis=1), SAMPLE_RATE, level), TIMES, atol=0.001)
    assert song.duration == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8000, "PCM_U8"),
        ("a.wav", 192000, "FLOAT"),
        ("a.flac", 44100, "PCM_24"),
        ("a.ogg", 22050, "VORBIS"),
        ("a.ogg", 44100, "VORBIS"),
        ("a.ogg", 48000, "OPUS"),
        ("a.mp3", 44100, None),
        ("a.aiff", 11025, None),
    ],
)
def test_every_format_decodes_whole_and_in_time(tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, clicks(TIMES, 3, rate), rate, subtype)
    assert_clicks_on_time(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "codec", "rate"), [("a.m4a", "aac", 44100), ("a.m4a", "alac", 96000), ("a.opus", "libopus", 48000)]
)
def test_encoder_delay_is_taken_off(tmp_path, name, codec, rate):
    assert_clicks_on_time(encode(tmp_path / name, codec, clicks(TIMES, 3, rate), rate))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 6, 8, 9, 12, 16, 32])
def test_any_number_of_channels_is_mixed_to_two(tmp_path, channels):
    soundfile.write(tmp_path / "a.wav", np.tile(clicks(TIMES, 3, 44100)[:, None], channels), 44100)
    assert_clicks_on_time(tmp_path / "a.wav", level=0.5)


def test_left_stays_left(tmp_path):
    soundfile.write(tmp_path / "a.wav", clicks(TIMES, 3, SAMPLE_RATE)[:, None] * [1, 0], SAMPLE_RATE)
    np.testing.assert_allclose(np.abs(wave_of(load_song(tmp_path / "a.wav"))).max(axis=0), [0.8, 0], atol=0.001)


def test_an_mp3_with_no_header_is_read_to_its_end(tmp_path):
    path = encode(tmp_path / "a.mp3", "mp3", clicks([0.5, 11.5], 12, 44100), 44100, {"write_xing": "0"})
    assert load_song(path).duration == pytest.approx(12, abs=0.1)


def test_a_song_is_known_by_its_content_not_its_name(tmp_path):
    soundfile.write(tmp_path / "a.flac", clicks(TIMES, 3, SAMPLE_RATE), SAMPLE_RATE)
    assert_clicks_on_time((tmp_path / "a.flac").rename(tmp_path / "http: 100% ##.mp3"))


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.ogg"])
def test_a_cut_song_plays_as_far_as_it_goes_and_says_so_each_time(tmp_path, warnings, name):
    path = tmp_path / name
    soundfile.write(path, np.random.default_rng(0).uniform(-0.5, 0.5, 8 * SAMPLE_RATE), SAMPLE_RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 2 < load_song(path).duration == load_song(path).duration < 5
    assert [f"{name}: the sound is cut short at" in warning for warning in warnings()] == [True, True]


@pytest.mark.parametrize(
    "content", [PLAIN.read_bytes(), b"RIFF\0\0\0\0WAVEfmt ", b"#EXTM3U\n#EXTINF:1,\nother.wav\n"], ids=range(3)
)
def test_what_is_no_song_is_refused_and_leaves_nothing(tmp_path, empty_cache, content):
    (tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(UserError, match=r"a\.mp3: no sound can be read"):
        load_song(tmp_path / "a.mp3")
    assert not list(empty_cache.iterdir())


def test_a_song_over_the_limit_is_refused_before_it_is_decoded(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(7300 * 100), 100)
    steps = []
    with pytest.raises(UserError, match="limit of 2 hours"):
        load_song(tmp_path / "a.wav", lambda step, done: steps.append(step))
    assert steps == ["Reading a.wav"]


@pytest.mark.parametrize("damaged", ["*.pcm", "*.npz"])
def test_a_damaged_cache_entry_is_made_again(tmp_path, empty_cache, damaged):
    soundfile.write(tmp_path / "a.wav", clicks(TIMES, 3, SAMPLE_RATE), SAMPLE_RATE)
    load_song(tmp_path / "a.wav")
    entry = next(empty_cache.glob(damaged))
    entry.write_bytes(b"\x55" * entry.stat().st_size)
    assert_clicks_on_time(tmp_path / "a.wav")
