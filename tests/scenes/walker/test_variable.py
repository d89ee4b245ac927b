from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.walker.course import BODY_RADIUS, Course, garden, garden_loop
from scenes.walker.field import Runner
from scenes.walker.orders import Path
from scenes.walker.scores import scores_of
from scenes.walker.settings import WalkerSettings
from scenes.walker.variable.car import Car
from scenes.walker.variable.method import VariableResolution
from scenes.walker.variable.pilot import Pilot
from scenes.walker.variable.refinement import Refinement, uniform_curve
from scenes.walker.variable.repertoire import Repertoire
from scenes.walker.variable.steering import Steering
from scenes.walker.variable.study import Study
from tests.support.thinned import without
from tests.support.walker import run_of
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress

GARDEN = garden().without_balls()


@cache
def briefly_refined():
    steering = Steering(Repertoire.of(load_motion_graph()))
    study = Study(Refinement.of(steering, "stdev-inf", 4000), uniform_curve(steering, [8, 24, 32]))
    return VariableResolution(Pilot(steering, study.refinement.rounds[-1]), study, None)


@pytest.fixture
def method():
    return briefly_refined()


def test_it_steers_better_than_uniform_grids_of_three_times_its_states(method):
    own, uniform = method.study.refinement.curve, method.study.uniform
    assert uniform.states[-1] > 3 * own.states[-1]
    assert own.returns[-1] > uniform.returns.max()


@pytest.mark.parametrize(
    ("orders", "end"),
    [
        (["0 goal -0.3 6.2"], 6.2 - 0.3j),
        (["0 stick 3.4 -1", "2 goal 1 1"], 1 + 1j),
        (["0 goal 0 0"], 0),
        (["0 reach 0 1.2 2.5"], 1.9),
    ],
)
def test_it_arrives_and_stands_without_a_bump(method, orders, end):
    run = run_of(method, *orders, course=GARDEN)
    last = run.strides(16, 16)[-1]
    assert GARDEN.clearance(run.roots(np.arange(0, 16, 0.1))[0]).min() > BODY_RADIUS
    assert abs(last.end.spot - end) < 0.15
    assert last.end.hub == STAND
    assert not last.choice.is_stuck


def test_a_walled_in_goal_is_given_up(method):
    wall = Course(11.0, 3 + np.exp(2j * np.pi * np.arange(8) / 8), np.full(8, 0.45))
    run = run_of(method, "0 goal 0 3", course=wall)
    assert run.strides(40, 40)[-1].choice.is_stuck
    assert wall.clearance(run.roots(np.arange(0, 40, 0.1))[0]).min() > BODY_RADIUS


def test_it_runs_the_way_of_the_stick_and_stops(method):
    run = run_of(method, "0 stick 0 -3.4", "6 stick 0 0")
    assert np.diff(run.roots(np.array([5, 6]))[0]) == pytest.approx(-3.4, abs=0.6)
    assert run.strides(10, 10)[-1].start.hub == STAND


def test_it_keeps_to_a_path_without_sliding(method):
    strides = run_of(method, Path(0.0, garden_loop()), course=GARDEN).strides(0, 12)
    assert scores_of(strides).path_error < 0.25
    assert scores_of(strides).slide < 0.05
    assert strides[-1].wish.along > 11


@pytest.mark.parametrize("order", ["0 goal 1 2", "0 stick 0 0"])
def test_each_round_of_splitting_rules_more_lines_on_the_floor(method, order):
    runner = Runner("variable", run_of(method, order), 0j)
    steps = range(1, method.search_length(runner.moment(9.0, WalkerSettings()).stride) + 1)
    lines = [len(method.explain(runner.moment(9.0, WalkerSettings(), step)).stroke_data[0]) for step in steps]
    assert len(lines) > 5
    assert (np.diff(lines) > 0).all()


def test_the_cars_card_fits_beside_the_others(method):
    method = replace(method, car=Study(Refinement.of(Car(), "non-linearity", 81), uniform_curve(Car(), [8])))
    cards = method.explain(Runner("variable", run_of(method, "0 goal 1 2"), 0j).moment(1.0, WalkerSettings())).cards
    assert cards[-1].shapes[0].text.startswith("Car on the hill")
    assert sum(card.height + 16 for card in cards) <= 660


@pytest.mark.parametrize(("kind", "words"), [("stop", "stops"), ("start", "starts"), ("walk", "walking steps")])
def test_a_library_without_a_kind_of_motion_is_refused(kind, words):
    with pytest.raises(UserError, match=f"lacks {words}"):
        VariableResolution.prepare(without(load_motion_graph().kinds == kind), WalkerSettings(), no_progress)


def test_a_library_that_only_turns_right_is_refused():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="steps that turn left"):
        Repertoire.of(without((graph.kinds == "walk") & (graph.displacements[:, 2] > 0.09)))
