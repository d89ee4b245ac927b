"""A performance as a whole: who is in it, what an edit keeps, and that the picture and the exports agree."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.editing import reroll_phrase
from scenes.dancer.scene import Dancer
from scenes.dancer.settings import DancerSettings
from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from tests.support.avatar import write_avatar
from tests.support.files import MOTION, needs_real_takes
from tests.support.music import steady_beats, write_babble, write_groove
from tests.support.rigs import write_dance
from tests.support.scenes import dancer, player, points_of
from viewer.app.building import build, rebuild
from viewer.app.setup import Setup
from viewer.errors import UserError
from viewer.export.motion import film_arrays, skinned_actors
from viewer.kit.figures import mannequin
from viewer.kit.skeleton_mesh import skeleton_mesh
from viewer.math import quaternions as quat
from viewer.math.ground import yaw_of
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.formats.motion_file import ChannelLayout
from viewer.motion.humanoid import BONE, HUMANOID
from viewer.motion.root_motion import transform_root
from viewer.performance.cast import LIMB_REACH
from viewer.performance.settings import PEOPLE
from viewer.progress import no_progress
from viewer.scene.camera import WIDE_ASPECT
from viewer.scene.events import KeyPress, LiveInput
from viewer.scene.frame import Label
from viewer.scene.panel import Button, LiveControls, menu_result
from viewer.scene.settings import changed_values
from viewer.storage.folders import ASSETS

TIMES = np.linspace(0, 3, 7)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("performance")


@pytest.fixture(scope="module")
def music(folder):
    return write_groove(folder / "song.wav", steady_beats(120, 20))


@pytest.fixture(scope="module")
def take(folder):
    """A dance that was captured far from the origin, facing away from the audience."""
    clip = player(write_dance(folder / "source.bvh")).placed_actors[0].humanoid.clip
    moved = transform_root(clip, 2.5, 7 - 4j).change_basis(np.eye(3), 100)
    write_bvh(folder / "take.bvh", moved, ChannelLayout.plain(HUMANOID))
    return folder / "take.bvh"


def editor(scene_type, settings):
    """A function that makes the scene for some changes to the settings, from one build, as the window does."""
    result = build(Setup(scene_type, settings), no_progress)

    def edit(**changes):
        setup = Setup(scene_type, replace(settings, **changes))
        assert result.is_valid_for(setup)
        return result.make_scene(setup)

    return edit


def project(matrix, points):
    clip = np.c_[points, np.ones(len(points))] @ matrix.T
    return clip[:, :2] / clip[:, 3:]


def test_the_figures_that_can_be_named_are_the_files_that_ship():
    assert sorted(PEOPLE) == sorted(file.stem for file in (ASSETS / "figures").glob("*.vrm"))


@pytest.mark.parametrize(
    ("settings", "worn"),
    [
        ({"figure": ("mira", "kai")}, ["mira", "kai"]),
        ({"figure": ("mira", "kai"), "dancers": 3}, ["mira", "kai", "mira"]),
        ({"avatar": 2, "figure": ("leo", "skeleton")}, ["0", "1", "leo"]),
        ({"avatar": 1, "figure": ("skeleton",)}, ["0"]),
    ],
)
def test_characters_are_dealt_round_the_performers_in_the_picture_and_the_glb(settings, worn, music, tmp_path):
    avatars = tuple(write_avatar(tmp_path / f"{index}.vrm", index) for index in range(settings.get("avatar", 0)))
    scene = dancer(music=music, **settings | {"avatar": avatars})
    names = {rig.avatar.mesh: rig.avatar.path.stem for rig in scene.avatar_rigs}
    assert [names[model.mesh] for model in scene.frame(5).models if model.mesh in names] == worn
    assert [actor.character.source.path.stem for actor in skinned_actors(scene)] == worn


def test_the_plain_figures_alternate(music):
    scene = dancer(music=music, figure=("skeleton", "mannequin"), dancers=3)
    drawn = [(model.mesh, len(model.transforms)) for model in scene.frame(5).models[:2]]
    assert drawn == [(skeleton_mesh(), 2), (mannequin(), 1)]
    assert [actor.character.mesh for actor in scene.actors()] == [skeleton_mesh(), mannequin(), skeleton_mesh()]


def test_an_avatar_takes_the_place_of_the_figures_and_too_many_are_refused(tmp_path):
    assert DancerSettings(figure=PEOPLE).with_files("avatar", (tmp_path / "a.vrm",)).performer_count() == 1
    with pytest.raises(UserError, match="A cast of 30 is over the limit of 25"):
        DancerSettings(figure=PEOPLE * 6)


def test_each_take_wears_its_own_avatar(take):
    scene = player(take, take, figure=("yuna", "leo"))
    assert [each.rig.avatar.path.stem for each in scene.cast.performers] == ["yuna", "leo"]
    assert scene.cast.group is None


@pytest.mark.parametrize("look", [{"stage_name": "concert"}, {"background_colour": "navy"}, {"brightness": 2.0}])
def test_a_take_exports_the_same_joints_on_any_stage(take, music, look):
    plain, staged = player(take, music=music), player(take, music=music, **look)
    np.testing.assert_array_equal(points_of(plain, TIMES).positions, points_of(staged, TIMES).positions)
    poses = [skinned_actors(scene)[0].world_poses(TIMES).positions for scene in (plain, staged)]
    np.testing.assert_array_equal(*poses)


def test_a_staged_take_faces_the_audience_from_the_middle_with_no_readout(take, music):
    scene = player(take, music=music, stage_name="loft")
    pose = scene.cast.performers[0].poses(np.linspace(0, scene.take.clip.duration, 50))
    assert quat.length(pose.positions[:, 0].mean(axis=0) * (1, 0, 1)) < 0.2
    assert abs(np.angle(np.exp(1j * yaw_of(pose.rotations[:, 0])).mean())) < 0.1
    assert not scene.frame(1).overlay
    assert any(isinstance(shape, Label) for shape in player(take).frame(1).overlay)


@pytest.mark.parametrize("settings", [{}, {"stage_name": "neon"}, {"stage_name": "neon", "dancers": 3}])
def test_the_exported_camera_sees_the_exported_joints_as_the_picture_does(take, music, settings):
    scene = player(take, music=music, **settings)
    points, matrices = points_of(scene, TIMES), film_arrays(scene, TIMES)["view_projection"]
    for time, exported, matrix in zip(TIMES, points.positions[:, 0, :1], matrices, strict=True):
        drawn = scene.cast.performers[0].joint_positions(np.array([time]))[0, :1]
        picture = project(scene.frame(time).camera.view_projection(WIDE_ASPECT), drawn)
        np.testing.assert_allclose(project(matrix, exported), picture, atol=0.02)


def test_the_plain_player_does_not_analyse_the_song(take, music):
    scene = player(take, music=music)
    assert (scene.media.structure, scene.is_directed) == (None, False)
    assert "Shots" not in [lane.label for lane in scene.lanes]


def test_an_edit_of_the_look_keeps_the_plan_and_one_of_the_motion_makes_another(music):
    edit = editor(Dancer, DancerSettings(music=music))
    director = edit().film.director
    assert edit(stage_name="pastel", brightness=2.0, shots=("2 to 4: close",)).film.director is director
    assert edit(accent=0.1).film.director is not director


@pytest.mark.parametrize("dancers", [1, 3])
def test_an_edited_phrase_is_framed_again_and_the_staging_the_cuts_and_the_rest_stay(folder, dancers):
    music = write_groove(folder / "long.wav", steady_beats(120, 48))
    edit = editor(Dancer, DancerSettings(music=music, dancers=dancers))
    before = edit()
    edits = reroll_phrase(before.dance, before.settings, 1)
    after = edit(**changed_values(edits, since=before.settings))
    ((start, end),) = after.edited_spans()
    inside, later = np.linspace(start, end, 30), np.arange(end + 12, 48, 0.5)

    assert after.film.segments == before.film.segments and after.cast.area is before.cast.area
    assert dancers == 1 or after.cast.group.passages is before.cast.group.passages
    assert np.array_equal(points_of(after, later).positions, points_of(before, later).positions)
    assert all(after.camera_at(time) == before.camera_at(time) for time in later)
    assert any(after.camera_at(time) != before.camera_at(time) for time in inside)
    for time in inside:
        heads = after.cast.pose_at(time).positions[:, BONE["head"]]
        in_picture = project(after.camera_at(time).view_projection(WIDE_ASPECT), heads)
        assert (np.abs(in_picture) < 1).all(axis=1).any()
    fresh = dancer(**vars(edits))
    assert all(fresh.camera_at(time) == after.camera_at(time) for time in inside)


def test_another_character_keeps_the_dance_and_another_seed_does_not(music):
    result = build(Setup(Dancer, DancerSettings(music=music)), no_progress)
    dressed, reseeded = (Setup(Dancer, DancerSettings(music=music, figure=("leo",), seed=seed)) for seed in (0, 1))
    assert result.data_for(reseeded) is None
    again = rebuild(dressed, result.data_for(dressed), no_progress)
    assert (again.data, again.is_valid_for(dressed)) == (result.data, True)
    assert again.files == build(dressed, no_progress).files
    assert again.make_scene(dressed).avatar_rig.avatar.path.stem == "leo"


@pytest.mark.parametrize("upright", [False, True])
def test_the_window_after_edits_and_seeks_shows_what_a_fresh_export_does(music, upright):
    settings = DancerSettings(music=music, figure=("mira", "kai"), stage_name="concert")
    edit = editor(Dancer, settings)
    for changes, time in (({"dancers": 3}, 15), ({"stage_name": "loft"}, 2), ({"brightness": 2.0}, 11)):
        edit(**changes).frame(time)
    shown, fresh = edit().interactive_frame(12.3, LiveInput(upright=upright)), editor(Dancer, settings)()
    filmed = fresh.upright_frame(12.3) if upright else fresh.frame(12.3)
    assert replace(shown, lighting=None, models=(), grids=()) == replace(filmed, lighting=None, models=(), grids=())
    for a, b in zip(shown.models, filmed.models, strict=True):
        np.testing.assert_array_equal(a.transforms, b.transforms)
        np.testing.assert_array_equal(a.morph_weights, b.morph_weights)


def test_the_key_for_another_shot_changes_only_the_one_at_the_playhead(music):
    edit = editor(Dancer, DancerSettings(music=music))
    before = edit()
    after, index = edit(shots=before.on_event(KeyPress("S"), 9).shots), before.film.index_at(9)
    pairs = zip(before.film.segments, after.film.segments, strict=True)
    assert [number for number, (a, b) in enumerate(pairs) if a.shot.size != b.shot.size] == [index]


def test_vocals_alone_are_the_song_and_move_the_skeletons_jaw_in_the_picture_and_the_glb(tmp_path):
    scene = dancer(vocals=write_babble(tmp_path / "voice.wav", 6))
    assert scene.duration == pytest.approx(6, abs=0.05)
    openings = scene.media.voice.weights.sum(axis=1)
    times = np.array([openings.argmax(), openings.argmin()]) / scene.media.voice.fps
    jaw, head = BONE["jaw"], BONE["head"]
    drawn = np.array([scene.frame(time).models[0].transforms[0, [jaw, head], :, :3] for time in times])
    exported = quat.to_matrix(scene.actors()[0].world_poses(times).rotations[:, [jaw, head]])
    np.testing.assert_allclose(drawn, exported, atol=1e-4)
    open_jaw, shut_jaw = np.abs(drawn[:, 0] - drawn[:, 1]).max(axis=(1, 2))
    assert (open_jaw > 0.1, shut_jaw < 1e-4) == (True, True)


def test_a_short_take_is_offered_a_repeat_and_then_dances_to_the_end(take, music):
    edit = editor(Player, PlayerSettings(motion=(take,), music=music, stage_name="neon", trim_end=(3.0,)))
    motion = next(section for section in edit().panel(0) if section.title == "Motion")
    assert next(item for item in motion.items if isinstance(item, Button)).result.on_beat
    late = np.linspace(15, 19, 9)
    held, repeated = (np.ptp(points_of(scene, late).positions, axis=0).max() for scene in (edit(), edit(on_beat=True)))
    assert (held, repeated > 0.2) == (0, True)


def test_the_panel_opens_on_the_five_parts_and_a_stage_replaces_a_background(take):
    for scene in (dancer(background_colour="navy"), player(take, background_colour="navy")):
        summaries = {section.title: section.summary for section in scene.panel(0) if section.summary}
        assert list(summaries) == ["Character", "Motion", "Song", "Stage", "Camera"]
        chosen = menu_result(summaries["Stage"].results, "Loft")
        assert (chosen.stage_name, chosen.background_colour) == ("loft", "")


def test_the_live_panel_opens_on_the_stream():
    first, *others = player(live="vmc").panel(0)
    assert (first.title, first.items[0]) == ("Motion", LiveControls())
    assert [section.title for section in others if section.summary] == ["Character", "Song", "Stage", "Camera"]


def test_the_aids_of_a_staged_take_keep_its_plan(take):
    edit = editor(Player, PlayerSettings(motion=(take,), stage_name="neon"))
    director = edit().film.director
    assert edit(trails=1.0, onion_skins=2, clean=True, pulse=0.1).film.director is director
    assert edit(offset=(0.5,)).film.director is not director


@needs_real_takes
def test_a_creature_keeps_its_avatar_and_the_person_beside_it_wears_the_next(take):
    creature = MOTION / "formats" / "gltf_fox" / "Fox.gltf"
    scene = player(creature, take, avatar=(creature,), figure=("mira",))
    assert [each.rig.avatar.path.stem for each in scene.cast.performers] == ["mira"]
    meshes = [model.mesh for model in scene.frame(0.1).models]
    assert [meshes.count(rig.avatar.mesh) for rig in scene.avatar_rigs] == [1, 1]


def test_the_split_view_is_the_same_size_for_a_group(music):
    edit = editor(Dancer, DancerSettings(music=music, split=True))
    assert edit(dancers=9).frame(5).camera == edit().frame(5).camera


@pytest.mark.parametrize(
    ("look", "is_keyed"),
    [({}, True), ({"stage_name": "loft"}, False), ({"stage_name": "loft", "background_colour": "navy"}, True)],
)
def test_the_clean_view_keeps_a_chosen_stage_and_its_director(take, look, is_keyed):
    scene = player(take, clean=True, trails=1.0, names=True, **look)
    frame = scene.frame(1)
    assert (frame.exact_backdrop, scene.is_directed) == (is_keyed, not is_keyed)
    assert any(model.scenery for model in frame.models) != is_keyed
    assert not (frame.overlay or frame.ribbons)


def test_a_take_beside_a_live_performer_wears_the_next_character_on_the_stage_and_in_the_shot(take):
    scene = player(take, live="vmc", stage_name="neon", figure=("mira", "kai"), cuts=False)
    frame = scene.interactive_frame(1, LiveInput())
    for rig, model, side in zip(scene.avatar_rigs, frame.models, (-1, 1), strict=False):
        joints = rig.joint_positions(model.transforms[0])
        assert model.mesh is rig.avatar.mesh
        assert quat.length(joints[rig.bones["hips"]] * (1, 0, 1) - (0.75 * side, 0, 0)) < 0.5
        assert np.abs(project(frame.camera.view_projection(WIDE_ASPECT), joints)).max() < 1


def test_live_performers_are_filmed_on_a_stage_and_a_trackers_face_wins(take):
    scene, bodies = player(live="vmc", stage_name="neon", figure=("mira", "kai")), player(take).cast.actors[0]
    bodies = transform_root(bodies.clip(np.array([0.0, 1.0])), -2.5, (4j - 7) * np.exp(-2.5j))
    frames = [scene.interactive_frame(0, LiveInput(None, bodies, clock, playing=False)) for clock in range(0, 40, 2)]
    heights = [frame.camera.half_size[1] for frame in frames]
    assert max(heights) > 2 * min(heights)
    assert [model.mesh for model in frames[0].models[:2]] == [rig.avatar.mesh for rig in scene.avatar_rigs]

    mira = scene.avatar_rig.avatar.expressions
    targets = mira.morph_binds[mira.rows["aa"]] > 0
    singing = scene.interactive_frame(0, LiveInput(bodies=bodies, faces=({"aa": 1.0}, {}))).models[0].morph_weights
    assert (singing[0, targets].min(), frames[0].models[0].morph_weights[0, targets].max()) == (1, 0)


def test_a_silent_repeat_lasts_a_minute_however_early_it_starts(take):
    assert player(take, repeat=True, offset=(-70.0,)).duration == 60


def test_a_groups_stage_holds_a_take_that_outlasts_the_song(take, music):
    scene = player(take, music=music, dancers=2, formation="line", offset=(25.0,))
    times = np.arange(25, scene.duration, 0.25)
    hips = np.vstack([each.joint_positions(times)[:, 0] for each in scene.cast.performers])[:, [0, 2]]
    area, reach = scene.stage_area, LIMB_REACH * scene.cast.scales[0] - 1e-4
    assert (hips - reach >= area.low[[0, 2]]).all()
    assert (hips + reach <= area.high[[0, 2]]).all()
