import numpy as np
import pytest

from tests.support.moves import FPS, Danced
from viewer.math import quaternions as quat
from viewer.motion.balance import limb_gaps
from viewer.motion.humanoid import LEG_LENGTH


def test_the_hips_rest_over_a_slow_step_and_stay_between_quick_ones(tmp_path):
    slow = Danced(tmp_path, "0: L side\n4: R side", beats=8)
    quick = Danced(tmp_path, "0 1 2 3: L side\n0.5 1.5 2.5 3.5: R side")
    assert slow.position("hips", 2)[0] == pytest.approx(slow.position("leftFoot", 2)[0], abs=0.05)
    assert np.ptp(quick.position("hips", 1, 3)[:, 0]) < 0.1


def test_the_hips_go_back_as_the_trunk_bends_forward(tmp_path):
    danced = Danced(tmp_path, "0: LR apart; chest 0 0 0; pelvis 0 0 0\n2: chest 60 0 0; pelvis 40 0 0")
    assert danced.position("hips", 0)[2] - danced.position("hips", 2)[2] > 0.07


def test_a_jump_falls_under_gravity_between_two_bends_of_the_knees(tmp_path):
    danced = Danced(tmp_path, "0: LR apart; shift 0 -3 0; bounce 3\n2: LR apart jump takes=0.8")
    flight = danced.position("hips", 1.25, 1.75)[:, 1]
    assert 2 * np.polyfit(np.arange(len(flight)) / FPS, flight, 2)[0] == pytest.approx(-9.81, rel=0.03)
    assert min(danced.position(toes, 1.5)[1] for toes in ("leftToes", "rightToes")) > 0.15
    assert max(danced.position("hips", beat)[1] for beat in (0.9, 2.1)) < danced.position("hips", 0)[1] - 0.04


def test_a_long_leg_is_straight_wherever_its_foot_is_keyed(tmp_path):
    bent, long = (Danced(tmp_path, f"0: LR apart\n2: L 12 40 40 {word}") for word in ("", "long"))
    lengths = [quat.length(it.position("leftFoot", 2) - it.position("leftUpperLeg", 2)) for it in (bent, long)]
    assert lengths[0] < 0.85 * LEG_LENGTH < 0.98 * LEG_LENGTH < lengths[1]


def test_a_leg_that_crosses_passes_round_the_other(tmp_path):
    danced = Danced(tmp_path, "0: L side; shift 0 -5 0\n1: R behind\n2: L side\n3: R across")
    legs = [[danced.position(side + it, 0, 4) for it in ("UpperLeg", "LowerLeg", "Foot")] for side in ("left", "right")]
    assert limb_gaps(np.moveaxis(legs, 2, 0)).min() > 0.06
