"""The mesh primitives."""

import numpy as np
import pytest

from viewer.math import quaternions as quat
from viewer.scene.meshes import round_profile, sphere, tube


def volume(mesh):
    a, b, c = mesh.vertices["position"][mesh.triangles.T]
    return quat.dot(a, np.cross(b, c)).sum() / 6


@pytest.mark.parametrize("axis", range(3))
def test_a_tube_is_closed_and_faces_outwards(axis):
    rings = np.array([[*np.eye(3)[axis] * along, 1, 1] for along in (0, 0.01, 1.99, 2)]) + np.array([3, 4, 5, 0, 0])
    mesh = tube("", round_profile(rings, 1), axis, 64)
    assert [volume(mesh), volume(mesh.mirror())] == pytest.approx([2 * np.pi] * 2, rel=0.01)


def test_a_spheres_normals_point_away_from_its_centre():
    vertices = sphere("", np.zeros(3), 2, 24).vertices
    assert quat.dot(vertices["normal"], vertices["position"] / 2).min() > 0.99
