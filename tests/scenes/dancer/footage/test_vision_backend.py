"""The pose model's file, and the measures of motion between images."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from scenes.dancer.footage import vision_backend
from scenes.dancer.footage.pose_estimation import estimate_poses
from scenes.dancer.footage.vision_backend import estimate_camera_motion, image_difference
from tests.support.files import written
from tests.support.footage import encode_video, noise_texture, warp_image
from viewer.errors import DownloadNeeded, UserError
from viewer.progress import no_progress

SIZE = (518, 496)


@pytest.mark.parametrize("seed", range(5))
def test_camera_motion_is_found_from_the_background(seed):
    random, before, nobody = np.random.default_rng(seed), noise_texture(seed, SIZE), np.zeros((0, 13), complex)
    zoom_roll, shift = random.normal(0, 0.01, (2, 2)) @ [1, 1j] + [1, 0]
    after, unrelated = warp_image(before, zoom_roll, shift), noise_texture(seed + 9, SIZE)
    assert estimate_camera_motion(before, after, nobody) == pytest.approx((zoom_roll, shift), abs=1e-3)
    assert np.isnan(estimate_camera_motion(before, unrelated, nobody)).all()
    assert np.isnan(estimate_camera_motion(before * 0, before * 0, nobody)).all()
    assert image_difference(before, before // 2 + 100) < 0.05 < 0.5 < image_difference(before, unrelated)


def test_a_wrong_model_is_named(tmp_path):
    video = encode_video(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 2)
    with zipfile.ZipFile(other := tmp_path / "face.task", "w") as archive:
        archive.writestr("face_detector.tflite", "weights")
    (flipped := tmp_path / "flipped.task").write_bytes(other.read_bytes().replace(b"weights", b"weighty"))
    for model in (written(tmp_path / "page.task", "<html>"), flipped, other):
        with pytest.raises(UserError, match=f"{model.name}: this is damaged, or not a MediaPipe pose landmarker"):
            estimate_poses(video, model)


def test_the_model_is_fetched_once_and_checked(tmp_path, monkeypatch, home):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(vision_backend, "MODEL_URL", f"http://127.0.0.1:{server.server_port}/pose.task")
    monkeypatch.setattr(vision_backend, "MODEL_SHA256", hashlib.sha256(b"model").hexdigest())
    try:
        with pytest.raises(UserError, match=r"answers 404.*--pose-model"):
            vision_backend.download_model(no_progress)
        written(tmp_path / "pose.task", "other")
        with pytest.raises(UserError, match="checksum differs"):
            vision_backend.download_model(no_progress)
        assert not list(home.glob("data/models/*"))
        written(tmp_path / "pose.task", "model")
        with pytest.raises(DownloadNeeded, match=r"from 127\.0\.0\.1"):
            vision_backend.default_model()
        model = vision_backend.download_model(no_progress)
    finally:
        server.shutdown()
        server.server_close()
    assert vision_backend.download_model(no_progress) == vision_backend.default_model() == model
    assert model.read_text() == "model"


def test_mediapipe_starts_with_a_proxy_that_reaches_nothing(tmp_path, monkeypatch):
    """A stand-in for MediaPipe fails to load, and gives the proxy settings that it saw as the reason."""
    names = "https_proxy", "all_proxy", "no_proxy", "NO_PROXY"
    written(tmp_path / "mediapipe.py", f"import os; raise ImportError('|'.join(os.environ[name] for name in {names}))")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for name in names:
        monkeypatch.setenv(name, "*")
    with pytest.raises(UserError, match=r"cannot start \(none://none\|none://none\|\|\)"):
        vision_backend.PoseEstimator(tmp_path / "pose.task")
