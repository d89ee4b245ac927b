"""Refines a tree: solves, splits the cells that a criterion scores highest, and solves again.

The criteria are the paper's. Uniform grids are solved too, to compare with.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from scenes.walker.settings import SplitCriterion
from scenes.walker.variable.kdtree import KdTree
from scenes.walker.variable.solver import ControlProblem, TreeSolution, ValueFunction, mean_return, solve
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays, source_digest

INITIAL_RESOLUTION = 8  # cells along each axis before any is split
SPLIT_FRACTION = 0.25  # of the leaves, in each round
UNIFORM_GRIDS = 7  # that a refinement is compared with
UNIFORM_SIZE_RATIO = 4  # the largest of those has up to so many times the refinement's states
_TREE_ARRAYS = ("modes", "lows", "sizes", "axes", "children")


@dataclass(frozen=True, eq=False)
class ReturnCurve:
    """The mean return of a series of value functions on the true dynamics, against their numbers of states."""

    states: np.ndarray  # ascending
    returns: np.ndarray

    def min_states_for(self, min_return: float) -> int | None:
        """The states of the smallest that reaches this return, if any does."""
        reaching = self.states[self.returns >= min_return]
        return int(reaching[0]) if len(reaching) else None

    def lower_envelope(self) -> "ReturnCurve":
        """The curve with each return lowered to the worst that follows it, so that a lucky round counts for nothing."""
        return ReturnCurve(self.states, np.minimum.accumulate(self.returns[::-1])[::-1])


@dataclass(frozen=True, eq=False)
class Refinement:
    """The value function after each round of splitting. The first is on the coarse, uniform grid."""

    rounds: tuple[ValueFunction, ...]
    curve: ReturnCurve

    @classmethod
    def compute(
        cls, problem: ControlProblem, criterion: SplitCriterion, max_states: int, progress: Progress = no_progress
    ) -> Self:
        """Refines until another round would pass `max_states`. The result is cached."""
        key = cache_key(__name__, "variable refinement", *_problem_key(problem), criterion, max_states)
        arrays = cached_arrays(key, lambda: _refine(problem, criterion, max_states, progress))
        tree = KdTree(problem.box, INITIAL_RESOLUTION, *(arrays[name] for name in _TREE_ARRAYS))
        values = np.split(arrays["values"], arrays["states"].cumsum()[:-1])
        rounds = map(ValueFunction, map(tree.truncate, arrays["nodes"]), values)
        return cls(tuple(rounds), ReturnCurve(arrays["states"], arrays["returns"]))


@dataclass(frozen=True, eq=False)
class GridComparison:
    """One problem, solved by refinement and on several uniform grids."""

    refinement: Refinement
    uniform: ReturnCurve

    @classmethod
    def compute(cls, problem: ControlProblem, criterion: SplitCriterion, max_states: int, progress: Progress) -> Self:
        refinement = Refinement.compute(problem, criterion, max_states, progress)
        allowed = resolutions_within(problem, UNIFORM_SIZE_RATIO * max_states)
        # An even resolution gives a uniform grid a state in the middle too, which it needs to stand on a mark.
        tried = np.unique(2 * (np.geomspace(allowed[0], allowed[-1], UNIFORM_GRIDS).round() // 2)).astype(int)
        return cls(refinement, uniform_curve(problem, tried.tolist(), progress))

    def round_at(self, search_step: int | None) -> int:
        """The index of the round to show, which is the last unless the user is stepping."""
        return min(search_step or len(self.refinement.rounds), len(self.refinement.rounds)) - 1


def _refine(problem: ControlProblem, criterion: SplitCriterion, max_states: int, progress: Progress) -> dict[str, Any]:
    solution = solve(problem, KdTree.uniform(problem.box, problem.mode_count, INITIAL_RESOLUTION))
    rounds = [solution.function]
    while len(rounds[-1].values) < len((tree := split_cells(problem, criterion, solution)).states[0]) <= max_states:
        progress("Splitting cells", len(rounds[-1].values) / max_states)
        solution = solve(problem, tree, rounds[-1])
        rounds.append(solution.function)
    return {
        **{name: getattr(rounds[-1].tree, name) for name in _TREE_ARRAYS},
        "nodes": [len(function.tree.modes) for function in rounds],
        "states": [len(function.values) for function in rounds],
        "values": np.concatenate([function.values for function in rounds]),
        "returns": [mean_return(problem, function) for function in rounds],
    }


def split_cells(problem: ControlProblem, criterion: SplitCriterion, solution: TreeSolution) -> KdTree:
    """The tree after one round. Where the criterion prefers no axis, a cell's longest side is halved."""
    tree = solution.function.tree
    sizes = tree.sizes[tree.leaves]
    scores = split_scores(criterion, problem, solution) * (sizes > 1)
    best = scores.max(axis=1)
    axes = np.where(scores >= 0.999 * best[:, None], sizes, 0).argmax(axis=1)
    chosen = np.argsort(-best, kind="stable")[: int(SPLIT_FRACTION * len(best))]
    chosen = chosen[best[chosen] > 0]
    return tree.split(tree.leaves[chosen], axes[chosen])


def split_scores(criterion: SplitCriterion, problem: ControlProblem, solution: TreeSolution) -> np.ndarray:
    """How much each leaf needs a split: (leaves, dimensions), or (leaves, 1) if the criterion prefers no axis."""
    tree = solution.function.tree
    match criterion:
        case "corner-difference":
            return np.abs(_corner_differences(solution.function)).mean(axis=2)
        case "non-linearity":
            return _corner_differences(solution.function).var(axis=2)
        case "disagreement":
            return _corner_regrets(problem, solution).mean(axis=1, keepdims=True)
        case "influence":
            by_state = influences(solution, _disagreeing_states(problem, solution))
        case "variance":
            by_state = variances(solution)
        case "stdev-inf":
            by_state = np.sqrt(variances(solution)) * influences(solution, _disagreeing_states(problem, solution))
    return by_state[tree.corners[tree.leaves]].max(axis=1, keepdims=True)


def _corner_differences(function: ValueFunction) -> np.ndarray:
    """The change of value (leaves, dimensions, edges) along each edge of each leaf, grouped by axis."""
    tree = function.tree
    values, corners = function.values[tree.corners[tree.leaves]], np.arange(tree.corners.shape[1])
    bits = 1 << np.arange(tree.box.shape[1])
    lower = np.array([corners[corners & bit == 0] for bit in bits])
    return values[:, lower + bits[:, None]] - values[:, lower]


def _corner_regrets(problem: ControlProblem, solution: TreeSolution) -> np.ndarray:
    """What the policy would lose in the middle of a leaf by taking each corner's action, as (leaves, corners)."""
    tree, leaves = solution.function.tree, solution.function.tree.leaves
    outcomes = problem.outcomes(tree.modes[leaves], tree.from_lattice(tree.lows[leaves] + tree.sizes[leaves] / 2))
    values = solution.function.action_values(outcomes)
    corner_rows = outcomes.first_rows[:, None] + solution.actions[tree.corners[leaves]]
    return values[outcomes.best_rows(values), None] - values[corner_rows]


def _disagreeing_states(problem: ControlProblem, solution: TreeSolution) -> np.ndarray:
    """1 for each state of policy disagreement, whose action is not the best in a leaf beside it; 0 for the rest."""
    tree, flags = solution.function.tree, np.zeros(len(solution.actions))
    flags[tree.corners[tree.leaves][_corner_regrets(problem, solution) > 0]] = 1
    return flags


def influences(solution: TreeSolution, weights: np.ndarray) -> np.ndarray:
    """How much the sum of the values times `weights` (states,) would rise with each state's reward."""
    return _neumann_series((scipy.sparse.diags_array(solution.discounts) @ solution.chain).T, weights)


def variances(solution: TreeSolution) -> np.ndarray:
    """The variance of the chain's return from each state. The dynamics have no noise, so it is all interpolation's."""
    values, chain, squares = solution.function.values, solution.chain, solution.discounts**2
    one_step = squares * np.maximum(chain @ values**2 - (chain @ values) ** 2, 0)
    return _neumann_series(scipy.sparse.diags_array(squares) @ chain, one_step)


def _neumann_series(matrix: "scipy.sparse.sparray", term: np.ndarray) -> np.ndarray:
    """term + matrix @ term + matrix @ matrix @ term..., until the terms are too small to count."""
    total, tolerance = term.copy(), 1e-5 * term.sum()
    while (term := matrix @ term).sum() > tolerance:
        total += term
    return total


def uniform_curve(problem: ControlProblem, resolutions: Sequence[int], progress: Progress = no_progress) -> ReturnCurve:
    """The returns of uniform grids with so many cells along each axis. Each is cached."""
    results = []
    for resolution in resolutions:
        progress("Solving uniform grids to compare", (resolution / resolutions[-1]) ** 2 / 2)
        results.append(_solve_uniform(problem, resolution))
    return ReturnCurve(*map(np.array, zip(*results, strict=True)))


def resolutions_within(problem: ControlProblem, max_states: int) -> range:
    """The resolutions of every uniform grid from the initial one up to that size."""
    return range(INITIAL_RESOLUTION, int((max_states / problem.mode_count) ** (1 / len(problem.box.T))))


def _solve_uniform(problem: ControlProblem, resolution: int) -> tuple[int, float]:
    def compute() -> dict[str, Any]:
        function = solve(problem, KdTree.uniform(problem.box, problem.mode_count, resolution)).function
        return {"states": len(function.values), "return": mean_return(problem, function)}

    arrays = cached_arrays(cache_key(__name__, "variable uniform", *_problem_key(problem), resolution), compute)
    return int(arrays["states"]), float(arrays["return"])


def _problem_key(problem: ControlProblem) -> tuple[object, ...]:
    """A problem's key, with a digest of its source, which this module does not import."""
    return source_digest(type(problem).__module__), problem.key
