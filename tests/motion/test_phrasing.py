import numpy as np
import pytest

from tests.support.moves import Danced, keyed
from viewer.math import quaternions as quat
from viewer.motion.keyframes import Key
from viewer.motion.phrasing import MAX_CHANGES, hold_growth, hold_starts, skew_timing, vary_trunk


@pytest.mark.parametrize("seed", range(5))
def test_skewed_time_runs_forward_and_reaches_every_key_on_its_beat(seed):
    random = np.random.default_rng(seed)
    times, skews = random.uniform(0.2, 2, 8).cumsum(), random.uniform(-1, 1, 8)
    keys, beats = [Key(time, (0,)) for time in times], np.linspace(0, times[-1] + 1, 500)
    np.testing.assert_allclose(skew_timing(keys, times, 120, skews), times)
    skewed = skew_timing(keys, beats, 120, skews)
    assert (np.diff(skewed) > 0).all()
    assert np.abs(skewed - beats).max() > 0.05


def test_a_hold_goes_on_the_way_that_it_came():
    keys = [Key(beat, (value,)) for beat, value in enumerate([0, 40, 40, 10, 10])]
    growth = hold_growth(np.array([key.values for key in keys], float), hold_starts(keys))
    assert np.sign(growth[:, 0]).tolist() == [0, 0, 1, 0, -1]


@pytest.mark.parametrize("seed", range(5))
def test_repeated_keys_differ_within_their_limit_and_a_kneel_is_kept(tmp_path, seed):
    move = keyed(tmp_path, "0 2 4 6: chest 30 0 0; shift 0 -44 0\n1 3 5 7: chest 0 0 0; shift 0 0 0", beats=8)
    varied = vary_trunk(move.keys, np.random.default_rng(seed))
    bends = np.array([key.values[0] for key in varied["chest"][::2]])
    assert len(set(bends)) == 4
    assert np.abs(bends - 30).max() < MAX_CHANGES["chest"]
    assert [key.values[1] for key in varied["shift"][::2]] == [-44] * 4


def test_free_hands_never_return_to_one_place_but_clapping_hands_always_meet(tmp_path):
    danced = Danced(tmp_path, "0: LR apart\n0 2 4 6: arms clapping\n1 3 5 7: arms aim 1 0.5 0.3", beats=8)
    assert np.ptp([danced.position("leftHand", beat)[1] for beat in (1, 3, 5, 7)]) > 0.03
    for beat in (0, 2, 4, 6):
        hands = [danced.position(hand, beat - 0.2, beat + 0.2) for hand in ("leftHand", "rightHand")]
        assert quat.length(hands[0] - hands[1]).min() < 0.1
