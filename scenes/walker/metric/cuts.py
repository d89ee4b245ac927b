"""Pairs of frames between which a cut could be made: some to walk by, and some to be rated."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenes.walker.metric.joints import JointMotion
from scenes.walker.metric.splices import BLEND, Reel, Splice, edges_at
from viewer.math.ground import to_ground
from viewer.motion.graph.graph import FPS, EdgeKind, MotionGraph
from viewer.motion.ik import ROLLING_SPEED, world_ball_positions

LEAST_SWING = 0.15  # metres that the free foot travels during a blend
SAME_TURN, SAME_TIME = np.radians(3), 0.15  # from a cut step to the one that it replaces; the time is a share
MOST_A_STEP = 400  # cuts that are compared
CONTEXT = 21  # frames either side of a cut that is watched
_TO_RATE: tuple[EdgeKind, ...] = (
    "walk",
    "walk",
    "walk",
    "walk",
    "run",
    "start",
    "stop",
    "turn",
    "lift",
)  # in their shares
_MILDEST, _HARSHEST = 45.0, 95.0  # degrees over all joints, of a cut that is worth rating


@dataclass(frozen=True, eq=False)
class Cuts:
    frames: np.ndarray  # (cuts, 2) of the graph: the one left, and the one arrived at
    feet: np.ndarray  # the side that is planted at both
    differences: np.ndarray  # (cuts, joints)

    def __len__(self) -> int:
        return len(self.feet)

    def __getitem__(self, which: np.ndarray) -> "Cuts":
        return Cuts(self.frames[which], self.feet[which], self.differences[which])

    @property
    def sizes(self) -> np.ndarray:
        """Degrees over all joints."""
        return np.sqrt(self.differences.sum(axis=1))

    def step(self, graph: MotionGraph, index: int) -> Splice:
        """From the start of the edge that it leaves to the end of the one that it joins."""
        old, new = edges = edges_at(graph, self.frames[index])
        leaving, arriving = self.frames[index] - graph.first_frames[edges]
        return Splice.of(graph, Reel.of(graph, old), leaving, Reel.of(graph, new), arriving, self.feet[index])

    def showing(self, graph: MotionGraph, index: int) -> Splice:
        """`CONTEXT` frames before it and after it."""
        first, second = (_reel_about(graph, frame) for frame in self.frames[index])
        return Splice.of(graph, first, CONTEXT, second, CONTEXT, self.feet[index])


@dataclass(frozen=True, eq=False)
class Survey:
    """What finding cuts needs to know of every frame."""

    graph: MotionGraph
    motion: JointMotion
    strides: np.ndarray  # (frames, 2) metres that each foot goes by the next frame; infinite at the end of an edge

    @classmethod
    def of(cls, graph: MotionGraph) -> "Survey":
        poses, (forward, left, turns) = (
            graph.poses.at(np.arange(len(graph.poses)) / FPS),
            graph.root_motion.T[..., None],
        )
        balls = (
            forward
            + 1j * left
            + to_ground(world_ball_positions(poses.rotations, poses.translations[:, 0])) * np.exp(1j * turns)
        )
        strides = np.abs(np.diff(balls, axis=0, append=0))
        strides[graph.first_frames[1:] - 1] = np.inf
        return cls(graph, JointMotion.of(graph), strides)

    def stand_ins(self, steps: np.ndarray) -> tuple[Cuts, np.ndarray]:
        """Cuts between two of the edges `steps` that do the work of a third, and that third for each.

        The two share no hub, since near a hub all edges are alike and a cut would be no cut.
        """
        graph, random = self.graph, np.random.default_rng(0)
        windows = sliding_window_view(self.strides, 2 * BLEND, axis=0)
        is_pivot = (windows.max(axis=-1) < ROLLING_SPEED / FPS) & (windows.sum(axis=-1) > LEAST_SWING)[:, ::-1]
        is_pivot &= np.isin(edges_at(graph, np.arange(len(windows))), steps)[:, None]
        starts, feet = np.nonzero(is_pivot)
        frames, edges = starts + BLEND, edges_at(graph, starts)
        sources, targets = graph.sources[edges], graph.targets[edges]
        turns, times = graph.root_motion[frames, 2], (frames - graph.first_frames[edges]) / FPS
        turns_left, times_left = graph.displacements[edges, 2] - turns, graph.durations[edges] - times

        found = []
        for step in steps:
            source, target = graph.sources[step], graph.targets[step]
            old = np.flatnonzero((sources == source) & (targets != target))[:, None]
            new = np.flatnonzero((sources != source) & (targets == target))
            is_alike = np.abs(turns[old] + turns_left[new] - graph.displacements[step, 2]) < SAME_TURN
            is_alike &= np.abs((times[old] + times_left[new]) / graph.durations[step] - 1) < SAME_TIME
            rows, columns = random.permutation(np.argwhere(is_alike & (feet[old] == feet[new])))[:MOST_A_STEP].T
            found.append([old[rows, 0], new[columns], np.full(len(rows), step)])
        old, new, replaced = np.concatenate(found, axis=1)
        return self._cuts(np.c_[frames[old], frames[new]], feet[old]), replaced

    def at_random(self, tries: int, random: np.random.Generator) -> Cuts:
        """Between any two motions with the same foot down, which about half of the `tries` have."""
        graph = self.graph
        is_planted = np.maximum(self.strides, np.roll(self.strides, 1, axis=0)) < ROLLING_SPEED / FPS
        frames, feet = np.nonzero(is_planted & np.isfinite(self.strides))
        kinds = graph.kinds[edges_at(graph, frames)]
        odds = np.sum([(kinds == kind) / max((kinds == kind).sum(), 1) for kind in _TO_RATE], axis=0)
        odds *= np.where(is_planted[frames].all(axis=1), 0.25, 1)  # or most would be of standing still
        pairs = random.choice(len(frames), (tries, 2), p=odds / odds.sum())
        pairs = pairs[feet[pairs[:, 0]] == feet[pairs[:, 1]]]
        return self._cuts(frames[pairs], feet[pairs[:, 0]])

    def to_rate(self, count: int, seed: int = 0) -> Cuts:
        """Middling cuts, each as unlike all before it as can be in which joints differ.

        A very mild or harsh cut, or one whose joints differ in the usual shares, says nothing about the weights.
        """
        cuts = self.at_random(100 * count, np.random.default_rng(seed))
        cuts = cuts[(cuts.sizes > _MILDEST) & (cuts.sizes < _HARSHEST)]
        shares = np.sqrt(cuts.differences) / cuts.sizes[:, None]
        picks, gaps = list[int](), np.full(len(cuts), np.inf)
        for _ in range(min(count, len(cuts))):
            picks.append(int(gaps.argmax()))
            gaps = np.minimum(gaps, np.linalg.norm(shares - shares[picks[-1]], axis=1))
        return cuts[np.array(picks, int)]

    def _cuts(self, frames: np.ndarray, feet: np.ndarray) -> Cuts:
        return Cuts(frames, feet, self.motion.differences(*frames.T))


def _reel_about(graph: MotionGraph, frame: int) -> Reel:
    """`CONTEXT` frames either side of it, by way of the plainest edges before and after its own."""
    edges = [int(edges_at(graph, np.array(frame)))]
    before = frame - graph.first_frames[edges[0]]
    while before < CONTEXT:
        edges.insert(0, _plainest(graph, graph.targets == graph.sources[edges[0]]))
        before += round(graph.durations[edges[0]] * FPS)
    while round(graph.durations[edges].sum() * FPS) - before < CONTEXT:
        edges.append(_plainest(graph, graph.sources == graph.targets[edges[-1]]))
    return Reel.of(graph, *edges)[before - CONTEXT : before + CONTEXT + 1]


def _plainest(graph: MotionGraph, is_allowed: np.ndarray) -> int:
    """The edge that turns least, and changes its speed least."""
    first, last = (
        graph.root_motion[at + 1, :2] - graph.root_motion[at, :2]
        for at in (graph.first_frames[:-1], graph.first_frames[1:] - 2)
    )
    oddities = np.abs(graph.displacements[:, 2]) + FPS * np.abs(np.hypot(*first.T) - np.hypot(*last.T))
    return int(np.where(is_allowed, oddities + (graph.kinds == "step") + (graph.kinds == "lift"), np.inf).argmin())
