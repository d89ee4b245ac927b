"""Plans a whole song, phrase by phrase: variety, motifs that return, ways across the floor, and the user's edits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scenes.dancer.counts import Phrase
from scenes.dancer.guide import Guide
from scenes.dancer.marks import LONGEST_SEGMENT
from scenes.dancer.matching import NOWHERE, Brief, Segment, Stance, fit_costs, match_phrase
from scenes.dancer.pins import describe
from scenes.dancer.repertoire import Repertoire
from viewer.progress import Progress, no_progress

Steps = Mapping[int, Segment]  # of one phrase, by the count that each starts on

# For each count:
WHIM = 0.36  # the standard deviation of the seed's liking for a move
WEAR, FADING = 1.3, 0.88  # the cost of a move that was just danced, and what is left of that after a phrase
RECALL, REJECTED, PINNED, FORBIDDEN = 2.0, 3.0, 100.0, 30.0
ROLE = 16.0  # the reward for an opening or an ending in its place
# For each segment:
STYLE_CHANGE = 3.5  # within a section
TURN_REWARD = 2.6  # for each phrase since the last turn
MOTIF_REST = 3  # phrases from one recall to the next
QUIET_START = 0.45  # the energy under which a song starts with an opening
ARRIVED, CROSSING = 0.6, 1.0  # metres from a destination that count as there, and the least way across to the next
_SPOTS = np.array([0.7 + 1.3j, 0.7 - 1.3j, -0.5 + 1.3j, -0.5 - 1.3j, 1, -0.8])


@dataclass
class Choreographer:
    repertoire: Repertoire
    phrases: Sequence[Phrase]
    guide: Guide
    seed: int
    _dance: list[list[Segment]] = field(default_factory=list)
    _stances: list[Stance] = field(default_factory=lambda: [Stance()])  # before each phrase, and after the last

    def plan(
        self, rerolls: Counter[int], pins: Mapping[int, Steps], progress: Progress = no_progress
    ) -> list[list[Segment]]:
        """The segments of each phrase. An edit changes its own phrase, and a pin also those that must lead to it."""
        self._compose(progress)
        for index in sorted(rerolls):
            rejected: list[list[Segment]] = []
            for roll in range(1, rerolls[index] + 1):
                rejected = [self._dance[index], *rejected[:3]]
                self._revise(index, roll, rejected)
        moved = [index for index, steps in pins.items() if not self._has_already(index, steps)]
        for index in moved:
            self._revise(index, pinned=pins[index])
        for index in sorted({index + step for index in moved for step in (-1, 1)} - {*pins, *rerolls}):
            if 0 <= index < len(self.phrases):
                self._revise(index)
        return self._dance

    def _compose(self, progress: Progress) -> None:
        random, motifs = np.random.default_rng(self._entropy), self._motifs()
        wear, since_turn, destination = self._no_wear(), 1, 0j
        for index, phrase in enumerate(self.phrases):
            progress("Choreographing", index / len(self.phrases))
            place = self._stances[-1].place
            if index == len(self.phrases) - 1:
                destination = 0j
            elif abs(destination - place) < ARRIVED or index % 3 == 0:
                destination = complex(random.choice(_SPOTS[np.abs((_SPOTS - place).imag) > CROSSING]))
            brief = self._brief(index, wear, destination, TURN_REWARD * since_turn * (0.4 + phrase.energies.mean()))
            if index in motifs:
                brief = replace(brief, turn_reward=0, style_changes=(0, 0))
                _favour(brief, _by_count(self._dance[motifs[index]]), RECALL + 2 * WEAR)
            segments, stance = match_phrase(self.repertoire, brief)
            self._dance.append(segments)
            self._stances.append(stance)
            wear = FADING * wear + self._wear_of(segments)
            has_turned = any(self.repertoire.turns(segment.first, segment.length) for segment in segments)
            since_turn = 0 if has_turned else since_turn + 1

    def _has_already(self, index: int, steps: Steps) -> bool:
        """By their motion, since several readings of a take may have the same segment."""
        wanted, danced = (
            [describe(self.repertoire, segment, count) for count, segment in each.items()]
            for each in (steps, _by_count(self._dance[index]))
        )
        return wanted == danced

    def _revise(
        self, index: int, roll: int = 0, rejected: Sequence[list[Segment]] = (), pinned: Steps | None = None
    ) -> None:
        """Matches one phrase again, between its neighbours as they are."""
        nearby = (other for other in range(max(index - 4, 0), min(index + 5, len(self.phrases))) if other != index)
        wear = sum((self._wear_of(self._dance[other]) for other in nearby), self._no_wear())
        wear += 3 * self._wear_of([segment for segments in rejected for segment in segments])
        brief = self._brief(index, wear, self._stances[index + 1].place, 0, roll)
        spots = self.repertoire.marks["spot"]
        for segments in rejected:  # a small library has nothing but worn moves, and must at least reorder them
            danced = np.concatenate([spots[segment.first :][: segment.length] for segment in segments])
            brief.costs[spots == danced[:, None]] += REJECTED
        _favour(brief, pinned or {}, PINNED + self.guide.insistence)
        exit_mark = self._dance[index + 1][0].first if index + 1 < len(self.phrases) else NOWHERE
        self._dance[index], self._stances[index + 1] = match_phrase(
            self.repertoire, replace(brief, exit_mark=exit_mark)
        )

    def _brief(self, index: int, wear: np.ndarray, destination: complex, turn_reward: float, roll: int = 0) -> Brief:
        repertoire, phrase, marks = self.repertoire, self.phrases[index], self.repertoire.marks
        whims = np.random.default_rng([*self._entropy, index, roll]).normal(0, WHIM, (len(wear), 2))
        liking = (whims[:, :1] + 0.3 * whims[:, 1:] * (-1, 1) + WEAR * wear[:, None])[
            marks["spot"], marks["mirrored"].view("i1")
        ]
        costs = self.guide.costs(repertoire, phrase) + fit_costs(repertoire, phrase)
        costs += liking + FORBIDDEN * ~repertoire.in_style[marks["take"]]

        goes_on = index > 0 and phrase.section.kind == self.phrases[index - 1].section.kind
        style_changes = (STYLE_CHANGE * goes_on * (0.3 if self._opens_section(index) else 1), STYLE_CHANGE)
        brief = Brief(costs, self._stances[index], destination, float(turn_reward), style_changes)
        for count, first in self._roles(index):
            _favour(brief, {count: Segment(first, LONGEST_SEGMENT)}, FORBIDDEN + ROLE)
        return brief

    def _roles(self, index: int) -> list[tuple[int, int]]:
        """Counts of this phrase, and the marks of an opening or an ending that belong on them."""
        phrase, roles = self.phrases[index], []
        if index == 0 and phrase.energies[:LONGEST_SEGMENT].mean() < QUIET_START and len(self.phrases) > 2:
            roles += [(0, first) for first in self.repertoire.in_role("opening")]
        if index == len(self.phrases) - 1 and (earliest := len(phrase) - LONGEST_SEGMENT) >= 0:
            downbeat = earliest + int(phrase.weights[earliest : earliest + 4].argmax())
            roles += [(downbeat, first) for first in self.repertoire.in_role("ending")]
        return roles

    def _motifs(self) -> dict[int, int]:
        """For the first phrase of each chorus that returns, the phrase in which its motif was first danced."""
        usual = np.median([phrase.section.energy for phrase in self.phrases])
        firsts, latest, motifs = dict[int, int](), dict[int, int](), dict[int, int]()
        for index, phrase in enumerate(self.phrases[:-1]):
            kind = phrase.section.kind
            if self._opens_section(index) and phrase.section.energy >= usual - 0.02:
                if kind not in firsts:
                    firsts[kind] = latest[kind] = index
                elif index - latest[kind] >= MOTIF_REST and len(motifs) < index / 3:
                    motifs[index], latest[kind] = firsts[kind], index
        return motifs

    def _opens_section(self, index: int) -> bool:
        return index == 0 or self.phrases[index].section != self.phrases[index - 1].section

    @property
    def _entropy(self) -> list[int]:
        """The song is part of it, or every song would open with the same favourites."""
        return [self.seed, round(abs(self.phrases[-1].times[-1]) * 10)]

    def _no_wear(self) -> np.ndarray:
        return np.zeros(self.repertoire.marks["spot"].max() + 1)

    def _wear_of(self, segments: Sequence[Segment]) -> np.ndarray:
        wear = self._no_wear()
        for segment in segments:
            wear[self.repertoire.marks["spot"][segment.first :][: segment.length]] = 1
        return wear


def _by_count(segments: Sequence[Segment]) -> Steps:
    return dict(zip(np.cumsum([0, *(segment.length for segment in segments)]).tolist(), segments, strict=False))


def _favour(brief: Brief, steps: Steps, reward: float) -> None:
    for count, segment in steps.items():
        counts, marks = brief.costs.shape  # a traced reading may be shorter than the role that its move has
        along = np.arange(max(min(segment.length, counts - count, marks - segment.first), 0))
        brief.costs[count + along, segment.first + along] -= reward
