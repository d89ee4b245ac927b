"""Reads and writes scenario files, which are TOML with angles in degrees, and the WKT floor plans that they name."""

import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
import shapely

from scenes.crowd.floor import flatten_parts, polygons_in
from scenes.crowd.scenario import MAX_COORDINATE, MAX_PEOPLE, MAX_SECONDS, Goal, GoalPose, Person, Point, Scenario
from viewer.errors import UserError, check_range, error_prefix, quote
from viewer.storage.atomic import atomic_write
from viewer.storage.documents import DocumentFormat, from_table
from viewer.storage.files import MEGABYTE, read_text

MAX_BYTES = 5 * MEGABYTE  # of either file
MAX_GOALS = 20_000  # of everyone together
MAX_OBSTACLES = 2000
MAX_CORNERS = 100_000  # of a floor or an obstacle
MAX_SIZE = 2000.0  # metres across a floor or an obstacle
MAX_NESTING = 32  # of the brackets in WKT
SPEED_RANGE = (0.3, 5.0)  # metres a second
FORMAT = DocumentFormat("scenario", 1, needs_header=False, max_bytes=MAX_BYTES)

Table = dict[str, Any]


@dataclass(frozen=True)
class _StoredScenario:
    floor: Path
    title: str = ""
    obstacles: tuple[str | list[Point], ...] = ()
    people: tuple[Table, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _GoalKeys:
    """The keys of a goal besides its point. Someone with one goal has them in their own table."""

    facing: float | None = None
    arrive: tuple[float, float] | None = None
    pose: str = "stand"
    stay: float = 0.0


@dataclass(frozen=True)
class _StoredGoal(_GoalKeys):
    at: Point


@dataclass(frozen=True)
class _StoredPerson(_GoalKeys):
    start: Point
    goal: Point | None = None
    goals: tuple[Table, ...] = ()
    start_facing: float | None = None
    speed: float | None = None
    name: str = ""


def read_scenario(path: Path) -> Scenario:
    """Reads a scenario and its floor. An error names the file, and the person, goal or obstacle at fault."""
    table = FORMAT.read(path)
    with error_prefix(path):
        stored = from_table(_StoredScenario, table, path.resolve().parent)
        if not stored.people:
            raise UserError("nobody is in it. Add a [[people]] table with a start and a goal.")
        check_counts(people=len(stored.people), obstacles=len(stored.obstacles))
        people = tuple(_parse_person(number, table) for number, table in enumerate(stored.people, 1))
        check_counts(goals=sum(len(person.goals) for person in people))
        obstacles = [_parse_obstacle(number, shape) for number, shape in enumerate(stored.obstacles, 1)]
    return Scenario(stored.title or path.stem, read_floor(stored.floor), people, tuple(itertools.chain(*obstacles)))


def read_floor(path: Path) -> shapely.Geometry:
    """Reads the walkable area from a WKT file."""
    text = read_text(path, MAX_BYTES)
    with error_prefix(path):
        return _parse_wkt(text)


def write_scenario(path: Path, scenario: Scenario) -> None:
    """Writes a scenario, with its floor in a file beside it. A file that has a different floor is never replaced."""
    names = (f"{path.stem}{f'-{number}' * (number > 1)}.wkt" for number in itertools.count(1))
    floor = next(file for file in map(path.with_name, names) if not file.exists() or _has_floor(file, scenario.floor))
    if not floor.exists():
        with atomic_write(floor) as draft:
            draft.write_text(shapely.to_wkt(scenario.floor, rounding_precision=-1) + "\n", encoding="utf-8")
    FORMAT.write(path, {"title": scenario.title, "floor": floor.name} | scenario_table(scenario))


def scenario_table(scenario: Scenario) -> Table:
    """The people and obstacles of a scenario, as its file holds them."""
    obstacles = [shapely.to_wkt(obstacle) for obstacle in scenario.obstacles]
    return _without_none(obstacles=obstacles or None, people=[_person_table(person) for person in scenario.people])


def describe(path: Path) -> Table:
    """What `beatstage info` prints about a scenario or a floor plan."""
    is_floor_plan = path.suffix.lower() == ".wkt"
    scenario = Scenario(path.stem, read_floor(path), ()) if is_floor_plan else read_scenario(path)
    (left, bottom, right, top), goals = scenario.floor.bounds, scenario.goals
    return {
        "kind": "floor plan" if is_floor_plan else "scenario",
        "title": scenario.title,
        "size": [right - left, top - bottom],
        "area": scenario.floor.area,
        "obstacles": len(scenario.obstacles),
        "people": len(scenario.people),
        "goals": len(goals),
        "timed_goals": sum(goal.arrive is not None for goal in goals),
        "seats": len({goal.at for goal in goals if goal.pose == "sit"}),
        "lifts": sum(goal.pose == "lift" for goal in goals),
    }


def check_counts(people: int = 0, goals: int = 0, obstacles: int = 0) -> None:
    """Refuses a scenario that is over any of its limits."""
    counts = {"people": (people, MAX_PEOPLE), "goals": (goals, MAX_GOALS), "obstacles": (obstacles, MAX_OBSTACLES)}
    for name, (count, limit) in counts.items():
        if count > limit:
            raise UserError(f"{count:,} {name} are over the limit of {limit:,}. Remove some.")


def _parse_person(number: int, table: Table) -> Person:
    name = table.get("name")
    with error_prefix(f"person {number}" + (f" ({name[:40]})" if name and isinstance(name, str) else "")):
        stored = from_table(_StoredPerson, table, Path())
        if stored.goals and (misplaced := table.keys() & {"goal", *vars(_GoalKeys())}):
            raise UserError(f"{min(misplaced)} cannot stand beside goals. Move it into one of the goals.")
        goals = [] if stored.goal is None else [_parse_goal(stored.goal, stored)]
        for goal_number, goal_table in enumerate(stored.goals, 1):
            with error_prefix(f"goal {goal_number}"):
                goal = from_table(_StoredGoal, goal_table, Path())
                goals.append(_parse_goal(goal.at, goal))
        if not goals:
            raise UserError("there is no goal. Add goal = [x, y], or [[people.goals]] tables.")
        _check_box_order(goals)
        if stored.speed is not None:
            check_range("speed", stored.speed, *SPEED_RANGE)
        facing = _parse_angle("start_facing", stored.start_facing)
        return Person(_parse_point("start", stored.start), tuple(goals), facing, stored.speed, stored.name)


def _parse_goal(at: Point, keys: _GoalKeys) -> Goal:
    pose = cast(GoalPose, keys.pose.strip().lower().replace("_", " ").replace("-", " "))
    if pose not in get_args(GoalPose):
        raise UserError(f"there is no pose {quote(keys.pose)}. Use {', '.join(get_args(GoalPose))}.")
    check_range("stay", keys.stay, 0, MAX_SECONDS)
    if window := keys.arrive:
        for time in window:
            check_range("arrive", time, 0, MAX_SECONDS)
        if window[0] > window[1]:
            raise UserError(f"arrive = [{window[0]:g}, {window[1]:g}] ends before it starts. Give the earlier first.")
    return Goal(_parse_point("the goal", at), _parse_angle("facing", keys.facing), window, pose, keys.stay)


def _check_box_order(goals: list[Goal]) -> None:
    is_carrying = False
    for number, goal in enumerate(goals, 1):
        if goal.pose == "set down" and not is_carrying:
            raise UserError(f'goal {number} sets down a box that was never lifted. Put a "lift" before it.')
        if goal.pose in ("lift", "sit") and is_carrying:
            raise UserError(f'goal {number} is to {goal.pose} with a box in hand. Put a "set down" before it.')
        is_carrying = goal.is_carrying_after(is_carrying)


def _parse_point(name: str, point: Point) -> Point:
    if not all(abs(number) < MAX_COORDINATE for number in point):
        raise UserError(f"{name} cannot be {list(point)}. Give x and y in metres.")
    return point


def _parse_angle(name: str, degrees: float | None) -> float | None:
    if degrees is None:
        return None
    check_range(name, degrees, -3600, 3600)
    return math.radians(degrees)


def _parse_obstacle(number: int, shape: str | list[Point]) -> list[shapely.Polygon]:
    with error_prefix(f"obstacle {number}"):
        if isinstance(shape, str):
            return polygons_in(_parse_wkt(shape))
        if len(shape) < 3:
            raise UserError("it has too few corners. Give at least three.")
        return [_valid_union([shapely.Polygon([_parse_point("a corner", corner) for corner in shape])])]


def _parse_wkt(text: str) -> shapely.Geometry:
    """The union of the polygons in WKT. It may be in quotes, have an SRID in front, or have heights."""
    if np.cumsum([1 if bracket == "(" else -1 for bracket in re.findall(r"[()]", text)]).max(initial=0) > MAX_NESTING:
        raise UserError("the brackets are nested too deeply. Give one POLYGON or MULTIPOLYGON.")
    try:
        with np.errstate(invalid="ignore", over="ignore"):
            shape = shapely.force_2d(shapely.from_wkt(re.sub(r"(?i)^SRID=\d+;", "", text.strip().strip('"'))))
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        reason = str(error).split("Exception: ")[-1].strip()[:120]
        raise UserError(f"not a WKT polygon: {reason}. Write one as POLYGON ((0 0, 9 0, 9 6, 0 0)).") from None
    parts = flatten_parts(shape)
    if other := next((part for part in parts if not isinstance(part, shapely.Polygon)), None):
        raise UserError(f"{quote(other.wkt)} is not an area. Give only polygons.")
    return _valid_union(parts)


def _valid_union(polygons: list[shapely.Polygon]) -> shapely.Geometry:
    """The union of `polygons`, which are refused if they are invalid or over a limit."""
    corners = shapely.get_coordinates(polygons)
    if not len(corners):
        raise UserError("the polygon is empty. Give it at least three corners.")
    if len(corners) > MAX_CORNERS:
        raise UserError(f"{len(corners):,} corners are over the limit of {MAX_CORNERS:,}. Simplify the plan.")
    if not np.abs(corners).max() < MAX_COORDINATE:
        raise UserError("a corner is not a number, or is too large. Give each in metres.")
    if (size := np.ptp(corners, axis=0).max()) > MAX_SIZE:
        raise UserError(f"it is {size:,.0f} m across, over the limit of {MAX_SIZE:,.0f} m. Give its corners in metres.")
    for polygon in polygons:
        if not polygon.is_valid:
            reason, _, where = shapely.is_valid_reason(polygon).rstrip("]").partition("[")
            near = ", ".join(f"{round(float(number), 2):.10g}" for number in where.split())
            raise UserError(f"the polygon is invalid: {reason.lower()} at ({near}). Redraw it there.")
    return polygons[0] if len(polygons) == 1 else shapely.union_all(polygons)


def _has_floor(file: Path, floor: shapely.Geometry) -> bool:
    try:
        return bool(read_floor(file).equals(floor))
    except UserError:
        return False


def _person_table(person: Person) -> Table:
    facing = _degrees(person.facing)
    table = _without_none(name=person.name or None, start=person.start, start_facing=facing, speed=person.speed)
    if len(person.goals) == 1:
        return table | {"goal": person.goals[0].at} | _goal_keys(person.goals[0])
    return table | {"goals": [{"at": goal.at} | _goal_keys(goal) for goal in person.goals]}


def _goal_keys(goal: Goal) -> Table:
    pose = None if goal.pose == "stand" else goal.pose
    return _without_none(facing=_degrees(goal.facing), arrive=goal.arrive, pose=pose, stay=goal.stay or None)


def _degrees(radians: float | None) -> float | None:
    return None if radians is None else round(math.degrees(radians), 6)


def _without_none(**values: Any) -> Table:
    return {key: value for key, value in values.items() if value is not None}
