"""Fills the gaps in a library's edges: with warped excerpts of its own takes, and only then with built-in motion.

Few takes pass close to a hub at both ends of just the move that a planner needs. So every step, start, stop and spell
of standing is cut out at its footfalls, and one that comes near to a missing edge is warped to it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from viewer.math.filters import true_runs
from viewer.motion.blending import MIN_STEP, warp_path
from viewer.motion.clip import Clip
from viewer.motion.graph.annotation import AnnotatedTake
from viewer.motion.graph.distance import HALF_WINDOW, distance_matrix
from viewer.motion.graph.edges import (
    ANGLE_TOLERANCE,
    MAX_DURATION,
    MAX_IDLE_SWAY,
    MAX_STEP_DURATION,
    MIN_DURATION,
    MIN_IDLE_DURATION,
    Edge,
    EdgeSet,
    goes_forwards,
)
from viewer.motion.graph.graph import FPS, STAND, EdgeKind
from viewer.motion.graph.hubs import MAX_THRESHOLD, Hub
from viewer.motion.ik import FootPoses
from viewer.motion.root_motion import root_trajectory

# By kind: how far an excerpt's ends may be from their hubs, in metres, and how far its path may be bent, in radians.
MAX_END_DISTANCE = {"idle": MAX_THRESHOLD, "walk": MAX_THRESHOLD, "start": 0.13, "stop": 0.13, "run": 0.13}
MAX_WARP_ANGLE: dict[EdgeKind, float] = {"walk": 0.42, "run": 0.61, "start": 1.66, "stop": 0.87}
MAX_TURN = np.radians(95)  # of a warped excerpt; any more would wring the leg that it stands on
MAX_WALK_TURN = np.radians(25)  # real steps that turn further swing wide, and steering on them misses its path
MAX_DRIFT = np.radians(7)  # of a walking step from the arc that its turn implies; more makes steering miss
STRETCH_LIMITS = (0.6, 1.4)  # of the length of a start or a stop
MAX_TRIES = 6  # excerpts that are warped to one missing edge

WARP_COST = 0.33  # of bending by `MAX_WARP_ANGLE`, or of stretching by a factor of e
DELAY_COST = 0.4  # for each second that an excerpt lasts longer than the missing edge
LIVELINESS_BONUS = 20.0  # off a long idle's cost, for each metre by which its distance from the hub varies
BORROWING_COST = 0.45  # of a built-in edge in a library's graph

CURVES = {"walk": (0, 4, 10, 20, 35), "run": (0, 4, 8, 12, 17)}  # degrees that a step from each hub should turn
SHARP_TURN = np.radians(18)  # a borrowed edge that turns so far stands in only for a sharp turn
MAX_SPEED_DIFFERENCE = 0.4  # metres a second between a built-in hub and a library's hub that stands in for it

GAP_NAMES: dict[str, str] = {  # what a library may lack, in words for the user
    "idle": "idles",
    "turn": "turns on the spot",
    "step": "small steps",
    "start": "starts",
    "stop": "stops",
    "sharp": "sharp turns",
    "pace": "changes of pace",
    "jog": "slow runs",
    "run": "runs",
    "sit": "sitting",
    "lift": "lifting a box",
}


@dataclass(frozen=True)
class MissingEdge:
    """An edge that planners need."""

    source: Hub
    target: Hub
    kind: EdgeKind
    turn: float
    duration: float
    length: float = 0.0  # metres; only a start or a stop is stretched to it


class _Span(NamedTuple):
    """A range of frames, both ends included, in the take of that index."""

    take: int
    first: int
    last: int


class Excerpts:
    """The steps, starts, stops and idles of a library, ready to be warped to missing edges."""

    def __init__(self, takes: Sequence[AnnotatedTake], hubs: Sequence[Hub]) -> None:
        """Each of `takes` is followed by its mirror image. The first of `hubs` is the standing one."""
        self._takes, self._hubs = takes, list(hubs)
        clouds = np.stack([hub.cloud() for hub in hubs])
        self._distances = [distance_matrix(clouds, take.clouds).astype(np.float32) for take in takes]
        self._trajectories = [root_trajectory(take.clip) for take in takes]
        self._steps: dict[tuple[int, int], list[_Span]] = {}  # by the sides of their two ends
        for index, take in enumerate(takes):
            for (first, first_side), (last, last_side) in _step_spans(take, takes[index ^ 1]):
                self._steps.setdefault((first_side, last_side), []).append(_Span(index, first, last))
        self._used_idles: list[_Span] = []

    def candidates(self, missing: MissingEdge) -> Iterator[Edge]:
        """The candidates for a missing edge, the best first."""
        if missing.kind not in MAX_END_DISTANCE or not {missing.source, missing.target} <= set(self._hubs):
            return iter(())
        if abs(missing.turn) > (MAX_WALK_TURN if missing.kind == "walk" else MAX_TURN):
            return iter(())
        return self._idle_candidates(missing) if missing.kind == "idle" else self._step_candidates(missing)

    def _step_candidates(self, missing: MissingEdge) -> Iterator[Edge]:
        options, max_bend = [], MAX_WARP_ANGLE[missing.kind]
        for span, error in self._near_hubs(missing, self._steps.get((missing.source.side, missing.target.side), [])):
            (path, yaws), (_, first, last) = self._trajectories[span.take], span
            turn, travel = yaws[last] - yaws[first], (path[last] - path[first]) * np.exp(-1j * yaws[first])
            bend, drift = missing.turn - turn, np.angle(travel * np.exp(-0.5j * turn))
            stretch = missing.length / max(abs(travel), 0.01) if missing.kind in ("start", "stop") else 1.0
            if abs(bend) <= max_bend and (missing.kind != "walk" or abs(drift) < MAX_DRIFT):
                cost = error + WARP_COST * (abs(bend) / max_bend + abs(np.log(stretch)))
                delay = DELAY_COST * max((last - first) / FPS - missing.duration, 0)
                options.append((cost + delay, cost, span, bend, np.clip(stretch, *STRETCH_LIMITS)))
        for _, cost, span, bend, stretch in sorted(options)[:MAX_TRIES]:
            clip = warp_path(self._clip(span), bend, stretch)
            if goes_forwards(clip, bool(missing.source.side and missing.target.side)):
                yield Edge(missing.source, missing.target, missing.kind, cost, clip)

    def _idle_candidates(self, missing: MissingEdge) -> Iterator[Edge]:
        """Idles with both feet planted: first those that overlap no earlier one, and among those the liveliest."""
        frames, options = round(missing.duration * FPS), []
        spans = [
            _Span(index, first, first + frames)
            for index in range(0, len(self._takes), 2)
            for start, end in true_runs(self._takes[index].is_standing).tolist()
            for first in range(start, end - frames, HALF_WINDOW)
        ]
        for span, error in self._near_hubs(missing, spans):
            take, first, last = span
            path, distances = self._trajectories[take][0][first : last + 1], self._distances[take][STAND, first:last]
            if np.abs(path - path[0]).max() < MAX_IDLE_SWAY:
                bonus = LIVELINESS_BONUS * float(distances.std()) * (missing.duration >= MIN_IDLE_DURATION)
                is_used = any(it.take == take and it.first < last and first < it.last for it in self._used_idles)
                options.append((is_used, error - bonus, error, span))
        planted = (option for option in sorted(options) if _is_planted(self._clip(option[-1])))
        for _, _, error, span in islice(planted, MAX_TRIES):
            self._used_idles.append(span)
            yield Edge(missing.source, missing.target, "idle", error, self._clip(span))

    def _near_hubs(self, missing: MissingEdge, spans: list[_Span]) -> Iterator[tuple[_Span, float]]:
        """The spans whose ends are near enough to the missing edge's hubs, each with an error from 0 to 1."""
        hubs = [self._hubs.index(missing.source), self._hubs.index(missing.target)]
        limit = MAX_END_DISTANCE[missing.kind]
        for span in spans:
            distances = self._distances[span.take][hubs, [span.first, span.last]]
            if distances.max() < limit:
                yield span, float(distances.mean()) / limit

    def _clip(self, span: _Span) -> Clip:
        return self._takes[span.take].clip.frames(slice(span.first, span.last + 1))


def _is_planted(clip: Clip) -> bool:
    return bool(FootPoses.of(clip).swing_distances(FPS).sum(axis=0).max() < MIN_STEP)


def _step_spans(take: AnnotatedTake, mirror: AnnotatedTake) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yields ((first frame, side), (last frame, side)) for each step, and each start and stop of one step or two.

    A side is 1 at the left foot's midstance, -1 at the right one's, and 0 when standing.
    """
    midstances = {1: take.is_left_midstance, -1: mirror.is_left_midstance}  # by side
    ends = [(frame, side) for side, flags in midstances.items() for frame in np.flatnonzero(flags).tolist()]
    for first, end in true_runs(take.is_still).tolist():
        margin = min(HALF_WINDOW, (end - first - 1) // 2)
        ends += {(first + margin, 0), (end - 1 - margin, 0)}
    ends.sort()
    pairs = [*pairwise(ends)]
    pairs += [(a, c) for a, b, c in zip(ends, ends[1:], ends[2:], strict=False) if b[1] and not a[1] * c[1]]
    for (first, side), (last, other) in pairs:
        longest = MAX_STEP_DURATION if side * other else MAX_DURATION["start"]
        if side != other and MIN_DURATION <= (last - first) / FPS <= longest and take.is_locomotion[first:last].all():
            yield (first, side), (last, other)


def add_curves(edges: EdgeSet, hubs: list[Hub], excerpts: Excerpts) -> None:
    """Adds single steps from each moving hub to its mirror image, at each of `CURVES` that it lacks."""
    for hub in (hub for hub in hubs if hub.side == 1):
        kind: EdgeKind = "run" if hub.kind == "run" else "walk"
        for turn in np.radians([sign * degrees for degrees in CURVES[kind] for sign in (1, -1)]):
            if all(abs(step.turn - turn) >= ANGLE_TOLERANCE for step in edges.steps_from(hub)):
                missing = MissingEdge(hub, hub.mirror, kind, turn, MAX_STEP_DURATION)
                copies, cut = _warped_copies(edges.steps_from(hub), missing), excerpts.candidates(missing)
                edges.add_best(chain(copies, cut) if kind == "walk" else chain(cut, copies))  # runs vary more


def _warped_copies(steps: list[Edge], missing: MissingEdge) -> Iterator[Edge]:
    """Copies of existing `steps`, bent to the missing edge's turn, the cheapest first."""
    bends = np.array([missing.turn - step.turn for step in steps])
    fractions = np.abs(bends) / MAX_WARP_ANGLE[missing.kind]
    costs = [step.cost for step in steps] + WARP_COST * fractions
    for index in [index for index in np.argsort(costs) if fractions[index] <= 1][:MAX_TRIES]:
        yield replace(steps[index], cost=costs[index], clip=warp_path(steps[index].clip, bends[index]))


def fill_gaps(edges: EdgeSet, hubs: list[Hub], excerpts: Excerpts, built_in: EdgeSet) -> set[str]:
    """Adds each kind of edge that the `built_in` ones have and `edges` lack, from `excerpts` if one will serve.

    Returns the keys in `GAP_NAMES` of what had to be borrowed from the built-in motion.
    """
    unfilled, borrowed = [], set[str]()
    for edge in _between_hubs(sorted(built_in.originals, key=_priority), _hub_substitutes(hubs, built_in.hubs)):
        missing = MissingEdge(edge.source, edge.target, edge.kind, edge.turn, edge.duration, abs(edge.travel))
        if edge.kind == "start" and abs(edge.turn) > MAX_TURN:  # no excerpt serves, and later there may be no room
            borrowed |= {"sharp"} if edges.try_add(edge, loosely=True) else set()
        elif edges.needs(edge, loosely=True) and not edges.add_best(excerpts.candidates(missing), loosely=True):
            unfilled.append(edge)
    mocap = [edge for edge in edges if abs(edge.turn) < MAX_TURN]
    gaps = {edge: _gap_filled_by(edge, mocap) for edge in unfilled}
    return borrowed | {gap for edge, gap in gaps.items() if gap and edges.try_add(edge, loosely=True)}


def _gap_filled_by(built_in: Edge, mocap: list[Edge]) -> str | None:
    """The key in `GAP_NAMES` of what a built-in edge would supply, or None if it would only compete with the mocap."""
    alike = [edge for edge in mocap if edge.kind == built_in.kind]
    if built_in.kind == "idle":
        is_long = built_in.duration >= MIN_IDLE_DURATION
        return None if any((edge.duration >= MIN_IDLE_DURATION) == is_long for edge in alike) else "idle"
    if built_in.kind in ("turn", "step") or not alike:
        return built_in.kind
    if built_in.kind == "run" and not {built_in.source, built_in.target} <= {edge.source for edge in mocap}:
        return "jog"
    if abs(built_in.turn) >= SHARP_TURN:
        return "sharp"
    ends = (built_in.source, built_in.target)
    return None if any((edge.source, edge.target) == ends and abs(edge.turn) < SHARP_TURN for edge in alike) else "pace"


def _priority(edge: Edge) -> tuple[bool, float]:
    """A sort key that puts pauses, steady speeds and short edges first."""
    is_long_idle = edge.kind == "idle" and edge.duration >= MIN_IDLE_DURATION
    return is_long_idle or edge.source.speed != edge.target.speed, abs(edge.travel)


def _hub_substitutes(hubs: list[Hub], built_in_hubs: set[Hub]) -> dict[Hub, list[Hub]]:
    """For each built-in hub, the library's that are like it. A run slower than all of them is kept, to lead there."""
    substitutes = {}
    for built_in in built_in_hubs:
        alike = [hub for hub in hubs if (hub.kind, hub.side) == (built_in.kind, built_in.side)]
        speeds = np.array([hub.speed for hub in built_in_hubs if hub.kind == built_in.kind])
        nearest = [hub for hub in alike if abs(hub.speed - built_in.speed) <= min(abs(hub.speed - speeds))]
        near = [hub for hub in alike if abs(hub.speed - built_in.speed) < MAX_SPEED_DIFFERENCE or hub in nearest]
        is_slow_run = built_in.kind == "run" and all(hub.speed > built_in.speed for hub in alike)
        substitutes[built_in] = near or [built_in] * is_slow_run
    return substitutes


def _between_hubs(built_in: list[Edge], substitutes: dict[Hub, list[Hub]]) -> Iterator[Edge]:
    """The built-in edges as candidates between a library's hubs, those that suit their speeds best first."""
    options = [
        (abs(source.speed - edge.source.speed) + abs(target.speed - edge.target.speed), edge, source, target)
        for edge in built_in
        for source in substitutes[edge.source]
        for target in substitutes[edge.target]
        if np.sign(target.speed - source.speed) == np.sign(edge.target.speed - edge.source.speed)
    ]
    for error, edge, source, target in sorted(options, key=lambda option: option[0]):
        yield Edge(source, target, edge.kind, BORROWING_COST + 0.5 * (edge.cost + error), edge.clip)
