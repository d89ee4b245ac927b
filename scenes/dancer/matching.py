"""Phase-based motion matching: a beam search for the segments of takes that fill one phrase.

A path through the phrase pays for each count, as its `Query` says; for each transition, by the distance between the
two poses; and for where it goes on the stage, whose centre is the origin and whose audience is towards +Z.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.dancer.database import MotionDatabase
from scenes.dancer.marks import MAX_SEGMENT_COUNTS
from scenes.dancer.phrases import Phrase
from viewer.math.ground import wrap_angle

NO_MARK = -1
BEAM_WIDTH = 16  # paths that are extended from each count
SHORTLIST_SIZE = 14  # segments of each length that are tried from each count
MAX_ACCELERATION = 85.0  # metres a second squared, of any joint; the default accent may raise it by two thirds
MIN_LIMB_SPEED = 1.1  # radians a second that still look like dancing
MAX_HAND_DEPTH = 0.03  # metres inside the body, from which assembly can push a hand out
KEYFRAMED_FLAW_WEIGHT = 0.3  # the holds and soft beats of a keyframed move are intended, so they cost less
MAX_STEERING = np.radians(9)  # a count, by which a segment is turned towards the audience
FREE_RADIUS, STAGE_RADIUS = 2.0, 3.0  # metres from the centre; between them the dancer is drawn back

# Costs for each count:
TEMPO_COST = 5.0  # for each squared unit of the logarithm of the playback speed
ACCELERATION_COST = 1.5  # for twice `MAX_ACCELERATION`, at the playback speed
STILLNESS_COST = 3.0  # for limbs that do not move at all
HAND_DEPTH_COST = 25.0  # for each metre beyond `MAX_HAND_DEPTH`
MISSED_BEAT_COST = 2.0  # for no motion beat at all, on a strong beat of the music
OFF_BAR_COST = 2.0  # for a take's downbeat on a weak count
FACING_AWAY_COST = 0.5  # for a back turned to the audience
REPEAT_COST = 1.6  # for a move that this phrase has had already
# Costs for each segment:
TRANSITION_COST = 0.3
POSE_DISTANCE_COST = 1.3  # for each metre between the pose vectors at its transition
NO_BREAKPOINT_COST = 2.2  # for ending anywhere but at a breakpoint
LENGTH_COSTS = np.array([np.inf, 4, 1, 0.5, 0, 0, 0, 0, 0])  # by its counts
PHASE_COSTS = np.array([0, 0.3, 0.2, 0.3, 0.1, 0.3, 0.2, 0.3])  # by its shift, in counts, within half a phase
OFF_STAGE_COST = 10.0  # for each squared metre outside the free part of the stage
# Cost for the phrase:
DESTINATION_COST = 3.2  # for each metre that it ends from its destination


@dataclass(frozen=True)
class Segment:
    """Consecutive counts of one take."""

    first: int  # the index of its first mark
    length: int  # counts


@dataclass(frozen=True)
class DancerState:
    """Where one phrase leaves the dancer for the next."""

    mark: int = NO_MARK
    ground_position: complex = 0j
    yaw: float = 0.0


@dataclass(frozen=True, eq=False)
class Query:
    """What matching is asked to find for one phrase."""

    costs: np.ndarray  # (counts, marks) of dancing each mark on each count
    start: DancerState
    destination: complex  # the ground position to end near
    turn_reward: float  # for the first full turn
    style_change_costs: tuple[float, float]  # on the first count, and later
    next_mark: int = NO_MARK  # that the next phrase starts from, if that is settled


@dataclass(frozen=True, eq=False)
class Placement:
    """How segments lie on the stage. The fields are arrays that broadcast together."""

    yaw: np.ndarray  # from the take to the stage, at the segment's start
    steering: np.ndarray  # the turn that is added over its length
    drift: np.ndarray  # the ground offset that is added over its length, to keep it on the stage
    end_position: np.ndarray  # the ground position of its last anchor
    end_yaw: np.ndarray  # of the body, within half a turn of the target


def start_counts(segments: Sequence[Segment]) -> list[int]:
    """The count on which each segment starts, when they are danced in turn."""
    return np.cumsum([0, *(segment.length for segment in segments)])[:-1].tolist()


def marks_of(segments: Sequence[Segment]) -> np.ndarray:
    """The index of the mark (counts,) that is danced on each count."""
    return np.array([segment.first + count for segment in segments for count in range(segment.length)], int)


def fit_costs(database: MotionDatabase, phrase: Phrase) -> np.ndarray:
    """The costs (counts, marks) that apply under any guide: tempo, flaws of the motion, and its beats and bars."""
    marks, music = database.marks, [np.diff(phrase.times), phrase.strengths, phrase.weights]
    periods, strengths, bar_weights = np.array(music, np.float32)[..., None]
    costs = TEMPO_COST * np.square(np.log(marks["seconds"]) - np.log(periods))
    overloads = marks["acceleration"] / MAX_ACCELERATION * np.square(marks["seconds"] / periods)
    flaws = MISSED_BEAT_COST * (0.6 + 0.4 * strengths) * (1 - marks["beat_strength"])
    flaws += ACCELERATION_COST * np.maximum(overloads - 1, 0)
    flaws += STILLNESS_COST * np.maximum(1 - marks["features"][:, 1:-1].mean(axis=1) / MIN_LIMB_SPEED, 0)
    flaws += HAND_DEPTH_COST * np.maximum(marks["hand_depth"] - MAX_HAND_DEPTH, 0)
    costs += flaws * np.where(marks["period"] == 0, np.float32(KEYFRAMED_FLAW_WEIGHT), 1)
    return costs + OFF_BAR_COST * marks["bar_confidence"] * np.square(marks["bar_weight"] - bar_weights)


def match_phrase(database: MotionDatabase, query: Query) -> tuple[list[Segment], DancerState]:
    """The cheapest segments that the search finds to fill the phrase, and the state in which they leave the dancer."""
    counts, mark_count = query.costs.shape
    # A segment runs down a diagonal of the costs, so its own cost is the difference of two of these sums.
    diagonal_sums = np.zeros((counts + 1, mark_count + MAX_SEGMENT_COUNTS + 1), np.float32)
    for count in reversed(range(counts)):
        diagonal_sums[count, :mark_count] = query.costs[count] + diagonal_sums[count + 1, 1 : mark_count + 1]

    # A path has the state that it ends in and, in `firsts`, the mark of the segment that starts on each count.
    fields = [("cost", "f8"), ("mark", "i8"), ("position", "c16"), ("yaw", "f8"), ("has_turned", "?")]
    empty_path = np.zeros(1, [*fields, ("firsts", "i8", (counts,))])
    empty_path[0] = (0, query.start.mark, query.start.ground_position, query.start.yaw, False, NO_MARK)
    paths_to = [[empty_path], *([] for _ in range(counts))]  # by the count that they reach
    for count in range(counts):
        paths = np.concatenate(paths_to[count])
        estimates = paths["cost"] + DESTINATION_COST * count / counts * np.abs(paths["position"] - query.destination)
        paths, lengths = _extend_paths(database, query, paths[estimates.argsort()[:BEAM_WIDTH]], count, diagonal_sums)
        for length in np.unique(lengths):
            paths_to[count + length].append(paths[lengths == length])

    paths = np.concatenate(paths_to[counts])
    totals = paths["cost"] + DESTINATION_COST * np.abs(paths["position"] - query.destination)
    if query.next_mark != NO_MARK:
        transitions = _transition_costs(database, paths["mark"], query.style_change_costs[1])
        totals += transitions[:, np.searchsorted(database.starts, query.next_mark)]
    best = paths[totals.argmin()]
    cuts = np.flatnonzero(best["firsts"] != NO_MARK)
    segments = map(Segment, best["firsts"][cuts].tolist(), np.diff(cuts, append=counts).tolist())
    return list(segments), DancerState(int(best["mark"]), complex(best["position"]), float(best["yaw"]))


def place_segments(
    ground_position: np.ndarray, yaw: np.ndarray, marks: np.ndarray, first: np.ndarray, length: np.ndarray,
    target_yaw: float = 0.0, max_steering: float = MAX_STEERING,
) -> Placement:  # fmt: skip
    """Places the segments of `length` counts from the marks `first`, to go on from `ground_position` and `yaw`.

    Each is steered towards `target_yaw`, by `max_steering` radians a count at most. The arrays broadcast.
    """
    anchors, take_yaws = marks["anchor"], marks["yaw"]
    to_stage = yaw - take_yaws[first]
    yaw_error = wrap_angle(take_yaws[first + length] + to_stage - target_yaw)
    steering = np.clip(-yaw_error, -max_steering * length, max_steering * length)
    end = ground_position + (anchors[first + length] - anchors[first]) * np.exp(1j * (to_stage + steering))
    margin, excess = STAGE_RADIUS - FREE_RADIUS, np.maximum(np.abs(end) - FREE_RADIUS, 0)
    drift = end * (margin * np.tanh(excess / margin) - excess) / (excess + FREE_RADIUS)
    return Placement(to_stage, steering, drift, end + drift, yaw_error + steering + target_yaw)


def _extend_paths(
    database: MotionDatabase, query: Query, paths: np.ndarray, count: int, diagonal_sums: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Adds each shortlisted segment from `count` to the best of `paths` for it. Returns those, and the lengths."""
    marks, style_change_cost = database.marks, query.style_change_costs[count > 0]
    segment_costs = _segment_costs(database, count, diagonal_sums)
    entry_costs = paths["cost"][:, None] + _transition_costs(database, paths["mark"], style_change_cost)
    rows, columns = _shortlist(database, query, paths[:1], segment_costs + entry_costs.min(axis=0))
    first, length, is_turn = database.starts[columns], rows + 1, database.segment_turns[rows, columns]

    # From here on, arrays are (paths, segments).
    placement = place_segments(paths["position"][:, None], paths["yaw"][:, None], marks, first, length)
    to_stage, headings = np.exp(1j * placement.yaw), database.cumulative_headings
    facing = ((headings[first + length] - headings[first]) * to_stage).real
    costs = entry_costs[:, columns] + segment_costs[rows, columns] + FACING_AWAY_COST * (length - facing) / 2

    midpoint = paths["position"][:, None] + (marks["anchor"][first + length // 2] - marks["anchor"][first]) * to_stage
    radius = np.maximum(np.abs(midpoint), np.abs(placement.end_position - placement.drift))
    costs += OFF_STAGE_COST * np.maximum(radius - FREE_RADIUS + 0.3, 0) ** 2

    moves = np.where(paths["firsts"] == NO_MARK, -1, marks["move"][paths["firsts"]])
    repeats = (moves[..., None] == marks["move"][first]).sum(axis=1) - (paths["mark"][:, None] == first)
    costs += REPEAT_COST * length * np.maximum(repeats, 0)
    costs -= query.turn_reward * (is_turn & ~paths["has_turned"][:, None])

    best = (costs.argmin(axis=0), np.arange(len(first)))
    longer = paths[best[0]]
    longer["cost"], longer["mark"], longer["firsts"][:, count] = costs[best], first + length, first
    longer["position"], longer["yaw"] = placement.end_position[best], placement.end_yaw[best]
    longer["has_turned"] |= is_turn
    return longer, length


def _segment_costs(database: MotionDatabase, count: int, diagonal_sums: np.ndarray) -> np.ndarray:
    """The cost (lengths, starts) of each segment on `count`, whatever precedes it. It is infinite if there is none."""
    marks, starts = database.marks, database.starts
    lengths = np.arange(1, min(MAX_SEGMENT_COUNTS, len(diagonal_sums) - 1 - count) + 1)[:, None]
    ends = np.minimum(starts + lengths, len(marks) - 1)
    phase_costs = PHASE_COSTS[(count % 8 - marks["phase"][starts]) % 8]
    costs = diagonal_sums[count, starts] - diagonal_sums[count + lengths, ends] + phase_costs
    costs = costs + LENGTH_COSTS[lengths] + NO_BREAKPOINT_COST * ~marks["is_break"][ends]
    return np.where(lengths > marks["room"][starts], np.inf, costs)


def _shortlist(
    database: MotionDatabase, query: Query, best_path: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the most promising segments of each length in `costs` (lengths, starts).

    A segment's travel and turn are valued by what they would do for `best_path` (1,).
    """
    to_destination = (query.destination - best_path["position"][0]) * np.exp(-1j * best_path["yaw"][0])
    distances = np.abs(np.complex64(to_destination) - database.segment_travels[: len(costs)])
    turn_rewards = query.turn_reward * ~best_path["has_turned"][0] * database.segment_turns[: len(costs)]
    estimates, size = costs + (DESTINATION_COST / 2 * distances - turn_rewards), min(SHORTLIST_SIZE, costs.shape[1])
    rows, columns = np.repeat(np.arange(len(costs)), size), np.argpartition(estimates, size - 1)[:, :size].ravel()
    exists = np.isfinite(costs[rows, columns])
    return rows[exists], columns[exists]


def _transition_costs(database: MotionDatabase, ends: np.ndarray, style_change_cost: float) -> np.ndarray:
    """The cost (ends, starts) of going from each of the marks `ends` to each start. Playing on is almost free."""
    poses, starts, styles = database.marks["pose"][ends], database.starts, database.style_ids
    squares = np.column_stack([-2 * poses, np.ones(len(ends), np.float32)]) @ database.start_poses
    distances = np.sqrt(np.maximum(squares + np.square(poses).sum(axis=1, keepdims=True), 0))
    style_costs = np.float32(style_change_cost) * (styles[ends, None] != styles[starts])
    costs = TRANSITION_COST + POSE_DISTANCE_COST * distances + style_costs
    return np.where((ends[:, None] == starts) | (ends[:, None] == NO_MARK), TRANSITION_COST / 10, costs)
