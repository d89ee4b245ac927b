"""The shapes of sets face outwards, and copies of them keep true normals."""

import numpy as np
import pytest

from viewer.math import quaternions as quat
from viewer.performance.stages.modelling import WHITE, boxes, revolve, struts


def face_normals(mesh):
    a, b, c = mesh.vertices["position"][mesh.triangles.T].astype(float)
    return np.cross(b - a, c - a)


def volume(mesh):
    """Of a closed mesh. It is negative if the faces are inside out."""
    return (face_normals(mesh) * mesh.vertices["position"][mesh.triangles[:, 0]]).sum() / 6


@pytest.mark.parametrize("seed", range(5))
def test_boxes_have_their_volume_and_their_faces_normals_wherever_they_stand(seed):
    random = np.random.default_rng(seed)
    sizes = random.uniform(0.1, 3, (4, 3))
    mesh = boxes(random.normal(0, 3, (4, 3)), sizes, WHITE, random.uniform(-4, 4, 4))
    assert volume(mesh) == pytest.approx(sizes.prod(axis=1).sum(), rel=1e-3)
    assert mesh.vertices["normal"][mesh.triangles[:, 0]] == pytest.approx(quat.normalise(face_normals(mesh)), abs=1e-3)


def test_a_profile_that_rises_makes_a_solid_of_revolution():
    assert volume(revolve([(0, 0), (2, 0), (2, 3), (0, 3)], WHITE, 200)) == pytest.approx(np.pi * 4 * 3, rel=1e-3)


@pytest.mark.parametrize("end", [(0, 1, 0), (0, -2, 0), *np.random.default_rng(0).normal(size=(4, 3))])
def test_a_strut_is_a_tube_from_its_start_to_its_end(end):
    mesh, axis = struts((0, 0, 0), end, 0.05, WHITE), quat.normalise(np.array(end, float))
    positions = mesh.vertices["position"]
    assert np.sort(positions @ axis)[[0, -1]] == pytest.approx([0, np.linalg.norm(end)], abs=1e-5)
    assert quat.project_on_plane(positions, axis) == pytest.approx(0.05 * mesh.vertices["normal"], abs=1e-5)
    assert (quat.dot(face_normals(mesh), mesh.vertices["normal"][mesh.triangles[:, 0]]) > 0).all()
