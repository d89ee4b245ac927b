import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import from_ground, rotate_by_yaw, to_ground, wrap_angle, yaw_of


def test_positions_come_back_from_the_ground():
    positions = np.random.default_rng(1).normal(size=(50, 2, 3))
    np.testing.assert_array_equal(from_ground(to_ground(positions), positions[..., 1]), positions)


def test_a_yaw_is_a_rotation_about_y_however_far_the_body_bends():
    random = np.random.default_rng(2)
    yaws, bends, positions = random.uniform(-3, 3, 50), random.uniform(-3, 3, 50), random.normal(size=(50, 3))
    rotations = quat.about_axis(quat.Y, yaws)
    np.testing.assert_allclose(rotate_by_yaw(positions, yaws), quat.rotate(rotations, positions), atol=1e-9)
    np.testing.assert_allclose(yaw_of(quat.multiply(rotations, quat.about_axis(quat.X, bends))), yaws, atol=1e-9)


def test_a_wrapped_angle_points_the_same_way_within_half_a_turn():
    angles = np.random.default_rng(3).uniform(-100, 100, 200)
    assert np.abs(wrap_angle(angles)).max() <= np.pi
    np.testing.assert_allclose(np.exp(1j * wrap_angle(angles)), np.exp(1j * angles), atol=1e-9)
