"""Finds free places on a floor for people to start from and go to."""

from collections.abc import Sequence

import numpy as np
import shapely

from scenes.crowd.floors import polygons, random_points
from scenes.crowd.scenario import Goal, Person, Point, Scenario
from viewer.errors import UserError

CLEARANCE = 0.39  # metres from walls; the hips need less
APART = 1.3  # leaves room to pass between two people


def open_ground(scenario: Scenario, clearance: float = CLEARANCE) -> shapely.Geometry:
    return scenario.floor.difference(shapely.union_all(scenario.obstacles)).buffer(-clearance, 2)


def scattered(
    area: shapely.Geometry, count: int, random: np.random.Generator, taken: Sequence[Point] = (), apart: float = APART
) -> list[Point]:
    """Up to `count` points, apart from each other and from those `taken`."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    if not len(triangles):
        return []
    points = random_points(triangles, 30 * count + 100, random).round(2)
    kept = [complex(*point) for point in taken]
    held, first = np.array(kept + [np.inf] * count, complex), len(kept)
    for point in points @ (1, 1j):
        if len(kept) < first + count and np.abs(held - point).min() >= apart:
            held[len(kept)] = point
            kept.append(complex(point))
    return [(point.real, point.imag) for point in kept[first:]]


def places_taken(scenario: Scenario) -> list[Point]:
    return [place for person in scenario.people for place in (person.start, *(goal.at for goal in person.goals))]


def wanderers(scenario: Scenario, count: int, random: np.random.Generator) -> list[Person]:
    """Up to `count` people who cross the largest open part of the floor, and wait in no doorway."""
    area = max(polygons(open_ground(scenario)), key=shapely.area, default=shapely.Polygon())
    for room in (area.buffer(-0.7), area):
        if len(places := scattered(room, 2 * count, random, places_taken(scenario))) > 1:
            return [Person(start, (Goal(goal),)) for start, goal in zip(places[::2], places[1::2], strict=False)]
    raise UserError("there is no room for anyone more. Check that the plan is in metres, or remove someone.")


def goal_near(scenario: Scenario, start: Point, random: np.random.Generator) -> Point:
    """A few steps away, or `start` itself if there is no room."""
    here = shapely.Point(start)
    around = polygons(open_ground(scenario).intersection(here.buffer(6)))
    room = min(around, key=here.distance, default=shapely.Polygon())
    return (scattered(room.buffer(-0.3), 1, random, [start, *places_taken(scenario)]) or [start])[0]
