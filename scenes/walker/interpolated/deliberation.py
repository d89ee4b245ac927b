"""One search, spread over the walker's decisions: it stands and thinks, and then goes on thinking as it walks."""

from dataclasses import dataclass
from functools import lru_cache

from scenes.walker.interpolated.problem import Problem
from scenes.walker.interpolated.search import Answer, Search
from viewer.motion.graph.graph import STAND

BUDGET, MOST_EXPANSIONS = 100, 1500  # in a decision, and for a goal
THINKING = 6  # decisions that it stands for, at most, when it has an answer
GOOD_ENOUGH = 1.04  # times the least cost


@dataclass(frozen=True, eq=False)
class Slice:
    """The search after one decision's share of it."""

    answers: tuple[Answer, ...]
    expansions: int
    root: int  # the expanded node that the decision was made at
    walked: int  # moves of the last answer, before this decision
    move: int | None  # to make now
    has_failed: bool


class Deliberation:
    """Its slices follow from the problem alone, so it does not matter who asks for them, or how often."""

    def __init__(self, problem: Problem) -> None:
        self.search = Search(problem, MOST_EXPANSIONS)
        self._slices: list[Slice] = []
        self._walked = 0

    def __getitem__(self, index: int) -> Slice:
        while len(self._slices) <= index:
            self._slices.append(self._next())
        return self._slices[index]

    def _next(self) -> Slice:
        search, root, walked, move = self.search, self.search.root, self._walked, None
        search.improve(BUDGET)
        can_wait = search.problem.start.blend == STAND and not walked and not search.is_over
        if search.answers:
            best = search.answers[-1]
            is_thinking = can_wait and len(self._slices) < THINKING and best.bound > GOOD_ENOUGH
            if not is_thinking and walked < len(best.moves):
                move, self._walked = best.moves[walked], walked + 1
                search.commit()
        return Slice(tuple(search.answers), len(search.expanded), root, walked, move, not (search.answers or can_wait))


@lru_cache(4)
def _deliberation(problem: Problem) -> Deliberation:
    return Deliberation(problem)


@dataclass(frozen=True, eq=False)
class Thought:
    """A bookmark in a deliberation, which is run again if it has been forgotten."""

    problem: Problem
    index: int = 0

    @property
    def slice(self) -> Slice:
        return _deliberation(self.problem)[self.index]

    @property
    def search(self) -> Search:
        """It may have gone further than the `slice`."""
        return _deliberation(self.problem).search
