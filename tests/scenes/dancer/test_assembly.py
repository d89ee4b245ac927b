"""The time warp. test_dance.py checks the assembled motion."""

import numpy as np
import pytest

from scenes.dancer.assembly import TimeWarp
from scenes.dancer.dance import DEFAULT_ACCENT


@pytest.mark.parametrize("seed", range(10))
def test_the_warp_is_monotone_passes_through_every_count_and_slows_by_30_percent_at_most(seed):
    random = np.random.default_rng(seed)
    times, source_times = random.uniform(0.3, 0.9, 20).cumsum(), random.uniform(0.2, 1.2, 20).cumsum()
    warp = TimeWarp(times, source_times, random.random(20), random.integers(1, 3, 19), random.uniform(0, 0.6, 19))
    times = np.linspace(warp.times[0], warp.times[-1], 5000)
    np.testing.assert_allclose(warp.source_time_at(warp.apply_accent(warp.times, 1)), warp.source_times)
    assert np.diff(warp.source_time_at(warp.apply_accent(times, 1))).min() >= 0
    assert 0.7 <= np.gradient(warp.apply_accent(times, DEFAULT_ACCENT), times).min() < 0.8
