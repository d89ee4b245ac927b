"""Tries a cycle before it is shown, and searches for gains of its own if the shipped ones do not follow it."""

import math
from dataclasses import astuple, dataclass

from scenes.biped.tracking.cycle import Cycle
from scenes.biped.tracking.gains import Gains, shipped_gains
from scenes.biped.tracking.search import search
from scenes.biped.tracking.targets import targets_of
from scenes.biped.tracking.tracker import LEARNING, SERVOS_ALONE, Tracker
from scenes.biped.tracking.trial import Ordeal, tried
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays

SECONDS = 24.0  # that it must last, with learning and without
GENERATIONS, DRAWN = 16, 2  # the most that are searched, and the ordeals in each
LEGS_OFF, PACE_OFF = 12.0, 0.15  # degrees, and shares of the take's speed and tempo, past which it is not like it


@dataclass(frozen=True)
class Rehearsal:
    gains: Gains
    lasted: float  # seconds with learning; infinite if it did not fall
    plain_wobble: float  # degrees with the same gains and no learning; NaN if it falls then
    unlikeness: float  # over 1 if anyone would see that it is not the take's walk

    @property
    def faults(self) -> tuple[float, bool, float]:
        """The worst kind first."""
        return -self.lasted, math.isnan(self.plain_wobble), max(self.unlikeness, 1)


def rehearsed(cycle: Cycle, planar: bool, seed: int = 0, progress: Progress = no_progress) -> Rehearsal:
    """The first with no fault, or else the best."""
    shipped = shipped_gains()

    def rehearse() -> dict[str, object]:
        progress("Rehearsing the walk", 0)
        best, means = _rehearsal(cycle, shipped, planar), search([cycle], planar, shipped, seed, DRAWN)
        for generation in range(GENERATIONS):
            if best.faults == (-math.inf, False, 1):
                break
            progress("Fitting the balance to this walk", generation / GENERATIONS)
            best = min(best, _rehearsal(cycle, next(means), planar), key=lambda it: it.faults)
        return {"gains": best.gains, "figures": astuple(best)[1:]}

    key = cache_key(__name__, "tracking", targets_of(cycle).tobytes(), shipped, planar, seed)
    stored = cached_arrays(key, rehearse)
    return Rehearsal(Gains(*stored["gains"].tolist()), *stored["figures"].tolist())


def _rehearsal(cycle: Cycle, gains: Gains, planar: bool) -> Rehearsal:
    tracker = Tracker(cycle, gains)
    learning = tried(tracker, planar, Ordeal(SECONDS, behaviour=LEARNING))
    if not (seen := learning.likeness):
        return Rehearsal(gains, learning.fell_at or 0, math.nan, math.inf)
    plain = tried(tracker, planar, Ordeal(SECONDS, behaviour=SERVOS_ALONE)).likeness
    unlikeness = max(seen.legs / LEGS_OFF, abs(seen.speed - 1) / PACE_OFF, abs(seen.tempo - 1) / PACE_OFF)
    return Rehearsal(gains, math.inf, plain.wobble if plain else math.nan, unlikeness)
