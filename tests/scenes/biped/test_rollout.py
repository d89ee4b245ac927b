from itertools import islice

import numpy as np
import pytest

from scenes.biped.body import PELVIS
from scenes.biped.rollout import Disturbance, FallError, Rollout, cma_search
from scenes.biped.state import Command
from tests.support.biped import simbicon


def walking():
    return Rollout.start(simbicon("walk", planar=True).policy, True, Command("walk")).advance(1)[0]


def test_branches_from_one_start_do_not_affect_each_other():
    start = walking()
    _, first = start.advance(0.5)
    start.advance(0.5, Disturbance(push=300))
    _, again = start.advance(0.5)
    assert np.array_equal(first, again)
    assert first["time"][[0, -1]] == pytest.approx((1, 1.49))


def test_a_push_begins_after_its_delay_and_moves_the_body_its_way():
    start = walking()
    calm, pushed = (start.advance(0.6, it)[1] for it in (Disturbance(), Disturbance(300, 0.1, delay=0.3)))
    assert np.array_equal(calm[:30], pushed[:30])
    assert pushed["positions"][-1, PELVIS, 2] > calm["positions"][-1, PELVIS, 2] + 0.02


def test_a_fall_says_how_far_the_rollout_got():
    with pytest.raises(FallError) as raised:
        walking().advance(3, Disturbance(push=3000, delay=0.5))
    fall = raised.value
    assert 0.5 / 3 < fall.fraction < 0.5
    assert fall.trajectory["time"][-1] == pytest.approx(1 + 3 * fall.fraction)


def test_the_search_finds_a_minimum_within_its_bounds():
    def evaluate(points, generation):
        return [np.square(point - (2, -3)).sum() for point in points]

    *_, mean = islice(cma_search(evaluate, 2, 0.7, 12, seed=0, bounds=np.array([(-5, 5), (-1, 5)])), 40)
    assert mean == pytest.approx((2, -1), abs=0.05)
