"""Real videos through pose estimation, the footage filter and the overlay."""

import shutil
from functools import cache, partial
from itertools import islice

import numpy as np
import pytest
from PIL import Image, ImageOps

from scenes.dancer.footage import pose_estimation, vision_backend
from scenes.dancer.footage.filtering import extract_dancer, extract_dancer_and_keypoints
from scenes.dancer.footage.overlay import STATUS_LEGEND, write_overlay
from scenes.dancer.footage.pose_estimation import estimate_poses
from scenes.dancer.footage.poses import FrameStatus
from scenes.dancer.learning.motion_features import OPPOSITE_LIMBS, extract_motion_features, mean_speeds, valid_counts
from tests.support.files import clicks, onsets
from tests.support.footage import (
    BALANCER,
    DANCER,
    POSE_MODEL,
    encode_video,
    needs_real_videos,
    noise_texture,
    warp_image,
)
from viewer.errors import UserError
from viewer.media.video import read_frames
from viewer.music.song import load_song
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE

FPS, SIZE = 10, (518, 496)


@cache
def excerpt(start=5.0, frames=36):
    return [frame.pixels for frame in islice(read_frames(DANCER, start, fps=FPS), frames)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return encode_video(tmp_path_factory.mktemp("plain") / "plain.mp4", excerpt(), FPS)


def mean_distance(track, other):
    return np.linalg.norm(track.points - other.points, axis=-1).mean()


@needs_real_videos
def test_a_moving_camera_gives_nearly_the_same_track(plain, tmp_path, capfd):
    times, middle = np.arange(36) / FPS, 0.52 - 0.5j
    zoom_rolls = np.exp(-0.2 + 0.18 * np.sin(1.5 * times) + 0.05j * np.sin(3.5 * times))
    shifts = middle * (1 - zoom_rolls) + 0.15 * np.sin(2 * times) + 0.03j * np.sin(3 * times)
    wall = np.abs(np.arange(SIZE[0]) - 260)[:, None] > 170  # the studio is too bare to show a camera's move
    walled = (np.where(wall, noise_texture(0, SIZE)[..., None], pixels) for pixels in excerpt())
    shaken = encode_video(tmp_path / "shaken.mp4", list(map(warp_image, walled, zoom_rolls, shifts)), FPS)
    track, other = (extract_dancer(estimate_poses(video, POSE_MODEL)) for video in (plain, shaken))
    assert track.kept.all() and other.kept.all()
    assert mean_distance(track, other) < 0.06
    assert capfd.readouterr() == ("", "")


@needs_real_videos
def test_the_dancer_is_followed_beside_someone_who_stands(plain, tmp_path):
    pair = [np.hstack([still[:, 170:350], pixels]) for still, pixels in zip(excerpt(0.0), excerpt(), strict=True)]
    detections = estimate_poses(encode_video(tmp_path / "pair.mp4", pair, FPS), POSE_MODEL)
    assert np.median(np.isfinite(detections.poses).any(axis=2).sum(axis=1)) == 2
    track = extract_dancer(detections)
    assert track.kept.mean() > 0.9 and mean_distance(track, extract_dancer(estimate_poses(plain, POSE_MODEL))) < 0.06


@needs_real_videos
def test_the_real_dancer_s_features_on_a_supplied_grid_show_arms_at_work_and_survive_a_mirror(plain, tmp_path):
    mirror = encode_video(tmp_path / "mirror.mp4", [pixels[:, ::-1] for pixels in excerpt()], FPS)
    grid = np.arange(0.5, 3.1, 0.5)
    tracks = [extract_dancer(estimate_poses(video, POSE_MODEL)) for video in (plain, mirror)]
    own, mirrored = (extract_motion_features(track, grid[:-1], grid[1:]) for track in tracks)
    assert valid_counts(tracks[0], grid[:-1], grid[1:]).all()
    speeds = mean_speeds(own).mean(axis=0)
    assert speeds[:4].mean() > 1.5 * speeds[4:].mean()
    assert np.corrcoef(own.ravel(), mirrored[:, OPPOSITE_LIMBS].ravel())[0, 1] > 0.8


@needs_real_videos
def test_a_splice_is_cut_and_the_overlay_shows_it(tmp_path):
    other = [
        np.asarray(ImageOps.pad(Image.fromarray(frame.pixels), SIZE)) for frame in read_frames(BALANCER, 1, 496, FPS)
    ]
    video = encode_video(tmp_path / "a.mp4", [*excerpt()[:26], *other], FPS, sound=clicks([1], 3.3, SAMPLE_RATE))
    track, keypoints = extract_dancer_and_keypoints(detections := estimate_poses(video, POSE_MODEL))
    assert track.cuts == (26,)
    assert track.kept[:25].all() and not track.kept[25:].any()

    write_overlay(video, detections, out := tmp_path / "overlay.mp4")
    shown = [picture.pixels.astype(int) for picture in read_frames(out)]
    assert len(shown) == len(track.points)
    assert onsets(load_song(out).sound.samples()[:, 0] / FULL_SCALE, SAMPLE_RATE) == pytest.approx([1], abs=0.01)
    strip = shown[0][-48]
    assert strip[300] == pytest.approx(STATUS_LEGEND[FrameStatus.KEPT][2], abs=12)
    assert strip[-100] == pytest.approx(STATUS_LEGEND[FrameStatus.CUT][2], abs=12)
    knee = keypoints[10, 5].conj() * 620 + 16 + 16j  # the left one, in black trousers
    assert shown[10][round(knee.imag), round(knee.real)] == pytest.approx((255, 179, 77), abs=40)


@needs_real_videos
def test_a_stopped_run_resumes_and_a_cached_one_needs_no_mediapipe(tmp_path, monkeypatch):
    def progress(step, done, stop_at=2):
        if step.startswith("Watching"):
            seen.append(round(done * 12))
        if done > stop_at:
            raise KeyboardInterrupt

    monkeypatch.setattr(pose_estimation, "CHUNK_FRAMES", 4)
    monkeypatch.setattr(vision_backend, "default_model", lambda: POSE_MODEL)
    video, seen = encode_video(tmp_path / "a.mp4", excerpt()[:12], FPS), []
    with pytest.raises(KeyboardInterrupt):
        estimate_poses(video, None, partial(progress, stop_at=0.8))
    seen.clear()
    resumed = estimate_poses(video, None, progress)
    assert seen == [7, 8, 9, 10, 11]
    assert resumed.times == pytest.approx(np.arange(12) / FPS) and np.isfinite(resumed.poses[:, 0]).all()

    monkeypatch.delattr(vision_backend, "default_model")
    monkeypatch.setattr(vision_backend, "find_spec", lambda name: None)
    np.testing.assert_equal(estimate_poses(shutil.copy(video, tmp_path / "b.mp4")).poses, resumed.poses)
    with pytest.raises(UserError, match=r"pip install 'beatstage\[pose\]'"):
        estimate_poses(encode_video(tmp_path / "c.mp4", excerpt()[:2], FPS))
