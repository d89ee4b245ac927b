"""The steps that a search may take, as the arrays that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.walker.steps import Blend, Step, track_of
from viewer.motion.graph.graph import MotionGraph

SAMPLES = 6  # of each step's track


@dataclass(frozen=True, eq=False)
class Moves:
    """In order of their source hubs."""

    steps: list[Step]
    sources: np.ndarray
    targets: np.ndarray
    tracks: np.ndarray  # (moves, SAMPLES + 1) metres ahead + i metres to the left, evenly in time from 0
    arcs: np.ndarray  # (moves, SAMPLES + 1) metres along each track
    turns: np.ndarray  # unit complex numbers
    durations: np.ndarray
    costs: np.ndarray  # of their transitions: 0 for none, and about 1 at the worst

    @classmethod
    def of(cls, steps: Sequence[Step], sources: np.ndarray, costs: np.ndarray) -> "Moves":
        order, shares = np.argsort(sources, kind="stable"), np.linspace(0, 1, SAMPLES + 1)
        steps = [steps[index] for index in order]
        tracks = np.array([np.interp(shares, np.linspace(0, 1, len(it.root_motion)), track_of(it)) for it in steps])
        return cls(
            steps,
            sources[order].astype(np.int64),
            np.array([step.target for step in steps], np.int64),
            tracks,
            np.abs(np.diff(tracks, prepend=0)).cumsum(axis=1),
            np.exp(1j * np.array([step.root_motion[-1, 2] for step in steps], float)),
            np.array([step.duration for step in steps]),
            costs[order].astype(float),
        )

    @classmethod
    def along(cls, graph: MotionGraph, edges: np.ndarray) -> "Moves":
        return cls.of([Blend(graph, (edge,)) for edge in edges.tolist()], graph.sources[edges], graph.costs[edges])

    @property
    def speeds(self) -> np.ndarray:
        return self.arcs[:, -1] / self.durations
