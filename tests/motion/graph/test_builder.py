import numpy as np
import pytest

from tests.support.files import MOTION, PLAIN, needs_real_takes, written
from tests.support.graphs import leaving, played, straight_on
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.graph import builder
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import FPS, STAND
from viewer.motion.humanoid import BONE


def write_walk(path, head_tilt=0.0):
    clip = straight_on(load_motion_graph(), 5, 8)
    clip.rotations[:, BONE["head"]] = quat.about_axis(quat.X, head_tilt)
    write_bvh(path, clip)
    return path


def test_a_library_keeps_its_own_manner_and_names_what_it_lacks(tmp_path, warnings):
    write_walk(tmp_path / "crawl.bvh", head_tilt=0.5)  # names count for nothing
    written(tmp_path / "broken.bvh", "HIERARCHY\n")
    steps = []
    graph = load_motion_graph(tmp_path, lambda step, done: steps.append(step))
    assert {"idles", "turns on the spot", "small steps", "starts", "stops", "runs", "sitting"} < set(graph.borrowed)
    assert graph.hubs.count("walk") == 2 and load_motion_graph().borrowed == ()
    assert {"Studying crawl.bvh", "Joining the takes"} < set(steps)
    assert len(warnings()) == 1 and "broken.bvh" in warnings()[0]

    walks = graph.edges_of_kind("walk")
    heads = graph.poses.at((graph.first_frames[walks] + 8) / FPS).rotations[:, BONE["head"], 0]
    np.testing.assert_allclose(2 * np.arcsin(heads), 0.5, atol=0.1)
    by_bend = walks[np.argsort(np.abs(graph.displacements[walks, 2]))]
    assert graph.costs[by_bend[0]] < graph.costs[by_bend[8]] < graph.costs[by_bend[-1]]


def tilts(graph, *kinds):
    """The head's greatest in each edge of those kinds, and each one's turn in degrees."""
    edges, heads = (
        graph.edges_of_kind(*kinds),
        graph.poses.at(np.arange(len(graph.poses)) / FPS).rotations[:, BONE["head"], 0],
    )
    return 2 * np.arcsin(np.maximum.reduceat(heads, graph.first_frames[:-1])[edges]), np.abs(
        np.degrees(graph.displacements[edges, 2])
    )


def test_a_librarys_one_start_stop_and_run_serve_for_all_that_a_planner_needs(tmp_path):
    """The take nods between hubs, so that a built-in move blended to the same hubs is told from its own."""
    own, hub = load_motion_graph(), STAND
    idle = max(own.edges_of_kind("idle"), key=own.durations.__getitem__)
    edges = [idle]
    for target in (3, 4, 3, 4, 3, 4, 3, 10, 9, 10, 9, 10, 3, 4, 3, STAND):
        edges.append(
            min(
                (it for it in leaving(own, hub) if own.targets[it] == target),
                key=lambda it: abs(own.displacements[it, 2]),
            )
        )
        hub = target
    clip = played(own, [*edges, idle])
    along = np.concatenate([[0], *(np.linspace(0, 1, round(own.durations[it] * FPS) + 1)[1:] for it in [*edges, idle])])
    clip.rotations[:, BONE["head"]] = quat.about_axis(quat.X, 0.6 * np.sin(np.pi * along) ** 2)
    write_bvh(tmp_path / "take.bvh", clip)
    graph = load_motion_graph(tmp_path)
    assert not {"idles", "starts", "stops", "runs"} & set(graph.borrowed)
    for kind, widest in (("start", 80), ("stop", 40), ("run", 25)):
        heads, turns = tilts(graph, kind)
        assert heads[turns < widest + 10].min() > 0.3 and turns[heads > 0.3].max() > widest


@needs_real_takes
def test_a_real_librarys_idles_starts_stops_and_runs_are_used():
    graph = load_motion_graph(MOTION / "locomotion" / "accad_female1")
    assert graph.borrowed == ("turns on the spot", "small steps", "sharp turns", "sitting", "lifting a box")
    assert graph.hubs.count("run") == 2


def test_a_graph_is_built_once_until_a_take_changes(tmp_path, monkeypatch):
    own, builds = load_motion_graph(), []
    monkeypatch.setattr(builder, "build_graph", lambda takes, progress: builds.append(takes) or own)
    take = write_walk(tmp_path / "walk.bvh", head_tilt=0.11)
    first, again = load_motion_graph(tmp_path), load_motion_graph(tmp_path)
    assert len(builds) == 1 and first.hubs == again.hubs == own.hubs
    np.testing.assert_array_equal(again.poses.rotations, own.poses.rotations)
    write_walk(take, head_tilt=0.12)
    load_motion_graph(tmp_path)
    assert len(builds) == 2


@pytest.mark.parametrize("motion", ["standing", "backwards", "running"])
def test_a_library_with_no_walking_is_refused(tmp_path, motion):
    graph = load_motion_graph()
    clips = {
        "standing": played(graph, graph.edges_of_kind("idle")[:3]),
        "backwards": straight_on(graph, 5, 8).frames(slice(None, None, -1)),
        "running": straight_on(graph, graph.hubs.index("run"), 8),
    }
    write_bvh(tmp_path / "walk.bvh", clips[motion])
    with pytest.raises(UserError, match="walking forwards") as error:
        load_motion_graph(tmp_path)
    assert str(tmp_path) in str(error.value)


def test_a_library_with_no_humanoid_or_no_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match="No take in the library can be used"):
        load_motion_graph(PLAIN)
    with pytest.raises(UserError, match="no such folder"):
        load_motion_graph(tmp_path / "missing")
