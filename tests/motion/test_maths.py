from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from viewer.math import quaternions as quat
from viewer.motion.ik import two_bone_ik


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


def test_a_limb_reaches_its_target_and_bends_about_its_hinge(random):
    targets = quat.normalise(random.normal(size=(200, 3))) * random.uniform(0.15, 0.69, (200, 1))
    hinges = quat.normalise(random.normal(size=(200, 3)))
    upper, lower = two_bone_ik(np.zeros(3), targets, hinges, 0.4, 0.3)
    np.testing.assert_allclose(0.4 * upper + 0.3 * lower, targets, atol=1e-9)
    assert (quat.dot(np.cross(upper, lower), hinges) > 0).all()


def test_a_limb_points_straight_at_what_it_cannot_reach():
    np.testing.assert_allclose(two_bone_ik(np.zeros(3), 5.0 * quat.X, quat.Z, 0.4, 0.3), [quat.X, quat.X], atol=1e-3)
