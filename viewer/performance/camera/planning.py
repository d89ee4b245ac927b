"""Plans a whole song's shots, by dynamic programming over its beats.

Each passage gets the cuts and setups that cost least in all: for how each setup serves its beats, for each shot's
length, for the beat of each cut, and for the two setups that it joins. Each kind of shot also has a price, which rises
while it has more than its share of the time, both as the song goes on and from one pass over the song to the next. So
close shots go to the best moments, yet are spread through the song. Angles and moves are then drawn at random, to suit.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from viewer.performance.camera.coverage import Coverage, Performance, Setup
from viewer.performance.camera.rhythm import Passage, Rhythm
from viewer.performance.camera.shots import CLOSE, FULL, MEDIUM, MIN_SHOT, SIDES, SIZES, WHOLE_BODY_SIZES, WIDE, Shot

SHOT_LENGTHS, SHOT_ENERGIES = (5.8, 2.7), (0.25, 0.95)  # the ideal seconds in quiet music and in loud
LENGTH_FACTORS = {WIDE: 1.1, FULL: 1.1, MEDIUM: 0.95, CLOSE: 0.8}
OPENING_LENGTH, ENDING_LENGTH = 3.4, 5.5  # the ideal seconds for the first shot and the last
MAX_SHOT = 14.0  # seconds
MIN_ESTABLISHED = 15.0  # seconds; a shorter film opens and closes on a full shot, and not a wide one
LENGTH_WEIGHT, FORBIDDEN = 2.2, 1000.0
NOISE, NOISE_PERIOD = 0.08, 4.0  # of the random costs that make each seed's film its own: their deviation, and seconds
ECHO_SIZE_GAIN, ECHO_SETUP_GAIN, ECHO_CUT_GAIN = 0.22, 0.1, 0.5

# For each kind of shot: the four sizes, and then a full shot of a group's soloist.
SOLO_SHARES, GROUP_SHARES = np.array([0.15, 0.37, 0.32, 0.16, 0]), np.array([0.14, 0.35, 0.34, 0.15, 0.02])
FIRST_PRICES = np.array([0.1, 0.05, -0.15, -0.35, 0.05])
MIN_PRICES, MAX_PRICE = np.array([-0.3, -0.3, -0.6, -1.1, -0.3]), 0.3  # no share is worth a worse fault than these
RUNNING_GAIN, PASS_GAIN = 0.03, 1.0  # a price's rise for each second over its share so far, and for the whole share
OPENING_DEBTS = np.array([0, 0, 0, 6, 0])  # seconds, so that the film shows a face early
TURN_GAIN = 0.025  # the rise in a performer's price for each second more than the others that they have had alone
LEAD_SHARE = 1.6  # of the time alone, over anyone else's
TURN_BONUS, TURN_LENGTH = 0.25, 4.5  # for a single of the performer whose turn it is, and the seconds of a turn
SHARE_TOLERANCE, MAX_PASSES, MAX_PLANNED_BEATS = 0.04, 8, 8000  # the last is over all the passes

# For each size, the odds of each angle in quiet music and in loud, and of each move.
ANGLE_ODDS = {
    WIDE: ({"level": 4, "high": 3, "low": 1.0}, {"level": 3, "high": 2, "low": 3.0}),
    FULL: ({"level": 6, "high": 2, "low": 1.5}, {"level": 3, "high": 1, "low": 4, "dutch": 0.5}),
    MEDIUM: ({"level": 6, "high": 3, "low": 1.0}, {"level": 4, "high": 2, "low": 2.5, "dutch": 2}),
    CLOSE: ({"level": 7, "high": 2.0}, {"level": 6, "high": 1, "dutch": 1.5}),
}
MOVE_ODDS = {
    WIDE: {"dolly-in": 3, "dolly-out": 2, "orbit": 3, "crane-up": 1.5, "crane-down": 1.5},
    FULL: {"static": 0.5, "dolly-in": 3, "dolly-out": 1.5, "orbit": 4, "crane-up": 1, "crane-down": 1},
    MEDIUM: {"static": 0.7, "dolly-in": 3, "dolly-out": 1, "orbit": 4, "crane-up": 0.7},
    CLOSE: {"static": 1.5, "dolly-in": 4, "orbit": 1.5},
}
MIN_FLOOR_WORK = 0.3  # the share of a shot from which it is seen from above
MAX_STATIC_SHOT = 3.5  # seconds
OPENINGS = (("high", "crane-down"), ("level", "dolly-in"), ("level", "crane-down"))  # angles and moves
ENDINGS = (("level", "crane-up"), ("level", "dolly-out"))


class _Pick(NamedTuple):
    first: int  # index into `Rhythm.times`
    last: int
    setup: Setup
    echoes: int | None = None  # the `first` of the earlier pick that it repeats


@dataclass(frozen=True, eq=False)
class Planner:
    """Chooses the shots of a performance. They are the same for one `seed`."""

    performance: Performance
    seed: int

    def plan(self) -> list[Shot]:
        """The shots of the whole song, in order."""
        rhythm = self.performance.rhythm
        coverages = [self.performance.coverage(it.first, it.last, turn) for turn, it in enumerate(rhythm.passages)]
        duration, prices, plans = rhythm.times[-1], FIRST_PRICES, []
        for _ in range(int(np.clip(MAX_PLANNED_BEATS // len(rhythm.times), 1, MAX_PASSES))):
            picks, excess_seconds = self._pick_song(coverages, prices)
            excess = excess_seconds / duration
            plans.append((np.abs(excess).max(), picks))
            if plans[-1][0] < max(SHARE_TOLERANCE, 2 / duration) or duration < MIN_ESTABLISHED:
                break
            prices = prices + PASS_GAIN * excess
        picks = min(plans, key=lambda plan: plan[0])[1]
        floor_work = np.concatenate([coverage.floor_work for coverage in coverages])
        return _with_angles_and_moves(picks, rhythm, floor_work, np.random.default_rng(self.seed))

    def best_shot(self, start: float, end: float, size: str) -> Shot:
        """The shot of this size that would show a span of the song best."""
        times = self.performance.rhythm.times
        first = min(int(np.searchsorted(times, start + 1e-6)) - 1, len(times) - 2)
        last = int(np.clip(np.searchsorted(times, end - 1e-6), first + 1, len(times) - 1))
        coverage = self._recent_coverage(first, last)
        ranked = (coverage.setups[index] for index in np.argsort(np.diff(times[first : last + 1]) @ coverage.costs))
        _, side, subject = next(setup for setup in ranked if setup.size == size)
        shot = Shot(start, end, size, side=side, subject=subject)
        return replace(shot, move=_draw_move(shot, None, np.random.default_rng([self.seed, first])))

    @cached_property
    def _recent_coverage(self) -> Callable[[int, int], Coverage]:
        """`Performance.coverage`, with a cache, since a menu asks for every size of a span."""
        return lru_cache(4)(self.performance.coverage)

    def _pick_song(self, coverages: Sequence[Coverage], prices: np.ndarray) -> tuple[list[_Pick], np.ndarray]:
        """One pass over the song, and the seconds by which each kind of shot is over its share.

        A chorus is drawn to the cuts and setups of its first appearance.
        """
        rhythm, shares = self.performance.rhythm, GROUP_SHARES if self.performance.performers > 1 else SOLO_SHARES
        picks: list[_Pick] = []
        choruses: dict[tuple[int, int] | None, dict[int, _Pick]] = {}  # their picks, by the beats from their start
        excess, seconds_alone = np.zeros(len(shares)), np.zeros(max(self.performance.performers, 1))
        for passage, coverage in zip(rhythm.passages, coverages, strict=True):
            (first, last, chorus), setups = passage, coverage.setups
            kind_prices = np.clip(prices + RUNNING_GAIN * (excess - OPENING_DEBTS), MIN_PRICES, MAX_PRICE)
            costs = coverage.costs + self._noise(passage, len(setups))
            costs += [kind_prices[_kind(setup)] for setup in setups]
            costs += _subject_prices(setups, rhythm.times[first:last], seconds_alone)
            cut_costs, originals = rhythm.cut_costs[first : last + 1].copy(), choruses.get(chorus, {})
            for offset, (start, end, setup, _) in originals.items():
                gains = [ECHO_SIZE_GAIN * (it.size == setup.size) + ECHO_SETUP_GAIN * (it == setup) for it in setups]
                costs[offset : offset + end - start] -= gains
                cut_costs[offset : offset + 1] -= ECHO_CUT_GAIN
            chosen = self._pick_passage(passage, setups, costs, cut_costs, picks[-1].setup if picks else None)
            if chorus and not originals:
                choruses[chorus] = {pick.first - first: pick for pick in chosen}
            for pick in chosen:
                if (original := originals.get(pick.first - first)) and original.setup.size == pick.setup.size:
                    pick = pick._replace(echoes=original.first)
                picks.append(pick)
                length = rhythm.times[pick.last] - rhythm.times[pick.first]
                excess += length * (np.eye(len(shares))[_kind(pick.setup)] - shares)
                if pick.setup.subject is not None:
                    seconds_alone[pick.setup.subject] += length / (1 if pick.setup.subject else LEAD_SHARE)
        return picks, excess

    def _noise(self, passage: Passage, setups: int) -> np.ndarray:
        """Random costs (intervals, setups), of which a part is the same from every side."""
        random, times = np.random.default_rng([self.seed, passage.first]), self.performance.rhythm.times
        periods = ((times[passage.first : passage.last] - times[passage.first]) // NOISE_PERIOD).astype(int)
        shared = random.normal(0, NOISE, (periods[-1] + 1, setups // len(SIDES))).repeat(len(SIDES), axis=1)
        return (shared + random.normal(0, NOISE, shared.shape))[periods]

    def _pick_passage(
        self, passage: Passage, setups: list[Setup], costs: np.ndarray, cut_costs: np.ndarray, previous: Setup | None
    ) -> list[_Pick]:
        """The cheapest shots for a passage, which follows a shot from the `previous` setup, or else opens the film."""
        rhythm, (first, last, _) = self.performance.rhythm, passage
        times, count, is_last = rhythm.times[first : last + 1], last - first, last == len(rhythm.times) - 1
        totals = np.vstack([np.zeros(len(setups)), np.cumsum(costs * np.diff(times)[:, None], axis=0)])
        loudness = np.r_[0, np.cumsum(rhythm.energies[first:last] * np.diff(times))]
        log_factors = np.log([LENGTH_FACTORS[setup.size] for setup in setups])
        joins, bookends = self._join_costs(setups, setups), self._bookend_costs(setups)

        # The least cost of all that comes before a shot that starts at each beat, from each setup.
        openings = np.zeros((count, len(setups)))
        openings[0] = self._entry_costs(first, previous, setups) if previous else bookends
        starts, befores = np.zeros((2, count + 1, len(setups)), int)  # backpointers: to a shot's start, and over a cut
        for end in range(1, count + 1):
            begin = min(int(np.searchsorted(times, times[end] - MAX_SHOT)), max(end - 4, 0))
            lengths = times[end] - times[begin:end]
            ideals = np.interp((loudness[end] - loudness[begin:end]) / lengths, SHOT_ENERGIES, SHOT_LENGTHS)
            if is_last and end == count:
                ideals[:] = ENDING_LENGTH
            elif previous is None and begin == 0:
                ideals[0] = OPENING_LENGTH
            candidates = LENGTH_WEIGHT * (np.log(lengths / ideals)[:, None] - log_factors) ** 2
            candidates += openings[begin:end] - totals[begin:end] + FORBIDDEN * (lengths < MIN_SHOT)[:, None]
            starts[end], closings = begin + candidates.argmin(axis=0), candidates.min(axis=0) + totals[end]
            if end < count:
                joined = closings[:, None] + joins
                befores[end], openings[end] = joined.argmin(axis=0), joined.min(axis=0) + cut_costs[end]

        picks, end, setup = [], count, int((closings + is_last * bookends).argmin())
        while end:
            start = int(starts[end, setup])
            picks.append(_Pick(first + start, first + end, setups[setup]))
            end, setup = start, befores[start, setup]
        return picks[::-1]

    def _join_costs(self, befores: Sequence[Setup], afters: Sequence[Setup]) -> np.ndarray:
        """The cost (befores, afters) of each cut. One that keeps the size must move the camera a long way round."""
        size, yaw, subject = _as_numbers(befores)[:, :, None]
        next_size, next_yaw, next_subject = _as_numbers(afters)
        step, turn, is_same_subject = np.abs(size - next_size), np.abs(yaw - next_yaw), subject == next_subject
        if self.performance.performers > 2:  # a wide and a full shot of a whole group look much alike
            step = np.where(is_same_subject & (subject < 0), 0, step)
        # Two orbits can use up nearly 30 degrees. And two performers in unison look like one.
        is_jump_cut = (step == 0) & (turn < np.where(is_same_subject, 60, 30))
        return (
            FORBIDDEN * is_jump_cut
            + 0.55 * (step == 0)  # the same size
            + 0.25 * (step == 3)  # between wide and close
            + 0.25 * (turn > 90)  # from one far side to the other
            + (turn == 0) * (0.1 + 0.35 * (step == 1))  # along the line of sight, which is worst for a small step
            + 0.2 * (is_same_subject & (subject >= 0))  # two singles of one performer
        )

    def _entry_costs(self, first: int, previous: Setup, setups: Sequence[Setup]) -> np.ndarray:
        """The costs (setups,) of the cut that starts a passage. Where the music swells, the picture opens with it."""
        energies = self.performance.rhythm.energies
        swell = energies[first : first + 8].mean() - energies[max(first - 8, 0) : first].mean()
        is_tight = np.array([setup.size not in WHOLE_BODY_SIZES for setup in setups])
        return self._join_costs([previous], setups)[0] + np.clip(6 * swell, 0, 1) * is_tight

    def _bookend_costs(self, setups: Sequence[Setup]) -> np.ndarray:
        """The costs (setups,) of opening or closing the film, which is done on everyone, from near the front."""
        size, yaw, subject = _as_numbers(setups)
        wanted = SIZES.index(WIDE if self.performance.rhythm.times[-1] >= MIN_ESTABLISHED else FULL)
        return FORBIDDEN * ((size != wanted) | (subject >= 0) | (np.abs(yaw) > 30)) + 0.3 * (yaw != 0)


def _subject_prices(setups: Sequence[Setup], times: np.ndarray, seconds_alone: np.ndarray) -> np.ndarray:
    """The prices (times, setups) that share a passage's singles out. Those who have had least get the first turns."""
    subjects = _as_numbers(setups)[2]
    if not (queue := sorted(set(subjects.tolist()) - {-1}, key=lambda subject: (seconds_alone[subject], subject))):
        return np.zeros((len(times), len(setups)))
    prices = np.minimum(TURN_GAIN * (seconds_alone - seconds_alone.mean()), MAX_PRICE)
    turns = np.maximum((times - times[0]) // TURN_LENGTH - 1, 0)  # a passage tends to open on everyone
    in_turn = np.take(queue, turns.astype(int), mode="wrap")
    return (prices[subjects] + TURN_BONUS * (subjects != in_turn[:, None]) - TURN_BONUS / 2) * (subjects >= 0)


def _with_angles_and_moves(
    picks: Sequence[_Pick], rhythm: Rhythm, floor_work: np.ndarray, random: np.random.Generator
) -> list[Shot]:
    """The shots for `picks`. Floor work is seen from above."""
    times, shots, previous = rhythm.times.tolist(), dict[int, Shot](), None
    for first, last, (size, side, subject), echoes in picks:
        shot = Shot(times[first], times[last], size, side=side, subject=subject)
        if first == 0:
            angle, move = OPENINGS[random.integers(len(OPENINGS))] if size == WIDE else ("level", "dolly-in")
        elif last == len(times) - 1:
            angle, move = ENDINGS[random.integers(len(ENDINGS))] if size == WIDE else ("level", "dolly-out")
        elif echoes is not None:
            angle, move = shots[echoes].angle, shots[echoes].move
        else:
            angle = _draw_angle(shot, float(rhythm.energies[first:last].mean()), previous, random)
            move = _draw_move(shot, previous, random)
        angle = "high" if floor_work[first:last].mean() > MIN_FLOOR_WORK else angle
        shots[first] = previous = replace(shot, angle=angle, move=move)
    return list(shots.values())


def _draw_angle(shot: Shot, energy: float, previous: Shot | None, random: np.random.Generator) -> str:
    """An angle that suits the music's energy. Only a level one may follow its like."""
    excluded = {previous.angle} - {"level"} if previous else set()
    if shot.subject is not None:  # from above, the heads of those behind would be cut off
        excluded.add("high")
    quiet_odds, loud_odds = ANGLE_ODDS[shot.size]
    is_loud = random.random() < 2 * energy - 0.8  # never at an energy of 0.4, and always at 0.9
    return _draw(loud_odds if is_loud else quiet_odds, excluded, random)


def _draw_move(shot: Shot, previous: Shot | None, random: np.random.Generator) -> str:
    """A move unlike the previous shot's. An orbit goes towards the front, so that the face turns into view."""
    excluded = {"static"} if shot.end - shot.start > MAX_STATIC_SHOT else set()
    if previous:
        excluded.add("orbit" if previous.move.startswith("orbit") else previous.move)
    if (move := _draw(MOVE_ODDS[shot.size], excluded, random)) != "orbit":
        return move
    return "orbit-left" if SIDES[shot.side] + random.uniform(-1, 1) > 0 else "orbit-right"


def _draw(odds: Mapping[str, float], excluded: set[str], random: np.random.Generator) -> str:
    weights = np.array([0 if word in excluded else weight for word, weight in odds.items()])
    return [*odds][random.choice(len(odds), p=weights / weights.sum())]


def _kind(setup: Setup) -> int:
    """A setup's index among the shares and the prices."""
    return len(SIZES) if setup.size == FULL and setup.subject is not None else SIZES.index(setup.size)


def _as_numbers(setups: Sequence[Setup]) -> np.ndarray:
    """Rows (3, setups): the index of each one's size, its yaw in degrees, and its subject or -1."""
    return np.array([(SIZES.index(size), SIDES[side], -1 if who is None else who) for size, side, who in setups]).T
