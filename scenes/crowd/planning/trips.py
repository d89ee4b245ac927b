"""One leg of one journey, planned against the walls and everyone who is planned already."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from scenes.crowd.plan import Search, moved
from scenes.crowd.planning.clips import SHORTEST_WAIT, end_time, in_turn, track_of
from scenes.crowd.planning.growth import Others, Walker
from scenes.crowd.planning.joining import retimed
from scenes.crowd.planning.legs import Leg
from scenes.crowd.planning.roadmap import Roadmap
from scenes.crowd.planning.room import FROM_WALLS, TO_PASS_PEOPLE
from scenes.crowd.planning.traffic import RATE, Traffic, tick_at
from scenes.crowd.planning.walking import Stuck, Walking
from scenes.crowd.planning.walls import narrowest

ATTEMPTS = 6
JOINS = 16  # that are checked in each attempt
LONGEST_SHIFTED = 15.0  # seconds. A longer walk that starts at another time is sure to meet someone.
_OTHER_ENDS = np.array([-1.2, -0.5, 0, 0.5, 1.2])
NEARLY_THERE = 0.15  # metres; this should not happen before a window opens, either
GETTING_CLEAR = 2.5  # seconds that someone needs to leave a place before another comes through it


@dataclass(frozen=True, eq=False)
class Trip:
    clips: np.ndarray  # from setting out to reaching the goal's pose
    search: Search
    track: np.ndarray  # from the tick at which the person was ready to leave
    arrival: float


@dataclass(frozen=True, eq=False)
class Errand:
    person: int
    size: float
    leg: Leg
    resting: np.ndarray  # x, y and heading before setting out
    ready: float
    window: tuple[float, float] | None
    is_last: bool

    def held_until(self, arrival: float) -> float:
        """For how long the goal must then stay free."""
        return np.inf if self.is_last else self.leg.over(arrival) + GETTING_CLEAR


@dataclass(frozen=True, eq=False)
class Finder:
    walking: Walking
    roadmap: Roadmap
    traffic: Traffic

    def trip(self, errand: Errand, random: np.random.Generator, soft_cost: float) -> Trip | None:
        """Each attempt learns from the last: where it was stuck, or by how much it missed its window."""
        leg, shunned, delay, missed = errand.leg, list[np.ndarray](), 0.0, 0.0
        if (window := self._free_window(errand)) and window[0] > window[1]:
            return None
        for attempt in range(ATTEMPTS):
            others = Others(self.traffic.tracks, self.traffic.firm, soft_cost / (1 + len(shunned)) ** 2)
            planned, speed, arrival = leg.timetable(errand.ready, window)
            leaves = min(planned + delay, self._must_leave(errand))
            leaves = leaves if leaves > errand.ready + SHORTEST_WAIT else errand.ready
            arrival += min(delay, 0) if missed else 0 if window else leaves - planned
            walker = Walker(errand.person, errand.size, speed, arrival if window else 0.0, leg.waypoints)
            detour = self.roadmap.waypoints(leg.start[:2], leg.end[:2], shunned) if shunned and attempt % 3 else None
            try:
                found = self._attempt(
                    errand,
                    leg.waypoints if detour is None else detour,
                    walker,
                    (leaves, arrival),
                    window,
                    others,
                    random,
                )
            except Stuck as stuck:
                shunned.append(stuck.place)
                found = 0.0
            if isinstance(found, Trip):
                return found
            missed, is_timed = found, window and window[1] < np.inf
            delay = delay - found if found else random.uniform(-2, 0.5 if is_timed else 4) * (attempt + 1)
        return None

    def _attempt(
        self,
        errand: Errand,
        waypoints: np.ndarray,
        walker: Walker,
        times: tuple[float, float],
        window: tuple[float, float] | None,
        others: Others,
        random: np.random.Generator,
    ) -> Trip | float:
        """Or else the seconds by which it was late, below 0 if early and 0 if that was not the trouble."""
        graph, leg, late = self.walking.graph, errand.leg, 0.0
        before, after = (graph.durations[list(edges)].sum() for edges in (leg.opening, leg.closing))
        ways = self.walking.ways(leg, waypoints, walker, (times[0] + before, times[1] - after), others, random)
        for walk, search in islice(ways, JOINS):
            steps = np.ascontiguousarray(track_of(graph, walk, errand.size)) if len(walk) else np.zeros((0, 2))
            if narrowest(self.walking.walls, steps[:-1], steps[1:]).min(initial=1) < FROM_WALLS:
                continue
            clips = self._whole(errand, walk, times[0])
            span = self._span(errand, clips, window) if window else (0, np.inf)
            late = end_time(clips) - float(np.clip(end_time(clips), *span))
            for timed in self._timings(errand, clips, span):
                waiting = np.tile(errand.resting[:2], (tick_at(timed["time"][0]) - tick_at(errand.ready), 1))
                trip = Trip(timed, search, np.vstack([waiting, track_of(graph, timed, errand.size)]), end_time(timed))
                if self.meetings(errand, trip).max(initial=-1) < 0:
                    return trip
        return late + 0.5 * np.sign(late)

    def meetings(self, errand: Errand, trip: Trip) -> np.ndarray:
        until = tick_at(errand.held_until(trip.arrival))
        return self.traffic.meetings(errand.person, tick_at(errand.ready), trip.track, until)

    def _whole(self, errand: Errand, walk: np.ndarray, leaves: float) -> np.ndarray:
        graph, leg = self.walking.graph, errand.leg
        opening = in_turn(graph, leg.opening, errand.resting, leaves)
        if not len(walk):  # the person is there already
            idles = graph.edges_of_kind("idle")
            walk = in_turn(
                graph, [idles[graph.durations[idles].argmin()]], leg.start, leaves + opening["duration"].sum()
            )
        walk["is_carrying"] = leg.is_carrying
        return np.concatenate([opening, walk, in_turn(graph, leg.closing, leg.end, end_time(walk))])

    def _span(self, errand: Errand, clips: np.ndarray, window: tuple[float, float]) -> tuple[float, float]:
        """When the clips may end. Where the window is wide enough, the last steps fall in it too."""
        track = track_of(self.walking.graph, clips[-6:], errand.size)
        is_away = np.linalg.norm(track - track[-1], axis=1) > NEARLY_THERE - 0.03
        settling = (len(track) - np.flatnonzero(is_away).max(initial=0)) / RATE
        width = min(window[1] - window[0], 60)
        return window[0] + min(settling + 0.1, 0.7 * width), window[1] - min(0.05, width / 20)

    def _timings(self, errand: Errand, clips: np.ndarray, span: tuple[float, float]) -> Iterator[np.ndarray]:
        """The clips as they are or stretched to end within `span`, and then starting at other times."""
        ends = end_time(clips)
        nearest = float(np.clip(ends, *span))
        stretched = retimed(self.walking.graph, clips, nearest - ends)
        if abs(end_time(stretched) - nearest) < 1e-6:
            yield stretched
        if ends - clips["time"][0] < LONGEST_SHIFTED:
            for shift in np.unique(np.clip(nearest + _OTHER_ENDS, *span)) - ends:
                if shift and clips["time"][0] + shift > errand.ready + SHORTEST_WAIT:
                    shifted = clips.copy()
                    shifted["time"] += shift
                    yield shifted

    def _free_window(self, errand: Errand) -> tuple[float, float] | None:
        """The errand's own, opening only when others have stopped coming through the goal."""
        graph, leg = self.walking.graph, errand.leg
        earliest, latest = errand.window or (0, np.inf)
        place = moved(leg.end, graph.displacements[list(leg.closing)].sum(axis=0), errand.size, np.zeros(3))[None, :2]
        arrival, busy = leg.timetable(errand.ready, errand.window)[2], 0.0
        while arrival < min(latest, len(self.traffic.tracks) / RATE):
            until = tick_at(errand.held_until(arrival + 2))
            last = self.traffic.meetings(errand.person, max(tick_at(arrival - 2), 0), place, until, TO_PASS_PEOPLE).max(
                initial=-1
            )
            if last < 0:
                break
            busy = last / RATE + 0.6
            arrival = max(arrival, busy + 2.2)
        return (max(earliest, busy), latest) if errand.window or busy else None

    def _must_leave(self, errand: Errand) -> float:
        """Before anyone comes through where the person waits."""
        met = self.traffic.meetings(errand.person, tick_at(errand.ready), errand.resting[None, :2], tick_at(np.inf))[
            :, 0
        ]
        return met[met >= 0].min(initial=10**9) / RATE - GETTING_CLEAR
