"""Steering by a refined value function."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.walker.commands import PathCommand
from scenes.walker.course import BODY_RADIUS, Course, garden_loop
from scenes.walker.scores import measure_scores
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import WalkerActor
from scenes.walker.variable.car import CarOnTheHill
from scenes.walker.variable.method import VariableMethod
from scenes.walker.variable.refinement import GridComparison, Refinement, uniform_curve
from scenes.walker.variable.steering import SteeringController, SteeringProblem
from tests.support.walker.simulations import GARDEN, graph_without, overlay_text, simulate
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress


@cache
def refine_briefly():
    steering = SteeringProblem(load_motion_graph())
    comparison = GridComparison(Refinement.compute(steering, "stdev-inf", 4000), uniform_curve(steering, [8, 24, 32]))
    return VariableMethod(SteeringController(steering, comparison.refinement.rounds[-1]), comparison, None)


@pytest.fixture
def method():
    return refine_briefly()


def test_it_steers_better_than_uniform_grids_of_three_times_its_states(method):
    own, uniform = method.steering.refinement.curve, method.steering.uniform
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
    simulation = simulate(method, *orders, course=GARDEN)
    last = simulation.decision_at(16)
    assert GARDEN.clearance(simulation.root_trajectory(np.arange(0, 16, 0.1))[0]).min() > BODY_RADIUS
    assert abs(last.end.ground_position - end) < 0.15
    assert last.end.hub == STAND
    assert not last.choice.is_stuck


def test_a_walled_in_goal_is_given_up(method):
    wall = Course(11.0, 3 + np.exp(2j * np.pi * np.arange(8) / 8), np.full(8, 0.45))
    simulation = simulate(method, "0 goal 0 3", course=wall)
    assert simulation.decision_at(40).choice.is_stuck
    assert wall.clearance(simulation.root_trajectory(np.arange(0, 40, 0.1))[0]).min() > BODY_RADIUS


def test_it_runs_the_way_of_the_stick_and_stops(method):
    simulation = simulate(method, "0 stick 0 -3.4", "6 stick 0 0")
    assert np.diff(simulation.root_trajectory(np.array([5, 6]))[0]) == pytest.approx(-3.4, abs=0.6)
    assert simulation.decision_at(10).start.hub == STAND


def test_it_keeps_to_a_path_without_sliding(method):
    decisions = simulate(method, PathCommand(0.0, garden_loop()), course=GARDEN).decisions(0, 12)
    assert measure_scores(decisions).path_error < 0.25
    assert measure_scores(decisions).slide < 0.05
    assert decisions[-1].desired.arc_length > 11


@pytest.mark.parametrize("order", ["0 goal 1 2", "0 stick 0 0"])
def test_each_round_of_splitting_rules_more_lines_on_the_floor(method, order):
    actor = WalkerActor("variable", simulate(method, order), 0j)
    steps = range(1, method.search_length(actor.context(9.0, WalkerSettings()).decision) + 1)
    drawings = [method.explain(actor.context(9.0, WalkerSettings(), step)) for step in steps]
    for drawing, function in zip(drawings, method.steering.refinement.rounds, strict=True):
        assert f"By stdev-inf | {len(function.values):,} |" in overlay_text(drawing)
    lines = [len(drawing.stroke_data[0]) for drawing in drawings]
    assert len(lines) > 5
    assert (np.diff(lines) > 0).all()


def test_the_cars_card_fits_beside_the_others(method):
    car = GridComparison(Refinement.compute(CarOnTheHill(), "non-linearity", 81), uniform_curve(CarOnTheHill(), [8]))
    method = replace(method, car=car)
    cards = method.explain(
        WalkerActor("variable", simulate(method, "0 goal 1 2"), 0j).context(1.0, WalkerSettings())
    ).cards
    assert cards[-1].shapes[0].text.startswith("Car on the hill")
    assert sum(card.height + 16 for card in cards) <= 660


@pytest.mark.parametrize(("kind", "words"), [("stop", "stops"), ("start", "starts"), ("walk", "walking steps")])
def test_a_library_without_a_kind_of_motion_is_refused(kind, words):
    with pytest.raises(UserError, match=f"lacks {words}"):
        VariableMethod.prepare(graph_without(load_motion_graph().kinds == kind), WalkerSettings(), no_progress)


def test_a_library_that_only_turns_right_is_refused():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="steps that turn left"):
        SteeringProblem(graph_without((graph.kinds == "walk") & (graph.displacements[:, 2] > 0.09)))
