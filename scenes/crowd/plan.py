"""The planner's result: which clips of the motion graph each person plays, when and where.

A placement is an array (..., 3) of a root's x and y on the floor plan, and its heading.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from scenes.crowd.scenario import Scenario
from viewer.motion.graph.graph import FPS, MotionGraph

PLANNED_CLIP = np.dtype(
    [
        ("time", "f8"),  # of its start
        ("duration", "f8"),  # its edge's own, stretched a little to keep time
        ("edge", "i8"),
        ("placement", "f8", 3),  # at its start
        ("adjustment", "f8", 3),  # metres ahead and to the left, and radians, added evenly to meet the goal exactly
        ("goal", "i8"),  # the index of the person's goal that it leads to, or of their last, once that is reached
        ("is_carrying", "?"),  # from the end of a lift to the start of the setting down
    ],
    align=True,
)
IDLE_CYCLE = 40.0  # seconds of idles that are planned after a person's last goal. They then repeat.
_ARRAY_FIELDS = ("scales", "first_clips", "end_times", "roadmap_links")  # which the cache holds as they are


class SearchTrace(NamedTuple):
    """How one trip was found, for drawing. Each line is (count, 2) on the floor plan."""

    waypoints: np.ndarray
    forward: np.ndarray  # the forward motion, before it was joined to the backward one
    backward: np.ndarray


class PlanSample(NamedTuple):
    """The state of some people at some times, with an entry for each in every array."""

    clips: np.ndarray  # of `PLANNED_CLIP`
    frames: np.ndarray  # of the graph, fractional
    placements: np.ndarray


@dataclass(frozen=True, eq=False)
class CrowdPlan:
    """Everyone's motion, for all time."""

    graph: MotionGraph
    scales: np.ndarray  # (people,) against the humanoid, of their poses and their root motion alike
    clips: np.ndarray  # of `PLANNED_CLIP`, person by person. Each person's are consecutive from time 0.
    first_clips: np.ndarray  # (people + 1,) where each person's clips start. Someone not yet planned has none.
    end_times: np.ndarray  # (people,) when their last idles start
    arrivals: list[list[float]]  # for each person and each goal that they reach, the time
    traces: list[list[SearchTrace]]  # likewise, the search
    roadmap_links: np.ndarray  # (links, 2, 2)
    problems: tuple[str, ...] = ()  # a message for each goal that is missed because of the crowd

    @cached_property
    def planned_people(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.first_clips))

    @property
    def duration(self) -> float:
        """The time of the last arrival."""
        return float(self.end_times.max(initial=0))

    def sample(self, people: np.ndarray | int, times: np.ndarray | float) -> PlanSample:
        """The state of `people`, who must all be planned, at `times`. The two broadcast."""
        idle_times = times - self.end_times[people]
        times = np.where(idle_times > 0, self.end_times[people] + idle_times % IDLE_CYCLE, np.maximum(times, 0))
        clips = self.clips[np.searchsorted(self._sort_keys, people * self._key_stride + times, "right") - 1]
        return sample_clips(self.graph, clips, times, self.scales[people])

    def to_arrays(self) -> dict[str, object]:
        """Everything but the graph as flat arrays, for the cache."""
        lines = [line for traces in self.traces for trace in traces for line in trace]
        return {
            **{name: getattr(self, name) for name in ("clips", *_ARRAY_FIELDS)},
            "problems": np.array(self.problems, str),
            "arrival_counts": [len(times) for times in self.arrivals],
            "arrivals": [time for times in self.arrivals for time in times],
            "line_lengths": np.array([len(line) for line in lines], int),
            "line_points": np.concatenate([np.zeros((0, 2)), *lines]),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], graph: MotionGraph) -> "CrowdPlan":
        """The inverse of `to_arrays`."""
        counts, arrivals = arrays["arrival_counts"].tolist(), iter(arrays["arrivals"].tolist())
        lines = iter(np.split(arrays["line_points"], np.cumsum(arrays["line_lengths"])))
        return cls(
            graph,
            clips=arrays["clips"].astype(PLANNED_CLIP),
            arrivals=[list(islice(arrivals, count)) for count in counts],
            traces=[[SearchTrace(*islice(lines, 3)) for _ in range(count)] for count in counts],
            problems=tuple(arrays["problems"].tolist()),
            **{name: arrays[name] for name in _ARRAY_FIELDS},
        )

    @cached_property
    def _key_stride(self) -> float:
        return self.duration + 2 * IDLE_CYCLE

    @cached_property
    def _sort_keys(self) -> np.ndarray:
        """The clips' times with `_key_stride` added for each earlier person, so that one binary search serves all."""
        return np.repeat(np.arange(len(self.scales)), np.diff(self.first_clips)) * self._key_stride + self.clips["time"]


def sample_clips(graph: MotionGraph, clips: np.ndarray, times: np.ndarray, scales: np.ndarray | float) -> PlanSample:
    """Samples each clip at its own time."""
    fractions = np.clip((times - clips["time"]) / clips["duration"], 0, 1)
    frames = graph.first_frames[clips["edge"]] + fractions * graph.durations[clips["edge"]] * FPS
    adjustments = clips["adjustment"] * fractions[..., None]
    return PlanSample(clips, frames, advance(clips["placement"], graph.root_motion_at(frames), scales, adjustments))


def advance(
    placements: np.ndarray, root_motion: np.ndarray, scales: np.ndarray | float, adjustments: np.ndarray
) -> np.ndarray:
    """The `placements` after some root motion. An adjustment's turn bends the path, so that feet hardly slide."""
    steps = (root_motion[..., 0] + 1j * root_motion[..., 1]) * scales * np.exp(0.5j * adjustments[..., 2])
    steps = (steps + adjustments[..., 0] + 1j * adjustments[..., 1]) * np.exp(1j * placements[..., 2])
    return placements + np.stack([steps.real, steps.imag, root_motion[..., 2] + adjustments[..., 2]], axis=-1)


class GoalSchedule:
    """Everyone's goals as flat arrays, person by person, with the times at which each is reached and left."""

    def __init__(self, scenario: Scenario, plan: CrowdPlan) -> None:
        goals, counts = scenario.goals, [len(person.goals) for person in scenario.people]
        self.first_goals = np.cumsum([0, *counts])  # (people + 1,) where each person's goals start
        self.people = np.repeat(np.arange(len(counts)), counts)  # (goals,) whose each is
        self.points = np.array([goal.at for goal in goals])
        self.headings = np.array([goal.facing for goal in goals], float)  # NaN for any
        self.windows = np.array([goal.arrive or (np.nan, np.nan) for goal in goals])
        self.is_seat = np.array([goal.pose == "sit" for goal in goals])
        self.arrivals = np.full(len(goals), np.inf)  # infinite for a goal that is never reached
        for first, times in zip(self.first_goals, plan.arrivals, strict=False):
            self.arrivals[first : first + len(times)] = times
        self.departures = np.fmax(self.arrivals, self.windows[:, 1]) + [goal.stay for goal in goals]
        self.departures[self.first_goals[1:] - 1] = np.inf

    def current_goals(self, time: float) -> np.ndarray:
        """The goal (people,) that each person is at, or on the way to."""
        return self.first_goals[:-1] + np.add.reduceat(self.departures <= time, self.first_goals[:-1])

    def visible_goals(self, time: float, followed: int | None) -> np.ndarray:
        """Everyone's current goal, and all the goals of the person whom the camera follows."""
        return np.union1d(self.current_goals(time), np.flatnonzero(self.people == followed))
