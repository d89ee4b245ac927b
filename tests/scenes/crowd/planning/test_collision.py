"""Collisions with walls and with people."""

import numpy as np
import pytest
import shapely

from scenes.crowd.planning.collision import FOREVER, MAX_CLEARANCE, ReservationTable, build_wall_grid, wall_clearance
from tests.support.crowds import random_floor


@pytest.mark.parametrize("seed", range(5))
def test_clearance_is_exact(seed):
    random = np.random.default_rng(seed)
    floor, points = random_floor(random), random.uniform((0, 0), (14, 10), (300, 2))
    walls = build_wall_grid(floor)
    expected = np.minimum(shapely.distance(floor.boundary, shapely.points(points)), MAX_CLEARANCE)
    assert [wall_clearance(walls, *point) for point in points] == pytest.approx(expected, abs=1e-6)


def test_people_who_cross_between_two_ticks_are_seen_to_collide():
    table = ReservationTable(2)
    table.set_track(0, np.array([(-0.35, 0.42), (0.35, 0.42)]), FOREVER)
    assert table.find_collisions(1, 0, np.zeros((2, 2))).tolist() == [[0, 0], [-1, -1]]
