"""Every step, start, stop and spell of standing in a library, cut at its footfalls, and fitted to an edge on demand.

Few takes pass close to a hub at both ends of just the move that a planner needs. One that comes near is warped to it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from viewer.graph.blending import LEAST_STEP, warped
from viewer.graph.distance import REACH, distance_matrix
from viewer.graph.edges import IDLE_SWAY, LONGEST, LONGEST_STEP, SHORTEST, SHORTEST_IDLE, Edge, goes_forwards
from viewer.graph.feet import Feet
from viewer.graph.gaits import Study
from viewer.graph.graph import FPS, STAND, Kind
from viewer.graph.hubs import FARTHEST, HubPose
from viewer.graph.placing import root_path
from viewer.motion.signals import runs

# By kind: how far an excerpt's ends may be from their hubs, in metres, and how far it may be bent, in radians.
FARTHEST_END: dict[Kind, float] = {"idle": FARTHEST, "walk": FARTHEST, "start": 0.13, "stop": 0.13, "run": 0.13}
MOST_BEND: dict[Kind, float] = {"walk": 0.42, "run": 0.61, "start": 1.66, "stop": 0.87}
MOST_TURN = np.radians(95)  # of an excerpt once it is bent; any more would wring the leg that it stands on
MOST_DRIFT = np.radians(7)  # of a walking step from the arc that its turn implies; more makes steering miss
PIVOTING = np.radians(25)  # real steps that turn further swing wide, and steering on them misses its path
STRETCHES = (0.6, 1.4)  # of the length of a start or a stop
WARP_COST = 0.33  # of the most bend, or of a stretch by a factor of e
DELAY_COST = 0.4  # for each second that an excerpt lasts longer than what is wanted
LIVELINESS = 20.0  # cost taken off a long idle, for each metre by which its distance from the hub varies
TRIES = 6  # excerpts that are fitted to one edge


@dataclass(frozen=True)
class Wanted:
    """An edge that a planner needs."""

    source: HubPose
    target: HubPose
    kind: Kind
    angle: float
    duration: float
    length: float = 0.0  # metres; only a start or a stop is stretched to it


class Excerpts:
    def __init__(self, studies: Sequence[Study], hubs: Sequence[HubPose]) -> None:
        """In `studies` each take is followed by its mirror image. The first of `hubs` is the standing one."""
        self._studies, self._hubs = studies, list(hubs)
        clouds = np.stack([hub.cloud() for hub in hubs])
        self._distances = [distance_matrix(clouds, study.clouds).astype(np.float32) for study in studies]
        self._paths = [root_path(study.clip) for study in studies]
        self._moves: dict[tuple[int, int], list[tuple[int, int, int]]] = {}  # by sides: a study, and two frames
        for index, study in enumerate(studies):
            for (first, side), (last, other) in _moves(study, studies[index ^ 1]):
                self._moves.setdefault((side, other), []).append((index, first, last))
        self._idled: list[tuple[int, int, int]] = []  # likewise

    def fitted(self, wanted: Wanted) -> Iterator[Edge]:
        """Rough edges that would serve, the best first."""
        if wanted.kind not in FARTHEST_END or not {wanted.source, wanted.target} <= set(self._hubs):
            return iter(())
        if abs(wanted.angle) > (PIVOTING if wanted.kind == "walk" else MOST_TURN):
            return iter(())
        return self._idles(wanted) if wanted.kind == "idle" else self._warped(wanted)

    def _warped(self, wanted: Wanted) -> Iterator[Edge]:
        options, most_bend = [], MOST_BEND[wanted.kind]
        for index, first, last, misfit in self._near(
            wanted, self._moves.get((wanted.source.side, wanted.target.side), [])
        ):
            spots, headings = self._paths[index]
            turn, travel = (
                headings[last] - headings[first],
                (spots[last] - spots[first]) * np.exp(-1j * headings[first]),
            )
            bend, drift = wanted.angle - turn, np.angle(travel * np.exp(-0.5j * turn))
            stretch = wanted.length / max(abs(travel), 0.01) if wanted.kind in ("start", "stop") else 1.0
            if abs(bend) <= most_bend and (wanted.kind != "walk" or abs(drift) < MOST_DRIFT):
                cost = misfit + WARP_COST * (abs(bend) / most_bend + abs(np.log(stretch)))
                delay = DELAY_COST * max((last - first) / FPS - wanted.duration, 0)
                options.append((cost + delay, cost, index, first, last, bend, np.clip(stretch, *STRETCHES)))
        for _, cost, index, first, last, bend, stretch in sorted(options)[:TRIES]:
            clip = warped(self._studies[index].clip.frames(slice(first, last + 1)), bend, stretch)
            if goes_forwards(clip, bool(wanted.source.side and wanted.target.side)):
                yield Edge(wanted.source, wanted.target, wanted.kind, cost, clip)

    def _idles(self, wanted: Wanted) -> Iterator[Edge]:
        """Those that no other idle overlaps come first, and then those that are liveliest between their ends."""
        frames, options = round(wanted.duration * FPS), []
        spells = [
            (index, first, first + frames)
            for index in range(0, len(self._studies), 2)
            for start, after in runs(self._studies[index].is_standing).tolist()
            for first in range(start, after - frames, REACH)
        ]
        for index, first, last, misfit in self._near(wanted, spells):
            spots, strays = self._paths[index][0][first : last + 1], self._distances[index][STAND, first:last]
            if np.abs(spots - spots[0]).max() < IDLE_SWAY:
                life = LIVELINESS * float(strays.std()) * (wanted.duration >= SHORTEST_IDLE)
                is_used = any(it == index and start < last and first < end for it, start, end in self._idled)
                options.append((is_used, misfit - life, misfit, index, first, last))
        clips = ((self._studies[it[3]].clip.frames(slice(it[4], it[5] + 1)), it) for it in sorted(options))
        planted = ((clip, it) for clip, it in clips if Feet.of(clip).strides(FPS).sum(axis=0).max() < LEAST_STEP)
        for clip, (_, _, misfit, index, first, last) in islice(planted, TRIES):
            self._idled.append((index, first, last))
            yield Edge(wanted.source, wanted.target, "idle", misfit, clip)

    def _near(self, wanted: Wanted, spans: list[tuple[int, int, int]]) -> Iterator[tuple[int, int, int, float]]:
        """The spans whose ends are near enough to the hubs, each with a misfit from 0 to 1."""
        source, target, farthest = *map(self._hubs.index, (wanted.source, wanted.target)), FARTHEST_END[wanted.kind]
        for index, first, last in spans:
            ends = self._distances[index][[source, target], [first, last]]
            if ends.max() < farthest:
                yield index, first, last, float(ends.mean()) / farthest


def _moves(study: Study, mirror: Study) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The two ends of each single step, and of each start and stop of one step or two, as a frame and a hub's side."""
    moments = [
        (frame, side) for side, it in ((1, study), (-1, mirror)) for frame in np.flatnonzero(it.is_passing).tolist()
    ]
    for first, after in runs(study.is_still).tolist():
        margin = min(REACH, (after - first - 1) // 2)
        moments += {(first + margin, 0), (after - 1 - margin, 0)}
    moments.sort()
    pairs = [*pairwise(moments)]
    pairs += [(a, c) for a, b, c in zip(moments, moments[1:], moments[2:], strict=False) if b[1] and not a[1] * c[1]]
    for (first, side), (last, other) in pairs:
        longest = LONGEST_STEP if side * other else LONGEST["start"]
        if side != other and SHORTEST <= (last - first) / FPS <= longest and study.is_plain[first:last].all():
            yield (first, side), (last, other)
