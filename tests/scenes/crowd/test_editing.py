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


def release(host, start, end=None, height=0.0):
    """Ends a drag, or with no `end` a click, and does not wait for the new plan."""
    ray = ray_at(host.scene, start, height)
    assert host.scene.grabs(ray, 0)
    host.drag = Drag(ray, ray_at(host.scene, end, height) if end else ray, 0)
    host.end_drag()


def drag(host, start, end=None, height=0.0):
    release(host, start, end, height)
    host.poll()


def final_points(scene):
    return to_floor_plan(joint_positions(scene, "hips", scene.motion_duration)[0])


def assert_ends_at(scene, person, goal):
    """The person arrives exactly, and from then on only sways about the goal."""
    times = scene.crowd.plan.arrivals[person][-1] + np.arange(0, IDLE_CYCLE, 0.1)
    distances = np.linalg.norm(to_floor_plan(joint_positions(scene, "hips", times)[:, person]) - goal, axis=1)
    assert distances[0] < 0.002
    assert distances.max() < MAX_SWAY


def test_a_dragged_goal_is_walked_to_and_undone(host):
    drag(host, (10, 1.5), (8, 3))
    assert_ends_at(host.scene, 0, (8, 3))
    host.step_history(-1)
    host.poll()
    assert_ends_at(host.scene, 0, (10, 1.5))


def test_a_dragged_obstacle_is_outlined_and_then_walked_round(host):
    moving = Drag(ray_at(host.scene, (5.5, 4), 0.35), ray_at(host.scene, (5.5, 1.5), 0.35), 0)
    assert len(host.scene.interactive_frame(0, LiveInput(drag=moving)).ribbons) == 1
    drag(host, (5.5, 4), (5.5, 1.5), 0.35)
    assert host.scene.crowd.scenario.obstacles[0].bounds == pytest.approx((5, 1, 6, 2))
    walked = to_floor_plan(joint_positions(host.scene, "hips", np.arange(0, 15, 0.1))[:, 0])
    assert np.abs(walked - (5.5, 1.5)).max(axis=1).min() > 0.7


def test_people_and_obstacles_are_added_and_removed(host):
    for key, start, end in (("2", (2, 4), (10, 4)), ("2", (3, 3), None), ("3", (7, 5), (8, 5.5))):
        host.send_event(KeyPress(key))
        drag(host, start, end)
    assert_ends_at(host.scene, 2, (10, 4))
    host.send_event(KeyPress("4"))
    drag(host, (1, 1.5), height=1)
    drag(host, (5.5, 4), height=0.7)
    scenario = host.scene.crowd.scenario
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
    save = next(item for section in host.scene.sections for item in section.items if isinstance(item, SaveAsButton))
    settings = save.write(tmp_path / "mine.toml")
    assert (settings.scenario, settings.edits) == (tmp_path / "mine.toml", ())
    np.testing.assert_allclose(final_points(crowd(scenario=settings.scenario)), final_points(host.scene), atol=1e-4)


def test_a_clicked_person_is_followed_and_the_bare_floor_is_left_to_orbit(host):
    scene = host.scene
    walker = ray_at(scene, to_floor_plan(joint_positions(scene, "hips", 4)[0, 0]), 1)
    assert not scene.grabs(walker, 4)
    assert not scene.grabs(ray_at(scene, (3, 4)), 0)
    following = Crowd(scene.on_event(Click(walker), 4), scene.song, scene.crowd)
    for time in (3, 6):
        target = to_floor_plan(np.array(following.frame(time).camera.target)) + scene.crowd.origin
        assert target == pytest.approx(to_floor_plan(joint_positions(scene, "hips", time)[0, 0]), abs=0.3)
    assert following.on_event(Click(ray_at(scene, (3, 4))), 0).follow == 0
