"""Waypoints, and the routes along them."""

import numpy as np
import pytest
import shapely

from scenes.crowd.planning.collision import build_wall_grid
from scenes.crowd.planning.roadmap import ROUTE_SPACING, build_roadmap, build_route


@pytest.mark.parametrize("seed", range(5))
def test_the_roadmap_finds_a_narrow_door_in_a_large_floor(seed):
    floor = shapely.box(0, 0, 80, 80).difference(shapely.box(40, 0, 41, 70).union(shapely.box(40, 70.7, 41, 80)))
    waypoints = build_roadmap(floor, np.random.default_rng(seed)).find_path(np.array([5.0, 5]), np.array([75.0, 5]))
    line = shapely.LineString(waypoints)
    assert floor.buffer(-0.25).contains(line) and line.length < 1.06 * 2 * np.hypot(35, 65)


def test_opposite_routes_through_a_corridor_each_keep_to_their_right():
    walls, waypoints = build_wall_grid(shapely.box(0, -1.5, 40, 1.5)), np.array([(1.0, 0), (39, 0)])
    east, west = (build_route(points, walls, 2.0) for points in (waypoints, waypoints[::-1]))
    assert east[[0, -1]] == pytest.approx(waypoints)
    assert np.linalg.norm(np.diff(east, axis=0), axis=1) == pytest.approx(ROUTE_SPACING, abs=0.005)
    assert -1 <= east[:, 1].min() <= -0.75
    assert 0.75 <= west[:, 1].max() <= 1
