"""Geometry on the floor plan: its polygons, its place in the world, and random points for people to stand on."""

from collections.abc import Sequence

import numpy as np
import shapely

from scenes.crowd.scenario import Goal, Person, Point, Scenario
from viewer.errors import UserError
from viewer.math import quaternions as quat

WALL_MARGIN = 0.39  # metres between a random point and a wall, which is more than the hips need
MIN_GAP = 1.3  # metres between random points, which leaves room to pass between two people


def to_world(points: np.ndarray, origin: np.ndarray | float = 0.0, height: float = 0.0) -> np.ndarray:
    """The positions (..., 3) of points or placements. The floor plan's point `origin` becomes the world's."""
    x, y = np.moveaxis(np.asarray(points, float)[..., :2] - origin, -1, 0)
    return np.stack([x, np.full_like(x, height), -y], axis=-1)


def heading_rotations(headings: np.ndarray) -> np.ndarray:
    """The rotations (..., 4) that turn a figure facing +Z to `headings`, in radians anticlockwise from the plan's
    +x."""
    return quat.about_axis(quat.Y, headings + np.pi / 2)


def complex_to_points(numbers: np.ndarray) -> np.ndarray:
    """The points (count, 2) of `numbers` that are x + iy."""
    return np.column_stack([numbers.real, numbers.imag])


def flatten_parts(shape: shapely.Geometry) -> list[shapely.Geometry]:
    """The shapes that are not empty in a collection, however deeply it is nested."""
    if hasattr(shape, "geoms"):
        return [part for member in shape.geoms for part in flatten_parts(member)]
    return [] if shape.is_empty else [shape]


def polygons_in(shape: shapely.Geometry) -> list[shapely.Polygon]:
    return [part for part in flatten_parts(shape) if isinstance(part, shapely.Polygon)]


def line_segments(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The segments (count, 2, 2) of an array of shapely's lines, and the index of the line that each belongs to."""
    points, owners = shapely.get_coordinates(lines, return_index=True)
    is_segment = owners[:-1] == owners[1:]
    return np.stack([points[:-1], points[1:]], axis=1)[is_segment], owners[1:][is_segment]


def triangulate(area: shapely.Geometry | list[shapely.Polygon]) -> np.ndarray:
    """The constrained Delaunay triangles of an area, as an array of shapely's polygons."""
    return shapely.get_parts(shapely.constrained_delaunay_triangles(area))


def sample_triangles(triangles: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Random points (count, 2), uniform over the area of `triangles`."""
    corners, areas = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3], shapely.area(triangles)
    chosen = corners[random.choice(len(areas), count, p=areas / areas.sum())]
    return np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), count), chosen)


def free_area(scenario: Scenario, margin: float = WALL_MARGIN) -> shapely.Geometry:
    """The part of the floor that is at least `margin` metres from walls and obstacles."""
    return scenario.floor.difference(shapely.union_all(scenario.obstacles)).buffer(-margin, 2)


def scatter_points(
    area: shapely.Geometry, count: int, random: np.random.Generator, used: Sequence[Point] = (), gap: float = MIN_GAP
) -> list[Point]:
    """Up to `count` random points, at least `gap` from each other and from those `used`, by rejection sampling."""
    if not len(triangles := triangulate(area)):
        return []
    kept, end = np.array([complex(*point) for point in used] + [np.inf] * count, complex), len(used)
    for point in sample_triangles(triangles, 30 * count + 100, random).round(2) @ (1, 1j):
        if end < len(kept) and np.abs(kept - point).min() >= gap:
            kept[end], end = point, end + 1
    return [(point.real, point.imag) for point in kept[len(used) : end].tolist()]


def random_people(scenario: Scenario, count: int, random: np.random.Generator) -> list[Person]:
    """Up to `count` new people who cross the largest part of the free floor. If there is room, none stops in a door."""
    largest = max(polygons_in(free_area(scenario)), key=shapely.area, default=shapely.Polygon())
    for area in (largest.buffer(-0.7), largest):
        if len(points := scatter_points(area, 2 * count, random, scenario.used_points)) > 1:
            return [Person(start, (Goal(goal),)) for start, goal in zip(points[::2], points[1::2], strict=False)]
    raise UserError("there is no room for anyone more. Check that the plan is in metres, or remove someone.")


def random_goal_near(scenario: Scenario, start: Point, random: np.random.Generator) -> Point:
    """A free point a few steps from `start`, or `start` itself if there is none."""
    centre = shapely.Point(start)
    nearby = polygons_in(free_area(scenario).intersection(centre.buffer(6)))
    area = min(nearby, key=centre.distance, default=shapely.Polygon())
    return (scatter_points(area.buffer(-0.3), 1, random, [start, *scenario.used_points]) or [start])[0]
