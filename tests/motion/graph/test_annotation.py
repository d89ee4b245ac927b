from dataclasses import replace

import numpy as np
import pytest

from tests.support.files import MOTION, needs_real_takes
from tests.support.graphs import played, straight_on
from viewer.motion.graph.annotation import annotate_take
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import FPS
from viewer.motion.graph.props import with_carrying_arms
from viewer.motion.humanoid import humanoid_clip
from viewer.motion.library import LibraryEntry
from viewer.motion.root_motion import transform_root


def walk():
    return straight_on(load_motion_graph(), 5, 8)


def real(name):
    (clip,) = LibraryEntry(MOTION / "locomotion" / name, name, None).read()
    return annotate_take(clip.resampled(np.arange(0, clip.duration, 1 / FPS), FPS))


def test_walking_running_and_standing_are_told_apart():
    graph = load_motion_graph()
    walking, running = annotate_take(walk()), annotate_take(straight_on(graph, graph.hubs.index("run"), 8))
    standing = annotate_take(played(graph, graph.edges_of_kind("idle")[:4]))
    assert all(study.is_locomotion[3:-3].all() for study in (walking, running, standing))
    assert not walking.is_running.any() and running.is_running.all()
    assert walking.is_left_midstance.sum() == running.is_left_midstance.sum() == 3
    assert standing.is_standing[3:-3].all() and not walking.is_standing.any()


ODD = {
    "backwards": lambda clip: clip.frames(slice(None, None, -1)),
    "sideways": lambda clip: replace(clip, rotations=transform_root(clip, np.pi / 2, 0).rotations),
    "carrying": lambda clip: replace(clip, rotations=with_carrying_arms(clip.rotations)),
    "crouched": lambda clip: humanoid_clip(FPS, clip.rotations, clip.translations[:, 0] - (0, 0.25, 0)),
}


@pytest.mark.parametrize("change", ODD)
def test_other_ways_to_get_about_are_not_plain(change):
    assert not annotate_take(ODD[change](walk())).is_locomotion.any()


@needs_real_takes
@pytest.mark.parametrize("name", ["A11_CrawlForward", "A13_Skipping", "B20_WalkWithBox", "C07_RunBackwards"])
def test_real_crawls_and_the_like_are_left_out(name):
    assert not real(f"accad_female1/Female1_{name}.bvh").is_locomotion.any()


@needs_real_takes
@pytest.mark.parametrize("name", ["accad_female1/Female1_B17_WalkToHopToWalk1.bvh", "cmu_16/16_01.amc"])
def test_a_real_jump_is_cut_out_of_its_take(name):
    study = real(name)
    assert study.is_locomotion.any()
    assert not study.is_locomotion[study.clip.translations[:, 0, 1].argmax()]
