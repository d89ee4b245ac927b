"""The kd-tree and its triangulation."""

import numpy as np
import pytest

from scenes.walker.variable.kdtree import KdTree, kuhn_simplex
from scenes.walker.variable.solver import ValueFunction


def random_tree(dimensions, random):
    tree = KdTree.uniform(np.array([[-1.0] * dimensions, range(1, dimensions + 1)]), 2, 2)
    for _ in range(6):
        cells = random.choice(tree.leaves, len(tree.leaves) // 2, replace=False)
        tree = tree.split(cells, random.integers(dimensions, size=len(cells)))
    return tree


@pytest.mark.parametrize("dimensions", range(1, 6))
def test_kuhns_weights_are_probabilities_that_average_to_the_point(dimensions):
    points = np.random.default_rng(0).random((200, dimensions)).round(1)  # with ties, and some on the faces
    corners, weights = kuhn_simplex(points)
    assert weights.min() >= 0
    assert weights.sum(axis=1) == pytest.approx(1)
    assert np.einsum("pc,pcd->pd", weights, corners[..., None] >> np.arange(dimensions) & 1) == pytest.approx(points)


@pytest.mark.parametrize("dimensions", [1, 2, 4])
def test_any_tree_holds_a_linear_function_exactly(dimensions):
    random = np.random.default_rng(dimensions)
    tree, slopes = random_tree(dimensions, random), random.normal(size=dimensions)
    function = ValueFunction(tree, 10 * tree.states[0] + tree.states[1] @ slopes)
    modes, points = random.integers(2, size=300), random.uniform(-2, 5, (300, dimensions))
    assert function.at(modes, points) == pytest.approx(10 * modes + points.clip(*tree.box) @ slopes)
    assert np.isin(tree.locate(modes, points).cells, tree.leaves).all()
    assert (tree.sizes[tree.leaves] * tree.unit).prod(axis=1).sum() == pytest.approx(2 * np.ptp(tree.box, 0).prod())
    assert len(np.unique(np.column_stack(tree.states), axis=0)) == len(function.values)


def test_a_tree_gives_back_what_it_was_before_a_split():
    tree = random_tree(2, np.random.default_rng(0))
    earlier = tree.split(tree.leaves[:9], np.arange(9) % 2).truncate(len(tree.modes))
    assert np.array_equal(earlier.leaves, tree.leaves)
    assert np.array_equal(earlier.states[1], tree.states[1])
