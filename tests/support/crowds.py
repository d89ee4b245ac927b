"""A small room with two people in it, and ways to look at a crowd."""

import numpy as np

from scenes.crowd.bodies import in_world

ROOM = "POLYGON ((0 0, 12 0, 12 8, 0 8, 0 0))"
TWO = """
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


def write_room(folder, people=TWO, floor=ROOM):
    (folder / "room.wkt").write_text(floor)
    (folder / "room.toml").write_text(f'floor = "room.wkt"\n{people}', encoding="utf-8")
    return folder / "room.toml"


def joint(scene, name, times):
    """(times, people, 3) in the world."""
    points = scene.points(np.atleast_1d(np.asarray(times, float)))
    return points.positions[:, :, points.names.index(name)]


def on_plan(world):
    return world[..., ::2] * (1, -1)


def ray_at(scene, place, height=0.0):
    """From above and to the south, through a point over the plan."""
    direction = np.array([0, -0.8, -0.6])
    return in_world(np.array(place), scene.production.maquette.origin, height) - 20 * direction, direction
