"""Steps, which are the short clips that a walk is made of, and the edges of a motion graph that can serve as steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from viewer.errors import UserError
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, STAND, EdgeKind, MotionGraph
from viewer.motion.root_motion import apply_root_motion, root_track

TRAVELLING_KINDS: tuple[EdgeKind, ...] = ("turn", "step", "start", "stop", "walk", "run")
MIN_TURN = np.radians(8)  # of a walking step, for it to count as turning
PAUSE_DURATION = 0.25  # seconds; short, so that a new command does not wait


class Step(Protocol):
    """A short clip that starts at the origin facing +Z, in the very pose that the step before it ended in."""

    @property
    def duration(self) -> float: ...

    @property
    def target(self) -> int:
        """The hub that it ends in, as its method numbers them."""

    @property
    def root_motion(self) -> np.ndarray:
        """The root motion (frames, 3), sampled evenly from its start to its end."""

    def clip(self) -> Clip:
        """The same frames on the humanoid. This is the slow part, and is asked for only if the step is shown."""


@dataclass(frozen=True)
class WalkerState:
    """The time, root and hub pose at which one step ends and the next begins."""

    time: float = 0.0
    ground_position: complex = 0j
    yaw: float = 0.0  # not wrapped
    hub: int = STAND

    def after(self, step: Step) -> "WalkerState":
        """The state at the end of a step that begins here."""
        ahead, left, turn = step.root_motion[-1].tolist()
        end = complex(self.to_world(complex(ahead, left)))
        return WalkerState(self.time + step.duration, end, self.yaw + turn, step.target)

    def to_world(self, points: np.ndarray | complex) -> np.ndarray:
        """Ground positions from points in root space, which are metres ahead + i metres to the left."""
        return self.ground_position + points * np.exp(1j * self.yaw)

    def to_local(self, points: np.ndarray | complex) -> np.ndarray:
        """The inverse of `to_world`."""
        return (points - self.ground_position) * np.exp(-1j * self.yaw)


@dataclass(frozen=True, eq=False)
class EdgeStep:
    """A `Step` that plays one edge of the motion graph."""

    graph: MotionGraph
    edge: int
    playback_rate: float = 1.0

    @cached_property
    def duration(self) -> float:
        return float(self.graph.durations[self.edge]) / self.playback_rate

    @property
    def target(self) -> int:
        return int(self.graph.targets[self.edge])

    @cached_property
    def root_motion(self) -> np.ndarray:
        return self.graph.root_motion_at(self._frames)

    def clip(self) -> Clip:
        poses = self.graph.poses.at(self._frames / FPS, (len(self._frames) - 1) / self.duration)
        return apply_root_motion(poses, self.root_motion)

    @cached_property
    def _frames(self) -> np.ndarray:
        """The graph's frames that are played, at least five. Only an edge shorter than that has fractional ones."""
        first, end = self.graph.first_frames[self.edge : self.edge + 2]
        return np.linspace(first, end - 1, max(end - first, 5))


def pause_step(graph: MotionGraph) -> EdgeStep:
    """A step that stands still for `PAUSE_DURATION`: the shortest idle, played at a rate to fit."""
    idles = graph.edges_of_kind("idle")
    edge = int(idles[graph.durations[idles].argmin()])
    return EdgeStep(graph, edge, float(graph.durations[edge]) / PAUSE_DURATION)


def step_track(step: Step) -> np.ndarray:
    """The root's ground position in each frame of a step, in the root space of its start."""
    return root_track(step.root_motion)


def steering_edges(graph: MotionGraph, max_step_duration: float = np.inf, min_turn: float = MIN_TURN) -> np.ndarray:
    """The edges that travel, and after which the walker can come to stand again.

    Walks and runs must be shorter than `max_step_duration`. Raises `UserError` if the edges cannot follow a path, for
    which some walking step must turn `min_turn` each way.
    """
    edges = graph.edges_of_kind(*TRAVELLING_KINDS)
    is_short = ~np.isin(graph.kinds[edges], ("walk", "run")) | (graph.durations[edges] < max_step_duration)
    edges = graph.connected_edges(edges[is_short])
    needed = {"idle": "standing still", "start": "starts", "walk": "walking steps", "stop": "stops"}
    missing = [words for kind, words in needed.items() if kind not in graph.kinds]
    turns = graph.displacements[edges[graph.kinds[edges] == "walk"], 2]
    if not missing and not len(turns):
        missing = ["walking steps that lead from its starts to its stops"]
    sides = (("left", 1), ("right", -1))
    missing = missing or [f"steps that turn {side}" for side, sign in sides if (sign * turns).max() < min_turn]
    refuse_if_missing("follow a path", missing)
    return edges


def refuse_if_missing(purpose: str, missing: Sequence[str], qualifier: str = "") -> None:
    """Raises a `UserError` that names the `missing` motions, if a library lacks any that it needs for a `purpose`."""
    if missing:
        lacked = ", ".join(missing) + qualifier
        raise UserError(f"This library cannot {purpose}. It lacks {lacked}. Add takes that have them.")


def costs_to_stand(sources: np.ndarray, targets: np.ndarray, costs: np.ndarray, node_count: int) -> np.ndarray:
    """The least sum of edge `costs` from each node to `STAND`, by Bellman-Ford. No cycle may have a negative sum."""
    totals = np.where(np.arange(node_count) == STAND, 0, np.inf)
    for _ in range(node_count):
        np.minimum.at(totals, sources, costs + totals[targets])
    return totals
