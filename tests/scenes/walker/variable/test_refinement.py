"""Value iteration and the splitting criteria, on car on the hill."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import scipy

from scenes.walker.settings import SplitCriterion
from scenes.walker.variable.car import VALLEY, CarOnTheHill, car_dynamics, hill_height, hill_slope
from scenes.walker.variable.kdtree import KdTree
from scenes.walker.variable.refinement import (
    ReturnCurve,
    influences,
    resolutions_within,
    split_cells,
    split_scores,
    uniform_curve,
    variances,
)
from scenes.walker.variable.solver import ValueFunction, mean_return, run_episodes, solve


@pytest.fixture(scope="module")
def coarse():
    return solve(CarOnTheHill(), KdTree.uniform(CarOnTheHill.box, 1, 8))


def test_the_values_are_those_of_the_policys_chain(coarse):
    values = coarse.function.values
    assert coarse.chain.sum(axis=1) == pytest.approx(1)
    assert values == pytest.approx(coarse.rewards + coarse.discounts * (coarse.chain @ values), abs=1e-4)


def test_influence_is_how_much_the_values_rise_with_a_reward(coarse):
    values_by_reward = np.linalg.inv(np.eye(81) - coarse.discounts[:, None] * coarse.chain.toarray())
    sources = np.random.default_rng(0).random(81)
    assert influences(coarse, sources) == pytest.approx(sources @ values_by_reward, abs=0.01)


def test_variance_is_that_of_random_walks_on_the_chain(coarse):
    random, odds = np.random.default_rng(0), coarse.chain.toarray().cumsum(axis=1)
    starts = np.argsort(variances(coarse))[-5:]
    states, gains, weights = starts.repeat(1500), 0, 1
    for _ in range(70):
        gains, weights = gains + weights * coarse.rewards[states], weights * coarse.discounts[states]
        states = (odds[states] >= random.random((len(states), 1))).argmax(axis=1)
    assert gains.reshape(5, -1).var(axis=1) == pytest.approx(variances(coarse)[starts], rel=0.12)


def test_a_slope_has_corner_differences_along_it_and_only_a_twist_is_non_linear(coarse):
    tree = coarse.function.tree
    xs, speeds = tree.states[1].T
    sloped, twisted = (replace(coarse, function=ValueFunction(tree, it)) for it in (4 * xs, xs * speeds))
    assert split_scores("corner-difference", CarOnTheHill(), sloped) == pytest.approx(np.tile([1, 0], (64, 1)))
    assert split_scores("non-linearity", CarOnTheHill(), sloped) == pytest.approx(0)
    assert split_scores("non-linearity", CarOnTheHill(), twisted).min() > 0


def test_disagreement_is_nothing_where_the_corners_do_as_the_controller_does(coarse):
    tree = coarse.function.tree
    function = ValueFunction(tree, tree.states[1][:, 1])  # speed to the right is all that counts
    inner = np.abs(tree.from_lattice(tree.lows + tree.sizes / 2)[:, 0]) < 0.8
    agreeing, opposed = (replace(coarse, function=function, actions=np.full(81, it)) for it in (1, 0))
    assert not split_scores("disagreement", CarOnTheHill(), agreeing)[inner].any()
    assert split_scores("disagreement", CarOnTheHill(), opposed)[inner].all()


def test_each_criterion_splits_cells_of_its_own(coarse):
    trees = [split_cells(CarOnTheHill(), criterion, coarse) for criterion in get_args(SplitCriterion)]
    assert all(64 < len(tree.leaves) <= 80 for tree in trees)
    assert len({tree.states[1].tobytes() for tree in trees}) == len(trees) == 6


def test_the_hills_slope_is_that_of_its_height_and_too_steep_for_the_engine():
    xs = np.linspace(-1, 1, 2001)
    assert hill_slope(xs) == pytest.approx(scipy.differentiate.derivative(hill_height, xs).df, abs=0.01)
    assert car_dynamics(np.zeros((1, 2)), np.array([4.0]))[0, 1] < 0


def test_on_the_hill_it_beats_uniform_grids_of_three_times_its_states(coarse):
    solution = coarse
    for _ in range(9):
        solution = solve(CarOnTheHill(), split_cells(CarOnTheHill(), "stdev-inf", solution), solution.function)
    largest = resolutions_within(CarOnTheHill(), 3 * len(solution.function.values))[-1]
    uniform = uniform_curve(CarOnTheHill(), [largest + 1, largest + 2])  # an odd side and an even one
    assert uniform.states[0] > 3 * len(solution.function.values)
    assert mean_return(CarOnTheHill(), solution.function) > uniform.returns.max()

    track = np.vstack(
        [points for points, _ in run_episodes(CarOnTheHill(), solution.function, np.zeros(1, int), VALLEY[None])]
    )
    assert track[:, 0].min() < -0.6  # it backs up for a run at the slope
    assert track[-1, 0] == pytest.approx(1)


def test_a_lucky_round_does_not_count():
    curve = ReturnCurve(np.array([1, 2, 3, 4]), np.array([0.1, 0.5, 0.2, 0.6]))
    assert curve.min_states_for(0.5) == 2
    assert curve.lower_envelope().min_states_for(0.5) == 4
    assert curve.min_states_for(0.7) is None
