"""The camera's framing and rays, and the user's orbit."""

import numpy as np
import pytest

from viewer.scene.camera import Camera, Orbit


@pytest.mark.parametrize("seed", range(10))
def test_a_camera_shows_its_subject_at_any_shape_and_rays_return_to_their_pixel(seed):
    random = np.random.default_rng(seed)
    camera = Camera(tuple(random.normal(size=3)), tuple(random.uniform(0.5, 3, 2)), *random.uniform(0, 1.4, 2))
    aspect, pixel = random.uniform(0.4, 3), random.uniform(size=2)

    def on_screen(point):
        x, y, _, depth = camera.view_projection(aspect) @ [*point, 1]
        return np.array([x, y]) / depth

    corner = camera.target + np.array([*camera.half_size, 0]) @ camera.axes()
    assert on_screen(corner).max() == pytest.approx(1)
    origin, direction = camera.ray(*pixel, aspect)
    np.testing.assert_allclose(on_screen(origin + 3 * direction), (2 * pixel - 1) * (1, -1), atol=1e-9)


def test_a_parked_camera_stays_while_the_shot_moves_on():
    here, there = Camera(target=(0, 1, 0)), Camera(target=(5, 1, 0))
    orbit = Orbit().zoom_by(2).toggle_follow(here)
    assert orbit.apply(there) == orbit.apply(here)
    assert orbit.toggle_follow(there).apply(there).target == there.target


def test_the_camera_cannot_be_orbited_under_the_floor():
    assert Orbit().rotate_by(Camera(), 0, -3).apply(Camera()).eye(1.5)[1] > 0
