"""Forward and inverse kinematics of the hand."""

import numpy as np
import pytest

from scenes.guitar.hand.anatomy import LENGTHS, PAD, POSE_DOFS, POSE_LIMITS, pose_bones
from scenes.guitar.hand.ik import FREE, IkGoal, solve_hand_ik
from scenes.guitar.neck import MM


@pytest.mark.parametrize("seed", range(10))
def test_bones_keep_their_length_and_the_solver_reaches_whatever_a_pose_can(seed):
    pose = np.random.default_rng(seed).uniform(*POSE_LIMITS) * np.repeat([0.01, 0.03, 0.5], [3, 3, POSE_DOFS - 6])
    bones = pose_bones(pose, 1.1)
    assert np.linalg.norm(np.diff(bones.joints, axis=1), axis=-1) == pytest.approx(1.1 * LENGTHS)
    digit, tolerances = seed % 5, np.full(POSE_DOFS, 10.0)
    target = bones.points[digit, PAD]
    goals = [IkGoal(digit, PAD, target, (0.1 * MM,) * 3)]
    found = solve_hand_ik(np.zeros(POSE_DOFS), tolerances, POSE_LIMITS, goals, [], 1.1).pose
    assert np.linalg.norm(pose_bones(found, 1.1).points[digit, PAD] - target) < 0.3 * MM


def test_a_goal_out_of_reach_bends_no_joint_past_its_limit():
    tolerances = np.repeat([1e-5, FREE], [6, POSE_DOFS - 6])
    goals = [IkGoal(1, PAD, (0, -0.1, -0.1), (MM,) * 3)]
    pose = solve_hand_ik(np.zeros(POSE_DOFS), tolerances, POSE_LIMITS, goals, [], 1).pose
    assert (POSE_LIMITS[0] <= pose).all() and (pose <= POSE_LIMITS[1]).all() and (pose == POSE_LIMITS).any()
