"""Phase-based matching: a beam search for the segments that fill one phrase."""

from dataclasses import dataclass

import numpy as np

from scenes.dancer.counts import Phrase
from scenes.dancer.floor import FREE_RADIUS, land
from scenes.dancer.marks import LONGEST_SEGMENT
from scenes.dancer.repertoire import Repertoire

BEAM = 16  # ways to each count that are followed on
SHORTLIST = 14  # segments of each length that are tried from each count
NOWHERE = -1  # in place of a mark

# Costs, for each count:
FEATURE_WEIGHTS = np.array([0.3, *[0.03] * 8, 0.1], np.float32)  # for each squared standard deviation
TEMPO = 5.0  # for each squared unit of the logarithm of the speed
MISSED_BEAT = 1.1  # no motion beat at all, on a strong beat of the music
OFF_THE_BAR = 1.2  # a move's downbeat on a weak count
BACK_TO_AUDIENCE = 0.5
# For each segment:
JOIN, JOIN_DISTANCE = 0.3, 1.3  # and for each metre between the poses
CUT_SHORT = 2.2  # ending anywhere but at a breakpoint
BREVITY = np.array([np.inf, 4, 1, 0.5, 0, 0, 0, 0, 0])  # by length
OUT_OF_PHASE = 0.25
AGAIN = 3.0  # a move that this phrase has had already
STRAYING = 2.0  # for each squared metre outside the free part of the stage
# For the phrase:
ARRIVAL = 1.6  # for each metre from its destination


@dataclass(frozen=True)
class Segment:
    first: int  # mark
    length: int  # counts


@dataclass(frozen=True)
class Stance:
    """Where one phrase leaves the dancer for the next."""

    mark: int = NOWHERE
    place: complex = 0j
    heading: float = 0.0


@dataclass(frozen=True, eq=False)
class Brief:
    """What is asked of one phrase."""

    costs: np.ndarray  # (counts, marks) of dancing each count of the repertoire on each count of the phrase
    start_costs: np.ndarray  # (counts, starts) of starting a segment there
    entry: Stance
    destination: complex
    turn_reward: float  # for a whole turn
    style_changes: tuple[float, float]  # the cost of one on the first count, and later
    exit_mark: int = NOWHERE  # that the next phrase starts from, if that is settled


def fit_costs(repertoire: Repertoire, phrase: Phrase, targets: np.ndarray) -> np.ndarray:
    """(counts, marks): by the target features, the tempo, and strong motion beats on strong beats of the music."""
    marks, scores = repertoire.marks, repertoire.scores
    targets, periods, strengths, weights = (
        np.asarray(values, np.float32).reshape(len(phrase), -1)
        for values in (targets, np.diff(phrase.times), phrase.strengths, phrase.weights)
    )
    costs = np.square(scores) @ FEATURE_WEIGHTS - 2 * (targets * FEATURE_WEIGHTS) @ scores.T
    costs += TEMPO * np.square(np.log(marks["seconds"]) - np.log(periods))
    costs += MISSED_BEAT * (0.6 + 0.4 * strengths) * (1 - marks["hit"])
    return costs + OFF_THE_BAR * marks["sureness"] * np.square(marks["weight"] - weights)


def phase_costs(repertoire: Repertoire, counts: int) -> np.ndarray:
    """(counts, starts): a segment belongs where it stood in its own phase, or half a phase from there."""
    shifts = np.arange(counts)[:, None] - repertoire.marks["place"][repertoire.starts]
    return OUT_OF_PHASE * (1 - np.cos(np.arange(8, dtype=np.float32) * np.pi / 4))[shifts % 8] / 2


def match_phrase(repertoire: Repertoire, brief: Brief) -> tuple[list[Segment], Stance]:
    counts, width = brief.costs.shape
    onward = np.zeros((counts + 1, width + LONGEST_SEGMENT + 1), np.float32)  # sums along each diagonal
    for count in reversed(range(counts)):
        onward[count, :width] = brief.costs[count] + onward[count + 1, 1 : width + 1]

    fields = [("cost", "f8"), ("mark", "i8"), ("place", "c16"), ("heading", "f8"), ("has_turned", "?")]
    entry = np.zeros(1, [*fields, ("firsts", "i8", (counts,))])  # the mark of the segment that starts on each count
    entry[0] = (0, brief.entry.mark, brief.entry.place, brief.entry.heading, False, NOWHERE)
    arrivals = [[entry], *([] for _ in range(counts))]
    for count in range(counts):
        paths = np.concatenate(arrivals[count])
        outlook = paths["cost"] + ARRIVAL * count / counts * np.abs(paths["place"] - brief.destination)
        longer, lengths = _extended(repertoire, brief, paths[outlook.argsort()[:BEAM]], count, onward)
        for length in np.unique(lengths):
            arrivals[count + length].append(longer[lengths == length])

    paths = np.concatenate(arrivals[counts])
    totals = paths["cost"] + ARRIVAL * np.abs(paths["place"] - brief.destination)
    if brief.exit_mark != NOWHERE:
        totals += _joins(repertoire, paths["mark"], brief.style_changes[1])[:, repertoire.starts == brief.exit_mark][
            :, 0
        ]
    best = paths[totals.argmin()]
    cuts = np.flatnonzero(best["firsts"] != NOWHERE)
    segments = map(Segment, best["firsts"][cuts].tolist(), np.diff(cuts, append=counts).tolist())
    return list(segments), Stance(int(best["mark"]), complex(best["place"]), float(best["heading"]))


def _extended(
    repertoire: Repertoire, brief: Brief, paths: np.ndarray, count: int, onward: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best of `paths` for each promising segment from `count`, with that segment added; and their lengths."""
    marks, starts = repertoire.marks, repertoire.starts
    lengths = np.arange(1, min(LONGEST_SEGMENT, len(brief.costs) - count) + 1)[:, None]
    ends = np.minimum(starts + lengths, len(marks) - 1)
    own = onward[count, starts] - onward[count + lengths, ends] + brief.start_costs[count]
    own = np.where(
        lengths > marks["room"][starts], np.inf, own + BREVITY[lengths] + CUT_SHORT * ~marks["is_break"][ends]
    )
    ways_in = paths["cost"][:, None] + _joins(repertoire, paths["mark"], brief.style_changes[count > 0])
    shortlist = min(SHORTLIST, len(starts))
    columns = np.argpartition(own + ways_in.min(axis=0), shortlist - 1, axis=1)[:, :shortlist].ravel()
    rows = np.repeat(np.arange(len(lengths)), shortlist)
    rows, columns = (index[np.isfinite(own[rows, columns])] for index in (rows, columns))
    first, length = starts[columns], rows + 1

    landing = land(paths["place"][:, None], paths["heading"][:, None], marks, first, length)
    facing = (repertoire.facings[first + length] - repertoire.facings[first]) * np.exp(1j * landing.yaw)
    turns = np.abs(marks["heading"][first + length] - marks["heading"][first]) > 1.5 * np.pi
    had = np.where(paths["firsts"] == NOWHERE, -1, marks["spot"][paths["firsts"]])
    costs = ways_in[:, columns] + own[rows, columns] + BACK_TO_AUDIENCE * (length - facing.real) / 2
    costs += STRAYING * np.maximum(np.abs(landing.place - landing.drift) - FREE_RADIUS + 0.3, 0) ** 2
    costs += AGAIN * (had[..., None] == marks["spot"][first]).sum(axis=1) * (paths["mark"][:, None] != first)
    costs -= brief.turn_reward * (turns & ~paths["has_turned"][:, None])

    best = (costs.argmin(axis=0), np.arange(len(first)))
    longer = paths[best[0]]
    longer["cost"], longer["mark"], longer["firsts"][:, count] = costs[best], first + length, first
    longer["place"], longer["heading"] = landing.place[best], landing.heading[best]
    longer["has_turned"] |= turns
    return longer, length


def _joins(repertoire: Repertoire, ends: np.ndarray, style_change: float) -> np.ndarray:
    """(ends, starts): the cost of going on from each of the marks `ends` with each segment."""
    poses, starts, styles = repertoire.marks["pose"][ends], repertoire.starts, repertoire.styles
    squares = np.column_stack([-2 * poses, np.ones(len(ends), np.float32)]) @ repertoire.start_poses
    distances = np.sqrt(np.maximum(squares + np.square(poses).sum(axis=1, keepdims=True), 0))
    costs = JOIN + JOIN_DISTANCE * distances + np.float32(style_change) * (styles[ends, None] != styles[starts])
    return np.where((ends[:, None] == starts) | (ends[:, None] == NOWHERE), 0, costs)
