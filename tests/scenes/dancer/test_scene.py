"""The dancer scene: formations, the split view, export, and sounds that are no song."""

import numpy as np
import pytest

from tests.support.music import steady_beats, write_babble, write_groove, write_silence
from tests.support.panels import panel_items
from tests.support.scenes import dancer, points_of
from viewer.math import quaternions as quat
from viewer.motion.take import load_take
from viewer.performance.formations import Formation
from viewer.performance.group import MAX_DANCERS
from viewer.scene.panel import Browser, Note, Plot

TIME = 12.0


@pytest.fixture
def music(tmp_path):
    return write_groove(tmp_path / "song.wav", steady_beats(120, 40))


def assert_lanes_span_the_dance(scene):
    lanes, times = {lane.label: lane for lane in scene.lanes}, scene.dance.warp.times
    for label in ("Sections", "Phrases", "Segments"):
        starts, ends, _ = zip(*lanes[label].captions, strict=True)
        assert (starts[0], starts[1:], ends[-1]) == (times[0], ends[:-1], times[-1])
    assert np.isfinite(lanes["Warp"].curve[1]).all()


@pytest.mark.parametrize("formation", Formation.__args__)
def test_the_dancers_of_a_formation_keep_apart(music, formation):
    positions = points_of(
        dancer(music=music, dancers=MAX_DANCERS, formation=formation), np.arange(0, 40, 0.2)
    ).positions
    gaps = quat.length(positions[:, :, None, 0] - positions[:, None, :, 0])
    assert gaps[:, ~np.eye(MAX_DANCERS, dtype=bool)].min() > 0.9


def test_the_split_view_shows_three_timings_of_one_dance(music):
    scene = dancer(music=music, split=True)
    count = scene.dance.phrases[1].times[12]
    on, between = (scene.frame(time).models[0].transforms[:, :, 1, 3] for time in (count, count + 0.12))
    np.testing.assert_allclose(on[1], on[2], atol=1e-4)
    assert min(np.abs(between[1] - between[other]).max() for other in (0, 2)) > 0.005


def test_bvh_and_npz_hold_the_same_dance(beatstage, music, tmp_path):
    for name in ("a.bvh", "a.npz"):
        assert beatstage("export", "dancer", "--music", music, "--fps", 10, "--out", tmp_path / name).status == 0
    clip = load_take(tmp_path / "a.bvh").clip
    with np.load(tmp_path / "a.npz") as stored:
        joints = [clip.skeleton.names.index(name) for name in stored["names"]]
        np.testing.assert_allclose(stored["positions"][:, 0], clip.world_positions()[:, joints], atol=0.001)
    assert clip.duration == pytest.approx(40.3, abs=0.15)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: write_silence(path, 20), "No beat can be heard"),
        (lambda path: write_silence(path, 0.01), "No beat can be heard"),
        (lambda path: write_babble(path, 20), "no clear beat"),
        (lambda path: write_groove(path, steady_beats(120, 2)), ""),
    ],
    ids=["silence", "a blip", "speech", "two seconds"],
)
def test_a_sound_that_is_no_song_still_gets_a_dance(write, message, tmp_path, warnings):
    scene = dancer(music=write(tmp_path / "a.wav"), split=True)
    assert message in "".join(warnings())
    times = np.linspace(0, scene.duration, 9)
    assert np.ptp(points_of(scene, times).positions, axis=0).max() > min(scene.duration / 10, 0.3) - 0.01
    assert all(np.isfinite(scene.frame(time).models[0].transforms).all() for time in times)
    assert_lanes_span_the_dance(scene)
    assert panel_items(scene, 0, "Phrase", Note)[0].text.startswith(f"Phrase 1 of {len(scene.dance.phrases)}")
    assert panel_items(scene, 0, "Moves", Browser)[0].entries[0].preview(0.5)
    (plot,) = panel_items(scene, 0, "Timing", Plot)
    assert np.isfinite(list(plot.curves.values())).all()
