"""Adds a user's take to the repertoire: rectifies it until the body can follow, and then learns its recoveries."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scenes.biped.controller import Asked
from scenes.biped.rig import Rig
from scenes.biped.sok import memory as at
from scenes.biped.sok.options import Stage
from scenes.biped.sok.passage import Passage
from scenes.biped.sok.pilot import Pilot
from scenes.biped.sok.repertoire import GAITS, Repertoire, arrays_of, passage_in, shipped
from scenes.biped.sok.servoing import FRAGMENT
from scenes.biped.sok.splicing import Splice, spliced
from scenes.biped.sok.study import Study, spread
from scenes.biped.sok.take import FlatTake
from viewer.errors import UserError, file_error
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays

TRIALS = 32  # in a round
FEWEST_ROUNDS, MOST_ROUNDS, PATIENCE = 18, 34, 12  # of rectifying; it gives up after so many that get no further
RECOVERY_ROUNDS, WARMING = 16, 8  # with pushes, and those in which they grow
HARDEST, JOSTLE = 350.0, 30.0  # newtons: of those pushes, and of the noise that shows up a policy that was only lucky
LAPS, DETOUR = 2, 60  # of the passage that the body should stay up for, and fragments for the way back to its start


@dataclass(frozen=True, eq=False)
class Lesson:
    path: Path
    take: FlatTake
    seed: int

    @cached_property
    def splice(self) -> Splice:
        return spliced(self.take.poses, [shipped("learned").cycle(gait).route for gait in GAITS])

    def pilot(self, stage: Stage, progress: Progress) -> Pilot:
        """The raw stage needs no study, and so shows any take."""
        if stage == "raw":
            return self._pilot("rectified", Study(self.splice.route, np.random.default_rng()).result())
        if self.take.goes_down is not None:
            raise self._refusal(self.take.goes_down, "where it is down on the floor or bent double")
        key = cache_key(__name__, "sok", self.take.poses.round(5).tobytes(), self.seed, stage)
        arrays = cached_arrays(key, lambda: self._studied(stage, progress))
        if (reached := int(arrays["reached"])) < len(self.splice.span):
            raise self._refusal(reached * FRAGMENT, "where it falls")
        return self._pilot(stage, passage_in(arrays, "take"))

    def _refusal(self, seconds: float, why: str) -> UserError:
        problem = f"the biped cannot follow it past {self.take.start + seconds:.1f} s, {why}"
        return file_error(self.path, f"{problem}. Cut that part out, or watch it try with --stage raw.")

    def _studied(self, stage: Stage, progress: Progress) -> dict[str, Any]:
        study = Study(self.splice.route, np.random.default_rng(self.seed))
        reached, best = self._rectified(study, progress)
        if stage == "learned" and reached >= len(self.splice.span):
            reached, best = self._recovering(study, best, progress)
        return arrays_of(best, "take") | {"reached": reached}

    def _rectified(self, study: Study, progress: Progress) -> tuple[int, Passage]:
        """How far the best got, and that one."""
        furthest, best, best_round = -1, study.result(), FEWEST_ROUNDS
        for done in range(MOST_ROUNDS):
            progress("Rectifying the take", 1 - 0.5 ** (2 * done / FEWEST_ROUNDS))
            self._round(study, "rectified", 0)
            if done + 1 >= FEWEST_ROUNDS and (reached := self._reach("rectified", study.result())) > furthest:
                furthest, best, best_round = reached, study.result(), done
            if furthest == self._goal or done - best_round >= PATIENCE:
                break
        return furthest, best

    def _recovering(self, study: Study, rectified: Passage, progress: Progress) -> tuple[int, Passage]:
        """The latest of those that get furthest, since each round's trials are a matter of chance."""
        furthest, best = self._reach("learned", rectified), rectified
        for done in range(RECOVERY_ROUNDS):
            progress("Learning to recover from pushes", done / RECOVERY_ROUNDS)
            self._round(study, "learned", HARDEST * min((done + 1) / WARMING, 1))
            if done + 1 >= WARMING and (reached := self._reach("learned", study.result())) >= furthest:
                furthest, best = reached, study.result()
        return furthest, best

    def _round(self, study: Study, stage: str, newtons: float) -> None:
        before, after = (shipped(stage).cycle(gait) for gait in (study.route.source, study.route.sink))
        study.practise(spread(before.arrivals, TRIALS), newtons)
        study.improve(after.value)

    @property
    def _goal(self) -> int:
        return LAPS * (len(self.splice.route) + DETOUR)

    def _reach(self, stage: str, passage: Passage) -> int:
        """Fragments from the take's start, up to the goal, for which a body stays up while it is jostled."""
        pilot, rig, asked = self._pilot(stage, passage), Rig(planar=True), Asked("")
        memory, random = pilot.start(rig, asked), np.random.default_rng(self.seed)
        while memory[at.PLAYED] < self._goal and not rig.has_fallen:
            rig.push(np.array([0, 0, random.normal(0, JOSTLE)]))
            pilot.drive(rig, memory, asked)
        return int(memory[at.PLAYED])

    def _pilot(self, stage: str, passage: Passage) -> Pilot:
        known = shipped(stage).passages
        return Pilot(Repertoire([*known, passage]), (len(known),), self.splice.span.start, self.splice.is_mirrored)
