"""The motion graph: a few hub poses, and many short clips that lead from one to another with no seam."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike

from viewer.motion.blending import blend_clips
from viewer.motion.clip import Clip
from viewer.motion.humanoid import PackedClip

FPS = 30.0

HubKind = Literal["stand", "walk", "run", "seated", "holding"]
STAND = 0  # the hub in which everyone starts and ends

EdgeKind = Literal["idle", "turn", "step", "start", "stop", "walk", "run", "sit", "seated", "rise", "lift", "set down"]
"""An idle, standing, or a seated one ends exactly where it began. A turn or a step leads from standing to standing.
A lift leads from standing to holding a box, and is undone by setting down. Whatever has any running in it is a run."""

LOCOMOTION_KINDS: tuple[EdgeKind, ...] = ("idle", "turn", "step", "start", "stop", "walk", "run")
"""The edges of these kinds are strongly connected by themselves."""


@dataclass(frozen=True, eq=False)
class MotionGraph:
    """A motion graph as flat arrays, with the frames of all its edges laid end to end.

    An edge's first and last frames are exactly the poses of its hubs, so edges that meet at a hub join up.
    """

    hubs: tuple[HubKind, ...]
    sources: np.ndarray  # (edges,) the hub that each leaves
    targets: np.ndarray  # (edges,) and that it reaches
    kinds: np.ndarray  # (edges,) of `EdgeKind`
    costs: np.ndarray  # (edges,) how much each was warped: 0 for not at all, and about 1 at the worst
    first_frames: np.ndarray  # (edges + 1,) where each one's frames start
    root_motion: np.ndarray  # (frames, 3) from the start of the frame's own edge
    poses: PackedClip  # each in its own root space
    borrowed: tuple[str, ...] = ()  # what the library lacked, in words, and was taken from the built-in motion

    def __len__(self) -> int:
        return len(self.sources)

    @cached_property
    def durations(self) -> np.ndarray:
        return (np.diff(self.first_frames) - 1) / FPS

    @cached_property
    def displacements(self) -> np.ndarray:
        """The root motion (edges, 3) of each edge as a whole: metres ahead and to the left, and radians turned."""
        return self.root_motion[self.first_frames[1:] - 1]

    @cached_property
    def digest(self) -> str:
        """A hash of the graph, for cache keys."""
        arrays = (self.sources, self.targets, self.costs, self.root_motion, self.poses.hips, self.poses.rotations)
        return hashlib.sha256(b"".join(array.tobytes() for array in (*arrays, self.kinds.astype(str)))).hexdigest()

    def edges_of_kind(self, *kinds: EdgeKind) -> np.ndarray:
        return np.flatnonzero(np.isin(self.kinds, kinds))

    def connected_edges(self, edges: np.ndarray) -> np.ndarray:
        """Those of `edges` that lie on some round trip from standing, which uses none but them."""
        return edges[strongly_connected(self.sources[edges], self.targets[edges], STAND)]

    def root_motion_at(self, frames: np.ndarray) -> np.ndarray:
        """The root motion (..., 3) at fractional `frames`."""
        before = np.minimum(frames.astype(int), len(self.root_motion) - 2)
        start, end = self.root_motion[before], self.root_motion[before + 1]
        return start + (end - start) * (frames - before)[..., None]

    def blend(self, frames: np.ndarray, weights: ArrayLike, duration: float) -> Clip:
        """The weighted blend of some edges, each sampled at its row of `frames`, as a clip of `duration` seconds."""
        fps = (frames.shape[1] - 1) / duration
        return blend_clips([self.poses.at(row / FPS, fps) for row in frames], self.root_motion_at(frames), weights)


def strongly_connected(sources: np.ndarray, targets: np.ndarray, hub: int) -> np.ndarray:
    """Whether each edge lies on some round trip from `hub`."""
    count = max(sources.max(initial=hub), targets.max(initial=hub)) + 1
    links = scipy.sparse.coo_array((np.ones(len(sources)), (sources, targets)), (count, count))
    components = scipy.sparse.csgraph.connected_components(links, connection="strong")[1]
    return (components[sources] == components[hub]) & (components[targets] == components[hub])
