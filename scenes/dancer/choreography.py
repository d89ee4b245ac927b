"""Plans a whole song, by writing the matching query for each phrase in turn.

A query follows the phrase's `Direction`. It also asks for variety, for turns and for travel across the stage. Any part
of a phrase can then be matched again by itself, which is how the user's edits are made.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from scenes.dancer.database import IndexedTake, MotionDatabase
from scenes.dancer.direction import Direction, HeldPose, direct_phrases, find_held_poses
from scenes.dancer.fit import fit_costs
from scenes.dancer.interpreter import Guide, as_guide, by_rule
from scenes.dancer.marks import NO_POSE
from scenes.dancer.matching import (
    NO_MARK,
    DancerState,
    Query,
    Segment,
    has_full_turn,
    marks_of,
    match_phrase,
    place_segments,
)
from scenes.dancer.phrases import Phrase
from scenes.dancer.styles import choose_styles
from viewer.progress import Progress, no_progress

# Costs and rewards for each count:
RANDOM_COST = 0.4  # the standard deviation of the cost that the seed gives each move
RECENT_COST = 1.3  # for a move that was danced in the last phrase
REJECTED_COST = 3.0  # for a move on the very count from which a re-roll removed it
BASIC_COST = 1.6  # for a single step, where there could be a combination
OTHER_STYLE_COST = 1.2  # for any but the phrase's style
FORBIDDEN_COST = 30.0  # outside the style that the user chose, and for a move with a role out of its place
SIGNATURE_REWARD = 1.2  # in the hook; anywhere else it is a cost, which saves them for it
ANSWER_REWARD = 0.8  # for dancing a move again on the other side
REPRISE_REWARD = 6.0
ROLE_REWARD = 5.0  # for an opening or a hit in its place
IMPACT_REWARD = 1.2  # for each unit of speed and of expression in the mocap that starts a hit
POSE_REWARD = 16.0  # for holding a pose in its place; arriving in one earns more, since the hold may be a phrase away
# Reward for each segment:
TURN_REWARD = 2.5  # for a full turn, times the phrases since the last

RECENCY_DECAY = 0.85  # with each further phrase
LASTING_RECENCY = 0.5  # to which it decays
HELD_BACK = 0.25  # of energy, by which the user must lower a phrase for it to lose its hit and its signature
NEARBY_COUNTS = 64  # each way, whose moves are avoided when a phrase is matched again
ARRIVAL_RADIUS = 0.6  # metres from a destination, within which another is chosen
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

    def plan(self, progress: Progress = no_progress) -> list[list[Segment]]:
        """The segments of each phrase."""
        database, random, directions = self.database, np.random.default_rng(self._entropy), direct_phrases(self.phrases)
        styles = choose_styles(
            database, self.phrases, lambda index: self._music_costs(index, directions[index], self.guide), random
        )
        self.directions = [replace(each, style=style) for each, style in zip(directions, styles, strict=True)]

        plan, self._states = list[list[Segment]](), [DancerState()]
        recency, uses, phrases_since_turn, destination = self._moves_in([]), self._moves_in([]), 1, 0j
        for index, direction in enumerate(self.directions):
            progress("Choreographing", index / len(self.phrases))
            here = self._states[-1].ground_position
            if index >= len(self.phrases) - 2:
                destination = 0j
            elif abs(destination - here) < ARRIVAL_RADIUS or index % 3 == 0:
                destination = complex(random.choice(_DESTINATIONS[np.abs((_DESTINATIONS - here).imag) > MIN_CROSSING]))
            costs = self._costs(index, direction, self.guide, recency)
            query = Query(costs, self._states[-1], destination, TURN_REWARD * phrases_since_turn * direction.energy)
            if direction.reprise is not None:
                self._reward_reprise(costs, index, direction.reprise, plan[direction.reprise], recency)
            if direction.is_answered:
                query = replace(query, mirror_reward=ANSWER_REWARD)
            plan.append(segments := match_phrase(database, query))
            self._states += _states_after(database, self._states[-1], segments)
            uses += (moves := self._moves_in(marks_of(segments)))
            recency = RECENCY_DECAY * recency + moves + (1 - RECENCY_DECAY) * LASTING_RECENCY * uses
            phrases_since_turn = 0 if has_full_turn(database, segments) else phrases_since_turn + 1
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
        direction, is_overruled = self.directions[index], bool(style) or energy is not None
        direction = replace(direction, style=style or direction.style)
        if energy is not None:
            is_held_back = energy < direction.energy - HELD_BACK
            direction = Direction(energy, direction.style) if is_held_back else replace(direction, energy=energy)

        before, after = danced[: counts.start][-NEARBY_COUNTS:], danced[counts.stop :][:NEARBY_COUNTS]
        recency = self._moves_in(before) + self._moves_in(after)
        recency += 3 * self._moves_in(marks_of([segment for segments in rejected for segment in segments]))
        guide = as_guide(by_rule) if is_overruled else self.guide
        costs = self._costs(index, direction, guide, recency, roll, insists=bool(style))
        costs = costs[counts.start - self._first_counts[index] :][: len(counts)]
        if is_overruled and self.database.fixed_yaws is not None:  # those marks copy a video
            costs[:, ~np.isnan(self.database.fixed_yaws)] += FORBIDDEN_COST
        moves = self.database.marks["move"]
        for segments in rejected:  # in a small library every move is recent, so this at least reorders them
            costs += REJECTED_COST * (moves == np.resize(moves[marks_of(segments)], len(counts))[:, None])

        last_mark = before[-1] + 1 if len(before) and before[-1] != NO_MARK else NO_MARK
        start, end = replace(self._states[counts.start], mark=int(last_mark)), self._states[counts.stop]
        query = Query(costs, start, end.ground_position, next_mark=int(after[0]) if len(after) else NO_MARK)
        return match_phrase(self.database, query)

    def _music_costs(self, index: int, direction: Direction, guide: Guide) -> np.ndarray:
        """The costs (counts, marks) by which motion suits a phrase's music, at the energy of its `direction`."""
        database, phrase = self.database, self.phrases[index]
        energies = direction.energy + (phrase.energies - phrase.energies.mean()) / 2
        phrase = replace(phrase, energies=np.clip(energies, 0, 1))
        costs = fit_costs(database, phrase)
        costs += guide.costs(database, phrase)
        costs += database.per_mark([BASIC_COST * take.basic for take in database.takes]).astype(np.float32)
        return costs

    def _costs(
        self, index: int, direction: Direction, guide: Guide, recency: np.ndarray, roll: int = 0, insists: bool = False
    ) -> np.ndarray:
        """All the costs (counts, marks) of a phrase. If it `insists` on its style, no other will do."""
        database, marks = self.database, self.database.marks
        noise = np.random.default_rng([*self._entropy, index, roll]).normal(0, RANDOM_COST, (len(recency), 2))
        move_costs = noise[:, :1] + 0.3 * noise[:, 1:] * (-1, 1) + RECENT_COST * recency[:, None]  # plain and mirrored
        takes = zip(database.takes, database.in_style & (not insists), strict=True)
        take_costs = [_take_cost(take, direction, is_allowed) for take, is_allowed in takes]
        mark_costs = move_costs[marks["move"], marks["mirrored"].view("i1")] + database.per_mark(take_costs)
        mark_costs += FORBIDDEN_COST * (marks["is_hold"] & (marks["period"] > 0))
        costs = self._music_costs(index, direction, guide)
        costs += mark_costs.astype(np.float32)
        if direction.role:
            self._reward_role(costs, self.phrases[index], direction.role)
        for pose in self._held_poses:
            self._reward_pose(costs, pose, self._first_counts[index])
        return costs

    def _reward_role(self, costs: np.ndarray, phrase: Phrase, role: str) -> None:
        """Favours an opening or a hit from the phrase's first "one". Mocap has none, so it hits with its boldest."""
        database, marks, one = self.database, self.database.marks, int(np.argmax(phrase.numbers == 0))
        has_role = database.per_mark([take.role == role and not take.basic for take in database.takes])
        in_role = np.flatnonzero(has_role & (one + marks["phase"] < len(phrase)))
        costs[one + marks["phase"][in_role], in_role] -= FORBIDDEN_COST + ROLE_REWARD
        if role == "hit":
            impacts = np.minimum(marks["features"][:, 0], 2) + marks["expression"] * marks["beat_strength"]
            costs[one : one + 2] -= IMPACT_REWARD * impacts * (marks["period"] > 0)

    def _reward_pose(self, costs: np.ndarray, pose: HeldPose, first_count: int) -> None:
        """Favours arriving in a pose on time and holding it, in the phrase that starts on the song's `first_count`."""
        database, marks = self.database, self.database.marks
        counts = np.arange(first_count, first_count + len(costs))
        rows = np.flatnonzero((counts >= pose.counts.start - 8) & (counts < pose.counts.stop))
        if not len(rows):
            return
        is_fit = database.per_mark([take.role == pose.role or not take.is_keyframed for take in database.takes])
        columns = np.flatnonzero(is_fit & (marks["is_hold"] | (marks["since_pose"] != NO_POSE)))
        since, posed = counts[rows, None] - pose.counts.start, marks[columns]
        is_due = (posed["since_pose"] == since) | (posed["is_hold"] & (since >= 0))
        refunds = FORBIDDEN_COST * (posed["is_hold"] | (posed["period"] == 0))
        is_basic = np.array([take.basic for take in database.takes])[posed["take"]]
        arrival_rewards = POSE_REWARD * (1.5 + posed["pose_score"] - is_basic)
        rewards = np.select([since >= 0, since == -1], [POSE_REWARD, arrival_rewards])
        costs[np.ix_(rows, columns)] -= is_due * (refunds + rewards)

    def _reward_reprise(
        self, costs: np.ndarray, index: int, earlier: int, segments: Sequence[Segment], recency: np.ndarray
    ) -> None:
        """Favours the `segments` of an `earlier` phrase on the same counts from the "one", however recent they are."""
        one, earlier_one = (int(np.argmax(self.phrases[each].numbers == 0)) for each in (index, earlier))
        danced = marks_of(segments)[earlier_one:][: len(costs) - one]
        refunds = RECENT_COST * recency[self.database.marks["move"][danced]]
        costs[one + np.arange(len(danced)), danced] -= REPRISE_REWARD + refunds

    def _moves_in(self, danced: ArrayLike) -> np.ndarray:
        """An array (moves,) with 1 for each move that the marks `danced` have, and 0 for the rest."""
        danced, is_danced = np.asarray(danced, int), np.zeros(self.database.move_count)
        is_danced[self.database.marks["move"][danced[danced != NO_MARK]]] = 1
        return is_danced

    @cached_property
    def _first_counts(self) -> np.ndarray:
        """The count of the song on which each phrase starts."""
        return np.cumsum([0, *map(len, self.phrases[:-1])])

    @cached_property
    def _held_poses(self) -> list[HeldPose]:
        return find_held_poses(self.phrases)

    @property
    def _entropy(self) -> list[int]:
        """The seed and the song's length. With the seed alone, every song would open with the same moves."""
        return [self.seed, round(abs(self.phrases[-1].times[-1]) * 10)]


def _take_cost(take: IndexedTake, direction: Direction, is_allowed: bool) -> float:
    """The cost of each count of a take, by its style and its kind.

    One in another style than the direction's is borrowed only if it `is_allowed`, or ends in a pose.
    """
    cost = FORBIDDEN_COST * bool(take.role)  # which is given back where the role is wanted
    if take.style == direction.style:
        return cost + SIGNATURE_REWARD * take.signature * (-1 if direction.is_hook else 1)
    is_allowed |= take.role in ("freeze", "ending")
    return cost + OTHER_STYLE_COST + SIGNATURE_REWARD * take.signature + FORBIDDEN_COST * (not is_allowed)


def _states_after(database: MotionDatabase, state: DancerState, segments: Sequence[Segment]) -> list[DancerState]:
    """The dancer's state after each count of `segments`, from `state`."""
    states = [state]
    for segment in segments:
        start, lengths = states[-1], np.arange(1, segment.length + 1)
        position, yaw, first = np.array(start.ground_position), np.array(start.yaw), np.array(segment.first)
        placed = place_segments(position, yaw, database.marks, first, lengths)
        states += map(DancerState, (first + lengths).tolist(), placed.end_position.tolist(), placed.end_yaw.tolist())
    return states[1:]
