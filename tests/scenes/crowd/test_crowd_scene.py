"""Editing a crowd, watching it being planned, drawing it and exporting it."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.crowd.figure import figure
from scenes.crowd.planning import planner
from scenes.crowd.scene import Crowd
from scenes.crowd.settings import CrowdSettings
from tests.support.crowds import TWO, joint, on_plan, ray_at, write_room
from tests.support.scenes import InstantJob, crowd
from tests.support.simulated_audio import SimulatedAudio
from viewer.app.building import build
from viewer.app.host import SceneHost
from viewer.app.setup import Setup
from viewer.errors import UserError
from viewer.motion.take import load_take
from viewer.music.beats import Beats
from viewer.progress import PreviewProgress, no_progress
from viewer.render.culling import split_by_lod
from viewer.scene.camera import Camera
from viewer.scene.frame import Label, Model
from viewer.scene.meshes import compose_trs
from viewer.scene.panel import SaveAs
from viewer.scene.protocol import Click, Drag, KeyPress, Present


@pytest.fixture
def host(tmp_path):
    host = SceneHost(SimulatedAudio().transport, InstantJob)
    host.open(Setup(Crowd, CrowdSettings(scenario=write_room(tmp_path))))
    host.poll()
    return host


def release(host, start, end=None, height=0.0):
    ray = ray_at(host.scene, start, height)
    assert host.scene.grabs(ray, 0)
    host.drag = Drag(ray, ray_at(host.scene, end, height) if end else ray, 0)
    host.end_drag()


def drag(host, start, end=None, height=0.0):
    release(host, start, end, height)
    host.poll()


def ends(scene):
    return on_plan(joint(scene, "hips", scene.motion_ends)[0])


def test_a_dragged_goal_is_walked_to_and_undone(host):
    drag(host, (10, 1.5), (8, 3))
    assert ends(host.scene)[0] == pytest.approx([8, 3], abs=0.08)
    host.step_history(-1)
    host.poll()
    assert ends(host.scene)[0] == pytest.approx([10, 1.5], abs=0.08)


def test_a_dragged_obstacle_is_outlined_and_then_walked_round(host):
    moving = Drag(ray_at(host.scene, (5.5, 4), 0.35), ray_at(host.scene, (5.5, 1.5), 0.35), 0)
    assert len(host.scene.prompt_frame(0, Present(drag=moving)).ribbons) == 1
    drag(host, (5.5, 4), (5.5, 1.5), 0.35)
    assert host.scene.production.scenario.obstacles[0].bounds == pytest.approx((5, 1, 6, 2))
    walked = on_plan(joint(host.scene, "hips", np.arange(0, 15, 0.1))[:, 0])
    assert np.abs(walked - (5.5, 1.5)).max(axis=1).min() > 0.7


def test_people_and_obstacles_are_added_and_removed(host):
    for key, start, end in (("2", (2, 4), (10, 4)), ("2", (3, 3), None), ("3", (7, 5), (8, 5.5))):
        host.send_event(KeyPress(key))
        drag(host, start, end)
    assert ends(host.scene)[2] == pytest.approx([10, 4], abs=0.08)
    host.send_event(KeyPress("4"))
    drag(host, (1, 1.5), height=1)
    drag(host, (5.5, 4), height=0.7)
    scenario = host.scene.production.scenario
    assert [person.start for person in scenario.people] == [(1, 6.5), (2, 4), (3, 3)]
    assert [obstacle.bounds for obstacle in scenario.obstacles] == [(7, 5, 8, 5.5)]


def test_a_refused_edit_names_the_person_and_loses_nothing(host):
    drag(host, (10, 1.5), (8, 3))
    before = host.scene
    release(host, (10, 6.5), (5.5, 4))
    release(host, (1, 1.5), (2, 2), 1)  # while that is being planned
    with pytest.raises(UserError, match=r"room.toml: person 2 \(Ada\)"):
        host.poll()
    assert host.scene is before
    host.poll()
    host.poll()
    assert host.scene.settings.edits == ("move-goal 1 1 8 3", "move-start 1 2 2")


def test_the_edited_scenario_is_saved_and_then_played_from_its_file(host, tmp_path):
    drag(host, (10, 1.5), (8, 3))
    save = next(item for section in host.scene.sections for item in section.items if isinstance(item, SaveAs))
    settings = save.write(tmp_path / "mine.toml")
    assert (settings.scenario, settings.edits) == (tmp_path / "mine.toml", ())
    np.testing.assert_allclose(ends(crowd(scenario=settings.scenario)), ends(host.scene), atol=1e-4)


def test_a_clicked_person_is_followed_and_the_bare_floor_is_left_to_orbit(host):
    scene = host.scene
    walker = ray_at(scene, on_plan(joint(scene, "hips", 4)[0, 0]), 1)
    assert not scene.grabs(walker, 4)
    assert not scene.grabs(ray_at(scene, (3, 4)), 0)
    following = Crowd(scene.on_event(Click(walker), 4), scene.song, scene.production)
    for time in (3, 6):
        target = on_plan(np.array(following.frame(time).camera.target)) + scene.production.maquette.origin
        assert target == pytest.approx(on_plan(joint(scene, "hips", time)[0, 0]), abs=0.3)
    assert following.on_event(Click(ray_at(scene, (3, 4))), 0).follow == 0


@pytest.mark.parametrize(("key", "legend"), [("P", "Paths"), ("O", "Roadmap"), ("W", "Waypoints"), ("K", "Backward")])
def test_an_overlay_is_painted_and_explained_without_planning_again(host, key, legend):
    before = InstantJob.started
    host.send_event(KeyPress(key))
    frame = host.scene.frame(1)
    assert [model.shader for model in frame.models].count("crowd_paint") == 1
    assert any(isinstance(shape, Label) and shape.text.startswith(legend) for shape in frame.overlay)
    assert InstantJob.started == before


def test_people_appear_as_they_are_planned_and_cancelling_restores_the_scene(host, monkeypatch):
    monkeypatch.setattr(planner, "SHOW_EVERY", -1e9)
    before, previews = host.scene, []
    settings = replace(before.settings, seed=71, paths=True, motions=True)
    build(Setup(Crowd, settings), PreviewProgress(no_progress, previews.append))
    host.edit(settings)
    counts = []
    for host.job.preview in previews:
        counts.append(len(host.preview.frame(1).models[0].transforms))
    assert (counts[0], counts[-1]) == (1, 2)
    host.cancel()
    assert (host.preview, host.scene) == (None, before)


def test_a_plan_comes_back_whole_from_the_cache(host, monkeypatch):
    monkeypatch.delattr(planner, "plan_crowd")
    plan = crowd(scenario=host.scene.settings.scenario).production.plan
    assert 12 <= plan.arrivals[1][0] <= 14
    assert plan.searches[1][0].forward[0] == pytest.approx([1, 6.5], abs=0.1)


def test_only_the_formation_is_planned_again_for_new_beats(host):
    corrected = replace(host.setup, beats=Beats.from_tempo(40, 90, 3))
    assert build(host.setup, no_progress).is_valid_for(corrected)
    assert Crowd.needs_beats(Crowd.on_tour(0))


def test_a_box_that_is_handed_on_is_one_box(tmp_path):
    relay = """
        [[people]]
        start = [1, 1]
        goals = [{ at = [3, 1], pose = "lift" }, { at = [6, 4], pose = "set down", facing = 0 }, { at = [1, 7] }]
        [[people]]
        start = [11, 1]
        goals = [{ at = [6, 4], pose = "lift", facing = 0, arrive = [30, 40] }, { at = [10, 7], pose = "set down" }]
    """
    boxes = crowd(scenario=write_room(tmp_path, relay)).picture.boxes
    assert {len(boxes.model(time).transforms) for time in range(60)} == {1}


def test_each_person_gets_the_detail_that_their_size_needs_or_none_out_of_view():
    places = np.array(
        [(0, 0, 0), (0, 0, -15), (0, 0, -45), (0, 0, -70), (0, 0, -130), (0, 0, -900), (50, 0, 0), (0, 0, 50)], float
    )
    people = Model(figure(), compose_trs(places)[:, None], np.ones((len(places), 4)))
    parts = split_by_lod(people, Camera(half_size=(1.2, 1.2), pitch=0), 16 / 9, 1080)
    assert [part.transforms[:, 0, 2, 3].tolist() for part in parts] == [[0], [-15], [-45], [-70], [-130], [-900]]
    triangles = [len(part.mesh.triangles) for part in parts]
    assert triangles == sorted(set(triangles), reverse=True)
    assert triangles[-1] < 40


@pytest.mark.parametrize("east", [0, 5_268_000])
def test_the_export_is_what_is_drawn_even_far_from_the_origin(tmp_path, beatstage, monkeypatch, east):
    monkeypatch.setattr("scenes.crowd.export.BLOCK_POSES", 50)
    floor = f"POLYGON (({east} 0, {east + 12} 0, {east + 12} 8, {east} 8, {east} 0))"
    people = TWO.partition("]]]")[2].replace("[1, ", f"[{east + 1}, ").replace("[10, ", f"[{east + 10}, ")
    file = write_room(tmp_path, people, floor)
    assert beatstage("export", "crowd", "--scenario", file, "--out", tmp_path / "a.npz").status == 0
    scene = crowd(scenario=file)
    with np.load(tmp_path / "a.npz") as stored:
        assert stored["positions"].shape[1:] == (2, 22, 3)
        assert 12 + 3 <= len(stored["positions"]) / stored["fps"] < 14 + 6 < scene.duration
        hips = stored["positions"][150, :, stored["names"].tolist().index("hips")]
        thighs = np.diff(stored["positions"][:, :, 14:16], axis=2)
        assert stored["names"][14:16].tolist() == ["leftUpperLeg", "leftLowerLeg"]
    assert np.ptp(np.linalg.norm(thighs, axis=-1), axis=0).max() < 0.0005
    drawn = scene.frame(5).models[0].transforms[:, 0] @ (0, 0.97, 0, 1)
    np.testing.assert_allclose(on_plan(drawn) + scene.production.maquette.origin, on_plan(hips), atol=1e-3, rtol=0)


def test_the_followed_person_is_exported_as_bvh(host, tmp_path, beatstage):
    file = host.scene.settings.scenario
    assert beatstage("export", "crowd", "--scenario", file, "--follow", 2, "--out", tmp_path / "a.bvh").status == 0
    clip = load_take(tmp_path / "a.bvh", units="cm").clip
    hand = clip.world_positions()[270, clip.skeleton.names.index("leftHand")]
    np.testing.assert_allclose(hand, joint(host.scene, "leftHand", 9)[0, 1], atol=0.01)
