"""One leg of one journey, planned against the walls and everyone who is planned already."""

from dataclasses import dataclass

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
JOINS = 12  # that are checked in each attempt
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
        graph, leg = self.walking.graph, errand.leg
        opening = in_turn(graph, leg.opening, errand.resting, times[0])
        walked = times[0] + opening["duration"].sum(), times[1] - graph.durations[list(leg.closing)].sum()
        late = 0.0
        for _, (walk, search) in zip(
            range(JOINS), self.walking.ways(leg, waypoints, walker, walked, others, random), strict=False
        ):
            if window and len(walk):
                walk = retimed(
                    graph, walk, -self._lateness(errand, self._whole(errand, opening, walk, walked[0]), window, 0.25)
                )
            clips = self._whole(errand, opening, walk, walked[0])
            if window and (late := self._lateness(errand, clips, window, 0)):
                continue
            track = track_of(graph, clips, errand.size)
            is_walking = slice(
                round(opening["duration"].sum() * RATE), len(track) - round((times[1] - walked[1]) * RATE)
            )
            steps = np.ascontiguousarray(track[is_walking])
            if narrowest(self.walking.walls, steps[:-1], steps[1:]).min(initial=1) < FROM_WALLS:
                continue
            track = np.vstack([np.tile(errand.resting[:2], (tick_at(times[0]) - tick_at(errand.ready), 1)), track])
            trip = Trip(clips, search, track, end_time(clips))
            if self.meetings(errand, trip).max(initial=-1) < 0:
                return trip
        return late + 0.5 * np.sign(late)

    def meetings(self, errand: Errand, trip: Trip) -> np.ndarray:
        until = tick_at(errand.held_until(trip.arrival))
        return self.traffic.meetings(errand.person, tick_at(errand.ready), trip.track, until)

    def _whole(self, errand: Errand, opening: np.ndarray, walk: np.ndarray, sets_off: float) -> np.ndarray:
        graph, leg = self.walking.graph, errand.leg
        if not len(walk):  # the person is there already
            idles = graph.of_kind("idle")
            walk = in_turn(graph, [idles[graph.durations[idles].argmin()]], leg.start, sets_off)
        clips = np.concatenate([opening, walk, in_turn(graph, leg.closing, leg.end, end_time(walk))])
        clips["is_carrying"][len(opening) : len(opening) + len(walk)] = leg.is_carrying
        return clips

    def _lateness(self, errand: Errand, clips: np.ndarray, window: tuple[float, float], margin: float) -> float:
        """Seconds after the window, or below 0 before it. Where it is wide enough, the last steps fall in it too."""
        track = track_of(self.walking.graph, clips[-6:], errand.size)
        is_away = np.linalg.norm(track - track[-1], axis=1) > NEARLY_THERE - 0.03
        settling = (len(track) - np.flatnonzero(is_away).max(initial=len(track) - 1)) / RATE
        width = window[1] - window[0]
        margin = min(margin, width / 3)
        earliest = window[0] + min(settling, 0.8 * (width - 2 * margin)) + margin
        return end_time(clips) - float(np.clip(end_time(clips), earliest, window[1] - margin))

    def _free_window(self, errand: Errand) -> tuple[float, float] | None:
        """The errand's own, opening only when others have stopped coming through the goal."""
        graph, leg = self.walking.graph, errand.leg
        earliest, latest = errand.window or (0, np.inf)
        place = moved(leg.end, graph.moves[list(leg.closing)].sum(axis=0), errand.size, np.zeros(3))[None, :2]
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
