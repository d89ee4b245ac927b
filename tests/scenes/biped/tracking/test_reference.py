from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from scenes.biped.tracking import reference as ref
from scenes.biped.tracking.reference import (
    SAMPLES,
    average_strides,
    builtin_cycle,
    builtin_walk,
    find_strides,
    read_cycle,
)
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.humanoid import FEET, humanoid_clip
from viewer.motion.root_motion import transform_root

walk, walk_cycle = cache(builtin_walk), cache(builtin_cycle)


def cycle_of(clip):
    return average_strides(find_strides(clip))


def matches_the_walk(cycle, within=0.05):
    poses, expected = (it.clip.world_positions() for it in (cycle, walk_cycle()))
    return np.abs(poses - expected).max() < within and cycle.speed == pytest.approx(walk_cycle().speed, rel=within)


def test_a_cycle_repeats_and_its_phase_starts_as_the_left_heel_lands():
    positions = walk_cycle().clip.world_positions()
    assert positions[-1] == pytest.approx(positions[0], abs=1e-5)
    ahead = positions[:-1, FEET, 2] - positions[:-1, :1, 2]
    assert np.abs((ahead.argmax(axis=0) - (0, SAMPLES) + SAMPLES) % (2 * SAMPLES) - SAMPLES).max() <= 2
    assert walk_cycle().speed == pytest.approx(1.2, abs=0.05)


def test_it_is_the_same_wherever_the_take_is_whichever_way_it_goes_and_through_noise():
    random = np.random.default_rng(0)
    for _ in range(4):
        clip = transform_root(walk(), random.uniform(-np.pi, np.pi), complex(*random.normal(0, 5, 2)))
        rotations = quat.normalise(clip.rotations + random.normal(0, 0.002, clip.rotations.shape))
        clip = humanoid_clip(clip.fps, rotations, clip.translations[:, 0] + random.normal() * quat.Y)
        assert matches_the_walk(cycle_of(clip.frames(slice(random.integers(30), None))))


def test_one_stride_that_loops_on_the_spot_is_a_walk():
    seconds = walk_cycle().step_durations.sum()
    loop = walk().resampled(np.linspace(1, 1 + seconds, 31), 30 / seconds)
    hips = loop.translations[:, 0] - np.outer(np.linspace(0, seconds * walk_cycle().speed, 31), quat.Z)
    assert matches_the_walk(cycle_of(humanoid_clip(loop.fps, loop.rotations, hips)), within=0.08)


def test_a_file_is_read_at_the_rate_that_is_given(tmp_path):
    write_bvh(path := tmp_path / "walk.bvh", walk().change_basis(np.eye(3), 100))
    assert matches_the_walk(read_cycle(path))
    assert read_cycle(path, 0.8 * walk().fps).speed == pytest.approx(0.8 * walk_cycle().speed, rel=0.03)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda clip: clip.frames(slice(None, None, -1)), r"\d\.\d s, where it goes backwards"),
        (lambda clip: replace(clip, fps=2.2 * clip.fps), r"\d\.\d s, where it is too fast.*--motion-fps"),
        (lambda clip: clip.resampled(np.zeros(61), 30), r"2\.0 s, where it ends before a third footfall"),
        (lambda clip: clip.frames(slice(1)), r"0\.0 s, where it ends"),
    ],
)
def test_a_take_that_is_no_walk_is_refused_with_the_time_and_the_cause(tmp_path, spoil, cause):
    write_bvh(path := tmp_path / "odd.bvh", spoil(walk()).change_basis(np.eye(3), 100))
    with pytest.raises(UserError, match=rf"odd\.bvh: tracking fails at {cause}"):
        read_cycle(path)


def test_a_change_of_speed_keeps_the_stride_and_the_speed_in_agreement():
    def slip(table):
        return np.ptp(table[:, ref.ANKLE_AHEAD]) * table[:, ref.TEMPO].mean() / table[:, ref.SPEED].mean()

    assert slip(ref.target_table(walk_cycle(), 0.5)) == pytest.approx(slip(ref.target_table(walk_cycle())))
