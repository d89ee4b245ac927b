"""The dancer scene: edits, the panel, formations, export, and sounds that are no song."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.edits import DanceStep
from scenes.dancer.phrases import phrase_at
from scenes.dancer.scene import Dancer
from tests.support.music import steady_beats, write_babble, write_groove, write_silence
from tests.support.panels import panel_items
from tests.support.rigs import write_dance
from tests.support.scenes import built, dancer, points_of
from viewer.app.setup import Setup
from viewer.math import quaternions as quat
from viewer.motion.take import load_take
from viewer.performance.formations import Formation
from viewer.performance.group import MAX_DANCERS
from viewer.scene.events import KeyPress
from viewer.scene.panel import Browser, Note, Plot

TIME = 12.0


@pytest.fixture
def music(tmp_path):
    return write_groove(tmp_path / "song.wav", steady_beats(120, 40))


@pytest.fixture(params=["built-in", "mocap"])
def scene(request, music, tmp_path):
    return dancer(music=music, library=write_dance(tmp_path / "a.bvh") if request.param == "mocap" else None)


def after_key(scene, key):
    return built(Setup(Dancer, scene.on_event(KeyPress(key), TIME)))


def changed_phrases(a, b):
    return [index for index, steps in enumerate(a.dance.steps) if steps != b.dance.steps[index]]


def assert_lanes_span_the_dance(scene):
    lanes, times = {lane.label: lane for lane in scene.lanes}, scene.dance.warp.times
    for label in ("Sections", "Phrases", "Segments"):
        starts, ends, _ = zip(*lanes[label].captions, strict=True)
        assert (starts[0], starts[1:], ends[-1]) == (times[0], ends[:-1], times[-1])
    assert np.isfinite(lanes["Warp"].curve[1]).all()


def test_each_re_roll_changes_its_own_phrase_alone(scene):
    once = after_key(scene, "X")
    twice = after_key(once, "X")
    for a, b in ((scene, once), (once, twice), (scene, twice)):
        assert changed_phrases(a, b) == [phrase_at(scene.dance.phrases, TIME)]


def test_a_pinned_phrase_outlives_another_seed_until_it_is_freed(scene):
    phrase, pinned = phrase_at(scene.dance.phrases, TIME), after_key(scene, "P")
    assert changed_phrases(scene, pinned) == []
    other = after_key(pinned, "N")
    assert phrase not in changed_phrases(scene, other) != []
    assert phrase in changed_phrases(scene, after_key(other, "P"))


def test_a_pin_from_another_library_is_a_warning(music, tmp_path, warnings):
    settings = dancer(music=music).on_event(KeyPress("P"), TIME)
    built(Setup(Dancer, replace(settings, library=write_dance(tmp_path / "a.bvh"))))
    assert "not in this library" in warnings()[0]


@pytest.mark.parametrize("take", ["spin", "a b/c of d.bvh", "mirrored of é\n.bvh"])
def test_a_pin_survives_being_written(take):
    for step in (DanceStep(-0.25, 4, 8, 0, 3.5, False, take), DanceStep(7000.125, 7000.125, 1, 1.5, 2, True, take)):
        assert DanceStep.parse(str(step)) == step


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
