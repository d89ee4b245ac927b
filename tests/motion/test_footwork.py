import numpy as np
import pytest

from tests.support.moves import Danced
from viewer.math import quaternions as quat
from viewer.math.ground import rotate_by_yaw, yaw_of
from viewer.motion.humanoid import BALL_HEIGHT, TOES


@pytest.mark.parametrize("seed", range(4))
def test_any_steps_land_where_they_say_while_the_other_foot_stays_planted(tmp_path, seed):
    random = np.random.default_rng(seed)
    places, turns = random.integers((14, -35), (50, 35), (6, 2)), random.integers(-45, 45, 6).cumsum()
    rows = (f"{n}: {'LR'[n % 2]} {out} 0 {ahead}; turn {turns[n]}" for n, (out, ahead) in enumerate(places))
    danced = Danced(tmp_path, "\n".join(rows), beats=6)
    for beat, (out, ahead) in enumerate(places):
        free, standing = ("leftToes", "rightToes")[:: 1 - 2 * (beat % 2)]
        stride = rotate_by_yaw(danced.position(free, beat) - danced.position(standing, beat), -np.radians(turns[beat]))
        np.testing.assert_allclose(100 * stride, [out * (1 - 2 * (beat % 2)), 0, ahead], atol=1)
        assert np.ptp(danced.position(standing, beat - 0.9, beat), axis=0).max() < 0.005
    assert danced.pose.positions[:, TOES, 1].min() > BALL_HEIGHT - 0.002


def test_a_planted_foot_keeps_its_heading_in_a_small_turn_and_pivots_in_a_big_one(tmp_path):
    danced = Danced(tmp_path, "0: LR apart; turn 0\n1: turn 20\n3: turn 120")
    start, small, big = (np.degrees(yaw_of(danced.rotation("leftToes", beat))) for beat in (0, 1, 3.5))
    assert small == pytest.approx(start, abs=2)
    assert 85 < big - start < 120


def test_a_swivel_on_the_heel_moves_the_toes_and_not_the_heel(tmp_path):
    danced = Danced(tmp_path, "0: LR apart out=0\n2: L stay on_heel out=45")
    balls, feet = ([lookup("leftToes", beat) for beat in (1, 3)] for lookup in (danced.position, danced.rotation))
    heels = balls - quat.rotate(np.array(feet), 0.18 * quat.Z)
    assert quat.length(balls[1] - balls[0]) > 0.1
    assert quat.length(heels[1] - heels[0]) < 0.005


def test_a_hop_leaves_the_other_foot_in_the_air(tmp_path):
    danced = Danced(tmp_path, "0: LR apart\n2: L by 0 0 25 jump")
    np.testing.assert_allclose(
        danced.position("leftToes", 2.2) - danced.position("leftToes", 1), [0, 0, 0.25], atol=0.01
    )
    assert danced.position("rightToes", 2.2)[1] > 0.1
