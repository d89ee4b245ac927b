"""The renderer keeps no state between pictures, holds shadows still, and keeps to OpenGL 3.3."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.support.desktop import MAIN
from tests.support.pictures import SIZE, difference
from tests.support.scenes import player
from viewer.export.offscreen import offscreen_renderer
from viewer.kit.stages import studio_lighting
from viewer.render.lights import shadow_view_projection
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Orbit

SHADOW_SIZE = 1024


@pytest.mark.parametrize("seed", range(5))
def test_the_shadow_map_follows_its_subject_by_whole_texels(seed):
    random = np.random.default_rng(seed)
    centres, fixed_point = random.normal(0, 5, (2, 3)), np.append(random.normal(size=3), 1)
    matrices = [shadow_view_projection(studio_lighting(0.3, tuple(centre), 2), SHADOW_SIZE) for centre in centres]
    for matrix, centre in zip(matrices, centres, strict=True):
        assert np.abs(matrix[:3] @ np.append(centre, 1)).max() <= 1 / SHADOW_SIZE
    texels_moved = (matrices[1] - matrices[0]) @ fixed_point * SHADOW_SIZE / 2
    np.testing.assert_allclose(texels_moved, texels_moved.round(), atol=1e-6)


def test_a_picture_depends_only_on_its_time():
    with offscreen_renderer(player(trails=1.0, onion_skins=1), Orbit(), SIZE, "medium") as render_at:
        first, other, again = render_at(20), render_at(90), render_at(20)
    np.testing.assert_array_equal(first, again)
    assert difference(first, other).max() > 100


def test_a_thousand_instances_are_drawn_and_a_released_mesh_comes_back():
    frame, context = player().frame(0), headless_context()
    figure, *rest = frame.models
    transforms = np.repeat(figure.transforms, 1000, axis=0)
    transforms[:-1, :, 1, 3] -= 50  # all but the last under the floor
    crowd = replace(figure, transforms=transforms, tints=np.ones((1000, 4)))
    renderer = Renderer(context, QUALITIES["low"])
    alone = renderer.render_pixels(frame, SIZE)
    renderer.release_meshes()
    assert difference(alone, renderer.render_pixels(replace(frame, models=[crowd, *rest]), SIZE)).max() < 24
    assert context.error == "GL_NO_ERROR"
    renderer.release()
    context.release()


def test_a_picture_is_drawn_under_the_stricter_framebuffer_rules_of_3_3(tmp_path):
    env = os.environ | {"MESA_EXTENSION_OVERRIDE": "-GL_ARB_ES2_compatibility"}
    command = [sys.executable, MAIN, "render", "player", "--out", tmp_path / "a.png", "--size", "64x48"]
    outcome = subprocess.run(command, env=env, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
