import numpy as np
import pytest

from viewer.math import quaternions as quat
from viewer.math.ground import ground_steps
from viewer.motion.blending import align_times, cross_fade, inertialize, warp_path
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import FPS
from viewer.motion.humanoid import BODY_BONES, TOES
from viewer.motion.root_motion import apply_root_motion, extract_root_motion, transform_root


@pytest.fixture
def graph():
    return load_motion_graph()


def frames_of(graph, edge):
    return np.arange(*graph.first_frames[edge : edge + 2])


def clip_of(graph, edge):
    frames = frames_of(graph, edge)
    return apply_root_motion(graph.poses.at(frames / FPS), graph.root_motion[frames])


def steps(graph):
    """Walking steps between one pair of hubs, from the straightest to the sharpest turn."""
    walks = graph.edges_of_kind("walk")
    alike = walks[(graph.sources[walks] == 3) & (graph.targets[walks] == 4)]
    return alike[np.abs(graph.displacements[alike, 2]).argsort()]


def body(clip):
    return clip.world_positions()[:, BODY_BONES]


def slowest_foot(clip):
    """The speed of the planted foot at its worst, in metres a second."""
    return (ground_steps(clip.world_positions()[:, TOES]) * clip.fps).min(axis=1).max()


@pytest.mark.parametrize("is_smooth", [False, True])
def test_aligned_clips_reach_their_keys_together(is_smooth):
    random = np.random.default_rng(1)
    keys, weights = random.uniform(1, 9, (3, 5)).cumsum(axis=1), random.dirichlet(np.ones(3))
    mean = weights @ (keys - keys[:, :1])
    np.testing.assert_allclose(align_times(keys, weights, mean / mean[-1], is_smooth), keys)
    assert (np.diff(align_times(keys, weights, np.linspace(0, 1, 99), is_smooth)) > 0).all()


@pytest.mark.parametrize("weight", [0, 0.3, 0.5, 1])
def test_a_blend_turns_by_its_weights_keeps_a_foot_planted_and_ends_in_the_hub(graph, weight):
    edges, weights = steps(graph)[[0, -1]], [1 - weight, weight]
    frames = np.linspace(graph.first_frames[edges], graph.first_frames[edges + 1] - 1, 18, axis=1)
    blend = graph.blend(frames, weights, 17 / FPS)
    end = weights @ graph.displacements[edges]
    np.testing.assert_allclose(extract_root_motion(blend)[-1], end, atol=0.002)
    assert slowest_foot(blend) < 0.1
    hub = apply_root_motion(graph.poses.at(frames[0, -1:] / FPS), end[None])
    np.testing.assert_allclose(body(blend)[-1], body(hub)[0], atol=0.002)


def test_inertialization_starts_as_the_last_clip_ended_and_decays_to_the_new_one(graph):
    clip = clip_of(graph, steps(graph)[0])
    previous = transform_root(clip.frames(slice(0, 1)).resampled(np.zeros(2), FPS), 0.1, 0.03j)
    joined = inertialize(clip, previous, 0.35)
    np.testing.assert_allclose(body(joined)[0], body(previous)[1], atol=0.002)
    np.testing.assert_allclose(joined.world_positions()[-1, :10], clip.world_positions()[-1, :10], atol=0.002)
    assert quat.length(np.diff(joined.translations[:2, 0], axis=0)) < 0.6 * quat.length(
        np.diff(clip.translations[:2, 0], axis=0)
    )
    assert slowest_foot(joined) < 0.1


def test_a_cross_fade_between_two_parts_of_one_clip_is_that_clip(graph):
    clip = clip_of(graph, steps(graph)[0])
    faded = cross_fade(clip.frames(slice(12)), clip.frames(slice(5, None)), 7)
    np.testing.assert_allclose(body(faded), body(clip), atol=0.004)


@pytest.mark.parametrize("turn", [-0.3, 0.3])
def test_a_warped_path_turns_further_and_keeps_a_foot_planted(graph, turn):
    clip = clip_of(graph, steps(graph)[0])
    warped = warp_path(clip, turn)
    assert extract_root_motion(warped)[-1, 2] == pytest.approx(extract_root_motion(clip)[-1, 2] + turn, abs=1e-3)
    assert slowest_foot(warped) < 0.1
