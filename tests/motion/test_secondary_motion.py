import numpy as np
import pytest

from tests.support.moves import Danced
from viewer.math.filters import smoothstep
from viewer.math.ground import yaw_of
from viewer.motion.secondary_motion import follow_through

TIMES = np.arange(240) / 60


@pytest.mark.parametrize("lag", [-0.03, 0, 0.05])
def test_steady_motion_is_followed_as_late_as_asked(lag):
    np.testing.assert_allclose(follow_through(TIMES[:, None], 60, lag)[60:180, 0], TIMES[60:180] - lag, atol=0.002)


def test_a_quick_stop_overshoots_once_and_does_not_wobble():
    followed = follow_through(smoothstep((TIMES[:, None] - 1) / 0.25), 60)[:, 0]
    assert 1.03 < followed.max() < 1.12
    assert followed[followed.argmax() :].min() > 0.98


def test_a_spin_winds_up_the_other_way_between_two_bends_of_the_knees(tmp_path):
    danced = Danced(tmp_path, "0: LR close\n3: turn 0\n4.5 8: turn 360", beats=8)
    assert np.degrees(yaw_of(danced.rotation("upperChest", 2.6)) - yaw_of(danced.rotation("hips", 2.6))) < -8
    still, before, during, after = (danced.position("hips", beat)[1] for beat in (1, 2.7, 3.7, 4.7))
    assert max(before, after) < min(still, during) - 0.03


def test_the_head_turns_to_whichever_hand_reaches_out(tmp_path):
    counts = "0: LR apart; left_arm aim 1 0.2 0; right_arm hang\n2: left_arm hang; right_arm aim 1 0.2 0"
    danced = Danced(tmp_path, counts)
    left, right = (np.degrees(yaw_of(danced.rotation("head", beat))) for beat in (0, 2))
    assert left > 5 > -5 > right
