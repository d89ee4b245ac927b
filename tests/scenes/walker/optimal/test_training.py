"""The linear programs, against value iteration, and the cost that they charge near an obstacle."""

import numpy as np
import pytest
import scipy

from scenes.walker.course import BODY_RADIUS, ROUTE_CLEARANCE
from scenes.walker.optimal.tasks import COLLISION_COST, proximity_costs
from scenes.walker.optimal.training import CONVERGENCE_TOLERANCE, BellmanProgram, solve_program

DISCOUNT = 0.8


def random_program(seed, states=40, moves=6):
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet(np.full(states, 0.05), states * moves)
    successors = scipy.sparse.csr_array(DISCOUNT * probabilities * (probabilities > 0.01))
    return BellmanProgram(
        np.arange(states).repeat(moves), random.random(states * moves), successors, np.full(states, 100.0)
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_program_falls_to_the_value_that_iteration_finds_with_few_of_the_inequalities(seed):
    program, exact = random_program(seed), np.zeros(40)
    for _ in range(100):
        exact = (program.costs + program.successors @ exact).reshape(40, -1).min(axis=1)
    history, counts = solve_program(program)
    assert (np.diff(history, axis=0) < 1e-6).all()
    assert (history > exact - 1e-6).all()
    assert history[-1] == pytest.approx(exact, abs=CONVERGENCE_TOLERANCE * exact.max() / (1 - DISCOUNT))
    assert counts[-1] < len(program.costs) / 3


def test_a_state_with_no_way_out_is_held_to_its_ceiling():
    trap = BellmanProgram(np.zeros(1, int), np.ones(1), scipy.sparse.csr_array([[1.0]]), np.array([7.0]))
    assert solve_program(trap)[0][-1] == pytest.approx(7)


def test_proximity_cost_rises_all_the_way_in():
    assert proximity_costs(np.array([9, ROUTE_CLEARANCE, BODY_RADIUS])) == pytest.approx([0, 0, COLLISION_COST])
    assert (np.diff(proximity_costs(np.linspace(ROUTE_CLEARANCE, -1, 99))) > 0).all()
