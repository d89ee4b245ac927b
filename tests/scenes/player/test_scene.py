"""The player scene: timing, keys, aids for checking a take, export and the camera."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.player.drawing import timecode
from scenes.player.scene import Player
from tests.support.files import ODD, PLAIN, write_click_track
from tests.support.rigs import NAMINGS, dance, renamed, write_dance
from tests.support.scenes import player, points_of
from viewer.errors import UserError
from viewer.motion.formats.bvh import write_bvh
from viewer.scene.events import Click, KeyPress
from viewer.scene.frame import Label
from viewer.scene.panel import Plot


@pytest.fixture
def take(tmp_path):
    return write_dance(tmp_path / "take.bvh")


def pose(scene, time):
    return points_of(scene, np.array([time])).positions[0]


def captions(scene, time):
    return " | ".join(" ".join(shape.text.split()) for shape in scene.frame(time).overlay if isinstance(shape, Label))


def after(scene, event, time=0.0):
    return Player(scene.on_event(event, time), scene.song, scene.takes)


def joint_plot(scene):
    (plot,) = (item for section in scene.panel(0) for item in section.items if isinstance(item, Plot))
    return plot


def test_with_no_music_it_is_silent_lasts_as_long_as_the_take_and_then_holds(take):
    scene = player(take)
    assert (scene.song.sound, scene.duration, scene.fps) == (None, 8, 30)
    np.testing.assert_allclose(pose(scene, 100), pose(scene, 239 / 30), atol=1e-6)


def test_offset_and_trim_move_the_take_in_the_song(take):
    plain, edited = player(take), player(take, offset=(1.5,), trim_start=(2.0,), trim_end=(5.0,))
    assert edited.duration == 4.5
    for song_time, take_time in ((0, 2), (2.5, 3), (9, 5 - 1 / 30)):
        np.testing.assert_allclose(pose(edited, song_time), pose(plain, take_time), atol=1e-5)


def test_a_fitted_take_ends_with_the_song(take, tmp_path):
    music, _ = write_click_track(tmp_path, [], 17)
    fitted = player(take, music=music, offset=(1.0,), fit=(True,))
    assert fitted.duration == pytest.approx(17)
    np.testing.assert_allclose(pose(fitted, 9), pose(player(take), 4), atol=1e-5)


def test_a_trim_that_leaves_nothing_is_refused(take):
    with pytest.raises(UserError, match=r"take\.bvh: a trim"):
        player(take, trim_start=(8.0,))


def test_trimming_at_the_playhead_leaves_the_picture_where_it_is(take):
    scene = player(take, offset=(0.5,))
    trimmed = after(after(scene, KeyPress("I"), 2.0), KeyPress("O"), 4.0)
    np.testing.assert_allclose(pose(trimmed, 3), pose(scene, 3), atol=1e-5)
    np.testing.assert_allclose(trimmed.lanes[0].layers[0][0], [[2, 4 + 1 / 30]])


def test_keys_act_on_the_selected_take_only(take):
    scene = after(after(after(player(take, take), KeyPress("X")), KeyPress("}")), KeyPress("["))
    assert scene.settings.offset == (0, 0.09)


def test_every_listed_key_makes_the_edit_that_it_names(take):
    edits = {  # to the first of two takes, with the playhead at 2 s
        "[": {"offset": (-0.01, 0)},
        "]": {"offset": (0.01, 0)},
        "{": {"offset": (-0.1, 0)},
        "}": {"offset": (0.1, 0)},
        "I": {"trim_start": (2, 0), "offset": (2, 0)},
        "O": {"trim_end": (2 + 1 / 30, "auto")},
        "K": {"skeleton": True},
        "T": {"trails": 0.8},
        "G": {"onion_skins": 2},
        "N": {"names": True},
        "X": {"take": 2},
        "S": {},  # the plain camera has no shots
        "V": {"clean": True},
    }
    scene = player(take, take)
    assert list(edits) == " ".join(Player.keys).split()
    for key, edit in edits.items():
        assert scene.on_event(KeyPress(key), 2.0) == replace(scene.settings, **edit), key
    for key in "KTGNXV":
        assert after(scene, KeyPress(key)).on_event(KeyPress(key), 2.0) == scene.settings, key


def test_trails_end_at_the_hands_and_feet_and_onion_skins_are_the_poses_beside(take):
    scene = player(take, skeleton=True, trails=0.5)
    names, offset = scene.take.clip.skeleton.names, scene.placed_actors[0].offset
    joints = [names.index(f"mixamorig:{side}{end}") for end in ("Hand", "Foot") for side in ("Left", "Right")]
    paths = np.array([ribbon.points for ribbon in scene.frame(2.0).ribbons])
    for sample, time in ((0, 1.5), (-1, 2.0)):
        np.testing.assert_allclose(paths[:, sample], pose(scene, time)[0, joints] + offset, atol=1e-5)

    scene = player(take, onion_skins=1, onion_gap=0.25)
    (ghosts,) = (model for model in scene.frame(2.0).models if model.shader == "ghost")
    beside = [scene.frame(time).models[0].transforms[0] for time in (1.75, 2.25)]
    np.testing.assert_allclose(ghosts.transforms, beside, atol=1e-5)


def test_the_readout_gives_frame_timecode_and_bar(take, tmp_path):
    music, beats = write_click_track(tmp_path, np.arange(20) * 0.5, 10)
    text = captions(player(take, music=music, beats=beats, offset=(1.0,)), 3.5)
    assert "frame 76/240 00:00:02:15" in text
    assert "bar 2:4" in text
    assert timecode(120 * 3723 + 7, 120) == "01:02:03:007"


def test_stepping_visits_each_of_the_files_frames(take):
    scene, time = player(take, offset=(0.013,)), 1.0
    frames = [scene.timing.frame_index(time := scene.step_frames(time, step)) for step in [1] * 50 + [-1] * 50]
    assert frames == [*range(30, 80), *range(78, 28, -1)]


def test_a_click_picks_the_joint_under_it_and_plots_it(take):
    scene = player(take)
    names, eye = scene.take.clip.skeleton.names, scene.frame(1.0).camera.eye(1.5)
    knee = pose(scene, 1.0)[0, names.index("mixamorig:LeftLeg")]
    picked = after(scene, Click((eye, (knee - eye) / np.linalg.norm(knee - eye))), 1.0)
    plot = joint_plot(picked)
    assert [np.interp(1.0, plot.times, plot.curves[axis]) for axis in "xyz"] == pytest.approx(knee, abs=1e-4)
    assert after(picked, Click((eye, np.array([0, 1, 0]))), 1.0).settings.joint == ""


def test_a_take_that_slides_and_sinks_is_shown_and_exported_so(tmp_path):
    clip = renamed(dance(), NAMINGS["daz"]).resampled(np.zeros(60), 30)
    clip.translations[:, 0] += np.outer(np.arange(60) / 30, [0.5, 0, 0]) - (0, 0.1, 0)
    write_bvh(tmp_path / "a.bvh", clip)
    scene = player(tmp_path / "a.bvh")
    np.testing.assert_allclose(points_of(scene, np.arange(60) / 30).positions[:, 0], clip.world_positions(), atol=1e-5)
    assert not scene.placed_actors[0].offset.any()
    np.testing.assert_allclose(scene.lanes[1].layers[1][0], [[0, 2]], atol=0.04)
    assert player(tmp_path / "a.bvh", ground=(True,)).placed_actors[0].offset[1] == pytest.approx(0.1, abs=0.005)


def test_like_skeletons_export_as_actors_and_unlike_ones_as_one(take):
    assert pose(player(ODD / "two_roots.bvh"), 0).shape == (2, 3, 3)
    points = points_of(player(take, PLAIN), np.zeros(1))
    assert points.positions.shape == (1, 1, 55, 3)
    assert points.names[-1] == "2/Hand"


@pytest.mark.parametrize("aspect", [16 / 9, 9 / 16])
def test_the_camera_keeps_the_whole_dancer_in_view_and_never_jumps(aspect):
    scene, times = player(), np.arange(0, 136, 0.25)
    cameras = [scene.frame(time).camera for time in times]
    for camera, joints in zip(cameras, points_of(scene, times).positions[:, 0], strict=True):
        x, y, _, depth = camera.view_projection(aspect) @ np.column_stack([joints, np.ones(len(joints))]).T
        assert np.abs([x / depth, y / depth]).max() < 1
    assert np.abs(np.diff([camera.target for camera in cameras], 2, axis=0)).max() < 0.06


@pytest.mark.parametrize("path", sorted(ODD.iterdir()), ids=lambda path: path.stem)
def test_every_view_of_an_odd_file_is_finite(path, warnings):
    scene = player(path, trails=1.0, onion_skins=1, names=True, joint="Arm")
    for quantity, unit in (("position", "m"), ("speed", "m/s"), ("rotation", "degrees")):
        settings = replace(scene.settings, plot=quantity, joint=scene.take.clip.skeleton.names[1])
        plot = joint_plot(Player(settings, scene.song, scene.takes))
        assert plot.unit == unit and np.isfinite(list(plot.curves.values())).all()
    assert all(np.isfinite(model.transforms).all() for model in scene.frame(0.05).models)
