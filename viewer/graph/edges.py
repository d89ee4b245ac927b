"""Cuts takes into edges between hubs, and gathers those that are sound and add something new."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.graph.blending import LEAST_STEP, blended
from viewer.graph.feet import Feet
from viewer.graph.gaits import TOP_SPEED, Study
from viewer.graph.graph import FPS, Kind
from viewer.graph.hubs import FARTHEST, HubPose, Match
from viewer.graph.placing import mirrored, root_moves, spots
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT
from viewer.motion.pops import jolts

LONGEST: dict[Kind, float] = {"idle": 4.2, "turn": 3.2, "step": 2.5, "start": 2.5, "stop": 2.5, "walk": 2.5, "run": 2.5}
SHORTEST = 0.25  # seconds
LONGEST_STEP = 0.85  # seconds
PAUSES = (0.45, 1.3)  # seconds; an idle this short is a pause, and any other lasts at least `SHORTEST_IDLE`
SHORTEST_IDLE = 2.0
SAME_ANGLE = np.radians(2)
SHUFFLING = 0.25  # metres a second backwards, that no walk goes at
DAWDLING = 0.25  # seconds by which a start or a stop is too slow to serve for another
IDLE_SWAY = 0.06  # metres
MOST: dict[Kind, int] = {"idle": 14, "turn": 18, "step": 9, "start": 28, "stop": 14, "walk": 44, "run": 30}  # a hub
MOST_JOLT = {False: 110.0, True: 190.0}  # metres a second, a second, of any joint; by whether it is running
MOST_SLIDE = 0.04  # of an edge's frames


@dataclass(frozen=True, eq=False)
class Edge:
    source: HubPose
    target: HubPose
    kind: Kind
    cost: float
    clip: Clip

    @cached_property
    def roots(self) -> np.ndarray:
        return root_moves(self.clip)

    @cached_property
    def sliding(self) -> int:
        """Frames in which a foot is down, and none is planted."""
        balls = Feet.of(self.clip).balls
        is_low = np.maximum(balls[1:, :, 1], balls[:-1, :, 1]) < BALL_HEIGHT + 0.03
        is_planted = is_low & (np.abs(np.diff(spots(balls), axis=0)) * FPS < 0.08)
        is_down = np.pad(is_low, [(1, 1), (0, 0)], "edge")
        return int(((is_down[:-2] & is_low & is_down[2:]).any(axis=1) & ~is_planted.any(axis=1)).sum())

    @property
    def duration(self) -> float:
        return (len(self.clip) - 1) / FPS

    @property
    def travel(self) -> complex:
        return complex(*self.roots[-1, :2])

    @property
    def angle(self) -> float:
        return float(self.roots[-1, 2])

    @property
    def is_one_step(self) -> bool:
        return self.source.side * self.target.side == -1 and self.duration <= LONGEST_STEP

    def mirrored(self) -> "Edge":
        return replace(self, source=self.source.twin, target=self.target.twin, clip=mirrored(self.clip))

    def resembles(self, other: "Edge", roughly: bool = False) -> bool:
        """Whether `other` would serve a planner as well. All idles but pauses are worth having."""
        if self.kind == "idle":
            return self.duration < SHORTEST_IDLE and abs(self.duration - other.duration) < 0.3
        is_link = abs(self.angle) < SAME_ANGLE and self.kind != "start"  # it may be the only way to its target
        slack = 1.7 if roughly else 1
        return (
            (self.target.name == other.target.name if roughly and not is_link else self.target == other.target)
            and self.is_one_step == other.is_one_step
            and not (roughly and self.kind in ("start", "stop") and other.duration > self.duration + DAWDLING)
            and abs(self.angle - other.angle) < SAME_ANGLE + slack * 0.06 * abs(self.angle)
            and (
                (roughly and self.is_one_step)
                or abs(self.travel - other.travel) < slack * (0.05 + 0.1 * abs(self.travel))
            )
        )


class Edges:
    """A set that is its own mirror image."""

    def __init__(self) -> None:
        self._groups: dict[tuple[HubPose, Kind], list[Edge]] = defaultdict(list)
        self.originals: list[Edge] = []  # without their mirror images

    def __iter__(self) -> Iterator[Edge]:
        return (edge for group in self._groups.values() for edge in group)

    def leaving(self, hub: HubPose, kind: Kind) -> list[Edge]:
        return self._groups[hub, kind]

    @property
    def hubs(self) -> set[HubPose]:
        return {edge.source for edge in self}

    def keep_among(self, hubs: list[HubPose]) -> None:
        for group in (*self._groups.values(), self.originals):
            group[:] = [edge for edge in group if edge.source in hubs and edge.target in hubs]

    def steps_from(self, hub: HubPose) -> list[Edge]:
        """The single steps that lead to its twin."""
        twin = hub.twin
        return [edge for edge in self if edge.source == hub and edge.target == twin and edge.is_one_step]

    def needs(self, rough: Edge, room: float = 1.0, roughly: bool = False) -> bool:
        """Whether it would be new, while only the share `room` of `MOST` is taken."""
        group = self.leaving(rough.source, rough.kind)
        return len(group) + 2 <= room * MOST[rough.kind] and not any(rough.resembles(it, roughly) for it in group)

    def offer(self, rough: Edge, room: float = 1.0, roughly: bool = False) -> bool:
        """Blends `rough` into its hubs and keeps it, if the set `needs` it and it is sound."""
        return self.needs(rough, room, roughly) and self.offer_any([rough], roughly)

    def offer_any(self, roughs: Iterable[Edge], roughly: bool = False) -> bool:
        """Keeps the first that does not slide at all once blended, or else the one that slides least, if any is sound.

        It is also True, and keeps none, if the set has no need of one.
        """
        sound = []
        for rough in roughs:
            if not self.needs(rough, roughly=roughly):
                return True
            edge = replace(rough, clip=blended(rough.clip, rough.source.clip, rough.target.clip, rough.kind == "idle"))
            if _is_sound(edge):
                sound.append(edge)
                if not edge.sliding:
                    break
        if sound:
            self._keep(min(sound, key=lambda edge: edge.sliding))
        return bool(sound)

    def _keep(self, edge: Edge) -> None:
        self.leaving(edge.source, edge.kind).append(edge)
        self.originals.append(edge)
        twin = edge.mirrored()
        if twin.source != edge.source or not twin.resembles(edge):
            self.leaving(twin.source, twin.kind).append(twin)


def cuts(study: Study, found: list[Match]) -> list[Edge]:
    """Rough edges from each match to the next, and on past any that fit worse than both ends."""
    edges, idles, strides = [], [], Feet.of(study.clip).strides(FPS)
    for index, start in enumerate(found):
        best_between = np.inf
        for end in found[index + 1 :]:
            span = slice(start.frame, end.frame + 1)
            if end.frame - start.frame > LONGEST["idle"] * FPS or not study.is_plain[span].all():
                break
            clip, is_stepping = study.clip.frames(span), strides[start.frame : end.frame].sum(axis=0) > LEAST_STEP
            kind = _kind(start.hub, end.hub, clip, is_stepping, bool(study.is_running[span].any()))
            if kind and SHORTEST <= (len(clip) - 1) / FPS <= LONGEST[kind]:
                edge = Edge(start.hub, end.hub, kind, (start.distance + end.distance) / (2 * FARTHEST), clip)
                if kind == "idle":
                    idles.append((span, edge))
                elif max(start.distance, end.distance) < best_between:
                    edges.append(edge)
            best_between = min(best_between, end.distance)
    return edges + _apart(idles)


def goes_forwards(clip: Clip, is_under_way: bool) -> bool:
    """With no shuffling or dawdling. It `is_under_way` at both ends unless it is a start or a stop."""
    roots = root_moves(clip)
    advances = (np.diff(roots[:, 0] + 1j * roots[:, 1]) * np.exp(-1j * roots[1:, 2])).real * FPS
    is_brisk = advances.mean() >= (0.35 if is_under_way else 0.1)
    return bool(is_brisk and advances.min() >= -SHUFFLING and np.hypot(*roots[-1, :2]) >= 0.2)


def _kind(source: HubPose, target: HubPose, clip: Clip, is_stepping: np.ndarray, has_running: bool) -> Kind | None:
    roots, seconds = root_moves(clip), (len(clip) - 1) / FPS
    distances, is_turned = np.hypot(*roots[:, :2].T), abs(roots[-1, 2]) > np.radians(10)
    if source.side or target.side:
        if not goes_forwards(clip, bool(source.side and target.side)):
            return None
        if has_running or "run" in (source.name, target.name):
            return "run"
        return "start" if source.name == "stand" else "stop" if target.name == "stand" else "walk"
    if not is_stepping.any():
        fits = PAUSES[0] <= seconds <= PAUSES[1] or seconds >= SHORTEST_IDLE
        return "idle" if fits and distances.max() < IDLE_SWAY and not is_turned else None
    if is_stepping.all() and is_turned and distances.max() < 0.2:
        return "turn"
    return "step" if is_stepping.all() and not is_turned and 0.1 < distances[-1] < 0.7 else None


def _apart(idles: list[tuple[slice, Edge]]) -> list[Edge]:
    """The idles that do not overlap a better one. Long ones come first."""
    kept: list[tuple[slice, Edge]] = []
    for span, edge in sorted(idles, key=lambda idle: (idle[1].duration < SHORTEST_IDLE, idle[1].cost)):
        if all(span.start >= other.stop - 1 or other.start >= span.stop - 1 for other, _ in kept):
            kept.append((span, edge))
    return [edge for _, edge in kept]


def _is_sound(edge: Edge) -> bool:
    """Blending has left no jolt, slide or dash in it."""
    return bool(
        edge.sliding <= 1 + MOST_SLIDE * (len(edge.clip) - 1)
        and np.hypot(*np.diff(edge.roots[:, :2], axis=0).T).max() * FPS < TOP_SPEED
        and (edge.kind != "idle" or np.hypot(*edge.roots[:, :2].T).max() < IDLE_SWAY)
        and jolts(edge.clip.world_positions(), FPS).max() < MOST_JOLT[edge.kind == "run"]
    )
