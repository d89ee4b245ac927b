"""Editing a crowd with the pointer."""

import numpy as np
import pytest

from scenes.crowd.plan import IDLE_CYCLE
from scenes.crowd.scene import Crowd
from tests.support.crowds import joint_positions, ray_at, to_floor_plan
from tests.support.scenes import crowd
from viewer.errors import UserError
from viewer.scene.events import Click, Drag, KeyPress, LiveInput
from viewer.scene.panel import SaveAsButton

MAX_SWAY = 0.055  # metres. The widest built-in idle shifts the hips by 0.049, and the largest person's scale is 1.06.


def release(stage, start, end=None, height=0.0):
    """Ends a drag, or with no `end` a click, and does not wait for the new plan."""
    ray = ray_at(stage.scene, start, height)
    assert stage.scene.grabs(ray, 0)
    stage.drag = Drag(ray, ray_at(stage.scene, end, height) if end else ray, 0)
    stage.end_drag()


def drag(stage, start, end=None, height=0.0):
    release(stage, start, end, height)
    stage.poll()


def final_points(scene):
    return to_floor_plan(joint_positions(scene, "hips", scene.motion_duration)[0])


def assert_ends_at(scene, person, goal):
    """The person arrives exactly, and from then on only sways about the goal."""
    times = scene.crowd.plan.arrivals[person][-1] + np.arange(0, IDLE_CYCLE, 0.1)
    distances = np.linalg.norm(to_floor_plan(joint_positions(scene, "hips", times)[:, person]) - goal, axis=1)
    assert distances[0] < 0.002
    assert distances.max() < MAX_SWAY


def test_a_dragged_goal_is_walked_to_and_undone(stage):
    drag(stage, (10, 1.5), (8, 3))
    assert_ends_at(stage.scene, 0, (8, 3))
    stage.step_history(-1)
    stage.poll()
    assert_ends_at(stage.scene, 0, (10, 1.5))


def test_a_dragged_obstacle_is_outlined_and_then_walked_round(stage):
    moving = Drag(ray_at(stage.scene, (5.5, 4), 0.35), ray_at(stage.scene, (5.5, 1.5), 0.35), 0)
    assert len(stage.scene.interactive_frame(0, LiveInput(drag=moving)).ribbons) == 1
    drag(stage, (5.5, 4), (5.5, 1.5), 0.35)
    assert stage.scene.crowd.scenario.obstacles[0].bounds == pytest.approx((5, 1, 6, 2))
    walked = to_floor_plan(joint_positions(stage.scene, "hips", np.arange(0, 15, 0.1))[:, 0])
    assert np.abs(walked - (5.5, 1.5)).max(axis=1).min() > 0.7


def test_people_and_obstacles_are_added_and_removed(stage):
    for key, start, end in (("2", (2, 4), (10, 4)), ("2", (3, 3), None), ("3", (7, 5), (8, 5.5))):
        stage.send(KeyPress(key))
        drag(stage, start, end)
    assert_ends_at(stage.scene, 2, (10, 4))
    stage.send(KeyPress("4"))
    drag(stage, (1, 1.5), height=1)
    drag(stage, (5.5, 4), height=0.7)
    scenario = stage.scene.crowd.scenario
    assert [person.start for person in scenario.people] == [(1, 6.5), (2, 4), (3, 3)]
    assert [obstacle.bounds for obstacle in scenario.obstacles] == [(7, 5, 8, 5.5)]


def test_a_refused_edit_names_the_person_and_loses_nothing(stage):
    drag(stage, (10, 1.5), (8, 3))
    before = stage.scene
    release(stage, (10, 6.5), (5.5, 4))
    release(stage, (1, 1.5), (2, 2), 1)  # while that is being planned
    with pytest.raises(UserError, match=r"room.toml: person 2 \(Ada\)"):
        stage.poll()
    assert stage.scene is before
    stage.poll()
    stage.poll()
    assert stage.scene.settings.edits == ("move-goal 1 1 8 3", "move-start 1 2 2")


def test_the_edited_scenario_is_saved_and_then_played_from_its_file(stage, tmp_path):
    drag(stage, (10, 1.5), (8, 3))
    save = next(item for section in stage.scene.sections for item in section.items if isinstance(item, SaveAsButton))
    settings = save.write(tmp_path / "mine.toml")
    assert (settings.scenario, settings.edits) == (tmp_path / "mine.toml", ())
    np.testing.assert_allclose(final_points(crowd(scenario=settings.scenario)), final_points(stage.scene), atol=1e-4)


def test_a_clicked_person_is_followed_and_the_bare_floor_is_left_to_orbit(stage):
    scene = stage.scene
    walker = ray_at(scene, to_floor_plan(joint_positions(scene, "hips", 4)[0, 0]), 1)
    assert not scene.grabs(walker, 4)
    assert not scene.grabs(ray_at(scene, (3, 4)), 0)
    following = Crowd(scene.on_event(Click(walker), 4), scene.song, scene.crowd)
    for time in (3, 6):
        target = to_floor_plan(np.array(following.frame(time).camera.target)) + scene.crowd.origin
        assert target == pytest.approx(to_floor_plan(joint_positions(scene, "hips", time)[0, 0]), abs=0.3)
    assert following.on_event(Click(ray_at(scene, (3, 4))), 0).follow == 0
