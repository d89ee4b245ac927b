"""Blend weights and footfalls."""

import numpy as np
import pytest

from scenes.walker.fat.blending import convex_weights, find_footfalls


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
    events, first = np.cumsum(random.integers(4, 11, 4)), seed % 2
    balls = np.zeros((50, 2, 3))
    balls[:, first, 2], balls[:, 1 - first, 2] = (np.interp(frames, it, (0, 0.5)) for it in events.reshape(2, 2))
    found = find_footfalls(balls, False, False)
    assert found.order == ("RL" if first else "LR")
    assert found.keys == pytest.approx([0, *events, 49], abs=0.2)
