"""The corrected beats that are saved for each song."""

import shutil

import pytest

from scenes import SCENES
from scenes.dancer.scene import Dancer
from scenes.player.scene import Player
from tests.support.files import PLAIN, VERSION1
from tests.support.music import steady_beats, write_groove
from tests.support.scenes import InstantJob, dancer, player
from tests.support.simulated_audio import SimulatedAudio
from viewer.app.host import SceneHost
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.errors import UserError
from viewer.music.beats import NO_BEATS
from viewer.music.corrections import load_saved_beats
from viewer.music.song import load_song

CORRECTED = steady_beats(75, 12, per_bar=3, start=0.5)


@pytest.fixture
def music(tmp_path):
    return write_groove(tmp_path / "song.wav", steady_beats(120, 12))


@pytest.fixture
def saved_file(home, music):
    (home / "config" / "beats").mkdir(parents=True)
    return home / "config" / "beats" / f"{load_song(music).identity}.toml"


def open_stage(scene, **settings):
    host = SceneHost(SimulatedAudio().transport, InstantJob)
    host.open(Setup(scene, scene.settings_type(**settings)))
    host.poll()
    return host


def correct(host, beats):
    host.correct_beats(beats)
    host.poll()


def tempo(beats):
    return round(60 / beats.period)


def test_a_correction_is_saved_for_the_song_under_any_name_and_in_every_scene(music, tmp_path, beatstage):
    correct(open_stage(Player, music=music, motion=(PLAIN,)), CORRECTED)
    renamed = shutil.copy(music, tmp_path / "other.wav")
    assert tempo(dancer(music=renamed).song.beats) == tempo(player(PLAIN, music=renamed).song.beats) == 75
    assert beatstage("beats", renamed).out.startswith("0.500\t1\n1.300\t2\n")
    assert not beatstage("beats", renamed, "--uncorrected").out.startswith("0.500")


def test_the_dance_follows_a_correction_and_its_undoing(music):
    host = open_stage(Dancer, music=music)
    correct(host, CORRECTED)
    assert set(CORRECTED.times[:-1].round(3)) <= set(host.scene.dance.warp.times.round(3))
    host.step_history(-1)
    host.poll()
    assert (tempo(host.scene.song.beats), len(load_saved_beats(host.scene.song))) == (120, 0)
    host.step_history(1)
    host.poll()
    assert tempo(load_saved_beats(host.scene.song)) == 75
    correct(host, NO_BEATS)
    assert (tempo(host.scene.song.beats), len(load_saved_beats(host.scene.song))) == (120, 0)


def test_a_setup_carries_its_corrections_to_another_computer(music, tmp_path):
    host = open_stage(Player, music=music, motion=(PLAIN,))
    correct(host, CORRECTED)
    write_setup(tmp_path / "a.toml", host.setup)
    correct(host, NO_BEATS)
    host.open(read_setup(tmp_path / "a.toml", SCENES))
    host.poll()
    assert tempo(host.scene.song.beats) == 75


def test_a_scenes_own_song_cannot_be_corrected():
    with pytest.raises(UserError, match="song from a file"):
        open_stage(Player).correct_beats(CORRECTED)


def test_version_1_corrections_open_whole(music, saved_file):
    shutil.copy(VERSION1 / "beats.toml", saved_file)
    beats = load_saved_beats(load_song(music))
    assert (beats.times.tolist(), beats.positions.tolist()) == ([0.5, 1, 1.52], [3, 1, 2])


@pytest.mark.parametrize(("good", "bad"), [("1.52", "0.2"), ("1.52", "nan"), ("3, 1", "3"), ("times", "[")])
def test_damaged_corrections_are_set_aside_when_new_ones_are_made(music, saved_file, warnings, good, bad):
    saved_file.write_text(text := (VERSION1 / "beats.toml").read_text().replace(good, bad))
    host = open_stage(Player, music=music, motion=(PLAIN,))
    assert (tempo(host.beats), saved_file.read_text()) == (120, text)
    assert "corrections to song are not used" in warnings()[0]
    correct(host, CORRECTED)
    assert (tempo(load_saved_beats(host.scene.song)), saved_file.with_suffix(".unreadable.toml").read_text()) == (
        75,
        text,
    )


def test_corrections_from_a_newer_release_are_left_alone(music, saved_file, warnings):
    saved_file.write_text(text := (VERSION1 / "beats.toml").read_text().replace("version = 1", "version = 2"))
    host = open_stage(Player, music=music, motion=(PLAIN,))
    with pytest.raises(UserError, match="newer Beatstage"):
        correct(host, CORRECTED)
    correct(host, NO_BEATS)
    assert [file.read_text() for file in saved_file.parent.iterdir()] == [text]
