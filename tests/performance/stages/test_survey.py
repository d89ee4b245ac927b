"""Finding the scale, the floor and the walls of scenery."""

import numpy as np
import pytest

from tests.support.scenery import BALL, SceneryBuilder
from viewer.performance.stages.imported import read_stage
from viewer.performance.stages.survey import cast_rays, find_walls


@pytest.fixture
def survey(tmp_path):
    return lambda file: read_stage(file.write(tmp_path / "stage.gltf")).survey


@pytest.mark.parametrize("seed", range(6))
def test_the_floor_of_a_room_is_found_in_any_unit_and_at_any_origin(survey, seed):
    random, unit = np.random.default_rng(seed), (1, 100, 1000)[seed % 3]
    origin, size = (
        random.choice([-1, 1], 3) * random.uniform(20, 60, 3) * unit,
        random.uniform((6, 2.5, 6), (14, 6, 14)),
    )
    found = survey(SceneryBuilder(translation=origin.tolist(), scale=[unit] * 3).room(*size))
    assert found.scale == 1 / unit
    np.testing.assert_allclose(found.spot / unit, origin / unit, atol=0.01)


@pytest.mark.parametrize(
    ("file", "height"),
    [
        (SceneryBuilder().box((0, -0.1, 0), (60, 0.2, 60)).box((0, 0.5, 0), (8, 1, 6)), 1),
        (SceneryBuilder().box((0, -0.1, 0), (60, 0.2, 60)).box((0, 1.5, 0), (8, 3, 6)), 3),
        (SceneryBuilder().box((0, 0, 0), (9, 4, 9), doubleSided=True), -2),
        (SceneryBuilder().box((0, 0, 0), (9, 4, 9), inward=True), -2),
        (SceneryBuilder().box((0, 4.5, 0), (8, 1, 8)).box((0, 0, 0), (900, 900, 900), BALL, inward=True), 5),
    ],
    ids=["platform", "high platform", "two-sided room", "one-sided room", "under a sky dome"],
)
def test_performers_stand_where_one_would(survey, file, height):
    found = survey(file)
    np.testing.assert_allclose([*found.spot, found.scale], (0, height, 0, 1), atol=1e-4)


def test_they_keep_clear_of_a_pillar_in_the_middle_and_only_a_far_crate_casts_a_shadow(survey):
    found = survey(SceneryBuilder().room(14, 4, 14).box((0, 1.4, 0), (1, 2.8, 1)).box((6, 0.5, 6), (1, 1, 1)))
    assert 2.4 < np.hypot(*found.spot[[0, 2]]) < 4.5 and found.spot[1] == pytest.approx(0, abs=1e-4)
    assert found.is_prop.sum() == 12


def test_a_miniature_is_enlarged_and_a_set_that_faces_away_is_turned(survey):
    file = SceneryBuilder(scale=[0.05] * 3).box((0, -0.1, 0), (10, 0.2, 6)).box((0, 2, 3), (10, 4, 0.2))
    found = survey(file.box((-4.9, 2, 0), (0.2, 4, 6)).box((4.9, 2, 0), (0.2, 4, 6)))
    assert (found.scale, abs(found.yaw)) == pytest.approx((24, np.pi))


def test_walls_and_ceiling_are_found_but_not_a_microphone_stand(survey):
    found = survey(SceneryBuilder().room(8, 3, 10).box((0, 0.8, 2.9), (0.05, 1.6, 0.05)))
    proxy = np.concatenate([found.building_proxy, found.props_proxy])
    walls = {tuple(plane[:3].round(2)): -plane[3] for plane in find_walls(proxy, np.zeros(3))}
    inner_faces = {(1, 0, 0): 4, (-1, 0, 0): 4, (0, 1, 0): 3, (0, 0, 1): 5, (0, 0, -1): 5}
    assert walls.keys() == inner_faces.keys()
    assert all(distance - 0.3 < walls[normal] <= distance for normal, distance in inner_faces.items())


def test_rays_hit_the_nearest_triangle_as_solving_for_each_would():
    random = np.random.default_rng(0)
    corners, start, rays = random.uniform(-5, 5, (12, 3, 3)), random.normal(size=3), random.normal(size=(200, 3))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    expected = np.full(len(rays), np.inf)
    for a, b, c in corners:
        systems = np.stack(np.broadcast_arrays(a - b, a - c, rays), axis=-1)
        u, v, t = np.linalg.solve(systems, a - start).T
        expected = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), np.minimum(t, expected), expected)
    assert 20 < np.isfinite(expected).sum() < 190
    np.testing.assert_allclose(cast_rays(corners, start, rays)[0], expected, rtol=1e-3)
