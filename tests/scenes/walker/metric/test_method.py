"""Walking by the transitions that the metric chooses, and rating them in the panel."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.walker.metric.cost import UNIFORM_WEIGHTS, TransitionMetric
from scenes.walker.metric.overlay import PREVIEW_PERIOD
from scenes.walker.metric.ratings import JOINTS, read_ratings
from scenes.walker.metric.transitions import HALF_FADE, TURN_TOLERANCE, CandidateTransitions, SplicedStep
from scenes.walker.scene import Walker
from scenes.walker.scores import measure_scores
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import Lineup
from scenes.walker.steps import EdgeStep, steering_edges
from scenes.walker.trajectory import ARRIVAL_RADIUS
from tests.support.walker.drawn_paths import drawn_paths, follow_path
from tests.support.walker.simulations import prepare_method, simulate
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.music.song import Song
from viewer.scene.frame import Label
from viewer.scene.panel import Button


def candidates():
    return CandidateTransitions.find(load_motion_graph(), steering_edges(load_motion_graph()))


def scene_of(**options):
    """A scene with these settings. All share one prepared method, which stands or tours."""
    settings = WalkerSettings(method="metric", **options)
    method = replace(prepare_method("metric"), is_rating=settings.shown_transition > 0)
    return Walker(settings, Song(), Lineup({"metric": method}))


def buttons(scene):
    return {item.label: item.result for part in scene.panel(0) for item in part.items if isinstance(item, Button)}


def labels(frame):
    return [shape.text for shape in frame.overlay if isinstance(shape, Label)]


def ratings_against(joint):
    """Options under which only that joint's differences make a cut bad."""
    lines = [f"{'bad' if name == joint else 'good'} {name}=40" for name in JOINTS]
    return {"ratings": tuple(lines), "example_ratings": False}


def test_it_follows_drawn_paths_by_cut_steps_with_no_slide():
    errors, misses = np.transpose([follow_path(prepare_method("metric"), path) for path in drawn_paths(0)])
    assert errors.max() < 0.25
    assert misses.max() < ARRIVAL_RADIUS
    decisions = simulate(prepare_method("metric"), "0 path 0 0 0 4 3 6 6 3 6 -4").decisions(2, 12)
    assert np.mean([isinstance(decision.step, SplicedStep) for decision in decisions]) > 0.7
    assert measure_scores(decisions).slide < 0.05


def test_its_steps_are_made_by_the_cuts_that_spare_the_joint_that_is_rated_badly():
    transitions, costs = candidates().transitions, []
    rows = {tuple(frames): row for row, frames in enumerate(transitions.frames.tolist())}
    for options in (ratings_against("knee"), ratings_against("hip")):
        steps = prepare_method("metric", **options).table.steps
        taken = [
            rows[it.first.frames[it.transition_frame], it.second.frames[HALF_FADE]]
            for it in steps
            if isinstance(it, SplicedStep)
        ]
        costs.append(dict(zip(JOINTS, transitions.differences[taken].mean(axis=0), strict=True)))
    assert costs[0]["knee"] < 0.8 * costs[1]["knee"]
    assert costs[1]["hip"] < 0.8 * costs[0]["hip"]


def test_uniform_weights_choose_other_cuts():
    fitted, uniform = (prepare_method("metric", **options).table for options in ({}, {"uniform_weights": True}))
    assert (np.abs(fitted.tracks - uniform.tracks).max(axis=1) > 0).sum() == prepare_method("metric").changed_steps > 10


def test_a_cut_step_joins_the_same_poses_as_the_step_that_it_replaces():
    graph, found = load_motion_graph(), candidates()
    for index in np.random.default_rng(0).choice(len(found.transitions), 12):
        cut, whole = found.transitions.step(graph, index), EdgeStep(graph, int(found.replaced_edges[index]))
        shapes = [np.diff(step.clip().world_positions()[[0, -1]], axis=1) for step in (cut, whole)]
        assert np.linalg.norm(shapes[0], axis=-1) == pytest.approx(np.linalg.norm(shapes[1], axis=-1), abs=0.005)
        assert cut.target == whole.target
        assert abs(cut.root_motion[-1, 2] - whole.root_motion[-1, 2]) < TURN_TOLERANCE + 1e-6


def test_where_no_cut_is_good_enough_the_steps_stay_whole():
    table, transition_costs = candidates().build_steps(load_motion_graph(), TransitionMetric(UNIFORM_WEIGHTS, 1e-6))
    assert not transition_costs
    assert [type(step) for step in table.steps] == [EdgeStep] * len(candidates().edges)


def test_rating_in_the_panel_keeps_the_shown_cut_in_the_settings_and_shows_the_next():
    assert buttons(scene_of())["Rate transitions"].shown_transition == 1
    first = buttons(scene_of(shown_transition=1))["Bad"]
    second = buttons(scene_of(shown_transition=first.shown_transition, ratings=first.ratings))["Good"]
    ratings = read_ratings(second.ratings, with_examples=False)
    assert (second.shown_transition, ratings.is_bad.tolist()) == (3, [True, False])
    assert np.sqrt(ratings.differences) == pytest.approx(np.sqrt(candidates().to_rate.differences[:2]), abs=0.051)
    assert buttons(scene_of(ratings=second.ratings))["Forget my ratings (2)"].ratings == ()


def test_a_rating_shows_at_once_and_the_steps_are_made_again_only_when_rating_stops():
    scene = scene_of(shown_transition=1)
    rated = scene_of(shown_transition=2, ratings=buttons(scene)["Good"].ratings)
    assert rated.settings.build_inputs() == scene.settings.build_inputs()
    assert "193 ratings" in labels(rated.frame(1))
    stopped = buttons(rated)["Stop rating"]
    assert stopped.build_inputs() not in (rated.settings.build_inputs(), scene_of().settings.build_inputs())


def test_settings_with_a_bad_rating_are_refused():
    with pytest.raises(UserError, match="is no rating"):
        WalkerSettings(ratings=("good elbows=4",))


def test_the_cut_to_be_rated_plays_again_and_again_before_a_still_camera():
    scene, times = scene_of(shown_transition=5, overlay=False), (0.6, 1.4, 0.6 + 3 * PREVIEW_PERIOD)
    early, late, again = (scene.frame(time) for time in times)
    assert "Transition 5: good or bad?" in labels(early)
    assert again.camera.target == pytest.approx(early.camera.target, abs=0.01)
    poses = [frame.models[-1].transforms for frame in (early, late, again)]
    assert np.abs(poses[0] - poses[2]).max() < 0.01 < 0.1 < np.abs(poses[0] - poses[1]).max()


def test_stepping_fits_to_one_more_rating_at_a_time():
    assert labels(scene_of(search_step=1).frame(3)).count("1.00") == len(JOINTS)
    assert "Rating 40 of 192" in labels(scene_of(search_step=40).frame(3))
    assert {"192 ratings", "Walking by fitted weights"} <= set(labels(scene_of().frame(3)))


def test_it_is_explained_with_no_ratings_at_all():
    method = prepare_method("metric", example_ratings=False)
    scene = Walker(WalkerSettings(method="metric", example_ratings=False), Song(), Lineup({"metric": method}))
    assert "0 ratings" in labels(scene.frame(3))
    assert method.changed_steps == 0


def test_a_library_with_one_walk_is_told_what_to_add():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="walk at another speed"):
        CandidateTransitions.find(graph, graph.edges_of_kind("walk")[:1])
