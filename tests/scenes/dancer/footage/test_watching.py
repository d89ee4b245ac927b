"""Real people through MediaPipe, the filter and the overlay."""

import hashlib
import shutil
import threading
import zipfile
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import cv2
import numpy as np
import pytest
import scipy
from PIL import Image, ImageOps

from scenes.dancer.footage import background, landmarks, pose_model, watching
from scenes.dancer.footage.board import VERDICTS
from scenes.dancer.footage.filtering import followed, main_dancer
from scenes.dancer.footage.overlay import write_overlay
from scenes.dancer.footage.track import Verdict
from scenes.dancer.footage.video import pictures
from scenes.dancer.footage.watching import watch
from scenes.dancer.learning import features
from tests.support.files import clicks, onsets, written
from tests.support.footage import BALANCER, DANCER, POSE_MODEL, needs_real_videos, write_pictures
from viewer.errors import DownloadNeeded, UserError
from viewer.music.song import load_song
from viewer.music.sound import FULL_SCALE, RATE
from viewer.progress import unwatched

FPS, SIZE = 10, (518, 496)


@cache
def excerpt(start=5.0, frames=36):
    return [picture.pixels for picture in islice(pictures(DANCER, start, fps=FPS), frames)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_pictures(tmp_path_factory.mktemp("plain") / "plain.mp4", excerpt(), FPS)


def texture(seed):
    noise = scipy.ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SIZE[::-1]), 4)
    return np.clip(128 + 40 * noise / noise.std(), 0, 255).astype(np.uint8)


def moved(pixels, turn, shift):
    """The picture in which place z has gone to `turn` z + `shift`."""
    matrix = [[turn.real, turn.imag, shift.real * SIZE[1]], [-turn.imag, turn.real, -shift.imag * SIZE[1]]]
    return cv2.warpAffine(pixels, np.array(matrix), SIZE, borderMode=cv2.BORDER_REPLICATE)


def apart(track, other):
    return np.linalg.norm(track.points - other.points, axis=-1).mean()


@pytest.mark.parametrize("seed", range(5))
def test_the_background_tells_the_cameras_move(seed):
    random, before, nobody = np.random.default_rng(seed), texture(seed), np.zeros((0, 13), complex)
    turn, shift = random.normal(0, 0.01, (2, 2)) @ [1, 1j] + [1, 0]
    assert background.camera_move(before, moved(before, turn, shift), nobody) == pytest.approx((turn, shift), abs=1e-3)
    assert np.isnan(background.camera_move(before, texture(seed + 9), nobody)).all()
    assert np.isnan(background.camera_move(before * 0, before * 0, nobody)).all()
    assert background.change(before, before // 2 + 100) < 0.05 < 0.5 < background.change(before, texture(seed + 9))


@needs_real_videos
def test_a_moving_camera_gives_nearly_the_same_track(plain, tmp_path, capfd):
    times, middle = np.arange(36) / FPS, 0.52 - 0.5j
    turns = np.exp(-0.2 + 0.18 * np.sin(1.5 * times) + 0.05j * np.sin(3.5 * times))
    shifts = middle * (1 - turns) + 0.15 * np.sin(2 * times) + 0.03j * np.sin(3 * times)
    wall = np.abs(np.arange(SIZE[0]) - 260)[:, None] > 170  # the studio is too bare to show a camera's move
    walled = (np.where(wall, texture(0)[..., None], pixels) for pixels in excerpt())
    shaken = write_pictures(tmp_path / "shaken.mp4", list(map(moved, walled, turns, shifts)), FPS)
    track, other = (main_dancer(watch(video, POSE_MODEL)) for video in (plain, shaken))
    assert track.kept.all() and other.kept.all()
    assert apart(track, other) < 0.06
    assert capfd.readouterr() == ("", "")


@needs_real_videos
def test_the_dancer_is_followed_beside_someone_who_stands(plain, tmp_path):
    pair = [np.hstack([still[:, 170:350], pixels]) for still, pixels in zip(excerpt(0.0), excerpt(), strict=True)]
    sightings = watch(write_pictures(tmp_path / "pair.mp4", pair, FPS), POSE_MODEL)
    assert np.median(np.isfinite(sightings.people).any(axis=2).sum(axis=1)) == 2
    track = main_dancer(sightings)
    assert track.kept.mean() > 0.9 and apart(track, main_dancer(watch(plain, POSE_MODEL))) < 0.06


@needs_real_videos
def test_the_real_dancer_s_features_on_a_supplied_grid_show_arms_at_work_and_survive_a_mirror(plain, tmp_path):
    mirror = write_pictures(tmp_path / "mirror.mp4", [pixels[:, ::-1] for pixels in excerpt()], FPS)
    grid = np.arange(0.5, 3.1, 0.5)
    tracks = [main_dancer(watch(video, POSE_MODEL)) for video in (plain, mirror)]
    own, mirrored = (features.measure(track, grid[:-1], grid[1:]) for track in tracks)
    assert features.are_seen(tracks[0], grid[:-1], grid[1:]).all()
    speeds = features.speeds_of(own).mean(axis=0)
    assert speeds[:4].mean() > 1.5 * speeds[4:].mean()
    assert np.corrcoef(own.ravel(), mirrored[:, features.MIRRORED].ravel())[0, 1] > 0.8


@needs_real_videos
def test_a_splice_is_cut_and_the_overlay_shows_it(tmp_path):
    other = [np.asarray(ImageOps.pad(Image.fromarray(it.pixels), SIZE)) for it in pictures(BALANCER, 1, 496, FPS)]
    video = write_pictures(tmp_path / "a.mp4", [*excerpt()[:26], *other], FPS, sound=clicks([1], 3.3, RATE))
    track, places = followed(sightings := watch(video, POSE_MODEL))
    assert track.cuts == (26,)
    assert track.kept[:25].all() and not track.kept[25:].any()

    write_overlay(video, sightings, track, out := tmp_path / "overlay.mp4")
    shown = [picture.pixels.astype(int) for picture in pictures(out)]
    assert len(shown) == len(track.points)
    assert onsets(load_song(out).sound.samples()[:, 0] / FULL_SCALE, RATE) == pytest.approx([1], abs=0.01)
    strip = shown[0][-48]
    assert strip[300] == pytest.approx(VERDICTS[Verdict.KEPT][2], abs=12)
    assert strip[-100] == pytest.approx(VERDICTS[Verdict.CUT][2], abs=12)
    knee = places[10, 5].conj() * 620 + 16 + 16j  # the left one, in black trousers
    assert shown[10][round(knee.imag), round(knee.real)] == pytest.approx((255, 179, 77), abs=40)


@needs_real_videos
def test_a_stopped_run_resumes_and_a_cached_one_needs_no_mediapipe(tmp_path, monkeypatch):
    def note(step, done, stop_at=2):
        if step.startswith("Watching"):
            seen.append(round(done * 12))
        if done > stop_at:
            raise KeyboardInterrupt

    monkeypatch.setattr(watching, "CHUNK", 4)
    monkeypatch.setattr(watching, "kept_model", lambda: POSE_MODEL)
    video, seen = write_pictures(tmp_path / "a.mp4", excerpt()[:12], FPS), []
    with pytest.raises(KeyboardInterrupt):
        watch(video, None, partial(note, stop_at=0.8))
    seen.clear()
    resumed = watch(video, None, note)
    assert seen == [7, 8, 9, 10, 11]
    assert resumed.times == pytest.approx(np.arange(12) / FPS) and np.isfinite(resumed.people[:, 0]).all()

    monkeypatch.delattr(watching, "kept_model")
    monkeypatch.setattr(landmarks, "find_spec", lambda name: None)
    np.testing.assert_equal(watch(shutil.copy(video, tmp_path / "b.mp4")).people, resumed.people)
    with pytest.raises(UserError, match=r"pip install 'beatstage\[pose\]'"):
        watch(write_pictures(tmp_path / "c.mp4", excerpt()[:2], FPS))


def test_a_wrong_model_is_named(tmp_path):
    video = write_pictures(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 2)
    with zipfile.ZipFile(other := tmp_path / "face.task", "w") as archive:
        archive.writestr("face_detector.tflite", "weights")
    (flipped := tmp_path / "flipped.task").write_bytes(other.read_bytes().replace(b"weights", b"weighty"))
    for model in (written(tmp_path / "page.task", "<html>"), flipped, other):
        with pytest.raises(UserError, match=f"{model.name}: this is damaged, or not a MediaPipe pose landmarker"):
            watch(video, model)


def test_the_model_is_fetched_once_and_checked(tmp_path, monkeypatch, home):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pose_model, "URL", f"http://127.0.0.1:{server.server_port}/pose.task")
    monkeypatch.setattr(pose_model, "SHA256", hashlib.sha256(b"model").hexdigest())
    try:
        with pytest.raises(UserError, match=r"answers 404.*--pose-model"):
            pose_model.fetched_model(unwatched)
        written(tmp_path / "pose.task", "other")
        with pytest.raises(UserError, match="checksum differs"):
            pose_model.fetched_model(unwatched)
        assert not list(home.glob("data/models/*"))
        written(tmp_path / "pose.task", "model")
        with pytest.raises(DownloadNeeded, match=r"from 127\.0\.0\.1"):
            pose_model.kept_model()
        model = pose_model.fetched_model(unwatched)
    finally:
        server.shutdown()
        server.server_close()
    assert pose_model.fetched_model(unwatched) == pose_model.kept_model() == model and model.read_text() == "model"
