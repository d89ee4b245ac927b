"""Solve, split the most deserving cells, and solve again; and the uniform grids that this is measured against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scenes.walker.variable.criteria import scores
from scenes.walker.variable.options import Criterion
from scenes.walker.variable.problem import Problem
from scenes.walker.variable.solver import Solution, ValueFunction, mean_return, solve
from scenes.walker.variable.tree import Tree
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays, source_digest

FIRST_SIDE = 8  # cells along each axis before any is split
SPLIT_SHARE = 0.25  # of the leaves, each round
_TREE_ARRAYS = ("modes", "lows", "sizes", "axes", "children")


@dataclass(frozen=True, eq=False)
class Curve:
    states: np.ndarray  # rising
    returns: np.ndarray  # of each one's policy, on the true dynamics

    def fewest_for(self, least_return: float) -> int | None:
        """The states of the smallest that reaches it, if any does."""
        reaching = self.states[self.returns >= least_return]
        return int(reaching[0]) if len(reaching) else None

    def assured(self) -> "Curve":
        """Each return lowered to the worst that follows it, so that a lucky round counts for nothing."""
        return Curve(self.states, np.minimum.accumulate(self.returns[::-1])[::-1])


@dataclass(frozen=True, eq=False)
class Refinement:
    rounds: tuple[ValueFunction, ...]  # the first is on the coarse, uniform grid
    curve: Curve

    @classmethod
    def of(cls, problem: Problem, criterion: Criterion, most_states: int, progress: Progress = no_progress) -> Self:
        key = cache_key(__name__, "variable refinement", *_identity(problem), criterion, most_states)
        kept = cached_arrays(key, lambda: _refine(problem, criterion, most_states, progress))
        tree = Tree(problem.box, FIRST_SIDE, *(kept[name] for name in _TREE_ARRAYS))
        values = np.split(kept["values"], kept["states"].cumsum()[:-1])
        rounds = map(ValueFunction, map(tree.earlier, kept["nodes"]), values)
        return cls(tuple(rounds), Curve(kept["states"], kept["returns"]))


def refined(problem: Problem, criterion: Criterion, solution: Solution) -> Tree:
    """After one round. Where the criterion has no preference among the axes, the longest side is halved."""
    tree = solution.function.tree
    sizes = tree.sizes[tree.leaves]
    merits = scores(criterion, problem, solution) * (sizes > 1)
    best = merits.max(axis=1)
    axes = np.where(merits >= 0.999 * best[:, None], sizes, 0).argmax(axis=1)
    chosen = np.argsort(-best, kind="stable")[: int(SPLIT_SHARE * len(best))]
    chosen = chosen[best[chosen] > 0]
    return tree.split(tree.leaves[chosen], axes[chosen])


def uniform_return(problem: Problem, side: int) -> tuple[int, float]:
    """The states and the return of a grid with so many cells along each axis."""

    def make() -> dict[str, Any]:
        function = solve(problem, Tree.uniform(problem.box, problem.mode_count, side)).function
        return {"states": len(function.values), "return": mean_return(problem, function)}

    kept = cached_arrays(cache_key(__name__, "variable uniform", *_identity(problem), side), make)
    return int(kept["states"]), float(kept["return"])


def uniform_curve(problem: Problem, sides: Sequence[int], progress: Progress = no_progress) -> Curve:
    results = []
    for side in sides:
        progress("Solving uniform grids to compare", (side / sides[-1]) ** 2 / 2)
        results.append(uniform_return(problem, side))
    return Curve(*map(np.array, zip(*results, strict=True)))


def sides_within(problem: Problem, most_states: int) -> range:
    """Of every uniform grid from the first up to that size."""
    return range(FIRST_SIDE, int((most_states / problem.mode_count) ** (1 / len(problem.box.T))))


def _refine(problem: Problem, criterion: Criterion, most_states: int, progress: Progress) -> dict[str, Any]:
    solution = solve(problem, Tree.uniform(problem.box, problem.mode_count, FIRST_SIDE))
    rounds = [solution.function]
    while len(rounds[-1].values) < len((tree := refined(problem, criterion, solution)).states[0]) <= most_states:
        progress("Splitting cells", len(rounds[-1].values) / most_states)
        solution = solve(problem, tree, rounds[-1])
        rounds.append(solution.function)
    return {
        **{name: getattr(rounds[-1].tree, name) for name in _TREE_ARRAYS},
        "nodes": [len(each.tree.modes) for each in rounds],
        "states": [len(each.values) for each in rounds],
        "values": np.concatenate([each.values for each in rounds]),
        "returns": [mean_return(problem, each) for each in rounds],
    }


def _identity(problem: Problem) -> tuple[object, ...]:
    """What stands for it in a cache key, with its source, which this module does not import."""
    return source_digest(type(problem).__module__), problem.key
