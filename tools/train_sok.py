"""Trains the built-in skills of the biped's Sok controller, on motions cut from the built-in locomotion.

python -m tools.train_sok [--seed 0] [--out assets/biped/sok/repertoire.npz]
"""

import argparse
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from scenes.biped.physics import Physics
from scenes.biped.sok import planar
from scenes.biped.sok.learning import PlanarMotion, Skill, SkillLearner, join_motions, pick_evenly
from scenes.biped.sok.planar import FRAGMENT_DURATION, project_clip, resample_to_fragments, swap_sides
from scenes.biped.sok.policy import BACKWARDS, GAITS, RUN, SKILLS_FILE, STAND, WALK, skill_to_arrays, tipping_direction
from viewer.motion.graph.built_in import locomotion_takes, standing_pose
from viewer.motion.graph.distance import HALF_WINDOW
from viewer.motion.graph.footsteps import LEFT, footstep_plans
from viewer.motion.graph.graph import FPS
from viewer.storage.atomic import atomic_write

STEP_SPEEDS = {  # of each cycle and transition, at each of its footfalls, in metres a second
    (STAND, STAND): (0, 0),
    (WALK, WALK): (1.25, 1.25),
    (RUN, RUN): (2.4, 2.4),
    (BACKWARDS, BACKWARDS): (-0.6, -0.6),
    (STAND, WALK): (0, 0.95, 1.25, 1.25),
    (WALK, STAND): (1.25, 0.95, 0, 0),
    (WALK, RUN): (1.25, 1.55, 2.4, 2.4),
    (RUN, WALK): (2.4, 1.55, 1.25, 1.25),
    (STAND, BACKWARDS): (0, -0.6, -0.6),
    (BACKWARDS, STAND): (-0.6, -0.6, 0, 0),
}
CATCH_SPEED, CATCH_TEMPO_SCALE = 0.95, 1.5  # a catch is a start and a stop at this speed, played so many times as fast
CATCH_START_HEIGHT = 0.03  # a catch begins as a sole rises by so many metres

RECTIFY_ROUNDS, RECTIFY_TRIALS = 20, 32  # the second is per motion and round
RECOVERY_ROUNDS, RECOVERY_TRIALS = 40, 64
RAMP_ROUNDS = 12  # in which the pushes grow
MAX_PUSH, MAX_STANDING_PUSH = 450.0, 120.0  # newtons; a standing body meets a harder push with a catch
MAX_TIPPING_CYCLES = 10  # of standing, for which a body is pushed to make it tip
CYCLE_START_FRACTION = 0.6  # of the trials, which start where a cycle ended and not where a transition did

_Steps = dict[tuple[float, float], tuple[np.ndarray, bool]]


def train(seed: int) -> dict[str, list[Skill]]:
    """The skills after each stage. Catches are learned only in the second."""
    random = np.random.default_rng(seed)
    learners = [SkillLearner(motion, random) for motion in builtin_motions()]
    gait_learners = [learner for learner in learners if not learner.motion.catch_direction]
    for _ in range(RECTIFY_ROUNDS):
        _run_round(gait_learners, RECTIFY_TRIALS, 0, random)
    rectified = [learner.skill().with_nominal_feedback() for learner in gait_learners]
    for index in range(RECOVERY_ROUNDS):
        _run_round(learners, RECOVERY_TRIALS, min((index + 1) / RAMP_ROUNDS, 1), random)
    return {"rectified": rectified, "learned": [learner.skill() for learner in learners]}


def _run_round(learners: list[SkillLearner], trials: int, push_scale: float, random: np.random.Generator) -> None:
    """Each skill starts where the others leave the body, and learns to leave it where the next does well."""
    cycles = {learner.motion.source: learner for learner in learners[: len(GAITS)]}
    for learner in learners:
        motion, cycle = learner.motion, cycles[learner.motion.source]
        if direction := motion.catch_direction:
            stand = cycle.skill()
            states = np.array([_tip_over(learner.physics, stand, direction, push_scale, random) for _ in range(trials)])
        else:
            others = [other for other in learners if other.motion.sink == motion.source and other is not cycle]
            pool = np.array([pick_evenly(previous.end_states, trials) for previous in (cycle, *others)])
            sources = random.integers(1, len(pool), trials) * (random.random(trials) > CYCLE_START_FRACTION)
            states = pool[sources, np.arange(trials)]
        learner.collect_samples(states, push_scale * (MAX_STANDING_PUSH if learner is cycles[STAND] else MAX_PUSH))
        learner.update_feedback(None if learner is cycle else cycles[motion.sink].value)


def _tip_over(
    physics: Physics, stand: Skill, direction: int, push_scale: float, random: np.random.Generator
) -> np.ndarray:
    """The state of a standing body that has been pushed until it must step, with its sides exchanged at random."""
    state = stand.nominal_states[0]
    push = direction * (MAX_STANDING_PUSH + push_scale * random.uniform(0, MAX_PUSH - MAX_STANDING_PUSH))
    for fragment in list(range(len(stand.motion))) * MAX_TIPPING_CYCLES:
        if tipping_direction(features := planar.state_features(state), stand.nominal_features[fragment]):
            break
        poses = stand.motion.poses[fragment : fragment + 2]
        state = planar.simulate_fragment(physics, poses, state, stand.action(fragment, features), push)
    return swap_sides(state, int(random.integers(2)))


def builtin_motions() -> list[PlanarMotion]:
    """The gaits' cycles, then the transitions between them, and then the two catches."""
    steps = _straight_steps()
    motions = [join_motions(*ends, [steps[pair] for pair in pairwise(speeds)]) for ends, speeds in STEP_SPEEDS.items()]
    return [*motions, _catch_motion(steps, 1), _catch_motion(steps, -1)]


def _straight_steps() -> _Steps:
    """Each step's poses and whether it ends on the other foot, by its speeds before and after.

    The steps that go backwards are the others, played in reverse.
    """
    steps = {(0.0, 0.0): (np.repeat(project_clip(standing_pose()), 5, axis=0), True)}
    for footfalls, clip in zip(footstep_plans(), locomotion_takes(), strict=False):  # the idle clips come after
        if not any(footfall.yaw or complex(footfall.ground_position).imag for footfall in footfalls):
            poses = resample_to_fragments(project_clip(clip)[HALF_WINDOW:-HALF_WINDOW], FPS)
            first, last, swaps_sides = footfalls[0], footfalls[-1], footfalls[-1].side != LEFT
            steps.setdefault((first.speed, last.speed), (poses, swaps_sides))
            steps.setdefault((-last.speed, -first.speed), (swap_sides(poses[::-1], swaps_sides), swaps_sides))
    return steps


def _catch_motion(steps: _Steps, direction: int) -> PlanarMotion:
    """The quick steps that save a standing body. They begin as the foot lifts, with no time to shift the weight."""
    motion = join_motions(STAND, STAND, [steps[pair] for pair in pairwise((0, direction * CATCH_SPEED, 0, 0, 0))])
    first = np.argmax(planar.sole_heights(motion.poses).max(axis=1) > CATCH_START_HEIGHT) - 1
    poses = resample_to_fragments(motion.poses[first:], CATCH_TEMPO_SCALE / FRAGMENT_DURATION)
    return PlanarMotion(STAND, STAND, motion.swaps_sides, poses, direction)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=SKILLS_FILE)
    arguments = parser.parse_args()
    arrays: dict[str, Any] = {}
    for stage, skills in train(arguments.seed).items():
        for index, skill in enumerate(skills):
            arrays |= skill_to_arrays(skill, f"{stage}{index}")
    with atomic_write(arguments.out) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)
