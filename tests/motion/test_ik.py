from dataclasses import replace

import numpy as np
import pytest

from tests.support.rigs import dance
from viewer.math import quaternions as quat
from viewer.motion.graph.built_in import standing_pose
from viewer.motion.humanoid import TOES
from viewer.motion.ik import FootPoses, LegIK, solve_leg_ik, two_bone_ik


@pytest.fixture
def random():
    return np.random.default_rng(7)


def test_a_limb_reaches_its_target_and_bends_about_its_hinge(random):
    targets = quat.normalise(random.normal(size=(200, 3))) * random.uniform(0.15, 0.69, (200, 1))
    hinges = quat.normalise(random.normal(size=(200, 3)))
    upper, lower = two_bone_ik(np.zeros(3), targets, hinges, 0.4, 0.3)
    np.testing.assert_allclose(0.4 * upper + 0.3 * lower, targets, atol=1e-9)
    assert (quat.dot(np.cross(upper, lower), hinges) > 0).all()


def test_a_limb_points_straight_at_what_it_cannot_reach():
    np.testing.assert_allclose(two_bone_ik(np.zeros(3), 5.0 * quat.X, quat.Z, 0.4, 0.3), [quat.X, quat.X], atol=1e-3)


@pytest.mark.parametrize("ik", [LegIK(), LegIK(slack=0.004, is_soft=True, keeps_ends=False)])
def test_the_feet_stay_where_they_were_when_the_hips_are_lowered(ik):
    clip = dance()
    lowered = replace(clip, translations=clip.translations.copy())
    lowered.translations[:, 0] += (0.03, -0.08, 0.02)
    solved = solve_leg_ik(lowered, FootPoses.of(clip), ik)
    np.testing.assert_allclose(solved.world_positions()[:, TOES], clip.world_positions()[:, TOES], atol=0.002)
    np.testing.assert_allclose(solved.translations[:, 0], lowered.translations[:, 0], atol=0.002)


def test_the_pelvis_drops_for_planted_feet_that_are_out_of_reach():
    clip = standing_pose().resampled(np.zeros(30), 30)
    feet = FootPoses.of(clip)
    wide = replace(feet, ball_positions=feet.ball_positions + np.array([[0.3, 0, 0], [-0.3, 0, 0]]))
    positions = solve_leg_ik(clip, wide, LegIK(keeps_ends=False)).world_positions()
    np.testing.assert_allclose(positions[:, TOES], wide.ball_positions, atol=0.001)
    assert (clip.translations[:, 0, 1] - positions[:, 0, 1] > 0.02).all()
