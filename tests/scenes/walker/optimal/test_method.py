"""Near-optimal control, against the greedy policy."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.walker.commands import WALK_SPEED, PathCommand
from scenes.walker.course import BODY_RADIUS, garden, garden_loop
from scenes.walker.optimal.method import OptimalMethod
from scenes.walker.optimal.policy import StepPolicy
from scenes.walker.optimal.tasks import ActionSet
from scenes.walker.optimal.training import train
from scenes.walker.scores import measure_scores
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import WalkerActor
from tests.support.walker.policy_trials import run_trials
from tests.support.walker.simulations import GARDEN, graph_without, simulate
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress


@cache
def train_for_walking():
    """Dodging at rest and at a run would take as long again to learn. The benchmark tries them."""
    actions = ActionSet(load_motion_graph())
    return OptimalMethod.from_tables(actions, train(actions, no_progress, obstacle_speeds=[WALK_SPEED]))


@pytest.fixture
def method():
    return train_for_walking()


def against_greedy(method, trial):
    return (run_trials(policy, trial, starts=10) for policy in (method.policy, StepPolicy(method.actions)))


@pytest.mark.parametrize("trial", ["heading", "path", "goal"])
def test_it_steers_at_a_lower_cost_than_greedy(method, trial):
    ours, greedy = against_greedy(method, trial)
    assert ours.cost < 0.95 * greedy.cost


@pytest.mark.parametrize("trial", ["fixed obstacle", "rolling ball"])
def test_it_dodges_what_greedy_walks_into(method, trial):
    ours, greedy = against_greedy(method, trial)
    assert ours.cost < greedy.cost / 2
    assert ours.collisions == 0 < greedy.collisions


def test_it_walks_round_a_planter_to_a_goal_and_stands(method):
    simulation = simulate(method, "0 goal -0.3 6.2", course=GARDEN)
    points, last = simulation.root_trajectory(np.arange(0, 14, 0.1))[0], simulation.decision_at(14)
    assert GARDEN.clearance(points).min() > BODY_RADIUS
    assert abs(last.end.ground_position - (6.2 - 0.3j)) < 0.3
    assert last.end.hub == STAND
    assert not last.choice.is_stuck


def test_it_walks_up_to_a_target(method):
    assert abs(simulate(method, "0 reach 0 1.2 3").decision_at(9).end.ground_position - 2.4) < 0.3


def test_it_runs_the_way_of_the_stick_and_stops(method):
    simulation = simulate(method, "0 stick 0 -3.4", "6 stick 0 0")
    assert np.diff(simulation.root_trajectory(np.array([5, 6]))[0]) == pytest.approx(-3.4, abs=0.5)
    assert simulation.decision_at(10).start.hub == STAND


def test_it_keeps_to_a_path_without_sliding(method):
    decisions = simulate(method, PathCommand(0.0, garden_loop()), course=GARDEN).decisions(0, 12)
    assert measure_scores(decisions).path_error < 0.2
    assert measure_scores(decisions).slide < 0.05
    assert decisions[-1].desired.arc_length > 11


def test_a_decision_follows_from_its_arguments(method):
    for decision in simulate(method, "0 goal 5 -4", course=garden()).decisions(0, 5)[::-1]:
        assert method.decide(decision.start, decision.desired, decision.memory).step is decision.step


@pytest.mark.parametrize("is_greedy", [False, True])
@pytest.mark.parametrize("order", ["0 goal -0.3 6.2", "0 stick 1 1", "0 stick 0 0", "0 path 0 0 1 5"])
def test_stepping_goes_through_the_rounds_and_then_the_candidates(method, order, is_greedy):
    method, settings = replace(method, is_greedy=is_greedy), WalkerSettings()
    actor = WalkerActor("optimal", simulate(method, order, course=garden()), 0j)
    steps = (1, len(method.rounds) + 1, len(method.rounds) + 2, 0)
    drawings = [method.explain(actor.context(2.0, settings, step)) for step in steps]
    titles = [drawing.cards[1].shapes[0].text for drawing in drawings]
    assert titles == ["The linear programs", "Candidate 1", "Candidate 2", "The least total is taken"]
    assert all(np.isfinite(np.concatenate(drawing.stroke_data)).all() for drawing in drawings)


@pytest.mark.parametrize(("kind", "words"), [("stop", "stops"), ("start", "starts"), ("idle", "standing still")])
def test_a_library_without_a_kind_of_motion_is_refused(kind, words):
    with pytest.raises(UserError, match=f"lacks {words}"):
        OptimalMethod.prepare(graph_without(load_motion_graph().kinds == kind), WalkerSettings(), no_progress)


def test_a_library_that_only_turns_left_is_refused():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="steps that turn right"):
        ActionSet(graph_without((graph.kinds == "walk") & (graph.displacements[:, 2] < -0.1)))


def test_a_library_whose_stops_never_stand_is_refused():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="lead from its starts to its stops"):
        ActionSet(replace(graph, targets=np.where(graph.kinds == "stop", graph.sources, graph.targets)))
