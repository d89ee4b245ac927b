"""Plans a whole song's shots, by dynamic programming over its beats.

A setup is a shot's size, side and subject. Each passage gets the cuts and setups that cost least in all: for how each
setup shows the performers, for each shot's length, for the beat of each cut, and for the two setups that it joins. The
song is planned several times, with a price on each kind of shot that rises while it has more than its share of the
time. So close shots go to the best moments of the whole song. Angles and moves are then drawn at random, to suit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viewer.math.filters import interpolate_columns
from viewer.motion.face import FaceTrack
from viewer.performance.camera.blocking import HIPS, Blocking
from viewer.performance.camera.framing import SAMPLE_RATE
from viewer.performance.camera.rhythm import Passage, Rhythm
from viewer.performance.camera.shots import CLOSE, FULL, MEDIUM, MIN_SHOT, SIDES, SIZES, WHOLE_BODY_SIZES, WIDE, Shot
from viewer.performance.camera.suitability import floor_work, occlusion, shot_costs

QUIET_SHOT, LOUD_SHOT, MAX_SHOT = 5.8, 2.7, 14.0  # seconds
LENGTH_FACTORS = {WIDE: 1.1, FULL: 1.1, MEDIUM: 0.95, CLOSE: 0.8}
END_SHOT = 5.5  # seconds, of the first and the last
MIN_ESTABLISHED = 15.0  # seconds; a shorter film opens and closes on a full shot, and not a wide one
LENGTH_WEIGHT, FORBIDDEN = 2.2, 1000.0
SIDE_COSTS = {0: 0.0, 30: 0.02, 60: 0.11}  # by degrees from the front
NOISE = 0.07  # the standard deviation of the random costs, which vary the setups and make each seed's film its own
ECHO_SIZE_GAIN, ECHO_SIDE_GAIN, ECHO_CUT_GAIN = 0.25, 0.1, 0.5
MAX_STARS = 3  # in a passage, the performers who may have a shot to themselves, besides its soloists

# The share of the time for each size, and last for full shots of one performer in a group.
SOLO_SHARES, GROUP_SHARES = np.array([0.15, 0.37, 0.32, 0.16, 0]), np.array([0.14, 0.29, 0.31, 0.15, 0.11])
FIRST_PRICES, MAX_DISCOUNT = np.array([0.08, 0.05, -0.15, -0.35, 0.05]), 1.1
SHARE_TOLERANCE, MAX_PASSES, MAX_PLANNED_BEATS = 0.045, 8, 8000  # the last over all the passes

# The odds of each angle in quiet music and in loud, and of each move, for each size.
ANGLE_ODDS = {
    WIDE: ({"level": 3, "high": 4, "low": 1}, {"level": 2, "high": 3, "low": 3}),
    FULL: ({"level": 6, "high": 2, "low": 1.5}, {"level": 3, "high": 1, "low": 4, "dutch": 0.5}),
    MEDIUM: ({"level": 7, "high": 2, "low": 1}, {"level": 4, "high": 1, "low": 3, "dutch": 1.5}),
    CLOSE: ({"level": 7, "high": 2}, {"level": 6, "high": 1, "dutch": 1.5}),
}
MOVE_ODDS = {
    WIDE: {"dolly-in": 3, "dolly-out": 2, "orbit": 3, "crane-up": 2, "crane-down": 2},
    FULL: {"static": 0.7, "dolly-in": 3, "dolly-out": 1.5, "orbit": 4, "crane-up": 1, "crane-down": 1},
    MEDIUM: {"static": 1, "dolly-in": 3, "dolly-out": 1, "orbit": 4, "crane-up": 0.7},
    CLOSE: {"static": 1.5, "dolly-in": 4, "orbit": 1.5},
}
OPENINGS = (("high", "crane-down"), ("level", "dolly-in"), ("high", "dolly-in"))  # angles and moves
ENDINGS = (("high", "crane-up"), ("level", "dolly-out"))

Featured = Callable[[float], int | None]
"""Gives the soloist at a song time, if there is one."""


class Setup(NamedTuple):
    """Where a camera stands, and whom it frames."""

    size: str
    side: str
    subject: int | None


@dataclass(frozen=True, eq=False)
class Coverage:
    """The setups from which some intervals of the song could be shot."""

    setups: list[Setup]
    costs: np.ndarray  # (intervals, setups) for each second
    floor_work: np.ndarray  # (intervals,) from 0 to 1


class _Pick(NamedTuple):
    first: int  # index into `Rhythm.times`
    last: int
    setup: Setup
    echoes: int | None = None  # the `first` of the earlier pick that it repeats


@dataclass(frozen=True, eq=False)
class Planner:
    """Chooses shots for `performers` performers. With none, as when they are live, the music alone decides."""

    rhythm: Rhythm
    performers: int
    blocking: Callable[[int | None, np.ndarray], Blocking]  # of one performer or everyone, at song times
    voice: FaceTrack | None
    featured: Featured | None
    seed: int

    def plan(self) -> list[Shot]:
        """The shots of the whole song, in order."""
        rhythm, shares = self.rhythm, GROUP_SHARES if self.performers > 1 else SOLO_SHARES
        coverages = [self._coverage(it.first, it.last, turn) for turn, it in enumerate(rhythm.passages)]
        tolerance, prices, plans = max(SHARE_TOLERANCE, 2 / rhythm.times[-1]), FIRST_PRICES, []
        for attempt in range(int(np.clip(MAX_PLANNED_BEATS // len(rhythm.times), 1, MAX_PASSES))):
            picks = self._pick_all(coverages, prices)
            lengths = [rhythm.times[pick.last] - rhythm.times[pick.first] for pick in picks]
            seconds = np.bincount([_kind(pick.setup) for pick in picks], lengths, len(shares))
            excess = seconds / rhythm.times[-1] - shares
            plans.append((np.abs(excess).max(), picks))
            if plans[-1][0] < tolerance:
                break
            prices = np.maximum(prices + 1.3 * 0.9**attempt * excess, -MAX_DISCOUNT)
        picks = min(plans, key=lambda plan: plan[0])[1]
        return self._add_angles_and_moves(picks, np.concatenate([it.floor_work for it in coverages]))

    def best_shots(self, start: float, end: float) -> dict[str, Shot]:
        """For each size, the shot that would show a span of the song best."""
        times = self.rhythm.times
        first = min(int(np.searchsorted(times, start + 1e-6)) - 1, len(times) - 2)
        last = int(np.clip(np.searchsorted(times, end - 1e-6), first + 1, len(times) - 1))
        coverage, random = self._coverage(first, last, 0), np.random.default_rng([self.seed, first])
        best: dict[str, Shot] = {}
        for index in np.argsort(np.diff(times[first : last + 1]) @ coverage.costs):
            if (setup := coverage.setups[index]).size not in best:
                shot = Shot(start, end, setup.size, side=setup.side, subject=setup.subject)
                best[setup.size] = replace(shot, move=_draw_move(shot, None, random))
        return {size: best[size] for size in SIZES}

    # What each setup costs

    def _coverage(self, first: int, last: int, turn: int) -> Coverage:
        """The coverage from one cut to another. `turn` rotates the performers who get shots to themselves."""
        edges = self.rhythm.times[first : last + 1]
        times = np.linspace(edges[0], edges[-1], max(round((edges[-1] - edges[0]) * SAMPLE_RATE), 2))
        everyone = self.blocking(None, times) if self.performers else None
        costs = self._setup_costs(times, everyone, turn)
        setups = [Setup(size, side, subject) for size, subject in costs for side in SIDES]
        sampled = np.hstack([each + self._musical_costs(size, times)[:, None] for (size, _), each in costs.items()])
        sampled += [self._side_cost(setup) for setup in setups]
        down = floor_work(everyone).mean(axis=1) if everyone else 0 * times
        means = _interval_means(times, np.column_stack([sampled, down]), edges)
        return Coverage(setups, means[:, :-1], means[:, -1])

    def _setup_costs(
        self, times: np.ndarray, everyone: Blocking | None, turn: int
    ) -> dict[tuple[str, int | None], np.ndarray]:
        """The costs (times, sides) that come from the blocking, by size and subject."""
        if everyone is None:
            unseen = np.tile([abs(yaw) / 300 for yaw in SIDES.values()], (len(times), 1))  # they face the front
            return {
                (size, None): unseen * (size not in WHOLE_BODY_SIZES) - FIRST_PRICES[SIZES.index(size)]
                for size in SIZES
            }
        of_all = shot_costs(everyone)
        if self.performers == 1:
            return {(size, None): of_all[size] for size in SIZES}

        soloists = np.full(len(times), -1)
        if self.featured:
            each_second = [self.featured(time) for time in times[::SAMPLE_RATE].tolist()]
            soloists = np.repeat([-1 if it is None else it for it in each_second], SAMPLE_RATE)[: len(times)]
        has_solo = (soloists >= 0)[:, None]
        costs: dict[tuple[str, int | None], np.ndarray] = {
            (it, None): of_all[it] + 0.15 * has_solo for it in WHOLE_BODY_SIZES
        }
        if self.performers == 2:  # a two-shot, while they are together
            gaps = np.ptp(everyone.centres[:, :, HIPS], axis=1).sum(axis=1) / everyone.statures.max()
            costs[MEDIUM, None] = of_all[MEDIUM] + 2 * np.maximum(gaps - 0.7, 0)[:, None] - 0.1
        for star in dict.fromkeys([*soloists[soloists >= 0].tolist(), *self._stars(everyone, turn)]):
            solo_costs = np.where(has_solo, np.where(soloists == star, -0.3, 1.0)[:, None], 0.0)
            of_star = shot_costs(self.blocking(star, times), everyone)
            costs |= {(size, star): of_star[size] + solo_costs for size in (FULL, MEDIUM, CLOSE)}
        return costs

    def _stars(self, everyone: Blocking, turn: int) -> list[int]:
        """The performer who is most in the clear, and others of those who can be seen, each in their turn."""
        sparse = everyone.at(np.linspace(everyone.times[0], everyone.times[-1], 8))
        hidden = np.array([occlusion(sparse.of(it), sparse, MEDIUM).mean(axis=0) for it in range(self.performers)])
        clearest, *others = np.argsort(hidden[:, :3].mean(axis=1).round(1), kind="stable").tolist()
        seen = sorted(it for it in others if hidden[it].min() < 0.3)
        return [clearest, *(seen[(turn * (MAX_STARS - 1) + it) % len(seen)] for it in range(MAX_STARS - 1) if seen)]

    def _musical_costs(self, size: str, times: np.ndarray) -> np.ndarray:
        """Costs (times,) that keep close shots for singing and for quiet music."""
        loudness = np.interp(times, self.rhythm.times[:-1], self.rhythm.energies) - 0.6
        costs = {WIDE: 0.0, FULL: -0.1, MEDIUM: 0.0, CLOSE: 0.2}[size] * loudness
        if (voice := self.voice) is None or size in WHOLE_BODY_SIZES:
            return costs
        frames = (times[:, None] + np.linspace(-0.4, 0.4, 9)) * voice.fps
        openings = voice.weights[frames.astype(int).clip(0, len(voice.weights) - 1)].sum(axis=2)
        singing = np.minimum(2 * (openings > 0.15).mean(axis=1), 1)
        return costs + (0.7 if size == CLOSE else 0.12) * (0.5 - singing)

    def _side_cost(self, setup: Setup) -> float:
        """A formation reads only from near the front."""
        is_formation = self.performers > 2 and setup.subject is None
        return SIDE_COSTS[abs(SIDES[setup.side])] * (4 if is_formation else 1)

    # The search

    def _pick_all(self, coverages: Sequence[Coverage], prices: np.ndarray) -> list[_Pick]:
        """One pass over the song, in which each chorus is drawn to the shots of its first appearance."""
        picks: list[_Pick] = []
        choruses: dict[tuple[int, int] | None, list[_Pick]] = {}
        for passage, coverage in zip(self.rhythm.passages, coverages, strict=True):
            setups, (first, last, chorus) = coverage.setups, passage
            costs = coverage.costs + prices[[_kind(setup) for setup in setups]] + self._noise(passage, setups)
            cut_costs = self.rhythm.cut_costs[first : last + 1].copy()
            echoed = {pick.first - choruses[chorus][0].first: pick for pick in choruses.get(chorus, [])}
            for offset, pick in echoed.items():
                gains = [ECHO_SIZE_GAIN * (it.size == pick.setup.size) for it in setups]
                costs[offset : offset + pick.last - pick.first] -= gains
                costs[offset : offset + pick.last - pick.first] -= [
                    ECHO_SIDE_GAIN * (it == pick.setup) for it in setups
                ]
                cut_costs[offset : offset + 1] -= ECHO_CUT_GAIN
            chosen = self._pick_passage(passage, setups, costs, cut_costs, picks[-1].setup if picks else None)
            if chorus and not echoed:
                choruses[chorus] = chosen
            for pick in chosen:
                original = echoed.get(pick.first - first)
                is_echo = original and original.setup.size == pick.setup.size
                picks.append(pick._replace(echoes=original.first) if original and is_echo else pick)
        return picks

    def _noise(self, passage: Passage, setups: Sequence[Setup]) -> np.ndarray:
        """Random costs (intervals, setups), which change every few seconds."""
        random = np.random.default_rng([self.seed, passage.first])
        blocks = ((self.rhythm.times[passage.first : passage.last] - self.rhythm.times[passage.first]) // 4).astype(int)
        by_size = random.normal(0, NOISE, (blocks[-1] + 1, len(setups) // len(SIDES))).repeat(len(SIDES), axis=1)
        return (by_size + random.normal(0, NOISE, by_size.shape))[blocks]

    def _pick_passage(
        self, passage: Passage, setups: list[Setup], costs: np.ndarray, cut_costs: np.ndarray, previous: Setup | None
    ) -> list[_Pick]:
        """The cheapest shots for a passage, which follows a shot from the `previous` setup."""
        times, count = self.rhythm.times[passage.first : passage.last + 1], passage.last - passage.first
        is_last, steps = passage.last == len(self.rhythm.times) - 1, np.diff(times)
        totals = np.vstack([np.zeros(len(setups)), np.cumsum(costs * steps[:, None], axis=0)])
        loudness = np.r_[0, np.cumsum(self.rhythm.energies[passage.first : passage.last] * steps)]
        log_factors = np.log([LENGTH_FACTORS[setup.size] for setup in setups])
        joins, bookends = self._join_costs(setups, setups), self._bookend_costs(setups)

        openings = np.zeros((count, len(setups)))  # the least cost of all that comes before a shot that starts here
        openings[0] = (
            self._join_costs([previous], setups)[0] + self._entry_costs(passage, setups) if previous else bookends
        )
        starts, befores = np.zeros((2, count + 1, len(setups)), int)  # the backpointers of each shot's end and start
        for end in range(1, count + 1):
            begin = min(int(np.searchsorted(times, times[end] - MAX_SHOT)), max(end - 4, 0))
            lengths = times[end] - times[begin:end]
            energies = (loudness[end] - loudness[begin:end]) / lengths
            ideals = np.interp(energies, (0.25, 0.95), (QUIET_SHOT, LOUD_SHOT))
            if is_last and end == count:
                ideals[:] = END_SHOT
            if previous is None and begin == 0:
                ideals[0] = END_SHOT
            candidates = LENGTH_WEIGHT * (np.log(lengths / ideals)[:, None] - log_factors) ** 2
            candidates += openings[begin:end] - totals[begin:end] + FORBIDDEN * (lengths < MIN_SHOT + 0.1)[:, None]
            starts[end], closings = begin + candidates.argmin(axis=0), candidates.min(axis=0) + totals[end]
            if end < count:
                joined = closings[:, None] + joins
                befores[end], openings[end] = joined.argmin(axis=0), joined.min(axis=0) + cut_costs[end]

        picks, end, setup = [], count, int((closings + is_last * bookends).argmin())
        while end:
            start = int(starts[end, setup])
            picks.append(_Pick(passage.first + start, passage.first + end, setups[setup]))
            end, setup = start, befores[start, setup]
        return picks[::-1]

    def _join_costs(self, befores: Sequence[Setup], afters: Sequence[Setup]) -> np.ndarray:
        """The cost (befores, afters) of each cut. One that keeps the size must move the camera a long way round."""
        (size, yaw, subject), (next_size, next_yaw, next_subject) = (
            np.array(
                [(SIZES.index(it.size), SIDES[it.side], -1 if it.subject is None else it.subject) for it in each]
            ).T
            for each in (befores, afters)
        )
        step, turn = np.abs(size[:, None] - next_size), np.abs(yaw[:, None] - next_yaw)
        is_same_subject = (subject[:, None] == next_subject) | (self.performers == 1)
        if self.performers > 2:  # a wide and a full shot of a whole group look much alike
            step = np.where((subject[:, None] < 0) & (next_subject < 0), 0, step)
        # Orbits can use up nearly 30 degrees, and performers in unison can look the same, so a side has to change.
        is_jump = (step == 0) & (turn < np.where(is_same_subject, 60, 30))
        costs = FORBIDDEN * is_jump + 0.55 * (step == 0) + 0.25 * (step == 3) + 0.25 * (turn > 90)
        return (
            costs
            + 0.35 * ((turn == 0) & (step == 1))
            + 0.1 * (turn == 0)
            + 0.1 * (is_same_subject & (next_subject >= 0))
        )

    def _bookend_costs(self, setups: Sequence[Setup]) -> np.ndarray:
        """The costs (setups,) of opening or closing the film, which is done on everyone, from near the front."""
        size = WIDE if self.rhythm.times[-1] >= MIN_ESTABLISHED else FULL
        return FORBIDDEN * np.array(
            [it.size != size or it.subject is not None or abs(SIDES[it.side]) > 30 for it in setups]
        )

    def _entry_costs(self, passage: Passage, setups: Sequence[Setup]) -> np.ndarray:
        """The costs (setups,) of starting a passage. Where the music swells, the picture opens with it."""
        energies, first = self.rhythm.energies, passage.first
        swell = energies[first : first + 8].mean() - energies[max(first - 8, 0) : first].mean()
        return np.clip(6 * swell, 0, 1) * np.array([it.size not in WHOLE_BODY_SIZES for it in setups])

    # Angles and moves

    def _add_angles_and_moves(self, picks: Sequence[_Pick], floor_work: np.ndarray) -> list[Shot]:
        times, shots = self.rhythm.times.tolist(), dict[int, Shot]()
        previous, random = None, np.random.default_rng(self.seed)
        for first, last, (size, side, subject), echoes in picks:
            shot = Shot(times[first], times[last], size, side=side, subject=subject)
            if first == 0:
                angle, move = OPENINGS[random.integers(len(OPENINGS))] if size == WIDE else ("level", "dolly-in")
            elif last == len(times) - 1:
                angle, move = ENDINGS[random.integers(len(ENDINGS))] if size == WIDE else ("level", "dolly-out")
            elif echoes is not None:
                angle, move = shots[echoes].angle, shots[echoes].move
            else:
                angle = _draw_angle(size, float(self.rhythm.energies[first:last].mean()), previous, random)
                move = _draw_move(shot, previous, random)
            if floor_work[first:last].mean() > 0.3:
                angle = "high"
            shots[first] = previous = replace(shot, angle=angle, move=move)
        return list(shots.values())


def _draw_angle(size: str, energy: float, previous: Shot | None, random: np.random.Generator) -> str:
    odds = dict(ANGLE_ODDS[size][random.random() < 2 * energy - 0.8])
    if previous and previous.angle != "level":
        odds.pop(previous.angle, None)
    return _draw(odds, random)


def _draw_move(shot: Shot, previous: Shot | None, random: np.random.Generator) -> str:
    """A move unlike the previous shot's. An orbit goes towards the front, so that the face turns into view."""
    odds = {
        move: odds for move, odds in MOVE_ODDS[shot.size].items() if not (previous and previous.move.startswith(move))
    }
    if (move := _draw(odds, random)) != "orbit":
        return move
    return "orbit-left" if SIDES[shot.side] + random.uniform(-1, 1) > 0 else "orbit-right"


def _draw(odds: dict[str, float], random: np.random.Generator) -> str:
    weights = np.array([*odds.values()])
    return [*odds][random.choice(len(odds), p=weights / weights.sum())]


def _kind(setup: Setup) -> int:
    """A setup's index among the shares and the prices."""
    return len(SIZES) if setup.size == FULL and setup.subject is not None else SIZES.index(setup.size)


def _interval_means(times: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The means (intervals, columns) between `edges` of `values` (times, columns), by the trapezium rule."""
    areas = np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(times)[:, None], axis=0)
    integrals = interpolate_columns(edges, times, np.vstack([0 * areas[:1], areas]))
    return np.diff(integrals, axis=0) / np.diff(edges)[:, None]
