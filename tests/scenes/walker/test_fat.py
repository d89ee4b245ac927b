import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.walker.fat import held
from scenes.walker.course import BODY_RADIUS, garden
from scenes.walker.fat.footfalls import footfalls_of
from scenes.walker.fat.mixing import Mix, convex_weights
from scenes.walker.fat.network import FatGraph
from scenes.walker.field import Runner
from scenes.walker.run import Run, placed_clip
from scenes.walker.scores import scores_of
from scenes.walker.settings import WalkerSettings
from tests.support.walker import prepared, run_of
from viewer.errors import UserError
from viewer.motion.graph.graph import STAND

GARDEN = garden().without_balls()


@pytest.fixture
def method():
    return prepared("fat")


def test_turn_rate_follows_the_stick_continuously(method):
    rates = [held(method, 1.25, degrees, strides=5)[1] for degrees in np.arange(-40, 41, 2)]
    assert np.ptp(rates) > 120
    assert 0 < np.diff(rates).min() < np.diff(rates).max() < 6


@pytest.mark.parametrize("asked", [np.linspace(0.6, 1.6, 21), np.linspace(2.2, 3.3, 12)], ids=["walking", "running"])
def test_speed_follows_the_stick_continuously(method, asked):
    speeds = [held(method, speed, 0)[0] for speed in asked]
    assert np.diff(speeds).min() > 0
    assert speeds == pytest.approx(asked, abs=0.05)


def test_its_tour_blends_only_alike_steps_without_a_bump_a_pop_or_a_slide(method):
    run = Run(method, GARDEN, (), method.tour())
    strides, footfalls = run.strides(15, 44), method.network.examples.footfalls
    for weights in (stride.step.weights for stride in strides if isinstance(stride.step, Mix)):
        assert sum(weights.values()) == pytest.approx(1)
        assert len({footfalls[example].order for example in weights}) == 1
    assert GARDEN.clearance(run.roots(np.arange(0, 44, 0.1))[0]).min() > BODY_RADIUS
    assert scores_of(strides).slide < 0.05
    poses = [placed_clip(stride).world_positions()[[0, -1]] for stride in strides]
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
    last = run_of(method, *orders).strides(16, 16)[-1]
    assert abs(last.end.spot - end) <= within
    assert last.start.hub == last.end.hub == STAND


@pytest.mark.parametrize("order", ["0 goal 4.3 0.2", "0 stick 3.4 0"])
def test_it_keeps_out_of_planters_and_on_the_court(method, order):
    spots, _ = run_of(method, order, course=GARDEN).roots(np.arange(0, 15, 0.1))
    assert abs(spots[-1]) > 2
    assert GARDEN.clearance(spots).min() > BODY_RADIUS


def test_a_copy_makes_the_same_decisions_in_any_order(method):
    copy = pickle.loads(pickle.dumps(method))
    for stride in run_of(method, "0 goal 2 -3").strides(0, 7)[::-1]:
        assert np.array_equal(
            copy.decide(stride.start, stride.wish, stride.memory).step.root_motion, stride.step.root_motion
        )


def test_its_search_shows_each_weighted_example_in_turn(method):
    runner = Runner("fat", run_of(method, "0 path 0 0 0 2 3 4"), 0j)
    stride = runner.moment(2.5, WalkerSettings()).stride
    drawings = [
        method.explain(runner.moment(2.5, WalkerSettings(), it + 1)) for it in range(method.search_length(stride))
    ]
    assert [len(drawing.models) for drawing in drawings] == [0, *[1] * len(stride.step.weights), 0]


@pytest.mark.parametrize(("kind", "words"), [("start", "starts"), ("turn", "turns on the spot"), ("walk", "walking")])
def test_a_library_is_told_what_it_lacks(method, kind, words):
    examples = method.network.examples
    graph = replace(examples.graph, kinds=np.where(examples.graph.kinds == kind, "sit", examples.graph.kinds))
    with pytest.raises(UserError, match=f"lacks {words}"):
        FatGraph(replace(examples, graph=graph))


@pytest.mark.parametrize("seed", range(20))
def test_convex_weights_give_any_point_among_the_examples_from_three_of_them(seed):
    random = np.random.default_rng(seed)
    points = random.uniform(-1, 1, (9, 2))
    asked = random.dirichlet(np.ones(9)) @ points
    weights = convex_weights(points, asked)
    assert weights.min() >= 0
    assert (weights > 1e-6).sum() <= 3
    assert weights @ points == pytest.approx(asked, abs=5e-3)


def test_convex_weights_come_as_near_as_they_can_to_a_point_off_a_line():
    points = np.array([[0.0, 0], [1, 0], [2, 0]])
    assert convex_weights(points, np.array([1.25, 1])) == pytest.approx([0, 0.75, 0.25], abs=5e-3)


@pytest.mark.parametrize("seed", range(10))
def test_footfalls_find_each_swing(seed):
    random, frames = np.random.default_rng(seed), np.arange(50)
    moments, first = np.cumsum(random.integers(4, 11, 4)), seed % 2
    balls = np.zeros((50, 2, 3))
    balls[:, first, 2], balls[:, 1 - first, 2] = (np.interp(frames, it, (0, 0.5)) for it in moments.reshape(2, 2))
    found = footfalls_of(balls, False, False)
    assert found.order == ("RL" if first else "LR")
    assert found.keys == pytest.approx([0, *moments, 49], abs=0.2)
