"""Prioritised planning of a whole crowd, one trip at a time.

Everyone who is planned is a moving obstacle for those who follow. Someone who cannot get through is given priority, and
the people in their way are planned again.
"""

import hashlib
import heapq
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from scenes.crowd.formats import scenario_table
from scenes.crowd.plan import IDLE_CYCLE, PLANNED_CLIP, CrowdPlan, advance
from scenes.crowd.planning.collision import ABSENT, FOREVER, TICK_RATE, ReservationTable, tick_at
from scenes.crowd.planning.constraints import CrowdConstraints, Trip
from scenes.crowd.planning.roadmap import build_roadmap
from scenes.crowd.planning.trips import VACATE_TIME, TripPlan, TripPlanner, TripQuery, clips_in_place
from scenes.crowd.scenario import Scenario
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays

PREVIEW_INTERVAL = 0.5  # seconds
MAX_PRIORITY_TRIES = 4  # for one person, goal and window
OVERLAP_COST = 5.0  # of each second in the way of someone whose track is only an estimate
PRIORITY_OVERLAP_COST = 14.0  # the same, for someone who would have to be planned again

Preview = Callable[[CrowdPlan], None]


def plan_crowd(
    scenario: Scenario,
    graph: MotionGraph,
    seed: int = 0,
    epsilon: float = 0.3,
    progress: Progress = no_progress,
    preview: Preview | None = None,
) -> CrowdPlan:
    """Plans everyone. `epsilon` is the widest gap, in metres, that is joined. `preview` gets the plan as it grows."""
    planner = _CrowdPlanner(scenario, graph, seed, epsilon, progress)
    last_preview, goal_count = time.monotonic(), len(scenario.goals)
    while planner.queue:
        planner.plan_next_trip()
        if time.monotonic() > last_preview + PREVIEW_INTERVAL:
            progress("Planning the people", sum(len(itinerary.plans) for itinerary in planner.itineraries) / goal_count)
            started = time.monotonic()
            if preview:
                preview(planner.crowd_plan(is_complete=False))
            last_preview = time.monotonic() + 5 * (time.monotonic() - started)  # a slow preview is made less often
    return planner.crowd_plan(is_complete=True)


def cached_plan(
    scenario: Scenario, graph: MotionGraph, seed: int, epsilon: float, progress: Progress, preview: Preview | None
) -> CrowdPlan:
    """`plan_crowd`, through the disk cache."""
    floor_digest = hashlib.sha256(scenario.floor.wkb).hexdigest()
    key = cache_key(__name__, "crowd plan", floor_digest, scenario_table(scenario), graph.digest, seed, epsilon)
    arrays = cached_arrays(key, lambda: plan_crowd(scenario, graph, seed, epsilon, progress, preview).to_arrays())
    return CrowdPlan.from_arrays(arrays, graph)


@dataclass(eq=False)
class _Itinerary:
    """One person's trips, and the plans for as many of them as are planned."""

    graph: MotionGraph
    person: int
    scale: float
    start: np.ndarray  # a placement
    trips: list[Trip]
    random: np.random.Generator
    plans: list[TripPlan] = field(default_factory=list)
    priority_tries: Counter = field(default_factory=Counter)  # by trip and window
    has_failed: bool = False  # whether the next trip has been given up

    @property
    def is_finished(self) -> bool:
        return self.has_failed or len(self.plans) == len(self.trips)

    def queue_key(self) -> tuple[float, ...]:
        """A sort key that puts goals with windows first, and then the earliest arrival."""
        query = self.next_query()
        return query.window is None, query.trip.estimate_timing(query.ready, query.window)[2], len(self.plans)

    def next_query(self) -> TripQuery:
        """The first trip that has no plan."""
        index = len(self.plans)
        trip, placement, ready = self.trips[index], self._placement_before(index), self._ready_time(index)
        return TripQuery(self.person, self.scale, trip, placement, ready, trip.goal.arrive, trip is self.trips[-1])

    def discard_from(self, time: float) -> None:
        """Drops the plan that leads to or through where the person is at `time`, and those after it."""
        begun = sum(self._ready_time(index) <= time for index in range(len(self.plans) + 1))
        del self.plans[max(begun - 1, 0) :]
        if self.plans and (self.is_finished or self._ready_time(len(self.plans)) + VACATE_TIME > time):
            del self.plans[-1]
        self.has_failed = False

    def reservation(self) -> tuple[np.ndarray, int]:
        """The person's track, and the tick up to which it is reserved. After that it has only the goals to come."""
        parts = [(self._ready_time(index), plan.track) for index, plan in enumerate(self.plans)]
        parts, reserved_until = parts or [(0, self.start[None, :2])], FOREVER
        if not self.is_finished:
            ready = self._ready_time(len(self.plans))
            for trip in self.trips[len(self.plans) :]:
                departure, _, arrival = trip.estimate_timing(ready, trip.goal.arrive)
                vacated, ready = departure + VACATE_TIME, trip.goal.stay_end(arrival)
                reserved_until = min(reserved_until, tick_at(vacated))
                parts.append((vacated + 0.2, np.full((1, 2), ABSENT)))
                parts.append((max(arrival - 3, vacated + 0.2), trip.end[None, :2]))
        track = np.empty((max(tick_at(start) + len(points) for start, points in parts), 2))
        for start, points in parts:
            track[tick_at(start) :] = points[-1]
            track[tick_at(start) :][: len(points)] = points
        return track, reserved_until

    def clips(self) -> np.ndarray:
        """The clips of all the plans, with idles before, between and after them."""
        random = np.random.default_rng([self.person, round(1e6 * self.scale)])
        parts, start, is_seated, is_carrying = [], 0.0, False, False
        for index, plan in enumerate([*self.plans, None]):
            end = plan.clips["time"][0] if plan else start + IDLE_CYCLE
            edges = _choose_idles(self.graph, end - start, is_seated, random)
            stretch = (end - start) / (self.graph.durations[edges].sum() or 1)
            clips = clips_in_place(self.graph, edges, self._placement_before(index), start, stretch)
            clips["is_carrying"] = is_carrying
            if plan:
                clips, start, goal = np.concatenate([clips, plan.clips]), plan.arrival, self.trips[index].goal
                is_seated, is_carrying = goal.pose == "sit", goal.is_carrying_after(is_carrying)
            clips["goal"] = min(index, max(len(self.trips) - 1, 0))
            parts.append(clips)
        return np.concatenate(parts)

    def missed_goals(self) -> Iterator[tuple[int, str]]:
        """The index of each goal that is reached late or never, with the rest of a message about it."""
        for index, (trip, plan) in enumerate(zip(self.trips, self.plans, strict=False)):
            if trip.goal.arrive and (lateness := plan.arrival - trip.goal.arrive[1]) > 1e-6:
                yield index, f"is reached {lateness:.1f} s late. Widen its window, or make more room on the way."
        if self.has_failed:
            yield len(self.plans), "is never reached, since the way is too tight or stays blocked. Make more room."

    def _ready_time(self, trip: int) -> float:
        return self.trips[trip - 1].goal.stay_end(self.plans[trip - 1].arrival) if trip else 0.0

    def _placement_before(self, trip: int) -> np.ndarray:
        if not trip:
            return self.start
        clip = self.plans[trip - 1].clips[-1]
        return advance(clip["placement"], self.graph.displacements[clip["edge"]], self.scale, clip["adjustment"])


class _CrowdPlanner:
    """Everyone's itinerary, and a priority queue of the people who have a trip left to plan."""

    def __init__(self, scenario: Scenario, graph: MotionGraph, seed: int, epsilon: float, progress: Progress) -> None:
        progress("Mapping the floor", 0)
        constraints = CrowdConstraints(scenario, graph, seed)
        roadmap = build_roadmap(constraints.free_floor, np.random.default_rng(seed))
        self._scenario, self._graph, self._scales, self._links = scenario, graph, constraints.scales, roadmap.links
        self._reservations = ReservationTable(len(scenario.people))
        self._trip_planner = TripPlanner(graph, roadmap, self._reservations, epsilon)
        self.itineraries: list[_Itinerary] = []
        self.queue: list[tuple[tuple[float, ...], int]] = []
        for index, (person, scale) in enumerate(zip(scenario.people, constraints.scales.tolist(), strict=True)):
            progress("Finding waypoints", index / len(scenario.people))
            random = np.random.default_rng([seed, index])  # their own, so an edit changes only those whom it affects
            trips = constraints.build_trips(index, roadmap, random)
            start = trips[0].start if trips else np.array([*person.start, person.facing or 0.0])
            self.itineraries.append(_Itinerary(graph, index, scale, start, trips, random))
            self._reserve_and_queue(self.itineraries[-1])

    def plan_next_trip(self) -> None:
        """Plans the first trip in the queue, and queues again whoever that collides with."""
        key, person = heapq.heappop(self.queue)
        itinerary = self.itineraries[person]
        if itinerary.is_finished or key != itinerary.queue_key():  # a stale entry
            return
        query = itinerary.next_query()
        plan = self._plan_trip(itinerary, query)
        if not plan and query.window:  # arrive late rather than never
            plan = self._plan_trip(itinerary, replace(query, window=(query.window[0], np.inf)))
        if plan:
            itinerary.plans.append(plan)
        else:
            itinerary.has_failed = True
        collision_ticks = self._trip_planner.find_collisions(query, plan)
        self._reserve_and_queue(itinerary)
        for other in np.flatnonzero(collision_ticks >= 0):
            self.itineraries[other].discard_from(collision_ticks[other] / TICK_RATE)
            self._reserve_and_queue(self.itineraries[other])

    def crowd_plan(self, is_complete: bool) -> CrowdPlan:
        """The plan so far. Until it is complete, people with no planned trip are left out."""
        itineraries, no_clips = self.itineraries, np.zeros(0, PLANNED_CLIP)
        clips = [itinerary.clips() if is_complete or itinerary.plans else no_clips for itinerary in itineraries]
        arrivals = [[plan.arrival for plan in itinerary.plans] for itinerary in itineraries]
        missed = [(itinerary.person, *miss) for itinerary in itineraries for miss in itinerary.missed_goals()]
        return CrowdPlan(
            graph=self._graph,
            scales=self._scales,
            clips=np.concatenate([no_clips, *clips]),
            first_clips=np.cumsum([0, *map(len, clips)]),
            end_times=np.array([times[-1] if times else 0.0 for times in arrivals]),
            arrivals=arrivals,
            traces=[[plan.trace for plan in itinerary.plans] for itinerary in itineraries],
            roadmap_links=self._links,
            problems=tuple(f"{self._scenario.goal_label(person, goal)} {problem}" for person, goal, problem in missed),
        )

    def _plan_trip(self, itinerary: _Itinerary, query: TripQuery) -> TripPlan | None:
        """Plans round everyone or, failing that, with priority: through as few people as may be.

        Even then, people are obstacles until they have had time to leave their starts, and for ever if they cannot.
        """
        if plan := self._trip_planner.plan(query, itinerary.random, OVERLAP_COST):
            return plan
        itinerary.priority_tries[len(itinerary.plans), query.window] += 1
        if itinerary.priority_tries[len(itinerary.plans), query.window] > MAX_PRIORITY_TRIES:
            return None
        reserved_until = self._reservations.reserved_until
        fixed = [FOREVER if other.has_failed or not other.trips else tick_at(VACATE_TIME) for other in self.itineraries]
        self._reservations.reserved_until = np.minimum(reserved_until, fixed)
        try:
            return self._trip_planner.plan(query, itinerary.random, PRIORITY_OVERLAP_COST)
        finally:
            self._reservations.reserved_until = reserved_until

    def _reserve_and_queue(self, itinerary: _Itinerary) -> None:
        self._reservations.set_track(itinerary.person, *itinerary.reservation())
        if not itinerary.is_finished:
            heapq.heappush(self.queue, (itinerary.queue_key(), itinerary.person))


def _choose_idles(graph: MotionGraph, duration: float, is_seated: bool, random: np.random.Generator) -> list[int]:
    """Idle edges that last about `duration`. Their order and tempo are random, so that no two people keep in phase."""
    idles = graph.edges_of_kind("seated" if is_seated else "idle")
    durations, remaining, edges = graph.durations[idles] * random.uniform(0.85, 1.2), duration, list[int]()
    while remaining > (durations.min() / 2 if edges else 1e-6):
        weights = np.where(durations < remaining + 0.3, durations**3, 0) + 1e-9 * (durations == durations.min())
        chosen = np.searchsorted(np.cumsum(weights), random.random() * weights.sum())
        edges.append(idles[chosen])
        remaining -= durations[chosen]
    return edges
