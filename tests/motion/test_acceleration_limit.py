import pytest

from tests.motion.test_cleaning import posed
from tests.support.rigs import dance
from viewer.math import quaternions as quat
from viewer.motion.acceleration_limit import limit_accelerations
from viewer.motion.cleaning import FPS, clean_take, peak_accelerations
from viewer.motion.humanoid import BALL_HEIGHT, BONE, TOES
from viewer.motion.ik import FootPoses, solve_leg_ik


def test_motion_under_the_limit_is_left_alone():
    (clip,) = clean_take(dance())
    assert limit_accelerations(clip, 120) is clip


@pytest.mark.parametrize("bone", ["leftUpperArm", "hips"])
def test_a_jolt_is_smoothed_with_the_other_limbs_or_the_planted_feet_left_alone(bone):
    (clip,) = clean_take(dance())
    turned = quat.multiply(clip.rotations[200:, BONE[bone]], quat.about_axis(quat.Y, 0.25))
    jolted = posed(clip, slice(200, None), BONE[bone], turned)
    if bone == "hips":
        jolted = solve_leg_ik(jolted, FootPoses.of(clip))
    before, after = jolted.world_positions(), limit_accelerations(jolted, 120).world_positions()
    assert peak_accelerations(before, FPS).max() > 200 > 120 > peak_accelerations(after, FPS).max()
    errors = quat.length(after - before)
    assert errors[:, TOES][before[:, TOES, 1] < BALL_HEIGHT + 0.002].max() < 0.003
    assert (errors[:, BONE["rightHand"]].max() < 1e-5) == (bone != "hips")
