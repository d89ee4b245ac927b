"""The interpolated graph. A state is two hubs and a weight; a move is two edges that leave them, blended."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from viewer.motion.graph.graph import STAND


@dataclass(frozen=True, eq=False)
class Moves:
    """In order of their source states. Where both paths are at one hub, the state's number is the hub's."""

    sources: np.ndarray  # (moves,) states
    targets: np.ndarray
    edges: np.ndarray  # (moves, 2); a plain edge is there twice
    weights: np.ndarray  # (moves,) of the first edge
    tracks: np.ndarray  # (moves, 4) metres ahead + i metres to the left, after each quarter
    turns: np.ndarray  # (moves,) radians
    durations: np.ndarray
    costs: np.ndarray  # effort, transitions and time
    speeds: np.ndarray  # (moves,) metres a second at the end

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, kept: np.ndarray) -> Self:
        return type(self)(**{name: values[kept] for name, values in self.arrays().items()})

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def shifts(self) -> np.ndarray:
        return self.tracks[:, -1]

    @property
    def is_plain(self) -> np.ndarray:
        return self.edges[:, 0] == self.edges[:, 1]

    @cached_property
    def states(self) -> int:
        return int(max(self.sources.max(), self.targets.max())) + 1

    @cached_property
    def firsts(self) -> np.ndarray:
        """(states + 1,) where each state's moves start."""
        return np.searchsorted(self.sources, np.arange(self.states + 1))

    def leaving(self, state: int) -> np.ndarray:
        return np.arange(*self.firsts[state : state + 2])

    def least_to_stand(self, prices: np.ndarray) -> np.ndarray:
        """(states,) the least sum of `prices` (moves,) on a way to standing. No cycle may have a negative sum."""
        least = np.where(np.arange(self.states) == STAND, 0, np.inf)
        for _ in range(self.states):
            np.minimum.at(least, self.sources, prices + least[self.targets])
        return least
