import cmath
import math
from functools import cache

import numpy as np
import pytest

from scenes.biped.lab import Lab
from scenes.biped.rig import FEET as BODY_FEET
from scenes.biped.scene import Biped
from scenes.biped.settings import BipedSettings
from scenes.biped.tracking import rehearsal
from scenes.biped.tracking.controller import Tracking, prepare
from scenes.biped.tracking.cycle import own_cycle, own_walk
from scenes.biped.tracking.gains import RANGES, Gains, shipped_gains
from scenes.biped.tracking.memory import fields_of
from scenes.biped.tracking.overlay import ghost_pose
from scenes.biped.tracking.search import search
from scenes.biped.tracking.tracker import Tracker
from tests.support.biped import stays_up, trial_of, velocity
from viewer.errors import UserError
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.motion.humanoid import FEET
from viewer.music.song import Song
from viewer.scene.frame import Label
from viewer.scene.panel import Choice, Slider

cycle = cache(own_cycle)
BODIES = pytest.mark.parametrize("planar", [False, True])


@cache
def tracking(planar=False):
    return Tracking(Tracker(cycle(), shipped_gains()), planar, "Stroll", math.nan)


@cache
def walked(planar):
    """With servos alone for six seconds, and then with learning."""
    return trial_of(tracking(planar), "0 switch servos-alone", "6 switch learning")


@pytest.fixture
def take(tmp_path, monkeypatch):
    monkeypatch.setattr(rehearsal, "SECONDS", 6.0)
    write_bvh(path := tmp_path / "amble.bvh", own_walk(0.9).change_basis(np.eye(3), 100))
    return path


@BODIES
def test_learning_at_least_halves_the_wobble(planar):
    without, learned = (fields_of(walked(planar).at(time).memory)["wobbles"][0] for time in (6, 16))
    assert (without[1], learned[1]) == (0, 1)
    assert 0 < learned[0] < without[0] / 2
    assert stays_up(walked(planar), 16)


@BODIES
def test_its_feet_go_with_the_ghost_s_at_the_take_s_speed(planar):
    assert velocity(walked(planar), 10, 16) == pytest.approx(cycle().speed, abs=0.15)
    for time in np.arange(12, 14, 0.1):
        now = walked(planar).at(time)
        ghost = ghost_pose(cycle(), fields_of(now.memory)["phase"], 0, now).positions[0]
        stride = now.places[BODY_FEET[0]] - now.places[BODY_FEET[1]]
        assert stride[2] == pytest.approx((ghost[FEET[0]] - ghost[FEET[1]])[2], abs=0.2)


def test_the_phase_is_reset_as_a_foot_lands():
    moments = [walked(False).at(time) for time in np.arange(10, 13, 0.01)]
    states = np.array([fields_of(now.memory) for now in moments])
    changes = np.flatnonzero(np.diff(states["stance"])) + 1
    assert len(changes) >= 4
    assert (states["share"][changes] < 0.05).all()
    assert all(abs(moments[at + 3].record["footfalls"][0, 0] - moments[at].time) < 0.035 for at in changes)


def test_it_is_steered_and_slowed():
    trial = trial_of(tracking(), "2 stick 0.7 0")
    going = velocity(trial, 8, 11)
    assert cmath.polar(going) == pytest.approx((0.7, np.pi / 2), abs=0.2)
    assert stays_up(trial, 11)


def test_it_recovers_from_a_push_the_same_way_every_time():
    first, second = (trial_of(tracking(), "3 push 100 100") for _ in range(2))
    first.at(7)
    assert np.array_equal(first.at(4).memory, second.at(4).memory)
    assert stays_up(first, 7)


def test_the_picture_has_a_ghost_and_both_wobbles_and_the_panel_tunes_it():
    settings = BipedSettings(controller="tracking", events=("0 switch servos-alone", "2.5 switch learning"))
    scene = Biped(settings, Song(), Lab(tracking()))
    frame = scene.frame(5)
    words = [shape.text for shape in frame.overlay if isinstance(shape, Label)]
    assert {"Stroll", "Torso wobble"} <= set(words)
    assert sum(word.endswith("°") for word in words) == 2
    assert sum(model.translucent and model.shader == "ghost" for model in frame.models) == 1
    items = {item.label: item for part in scene.panel(5) for item in part.items if isinstance(item, Choice | Slider)}
    assert items["Torques"].results["Servos alone"]().events[-1] == "5.00 switch servos-alone"
    assert not stays_up(Biped(items["Knee stiffness"].result(1), Song(), Lab(tracking())).trial, 7)


def test_a_user_s_take_is_followed_and_rehearsed_only_once(take):
    steps = []
    for _ in range(2):
        controller = prepare(BipedSettings(motion=take, learning=False), lambda step, _: steps.append(step))
    assert steps.count("Rehearsing the walk") == 1
    assert (controller.name, controller.behaviours[0]) == ("amble", "servos-alone")
    assert velocity(trial_of(controller), 3, 7) == pytest.approx(0.9, abs=0.15)


def test_a_take_that_it_falls_in_is_reported_with_the_time(take, monkeypatch):
    monkeypatch.setattr(rehearsal, "search", lambda *_: iter(lambda: limp, None))
    limp = Gains(knee_stiffness=1.0)
    monkeypatch.setattr(rehearsal, "shipped_gains", lambda: limp)
    with pytest.raises(UserError, match=r"amble\.bvh: the body falls after [01]\.\d s of tracking the strides from"):
        prepare(BipedSettings(motion=take))


def test_the_search_is_seeded_and_stays_in_range(monkeypatch):
    def distance(tracker, planar, ordeal):
        return abs(tracker.gains.cd - 5) + ordeal.walking

    monkeypatch.setattr("scenes.biped.tracking.search.cost", distance)
    runs = [search([cycle()], True, Gains(), 3, 1) for _ in range(2)]
    first, second = ([next(run) for _ in range(25)][-1] for run in runs)
    assert first == second
    assert first.cd > Gains().cd + 0.5
    assert all(RANGES[name].lowest <= value <= RANGES[name].highest for name, value in first._asdict().items())
