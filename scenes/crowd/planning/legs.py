"""Each person's journey as legs from one standing place to the next, and the reasons why one cannot be made."""

from dataclasses import dataclass

import numpy as np

from scenes.crowd.planning.ground import Ground, Spot
from scenes.crowd.planning.roadmap import Roadmap
from scenes.crowd.scenario import MAX_SECONDS, Goal, Scenario
from viewer.errors import UserError
from viewer.motion.graph.graph import MotionGraph

TOP_SPEED = 3.2  # metres a second
GETTING_GOING = 2.0  # seconds that starting, turning and stopping add to a walk
SLACK = 0.88  # of their own speed, at which people set out for a window, so that they can make up for delays


@dataclass(frozen=True, eq=False)
class Leg:
    goal: Goal
    start: np.ndarray  # x, y and heading, where the person stands
    end: np.ndarray
    waypoints: np.ndarray
    opening: tuple[int, ...]  # edges before the walk: getting up
    closing: tuple[int, ...]  # and after it: sitting down, lifting, setting down
    is_carrying: bool
    speed: float  # that the person likes
    fuss: float  # seconds of all but steady walking

    @property
    def length(self) -> float:
        return length_of(self.waypoints)

    def timetable(self, ready: float, window: tuple[float, float] | None) -> tuple[float, float, float]:
        """When to leave, how fast to go, and when that reaches the goal, for someone who can leave at `ready`."""
        at_ease = ready + self.fuss + self.length / self.speed
        if window is None or window[0] + 2 < at_ease < window[1] - 3 - 0.15 * (at_ease - ready):
            return ready, self.speed, at_ease
        earliest, latest = window
        width = min(latest - earliest, 60)
        arrival = float(np.clip(at_ease, earliest + min(0.6 * width, 2.5), latest - min(0.3 * width, 2)))
        speed = float(np.clip(self.length / max(arrival - ready - self.fuss, 0.1), SLACK * self.speed, TOP_SPEED))
        return max(arrival - self.fuss - self.length / speed, ready), speed, arrival

    def over(self, arrival: float) -> float:
        """When the person may go on."""
        return max(arrival, self.goal.arrive[1] if self.goal.arrive else 0) + self.goal.stay


def length_of(waypoints: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(waypoints, axis=0), axis=1).sum())


def _briskest(graph: MotionGraph) -> float:
    """Metres a second. A library may have only a stroll, and people who counted on more would have to run."""
    walks = graph.edges_of_kind("walk")
    return float(np.percentile(np.hypot(*graph.displacements[walks].T[:2]) / graph.durations[walks], 85))


def legs_of(
    scenario: Scenario, index: int, ground: Ground, roadmap: Roadmap, graph: MotionGraph, random: np.random.Generator
) -> list[Leg]:
    person, legs, soonest = scenario.people[index], list[Leg](), 0.0
    speed = person.speed or ground.sizes[index] * min(_briskest(graph) / 1.35, 1) * random.uniform(1.15, 1.4)
    here, is_carrying = Spot(np.array(person.start), person.facing), False
    for number, (goal, there) in enumerate(zip(person.goals, ground.spots[index], strict=True)):
        whose = f"{scenario.called(index)}: {ground.called(index, number)}"
        if (waypoints := roadmap.waypoints(here.at, there.at)) is None:
            raise UserError(f"{whose} cannot be reached. No way to it is 0.65 m wide. Move it, or open a door.")
        first, last = (np.arctan2(*(waypoints[end + 1] - waypoints[end])[::-1]) for end in (0, -2))
        start = np.append(here.at, first + random.uniform(-0.6, 0.6) if here.facing is None else here.facing)
        last = last if length_of(waypoints) > 0.3 else start[2]
        end = np.append(there.at, last if there.facing is None else there.facing)
        opening = graph.edges_of_kind("rise")[: bool(legs) and legs[-1].goal.pose == "sit"]
        closing = graph.edges_of_kind(goal.pose)[:1] if goal.pose != "stand" else opening[:0]
        acting = graph.durations[[*opening, *closing]].sum()
        legs.append(
            Leg(goal, start, end, waypoints, tuple(opening), tuple(closing), is_carrying, speed, acting + GETTING_GOING)
        )

        soonest += acting + (legs[-1].length / TOP_SPEED + 1 if legs[-1].length > 0.01 else 0)
        if soonest > (goal.arrive[1] if goal.arrive else MAX_SECONDS):
            problem = f"is {legs[-1].length:.0f} m away, and even a runner could not be there before {soonest:.1f} s"
            raise UserError(f"{whose} {problem}. Make its window later, or move it nearer.")
        soonest = legs[-1].over(soonest)
        here, is_carrying = Spot(there.at, end[2]), goal.pose == "lift" or (is_carrying and goal.pose != "set down")
    return legs
