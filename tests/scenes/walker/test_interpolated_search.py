import numpy as np
import pytest

from benchmarks.walker.interpolated import against_dijkstra, effort_errors, goals_met_in_time
from scenes.walker.course import garden
from scenes.walker.interpolated.heuristic import NEVER
from scenes.walker.interpolated.phases import Phases
from scenes.walker.interpolated.problem import Problem, State
from scenes.walker.interpolated.search import Search
from scenes.walker.steps import Stance
from tests.support.walker import prepared


@pytest.fixture
def parts():
    return prepared("interpolated", blend_weights=1).built


def test_each_answer_is_within_its_bound_of_dijkstras_and_the_last_is_the_best(parts):
    trials = against_dijkstra(parts.walking, goals=12, settled=60_000)
    for least, answers in trials:
        assert all(least - 1e-6 <= it.cost <= min(it.bound, it.inflation) * least + 1e-4 for it in answers)
        assert answers[-1].cost == pytest.approx(least)
    assert any(answers[0].cost > 1.02 * least for least, answers in trials)


def test_it_meets_goals_that_an_exhaustive_search_of_the_plain_graph_misses(parts):
    plain, blended = goals_met_in_time(parts, goals=10).T
    assert (blended & ~plain).any()


def test_the_heuristic_is_consistent_among_obstacles(parts):
    random, moves, course, checked = np.random.default_rng(0), parts.walking, garden(), 0

    def estimates(problem, state):
        problem.estimate(state, remaining := np.empty(len(moves.leaving(state.blend)), np.float32))
        return remaining

    for _ in range(300):
        goal = complex(*random.uniform(-6, 6, 2))
        spot = goal + complex(*random.normal(size=2)) * random.choice([0.3, 1, 5])
        state = State(int(random.choice(moves.sources)), spot, random.uniform(-9, 9))
        if course.clearance([goal, spot]).min() < 0.3:
            continue
        problem = Problem(moves, parts.heuristic, course, Stance(spot=spot), goal)
        here = estimates(problem, state)
        for child in random.permutation(np.flatnonzero(here < NEVER))[:8]:
            after = problem.after(state, int(moves.leaving(state.blend)[child]))
            assert here[child] <= (moves.costs[moves.leaving(after.blend)] + estimates(problem, after)).min() + 1e-3
            checked += 1
    assert checked > 1000


def test_answers_improve_and_the_search_is_not_repeated(parts):
    search = Search(Problem(parts.walking, parts.heuristic, garden(), Stance(), -8 + 1j), 600)
    while not search.is_over:
        search.improve(100)
    costs = [answer.cost for answer in search.answers]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < 0.97 * costs[0]
    assert len({(node.parent, node.move) for node in search.expanded}) == len(search.expanded)


def test_only_edges_with_equal_contacts_are_blended_and_their_footfalls_coincide(parts):
    for move in np.random.default_rng(0).choice(np.flatnonzero(~parts.moves.is_plain), 15):
        (step,) = parts.steps(parts.moves, [move])
        one, other = (Phases.of_edge(parts.graph, edge) for edge in step.edges)
        own = step.frames - step.frames[:, :1]
        assert one.contacts == other.contacts
        assert (one.changes.searchsorted(own[0, 1:-1] + 1e-6) == other.changes.searchsorted(own[1, 1:-1] + 1e-6)).all()


def test_a_blends_effort_is_near_that_of_its_own_inverse_dynamics(parts):
    assert np.median(np.abs(effort_errors(parts, blends=15))) < 0.06


def test_compression_shrinks_the_graph_and_keeps_every_plain_edge(parts):
    assert (np.diff(parts.sizes) < 0).all()
    assert parts.sizes[-1] == len(parts.moves)
    plain = parts.graph.edges_of_kind("turn", "step", "start", "stop", "walk", "run")
    assert sorted(parts.moves.edges[parts.moves.is_plain, 0]) == plain.tolist()
