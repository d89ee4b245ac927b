"""Branch and bound, against searches that are exhaustive or far longer."""

import numpy as np
import pytest

from scenes.walker.commands import PathCommand
from scenes.walker.graph.search import (
    COMPLETE,
    EXPLORED,
    MAX_NODES,
    ROOT,
    StepTable,
    build_query,
    search,
    search_tree_of,
)
from scenes.walker.steps import WalkerState, steering_edges
from scenes.walker.trajectory import desired_trajectory
from tests.support.walker.simulations import GARDEN, prepare_method, simulate
from viewer.motion.graph.builder import load_motion_graph


@pytest.mark.parametrize("seed", range(6))
def test_pruning_finds_the_same_least_error_as_trying_every_walk(seed):
    random, graph = np.random.default_rng(seed), load_motion_graph()
    edges = steering_edges(graph)
    walks = edges[graph.kinds[edges] == "walk"]
    table = StepTable.from_edges(graph, walks[random.random(len(walks)) < 0.4])
    path = np.cumsum(np.exp(1j * np.cumsum(random.normal(0, 0.5, 6))))
    desired = desired_trajectory(PathCommand(0, tuple(path.tolist())), WalkerState(), GARDEN)
    query, hub = build_query(table, WalkerState(), desired)._replace(horizon=1.6), int(random.choice(table.sources))
    pruned, whole = (search(table, hub, query, prunes, max_nodes=300_000) for prunes in (True, False))
    assert 3 * len(pruned) < len(whole) < 300_000
    assert pruned.bounds[pruned.best_path()[-1]] == pytest.approx(whole.bounds[whole.outcomes != EXPLORED].min())


def test_a_turn_too_hard_to_search_through_still_weighs_many_first_steps():
    method = prepare_method("graph")
    decisions = simulate(method, "0 stick 0 3", "3 stick 0 -1.25").decisions(3, 4)
    decision = next(decision for decision in decisions if decision.start.time >= 3)
    query = build_query(method.table, decision.start, decision.desired)
    brief, long = (search(method.table, decision.start.hub, query, max_nodes=limit) for limit in (MAX_NODES, 50_000))
    assert len(long) > MAX_NODES
    assert (brief.parents == ROOT).sum() > 5
    assert brief.bounds[brief.best_path()[-1]] < 1.2 * long.bounds[long.best_path()[-1]]


def test_each_best_walk_is_joined_up_and_better_than_the_last():
    method = prepare_method("graph")
    for decision in simulate(method, "0 path 0 0 0 2 2 3 4 1").decisions(0, 4):
        tree = search_tree_of(method.table, decision)
        best = tree.steps[tree.best_path()]
        assert method.table.steps[best[0]] is decision.step
        assert method.table.sources[best].tolist() == [decision.start.hub, *method.table.targets[best[:-1]]]
        assert (np.diff(tree.bounds[tree.outcomes == COMPLETE]) < 0).all()
        assert (np.diff(tree.bounds[tree.best_path()]) > -1e-12).all()
