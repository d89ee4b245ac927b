"""Coverage: the setups from which a part of the song could be shot, and how badly each would serve each beat.

Costs are for each second that a shot lasts. About 0.1 is a preference, and 1 a fault that a viewer would notice.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewer.math.filters import interpolate_columns
from viewer.motion.face import FaceTrack
from viewer.performance.camera.blocking import HIPS, Blocking
from viewer.performance.camera.framing import SAMPLE_RATE
from viewer.performance.camera.rhythm import Rhythm
from viewer.performance.camera.shots import CLOSE, FULL, MEDIUM, SIDES, SIZES, WHOLE_BODY_SIZES, WIDE
from viewer.performance.camera.suitability import floor_work, occlusion, shot_costs

SIDE_COSTS = np.array([{0: 0.0, 30: 0.02, 60: 0.1}[abs(yaw)] for yaw in SIDES.values()])
UNSEEN_COSTS = {WIDE: 0.0, FULL: 0.0, MEDIUM: 0.2, CLOSE: 0.4}  # what is typical, for performers who are live
UNSEEN_SIDE_GAIN = 8  # and how much more a side's cost counts, since they mostly face the front
LOUDNESS_COSTS = {WIDE: 0.0, FULL: -0.1, MEDIUM: 0.0, CLOSE: 0.2}  # for the energy above `USUAL_ENERGY`
SINGING_GAINS = {WIDE: 0.0, FULL: 0.0, MEDIUM: 0.12, CLOSE: 0.7}  # over a moment with no voice
USUAL_ENERGY, MIN_VOWEL = 0.6, 0.15
SOLOIST_GAIN, GROUP_IN_SOLO_COST, OTHER_IN_SOLO_COST = 0.3, 0.15, 1.0
GROUP_SIDE_GAIN = 5  # for a side's cost, since a formation reads only from near the front
TWO_SHOT_GAIN, TWO_SHOT_GAP = 0.1, 0.7  # for a medium shot of a pair, who are up to so many statures apart
MAX_HIDDEN = 0.3  # the `occlusion` under which a performer may have a single
MAX_SINGLES = 4  # in a passage, the performers who may have a shot to themselves, besides its soloists

Featured = Callable[[float], int | None]
"""Gives the soloist at a song time, if there is one."""

_Costs = dict[tuple[str, int | None], np.ndarray]  # (samples, sides), by size and subject


class Setup(NamedTuple):
    """Where a camera stands, and whom it frames."""

    size: str
    side: str
    subject: int | None


@dataclass(frozen=True, eq=False)
class Coverage:
    """The setups for some intervals of the rhythm. Those of one size and subject are together, in `SIDES`' order."""

    setups: list[Setup]
    costs: np.ndarray  # (intervals, setups)
    floor_work: np.ndarray  # (intervals,) from 0 to 1


@dataclass(frozen=True, eq=False)
class Performance:
    """What is to be filmed. With no `performers`, as when they are live, the music alone sets the costs."""

    rhythm: Rhythm
    performers: int
    blocking: Callable[[int | None, np.ndarray], Blocking]  # of one performer or everyone, at song times
    voice: FaceTrack | None
    featured: Featured | None

    def coverage(self, first: int, last: int, turn: int = 0) -> Coverage:
        """The coverage between two of the rhythm's times. `turn` rotates who in a group gets a single."""
        edges = self.rhythm.times[first : last + 1]
        times = np.linspace(edges[0], edges[-1], max(round((edges[-1] - edges[0]) * SAMPLE_RATE), 2))
        if self.performers:
            everyone = self.blocking(None, times)
            costs, down = self._blocking_costs(everyone, turn), floor_work(everyone).mean(axis=1)
        else:
            costs = {(size, None): cost * (1 + UNSEEN_SIDE_GAIN * SIDE_COSTS) for size, cost in UNSEEN_COSTS.items()}
            down = np.zeros(len(times))
        loudness = np.interp(times, self.rhythm.times[:-1], self.rhythm.energies) - USUAL_ENERGY
        singing = self._singing(times) - 0.5
        musical = {size: LOUDNESS_COSTS[size] * loudness - SINGING_GAINS[size] * singing for size in SIZES}
        columns = [each + musical[size][:, None] + SIDE_COSTS for (size, _), each in costs.items()]
        means = _interval_means(times, np.column_stack([*columns, down]), edges)
        setups = [Setup(size, side, subject) for size, subject in costs for side in SIDES]
        return Coverage(setups, means[:, :-1], means[:, -1])

    def _blocking_costs(self, everyone: Blocking, turn: int) -> _Costs:
        of_all, times = shot_costs(everyone), everyone.times
        if self.performers == 1:
            return {(size, None): of_all[size] for size in SIZES}

        soloists = self._soloists(times)
        has_solo = (soloists >= 0)[:, None]
        group_costs = GROUP_IN_SOLO_COST * has_solo + GROUP_SIDE_GAIN * SIDE_COSTS
        costs: _Costs = {(size, None): of_all[size] + group_costs for size in WHOLE_BODY_SIZES}
        if self.performers == 2:  # a two-shot, while they are together
            gaps = np.ptp(everyone.centres[:, :, HIPS], axis=1).sum(axis=1) / everyone.statures.max()
            apart_costs = 2 * np.maximum(gaps - TWO_SHOT_GAP, 0)[:, None]
            costs[MEDIUM, None] = of_all[MEDIUM] + group_costs + apart_costs - TWO_SHOT_GAIN
        for single in dict.fromkeys([*soloists[soloists >= 0].tolist(), *_singles(everyone, turn)]):
            solo_costs = has_solo * np.where(soloists == single, -SOLOIST_GAIN, OTHER_IN_SOLO_COST)[:, None]
            of_one = shot_costs(self.blocking(single, times), everyone)
            # A full shot of one shows parts of the others too, which only a solo is worth.
            sizes = (FULL, MEDIUM, CLOSE) if single in soloists else (MEDIUM, CLOSE)
            costs |= {(size, single): of_one[size] + solo_costs for size in sizes}
        return costs

    def _soloists(self, times: np.ndarray) -> np.ndarray:
        """The soloist (times,) at each time, to the second, or -1."""
        soloists = [self.featured(time) if self.featured else None for time in times[::SAMPLE_RATE].tolist()]
        return np.repeat([-1 if each is None else each for each in soloists], SAMPLE_RATE)[: len(times)]

    def _singing(self, times: np.ndarray) -> np.ndarray:
        """How much (times,) is sung around each time, from 0 to 1. It is a half where no voice is known."""
        if (voice := self.voice) is None:
            return np.full(len(times), 0.5)
        frames = (times[:, None] + np.linspace(-0.4, 0.4, 9)) * voice.fps
        openings = voice.weights[frames.astype(int).clip(0, len(voice.weights) - 1)].sum(axis=2)
        return np.minimum(2 * (openings > MIN_VOWEL).mean(axis=1), 1)


def _singles(everyone: Blocking, turn: int) -> list[int]:
    """The performer who is most in the clear, and a few of the others who can be seen, each in their turn."""
    sparse = everyone.at(np.linspace(everyone.times[0], everyone.times[-1], 8))
    hidden = np.array([occlusion(sparse.of(it), sparse, MEDIUM).mean(axis=0) for it in range(len(sparse.statures))])
    hidden = hidden[:, np.abs([*SIDES.values()]) <= 30]
    clearest, *others = np.argsort(hidden.mean(axis=1).round(1), kind="stable").tolist()
    seen = sorted(other for other in others if hidden[other].min() < MAX_HIDDEN)
    return [clearest, *np.roll(seen, -turn * (MAX_SINGLES - 1))[: MAX_SINGLES - 1].tolist()]


def _interval_means(times: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The means (intervals, columns) between `edges` of `values` (times, columns), by the trapezium rule."""
    areas = np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(times)[:, None], axis=0)
    integrals = interpolate_columns(edges, times, np.vstack([0 * areas[:1], areas]))
    return np.diff(integrals, axis=0) / np.diff(edges)[:, None]
