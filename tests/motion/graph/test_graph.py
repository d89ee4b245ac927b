"""What holds for every graph: the built-in one, one from a single short walk, and ones from real mocap."""

import shutil

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tests.support.files import MOTION, needs_real_takes
from tests.support.graphs import leaving, played, random_walk, straight_on
from viewer.math import quaternions as quat
from viewer.motion.cleaning import peak_accelerations
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import FPS, LOCOMOTION_KINDS, STAND, strongly_connected
from viewer.motion.graph.props import BOX_AHEAD, BOX_SIZE, GRIP_FRACTION, SEAT_HEIGHT, box_in_hands, with_carrying_arms
from viewer.motion.humanoid import BALL_HEIGHT, BODY_BONES, BONE, FEET, SHINS, THIGHS, TOES, mirror_clip
from viewer.motion.root_motion import root_trajectory, to_root_space

REAL = {
    "accad": ("accad_female1", ["*A0[14]*", "*A11*", "*B01*", "*B02*Stand.bvh", "*B03*", "*B05*", "*B09*", "*B10*"]),
    "cmu": ("cmu_16", ["16.asf", "16_1[1357].amc", "16_3[156].amc"]),
}
_graphs = {}


@pytest.fixture(params=["own", "one walk", *(pytest.param(name, marks=needs_real_takes) for name in REAL)])
def graph(request, tmp_path):
    name = request.param
    if name not in _graphs:
        if name == "one walk":
            write_bvh(tmp_path / "walk.bvh", straight_on(load_motion_graph(), 5, 8))
        elif name in REAL:
            folder, patterns = REAL[name]
            for path in (path for pattern in patterns for path in (MOTION / "locomotion" / folder).glob(pattern)):
                shutil.copy(path, tmp_path)
        _graphs[name] = load_motion_graph(None if name == "own" else tmp_path)
    return _graphs[name]


def hub_pose(graph, hub):
    return graph.poses.at(graph.first_frames[np.flatnonzero(graph.sources == hub)[:1]] / FPS)


def hubs_named(graph, *names):
    return np.flatnonzero(np.isin(graph.hubs, names))


def test_every_edge_starts_and_ends_in_its_hubs_poses(graph):
    hubs = np.concatenate([hub_pose(graph, hub).world_positions() for hub in range(len(graph.hubs))])
    for frames, ends in ((graph.first_frames[:-1], graph.sources), (graph.first_frames[1:] - 1, graph.targets)):
        np.testing.assert_allclose(graph.poses.at(frames / FPS).world_positions(), hubs[ends], atol=5e-4)
    np.testing.assert_allclose(hubs[:, THIGHS[0], 2], hubs[:, THIGHS[1], 2], atol=1e-4)


def test_poses_are_at_the_origin_and_roots_start_there(graph):
    spots, headings = root_trajectory(graph.poses.at(np.arange(0, len(graph.poses), 7) / FPS))
    assert np.abs(spots).max() < 1e-4 and np.abs(headings).max() < 1e-3
    assert not graph.root_motion[graph.first_frames[:-1]].any()
    assert len(graph.root_motion) == len(graph.poses) == graph.first_frames[-1] < 25_000 and len(graph) < 700
    assert graph.costs.min() >= 0 and graph.costs.max() <= 1


def test_the_standing_hub_is_first_and_symmetric(graph):
    pose = hub_pose(graph, STAND)
    assert graph.hubs[STAND] == "stand" and graph.hubs.count("stand") == 1
    np.testing.assert_allclose(pose.world_positions(), mirror_clip(pose).world_positions(), atol=1e-3)


def test_kinds_join_the_hubs_that_they_name(graph):
    ends = {"start": ("stand", "walk"), "stop": ("walk", "stand"), "walk": ("walk", "walk")}
    ends |= dict.fromkeys(["idle", "turn", "step"], ("stand", "stand")) | {"seated": ("seated", "seated")}
    ends |= {"sit": ("stand", "seated"), "rise": ("seated", "stand")}
    ends |= {"lift": ("stand", "holding"), "set down": ("holding", "stand")}
    for kind, names in ends.items():
        found = {
            (graph.hubs[graph.sources[edge]], graph.hubs[graph.targets[edge]]) for edge in graph.edges_of_kind(kind)
        }
        assert found == {names}
    travel = graph.edges_of_kind(*LOCOMOTION_KINDS)
    assert strongly_connected(graph.sources[travel], graph.targets[travel], STAND).all()
    assert graph.durations[graph.edges_of_kind("walk", "run")].max() <= 2.5


@pytest.mark.parametrize("kind", ["idle", "seated"])
def test_idles_stay_put_and_come_in_many_lengths(graph, kind):
    edges = graph.edges_of_kind(kind)
    np.testing.assert_allclose(graph.displacements[edges], 0, atol=1e-5)
    assert (graph.durations[edges] >= 2).sum() >= 6 and graph.durations[edges].min() <= 0.75
    positions = played(graph, edges).world_positions()
    assert quat.length(positions[:, 0] - positions[0, 0]).max() < 0.065
    assert np.ptp(positions[:, TOES], axis=0).max() < 0.012
    assert np.ptp(positions[:, BONE["head"]], axis=0).max() > 0.03


def test_a_planner_can_steer_and_stop_from_every_hub(graph):
    for hub in hubs_named(graph, "stand", "walk", "run"):
        assert 15 <= len(leaving(graph, hub)) <= 70
    for hub in hubs_named(graph, "walk"):
        steps = [edge for edge in leaving(graph, hub, "walk") if graph.durations[edge] <= 0.85]
        angles = np.degrees(graph.displacements[steps, 2])
        for wanted in (0, 4, -4, 10, -10, 20, -20, 35, -35):
            assert np.abs(angles - wanted).min() < 2.1 + 0.11 * abs(wanted)
        assert np.hypot(*graph.displacements[leaving(graph, hub, "stop"), :2].T).min() < 0.8
    turns = np.sort([0, *np.degrees(graph.displacements[graph.edges_of_kind("turn"), 2])])
    assert np.diff(turns).max() < 25 and -turns[0] == pytest.approx(turns[-1]) == pytest.approx(180, abs=3)
    forward, left, _ = graph.displacements[graph.edges_of_kind("step")].T
    assert forward.min() < -0.1 and forward.max() > 0.4 and left.min() < -0.1 and left.max() > 0.1
    assert hubs_named(graph, "run").size


def test_a_random_walk_neither_slides_nor_sinks_nor_pops(graph):
    edges = random_walk(graph, 300, seed=1)
    positions = played(graph, edges).world_positions()
    feet = positions[:, FEET + TOES]
    is_low = feet[..., 1] < np.percentile(feet[..., 1], 10, axis=0) + 0.03
    is_low = is_low[1:] & is_low[:-1]
    is_down = sliding_window_view(np.pad(is_low, [(2, 2), (0, 0)]), 5, axis=0).all(axis=-1)
    is_still = quat.length(np.diff(feet[..., [0, 2]], axis=0)) * FPS < 0.08
    assert (is_down.any(axis=1) & ~(is_low & is_still).any(axis=1)).sum() < 0.02 * (~is_still).any(axis=1).sum()
    assert positions[:, TOES, 1].min() > BALL_HEIGHT - 0.01 and feet[..., 1].min() > 0
    assert quat.length(np.diff(positions[:, 0], axis=0)).max() * FPS < 4.2
    assert peak_accelerations(positions, FPS).max() < 190


def test_all_edges_meet_a_hub_at_one_velocity(graph):
    for hub in range(len(graph.hubs)):
        out, into = np.flatnonzero(graph.sources == hub)[::4], np.flatnonzero(graph.targets == hub)[::4]
        for edges, frames in ((out, slice(2)), (into, slice(-2, None))):
            steps = [np.diff(_in_hub(graph, edge, frames), axis=0) * FPS for edge in edges]
            assert np.ptp(steps, axis=0).max() < 0.03


def _in_hub(graph, edge, frames):
    return to_root_space(played(graph, [edge]).frames(frames), -1 if frames.start else 0).world_positions()[
        :, BODY_BONES
    ]


def test_sitting_puts_the_hips_on_the_seat_and_leaves_the_feet(graph):
    (sit,), (rise,) = graph.edges_of_kind("sit"), graph.edges_of_kind("rise")
    np.testing.assert_allclose(graph.displacements[[sit, rise]], [[-0.42, 0, 0], [0.42, 0, 0]], atol=0.005)
    assert 0.05 < hub_pose(graph, graph.targets[sit]).world_positions()[0, THIGHS[0], 1] - SEAT_HEIGHT < 0.1
    assert np.ptp(played(graph, [sit, rise]).world_positions()[:, TOES], axis=0).max() < 0.005


def test_the_box_is_gripped_on_the_floor_and_held_between_the_palms(graph):
    for kind, share in (("lift", GRIP_FRACTION), ("set down", 1 - GRIP_FRACTION)):
        (edge,) = graph.edges_of_kind(kind)
        centre, rotation = box_in_hands(played(graph, [edge]).pose_at(share * graph.durations[edge]))
        np.testing.assert_allclose(centre, (0, BOX_SIZE[1] / 2, BOX_AHEAD), atol=0.002)
        np.testing.assert_allclose(rotation, quat.IDENTITY, atol=0.002)
        np.testing.assert_allclose(graph.displacements[edge], 0, atol=1e-5)
    stand, holding = hub_pose(graph, STAND), hub_pose(graph, graph.hubs.index("holding"))
    np.testing.assert_allclose(np.abs(quat.dot(with_carrying_arms(stand.rotations), holding.rotations)), 1, atol=1e-5)
    np.testing.assert_allclose(stand.translations, holding.translations, atol=1e-5)
    hands = holding.world_positions()[0, [BONE["leftHand"], BONE["rightHand"]]]
    assert 0 < hands[0, 0] - hands[1, 0] - BOX_SIZE[0] < 0.05


def test_the_built_in_walk_and_run_move_as_people_do():
    graph = load_motion_graph()
    clips = [straight_on(graph, hub, 4) for hub in hubs_named(graph, "walk", "run")[::2]]
    speeds = [clip.translations[-1, 0, 2] * FPS / (len(clip) - 1) for clip in clips]
    np.testing.assert_allclose(speeds, [0.6, 0.95, 1.25, 1.55, 2.4, 3.4], atol=0.03)
    for speed, clip in zip(speeds, clips, strict=True):
        positions = clip.world_positions()
        is_flying = (positions[:, TOES, 1] > BALL_HEIGHT + 0.005).all(axis=1)
        knee = np.degrees(2 * np.arccos(abs(clip.rotations[0, SHINS[0], 3])))
        assert is_flying.mean() > 0.2 if speed > 2 else (not is_flying.any() and knee < 18)
        assert 0.01 < np.ptp(positions[:, 0, 1]) < 0.09
        hand, foot = (positions[:, BONE[bone], 2] - positions[:, 0, 2] for bone in ("leftHand", "leftFoot"))
        assert np.corrcoef(hand, foot)[0, 1] < -0.5
