"""The interpolated graph, its heuristic and ARA*, against exact searches."""

import numpy as np
import pytest

from scenes.walker.course import garden
from scenes.walker.interpolated.effort import ContactPhases
from scenes.walker.interpolated.heuristic import UNREACHABLE, GoalProblem, SearchState
from scenes.walker.interpolated.search import AraStar
from scenes.walker.steps import EdgeStep, WalkerState
from tests.support.walker.exact_searches import against_dijkstra, effort_errors, goals_met_in_time
from tests.support.walker.simulations import prepare_method


@pytest.fixture
def method():
    return prepare_method("interpolated", blend_weights=1)


def test_each_answer_is_within_its_bound_of_dijkstras_and_the_last_is_the_best(method):
    trials = against_dijkstra(method.graph.walking_moves, goals=12, settled=60_000)
    for min_cost, answers in trials:
        assert all(min_cost - 1e-6 <= it.cost <= min(it.bound, it.inflation) * min_cost + 1e-4 for it in answers)
        assert answers[-1].cost == pytest.approx(min_cost)
    assert any(answers[0].cost > 1.02 * min_cost for min_cost, answers in trials)


def test_it_meets_goals_that_an_exhaustive_search_of_the_plain_graph_misses(method):
    plain, blended = goals_met_in_time(method, goals=10).T
    assert (blended & ~plain).any()


def test_the_heuristic_is_consistent_among_obstacles(method):
    random, moves, course, checked = np.random.default_rng(0), method.graph.walking_moves, garden(), 0

    def estimates(problem, state):
        problem.estimate_children(state, out := np.empty(len(moves.leaving(state.vertex)), np.float32))
        return out

    for _ in range(300):
        goal = complex(*random.uniform(-6, 6, 2))
        start = goal + complex(*random.normal(size=2)) * random.choice([0.3, 1, 5])
        state = SearchState(int(random.choice(moves.sources)), start, random.uniform(-9, 9))
        if course.clearance([goal, start]).min() < 0.3:
            continue
        problem = GoalProblem(moves, method.heuristic, course, WalkerState(ground_position=start), goal)
        here = estimates(problem, state)
        for child in random.permutation(np.flatnonzero(here < UNREACHABLE))[:8]:
            after = problem.successor(state, int(moves.leaving(state.vertex)[child]))
            assert here[child] <= (moves.costs[moves.leaving(after.vertex)] + estimates(problem, after)).min() + 1e-3
            checked += 1
    assert checked > 1000


def test_answers_improve_and_the_search_is_not_repeated(method):
    search = AraStar(GoalProblem(method.graph.walking_moves, method.heuristic, garden(), WalkerState(), -8 + 1j), 600)
    while not search.is_finished:
        search.improve(100)
    costs = [answer.cost for answer in search.answers]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < 0.97 * costs[0]
    assert len({(node.parent, node.move) for node in search.expanded}) == len(search.expanded)


def test_only_edges_with_equal_contacts_are_blended_and_their_footfalls_coincide(method):
    for move in np.random.default_rng(0).choice(np.flatnonzero(~method.graph.moves.is_plain), 15):
        (step,) = method.graph.steps(method.graph.moves, [move])
        one, other = (ContactPhases.from_clip(EdgeStep(method.graph.motion_graph, edge).clip()) for edge in step.edges)
        frames = (step.frames - step.frames[:, :1])[:, 1:-1] + 1e-6
        assert one.contacts == other.contacts
        assert (one.boundaries.searchsorted(frames[0]) == other.boundaries.searchsorted(frames[1])).all()


def test_a_blends_effort_is_near_that_of_its_own_inverse_dynamics(method):
    assert np.median(np.abs(effort_errors(method, blends=15))) < 0.06


def test_compression_shrinks_the_graph_and_keeps_every_plain_edge(method):
    assert (np.diff(method.graph.sizes) < 0).all()
    assert method.graph.sizes[-1] == len(method.graph.moves)
    plain = method.graph.motion_graph.edges_of_kind("turn", "step", "start", "stop", "walk", "run")
    assert sorted(method.graph.moves.edges[method.graph.moves.is_plain, 0]) == plain.tolist()
