"""Tent basis functions."""

import numpy as np
import pytest

from scenes.walker.optimal.basis import TentBasis, angle_axis, linear_axis

BASIS = TentBasis(linear_axis(-2, -0.5, 0, 1, 4), angle_axis(20, 90))


def test_each_tent_is_one_at_its_own_peak_and_nothing_at_the_others():
    assert BASIS.matrix(*BASIS.knot_states()).toarray() == pytest.approx(np.eye(30))


def test_the_program_and_the_policy_read_the_same_function():
    random = np.random.default_rng(0)
    coefficients, state = random.normal(size=BASIS.shape), random.uniform(-9, 9, (2, 300))
    heights, values = BASIS.matrix(*state), BASIS.evaluate(coefficients, *state)
    assert heights.sum(axis=1) == pytest.approx(1)
    assert heights @ coefficients.ravel() == pytest.approx(values)
    assert BASIS.evaluate(coefficients, state[0], state[1] + 2 * np.pi) == pytest.approx(values)


def test_tents_hold_a_straight_line_and_level_off_past_their_ends():
    offsets = np.linspace(-3, 5, 50)
    assert BASIS.evaluate(BASIS.knot_states()[0].reshape(BASIS.shape), offsets, 3.0) == pytest.approx(
        offsets.clip(-2, 4)
    )
