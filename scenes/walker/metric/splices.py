"""A cut from one stretch of motion to another, hidden by a short blend about a foot that stays planted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.math.filters import smoothstep
from viewer.math.ground import to_ground
from viewer.motion.blending import cross_fade, cross_fade_values
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.ik import world_ball_positions
from viewer.motion.root_motion import transform_root

BLEND = 3  # frames either side of a cut
_FADE = smoothstep(np.linspace(0, 1, 2 * BLEND + 1))


@dataclass(frozen=True, eq=False)
class Reel:
    """Frames of a graph, and where each stands."""

    frames: np.ndarray
    spots: np.ndarray
    headings: np.ndarray

    @classmethod
    def of(cls, graph: MotionGraph, *edges: int) -> "Reel":
        """The edges one after another, from the origin."""
        frames, places, headings = graph.first_frames[[edges[0]]], np.zeros(1, complex), np.zeros(1)
        for edge in edges:
            more = np.arange(graph.first_frames[edge] + 1, graph.first_frames[edge + 1])
            forward, left, turns = graph.root_motion[more].T
            places = np.r_[places, places[-1] + (forward + 1j * left) * np.exp(1j * headings[-1])]
            frames, headings = np.r_[frames, more], np.r_[headings, headings[-1] + turns]
        return cls(frames, places, headings)

    def __getitem__(self, span: slice) -> "Reel":
        return Reel(self.frames[span], self.spots[span], self.headings[span])

    def clip(self, graph: MotionGraph) -> Clip:
        return transform_root(graph.poses.at(self.frames / FPS), self.headings, self.spots)


@dataclass(frozen=True, eq=False)
class Splice:
    """A `Step`. The last frames of `first` are blended with the first of `second`."""

    graph: MotionGraph
    first: Reel
    second: Reel

    @classmethod
    def of(cls, graph: MotionGraph, first: Reel, leaving: int, second: Reel, arriving: int, foot: int) -> "Splice":
        """Between two frames of the reels. There `second` is laid to face the same way, with `foot` on one spot."""
        poses = graph.poses.at(np.array([first.frames[leaving], second.frames[arriving]]) / FPS)
        old, new = to_ground(world_ball_positions(poses.rotations, poses.translations[:, 0])[:, foot])
        turn = first.headings[leaving] - second.headings[arriving]
        spot = first.spots[leaving] + (old - new) * np.exp(1j * first.headings[leaving])
        laid = Reel(
            second.frames, spot + (second.spots - second.spots[arriving]) * np.exp(1j * turn), second.headings + turn
        )
        return cls(graph, first[: leaving + BLEND + 1], laid[arriving - BLEND :])

    @property
    def cut(self) -> int:
        """The frame at the middle of the blend."""
        return len(self.first.frames) - 1 - BLEND

    @property
    def duration(self) -> float:
        return (len(self.root_motion) - 1) / FPS

    @property
    def target(self) -> int:
        return int(self.graph.targets[edges_at(self.graph, self.second.frames[-1])])

    @cached_property
    def root_motion(self) -> np.ndarray:
        first, second = (np.c_[it.spots.real, it.spots.imag, it.headings] for it in (self.first, self.second))
        return cross_fade_values(first, second, _FADE)

    def clip(self) -> Clip:
        return cross_fade(self.first.clip(self.graph), self.second.clip(self.graph), len(_FADE))


def edges_at(graph: MotionGraph, frames: np.ndarray) -> np.ndarray:
    return np.searchsorted(graph.first_frames, frames, "right") - 1
