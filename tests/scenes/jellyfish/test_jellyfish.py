"""The jellyfish scene as a whole: ballets, takes and performances, judged by the points that it exports."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile
from scipy.signal import argrelmin

from scenes import SCENES
from scenes.jellyfish.scene import Jellyfish
from scenes.jellyfish.settings import JellyfishSettings
from scenes.jellyfish.swimming import BOX_MAX, BOX_MIN
from tests.support.files import PLAIN, VERSION1, written
from tests.support.music import steady_beats, write_groove
from tests.support.rigs import write_dance
from tests.support.scenes import jellyfish, player, points_of
from viewer.app.opening import rank_scenes, setup_for_files
from viewer.app.setup import Setup, read_setup
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.take import load_take
from viewer.scene.events import KeyPress, Stroke

FPS = 60
ballet = cache(jellyfish)


def export_points(scene):
    times = np.arange(0, scene.duration, 1 / FPS)
    return times, points_of(scene, times).positions


def centres(scene, times):
    return points_of(scene, times).positions[:, :, 0]


def write_log(folder, seconds=6, scale=1.0):
    """Writes a sensor log in which one sensor circles, and the other rises and is lost for a while."""
    rows = ["time,a_x,a_y,a_z,b_x,b_y,b_z"]
    for time in np.arange(0, seconds, 0.02):
        rising = ",," if 2 < time < 3 else f"{scale},{scale * (1 + time / 10)},0"
        rows.append(f"{time:.2f},{scale * np.cos(time)},{scale * (1.3 + 0.3 * np.sin(time))},0,{rising}")
    return written(folder / f"log{scale}.csv", "\n".join(rows))


def after_stroke(scene, start, heights):
    """The scene after a stroke of two seconds, up the middle of the picture."""
    camera = scene.frame(0).camera
    rays = [camera.ray(0.5, y, 16 / 9) for y in np.linspace(*heights, 50)]
    stroke = Stroke(start + np.linspace(0, 2, 50), *map(np.array, zip(*rays, strict=True)))
    return Jellyfish(scene.on_event(stroke, start + 2), scene.song, scene.built)


def test_bells_contract_on_the_beats():
    times, points = export_points(scene := ballet())
    for widths in quat.length(points[:, :, 2] - points[:, :, 3]).T:
        narrowest = times[argrelmin(widths.round(4), order=9)]
        assert len(narrowest) > 50
        assert np.abs(narrowest[:, None] - scene.song.beats.times).min(axis=1).max() < 0.07


def test_formations_change_with_the_sections_and_quiet_ones_are_calmer():
    scene = ballet()
    sections, formations = scene.built.cues.sections, scene.built.formations
    assert len(set(formations)) >= 4
    assert all(np.not_equal(formations[1:], formations[:-1]))
    quiet, *_, loud = sorted(sections, key=lambda section: section.energy)
    paths = [centres(scene, np.arange(each.start + 2, each.end - 2, 0.1)) for each in (quiet, loud)]
    slow, fast = (quat.length(np.diff(path, axis=0)).mean() for path in paths)
    assert fast > 1.7 * slow


@pytest.mark.parametrize(("school", "seed"), [(2, 0), (7, 0), (7, 1), (16, 2)])
def test_no_two_move_alike_or_meet_and_none_jolts(school, seed):
    scene = ballet(school=school, seed=seed)
    paths, radii = export_points(scene)[1][:, :, 0], np.array([each.radius for each in scene.school])
    pairs = np.triu_indices(school, 1)
    assert (quat.length(paths[:, pairs[0]] - paths[:, pairs[1]]) / (radii[pairs[0]] + radii[pairs[1]])).min() > 1.25
    assert np.corrcoef(np.diff(paths, axis=0).swapaxes(0, 1).reshape(school, -1))[pairs].max() < 0.8

    # A pulse pushes a bell forward by a fraction of its radius in a fixed time, so the peak acceleration is in
    # proportion to the radius. The bound is 6 m/s² up to 0.9 m, which only the bells of a small school exceed.
    accelerations = quat.length(np.diff(paths[::2], 2, axis=0)).max(axis=0) * (FPS / 2) ** 2
    assert (accelerations < 6 * np.maximum(radii / 0.9, 1)).all()


@pytest.mark.parametrize("seconds", [0.2, 2, 20])
def test_silence_of_any_length_gets_a_ballet(seconds, tmp_path):
    soundfile.write(path := tmp_path / "silence.wav", np.zeros(round(8000 * seconds)), 8000)
    scene = jellyfish(music=path, school=1 + int(seconds) % 9)
    assert np.isfinite(export_points(scene)[1]).all()
    assert all(np.isfinite(grid.data).all() for grid in scene.frame(seconds).grids if grid.data is not None)


def test_tracks_fill_the_water_in_any_unit_and_cross_their_gaps(tmp_path):
    times = np.arange(0, 6, 1 / 30)
    metres, millimetres = (centres(jellyfish(motion=write_log(tmp_path, scale=scale)), times) for scale in (1, 1000))
    np.testing.assert_allclose(metres, millimetres, atol=1e-3)
    assert ((metres > BOX_MIN - 0.2) & (metres < BOX_MAX + 0.2)).all()
    assert np.ptp(metres[..., 0]) > 10
    assert np.corrcoef(metres[:, 0, 0], np.cos(times))[0, 1] > 0.999
    assert np.diff(metres[:, 1, 1]).min() > 0


def test_a_take_is_trimmed_and_fitted_or_held_or_repeated(tmp_path):
    files = {"motion": write_log(tmp_path), "music": write_groove(tmp_path / "a.wav", steady_beats(120, 20))}
    held, fitted, repeated = (jellyfish(**files, **more) for more in ({}, {"fit": True}, {"repeat": True}))
    np.testing.assert_allclose(centres(fitted, [held.duration / 2]), centres(held, [3]), atol=0.1)
    np.testing.assert_allclose(centres(held, [9]), centres(held, [19]), atol=1e-5)
    np.testing.assert_allclose(centres(repeated, [9, 15]), centres(held, [3, 3]), atol=0.1)
    trimmed = centres(jellyfish(**files, trim_start=3.2, trim_end=5.0, offset=10.0), [0, 9, 13, 19])[:, 0, 0]
    assert trimmed[0] == trimmed[1] < trimmed[2] == trimmed[3]
    assert jellyfish(**files, offset=30.0).duration == pytest.approx(36, abs=0.05)


def test_joints_of_any_skeleton_can_be_chosen(tmp_path):
    take = write_dance(tmp_path / "take.bvh")
    ends = [each.name.removeprefix("mixamorig:") for each in jellyfish(motion=take).school]
    assert ends == ["Head", "LeftHand", "RightHand", "LeftFoot", "RightFoot"]
    skeleton = load_take(PLAIN).clip.skeleton
    leaves = [name for name, children in zip(skeleton.names, skeleton.children, strict=True) if not children]
    assert [each.name for each in jellyfish(motion=PLAIN).school] == leaves
    chosen = jellyfish(motion=take, sensors=("hips", "LEFTFOREARM", "rightUpperLeg"))
    assert [each.name.removeprefix("mixamorig:") for each in chosen.school] == ["Hips", "LeftForeArm", "RightUpLeg"]
    with pytest.raises(UserError, match="no sensor 'tail'"):
        jellyfish(motion=take, sensors=("tail",))


def test_too_many_sensors_or_bubbles_are_refused(tmp_path):
    crowd = written(tmp_path / "a.csv", "time,sensor,x,y,z\n" + "".join(f"0,s{row},{row},2,3\n" for row in range(101)))
    with pytest.raises(UserError, match="101 sensors are over the limit of 100"):
        jellyfish(motion=crowd)
    assert [each.name for each in jellyfish(motion=crowd, sensors=("s1", "s2")).school] == ["s1", "s2"]
    with pytest.raises(UserError, match="from 0 to 100000"):
        JellyfishSettings(bubbles=100_001)


def test_blocks_spread_out_with_speed(tmp_path):
    rows = "".join(f"{time},{time**2},1,0\n" for time in np.arange(0, 4, 0.02))
    (blocks,) = jellyfish(motion=written(tmp_path / "a.csv", "time,x,y,z\n" + rows), capture=True).frame(3.5).models
    spacings = -np.diff(blocks.transforms[1:, 0, 0, 3])
    assert (np.diff(spacings) < 0).all()
    assert spacings[0] > 2 * spacings[-1]


def test_performed_jellyfish_join_one_by_one_and_survive_a_saved_csv(beatstage, tmp_path):
    first = after_stroke(jellyfish(perform=True), 0, (0.7, 0.3))
    first.frame(9)
    scene = after_stroke(first, 5, (0.3, 0.6))
    assert [each.start_time for each in scene.school] == [0, 5]
    clip_position = scene.frame(0).camera.view_projection(16 / 9) @ np.append(centres(scene, [6])[0, 1], 1)
    np.testing.assert_allclose(clip_position[:2] / clip_position[3], (0, 0.1), atol=0.02)
    assert np.array_equal(scene.bubbles.at(8).state, jellyfish(performed=scene.settings.performed).bubbles.at(8).state)
    assert scene.on_event(KeyPress("X"), 0) == first.settings

    lines = scene.settings.performed
    outcome = beatstage("export", "jellyfish", "--performed", *lines, "--duration", 9, "--out", tmp_path / "a.csv")
    assert outcome.status == 0
    again = jellyfish(motion=tmp_path / "a.csv")
    assert again.school[1].start_time == pytest.approx(5, abs=0.04)
    np.testing.assert_allclose(centres(again, [1, 6, 8]), centres(scene, [1, 6, 8]), atol=0.08)


def test_edits_that_leave_the_bubbles_alone_keep_their_checkpoints():
    scene = jellyfish()
    assert Jellyfish(replace(scene.settings, species="moon"), scene.song, scene.built).bubbles is scene.bubbles


def test_a_sensor_log_opens_here_and_a_csv_of_beats_goes_with_its_song(tmp_path):
    def open_files(*files):
        return setup_for_files(files, [Setup.default(scene) for scene in rank_scenes(SCENES, files)])

    song, beats = written(tmp_path / "a.wav", "sound"), written(tmp_path / "beats.csv", "0.5,1\n1.0,2\n")
    setup = open_files(log := write_log(tmp_path), song, beats)
    assert (setup.scene, setup.settings.motion, setup.settings.beats) == (Jellyfish, log, beats)
    assert open_files(song, beats).scene.name == "dancer"


def test_the_player_hides_a_marker_in_its_gap(tmp_path):
    scene = player(write_log(tmp_path), names=True, trails=0.3, onion_skins=1)
    assert [len(scene.frame(time).models[0].transforms) for time in (1, 2.5)] == [2, 1]
    assert np.isnan(points_of(scene, np.array([1, 2.5])).positions[:, 0, :, 0]).tolist() == [
        [False, False],
        [False, True],
    ]
    assert scene.lanes[1].layers[0][0] == pytest.approx(np.array([[2, 3]]), abs=0.05)


def test_a_version_1_performance_plays_as_it_was_made():
    settings = read_setup(VERSION1 / "jellyfish.toml", SCENES).settings
    np.testing.assert_allclose(centres(jellyfish(performed=settings.performed), [9])[0, 0], (-1, 8.2, 0), atol=1e-3)
