"""Phase-based motion matching: a beam search for the segments of takes that fill one phrase.

A path through the phrase pays for each count, as its `Query` says; for each transition, by the distance between the
two poses; and for where it goes on the stage, whose centre is the origin and whose audience is towards +Z.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.dancer.database import MotionDatabase
from scenes.dancer.marks import MAX_SEGMENT_COUNTS
from viewer.math.ground import wrap_angle

NO_MARK = -1
BEAM_WIDTH = 12  # paths that are extended from each count
SHORTLIST_SIZE = 12  # segments of each length that are tried from each count
MAX_STARTS = 1000  # marks from which a phrase's segments may start
MAX_STEERING = np.radians(9)  # a count, by which a segment is turned towards the audience
FREE_RADIUS, STAGE_RADIUS = 2.0, 3.0  # metres from the centre; between them the dancer is drawn back

# Costs for each count:
FACING_AWAY_COST, HELD_FACING_AWAY_COST = 0.5, 6.0  # for a back turned to the audience
REPEAT_COST = 1.6  # for a move that this phrase has had already
# Costs for each segment:
MOCAP_TRANSITION_COST, KEYFRAMED_TRANSITION_COST = 13.0, 1.5  # playing on is free, so long runs of a take stay whole
POSE_DISTANCE_COST, HOLD_DISTANCE_COST = 1.8, 30.0  # for each metre between the pose vectors at its transition
STYLE_CHANGE_COST = 2.5  # within a phrase
NO_BREAKPOINT_COST, MID_MOVE_COST = 2.2, 8.0  # for cutting mocap, or a keyframed move, anywhere but at a breakpoint
LENGTH_COSTS = np.array([np.inf, 3, 1, 0.6, 0.1, 0.1, 0.1, 0.1, 0.1], np.float32)  # by its counts
OFF_STAGE_COST = 10.0  # for each squared metre outside the free part of the stage
# Cost for the phrase:
DESTINATION_COST = 1.8  # for each metre that it ends from its destination


@dataclass(frozen=True)
class Segment:
    """Consecutive counts of one take."""

    first: int  # the index of its first mark
    length: int  # counts


@dataclass(frozen=True)
class DancerState:
    """Where the dancer is between two counts."""

    mark: int = NO_MARK
    ground_position: complex = 0j
    yaw: float = 0.0


@dataclass(frozen=True, eq=False)
class Query:
    """What matching is asked to find for one phrase."""

    costs: np.ndarray  # (counts, marks) of dancing each mark on each count
    starts: np.ndarray  # the marks from which a segment may start, in order
    start: DancerState
    destination: complex  # the ground position to end near
    turn_reward: float = 0.0  # for the first full turn
    mirror_reward: float = -REPEAT_COST  # a count, for a keyframed move that is danced again at once on the other side
    next_mark: int = NO_MARK  # that the next phrase starts from, if that is settled


@dataclass(frozen=True, eq=False)
class Placement:
    """How segments lie on the stage. The fields are arrays that broadcast together."""

    yaw: np.ndarray  # from the take to the stage, at the segment's start
    steering: np.ndarray  # the turn that is added over its length
    drift: np.ndarray  # the ground offset that is added over its length, to keep it on the stage
    end_position: np.ndarray  # the ground position of its last anchor
    end_yaw: np.ndarray  # of the body, within half a turn of the target


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The segments that one search considers: those of each length from each of some marks."""

    starts: np.ndarray  # (starts,) indices of those marks
    marks: np.ndarray  # (starts,) the marks themselves
    poses: np.ndarray  # their pose vectors as columns, over a row of their squared lengths; one product gives distances
    entry_costs: np.ndarray  # (starts,) of any transition to each
    ends: np.ndarray  # (lengths, starts) the mark at which each segment ends
    costs: np.ndarray  # (lengths, starts) of its length and its last cut; infinite if its take has no room
    travels: np.ndarray  # (lengths, starts) the ground position at which it ends, in the space of its start
    is_turn: np.ndarray  # (lengths, starts) whether it turns right round

    @classmethod
    def of(cls, database: MotionDatabase, query: Query, diagonal_sums: np.ndarray) -> "_Candidates":
        """Keeps the starts that are cheapest on any count, and the mark from which the dancer could play on."""
        marks, starts, last_mark = database.marks, query.starts, query.start.mark
        counts = np.arange(len(diagonal_sums) - 1)[:, None]
        if len(starts) > MAX_STARTS:
            lengths = np.minimum(marks["room"][starts], len(counts) - counts)
            sums = diagonal_sums[counts, starts] - diagonal_sums[counts + lengths, starts + lengths]
            means = (sums + _cut_costs(marks, starts)) / lengths
            regrets = (means - means.min(axis=1, keepdims=True)).min(axis=0)
            starts = starts[np.argpartition(regrets, MAX_STARTS)[:MAX_STARTS]]
        starts = np.union1d(starts, np.array([last_mark] * bool(marks["room"][last_mark] > 0), int))
        first, lengths = marks[starts], np.arange(1, MAX_SEGMENT_COUNTS + 1)[:, None]
        ends = starts + np.minimum(lengths, first["room"])
        costs = np.where(lengths > first["room"], np.inf, LENGTH_COSTS[lengths] + _cut_costs(marks, ends))
        poses = first["pose"].T.astype(np.float32)
        poses = np.vstack([poses, np.square(poses).sum(axis=0)])
        travels = (marks["anchor"][ends] - first["anchor"]) * np.exp(-1j * first["yaw"])
        is_mocap = (first["period"] > 0) & ~first["is_hold"]
        entry_costs = np.where(is_mocap, MOCAP_TRANSITION_COST, KEYFRAMED_TRANSITION_COST) + _cut_costs(marks, starts)
        is_turn = database.is_full_turn(starts, ends)
        return cls(starts, first, poses, entry_costs.astype(np.float32), ends, costs, travels, is_turn)


def start_counts(segments: Sequence[Segment]) -> list[int]:
    """The count on which each segment starts, when they are danced in turn."""
    return np.cumsum([0, *(segment.length for segment in segments)])[:-1].tolist()


def marks_of(segments: Sequence[Segment]) -> np.ndarray:
    """The index of the mark (counts,) that is danced on each count."""
    return np.array([segment.first + count for segment in segments for count in range(segment.length)], int)


def states_after(database: MotionDatabase, state: DancerState, segments: Sequence[Segment]) -> list[DancerState]:
    """The dancer's state after each count of `segments`, from `state`."""
    states = [state]
    for segment in segments:
        start, first, lengths = states[-1], np.array(segment.first), np.arange(1, segment.length + 1)
        placed = place_segments(np.array(start.ground_position), np.array(start.yaw), database.marks, first, lengths)
        states += map(DancerState, (first + lengths).tolist(), placed.end_position.tolist(), placed.end_yaw.tolist())
    return states[1:]


def match_phrase(database: MotionDatabase, query: Query) -> list[Segment]:
    """The cheapest segments that the search finds to fill the phrase."""
    counts, mark_count = query.costs.shape
    # A segment runs down a diagonal of the costs, so its own cost is the difference of two of these sums.
    diagonal_sums = np.zeros((counts + 1, mark_count + MAX_SEGMENT_COUNTS + 1), np.float32)
    for count in reversed(range(counts)):
        diagonal_sums[count, :mark_count] = query.costs[count] + diagonal_sums[count + 1, 1 : mark_count + 1]
    candidates = _Candidates.of(database, query, diagonal_sums)

    # A path has the state that it ends in and, in `firsts`, the mark of the segment that starts on each count.
    fields = [("cost", "f8"), ("mark", "i8"), ("position", "c16"), ("yaw", "f8"), ("has_turned", "?")]
    empty_path = np.zeros(1, [*fields, ("firsts", "i8", (counts,))])
    empty_path[0] = (0, query.start.mark, query.start.ground_position, query.start.yaw, False, NO_MARK)
    paths_to = [[empty_path], *([] for _ in range(counts))]  # by the count that they reach
    for count in range(counts):
        paths = np.concatenate(paths_to[count])
        estimates = paths["cost"] + DESTINATION_COST * count / counts * np.abs(paths["position"] - query.destination)
        beam = paths[estimates.argsort()[:BEAM_WIDTH]]
        paths, lengths = _extend_paths(database, query, candidates, beam, count, diagonal_sums)
        for length in np.unique(lengths):
            paths_to[count + length].append(paths[lengths == length])

    paths = np.concatenate(paths_to[counts])
    totals = paths["cost"] + DESTINATION_COST * np.abs(paths["position"] - query.destination)
    if query.next_mark != NO_MARK:
        poses = database.marks["pose"][[query.next_mark, *paths["mark"]]].astype(float)
        totals += POSE_DISTANCE_COST * np.linalg.norm(poses[1:] - poses[0], axis=1)
    else:  # mocap can play on into the next phrase from any count
        totals -= _cut_costs(database.marks, paths["mark"]) * (database.marks["period"][paths["mark"]] > 0)
    best = paths[totals.argmin()]
    cuts = np.flatnonzero(best["firsts"] != NO_MARK)
    return list(map(Segment, best["firsts"][cuts].tolist(), np.diff(cuts, append=counts).tolist()))


def place_segments(
    ground_position: np.ndarray, yaw: np.ndarray, marks: np.ndarray, first: np.ndarray, length: np.ndarray,
    target_yaw: float = 0.0, max_steering: float = MAX_STEERING,
) -> Placement:  # fmt: skip
    """Places the segments of `length` counts from the marks `first`, to go on from `ground_position` and `yaw`.

    Each is steered towards `target_yaw`, by `max_steering` radians a count at most, but a hold stays where it is. The
    arrays broadcast.
    """
    anchors, take_yaws, moves = marks["anchor"], marks["yaw"], ~marks["is_hold"][first]
    to_stage = yaw - take_yaws[first]
    yaw_error = wrap_angle(take_yaws[first + length] + to_stage - target_yaw)
    steering = np.clip(-yaw_error, -max_steering * length, max_steering * length) * moves
    end = ground_position + (anchors[first + length] - anchors[first]) * np.exp(1j * (to_stage + steering))
    margin, excess = STAGE_RADIUS - FREE_RADIUS, np.maximum(np.abs(end) - FREE_RADIUS, 0)
    drift = moves * end * (margin * np.tanh(excess / margin) - excess) / (excess + FREE_RADIUS)
    return Placement(to_stage, steering, drift, end + drift, yaw_error + steering + target_yaw)


def _extend_paths(
    database: MotionDatabase, query: Query, candidates: _Candidates, paths: np.ndarray, count: int, sums: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Adds each shortlisted segment from `count` to the best of `paths` for it. Returns those, and the lengths."""
    marks, lengths = database.marks, np.arange(1, min(MAX_SEGMENT_COUNTS, len(sums) - 1 - count) + 1)[:, None]
    ends = candidates.ends[: len(lengths)]
    segment_costs = sums[count, candidates.starts] - sums[count + lengths, ends] + candidates.costs[: len(lengths)]
    entry_costs = paths["cost"][:, None] + _transition_costs(database, paths["mark"], candidates, count > 0)
    entry_costs += _repeat_costs(database, query, paths, candidates, len(lengths))
    rows, columns = _shortlist(query, candidates, paths[:1], segment_costs + entry_costs.min(axis=0))
    first, length, is_turn = candidates.starts[columns], rows + 1, candidates.is_turn[rows, columns]

    # From here on, arrays are (paths, segments).
    placement = place_segments(paths["position"][:, None], paths["yaw"][:, None], marks, first, length)
    to_stage, headings = np.exp(1j * placement.yaw), database.cumulative_headings
    facing = ((headings[first + length] - headings[first]) * to_stage).real
    facing_costs = np.where(marks["is_hold"][first], HELD_FACING_AWAY_COST, FACING_AWAY_COST) * (length - facing) / 2
    costs = entry_costs[:, columns] + segment_costs[rows, columns] + facing_costs

    midpoint = paths["position"][:, None] + (marks["anchor"][first + length // 2] - marks["anchor"][first]) * to_stage
    radius = np.maximum(np.abs(midpoint), np.abs(placement.end_position - placement.drift))
    costs += OFF_STAGE_COST * np.maximum(radius - FREE_RADIUS + 0.3, 0) ** 2
    costs -= query.turn_reward * (is_turn & ~paths["has_turned"][:, None])

    best = (costs.argmin(axis=0), np.arange(len(first)))
    longer = paths[best[0]]
    longer["cost"], longer["mark"], longer["firsts"][:, count] = costs[best], first + length, first
    longer["position"], longer["yaw"] = placement.end_position[best], placement.end_yaw[best]
    longer["has_turned"] |= is_turn
    return longer, length


def _shortlist(
    query: Query, candidates: _Candidates, best_path: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the most promising segments of each length in `costs` (lengths, starts).

    A segment's travel and turn are valued by what they would do for `best_path` (1,).
    """
    to_destination = (query.destination - best_path["position"][0]) * np.exp(-1j * best_path["yaw"][0])
    distances = np.abs(np.complex64(to_destination) - candidates.travels[: len(costs)])
    turn_rewards = query.turn_reward * ~best_path["has_turned"][0] * candidates.is_turn[: len(costs)]
    estimates, size = costs + (DESTINATION_COST / 2 * distances - turn_rewards), min(SHORTLIST_SIZE, costs.shape[1])
    rows, columns = np.repeat(np.arange(len(costs)), size), np.argpartition(estimates, size - 1)[:, :size].ravel()
    exists = np.isfinite(costs[rows, columns])
    return rows[exists], columns[exists]


def _cut_costs(marks: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """The cost of cutting a take at each of those marks."""
    costs = np.where(marks["period"][indices] == 0, np.float32(MID_MOVE_COST), np.float32(NO_BREAKPOINT_COST))
    return costs * ~(marks["is_break"][indices] | marks["is_hold"][indices])


def _transition_costs(database: MotionDatabase, ends: np.ndarray, into: _Candidates, keeps_style: bool) -> np.ndarray:
    """The cost (ends, starts) of going from each of the marks `ends` to each start. Playing on is free."""
    poses, styles = database.marks["pose"][ends].astype(np.float32), database.style_ids
    squares = np.column_stack([-2 * poses, np.ones(len(ends), np.float32)]) @ into.poses
    distances = np.sqrt(np.maximum(squares + np.square(poses).sum(axis=1, keepdims=True), 0))
    costs = np.where(into.marks["is_hold"], np.float32(HOLD_DISTANCE_COST), POSE_DISTANCE_COST) * distances
    costs += np.float32(STYLE_CHANGE_COST * keeps_style) * (styles[ends, None] != styles[into.starts])
    return (costs * (ends[:, None] != NO_MARK) + into.entry_costs) * (ends[:, None] != into.starts)


def _repeat_costs(
    database: MotionDatabase, query: Query, paths: np.ndarray, into: _Candidates, counts: int
) -> np.ndarray:
    """The cost (paths, starts) of moves that each path has had already, if they play for up to `counts`.

    A keyframed move that follows its own mirror image earns `query.mirror_reward` instead.
    """
    marks, moves, starts = database.marks, database.marks["move"], into.marks
    danced = np.zeros((len(paths), database.move_count), np.float32)
    rows, columns = np.nonzero(paths["firsts"] != NO_MARK)
    np.add.at(danced, (rows, moves[paths["firsts"][rows, columns]]), 1)
    last = paths["mark"][:, None]
    repeats = danced[:, starts["move"]] * ((last != into.starts) & ~starts["is_hold"])
    is_answer = (moves[last] == starts["move"]) & (marks["mirrored"][last] != starts["mirrored"]) & (repeats == 1)
    costs = np.where(is_answer & (starts["period"] == 0), np.float32(-query.mirror_reward), REPEAT_COST * repeats)
    return costs * np.minimum(starts["room"], counts)
