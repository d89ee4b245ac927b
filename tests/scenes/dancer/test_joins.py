"""Joins between poses that have nothing in common."""

import numpy as np
import pytest

from scenes.dancer.joins import join
from viewer.math import quaternions as quat
from viewer.math.filters import point_speeds
from viewer.motion.cleaning import FPS, peak_accelerations
from viewer.motion.humanoid import BALL_HEIGHT, BONE, HUMANOID, TOES, humanoid_clip, relaxed_pose
from viewer.motion.ik import FootPoses, solve_leg_ik
from viewer.motion.root_motion import transform_root

FRAMES = 31


def stance(left, right, yaw=0.0, arm=0.0):
    """A count of standing still, with the balls of the feet at those x and z."""
    rotations = np.tile(relaxed_pose(), (FRAMES, 1, 1))
    rotations[:, BONE["leftUpperArm"]] = quat.about_axis(quat.Z, arm)
    balls = np.array([[x, BALL_HEIGHT, z] for x, z in (left, right)])
    hips = balls.mean(axis=0) * (1, 0, 1) + HUMANOID.offsets[0] - (0, 0.1, 0.1)
    clip = humanoid_clip(FPS, rotations, np.tile(hips, (FRAMES, 1)))
    clip = solve_leg_ik(clip, FootPoses(np.tile(balls, (FRAMES, 1, 1)), FootPoses.of(clip).rotations))
    return transform_root(clip, yaw, 0)


def random_stance(random):
    left, right = random.uniform((0.07, -0.2), (0.25, 0.2), (2, 2)) * [[1, 1], [-1, 1]]
    return stance(left, right, random.uniform(-0.8, 0.8), random.uniform(-1.3, 1.3))


@pytest.mark.parametrize("seed", range(12))
def test_a_join_meets_both_ends_at_rest_and_moves_a_foot_only_off_the_floor(seed):
    random = np.random.default_rng(seed)
    old, new = random_stance(random), random_stance(random)
    positions = np.concatenate([clip.world_positions() for clip in (old, join(old, new), new)])
    np.testing.assert_allclose(positions[FRAMES], positions[0], atol=1e-5)
    np.testing.assert_allclose(positions[2 * FRAMES - 1], positions[-1], atol=1e-5)
    assert peak_accelerations(positions, FPS).max() < 165
    heights = positions[:, TOES, 1] - BALL_HEIGHT
    assert heights.min() > -0.003
    assert point_speeds(positions[:, TOES, ::2], FPS)[heights < 0.003].max() < 0.5


def test_a_foot_that_is_in_its_place_stays_there_while_the_other_steps():
    balls = join(stance((0.1, 0), (-0.1, 0)), stance((0.1, 0), (-0.35, 0.2))).world_positions()[:, TOES]
    assert np.ptp(balls[:, 0], axis=0).max() < 0.005
    assert balls[:, 1, 1].max() > BALL_HEIGHT + 0.04


def test_two_short_steps_are_taken_in_turn():
    balls = join(stance((0.1, 0), (-0.1, 0)), stance((0.25, 0), (-0.25, 0))).world_positions()[:, TOES]
    lifts = balls[..., 1] - BALL_HEIGHT
    assert lifts.max(axis=0).min() > 0.04
    assert lifts.min(axis=1).max() < 0.02


def test_a_small_change_leaves_the_first_half_of_the_count_alone():
    old = stance((0.1, 0), (-0.1, 0))
    joined = join(old, stance((0.1, 0), (-0.1, 0), arm=0.1))
    first_halves = [clip.world_positions()[: FRAMES // 2] for clip in (joined, old)]
    np.testing.assert_allclose(*first_halves, atol=0.002)
