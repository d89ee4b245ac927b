"""The clips that are blended: a motion graph's edges with their footfalls, and any that are added to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from scenes.walker.fat.footfalls import Footfalls, footfalls_of
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, STAND, MotionGraph
from viewer.motion.humanoid import PackedClip
from viewer.motion.ik import world_ball_positions
from viewer.motion.root_motion import apply_root_motion


@dataclass(frozen=True, eq=False)
class Examples:
    graph: MotionGraph
    footfalls: Sequence[Footfalls]  # of each edge

    @classmethod
    def of(cls, graph: MotionGraph) -> Self:
        clip = placed_frames(graph, np.arange(len(graph.root_motion)))
        balls = np.split(world_ball_positions(clip.rotations, clip.translations[:, 0]), graph.first_frames[1:-1])
        return cls(graph, list(map(footfalls_of, balls, graph.sources != STAND, graph.targets != STAND)))

    @cached_property
    def turns(self) -> np.ndarray:
        return self.graph.displacements[:, 2]

    @cached_property
    def lengths(self) -> np.ndarray:
        """Metres from start to end; negative for a step back."""
        forward, left, turn = self.graph.displacements.T
        return np.copysign(np.hypot(forward, left), forward * np.cos(turn / 2) + left * np.sin(turn / 2))

    def clip(self, edge: int) -> Clip:
        return placed_frames(self.graph, np.arange(*self.graph.first_frames[edge : edge + 2]))

    def extended(self, added: Mapping[str, np.ndarray], footfalls: Sequence[Footfalls]) -> Self:
        """`added` is what `packed` made, with the `sources`, `targets` and `kinds` of its clips."""
        graph = self.graph
        columns = {
            name: np.concatenate([getattr(graph, name), added[name]])
            for name in ("sources", "targets", "kinds", "root_motion")
        }
        longer = replace(
            graph,
            **columns,  # type: ignore[arg-type]
            costs=np.append(graph.costs, np.ones(len(footfalls))),
            first_frames=np.append(graph.first_frames, graph.first_frames[-1] + added["counts"].cumsum()),
            poses=PackedClip.concatenate([graph.poses, PackedClip(FPS, added["rotations"], added["hips"])]),
        )
        return replace(self, graph=longer, footfalls=[*self.footfalls, *footfalls])


def packed(poses: Sequence[Clip], roots: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """As arrays for the cache. `poses` are as their `roots` see them."""
    whole = PackedClip.concatenate(list(map(PackedClip.of, poses)))
    counts = np.array(list(map(len, poses)))
    return {"rotations": whole.rotations, "hips": whole.hips, "root_motion": np.concatenate(roots), "counts": counts}


def placed_frames(graph: MotionGraph, frames: np.ndarray) -> Clip:
    """Whole frames of a graph, each where it is in its own edge."""
    return apply_root_motion(graph.poses.at(frames / FPS), graph.root_motion[frames])
