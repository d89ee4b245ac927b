"""Walking on the interpolated graph."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from scenes.walker.commands import PathCommand
from scenes.walker.course import BODY_RADIUS, Course, garden_loop
from scenes.walker.interpolated.heuristic import GOAL_TOLERANCE
from scenes.walker.interpolated.method import InterpolatedMethod
from scenes.walker.method import world_clip
from scenes.walker.scores import measure_scores
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import WalkerActor, WalkerSimulation
from tests.support.walker.simulations import (
    GARDEN,
    graph_without,
    overlay_text,
    prepare_method,
    simulate,
    thinned_graph,
)
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress


@pytest.fixture
def method():
    return prepare_method("interpolated", blend_weights=1)


def track(simulation, end):
    return simulation.root_trajectory(np.arange(0, end, 0.1))[0]


def test_its_tour_meets_each_goal_without_a_bump_a_pop_or_a_slide(method):
    simulation = WalkerSimulation(method, GARDEN, (), method.tour()[:3])
    points, decisions = track(simulation, 36), simulation.decisions(0, 14)
    goals = [goal.ground_position for goal in method.tour()[:3]]
    assert np.abs(points[[119, 239, 359]] - goals).max() <= GOAL_TOLERANCE
    assert GARDEN.clearance(points).min() > BODY_RADIUS
    assert measure_scores(decisions).slide < 0.05
    poses = [world_clip(decision).world_positions()[[0, -1]] for decision in decisions]
    assert max(np.abs(one[1] - other[0]).max() for one, other in pairwise(poses)) < 0.005


def test_it_stands_while_the_plan_improves(method):
    decisions = simulate(method, "0 goal 1 -8", course=GARDEN).decisions(0, 3)
    costs = [it.choice.memory.cursor.progress.answers[-1].cost for it in decisions if not it.start.ground_position]
    assert costs[-1] < costs[0]


def test_a_forgotten_search_gives_the_same_decisions(method):
    decisions = simulate(method, "0 goal 1 -4", course=GARDEN).decisions(0, 4)
    simulate(method, *(f"{time} goal 0.1 {time / 20}" for time in range(0, 15, 3))).advance_to(15)
    copy = pickle.loads(pickle.dumps(method))
    for decision in decisions[::-1]:
        step = copy.decide(decision.start, decision.desired, decision.memory).step
        assert np.array_equal(step.root_motion, decision.step.root_motion)
        assert getattr(step, "edges", None) == getattr(decision.step, "edges", None)  # a pause has none


@pytest.mark.parametrize(
    ("orders", "end"),
    [
        (["0 stick 0 3.4", "2 goal 2 1"], 1 + 2j),
        (["0 goal 5 5", "3 goal 1 -1"], -1 + 1j),
        (["0 goal 0.07 -0.05"], -0.05 + 0.07j),
        (["0 goal 0 0"], 0),
        (["0 reach 0 1.2 3"], 2.4),
    ],
)
def test_it_arrives_and_stands_from_any_gait(method, orders, end):
    last = simulate(method, *orders).decision_at(15)
    assert abs(last.end.ground_position - end) <= GOAL_TOLERANCE
    assert last.end.hub == STAND
    assert not last.choice.is_stuck


def test_a_goal_in_a_planter_is_walked_up_to(method):
    points = track(simulate(method, "0 goal -0.3 3.9", course=GARDEN), 9)
    assert GARDEN.clearance(points).min() > BODY_RADIUS
    assert abs(points[-1] - (3.9 - 0.3j)) < 1.5


def test_a_walled_in_goal_is_given_up(method):
    wall = Course(11.0, 2.5 + np.exp(1j * np.linspace(0, 2 * np.pi, 8, endpoint=False)), np.full(8, 0.45))
    simulation = simulate(method, "0 goal 0 2.5", course=wall)
    assert simulation.decision_at(6).choice.is_stuck
    assert wall.clearance(track(simulation, 6)).min() > BODY_RADIUS


def test_it_runs_the_way_of_the_stick_and_stops(method):
    points = track(simulate(method, "0 stick 0 -3.4", "6 stick 0 0"), 10)
    assert points[59] - points[49] == pytest.approx(-3.4, abs=0.4)
    assert points[-1] == pytest.approx(points[-5], abs=0.01)  # it sways as it stands


def test_it_keeps_to_a_path(method):
    simulation = simulate(method, PathCommand(0.0, garden_loop()), course=GARDEN)
    assert measure_scores(simulation.decisions(0, 12)).path_error < 0.15
    assert simulation.decision_at(12).desired.arc_length > 12


@pytest.mark.parametrize(("kind", "words"), [("stop", "lacks stops"), ("start", "lacks starts"), ("walk", "walking")])
def test_a_library_without_a_kind_of_motion_is_refused(kind, words):
    with pytest.raises(UserError, match=words):
        InterpolatedMethod.prepare(graph_without(load_motion_graph().kinds == kind), WalkerSettings(), no_progress)


def test_a_library_whose_stops_never_stand_is_refused():
    graph = thinned_graph(12)
    broken = replace(graph, targets=np.where(graph.kinds == "stop", graph.sources, graph.targets))
    with pytest.raises(UserError, match="join up"):
        InterpolatedMethod.prepare(broken, WalkerSettings(blend_weights=0), no_progress)


@pytest.mark.parametrize(("order", "label"), [("0 goal 1 -6", "Closed states"), ("0 stick 1 1", "Best line, in moves")])
def test_each_step_of_the_search_shows_one_more_expansion_or_level(method, order, label):
    actor, settings = WalkerActor("interpolated", simulate(method, order, course=GARDEN), 0j), WalkerSettings()
    whole = method.explain(context := actor.context(3.0, settings))
    steps = range(1, min(method.search_length(context.decision), 25) + 1)
    drawings = [method.explain(actor.context(3.0, settings, step)) for step in steps]
    assert len({np.concatenate(drawing.stroke_data).tobytes() for drawing in drawings}) == len(steps) > 1
    assert all(f"{label} | {step} |" in overlay_text(drawing) for step, drawing in zip(steps, drawings, strict=True))
    assert len(whole.models) == 1
    assert sum(card.height + 16 for card in whole.cards) <= 600
