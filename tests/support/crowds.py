"""Floors and scenarios for the crowd's tests, and ways to measure a crowd."""

import numpy as np
import shapely

from scenes.crowd.floor import to_world
from tests.support.scenes import points_of

HALL = shapely.box(0, 0, 14, 10)
ROOM = "POLYGON ((0 0, 12 0, 12 8, 0 8, 0 0))"
TWO_PEOPLE = """
obstacles = [[[5, 3.5], [6, 3.5], [6, 4.5], [5, 4.5]]]

[[people]]
start = [1, 1.5]
goal = [10, 1.5]
facing = 90

[[people]]
name = "Ada"
start = [1, 6.5]
goal = [10, 6.5]
arrive = [12, 14]
"""


def write_room(folder, people=TWO_PEOPLE, floor=ROOM):
    """Writes a scenario and its floor, and returns the scenario's path."""
    (folder / "room.wkt").write_text(floor)
    (folder / "room.toml").write_text(f'floor = "room.wkt"\n{people}', encoding="utf-8")
    return folder / "room.toml"


def random_floor(random):
    """The hall, with four pillars in it."""
    centres, radii = shapely.points(random.uniform((3, 2), (11, 8), (4, 2))), random.uniform(0.2, 0.8, 4)
    return HALL.difference(shapely.union_all(shapely.buffer(centres, radii, quad_segs=1)))


def joint_positions(scene, name, times):
    """The world positions (times, people, 3) of everyone's joint `name`."""
    points = points_of(scene, np.atleast_1d(times))
    return points.positions[:, :, points.names.index(name)]


def to_floor_plan(positions):
    return positions[..., ::2] * (1, -1)


def ray_at(scene, point, height=0.0):
    """A ray from above and to the south, which passes `height` over a point of the floor plan."""
    direction = np.array([0, -0.8, -0.6])
    return to_world(np.array(point), scene.crowd.origin, height) - 20 * direction, direction
