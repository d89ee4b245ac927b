import numpy as np
import pytest

from tests.support.footwork import POP, jolt, sliding
from tests.support.rigs import dance, random_rest_rotations, with_rest_pose
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep, true_runs
from viewer.math.ground import to_ground
from viewer.motion.humanoid import BONE, HUMANOID, TOES
from viewer.motion.ik import FootPoses, MappedLegs
from viewer.motion.root_motion import transform_root
from viewer.motion.stepping import step_along, step_between

LEGS, TIMES = MappedLegs(HUMANOID, BONE), np.arange(360) / 60


@pytest.mark.parametrize("seed", range(8))
def test_a_dancer_or_a_statue_is_moved_and_turned_without_sliding(seed):
    random, progress = np.random.default_rng(seed), smoothstep(TIMES / TIMES[-1])
    clip = dance().resampled(TIMES * (seed % 2), 60)
    turns, shifts = random.uniform(-1.5, 1.5) * progress, 2 * np.exp(7j * random.random()) * progress
    moved = transform_root(clip, turns, shifts)
    joints = LEGS.solve(moved, step_along(LEGS.feet(clip), turns, shifts, 60)).world_positions()
    assert sliding(moved.world_positions()[:, TOES]) > 0.3
    assert sliding(joints[:, TOES]) < 0.01
    assert jolt(joints) < POP
    np.testing.assert_allclose(joints[[0, -1]], moved.world_positions()[[0, -1]], atol=1e-3)


def test_added_steps_land_on_beats_and_do_not_cross_the_feet():
    feet, shifts = LEGS.feet(dance().resampled(0 * TIMES, 60)), 2.2j * smoothstep(TIMES / TIMES[-1])
    balls = step_along(feet, 0 * TIMES, shifts, 60, np.arange(0, 360, 30)).ball_positions
    is_up = balls[..., 1] > feet.ball_positions[..., 1] + 1e-4
    landings = np.concatenate([true_runs(foot)[:, 1] for foot in is_up.T])
    assert (landings % 30 == 0).mean() > 0.6
    assert not is_up.all(axis=1).any()
    assert (balls[:, 0, 0] - balls[:, 1, 0]).min() > 0.1


def test_feet_step_across_one_at_a_time():
    old = LEGS.feet(dance().resampled(0 * TIMES, 60))
    new = FootPoses(old.ball_positions + np.array([0.3, 0, 0.1]), old.rotations)
    balls = step_between(old, new, slice(100, 150), 60).ball_positions
    np.testing.assert_allclose(balls[[100, 149]], [old.ball_positions[0], new.ball_positions[0]], atol=1e-6)
    assert np.abs(np.diff(to_ground(balls), axis=0)).min(axis=1).max() < 1e-6
    assert sliding(balls) == 0


@pytest.mark.parametrize("seed", range(3))
def test_leg_ik_on_any_rest_pose_reaches_its_targets_and_changes_nothing_else(seed):
    clip = with_rest_pose(dance(), random_rest_rotations(seed))
    legs = MappedLegs(clip.skeleton, BONE)
    feet = legs.feet(clip)
    np.testing.assert_allclose(legs.solve(clip, feet).world_positions(), clip.world_positions(), atol=1e-3)
    targets = FootPoses(feet.ball_positions + np.random.default_rng(seed).uniform(0.03, 0.08, (2, 3)), feet.rotations)
    assert quat.length(legs.feet(legs.solve(clip, targets)).ball_positions - targets.ball_positions).max() < 0.003
