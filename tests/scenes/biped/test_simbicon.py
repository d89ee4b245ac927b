import numpy as np
import pytest

from scenes.biped.body import MASS, STRENGTHS
from scenes.biped.controller import Asked
from scenes.biped.rig import PELVIS, RATE, Rig
from scenes.biped.simbicon.repertoire import paper_gaits
from tests.support.biped import footfalls, misses, simbicon, stays_up, survives_pushes, trial_of, velocity
from viewer.music.beats import Beats


def test_only_the_ground_and_gravity_move_it_and_no_motor_passes_its_limit():
    rig, controller, asked = Rig(False), simbicon("run"), Asked("run")
    memory, centres, forces = controller.start(rig, 0, asked), [], []

    class Watched:
        """The rig, with each of the simulator's steps seen."""

        def __getattr__(self, name):
            return getattr(rig, name)

        def run(self, law, *arguments):
            def seen(senses, *arguments):
                assert (np.abs(rig.data.actuator_force) <= STRENGTHS.max()).all()
                assert not rig.data.qfrc_actuator[:6].any()
                centres.append(rig.data.subtree_com[PELVIS].copy())
                forces.append(senses.feet[:, :3].sum(axis=0) - (0, 9.81 * MASS, 0))
                law(senses, *arguments)

            rig.run(seen, *arguments)

    for tick in range(300):
        controller.drive(Watched(), memory, tick / RATE, asked)
    step = rig.model.opt.timestep
    speeds = np.diff(centres, axis=0) / step
    assert speeds[-1, 2] > 1
    assert speeds[-1] - speeds[0] == pytest.approx(np.sum(forces, axis=0) * step / MASS, abs=0.15)


@pytest.mark.parametrize("name", [name.removeprefix("paper-") for name in paper_gaits(True)])
def test_it_switches_from_the_walk_to_each_planar_gait_and_back_while_it_moves(name):
    controller = simbicon("walk", planar=True)
    trial = trial_of(controller, f"2 switch {name}", "7 switch walk")
    assert [controller.machine.name(trial.at(time).memory) for time in (6.9, 10)] == [name, "walk"]
    assert stays_up(trial, 10)


def test_one_gait_leads_to_another_through_the_walk():
    controller = simbicon("run")
    trial = trial_of(controller, "3 switch beat")
    names = dict.fromkeys(controller.machine.name(trial.at(time).memory) for time in np.arange(0, 8, 0.2))
    assert list(names) == ["run", "walk", "beat-112"]
    assert stays_up(trial, 8)


def test_it_turns_and_changes_speed_as_it_is_steered():
    trial = trial_of(simbicon("walk"), "1 stick 0.5 0", "10 stick 0 -1")
    assert abs(velocity(trial, 7, 10) - 0.5j) < 0.15
    assert abs(velocity(trial, 16, 19) + 1) < 0.15


@pytest.mark.parametrize(("planar", "force"), [(True, 600), (True, -500), (False, 330j), (False, 340)])
def test_the_sturdy_walk_survives_a_push_of_the_papers(planar, force):
    assert survives_pushes(simbicon("sturdy-walk", planar), complex(force), count=1)


@pytest.mark.parametrize(("tempo", "every"), [(90, 1), (140, 1), (160, 2), (75, 0.5)])
def test_its_feet_land_on_the_beat(tempo, every):
    beats = Beats.from_tempo(60, tempo, 4)
    landings = footfalls(trial_of(simbicon(), beats=beats), 5, 10)
    assert np.diff(landings) == pytest.approx(every * 60 / tempo, abs=0.07)
    assert misses(landings, np.arange(60) * every * 60 / tempo).max() < 0.07


def test_a_push_knocks_it_off_the_beat_and_it_finds_it_again():
    beats = Beats.from_tempo(60, 110, 4)
    landings = footfalls(trial_of(simbicon(), "4 push 0 450", beats=beats), 4, 13)
    assert misses(landings[landings < 7], beats.times).max() > 0.07
    assert misses(landings[landings > 9], beats.times).max() < 0.07
