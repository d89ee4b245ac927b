from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from scenes.biped.scene import Biped
from scenes.biped.settings import BipedSettings
from scenes.biped.simulation import SimulationCache
from scenes.biped.sok.controller import SokController, prepare
from scenes.biped.sok.policy import GAITS
from tests.support.biped import mean_velocity, simulate, stays_up
from viewer.music.song import Song
from viewer.scene.frame import Label
from viewer.scene.panel import Choice


@cache
def sok(stage="learned"):
    return prepare(BipedSettings(controller="sok", stage=stage))


def motions_played(run, start, end):
    return [sok().policy.skill(run.at(time).memory).motion for time in np.arange(start, end, 0.2)]


def test_the_raw_clip_falls_and_the_rectified_one_does_not():
    assert not stays_up(simulate(sok("raw")), 4)
    run = simulate(sok("rectified"))
    assert stays_up(run, 20) and sok("rectified").policy.is_open_loop(run.at(20).memory)


@pytest.mark.parametrize("push", ["1 push 0 250", "1 push 0 -250"])
def test_the_learned_controller_survives_a_push_that_fells_the_rectified_clip(push):
    assert not stays_up(simulate(sok("rectified"), push), 5)
    assert stays_up(simulate(sok(), push), 5)


def test_the_rectified_clip_takes_no_notice_of_the_body():
    calm, pushed = (simulate(sok("rectified"), *events).at(1.4) for events in ([], ["1 push 0 100"]))
    assert abs(pushed.root_position[2] - calm.root_position[2]) > 0.02
    assert (pushed.memory["action"] == calm.memory["action"]).all()


def test_the_tour_makes_every_transition_even_if_its_numbers_are_rounded_otherwise():
    policy, random = sok().policy, np.random.default_rng(0)
    skills = [replace(it, feedback=it.feedback * random.normal(1, 1e-5, it.feedback.shape)) for it in policy.skills]
    run = simulate(SokController(replace(policy, skills=skills), "learned", "tour"))
    cycles, transitions = zip(GAITS, GAITS, strict=True), [*pairwise(GAITS), *pairwise(GAITS[::-1])]
    assert {(motion.source, motion.sink) for motion in motions_played(run, 0, 26)} == {*cycles, *transitions}
    assert stays_up(run, 26)


@pytest.mark.parametrize(("event", "speed"), [("switch run", 2.4), ("switch stand", 0), ("stick 0 -1.1", -0.6)])
def test_it_changes_gait_when_asked(event, speed):
    assert mean_velocity(simulate(sok(), f"0.1 {event}"), 5, 7).real == pytest.approx(speed, abs=0.2)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_standing_body_steps_to_catch_itself_and_stands_again(direction):
    run = simulate(sok(), "0 switch stand", f"1 push 0 {300 * direction}")
    assert direction in {motion.catch_direction for motion in motions_played(run, 1, 2)}
    assert abs(mean_velocity(run, 4, 5)) < 0.05 and stays_up(run, 5)


def test_it_walks_up_a_gentle_hill():
    run = simulate(sok(), "0 switch walk", "0.5 slope 3")
    assert run.at(6).root_position[1] - run.at(0).root_position[1] > 0.15 and stays_up(run, 6)


def test_scrubbing_back_shows_the_same_stumble():
    first, second = (simulate(sok(), "1 push 0 400") for _ in range(2))
    second.at(4)
    assert (first.at(1.73).angles == second.at(1.73).angles).all()


def test_the_scene_shows_a_ghost_and_offers_the_behaviours():
    scene = Biped(BipedSettings(controller="sok"), Song(), SimulationCache(sok()))
    frame = scene.frame(1)
    assert [model.shader for model in frame.models].count("ghost") == 1
    assert {"Learned controller", "Walk"} <= {shape.text for shape in frame.overlay if isinstance(shape, Label)}
    choice = next(item for item in scene.panel(1)[1].items if isinstance(item, Choice))
    assert choice.results["Run"]().events == ("1.00 switch run",)
