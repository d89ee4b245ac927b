import cmath
import math
from functools import cache

import numpy as np
import pytest

from scenes.biped.body import FOOT_LINKS
from scenes.biped.scene import Biped
from scenes.biped.settings import BipedSettings
from scenes.biped.simulation import SimulationCache
from scenes.biped.tracking import search
from scenes.biped.tracking.controller import TrackingController, ghost_pose, prepare
from scenes.biped.tracking.gains import TrackingGains, shipped_gains
from scenes.biped.tracking.policy import TrackingPolicy
from scenes.biped.tracking.reference import builtin_cycle, builtin_walk
from tests.support.biped import mean_velocity, simulate, stays_up
from viewer.errors import UserError
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.humanoid import FEET
from viewer.music.song import Song
from viewer.scene.frame import Label
from viewer.scene.panel import Choice, Slider

cycle = cache(builtin_cycle)
BODIES = pytest.mark.parametrize("planar", [False, True])


@cache
def tracking(planar=False):
    return TrackingController(TrackingPolicy(cycle(), shipped_gains()), planar, "Stroll", math.nan, learning=True)


@cache
def learning_run(planar):
    """A run with servos alone for six seconds, and then with learning."""
    return simulate(tracking(planar), "0 switch servos-alone", "6 switch learning")


@pytest.fixture
def take(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "VALIDATION_DURATION", 6.0)
    write_bvh(path := tmp_path / "amble.bvh", builtin_walk(0.9).change_basis(np.eye(3), 100))
    return path


@BODIES
def test_learning_at_least_halves_the_wobble(planar):
    without, learned = (learning_run(planar).at(time).memory["wobbles"][0] for time in (6, 16))
    assert (without[1], learned[1]) == (0, 1)
    assert 0 < learned[0] < without[0] / 2
    assert stays_up(learning_run(planar), 16)


@BODIES
def test_its_feet_go_with_the_ghost_s_at_the_take_s_speed(planar):
    assert mean_velocity(learning_run(planar), 10, 16) == pytest.approx(cycle().speed, abs=0.15)
    for time in np.arange(12, 14, 0.1):
        now = learning_run(planar).at(time)
        ghost = ghost_pose(cycle(), now.memory["smooth_phase"], 0, now).positions[0]
        stride = now.link_positions[FOOT_LINKS[0]] - now.link_positions[FOOT_LINKS[1]]
        assert stride[2] == pytest.approx((ghost[FEET[0]] - ghost[FEET[1]])[2], abs=0.2)


def test_the_phase_is_reset_as_a_foot_lands():
    snapshots = [learning_run(False).at(time) for time in np.arange(10, 13, 0.01)]
    memories = np.array([now.memory for now in snapshots])
    changes = np.flatnonzero(np.diff(memories["stance"])) + 1
    assert len(changes) >= 4
    assert (memories["fraction"][changes] < 0.05).all()
    assert all(abs(snapshots[tick + 3].history["footfalls"][0, 0] - snapshots[tick].time) < 0.035 for tick in changes)


def test_it_is_steered_and_slowed():
    run = simulate(tracking(), "2 stick 0.7 0")
    going = mean_velocity(run, 8, 11)
    assert cmath.polar(going) == pytest.approx((0.7, np.pi / 2), abs=0.2)
    assert stays_up(run, 11)


def test_it_recovers_from_a_push_the_same_way_every_time():
    first, second = (simulate(tracking(), "3 push 100 100") for _ in range(2))
    first.at(7)
    assert np.array_equal(first.at(4).memory, second.at(4).memory)
    assert stays_up(first, 7)


def test_the_picture_has_a_ghost_and_both_wobbles_and_the_panel_tunes_it():
    settings = BipedSettings(controller="tracking", events=("0 switch servos-alone", "2.5 switch learning"))
    scene = Biped(settings, Song(), SimulationCache(tracking()))
    frame = scene.frame(5)
    words = [shape.text for shape in frame.overlay if isinstance(shape, Label)]
    assert {"Stroll", "Torso wobble"} <= set(words)
    assert sum(word.endswith("°") for word in words) == 2
    assert sum(model.translucent and model.shader == "ghost" for model in frame.models) == 1
    items = {item.label: item for part in scene.panel(5) for item in part.items if isinstance(item, Choice | Slider)}
    assert items["Torques"].results["Servos alone"]().events[-1] == "5.00 switch servos-alone"
    assert not stays_up(Biped(items["Knee stiffness"].result(1), Song(), SimulationCache(tracking())).run, 7)


def test_a_user_s_take_is_followed_and_validated_only_once(take):
    steps = []
    for _ in range(2):
        controller = prepare(BipedSettings(motion=take, learning=False), lambda step, _: steps.append(step))
    assert steps.count("Learning the walk") == 1
    assert (controller.name, controller.behaviours[0]) == ("amble", "servos-alone")
    assert mean_velocity(simulate(controller), 3, 7) == pytest.approx(0.9, abs=0.15)


def test_a_take_that_it_falls_in_is_reported_with_the_time(take, monkeypatch):
    monkeypatch.setattr(search, "search_gains", lambda *_: iter(lambda: limp, None))
    limp = TrackingGains(knee_stiffness=1.0)
    monkeypatch.setattr(search, "shipped_gains", lambda: limp)
    with pytest.raises(UserError, match=r"amble\.bvh: the body falls after [01]\.\d s of tracking the strides from"):
        prepare(BipedSettings(motion=take))
