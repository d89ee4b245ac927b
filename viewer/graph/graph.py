"""A motion graph: a few hub poses, and many short clips that lead from one to another with no seam."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from viewer.motion.packing import PackedClip

FPS = 30.0

Hub = Literal["stand", "walk", "run", "seated", "holding"]
STAND = 0  # the hub in which everyone starts and ends

Kind = Literal["idle", "turn", "step", "start", "stop", "walk", "run", "sit", "seated", "rise", "lift", "set down"]
"""An idle, standing, or a seated one ends exactly where it began. A turn or a step leads from standing to standing.
A lift leads from standing to holding a box, and is undone by setting down. Whatever has any running in it is a run."""

TRAVEL: tuple[Kind, ...] = ("idle", "turn", "step", "start", "stop", "walk", "run")
"""These edges are strongly connected by themselves."""


@dataclass(frozen=True, eq=False)
class MotionGraph:
    """An edge's first and last frames are exactly the poses of its hubs. All edges' frames lie end to end.

    The root is the point of the floor under the hips, and the way that the body faces. In a hub's pose it faces
    square to the line between the hip joints.
    """

    hubs: tuple[Hub, ...]
    sources: np.ndarray  # (edges,) hubs
    targets: np.ndarray
    kinds: np.ndarray  # (edges,) of `Kind`
    costs: np.ndarray  # (edges,) how much was blended or bent to make each: 0 for none, and about 1 at the worst
    firsts: np.ndarray  # (edges + 1,) where each one's frames start
    roots: np.ndarray  # (frames, 3) metres forward and left of the edge's start, and radians turned left, unwrapped
    poses: PackedClip  # on the humanoid, with the root at the origin and facing +Z
    topped_up: tuple[str, ...] = ()  # what the library lacked, in words, and was taken from the built-in one

    def __len__(self) -> int:
        return len(self.sources)

    @cached_property
    def durations(self) -> np.ndarray:
        return (np.diff(self.firsts) - 1) / FPS

    @cached_property
    def moves(self) -> np.ndarray:
        """(edges, 3) the root at the end of each."""
        return self.roots[self.firsts[1:] - 1]

    @cached_property
    def digest(self) -> str:
        """Stands for it in a cache key."""
        arrays = (self.sources, self.targets, self.costs, self.roots, self.poses.hips, self.poses.rotations)
        return hashlib.sha256(b"".join(array.tobytes() for array in (*arrays, self.kinds.astype(str)))).hexdigest()

    def of_kind(self, *kinds: Kind) -> np.ndarray:
        return np.flatnonzero(np.isin(self.kinds, kinds))
