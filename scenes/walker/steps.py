"""The pieces that a walk is made of: edges of a motion graph, alone or blended."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from viewer.errors import UserError
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, STAND, MotionGraph
from viewer.motion.root_motion import apply_root_motion, root_track

MIN_TURN = np.radians(8)  # of a walking step, for it to count as turning


class Step(Protocol):
    """A short clip that starts at the origin facing +Z, in the very pose that the step before it ended in."""

    @property
    def duration(self) -> float: ...

    @property
    def target(self) -> int:
        """The hub that it ends in, as its method numbers them."""

    @property
    def root_motion(self) -> np.ndarray:
        """(frames, 3) metres forward and left, and radians turned left, evenly from its start to its end."""

    def clip(self) -> Clip:
        """The same frames, on the humanoid. It is asked for only if the step is seen."""


@dataclass(frozen=True)
class Stance:
    """Where and when one step ends and the next begins."""

    time: float = 0.0
    spot: complex = 0j
    heading: float = 0.0  # radians left of +Z, running on through whole turns
    hub: int = STAND

    def after(self, step: Step) -> "Stance":
        forward, left, turn = step.root_motion[-1].tolist()
        spot = complex(self.placed(complex(forward, left)))
        return Stance(self.time + step.duration, spot, self.heading + turn, step.target)

    def placed(self, spots: np.ndarray | complex) -> np.ndarray:
        """On the floor, from metres ahead + i metres to the left."""
        return self.spot + spots * np.exp(1j * self.heading)

    def seen(self, spots: np.ndarray | complex) -> np.ndarray:
        """The inverse of `placed`."""
        return (spots - self.spot) * np.exp(-1j * self.heading)


@dataclass(frozen=True, eq=False)
class Blend:
    """Edges with the same footfalls, each stretched to their mean length. The weights add up to 1."""

    graph: MotionGraph
    edges: tuple[int, ...]
    weights: tuple[float, ...] = (1.0,)
    pace: float = 1.0  # of playing

    @cached_property
    def duration(self) -> float:
        return float(self.graph.durations[list(self.edges)] @ self.weights) / self.pace

    @property
    def target(self) -> int:
        return int(self.graph.targets[self.edges[int(np.argmax(self.weights))]])

    @cached_property
    def root_motion(self) -> np.ndarray:
        return np.tensordot(self.weights, self.graph.root_motion_at(self.frames), 1)

    @cached_property
    def frames(self) -> np.ndarray:
        """(edges, frames): places among the graph's frames."""
        edges, count = np.array(self.edges), max(round(self.duration * self.pace * FPS), 4) + 1
        return np.linspace(self.graph.first_frames[edges], self.graph.first_frames[edges + 1] - 1, count, axis=1)

    def clip(self) -> Clip:
        if len(self.edges) > 1:
            return self.graph.blend(self.frames, self.weights, self.duration)
        poses = self.graph.poses.at(self.frames[0] / FPS, (len(self.root_motion) - 1) / self.duration)
        return apply_root_motion(poses, self.root_motion)


def pause(graph: MotionGraph) -> Blend:
    """Standing still for a quarter of a second, so that a new order does not wait."""
    idles = graph.edges_of_kind("idle")
    edge = int(idles[graph.durations[idles].argmin()])
    return Blend(graph, (edge,), pace=float(graph.durations[edge]) / 0.25)


def track_of(step: Step) -> np.ndarray:
    """(frames,) metres ahead + i metres to the left."""
    return root_track(step.root_motion)


def steering_edges(graph: MotionGraph, max_step_duration: float = np.inf, min_turn: float = MIN_TURN) -> np.ndarray:
    """The edges that travel, and after which the walker can come to stand again.

    Walks and runs must be shorter than `max_step_duration`. Raises `UserError` if the edges cannot follow a path, for
    which some walking step must turn `min_turn` each way.
    """
    edges = graph.edges_of_kind("turn", "step", "start", "stop", "walk", "run")
    is_short = ~np.isin(graph.kinds[edges], ("walk", "run")) | (graph.durations[edges] < max_step_duration)
    edges = graph.connected_edges(edges[is_short])
    needed = {"idle": "standing still", "start": "starts", "walk": "walking steps", "stop": "stops"}
    missing = [words for kind, words in needed.items() if kind not in graph.kinds]
    turns = graph.displacements[edges[graph.kinds[edges] == "walk"], 2]
    if not missing and not len(turns):
        missing = ["walking steps that lead from its starts to its stops"]
    sides = (("left", 1), ("right", -1))
    missing = missing or [f"steps that turn {side}" for side, sign in sides if (sign * turns).max() < min_turn]
    if missing:
        raise UserError(f"This library cannot follow a path. It lacks {', '.join(missing)}. Add takes that have them.")
    return edges
