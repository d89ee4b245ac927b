import numpy as np
import pytest

from tests.support.moves import Danced, keyed
from viewer.math import quaternions as quat
from viewer.motion.cleaning import hand_penetration
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.humanoid import SIDES
from viewer.motion.key_curves import move_controls
from viewer.motion.performing import perform_move

SWAYING = "0: LR side; pelvis 0 -15 -8; chest 10 20 12\n1.5: pelvis 5 15 8; chest 0 -20 -12\n"


def in_space(danced, space, bone, beat, until=None):
    offsets = danced.position(bone, beat, until) - danced.position(space, beat, until)
    return 100 * quat.rotate(quat.inverse(danced.rotation(space, beat, until)), offsets)


@pytest.mark.parametrize("seed", range(4))
def test_either_wrist_goes_to_any_place_in_reach(tmp_path, seed):
    out, up, forward = np.random.default_rng(seed).integers((5, 15, 18), (35, 50, 32))
    danced = Danced(tmp_path, f"0: LR apart; turn 70; arms hips {out} {up} {forward}")
    for side, sign in SIDES.items():
        np.testing.assert_allclose(in_space(danced, "hips", side + "Hand", 2), [sign * out, up, forward], atol=1.5)


def test_a_hand_that_holds_the_hip_stays_on_it_while_the_trunk_sways(tmp_path):
    wrists = in_space(Danced(tmp_path, SWAYING + "0: right_arm on_hip hold=3"), "hips", "rightHand", 0.1, 2.8)
    assert quat.length(wrists - [-22, 10, -2]).max() < 1.5


def test_an_aimed_arm_and_its_palm_keep_their_directions_whatever_the_trunk_does(tmp_path):
    danced = Danced(tmp_path, "0: LR side; chest 15 20 15; left_arm aim 1 1 0 palm=forward")
    arm = danced.position("leftHand", 2) - danced.position("leftUpperArm", 2)
    assert quat.dot(arm, quat.normalise(np.array([1, 1, 0]))) > 0.5
    assert quat.rotate(danced.rotation("leftHand", 2), -quat.Y)[2] > 0.85


def test_a_hand_travels_on_an_arc_unless_it_is_told_to_take_a_line(tmp_path):
    def bulge(word):
        danced = Danced(tmp_path, f"0: LR apart; left_arm chest 25 -35 15\n2: left_arm chest 25 58 15 {word}")
        return np.ptp(in_space(danced, "upperChest", "leftHand", 0, 1.85)[:, 2])

    assert bulge("line") < 2 < 15 < bulge("")


def test_a_hand_trails_an_arm_that_swings(tmp_path):
    danced = Danced(tmp_path, "0 2: LR stay; left_arm 30 0 0 10 0 0 0 0\n1: left_arm 130 0 0 10 0 0 0 0")
    rising, falling = (in_space(danced, "leftLowerArm", "leftMiddleProximal", beat)[1] for beat in (0.4, 1.4))
    assert rising < -1.5 < 1.5 < falling


def test_a_place_out_of_reach_is_reported(tmp_path):
    misses = Danced(tmp_path, "0: LR apart; left_arm on_floor").performance.hand_misses
    assert misses["left"].max() > 0.5
    assert not misses["right"].any()


def test_a_hand_that_would_swing_through_a_thigh_goes_round_it(tmp_path):
    move = keyed(tmp_path, "0 2: left_arm -6 40 0 10 0 0 0 0\n1 3: left_arm -6 -35 0 10 0 0 0 0")
    assert hand_penetration(pose_humanoid(move_controls([move], 120, 60), 60).world_pose()).max() > 0.05
    assert hand_penetration(perform_move(move, 60).clip.world_pose()).max() < 0.02
