"""How a jellyfish's lean, thrust and tentacles follow from its path."""

import numpy as np
import pytest

from scenes.jellyfish.swimming import AXIS, PHASE, RESTING_FREQUENCY, TICK_RATE, Pulses, swim

TIMES = np.arange(12 * TICK_RATE) / TICK_RATE


def make_swimmer(x=0 * TIMES, y=0 * TIMES):
    """A jellyfish that follows this path, with no pulses."""
    return swim("a", 0.5, Pulses(np.zeros(1), np.zeros(1)), np.column_stack([x, y, 0 * x]))


def frequencies(swimmer):
    return np.diff(swimmer.sample(np.arange(1, 14, 1 / 240))[:, PHASE]) * 240


def test_frequency_follows_speed_when_rising_and_rests_when_sinking():
    slow, fast, sinking, plunging = (
        frequencies(make_swimmer(y=speed * TIMES))[:2000] for speed in (0.3, 1.5, -0.3, -3)
    )
    assert fast.min() > 2 * slow.max() > 3 * RESTING_FREQUENCY
    np.testing.assert_allclose([sinking, plunging], RESTING_FREQUENCY, rtol=0.02)


def test_the_phase_never_jumps_even_at_a_sharp_turn_or_the_end_of_the_track():
    turning = frequencies(make_swimmer(y=3 * np.abs(TIMES % 4 - 2)))
    assert 0.95 * RESTING_FREQUENCY < turning.min() < turning.max() < 2


def test_a_real_thrust_contracts_the_bell_with_no_beat():
    contraction = make_swimmer(y=2 * np.tanh(4 * (TIMES - 5))).contraction(TIMES)
    assert contraction[TIMES < 3].max() < 0.01
    assert contraction.max() > 0.5
    assert TIMES[contraction.argmax()] == pytest.approx(4.85, abs=0.15)


def test_it_leans_the_way_it_goes_but_stays_near_upright():
    axes = make_swimmer(9 * TIMES, -9 * TIMES).states[:, AXIS]
    assert axes[:, 0].min() > 0.3
    assert axes[:, 1].min() > 0.7
