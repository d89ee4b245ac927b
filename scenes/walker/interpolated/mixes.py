"""A move as a step: two edges, each scaled in time so that their contacts change together."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenes.walker.interpolated.moves import Moves
from scenes.walker.steps import Blend
from viewer.motion.blending import align_times
from viewer.motion.graph.graph import FPS, MotionGraph


@dataclass(frozen=True, eq=False, kw_only=True)
class Mix(Blend):
    """The first edge is that of path 1. Where the paths share an edge there is only one."""

    state: int
    changes: np.ndarray  # the frames of the graph at which contacts change or an edge ends, in order

    @property
    def target(self) -> int:
        return self.state

    @property
    def first_hub(self) -> int:
        """That path 1 ends at."""
        return int(self.graph.targets[self.edges[0]])

    @cached_property
    def frames(self) -> np.ndarray:
        """(edges, frames): places among the graph's frames."""
        spans = np.searchsorted(self.changes, self.graph.first_frames[np.add.outer(self.edges, (0, 1))])
        own = np.array([self.changes[first:last] for first, last in spans])
        return align_times(own, self.weights, np.linspace(0, 1, max(round(self.duration * FPS), 4) + 1))


def mixes(graph: MotionGraph, changes: np.ndarray, moves: Moves, chain: Iterable[int], first_hub: int) -> list[Mix]:
    """For moves that follow one another, with path 1 at `first_hub`. Where the paths part, it is the left one."""
    steps = []
    for move in chain:
        edges, weight = moves.edges[move].tolist(), float(moves.weights[move])
        pairs = sorted(
            zip(edges, (weight, 1 - weight), strict=True),
            key=lambda pair: (graph.sources[pair[0]] != first_hub, -graph.displacements[pair[0], 2]),
        )
        own, weights = zip(*(pair for pair in pairs if pair[1]), strict=True)
        steps.append(Mix(graph, own, weights, state=int(moves.targets[move]), changes=changes))
        first_hub = steps[-1].first_hub
    return steps
