"""Ratings, the joints' differences, and the weights that are fitted to them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.walker.metric.cuts import Survey
from scenes.walker.metric.fitting import UNIFORM, Metric, concordance, fitted_weights
from scenes.walker.metric.joints import JOINTS, JointMotion
from scenes.walker.metric.ratings import MOST_RATINGS, rated, read_ratings
from tests.support.transitions import cross_validated, misplaced, rated_by, synthetic_ratings
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.humanoid import BONE


@cache
def survey():
    return Survey.of(load_motion_graph())


def own(*lines):
    return read_ratings(lines, with_examples=False)


def test_known_weights_are_recovered_from_real_cuts_and_rank_unseen_ones_better_than_uniform_weights():
    weights, unseen = fitted_weights(synthetic_ratings(survey(), 200, 2)), synthetic_ratings(survey(), 200, 3)
    assert misplaced(weights) < 0.12 < 0.3 < misplaced(UNIFORM)
    assert concordance(unseen, weights) > max(concordance(unseen, UNIFORM) + 0.05, 0.98)


def test_held_out_example_ratings_are_ranked_better_than_by_uniform_weights():
    fitted, uniform = cross_validated(read_ratings((), with_examples=True), rounds=3).mean(axis=0)
    assert fitted > uniform + 0.01


@pytest.mark.parametrize("seed", range(5))
def test_any_weights_are_recovered_whatever_the_unit_and_the_order(seed):
    random = np.random.default_rng(seed)
    true = len(JOINTS) * random.dirichlet(np.full(len(JOINTS), 0.7))
    ratings = rated_by(true, random.exponential(300, (600, len(JOINTS))))
    weights = fitted_weights(ratings)
    assert misplaced(weights, true) < 0.06
    assert weights.min() >= 0
    assert weights.mean() == pytest.approx(1)
    shuffled = replace(ratings, differences=9 * ratings.differences)[random.permutation(len(ratings))]
    assert fitted_weights(shuffled) == pytest.approx(weights, abs=0.01)
    is_dear = Metric.weighing(weights, ratings).costs(ratings.differences) > 1
    assert (is_dear == ratings.is_bad).mean() > 0.97


@pytest.mark.parametrize(
    "lines",
    [(), ("good hip=3", "good knee=9"), ("bad hip=30",), ("good hip=0", "bad hip=0"), ("good hip=5", "bad hip=5")],
)
def test_ratings_that_say_nothing_leave_the_weights_uniform(lines):
    assert fitted_weights(own(*lines)) == pytest.approx(UNIFORM, abs=0.02)


def test_a_few_ratings_of_one_s_own_outweigh_the_examples():
    lines = tuple(f"bad neck={degrees} hip=10 knee=10" for degrees in range(60, 70))
    before, after = (fitted_weights(read_ratings(each, with_examples=True)) for each in ((), lines))
    assert before[list(JOINTS).index("neck")] < 0.5 < 1 < after[list(JOINTS).index("neck")]


def test_differences_are_symmetric_and_nothing_from_a_frame_to_itself():
    first, second = np.random.default_rng(0).integers(len(load_motion_graph().poses), size=(2, 200))
    motion = survey().motion
    assert motion.differences(first, second) == pytest.approx(motion.differences(second, first), abs=0.1)
    assert motion.differences(first, first).max() < 1e-3


def test_a_bent_knee_differs_by_its_angle_and_no_other_joint_does():
    graph = load_motion_graph()
    poses = graph.poses.at(np.zeros(6))
    bend = np.array([np.sin(np.radians(15)), 0, 0, np.cos(np.radians(15))])
    poses.rotations[3:, BONE["leftLowerLeg"]] = quat.multiply(poses.rotations[3:, BONE["leftLowerLeg"]], bend)
    (differences,) = JointMotion.of(replace(graph, poses=poses)).differences(np.array([1]), np.array([4]))
    assert np.sqrt(differences) == pytest.approx([30 * (name == "knee") for name in JOINTS], abs=0.05)


def test_a_rating_is_read_back_and_a_second_of_the_same_cut_replaces_it():
    first, second = np.random.default_rng(0).uniform(0, 90, (2, len(JOINTS)))
    ratings = own(*rated(rated(rated((), first**2, True), second**2, True), first**2, False))
    assert ratings.is_bad.tolist() == [True, False]
    assert np.sqrt(ratings.differences) == pytest.approx(np.array([second, first]), abs=0.05)


@pytest.mark.parametrize("line", ["Bad  knee = 40\tHIP=31.5 ", "bad: hip 31.5°, knee 40°", "bad; hip: 31.5; knee: 4e1"])
def test_a_rating_as_people_type_it_is_the_same(line):
    assert np.array_equal(own(line).differences, own("bad hip=31.5 knee=40").differences)
    assert own(line).is_bad.all()


@pytest.mark.parametrize(
    "line",
    ["", "good", "fine hip=3", "bad tail=3", "bad hip", "bad hip=-1", "bad hip=nan", "bad hip=3,5", "bad hip=1 hip=2"],
)
def test_a_bad_rating_is_refused_with_the_right_form(line):
    with pytest.raises(UserError, match=r"is no rating.*JOINT=DEGREES"):
        own(line)


def test_too_many_ratings_are_refused():
    with pytest.raises(UserError, match="2,000 ratings"):
        own(*["good hip=1"] * (MOST_RATINGS + 1))
