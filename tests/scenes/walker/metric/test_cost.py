"""The joints' differences, and the weights that are fitted to ratings of them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.walker.metric.cost import UNIFORM_WEIGHTS, JointMotion, TransitionMetric, concordance, fit_weights
from scenes.walker.metric.ratings import JOINTS, read_ratings
from scenes.walker.metric.transitions import TransitionFinder
from tests.support.walker.ratings import (
    cross_validate,
    misplaced_weight,
    parse_ratings,
    rate_by_weights,
    synthetic_ratings,
)
from viewer.math import quaternions as quat
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.humanoid import BONE


@cache
def finder():
    return TransitionFinder(load_motion_graph())


def test_known_weights_are_recovered_from_real_cuts_and_rank_unseen_ones_better_than_uniform_weights():
    weights, unseen = fit_weights(synthetic_ratings(finder(), 200, 2)), synthetic_ratings(finder(), 200, 3)
    assert misplaced_weight(weights) < 0.12 < 0.3 < misplaced_weight(UNIFORM_WEIGHTS)
    assert concordance(unseen, weights) > max(concordance(unseen, UNIFORM_WEIGHTS) + 0.05, 0.98)


def test_held_out_example_ratings_are_ranked_better_than_by_uniform_weights():
    fitted, uniform = cross_validate(read_ratings((), with_examples=True), rounds=3).mean(axis=0)
    assert fitted > uniform + 0.01


@pytest.mark.parametrize("seed", range(5))
def test_any_weights_are_recovered_whatever_the_unit_and_the_order(seed):
    random = np.random.default_rng(seed)
    true = len(JOINTS) * random.dirichlet(np.full(len(JOINTS), 0.7))
    ratings = rate_by_weights(true, random.exponential(300, (600, len(JOINTS))))
    weights = fit_weights(ratings)
    assert misplaced_weight(weights, true) < 0.06
    assert weights.min() >= 0
    assert weights.mean() == pytest.approx(1)
    shuffled = replace(ratings, differences=9 * ratings.differences)[random.permutation(len(ratings))]
    assert fit_weights(shuffled) == pytest.approx(weights, abs=0.01)
    is_costly = TransitionMetric.from_weights(weights, ratings).costs(ratings.differences) > 1
    assert (is_costly == ratings.is_bad).mean() > 0.97


@pytest.mark.parametrize(
    "lines",
    [(), ("good hip=3", "good knee=9"), ("bad hip=30",), ("good hip=0", "bad hip=0"), ("good hip=5", "bad hip=5")],
)
def test_ratings_that_say_nothing_leave_the_weights_uniform(lines):
    assert fit_weights(parse_ratings(*lines)) == pytest.approx(UNIFORM_WEIGHTS, abs=0.02)


def test_a_few_ratings_of_one_s_own_outweigh_the_examples():
    lines = tuple(f"bad neck={degrees} hip=10 knee=10" for degrees in range(60, 70))
    before, after = (fit_weights(read_ratings(each, with_examples=True)) for each in ((), lines))
    assert before[list(JOINTS).index("neck")] < 0.5 < 1 < after[list(JOINTS).index("neck")]


def test_differences_are_symmetric_and_nothing_from_a_frame_to_itself():
    first, second = np.random.default_rng(0).integers(len(load_motion_graph().poses), size=(2, 200))
    motion = finder().joint_motion
    assert motion.differences(first, second) == pytest.approx(motion.differences(second, first), abs=0.1)
    assert motion.differences(first, first).max() < 1e-3


def test_a_bent_knee_differs_by_its_angle_and_no_other_joint_does():
    graph = load_motion_graph()
    poses = graph.poses.at(np.zeros(6))
    bend = np.array([np.sin(np.radians(15)), 0, 0, np.cos(np.radians(15))])
    poses.rotations[3:, BONE["leftLowerLeg"]] = quat.multiply(poses.rotations[3:, BONE["leftLowerLeg"]], bend)
    (differences,) = JointMotion.from_graph(replace(graph, poses=poses)).differences(np.array([1]), np.array([4]))
    assert np.sqrt(differences) == pytest.approx([30 * (name == "knee") for name in JOINTS], abs=0.05)
