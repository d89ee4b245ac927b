"""Everyone's goals end to end, with when each is reached and left."""

from dataclasses import dataclass

import numpy as np

from scenes.crowd.plan import Plan
from scenes.crowd.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Schedule:
    firsts: np.ndarray  # (people + 1,) where each one's goals start
    owners: np.ndarray  # (goals,) like all the rest
    places: np.ndarray  # (goals, 2)
    facings: np.ndarray  # NaN for any
    windows: np.ndarray  # (goals, 2) NaN for none
    is_seat: np.ndarray
    arrivals: np.ndarray  # infinite if it is never reached
    departures: np.ndarray  # infinite for a last goal

    @classmethod
    def of(cls, scenario: Scenario, plan: Plan) -> "Schedule":
        counts = [len(person.goals) for person in scenario.people]
        goals, firsts = [goal for person in scenario.people for goal in person.goals], np.cumsum([0, *counts])
        arrivals = np.full(len(goals), np.inf)
        for first, own in zip(firsts, plan.arrivals, strict=False):
            arrivals[first : first + len(own)] = own
        windows = np.array([goal.arrive or (np.nan, np.nan) for goal in goals])
        departures = np.fmax(arrivals, windows[:, 1]) + [goal.stay for goal in goals]
        departures[firsts[1:] - 1] = np.inf
        return cls(
            firsts,
            np.repeat(np.arange(len(counts)), counts),
            np.array([goal.at for goal in goals]),
            np.array([goal.facing for goal in goals], float),
            windows,
            np.array([goal.pose == "sit" for goal in goals]),
            arrivals,
            departures,
        )

    def current(self, time: float) -> np.ndarray:
        """(people,) the goal that each is on the way to, or at."""
        return self.firsts[:-1] + np.add.reduceat(self.departures <= time, self.firsts[:-1])

    def shown(self, time: float, followed: int | None) -> np.ndarray:
        """Everyone's current goal, and all of the followed person's."""
        return np.union1d(self.current(time), np.flatnonzero(self.owners == followed))
