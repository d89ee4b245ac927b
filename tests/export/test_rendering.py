"""Sequences, GIFs, alpha and upright pictures."""

from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from scenes import SCENES
from tests.support.files import write_click_track
from tests.support.rigs import write_dance
from tests.support.scenes import built, points_of
from viewer.app.setup import Setup
from viewer.export.gif import frame_ticks
from viewer.export.offscreen import offscreen_renderer
from viewer.export.png import SequencePattern, write_sequence
from viewer.scene.camera import UPRIGHT_ASPECT, Orbit
from viewer.scene.events import LiveInput

SYNC = ("render", "sync", "--size", "64x36")
BY_NAME = {scene.name: scene for scene in SCENES}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")


def contents():
    return {str(path): path.is_file() and path.read_bytes() for path in sorted(Path().rglob("*"))}


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(int)


def scene_with(name, **settings):
    return built(Setup(BY_NAME[name], BY_NAME[name].settings_type(**settings)))


@pytest.mark.parametrize(
    ("out", "last"),
    [
        ("frames/", "frames/frame_00002.png"),
        (".", "frame_00002.png"),
        ("frames/%04d.png", "frames/0002.png"),
        ("a%d.PNG", "a2.PNG"),
        ("50% {x}_###_b.png", "50% {x}_002_b.png"),
    ],
)
def test_a_sequence_is_named_as_users_would_type_it(beatstage, out, last):
    assert beatstage(*SYNC, "--out", out, "--duration", 0.1).status == 0
    files = [name for name, content in contents().items() if content]
    assert (len(files), files[-1]) == (3, last)


@pytest.mark.parametrize("name", ["a.png", "C#.png", "100%done.png"])
def test_any_other_png_is_one_still_even_with_a_duration(beatstage, name):
    outcome = beatstage(*SYNC, "--out", name, "--duration", 1)
    assert (outcome.status, list(contents())) == (0, [name])
    assert "####" in outcome.err


def test_frames_are_the_stills_at_their_times(beatstage, tmp_path):
    words = ["render", "player", "--motion", write_dance(tmp_path / "a.bvh"), "--size", "90x60", "--quality", "low"]
    beatstage(*words, "--alpha", "--out", "##.png", "--start", 1, "--duration", 1, "--fps", 2)
    beatstage(*words, "--alpha", "--out", "still.png", "--at", 1.5)
    assert np.array_equal(pixels("01.png"), pixels("still.png"))
    assert not np.array_equal(pixels("00.png"), pixels("still.png"))


def test_a_shorter_sequence_replaces_all_of_a_longer_one_and_nothing_else(beatstage):
    beatstage(*SYNC, "--out", "##.png", "--duration", 4, "--fps", 1)
    beatstage(*SYNC, "--out", "04.png")
    Path("notes.txt").write_text("mine")
    assert beatstage(*SYNC, "--out", "##.png", "--duration", 2, "--fps", 1).status == 0
    assert list(contents()) == ["00.png", "01.png", "04.png", "notes.txt"]

    before = contents()
    outcome = beatstage(*SYNC, "--out", "##.png", "--duration", 9, "--fps", 1)
    assert (outcome.status, contents()) == (1, before)
    assert "04.png: this is no frame of an earlier render" in outcome.err


@pytest.mark.parametrize("failing_move", range(5))
def test_a_sequence_that_is_stopped_while_it_moves_in_leaves_the_old_one(monkeypatch, failing_move):
    pattern, rename, moves = SequencePattern.parse(Path("##.png")), Path.rename, iter(range(99))
    write_sequence(pattern, np.zeros((3, 4, 4, 3), np.uint8))
    before = contents()

    def rename_then_exit(source, target):
        rename(source, target)
        if next(moves) == failing_move:
            raise SystemExit

    monkeypatch.setattr(Path, "rename", rename_then_exit)
    with pytest.raises(SystemExit):
        write_sequence(pattern, np.ones((2, 4, 4, 3), np.uint8))
    assert contents() == before


def test_a_gifs_frames_never_drift_or_fall_under_what_browsers_play():
    random = np.random.default_rng(0)
    for duration, fps in [*random.uniform((0.001, 1), (60, 50), (200, 2)), (0.001, 50), (60, 50), (1.01, 50)]:
        ticks = frame_ticks(duration, fps)
        assert np.diff(ticks).min() >= 2
        assert ticks[-1] == max(round(100 * duration), 2)
        assert np.abs(ticks[:-1] / 100 - np.arange(len(ticks) - 1) / fps).max() <= 0.00501


def test_a_gif_loops_and_flashes_on_the_beat(beatstage, tmp_path):
    music, beats = write_click_track(tmp_path, np.arange(4) / 2, 3)
    words = ["--music", music, "--beats", beats, "--start", 0.3, "--duration", 1.05, "--fps", 30]
    assert beatstage(*SYNC, *words, "--out", "a.gif").status == 0
    with Image.open("a.gif") as image:
        assert image.info["loop"] == 0
        frames = [
            (frame.convert("L").getpixel((32, 18)) > 240, frame.info["duration"])
            for frame in ImageSequence.Iterator(image)
        ]
    lit, delays = np.array(frames).T
    assert delays.sum() == 1050
    assert (np.cumsum(delays) - delays)[lit > 0].tolist() == [200, 230, 270, 700, 730, 770]


def test_a_gif_keeps_the_colours_of_the_picture(beatstage):
    words = ["render", "dancer", "--at", 33, "--size", "160x90", "--quality", "low"]
    beatstage(*words, "--out", "a.gif", "--duration", 0.2)
    beatstage(*words, "--out", "a.png")
    with Image.open("a.gif") as image:
        assert np.abs(np.asarray(image.convert("RGB")) - pixels("a.png")).mean() < 3


def test_upright_turns_any_size(beatstage):
    assert beatstage(*SYNC, "--upright", "--duration", 0.1, "--out", "a.mp4").status == 0
    with av.open("a.mp4") as video:
        assert next(video.decode(video=0)).to_image().size == (36, 64)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--out a.gif --duration 61", "60 s at most"),
        ("--out a.gif --fps 60", "over 50 fps"),
        ("--out a.gif --size 1920x1080", "1280 pixels"),
        ("--out a.gif --alpha", "only PNG"),
        ("--out a.mp4 --alpha", "only PNG"),
        ("--out frames", "/ for a sequence"),
        ("--out a/b/", "no folder a"),
        ("--out %d_##.png", "two places"),
        ("--out frames/ --start 7000", "past the end"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(beatstage, words, cause):
    outcome = beatstage(*SYNC, *words.split())
    assert (outcome.status, outcome.err.count("\n"), contents()) == (1, 1, {})
    assert cause in outcome.err


@pytest.mark.parametrize("name", BY_NAME)
def test_every_scene_has_a_subject_and_clear_space_with_alpha(name):
    scene = scene_with(name, **{"crowd": {"demo": "boxes"}}.get(name, {}))
    with offscreen_renderer(scene, Orbit(), (108, 192), "low", alpha=True) as render_at:
        alpha = render_at(6)[..., 3]
    assert (alpha == 0).mean() > 0.3
    assert (alpha > 128).mean() > 0.002


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
def test_edges_are_smooth_and_have_the_figures_own_colour(quality):
    with offscreen_renderer(scene_with("player", readout=False), Orbit(), (200, 200), quality, alpha=True) as render_at:
        picture = render_at(5)
    levels, alpha = picture[..., :3].mean(axis=2), picture[..., 3]
    assert not alpha[[0, -1]].any()
    faint = (alpha > 0) & (alpha < 100)
    assert faint.sum() > 100
    assert levels[faint].mean() == pytest.approx(levels[(alpha > 160) & (alpha < 255)].mean(), rel=0.2)


@pytest.mark.parametrize("dancers", [1, 5, 25])
def test_an_upright_steady_shot_is_closer_and_still_holds_every_dancer(dancers):
    scene, times = scene_with("dancer", dancers=dancers, cuts=False), np.arange(2.0, 120, 9)
    for time, points in zip(times, points_of(scene, times).positions, strict=True):
        camera, hips = scene.upright_frame(time).camera, np.pad(points[:, 0], [(0, 0), (0, 1)], constant_values=1)
        x, y, _, depth = camera.view_projection(UPRIGHT_ASPECT) @ hips.T
        assert (np.abs([x, y]) < depth).all()
        assert camera.distance(UPRIGHT_ASPECT) < scene.frame(time).camera.distance(UPRIGHT_ASPECT)


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.name)
def test_an_upright_window_has_the_camera_of_an_upright_video(scene):
    scene = built(Setup.default(scene))
    assert scene.interactive_frame(0, LiveInput(upright=True)).camera == scene.upright_frame(0).camera
