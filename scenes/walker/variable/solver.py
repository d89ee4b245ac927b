"""Solves a control problem on a kd-tree by value iteration, and tries the resulting policy on the true dynamics.

Where an action ends inside a simplex, the barycentric weights of its corners serve as transition probabilities. That
makes a Markov decision process of the tree's states. A value is a discounted reward, so higher is better.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import scipy

from scenes.walker.variable.kdtree import KdTree

TOLERANCE = 1e-5  # of value, from one sweep to the next
MAX_SWEEPS = 20_000
BLOCK_SIZE = 100_000  # outcomes that are located at once, which bounds the memory


@dataclass(frozen=True, eq=False)
class ActionOutcomes:
    """The outcome of every action from each of some states, one to a row. A state's actions keep one fixed order."""

    states: np.ndarray  # (rows,) that each starts from, ascending
    rewards: np.ndarray
    discounts: np.ndarray  # for the time that it takes, or 0 if it ends the episode
    modes: np.ndarray  # that it leads to
    points: np.ndarray  # (rows, dimensions)

    @cached_property
    def first_rows(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.states, prepend=-1))

    def best_rows(self, action_values: np.ndarray) -> np.ndarray:
        """For each state, its first row with the highest of `action_values` (rows,)."""
        rows = np.flatnonzero(action_values == np.maximum.reduceat(action_values, self.first_rows)[self.states])
        return rows[np.searchsorted(rows, self.first_rows)]


class ControlProblem(Protocol):
    """A deterministic control problem, whose state is a discrete mode and a continuous point."""

    key: tuple  # what identifies it in a cache key
    box: np.ndarray  # (2, dimensions) the lowest and highest points
    mode_count: int
    is_continuous: bool  # in time. Then every state has the same actions, and each may be held for any duration.
    horizon: int  # the number of actions after which an episode is cut short

    def test_states(self) -> tuple[np.ndarray, np.ndarray]:
        """The modes and points from which policies are tried. The refinement never sees them."""

    def outcomes(self, modes: np.ndarray, points: np.ndarray, spacings: np.ndarray | None = None) -> ActionOutcomes:
        """Applies the true dynamics. Given the cells' sizes, a continuous problem holds each action to cross some."""


@dataclass(frozen=True, eq=False)
class ValueFunction:
    """A value at each state of a tree, interpolated linearly within each simplex."""

    tree: KdTree
    values: np.ndarray  # (states,)

    def at(self, modes: np.ndarray, points: np.ndarray) -> np.ndarray:
        _, states, weights = self.tree.locate(modes, points)
        return np.einsum("ij,ij->i", self.values[states], weights)

    def action_values(self, outcomes: ActionOutcomes) -> np.ndarray:
        """The value of taking each action and acting best from then on, which is its Q-value."""
        return outcomes.rewards + outcomes.discounts * self.at(outcomes.modes, outcomes.points)


@dataclass(frozen=True, eq=False)
class TreeSolution:
    """A value function, and the Markov chain that its policy makes of the tree's states."""

    function: ValueFunction
    actions: np.ndarray  # (states,) counted among each state's own
    rewards: np.ndarray
    discounts: np.ndarray
    chain: "scipy.sparse.csr_array"  # (states, states) transition probabilities


def solve(problem: ControlProblem, tree: KdTree, guess: ValueFunction | None = None) -> TreeSolution:
    """Runs value iteration to convergence, from a `guess` on any tree or from 0."""
    modes, points = tree.states
    outcomes = problem.outcomes(modes, points, tree.spacings())
    blocks = [slice(start, start + BLOCK_SIZE) for start in range(0, len(outcomes.states), BLOCK_SIZE)]
    probabilities = scipy.sparse.vstack(
        [_transition_matrix(tree, outcomes.modes[block], outcomes.points[block]) for block in blocks], format="csr"
    )
    values = guess.at(modes, points) if guess else np.zeros(len(modes))
    for _ in range(MAX_SWEEPS):
        action_values = outcomes.rewards + outcomes.discounts * (probabilities @ values)
        values, before = np.maximum.reduceat(action_values, outcomes.first_rows), values
        if np.abs(values - before).max() < TOLERANCE:
            break
    best = outcomes.best_rows(action_values)
    actions, rewards, discounts = best - outcomes.first_rows, outcomes.rewards[best], outcomes.discounts[best]
    return TreeSolution(ValueFunction(tree, values), actions, rewards, discounts, probabilities[best])


def _transition_matrix(tree: KdTree, modes: np.ndarray, points: np.ndarray) -> "scipy.sparse.csr_array":
    """The barycentric weights of points, as (points, states)."""
    _, states, weights = tree.locate(modes, points)
    rows = np.arange(0, states.size + 1, states.shape[1], dtype=np.int32)
    return scipy.sparse.csr_array((weights.ravel(), states.ravel(), rows), (len(points), len(tree.states[0])))


def mean_return(problem: ControlProblem, function: ValueFunction) -> float:
    """The mean discounted reward of a value function's policy, from the problem's test states."""
    modes, points = problem.test_states()
    return float(sum(rewards.sum() for _, rewards in run_episodes(problem, function, modes, points)) / len(modes))


def run_episodes(
    problem: ControlProblem, function: ValueFunction, modes: np.ndarray, points: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Follows a value function's policy on the true dynamics, from many states at once.

    For each action in turn, yields the new points and the discounted rewards of the episodes that had not yet ended.
    """
    rate_actions, discounts = _action_rater(problem, function), np.ones(len(modes))
    for _ in range(problem.horizon):
        outcomes = problem.outcomes(modes, points)
        best = outcomes.best_rows(rate_actions(modes, points, outcomes))
        yield outcomes.points[best], discounts * outcomes.rewards[best]
        if not (goes_on := outcomes.discounts[best] > 0).any():
            return
        best = best[goes_on]
        modes, points = outcomes.modes[best], outcomes.points[best]
        discounts = discounts[goes_on] * outcomes.discounts[best]


def _action_rater(
    problem: ControlProblem, function: ValueFunction
) -> Callable[[np.ndarray, np.ndarray, ActionOutcomes], np.ndarray]:
    """The function by which the policy rates the actions from some modes and points.

    It looks one action ahead. In continuous time that is too near, and the policy would stall on any ridge of the
    triangulation, so there it interpolates each action's value at the corners.
    """
    if not problem.is_continuous:
        return lambda modes, points, outcomes: function.action_values(outcomes)
    tree = function.tree
    by_state = function.action_values(problem.outcomes(*tree.states, tree.spacings())).reshape(len(function.values), -1)

    def interpolate(modes: np.ndarray, points: np.ndarray, outcomes: ActionOutcomes) -> np.ndarray:
        _, states, weights = tree.locate(modes, points)
        return np.einsum("ijk,ij->ik", by_state[states], weights).ravel()

    return interpolate
