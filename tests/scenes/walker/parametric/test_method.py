"""Walking, punching and reaching on the parametric graph."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from scenes.walker.commands import StrikeCommand
from scenes.walker.course import BODY_RADIUS
from scenes.walker.method import world_clip
from scenes.walker.parametric.graph import SOURCE_SAMPLES, TARGET_SAMPLES, ParametricGraph, is_inside, parameter_samples
from scenes.walker.parametric.method import ParametricMethod
from scenes.walker.scores import measure_scores
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import WalkerActor, WalkerSimulation
from tests.support.walker.simulations import GARDEN, overlay_text, prepare_method, simulate, strike_misses
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.motion.humanoid import BONE, HUMANOID
from viewer.progress import no_progress


@pytest.fixture
def method():
    return prepare_method("parametric")


def kinds(method, decisions):
    return [method.graph.spaces[decision.choice.memory.motion.space].kind for decision in decisions]


def strikes(method, decisions):
    return [decision for decision in decisions if method.planner.is_strike(decision)]


@pytest.mark.parametrize("kind", ["punch", "reach"])
def test_it_hits_reachable_targets_within_5_cm(method, kind):
    assert strike_misses(method, kind, 12, max_distance=2.5).max() < 0.05


def test_the_hand_arrives_by_blending_alone(method):
    simulation = simulate(method, "0 punch 0.2 1.3 0.8")
    (strike,) = strikes(method, simulation.decisions(0, 4))
    played, motion = simulation.clip(np.array([method.planner.hit_time(strike)])), strike.choice.memory.motion
    aimer, upper_body = method.planner.aimers[motion.space], list(HUMANOID.subtree(BONE["spine"]))
    blend = np.tensordot(aimer.space.weight_table(motion.params[None])[0], aimer.hit_poses.rotations[:, upper_body], 1)
    blend /= np.linalg.norm(blend, axis=1, keepdims=True)
    assert np.abs(played.rotations[0, upper_body] - blend).max() < 2e-3
    assert np.linalg.norm(aimer.space.effector_positions(played.world_pose())[0] - (0.2, 1.3, 0.8)) < 0.05


def test_no_stored_box_holds_a_bad_target(method):
    graph, cut = method.graph, 0
    source = graph.spaces_of_kind("walk")[0]
    for target in (target for start, target in graph.edges if start == source):
        samples = parameter_samples(TARGET_SAMPLES, len(graph.spaces[target].axes))
        distances = graph.distances(source, parameter_samples(SOURCE_SAMPLES, 2), target)
        for row, box in zip(distances, graph.edges[source, target], strict=True):
            assert row[is_inside(samples, box)].max() <= graph.thresholds(source, target)[1] + 1e-6
            cut += not is_inside(samples, box).all()
    assert cut > SOURCE_SAMPLES


def test_boxes_keep_a_stroll_from_becoming_a_march_at_once(method):
    decisions = simulate(method, "0 stick 0 0.6", "3 stick 0 1.55").decisions(2.5, 6)
    speeds = [decision.step.root_motion[-1, 0] / decision.step.duration for decision in decisions]
    assert (speeds[0], speeds[-1]) == pytest.approx((0.6, 1.55), abs=0.03)
    assert np.diff(speeds).max() < 0.45
    assert any(
        not is_inside(it.choice.memory.motion.requested_params, it.choice.memory.motion.transition.box)
        for it in decisions
    )


def test_its_tour_keeps_to_edges_and_boxes_without_a_bump_a_pop_or_a_slide(method):
    simulation = WalkerSimulation(method, GARDEN, (), method.tour())
    decisions = simulation.decisions(0, 40)
    assert {"punch", "reach", "walk", "run", "stand"} <= set(kinds(method, decisions))
    assert len(strikes(method, decisions)) == 7
    for last, motion in pairwise(decision.choice.memory.motion for decision in decisions):
        assert is_inside(motion.params, method.graph.transition(last.space, last.params, motion.space).box)
    assert GARDEN.clearance(simulation.root_trajectory(np.arange(0, 40, 0.1))[0]).min() > BODY_RADIUS
    assert measure_scores(decisions).slide < 0.05
    poses = [world_clip(decision).world_positions()[[0, -1]] for decision in decisions]
    assert max(np.abs(one[1] - other[0]).max() for one, other in pairwise(poses)) < 0.005


@pytest.mark.parametrize(
    ("orders", "end"),
    [(["0 goal -2 -1"], -1 - 2j), (["0 path 0 0 0 2 2 3"], 3 + 2j), (["0 stick 0 3", "3 goal 1 9"], 9 + 1j)],
)
def test_it_stands_where_it_is_sent(method, orders, end):
    last = simulate(method, *orders).decision_at(16)
    assert abs(last.end.ground_position - end) < 0.2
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
    actor = WalkerActor("parametric", simulate(method, order, course=GARDEN), 0j)
    context = actor.context(18, WalkerSettings())
    assert context.decision.choice.is_stuck
    assert context.decision.end.hub == STAND
    assert not strikes(method, context.decisions)
    assert [shape.text for shape in method.props(context).shapes] == [reason]


def test_a_copy_makes_the_same_decisions_in_any_order(method):
    copy = pickle.loads(pickle.dumps(method))
    for decision in simulate(method, "0 reach 2 0.6 2").decisions(0, 7)[::-1]:
        step = copy.decide(decision.start, decision.desired, decision.memory).step
        assert np.array_equal(step.root_motion, decision.step.root_motion)


@pytest.mark.parametrize("time", [1.3, 3.2])
def test_stepping_adds_each_box_in_turn_and_only_then_the_blend(method, time):
    actor = WalkerActor("parametric", WalkerSimulation(method, GARDEN, (), method.tour()), 0j)
    length = method.search_length(actor.context(time, WalkerSettings()).decision)
    drawings = [method.explain(actor.context(time, WalkerSettings(), step + 1)) for step in range(length)]
    heaviest = max(actor.simulation.decision_at(time).choice.memory.motion.step.weights.values())
    assert length >= 6
    assert (np.diff([len(drawing.cards[0].shapes) for drawing in drawings]) > 0).all()
    assert [f"| {heaviest:.0%} |" in overlay_text(drawing) for drawing in drawings] == [*[False] * (length - 1), True]


def test_a_click_sets_a_target_unless_it_is_to_walk(method):
    actor, ray = WalkerActor("parametric", simulate(method), 0j), (np.array([1.0, 3, 2]), np.array([0.0, -1, 0]))
    reaching, walking = WalkerSettings(click_action="reach", target_height=0.5), WalkerSettings(click_action="walk")
    assert method.click_command(ray, actor.context(1, reaching)) == StrikeCommand(1, 2 + 1j, 0.5, "reach")
    assert method.click_command(ray, actor.context(1, walking)) is None


def test_a_library_without_stops_is_told_so():
    graph = load_motion_graph()
    stopless = replace(graph, kinds=np.where(graph.kinds == "stop", "sit", graph.kinds))
    with pytest.raises(UserError, match="lacks stops"):
        ParametricMethod.prepare(stopless, WalkerSettings(), no_progress)


def test_a_library_whose_motions_do_not_join_is_told_which(method):
    spaces = [space for space in method.graph.spaces if space.kind in ("stand", "walk", "turn")]
    with pytest.raises(UserError, match="lacks starts, walking steps, stops that join"):
        ParametricGraph(method.graph.examples, spaces, "no starts", no_progress)
