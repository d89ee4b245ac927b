"""Two styles are learned from keypoints, and danced. `benchmarks.teaching` does the same from rendered videos."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image

from scenes.dancer.dance import choreograph
from scenes.dancer.footage.poses import PoseTrack
from scenes.dancer.learning.dataset import build_examples, group_by_song, load_mocap_track
from scenes.dancer.learning.model import read_model
from scenes.dancer.learning.motion_features import front_view
from scenes.dancer.learning.taught import load_interpreter
from tests.support.files import VERSION1
from tests.support.footage import DANCER, POSE_MODEL, encode_video, needs_real_videos, write_coco, write_openpose
from tests.support.music import built_in_song, write_babble
from tests.support.scenes import dancer
from tests.support.styles import STYLES, model_gain, perform_style, style_likeness, write_song
from viewer.motion.formats.bvh import write_bvh
from viewer.music.beats import read_beats
from viewer.music.song import load_song
from viewer.scene.panel import Note, Plot

pytest.importorskip("jax")
FPS, SONGS = 15, 5
QUICK = ("--fps", FPS, "--steps", 100)
STORED = VERSION1 / "interpreter.npz"


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    """A function from a seed to a song's file and the loaded song."""
    folder = tmp_path_factory.mktemp("songs")

    @cache
    def make(seed):
        path = write_song(folder / f"{seed}.wav", seed)
        return path, replace(load_song(path), beats=read_beats(path.with_suffix(".beats")))

    return make


def style_track(style, song, seed=0):
    track = PoseTrack.project(perform_style(style, song, FPS, seed).world_positions(), FPS, yaw=0.3)
    return replace(track, points=track.points + np.random.default_rng(seed).normal(0, 0.005, track.points.shape))


def write_pairs(folder, style, song, seeds=range(SONGS), shift=0):
    """Writes keypoints, songs and beats. With a `shift`, each dance gets the wrong song."""
    folder.mkdir(parents=True)
    for seed in seeds:
        track, audio = style_track(style, song(seed)[1], seed), song((seed + shift) % SONGS if shift else seed)[0]
        write_coco(track, folder / f"{seed}.json") if seed else write_openpose(track, folder / "0", "0")
        for suffix in (".wav", ".beats"):
            shutil.copy(audio.with_suffix(suffix), folder / f"{seed}{suffix}")
    return folder


def evaluate_on_unseen_songs(model, style, song):
    """The gain on the mean predictor, and the dance's likeness to each style."""
    songs = [song(seed)[1] for seed in (5, 6, 7, 8)]
    dataset = [build_examples(style_track(style, each, 9), each) for each in songs]
    mean = np.concatenate([pair.targets[pair.is_valid] for pair in dataset]).mean(axis=0)
    dances = [choreograph(each, interpreter=load_interpreter(model, each)) for each in songs]
    return model_gain(read_model(model), dataset, mean), {name: style_likeness(dances, name, songs) for name in STYLES}


@pytest.mark.parametrize(("style", "network"), [("bright", "conv"), ("loud", "conv"), ("loud", "lstm")])
def test_a_style_is_learned_and_the_dancer_shows_it_on_unseen_songs(beatstage, song, tmp_path, style, network):
    pairs, model = write_pairs(tmp_path / "pairs", style, song), tmp_path / "style.npz"
    outcome = beatstage("learn", pairs, "--out", model, "--network", network, *QUICK)
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out.count(": kept ") == SONGS
    assert all(name in outcome.out for name in ("This model", "Mean predictor", "Rule-based default"))
    assert "taught nothing" not in outcome.out
    assert Image.open(tmp_path / "style-loss.png").width > 500

    gain, likenesses = evaluate_on_unseen_songs(model, style, song)
    assert min(gain, read_model(model).gain) > 0.25
    assert likenesses.pop(style) > 0.35
    assert max(likenesses.values()) < 0.2


def test_shuffled_pairs_teach_nothing_and_it_is_said(beatstage, song, tmp_path):
    pairs, model = write_pairs(tmp_path / "pairs", "bright", song, shift=2), tmp_path / "control.npz"
    assert "These pairs taught nothing" in beatstage("learn", pairs, "--out", model, *QUICK).out
    gain, likenesses = evaluate_on_unseen_songs(model, "bright", song)
    assert gain < 0.1
    assert likenesses["bright"] < 0.3


def test_folders_teach_the_dance_type_which_then_picks_the_style_of_that_name(beatstage, song, tmp_path):
    write_pairs(tmp_path / "pairs" / "Lyrical", "loud", song, (0, 1, 9))  # slow songs
    write_pairs(tmp_path / "pairs" / "street", "loud", song, (7, 8, 16))
    outcome = beatstage("learn", tmp_path / "pairs", "--out", tmp_path / "both", "--fps", FPS, "--steps", 250)
    assert "(street): kept" in outcome.out
    assert "The dance type is right in" in outcome.out
    assert read_model(tmp_path / "both").dance_types == ("Lyrical", "street")
    for seed, dance_type in ((10, "Lyrical"), (17, "street")):
        dance = choreograph(song(seed)[1], interpreter=load_interpreter(tmp_path / "both", song(seed)[1]))
        assert f"It hears {dance_type} here" in dance.comparison.notes[1]


def test_mocap_gives_the_same_examples_as_its_projection_and_pairs_are_grouped_by_song(song, tmp_path):
    first, second = song(1)[1], song(2)[1]
    clip = perform_style("loud", first, FPS)
    write_bvh(tmp_path / "take.bvh", clip.change_basis(np.eye(3), 100))
    read = build_examples(load_mocap_track(tmp_path / "take.bvh", None), first)
    direct = build_examples(front_view(clip.world_positions(), FPS), first)
    assert np.corrcoef(read.targets.ravel(), direct.targets.ravel())[0, 1] > 0.98
    assert group_by_song([read, build_examples(style_track("loud", second), second), direct]).tolist() == [0, 1, 0]


def test_a_stored_model_guides_the_scene_whose_panel_plots_what_was_asked_and_delivered():
    scene = dancer(interpreter=STORED)
    items = next(section for section in scene.panel(40) if section.title == "Teaching").items
    plots = [item.curves for item in items if isinstance(item, Plot)]
    assert len(plots) == 2
    free = slice(16, -16)  # of the opening and the bow
    assert all(np.corrcoef(curves["asked"][free], curves["delivered"][free])[0, 1] > 0.3 for curves in plots)
    assert any(isinstance(item, Note) and "Learned from 5 pairs" in item.text for item in items)
    assert scene.dance.steps != dancer().dance.steps


def refusal(beatstage, tmp_path, *words):
    outcome = beatstage("learn", *words, "--out", tmp_path / "model.npz")
    assert (outcome.status, outcome.err.count("\n"), list(tmp_path.glob("model*"))) == (1, 1, [])
    return outcome.err


def test_too_little_is_refused_even_if_one_song_comes_many_times(beatstage, song, tmp_path):
    pairs = [write_pairs(tmp_path / name, "loud", song, (1, 2)) for name in "ab"]
    assert "too little to learn from: 2 songs" in refusal(beatstage, tmp_path, *pairs, "--fps", FPS)


def test_a_video_with_no_sound_is_refused(beatstage, tmp_path):
    video = encode_video(tmp_path / "mute.mp4", np.zeros((9, 64, 64, 3), np.uint8))
    assert "no sound" in refusal(beatstage, tmp_path, video)


def test_speech_has_no_beat_and_an_input_is_never_written_over(beatstage, song, tmp_path):
    dance = write_coco(style_track("loud", song(1)[1]), tmp_path / "talk.json")
    write_babble(tmp_path / "talk.wav", 20)
    assert "talk.json: no beat can be heard" in refusal(beatstage, tmp_path, dance)
    assert "would be lost" in beatstage("learn", dance, "--out", dance).err
    assert "Name the model" in beatstage("learn", dance).err


@needs_real_videos
def test_a_video_with_no_person_is_refused(beatstage, song, tmp_path):
    video = encode_video(tmp_path / "wall.mp4", np.full((9, 64, 64, 3), 99, np.uint8))
    assert "no dancing person" in refusal(beatstage, tmp_path, video, song(1)[0], "--pose-model", POSE_MODEL)


@needs_real_videos
def test_the_real_dancer_s_drone_has_no_beat(beatstage, tmp_path):
    assert "dancer.avi: no beat can be heard" in refusal(beatstage, tmp_path, DANCER, "--pose-model", POSE_MODEL)


def test_the_manual_s_call_gives_the_scene_s_dance():
    dance = choreograph(built_in_song(), interpreter=load_interpreter(STORED, built_in_song()))
    assert dance.steps == dancer(interpreter=STORED).dance.steps
