"""Plans one trip so that it meets its time window and collides with no wall or planned person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from scenes.crowd.plan import PLANNED_CLIP, SearchTrace, advance, sample_clips
from scenes.crowd.planning import collision
from scenes.crowd.planning.collision import FOREVER, TICK_RATE, MovingObstacles, ReservationTable, tick_at
from scenes.crowd.planning.constraints import Trip
from scenes.crowd.planning.fine_planning import FinePlanner, RouteBlocked, retime_clips
from scenes.crowd.planning.greedy_search import Agent
from scenes.crowd.planning.roadmap import Roadmap
from scenes.crowd.scenario import Interval
from viewer.motion.graph.graph import MotionGraph

MAX_ATTEMPTS = 6
MAX_WALKS = 16  # the candidates that are tested in each attempt
MIN_WAIT = 0.35  # seconds of idling before a departure; with less, the person leaves at once
VACATE_TIME = 2.5  # seconds that someone needs to leave a point before another passes through it
ARRIVAL_RADIUS = 0.15  # metres from the goal, within which a person should not come before the window opens
ARRIVAL_SLACK = 0.5  # seconds at a window's end in which a trip may end, however long it takes to stop and turn
ARRIVAL_SHIFTS = np.array([-1.2, -0.5, 0, 0.5, 1.2])  # seconds by which a walk is moved in time, to find a gap
MAX_SHIFTED_DURATION = 15.0  # seconds. A longer walk that is moved in time is sure to collide.


@dataclass(frozen=True, eq=False)
class TripQuery:
    """A trip to be planned, with the state in which the previous one leaves the person."""

    person: int
    scale: float
    trip: Trip
    placement: np.ndarray  # at which the person waits to leave
    ready: float  # the earliest departure
    window: Interval | None  # the goal's own, or a wider one
    is_last: bool

    def occupied_until(self, arrival: float) -> int:
        """The tick up to which others must keep off the goal."""
        return FOREVER if self.is_last else tick_at(self.trip.goal.stay_end(arrival) + VACATE_TIME)


@dataclass(frozen=True, eq=False)
class TripPlan:
    """The motion that answers a `TripQuery`."""

    clips: np.ndarray  # from the departure to the goal's pose
    trace: SearchTrace
    track: np.ndarray  # from the tick at which the person was ready
    arrival: float


class TripPlanner:
    """Plans trips against the tracks that `reservations` holds at the time."""

    def __init__(self, graph: MotionGraph, roadmap: Roadmap, reservations: ReservationTable, epsilon: float) -> None:
        self._graph, self._roadmap, self._reservations = graph, roadmap, reservations
        self._fine_planner = FinePlanner(graph, roadmap.walls, epsilon)

    def plan(self, query: TripQuery, random: np.random.Generator, overlap_cost: float) -> TripPlan | None:
        """A plan for the trip, or None. `overlap_cost` is that of each second in the way of an unreserved track.

        Each attempt corrects the last: it avoids the point where that was blocked, or makes up for its lateness.
        """
        trip, table, blocked, delay, lateness = query.trip, self._reservations, list[np.ndarray](), 0.0, 0.0
        if (window := self._free_window(query)) and window[0] > window[1]:
            return None
        for attempt in range(MAX_ATTEMPTS):
            others = MovingObstacles(table.tracks, table.reserved_until, overlap_cost / (1 + len(blocked)) ** 2)
            ideal_departure, speed, arrival = trip.estimate_timing(query.ready, window)
            departure = min(ideal_departure + delay, self._latest_departure(query))
            departure = departure if departure > query.ready + MIN_WAIT else query.ready
            if lateness:
                arrival += min(delay, 0)
            elif not window:
                arrival += departure - ideal_departure
            tries_detour = blocked and attempt % 3
            detour = self._roadmap.find_path(trip.start[:2], trip.end[:2], blocked) if tries_detour else None
            waypoints = trip.waypoints if detour is None else detour
            agent = Agent(query.person, query.scale, speed, arrival if window else 0.0, waypoints)
            try:
                result = self._attempt(query, agent, (departure, arrival), window, others, random)
            except RouteBlocked as error:
                blocked.append(error.point)
                result = 0.0
            if isinstance(result, TripPlan):
                return result
            lateness, has_deadline = result, window and window[1] < np.inf
            delay = delay - lateness if lateness else random.uniform(-2, 0.5 if has_deadline else 4) * (attempt + 1)
        return None

    def find_collisions(self, query: TripQuery, plan: TripPlan | None) -> np.ndarray:
        """The first tick (people,) at which each other person collides with `plan`, or -1.

        With no plan, the person waits where they are for ever.
        """
        track = plan.track if plan else query.placement[None, :2]
        until = query.occupied_until(plan.arrival) if plan else FOREVER
        return self._reservations.find_collisions(query.person, tick_at(query.ready), track, until)[:, 0]

    def _attempt(
        self, query: TripQuery, agent: Agent, times: tuple[float, float], window: Interval | None,
        others: MovingObstacles, random: np.random.Generator,
    ) -> TripPlan | float:  # fmt: skip
        """A plan, or else the seconds by which to hurry: negative if it was early, and 0 if timing was not at fault."""
        graph, trip, lateness = self._graph, query.trip, 0.0
        before, after = (graph.durations[list(edges)].sum() for edges in (trip.edges_before, trip.edges_after))
        walks = self._fine_planner.find_walks(trip, agent, (times[0] + before, times[1] - after), others, random)
        for walk, trace in islice(walks, MAX_WALKS):
            track = np.ascontiguousarray(_sample_track(graph, walk, query.scale)) if len(walk) else np.zeros((0, 2))
            clearances = collision.segment_clearances(self._roadmap.walls, track[:-1], track[1:])
            if (clearances < collision.MIN_WALL_CLEARANCE).any():
                continue
            clips = self._add_actions(query, walk, times[0])
            limits = self._arrival_limits(query, clips, window) if window else (0, np.inf)
            lateness = _end_time(clips) - float(np.clip(_end_time(clips), *limits))
            for timed in self._timings(query, clips, limits):
                waiting = np.tile(query.placement[:2], (tick_at(timed["time"][0]) - tick_at(query.ready), 1))
                track = np.vstack([waiting, _sample_track(graph, timed, query.scale)])
                plan = TripPlan(timed, trace, track, _end_time(timed))
                if (self.find_collisions(query, plan) < 0).all():
                    return plan
        return lateness + 0.5 * np.sign(lateness)

    def _add_actions(self, query: TripQuery, walk: np.ndarray, departure: float) -> np.ndarray:
        """The clips of the whole trip: `walk`, with the actions before and after it."""
        graph, trip = self._graph, query.trip
        before = clips_in_place(graph, trip.edges_before, query.placement, departure)
        if not len(walk):  # the person is there already
            idles = graph.edges_of_kind("idle")
            shortest = idles[graph.durations[idles].argmin()]
            walk = clips_in_place(graph, [shortest], trip.start, departure + before["duration"].sum())
        walk["is_carrying"] = trip.is_carrying
        return np.concatenate([before, walk, clips_in_place(graph, trip.edges_after, trip.end, _end_time(walk))])

    def _arrival_limits(self, query: TripQuery, clips: np.ndarray, window: Interval) -> Interval:
        """When the clips may end. In a wide enough window, the time within `ARRIVAL_RADIUS` falls inside it too."""
        track = _sample_track(self._graph, clips[-6:], query.scale)
        is_away = np.linalg.norm(track - track[-1], axis=1) > ARRIVAL_RADIUS - 0.03
        settling_time = (len(track) - np.flatnonzero(is_away).max(initial=0)) / TICK_RATE
        width = min(window[1] - window[0], 60)
        slack = min(0.3 * width, ARRIVAL_SLACK)
        return window[0] + min(settling_time + 0.1, width - slack), window[1] - min(0.05, width / 20)

    def _timings(self, query: TripQuery, clips: np.ndarray, limits: Interval) -> Iterator[np.ndarray]:
        """Versions of `clips` that end within `limits`: first stretched if need be, and then shifted in time."""
        end = _end_time(clips)
        nearest = float(np.clip(end, *limits))
        stretched = retime_clips(self._graph, clips, nearest - end)
        if abs(_end_time(stretched) - nearest) < 1e-6:
            yield stretched
        if end - clips["time"][0] < MAX_SHIFTED_DURATION:
            for shift in np.unique(np.clip(nearest + ARRIVAL_SHIFTS, *limits)) - end:
                if shift and clips["time"][0] + shift > query.ready + MIN_WAIT:
                    shifted = clips.copy()
                    shifted["time"] += shift
                    yield shifted

    def _free_window(self, query: TripQuery) -> Interval | None:
        """The query's window, opening only once others have stopped passing through the goal."""
        trip, table = query.trip, self._reservations
        earliest, latest = query.window or (0, np.inf)
        action = self._graph.displacements[list(trip.edges_after)].sum(axis=0)
        track = advance(trip.end, action, query.scale, np.zeros(3))[None, :2]
        arrival, free_from = trip.estimate_timing(query.ready, query.window)[2], 0.0
        while arrival < min(latest, len(table.tracks) / TICK_RATE):
            first, until = max(tick_at(arrival - 2), 0), query.occupied_until(arrival + 2)
            ticks = table.find_collisions(query.person, first, track, until, collision.SEARCH_SEPARATION)
            if (ticks < 0).all():
                break
            free_from = ticks.max() / TICK_RATE + 0.6
            arrival = max(arrival, free_from + 2.2)
        return (max(earliest, free_from), latest) if query.window or free_from else None

    def _latest_departure(self, query: TripQuery) -> float:
        """When the person must leave, to be gone before anyone passes through where they wait."""
        ticks = self.find_collisions(query, None)
        return ticks[ticks >= 0].min(initial=FOREVER) / TICK_RATE - VACATE_TIME


def clips_in_place(
    graph: MotionGraph, edges: Sequence[int], placement: np.ndarray, time: float, stretch: float = 1
) -> np.ndarray:
    """Clips that play `edges` one after another from `time`. Each starts from the same `placement`."""
    clips = np.zeros(len(edges), PLANNED_CLIP)
    clips["edge"], clips["placement"] = edges, placement
    clips["duration"] = graph.durations[clips["edge"]] * stretch
    clips["time"] = time + np.cumsum(clips["duration"]) - clips["duration"]
    return clips


def _end_time(clips: np.ndarray) -> float:
    return float(clips["time"][-1] + clips["duration"][-1])


def _sample_track(graph: MotionGraph, clips: np.ndarray, scale: float) -> np.ndarray:
    """The root's points (ticks, 2), from the first tick within the clips to the first after them."""
    times = np.arange(tick_at(clips["time"][0]), tick_at(_end_time(clips)) + 1) / TICK_RATE
    current = clips[np.maximum(np.searchsorted(clips["time"], times, "right") - 1, 0)]
    return sample_clips(graph, current, times, scale).placements[:, :2]
