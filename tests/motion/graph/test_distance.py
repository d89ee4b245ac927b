import numpy as np
import pytest

from viewer.math.ground import from_ground, to_ground
from viewer.motion.graph.distance import (
    CLOUD_JOINTS,
    CLOUD_WEIGHTS,
    HALF_WINDOW,
    align_clouds,
    distance_matrix,
    local_minima,
    point_clouds,
)
from viewer.motion.graph.graph import strongly_connected

SEEDS = range(8)


def random_clouds(random, count):
    return random.normal(size=(count, 2 * HALF_WINDOW + 1, len(CLOUD_JOINTS), 3))


def moved(cloud, turn, shift):
    return from_ground(to_ground(cloud) * np.exp(1j * turn) + shift, cloud[..., 1])


def gap(a, b, weights):
    return np.sqrt(np.average(np.square(a - b).sum(axis=-1).mean(axis=0), weights=weights))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_turn_and_a_shift_are_recovered_and_cost_nothing(seed):
    random = np.random.default_rng(seed)
    cloud, turn, shift = random_clouds(random, 1), random.uniform(-3, 3), complex(*random.uniform(-50, 50, 2))
    assert align_clouds(moved(cloud[0], turn, shift), cloud[0]) == pytest.approx((turn, shift))
    assert distance_matrix(cloud, moved(cloud, turn, shift)) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_distance_is_that_of_the_best_alignment_under_any_weights(seed):
    random = np.random.default_rng(seed)
    (a, b), weights = random_clouds(random, 2), random.uniform(0, 2, len(CLOUD_JOINTS))
    turn, shift = align_clouds(a, b, weights)
    best = gap(a, moved(b, turn, shift), weights)
    assert distance_matrix(a[None], b[None], weights)[0, 0] == pytest.approx(best)
    for wrong in random.normal(scale=0.2, size=(20, 3)):
        assert gap(a, moved(b, turn + wrong[0], shift + complex(*wrong[1:])), weights) > best


@pytest.mark.parametrize("seed", SEEDS)
def test_the_distance_is_a_metric(seed):
    several = random_clouds(np.random.default_rng(seed), 12)
    matrix = distance_matrix(several, several)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-6)
    assert (matrix[:, None] <= matrix[..., None] + matrix + 1e-6).all()


def test_height_counts_and_a_joint_with_no_weight_does_not():
    cloud = random_clouds(np.random.default_rng(0), 1)
    assert distance_matrix(cloud, np.add(cloud, (0, 0.3, 0))) == pytest.approx(0.3)
    other = cloud.copy()
    other[:, :, 0] += 1
    assert distance_matrix(cloud, other) > 0.3
    assert distance_matrix(cloud, other, np.r_[0, CLOUD_WEIGHTS[1:]]) == pytest.approx(0, abs=1e-6)


def test_a_cloud_holds_the_frames_round_its_own():
    positions = np.random.default_rng(0).normal(size=(20, 4, 3))
    np.testing.assert_array_equal(point_clouds(positions)[5], positions[5 : 6 + 2 * HALF_WINDOW])


def test_minima_are_under_the_threshold_and_lowest_nearby():
    matrix = np.ones((6, 6))
    matrix[1, 1], matrix[2, 1], matrix[4, 4], matrix[0, 5] = 0.1, 0.2, 0.3, 0.6
    assert local_minima(matrix, 0.5).tolist() == [[1, 1], [4, 4]]
    assert local_minima(matrix, 0.5, (0, 1)).tolist() == [[1, 1], [2, 1], [4, 4]]


def test_dead_ends_and_islands_are_pruned():
    sources, targets = np.array([(0, 1), (1, 0), (1, 2), (3, 0), (4, 4), (1, 1)]).T
    assert strongly_connected(sources, targets, 0).tolist() == [True, True, False, False, False, True]
