"""The steps that the walker chooses among, and the shortest way to a stop after each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scenes.walker.routes import evenly
from scenes.walker.steps import steering_edges
from viewer.motion.graph.graph import MotionGraph

LONGEST_STEP = 1.2  # seconds of walking or running; a longer edge would keep an order waiting
TRACK_POINTS = 24


@dataclass(frozen=True, eq=False)
class Repertoire:
    """A mode is a hub that can be reached from standing and left for it again. Standing is mode 0."""

    graph: MotionGraph
    hubs: np.ndarray  # (modes,)
    edges: np.ndarray  # (steps,) in order of the mode that they leave

    @classmethod
    def of(cls, graph: MotionGraph) -> Self:
        edges = steering_edges(graph, LONGEST_STEP, min_turn=0.1)
        order = np.lexsort((np.isin(graph.kinds[edges], ("walk", "run")), graph.sources[edges]))
        return cls(graph, np.unique(graph.sources[edges]), edges[order])

    @cached_property
    def sources(self) -> np.ndarray:
        return np.searchsorted(self.hubs, self.graph.sources[self.edges])

    @cached_property
    def targets(self) -> np.ndarray:
        return np.searchsorted(self.hubs, self.graph.targets[self.edges])

    @cached_property
    def durations(self) -> np.ndarray:
        return self.graph.durations[self.edges]

    @cached_property
    def shifts(self) -> np.ndarray:
        """(steps,) metres ahead + i metres to the left."""
        return self.graph.displacements[self.edges, :2] @ np.array([1, 1j])

    @cached_property
    def turns(self) -> np.ndarray:
        return self.graph.displacements[self.edges, 2].astype(float)

    @cached_property
    def paces(self) -> np.ndarray:
        """(modes,) the usual metres a second of the steps that leave each and go on."""
        speeds = np.abs(self.shifts) / self.durations
        onward = [speeds[(self.sources == mode) & (self.targets != 0)] for mode in range(1, len(self.hubs))]
        return np.array([0, *(np.median(each) if len(each) else 0 for each in onward)])

    @cached_property
    def brakes(self) -> np.ndarray:
        """(modes,) the first step of the shortest, straightest way to stand. Standing's own means nothing."""
        lengths = np.abs(self.shifts) + np.abs(self.turns) + 0.5 * self.durations
        left = np.append(0, np.full(len(self.hubs) - 1, np.inf))
        for _ in self.hubs:
            np.minimum.at(left, self.sources, lengths + left[self.targets])
        totals = lengths + left[self.targets]
        return np.array([np.where(self.sources == mode, totals, np.inf).argmin() for mode in range(len(self.hubs))])

    @cached_property
    def stopping_tracks(self) -> np.ndarray:
        """(steps, `TRACK_POINTS`) the floor that each step covers, and then braking from it."""
        shares = np.linspace(0, 1, TRACK_POINTS)
        tracks = (evenly(self._stopping_track(step), 0.02) for step in range(len(self.edges)))
        return np.array([np.interp(shares, np.linspace(0, 1, len(track)), track) for track in tracks])

    def track(self, step: int) -> np.ndarray:
        first, end = self.graph.first_frames[self.edges[step] : self.edges[step] + 2]
        return self.graph.root_motion[first:end, :2] @ np.array([1, 1j])

    def _stopping_track(self, step: int) -> np.ndarray:
        if self.targets[step] == 0:
            return self.track(step)
        rest = self._stopping_track(self.brakes[self.targets[step]])
        return np.append(self.track(step), self.shifts[step] + rest * np.exp(1j * self.turns[step]))
