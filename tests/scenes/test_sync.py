import av
import numpy as np
import pytest

from scenes.sync.scene import Sync
from tests.support.files import onsets, write_click_track
from tests.support.scenes import built
from viewer.app.setup import Setup
from viewer.export.offscreen import offscreen_renderer
from viewer.scene.camera import Orbit

CLICKS = np.random.default_rng(4).uniform(0.45, 0.85, 960).cumsum().round(3)


def test_the_middle_is_white_for_100_ms_from_each_beat_and_otherwise_dark():
    with offscreen_renderer(built(Setup.default(Sync)), Orbit(), (160, 90), "low") as render_at:
        middles = [render_at(time)[30:60, 50:110] for time in (2.999, 3.0, 3.099, 3.1, 3.5)]
    assert [middle.min() == 255 for middle in middles] == [False, True, True, False, False]
    assert [middle.max() < 20 for middle in middles] == [True, False, False, True, True]


@pytest.mark.parametrize(("start", "duration", "fps"), [(0, 5, 30), (7.31, 5, 29.97), (600, 5, 60), (0, 606, 10)])
def test_in_a_video_each_flash_is_within_a_frame_of_its_click(beatstage, tmp_path, start, duration, fps):
    music, beats = write_click_track(tmp_path, CLICKS, 640, rate=22050)
    timing = ["--start", start, "--duration", duration, "--fps", fps]
    outcome = beatstage(
        "render", "sync", "--music", music, "--beats", beats, "--size", "32x18", "--out", tmp_path / "a.mp4", *timing
    )
    assert outcome.status == 0
    with av.open(tmp_path / "a.mp4") as video:
        times, lit = np.array([(f.time, f.to_ndarray(format="gray")[9, 16] > 128) for f in video.decode(video=0)]).T
    with av.open(tmp_path / "a.mp4") as video:
        pieces = list(video.decode(audio=0))
    heard = pieces[0].time + onsets(np.concatenate([piece.to_ndarray()[0] for piece in pieces]), 48000)
    expected = CLICKS[(start <= CLICKS) & (start + duration - 0.1 > CLICKS)] - start
    np.testing.assert_allclose(heard[: len(expected)], expected, atol=0.002)
    flashes = times[1:][np.diff(lit) > 0]
    lags = flashes[np.searchsorted(flashes, expected - 0.002)] - heard[: len(expected)]
    assert np.abs(lags).max() <= 1 / fps + 0.002
