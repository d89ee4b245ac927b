"""Steering on the fat graph."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from scenes.walker.course import BODY_RADIUS
from scenes.walker.fat.blending import BlendedStep
from scenes.walker.fat.graph import FatGraph
from scenes.walker.fat.overlay import describe_example
from scenes.walker.method import world_clip
from scenes.walker.scores import measure_scores
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import WalkerActor, WalkerSimulation
from tests.support.walker.simulations import GARDEN, hold_stick, overlay_text, prepare_method, simulate
from viewer.errors import UserError
from viewer.motion.graph.graph import STAND


@pytest.fixture
def method():
    return prepare_method("fat")


def test_turn_rate_follows_the_stick_continuously(method):
    rates = [hold_stick(method, 1.25, degrees, step_count=5)[1] for degrees in np.arange(-40, 41, 2)]
    assert np.ptp(rates) > 120
    assert 0 < np.diff(rates).min() < np.diff(rates).max() < 6


@pytest.mark.parametrize("asked", [np.linspace(0.6, 1.6, 21), np.linspace(2.2, 3.3, 12)], ids=["walking", "running"])
def test_speed_follows_the_stick_continuously(method, asked):
    speeds = [hold_stick(method, speed, 0)[0] for speed in asked]
    assert np.diff(speeds).min() > 0
    assert speeds == pytest.approx(asked, abs=0.05)


def test_its_tour_blends_only_alike_steps_without_a_bump_a_pop_or_a_slide(method):
    simulation = WalkerSimulation(method, GARDEN, (), method.tour())
    decisions, footfalls = simulation.decisions(15, 44), method.graph.examples.footfalls
    for weights in (decision.step.weights for decision in decisions if isinstance(decision.step, BlendedStep)):
        assert sum(weights.values()) == pytest.approx(1)
        assert len({footfalls[example].order for example in weights}) == 1
    assert GARDEN.clearance(simulation.root_trajectory(np.arange(0, 44, 0.1))[0]).min() > BODY_RADIUS
    assert measure_scores(decisions).slide < 0.05
    poses = [world_clip(decision).world_positions()[[0, -1]] for decision in decisions]
    assert max(np.abs(one[1] - other[0]).max() for one, other in pairwise(poses)) < 0.005


@pytest.mark.parametrize(
    ("orders", "end", "within"),
    [
        (["0 goal -2 -1"], -1 - 2j, 0.15),
        (["0 goal 0.4 0"], 0.4j, 0.15),
        (["0 path 0 0 0 2 2 3"], 3 + 2j, 0.15),
        (["0 stick 0 3.4", "3 goal 1 9"], 9 + 1j, 0.15),
        (["0 punch 3 1.4 0"], 2.4j, 0.3),
    ],
)
def test_it_stands_where_it_is_sent(method, orders, end, within):
    last = simulate(method, *orders).decision_at(16)
    assert abs(last.end.ground_position - end) <= within
    assert last.start.hub == last.end.hub == STAND


@pytest.mark.parametrize("order", ["0 goal 4.3 0.2", "0 stick 3.4 0"])
def test_it_keeps_out_of_planters_and_on_the_court(method, order):
    points, _ = simulate(method, order, course=GARDEN).root_trajectory(np.arange(0, 15, 0.1))
    assert abs(points[-1]) > 2
    assert GARDEN.clearance(points).min() > BODY_RADIUS


def test_a_copy_makes_the_same_decisions_in_any_order(method):
    copy = pickle.loads(pickle.dumps(method))
    for decision in simulate(method, "0 goal 2 -3").decisions(0, 7)[::-1]:
        step = copy.decide(decision.start, decision.desired, decision.memory).step
        assert np.array_equal(step.root_motion, decision.step.root_motion)


def test_its_search_shows_each_weighted_example_in_turn(method):
    actor = WalkerActor("fat", simulate(method, "0 path 0 0 0 2 3 4"), 0j)
    decision = actor.context(2.5, WalkerSettings()).decision
    drawings = [
        method.explain(actor.context(2.5, WalkerSettings(), it + 1)) for it in range(method.search_length(decision))
    ]
    assert [len(drawing.models) for drawing in drawings] == [0, *[1] * len(decision.step.weights), 0]
    ranked = sorted(decision.step.weights.items(), key=lambda item: -item[1])
    for count, (example, weight) in enumerate(ranked, 1):
        row = f"{describe_example(method.graph.examples, example)} | {weight:.1%}"
        assert [row in overlay_text(drawing) for drawing in drawings[count - 1 : count + 1]] == [False, True]


@pytest.mark.parametrize(("kind", "words"), [("start", "starts"), ("turn", "turns on the spot"), ("walk", "walking")])
def test_a_library_is_told_what_it_lacks(method, kind, words):
    examples = method.graph.examples
    graph = replace(examples.graph, kinds=np.where(examples.graph.kinds == kind, "sit", examples.graph.kinds))
    with pytest.raises(UserError, match=f"lacks {words}"):
        FatGraph(replace(examples, graph=graph))
