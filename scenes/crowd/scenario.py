"""A scenario, which says who goes where and when, and the edits that change one.

A point is (x, y) in metres on the floor plan, which is (x, 0, -y) in the world. A heading or a facing is in radians,
counter-clockwise from the floor plan's +x.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from viewer.errors import UserError, quote

if TYPE_CHECKING:
    import shapely

MAX_PEOPLE = 2000
MAX_SECONDS = 1800
MAX_COORDINATE = 1e8  # metres from the origin, which leaves room for any map's grid
SEAT_FOOTPRINT = (-0.3, 0.06, 0.26)  # metres from the sitter's hips to a seat's back, its front and each side

EDIT_ARGUMENTS = {  # for each verb. People, goals and obstacles count from 1.
    "move-start": "PERSON X Y",
    "move-goal": "PERSON GOAL X Y",
    "shift-obstacle": "OBSTACLE X Y",
    "add-person": "X Y GOAL-X GOAL-Y",
    "add-obstacle": "X Y OTHER-X OTHER-Y",
    "remove-person": "PERSON",
    "remove-obstacle": "OBSTACLE",
}

Point = tuple[float, float]
Interval = tuple[float, float]  # the earliest and the latest time, in seconds
GoalPose = Literal["stand", "sit", "lift", "set down"]


@dataclass(frozen=True)
class Goal:
    """A constraint on a person's position and pose, and perhaps on their facing and time of arrival."""

    at: Point  # of the hips when standing or sitting, or of the box that is lifted or set down
    facing: float | None = None
    arrive: Interval | None = None  # within which the pose is reached
    pose: GoalPose = "stand"
    stay: float = 0.0  # seconds before going on to the next goal, from the window's end if there is one

    @property
    def has_box(self) -> bool:
        return self.pose in ("lift", "set down")

    def stay_end(self, arrival: float) -> float:
        """When someone who gets here at `arrival` may go on."""
        return max(arrival, self.arrive[1] if self.arrive else 0) + self.stay

    def is_carrying_after(self, was_carrying: bool) -> bool:
        """Whether a person leaves this goal with a box."""
        return self.pose == "lift" or (was_carrying and self.pose != "set down")


@dataclass(frozen=True)
class Person:
    """One member of the crowd, with their goals in order."""

    start: Point
    goals: tuple[Goal, ...]
    facing: float | None = None  # at the start; by default roughly the way that they will go
    speed: float | None = None  # preferred, in metres a second; a window may hurry them
    name: str = ""


@dataclass(frozen=True, eq=False)
class Scenario:
    """A floor, and the people and obstacles on it."""

    title: str
    floor: "shapely.Geometry"  # a valid area, all of it walkable but for obstacles, seats and boxes
    people: tuple[Person, ...]
    obstacles: tuple["shapely.Polygon", ...] = ()

    @property
    def goals(self) -> list[Goal]:
        """Everyone's goals, person by person."""
        return [goal for person in self.people for goal in person.goals]

    @property
    def used_points(self) -> list[Point]:
        """Every start and every goal."""
        return [point for person in self.people for point in (person.start, *(goal.at for goal in person.goals))]

    def with_people(self, people: Iterable[Person]) -> "Scenario":
        return replace(self, people=tuple(people))

    def person_label(self, person: int) -> str:
        """How messages name a person, such as "person 2 (Ada)"."""
        return f"person {person + 1}" + (f" ({name})" if (name := self.people[person].name) else "")

    def goal_label(self, person: int, goal: int) -> str:
        """How messages name a goal, such as "person 2 (Ada): goal 3"."""
        name = f"goal {goal + 1}" if len(self.people[person].goals) > 1 else "the goal"
        return f"{self.person_label(person)}: {name}"


@dataclass(frozen=True)
class ScenarioEdit:
    """A change made in the window. The settings hold it as a line of text, for undo, setups and crash recovery."""

    verb: str
    numbers: tuple[float, ...]

    @classmethod
    def parse(cls, text: str) -> "ScenarioEdit":
        """Reads a verb and its `EDIT_ARGUMENTS`, such as "move-start 1 2.5 4"."""
        verb, *words = text.split() or [""]
        with suppress(KeyError, ValueError):
            numbers = tuple(map(float, words))
            if len(numbers) == len(EDIT_ARGUMENTS[verb].split()) and all(abs(n) < MAX_COORDINATE for n in numbers):
                return cls(verb, numbers)
        if verb in EDIT_ARGUMENTS:
            raise UserError(f"{quote(text)} is not an edit. Write it as {verb} {EDIT_ARGUMENTS[verb]}.")
        raise UserError(f"{quote(text)} is not an edit. Start it with {', '.join(EDIT_ARGUMENTS)}.")

    def __str__(self) -> str:
        return " ".join([self.verb, *(f"{round(float(number), 2):.12g}" for number in self.numbers)])

    def apply(self, scenario: Scenario) -> Scenario:
        import shapely

        people, obstacles = list(scenario.people), list(scenario.obstacles)
        placed = None  # an obstacle that is new or has moved
        match self.verb, *self.numbers:
            case "move-start", float(number), float(x), float(y):
                person = self._index(number, len(people))
                people[person] = replace(people[person], start=(x, y))
            case "move-goal", float(number), float(goal_number), float(x), float(y):
                goals = list(people[person := self._index(number, len(people))].goals)
                goal = self._index(goal_number, len(goals))
                goals[goal] = replace(goals[goal], at=(x, y))
                people[person] = replace(people[person], goals=tuple(goals))
            case "shift-obstacle", float(number), float(x), float(y):
                index = self._index(number, len(obstacles))
                obstacles[index] = placed = shapely.transform(obstacles[index], lambda at: np.add(at, (x, y)).round(6))
            case "add-person", float(x), float(y), float(goal_x), float(goal_y):
                people.append(Person((x, y), (Goal((goal_x, goal_y)),)))
            case "add-obstacle", *corners:
                obstacles.append(placed := shapely.box(*corners))
            case "remove-person", float(number):
                del people[self._index(number, len(people))]
            case "remove-obstacle", float(number):
                del obstacles[self._index(number, len(obstacles))]
        if not people:
            raise UserError("That is the last person. Add another first.")
        if placed is not None and not (placed.is_valid and placed.intersects(scenario.floor)):
            raise UserError("That obstacle would cover none of the floor. Put it where people walk.")
        return replace(scenario, people=tuple(people), obstacles=tuple(obstacles))

    def _index(self, number: float, count: int) -> int:
        if not (number.is_integer() and 1 <= number <= count):
            raise UserError(f"The edit {quote(str(self))} is of something that is not there. Clear the edits.")
        return int(number) - 1
