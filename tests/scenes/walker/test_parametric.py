import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.walker.parametric import misses
from scenes.walker.course import BODY_RADIUS, garden
from scenes.walker.field import Runner
from scenes.walker.orders import Strike
from scenes.walker.parametric.boxes import SOURCES, TARGETS, inside, knob_samples
from scenes.walker.parametric.method import ParametricMethod
from scenes.walker.parametric.network import ParametricGraph
from scenes.walker.parametric.targets import hit_time
from scenes.walker.run import Run, placed_clip
from scenes.walker.scores import scores_of
from scenes.walker.settings import WalkerSettings
from tests.support.walker import prepared, run_of
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.motion.humanoid import BONE, HUMANOID
from viewer.progress import no_progress

GARDEN = garden().without_balls()


@pytest.fixture
def method():
    return prepared("parametric")


def kinds(method, strides):
    return [method.network.spaces[stride.choice.memory.move.space].kind for stride in strides]


def blows(method, strides):
    return [stride for stride in strides if stride.choice.memory.move.space in method.striker.aims]


@pytest.mark.parametrize("kind", ["punch", "reach"])
def test_it_hits_reachable_targets_within_5_cm(method, kind):
    assert misses(method, kind, 12, farthest=2.5).max() < 0.05


def test_the_hand_arrives_by_blending_alone(method):
    run = run_of(method, "0 punch 0.2 1.3 0.8")
    (blow,) = blows(method, run.strides(0, 4))
    played, move = run.clip(np.array([hit_time(method.striker, blow)])), blow.choice.memory.move
    aim, upper_body = method.striker.aims[move.space], list(HUMANOID.subtree(BONE["spine"]))
    blend = np.tensordot(aim.strikes.weight_table(move.knobs[None])[0], aim.hits.rotations[:, upper_body], 1)
    blend /= np.linalg.norm(blend, axis=1, keepdims=True)
    assert np.abs(played.rotations[0, upper_body] - blend).max() < 2e-3
    assert np.linalg.norm(aim.strikes.touch(played.world_pose())[0] - (0.2, 1.3, 0.8)) < 0.05


def test_no_stored_box_holds_a_bad_target(method):
    network, cut = method.network, 0
    source = network.of_kind("walk")[0]
    for target in (target for start, target in network.edges if start == source):
        samples = knob_samples(TARGETS, len(network.spaces[target].axes))
        distances = network.distances(source, knob_samples(SOURCES, 2), target)
        for row, box in zip(distances, network.edges[source, target], strict=True):
            assert row[inside(samples, box)].max() <= network.thresholds(source, target)[1] + 1e-6
            cut += not inside(samples, box).all()
    assert cut > SOURCES


def test_boxes_keep_a_stroll_from_becoming_a_march_at_once(method):
    strides = run_of(method, "0 stick 0 0.6", "3 stick 0 1.55").strides(2.5, 6)
    speeds = [stride.step.root_motion[-1, 0] / stride.step.duration for stride in strides]
    assert (speeds[0], speeds[-1]) == pytest.approx((0.6, 1.55), abs=0.03)
    assert np.diff(speeds).max() < 0.45
    assert any(not inside(it.choice.memory.move.asked, it.choice.memory.move.passage.box) for it in strides)


def test_its_tour_keeps_to_edges_and_boxes_without_a_bump_a_pop_or_a_slide(method):
    run = Run(method, GARDEN, (), method.tour())
    strides = run.strides(0, 40)
    assert {"punch", "reach", "walk", "run", "stand"} <= set(kinds(method, strides))
    assert len(blows(method, strides)) == 7
    for last, move in pairwise(stride.choice.memory.move for stride in strides):
        assert inside(move.knobs, method.network.passage(last.space, last.knobs, move.space).box)
    assert GARDEN.clearance(run.roots(np.arange(0, 40, 0.1))[0]).min() > BODY_RADIUS
    assert scores_of(strides).slide < 0.05
    poses = [placed_clip(stride).world_positions()[[0, -1]] for stride in strides]
    assert max(np.abs(one[1] - other[0]).max() for one, other in pairwise(poses)) < 0.005


@pytest.mark.parametrize(
    ("orders", "end"),
    [(["0 goal -2 -1"], -1 - 2j), (["0 path 0 0 0 2 2 3"], 3 + 2j), (["0 stick 0 3", "3 goal 1 9"], 9 + 1j)],
)
def test_it_stands_where_it_is_sent(method, orders, end):
    last = run_of(method, *orders).strides(16, 16)[-1]
    assert abs(last.end.spot - end) < 0.2
    assert kinds(method, [last]) == ["stand"]


@pytest.mark.parametrize(
    ("order", "reason"),
    [
        ("0 reach 0 2.4 2", "Too high to reach"),
        ("0 punch 0 -5 0", "Too low to punch"),
        ("0 punch 4.3 1.3 0.2", "No room to get near"),
    ],
)
def test_an_unreachable_target_is_shown_as_such_and_not_struck_at(method, order, reason):
    runner = Runner("parametric", run_of(method, order, course=GARDEN), 0j)
    moment = runner.moment(18, WalkerSettings())
    assert moment.stride.choice.is_stuck
    assert moment.stride.end.hub == STAND
    assert not blows(method, moment.strides)
    assert [shape.text for shape in method.props(moment).shapes] == [reason]


def test_a_copy_makes_the_same_decisions_in_any_order(method):
    copy = pickle.loads(pickle.dumps(method))
    for stride in run_of(method, "0 reach 2 0.6 2").strides(0, 7)[::-1]:
        assert np.array_equal(
            copy.decide(stride.start, stride.wish, stride.memory).step.root_motion, stride.step.root_motion
        )


@pytest.mark.parametrize("time", [1.3, 3.2])
def test_each_step_of_the_search_adds_to_the_picture(method, time):
    runner = Runner("parametric", Run(method, GARDEN, (), method.tour()), 0j)
    length = method.search_length(runner.moment(time, WalkerSettings()).stride)
    cards = [method.explain(runner.moment(time, WalkerSettings(), step + 1)).cards[0] for step in range(length)]
    assert length >= 6
    assert (np.diff([len(card.shapes) for card in cards]) > 0).all()


def test_a_click_sets_a_target_unless_it_is_to_walk(method):
    runner, ray = Runner("parametric", run_of(method), 0j), (np.array([1.0, 3, 2]), np.array([0.0, -1, 0]))
    reaching, walking = WalkerSettings(click_action="reach", target_height=0.5), WalkerSettings(click_action="walk")
    assert method.pointed(ray, runner.moment(1, reaching)) == Strike(1, 2 + 1j, 0.5, "reach")
    assert method.pointed(ray, runner.moment(1, walking)) is None


def test_a_library_without_stops_is_told_so():
    graph = load_motion_graph()
    stopless = replace(graph, kinds=np.where(graph.kinds == "stop", "sit", graph.kinds))
    with pytest.raises(UserError, match="lacks stops"):
        ParametricMethod.prepare(stopless, WalkerSettings(), no_progress)


def test_a_library_whose_motions_do_not_join_is_told_which(method):
    spaces = [space for space in method.network.spaces if space.kind in ("stand", "walk", "turn")]
    with pytest.raises(UserError, match="lacks starts, walking steps, stops that join"):
        ParametricGraph(method.network.examples, spaces, "no starts", no_progress)
