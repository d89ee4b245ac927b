import numpy as np
import pytest
import scipy

from tests.support.moves import keyed
from viewer.motion.key_curves import key_curve, sample_tracks
from viewer.motion.keyframes import Key

BEATS = np.arange(0, 4, 0.01)


def curve(accent, last=1.0):
    return key_curve([Key(0, (0,)), Key(2, (1,), accent), Key(4, (last,))], 120)(BEATS)[:, 0]


@pytest.mark.parametrize("seed", range(5))
def test_between_its_ends_a_plain_curve_is_pchip(seed):
    random = np.random.default_rng(seed)
    times, values = random.uniform(0.1, 1, 12).cumsum(), random.integers(-3, 4, (12, 3))
    beats = np.linspace(times[1], times[-2], 200)
    ours = key_curve([Key(time, tuple(row)) for time, row in zip(times, values, strict=True)], 120)(beats)
    np.testing.assert_allclose(ours, scipy.interpolate.PchipInterpolator(times, values)(beats), atol=1e-9)


def test_a_hit_waits_then_overshoots_and_settles():
    values = curve("hit")
    assert values[130] < 0.2
    assert 1.02 < values.max() < 1.08
    assert 185 < values.argmax() <= 200
    np.testing.assert_allclose(values[230:], 1)


def test_a_soft_key_is_approached_early_and_a_through_key_is_passed_at_speed():
    assert curve("soft")[100] > curve("")[100] + 0.15
    assert abs(np.diff(curve("", 0.5))[200]) < 1e-4 < 1e-3 < np.diff(curve("through", 0.5))[200]


def test_a_hold_stays_and_leaves_time_for_the_next_key():
    values = key_curve([Key(0, (1,), hold=9), Key(2, (0,))], 120)(BEATS)[:, 0]
    assert (values[:160] == 1).all()
    assert 0 < values[180] < 1


@pytest.mark.parametrize(("depth", "lowest"), [(4, 0), (-4, 0.5)])
def test_a_groove_is_down_on_the_beat_or_between_beats(tmp_path, depth, lowest):
    heights = sample_tracks(keyed(tmp_path, f"0: bounce {depth}").keys, BEATS, 120, {})["shift"][:100, 1]
    assert BEATS[heights.argmin()] == pytest.approx(lowest, abs=0.06)
    assert (heights.min(), heights.max()) == pytest.approx((-4, 0), abs=0.01)


@pytest.mark.parametrize(("control", "hips_peak"), [("wave", 2.33), ("wave_up", 1.67)])
def test_a_wave_reaches_the_hips_last_or_first(tmp_path, control, hips_peak):
    move = keyed(tmp_path, f"1 3: {control} 0 0\n2: {control} 0 9")
    assert BEATS[sample_tracks(move.keys, BEATS, 120, {})["shift"][:, 2].argmax()] == pytest.approx(hips_peak, abs=0.02)
