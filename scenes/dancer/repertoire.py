"""The moves that a user may browse and put into a dance: every built-in one, or a library's best passages."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenes.dancer.database import MotionDatabase
from scenes.dancer.editor import DanceEditor
from scenes.dancer.edits import DanceStep
from scenes.dancer.fit import MAX_HAND_DEPTH
from scenes.dancer.marks import MAX_SEGMENT_COUNTS
from scenes.dancer.matching import Segment
from scenes.dancer.placement import place_edit, step_of
from viewer.motion.clip import Clip
from viewer.motion.root_motion import transform_root

MAX_PASSAGES, MAX_PASSAGES_PER_TAKE = 400, 4
# A passage scores the mean of its expression and its beat strengths, less these costs:
TEMPO_COST = 4.0  # for each squared unit of the logarithm of the playback speed
HAND_DEPTH_COST = 10.0  # for each metre beyond `MAX_HAND_DEPTH`


@dataclass(frozen=True)
class Move:
    """A built-in move or a passage of a take, counted to suit one song."""

    name: str  # unique among the moves of a dance
    style: str
    energy: float  # from 0 to 1
    role: str  # as `IndexedTake.role`
    step: DanceStep  # that dances it once, wherever that is put

    @property
    def title(self) -> str:
        return self.step.title

    @property
    def counts(self) -> int:
        return self.step.counts


@lru_cache(1)
def list_moves(editor: DanceEditor) -> list[Move]:
    """The moves by style, each style's best first."""
    database, period = editor.database, float(np.median(np.diff(editor.times)))
    marks = database.marks
    speeds = np.sort(marks["features"][~marks["is_hold"], 0])
    moves = []
    for segment in _best_segments(database, period):
        take = database.takes[marks["take"][segment.first]]
        step = step_of(database, segment, 0, period * np.arange(segment.length + 1))
        if take.is_keyframed:
            name, energy = take.name, take.energy
        else:
            name = f"{take.name} at {step.start:.3f}"
            energy = speeds.searchsorted(marks["features"][segment.first :][: segment.length, 0].mean()) / len(speeds)
        moves.append(Move(name, take.style, float(energy), take.role, step))
    return sorted(moves, key=lambda move: move.style)


def move_clip(editor: DanceEditor, move: Move, counts: np.ndarray) -> Clip:
    """A move's poses at fractional `counts` from 0 to `move.counts`. It starts at the origin, facing +Z."""
    take, path = editor.take_of(move.step), np.zeros(move.counts + 1)
    segment = place_edit(move.step, range(move.counts), take, editor.database, path)
    take_times = np.interp(counts, range(move.counts + 1), segment.take_times)
    return transform_root(segment.poses_at(take_times), segment.to_stage(take_times)[0], 0)


def _best_segments(database: MotionDatabase, period: float) -> list[Segment]:
    """Each keyframed move whole, and mocap's most expressive passages, as counted nearest to `period` seconds."""
    marks = database.marks
    tempo_costs = TEMPO_COST * np.log(marks["seconds"] / period) ** 2
    scores = marks["expression"] + marks["beat_strength"] - tempo_costs
    scores -= HAND_DEPTH_COST * np.maximum(marks["hand_depth"] - MAX_HAND_DEPTH, 0)
    is_usable = ~marks["mirrored"] & ~marks["is_hold"] & np.isnan(database.fixed_yaws_at(np.arange(len(marks))))

    candidates: dict[int, list[tuple[float, Segment]]] = {}  # with their scores, by take
    stops = np.flatnonzero(marks["room"] == 0)
    for start, stop in zip(np.append(0, stops[:-1] + 1).tolist(), stops.tolist(), strict=True):
        if is_usable[start] and stop > start:
            take, found = database.takes[marks["take"][start]], candidates.setdefault(marks["take"][start], [])
            if take.is_keyframed:
                found.append((2 * take.signature - take.basic - tempo_costs[start], Segment(start, stop - start)))
                continue
            length = min(stop - start, MAX_SEGMENT_COUNTS)
            means = sliding_window_view(scores[start:stop], length).mean(axis=1) * length / MAX_SEGMENT_COUNTS
            firsts = np.flatnonzero(marks["is_break"][start:][: len(means)]).tolist()
            found += [(means[first], Segment(start + first, length)) for first in firsts]

    # Every take's best comes before any take's second best, so that a long list is cut fairly.
    ranked = [
        (rank, -score, segment)
        for found in candidates.values()
        for rank, (score, segment) in enumerate(_best_apart(found, marks["time"]))
    ]
    return [segment for *_, segment in sorted(ranked, key=lambda each: each[:2])[:MAX_PASSAGES]]


def _best_apart(candidates: list[tuple[float, Segment]], times: np.ndarray) -> list[tuple[float, Segment]]:
    """The few segments of one take with the best scores, no two of which overlap. `times` are those of all marks."""
    chosen: list[tuple[float, Segment]] = []
    for score, segment in sorted(candidates, key=lambda each: -each[0]):
        start, end = times[segment.first], times[segment.first + segment.length]
        if all(end <= times[other.first] or start >= times[other.first + other.length] for _, other in chosen):
            chosen.append((score, segment))
        if len(chosen) == MAX_PASSAGES_PER_TAKE:
            break
    return chosen
