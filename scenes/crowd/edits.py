"""Changes made in the window. Each is a line of text, so that undo, setups and crash recovery hold them."""

from dataclasses import dataclass, replace

import numpy as np

from scenes.crowd.scenario import Goal, Person, Scenario
from viewer.errors import UserError, quote

FORMS = {
    "move-start": "PERSON X Y",
    "move-goal": "PERSON GOAL X Y",
    "shift-obstacle": "OBSTACLE X Y",
    "add-person": "X Y GOAL-X GOAL-Y",
    "add-obstacle": "X Y OTHER-X OTHER-Y",
    "remove-person": "PERSON",
    "remove-obstacle": "OBSTACLE",
}
"""People, goals and obstacles count from 1."""


@dataclass(frozen=True)
class Edit:
    verb: str
    numbers: tuple[float, ...]

    @classmethod
    def parse(cls, text: str) -> "Edit":
        verb, *words = text.split() or [""]
        try:
            numbers = tuple(map(float, words))
            if len(numbers) == len(FORMS[verb].split()) and all(abs(number) < 1e8 for number in numbers):
                return cls(verb, numbers)
        except (KeyError, ValueError):
            pass
        cure = f"Write it as {verb} {FORMS[verb]}" if verb in FORMS else f"Start it with {', '.join(FORMS)}"
        raise UserError(f"{quote(text)} is not an edit. {cure}.")

    def __str__(self) -> str:
        return " ".join([self.verb, *(f"{round(float(number), 2):.12g}" for number in self.numbers)])

    def applied(self, scenario: Scenario) -> Scenario:
        import shapely

        people, obstacles = list(scenario.people), list(scenario.obstacles)
        match self.verb, *self.numbers:
            case "move-start", float(number), float(x), float(y):
                person = self._index(number, len(people))
                people[person] = replace(people[person], start=(x, y))
            case "move-goal", float(number), float(which), float(x), float(y):
                goals = list(people[person := self._index(number, len(people))].goals)
                goal = self._index(which, len(goals))
                goals[goal] = replace(goals[goal], at=(x, y))
                people[person] = replace(people[person], goals=tuple(goals))
            case "shift-obstacle", float(number), float(x), float(y):
                obstacle = self._index(number, len(obstacles))
                obstacles[obstacle] = shapely.transform(obstacles[obstacle], lambda at: np.add(at, (x, y)).round(6))
            case "add-person", float(x), float(y), float(goal_x), float(goal_y):
                people.append(Person((x, y), (Goal((goal_x, goal_y)),)))
            case "add-obstacle", *corners:
                obstacles.append(shapely.box(*corners))
            case "remove-person", float(number):
                del people[self._index(number, len(people))]
            case "remove-obstacle", float(number):
                del obstacles[self._index(number, len(obstacles))]
        if not people:
            raise UserError("That is the last person. Add another first.")
        if self.verb in ("add-obstacle", "shift-obstacle"):
            placed = obstacles[-1 if self.verb == "add-obstacle" else obstacle]
            if not (placed.is_valid and placed.intersects(scenario.floor)):
                raise UserError("That obstacle would cover none of the floor. Put it where people walk.")
        return replace(scenario, people=tuple(people), obstacles=tuple(obstacles))

    def _index(self, number: float, count: int) -> int:
        if not (number.is_integer() and 1 <= number <= count):
            raise UserError(f"The edit {quote(str(self))} is of something that is not there. Clear the edits.")
        return int(number) - 1
