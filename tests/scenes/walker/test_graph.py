"""Following wishes on the plain motion graph."""

from dataclasses import replace

import numpy as np
import pytest
from scenes.walker.graph.displacements import Moves

from scenes.walker.course import BODY_RADIUS, garden
from scenes.walker.field import Field
from scenes.walker.graph.following import tree_behind
from scenes.walker.graph.search import COMPLETE, EXPLORED, MOST_NODES, ROOT, errand_for, search
from scenes.walker.orders import Path
from scenes.walker.scores import scores_of
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Stance, steering_edges
from scenes.walker.wishes import ARRIVED, wish_for
from tests.support.drawn_paths import drawn_paths, followed
from tests.support.walker import prepared, run_of
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.scene.frame import Label

PLANTERS = garden().without_balls()


def explained(time, search_step, *orders):
    (runner,) = Field({"graph": prepared("graph")}).runners(WalkerSettings(orders=orders).parsed_orders())
    drawing = runner.run.method.explain(runner.moment(time, WalkerSettings(), search_step))
    shapes = [*drawing.shapes, *(shape for card in drawing.cards for shape in card.shapes)]
    return sum(map(len, drawing.stroke_data)), " | ".join(shape.text for shape in shapes if isinstance(shape, Label))


def test_drawn_paths_are_followed_within_25_cm_to_their_ends():
    errors, misses = np.transpose([followed(prepared("graph"), path) for path in drawn_paths(3)])
    assert errors.max() < 0.25
    assert misses.max() < ARRIVED


@pytest.mark.parametrize("seed", range(6))
def test_pruning_finds_the_same_least_error_as_trying_every_walk(seed):
    random, graph = np.random.default_rng(seed), load_motion_graph()
    edges = steering_edges(graph)
    walks = edges[graph.kinds[edges] == "walk"]
    moves = Moves.along(graph, walks[random.random(len(walks)) < 0.4])
    path = np.cumsum(np.exp(1j * np.cumsum(random.normal(0, 0.5, 6))))
    errand = errand_for(moves, Stance(), wish_for(Path(0, tuple(path.tolist())), Stance(), PLANTERS))
    errand, hub = errand._replace(reach=1.6), int(random.choice(moves.sources))
    pruned, whole = (search(moves, hub, errand, prunes, most_nodes=300_000) for prunes in (True, False))
    assert 3 * len(pruned) < len(whole) < 300_000
    assert pruned.errors[pruned.best()[-1]] == pytest.approx(whole.errors[whole.fates != EXPLORED].min())


def test_a_turn_too_hard_to_search_through_still_weighs_many_first_moves():
    method = prepared("graph")
    stride = next(it for it in run_of(method, "0 stick 0 3", "3 stick 0 -1.25").strides(3, 4) if it.start.time >= 3)
    errand = errand_for(method.moves, stride.start, stride.wish)
    brief, patient = (search(method.moves, stride.start.hub, errand, most_nodes=most) for most in (MOST_NODES, 50_000))
    assert len(patient) > MOST_NODES
    assert (brief.parents == ROOT).sum() > 5
    assert brief.errors[brief.best()[-1]] < 1.2 * patient.errors[patient.best()[-1]]


def test_each_best_walk_is_joined_up_and_better_than_the_last():
    method = prepared("graph")
    for stride in run_of(method, "0 path 0 0 0 2 2 3 4 1").strides(0, 4):
        tree = tree_behind(method.moves, stride)
        best = tree.moves[tree.best()]
        assert method.moves.steps[best[0]] is stride.step
        assert method.moves.sources[best].tolist() == [stride.start.hub, *method.moves.targets[best[:-1]]]
        assert (np.diff(tree.errors[tree.fates == COMPLETE]) < 0).all()
        assert (np.diff(tree.errors[tree.best()]) > -1e-12).all()


@pytest.mark.parametrize("velocity", [1.25j, -0.9, 2.4 - 1j])
def test_it_takes_a_stick_s_way_and_speed_and_stands_when_that_is_let_go(velocity):
    run = run_of(prepared("graph"), f"0 stick {velocity.imag} {velocity.real}", "8 stick 0 0")
    early, late, stopped, still = run.roots(np.array([4.0, 8, 12, 14]))[0]
    assert abs((late - early) / 4 - velocity) < 0.2 * abs(velocity)
    assert abs(still - stopped) < 0.01
    assert scores_of(run.strides(0, 12)).slide < 0.05


def test_it_reaches_goals_all_over_the_garden_clear_of_the_planters():
    goals = np.random.default_rng(0).uniform(-6, 6, (12, 2)) @ (1, 1j)
    for goal in goals[PLANTERS.clearance(goals) > 0.6]:
        run = run_of(prepared("graph"), f"0 goal {goal.imag} {goal.real}", course=PLANTERS)
        track, last = run.roots(np.arange(0, 16, 0.1))[0], run.strides(16, 16)[-1]
        assert abs(track[-1] - goal) < ARRIVED
        assert PLANTERS.clearance(track).min() > BODY_RADIUS
        assert (last.end.hub, last.choice.is_stuck) == (STAND, False)


def test_it_stands_outside_a_planter_that_holds_its_goal_and_says_that_it_is_stuck():
    biggest = PLANTERS.centres[PLANTERS.radii.argmax()]
    run = run_of(prepared("graph"), f"0 goal {biggest.imag} {biggest.real}", course=PLANTERS)
    last = run.strides(15, 15)[-1]
    assert last.choice.is_stuck
    assert BODY_RADIUS < PLANTERS.clearance(last.end.spot) < 1.2


def test_it_walks_up_to_the_target_of_a_strike():
    assert 0.3 < abs(run_of(prepared("graph"), "0 punch 3 1.3 -2").strides(10, 10)[-1].end.spot - (-2 + 3j)) < 0.9


def test_stepping_the_search_shows_it_grow():
    (first, words), (later, _), (_, whole) = (explained(4, step) for step in (1, 30, 0))
    assert 0 < first < later
    assert "Go on" in words
    assert "Steps explored | 1 |" in words
    assert "so far" not in whole
    assert "Distances between poses" in whole
    assert "nothing to search for" in explained(1, 0, "0 stick 0 0")[1]


@pytest.mark.parametrize(
    ("is_dropped", "missing"),
    [
        (lambda graph: graph.kinds == "stop", "lacks stops"),
        (lambda graph: np.isin(graph.kinds, ["idle", "start"]), "lacks standing still, starts"),
        (lambda graph: (graph.kinds == "walk") & (graph.displacements[:, 2] > 0.05), "lacks steps that turn left"),
    ],
)
def test_a_library_that_lacks_motions_is_told_which(is_dropped, missing):
    graph = load_motion_graph()
    with pytest.raises(UserError, match=missing):
        steering_edges(replace(graph, kinds=np.where(is_dropped(graph), "sit", graph.kinds)))


def test_a_library_whose_walks_never_lead_back_to_standing_is_told_so():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="lead from its starts to its stops"):
        steering_edges(replace(graph, targets=np.where(graph.kinds == "stop", graph.sources, graph.targets)))
