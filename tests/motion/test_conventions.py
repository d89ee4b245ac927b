"""The guesses at a skeleton's unit and up axis."""

import numpy as np
import pytest

from tests.support.rigs import write_dance
from viewer.math import quaternions as quat
from viewer.motion.conventions import TO_Y_UP, find_unit
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.take import load_take


@pytest.mark.parametrize("shift", [0, 0.2, 3])
def test_a_take_that_stands_along_z_with_a_rest_pose_along_y_is_z_up_wherever_it_is(tmp_path, shift):
    clip, turn = load_take(write_dance(tmp_path / "a.bvh")).clip, quat.from_euler(np.array([np.pi / 2]), "X")
    clip.rotations[:, 0] = quat.multiply(turn, clip.rotations[:, 0])
    clip.translations[:, 0] = clip.translations[:, 0] * (0, 1, 0) @ TO_Y_UP["z"] + (0, shift, 0)
    write_bvh(tmp_path / "b.bvh", clip)
    assert load_take(tmp_path / "b.bvh").up == "z"


@pytest.mark.parametrize("stated", [1.0, 0.0254 / 0.45])
@pytest.mark.parametrize("height", [0.3, 2.5])
def test_a_skeletons_stated_unit_wins_though_it_makes_a_doll_or_a_giant(tmp_path, stated, height):
    ((actor, bones),) = load_take(write_dance(tmp_path / "a.bvh")).humanoids()
    assert find_unit(actor.change_basis(np.eye(3), height / stated), bones, stated) == stated
