"""One person's legs, as far as they are planned."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from scenes.crowd.plan import IDLE_CYCLE
from scenes.crowd.planning.clips import end_place, idling
from scenes.crowd.planning.legs import Leg
from scenes.crowd.planning.traffic import AWAY, FOREVER, tick_at
from scenes.crowd.planning.trips import GETTING_CLEAR, Errand, Trip
from viewer.motion.graph.graph import MotionGraph


@dataclass(eq=False)
class Journey:
    graph: MotionGraph
    person: int
    size: float
    start: np.ndarray
    legs: list[Leg]
    random: np.random.Generator
    trips: list[Trip] = field(default_factory=list)
    pushes: Counter = field(default_factory=Counter)
    has_given_up: bool = False

    @property
    def is_done(self) -> bool:
        return self.has_given_up or len(self.trips) == len(self.legs)

    @property
    def settled(self) -> float:
        return self.trips[-1].arrival if self.trips else 0.0

    @property
    def urgency(self) -> tuple[float, ...]:
        """Goals with windows go first, and then whichever is soonest reached."""
        errand = self.errand()
        return errand.window is None, errand.leg.timetable(errand.ready, errand.window)[2], len(self.trips)

    def errand(self) -> Errand:
        """The first leg that is not planned."""
        done = len(self.trips)
        leg = self.legs[done]
        return Errand(
            self.person, self.size, leg, self._resting(done), self._ready(done), leg.goal.arrive, leg is self.legs[-1]
        )

    def forget_from(self, time: float) -> None:
        """Drops the trip that leads to or through where the person is at that time, and those after it."""
        del self.trips[max(sum(self._ready(done) <= time for done in range(len(self.trips) + 1)) - 1, 0) :]
        if self.trips and (self.is_done or self._ready(len(self.trips)) + GETTING_CLEAR > time):
            del self.trips[-1]
        self.has_given_up = False

    def whereabouts(self) -> tuple[np.ndarray, int]:
        """A track (ticks, 2), and the tick up to which it is firm. After that it has only the goals to come."""
        spans = [(self._ready(done), trip.track) for done, trip in enumerate(self.trips)] or [(0, self.start[None, :2])]
        firm = FOREVER
        if not self.is_done:
            ready = self._ready(len(self.trips))
            for leg in self.legs[len(self.trips) :]:
                leaves, _, arrival = leg.timetable(ready, leg.goal.arrive)
                firm, ready = min(firm, tick_at(leaves + GETTING_CLEAR)), leg.over(arrival)
                spans += [(leaves + GETTING_CLEAR + 0.2, np.full((1, 2), AWAY))]
                spans += [(max(arrival - 3, leaves + GETTING_CLEAR + 0.2), leg.end[None, :2])]
        track = np.empty((max(tick_at(time) + len(part) for time, part in spans), 2))
        for time, part in spans:
            track[tick_at(time) :] = part[-1]
            track[tick_at(time) :][: len(part)] = part
        return track, firm

    def clips(self) -> np.ndarray:
        """With idles before, between and after the trips."""
        parts, since, random = [], 0.0, np.random.default_rng([self.person, round(1e6 * self.size)])
        for done in range(len(self.trips) + 1):
            trips, last = self.trips[done : done + 1], self.legs[done - 1] if done else None
            until = trips[0].clips["time"][0] if trips else since + IDLE_CYCLE
            rest = idling(
                self.graph, self._resting(done), (since, until), bool(last and last.goal.pose == "sit"), random
            )
            rest["is_carrying"] = bool(
                last and (last.goal.pose == "lift" or (last.is_carrying and last.goal.pose == "stand"))
            )
            parts.append(np.concatenate([rest, *(trip.clips for trip in trips)]))
            parts[-1]["goal"] = min(done, max(len(self.legs) - 1, 0))
            since = trips[0].arrival if trips else until
        return np.concatenate(parts)

    def problems(self) -> Iterator[tuple[int, str]]:
        for goal, (leg, trip) in enumerate(zip(self.legs, self.trips, strict=False)):
            if leg.goal.arrive and (late := trip.arrival - leg.goal.arrive[1]) > 1e-6:
                yield goal, f"is reached {late:.1f} s late. Widen its window, or make more room on the way."
        if self.has_given_up:
            yield len(self.trips), "is never reached, since the way is too tight or stays blocked. Make more room."

    def _ready(self, done: int) -> float:
        return self.legs[done - 1].over(self.trips[done - 1].arrival) if done else 0.0

    def _resting(self, done: int) -> np.ndarray:
        return end_place(self.graph, self.trips[done - 1].clips, self.size) if done else self.start
