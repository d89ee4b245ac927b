"""The steps that the policy chooses from, as arrays."""

from dataclasses import dataclass

import numpy as np

from scenes.walker.steps import Blend, pause, steering_edges, track_of
from viewer.motion.graph.graph import STAND, MotionGraph

SLICES = 8  # of a step, at each of which its cost is taken
HORIZON = 5.0  # seconds over which the future's weight falls to 1/e
PAUSE = 0  # the first of the steps
PROMPT = 0.8  # seconds; a longer step is dearer, since new input must wait for it


@dataclass(frozen=True, eq=False)
class Strides:
    """Some of the repertoire's steps, laid on the floor."""

    steps: np.ndarray  # (count,)
    tracks: np.ndarray  # (count, SLICES + 1) spots
    headings: np.ndarray  # (count, SLICES + 1)
    times: np.ndarray  # (count, SLICES + 1) seconds since each began


class Repertoire:
    """The pause, and every edge that travels. Hubs are numbered as in the graph."""

    def __init__(self, graph: MotionGraph) -> None:
        edges = steering_edges(graph)
        self.steps = [pause(graph), *(Blend(graph, (edge,)) for edge in edges.tolist())]
        edges = np.array([step.edges[0] for step in self.steps])
        self.sources, self.targets, self.kinds = graph.sources[edges], graph.targets[edges], graph.kinds[edges]
        self.hubs = np.unique(self.sources)
        self.durations = np.array([step.duration for step in self.steps])
        self.discounts = np.exp(-self.durations / HORIZON)
        self._tracks = np.array([_sliced(track_of(step)) for step in self.steps])
        self._turns = np.array([_sliced(step.root_motion[:, 2]) for step in self.steps])
        self._times = self.durations[:, None] * np.linspace(0, 1, SLICES + 1)
        self.seconds = -HORIZON * np.diff(np.exp(-self._times / HORIZON))  # (steps, SLICES), discounted

        is_walk = self.kinds == "walk"
        self.efforts = 0.1 * graph.costs[edges] + 0.1 * np.maximum(self.durations - PROMPT, 0) * is_walk  # a second
        self.efforts += 0.2 * np.isin(self.kinds, ("turn", "step"))
        self.efforts[PAUSE] = 0

        speeds, self.paces = np.abs(self._tracks[:, -1]) / self.durations, np.zeros(len(graph.hubs))
        for hub in self.hubs[self.hubs != STAND]:  # metres a second at which each is usually left
            own = (self.sources == hub) & (self.targets != STAND)
            self.paces[hub] = np.median(speeds[own if own.any() else self.sources == hub])

    def placed(self, steps: np.ndarray, spots: np.ndarray | complex, headings: np.ndarray | float) -> Strides:
        """From one spot and heading, or from one for each."""
        spots, headings = np.asarray(spots)[..., None], np.asarray(headings)[..., None]
        tracks = spots + self._tracks[steps] * np.exp(1j * headings)
        return Strides(steps, tracks, headings + self._turns[steps], self._times[steps])

    def hub_for(self, speed: float) -> int:
        """The moving hub whose pace is nearest."""
        moving = self.hubs[self.hubs != STAND]
        return int(moving[np.abs(self.paces[moving] - speed).argmin()])


def _sliced(frames: np.ndarray) -> np.ndarray:
    return np.interp(np.linspace(0, len(frames) - 1, SLICES + 1), np.arange(len(frames)), frames)
