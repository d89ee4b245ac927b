"""Camera tracks: read from other programs' files, and written and read back."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.filming import film, on_screen, performer
from tests.support.glb import validator_issues
from tests.support.models import GltfBuilder, corrupt_json
from viewer.errors import UserError
from viewer.export.glb import write_glb
from viewer.gltf.cameras import read_camera_track
from viewer.scene.camera import WIDE_ASPECT
from viewer.scene.camera_track import CameraTrack


def camera_file(**node):
    file = GltfBuilder()
    file.json["cameras"] = [{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}]
    file.json["nodes"] = [{"name": "Camera", "camera": 0, "translation": [0, 1, 4], **node}]
    return file


def read(file, folder):
    return read_camera_track(file.write(folder / "camera.gltf"))


def eyes(track, *times):
    return np.array([track.camera(time).eye(WIDE_ASPECT) for time in times])


def test_an_exported_film_is_valid_and_comes_back_with_its_cuts_and_lenses(tmp_path):
    filmed, times = film(performer(), shots=("10 to 14: close dutch orbit-left",)), np.arange(540) / 30
    cameras = [filmed.camera(time) for time in times]
    write_glb(tmp_path / "out.glb", "test", [], times, camera=CameraTrack.from_cameras(times, cameras))
    track, points = read_camera_track(tmp_path / "out.glb"), np.array([[0, 1.6, 0], [0.3, 1.2, -0.2], [-0.2, 1.4, 0.2]])
    cuts = np.array([segment.start for segment in filmed.segments[1:] if segment.start < times[-1]])
    assert track.times[track.is_cut] == pytest.approx(cuts, abs=1 / 30)
    between = times[:-1] + 0.013
    for time in [*times, *between[np.abs(between[:, None] - cuts).min(axis=1) > 1 / 30]]:
        np.testing.assert_allclose(
            on_screen(track.camera(time), points), on_screen(filmed.camera(time), points), atol=1e-3
        )
    assert validator_issues(tmp_path / "out.glb") == []


@pytest.mark.parametrize("seed", range(6))
def test_a_still_camera_keeps_its_place_and_axes_in_any_picture(tmp_path, seed):
    rotation = Rotation.random(None, seed) if seed else Rotation.from_euler("YX", [0.7, -np.pi / 2])
    camera = read(camera_file(rotation=rotation.as_quat().tolist(), scale=[3, 3, 3]), tmp_path).camera(5)
    np.testing.assert_allclose(camera.axes(), rotation.as_matrix().T, atol=1e-5)
    np.testing.assert_allclose([camera.eye(0.5), camera.eye(2)], [[0, 1, 4]] * 2, atol=1e-5)
    assert camera.field_of_view == 0.5


def test_a_camera_follows_a_parent_that_has_an_animation_of_its_own(tmp_path):
    file = camera_file()
    file.json["nodes"] = [{"name": "Still", "camera": 0}, *file.json["nodes"], {"name": "Pivot", "children": [1]}]
    file.animate([0, 2], {(2, "rotation"): Rotation.from_euler("y", [[0], [np.pi / 2]]).as_quat()})
    file.animate([0, 2], {(1, "translation"): [[0, 1, 4], [0, 3, 4]]})
    track = read(file, tmp_path)
    np.testing.assert_allclose(eyes(track, -1, 1, 9), [[0, 1, 4], [8**0.5, 2, 8**0.5], [4, 3, 0]], atol=1e-3)
    assert not track.is_cut.any()


def test_stepped_keys_and_leaps_in_baked_ones_are_cuts(tmp_path):
    stepped = camera_file().animate([0, 1], {(0, "translation"): [[0, 1, 4], [2, 1, 4]]}, interpolation="STEP")
    assert eyes(read(stepped, tmp_path), 0.995, 1)[:, 0] == pytest.approx([0, 2], abs=1e-5)
    frames = np.arange(48)
    baked = camera_file().animate(frames / 24, {(0, "translation"): np.outer(frames / 100 + (frames >= 24), [1, 0, 0])})
    assert eyes(read(baked, tmp_path), 0.5 / 24, 23.5 / 24, 1)[:, 0] == pytest.approx([0.005, 0.23, 1.24], abs=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"nodes": [{"name": "Cube"}]}, "it has no camera"),
        ({"cameras": [{"type": "orthographic", "orthographic": {}}]}, "orthographic"),
        ({"cameras": [{"type": "perspective", "perspective": {"yfov": 45}}]}, "field of view"),
    ],
)
def test_a_file_with_no_usable_camera_says_why(tmp_path, change, cause):
    file = camera_file()
    file.json |= change
    with pytest.raises(UserError, match=cause):
        read(file, tmp_path)


def test_a_damaged_file_is_read_or_refused(tmp_path):
    path = camera_file().animate([0, 1], {(0, "translation"): [[0, 1, 4], [2, 1, 4]]}).write(tmp_path / "camera.gltf")
    text, refusals = path.read_text(), 0
    for seed in range(150):
        path.write_text(json.dumps(corrupt_json(json.loads(text), np.random.default_rng(seed))))
        try:
            assert np.isfinite(read_camera_track(path).camera(0.5).view_projection(1)).all()
        except UserError:
            refusals += 1
    assert 0 < refusals < 150
