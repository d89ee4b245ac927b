import numpy as np
import pytest

from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, HEIGHT
from viewer.scene.camera import Camera, Orbit
from viewer.scene.mannequin import mannequin
from viewer.scene.meshes import rounded, sphere, tube


def volume(mesh):
    a, b, c = mesh.vertices["position"][mesh.triangles.T]
    return quat.dot(a, np.cross(b, c)).sum() / 6


@pytest.mark.parametrize("axis", range(3))
def test_a_tube_is_closed_and_faces_outwards(axis):
    rings = np.array([[*np.eye(3)[axis] * along, 1, 1] for along in (0, 0.01, 1.99, 2)]) + np.array([3, 4, 5, 0, 0])
    mesh = tube("", rounded(rings, 1), axis, 64)
    assert [volume(mesh), volume(mesh.mirrored())] == pytest.approx([2 * np.pi] * 2, rel=0.01)


def test_a_spheres_normals_point_away_from_its_centre():
    vertices = sphere("", np.zeros(3), 2, 24).vertices
    assert quat.dot(vertices["normal"], vertices["position"] / 2).min() > 0.99


@pytest.mark.parametrize("mesh", [mannequin(), mannequin().coarse], ids=["fine", "coarse"])
def test_the_mannequin_stands_on_the_floor_and_each_side_wears_its_own_bones(mesh):
    vertices = mesh.vertices
    assert (vertices["position"][:, 1].min(), vertices["position"][:, 1].max()) == pytest.approx((0, HEIGHT), abs=0.006)
    np.testing.assert_allclose(vertices["weights"].sum(axis=1), 1, atol=1e-6)
    leaders = np.array(list(BONE))[vertices["bones"][:, 0].astype(int)]
    assert (vertices["position"][np.char.startswith(leaders, "right"), 0] < 0).all()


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
    orbit = Orbit().zoomed(2).follow_toggled(here)
    assert orbit.apply(there) == orbit.apply(here)
    assert orbit.follow_toggled(there).apply(there).target == there.target


def test_the_camera_cannot_be_turned_under_the_floor():
    assert Orbit().turned(Camera(), 0, -3).apply(Camera()).eye(1.5)[1] > 0
