"""The dancer scene with `--follow`. The test videos brighten with time, and their poses are projected from moves."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from scenes import SCENES
from scenes.dancer.following.proxy import load_proxy
from scenes.dancer.footage import pose_estimation
from scenes.dancer.footage.poses import MISSING, Detections, PoseTrack
from scenes.dancer.scene import Dancer
from scenes.dancer.settings import DancerSettings
from tests.support.files import MOTION
from tests.support.following import matches_by_count, render_take
from tests.support.footage import DANCER, POSE_MODEL, encode_video, needs_real_videos
from tests.support.moves import posed_routine
from tests.support.music import steady_beats, write_groove
from tests.support.scenes import InstantJob, dancer
from tests.support.simulated_audio import SimulatedAudio
from viewer.app.host import SceneHost
from viewer.app.opening import setup_for_files
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.music.song import load_song
from viewer.progress import no_progress
from viewer.render.opengl import headless_context
from viewer.render.quality import QUALITIES
from viewer.render.renderer import Renderer
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Label, Picture

FPS, SECONDS = 15, 8


def green(time):
    return 30 + 25 * time


def write_video(path, sound=None):
    colours = [(0, green(frame / FPS), 0) for frame in range(FPS * SECONDS)]
    return encode_video(path, [np.full((72, 128, 3), colour, np.uint8) for colour in colours], FPS, sound=sound)


@pytest.fixture(scope="module")
def silent(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("videos") / "silent.mp4")


@pytest.fixture
def music(tmp_path):
    return write_groove(tmp_path / "song.wav", steady_beats(120, 12))


@pytest.fixture
def video(tmp_path, music):
    return write_video(tmp_path / "clip.mp4", load_song(music).sound.samples()[: SECONDS * 48000, 0] / 32768)


@pytest.fixture
def poses(monkeypatch):
    points = PoseTrack.project(posed_routine(["point", "hitchhike"], 120, FPS).world_positions(), FPS, 0.5).points
    poses = (points @ (1, 1j) * 0.4 + 0.8 - 0.9j)[:, None]
    monkeypatch.setattr(pose_estimation, "estimate_poses", lambda *_: Detections.from_poses(poses, FPS))
    return poses


def caption(frame):
    return " ".join(shape.text for shape in frame.overlay if isinstance(shape, Label))


def test_a_video_brings_its_song_and_its_match_is_named(poses, video):
    scene = dancer(follow=video, style="disco")
    assert scene.duration == pytest.approx(SECONDS, abs=0.1)
    assert 60 / scene.song.beats.period == pytest.approx(120, rel=0.02)
    assert [caption(scene.frame(time)) for time in (2, 6)] == ["point matched", "hitchhike matched"]
    assert scene.frame(2).camera.yaw == scene.frame(7).camera.yaw == 0


@pytest.mark.parametrize(("size", "pixel"), [("320x180", (90, 80)), ("180x320", (50, 90))])
def test_a_still_shows_the_video_at_its_own_time(beatstage, poses, silent, tmp_path, size, pixel):
    flags = ("--follow", silent, "--style", "disco", "--size", size, "--quality", "low", "--at", 5)
    outcome = beatstage("render", "dancer", *flags, "--out", tmp_path / "still.png")
    assert outcome.status == 0
    assert "silent.mp4 has no sound, so it is counted on the dancer's motion" in outcome.err
    assert np.array(Image.open(tmp_path / "still.png"))[pixel][:3] == pytest.approx((0, green(5), 0), abs=5)


def test_a_given_song_replaces_the_sound_and_outlasts_the_video(poses, silent, music):
    scene = dancer(follow=silent, music=music, style="disco")
    assert scene.duration == load_song(music).duration
    assert "the video is over" in caption(scene.frame(10))


def test_a_video_of_nobody_is_refused(beatstage, poses, silent, tmp_path):
    poses[:] = MISSING
    outcome = beatstage("export", "dancer", "--follow", silent, "--out", tmp_path / "dance.npz")
    assert outcome.status == 1
    assert "no person can be seen" in outcome.err
    assert not (tmp_path / "dance.npz").exists()


def test_a_dropped_video_replaces_the_song_unless_one_comes_with_it(silent, music, tmp_path):
    before = Setup(Dancer, DancerSettings(music=music, beats=tmp_path / "song.beats", rerolls=(3.0,)))
    assert setup_for_files([silent], [before]).settings == DancerSettings(follow=silent)
    both = setup_for_files([music, silent], [Setup.default(scene) for scene in SCENES])
    assert both.settings == DancerSettings(follow=silent, music=music)
    assert both.settings.with_file("follow", None) == DancerSettings(music=music)
    write_setup(tmp_path / "show.toml", both)
    assert read_setup(tmp_path / "show.toml", SCENES).settings == both.settings


def test_corrected_beats_are_kept_for_their_video_alone(poses, video, silent):
    host, corrected = SceneHost(SimulatedAudio().transport, InstantJob), steady_beats(90, SECONDS)
    host.open(Setup(Dancer, DancerSettings(follow=video, style="disco")))
    host.poll()
    host.correct_beats(corrected)
    host.poll()
    assert np.diff(host.scene.dance.warp.times) == pytest.approx(60 / 90)
    assert dancer(follow=video, style="disco").song.beats.period == pytest.approx(60 / 90)
    assert host.setup.with_settings(replace(host.scene.settings, follow=silent)).beats is None


def test_the_proxy_gives_any_time_in_any_order_and_is_made_again_if_damaged(silent):
    proxy = load_proxy(silent, no_progress)
    proxy.file.write_bytes(proxy.file.read_bytes().replace(b"JFIF", b"oops"))
    proxy, times = load_proxy(silent, no_progress), np.array([6, 1, 99, 3.4, -2, 6])
    shown = [proxy.at(time)[..., 1].mean() for time in times]
    assert shown == pytest.approx(green(np.clip(times, 0, SECONDS - 1 / FPS)), abs=3)


def test_pictures_keep_their_shape_and_leave_no_texture_behind():
    context = headless_context()
    renderer = Renderer(context, QUALITIES["low"])
    textures = renderer._overlay._canvas._textures
    renderer.render_pixels(Frame(overlay=[Label("", (0, 0))]), (200, 100))
    before = len(textures)
    for level, side in [(50, 9), (90, 9), (130, 501), (170, 33)]:
        picture = Picture(np.full((side, side, 3), level, np.uint8), (0, 0), (1, 1))
        row = renderer.render_pixels(Frame(overlay=[picture]), (200, 100))[50, :, 0]
        assert row.tolist() == [0] * 50 + [level] * 100 + [0] * 50
        assert len(textures) == before + 1
    renderer.render_pixels(Frame(), (200, 100))
    assert len(textures) == before
    renderer.release()
    context.release()


def test_a_shifted_camera_has_its_target_off_centre():
    camera = Camera(yaw=0.4, shift=(0.25, -0.1))
    x, y, _, depth = camera.view_projection(1.6) @ (*camera.target, 1)
    assert (x / depth, y / depth) == pytest.approx((0.5, -0.2))
    assert camera.ray(0.75, 0.6, 1.6)[1] == pytest.approx(-camera.axes()[2])


@needs_real_videos
def test_a_rendered_video_of_a_take_picks_that_take(tmp_path, warnings):
    (library := tmp_path / "library").mkdir()
    for name in ("05_02.bvh", "05_04.bvh", "05_08.bvh"):
        (library / name).symlink_to(MOTION / "dance" / "cmu_05_modern" / name)
    # From the other side it shows so much of its back that a few pixels decide between the take and its mirror.
    video = render_take(library / "05_08.bvh", tmp_path / "take.mp4", degrees=-30, fps=12, size=(360, 360))
    times, takes, mirrored, take_times = matches_by_count(
        dancer(follow=video, pose_model=POSE_MODEL, library=library).dance
    )
    assert np.mean((takes == "05_08.bvh") & ~mirrored & (np.abs(take_times - times) < 0.15)) > 0.7


@needs_real_videos
def test_a_video_that_ends_on_part_of_a_closing_move_is_followed(warnings):
    """The last excerpt is shorter than the closing move that it comes from."""
    dance = dancer(follow=DANCER.with_name("dancer_20_28.mp4"), pose_model=POSE_MODEL).dance
    assert np.isfinite(dance.at(np.arange(0, 8, 0.1)).world_positions()).all()
