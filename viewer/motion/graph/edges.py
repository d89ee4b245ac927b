"""Cuts takes into edges between hubs, and keeps those that warp cleanly and add something new.

A candidate is an edge as it was cut, which only comes near its hubs. It is warped to meet them when it is kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.motion.blending import MIN_STEP
from viewer.motion.cleaning import peak_accelerations
from viewer.motion.clip import Clip
from viewer.motion.contacts import planted_intervals
from viewer.motion.graph.annotation import MAX_SPEED, AnnotatedTake
from viewer.motion.graph.graph import FPS, EdgeKind
from viewer.motion.graph.hubs import MAX_THRESHOLD, Hub, Match, warp_to_hubs
from viewer.motion.humanoid import mirror_clip
from viewer.motion.ik import FootPoses, world_ball_positions
from viewer.motion.root_motion import extract_root_motion, root_track

# Durations, in seconds.
MIN_DURATION = 0.25
MAX_DURATION = {"idle": 4.2, "turn": 3.2, "step": 2.5, "start": 2.5, "stop": 2.5, "walk": 2.5, "run": 2.5}
MAX_STEP_DURATION = 0.85
PAUSE_DURATIONS = (0.45, 1.3)  # an idle this short is a pause, and any other lasts at least `MIN_IDLE_DURATION`
MIN_IDLE_DURATION = 2.0
MAX_DELAY = 0.25  # by which a start or a stop may be slower than another, and still serve for it

ANGLE_TOLERANCE = np.radians(2)  # within which two turns are the same
MAX_BACKWARD_SPEED = 0.25  # metres a second, at any moment of a walk
MAX_IDLE_SWAY = 0.06  # metres
MAX_PER_HUB: dict[EdgeKind, int] = {"idle": 14, "turn": 18, "step": 9, "start": 28, "stop": 14, "walk": 44, "run": 30}
MAX_WALK_ACCELERATION, MAX_RUN_ACCELERATION = 110.0, 190.0  # metres a second squared, of any joint
MAX_SLIDING = 0.04  # as a fraction of an edge's frames


@dataclass(frozen=True, eq=False)
class Edge:
    """A clip from one hub to another, while the graph is being built."""

    source: Hub
    target: Hub
    kind: EdgeKind
    cost: float
    clip: Clip

    @cached_property
    def root_motion(self) -> np.ndarray:
        return extract_root_motion(self.clip)

    @cached_property
    def sliding_frames(self) -> int:
        """The number of frames in which a foot is on the ground, and none is planted."""
        balls = world_ball_positions(self.clip.rotations, self.clip.translations[:, 0])
        is_low, is_planted = (planted_intervals(balls, FPS, 0.03, max_speed) for max_speed in (np.inf, 0.08))
        padded = np.pad(is_low, [(1, 1), (0, 0)], "edge")
        return int(((padded[:-2] & is_low & padded[2:]).any(axis=1) & ~is_planted.any(axis=1)).sum())

    @property
    def duration(self) -> float:
        return (len(self.clip) - 1) / FPS

    @property
    def travel(self) -> complex:
        return complex(*self.root_motion[-1, :2])

    @property
    def turn(self) -> float:
        return float(self.root_motion[-1, 2])

    @property
    def is_one_step(self) -> bool:
        return self.source.side * self.target.side == -1 and self.duration <= MAX_STEP_DURATION

    def mirror(self) -> "Edge":
        return replace(self, source=self.source.mirror, target=self.target.mirror, clip=mirror_clip(self.clip))

    def resembles(self, other: "Edge", loosely: bool = False) -> bool:
        """Whether `other` would serve a planner as well. Every idle is worth having, unless it is a pause."""
        if self.kind == "idle":
            return self.duration < MIN_IDLE_DURATION and abs(self.duration - other.duration) < 0.3
        is_link = abs(self.turn) < ANGLE_TOLERANCE and self.kind != "start"  # it may be the only way to its target
        slack = 1.7 if loosely else 1
        is_as_far = abs(self.travel - other.travel) < slack * (0.05 + 0.1 * abs(self.travel))
        return (
            (self.target.kind == other.target.kind if loosely and not is_link else self.target == other.target)
            and self.is_one_step == other.is_one_step
            and not (loosely and self.kind in ("start", "stop") and other.duration > self.duration + MAX_DELAY)
            and abs(self.turn - other.turn) < ANGLE_TOLERANCE + slack * 0.06 * abs(self.turn)
            and (is_as_far or (loosely and self.is_one_step))
        )


class EdgeSet:
    """The edges that have been kept so far. Each comes with its mirror image."""

    def __init__(self) -> None:
        self._groups: dict[tuple[Hub, EdgeKind], list[Edge]] = defaultdict(list)
        self.originals: list[Edge] = []  # without their mirror images

    def __iter__(self) -> Iterator[Edge]:
        return (edge for group in self._groups.values() for edge in group)

    @property
    def hubs(self) -> set[Hub]:
        return {edge.source for edge in self}

    def restrict_to(self, hubs: list[Hub]) -> None:
        """Drops the edges that touch any other hub."""
        for group in (*self._groups.values(), self.originals):
            group[:] = [edge for edge in group if edge.source in hubs and edge.target in hubs]

    def steps_from(self, hub: Hub) -> list[Edge]:
        """The single steps that lead from `hub` to its mirror image."""
        target = hub.mirror
        return [edge for edge in self if edge.source == hub and edge.target == target and edge.is_one_step]

    def needs(self, candidate: Edge, quota: float = 1.0, loosely: bool = False) -> bool:
        """Whether a candidate would be new, and would fit within the fraction `quota` of `MAX_PER_HUB`."""
        group = self._groups[candidate.source, candidate.kind]
        has_room = len(group) + 2 <= quota * MAX_PER_HUB[candidate.kind]
        return has_room and not any(candidate.resembles(edge, loosely) for edge in group)

    def try_add(self, candidate: Edge, quota: float = 1.0, loosely: bool = False) -> bool:
        """Keeps a candidate, if the set `needs` it and it warps cleanly. Returns whether it did."""
        return self.needs(candidate, quota, loosely) and self.add_best([candidate], loosely)

    def add_best(self, candidates: Iterable[Edge], loosely: bool = False) -> bool:
        """Keeps the first candidate that warps with no sliding, or else the clean one that slides least.

        Returns whether the need is met, which it also is if the set turns out to have such an edge already.
        """
        clean = []
        for candidate in candidates:
            if not self.needs(candidate, loosely=loosely):
                return True
            clip = warp_to_hubs(candidate.clip, candidate.source, candidate.target, in_place=candidate.kind == "idle")
            if _is_clean(edge := replace(candidate, clip=clip)):
                clean.append(edge)
                if not edge.sliding_frames:
                    break
        if clean:
            self._add(min(clean, key=lambda edge: edge.sliding_frames))
        return bool(clean)

    def _add(self, edge: Edge) -> None:
        self._groups[edge.source, edge.kind].append(edge)
        self.originals.append(edge)
        image = edge.mirror()
        if image.source != edge.source or not image.resembles(edge):
            self._groups[image.source, image.kind].append(image)


def cut_candidates(take: AnnotatedTake, matches: list[Match]) -> list[Edge]:
    """The candidate edges in a take: from each match to the next, and on past any that fit worse than both ends."""
    edges, idles, swing_distances = [], [], FootPoses.of(take.clip).swing_distances(FPS)
    for index, start in enumerate(matches):
        best_between = np.inf
        for end in matches[index + 1 :]:
            span = slice(start.frame, end.frame + 1)
            if end.frame - start.frame > MAX_DURATION["idle"] * FPS or not take.is_locomotion[span].all():
                break
            clip, has_step = take.clip.frames(span), swing_distances[start.frame : end.frame].sum(axis=0) > MIN_STEP
            kind = _classify(start.hub, end.hub, clip, has_step, bool(take.is_running[span].any()))
            if kind and MIN_DURATION <= (len(clip) - 1) / FPS <= MAX_DURATION[kind]:
                edge = Edge(start.hub, end.hub, kind, (start.distance + end.distance) / (2 * MAX_THRESHOLD), clip)
                if kind == "idle":
                    idles.append((span, edge))
                elif max(start.distance, end.distance) < best_between:
                    edges.append(edge)
            best_between = min(best_between, end.distance)
    return edges + _disjoint_idles(idles)


def goes_forwards(clip: Clip, is_moving_throughout: bool) -> bool:
    """Whether a clip makes steady headway. A start or a stop, which is not moving throughout, may be slower."""
    root_motion = extract_root_motion(clip)
    speeds = (np.diff(root_track(root_motion)) * np.exp(-1j * root_motion[1:, 2])).real * FPS
    is_brisk = speeds.mean() >= (0.35 if is_moving_throughout else 0.1)
    return bool(is_brisk and speeds.min() >= -MAX_BACKWARD_SPEED and np.hypot(*root_motion[-1, :2]) >= 0.2)


def _classify(source: Hub, target: Hub, clip: Clip, has_step: np.ndarray, has_running: bool) -> EdgeKind | None:
    """The kind of edge that a clip would be, or None if it is of no use. `has_step` (2,) is for each foot."""
    if source.side or target.side:
        if not goes_forwards(clip, bool(source.side and target.side)):
            return None
        if has_running or "run" in (source.kind, target.kind):
            return "run"
        return "start" if source.kind == "stand" else "stop" if target.kind == "stand" else "walk"
    root_motion, duration = extract_root_motion(clip), (len(clip) - 1) / FPS
    distances, has_turned = np.hypot(*root_motion[:, :2].T), abs(root_motion[-1, 2]) > np.radians(10)
    if not has_step.any():
        fits = PAUSE_DURATIONS[0] <= duration <= PAUSE_DURATIONS[1] or duration >= MIN_IDLE_DURATION
        return "idle" if fits and distances.max() < MAX_IDLE_SWAY and not has_turned else None
    if has_step.all() and has_turned and distances.max() < 0.2:
        return "turn"
    return "step" if has_step.all() and not has_turned and 0.1 < distances[-1] < 0.7 else None


def _disjoint_idles(idles: list[tuple[slice, Edge]]) -> list[Edge]:
    """The idles whose frames do not overlap a better one's. Long ones are preferred to pauses."""
    kept: list[tuple[slice, Edge]] = []
    for span, edge in sorted(idles, key=lambda idle: (idle[1].duration < MIN_IDLE_DURATION, idle[1].cost)):
        if all(span.start >= other.stop - 1 or other.start >= span.stop - 1 for other, _ in kept):
            kept.append((span, edge))
    return [edge for _, edge in kept]


def _is_clean(edge: Edge) -> bool:
    """Whether warping has left an edge with no sliding, burst of speed, sway or pop."""
    max_acceleration = MAX_RUN_ACCELERATION if edge.kind == "run" else MAX_WALK_ACCELERATION
    return bool(
        edge.sliding_frames <= 1 + MAX_SLIDING * (len(edge.clip) - 1)
        and np.hypot(*np.diff(edge.root_motion[:, :2], axis=0).T).max() * FPS < MAX_SPEED
        and (edge.kind != "idle" or np.hypot(*edge.root_motion[:, :2].T).max() < MAX_IDLE_SWAY)
        and peak_accelerations(edge.clip.world_positions(), FPS).max() < max_acceleration
    )
