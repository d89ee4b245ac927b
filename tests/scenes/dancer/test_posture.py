"""The measures that tell a take's good passages from its bad ones."""

import numpy as np
import pytest

from scenes.dancer.posture import body_yaws, expression_curve, imbalance, is_sliding
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, HUMANOID, humanoid_clip, relaxed_pose

FPS = 30


def standing(spine_bend=0.0, yaw=0.0):
    """The joints' positions through a second of standing still, with the spine bent forward by so many degrees."""
    rotations = np.tile(relaxed_pose(), (FPS, 1, 1))
    rotations[:, BONE["spine"]] = quat.about_axis(quat.X, np.radians(spine_bend))
    rotations[:, 0] = quat.about_axis(quat.Y, yaw)
    return humanoid_clip(FPS, rotations, np.tile(HUMANOID.offsets[0], (FPS, 1))).world_positions()


def expression(positions):
    return expression_curve(positions, body_yaws(positions, FPS)).mean()


def test_a_bold_lean_is_more_expressive_than_standing_or_being_doubled_over():
    upright, bold, doubled_over = (expression(standing(bend)) for bend in (0, 32, 85))
    assert bold > max(upright, doubled_over) + 0.4


@pytest.mark.parametrize("yaw", np.random.default_rng(0).uniform(-3, 3, 3))
def test_expression_is_the_same_whichever_way_the_dancer_faces(yaw):
    assert expression(standing(20, yaw)) == pytest.approx(expression(standing(20)), abs=1e-4)


def test_a_dancer_who_hangs_from_an_absent_partner_is_off_balance():
    upright = standing()
    tipped = quat.rotate(quat.about_axis(quat.X, np.radians(-25)), upright)
    assert imbalance(upright, FPS).max() < 0.1 < 0.3 < imbalance(tipped, FPS).min()


def test_feet_slide_only_if_they_move_along_the_floor():
    travel = np.arange(FPS)[:, None, None] / FPS * np.array([0.5, 0, 0])
    assert not is_sliding(standing(), FPS).any()
    assert is_sliding(standing() + travel, FPS).all()
    assert not is_sliding(standing() + travel + (0, 0.2, 0), FPS).any()
