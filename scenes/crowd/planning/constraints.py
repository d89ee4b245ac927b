"""Turns a scenario into the planner's constraints: the free floor, where people stand, and the trips between.

A scenario that cannot be met, whatever the rest of the crowd does, is refused here.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from scenes.crowd.floor import complex_to_points
from scenes.crowd.planning.collision import STANDING_SEPARATION, STANDING_WALL_CLEARANCE
from scenes.crowd.planning.roadmap import Roadmap, path_length
from scenes.crowd.scenario import MAX_SECONDS, SEAT_FOOTPRINT, Goal, Interval, Point, Scenario
from viewer.errors import UserError
from viewer.motion.graph.graph import MotionGraph
from viewer.motion.graph.props import BOX_AHEAD, BOX_SIZE

SCALES = (0.9, 1.06)  # the range of people's sizes, against the humanoid
SITTER_SCALES = (0.98, 1.02)  # narrow, so that one height of seat suits them all
MAX_TRIP_SPEED = 3.2  # metres a second
START_STOP_TIME = 2.0  # seconds that starting, turning and stopping add to a walk
TIMED_SPEED_FRACTION = 0.88  # of the preferred speed, for a trip with a window, so that delays can be made up


class StandingPoint(NamedTuple):
    """Where a person stands to take a goal's pose: on the goal, in front of its seat, or before its box."""

    point: np.ndarray
    heading: float | None  # None for any


@dataclass(frozen=True, eq=False)
class Trip:
    """The way to one person's next goal: a walk from standing to standing, with perhaps an action either side."""

    goal: Goal
    start: np.ndarray  # the walk's first placement
    end: np.ndarray  # and its last
    waypoints: np.ndarray
    edges_before: tuple[int, ...]  # rising from a seat
    edges_after: tuple[int, ...]  # sitting down, lifting or setting down
    action_time: float  # the seconds that those edges take
    is_carrying: bool  # during the walk
    speed: float  # preferred, in metres a second

    def estimate_timing(self, ready: float, window: Interval | None) -> tuple[float, float, float]:
        """The departure time, speed and arrival time to aim for, if the person may leave from the time `ready`."""
        length, overhead = path_length(self.waypoints), self.action_time + START_STOP_TIME
        unhurried = ready + overhead + length / self.speed
        if window is None or window[0] + 2 < unhurried < window[1] - 3 - 0.15 * (unhurried - ready):
            return ready, self.speed, unhurried
        earliest, latest = window
        width = min(latest - earliest, 60)
        arrival = float(np.clip(unhurried, earliest + min(0.6 * width, 2.5), latest - min(0.3 * width, 2)))
        needed = length / max(arrival - ready - overhead, 0.1)
        speed = float(np.clip(needed, TIMED_SPEED_FRACTION * self.speed, MAX_TRIP_SPEED))
        return max(arrival - overhead - length / speed, ready), speed, arrival


class CrowdConstraints:
    """The floor as the planner sees it, and where on it everyone must stand. Refuses points with too little room."""

    def __init__(self, scenario: Scenario, graph: MotionGraph, seed: int) -> None:
        self._scenario, self._graph = scenario, graph
        floor = scenario.floor.difference(shapely.union_all(scenario.obstacles))
        fractions = np.random.default_rng(seed).beta(2, 2, len(scenario.people))
        sits = [any(goal.pose == "sit" for goal in person.goals) for person in scenario.people]
        self.scales = np.where(sits, *(np.interp(fractions, (0, 1), limits) for limits in (SITTER_SCALES, SCALES)))
        self._standing_points: list[list[StandingPoint]] = [[] for _ in scenario.people]  # for each goal
        footprints, kept_free = [], []
        for person, scale, points in zip(scenario.people, self.scales, self._standing_points, strict=True):
            for previous, goal in zip((person.start, *(goal.at for goal in person.goals)), person.goals, strict=False):
                points.append(standing := _find_standing_point(goal, previous, scale, graph, floor))
                if goal.pose != "stand":
                    footprints.append(_prop_footprint(goal, standing.heading or 0, scale))
                if goal.has_box:  # whoever comes for the box next may stand at its corner
                    kept_free.append(shapely.Point(standing.point).buffer(STANDING_WALL_CLEARANCE + 0.01))
        self.free_floor = floor.difference(shapely.union_all(footprints).difference(shapely.union_all(kept_free)))
        self._check_wall_clearance(floor)
        self._check_separation()

    def build_trips(self, index: int, roadmap: Roadmap, random: np.random.Generator) -> list[Trip]:
        """The trips of person `index`, one for each goal. Refuses a goal that cannot be reached, or not in time."""
        graph, person, trips, earliest = self._graph, self._scenario.people[index], list[Trip](), 0.0
        speed = person.speed or self.scales[index] * min(_brisk_speed(graph) / 1.35, 1) * random.uniform(1.15, 1.4)
        (point, heading), is_carrying = StandingPoint(np.array(person.start), person.facing), False
        for number, (goal, target) in enumerate(zip(person.goals, self._standing_points[index], strict=True)):
            label = self._scenario.goal_label(index, number)
            if (waypoints := roadmap.find_path(point, target.point)) is None:
                raise UserError(f"{label} cannot be reached. No way to it is 0.65 m wide. Move it, or open a door.")
            length = path_length(waypoints)
            first_heading, last_heading = (np.arctan2(y, x) for x, y in np.diff(waypoints, axis=0)[[0, -1]])
            start = np.append(point, first_heading + random.uniform(-0.6, 0.6) if heading is None else heading)
            last_heading = last_heading if length > 0.3 else start[2]
            end = np.append(target.point, last_heading if target.heading is None else target.heading)
            before = tuple(graph.edges_of_kind("rise")[:1]) if trips and trips[-1].goal.pose == "sit" else ()
            after = tuple(graph.edges_of_kind(goal.pose)[:1]) if goal.pose != "stand" else ()
            action_time = graph.durations[[*before, *after]].sum()
            trips.append(Trip(goal, start, end, waypoints, before, after, action_time, is_carrying, speed))

            earliest += action_time + (length / MAX_TRIP_SPEED + 1 if length > 0.01 else 0)
            if earliest > (goal.arrive[1] if goal.arrive else MAX_SECONDS):
                problem = f"is {length:.0f} m away, and even a runner could not be there before {earliest:.1f} s"
                raise UserError(f"{label} {problem}. Make its window later, or move it nearer.")
            earliest = goal.stay_end(earliest)
            point, heading, is_carrying = target.point, end[2], goal.is_carrying_after(is_carrying)
        return trips

    def _check_wall_clearance(self, floor: shapely.Geometry) -> None:
        """Refuses a start or a goal that is off `floor`, which has no seats or boxes cut out, or too near an edge."""
        rows: list[tuple[str, Point, Point | np.ndarray]] = []  # a label, the point as given, and the one stood on
        for index, person in enumerate(self._scenario.people):
            rows.append((f"{self._scenario.person_label(index)}: the start", person.start, person.start))
            for number, standing in enumerate(self._standing_points[index]):
                rows.append((self._scenario.goal_label(index, number), person.goals[number].at, standing.point))
        given, stood_on = (shapely.points(np.array([row[column] for row in rows]).reshape(-1, 2)) for column in (1, 2))
        standable = self.free_floor.buffer(-STANDING_WALL_CLEARANCE + 0.005)
        shapely.prepare([floor, standable])
        off_floor = "is inside a wall or an obstacle, or off the floor"
        no_room = f"leaves no room to stand: that needs {STANDING_WALL_CLEARANCE} m from walls, seats and boxes"
        for problem, area, points in ((off_floor, floor, given), (no_room, standable, stood_on)):
            for row in np.flatnonzero(~shapely.contains(area, points)):
                label, (x, y), _ = rows[row]
                raise UserError(f"{label} at ({x:g}, {y:g}) {problem}. Move it.")

    def _check_separation(self) -> None:
        """Refuses starts or last goals that overlap. Goals on the way may be shared, by visiting at different times."""
        people, label = self._scenario.people, self._scenario.person_label
        ends = [
            (standing[-1].point if person.goals[-1].has_box else person.goals[-1].at) if standing else person.start
            for person, standing in zip(people, self._standing_points, strict=True)
        ]
        for name, listed in (("start", [person.start for person in people]), ("last goal", ends)):
            points = np.array(listed, float).reshape(-1, 2)
            distances, nearest = KDTree(points).query(points, [1, 2])
            for index in np.flatnonzero(distances[:, 1] < STANDING_SEPARATION - 1e-6).tolist():
                other = label(next(int(near) for near in nearest[index] if near != index))
                problem = f"the {name} is {distances[index, 1]:.2f} m from that of {other}, so they would overlap"
                raise UserError(f"{label(index)}: {problem}. Leave {STANDING_SEPARATION} m between them.")


def _brisk_speed(graph: MotionGraph) -> float:
    """The speed of the graph's faster walks. A library may have only a stroll, and more than that would be a run."""
    walks = graph.edges_of_kind("walk")
    return float(np.percentile(np.hypot(*graph.displacements[walks].T[:2]) / graph.durations[walks], 85))


def _find_standing_point(
    goal: Goal, previous: Point, scale: float, graph: MotionGraph, floor: shapely.Geometry
) -> StandingPoint:
    """Where to stand for `goal`. If it has no facing, a seat or a box is approached from the side with most room."""
    if goal.pose == "stand":
        return StandingPoint(np.array(goal.at, float), goal.facing)
    sitting_offset = complex(*graph.displacements[graph.edges_of_kind("sit")[0], :2])
    offset = scale * (sitting_offset if goal.pose == "sit" else BOX_AHEAD)  # to the goal, in the person's own space
    direct = np.angle((complex(*goal.at) - complex(*previous)) * offset.conjugate())
    headings = np.array([goal.facing]) if goal.facing is not None else direct + np.arange(16) * np.pi / 8
    points, best = complex_to_points(complex(*goal.at) - offset * np.exp(1j * headings)), 0
    if len(points) > 1:
        shapes = shapely.points(points)
        clearances = np.minimum(shapely.distance(floor.boundary, shapes), 0.7) * shapely.contains(floor, shapes)
        best = int(np.argmax(clearances + 0.01 * np.cos(headings - direct)))  # ties go to the most direct
    return StandingPoint(points[best], float(headings[best]))


def _prop_footprint(goal: Goal, heading: float, scale: float) -> shapely.Polygon:
    """The floor that a goal's seat or box covers."""
    half_width, _, half_depth = scale * np.array(BOX_SIZE) / 2
    back, front, side = SEAT_FOOTPRINT if goal.pose == "sit" else (-half_depth, half_depth, half_width)
    corners = np.array([back, front, front, back]) + side * np.array([-1j, -1j, 1j, 1j])
    return shapely.Polygon(complex_to_points(complex(*goal.at) + np.exp(1j * heading) * corners))
