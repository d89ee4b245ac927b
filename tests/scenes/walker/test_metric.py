"""Walking by the cuts that the metric chooses, and rating cuts in the panel."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.walker.field import Field
from scenes.walker.metric.cuts import SAME_TURN
from scenes.walker.metric.fitting import UNIFORM, Metric
from scenes.walker.metric.joins import Offers
from scenes.walker.metric.joints import JOINTS
from scenes.walker.metric.judging import LOOP
from scenes.walker.metric.ratings import read_ratings
from scenes.walker.metric.splices import BLEND, Splice
from scenes.walker.scene import Walker
from scenes.walker.scores import scores_of
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Blend, steering_edges
from scenes.walker.wishes import ARRIVED
from tests.support.drawn_paths import drawn_paths, followed
from tests.support.walker import prepared, run_of
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph
from viewer.music.song import Song
from viewer.scene.frame import Label
from viewer.scene.panel import Button


def offers():
    return Offers.of(load_motion_graph(), steering_edges(load_motion_graph()))


def scene_of(**options):
    """All are on one prepared method, which stands or tours."""
    settings = WalkerSettings(method="metric", **options)
    method = replace(prepared("metric"), is_rating=settings.shown_transition > 0)
    return Walker(settings, Song(), Field({"metric": method}))


def buttons(scene):
    return {item.label: item.result for part in scene.panel(0) for item in part.items if isinstance(item, Button)}


def words(frame):
    return [shape.text for shape in frame.overlay if isinstance(shape, Label)]


def minding(joint):
    """Options under which only that joint's differences make a cut bad."""
    lines = [f"{'bad' if name == joint else 'good'} {name}=40" for name in JOINTS]
    return {"ratings": tuple(lines), "example_ratings": False}


def test_it_follows_drawn_paths_by_cut_steps_with_no_slide():
    errors, misses = np.transpose([followed(prepared("metric"), path) for path in drawn_paths(0)])
    assert errors.max() < 0.25
    assert misses.max() < ARRIVED
    strides = run_of(prepared("metric"), "0 path 0 0 0 4 3 6 6 3 6 -4").strides(2, 12)
    assert np.mean([isinstance(stride.step, Splice) for stride in strides]) > 0.7
    assert scores_of(strides).slide < 0.05


def test_its_steps_are_made_by_the_cuts_that_spare_the_joint_that_the_ratings_mind():
    cuts, costs = offers().cuts, []
    places = {tuple(frames): place for place, frames in enumerate(cuts.frames.tolist())}
    for options in (minding("knee"), minding("hip")):
        steps = prepared("metric", **options).moves.steps
        taken = [places[it.first.frames[it.cut], it.second.frames[BLEND]] for it in steps if isinstance(it, Splice)]
        costs.append(dict(zip(JOINTS, cuts.differences[taken].mean(axis=0), strict=True)))
    assert costs[0]["knee"] < 0.8 * costs[1]["knee"]
    assert costs[1]["hip"] < 0.8 * costs[0]["hip"]


def test_uniform_weights_choose_other_cuts():
    fitted, uniform = (prepared("metric", **options).moves for options in ({}, {"uniform_weights": True}))
    assert (np.abs(fitted.tracks - uniform.tracks).max(axis=1) > 0).sum() == prepared("metric").changed > 10


def test_a_cut_step_joins_the_same_poses_as_the_step_that_it_replaces():
    graph, offered = load_motion_graph(), offers()
    for index in np.random.default_rng(0).choice(len(offered.cuts), 12):
        cut, whole = offered.cuts.step(graph, index), Blend(graph, (int(offered.replaced[index]),))
        shapes = [np.diff(step.clip().world_positions()[[0, -1]], axis=1) for step in (cut, whole)]
        assert np.linalg.norm(shapes[0], axis=-1) == pytest.approx(np.linalg.norm(shapes[1], axis=-1), abs=0.005)
        assert cut.target == whole.target
        assert abs(cut.root_motion[-1, 2] - whole.root_motion[-1, 2]) < SAME_TURN + 1e-6


def test_where_no_cut_is_good_enough_the_steps_stay_whole():
    moves, cut_costs = offers().moves(load_motion_graph(), Metric(UNIFORM, 1e-6))
    assert not cut_costs
    assert [type(step) for step in moves.steps] == [Blend] * len(offers().edges)


def test_rating_in_the_panel_keeps_the_shown_cut_in_the_settings_and_shows_the_next():
    assert buttons(scene_of())["Rate transitions"].shown_transition == 1
    first = buttons(scene_of(shown_transition=1))["Bad"]
    second = buttons(scene_of(shown_transition=first.shown_transition, ratings=first.ratings))["Good"]
    ratings = read_ratings(second.ratings, with_examples=False)
    assert (second.shown_transition, ratings.is_bad.tolist()) == (3, [True, False])
    assert np.sqrt(ratings.differences) == pytest.approx(np.sqrt(offers().to_rate.differences[:2]), abs=0.051)
    assert buttons(scene_of(ratings=second.ratings))["Forget my ratings (2)"].ratings == ()


def test_a_rating_shows_at_once_and_the_steps_are_made_again_only_when_rating_stops():
    scene = scene_of(shown_transition=1)
    rated = scene_of(shown_transition=2, ratings=buttons(scene)["Good"].ratings)
    assert rated.settings.build_inputs() == scene.settings.build_inputs()
    assert "193 ratings" in words(rated.frame(1))
    stopped = buttons(rated)["Stop rating"]
    assert stopped.build_inputs() not in (rated.settings.build_inputs(), scene_of().settings.build_inputs())


def test_settings_with_a_bad_rating_are_refused():
    with pytest.raises(UserError, match="is no rating"):
        WalkerSettings(ratings=("good elbows=4",))


def test_the_cut_to_be_rated_plays_again_and_again_before_a_still_camera():
    scene, times = scene_of(shown_transition=5, overlay=False), (0.6, 1.4, 0.6 + 3 * LOOP)
    early, late, again = (scene.frame(time) for time in times)
    assert "Transition 5: good or bad?" in words(early)
    assert again.camera.target == pytest.approx(early.camera.target, abs=0.01)
    poses = [frame.models[-1].transforms for frame in (early, late, again)]
    assert np.abs(poses[0] - poses[2]).max() < 0.01 < 0.1 < np.abs(poses[0] - poses[1]).max()


def test_stepping_fits_to_one_more_rating_at_a_time():
    assert words(scene_of(search_step=1).frame(3)).count("1.00") == len(JOINTS)
    assert "Rating 40 of 192" in words(scene_of(search_step=40).frame(3))
    assert {"192 ratings", "Walking by fitted weights"} <= set(words(scene_of().frame(3)))


def test_it_is_explained_with_no_ratings_at_all():
    method = prepared("metric", example_ratings=False)
    scene = Walker(WalkerSettings(method="metric", example_ratings=False), Song(), Field({"metric": method}))
    assert "0 ratings" in words(scene.frame(3))
    assert method.changed == 0


def test_a_library_with_one_walk_is_told_what_to_add():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="walk at another speed"):
        Offers.of(graph, graph.edges_of_kind("walk")[:1])
