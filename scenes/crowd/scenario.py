"""Who goes where and when, on what floor.

A plan's (x, y) is the world's (x, 0, -y). Headings are radians counter-clockwise from the plan's +x.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import shapely

Point = tuple[float, float]
Pose = Literal["stand", "sit", "lift", "set down"]

MAX_PEOPLE = 2000
MAX_GOALS = 20_000  # of everyone together
MAX_SECONDS = 1800
MAX_SIDE = 2000.0  # metres

CHAIR = (-0.3, 0.06, 0.26)  # what a seat keeps others out of: metres back, forward and to each side of the hips


@dataclass(frozen=True)
class Goal:
    at: Point  # of the hips when standing or sitting, or of the box that is lifted or set down
    facing: float | None = None
    arrive: tuple[float, float] | None = None  # seconds between which the pose is reached
    pose: Pose = "stand"
    stay: float = 0.0  # seconds before going on to the next goal, from the window's end if there is one


@dataclass(frozen=True)
class Person:
    start: Point
    goals: tuple[Goal, ...]  # in order. After a lift the box is carried until it is set down.
    facing: float | None = None  # at the start; by default roughly the way that they will go
    speed: float | None = None  # metres a second that they like; a window may hurry them
    name: str = ""


@dataclass(frozen=True, eq=False)
class Scenario:
    title: str
    floor: "shapely.Geometry"  # valid, and all that is walkable but for obstacles, seats and boxes
    people: tuple[Person, ...]
    obstacles: tuple["shapely.Polygon", ...] = ()

    def called(self, person: int) -> str:
        """For messages."""
        return f"person {person + 1}" + (f" ({name})" if (name := self.people[person].name) else "")
