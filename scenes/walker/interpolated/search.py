"""Plans a walk to a goal by anytime repairing A* (ARA*; Likhachev, Gordon and Thrun 2003).

ARA* is A* with an inflated heuristic, which is deflated by stages with none of the search repeated. The search is
spread over the walker's decisions: the walker stands until it has a good answer, and goes on searching as it walks.
"""

import heapq
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scenes.walker.interpolated.heuristic import UNREACHABLE, GoalProblem, SearchState
from viewer.motion.graph.graph import STAND

INFLATIONS = (5.0, 3.0, 2.0, 1.5, 1.3, 1.2, 1.15, 1.1, 1.07, 1.05, 1.03, 1.0)  # ε at each stage
CELL_SIZE = 0.04  # metres, by twice as many radians, within which states are taken for one
EXPANSIONS_PER_DECISION, MAX_EXPANSIONS = 100, 1500
MAX_WAITS = 6  # decisions for which the walker may stand when it already has an answer
ACCEPTABLE_BOUND = 1.04  # times the least cost; with such an answer the walker sets off at once

Cell = tuple[int, int, int, int]


@dataclass(frozen=True)
class SearchNode:
    """A state, and the way that the search reached it."""

    state: SearchState
    cost: float  # from the start
    parent: int  # among the expanded nodes
    move: int  # from the parent


@dataclass(frozen=True, eq=False)
class Answer:
    """A walk to the goal."""

    moves: tuple[int, ...]
    cost: float
    inflation: float  # under which it was found
    bound: float  # it costs at most so many times the best
    expansions: int  # until then


class AraStar:
    """The state of an ARA* search.

    A state has hundreds of moves, so the open list holds only the best remaining child of each expanded node. The
    others wait in that node's row of `_costs` and `estimates`, and become nodes only if their turn comes.
    """

    def __init__(self, problem: GoalProblem, max_expansions: int) -> None:
        self.problem = problem
        self.expanded: list[SearchNode] = []
        self.answers: list[Answer] = []
        self.root = 0  # the expanded node that the walker is committed to
        shape = (max_expansions, int(np.diff(problem.moves.first_moves).max()))
        self._costs, self.estimates = np.empty(shape, np.float32), np.empty(shape, np.float32)  # A*'s g and h
        self._stage = 0  # of the `INFLATIONS`
        self._open: list[tuple[float, int, int]] = []  # the key, the parent, and which of its children
        self._cheapest: dict[Cell, int] = {}  # of the expanded nodes in each cell
        self._first_closed = 0  # the nodes from here on were expanded in this stage
        self._inconsistent: list[tuple[int, int, float]] = []  # cheaper ways into closed cells, for the next stage
        self._best: SearchNode | None = None  # at the goal
        start = SearchState(problem.start.hub, problem.start.ground_position, problem.start.yaw)
        self._expand(SearchNode(start, 0.0, -1, -1), _cell_of(start))

    @property
    def is_finished(self) -> bool:
        return self._stage == len(INFLATIONS) or len(self.expanded) == len(self.estimates)

    def improve(self, budget: float) -> None:
        """Searches until there is a cheaper answer, or it has done the work of `budget` expansions."""
        before = self.answers[-1].cost if self.answers else UNREACHABLE
        while budget > 0 and not self.is_finished:
            if self._open and self._open[0][0] < self._best_cost:
                budget -= 1 if self._pop_and_expand() else 0.25
                continue
            self._publish(INFLATIONS[self._stage])
            self._start_next_stage()
            budget -= len(self.expanded) / 30
            if self._best_cost < before:
                return
        if self._best_cost < before:
            self._publish(self.answers[-1].bound if self.answers else math.inf)

    def commit(self) -> None:
        """Moves the root along the best answer by one move, and drops every node that does not descend from it."""
        assert self._best
        if self.root == self._best.parent:
            self._stage = len(INFLATIONS)
            return
        ancestors = self._ancestors(self._best)
        self.root = ancestors[ancestors.index(self.root) + 1]
        if not self.is_finished:
            is_kept = self.descendants(self.root)
            self._costs[: len(is_kept)][~is_kept] = np.inf
            self._cheapest = {cell: node for cell, node in self._cheapest.items() if is_kept[node]}
            self._inconsistent = [child for child in self._inconsistent if is_kept[child[0]]]
            self._open = sorted(entry for entry in self._open if is_kept[entry[1]])

    def descendants(self, root: int) -> np.ndarray:
        """Whether each expanded node is `root` or descends from it."""
        flags = [False] * root + [True]
        for node in self.expanded[root + 1 :]:
            flags.append(flags[node.parent])
        return np.array(flags)

    @property
    def _best_cost(self) -> float:
        return self._best.cost if self._best else UNREACHABLE

    def _pop_and_expand(self) -> bool:
        """Takes the state with the least key from the open list. Returns whether it was worth expanding."""
        _, row, child = heapq.heappop(self._open)
        cost, self._costs[row, child] = self._costs.item(row, child), np.inf
        self._push_best_child(row)
        node = self._child(row, child)
        rival = self._cheapest.get(cell := _cell_of(node.state))
        if rival is not None and self.expanded[rival].cost <= node.cost:
            return False
        if rival is not None and rival >= self._first_closed and self._stage < len(INFLATIONS) - 1:
            self._inconsistent.append((row, child, cost))
            return False
        self._expand(node, cell)
        return True

    def _expand(self, node: SearchNode, cell: Cell) -> None:
        moves, row = self.problem.moves, len(self.expanded)
        first, end = moves.first_moves[node.state.vertex : node.state.vertex + 2].tolist()
        self.expanded.append(node)
        self._cheapest[cell] = row
        costs, estimates, count = self._costs[row], self.estimates[row], end - first
        costs[:count], costs[count:], estimates[count:] = moves.costs[first:end] + node.cost, np.inf, UNREACHABLE
        self.problem.estimate_children(node.state, estimates)
        if not estimates.all():  # some child is at the goal
            arrival = self._child(row, int(np.where(estimates, np.inf, costs).argmin()))
            self._best = arrival if arrival.cost < self._best_cost else self._best
            costs[estimates == 0] = np.inf
        self._push_best_child(row)

    def _push_best_child(self, row: int) -> None:
        keys = self._costs[row] + INFLATIONS[self._stage] * self.estimates[row]
        child = int(keys.argmin())
        if (key := keys.item(child)) < self._best_cost:
            heapq.heappush(self._open, (key, row, child))

    def _start_next_stage(self) -> None:
        """Lowers the inflation, reopens the inconsistent states, and sorts the open list by the new keys."""
        self._stage, self._first_closed = self._stage + 1, len(self.expanded)
        if self.is_finished:
            return
        while self._inconsistent:
            row, child, self._costs[row, child] = self._inconsistent.pop()
        keys = self._costs[: len(self.expanded)] + INFLATIONS[self._stage] * self.estimates[: len(self.expanded)]
        children = keys.argmin(axis=1)
        min_keys = keys[np.arange(len(keys)), children]
        rows = np.flatnonzero(min_keys < self._best_cost)
        self._open = sorted(zip(min_keys[rows].tolist(), rows.tolist(), children[rows].tolist(), strict=True))

    def _publish(self, bound: float) -> None:
        """Adds the best walk to the answers. The heuristic at the start may give a tighter bound than `bound`."""
        if best := self._best:
            moves = (*(self.expanded[node].move for node in self._ancestors(best)[1:]), best.move)
            first_costs = self.problem.moves.costs[self.problem.moves.leaving(self.problem.start.hub)]
            min_cost = float((first_costs + self.estimates[0, : len(first_costs)]).min())
            bound = max(min(bound, best.cost / min_cost), 1.0)
            self.answers.append(Answer(moves, best.cost, INFLATIONS[self._stage], bound, len(self.expanded)))

    def _child(self, row: int, child: int) -> SearchNode:
        parent, moves = self.expanded[row], self.problem.moves
        move = moves.first_moves.item(parent.state.vertex) + child
        return SearchNode(self.problem.successor(parent.state, move), parent.cost + moves.costs.item(move), row, move)

    def _ancestors(self, node: SearchNode) -> list[int]:
        """The expanded nodes from the start down to the parent of `node`."""
        rows = [node.parent]
        while rows[-1]:
            rows.append(self.expanded[rows[-1]].parent)
        return rows[::-1]


def _cell_of(state: SearchState) -> Cell:
    point, yaw = state.ground_position / CELL_SIZE, state.yaw % math.tau / (2 * CELL_SIZE)
    return state.vertex, round(point.real), round(point.imag), round(yaw)


@dataclass(frozen=True, eq=False)
class SearchProgress:
    """An `AnytimeSearch` after one decision's budget has been spent."""

    answers: tuple[Answer, ...]
    expansions: int
    root: int  # the expanded node at which the decision was made
    moves_made: int  # of the last answer, before this decision
    move: int | None  # to make now; None to stand
    has_failed: bool


class AnytimeSearch:
    """An ARA* search that is interleaved with walking, and indexed by decision.

    Its results follow from the problem alone, so it does not matter in what order they are asked for, or how often.
    """

    def __init__(self, problem: GoalProblem) -> None:
        self.search = AraStar(problem, MAX_EXPANSIONS)
        self._history: list[SearchProgress] = []
        self._moves_made = 0

    def __getitem__(self, decision: int) -> SearchProgress:
        while len(self._history) <= decision:
            self._history.append(self._advance())
        return self._history[decision]

    def _advance(self) -> SearchProgress:
        search, root, made, move = self.search, self.search.root, self._moves_made, None
        search.improve(EXPANSIONS_PER_DECISION)
        can_wait = search.problem.start.hub == STAND and not made and not search.is_finished
        if search.answers:
            best = search.answers[-1]
            waits = can_wait and len(self._history) < MAX_WAITS and best.bound > ACCEPTABLE_BOUND
            if not waits and made < len(best.moves):
                move, self._moves_made = best.moves[made], made + 1
                search.commit()
        has_failed = not (search.answers or can_wait)
        return SearchProgress(tuple(search.answers), len(search.expanded), root, made, move, has_failed)


@dataclass(frozen=True, eq=False)
class SearchCursor:
    """A small reference to one decision of an `AnytimeSearch`, which is run again if it is no longer in memory."""

    problem: GoalProblem
    decision: int = 0

    @property
    def progress(self) -> SearchProgress:
        return _cached_search(self.problem)[self.decision]

    @property
    def search(self) -> AraStar:
        """The search itself, which may have gone further than `progress`."""
        return _cached_search(self.problem).search


_cached_search = lru_cache(4)(AnytimeSearch)
