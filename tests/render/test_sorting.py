"""Translucent things blend in linear light, from back to front, in whatever order they are listed."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from tests.support.rendering import FRONT, SQUARE, glowing, light_of, middle, placed
from viewer.render.glsl import UserShader
from viewer.render.sorting import MAX_INTERLEAVED
from viewer.scene.frame import Ribbon

PANES = {-1: (1, 0, 0, 0.5), 0: (0, 1, 0, 0.5), 1: (0, 0, 1, 0.5)}  # by z


@pytest.fixture(scope="module")
def panes(tmp_path_factory):
    """Makes a model of some of the panes, with a shader such as a user would write."""
    source = '#include "surface.glsl"\nvoid main() { pixel = vec4(finish(surface.colour.rgb), surface.colour.a); }'
    shader = UserShader.read(tmp_path_factory.mktemp("a") / "pane", lambda it: source if it.suffix == ".frag" else None)

    def make(*depths, tints=None):
        tints = [PANES[z] for z in depths] if tints is None else tints
        return placed(SQUARE, [(0, 0, z) for z in depths], tints, shader=shader, translucent=True)

    return make


def test_half_of_a_bright_pane_over_a_dim_wall_is_their_mean(draw, panes):
    pixels = draw(panes(1, tints=(1.5, 0, 0.1, 0.5)), glowing(0.1))
    assert light_of(middle(pixels)) == pytest.approx([0.8, 0.05, 0.1], rel=0.03)


@pytest.mark.parametrize("order", [*permutations(PANES)])
def test_the_nearest_pane_is_on_top_among_models_and_instances_and_from_behind(draw, panes, order):
    for models in ([panes(z) for z in order], [panes(*order)], [panes(*order[:2]), panes(order[2])]):
        assert light_of(middle(draw(*models))) == pytest.approx([0.125, 0.25, 0.5], rel=0.03)
    turned = replace(panes(*order), mesh=replace(SQUARE.mirror((1, 1, -1)), key="away"))
    seen = light_of(middle(draw(turned, camera=replace(FRONT, yaw=np.pi))))
    assert seen == pytest.approx([0.5, 0.25, 0.125], rel=0.03)


def test_very_many_instances_are_still_sorted_among_themselves(draw, panes):
    random = np.random.default_rng(0)
    depths = random.permutation(np.linspace(-1, 1, MAX_INTERLEAVED + 10))
    tints = np.column_stack([random.random((len(depths), 3)), np.full(len(depths), 0.4)])
    weights = 0.4 * 0.6 ** np.argsort(np.argsort(-depths))
    assert light_of(middle(draw(panes(*depths, tints=tints)))) == pytest.approx(weights @ tints[:, :3], rel=0.03)


@pytest.mark.parametrize(("z", "is_seen"), [(-1, False), (1, True)])
def test_a_ribbon_is_sorted_with_the_models(draw, panes, z, is_seen):
    ribbon = Ribbon(np.array([(-1.0, 0, z), (1, 0, z)]), np.ones((2, 4)), np.ones(2))
    assert (middle(draw(panes(0, tints=(0, 0, 0, 1)), ribbons=[ribbon])).min() > 100) == is_seen
