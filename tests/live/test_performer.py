"""Calibrating and mirroring a performer."""

import numpy as np
import pytest

from tests.support.scenes import dancer
from tests.support.streams import joint_positions
from viewer.live.performer import Calibration
from viewer.live.pose import AT_EASE, Pose
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BALL_HEIGHT, BONE


@pytest.mark.parametrize("height", [0.7, 0.97, 1.3, 0.0, 4.0])
def test_recentring_puts_any_performer_on_the_floor_in_the_middle_facing_front(height):
    rotations = AT_EASE.rotations.copy()
    rotations[0] = quat.about_axis(quat.Y, 2.0)
    standing = Pose(rotations, np.array([3, height, -2]))
    calibration = Calibration.from_standing_pose(standing)
    np.testing.assert_allclose(joint_positions(calibration.apply(standing)), joint_positions(AT_EASE), atol=1e-5)
    assert joint_positions(AT_EASE)[BONE["leftToes"], 1] == pytest.approx(BALL_HEIGHT)
    stepped = calibration.apply(Pose(rotations, standing.hips + quat.rotate(rotations[0], quat.Z)))
    np.testing.assert_allclose(stepped.hips[::2], (0, calibration.scale), atol=1e-5)


def test_a_mirror_swaps_left_and_right():
    body = dancer().actors()[0].clip(np.array([40]))
    pose = Pose(body.rotations[0], body.translations[0, 0])
    seen, mirrored = joint_positions(pose), joint_positions(pose.mirrored())
    np.testing.assert_allclose(mirrored[BONE["leftHand"]], seen[BONE["rightHand"]] * (-1, 1, 1), atol=1e-5)
