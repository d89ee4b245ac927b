"""Plans people one at a time. Someone who cannot get through goes first, and those in the way are planned again."""

import heapq
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scenes.crowd.plan import CLIP, Plan
from scenes.crowd.planning.ground import ground_of
from scenes.crowd.planning.growth import edges_of
from scenes.crowd.planning.journeys import Journey
from scenes.crowd.planning.legs import legs_of
from scenes.crowd.planning.roadmap import roadmap_of
from scenes.crowd.planning.traffic import FOREVER, RATE, Traffic, tick_at
from scenes.crowd.planning.trips import GETTING_CLEAR, Errand, Finder, Trip
from scenes.crowd.planning.walking import Walking
from scenes.crowd.planning.walls import walls_of
from scenes.crowd.scenario import Scenario
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress, no_progress

SHOW_EVERY = 0.5  # seconds
MOST_PUSHES = 4  # times that one person may go first for one goal
EXPECTED, PUSHING = 5.0, 14.0  # what a second costs in the way of someone who is only expected, or is to be moved


def plan_crowd(
    scenario: Scenario,
    graph: MotionGraph,
    seed: int = 0,
    epsilon: float = 0.3,
    progress: Progress = no_progress,
    show: Callable[[Plan], None] | None = None,
) -> Plan:
    """`epsilon` is the gap in metres within which two motions may be joined. `show` is given the plan as it grows."""
    crowd = _Crowd(scenario, graph, seed, epsilon, progress)
    shown, goals = time.monotonic(), sum(len(person.goals) for person in scenario.people)
    while crowd.waiting:
        crowd.plan_next()
        if time.monotonic() > shown + SHOW_EVERY:
            progress("Planning the people", sum(len(journey.trips) for journey in crowd.journeys) / goals)
            started = time.monotonic()
            if show:
                show(crowd.plan(is_whole=False))
            shown = time.monotonic() + 5 * (time.monotonic() - started)  # showing takes only a small share of the time
    return crowd.plan(is_whole=True)


class _Crowd:
    def __init__(self, scenario: Scenario, graph: MotionGraph, seed: int, epsilon: float, progress: Progress) -> None:
        progress("Mapping the floor", 0)
        ground = ground_of(scenario, graph, seed)
        walls = walls_of(ground.floor)
        roadmap = roadmap_of(ground.floor, walls, np.random.default_rng(seed))
        self._scenario, self._graph, self._ground, self._links = scenario, graph, ground, roadmap.links
        self._traffic = Traffic(len(scenario.people))
        walking = Walking(graph, (edges_of(graph, 1), edges_of(graph, -1)), walls, epsilon)
        self._finder = Finder(walking, roadmap, self._traffic)
        self.journeys: list[Journey] = []
        self.waiting: list[tuple[tuple[float, ...], int]] = []
        for index, (person, size) in enumerate(zip(scenario.people, ground.sizes.tolist(), strict=True)):
            progress("Finding waypoints", index / len(scenario.people))
            random = np.random.default_rng([seed, index])  # so an edit changes only the people whom it affects
            legs = legs_of(scenario, index, ground, roadmap, graph, random)
            start = legs[0].start if legs else np.array([*person.start, person.facing or 0.0])
            self.journeys.append(Journey(graph, index, size, start, legs, random))
            self._enter(self.journeys[-1])

    def plan_next(self) -> None:
        urgency, index = heapq.heappop(self.waiting)
        journey = self.journeys[index]
        if journey.is_done or urgency != journey.urgency:  # it was queued again
            return
        errand, finder = journey.errand(), self._finder
        trip = finder.trip(errand, journey.random, EXPECTED)
        for each in (errand, replace(errand, window=(errand.window[0], np.inf)) if errand.window else None):
            if each and not trip:
                trip = (each is not errand and finder.trip(each, journey.random, EXPECTED)) or self._pushed(
                    journey, each
                )
        if trip:
            journey.trips.append(trip)
            met = finder.meetings(errand, trip)
        else:
            journey.has_given_up = True
            met = self._traffic.meetings(index, tick_at(errand.ready), errand.resting[None, :2], FOREVER)
        self._enter(journey)
        for other in np.flatnonzero(met[:, 0] >= 0):
            self.journeys[other].forget_from(met[other, 0] / RATE)
            self._enter(self.journeys[other])

    def plan(self, is_whole: bool) -> Plan:
        journeys = self.journeys
        clips = [it.clips() if is_whole or it.trips else np.zeros(0, CLIP) for it in journeys]
        problems = (
            f"{self._scenario.called(it.person)}: {self._ground.called(it.person, goal)} {problem}"
            for it in journeys
            for goal, problem in it.problems()
        )
        return Plan(
            self._graph,
            self._ground.sizes,
            np.concatenate([np.zeros(0, CLIP), *clips]),
            np.cumsum([0, *map(len, clips)]),
            np.array([it.settled for it in journeys]),
            [[trip.arrival for trip in it.trips] for it in journeys],
            [[trip.search for trip in it.trips] for it in journeys],
            self._links,
            tuple(problems),
        )

    def _pushed(self, journey: Journey, errand: Errand) -> Trip | None:
        """A trip through as few people as may be. Only those who cannot move yet, or at all, are still in the way."""
        journey.pushes[len(journey.trips), errand.window] += 1
        if journey.pushes[len(journey.trips), errand.window] > MOST_PUSHES:
            return None
        firm = self._traffic.firm
        stubborn = [FOREVER if it.has_given_up or not it.legs else tick_at(GETTING_CLEAR) for it in self.journeys]
        self._traffic.firm = np.minimum(firm, stubborn)
        try:
            return self._finder.trip(errand, journey.random, PUSHING)
        finally:
            self._traffic.firm = firm

    def _enter(self, journey: Journey) -> None:
        """In the traffic and, if there is more to plan, in the queue."""
        track, self._traffic.firm[journey.person] = journey.whereabouts()
        self._traffic.write(journey.person, 0, track)
        if not journey.is_done:
            heapq.heappush(self.waiting, (journey.urgency, journey.person))
