"""The hand's skin."""

from collections import Counter

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scenes.guitar.hand.skin import BIND_BONES, build_skin, skinning_matrices


def test_the_skin_is_one_closed_surface_that_rests_where_it_was_made():
    for mesh in (build_skin(), build_skin().coarse):
        edges = mesh.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        assert connected_components(coo_array((np.ones(len(edges)), edges.T)))[0] == 1
        assert Counter(map(tuple, edges.tolist())) == Counter(map(tuple, edges[:, ::-1].tolist()))
        assert mesh.vertices["weights"].sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert skinning_matrices(BIND_BONES, 1, BIND_BONES.wrist(1) - (0, 1, 0)) == pytest.approx(
        np.tile(np.eye(3, 4), (17, 1, 1)), abs=1e-6
    )
