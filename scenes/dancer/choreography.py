"""Plans a whole song, by writing the matching query for each phrase in turn.

The queries ask for variety, for a motif when a chorus returns, for turns and for travel across the stage. The user's
edits are then made by matching single phrases again: a re-roll asks for other moves, and a pin for given ones.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scenes.dancer.database import MotionDatabase
from scenes.dancer.interpreter import Guide
from scenes.dancer.marks import MAX_SEGMENT_COUNTS
from scenes.dancer.matching import NO_MARK, DancerState, Query, Segment, fit_costs, marks_of, match_phrase, start_counts
from scenes.dancer.phrases import Phrase
from viewer.progress import Progress, no_progress

log = logging.getLogger(__name__)

# Costs and rewards for each count:
RANDOM_COST = 0.36  # the standard deviation of the cost that the seed gives each move
RECENT_COST = 1.3  # for a move that was danced in the last phrase
REJECTED_COST = 3.0  # for a move on the very count from which a re-roll removed it
OUT_OF_STYLE_COST = 30.0
MOTIF_REWARD = 2.0
ROLE_REWARD = 16.0  # for an opening or an ending in its place
PIN_REWARD = 100.0
# Costs and rewards for each segment:
STYLE_CHANGE_COST = 3.5  # within a section
TURN_REWARD = 2.6  # for a full turn, times the phrases since the last

RECENCY_DECAY = 0.88  # the fraction of `RECENT_COST` that is left after each further phrase
MIN_MOTIF_GAP = 3  # phrases from one statement of a motif to the next
MAX_OPENING_ENERGY = 0.45  # a song that starts more quietly gets an opening move
ARRIVAL_RADIUS = 0.6  # metres from a destination, within which another is chosen
MIN_CROSSING = 1.0  # metres across the stage to the next destination
_DESTINATIONS = np.array([0.7 + 1.3j, 0.7 - 1.3j, -0.5 + 1.3j, -0.5 - 1.3j, 1, -0.8])  # ground positions

SegmentsByCount = Mapping[int, Segment]  # of one phrase, by the count on which each starts


@dataclass
class Choreographer:
    """Plans one dance. A move's recency, below, is 1 just after it is danced, and makes it dearer."""

    database: MotionDatabase
    phrases: Sequence[Phrase]
    guide: Guide
    seed: int
    _plan: list[list[Segment]] = field(default_factory=list)
    _states: list[DancerState] = field(default_factory=lambda: [DancerState()])  # before each phrase, and after all

    def plan(self, progress: Progress = no_progress) -> list[list[Segment]]:
        """The segments of each phrase."""
        self._match_all(progress)
        return self._plan

    def _match_all(self, progress: Progress) -> None:
        """Matches every phrase in order, with no edits."""
        random, motifs = np.random.default_rng(self._entropy), self._find_motifs()
        recency, phrases_since_turn, destination = self._moves_in([]), 1, 0j
        for index, phrase in enumerate(self.phrases):
            progress("Choreographing", index / len(self.phrases))
            here = self._states[-1].ground_position
            if index == len(self.phrases) - 1:
                destination = 0j
            elif abs(destination - here) < ARRIVAL_RADIUS or index % 3 == 0:
                destination = complex(random.choice(_DESTINATIONS[np.abs((_DESTINATIONS - here).imag) > MIN_CROSSING]))
            turn_reward = TURN_REWARD * phrases_since_turn * (0.4 + phrase.energies.mean())
            query = self._build_query(index, recency, destination, turn_reward)
            if index in motifs:
                query = replace(query, turn_reward=0, style_change_costs=(0, 0))
                _add_reward(query, _by_count(self._plan[motifs[index]]), MOTIF_REWARD + 2 * RECENT_COST)
            segments, state = match_phrase(self.database, query)
            self._plan.append(segments)
            self._states.append(state)
            recency = RECENCY_DECAY * recency + self._moves_in(segments)
            has_turned = any(self.database.is_full_turn(segment.first, segment.length) for segment in segments)
            phrases_since_turn = 0 if has_turned else phrases_since_turn + 1

    def match_again(
        self, counts: range, danced: np.ndarray, style: str = "", energy: float | None = None, roll: int = 0,
        rejected: Sequence[list[Segment]] = (),
    ) -> list[Segment]:  # fmt: skip
        """Matches some `counts` of one phrase again, among the marks `danced`. `rejected` are earlier versions."""
        edges, marks = np.cumsum([0, *map(len, self.phrases)]), self.database.marks
        index = int(edges.searchsorted(counts.start, "right")) - 1
        nearby = danced[max(counts.start - 32, 0) : counts.stop + 32]
        recency = self._moves_in([Segment(mark, 1) for mark in nearby[nearby != NO_MARK]])
        recency += 3 * self._moves_in([segment for segments in rejected for segment in segments])
        query = self._build_query(index, recency, self._states[index + 1].ground_position, 0, roll)
        costs = query.costs[np.subtract(counts, edges[index])]
        for segments in rejected:
            costs += REJECTED_COST * np.isin(marks["move"], marks["move"][marks_of(segments)])
        if style:
            costs += (
                2 * OUT_OF_STYLE_COST * np.array([take.style != style for take in self.database.takes])[marks["take"]]
            )
        return match_phrase(self.database, replace(query, costs=costs))[0]

    def _build_query(
        self, index: int, recency: np.ndarray, destination: complex, turn_reward: float, roll: int = 0
    ) -> Query:
        """The query for a phrase, given the `recency` (moves,) of each move. Each `roll` has other random costs."""
        database, phrase, marks = self.database, self.phrases[index], self.database.marks
        noise = np.random.default_rng([*self._entropy, index, roll]).normal(0, RANDOM_COST, (len(recency), 2))
        move_costs = noise[:, :1] + 0.3 * noise[:, 1:] * (-1, 1) + RECENT_COST * recency[:, None]  # plain and mirrored
        style_costs = OUT_OF_STYLE_COST * ~database.in_style[marks["take"]]
        costs = self.guide.costs(database, phrase) + fit_costs(database, phrase)
        costs += move_costs[marks["move"], marks["mirrored"].view("i1")] + style_costs

        is_same_kind = index > 0 and phrase.section.kind == self.phrases[index - 1].section.kind
        first_cost = STYLE_CHANGE_COST * is_same_kind * (0.3 if self._starts_section(index) else 1)
        query = Query(costs, self._states[index], destination, float(turn_reward), (first_cost, STYLE_CHANGE_COST))
        for count, first in self._openings_and_endings(index):
            _add_reward(query, {count: Segment(first, MAX_SEGMENT_COUNTS)}, OUT_OF_STYLE_COST + ROLE_REWARD)
        return query

    def _openings_and_endings(self, index: int) -> list[tuple[int, int]]:
        """For each opening or ending that belongs in this phrase: the count to start it on, and its first mark."""
        phrase, found = self.phrases[index], []
        if index == 0 and phrase.energies[:MAX_SEGMENT_COUNTS].mean() < MAX_OPENING_ENERGY and len(self.phrases) > 2:
            found += [(0, first) for first in self.database.starts_in_role("opening")]
        if index == len(self.phrases) - 1 and (earliest := len(phrase) - MAX_SEGMENT_COUNTS) >= 0:
            downbeat = earliest + int(phrase.weights[earliest : earliest + 4].argmax())
            found += [(downbeat, first) for first in self.database.starts_in_role("ending")]
        return found

    def _find_motifs(self) -> dict[int, int]:
        """Maps the first phrase of each chorus that returns to the phrase in which its motif was first danced."""
        median_energy = np.median([phrase.section.energy for phrase in self.phrases])
        first, latest, motifs = dict[int, int](), dict[int, int](), dict[int, int]()
        for index, phrase in enumerate(self.phrases[:-1]):
            kind = phrase.section.kind
            if self._starts_section(index) and phrase.section.energy >= median_energy - 0.02:
                if kind not in first:
                    first[kind] = latest[kind] = index
                elif index - latest[kind] >= MIN_MOTIF_GAP and len(motifs) < index / 3:
                    motifs[index], latest[kind] = first[kind], index
        return motifs

    def _starts_section(self, index: int) -> bool:
        return index == 0 or self.phrases[index].section != self.phrases[index - 1].section

    def _moves_in(self, segments: Sequence[Segment]) -> np.ndarray:
        """An array (moves,) with 1 for each move that the segments have, and 0 for the rest."""
        moves = self.database.marks["move"]
        is_danced = np.zeros(moves.max() + 1)
        is_danced[moves[marks_of(segments)]] = 1
        return is_danced

    @property
    def _entropy(self) -> list[int]:
        """The seed and the song's length. With the seed alone, every song would open with the same moves."""
        return [self.seed, round(abs(self.phrases[-1].times[-1]) * 10)]


def _by_count(segments: Sequence[Segment]) -> SegmentsByCount:
    return dict(zip(start_counts(segments), segments, strict=True))


def _add_reward(query: Query, segments: SegmentsByCount, reward: float) -> None:
    """Favours `segments`: subtracts `reward` from `query.costs` (counts, marks) along each one's diagonal."""
    counts, mark_count = query.costs.shape
    for count, segment in segments.items():
        steps = np.arange(max(min(segment.length, counts - count, mark_count - segment.first), 0))
        query.costs[count + steps, segment.first + steps] -= reward
