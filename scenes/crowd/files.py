"""Scenario files: TOML that names a WKT floor plan. Angles in them are degrees."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, get_args

import shapely

from scenes.crowd.floors import FARTHEST, checked_area, parse_area, polygons, read_floor
from scenes.crowd.scenario import MAX_GOALS, MAX_PEOPLE, MAX_SECONDS, Goal, Person, Point, Pose, Scenario
from viewer.errors import UserError, check_range, quote
from viewer.storage.atomic import atomic_write
from viewer.storage.documents import DocumentFormat, from_table
from viewer.storage.files import MEGABYTE

FORMAT = DocumentFormat("scenario", 1, needs_header=False, max_bytes=5 * MEGABYTE)
SPEED_RANGE = (0.3, 5.0)  # metres a second
MAX_OBSTACLES = 2000

Table = dict[str, Any]


@dataclass(frozen=True)
class _StoredScenario:
    floor: Path
    title: str = ""
    obstacles: tuple[str | list[Point], ...] = ()
    people: tuple[Table, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _Demands:
    facing: float | None = None
    arrive: tuple[float, float] | None = None
    pose: str = "stand"
    stay: float = 0.0


@dataclass(frozen=True)
class _StoredGoal(_Demands):
    at: Point


@dataclass(frozen=True)
class _StoredPerson(_Demands):
    start: Point
    goal: Point | None = None
    goals: tuple[Table, ...] = ()
    start_facing: float | None = None
    speed: float | None = None
    name: str = ""


def read_scenario(path: Path) -> Scenario:
    table = FORMAT.read(path)
    with _about(str(path)):
        stored = from_table(_StoredScenario, table, path.resolve().parent)
        if not stored.people:
            raise UserError("nobody is in it. Add a [[people]] table with a start and a goal.")
        check_counts(len(stored.people), 0, len(stored.obstacles))
        people = tuple(_person(number, table) for number, table in enumerate(stored.people, 1))
        check_counts(len(people), sum(len(person.goals) for person in people), 0)
        obstacles = tuple(part for number, it in enumerate(stored.obstacles, 1) for part in _obstacle(number, it))
    return Scenario(stored.title or path.stem, read_floor(stored.floor), people, obstacles)


def write_scenario(path: Path, scenario: Scenario) -> None:
    """The floor goes beside it, and never over a different one."""
    plan = shapely.to_wkt(scenario.floor, rounding_precision=-1) + "\n"
    names = (f"{path.stem}{f'-{number}' * (number > 1)}.wkt" for number in itertools.count(1))
    floor = next(file for file in map(path.with_name, names) if not file.exists() or _holds(file, scenario.floor))
    if not floor.exists():
        with atomic_write(floor) as draft:
            draft.write_text(plan, encoding="utf-8")
    FORMAT.write(path, {"title": scenario.title, "floor": floor.name} | to_table(scenario))


def to_table(scenario: Scenario) -> Table:
    """All but the title and the floor."""
    obstacles = [shapely.to_wkt(obstacle) for obstacle in scenario.obstacles]
    return _given(obstacles=obstacles or None, people=[_person_table(person) for person in scenario.people])


def check_counts(people: int, goals: int, obstacles: int) -> None:
    counts = {"people": (people, MAX_PEOPLE), "goals": (goals, MAX_GOALS), "obstacles": (obstacles, MAX_OBSTACLES)}
    for what, (count, limit) in counts.items():
        if count > limit:
            raise UserError(f"{count:,} {what} are over the limit of {limit:,}. Remove some.")


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{subject}: {error}") from None


def _person(number: int, table: Table) -> Person:
    name = table.get("name")
    with _about(f"person {number}" + (f" ({name[:40]})" if name and isinstance(name, str) else "")):
        stored = from_table(_StoredPerson, table, Path())
        if stored.goals and (stray := table.keys() & {"goal", *vars(_Demands())}):
            raise UserError(f"{min(stray)} cannot stand beside goals. Move it into one of the goals.")
        goals = [] if stored.goal is None else [_goal(stored.goal, stored)]
        for count, each in enumerate(stored.goals, 1):
            with _about(f"goal {count}"):
                goal = from_table(_StoredGoal, each, Path())
                goals.append(_goal(goal.at, goal))
        if not goals:
            raise UserError("there is no goal. Add goal = [x, y], or [[people.goals]] tables.")
        _check_order(goals)
        if stored.speed is not None:
            check_range("speed", stored.speed, *SPEED_RANGE)
        facing = _radians("start_facing", stored.start_facing)
        return Person(_point("start", stored.start), tuple(goals), facing, stored.speed, stored.name)


def _goal(at: Point, demands: _Demands) -> Goal:
    pose = demands.pose.strip().lower().replace("_", " ").replace("-", " ")
    if pose not in get_args(Pose):
        raise UserError(f"there is no pose {quote(demands.pose)}. Use {', '.join(get_args(Pose))}.")
    check_range("stay", demands.stay, 0, MAX_SECONDS)
    if window := demands.arrive:
        for time in window:
            check_range("arrive", time, 0, MAX_SECONDS)
        if window[0] > window[1]:
            raise UserError(f"arrive = [{window[0]:g}, {window[1]:g}] ends before it starts. Give the earlier first.")
    return Goal(_point("the goal", at), _radians("facing", demands.facing), window, cast(Pose, pose), demands.stay)


def _check_order(goals: list[Goal]) -> None:
    is_carrying = False
    for number, goal in enumerate(goals, 1):
        if goal.pose == "set down" and not is_carrying:
            raise UserError(f'goal {number} sets down a box that was never lifted. Put a "lift" before it.')
        if goal.pose in ("lift", "sit") and is_carrying:
            raise UserError(f'goal {number} is to {goal.pose} with a box in hand. Put a "set down" before it.')
        is_carrying = goal.pose == "lift" or (is_carrying and goal.pose != "set down")


def _point(name: str, point: Point) -> Point:
    if not all(abs(number) < FARTHEST for number in point):
        raise UserError(f"{name} cannot be {list(point)}. Give x and y in metres.")
    return point


def _radians(name: str, degrees: float | None) -> float | None:
    if degrees is None:
        return None
    check_range(name, degrees, -3600, 3600)
    return math.radians(degrees)


def _obstacle(number: int, stored: str | list[Point]) -> list[shapely.Polygon]:
    with _about(f"obstacle {number}"):
        if isinstance(stored, str):
            return polygons(parse_area(stored))
        if len(stored) < 3:
            raise UserError("it has too few corners. Give at least three.")
        return [checked_area([shapely.Polygon([_point("a corner", corner) for corner in stored])])]


def _holds(file: Path, floor: shapely.Geometry) -> bool:
    try:
        return bool(read_floor(file).equals(floor))
    except UserError:
        return False


def _person_table(person: Person) -> Table:
    table = _given(name=person.name or None, start=person.start, start_facing=_degrees(person.facing))
    table |= _given(speed=person.speed)
    if len(person.goals) == 1:
        return table | {"goal": person.goals[0].at} | _demands_table(person.goals[0])
    return table | {"goals": [{"at": goal.at} | _demands_table(goal) for goal in person.goals]}


def _demands_table(goal: Goal) -> Table:
    pose = None if goal.pose == "stand" else goal.pose
    return _given(facing=_degrees(goal.facing), arrive=goal.arrive, pose=pose, stay=goal.stay or None)


def _degrees(radians: float | None) -> float | None:
    return None if radians is None else round(math.degrees(radians), 6)


def _given(**values: Any) -> Table:
    return {key: value for key, value in values.items() if value is not None}


def describe(path: Path) -> Table:
    """For `beatstage info`."""
    is_bare = path.suffix.lower() == ".wkt"
    scenario = Scenario(path.stem, read_floor(path), ()) if is_bare else read_scenario(path)
    left, bottom, right, top = scenario.floor.bounds
    goals = [goal for person in scenario.people for goal in person.goals]
    return {
        "kind": "floor plan" if is_bare else "scenario",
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
