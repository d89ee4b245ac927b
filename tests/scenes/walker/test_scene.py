"""All that surrounds a method, tried with the simplest one."""

import numpy as np
import pytest

from scenes.walker.commands import RUN_SPEED, GoalCommand, StickCommand
from scenes.walker.scene import Walker
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import Lineup
from tests.support.scenes import points_of
from tests.support.walker.simulations import GreedyMethod
from viewer.math.ground import to_ground
from viewer.motion.graph.builder import load_motion_graph
from viewer.music.song import Song
from viewer.scene.events import Click, Cue, KeyPress, Steer
from viewer.scene.frame import Label


def lineup_of(settings):
    return Lineup({name: GreedyMethod(load_motion_graph()) for name in settings.methods})


def walker(lineup=None, **options):
    settings = WalkerSettings(**options)
    return Walker(settings, Song(), lineup or lineup_of(settings))


def hips(scene, times):
    return to_ground(points_of(scene, times).positions[:, :, 0])


def labels(frame):
    return [shape.text for shape in frame.overlay if isinstance(shape, Label)]


def test_with_no_input_it_tours_the_course_clear_of_the_planters():
    scene = walker()
    track = hips(scene, np.arange(0, 70, 0.1))[:, 0]
    assert np.abs(np.diff(track)).sum() > 70
    assert scene.walkers[0].simulation.course.clearance(track).min() > 0.2


def test_a_run_is_the_same_however_it_was_scrubbed_and_edited():
    orders, times = ("2 stick 1 0", "5 goal -2 -1", "11 stick 0 2"), np.arange(0, 16, 0.25)
    lineup = lineup_of(WalkerSettings())
    for count, time in ((0, 20), (1, 3), (3, 14), (2, 30)):
        walker(lineup, orders=orders[:count]).frame(time)
    assert np.array_equal(hips(walker(lineup, orders=orders), times), hips(walker(orders=orders), times))


def test_new_input_changes_nothing_that_has_been_seen():
    before = walker(orders=("0 stick 0 1",))
    after = walker(orders=before.on_event(Steer((1, 0), is_fast=True), 4.0).orders)
    assert after.settings.parse_commands()[-1] == StickCommand(4.0, RUN_SPEED * 1j)
    assert after.frame(3.99).camera == before.frame(3.99).camera
    assert np.array_equal(hips(after, [3.99]), hips(before, [3.99]))
    assert hips(after, [8]).imag > hips(before, [8]).imag + 2


def test_a_click_on_the_floor_is_a_goal_that_is_walked_to_and_one_on_the_sky_is_nothing():
    scene = walker()
    settings = scene.on_event(Click((np.array([2.0, 3, 0]), np.array([0, -1.0, -1]))), 1.0)
    assert settings.parse_commands() == [GoalCommand(1.0, -3 + 2j)]
    assert abs(hips(walker(orders=settings.orders), [14]) - (-3 + 2j)) < 0.6
    assert scene.on_event(Click((np.array([2.0, 3, 0]), np.array([0, 0.1, -1]))), 1.0) == scene.settings


def test_a_goal_in_a_planter_is_shown_as_out_of_reach():
    assert "Out of reach" in labels(walker(orders=("0 goal 4.3 0.2",)).frame(2))
    assert "Out of reach" not in labels(walker(orders=("0 goal 2 0.2",)).frame(2))


def test_a_run_lasts_as_long_as_it_is_steered():
    assert walker(orders=("500 stick 0 1",)).duration > 510


def test_racers_get_the_same_input_in_lanes_of_their_own_and_each_has_its_figures():
    scene = walker(method="fat", race=("graph", "fat", "optimal"))
    tracks = hips(scene, np.arange(0, 30, 0.5))
    assert np.abs(np.diff(tracks, axis=1)) == pytest.approx(1.7, abs=1e-4)
    assert [actor.name for actor in scene.actors()] == ["Fat graph", "Motion graph", "Near-optimal control"]
    assert [sum(word.endswith(unit) for word in labels(scene.frame(32))) for unit in (" s", " cm", "%")] == [3, 3, 3]


def test_stepping_the_search_pauses_and_goes_round(monkeypatch):
    monkeypatch.setattr(GreedyMethod, "search_length", lambda self, decision: 3)
    assert walker().cue_for(KeyPress("]"), Cue(2, None)) == Cue(2, None, pauses=True)
    steps = [
        walker(search_step=step).on_event(KeyPress(key), 2).search_step
        for step, key in zip((0, 3, 0), "]][", strict=True)
    ]
    assert steps == [1, 0, 3]
