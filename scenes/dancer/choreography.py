"""Plans a whole song, by writing the matching query for each phrase in turn.

A query follows the phrase's `Direction`. It also asks for variety, for turns and for travel across the stage. Any part
of a phrase can then be matched again by itself, which is how the user's edits are made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scenes.dancer.cues import FORBIDDEN_COST, add_pose_rewards, add_reprise_rewards, add_role_rewards, cue_only_costs
from scenes.dancer.database import IndexedTake, MotionDatabase
from scenes.dancer.direction import Direction, HeldPose, direct_phrases, find_held_poses
from scenes.dancer.fit import fit_costs
from scenes.dancer.interpreter import Guide, as_guide, by_rule
from scenes.dancer.matching import NO_MARK, DancerState, Query, Segment, marks_of, match_phrase, states_after
from scenes.dancer.phrases import Phrase
from scenes.dancer.styles import choose_styles
from viewer.music.form import SectionLabel
from viewer.progress import Progress, no_progress

# Costs and rewards for each count:
RANDOM_COST = 0.4  # the standard deviation of the cost that the seed gives each move
RECENT_COST = 1.3  # for a move that was danced in the last phrase
REJECTED_COST = 3.0  # for a move on the very count from which a re-roll removed it
BASIC_COST = 4.0  # for a single step, where there could be a combination
NOT_QUICK_COST = 2.5  # for a move that was not keyed for a quick song, in one
OTHER_STYLE_COST = 1.2  # for any but the phrase's style
OTHER_MOCAP_STYLE_COST = 0.6  # likewise in a library, where one style may be a single dancer's few takes
OTHER_POSE_COST = 6.0  # likewise, on the way into a freeze or an ending
SIGNATURE_REWARD = 1.2  # in the hook; anywhere else it is a cost, which saves them for it
ANSWER_REWARD = 0.8  # for dancing a move again on the other side
# Reward for each segment:
TURN_REWARD = 2.5  # for a full turn, times the phrases since the last

MIRROR_NOISE = 0.3  # the fraction of `RANDOM_COST` by which a move and its mirror image differ from their mean
MAX_MARKS = 10_000  # that are costed for one phrase, so that a large library is hardly slower
UNCOSTED = 10_000.0  # the cost of the rest
RECENCY_DECAY = 0.85  # with each further phrase
LASTING_RECENCY = 0.5  # to which a keyframed move's decays; a passage of mocap is sooner forgotten
REJECTED_RECENCY = 3.0  # of a move that a re-roll removed
HELD_BACK = 0.25  # of energy, by which the user must lower a phrase for it to lose its hit and its signature
NEARBY_COUNTS = 64  # each way, whose moves are avoided when a phrase is matched again
ARRIVAL_RADIUS = 0.6  # metres from a destination, within which another is chosen
DESTINATION_PHRASES = 3  # after which another is chosen anyway
MIN_CROSSING = 1.0  # metres across the stage to the next destination
_DESTINATIONS = np.array([0.7 + 1.3j, 0.7 - 1.3j, -0.5 + 1.3j, -0.5 - 1.3j, 1, -0.8])  # ground positions


@dataclass
class Choreographer:
    """Plans one dance. A move's recency, below, is 1 just after it is danced, and makes it dearer."""

    database: MotionDatabase
    phrases: Sequence[Phrase]
    guide: Guide
    seed: int
    directions: list[Direction] = field(default_factory=list)  # of each phrase, once the dance is planned
    _states: list[DancerState] = field(default_factory=list)  # before each count of the plan, and after the last
    _suitabilities: dict[SectionLabel, np.ndarray] = field(default_factory=dict)  # (takes,) their mean costs there

    def plan(self, progress: Progress = no_progress) -> list[list[Segment]]:
        """The segments of each phrase."""
        random, plan = np.random.default_rng(self._entropy), list[list[Segment]]()
        self._direct(random)
        self._states = [DancerState()]
        recency, uses = np.zeros((2, self.database.move_count))
        phrases_since_turn, destination = 1, 0j
        for index, direction in enumerate(self.directions):
            progress("Choreographing", index / len(self.phrases))
            start = self._states[-1]
            if index >= len(self.phrases) - 2:  # the dance ends at the centre
                destination = 0j
            elif abs(destination - start.ground_position) < ARRIVAL_RADIUS or index % DESTINATION_PHRASES == 0:
                crossings = np.abs((_DESTINATIONS - start.ground_position).imag)
                destination = complex(random.choice(_DESTINATIONS[crossings > MIN_CROSSING]))

            reprised = marks_of([] if direction.reprise is None else plan[direction.reprise])
            costs, starts = self._costs(index, direction, recency * ~self._moves_in(reprised), [start.mark, *reprised])
            if direction.reprise is not None:
                add_reprise_rewards(costs, self.phrases[index], self.phrases[direction.reprise], reprised)
            query = Query(costs, starts, start, destination, TURN_REWARD * phrases_since_turn * direction.energy)
            if direction.is_answered:
                query = replace(query, mirror_reward=ANSWER_REWARD)
            plan.append(segments := match_phrase(self.database, query))

            self._states += states_after(self.database, start, segments)
            danced = marks_of(segments)
            uses += self._moves_in(danced[self.database.marks["period"][danced] == 0])
            recency = RECENCY_DECAY * recency + (1 - RECENCY_DECAY) * LASTING_RECENCY * uses + self._moves_in(danced)
            has_turned = any(self.database.is_full_turn(each.first, each.first + each.length) for each in segments)
            phrases_since_turn = 0 if has_turned else phrases_since_turn + 1
        return plan

    def match_again(
        self, counts: range, danced: np.ndarray, style: str = "", energy: float | None = None, roll: int = 0,
        rejected: Sequence[list[Segment]] = (),
    ) -> list[Segment]:  # fmt: skip
        """Other segments for some `counts` of the song, which lie in one phrase. The plan is left as it is.

        `danced` (counts of the song,) is the mark on each count, or `NO_MARK`. A `style` or an `energy` outranks the
        guide. Each `roll` has other random costs, and `rejected` are earlier versions of these counts.
        """
        index = int(np.searchsorted(self._first_counts, counts.start, "right")) - 1
        direction = replace(self.directions[index], style=style or self.directions[index].style)
        if energy is not None:
            is_held_back = energy < direction.energy - HELD_BACK
            direction = Direction(energy, direction.style) if is_held_back else replace(direction, energy=energy)
        direction = replace(direction, is_style_fixed=bool(style), is_users=bool(style) or energy is not None)

        before, after = danced[: counts.start][-NEARBY_COUNTS:], danced[counts.stop :][:NEARBY_COUNTS]
        last_mark = int(before[-1]) + 1 if len(before) and before[-1] != NO_MARK else NO_MARK
        is_rejected = self._moves_in(marks_of([segment for segments in rejected for segment in segments]))
        recency = REJECTED_RECENCY * is_rejected + self._moves_in(np.append(before, after))
        costs, starts = self._costs(index, direction, recency, [last_mark], roll)
        costs = costs[counts.start - self._first_counts[index] :][: len(counts)]
        moves = np.ascontiguousarray(self.database.marks["move"])
        for segments in filter(None, rejected):  # in a small library all are recent, so this at least reorders them
            costs[moves == np.resize(moves[marks_of(segments)], (len(counts), 1))] += REJECTED_COST

        start, end = replace(self._states[counts.start], mark=last_mark), self._states[counts.stop]
        next_mark = int(after[0]) if len(after) else NO_MARK
        return match_phrase(self.database, Query(costs, starts, start, end.ground_position, next_mark=next_mark))

    def _direct(self, random: np.random.Generator) -> None:
        """Gives each phrase its direction and its style, by trying a sample of the marks in each part of the song."""
        database, directions = self.database, direct_phrases(self.phrases)
        usable = np.flatnonzero((database.marks["room"] > 0) & (self._cue_only_costs == 0))
        sample, labels = usable[:: len(usable) // MAX_MARKS + 1], [phrase.section.label for phrase in self.phrases]
        takes, costs = database.marks["take"][sample], {}
        for label in dict.fromkeys(labels):
            own = [index for index, each in enumerate(labels) if each == label]
            tried = sorted({own[0], own[(len(own) - 1) // 2], own[-1]})
            costs[label] = np.mean([self._music_costs(each, directions[each], sample).min(axis=0) for each in tried], 0)
            sizes = np.bincount(takes, minlength=len(database.takes))
            self._suitabilities[label] = np.bincount(takes, costs[label], len(sizes)) / np.maximum(sizes, 1)
        styles = choose_styles(database, labels, sample, costs, random)
        self.directions = [replace(each, style=style) for each, style in zip(directions, styles, strict=True)]

    def _music_costs(self, index: int, direction: Direction, indices: np.ndarray) -> np.ndarray:
        """The costs (counts, indices) by which some marks suit a phrase's music, at the energy of its `direction`."""
        phrase, marks = self.phrases[index], self.database.marks[indices]
        swells = (phrase.energies - phrase.energies.mean()) / 2
        phrase = replace(phrase, energies=np.clip(direction.energy + swells, 0, 1))
        guide = as_guide(by_rule) if direction.is_users else self.guide
        take_costs = np.array([_kind_cost(take, phrase, guide) for take in self.database.takes], np.float32)
        return fit_costs(marks, phrase) + guide.costs(self.database, phrase, indices) + take_costs[marks["take"]]

    def _costs(
        self, index: int, direction: Direction, recency: np.ndarray, needed: Sequence[int], roll: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The costs (counts, marks) of a phrase, and the starts that are worth trying.

        Only the most promising takes are costed, and those that have any of the `needed` marks.
        """
        database, marks, phrase = self.database, self.database.marks, self.phrases[index]
        noise = np.random.default_rng([*self._entropy, index, roll]).normal(0, RANDOM_COST, (len(recency), 2))
        side_costs = MIRROR_NOISE * noise[:, 1:] * (-1, 1)  # (moves, 2) plain and mirrored
        move_costs = noise[:, :1] + side_costs + RECENT_COST * recency[:, None]
        takes = zip(database.takes, database.in_style, strict=True)
        take_costs = [_style_cost(take, direction, in_style) for take, in_style in takes]
        mark_costs = move_costs[marks["move"], marks["mirrored"].view("i1")] + database.per_mark(take_costs)

        is_costed = self._shortlist_takes(mark_costs, self._suitabilities[phrase.section.label], needed)
        if database.fixed_yaws is not None:  # those marks copy a video
            is_costed = np.where(np.isnan(database.fixed_yaws), is_costed, not direction.is_users)
        indices, costs = np.flatnonzero(is_costed), np.full((len(phrase), len(marks)), UNCOSTED, np.float32)
        costs[:, indices] = self._music_costs(index, direction, indices) + (mark_costs + self._cue_only_costs)[indices]
        if direction.role:
            add_role_rewards(costs, database, phrase, direction.role)
        for pose in self._held_poses:
            add_pose_rewards(costs, database, pose, self._first_counts[index])
        return costs, database.starts[is_costed[database.starts]]

    def _shortlist_takes(self, mark_costs: np.ndarray, suitabilities: np.ndarray, needed: Sequence[int]) -> np.ndarray:
        """True (marks,) throughout the takes that have `needed` marks, and then the cheapest, up to `MAX_MARKS`."""
        takes = self.database.marks["take"].copy()
        sizes = np.bincount(takes, minlength=len(suitabilities))
        means = np.bincount(takes, mark_costs, len(sizes)) / np.maximum(sizes, 1) + suitabilities
        means[takes[[mark for mark in needed if mark != NO_MARK]]] = -np.inf
        order = means.argsort()
        is_kept = (sizes[order].cumsum() - sizes[order] < MAX_MARKS) | np.isinf(means[order])
        return is_kept[order.argsort()][takes]

    def _moves_in(self, danced: np.ndarray) -> np.ndarray:
        """True (moves,) for each move that the marks `danced` have."""
        return np.bincount(self.database.marks["move"][danced[danced != NO_MARK]], None, self.database.move_count) > 0

    @cached_property
    def _first_counts(self) -> np.ndarray:
        """The count of the song on which each phrase starts."""
        return np.cumsum([0, *map(len, self.phrases[:-1])])

    @cached_property
    def _held_poses(self) -> list[HeldPose]:
        return find_held_poses(self.phrases)

    @cached_property
    def _cue_only_costs(self) -> np.ndarray:
        return cue_only_costs(self.database)

    @property
    def _entropy(self) -> list[int]:
        """The seed and the song's length. With the seed alone, every song would open with the same moves."""
        return [self.seed, round(abs(self.phrases[-1].times[-1]) * 10)]


def _kind_cost(take: IndexedTake, phrase: Phrase, guide: Guide) -> float:
    """The cost of each count of a take that is a single step, or that was keyed for slower music than the phrase."""
    is_hurried = phrase.is_half_time and take.is_keyframed and not take.quick
    return BASIC_COST * (take.basic and guide.prefers_combinations) + NOT_QUICK_COST * is_hurried


def _style_cost(take: IndexedTake, direction: Direction, in_style: bool) -> float:
    """The cost of each count of a take, by its style and by whether it is a signature.

    One in another style than the direction's may be borrowed unless the user has chosen. A pose always may be.
    """
    if take.style == direction.style:
        return SIGNATURE_REWARD * take.signature * (-1 if direction.is_hook else 1)
    if take.role in ("freeze", "ending"):
        return OTHER_POSE_COST
    is_forbidden = direction.is_style_fixed or not in_style
    other_cost = OTHER_STYLE_COST if take.is_keyframed else OTHER_MOCAP_STYLE_COST
    return other_cost + SIGNATURE_REWARD * take.signature + FORBIDDEN_COST * is_forbidden
