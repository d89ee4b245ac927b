"""The samples and boxes that an edge is made of."""

import numpy as np
import pytest

from scenes.walker.parametric.graph import (
    SOURCE_SAMPLES,
    TARGET_SAMPLES,
    edge_boxes,
    fit_box,
    is_inside,
    nearest_samples,
    parameter_samples,
)


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_samples_reach_every_face_and_leave_no_hole(axes):
    samples, probes = parameter_samples(TARGET_SAMPLES, axes), np.random.default_rng(0).random((200, 1, axes))
    assert (samples.min(axis=0) == 0).all()
    assert (samples.max(axis=0) == 1).all()
    assert np.linalg.norm(samples - probes, axis=2).min(axis=1).max() < 1.5 * TARGET_SAMPLES ** (-1 / axes)


@pytest.mark.parametrize("seed", range(30))
def test_a_fitted_box_holds_good_points_and_no_bad_one(seed):
    random = np.random.default_rng(seed)
    points = random.random((300, 1 + seed % 3))
    distances = np.linalg.norm(points - points[0], axis=1) + random.uniform(0, 0.2, 300)
    good, bad = points[distances < 0.3], points[distances > 0.35]
    box = fit_box(good, bad)
    assert is_inside(good, box).any()
    assert not is_inside(bad, box).any()


def test_a_box_gives_up_the_side_with_fewer_good_points():
    good = np.array([[0.0], [0.1], [0.5], [0.6], [0.7]])
    assert fit_box(good, np.array([[0.3], [0.9]])).tolist() == [[0.5], [0.7]]


def test_a_target_between_the_thresholds_neither_widens_nor_shrinks_a_box():
    samples = np.linspace(0, 1, 6)[:, None]
    assert edge_boxes(np.array([[2, 1, 2, 1, 2, 3]]), samples, 1.5, 2.5).ravel() == pytest.approx([0.2, 0.6])


def test_one_source_with_no_good_target_rejects_the_edge():
    assert edge_boxes(np.array([[1, 1], [2, 2]]), np.array([[0.0], [1.0]]), 1.5, 2.5) is None


@pytest.mark.parametrize("axes", [2, 3])
def test_neighbours_interpolate_their_samples_without_a_jump(axes):
    samples = parameter_samples(SOURCE_SAMPLES, axes)

    def interpolated(point):
        nearest, weights = nearest_samples(samples, point)
        assert weights.min() >= 0
        assert weights.sum() == pytest.approx(1)
        return weights @ samples[nearest]

    assert interpolated(samples[7]) == pytest.approx(samples[7], abs=1e-6)
    line = [interpolated(point) for point in np.linspace(np.full(axes, 0.2), np.full(axes, 0.8), 1500)]
    assert np.abs(np.diff(line, axis=0)).max() < 0.03
