import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from scenes.walker.course import BODY_RADIUS, Course, garden, garden_loop
from scenes.walker.field import Runner
from scenes.walker.interpolated.heuristic import TOLERANCE
from scenes.walker.interpolated.method import Interpolated
from scenes.walker.orders import Path
from scenes.walker.run import Run, placed_clip
from scenes.walker.scores import scores_of
from scenes.walker.settings import WalkerSettings
from tests.support.thinned import thinned, without
from tests.support.walker import prepared, run_of
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress

GARDEN = garden().without_balls()


@pytest.fixture
def method():
    return prepared("interpolated", blend_weights=1)


def track(run, end):
    return run.roots(np.arange(0, end, 0.1))[0]


def test_its_tour_meets_each_goal_without_a_bump_a_pop_or_a_slide(method):
    run = Run(method, GARDEN, (), method.tour()[:3])
    spots, strides = track(run, 36), run.strides(0, 14)
    assert np.abs(spots[[119, 239, 359]] - [goal.spot for goal in method.tour()[:3]]).max() <= TOLERANCE
    assert GARDEN.clearance(spots).min() > BODY_RADIUS
    assert scores_of(strides).slide < 0.05
    poses = [placed_clip(stride).world_positions()[[0, -1]] for stride in strides]
    assert max(np.abs(one[1] - other[0]).max() for one, other in pairwise(poses)) < 0.005


def test_it_stands_while_the_plan_improves(method):
    strides = run_of(method, "0 goal 1 -8", course=GARDEN).strides(0, 3)
    costs = [it.choice.memory.thought.slice.answers[-1].cost for it in strides if not it.start.spot]
    assert costs[-1] < costs[0]


def test_a_forgotten_search_gives_the_same_decisions(method):
    strides = run_of(method, "0 goal 1 -4", course=GARDEN).strides(0, 4)
    run_of(method, *(f"{time} goal 0.1 {time / 20}" for time in range(0, 15, 3))).reach(15)
    copy = pickle.loads(pickle.dumps(method))
    for stride in strides[::-1]:
        assert copy.decide(stride.start, stride.wish, stride.memory).step.edges == stride.step.edges


@pytest.mark.parametrize(
    ("orders", "end"),
    [
        (["0 stick 0 3.4", "2 goal 2 1"], 1 + 2j),
        (["0 goal 5 5", "3 goal 1 -1"], -1 + 1j),
        (["0 goal 0.07 -0.05"], -0.05 + 0.07j),
        (["0 goal 0 0"], 0),
        (["0 reach 0 1.2 3"], 2.4),
    ],
)
def test_it_arrives_and_stands_from_any_gait(method, orders, end):
    last = run_of(method, *orders).strides(15, 15)[-1]
    assert abs(last.end.spot - end) <= TOLERANCE
    assert last.end.hub == STAND
    assert not last.choice.is_stuck


def test_a_goal_in_a_planter_is_walked_up_to(method):
    spots = track(run_of(method, "0 goal -0.3 3.9", course=GARDEN), 9)
    assert GARDEN.clearance(spots).min() > BODY_RADIUS
    assert abs(spots[-1] - (3.9 - 0.3j)) < 1.5


def test_a_walled_in_goal_is_given_up(method):
    wall = Course(11.0, 2.5 + np.exp(1j * np.linspace(0, 2 * np.pi, 8, endpoint=False)), np.full(8, 0.45))
    run = run_of(method, "0 goal 0 2.5", course=wall)
    assert run.strides(6, 6)[-1].choice.is_stuck
    assert wall.clearance(track(run, 6)).min() > BODY_RADIUS


def test_it_runs_the_way_of_the_stick_and_stops(method):
    spots = track(run_of(method, "0 stick 0 -3.4", "6 stick 0 0"), 10)
    assert spots[59] - spots[49] == pytest.approx(-3.4, abs=0.4)
    assert spots[-1] == pytest.approx(spots[-5], abs=0.01)  # it sways as it stands


def test_it_keeps_to_a_path(method):
    run = run_of(method, Path(0.0, garden_loop()), course=GARDEN)
    assert scores_of(run.strides(0, 12)).path_error < 0.15
    assert run.strides(12, 12)[-1].wish.along > 12


@pytest.mark.parametrize(("kind", "words"), [("stop", "lacks stops"), ("start", "lacks starts"), ("walk", "walking")])
def test_a_library_without_a_kind_of_motion_is_refused(kind, words):
    with pytest.raises(UserError, match=words):
        Interpolated.prepare(without(load_motion_graph().kinds == kind), WalkerSettings(), no_progress)


def test_a_library_whose_stops_never_stand_is_refused():
    graph = thinned(12)
    broken = replace(graph, targets=np.where(graph.kinds == "stop", graph.sources, graph.targets))
    with pytest.raises(UserError, match="join up"):
        Interpolated.prepare(broken, WalkerSettings(blend_weights=0), no_progress)


@pytest.mark.parametrize("order", ["0 goal 1 -6", "0 stick 1 1"])
def test_each_step_of_the_search_changes_the_picture(method, order):
    runner, settings = Runner("interpolated", run_of(method, order, course=GARDEN), 0j), WalkerSettings()
    whole = method.explain(moment := runner.moment(3.0, settings))
    steps = range(1, min(method.search_length(moment.stride), 25) + 1)
    pictures = {
        np.concatenate(method.explain(runner.moment(3.0, settings, step)).stroke_data).tobytes() for step in steps
    }
    assert len(pictures) == len(steps) > 1
    assert len(whole.models) == 1
    assert sum(card.height + 16 for card in whole.cards) <= 600
