from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.walker.optimal_trials import outcome_of
from scenes.walker.course import BODY_RADIUS, garden, garden_loop
from scenes.walker.field import Runner
from scenes.walker.optimal.method import NearOptimal
from scenes.walker.optimal.policy import Policy
from scenes.walker.optimal.repertoire import Repertoire
from scenes.walker.optimal.training import trained
from scenes.walker.orders import WALKING, Path
from scenes.walker.scores import scores_of
from scenes.walker.settings import WalkerSettings
from tests.support.thinned import without
from tests.support.walker import run_of
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress

GARDEN = garden().without_balls()


@cache
def walking_dodger():
    """Dodging at rest and at a run would take as long again to learn. The benchmark tries them."""
    repertoire = Repertoire(load_motion_graph())
    return NearOptimal.of(repertoire, trained(repertoire, no_progress, dodging_at=[WALKING]))


@pytest.fixture
def method():
    return walking_dodger()


def against_greedy(method, trial):
    return (outcome_of(policy, trial, starts=10) for policy in (method.policy, Policy(method.repertoire)))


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
    run = run_of(method, "0 goal -0.3 6.2", course=GARDEN)
    spots, last = run.roots(np.arange(0, 14, 0.1))[0], run.strides(14, 14)[-1]
    assert GARDEN.clearance(spots).min() > BODY_RADIUS
    assert abs(last.end.spot - (6.2 - 0.3j)) < 0.3
    assert last.end.hub == STAND
    assert not last.choice.is_stuck


def test_it_walks_up_to_a_target(method):
    assert abs(run_of(method, "0 reach 0 1.2 3").strides(9, 9)[-1].end.spot - 2.4) < 0.3


def test_it_runs_the_way_of_the_stick_and_stops(method):
    run = run_of(method, "0 stick 0 -3.4", "6 stick 0 0")
    assert np.diff(run.roots(np.array([5, 6]))[0]) == pytest.approx(-3.4, abs=0.5)
    assert run.strides(10, 10)[-1].start.hub == STAND


def test_it_keeps_to_a_path_without_sliding(method):
    strides = run_of(method, Path(0.0, garden_loop()), course=GARDEN).strides(0, 12)
    assert scores_of(strides).path_error < 0.2
    assert scores_of(strides).slide < 0.05
    assert strides[-1].wish.along > 11


def test_a_decision_follows_from_its_arguments(method):
    for stride in run_of(method, "0 goal 5 -4", course=garden()).strides(0, 5)[::-1]:
        assert method.decide(stride.start, stride.wish, stride.memory).step is stride.step


@pytest.mark.parametrize("is_greedy", [False, True])
@pytest.mark.parametrize("order", ["0 goal -0.3 6.2", "0 stick 1 1", "0 stick 0 0", "0 path 0 0 1 5"])
def test_stepping_goes_through_the_rounds_and_then_the_candidates(method, order, is_greedy):
    method, settings = replace(method, is_greedy=is_greedy), WalkerSettings()
    runner = Runner("optimal", run_of(method, order, course=garden()), 0j)
    steps = (1, len(method.rounds) + 1, len(method.rounds) + 2, 0)
    drawings = [method.explain(runner.moment(2.0, settings, step)) for step in steps]
    titles = [drawing.cards[1].shapes[0].text for drawing in drawings]
    assert titles == ["The linear programs", "Candidate 1", "Candidate 2", "The least total is taken"]
    assert all(np.isfinite(np.concatenate(drawing.stroke_data)).all() for drawing in drawings)


@pytest.mark.parametrize(("kind", "words"), [("stop", "stops"), ("start", "starts"), ("idle", "standing still")])
def test_a_library_without_a_kind_of_motion_is_refused(kind, words):
    with pytest.raises(UserError, match=f"lacks {words}"):
        NearOptimal.prepare(without(load_motion_graph().kinds == kind), WalkerSettings(), no_progress)


def test_a_library_that_only_turns_left_is_refused():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="walking turns to the right"):
        Repertoire(without((graph.kinds == "walk") & (graph.displacements[:, 2] < -0.1)))


def test_a_library_whose_stops_never_stand_is_refused():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="through walking, to its stops"):
        Repertoire(replace(graph, targets=np.where(graph.kinds == "stop", graph.sources, graph.targets)))
