"""Makes a skill of a user's take: reads it into the plane, splices it between two gaits, and learns to follow it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenes.biped.physics import MIN_HEAD_HEIGHT, MIN_HIP_HEIGHT, Physics
from scenes.biped.settings import SokStage
from scenes.biped.sok import planar
from scenes.biped.sok.learning import PlanarMotion, Skill, SkillLearner, join_motions, pick_evenly
from scenes.biped.sok.planar import FRAGMENT_DURATION, TRAVEL, state_features, swap_sides
from scenes.biped.sok.policy import GAITS, SokPolicy, shipped_cycle, shipped_skills, skill_from_arrays, skill_to_arrays
from scenes.biped.state import Command
from viewer.errors import UserError, file_error
from viewer.math.ground import to_ground
from viewer.motion.catalogue import corrected_fps
from viewer.motion.cleaning import MIN_DURATION, clean_take
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BODY_BONES, BONE, FEET
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays
from viewer.storage.files import check_readable, content_hash

MAX_DURATION = 45.0  # of a take, in seconds
MIN_BLEND_FRAGMENTS = 14  # fragments in which a gait blends into the take, or the take into a gait

TRIALS = 32  # in a round
MIN_ROUNDS, MAX_ROUNDS = 18, 34  # of rectifying
PATIENCE = 12  # rectifying gives up after so many rounds that get no further
RECOVERY_ROUNDS, RAMP_ROUNDS = 16, 8  # with pushes, and the first of those, in which the pushes grow
MAX_PUSH = 350.0  # newtons

VALIDATION_LAPS = 2  # of the spliced take, through which the body must stay up in each validation run
RETURN_FRAGMENTS = 60  # allowed in each lap for the way back to its start
VALIDATION_NOISES = (30.0, 0.0, 30.0, 30.0)  # of each run's random pushes, in RMS newtons; one run can pass by luck


class PlanarTake(NamedTuple):
    """The usable stretch of a take, in the plane."""

    poses: np.ndarray  # (fragments + 1, POSE_SIZE)
    start_time: float  # seconds into the file, after any T-pose or break
    fall_time: float | None = None  # seconds after that, at which it first takes a pose that counts as a fall


class Splice(NamedTuple):
    """A take with a lead-in from one gait and a lead-out to another."""

    motion: PlanarMotion
    span: range  # the fragments that are the take itself
    is_mirrored: bool  # the motion has the take's sides exchanged, so that it starts on the same foot as the gait


def read_planar_take(path: Path, fps: float | None = None) -> PlanarTake:
    """Reads the longest unbroken stretch of a take's first humanoid, or raises `UserError`."""
    check_readable(path)
    take = load_take(path, fps=fps or corrected_fps(content_hash(path)))
    if (duration := take.clip.duration) > MAX_DURATION:
        raise file_error(path, f"it lasts {duration:.0f} s, and at most {MAX_DURATION:g} s can be rectified. Cut it.")
    if not (humanoids := take.humanoids()):
        raise file_error(path, "its skeleton is no humanoid's. Give a take of a person.")
    whole = retarget(*humanoids[0])
    if not (stretches := clean_take(whole)):
        problem = f"it has no {MIN_DURATION:g} s of unbroken motion"
        raise file_error(path, f"{problem}. Give a longer take, or set --motion-fps.")
    clip = max(stretches, key=len)
    fall_time = min(np.flatnonzero(_is_fallen(clip)) / clip.fps, default=None)
    poses = planar.resample_to_fragments(planar.project_clip(clip), clip.fps)
    return PlanarTake(poses, _start_time(whole, clip), fall_time)


def _start_time(whole: Clip, stretch: Clip) -> float:
    """When a stretch begins in the clip from which it was cut, by the nearest match of its first pose on the ground."""
    joints, first = (to_ground(clip.world_positions()[:, BODY_BONES]) for clip in (whole, stretch.frames(slice(1))))
    last_start = max(round((whole.duration - stretch.duration) * whole.fps), 0)
    return float(np.abs(joints[: last_start + 1] - first).sum(axis=1).argmin() / whole.fps)


def _is_fallen(clip: Clip) -> np.ndarray:
    """At each frame, whether a body in that pose would count as fallen."""
    heights = clip.world_positions()[..., 1]
    hips = heights[:, [BONE["leftUpperLeg"], BONE["rightUpperLeg"]]].mean(axis=1)
    is_down = hips - heights[:, FEET].min(axis=1) < MIN_HIP_HEIGHT
    return is_down | (heights[:, BONE["head"]] - hips < MIN_HEAD_HEIGHT / 2)


def splice_take(poses: np.ndarray, cycles: list[PlanarMotion]) -> Splice:
    """Leads into a take from the gait most like its start, and out into the one most like its end.

    The gaits are offset to meet the take, which is not changed.
    """
    states = PlanarMotion("", "", False, poses).states
    before, fragment, is_swapped = _nearest_phase(states[0], cycles)
    laps = -(-MIN_BLEND_FRAGMENTS // len(before))
    lead_in = _repeat_cycle(before, laps + 1).poses[: laps * len(before) + fragment + 1]
    is_mirrored = is_swapped != bool(before.swaps_sides * laps % 2)
    lead_in = _blend_from(poses[0], swap_sides(lead_in, is_mirrored)[::-1])[::-1]

    after, fragment, is_swapped = _nearest_phase(states[-1], cycles)
    repeated = _repeat_cycle(after, -(-MIN_BLEND_FRAGMENTS // len(after)) + 1)
    lead_out = _blend_from(poses[-1], swap_sides(repeated.poses[fragment:], is_swapped))
    whole = join_motions("", "", [(piece, False) for piece in (lead_in, poses, lead_out)]).poses
    swaps_sides = (repeated.swaps_sides != is_swapped) != is_mirrored
    motion = PlanarMotion(before.source, after.sink, swaps_sides, swap_sides(whole, is_mirrored))
    return Splice(motion, range(len(lead_in) - 1, len(lead_in) + len(poses) - 2), is_mirrored)


def _nearest_phase(state: np.ndarray, cycles: list[PlanarMotion]) -> tuple[PlanarMotion, int, bool]:
    """The cycle and the fragment most like `state`, and whether left and right must be exchanged for that."""
    choices = [(cycle, fragment, swap) for cycle in cycles for fragment in range(len(cycle)) for swap in (False, True)]
    features = state_features(np.array([swap_sides(cycle.states[fragment], swap) for cycle, fragment, swap in choices]))
    return choices[np.square(features - state_features(state)).sum(axis=1).argmin()]


def _repeat_cycle(cycle: PlanarMotion, laps: int) -> PlanarMotion:
    return join_motions(cycle.source, cycle.sink, [(cycle.poses, cycle.swaps_sides)] * laps)


def _blend_from(first: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """The poses plus an offset that makes them start at `first`, and fades out by their end. Their travel is kept."""
    weights = (1 + np.cos(np.linspace(0, np.pi, len(poses))))[:, None] / 2
    blended = poses + weights * (first - poses[0])
    blended[:, TRAVEL] = poses[:, TRAVEL]
    return blended


@dataclass(frozen=True, eq=False)
class TakeTrainer:
    """Rectifies a take until the body can follow it, and then learns its recoveries from pushes."""

    path: Path  # for messages
    take: PlanarTake
    seed: int

    @cached_property
    def splice(self) -> Splice:
        return splice_take(self.take.poses, [shipped_cycle("learned", gait).motion for gait in GAITS])

    def train(self, stage: SokStage, progress: Progress) -> SokPolicy:
        """A policy that repeats the take, trained as far as `stage`, or cached.

        Raises `UserError` if the body cannot get through the take. The raw stage has no training, and shows any take.
        """
        if stage == "raw":
            return self._policy("rectified", SkillLearner(self.splice.motion, np.random.default_rng()).skill())
        if self.take.fall_time is not None:
            raise self._error(self.take.fall_time, "where it is down on the floor or bent double")
        key = cache_key(__name__, "sok", self.take.poses.round(5).tobytes(), self.seed, stage)
        arrays = cached_arrays(key, lambda: self._learn(stage, progress))
        if (survived := int(arrays["survived"])) < len(self.splice.span):
            raise self._error(survived * FRAGMENT_DURATION, "where it falls")
        return self._policy(stage, skill_from_arrays(arrays, "take"))

    def _learn(self, stage: SokStage, progress: Progress) -> dict[str, Any]:
        """The arrays of the best skill, and the fragments that it `survived` in validation."""
        learner = SkillLearner(self.splice.motion, np.random.default_rng(self.seed))
        survived, skill = self._rectify(learner, progress)
        if stage == "learned" and survived >= len(self.splice.span):
            survived, skill = self._learn_recoveries(learner, skill, progress)
        return skill_to_arrays(skill, "take") | {"survived": survived}

    def _rectify(self, learner: SkillLearner, progress: Progress) -> tuple[int, Skill]:
        """Trains without pushes until a skill passes validation. Returns the best one's score, and that skill."""
        best_survived, best, best_round = -1, learner.skill(), MIN_ROUNDS
        for index in range(MAX_ROUNDS):
            progress("Rectifying the take", 1 - 0.5 ** (2 * index / MIN_ROUNDS))
            self._run_round(learner, "rectified", 0)
            skill = learner.skill().with_nominal_feedback()
            if index + 1 >= MIN_ROUNDS and (survived := self._validate("rectified", skill)) > best_survived:
                best_survived, best, best_round = survived, skill, index
            if best_survived == self._pass_score or index - best_round >= PATIENCE:
                break
        return best_survived, best

    def _learn_recoveries(self, learner: SkillLearner, rectified: Skill, progress: Progress) -> tuple[int, Skill]:
        """Trains with pushes. Rounds are noisy, so it returns the latest skill that passes, or else the best."""
        skills = []
        for index in range(RECOVERY_ROUNDS):
            progress("Learning to recover from pushes", index / RECOVERY_ROUNDS)
            self._run_round(learner, "learned", MAX_PUSH * min((index + 1) / RAMP_ROUNDS, 1))
            skills.append(learner.skill())
        best_survived, best = -1, rectified
        for skill in reversed([rectified, *skills[RAMP_ROUNDS - 1 :]]):
            if best_survived < self._pass_score and (survived := self._validate("learned", skill)) > best_survived:
                best_survived, best = survived, skill
        return best_survived, best

    def _run_round(self, learner: SkillLearner, stage: str, force: float) -> None:
        """Trials start where the gait before leaves the body, and are scored by how well the gait after can go on."""
        before, after = (shipped_cycle(stage, gait) for gait in (learner.motion.source, learner.motion.sink))
        learner.collect_samples(pick_evenly(before.end_states, TRIALS), force)
        learner.update_feedback(after.value)

    @property
    def _run_length(self) -> int:
        """The fragments in one validation run."""
        return VALIDATION_LAPS * (len(self.splice.motion) + RETURN_FRAGMENTS)

    @property
    def _pass_score(self) -> int:
        return len(VALIDATION_NOISES) * self._run_length

    def _validate(self, stage: str, skill: Skill) -> int:
        """A skill's score: the fragments that the body survives, summed over the validation runs until it falls."""
        policy, physics, command = self._policy(stage, skill), Physics(planar=True), Command("")
        random, survived = np.random.default_rng(self.seed), 0
        for noise in VALIDATION_NOISES:
            memory = policy.start(physics, 0, command)
            while memory["fragment_count"] < self._run_length and not physics.has_fallen:
                physics.set_push(random.normal(0, noise))
                policy.step(physics, memory, 0, command)
            survived += int(memory["fragment_count"])
            if physics.has_fallen:
                break
        return survived

    def _policy(self, stage: str, skill: Skill) -> SokPolicy:
        """A policy that has the shipped skills of `stage`, and repeats this one."""
        shipped = shipped_skills(stage)
        return SokPolicy((*shipped, skill), (len(shipped),), self.splice.span.start, self.splice.is_mirrored)

    def _error(self, time: float, cause: str) -> UserError:
        problem = f"the biped cannot follow it past {self.take.start_time + time:.1f} s, {cause}"
        return file_error(self.path, f"{problem}. Cut that part out, or watch it try with --stage raw.")
