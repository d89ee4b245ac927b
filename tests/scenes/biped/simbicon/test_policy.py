import numpy as np
import pytest

from scenes.biped.body import MAX_TORQUES, PELVIS, WEIGHT
from scenes.biped.physics import TICK_RATE, Physics
from scenes.biped.simbicon.gait import paper_gaits
from scenes.biped.state import Command
from tests.support.biped import (
    beat_errors,
    footfall_times,
    mean_velocity,
    simbicon,
    simulate,
    stays_up,
    survives_pushes,
)
from viewer.music.beats import Beats


def test_only_the_ground_and_gravity_move_it_and_no_motor_passes_its_limit():
    physics, controller, command = Physics(False), simbicon("run"), Command("run")
    memory, centres, forces = controller.start(physics, 0, command), [], []

    class RecordingPhysics:
        """Checks and records each substep."""

        def __getattr__(self, name):
            return getattr(physics, name)

        def step(self, law, *arguments):
            def recording_law(body, *arguments):
                assert (np.abs(physics.data.actuator_force) <= MAX_TORQUES.max()).all()
                assert not physics.data.qfrc_actuator[:6].any()
                centres.append(physics.data.subtree_com[PELVIS].copy())
                forces.append(body.feet[:, :3].sum(axis=0) - (0, WEIGHT, 0))
                law(body, *arguments)

            physics.step(recording_law, *arguments)

    for tick in range(300):
        controller.policy.step(RecordingPhysics(), memory, tick / TICK_RATE, command)
    step = physics.model.opt.timestep
    speeds = np.diff(centres, axis=0) / step
    assert speeds[-1, 2] > 1
    assert speeds[-1] - speeds[0] == pytest.approx(np.sum(forces, axis=0) * step * 9.81 / WEIGHT, abs=0.15)


@pytest.mark.parametrize("name", [name.removeprefix("paper-") for name in paper_gaits(True)])
def test_it_switches_from_the_walk_to_each_planar_gait_and_back_while_it_moves(name):
    controller = simbicon("walk", planar=True)
    run = simulate(controller, f"2 switch {name}", "7 switch walk")
    assert [controller.policy.gait_name(run.at(time).memory) for time in (6.9, 10)] == [name, "walk"]
    assert stays_up(run, 10)


def test_one_gait_leads_to_another_through_the_walk():
    controller = simbicon("run")
    run = simulate(controller, "3 switch beat")
    names = dict.fromkeys(controller.policy.gait_name(run.at(time).memory) for time in np.arange(0, 8, 0.2))
    assert list(names) == ["run", "walk", "beat-112"]
    assert stays_up(run, 8)


def test_it_turns_and_changes_speed_as_it_is_steered():
    run = simulate(simbicon("walk"), "1 stick 0.5 0", "10 stick 0 -1")
    assert abs(mean_velocity(run, 7, 10) - 0.5j) < 0.15
    assert abs(mean_velocity(run, 16, 19) + 1) < 0.15


@pytest.mark.parametrize(("planar", "force"), [(True, 600), (True, -500), (False, 330j), (False, 340)])
def test_the_sturdy_walk_survives_a_push_of_the_papers(planar, force):
    assert survives_pushes(simbicon("sturdy-walk", planar), complex(force), count=1)


@pytest.mark.parametrize(("tempo", "every"), [(90, 1), (140, 1), (160, 2), (75, 0.5)])
def test_its_feet_land_on_the_beat(tempo, every):
    beats = Beats.from_tempo(60, tempo, 4)
    landings = footfall_times(simulate(simbicon(), beats=beats), 5, 10)
    assert np.diff(landings) == pytest.approx(every * 60 / tempo, abs=0.07)
    assert beat_errors(landings, np.arange(60) * every * 60 / tempo).max() < 0.07


def test_a_push_knocks_it_off_the_beat_and_it_finds_it_again():
    beats = Beats.from_tempo(60, 110, 4)
    landings = footfall_times(simulate(simbicon(), "4 push 0 450", beats=beats), 4, 13)
    assert beat_errors(landings[landings < 7], beats.times).max() > 0.07
    assert beat_errors(landings[landings > 9], beats.times).max() < 0.07
