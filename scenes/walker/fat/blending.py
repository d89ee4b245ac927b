"""Example clips with their footfalls, and steps that blend them.

Examples blend only if their feet swing in the same order, and are aligned in time at each lift and landing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.math.filters import true_runs
from viewer.math.ground import ground_steps
from viewer.motion.blending import align_times
from viewer.motion.clip import Clip
from viewer.motion.contacts import detect_contacts
from viewer.motion.graph.graph import FPS, STAND, MotionGraph
from viewer.motion.humanoid import PackedClip
from viewer.motion.ik import world_ball_positions
from viewer.motion.root_motion import apply_root_motion

SWING_SPEED = 0.15  # metres a second, from which the ball of a foot counts as moving
MIN_SWING, MIN_SWING_FRACTION = 0.02, 0.06  # a swing exceeds so many metres, plus this much of the longer foot's travel
SWING_MARGIN = 0.01  # the fraction of a swing's travel before the foot has lifted, and after it has landed
MIN_KEY_GAP = 1.0  # frames
LOCALITY = 1e-3  # how much an example's distance counts against the error of a blend

Weights = Mapping[int, float]  # by example or by hub; they add up to 1


@dataclass(frozen=True, eq=False)
class Footfalls:
    """Which foot swings when, in one clip."""

    order: str  # of the swings, such as "RL"
    keys: np.ndarray  # ascending frames: the first, each lift and landing, and the last


@dataclass(frozen=True, eq=False)
class ExampleClips:
    """The clips that can be blended: a motion graph's edges, and any that were appended to them."""

    graph: MotionGraph
    footfalls: Sequence[Footfalls]  # of each edge

    @classmethod
    def from_graph(cls, graph: MotionGraph) -> Self:
        clip = graph_frames(graph, np.arange(len(graph.root_motion)))
        balls = np.split(world_ball_positions(clip.rotations, clip.translations[:, 0]), graph.first_frames[1:-1])
        return cls(graph, list(map(find_footfalls, balls, graph.sources != STAND, graph.targets != STAND)))

    @cached_property
    def turns(self) -> np.ndarray:
        return self.graph.displacements[:, 2]

    @cached_property
    def lengths(self) -> np.ndarray:
        """The metres from each example's start to its end; negative for a step back."""
        ahead, left, turn = self.graph.displacements.T
        return np.copysign(np.hypot(ahead, left), ahead * np.cos(turn / 2) + left * np.sin(turn / 2))

    def clip(self, example: int) -> Clip:
        return graph_frames(self.graph, np.arange(*self.graph.first_frames[example : example + 2]))

    def with_clips(self, added: Mapping[str, np.ndarray], footfalls: Sequence[Footfalls]) -> Self:
        """These examples and more. `added` is from `pack_clips`, plus the clips' `sources`, `targets` and `kinds`."""
        graph = self.graph
        longer = replace(
            graph,
            sources=np.concatenate([graph.sources, added["sources"]]),
            targets=np.concatenate([graph.targets, added["targets"]]),
            kinds=np.concatenate([graph.kinds, added["kinds"]]),
            costs=np.append(graph.costs, np.ones(len(footfalls))),
            first_frames=np.append(graph.first_frames, graph.first_frames[-1] + added["counts"].cumsum()),
            root_motion=np.concatenate([graph.root_motion, added["root_motion"]]),
            poses=PackedClip.concatenate([graph.poses, PackedClip(FPS, added["rotations"], added["hips"])]),
        )
        return replace(self, graph=longer, footfalls=[*self.footfalls, *footfalls])


@dataclass(frozen=True, eq=False)
class BlendedStep:
    """A `Step` that is a weighted blend of examples. It starts and ends in the same blend of their hubs."""

    examples: ExampleClips
    weights: Weights
    playback_rates: tuple[float, float] = (1.0, 1.0)  # at its start and its end; linear in between

    def weighted_mean(self, values: np.ndarray) -> float:
        """The blend of `values`, which has one for each example."""
        return float(sum(weight * values[example] for example, weight in self.weights.items()))

    @cached_property
    def duration(self) -> float:
        return 2 * self.weighted_mean(self.examples.graph.durations) / sum(self.playback_rates)

    @property
    def target(self) -> int:
        return int(self.examples.graph.targets[max(self.weights, key=self.weights.__getitem__)])

    @cached_property
    def root_motion(self) -> np.ndarray:
        return np.tensordot(list(self.weights.values()), self.examples.graph.root_motion_at(self._frames()), 1)

    def clip(self) -> Clip:
        return self.examples.graph.blend(self._frames(), list(self.weights.values()), self.duration)

    def _frames(self) -> np.ndarray:
        """The graph's fractional frames (examples, frames) that are blended at each frame of the step."""
        used, (first_rate, last_rate) = list(self.weights), self.playback_rates
        keys = np.array([self.examples.footfalls[example].keys for example in used])
        fractions = np.linspace(0, 1, max(round(self.duration * FPS), 6) + 1)
        phases = fractions * (2 * first_rate + (last_rate - first_rate) * fractions) / (first_rate + last_rate)
        frames = align_times(keys, list(self.weights.values()), phases, is_smooth=True)
        return self.examples.graph.first_frames[used, None] + frames


def find_footfalls(ball_positions: np.ndarray, starts_moving: bool, ends_moving: bool) -> Footfalls:
    """The footfalls of a clip, from the balls of its feet (frames, 2, 3) in the world.

    In a moving hub one foot is in the air, so a clip that starts in one has no first lift, and one that ends in one
    has no last landing.
    """
    distances, last = ground_steps(ball_positions), len(ball_positions) - 1
    speeds = quat.length(np.diff(ball_positions, axis=0)) * FPS
    is_moving = ~detect_contacts(ball_positions[1:, :, 1], speeds, np.inf, SWING_SPEED)
    is_moving[1:-1] |= is_moving[:-2] & is_moving[2:]
    swings = []
    for side, letter in enumerate("LR"):
        for first, end in true_runs(is_moving[:, side]):
            travel = np.append(0, distances[first:end, side].cumsum())
            if travel[-1] > MIN_SWING + MIN_SWING_FRACTION * distances.sum(axis=0).max():
                frames = np.arange(first, end + 1)
                lift, landing = np.interp([SWING_MARGIN, 1 - SWING_MARGIN], travel / travel[-1], frames)
                swings.append((lift, landing, letter))
    swings.sort()
    events = np.sort([frame for swing in swings for frame in swing[:2]])
    keys = np.array([0, *events[int(starts_moving) : len(events) - ends_moving], last])
    min_keys = min(MIN_KEY_GAP, last / len(keys)) * np.arange(len(keys))
    keys = np.minimum(np.maximum.accumulate(keys - min_keys), last - min_keys[-1]) + min_keys
    return Footfalls("".join(swing[2] for swing in swings), keys)


def graph_frames(graph: MotionGraph, frames: np.ndarray) -> Clip:
    """Whole frames of a graph, each carried along the root motion of its own edge."""
    return apply_root_motion(graph.poses.at(frames / FPS), graph.root_motion[frames])


def pack_clips(poses: Sequence[Clip], root_motions: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Lays clips end to end, as arrays for the cache. Each frame of `poses` is in its own root space."""
    packed, counts = PackedClip.concatenate(list(map(PackedClip.of, poses))), np.array(list(map(len, poses)))
    root_motion = np.concatenate(root_motions)
    return {"rotations": packed.rotations, "hips": packed.hips, "root_motion": root_motion, "counts": counts}


def linear_weights(values: ArrayLike, knots: ArrayLike) -> np.ndarray:
    """The weights (..., knots) that interpolate linearly between ascending `knots` at `values`. The ends are held."""
    indices = np.arange(np.size(knots))
    return np.maximum(1 - np.abs(np.interp(np.asarray(values), np.asarray(knots), indices)[..., None] - indices), 0)


def convex_weights(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Non-negative weights for the nearest `points` (count, axes), whose mean is `target` or as near as can be.

    Least squares with a slight preference for near points gives the Delaunay simplex's barycentric weights, and needs
    no special case for points in a line or a target outside them.
    """
    offsets = points - target
    rows = np.vstack([offsets.T, 1 + LOCALITY * (offsets**2).sum(axis=1), np.full(len(offsets), 100.0)])
    weights = scipy.optimize.nnls(rows, np.append(np.zeros(len(rows) - 1), 100.0), maxiter=30 * len(offsets))[0]
    return weights / weights.sum()
