"""A looping video gives the right frame for any time, in any order."""

import pickle
import threading

import numpy as np
import pytest

from tests.support.footage import encode_video
from viewer.errors import UserError
from viewer.media import video_player
from viewer.media.video_player import VideoPlayer
from viewer.progress import no_progress

COUNT = 61
IMAGES = [np.full((32, 48, 3), 4 * number, np.uint8) for number in range(COUNT)]


def opened(path, **options):
    return VideoPlayer.open(encode_video(path, IMAGES, **options), 4096, no_progress)


def number(pixels):
    return round(pixels.mean() / 4)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_each_frame_shows_at_its_time_in_every_loop_and_in_any_order(tmp_path, suffix):
    player = pickle.loads(pickle.dumps(opened(tmp_path / f"a{suffix}", fps=30)))
    frames = [*range(2 * COUNT + 5), *np.random.default_rng(0).integers(-200, 9000, 40)]
    assert [number(player.pixels_at(frame / 30)) for frame in frames] == [frame % COUNT for frame in frames]
    assert player.pixels_at(0.5) is player.pixels_at(0.52)
    assert number(pickle.loads(pickle.dumps(player)).pixels_at(1)) == 30


def test_a_variable_rate_is_followed_and_longer_sound_does_not_lengthen_the_loop(tmp_path):
    times = np.r_[0, np.cumsum(np.random.default_rng(1).choice([0.02, 0.04, 0.2], COUNT - 1))]
    player = opened(tmp_path / "a.mp4", times=times, sound=np.zeros(12 * 48000))
    assert times[-1] < player.duration < times[-1] + 0.2
    for frame in np.random.default_rng(2).permutation(COUNT - 1):
        assert number(player.pixels_at(times[frame])) == number(player.pixels_at(times[frame + 1] - 0.005)) == frame


def test_the_window_gets_an_earlier_frame_while_a_seek_is_slow(tmp_path, monkeypatch):
    player, may_seek, decode_frames = opened(tmp_path / "a.mp4"), threading.Event(), video_player.decode_frames
    monkeypatch.setattr(video_player, "decode_frames", lambda *given: may_seek.wait(20) and decode_frames(*given))
    assert number(player.pixels_at(2.0, exact=False)) == number(player.pixels_at(1.0, exact=False)) == 0
    may_seek.set()
    assert number(player.pixels_at(1.0)) == number(player.pixels_at(1.0, exact=False)) == 25


def test_a_video_that_has_gone_is_reported(tmp_path):
    player = opened(tmp_path / "a.mp4")
    player.path.unlink()
    with pytest.raises(UserError, match=r"a\.mp4: No such file"):
        player.pixels_at(1)
