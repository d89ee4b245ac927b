"""What the planner decides: the clips of the motion graph that each person plays, when, and where."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.motion.graph.graph import FPS, MotionGraph

CLIP = np.dtype(
    [
        ("time", "f8"),
        ("duration", "f8"),  # its edge's own, stretched a little to keep time
        ("edge", "i8"),
        ("place", "f8", 3),  # x, y and heading of the root at its start
        ("nudge", "f8", 3),  # metres forward and left and radians that it gains evenly, to meet its goal exactly
        ("goal", "i8"),  # which of the person's it leads to, or rests at if it is their last
        ("is_carrying", "?"),  # from the end of a lift to the start of its setting down
    ],
    align=True,
)

IDLE_CYCLE = 40.0  # seconds for which idles are planned after a person's last goal. Then they repeat.


@dataclass(frozen=True, eq=False)
class Search:
    """How one leg of a journey was found. All are (count, 2) on the plan."""

    waypoints: np.ndarray
    forward: np.ndarray  # the two motions before they were joined
    backward: np.ndarray


@dataclass(frozen=True, eq=False)
class Moment:
    """Arrays with an entry for each person and time that was asked about."""

    clips: np.ndarray  # of `CLIP`
    frames: np.ndarray  # fractional, among the graph's
    places: np.ndarray  # (..., 3) x, y and heading


@dataclass(frozen=True, eq=False)
class Plan:
    graph: MotionGraph
    sizes: np.ndarray  # (people,) against the humanoid. It scales their poses, and how far each edge takes them.
    clips: np.ndarray  # of `CLIP`: everyone's in turn, each person's unbroken from time 0
    firsts: np.ndarray  # (people + 1,) where each one's clips start. Someone who is not planned yet has none.
    settled: np.ndarray  # (people,) when their last idles start
    arrivals: list[list[float]]  # for each person, when each goal that they reach is reached
    searches: list[list[Search]]  # likewise
    roadmap: np.ndarray  # (links, 2, 2)
    problems: tuple[str, ...] = ()  # goals that the crowd made someone miss

    @cached_property
    def planned(self) -> np.ndarray:
        """The people who have clips."""
        return np.flatnonzero(np.diff(self.firsts))

    @property
    def duration(self) -> float:
        """Until the last has settled."""
        return float(self.settled.max(initial=0))

    def at(self, people: np.ndarray, times: np.ndarray | float) -> Moment:
        """The two broadcast together. All of `people` must be planned."""
        late = times - self.settled[people]
        times = np.where(late > 0, self.settled[people] + late % IDLE_CYCLE, np.maximum(times, 0))
        clips = self.clips[np.searchsorted(self._keys, people * self._stride + times, "right") - 1]
        return Moment(clips, *played(self.graph, clips, times, self.sizes[people]))

    @cached_property
    def _stride(self) -> float:
        return self.duration + 2 * IDLE_CYCLE

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), np.diff(self.firsts)) * self._stride + self.clips["time"]


def played(
    graph: MotionGraph, clips: np.ndarray, times: np.ndarray, sizes: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """The graph's frames, and the places (..., 3), of each clip at its own time."""
    shares = np.clip((times - clips["time"]) / clips["duration"], 0, 1)
    frames = graph.first_frames[clips["edge"]] + shares * graph.durations[clips["edge"]] * FPS
    before = np.minimum(frames.astype(int), graph.first_frames[clips["edge"] + 1] - 2)
    roots = (
        graph.root_motion[before]
        + (graph.root_motion[before + 1] - graph.root_motion[before]) * (frames - before)[..., None]
    )
    return frames, moved(clips["place"], roots, sizes, clips["nudge"] * shares[..., None])


def moved(places: np.ndarray, roots: np.ndarray, sizes: np.ndarray | float, nudges: np.ndarray) -> np.ndarray:
    """`places` (..., 3) after an edge's `roots`. A nudge's turn bends the path into an arc, so feet hardly slide."""
    steps = (roots[..., 0] + 1j * roots[..., 1]) * sizes * np.exp(0.5j * nudges[..., 2])
    steps = (steps + nudges[..., 0] + 1j * nudges[..., 1]) * np.exp(1j * places[..., 2])
    return places + np.stack([steps.real, steps.imag, roots[..., 2] + nudges[..., 2]], axis=-1)
