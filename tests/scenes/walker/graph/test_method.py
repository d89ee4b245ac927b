"""Following commands on the plain motion graph."""

import numpy as np
import pytest

from scenes.walker.course import BODY_RADIUS
from scenes.walker.scores import measure_scores
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import Lineup
from scenes.walker.trajectory import ARRIVAL_RADIUS
from tests.support.walker.drawn_paths import drawn_paths, follow_path
from tests.support.walker.simulations import GARDEN, overlay_text, prepare_method, simulate
from viewer.motion.graph.graph import STAND


def explain(time, search_step, *orders):
    (actor,) = Lineup({"graph": prepare_method("graph")}).walkers(WalkerSettings(orders=orders).parse_commands())
    drawing = actor.simulation.method.explain(actor.context(time, WalkerSettings(), search_step))
    return sum(map(len, drawing.stroke_data)), overlay_text(drawing)


def test_drawn_paths_are_followed_within_25_cm_to_their_ends():
    errors, misses = np.transpose([follow_path(prepare_method("graph"), path) for path in drawn_paths(3)])
    assert errors.max() < 0.25
    assert misses.max() < ARRIVAL_RADIUS


@pytest.mark.parametrize("velocity", [1.25j, -0.9, 2.4 - 1j])
def test_it_takes_a_sticks_heading_and_speed_and_stands_when_that_is_let_go(velocity):
    simulation = simulate(prepare_method("graph"), f"0 stick {velocity.imag} {velocity.real}", "8 stick 0 0")
    early, late, stopped, still = simulation.root_trajectory(np.array([4.0, 8, 12, 14]))[0]
    assert abs((late - early) / 4 - velocity) < 0.2 * abs(velocity)
    assert abs(still - stopped) < 0.01
    assert measure_scores(simulation.decisions(0, 12)).slide < 0.05


def test_it_reaches_goals_all_over_the_garden_clear_of_the_planters():
    goals = np.random.default_rng(0).uniform(-6, 6, (12, 2)) @ (1, 1j)
    for goal in goals[GARDEN.clearance(goals) > 0.6]:
        simulation = simulate(prepare_method("graph"), f"0 goal {goal.imag} {goal.real}", course=GARDEN)
        track, last = simulation.root_trajectory(np.arange(0, 16, 0.1))[0], simulation.decision_at(16)
        assert abs(track[-1] - goal) < ARRIVAL_RADIUS
        assert GARDEN.clearance(track).min() > BODY_RADIUS
        assert (last.end.hub, last.choice.is_stuck) == (STAND, False)


def test_it_stands_outside_a_planter_that_holds_its_goal_and_says_that_it_is_stuck():
    biggest = GARDEN.centres[GARDEN.radii.argmax()]
    simulation = simulate(prepare_method("graph"), f"0 goal {biggest.imag} {biggest.real}", course=GARDEN)
    last = simulation.decision_at(15)
    assert last.choice.is_stuck
    assert BODY_RADIUS < GARDEN.clearance(last.end.ground_position) < 1.2


def test_it_walks_up_to_the_target_of_a_strike():
    last = simulate(prepare_method("graph"), "0 punch 3 1.3 -2").decision_at(10)
    assert 0.3 < abs(last.end.ground_position - (-2 + 3j)) < 0.9


def test_stepping_the_search_shows_it_grow():
    (first, text), (later, _), (_, whole) = (explain(4, step) for step in (1, 30, 0))
    assert 0 < first < later
    assert "Go on" in text
    assert "Steps explored | 1 |" in text
    assert "so far" not in whole
    assert "Distances between poses" in whole
    assert "nothing to search for" in explain(1, 0, "0 stick 0 0")[1]
