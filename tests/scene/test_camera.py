"""The camera's framing and rays, and the user's orbit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.filming import on_screen
from viewer.scene.camera import Camera, Orbit
from viewer.scene.camera_track import CameraTrack


@pytest.mark.parametrize("seed", range(10))
def test_a_camera_shows_its_subject_at_any_shape_and_rays_return_to_their_pixel(seed):
    random = np.random.default_rng(seed)
    camera = Camera(tuple(random.normal(size=3)), tuple(random.uniform(0.5, 3, 2)), *random.uniform(0, 1.4, 2))
    camera = replace(camera, roll=random.normal() * (seed % 2))
    aspect, pixel = random.uniform(0.4, 3), random.uniform(size=2)

    def project(point):
        x, y, _, depth = camera.view_projection(aspect) @ [*point, 1]
        return np.array([x, y]) / depth

    corner = camera.target + np.array([*camera.half_size, 0]) @ camera.axes()
    assert project(corner).max() == pytest.approx(1)
    origin, direction = camera.ray(*pixel, aspect)
    np.testing.assert_allclose(project(origin + 3 * direction), (2 * pixel - 1) * (1, -1), atol=1e-9)


def test_a_parked_camera_stays_while_the_shot_moves_on():
    here, there = Camera(target=(0, 1, 0)), Camera(target=(5, 1, 0))
    orbit = Orbit().zoom_by(2).toggle_follow(here)
    assert orbit.apply(there) == orbit.apply(here)
    assert orbit.toggle_follow(there).apply(there).target == there.target


def test_the_camera_cannot_be_orbited_under_the_floor():
    assert Orbit().rotate_by(Camera(), 0, -3).apply(Camera()).eye(1.5)[1] > 0


def test_a_low_shot_keeps_its_pitch_and_zooms_out_over_the_floor():
    low = Camera(pitch=-0.2)
    assert Orbit().apply(low) == low
    assert Orbit().zoom_by(0.2).apply(low).eye(1.5)[1] == pytest.approx(low.eye(1.5)[1], abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_camera_and_its_track_move_with_the_world(seed):
    random = np.random.default_rng(seed)
    camera = Camera(tuple(random.normal(size=3)), (1, 2), *random.uniform(0.2, 1.2, 3), roll=random.normal())
    offset, scale, yaw = tuple(random.normal(size=3)), *random.uniform(0.5, 3, 2)
    point = camera.target + random.normal(0, 0.3, 3)
    moved_point = scale * Rotation.from_euler("y", yaw).apply(point) + offset
    track = CameraTrack.from_cameras(np.zeros(1), [camera])
    for moved in (camera.transformed(offset, scale, yaw), track.transformed(offset, scale, yaw).camera(0)):
        np.testing.assert_allclose(on_screen(moved, moved_point), on_screen(camera, point), atol=1e-5)
