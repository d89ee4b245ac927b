"""Culling never drops what is in the picture."""

import numpy as np
import pytest

from viewer.kit.figures import joint_mesh
from viewer.render.culling import CasterBounds
from viewer.scene.camera import Camera
from viewer.scene.frame import Model
from viewer.scene.meshes import compose_trs

VIEWPORT = (10, 20, 640, 360)


def ball_at(position):
    return Model(joint_mesh(), compose_trs(np.array([[position]]), scales=0.2), np.ones((1, 4)))


def to_ndc(model, view_projection):
    """The normalised device coordinates (vertices, 2) of a model that is in front of the camera."""
    world_positions = model.mesh.vertices["position"] * 0.2 + model.transforms[0, 0, :, 3]
    clip = world_positions @ view_projection[:, :3].T + view_projection[:, 3]
    return clip[:, :2] / clip[:, 3:]


@pytest.mark.parametrize("seed", range(5))
def test_a_model_is_culled_if_it_is_well_outside_the_view_and_never_if_it_is_inside(seed):
    random = np.random.default_rng(seed)
    view_projection = Camera((0, 0, 0), (2, 2), *random.uniform(0, 1.4, 2)).view_projection(1)
    balls = [ball_at(position) for position in random.uniform(-3, 3, (100, 3))]
    outside = CasterBounds(balls).outside(view_projection)
    is_culled = np.array([ball in outside for ball in balls])
    nearest = np.array([np.abs(to_ndc(ball, view_projection)).max(axis=1).min() for ball in balls])
    assert set(is_culled[nearest < 1]) == {False}
    assert set(is_culled[nearest > 1.3]) == {True}


def test_the_screen_rectangle_holds_the_models_closely():
    view_projection, balls = Camera().view_projection(16 / 9), [ball_at((-0.5, 1.0, 0)), ball_at((0.7, 1.4, 0))]
    left, bottom, width, height = CasterBounds(balls).screen_rectangle(view_projection, VIEWPORT)
    pixels = (np.vstack([to_ndc(ball, view_projection) for ball in balls]) + 1) / 2 * VIEWPORT[2:] + VIEWPORT[:2]
    margins = np.append(pixels.min(axis=0) - (left, bottom), (left + width, bottom + height) - pixels.max(axis=0))
    assert 0 <= margins.min() <= margins.max() < 12
