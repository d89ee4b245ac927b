"""The aim of the shadow map."""

import numpy as np
import pytest

from viewer.kit.stages import studio_lighting
from viewer.render.lighting import shadow_view_projection

SIZE = 1024


@pytest.mark.parametrize("seed", range(5))
def test_the_shadow_map_follows_its_subject_by_whole_texels(seed):
    random = np.random.default_rng(seed)
    centres, fixed_point = random.normal(0, 5, (2, 3)), np.append(random.normal(size=3), 1)
    matrices = [shadow_view_projection(studio_lighting(0.3, tuple(centre), 2), SIZE) for centre in centres]
    for matrix, centre in zip(matrices, centres, strict=True):
        assert np.abs(matrix[:3] @ np.append(centre, 1)).max() <= 1 / SIZE
    texels_moved = (matrices[1] - matrices[0]) @ fixed_point * SIZE / 2
    np.testing.assert_allclose(texels_moved, texels_moved.round(), atol=1e-6)
