"""Learns a skill: the linear feedback with which the planar body follows one motion.

Each round runs noisy trials through the motion, and fits a linear model of the dynamics to each fragment's samples. A
backward pass of dynamic programming, as in iterative LQR, then gives the feedback that keeps the body nearest to the
motion. Without pushes this rectifies the motion, in the terms of Sok, Kim and Lee (2007); with pushes it learns to
recover too. Samples are binned by how much too fast or slow the body is, and each bin has its own model and feedback.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from scenes.biped.physics import Physics
from scenes.biped.sok import planar
from scenes.biped.sok.planar import ACTION_SIZE, FEATURE_COUNT, HEIGHT, TRAVEL, sole_heights, state_features

BIN_EDGES = (-0.55, -0.2, 0.2, 0.55)  # of the `speed_error`, in metres a second
BIN_COUNT, NOMINAL_BIN = len(BIN_EDGES) + 1, len(BIN_EDGES) // 2
NEIGHBOUR_WEIGHT = 0.05  # the weight that a bin gives to the next bin's samples; those further off get less

ACTION_NOISE = np.array([0.06, 0.06, 0.08] * 2 + [0.5])  # standard deviations
MAX_DISTANCE = 14.0  # from the motion, in tolerances; a trial beyond it is pulled back, so that it stays useful
UNPUSHED_FRACTION = 0.3  # of the trials in a round with pushes
PUSH_START_CHANCE, PUSH_CONTINUE_CHANCE = 0.15, 0.7  # in each fragment
PUSH_UNIT = 300.0  # of the push in a sample, in newtons
PUSH_SPEED_LIMIT = 1 / 600  # a push ends at this error in speed, in metres a second per newton of the round's force

SAMPLE_DECAY = 0.75  # the weight that old samples keep in each round
STEP_SIZE = 0.6  # the fraction of the change to the feedback that each round makes
HORIZON = 40  # fragments that a cycle's backward pass looks ahead in one round
DISCOUNT = 0.97  # per fragment
UNCERTAINTY_WEIGHT = 0.5  # of the cost that comes of the fitted model's own uncertainty
MAX_VALUE_TRACE = 1000.0  # a value function's, which would grow without end where the body cannot be saved
ACTION_COST = np.array([0.35] * 6 + [0.9]) ** -2.0  # so many radians and ticks cost as much as a feature's tolerance
RIDGE = np.diag([*[0.025] * FEATURE_COUNT, 1e-6, *[5e-4] * 6, 0.025, 0.025])  # of the regression, for each input

# A sample is a row: the features, 1, the action, the push, and then the features at the fragment's end.
_ONE, _ACTION = FEATURE_COUNT, FEATURE_COUNT + 1  # where those parts begin
_PUSH = _ACTION + ACTION_SIZE
_OUTCOME = _PUSH + 1
_SAMPLE_SIZE = _OUTCOME + FEATURE_COUNT
_SWAPPED_AFFINE = np.append(planar.SWAPPED_FEATURES, _ONE)


@dataclass(frozen=True, eq=False)
class PlanarMotion:
    """A kinematic motion from one gait's first pose to another's. If the two gaits are the same, it is a cycle."""

    source: str
    sink: str
    swaps_sides: bool  # it ends on the other foot
    poses: np.ndarray  # (fragments + 1, POSE_SIZE)
    catch_direction: int = 0  # 1 for the steps that save a standing body from tipping forwards, and -1 backwards

    def __len__(self) -> int:
        return len(self.poses) - 1

    @cached_property
    def states(self) -> np.ndarray:
        return np.hstack([self.poses, np.gradient(self.poses, planar.FRAGMENT_DURATION, axis=0, edge_order=2)])

    @cached_property
    def is_standing(self) -> np.ndarray:
        """At each pose, whether the body stands still on straight legs."""
        rates = np.abs(self.states[:, planar.POSE_SIZE :])
        is_straight = np.abs(self.poses[:, planar.LEG_ANGLES]).max(axis=1) < 0.3
        return is_straight & (rates[:, planar.LEG_ANGLES].max(axis=1) < 0.4) & (rates[:, TRAVEL] < 0.1)


@dataclass(frozen=True, eq=False)
class Skill:
    """A motion, and what has been learned about following it. Affine features are the features and then 1."""

    motion: PlanarMotion
    nominal_states: np.ndarray  # (fragments, state) the mean of the unpushed trials, as each fragment starts
    feedback: np.ndarray  # (fragments, bins, action, affine features) matrices that give the action
    value: np.ndarray  # (bins, affine features, affine features) the cost to go from its start, as a quadratic form
    end_states: np.ndarray  # (trials, state) with the sides that the next motion starts on; the unpushed come first

    @cached_property
    def nominal_features(self) -> np.ndarray:
        return state_features(self.nominal_states)

    def action(self, fragment: int, features: np.ndarray) -> np.ndarray:
        """The action for a fragment, from the features at its start."""
        speed_bin = _speed_bins(features, self.nominal_features[fragment])
        return planar.clamp_actions(self.feedback[fragment, speed_bin] @ _affine(features))

    def with_nominal_feedback(self) -> Self:
        """The skill with the nominal bin's feedback in every bin. Without pushes, the others get too few samples."""
        return replace(self, feedback=self.feedback[:, [NOMINAL_BIN] * BIN_COUNT])


class SkillLearner:
    """Learns one motion's skill. A round is `collect_samples` and then `update_feedback`."""

    def __init__(self, motion: PlanarMotion, random: np.random.Generator) -> None:
        self.motion, self.physics, self._random = motion, Physics(planar=True), random
        self._targets, self._nominal_states = state_features(motion.states), motion.states[:-1].copy()
        self._feedback = np.zeros((len(motion), BIN_COUNT, ACTION_SIZE, FEATURE_COUNT + 1))
        self._moments = np.zeros((len(motion), BIN_COUNT, _SAMPLE_SIZE, _SAMPLE_SIZE))  # summed outer products
        self._transitions = np.zeros((len(motion), BIN_COUNT, BIN_COUNT))  # trials that went from each bin to each
        self.value = np.tile(_distance_cost(self._targets[0]), (BIN_COUNT, 1, 1))
        self.end_states = planar.swap_sides(motion.states[-1:], motion.swaps_sides)

    def skill(self) -> Skill:
        """What has been learned so far. Before the first round, its actions are all zero."""
        return Skill(self.motion, self._nominal_states.copy(), self._feedback.copy(), self.value, self.end_states)

    def collect_samples(self, states: np.ndarray, force: float = 0.0) -> None:
        """Runs one noisy trial from each of `states`, with random pushes of about `force` newtons."""
        random, trials = self._random, len(states)
        is_unpushed = np.arange(trials) < trials * (UNPUSHED_FRACTION if force else 1)
        pushes = self.motion.catch_direction * force * random.uniform(0, 1, trials) * ~is_unpushed  # still tipping it
        self._moments *= SAMPLE_DECAY
        self._transitions *= SAMPLE_DECAY
        for fragment in range(len(self.motion)):
            states = self._pull_towards_motion(states, fragment)
            self._nominal_states[fragment] = states[is_unpushed].mean(axis=0)
            features, nominal_features = state_features(states), state_features(self._nominal_states[fragment])
            bins = _speed_bins(features, nominal_features)
            actions = np.einsum("tas,ts->ta", self._feedback[fragment, bins], _affine(features))
            actions = planar.clamp_actions(actions + ACTION_NOISE * random.standard_normal(actions.shape))

            starts = (random.random(trials) < PUSH_START_CHANCE) & (bins == NOMINAL_BIN) & ~is_unpushed & (pushes == 0)
            pushes[starts] = force * random.choice((-1, 1), starts.sum()) * random.uniform(0.5, 1.2, starts.sum())
            pushes *= np.abs(planar.speed_error(features, nominal_features)) < PUSH_SPEED_LIMIT * force
            poses, inputs = self.motion.poses[fragment : fragment + 2], zip(states, actions, pushes, strict=True)
            states = np.array([planar.simulate_fragment(self.physics, poses, *trial) for trial in inputs])

            outcomes = state_features(states)
            samples = np.column_stack([_affine(features), actions, pushes / PUSH_UNIT, outcomes])
            weights = NEIGHBOUR_WEIGHT ** np.sqrt(np.abs(bins - np.arange(BIN_COUNT)[:, None]))
            self._moments[fragment] += (samples.T * weights[:, None]) @ samples
            np.add.at(self._transitions[fragment], (bins, _speed_bins(outcomes, outcomes[is_unpushed].mean(axis=0))), 1)
            pushes *= random.random(trials) < PUSH_CONTINUE_CHANCE
        self.end_states = planar.swap_sides(states, self.motion.swaps_sides)

    def update_feedback(self, final_value: np.ndarray | None = None) -> None:
        """The backward pass. `final_value` is the value of the skill that follows, or None for a cycle's own."""
        feedback = np.empty_like(self._feedback)
        probabilities = self._transitions + 0.5 * np.eye(BIN_COUNT)
        probabilities /= probabilities.sum(axis=2, keepdims=True)
        for _ in range(1 + HORIZON // len(self.motion) if final_value is None else 1):
            value = self.value if final_value is None else final_value
            value = value[:, _SWAPPED_AFFINE][..., _SWAPPED_AFFINE] if self.motion.swaps_sides else value
            for fragment in reversed(range(len(self.motion))):
                value = np.tensordot(probabilities[fragment], value, 1)  # expected, over the next bins
                feedback[fragment], value = _bellman_backup(self._moments[fragment], self._targets[fragment], value)
            self.value = value
        self._feedback += STEP_SIZE * (feedback - self._feedback)

    def _pull_towards_motion(self, states: np.ndarray, fragment: int) -> np.ndarray:
        """The states, with any that are too far from the motion moved nearer. Each lowest sole keeps its height."""
        target = self.motion.states[fragment]
        distances = np.linalg.norm(state_features(states) - self._targets[fragment], axis=1, keepdims=True)
        scales = np.where(distances > MAX_DISTANCE, 0.5 * MAX_DISTANCE / np.maximum(distances, 1), 1)
        pulled = target + (states - target) * scales
        pulled[:, HEIGHT] += sole_heights(states).min(axis=1) - sole_heights(pulled).min(axis=1)
        pulled[:, TRAVEL] = 0
        return pulled


def join_motions(source: str, sink: str, pieces: list[tuple[np.ndarray, bool]]) -> PlanarMotion:
    """Joins pieces end to end. Each is its poses, and whether it ends on the other foot."""
    poses, swaps_sides = pieces[0]
    for piece, piece_swaps_sides in pieces[1:]:
        rest = planar.swap_sides(piece[1:], swaps_sides)
        rest[:, TRAVEL] += poses[-1, TRAVEL] - piece[0, TRAVEL]
        poses, swaps_sides = np.vstack([poses, rest]), swaps_sides != piece_swaps_sides
    return PlanarMotion(source, sink, bool(swaps_sides), poses)


def pick_evenly(states: np.ndarray, count: int) -> np.ndarray:
    """`count` of the states, in their order, with some repeated or left out as need be."""
    return states[np.arange(count) * len(states) // count]


def _bellman_backup(moments: np.ndarray, target: np.ndarray, next_value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One fragment's feedback and value in each bin, from its samples' moments and the value at its end."""
    covariance = np.linalg.inv(moments[:, :_OUTCOME, :_OUTCOME] + RIDGE)  # of the fitted model, per unit of residual
    model = moments[:, _OUTCOME:, :_OUTCOME] @ covariance
    residual = moments[:, _OUTCOME:, _OUTCOME:] - model @ moments[:, :_OUTCOME, _OUTCOME:]
    residual /= moments[:, _ONE, _ONE, None, None]
    dynamics = np.concatenate([model[..., :_PUSH], np.tile(np.eye(1, _PUSH, _ONE), (len(model), 1, 1))], axis=1)

    noise_cost = (next_value[:, :_ONE, :_ONE] * residual).sum(axis=(1, 2), keepdims=True)
    uncertainty = UNCERTAINTY_WEIGHT * noise_cost * covariance[:, :_PUSH, :_PUSH]
    cost = DISCOUNT * (dynamics.swapaxes(1, 2) @ next_value @ dynamics + uncertainty)  # of affine features and action
    cost[:, :_ACTION, :_ACTION] += _distance_cost(target)
    cost[:, _ACTION:, _ACTION:] += np.diag(ACTION_COST)
    feedback = -np.linalg.solve(cost[:, _ACTION:, _ACTION:], cost[:, _ACTION:, :_ACTION])
    value = cost[:, :_ACTION, :_ACTION] + cost[:, :_ACTION, _ACTION:] @ feedback
    traces = np.trace(value[:, :_ONE, :_ONE], axis1=1, axis2=2)[:, None, None]
    return feedback, (value + value.swapaxes(1, 2)) / 2 / np.maximum(traces / MAX_VALUE_TRACE, 1)


def _distance_cost(target: np.ndarray) -> np.ndarray:
    """The squared distance from the `target` features, as a quadratic form of affine features."""
    offset = np.hstack([np.eye(FEATURE_COUNT), -target[:, None]])
    return offset.T @ offset


def _speed_bins(features: np.ndarray, nominal_features: np.ndarray) -> np.ndarray:
    return np.digitize(planar.speed_error(features, nominal_features), BIN_EDGES)


def _affine(features: np.ndarray) -> np.ndarray:
    return np.concatenate([features, np.ones((*features.shape[:-1], 1))], -1)
