"""The mannequin's shape and skin weights."""

import numpy as np
import pytest

from viewer.kit.figures import mannequin
from viewer.motion.humanoid import BONE, HEIGHT


@pytest.mark.parametrize("mesh", [mannequin(), mannequin().coarse], ids=["fine", "coarse"])
def test_the_mannequin_stands_on_the_floor_and_each_side_is_bound_to_its_own_bones(mesh):
    vertices = mesh.vertices
    assert (vertices["position"][:, 1].min(), vertices["position"][:, 1].max()) == pytest.approx((0, HEIGHT), abs=0.006)
    np.testing.assert_allclose(vertices["weights"].sum(axis=1), 1, atol=1e-6)
    heaviest_bones = np.array(list(BONE))[vertices["bones"][:, 0].astype(int)]
    assert (vertices["position"][np.char.startswith(heaviest_bones, "right"), 0] < 0).all()
