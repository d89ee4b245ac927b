from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from viewer.math import quaternions as quat


@pytest.fixture
def random():
    return np.random.default_rng(7)


def rotations(random, count=200):
    return quat.normalise(random.normal(size=(count, 4)))


def assert_same_rotation(a, b):
    np.testing.assert_allclose(np.abs(quat.dot(a, b)), 1, atol=1e-9)


def test_products_and_turned_vectors_agree_with_scipy(random):
    a, b, vectors = rotations(random), rotations(random), random.normal(size=(200, 3))
    assert_same_rotation(quat.multiply(a, b), (Rotation.from_quat(a) * Rotation.from_quat(b)).as_quat())
    np.testing.assert_allclose(quat.rotate(a, vectors), Rotation.from_quat(a).apply(vectors), atol=1e-9)
    assert_same_rotation(quat.multiply(a, quat.inverse(a)), quat.IDENTITY)


@pytest.mark.parametrize("order", [*map("".join, permutations("XYZ")), "Y", "ZX", "ZXZ"])
def test_euler_angles_turn_about_moving_axes(random, order):
    angles = random.uniform(-7, 7, (50, len(order)))
    assert_same_rotation(quat.from_euler(angles, order), Rotation.from_euler(order, angles).as_quat())


def test_between_reaches_any_direction_even_the_opposite(random):
    source = np.concatenate([quat.normalise(random.normal(size=(100, 3))), np.eye(3)])
    for target in (np.roll(source, 1, axis=0), -source, source):
        np.testing.assert_allclose(quat.rotate(quat.between(source, target), source), target, atol=1e-6)


def test_slerp_takes_the_short_way_at_a_steady_rate(random):
    start, end, amounts = rotations(random), rotations(random), random.uniform(size=200)
    turn = (Rotation.from_quat(start).inv() * Rotation.from_quat(end)).as_rotvec()
    expected = Rotation.from_quat(start) * Rotation.from_rotvec(turn * amounts[:, None])
    for sign in (1, -1):
        assert_same_rotation(quat.slerp(start, sign * end, amounts), expected.as_quat())
    assert_same_rotation(quat.slerp(start, -start, amounts), start)


def test_aiming_points_an_axis_and_adds_no_twist(random):
    start, directions = rotations(random), quat.normalise(random.normal(size=(200, 3)))
    aimed = quat.aim(start, quat.Y, directions)
    np.testing.assert_allclose(quat.rotate(aimed, quat.Y), directions, atol=1e-6)
    np.testing.assert_allclose(quat.multiply(quat.inverse(start), aimed)[:, 1], 0, atol=1e-6)


def test_an_even_blend_of_two_is_their_slerp_whatever_the_signs(random):
    a, b = rotations(random), rotations(random)
    np.testing.assert_allclose(
        np.abs(quat.dot(quat.blend(np.stack([a, -b]), [0.5, 0.5]), quat.slerp(a, b, 0.5))), 1, atol=1e-6
    )


def test_unrolling_keeps_the_rotations_and_removes_the_flips(random):
    smooth = quat.about_axis(quat.Y, np.linspace(0, 20, 200))
    np.testing.assert_allclose(quat.unroll(smooth * np.r_[1, random.choice([-1, 1], 199)][:, None]), smooth)
